"""Each literal's values on some random rows. They only suggest what to try: nothing is concluded from them."""

import random
from collections.abc import Iterable

from perceptron_spec.circuit.graph import Graph
from perceptron_spec.circuit.patterns import random_patterns

_ROWS = 512
ONES = (1 << _ROWS) - 1


class Signatures:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._values = graph.simulate(random_patterns(graph.input_count, _ROWS, random.Random(2)), ONES, ())
        self._known = 2 * graph.input_count + 2

    def __getitem__(self, literal: int) -> int:
        if literal >= self._known:
            self._graph.propagate(self._values, range(self._known // 2, len(self._graph.lefts)))
            self._known = len(self._values)
        return self._values[literal]

    def seems_constant(self, literal: int) -> bool:
        return self[literal] in (0, ONES)

    def literals(self, nodes: Iterable[int]) -> dict[int, int]:
        """For each signature that these nodes or their negations have, the first literal that has it."""
        found: dict[int, int] = {}
        for node in nodes:
            if (signature := self[2 * node]) not in found:
                found[signature], found[signature ^ ONES] = 2 * node, 2 * node + 1
        return found
