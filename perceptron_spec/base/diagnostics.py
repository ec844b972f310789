"""Errors and findings as records: a stable code, a location, what is wrong and what to do."""

import os
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029"  # line breaks and terminal controls
    r"\u202a-\u202e\u2066-\u2069"  # marks that reorder the rest of a line
    r"\ud800-\udfff\ufffe\uffff]"  # what UTF-8 or XML cannot hold
)


class Location(NamedTuple):
    """A line and column of a file, counted from 1."""

    path: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{printable_path(self.path)}:{self.line}:{self.column}"


class Diagnostic(NamedTuple):
    code: str
    problem: str
    remedy: str
    location: Location
    severity: str = "error"
    """`error`, `warning`, `hint` or `note`."""
    context: tuple[str, ...] = ()
    """The loop values and the chain of uses that led here, innermost first."""
    details: tuple[str, ...] = ()
    """Lines to show under the message, such as a proof."""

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
        return {key: getattr(self, key) for key in keys} | ({"details": list(self.details)} if self.details else {})

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        """IPython shows a list of these, as `lint` gives, as their messages."""
        printer.text(str(self))

    def __str__(self) -> str:
        return printable(f"{self.location}: {self.severity}[{self.code}]: {self.message}")


class Explained(Exception):
    """A failure whose message says all that a user needs."""

    def _render_traceback_(self) -> list[str]:
        """What IPython and Jupyter show in place of a traceback: the message, and the caller's own line."""
        from itertools import takewhile
        from traceback import extract_tb

        package = os.path.dirname(os.path.dirname(__file__)) + os.sep
        outside = list(takewhile(lambda frame: not frame.filename.startswith(package), extract_tb(self.__traceback__)))
        callers = [f"raised by line {frame.lineno}: {frame.line}" for frame in outside[-1:] if frame.line]
        return [f"{type(self).__name__}: {self}", *callers]


class InputError(Explained, ValueError):
    """A network was given inputs that it does not take."""


class SpecError(Explained, ValueError):
    """A spec, or a file that it names, cannot be used. `diagnostics` holds every error found."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class Problem(Explained, ValueError):
    """An error raised by code that does not know the location; its caller adds that with `at`."""

    def __init__(self, code: str, problem: str, remedy: str) -> None:
        super().__init__(code, problem, remedy)
        self.code, self.problem, self.remedy = code, problem, remedy

    def at(self, location: Location) -> SpecError:
        return error(self.code, self.problem, self.remedy, location)

    def __str__(self) -> str:
        return printable(f"{self.problem}; {self.remedy}")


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


def printable(line: str) -> str:
    """One line of output, with escapes for whatever could end it, steer a terminal or command a CI runner."""
    line = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], line)
    # GitHub's runner obeys `::` at the start of a line, and `##[` anywhere in it.
    if line.lstrip().startswith("::"):
        line = line.replace(":", r"\x3a", 1)
    return line.replace("##[", r"##\x5b")


def printable_path(path: str) -> str:
    """A path that heads a line. It is quoted if a part of it could pass for the verdict on another file."""
    return printable(repr(path) if ": " in path else path)


def quoted(text: str, most: int = 60) -> str:
    """A user's text, fit to stand in a one-line message."""
    return repr(text if len(text) <= most else text[: most - 3] + "...")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
