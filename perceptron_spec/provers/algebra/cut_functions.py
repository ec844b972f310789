"""Comparing gates as functions of a cut too wide for a truth table, by a small decision diagram that needs no extra."""

from collections.abc import Sequence

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.circuit.graph import FALSE, TRUE, Graph

_MOST_STEPS = 1_000_000


class _GaveUp(Exception):
    pass


class CutFunctions:
    """An *edge* is twice a vertex, plus 1 if negated. No low edge is negated, so equal functions are equal edges."""

    def __init__(self, graph: Graph, leaves: Sequence[int]) -> None:
        """Later leaves are tested first."""
        self._graph, self._lowest = graph, min(leaves)
        self._vertices = [(-1, FALSE, FALSE)]
        """The level, the low edge and the high edge."""
        self._unique: dict[tuple[int, int, int], int] = {}
        self._applied: dict[tuple[int, int], int] = {}
        self._edges = {0: FALSE} | {node: self._edge(level, FALSE, TRUE) for level, node in enumerate(leaves)}

    def are_equal(self, first: int, second: int) -> bool:
        """False also if either depends on more than the cut, or takes too large a diagram."""
        try:
            return first == second or self._of_literal(first) == self._of_literal(second)
        except (_GaveUp, RecursionError):
            return False

    def _of_literal(self, literal: int) -> int:
        graph, node = self._graph, literal >> 1
        if node not in self._edges:
            if node < self._lowest or not graph.is_gate(node):
                raise _GaveUp
            check_deadline()
            a, b = self._of_literal(graph.lefts[node]), self._of_literal(graph.rights[node])
            self._edges[node] = self._apply(a, b, graph.is_xor(node))
        return self._edges[node] ^ (literal & 1)

    def _apply(self, a: int, b: int, is_xor: bool) -> int:
        if a > b:
            a, b = b, a
        if a <= TRUE or a >> 1 == b >> 1:
            return a ^ b if is_xor else b if a in (TRUE, b) else FALSE
        key = (b, a) if is_xor else (a, b)
        if key not in self._applied:
            if len(self._applied) > _MOST_STEPS:
                raise _GaveUp
            (level_a, low_a, high_a), (level_b, low_b, high_b) = self._vertices[a >> 1], self._vertices[b >> 1]
            low_a, high_a = (low_a ^ (a & 1), high_a ^ (a & 1)) if level_a >= level_b else (a, a)
            low_b, high_b = (low_b ^ (b & 1), high_b ^ (b & 1)) if level_b >= level_a else (b, b)
            low, high = self._apply(low_a, low_b, is_xor), self._apply(high_a, high_b, is_xor)
            self._applied[key] = self._edge(max(level_a, level_b), low, high)
        return self._applied[key]

    def _edge(self, level: int, low: int, high: int) -> int:
        if low == high:
            return low
        vertex = level, low & ~1, high ^ (low & 1)
        if vertex not in self._unique:
            self._unique[vertex] = 2 * len(self._vertices)
            self._vertices.append(vertex)
        return self._unique[vertex] ^ (low & 1)
