"""Rewriting a polynomial back through a graph, until it reads only inputs or grows too large."""

import heapq
from collections.abc import Iterator, Sequence

from perceptron_spec.circuit.graph import Graph
from perceptron_spec.provers.algebra.constant_carries import is_never_true
from perceptron_spec.provers.algebra.exclusions import Exclusions
from perceptron_spec.provers.algebra.fast_adders import FastAdders
from perceptron_spec.provers.algebra.polynomial import MOST_TERMS, ONE, Monomial, Polynomial, TooManyTerms
from perceptron_spec.provers.algebra.signatures import Signatures
from perceptron_spec.provers.algebra.sums import Sums

_SPARE_TERMS = 1500
_WORK_PER_TERM = 8
"""How often, on average, each of the terms that are allowed may be rewritten."""


class Rewriter:
    def __init__(self, graph: Graph, gates: Sequence[int], signatures: Signatures) -> None:
        """Adders are looked for among `gates`."""
        self._graph, self._signatures, self._size = graph, signatures, len(gates)
        self._sums = Sums(graph, gates, signatures)
        self._exclusions = Exclusions(graph, signatures)

    def steps(self, polynomial: Polynomial) -> Iterator[None]:
        """No step changes the polynomial's value on any row. The caller may pause between them. Raises TooManyTerms."""
        self._sums.most_applied = len(self._sums.applied) + 2 * len(self._graph.lefts)
        yield from self._through_sums(polynomial)
        yield from self._through_gates(polynomial)

    def _through_sums(self, polynomial: Polynomial) -> Iterator[None]:
        """As far as it stays linear. Each resort is taken only where those before it change nothing.

        A fast adder has many gates that seem to drop a carry, and must be found whole first.
        """
        sums, fast_adders, tried = self._sums, FastAdders(self._sums), set[int]()
        sums.collapse(polynomial)
        while True:
            before = len(sums.applied)
            yield from fast_adders.add_sums(polynomial)
            sums.collapse(polynomial)
            for among in (fast_adders.last_totals, polynomial.linear.keys()):
                if len(sums.applied) == before:
                    stuck = {node for node in among - tried if node in polynomial.linear and self._graph.is_gate(node)}
                    tried |= stuck
                    for node in sorted(stuck, key=polynomial.place, reverse=True):
                        if node in polynomial.linear and not polynomial.is_multiplied(node):
                            sums.pass_dropped_carry(polynomial, node)
                            sums.collapse(polynomial)
            if len(sums.applied) == before:
                return
            yield

    def _through_gates(self, polynomial: Polynomial) -> Iterator[None]:
        """The latest node first, and a total before its carry."""
        graph, sums = self._graph, self._sums
        most_terms = min(_SPARE_TERMS + 2 * len(polynomial) + self._size, MOST_TERMS)
        work = _WORK_PER_TERM * most_terms
        waiting: list[tuple[int, bool, int]] = []
        queued: set[int] = set()
        arrived = polynomial.nodes
        while True:
            for node in arrived:
                if node not in queued and graph.is_gate(node):
                    queued.add(node)
                    heapq.heappush(waiting, (-sums.earliest_output(node), not sums.with_total(node), -node))
            if not waiting:
                return
            queued.remove(node := -heapq.heappop(waiting)[2])
            if node in polynomial.linear or polynomial.is_multiplied(node):
                work -= self._eliminate(polynomial, node, most_terms)
                if work < 0:
                    raise TooManyTerms
                yield
            arrived = sums.collapse(polynomial)

    def _eliminate(self, polynomial: Polynomial, node: int, most_terms: int) -> int:
        """Gives the number of terms that held the node."""
        terms = polynomial.take(node)
        definition = self._definition(polynomial, node)
        for literal, rest, coefficient in terms:
            if literal & 1:
                polynomial.add_product(rest, coefficient)
                coefficient = -coefficient
            for factor, literals in definition:
                if (product := self._exclusions.product(rest, literals)) is not None:
                    polynomial.add_product(product, factor * coefficient)
            if len(polynomial) > most_terms:
                raise TooManyTerms
        return len(terms)

    def _definition(self, polynomial: Polynomial, node: int) -> list[tuple[int, Monomial]]:
        """The node as a sum of products, each with its factor."""
        sums, signatures = self._sums, self._signatures
        if node in sums.steps and signatures.seems_constant(2 * node):
            value = signatures[2 * node] & 1
            if is_never_true(sums, 2 * node + value, polynomial.mask.bit_length()):
                return [(value, ONE)]
        for found in sums.with_total(node):
            if found.carry >> 1 in polynomial.linear or polynomial.is_multiplied(found.carry >> 1):
                sign = -1 if found.total & 1 else 1
                terms = [*((sign, literal) for literal in found.inputs), (-sign * found.worth, found.carry)]
                return [(found.total & 1, ONE), *((factor, frozenset([literal])) for factor, literal in terms)]
        left, right = self._graph.lefts[node], self._graph.rights[node]
        if self._graph.is_xor(node):
            return [(1, frozenset([left])), (1, frozenset([right])), (-2, frozenset([left, right]))]
        if self._exclusions.exclude(left ^ 1, right ^ 1):
            return [(1, ONE), (-1, frozenset([left ^ 1])), (-1, frozenset([right ^ 1]))]
        return [(1, frozenset([left, right]))]
