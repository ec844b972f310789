"""What ties and rounding have in common: one row is the finding, and one finding is enough for an entry."""

from collections.abc import Iterable, Iterator

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Location
from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.findings import Finding
from perceptron_spec.lint.rule import LintRule
from perceptron_spec.lint.simulation import Simulation


class FirstWitnessRule(LintRule[int]):
    def __init__(self, context: LintContext, simulation: Simulation, signals: Iterable[int]) -> None:
        super().__init__(context, simulation)
        self._locations: dict[int, Location] = {}
        """The units that are not yet cleared."""
        for signal in signals:
            check_deadline()
            self._locations[signal] = context.location(signal)
        self._found: dict[Location, Finding] = {}

    def _open(self) -> Iterator[int]:
        for signal, location in list(self._locations.items()):
            if location not in self._found:
                check_deadline()
                yield signal

    def unsettled(self) -> list[int]:
        return [signal for signal, location in self._locations.items() if location not in self._found]

    def pending(self) -> list[int]:
        """With real inputs, only the listed rows are looked at."""
        return [] if self.context.rows_total is None else self.unsettled()

    def _clear(self, signal: int) -> None:
        self._locations.pop(signal, None)

    def clear_all(self) -> None:
        """For when every row has been observed."""
        self._locations.clear()

    def _record(self, signal: int, code: str, problem: str, remedy: str) -> None:
        location = self._locations[signal]
        self._found.setdefault(location, Finding(code, location, self.network.name(signal), problem, remedy))

    def findings(self) -> Iterable[Finding]:
        return self._found.values()
