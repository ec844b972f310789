"""Whether a comment above a table with no header is the header, as numpy.savetxt writes it, or a remark."""

import re

from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.tables.columns import Signals
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.header import Known, TableLine, names_columns

_TERM = r"(?:not )?[^\s,;|]+"
_FORMULA = re.compile(rf"{_TERM}(?: (?:n?and|x?n?or|is|implies|[^\w\s,;|]+) {_TERM})+|not \w+", re.IGNORECASE)
"""Such as `a AND b` or `y = ab`."""
_REMEDY = "remove its # if it is the header, or else write a header under it"


def header_of_signals(signals: Signals, inputs_only: bool, comments: list[TableLine]) -> TableLine | None:
    """Beside a spec, the header names only signals. Any other comment must agree with their declared order."""
    if header := next((line for line in comments if names_columns(line.filled, signals.known)), None):
        return header
    for line in comments:
        if not _FORMULA.fullmatch(line.text):
            columns = signals.by_position(len(line.filled), line.number, inputs_only)
            if any(map(signals.contradicts, line.filled, columns)):
                problem = "this comment could be a header, and it differs from the signals in their declared order"
                raise signals.errors.fatal(line.number, Problem("unknown-column", problem, _REMEDY))
    return None


def header_on_its_own(mentioned: Known, errors: Errors, comments: list[TableLine]) -> TableLine | None:
    """With no spec, a comment that reads as prose is the header only if the options mention one of its names."""
    if header := next((line for line in comments if any(map(mentioned, line.filled))), None):
        return header
    for line in comments:
        if not (line.may_be_prose or _FORMULA.fullmatch(line.text)):
            return line
    if comments:
        problem = "this comment has a word for each column, so it could be the header or a remark"
        raise errors.fatal(comments[0].number, Problem("missing-header", problem, _REMEDY))
    return None
