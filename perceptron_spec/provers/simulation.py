"""Random rows through the miter, thousands at once. They find most false claims before a solver has started."""

from collections.abc import Iterator, Sequence

from perceptron_spec.provers.miter import MiterPass
from perceptron_spec.provers.prover import Answer

_SIMULATED_BITS = 2**27


class RandomSimulation(MiterPass):
    method = "sampling"

    def answers(self, formulas: Sequence[int]) -> Iterator[Answer]:
        rows = min(max(_SIMULATED_BITS // len(self.miter.lowering.graph.lefts), 64), 4096)
        return self.miter.answers_on(self.miter.sample(rows), rows, formulas)
