"""Rows to simulate a graph on: an integer for each input, with a bit for each row."""

import random
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, combinations
from operator import xor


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


def with_runs(patterns: Sequence[int], rows: range, words: Sequence[range], chance: random.Random) -> list[int]:
    """On these rows, each word of inputs becomes a run of ones among zeros, or the reverse. Those make long carries.

    The first rows pair every two of the extremes: 0, 1, the greatest, the least and greatest signed, and so on.
    """
    result, kept = list(patterns), ~((1 << rows.stop) - (1 << rows.start))
    for number, word in enumerate(words):
        ends = combinations((0, 1, len(word) - 1, len(word)), 2)
        extremes = [flips for pair in ends for flips in (pair, (0, *pair))]
        flipped = [0] * (len(word) + 1)
        for index, row in enumerate(rows):
            pair = divmod(index, len(extremes))
            is_extreme = pair[0] < len(extremes)
            for bit in extremes[pair[number % 2]] if is_extreme else chance.choices(range(len(word)), k=1 + index % 3):
                flipped[bit] ^= 1 << row
        for position, run in zip(word, accumulate(flipped, xor), strict=False):
            result[position] = result[position] & kept | run
    return result


def with_rows(patterns: Sequence[int], cubes: Iterable[Iterable[int]]) -> list[int]:
    """Each row makes the literals of one cube true. They are literals of inputs."""
    result = list(patterns)
    for row, literals in enumerate(cubes):
        for literal in literals:
            index = (literal >> 1) - 1
            result[index] = result[index] & ~(1 << row) | (~literal & 1) << row
    return result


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
