"""One kind of finding, as questions of the form "is there a row on which ...?"."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.findings import Finding
from perceptron_spec.lint.simulation import Sample, Simulation
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Row

Question = TypeVar("Question", bound=int | tuple[int, int])
"""The signal that is asked about, or a pair that starts with it."""


class LintRule(ABC, Generic[Question]):
    """A question is closed by a witness, by reasoning about one unit, or by a search. What stays open is reported."""

    topic: str
    """To stand before a list of names, as in "whether these are constant"."""
    most_at_once = 512
    """How many questions one search may be given."""
    shows_rows = False
    """Whether a witness is printed, and so is worth shortening."""

    def __init__(self, context: LintContext, simulation: Simulation) -> None:
        self.context, self.network, self.simulation = context, context.network, simulation

    @abstractmethod
    def pending(self) -> list[Question]:
        """The open questions that are still worth asking."""

    @staticmethod
    def signal(question: int | tuple[int, int]) -> int:
        return question[0] if isinstance(question, tuple) else question

    @abstractmethod
    def observe(self, sample: Sample) -> None:
        """Close the questions that these rows answer."""

    @abstractmethod
    def deduce(self) -> None:
        """Close the questions that need no search."""

    @abstractmethod
    def formulas(self, questions: Sequence[Question]) -> tuple[Network, list[Formula]]:
        """For each question, a formula that is true on every witness."""

    @abstractmethod
    def answer(self, question: Question, row: Row | None) -> None:
        """Take a row on which the question's formula is true; None if it is proved that there is none."""

    @abstractmethod
    def findings(self) -> Iterable[Finding]: ...

    def to_steer(self) -> Iterable[int]:
        """The units whose open questions have their witnesses near a sum of 0."""
        return map(self.signal, self.pending())
