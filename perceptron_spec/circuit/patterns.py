"""Rows to simulate a graph on: an integer for each input, with a bit for each row."""

import random
from collections.abc import Sequence
from functools import cache


def random_patterns(inputs: int, rows: int, chance: random.Random) -> list[int]:
    """Row 0 is all zeros and row 1 all ones. A quarter are mostly 0 and a quarter mostly 1, to switch wide gates."""
    quarter = rows // 4
    lean_low, lean_high = ((1 << quarter) - 1) << 2 * quarter, ((1 << quarter) - 1) << 3 * quarter
    patterns = []
    for _ in range(inputs):
        even, likely = chance.getrandbits(rows), 0
        for _ in range(3):
            likely |= chance.getrandbits(rows)
        patterns.append((even & ~(likely & lean_low) | likely & lean_high) & ~1 | 2)
    return patterns


def near_patterns(row: Sequence[int], rows: int, chance: random.Random) -> list[int]:
    """The row itself, then copies of it with one input flipped."""
    patterns = [((1 << rows) - 1) * bit for bit in row]
    for copy, flipped in enumerate(chance.sample(range(len(row)), min(len(row), rows - 1)), 1):
        patterns[flipped] ^= 1 << copy
    return patterns


def row_of(patterns: Sequence[int], row: int) -> list[int]:
    return [pattern >> row & 1 for pattern in patterns]


@cache
def variable_tables(count: int) -> list[int]:
    """The truth table of each of `count` variables: bit `row` of a table is its value on that row."""
    every = (1 << (1 << count)) - 1
    return [every // ((1 << (1 << index)) + 1) << (1 << index) for index in range(count)]


def majority(a: int, b: int, c: int) -> int:
    return a & b | (a | b) & c
