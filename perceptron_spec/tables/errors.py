"""Gathering a table's errors, so that one run reports them all."""

from perceptron_spec import limits
from perceptron_spec.diagnostics import Diagnostic, Location, Problem, SpecError


class Errors:
    def __init__(self, location: Location) -> None:
        self.location = location
        self.found: list[Diagnostic] = []

    def add(self, line: int, problem: Problem) -> None:
        self.found += problem.at(self.location._replace(line=int(line))).diagnostics
        if len(self.found) >= limits.ERRORS or isinstance(problem, limits.LimitExceeded):
            self.raise_any()

    def fatal(self, line: int, problem: Problem) -> SpecError:
        """What to raise for a problem that reading cannot go on from."""
        self.add(line, problem)
        return self._gathered()

    def raise_any(self) -> None:
        if self.found:
            raise self._gathered()

    def _gathered(self) -> SpecError:
        return SpecError(sorted(self.found, key=lambda diagnostic: diagnostic.line))
