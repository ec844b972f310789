"""What ties and rounding have in common: one row is the finding, and one finding is enough for an entry."""

from collections.abc import Iterable, Iterator
from itertools import filterfalse

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Location
from perceptron_spec.lint.context import LintContext, is_helper
from perceptron_spec.lint.findings import Finding
from perceptron_spec.lint.rule import LintRule
from perceptron_spec.lint.simulation import Simulation


class FirstWitnessRule(LintRule[int]):
    """A real sum that takes both signs nearly always passes through 0, so there only the table's rows count."""

    shows_rows = True

    def __init__(self, context: LintContext, simulation: Simulation, signals: Iterable[int]) -> None:
        super().__init__(context, simulation)
        self._locations: dict[int, Location] = {}
        """The units that are not yet cleared."""
        for signal in signals:
            check_deadline()
            if not is_helper(context.network.part(signal)[0]):
                self._locations[signal] = context.location(signal)
        self._found: dict[Location, Finding] = {}

    def _has_real_sum(self, signal: int) -> bool:
        return self.context.reads_real(signal)

    def _open(self, with_real_sums: bool = False) -> Iterator[int]:
        for signal, location in list(self._locations.items()):
            if location not in self._found and (with_real_sums or not self._has_real_sum(signal)):
                check_deadline()
                yield signal

    def _unsettled(self) -> Iterator[int]:
        return (signal for signal, location in self._locations.items() if location not in self._found)

    def listed_only(self) -> list[int]:
        """The units with no finding that were tried on the table's rows alone."""
        return list(filter(self._has_real_sum, self._unsettled()))

    def pending(self) -> list[int]:
        return list(filterfalse(self._has_real_sum, self._unsettled()))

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
