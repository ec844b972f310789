import pickle
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from perceptron_spec.base import extras
from perceptron_spec.base.diagnostics import InternalError
from perceptron_spec.model.exact import Scaled
from perceptron_spec.separability.certificate import CountedRow, NotSeparable
from perceptron_spec.separability.separation import Balance, Halfspace, separate
from perceptron_spec.synth.exact_search import every_unit
from perceptron_spec.synth.synthesis import NotSynthesized, synthesize
from tests.synth.helpers import assert_computes, assert_proves, claims_of, corners, from_text, units, weights

# OEIS A000609
THRESHOLD_FUNCTIONS = {1: 4, 2: 14, 3: 104, 4: 1882, 5: 94572}


def lightest_by_trying_all(count, largest):
    """For each function that one unit computes, the least sum of magnitudes."""
    lightest, rows = {}, np.array(corners(count))
    for chosen in product(range(-largest, largest + 1), repeat=count):
        sums = rows @ chosen
        for threshold in range(sums.min() - 1, sums.max() + 1):
            column = tuple((sums > threshold).astype(int).tolist())
            lightest[column] = min(lightest.get(column, 99), sum(map(abs, chosen)))
    return lightest


@pytest.mark.parametrize("count", [2, 3, pytest.param(4, marks=pytest.mark.slow)])
def test_every_function_gets_its_lightest_unit_or_a_proof(count):
    rows, found = corners(count), {}
    points = np.array(rows)
    for number, column in enumerate(corners(2**count)):
        answer = separate(points, np.array(column, dtype=bool))
        # The whole of `synthesize` on all 63,654 others would take minutes, so most get only the step that decides.
        if isinstance(answer, Balance) and count == 4 and number % 50:
            proof = NotSeparable.of("y", "abcd", Scaled(points), answer)
            assert_proves(proof, dict(zip(rows, column, strict=True)).get)
            continue
        try:
            spec = synthesize(claims_of(rows, column), single=True)
        except NotSeparable as proof:
            assert_proves(proof, dict(zip(rows, column, strict=True)).get)
            assert proof.count == 2
        else:
            assert units(spec) == 1 and "have the least sum" in spec.description
            assert_computes(spec, rows, column)
            found[column] = sum(map(abs, weights(spec)))
    assert len(found) == THRESHOLD_FUNCTIONS[count]
    assert found == lightest_by_trying_all(count, count)


@pytest.mark.parametrize("count", THRESHOLD_FUNCTIONS)
def test_the_candidates_for_a_hidden_unit_are_all_that_there_are(count):
    chosen, biases = every_unit(count)
    columns = chosen @ np.array(corners(count)).T + biases[:, None] > 0
    assert len({column.tobytes() for column in columns}) + 2 == THRESHOLD_FUNCTIONS[count]


@pytest.mark.parametrize("size", [3, 10**6, 10**40])
def test_separate_answers_with_a_witness_that_checks(size):
    chance, kinds = random.Random(size), set()
    for _ in range(60):
        width, count = chance.randint(1, 4), chance.randint(2, 9)
        points = np.array([[chance.randint(-size, size) for _ in range(width)] for _ in range(count)], dtype=object)
        fires = np.array([chance.random() < 0.5 for _ in points])
        found = separate(points if size > 2**62 else points.astype(np.int64), fires)
        kinds.add(type(found))
        if isinstance(found, Halfspace):
            assert ((points @ found.weights + found.bias > 0) == fires).all()
        else:
            firing, resting = ([sum(side.values()), *sum(points[r] * n for r, n in side.items())] for side in found)
            assert firing == resting and fires[list(found.firing)].all() and not fires[list(found.resting)].any()
    assert kinds == {Halfspace, Balance}


def test_a_gap_too_narrow_for_floats_is_still_found():
    tiny = Fraction(1, 10**30)
    rows, column = [(0, 0), (2, 2), (1, 1 + tiny), (0, 2)], [0, 0, 1, 1]
    assert_computes(synthesize(claims_of(rows, column, domain="real"), single=True), rows, column)
    rows[2] = (1, 1 - tiny)
    with pytest.raises(NotSeparable) as caught:
        synthesize(claims_of(rows, column, domain="real"), single=True)
    firing, resting = caught.value.must_fire, caught.value.must_not_fire
    assert {row for row, _ in firing} == set(rows[2:]) and {row for row, _ in resting} == set(rows[:2])


def test_a_free_row_makes_xor_one_unit():
    spec = synthesize(claims_of(corners(2), [0, 1, 1, "-"]), single=True)
    assert weights(spec) == [1, 1]


def test_assume_frees_rows():
    spec = from_text("inputs: a, b\noutputs: y\nassume: a + b < 2\nexpect: {y: a ^ b}", single=True)
    assert weights(spec) == [1, 1]


def test_a_bipolar_unit_has_the_textbook_bias():
    rows = corners(2, (-1, 1))
    for column, bias in (([-1, -1, -1, 1], -1), ([-1, 1, 1, 1], 1)):
        network = synthesize(claims_of(rows, column, domain="bipolar")).network
        unit = network.unit(network.output_signals[0])
        assert (unit.weights, unit.bias, str(unit.activation)) == ([1, 1], bias, "sign")


def test_the_weights_are_least_where_rounding_is_not_enough():
    chance = random.Random(3)
    for _ in range(15):
        rows = [(chance.randint(0, 9), chance.randint(0, 9), chance.randint(0, 9)) for _ in range(12)]
        column = [int(3 * a - 5 * b + 2 * c > 1) for a, b, c in rows]
        sums = np.array(corners(3, range(-10, 11))) @ np.array(rows).T
        fires = np.array(column, dtype=bool)
        works = sums[:, fires].min(axis=1) > sums[:, ~fires].max(axis=1)
        least = abs(np.array(corners(3, range(-10, 11)))[works]).sum(axis=1).min()
        assert sum(map(abs, weights(synthesize(claims_of(rows, column, domain="real"))))) == least


@pytest.mark.parametrize("domains", [[(0, 64), (0, 1), (0, 1)], [(-3, 0, 5), (0, 1)], [(0, 64), (0, 1, 2), (-1, 1)]])
def test_the_weights_are_least_where_the_sides_are_only_1_apart(domains):
    chance, rows = random.Random(4), list(product(*domains))
    every = np.array(corners(len(domains), range(-3, 4)))
    sums = every @ np.array(rows).T
    for drawn in chance.sample([each for each in sums if np.ptp(each)], 25):
        fires = drawn > chance.choice(np.unique(drawn)[:-1])
        spec = synthesize(claims_of(rows, fires.astype(int).tolist(), domain="real"))
        works = sums[:, fires].min(axis=1) > sums[:, ~fires].max(axis=1)
        assert "have the least sum" in spec.description
        assert sum(map(abs, weights(spec))) <= abs(every[works]).sum(axis=1).min()


def test_a_large_table_gets_a_short_proof():
    with pytest.raises(NotSeparable) as caught:
        from_text("inputs: x[14]\noutputs: y\nexpect: {y: (x == 5000) | (x == 9000)}", single=True)
    assert_proves(caught.value, lambda row: sum(bit << index for index, bit in enumerate(row)) in (5000, 9000))
    assert caught.value.count == 2


def test_too_many_rows_to_list_still_get_a_proof():
    with pytest.raises(NotSeparable) as caught:
        from_text("inputs: x[40]\noutputs: y\nexpect: {y: sum(x) % 2}", single=True)
    assert_proves(caught.value, lambda row: sum(row) % 2)


def test_too_many_rows_to_list_still_get_the_lightest_unit():
    spec = from_text("inputs: x[20]\noutputs: y\nexpect: {y: sum(x) * sum(x) > 50}", single=True)
    assert weights(spec) == [1] * 20


def test_too_many_rows_to_list_in_a_table_with_wildcards():
    rows = [[1, *"-" * 19, 1], ["-", 1, *"-" * 17, 1, 1], [0, 0, *"-" * 18, 0], [0, 1, *"-" * 17, 0, 0]]
    spec = synthesize(claims_of([row[:-1] for row in rows], [row[-1] for row in rows]), single=True)
    assert weights(spec) == [2, 1, *[0] * 17, 1]


def test_a_missing_solver_is_not_taken_for_a_timeout(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: name == "highspy" or None)
    with pytest.raises(NotSynthesized, match=r"perceptron-spec\[prove\]"):
        from_text("inputs: x[60]\noutputs: y\nexpect: {y: sum(x) * sum(x) > 900}", single=True, timeout=None)


def test_the_proof_shows_both_groups_and_survives_pickling():
    rows = [(0,), (1,), (3,)]
    with pytest.raises(NotSeparable) as caught:
        synthesize(claims_of(rows, [0, 1, 0], domain="real"), single=True)
    lines = [line.split() for line in str(pickle.loads(pickle.dumps(caught.value))).splitlines()[2:9]]
    assert [" ".join(line) for line in lines] == [
        *("x0", "must fire, 3 times 1", "total of 3 3", ""),
        *("must not fire, 2 times 0", "must not fire 3", "total of 3 3"),
    ]


def test_a_proof_that_does_not_add_up_is_never_shown():
    with pytest.raises(InternalError):
        NotSeparable("y", ["x"], [CountedRow((1,), 1)], [CountedRow((0,), 1)])
