"""How a training run ends."""

from fractions import Fraction
from typing import NamedTuple

from perceptron_spec.model.definition import Definition
from perceptron_spec.model.result import Result
from perceptron_spec.separability.certificate import NotSeparable
from perceptron_spec.training.history import History


class Trained(NamedTuple):
    definition: Definition
    """Loaded from `text`, so that what was verified is what is written."""
    text: str
    result: Result
    history: History


class NotTrained(Exception):
    """Training ended without a verified spec."""

    def __init__(
        self, message: str, accuracy: Fraction, history: History, proof: NotSeparable | None, result: Result | None
    ) -> None:
        super().__init__(message, accuracy, history, proof, result)
        self.message, self.history = message, history
        self.accuracy = accuracy
        """The greatest share of the rows learned from that any weights got right."""
        self.proof = proof
        """Why no weights get every row right, where a single unit would have to."""
        self.result = result
        """The verifier's verdict on the last weights that fitted those rows, if any did."""

    def __str__(self) -> str:
        return self.message

    @property
    def is_undecided(self) -> bool:
        return self.result is not None and self.result.status == "undecided"
