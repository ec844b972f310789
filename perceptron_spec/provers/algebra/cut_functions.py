"""Comparing gates as functions of a cut too wide for a truth table, by a small decision diagram that needs no extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from perceptron_spec.circuit.graph import FALSE, TRUE, Graph

_MOST_STEPS = 1_000_000


class TooLarge(Exception):
    pass


class CutFunctions:
    """A function is an *edge*: twice a vertex, plus 1 if negated. No low edge is negated, so equals are one edge.

    The cut grows a leaf at a time, and later leaves are tested first. Any method may raise TooLarge.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph, self._lowest = graph, len(graph.lefts)
        self._vertices = [(-1, FALSE, FALSE)]
        """The level, the low edge and the high edge."""
        self._unique: dict[tuple[int, int, int], int] = {}
        self._applied: dict[tuple[int, int], int] = {}
        self._edges = {0: FALSE}
        self._leaves: dict[int, int] = {}

    @contextmanager
    def trial(self) -> Iterator[None]:
        """The leaves that are added inside are then taken away again."""
        known = len(self._edges)
        yield
        while len(self._edges) > known:
            self._edges.popitem()

    def leaf(self, literal: int) -> int:
        """Its node joins the cut, unless it is already known as a function of it."""
        if (node := literal >> 1) not in self._edges:
            self._edges[node], self._lowest = self._edge(len(self._vertices), FALSE, TRUE), min(self._lowest, node)
            self._leaves[self._edges[node] >> 1] = node
        return self._edges[node] ^ (literal & 1)

    def is_inside(self, literal: int) -> bool:
        """Whether it is known as a function of the leaves, and is not one of them."""
        vertex = self._edges.get(literal >> 1, FALSE) >> 1
        return vertex > 0 and self._leaves.get(vertex) != literal >> 1

    def of_literal(self, literal: int) -> int | None:
        """None if it depends on more than the cut."""
        graph, edges, pending = self._graph, self._edges, [literal >> 1]
        while literal >> 1 not in edges:
            node = pending[-1]
            if node < self._lowest or not graph.is_gate(node):
                return None
            left, right = graph.lefts[node], graph.rights[node]
            if unknown := [source >> 1 for source in (left, right) if source >> 1 not in edges]:
                pending.append(min(unknown))
            else:
                a, b = edges[left >> 1] ^ (left & 1), edges[right >> 1] ^ (right & 1)
                edges[pending.pop()] = self._apply(a, b, graph.is_xor(node))
        return edges[literal >> 1] ^ (literal & 1)

    def xor(self, a: int, b: int) -> int:
        return self._apply(a, b, True)

    def majority(self, a: int, b: int, c: int) -> int:
        return self.xor(self._apply(a, b, False), self._apply(self.xor(a, b), c, False))

    def _apply(self, a: int, b: int, is_xor: bool) -> int:
        if a > b:
            a, b = b, a
        if a <= TRUE or a >> 1 == b >> 1:
            return a ^ b if is_xor else b if a in (TRUE, b) else FALSE
        key = (b, a) if is_xor else (a, b)
        if key not in self._applied:
            if len(self._applied) > _MOST_STEPS:
                raise TooLarge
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
