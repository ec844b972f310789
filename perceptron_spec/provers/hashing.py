"""Structural hashing: where a network and its claim are built alike they are the same gates, and the miter is 0."""

from collections.abc import Iterator, Sequence

from perceptron_spec.circuit.graph import FALSE
from perceptron_spec.provers.miter import MiterPass
from perceptron_spec.provers.prover import Answer


class StructuralHashing(MiterPass):
    method = "hashing"

    def answers(self, formulas: Sequence[int]) -> Iterator[Answer]:
        yield from (Answer(index, None) for index in formulas if self.miter.targets[index] == FALSE)
