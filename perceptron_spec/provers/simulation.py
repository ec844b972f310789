"""Random rows through the miter, thousands at once. They find most false claims before a solver has started."""

import random
from collections.abc import Iterator, Sequence

from perceptron_spec.circuit.patterns import random_patterns
from perceptron_spec.provers.miter import MiterPass
from perceptron_spec.provers.prover import Answer

_SIMULATED_BITS = 2**27


class RandomSimulation(MiterPass):
    method = "sampling"

    def answers(self, formulas: Sequence[int]) -> Iterator[Answer]:
        graph = self.miter.lowering.graph
        rows = min(max(_SIMULATED_BITS // len(graph.lefts), 64), 4096)
        return self.miter.answers_on(random_patterns(graph.input_count, rows, random.Random(0)), rows, formulas)
