"""Seeing a ripple adder in a parallel-prefix, look-ahead, skip or select adder, whose own gates would explode.

Column by column, signatures suggest two operands, and the sum bit is proved equal to that of their ripple adder.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.circuit.graph import FALSE, TRUE
from perceptron_spec.circuit.patterns import majority
from perceptron_spec.provers.algebra.cut_functions import CutFunctions, TooLarge
from perceptron_spec.provers.algebra.polynomial import Polynomial
from perceptron_spec.provers.algebra.signatures import ONES
from perceptron_spec.provers.algebra.sums import Sum, Sums

_NEARBY_GATES = 80
"""How far below a sum bit its operands are looked for."""
_MOST_RETRACED = 3
"""Columns. A wrong choice of operands, or of which way up they are, shows within so many."""


class _Column(NamedTuple):
    a: int
    b: int
    total: int
    carry: int
    """Out of it, as a function of the cut."""
    carry_signature: int


class FastAdders:
    def __init__(self, sums: Sums) -> None:
        self._sums, self._graph, self._signatures = sums, sums.graph, sums.signatures
        self._operands = cache(self._operands_near)
        self.last_totals: set[int] = set()
        """The top bit of each adder that has been found."""
        self._known: dict[Sum, tuple[int, set[int], list[int]]] = {}
        """For each first column: the place where its chain ended, the nodes tried there, and the chain's totals."""

    def add_sums(self, polynomial: Polynomial) -> Iterator[None]:
        """Of the adders whose bits the polynomial weighs as a word. The caller may pause at each yield."""
        by_place: dict[int, list[int]] = defaultdict(list)
        for node in filter(self._graph.is_gate, polynomial.linear):
            by_place[polynomial.place(node)].append(node)
        for node, place in polynomial.cancelled.items():
            by_place[place] += [node] if self._graph.is_gate(node) and node not in polynomial.linear else []
        taken: set[int] = set()
        for place in sorted(by_place):
            for first in (each for node in by_place[place] for each in self._sums.with_total(node)):
                if first.worth == 2 and first.total >> 1 not in taken:
                    end, tried, totals = self._known.get(first, (place + 1, set(), []))
                    if not tried.issuperset(by_place.get(end, ())):
                        totals = self._add_chain(first, self._longest_chain(first, by_place, place))
                        end = place + len(totals) + 1
                        self._known[first] = end, set(by_place.get(end, ())), totals
                        polynomial.changed += totals
                        self.last_totals.update(totals[-1:])
                        yield
                    taken.update(totals)

    def _add_chain(self, first: Sum, chain: Sequence[_Column]) -> list[int]:
        """Gives the nodes of its totals."""
        carry = first.carry
        for a, b, total, *_ in chain:
            found = Sum((a, b, carry), total, self._graph.full_adder(a, b, carry)[1])
            self._sums.add(found)
            carry = found.carry
        return [column.total >> 1 for column in chain]

    def _longest_chain(self, first: Sum, by_place: Mapping[int, Sequence[int]], place: int) -> list[_Column]:
        functions, best, chain = CutFunctions(self._graph), list[_Column](), list[_Column]()
        try:
            carry = functions.majority(*[*map(functions.leaf, first.inputs), FALSE][:3])
            choices = [self._columns(functions, by_place.get(place + 1, ()), carry, self._signatures[first.carry])]
            while choices and len(chain) + _MOST_RETRACED >= len(best):
                check_deadline()
                if (column := next(choices[-1], None)) is None:
                    choices.pop()
                    del chain[-1:]
                    continue
                chain.append(column)
                if _merit(chain) > _merit(best):
                    best = list(chain)
                totals = by_place.get(place + len(chain) + 1, ()) if column.carry > TRUE else ()
                choices.append(self._columns(functions, totals, column.carry, column.carry_signature))
        except (TooLarge, RecursionError):
            pass
        return best

    def _columns(self, functions: CutFunctions, totals: Sequence[int], carry: int, carried: int) -> Iterator[_Column]:
        """Each way in which one of these nodes is the sum of the carry and two operands, which then join the cut."""
        signatures = self._signatures
        for total in (literal for node in totals for literal in (2 * node, 2 * node + 1)):
            for a, b in self._operands(total >> 1).get(signatures[total] ^ carried, ()):
                if functions.is_inside(a) or functions.is_inside(b):
                    continue
                with functions.trial():
                    first, second = functions.leaf(a), functions.leaf(b)
                    if functions.of_literal(total) == functions.xor(functions.xor(first, second), carry):
                        for i, j in ((0, 0), (1, 1), (0, 1), (1, 0)):
                            carry_out = functions.majority(first ^ i, second ^ j, carry)
                            carried_out = majority(signatures[a ^ i], signatures[b ^ j], carried)
                            yield _Column(a ^ i, b ^ j, total ^ i ^ j, carry_out, carried_out)

    def _operands_near(self, total: int) -> dict[int, list[tuple[int, int]]]:
        """By the signature of their XOR: no operands, then two that meet at a gate, then one; the nearest first."""
        graph, nodes, pairs = self._graph, [total], []
        for node in islice(filter(graph.is_gate, nodes), _NEARBY_GATES):
            pairs.append(pair := tuple(sorted((graph.lefts[node] & ~1, graph.rights[node] & ~1))))
            nodes += [literal >> 1 for literal in pair if literal >> 1 not in nodes]
        found: dict[int, list[tuple[int, int]]] = {}
        for a, b in dict.fromkeys([(FALSE, FALSE), *pairs, *((2 * node, FALSE) for node in nodes[1:])]):
            found.setdefault(self._signatures[a] ^ self._signatures[b], []).append((a, b))
        return found


def _merit(chain: Sequence[_Column]) -> tuple[int, bool]:
    """A top carry is often left out because it is never set."""
    return len(chain), bool(chain) and chain[-1].carry_signature in (0, ONES)
