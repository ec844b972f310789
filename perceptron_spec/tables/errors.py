"""Gathering a table's errors, so that one run reports them all."""

from typing import Literal

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Diagnostic, Location, Problem, SpecError

Origin = Literal["command", "spec file", "spec text", "weights"]
"""A table file named by a command or by a spec, a table written in a spec, or a weight file. Their options differ."""


class Errors:
    def __init__(self, location: Location, origin: Origin = "command") -> None:
        self.location, self.origin = location, origin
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

    def how_to_ignore(self, header: str) -> str:
        """A remedy for a column that is no signal."""
        if self.origin == "command":
            return f"pass over it with --ignore {header if header.isidentifier() else repr(header)}"
        if self.origin == "spec file":
            return f"pass over it with `ignore: [{header!r}]` beside `file`"
        return "remove the column"

    def _gathered(self) -> SpecError:
        return SpecError(sorted(self.found, key=lambda diagnostic: diagnostic.line))
