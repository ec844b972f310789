"""Enumeration of the rows that `assume` allows, alone, against brute force."""

import random

import pytest

import perceptron_spec as ps
from perceptron_spec.engines.rows import Rows
from perceptron_spec.provers.enumeration import allowed_rows, walk
from tests.networks import ACTIVATIONS, DOMAINS, THRESHOLDS, all_rows, outputs_of, random_spec
from tests.provers.alone import only, outcome_of

ASSUMPTIONS = [
    "(x0 != 1) + (x1 != 0) + (x2 != 2) + (x3 != -1) + (x4 != 0) <= {k}",
    "abs(x0) + abs(x1 - 1) + 2 * abs(x2) + x3 * x3 + abs(x4) <= {k} + 2",
    "x0 + x1 + x2 + x3 + x4 == {k}",
    "x0 - x1 > {k} - 2 and x2 + x3 < {k}",
    "abs(x0) <= 1 and x1 != 0 and 0 <= x2 < {k} and 3 * x4 > -2",
    "x0 == {k} and (x1 == 0 or x2 > x3)",
    "x0 * x1 >= {k} - 1 and x4 >= 0",
]


@pytest.fixture(autouse=True)
def alone(monkeypatch):
    only(monkeypatch, "enumeration.allowed_rows")
    monkeypatch.setattr(allowed_rows, "SMALL_DOMAIN", 0)
    monkeypatch.setattr(allowed_rows, "_LEAST_SAVING", 0)


@pytest.fixture(params=["usual", "tiny"])
def batches(request, monkeypatch):
    """Tiny ones make patterns fall out of the cache, and paths come a few at a time."""
    if request.param == "tiny":
        for name, value in {"_GRID_CELLS": 8, "_BATCH_CELLS": 1, "_MOST_SLOT_BITS": 2}.items():
            monkeypatch.setattr(walk, name, value)


def check_every_value(spec, assumption):
    """Each value that the output takes on some allowed row is found, and the others are ruled out."""
    rows = all_rows(spec)
    allowed = [row for row in rows if eval(assumption, dict(zip(spec["inputs"], row, strict=True)))]
    reached = {outputs_of(spec, row)[0] for row in allowed}
    values = sorted({outputs_of(spec, row)[0] for row in rows})
    for value in values[:: len(values) // 6 + 1]:
        outcome = outcome_of(spec | {"assume": assumption, "properties": [f"{spec['outputs'][0]} != {value}"]})
        assert (bool(outcome.rows), outcome.is_ruled_out) == (value in reached, value not in reached), (spec, value)
        assert all(list(row) in allowed for row in outcome.rows)


@pytest.mark.parametrize("activations", [THRESHOLDS, ACTIVATIONS])
@pytest.mark.parametrize("weights", ["small", "fraction", "past_float64", "past_int64"])
def test_random_networks(weights, activations, batches):
    for seed in range(14):
        spec = random_spec(seed, weights, activations, [*DOMAINS[1:5], DOMAINS[6]], inputs=5, units=7)
        spec["domain"]["x0"] = DOMAINS[6]
        spec["units"]["y"] = {"weights": {"u4": 1, "u5": 3, "u6": 9}, "bias": 0, "activation": "identity"}
        check_every_value(spec | {"outputs": ["y"]}, ASSUMPTIONS[seed % 7].format(k=seed % 4))


@pytest.mark.parametrize("width", [5, 70])
def test_inputs_behind_thresholds_and_patterns_of_several_words(width, batches):
    for seed in range(7):
        chance, names = random.Random(seed), [f"x{index}" for index in range(5)]
        units = {
            f"{name}_{level}": {"weights": {name: 1}, "bias": -level, "activation": chance.choice(THRESHOLDS)}
            for name in names
            for level in (0, 1)
        }
        hidden = {
            f"h{index}": {"weights": {name: chance.randint(-3, 3) for name in units}, "bias": 0, "activation": "sign"}
            for index in range(width)
        }
        total = {"weights": {name: chance.randint(1, 3) for name in hidden}, "bias": 0, "activation": "identity"}
        spec = {"inputs": names, "domain": {name: [-1, 0, 2] for name in names}, "outputs": ["y"]}
        check_every_value(spec | {"units": units | hidden | {"y": total}}, ASSUMPTIONS[seed].format(k=2))


@pytest.mark.parametrize("tiny", ["1e-13", "1e-14", "1e-15", "1e-16", "1e-17"])
@pytest.mark.parametrize("assume", ["a <= 100 and b <= 100", "(a != 0) + (b != 0) <= 1 and a + 0 * b <= 100"])
def test_sums_near_the_end_of_int64(tiny, assume):
    units = {"y": {"weights": {"a": 3, "b": f"-{tiny}"}}}
    spec = {"inputs": ["a", "b"], "domain": "range(0, 256)", "units": units, "outputs": ["y"]}
    assert outcome_of(spec | {"assume": assume, "properties": ["y == 0"]}).rows
    assert outcome_of(spec | {"assume": assume + " and a > 0", "properties": ["y == 1"]}).is_ruled_out


def test_a_walk_that_misses_wrong_rows_is_caught(monkeypatch):
    monkeypatch.setattr(walk.Walk, "_hits", lambda self, batch: (batch[0], Rows(self.space.values[:0])))
    units = {"y": {"from": "x", "weights": 1, "threshold": 1.5}}
    spec = {"inputs": "x[64]", "units": units, "outputs": ["y"], "assume": "sum(x) <= 2", "expect": {"y": 0}}
    with pytest.raises(ps.InternalError):
        outcome_of(spec)


def test_a_limit_that_is_too_wide_does_not_hide_another():
    units = {"y": {"from": "x", "weights": 1, "threshold": 2.5}}
    spec = {"inputs": "x[64]", "units": units, "outputs": ["y"], "expect": {"y": 0}}
    assert outcome_of(spec | {"assume": "x < 2**60 and sum(x) <= 2"}).is_ruled_out


def test_values_that_no_unit_tells_apart_are_one():
    """256^12 rows, of which 2^12 differ."""
    units = {"bit[i]": {"for": "i in range(12)", "from": "x[i]", "weights": 1, "threshold": "100 + i"}}
    units["y"] = {"from": "bit", "weights": "2**i for i in range(12)", "activation": "identity"}
    spec = {"inputs": "x[12]", "domain": "range(0, 256)", "units": units, "outputs": ["y"]}
    (row,) = outcome_of(spec | {"properties": ["y != 2741"]}).rows
    assert sum((value > 100 + index) << index for index, value in enumerate(row)) == 2741
    assert outcome_of(spec | {"properties": ["y * y % 4 != 2"]}).is_ruled_out
