"""Seeing a ripple adder in a parallel-prefix, look-ahead, skip or select adder, whose own gates would explode.

Signatures find the two operands, column by column. Each bit is then proved equal to that of their ripple adder.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.circuit.graph import FALSE
from perceptron_spec.circuit.patterns import majority
from perceptron_spec.provers.algebra.cut_functions import CutFunctions
from perceptron_spec.provers.algebra.polynomial import Polynomial
from perceptron_spec.provers.algebra.signatures import ONES
from perceptron_spec.provers.algebra.sums import Sum, Sums

_MOST_GUESSES = 8
"""A column's sum does not show which way up its operands are, so each way is kept until the next column tells."""


class _Column(NamedTuple):
    operands: tuple[int, int]
    total: int


class _Chain(NamedTuple):
    lateness: int
    """The sum of its operands' positions in the graph. The true operands are the earliest that fit."""
    carried: int
    """The signature of its last carry."""
    columns: tuple[_Column, ...]


class FastAdders:
    def __init__(self, sums: Sums, gates: Sequence[int]) -> None:
        self._sums, self._gates = sums, gates
        self._graph, self._signatures = sums.graph, sums.signatures

    def add_sums(self, polynomial: Polynomial, lowest_bits: set[int]) -> None:
        """Of the adders that start at one of these nodes, and whose other bits the polynomial weighs as a word."""
        by_place: dict[int, list[int]] = defaultdict(list)
        for node, coefficient in polynomial.linear.items():
            by_place[(coefficient & -coefficient).bit_length()].append(node)
        taken: set[int] = set()
        for place in sorted(by_place):
            for node in lowest_bits.intersection(by_place[place]) - taken:
                for first in self._sums.with_total(node):
                    if columns := self._guessed(first.carry, by_place, place + 1):
                        taken.update(self._proved(first, columns))

    def _guessed(self, carry: int, by_place: dict[int, list[int]], place: int) -> tuple[_Column, ...]:
        """The longest chain of columns that agrees with the signatures."""
        signatures = self._signatures
        chains = [_Chain(0, signatures[carry], ())]
        while place in by_place:
            check_deadline()
            longer = []
            for lateness, carried, columns in chains:
                for column in (each for node in by_place[place] for each in self._columns(node, carried)):
                    a, b = column.operands
                    carried_out = majority(signatures[a], signatures[b], carried)
                    longer.append(_Chain(lateness + (a >> 1), carried_out, (*columns, column)))
            if not longer:
                break
            chains, place = sorted(longer)[:_MOST_GUESSES], place + 1
        return min(chains, key=lambda chain: (chain.lateness, chain.carried not in (0, ONES))).columns

    def _columns(self, node: int, carried: int) -> Iterator[_Column]:
        """The ways in which a node may be the sum of a carry and two operands."""
        for total in (2 * node, 2 * node + 1):
            for a, b in self._operands.get(self._signatures[total] ^ carried, ()):
                if a >> 1 < node:
                    yield from (_Column((a ^ i, b ^ j), total ^ i ^ j) for i in (0, 1) for j in (0, 1))

    @cached_property
    def _operands(self) -> dict[int, list[tuple[int, int]]]:
        """By the signature of their XOR: two literals that meet at some gate, or a literal and a constant."""
        graph, signatures = self._graph, self._signatures
        pairs = {(2 * node, FALSE) for node in (*range(graph.input_count + 1), *self._gates)}
        for node in self._gates:
            a, b = graph.lefts[node] & ~1, graph.rights[node] & ~1
            pairs.add((max(a, b), min(a, b)))
        found: dict[int, list[tuple[int, int]]] = {}
        for a, b in sorted(pairs):
            alike = found.setdefault(signatures[a] ^ signatures[b], [])
            if len(alike) < _MOST_GUESSES:
                alike.append((a, b))
        return found

    def _proved(self, first: Sum, columns: Sequence[_Column]) -> list[int]:
        """Add a sum for each column, up to the first that is not proved. Gives their totals' nodes."""
        operands = [*first.inputs, *(literal for column in columns for literal in column.operands)]
        functions = CutFunctions(self._graph, [node for node in dict.fromkeys(each >> 1 for each in operands) if node])
        carry, totals = first.carry, []
        for (a, b), total in columns:
            ripple_total, carry_out = self._graph.full_adder(a, b, carry)
            if not functions.are_equal(total, ripple_total):
                break
            self._sums.add(Sum((a, b, carry), total, carry_out))
            carry = carry_out
            totals.append(total >> 1)
        return totals
