"""A hint appears where its change mends the spec, and nowhere else."""

import random
from dataclasses import replace

import pytest

import perceptron_spec as ps
from perceptron_spec.base.deadline import time_limit
from perceptron_spec.verify import hints as hints_module
from perceptron_spec.verify.hints import hints
from perceptron_spec.verify.verifier import verify
from tests.needs import shared
from tests.networks import all_rows, outputs_of, random_spec, with_table


def hints_of(spec):
    result = (ps.loads(spec) if isinstance(spec, str) else spec).verify()
    assert result.status == "refuted"
    return [each for each in result.diagnostics if each.severity == "hint"]


def the_hint(spec, code, line):
    (hint,) = (each for each in hints_of(spec) if each.code == code)
    assert hint.line == line
    return hint.message


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("flat/refuted/and_at_the_tie", "'activation: step_ge' in 'y', every row passes"),
        ("flat/refuted/or_at_the_tie", "step_ge"),
        ("flat/refuted/layer_transposed", "with weights_by_input"),
        ("circuits/refuted/comparator_on_equal", "step_ge"),
        ("circuits/refuted/sum_not_masked", "(a + b) % 2**5"),
        ("flat/refuted/table_misprinted", None),
        ("flat/refuted/dont_care_hides_a_row", None),
        ("circuits/refuted/property_false", None),
        ("circuits/refuted/over_budget", None),
    ],
)
def test_known_cases(case, words):
    messages = [hint.message for hint in hints_of(ps.load(shared(f"cases/{case}.yaml")))]
    assert [words in message for message in messages] == ([True] if words else [])


def test_a_tie_that_mends_the_wrong_row_but_breaks_another_is_not_offered():
    assert not hints_of("""inputs: [a, b]
units: {y: {from: [a, b], weights: 1, threshold: 1}}
outputs: [y]
expect: {y: a}""")


def test_the_tie_rule_of_a_whole_file():
    message = the_hint(
        """inputs: [a, b]
units:
  p: {from: [a, b], weights: 1, threshold: 2}
  q: {from: [a, b], weights: 1, threshold: 1}
outputs: [p, q]
expect: {p: a & b, q: a | b}""",
        "tie-rule",
        4,
    )
    assert "in every step unit, every row passes" in message


LAYER = """inputs: [a, b]
units:
  y: {from: [a, b], weights_by_unit: [[1, 1], [1, 1]], threshold: %s}
outputs: [y]
expect: {y: [a & b, a | b]}"""


def test_the_tie_rule_of_an_entry_or_of_one_of_its_units():
    assert "'y[0]' and the rest of its entry" in the_hint(LAYER % "[2, 1]", "tie-rule", 3)
    assert "'y[0]' alone" in the_hint(LAYER % "[2, 0]", "tie-rule", 3)


def test_a_sign_unit_is_told_how_far_to_move_its_bias():
    text = """inputs: [a, b]
domain: bipolar
units: {y: {from: [a, b], weights: 1, bias: %s, activation: sign}}
outputs: [y]
expect: {y: "min(a, b)"}"""
    assert "bias lowered by 0.1 " in the_hint(text % 0, "tie-rule", 3)
    assert ps.loads(text % -0.1).verify()


@pytest.mark.parametrize("seed", range(40))
def test_a_changed_tie_rule_is_always_found(seed):
    spec = with_table(random_spec(seed, activations=("step", "step_ge")))
    unit = random.Random(seed).choice(list(spec["units"].values()))
    unit["activation"] = "step" if unit["activation"] == "step_ge" else "step_ge"
    is_broken = any(row + outputs_of(spec, row) not in spec["truth_table"] for row in all_rows(spec))
    result = ps.from_dict(spec).verify()
    assert [each.code for each in result.diagnostics] == ["tie-rule"] * is_broken


def test_two_layers_transposed_together():
    text = """inputs: [a, b]
activation: identity
units:
  h: {from: [a, b], weights_by_input: [[1, 2], [0, 1]]}
  y: {from: h, weights_by_input: [[1, 0], [3, 1]]}
outputs: [y]
expect: {y: [a + 2*b, 3*a + 7*b]}"""
    assert "matrices of 'h', 'y'" in the_hint(text, "transposed", 4)
    assert ps.loads(text.replace("by_input", "by_unit")).verify()


def test_a_transposed_matrix_under_min_accuracy():
    text = """inputs: [a, b]
domain: real
units:
  z: {from: [a, b], weights_by_unit: [[0, 1], [-1, 0]], activation: identity}
  label: {argmax: z}
outputs: [label]
min_accuracy: 0.75
truth_table: [[1, 2, 1], [2, 1, 1], [-1, -1, 0], [3, 3, 0]]"""
    assert "3 of 4 listed rows are right" in the_hint(text, "transposed", 4)


ADDER = """inputs: a[%(n)s], b[%(n)s]
units:
  add:
    use: std/ripple_adder
    params: {n: %(n)s}
    connect:
      a: %(a)s
      b: %(b)s
      cin: 0
outputs:
  total: %(total)s
expect:
  total: (a + b) %% 2**%(n)s"""


@pytest.mark.parametrize("n", [4, 32])
@pytest.mark.parametrize("names", [["a"], ["total"], ["a", "b"], ["a", "b", "total"]])
def test_reversed_buses(n, names):
    pytest.importorskip("pysat")
    buses = {"a": "a", "b": "b", "total": "add.sum"}
    buses |= {name: f"({buses[name]}[{n - 1} - i] for i in range({n}))" for name in names}
    definition = ps.loads(ADDER % (buses | {"n": n})).definition
    result = replace(verify(definition.network, definition.claims), seconds=60)
    (hint,) = hints(definition.network, definition.claims, result)
    assert (hint.code, hint.path) == ("bit-order", "<string>")
    assert f"order of {', '.join(map(repr, names))} may" in hint.problem
    assert hint.remedy.endswith("every row passes")


def test_a_mask_that_would_not_be_enough_is_not_offered():
    text = ADDER.replace("(a + b) %% 2**%(n)s", "%(claim)s")
    wiring = {"n": 3, "a": "a", "b": "b", "total": "add.sum"}
    assert "'total: (a + b) % 2**3'" in the_hint(text % (wiring | {"claim": "a + b"}), "missing-mask", 13)
    assert not hints_of(text % (wiring | {"claim": "a + b + (a == 7) * (b == 7)"}))


def test_a_contradiction_on_a_row_that_is_not_shown():
    rows = "".join(f"  {x} {int(x == 14)}\n" for x in range(16))
    text = "inputs: x[4]\nunits: {y: {from: x, weights: 1, bias: 1}}\noutputs: [y]\nexpect: {y: 0}\n"
    text += f"truth_table: |\n  x y\n{rows}"
    assert {"x": 14} not in [each.inputs for each in ps.loads(text).verify().counterexamples]
    message = the_hint(text, "table-contradicts-expect", 21)
    assert "on x=14 the table (<string>:21) wants y=1, and 'expect' (<string>:4) wants 0" in message


@pytest.mark.parametrize(("tolerance", "count"), [(0, 1), (0.5, 0)])
def test_a_contradiction_with_real_inputs(tolerance, count):
    rows = [[x, 2 * x] for x in range(1, 9)] + [[0.25, 0.75]]
    spec = {"inputs": ["x"], "domain": "real", "units": {"y": {"weights": {"x": 5}, "activation": "identity"}}}
    spec |= {"outputs": ["y"], "truth_table": rows, "expect": {"y": "2 * x"}, "tolerance": tolerance}
    found = [hint for hint in hints_of(ps.from_dict(spec)) if hint.code == "table-contradicts-expect"]
    assert ["on x=0.25" in hint.problem for hint in found] == [True] * count


TIED = LAYER % "[2, 1]"


def test_no_time_means_no_hints_and_no_exception():
    definition = ps.loads(TIED).definition
    result = verify(definition.network, definition.claims)
    with time_limit(-1):
        assert hints(definition.network, definition.claims, result) == []


def test_a_trial_that_is_not_finished_does_not_say_that_every_row_passes(monkeypatch):
    def out_of_time(network, claims):
        with time_limit(-1):
            return verify(network, claims)

    monkeypatch.setattr(hints_module, "verify", out_of_time)
    assert the_hint(TIED, "tie-rule", 3).endswith("the rows shown pass; the rest are not proved")
