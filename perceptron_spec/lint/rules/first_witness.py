"""What ties and rounding have in common: one row is the finding, and one finding is enough for an entry."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Location
from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.findings import Finding
from perceptron_spec.lint.rule import LintRule
from perceptron_spec.lint.simulation import Sample, Simulation


class FirstWitnessRule(LintRule[int]):
    def __init__(self, context: LintContext, simulation: Simulation, signals: Iterable[int]) -> None:
        super().__init__(context, simulation)
        self._places: dict[int, Location] = {}
        for signal in signals:
            check_deadline()
            self._places[signal] = context.place(signal)
        self._found: dict[Location, Finding] = {}

    def _open(self) -> Iterator[int]:
        for signal, place in list(self._places.items()):
            if place not in self._found:
                check_deadline()
                yield signal

    def pending(self) -> list[int]:
        """With real inputs, only the listed rows are looked at."""
        if self.context.total is None:
            return []
        return [signal for signal, place in self._places.items() if place not in self._found]

    @property
    def is_limited_to_listed_rows(self) -> bool:
        return self.context.total is None and any(place not in self._found for place in self._places.values())

    def signal(self, question: int) -> int:
        return question

    def observe(self, sample: Sample) -> None:
        if not sample.is_invented:
            self._look(sample)

    @abstractmethod
    def _look(self, sample: Sample) -> None: ...

    def _clear(self, signal: int) -> None:
        self._places.pop(signal, None)

    def clear_all(self) -> None:
        """For when every row has been observed."""
        self._places.clear()

    def _record(self, signal: int, code: str, problem: str, remedy: str) -> None:
        place = self._places[signal]
        self._found.setdefault(place, Finding(code, place, self.network.name(signal), problem, remedy))

    def findings(self) -> Iterable[Finding]:
        return self._found.values()
