"""Structural hashing: where a network and its claim are built alike they are the same gates, and the miter is 0."""

from collections.abc import Iterator, Sequence

from perceptron_spec.circuit.graph import FALSE
from perceptron_spec.provers.miter import MiterProver
from perceptron_spec.provers.prover import Answer, Cost


class StructuralHashing(MiterProver):
    method = "hashing"
    _has_run = False

    def applies(self) -> bool:
        return not self._has_run and self.miter.is_possible

    def cost(self) -> Cost:
        return Cost(self.miter.seconds_to_build)

    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        self._has_run = True
        if self.miter.build():
            yield from (Answer(index, None) for index in formulas if self.miter.targets[index] == FALSE)
