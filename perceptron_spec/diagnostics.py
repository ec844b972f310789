"""Errors and findings as records: a stable code, a place, what is wrong and what to do."""

from collections.abc import Iterable
from typing import NamedTuple


class Location(NamedTuple):
    """A place in a file, counted from 1."""

    path: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"


class Diagnostic(NamedTuple):
    code: str
    problem: str
    remedy: str
    location: Location
    severity: str = "error"
    """`error`, `warning`, `hint` or `note`."""
    context: tuple[str, ...] = ()
    """The loop values and the chain of uses that led here, innermost first."""

    @property
    def message(self) -> str:
        text = f"{self.problem}; {self.remedy}" if self.remedy else self.problem
        return f"{text} ({'; '.join(self.context)})" if self.context else text

    @property
    def path(self) -> str:
        return self.location.path

    @property
    def line(self) -> int:
        return self.location.line

    @property
    def column(self) -> int:
        return self.location.column

    def within(self, context: str) -> "Diagnostic":
        return self._replace(context=(*self.context, context))

    def to_json(self) -> dict[str, object]:
        keys = ("code", "severity", "message", "remedy", "path", "line", "column")
        return {key: getattr(self, key) for key in keys}

    def __str__(self) -> str:
        return f"{self.location}: {self.severity}[{self.code}]: {self.message}"


class SpecError(ValueError):
    """A spec, or a file that it names, cannot be used. `diagnostics` holds every error found."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class Problem(ValueError):
    """An error raised by code that does not know the place; its caller adds that with `at`."""

    def __init__(self, code: str, problem: str, remedy: str) -> None:
        super().__init__(code, problem, remedy)
        self.code, self.problem, self.remedy = code, problem, remedy

    def at(self, location: Location) -> SpecError:
        return error(self.code, self.problem, self.remedy, location)

    def __str__(self) -> str:
        return f"{self.problem}; {self.remedy}"


class InternalError(RuntimeError):
    """Two parts of pspec disagree, so neither answer is given."""


def error(code: str, problem: str, remedy: str, location: Location) -> SpecError:
    return SpecError([Diagnostic(code, problem, remedy, location)])


def did_you_mean(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """A remedy naming the nearest choice; failing that `otherwise`, or the choices themselves."""
    from difflib import get_close_matches
    from itertools import islice

    by_folded = {choice.casefold(): choice for choice in islice(choices, 2000)}
    nearest = get_close_matches(word[:100].casefold(), by_folded, n=1, cutoff=0.5 if len(word) < 3 else 0.6)
    if nearest:
        return f"did you mean '{by_folded[nearest[0]]}'?"
    return otherwise or f"write one of: {listing(by_folded.values(), 20)}"


def listing(items: Iterable[str], most: int = 8) -> str:
    """Items joined by commas, the tail of a long list counted rather than shown."""
    every = list(items)
    shown = ", ".join(every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def quoted(text: str, most: int = 60) -> str:
    """A user's text, fit to stand in a one-line message."""
    return repr(text if len(text) <= most else text[: most - 3] + "...")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
