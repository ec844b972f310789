"""The linear relations among a graph's nodes, and rewriting by them alone."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.circuit.adders import find_adders
from perceptron_spec.circuit.graph import FALSE, TRUE, Graph
from perceptron_spec.provers.algebra.polynomial import Polynomial, TooManyTerms
from perceptron_spec.provers.algebra.signatures import Signatures


class Sum(NamedTuple):
    """Literals with `total + worth * carry == sum(inputs)` on every row."""

    inputs: tuple[int, ...]
    total: int
    carry: int = FALSE
    worth: int = 2


class Sums:
    def __init__(self, graph: Graph, gates: Sequence[int], signatures: Signatures) -> None:
        self.graph, self.signatures = graph, signatures
        self.by_output: dict[int, list[Sum]] = defaultdict(list)
        """For each node, the sums whose total or carry it is, the likeliest first."""
        self.applied: list[Sum] = []
        """The sums that have been used, from the outputs back."""
        self.steps: dict[int, int] = {}
        """For each total and carry of those, the index of the last."""
        self.most_applied = 0
        """In odd circuits, sums can lead to one another without end."""
        for adder in find_adders(graph, gates):
            self.add(Sum(*adder))

    def add(self, found: Sum) -> None:
        for known in self.by_output[found.total >> 1]:
            if known.carry == found.carry and known.total == found.total and known.worth == found.worth:
                return
        self.by_output[found.total >> 1].append(found)
        if found.carry >> 1:
            self.by_output[found.carry >> 1].append(found)

    def with_total(self, node: int) -> list[Sum]:
        return [found for found in self.by_output.get(node, ()) if found.total >> 1 == node]

    def earliest_output(self, node: int) -> int:
        """A total and its carry can go together only once all that reads either has gone."""
        found = self.by_output.get(node)
        return min(found[0].total, found[0].carry if found[0].carry > TRUE else found[0].total) >> 1 if found else node

    def collapse(self, polynomial: Polynomial) -> list[int]:
        """Put its inputs in place of each total whose carry then cancels.

        Gives the nodes whose terms have changed since the last call.
        """
        every: list[int] = []
        waiting: list[int] = []
        queued: set[int] = set()
        linear, by_output, changed = polynomial.linear, self.by_output, polynomial.changed
        while changed or waiting:
            for node in changed:
                for found in by_output.get(node, ()):
                    if (total := found.total >> 1) in linear and total not in queued:
                        queued.add(total)
                        heapq.heappush(waiting, -total)
            every += changed
            changed.clear()
            if waiting:
                queued.remove(node := -heapq.heappop(waiting))
                if (
                    node in linear
                    and not polynomial.is_multiplied(node)
                    and (best := self._cancelling(polynomial, node))
                ):
                    self._apply(polynomial, best)
        return every

    def _cancelling(self, polynomial: Polynomial, node: int) -> Sum | None:
        for found in self.with_total(node):
            if polynomial.weight(found.carry) == found.worth * polynomial.weight(found.total) & polynomial.mask:
                return None if polynomial.is_multiplied(found.carry >> 1) else found
        return None

    def _apply(self, polynomial: Polynomial, found: Sum) -> None:
        weight = polynomial.weight(found.total)
        polynomial.add_literal(found.total, -weight)
        polynomial.add_literal(found.carry, -found.worth * weight)
        for literal in found.inputs:
            polynomial.add_literal(literal, weight)
        self.steps[found.total >> 1] = self.steps[found.carry >> 1] = len(self.applied)
        self.applied.append(found)
        if len(self.applied) > self.most_applied:
            raise TooManyTerms
        check_deadline()

    def pass_dropped_carry(self, polynomial: Polynomial, node: int) -> None:
        """Rewrite a total whose carry was left out: it is worth too much to count, or seems never to be set.

        Such a carry stays in the polynomial until it is proved to be 0.
        """
        is_top = not 2 * polynomial.linear[node] & polynomial.mask
        if node not in self.by_output and (found := self._as_sum(node, is_top)):
            self.add(found)
        dropping = [each for each in self.with_total(node) if is_top or self.signatures.seems_constant(each.carry)]
        if dropping:
            # The last column of a fast adder, which was added last, comes before the half adder that is built into it.
            self._apply(polynomial, max(reversed(dropping), key=lambda each: len(each.inputs)))

    def _as_sum(self, node: int, is_top: bool) -> Sum | None:
        graph, signatures = self.graph, self.signatures
        left, right = graph.lefts[node], graph.rights[node]
        if graph.is_xor(node):
            for first, second in product((left, left ^ 1), (right, right ^ 1)):
                if is_top or not signatures[first] & signatures[second]:
                    return Sum((first, second), 2 * node + ((first ^ second) & 1), graph.and_(first, second))
        elif not signatures[left ^ 1] & signatures[right ^ 1]:
            return Sum((left ^ 1, right ^ 1), 2 * node + 1, graph.and_(left ^ 1, right ^ 1), worth=1)
        return None
