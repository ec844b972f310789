"""Each finding on a spec that a person might write."""

import numpy as np
import pytest

import perceptron_spec as ps
from perceptron_spec.lint.findings import MOST_LOCATIONS
from tests.needs import ROOT
from tests.provers.alone import without_solvers


def found(text, **options):
    return ps.loads(text).lint(**options)


def located(diagnostics):
    return [(each.code, each.line) for each in diagnostics]


def only(code, diagnostics):
    (diagnostic,) = (each for each in diagnostics if each.code == code)
    return diagnostic


def test_xor_is_clean():
    assert ps.load(ROOT / "specs/xor.yaml").lint() == []


def test_aptitude_names_the_unit_that_makes_its_output_constant():
    diagnostics = ps.load(ROOT / "specs/textbook/aptitude.yaml").lint()
    assert only("constant-output", diagnostics).problem.endswith("because 'breadth' is always 1")
    assert only("constant-unit", diagnostics).problem == "'breadth' is 1 on every input: its sum is at least 50"
    assert {each.code for each in diagnostics} == {"constant-output", "constant-unit", "tie", "weight-no-effect"}
    assert {each.severity for each in diagnostics} == {"warning"}


def test_a_constant_that_the_output_could_do_without_is_not_blamed():
    diagnostics = found("""inputs: [a, b]
units:
  on: {weights: {a: 1}, bias: 0.5}
  off: {weights: {b: 1}, bias: -1.5}
  relay: {weights: {on: 1}, bias: -0.5}
  y: {weights: {relay: 4, off: 1, a: 1}, bias: -2.5}
outputs: [y]""")
    assert only("constant-output", diagnostics).problem.endswith("because 'on' is always 1")


def test_a_constant_that_no_bound_shows():
    diagnostics = found("""inputs: [a]
units:
  n: {weights: {a: -1}, bias: 0.5}
  y: {weights: {a: 1, n: 1}, bias: -1.5}
outputs: [y]""")
    assert only("constant-output", diagnostics).problem == "the output 'y' is 0 on every input"


BOTH_WAYS = """inputs: a[40], b[40]
units:
  y: {weights: {a: 2**i for i in range(40), b: -(2**i) for i in range(40)}, bias: -0.5}
  z: {weights: {a: -(2**i) for i in range(40), b: 2**i for i in range(40)}, bias: -0.5}
  both: {weights: {y: 1, z: 1}, bias: -1.5}
outputs: [y, both]"""


def test_a_constant_over_too_many_rows_to_try_is_proved():
    pytest.importorskip("pysat")
    diagnostics = found(BOTH_WAYS)
    assert only("constant-output", diagnostics).line == 5
    assert "unfinished-check" not in [each.code for each in diagnostics]


def test_without_a_solver_it_is_not_reported_as_constant_or_as_clean(monkeypatch):
    without_solvers(monkeypatch)
    diagnostics = found(BOTH_WAYS)
    assert "constant-output" not in [each.code for each in diagnostics]
    left = next(each for each in diagnostics if "constant" in each.problem)
    assert (left.code, left.line) == ("unfinished-check", 5)
    assert "[prove]" in left.remedy


def test_a_unit_that_fires_on_one_row_in_many_is_not_constant():
    pytest.importorskip("pysat")
    assert not found("""inputs: x[60]
units:
  kept[i]:
    for: i in range(60)
    from: x[i]
    weights: 1 if i % 2 else -1
    bias: -0.5 if i % 2 else 0.5
  y: {from: kept, weights: 1, bias: -59.5}
outputs: [y]""")


def test_running_out_of_time_is_said():
    assert [each.code for each in ps.load(ROOT / "specs/xor.yaml").lint(timeout=1e-9)] == ["unfinished-check"]


def test_idle_input_weight_and_unit():
    diagnostics = found("""inputs: [a, b, c]
units:
  h: {weights: {a: 1, b: 0.1}, bias: -0.5}
  spare: {weights: {c: 1}, bias: -0.5}
  y: {weights: {h: 1, b: 1}, bias: -1.5}
outputs: [y]""")
    assert located(diagnostics) == [("input-no-effect", 1), ("weight-no-effect", 3), ("unread-unit", 4)]
    assert "'c'" in diagnostics[0].problem
    assert "on 'b'" in diagnostics[1].problem


def test_a_unit_that_only_a_property_reads_is_read():
    assert not found("""inputs: [a, b]
units:
  either: {from: [a, b], weights: 1, bias: -0.5}
  y: {from: [a, b], weights: 1, bias: -1.5}
outputs: [y]
properties: [y <= either]""")


def test_zeros_in_a_matrix_are_not_findings_but_a_column_of_them_is():
    diagnostics = found("""inputs: [a, b]
units:
  h: {from: [a, b], weights_by_unit: [[1, 0], [0, 1], [1, 1]], bias: -0.5}
  y: {from: h, weights_by_unit: [[1, 1, 0]], bias: -1.5}
outputs: [y]""")
    assert located(diagnostics) == [("unread-unit", 3)]
    assert "'h[2]' except with a weight of 0" in diagnostics[0].problem


LINEAR = """inputs: [a, b]
units:
  h: {from: [a, b], weights_by_unit: [[1, 2], [3, -1]], activation: %s}
  z: {from: h, weights_by_unit: [[1, 1], [2, -1]], activation: identity}
  label: {argmax: z}
outputs: [label]"""


def test_identity_layers_collapse_but_scores_and_argmax_are_left_alone():
    assert located(found(LINEAR % "identity")) == [("collapsible-layer", 3)]
    assert found(LINEAR % "relu") == []


def test_duplicates_need_not_have_the_same_weights():
    diagnostics = found("""inputs: [a, b]
units:
  p: {from: [a, b], weights: 1, bias: -1.5}
  q: {from: [b, a], weights: [3, 2], bias: -4}
outputs: [p, q]""")
    assert located(diagnostics) == [("duplicate-unit", 4)]
    assert "'q' equals 'p' (line 3)" in diagnostics[0].problem


def test_one_tenth_plus_two_tenths():
    diagnostics = found("inputs: [a, b]\nunits:\n  y: {weights: {a: 0.1, b: 0.2}, threshold: 0.3}\noutputs: [y, a]")
    assert 0.1 + 0.2 - 0.3 > 0 and np.float32(0.1) + np.float32(0.2) - np.float32(0.3) == 0
    assert "a=1 b=1" in only("float64-flip", diagnostics).problem
    assert "a=1 b=1" in only("tie", diagnostics).problem
    assert "float32-flip" not in [each.code for each in diagnostics]


@pytest.mark.parametrize(("bits", "codes"), [(20, []), (40, ["float32-flip"]), (64, ["float32-flip", "float64-flip"])])
def test_a_comparator_flips_once_its_sums_outgrow_the_mantissa(bits, codes):
    assert [each.code for each in ps.load("std/comparator", params={"n": bits}).lint()] == codes


def test_rounding_that_changes_an_argmax():
    diagnostics = found("""inputs: [a, b]
units:
  z: {from: [a, b], weights_by_unit: [[0.3, 0], [0.1, 0.2]], activation: identity}
  label: {argmax: z}
outputs: [label]""")
    assert only("float64-flip", diagnostics).problem.startswith("in float64, 'label' comes out as 1 on a=1 b=1")
    assert "tie" not in [each.code for each in diagnostics]


def test_rows_outside_assume_do_not_count():
    text = "inputs: [a, b]\nunits:\n  y: {weights: {a: 2, b: 1}, threshold: 1}\noutputs: [y, b]\n"
    assert "tie" in [each.code for each in found(text)]
    assert "tie" not in [each.code for each in found(text + "assume: a >= b")]


def test_an_assume_that_allows_nothing_is_an_error():
    with pytest.raises(ps.SpecError) as caught:
        found("inputs: [a]\nunits: {y: {weights: {a: 1}}}\noutputs: [y]\nassume: a > 1")
    assert located(caught.value.diagnostics) == [("empty-assumption", 4)]


REAL = """inputs: [a, b]
domain: real
units:
  h: {weights: {a: 1, b: -1}, activation: relu}
  dead: {weights: {h: -1}, bias: -1, activation: relu}
  y: {weights: {h: 2, dead: 1}, bias: -1}
outputs: [y]
"""


def test_real_inputs_get_proofs_from_bounds_and_ties_only_on_listed_rows():
    assert located(found(REAL)) == [("constant-unit", 5), ("listed-rows-only", 1)]
    diagnostics = found(REAL + "truth_table: [[3, 1, 1], [1.75, 1.25, 0]]")
    assert "a=1.75 b=1.25" in only("tie", diagnostics).problem
    assert only("listed-rows-only", diagnostics).severity == "note"


def test_a_repeated_entry_is_one_finding():
    diagnostics = found("""inputs: a[50], b
units:
  y[i]:
    for: i in range(50)
    from: a[i], b
    weights: [1, 0.25]
    threshold: 0.25
outputs: [y, b]""")
    assert located(diagnostics) == [("weight-no-effect", 3), ("tie", 3)]
    assert "and 44 more" in diagnostics[0].problem


def test_many_places_are_counted_not_listed():
    units = {f"u{index}": {"weights": {f"x[{index}]": 1}} for index in range(100)}
    text = ps.from_dict({"inputs": "x[100]", "units": units, "outputs": list(units)}).to_yaml()
    diagnostics = found(text)
    assert len(diagnostics) == MOST_LOCATIONS + 1
    assert f"{100 - MOST_LOCATIONS} more places" in diagnostics[-1].problem


def test_a_used_spec_is_reported_once_in_its_own_file(tmp_path):
    (tmp_path / "gate.yaml").write_text("""inputs: [a, b]
units:
  y: {from: [a, b], weights: 1, threshold: 1}
  spare: {from: a, weights: 1, threshold: 0.5}
outputs: [y]""")
    (tmp_path / "top.yaml").write_text("""inputs: x[30]
units:
  g[i]:
    for: i in range(29)
    use: gate.yaml
    from: x[i], x[i+1]
  again:
    use: gate.yaml
    from: x[0], x[1]
outputs: [g.y, again.y]""")
    where = [(each.code, each.path[-8:], each.line) for each in ps.load(tmp_path / "top.yaml").lint()]
    assert where == [("duplicate-unit", "top.yaml", 7), ("tie", "ate.yaml", 3), ("unread-unit", "ate.yaml", 4)]


def test_the_library_is_reported_at_the_entry_that_uses_it():
    text = "inputs: a[30], b[30]\nunits:\n  c: {use: std/comparator, params: {n: 30}, from: [a, b]}\noutputs: [c]"
    assert [(each.code, each.path, each.line) for each in found(text)] == [("float32-flip", "<string>", 3)]


def test_a_used_spec_with_an_input_tied_off_is_clean():
    assert not found("""inputs: a[8], b[8]
units:
  add: {use: std/ripple_adder, connect: {a: a, b: b, cin: 0}}
outputs: [add.sum]""")


@pytest.mark.slow
def test_a_large_multiplier_is_settled_whole():
    assert ps.load("std/multiplier", params={"n": 64}).lint(timeout=None) == []


def test_the_inputs_of_a_deep_vote_are_settled_with_no_solver(monkeypatch):
    without_solvers(monkeypatch)
    diagnostics = found("""inputs: x[301]
units:
  copy[i]:
    for: i in range(301)
    from: x[i]
    weights: 1
    threshold: 0.5
  y: {from: copy, weights: 1, threshold: 20.5}
outputs: [y]""")
    assert not [each for each in diagnostics if "inputs have an effect" in each.problem or "input" in each.code]


def test_an_assume_that_only_a_solver_can_meet_asks_for_the_solver(monkeypatch):
    without_solvers(monkeypatch)
    diagnostics = found("""inputs: x[60]
units:
  y: {from: x, weights: 1, bias: -10.5}
outputs: [y]
assume: 12345 * x % 2**40 == 123456789012""")
    assert {each.code for each in diagnostics} == {"unfinished-check"}
    assert all("[prove]" in each.remedy for each in diagnostics)


@pytest.mark.parametrize(
    ("activation", "rule"),
    [
        ("step", "step gives 0 and step_ge would give 1"),
        ("step_ge", "step_ge gives 1 and step would give 0"),
        ("sign", "sign gives 1 and numpy's sign would give 0"),
    ],
)
def test_a_tie_says_what_the_other_rule_would_give(activation, rule):
    text = f"inputs: [a, b]\nunits: {{y: {{weights: {{a: 1, b: -1}}, activation: {activation}}}}}\noutputs: [y]"
    assert only("tie", found(text)).problem.endswith(rule)
