"""Random rows through the miter, thousands at once. They find most false claims before a solver has started."""

import random
from collections.abc import Iterator, Sequence
from functools import cache

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.circuit.patterns import random_patterns, row_of
from perceptron_spec.provers.miter import MiterPass
from perceptron_spec.provers.prover import Answer

_SIMULATED_BITS = 2**27


class RandomSimulation(MiterPass):
    method = "sampling"

    def answers(self, formulas: Sequence[int]) -> Iterator[Answer]:
        lowering, graph, targets = self.miter.lowering, self.miter.lowering.graph, self.miter.targets
        rows = min(max(_SIMULATED_BITS // len(graph.lefts), 64), 4096)
        patterns = random_patterns(graph.input_count, rows, random.Random(0))
        values = graph.simulate(patterns, (1 << rows) - 1, graph.cone(targets[index] for index in formulas))
        row_at = cache(lambda bit: lowering.row(row_of(patterns, bit)))
        for index in formulas:
            check_deadline()
            hits = values[targets[index]]
            for _ in range(min(self.query.examples, hits.bit_count())):
                yield Answer(index, row_at((hits & -hits).bit_length() - 1))
                hits &= hits - 1
