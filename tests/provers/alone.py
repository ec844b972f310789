"""Running chosen provers with no help from the rest, and asking Z3 the same by an encoding of the tests' own."""

from fractions import Fraction
from importlib.util import find_spec

import z3

import perceptron_spec as ps
from perceptron_spec.base import extras
from perceptron_spec.base.deadline import time_limit
from perceptron_spec.claims.goal import Goal
from perceptron_spec.provers import registry
from perceptron_spec.provers.search import search

EVERY_PROVER = registry.PROVERS


def only(monkeypatch, *modules):
    monkeypatch.setattr(registry, "PROVERS", [each for each in EVERY_PROVER if each[0] in modules])


def outcome_of(spec, seconds=60):
    """Of the search for a wrong row, with none of the verifier's guards around it."""
    definition = ps.from_dict(spec).definition
    goal = Goal(definition.network, definition.claims)
    with time_limit(seconds):
        return search(goal.network, [goal.wrong()]).outcomes[0]


def rational(value):
    return z3.RealVal(str(Fraction(value)))


def z3_signals(spec, box):
    """Each signal as a term, and the constraints that keep the inputs in the box."""
    terms = {name: z3.Real(name) for name in spec["inputs"]}
    inside = [z3.And(rational(low) <= terms[name], terms[name] <= rational(high)) for name, (low, high) in box.items()]
    zero, one = rational(0), rational(1)
    for name, unit in spec["units"].items():
        total = rational(unit["bias"]) + z3.Sum([rational(w) * terms[source] for source, w in unit["weights"].items()])
        terms[name] = {
            "step": z3.If(total > 0, one, zero),
            "step_ge": z3.If(total >= 0, one, zero),
            "sign": z3.If(total >= 0, one, -one),
            "relu": z3.If(total > 0, total, zero),
            "identity": total,
        }[unit["activation"]]
    return terms, inside


def is_satisfiable(*constraints):
    solver = z3.Solver()
    solver.add(*constraints)
    answer = solver.check()
    assert answer != z3.unknown
    return answer == z3.sat


def supremum(term, constraints):
    optimizer = z3.Optimize()
    optimizer.add(*constraints)
    objective = optimizer.maximize(term)
    assert optimizer.check() == z3.sat
    return Fraction(objective.upper_values()[1].as_string())


def without_solvers(monkeypatch):
    """As on a plain install."""
    monkeypatch.setattr(extras, "find_spec", lambda name: None if name in ("pysat", "oxidd", "z3") else find_spec(name))
