"""What the things in a spec mean."""

import itertools
import json
from fractions import Fraction

import jsonschema
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import perceptron_spec as ps
from perceptron_spec.base.numbers import format_number, parse_number
from perceptron_spec.loader.dump import to_yaml
from perceptron_spec.loader.yaml_tree import parse_yaml
from tests.command import pspec
from tests.needs import shared

EXIT_CODES = {"verified": 0, "refuted": 1, "invalid": 2, "undecided": 3}


@pytest.mark.parametrize("group", ["flat", "circuits", "proofs", "tables"])
def test_the_shared_cases_get_their_status(group):
    cases = sorted(shared(f"cases/{group}").glob("*/*.yaml"))
    assert cases
    schema = jsonschema.Draft202012Validator(json.loads(pspec("schema").stdout))
    for case in cases:
        outcome, status = pspec("verify", case, "--format", "json"), case.parent.name
        assert (json.loads(outcome.stdout)["results"][0]["status"], outcome.exit_code) == (
            status,
            EXIT_CODES[status],
        ), case
        if status != "invalid":
            schema.validate(yaml.safe_load(case.read_bytes()))
            assert ps.loads(ps.load(case).to_yaml()).verify().status == status, case


def test_the_schema_is_valid_and_describes_every_key():
    schema = json.loads(pspec("schema").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    pending, described = [schema], 0
    while pending:
        node = pending.pop()
        for name, child in node.get("properties", {}).items():
            assert child["description"], name
            described += 1
        pending += [*node.get("properties", {}).values(), *node.get("$defs", {}).values()]
    assert described > 40


def weight_of(text):
    spec = ps.loads(f"inputs: a\nunits:\n  y:\n    from: a\n    weights: {text}\n    activation: identity\noutputs: y")
    return spec.compile().evaluate(a=1)["y"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1", Fraction(1, 10)),
        ("1e-3", Fraction(1, 1000)),
        ("-.5", Fraction(-1, 2)),
        ("+2", 2),
        ("1/3", Fraction(1, 3)),
        ('"0.5"', Fraction(1, 2)),
        ("010", 10),
        ("1.", 1),
        ("1_000", 1000),
        ("0x1F", 31),
        ("−１．５", Fraction(-3, 2)),
        ("0.7 - 0.8", Fraction(-1, 10)),
        ("2**100 + 1", 2**100 + 1),
    ],
)
def test_a_number_means_what_was_typed(text, value):
    assert weight_of(text) == value


@given(st.fractions() | st.floats(allow_nan=False, allow_infinity=False).map(Fraction))
def test_numbers_are_written_exactly(value):
    assert Fraction(format_number(value)) == parse_number(format_number(value)) == value


@given(
    st.text(st.sampled_from(list(" \t\n\r-:#,[]{}'\"&*!|>%@`?.ab1é\x85\u2028\x00\\")), min_size=1) | st.text(min_size=1)
)
def test_any_text_survives_being_written(text):
    for data in ({"key": text}, {"key": [text, "x"]}, {"key": [[text] * 60]}, {"key": {text: text}}):
        assert yaml.load(to_yaml(data), yaml.BaseLoader) == data
        assert parse_yaml(to_yaml(data), "", [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_as_windows_saves_it(tmp_path, encoding, newline):
    (tmp_path / "xor.yaml").write_text(ps.load("std/xor").to_yaml(), encoding, newline=newline)
    assert ps.load(tmp_path / "xor.yaml").verify().rows_checked == 4


def test_json_is_read_as_yaml(tmp_path):
    (tmp_path / "xor.json").write_text(json.dumps(yaml.safe_load(ps.load("std/xor").to_yaml()), indent="\t"))
    assert ps.load(tmp_path / "xor.json").verify()


def test_anchors_merges_constants_and_repeated_sources():
    net = ps.loads("""
        inputs: [on, null]
        activation: identity
        units:
          p: &base {from: [on, null, on, 1, 0], weights: [1, 10, 100, 1000, 5], bias: 0.5}
          q: {<<: *base, bias: 0.25}
        outputs: {p: p, q: q, copy: null, zero: 0, both: [on, 1]}
    """).compile()
    assert net.evaluate(on=1, null=1) == {
        "p": Fraction(2223, 2),
        "q": Fraction(4445, 4),
        "copy": 1,
        "zero": 0,
        "both": 3,
    }


def test_a_default_activation_is_not_inherited():
    spec = ps.loads(
        "{inputs: [a, b], activation: relu, units: {y: {use: std/xor, from: [a, b]}}, outputs: y, expect: {y: a ^ b}}"
    )
    assert spec.verify()


def test_names_are_compared_after_nfkc():
    assert ps.loads("{inputs: [ｘ１], units: {ｙ: {weights: {x1: 1}}}, outputs: y, expect: {ｙ: x₁}}").verify()


def test_buses_slices_and_outputs_of_used_specs():
    spec = ps.loads("""
        params: {n: 3, m: n - 1}
        inputs: w[2][n]
        units:
          ha[i]:
            for: i in range(1, n)
            use: std/half_adder
            from: (w[j][i] for j in range(2))
          t[i][j]:
            for: i in range(n) for j in range(i) if i != 5
            from: w[0][j:i], w[1][0:0]
            weights: 1
          none[i]:
            for: i in range(0)
            use: std/xor
            from: w
        outputs: ha.sum, ha[m].carry, t[2], w[1][:2]
        properties:
          - ha.sum == (w[0] ^ w[1]) >> 1 and ha[2].carry == w[0][2] & w[1][2]
          - t[2] == [any(w[0][:2]), w[0][1]] and len(t) == 2 and len(none) == 0
          - w[1][0] + 2 * w[1][1] == w[1] % 4
    """)
    assert spec.compile().outputs == [
        "ha.sum[1]",
        "ha.sum[2]",
        "ha[2].carry",
        "t[2][0]",
        "t[2][1]",
        "w[1][0]",
        "w[1][1]",
    ]
    assert spec.verify().summary == "all 64 rows"


@pytest.mark.parametrize("classes", [1, 2, 4])
def test_argmax_is_the_first_greatest(classes):
    net = ps.loads(f"inputs: z[{classes}]\ndomain: real\nunits: {{label: {{argmax: z}}}}\noutputs: label").compile()
    rows = np.array(list(itertools.product([-0.5, 0.1, 3], repeat=classes)))
    assert net(rows).dtype.kind == "i"
    assert np.array_equal(net(rows)[:, 0], rows.argmax(axis=1))


def test_a_wire_whose_bounds_are_loose_may_still_feed_a_binary_input():
    text = """
        inputs: [a, b]
        units:
          both: {use: std/and, from: [a, b]}
          either: {weights: {a: 1, b: 1, both: %d}, activation: identity}
          y: {use: std/not, from: either}
        outputs: y
        expect: {y: 1 - (a ^ b)}
    """
    assert ps.loads(text % -2).verify()
    with pytest.raises(ps.SpecError, match="can be 0, 1, 2"):
        ps.loads(text % 0)


@pytest.mark.parametrize(
    ("expression", "status"),
    [
        ("-(x % 4)", "verified"),
        ("-x", "refuted"),
        ("8 - x % 4", "refuted"),
        ("[x[0], x[0] ^ x[1], x[0] | x[1]]", "verified"),
    ],
)
def test_a_negative_value_is_twos_complement_only_if_it_fits(expression, status):
    spec = f"""
        inputs: x[4]
        units:
          any: {{from: "x[:2]", weights: 1}}
          one: {{from: "x[:2], any", weights: [-1, -1, 2]}}
        outputs: {{y: "x[0], one, any"}}
        expect: {{y: "{expression}"}}
    """
    assert ps.loads(spec).verify().status == status


def test_a_let_faults_only_where_it_is_used():
    text = (
        "inputs: a, b\nunits: {y: {from: [a, b], weights: 1, threshold: 1}}\noutputs: y\nlet: {q: a // b}\n"
        "expect: {y: %s}"
    )
    assert ps.loads(text % "q if b else 0").verify()
    assert ps.loads(text % "q" + "\nassume: b").verify().rows_checked == 2
    assert ps.loads(text % "q").verify().status == "invalid"


def test_to_yaml_stands_alone(tmp_path):
    weights = np.random.default_rng(0).normal(size=(2, 2)).astype(np.float32)
    np.savez(tmp_path / "model.npz", w=weights, b=np.float32([[0.1, 0.2]]))
    (tmp_path / "layer.yaml").write_text(
        "inputs: a[2]\nunits:\n"
        "  h: {from: a, weights_by_unit: {file: model.npz, key: w}, bias: {file: model.npz, key: b},"
        " activation: identity}\noutputs: h"
    )
    (tmp_path / "t.csv").write_text("x[0],x[1],y\n0,0,1\n")
    (tmp_path / "top.yaml").write_text(
        "params: {n: 1}\ninputs: x[2]\nunits:\n  p: {use: layer.yaml, from: x}\n  q: {use: layer.yaml, from: x}\n"
        "  y: {from: [p, q], weights: n}\noutputs: y\ntruth_table: {file: t.csv}\nunlisted_rows: skip"
    )
    copy = ps.loads(ps.load(tmp_path / "top.yaml", params={"n": "1/3"}).to_yaml())
    assert (copy.name, copy.params, copy.verify().rows_checked) == ("top", {"n": Fraction(1, 3)}, 1)
    assert copy.compile().trace(x=2)["q.h[0]"].value == Fraction(float(weights[0, 1])) + Fraction(
        float(np.float32(0.1))
    )


REAL = "inputs: [t, on]\ndomain: {t: real}\nunits: {y: {weights: {t: 0.1, on: 1}, activation: relu}}\noutputs: y\n"


@pytest.mark.parametrize(
    ("claims", "status"),
    [
        ("truth_table: [[3, 0, 0.3], [-20, x, 0]]", "verified"),
        ("truth_table: [[3, 0, 0.30000000000000004]]", "refuted"),
        ("truth_table: [[3, 0, 0.31]]\ntolerance: 0.01", "verified"),
        ("truth_table: [[3, 0, 0.3100000000000000000001]]\ntolerance: 0.01", "refuted"),
        ("truth_table: [[3, 0, 0.3], [3, 0, 9], [4, 0, 0.4], [0, 1, 1]]\nmin_accuracy: 0.75", "verified"),
        ("truth_table: [[3, 0, 0.3], [3, 0, 9], [4, 0, 0.4], [0, 1, 1]]\nmin_accuracy: 0.76", "refuted"),
        ("truth_table: [[3, 0, 0.3], [-1, 0, 9]]\nassume: t > 0", "verified"),
        ("truth_table: [[3, 0, 0.3]]\nassume: t < 0", "invalid"),
        ("truth_table: [[x, 0, 0]]", "refuted"),
        ("truth_table: [[x, 0, 0]]\nassume: t < 1e-9", "refuted"),
        ("truth_table: [[x, 0, 0]]\nassume: t <= 0", "verified"),
        ("truth_table: [[3, 0, 0.3]]\nunlisted_rows: 0", "refuted"),
        ("truth_table: [[3, 0, 0.3]]\nexpect: {y: t / 10}", "refuted"),
        ("truth_table: [[3, 0, 0.3], [-3, 0, 0]]\nexpect: {y: t / 10}", "refuted"),
        ("truth_table: [[0, 0, 0]]\nproperties: [y / t > 0]", "invalid"),
        ("properties: [y >= 0]", "invalid"),
    ],
)
def test_claims_over_a_real_input(claims, status):
    assert ps.loads(REAL + claims).verify().status == status


def test_a_tolerance_never_excuses_a_step_or_a_class():
    spec = (
        "inputs: z[2]\nunits: {c: {argmax: z}, y: {from: z, weights: 1}}\noutputs: [c, y]\ntolerance: 1\n"
        "unlisted_rows: skip\n"
    )
    assert [ps.loads(f"{spec}truth_table: [[2, {c}, {y}]]").verify().ok for c, y in [(1, 1), (0, 1), (1, 0)]] == [
        True,
        False,
        False,
    ]


def test_a_budget_counts_used_specs_and_depth():
    text = "inputs: [a, b]\nunits: {y: {use: std/xor, from: [a, b]}}\noutputs: y\nexpect: {y: a ^ b}\nbudget: %s"
    budgets = ["{units: 3, depth: 2}", "{units: 2}", "{depth: 1}"]
    assert [ps.loads(text % budget).verify().status for budget in budgets] == ["verified", "refuted", "refuted"]
