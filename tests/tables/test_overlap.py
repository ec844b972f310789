"""Rows that overlap and disagree, against a comparison of every pair."""

import random
from itertools import combinations

import numpy as np
import pytest

from perceptron_spec.model.ports import REAL, Domain
from perceptron_spec.tables import overlap
from tests.tables.helpers import errors_of, places, ports, read


def test_the_message_gives_both_lines_and_a_shared_input():
    (found,) = errors_of(read, "a b y\n1 - 0\n0 0 1\n- 1 1\n")
    assert (found.code, found.line) == ("conflicting-rows", 4)
    assert "lines 2 and 4" in found.message
    assert "a=1 b=1, y is 0 in the first and 1 in the second" in found.message


def test_rows_may_agree_be_unchecked_or_be_data():
    assert read("a b y\n1 - 0\n1 1 0\n1 1 0\n- 1 -\n").row_count == 4
    assert read("a b y\n1 1 0\n1 1 1\n", allow_conflicts=True).row_count == 2


def test_numbers_are_compared_by_value():
    text = f"a y\n0.5 0\n{10**30} 0\n1/2 1\n1e30 1\n"
    assert places(errors_of(read, text, ports("a", REAL))) == [("conflicting-rows", 4), ("conflicting-rows", 5)]


def conflict(one, other):
    meet = all("-" in pair or pair[0] == pair[1] for pair in zip(one[:5], other[:5], strict=True))
    return meet and any("-" not in pair and pair[0] != pair[1] for pair in zip(one[5:], other[5:], strict=True))


@pytest.mark.parametrize("strained", [False, True])
def test_random_tables(monkeypatch, strained):
    if strained:
        monkeypatch.setattr(overlap, "_FEW_ROWS", 2)
        monkeypatch.setattr(overlap, "_FEW_CUBES", 0)
        monkeypatch.setattr(overlap, "_hashes", lambda rows: np.zeros(len(rows), np.int64))
    rng, inputs, outcomes = random.Random(4), ports("a b c d e", Domain(range(3))), set()
    for _ in range(200):
        letters = rng.choice(["01", "012", "012012-"])
        rows = [rng.choices(letters, k=5) + rng.choices("0001-", k=2) for _ in range(rng.randint(1, 14))]
        text = "a b c d e y z\n" + "".join(" ".join(row) + "\n" for row in rows)
        pairs = [(i + 2, j + 2) for i, j in combinations(range(len(rows)), 2) if conflict(rows[i], rows[j])]
        outcomes.add(bool(pairs))
        if not pairs:
            assert read(text, inputs, "y z").row_count == len(rows)
            continue
        for found in errors_of(read, text, inputs, "y z"):
            assert any(f"lines {first} and {second} " in found.message for first, second in pairs)
    assert outcomes == {False, True}


@pytest.mark.parametrize("tail", ["00", "-0"])
def test_one_conflict_among_many_rows(tail):
    text = "a,y\n" + "".join(f"{row:015b}{tail},{row.bit_count() % 2}\n" for row in range(2**15))
    assert read(text, "a[17]").row_count == 2**15
    (found,) = errors_of(read, text + f"{6:015b}00,1\n", "a[17]")
    assert f"lines 8 and {2**15 + 2} " in found.message
