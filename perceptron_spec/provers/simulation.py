"""Random rows through the miter, thousands at once. They find most false claims before a solver has started."""

from collections.abc import Iterator, Sequence

from perceptron_spec.circuit.graph import FALSE
from perceptron_spec.provers.miter import MiterPass
from perceptron_spec.provers.prover import Answer

_SIMULATED_BITS = 2**27
_CUBES, _MOST_CUBE_INPUTS = 64, 1024


class RandomSimulation(MiterPass):
    method = "sampling"

    def answers(self, formulas: Sequence[int]) -> Iterator[Answer]:
        graph = self.miter.lowering.graph
        rows = min(max(_SIMULATED_BITS // len(graph.lefts), 64), 4096)
        patterns, answered = self.miter.sample(rows), set()
        for answer in self.miter.answers_on(patterns, rows, formulas):
            answered.add(answer.formula)
            yield answer
        # A gate that fires on one row in 2^64 is often an AND of inputs, which says what that row is.
        left = [index for index in formulas if index not in answered and self.miter.targets[index] != FALSE]
        if left and graph.input_count <= _MOST_CUBE_INPUTS:
            cubes = graph.widest_cubes(graph.cone(self.miter.targets[index] for index in left), _CUBES)
            if cubes:
                yield from self.miter.answers_on_cubes(cubes, left)
