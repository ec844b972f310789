"""Lint over real inputs, against answers worked out by hand and against Z3."""

import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
import z3

import perceptron_spec as ps
from perceptron_spec.engines import reference
from perceptron_spec.engines.sampling import random_rows
from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.simulation import Simulation
from perceptron_spec.provers.smt import prover as smt


def warnings(text):
    return {(each.code, each.line): each for each in ps.loads(text).lint() if each.severity == "warning"}


def one_unit(domain, unit, more=""):
    return f"inputs: [a, b]\ndomain: {domain}\nunits:\n  y: {unit}\noutputs: [y]\n{more}"


APART = """inputs: [a]
domain: real
units:
  above: {weights: {a: 1}, bias: -1}
  below: {weights: {a: -1}}
  y: {weights: {above: 1, below: 1}, bias: -1.5}
outputs: [y]
"""


def test_half_lines_that_never_meet_make_a_constant():
    assert list(warnings(APART)) == [("constant-output", 6)]


def test_one_point_in_common_is_enough_to_vary():
    touching = APART.replace("bias: -1}", "activation: step_ge}").replace("{a: -1}", "{a: -1}, activation: step_ge")
    assert not warnings(touching)


def test_a_threshold_far_out_or_a_tiny_weight_is_no_finding():
    assert not warnings(one_unit("real", "{weights: {a: 1, b: 1}, bias: -1.0e30}"))
    assert not warnings(one_unit("real(0, 1)", "{weights: {a: 1, b: 1.0e-30}, bias: -0.3}"))


def test_bounds_on_the_inputs_explain_a_constant():
    (finding,) = warnings("""inputs: [a]
domain: real(0, 1)
units:
  h: {weights: {a: 2}, bias: -0.5, activation: relu}
  y: {weights: {h: 1}, bias: -2}
outputs: [y]""").values()
    assert finding.problem == "the output 'y' is 0 on every input: its sum is at most -0.5"


def test_assume_limits_the_inputs():
    unit = "{weights: {a: 1, b: 1}, bias: -1}"
    assert not warnings(one_unit("real", unit, "assume: a + b <= 1.001"))
    (finding,) = warnings(one_unit("real", unit, "assume: a + b <= 1")).values()
    assert finding.problem == "the output 'y' is 0 on every input that 'assume' allows"
    (finding,) = warnings(one_unit("real", unit, "assume: abs(b) < 0.1 and abs(a - 1) > 0.1")).values()
    assert finding.problem.endswith("without its weight on 'b'")
    with pytest.raises(ps.SpecError, match="assume"):
        warnings(one_unit("real(0, 1)", unit, "assume: a + b > 2"))


def test_a_nonlinear_assume_is_named_as_the_obstacle():
    found = warnings(one_unit("real", "{weights: {a: 1, b: 1}, bias: -2}", "assume: a * a + b * b <= 1"))
    assert [each.code for each in found.values()] == ["unfinished-check"]
    assert all("not piecewise linear" in each.problem for each in found.values())


CANCELS = """inputs: [a, b]
domain: real
units:
  up: {weights: {b: 1}, activation: relu}
  down: {weights: {b: -1}, activation: relu}
  y: {weights: {a: 1, b: -1, up: 1, down: -1}, activation: identity}
outputs: [y]"""


def test_an_input_that_cancels_has_no_effect():
    (finding,) = warnings(CANCELS).values()
    assert finding.problem == "no output depends on 'b'"


def test_without_z3_what_bounds_leave_open_is_said(monkeypatch):
    monkeypatch.setattr(smt, "has_z3", lambda: False)
    (caveat,) = warnings(CANCELS).values()
    assert caveat.code == "unfinished-check"
    assert "[prove]" in caveat.remedy


def test_a_tie_is_sought_behind_thresholds_and_not_on_a_real_sum():
    found = warnings("""inputs: [a]
domain: real
units:
  low: {weights: {a: 1}, bias: -1000.25}
  high: {weights: {a: -1}, bias: 1000.35}
  y: {weights: {low: 1, high: 1}, bias: -2, activation: step_ge}
outputs: [y]""")
    assert list(found) == [("tie", 6)]
    assert "exactly 0 on a=1000.3," in found["tie", 6].problem


def test_rounding_is_sought_behind_thresholds():
    found = warnings("""inputs: [a]
domain: real
units:
  low: {weights: {a: 1}, bias: -1000.25}
  high: {weights: {a: -1}, bias: 1000.35}
  y: {weights: {low: 0.1, high: 0.2}, threshold: 0.3}
outputs: [y, low, high]""")
    assert "comes out as 1 on a=1000.3," in found["float64-flip", 6].problem


def random_units(seed):
    generator, names, units = random.Random(seed), ["a", "b"], {}
    for name in "pqrst":
        units[name] = {
            "weights": {source: generator.choice([-2, -1, 1, 2]) for source in generator.sample(names, 2)},
            "bias": generator.randint(-2, 2),
            "activation": generator.choice(["step", "step_ge", "relu", "relu"]),
        }
        names.append(name)
    return units


def z3_values(units, a, b, without=None):
    values, sums = {"a": a, "b": b}, {}
    for name, unit in units.items():
        products = [weight * values[s] for s, weight in unit["weights"].items() if (name, s) != without]
        total = sums[name] = z3.Sum(*products, unit["bias"])
        fires = total >= 0 if unit["activation"] == "step_ge" else total > 0
        values[name] = z3.If(fires, total if unit["activation"] == "relu" else z3.RealVal(1), 0)
    return values, sums


@pytest.mark.parametrize("seed", range(12))
def test_findings_agree_with_z3(seed):
    units, is_bounded = random_units(seed), seed % 2
    a, b, c, d = inputs = z3.Reals("a b c d")

    def never(condition):
        solver = z3.Solver()
        solver.add(condition, *(z3.And(each >= -1, each <= 1) for each in inputs if is_bounded))
        return solver.check() == z3.unsat

    (values, _), (others, _) = z3_values(units, a, b), z3_values(units, c, d)
    constant = {name for name in units if never(values[name] != others[name])}
    varying = [name for name in units if name not in constant]
    copies = {later for first, later in combinations(varying, 2) if never(values[first] != values[later])}
    moved = {"a": z3_values(units, c, b)[0], "b": z3_values(units, a, d)[0]}
    idle = {name for name, each in moved.items() if varying and never(z3.Or([values[u] != each[u] for u in units]))}
    spare = {
        name
        for name in varying
        for source in units[name]["weights"].keys() - constant - idle
        if never(values[name] != z3_values(units, a, b, (name, source))[0][name])
    }
    lines = "".join(f"  {name}: {unit}\n" for name, unit in units.items())
    domain = "real(-1, 1)" if is_bounded else "real"
    found = warnings(f"inputs: [a, b]\ndomain: {domain}\nunits:\n{lines}outputs: [p, q, r, s, t]")

    def named(code):
        return {"pqrst"[line - 4] for each, line in found if each == code}

    assert (named("constant-output"), named("duplicate-unit"), named("weight-no-effect")) == (constant, copies, spare)
    assert (("input-no-effect", 1) in found) == bool(idle)
    assert "unfinished-check" not in {code for code, _ in found}


def test_estimates_are_within_their_errors():
    generator, units, source = np.random.default_rng(0), {}, "x"
    for name, activation in (("g", "relu"), ("h", "identity"), ("y", "relu")):
        weights = [[f"{weight:.9f}" for weight in row] for row in generator.normal(size=(6, 6))]
        units[name] = {"from": source, "weights_by_unit": weights, "bias": "1/3", "activation": activation}
        source = name
    definition = ps.from_dict({"inputs": "x[6]", "domain": "real", "units": units, "outputs": ["y"]}).definition
    network = definition.network
    rows = random_rows(network.input_domains, 30, generator)
    values, errors = Simulation(LintContext(network, definition.claims)).sample(rows).estimates
    for column in range(30):
        exact = reference.evaluate(network, rows.row(column, network.input_domains)).values
        for signal in network.unit_signals:
            assert abs(Fraction(values[signal, column]) - exact[signal]) <= errors[signal, column]
    assert (errors <= 1e-10 * abs(values).max(axis=0)).all()
