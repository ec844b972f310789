import random
from fractions import Fraction

import pytest

import perceptron_spec as ps
from perceptron_spec.loader.load import load_text
from perceptron_spec.model.budget import measure
from tests.command import pspec

XOR = """\
inputs: [a, b]
units:
  both: {weights: {a: 1, b: 1}, threshold: 2, activation: step_ge}
  y: {weights: {a: 1, b: 1, both: -5/2}}
outputs: [y]
expect: {y: a ^ b}
"""
CLAIMS = "inputs: [a, b]\noutputs: [y]\nexpect: {y: a ^ b}\n"


def using(used):
    return f"{CLAIMS}units:\n  y: {{use: {used}, from: [a, b]}}\n"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("kept", "broken", "summary"),
    [
        ("fan_in: 3", "fan_in: 2", "'y' has fan-in 3, and the budget is 2"),
        ("weight: 2.5", "weight: 2.49", "'y' has a weight of magnitude 2.5, and the budget is 2.49"),
        (
            "activations: 'step, step_ge'",
            "activations: [step]",
            "'both' has the activation step_ge, and the budget allows only step",
        ),
    ],
)
def test_each_limit_holds_at_its_edge_and_survives_a_dump(kept, broken, summary):
    assert ps.loads(f"{XOR}budget: {{{kept}}}").verify().ok
    spec = ps.loads(f"{XOR}budget: {{{broken}}}")
    for result in (spec.verify(), ps.loads(spec.to_yaml()).verify()):
        assert (result.status, result.summary, result.diagnostics[0].code) == ("refuted", summary, "over-budget")


@pytest.mark.parametrize("seed", range(20))
def test_measures_agree_with_the_weights_as_written(seed):
    chance = random.Random(seed)
    choices = [0, 0, 1, -3, Fraction(7, 2), Fraction(-11, 3), chance.choice([2, -(2**63), 10**30])]
    rows = [[chance.choice(choices) for _ in range(4)] for _ in range(chance.randint(1, 4))]
    units = "".join(
        f"  u{index}: {{from: x, weights: [{', '.join(map(str, row))}], bias: 1e40}}\n"
        for index, row in enumerate(rows)
    )
    found = measure(load_text(f"inputs: x[4]\nunits:\n{units}outputs: [u0]").network)
    fan_in = max(sum(weight != 0 for weight in row) for row in rows)
    assert found[:4] == (len(rows), 1, fan_in, max(abs(weight) for row in rows for weight in row))


@pytest.mark.parametrize(
    "used",
    [
        "std/xor",
        "std/xor.yaml",
        "helper.yaml",
        "{inputs: [a, b], units: {y: {use: std/xor, from: [a, b]}}, outputs: y}",
    ],
)
def test_uses_reaches_through_helpers_and_specs_in_place(used, tmp_path):
    (tmp_path / "helper.yaml").write_text(using("std/xor"))
    for allowed, is_kept in (("[std/xor]", True), ("[std/and]", False), ("[]", False)):
        (tmp_path / "top.yaml").write_text(f"{using(used)}budget: {{uses: {allowed}}}")
        spec = ps.load("top.yaml")
        for result in (spec.verify(), ps.loads(spec.to_yaml()).verify()):
            assert result.ok == is_kept
            assert is_kept or "uses std/xor" in result.summary


def test_an_allowed_spec_may_use_others_and_a_folder_called_std_is_not_the_library(tmp_path):
    assert "std/nand.yaml" in ps.load("std/nand_xor").definition.files
    spec = CLAIMS.replace("[y]", "{y: g.y}") + "units: {g: {use: std/nand_xor, from: [a, b]}}\n"
    assert ps.loads(spec + "budget: {uses: [std/nand_xor]}").verify().ok
    (tmp_path / "std").mkdir()
    (tmp_path / "std/xor.yaml").write_text(XOR)
    assert ps.loads(using("./std/xor.yaml") + "budget: {uses: []}").verify().ok


@pytest.mark.parametrize(
    ("budget", "said"),
    [
        ("fan_in: 1.5", "is not a count"),
        ("weight: -1", "write 0 or more"),
        ("fanin: 2", "did you mean 'fan_in'?"),
        ("activations: []", "allows no activation"),
        ("activations: [heaviside]", "did you mean 'step'?"),
        ("activations: [[step]]", "cannot be a list"),
        ("uses: [nand]", "did you mean 'std/nand'?"),
        ("uses: none", "[] to allow none"),
        ("uses: {a: b}", "cannot be a mapping"),
    ],
)
def test_a_bad_budget_is_an_error_on_its_line(budget, said):
    with pytest.raises(ps.SpecError) as failure:
        ps.loads(f"{XOR}budget: {{{budget}}}")
    assert failure.value.diagnostics[0].line == 7
    assert said in str(failure.value)


@pytest.mark.parametrize("budget", ["fan_in: 1", "weight: 0", "activations: [identity]"])
def test_synth_and_train_write_nothing_that_breaks_a_budget(budget, tmp_path):
    pytest.importorskip("highspy")
    claims = f"inputs: [a, b]\noutputs: [y]\nexpect: {{y: a & b}}\nbudget: {{{budget}}}\n"
    (tmp_path / "synth.yaml").write_text(claims)
    (tmp_path / "train.yaml").write_text(claims + "units: {y: {from: [a, b], weights: learn}}")
    for command in ("synth", "train"):
        run = pspec(command, f"{command}.yaml", "-o", "out.yaml")
        assert run.exit_code in (1, 2, 3) and "budget" in run.output
        assert not (tmp_path / "out.yaml").exists()
