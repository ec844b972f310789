"""Claims over real inputs that the provers once got wrong, or never finished."""

import pytest

import perceptron_spec as ps
from perceptron_spec.base.deadline import OutOfTime, time_limit
from perceptron_spec.base.diagnostics import InternalError
from perceptron_spec.base.solver_process import SolverProcess
from perceptron_spec.claims.goal import Goal
from perceptron_spec.expr import build
from perceptron_spec.provers.bounds import input_splitting, tree
from perceptron_spec.provers.prover import Query
from perceptron_spec.provers.search import search
from tests.provers.alone import only, outcome_of


def linear(weights):
    return {"weights": weights, "activation": "identity"}


def spec_of(claim, domain="real", units=None, **more):
    units = units or {"y": linear({"x": 1})}
    return {"inputs": "x, z", "domain": domain, "units": units, "outputs": [[*units][-1]], "properties": [claim]} | more


def status_of(spec):
    return ps.from_dict(spec).verify(timeout=20).status


@pytest.mark.parametrize(
    ("claim", "assumed", "status"),
    [
        ("label == 0", "x >= z and x >= 0", "verified"),
        ("label != 2", "x >= 0", "verified"),
        ("label != 2", "x >= -0.001", "refuted"),
        ("label < 3", "x >= 0", "invalid"),
    ],
)
def test_the_guard_lets_a_class_index_take_every_value(claim, assumed, status):
    units = {"opposite": linear({"x": -1}), "label": {"argmax": ["x", "z", "opposite"]}}
    assert status_of(spec_of(claim, "real(-1, 1)", units, assume=assumed)) == status


@pytest.mark.parametrize("domain", ["real", "real(-1000000, 1000000)"])
@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("(2 * y) // 1 == x // 1 + (x + 0.5) // 1", "verified"),
        ("(y // 2) // 3 == x // 6", "verified"),
        ("(y // 1) % 2 == (x % 2 >= 1)", "verified"),
        ("(y // 1) % 2 == (x % 2 > 1)", "refuted"),
        ("y // -1.5 == (-2 * x) // 3", "verified"),
        ("y // -1.5 == -(x // 1.5)", "refuted"),
    ],
)
def test_floors_are_decided_over_a_wide_range(claim, status, domain):
    assert status_of(spec_of(claim, domain)) == status


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("y / z == x / z", True),
        ("y / z != 1000.5", False),
        ("y % z == x - z * (x // z)", True),
        ("y % z < 7 and y % z > -2", True),
        ("y % z < 6.999", False),
        ("y % z > -1.999", False),
    ],
)
def test_a_real_may_be_divided_by_a_finite_input(claim, holds, monkeypatch):
    only(monkeypatch, "smt.prover")
    outcome = outcome_of(spec_of(claim, {"x": "real", "z": [-2, 1, 7]}))
    assert (outcome.is_ruled_out, bool(outcome.rows)) == (holds, not holds)


def test_a_condition_that_is_used_twice_is_read_once(monkeypatch):
    only(monkeypatch, "bounds.input_splitting")
    doubling = {f"p{at + 1}": f"(p{at} and (z > -1)) and (p{at} and (z < 2))" for at in range(40)}
    spec = spec_of("(y <= 0.75) or p40", "real(0, 1)", let={"p0": "x > 0.5"} | doubling)
    assert outcome_of(spec).is_ruled_out


def test_many_formulas_share_a_few_processes(monkeypatch):
    only(monkeypatch, "bounds.input_splitting")
    monkeypatch.setattr(tree, "_SECONDS_ALONE", -1)
    monkeypatch.setattr(tree, "core_count", lambda: 2)
    running, counts, start, close = set(), [], SolverProcess.__init__, SolverProcess.close

    def counted_start(process, *job):
        start(process, *job)
        running.add(process)
        counts.append(len(running))

    def counted_close(process):
        close(process)
        running.remove(process)

    monkeypatch.setattr(SolverProcess, "__init__", counted_start)
    monkeypatch.setattr(SolverProcess, "close", counted_close)
    # Each claim is tight, so it needs Z3. The odd ones fail at x = 1/3 alone, which is no float.
    claims = [f"{at + 1} * y {'>' if at % 2 else '>='} 0" for at in range(12)]
    sides = {
        "over": {"weights": {"x": 3}, "bias": -1, "activation": "relu"},
        "under": {"weights": {"x": -3}, "bias": 1, "activation": "relu"},
    }
    spec = spec_of("", "real(0, 1)", sides | {"y": linear({"over": 1, "under": 1})}, properties=claims)
    definition = ps.from_dict(spec).definition
    goal = Goal(definition.network, definition.claims)
    with time_limit(60):
        outcomes = search(goal.network, [build.negated(check.holds) for check in goal.checks]).outcomes
    assert [(each.is_ruled_out, bool(each.rows)) for each in outcomes] == [(True, False), (False, True)] * 6
    assert max(counts) <= 5
    assert not running


def test_a_solver_that_dies_silently_gives_its_status():
    process = SolverProcess("os:_exit", (3,))
    with pytest.raises(InternalError, match="status 3"):
        process.answer(60)
    process.close()


def test_a_batch_that_is_cut_short_is_not_taken_as_closed(monkeypatch):
    definition = ps.from_dict(spec_of("y != 1/3", "real(0, 1)", {"y": linear({"x": 1, "z": 1})})).definition
    goal = Goal(definition.network, definition.claims)
    prover = input_splitting.InputSplitting(Query(goal.network, [goal.wrong()]))

    def interrupted(*_):
        raise OutOfTime

    with monkeypatch.context() as patch, pytest.raises(OutOfTime):
        patch.setattr(input_splitting._BoxSplitter, "split", interrupted)
        list(prover.run([0], 1))
    assert not prover.applies()
    assert not list(prover.run([0], 1))
