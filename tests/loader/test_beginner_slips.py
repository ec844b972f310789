"""The first message leads to the fix, and the fix works."""

import json

import numpy as np
import pytest
import yaml

import perceptron_spec as ps
from perceptron_spec.base.files import SCHEMA_FILE
from perceptron_spec.model.activations import ACTIVATIONS

FLOW = "inputs: [x1, x2]\nunits:\n  y: {weights: {x1: -1, x2: -1}, threshold: -1.5}\noutputs: [y]\n"
NAND = FLOW + "expect: {y: not (x1 and x2)}\n"
BLOCK = NAND.replace(" {weights: {x1: -1, x2: -1}, threshold: -1.5}", "\n    weights: {x1: -1, x2: -1}\n    bias: 1.5")
TABLE = FLOW + "truth_table: |\n  x1 x2 | y\n  0 - | 1\n  1 0 | 1\n  1 1 | 0\n"
LISTED = NAND.replace("{weights: {x1: -1, x2: -1}, threshold: -1.5}", "{from: [1, x1, x2], weights: [1.5, -1, -1]}")
USED = NAND.replace("{weights: {x1: -1, x2: -1}, threshold: -1.5}", "{use: std/nand, from: [x1, x2]}")


@pytest.mark.parametrize(
    ("right", "old", "new", "line", "said"),
    [
        (NAND, "-1.5}", "-1.5", 3, "close the brace"),
        (NAND, "x2: -1}", "x2: -1", 3, "close the brace"),
        (NAND, "x2)}", "x2)", 5, "close the brace"),
        (NAND, "x2]", "x2", 1, "close the bracket"),
        (NAND, "[y]", "[y", 4, "close the bracket"),
        (LISTED, "1, x1, x2]", "1, x1, x2", 3, "close the bracket"),
        (NAND, "-1.5}", "-1.5}}", 3, "closes nothing"),
        (NAND, "{y: not", '{y: "not', 5, "quote is never closed"),
        (BLOCK, "    ", "  ", 3, "indent the lines"),
        (NAND, "  y: {w", "y: {w", 2, "indent the lines"),
        (BLOCK, "    bias", "  bias", 5, "indent it"),
        (BLOCK, "    bias", "bias", 5, "indent it"),
        (TABLE, "\n  x1 x2 | y\n  0 - | 1\n  1 0 | 1\n  1 1", "\nx1 x2 | y\n0 - | 1\n1 0 | 1\n1 1", 7, "indent it"),
        (NAND, "inputs: ", "inputs：", 1, "full-width colon"),
        (NAND, "outputs: ", "outputs：", 4, "full-width colon"),
        (NAND, "units:", "units：", 2, "full-width colon"),
        (NAND, "threshold: ", "threshold：", 3, "full-width colon"),
        (NAND, "[x1, x2]", "[x1、x2]", 1, "ideographic comma"),
        (NAND, "x2: -1", "x2: –1", 3, "not a minus sign"),
        (NAND, "x2: -1", "x2: ー1", 3, "not a minus sign"),
        (NAND, "-1.5", "ー1.5", 3, "not a minus sign"),
        (NAND, "-1.5", "—1.5", 3, "not a minus sign"),
        (TABLE, "0 - |", "0 – |", 7, "not a minus sign"),
        (NAND, "x1 and x2", "x1 ∧ x2", 5, "type 'and'"),
        (NAND, "threshold", "theta", 3, "'threshold'"),
        (NAND, "threshold", "Θ", 3, "'threshold'"),
        (NAND, "weights", "W", 3, "did you mean 'weights'"),
        (BLOCK, "bias", "b", 5, "'bias'"),
        (NAND, "-1}, threshold: -1.5}", "-1, threshold: -1.5}}", 3, "beside 'weights'"),
        (LISTED, "[1, x1", "[x1", 3, "'from: [1, x1, x2]'"),
        (LISTED, "[1, x1", "[x0, x1", 3, "write 1"),
        (NAND, "not (x1 and x2)", "x1 NAND x2", 5, "'not (x1 and x2)'"),
        (NAND, "not (x1 and x2)", "x1 nor x2", 5, "'not (x1 or x2)'"),
        (NAND, "not (x1 and x2)", "'nand(x1, x2)'", 5, "'not (a and b)'"),
        (NAND, "not (x1 and x2)", "NOT x1", 5, "write 'not'"),
        (USED, "std/nand", "NAND", 3, "'use: std/nand'"),
        (USED, "std/nand", "nand.yaml", 3, "'use: std/nand'"),
        (TABLE, "x2 | y", "X2 | out", 6, "change the header to 'y'"),
        (NAND, "-1.5", "np.float64(-1.5)", 3, ".tolist()"),
    ],
)
def test_the_first_message_names_the_slip(right, old, new, line, said, tmp_path):
    assert ps.loads(right).verify()
    with pytest.raises(ps.SpecError) as failure:
        ps.loads(right.replace(old, new), root=tmp_path)
    first = failure.value.diagnostics[0]
    assert said in first.message
    assert first.line == line


def test_a_name_with_a_long_vowel_is_no_dash():
    with pytest.raises(ps.SpecError, match="did you mean 'データ1'"):
        ps.loads("inputs: [データ1]\nunits: {y: {weights: {データ2: 1}}}\noutputs: [y]")


def test_full_width_text_in_a_comment_is_not_blamed():
    with pytest.raises(ps.SpecError, match="close the brace"):
        ps.loads(NAND.replace("-1.5}", "-1.5  # 注：}"))


def test_a_use_without_its_suffix_names_the_file(tmp_path):
    (tmp_path / "gate.yaml").write_text(NAND)
    with pytest.raises(ps.SpecError, match=r"'use: gate\.yaml'"):
        ps.loads(USED.replace("std/nand", "gate"), root=tmp_path)
    assert ps.loads(USED.replace("std/nand", "gate.yaml"), root=tmp_path).verify()


def test_dumped_numpy_numbers_are_one_error():
    def spec(weights):
        return {"inputs": ["a", "b"], "units": {"y": {"from": ["a", "b"], "weights": weights}}, "outputs": ["y"]}

    with pytest.raises(ps.SpecError, match=r"\.tolist\(\)") as failure:
        ps.loads(yaml.dump(spec(list(np.ones(2)))))
    assert len(failure.value.diagnostics) == 1
    assert ps.loads(yaml.safe_dump(spec(np.ones(2).tolist()))).compile()(a=1, b=0) == {"y": 1}


def test_the_schema_explains_each_activation_wherever_one_is_written():
    schema = json.loads(SCHEMA_FILE.read_bytes())
    shared, in_unit = schema["$defs"]["activation"], schema["$defs"]["entry"]["properties"]["activation"]
    assert shared["enum"] == list(map(str, ACTIVATIONS))
    assert len(shared["enumDescriptions"]) == len(ACTIVATIONS)
    for where in (shared, in_unit, schema["properties"]["activation"]):
        assert all(f"{name}: " in where["description"].replace(" (the default)", "") for name in shared["enum"])
