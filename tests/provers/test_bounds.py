"""Each prover of claims about real inputs, alone, against Z3: at, just inside and just outside the true extreme."""

import random
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest

from perceptron_spec.provers.bounds import leftovers, relaxation, tree, unit_splitting
from perceptron_spec.provers.bounds.simplex import minimax
from tests.networks import ACTIVATIONS, DOMAINS, all_rows, outputs_of, random_spec, signal_values
from tests.provers.alone import is_satisfiable, only, outcome_of, rational, supremum, z3_signals

SPLITTERS = ["bounds.input_splitting", "bounds.unit_splitting"]
HAIR = Fraction(1, 10**40)
"""A share of a value that no float can see."""


class Case(NamedTuple):
    spec: dict
    box: dict
    greatest: Fraction
    spread: Fraction
    """From the least output to the greatest."""

    def claiming(self, comparison, limit):
        """The spec with this claim about its output, and whether Z3 finds it false."""
        terms, inside = z3_signals(self.spec, self.box)
        broken = terms["y"] > rational(limit) if comparison == "<=" else terms["y"] >= rational(limit)
        return self.spec | {"properties": [f"y {comparison} {limit}"]}, is_satisfiable(broken, *inside)

    def tight_claims(self):
        hair = HAIR * (abs(self.greatest) + self.spread)
        limits = [("<=", -hair), ("<=", 0), ("<", 0), ("<=", hair)]
        return [self.claiming(comparison, self.greatest + offset) for comparison, offset in limits]


@cache
def random_case(seed, scales):
    """Two hidden layers. With `units`, each unit has its own scale; with `weights`, each weight has."""
    chance = random.Random(seed)

    def magnitude():
        return Fraction(10) ** chance.randint(-30, 30)

    def number():
        return Fraction(chance.choice([-1, 1]) * chance.randint(1, 30), chance.choice([3, 7, 10]))

    box = {f"x{index}": (low := number(), low + abs(number())) for index in range(chance.randint(1, 3))}
    spec = {"inputs": list(box), "units": {}, "outputs": ["y"]}
    spec["domain"] = {name: f"real({low}, {high})" for name, (low, high) in box.items()}
    sizes, sources = dict.fromkeys(box, 1), list(box)
    activations = ["relu"] if seed % 2 else ["relu", *ACTIVATIONS]
    for names in (["a", "b", "c"], ["d", "e"], ["y"]):
        for name in names:
            size = magnitude() if scales == "units" else Fraction(1)
            weights = {s: number() * (magnitude() if scales == "weights" else size / sizes[s]) for s in sources}
            # The unit changes its phase at some point of the box.
            point = [low + (high - low) * Fraction(chance.randint(0, 8), 8) for low, high in box.values()]
            values = signal_values(spec, point)
            activation = "identity" if name == "y" else chance.choice(activations)
            bias = -sum(weight * values[source] for source, weight in weights.items())
            spec["units"][name] = {"weights": weights, "bias": bias, "activation": activation}
            sizes[name] = size if activation in ("relu", "identity") else 1
        sources = names
    terms, inside = z3_signals(spec, box)
    greatest = supremum(terms["y"], inside)
    return Case(spec, box, greatest, greatest + supremum(-terms["y"], inside))


def varying_cases(scales, count):
    return [case for seed in range(count) if (case := random_case(seed, scales)).spread]


@pytest.fixture(params=SPLITTERS)
def splitter(request, monkeypatch):
    """One way of splitting, on any number of inputs."""
    only(monkeypatch, request.param)
    monkeypatch.setattr(unit_splitting, "_FEWEST_INPUTS", 0)


@pytest.fixture
def without_z3(monkeypatch):
    monkeypatch.setattr(leftovers, "has_z3", lambda: False)


def false_proofs(cases):
    """A tight claim may be left undecided. A counterexample is replayed by the search, and checked again here."""
    for case in cases:
        for spec, is_false in case.tight_claims():
            outcome = outcome_of(spec, seconds=0.1)
            assert is_false or not outcome.rows
            if is_false and outcome.is_ruled_out:
                yield spec


@pytest.mark.parametrize("scales", ["plain", "units", "weights"])
@pytest.mark.parametrize("count", [12, pytest.param(80, marks=pytest.mark.slow)])
def test_bounds_never_prove_a_claim_that_is_barely_false(scales, count, splitter, without_z3):
    assert list(false_proofs(varying_cases(scales, count))) == []


def test_without_the_rounding_allowance_they_would(splitter, without_z3, monkeypatch):
    monkeypatch.setattr(relaxation, "_SAFETY", 0)
    assert any(false_proofs(varying_cases("units", 12)))


@pytest.mark.parametrize("scales", ["plain", "units"])
def test_bounds_decide_claims_with_a_little_slack(scales, splitter, without_z3):
    for case in [each for each in varying_cases(scales, 24) if is_continuous(each.spec)]:
        for offset in (-case.spread / 1000, case.spread / 1000):
            spec, is_false = case.claiming("<=", case.greatest + offset)
            outcome = outcome_of(spec)
            assert (bool(outcome.rows), outcome.is_ruled_out) == (is_false, not is_false) == (offset < 0, offset > 0)


def test_the_simplex_closes_the_gap_between_its_point_and_its_weights():
    chance = np.random.default_rng(0)
    for _ in range(300):
        count, width = chance.integers(1, 20, 2)
        rows, constants = chance.normal(size=(count, width)), chance.normal(size=count)
        lower = chance.normal(size=width)
        upper = lower + chance.random(width) * (chance.random(width) < 0.9)
        point, weights = minimax(rows, constants, lower, upper)
        least = np.minimum(weights @ rows * lower, weights @ rows * upper).sum() + weights @ constants
        assert least == pytest.approx(weights @ (rows @ point + constants), abs=1e-7)
        assert (least > 0) == ((rows @ point + constants).max() > 0)


def is_continuous(spec):
    return all(unit["activation"] in ("relu", "identity") for unit in spec["units"].values())


@pytest.mark.parametrize("prover", [*SPLITTERS, "smt.prover"])
@pytest.mark.parametrize("count", [3, pytest.param(12, marks=pytest.mark.slow)])
def test_with_z3_every_tight_claim_is_decided(prover, count, monkeypatch):
    only(monkeypatch, prover)
    monkeypatch.setattr(unit_splitting, "_FEWEST_INPUTS", 0)
    for case in varying_cases("units", count):
        for spec, is_false in case.tight_claims():
            outcome = outcome_of(spec)
            assert (bool(outcome.rows), outcome.is_ruled_out) == (is_false, not is_false), spec


def test_local_search_finds_rows_near_the_extreme_and_proves_nothing(monkeypatch):
    only(monkeypatch, "bounds.local_search")
    for case in [each for each in varying_cases("units", 16) if is_continuous(each.spec)]:
        limit = case.greatest - case.spread / 20
        (row, *_) = outcome_of(case.claiming("<=", limit)[0]).rows
        assert outputs_of(case.spec, row)[0] > limit
        assert not outcome_of(case.claiming("<=", case.greatest)[0], seconds=0.05).is_decided


@pytest.mark.parametrize("weights", ["small", "fraction", "past_float64", "extreme"])
def test_on_finite_domains_bounds_agree_with_brute_force(weights, splitter, without_z3):
    proofs = refutations = 0
    for seed in range(25):
        spec = random_spec(seed, weights, ACTIVATIONS, DOMAINS[2:], inputs=3, units=5) | {"outputs": ["u4"]}
        greatest = max(outputs_of(spec, row)[0] for row in all_rows(spec))
        for claim, is_true in [(f"< {greatest}", False), (f"<= {greatest}", True), (f"< {greatest + 1}", True)]:
            outcome = outcome_of(spec | {"properties": [f"u4 {claim}"]}, seconds=0.2)
            assert not (outcome.rows if is_true else outcome.is_ruled_out), (seed, claim)
            proofs, refutations = proofs + outcome.is_ruled_out, refutations + bool(outcome.rows)
    assert proofs and refutations


def test_workers_share_the_search_and_lose_no_box(without_z3, monkeypatch):
    only(monkeypatch, "bounds.input_splitting")
    sent = []

    class ReadyWorker(tree.SolverProcess):
        def answer(self, seconds):
            return super().answer(60)

        def send(self, message):
            sent.append(message)
            super().send(message)

    for name, value in {"SolverProcess": ReadyWorker, "_SECONDS_ALONE": -1, "_FEWEST_SHARED": 1}.items():
        monkeypatch.setattr(tree, name, value)
    monkeypatch.setattr(tree, "core_count", lambda: 3)
    # A spike of height 1/1000 on the zero function, which only one small box holds.
    units = {
        f"{side}_{axis}": {"weights": {axis: sign}, "bias": -sign * centre, "activation": "relu"}
        for axis, centre in (("p", Fraction(3, 7)), ("q", Fraction(7, 9)))
        for side, sign in (("over", 1), ("under", -1))
    }
    spike = {"weights": dict.fromkeys(units, -1), "bias": Fraction(1, 1000), "activation": "relu"}
    spec = {"inputs": ["p", "q"], "domain": "real(0, 1)", "units": units | {"y": spike}, "outputs": ["y"]}
    assert outcome_of(spec | {"properties": ["y <= 0.000999"]}).rows
    assert outcome_of(spec | {"properties": ["y <= 0.001001"]}).is_ruled_out
    assert sent
