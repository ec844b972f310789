"""Each literal's values on some random rows. They only suggest what to try: nothing is concluded from them."""

from collections.abc import Iterable, Sequence

from perceptron_spec.circuit.graph import Graph

ROWS = 1024
ONES = (1 << ROWS) - 1


class Signatures:
    def __init__(self, graph: Graph, patterns: Sequence[int]) -> None:
        self._graph = graph
        self._values = graph.simulate(patterns, ONES, ())
        self._known = 2 * graph.input_count + 2

    def __getitem__(self, literal: int) -> int:
        if literal >= self._known:
            self._graph.propagate(self._values, range(self._known // 2, len(self._graph.lefts)))
            self._known = len(self._values)
        return self._values[literal]

    def seems_constant(self, literal: int) -> bool:
        return self[literal] in (0, ONES)

    def literals(self, nodes: Iterable[int]) -> dict[int, list[int]]:
        """For each signature that these nodes or their negations have, the literals that have it, in that order."""
        found: dict[int, list[int]] = {}
        for node in nodes:
            for literal in (2 * node, 2 * node + 1):
                found.setdefault(self[literal], []).append(literal)
        return found
