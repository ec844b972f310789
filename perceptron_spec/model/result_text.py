"""A result as the text that a person reads."""

from collections.abc import Iterator

from perceptron_spec.base.diagnostics import Diagnostic, Location, counted, listing, printable, printable_path
from perceptron_spec.base.file_kinds import is_npz
from perceptron_spec.base.numbers import format_count, format_number
from perceptron_spec.model.ports import grid_lines
from perceptron_spec.model.result import Counterexample, Remark, Result
from perceptron_spec.model.source_lines import source_line

MORE_SUMS = "and more units behind these; `pspec run --trace` shows every sum"
_ALIGNED_WIDTH = 72
_LONGEST_ROW = 400
_MOST_CHANGES = 12


def result_text(result: Result) -> str:
    location = result.location if result.status == "refuted" else None
    heading = location if location is not None and location.path == result.path else printable_path(result.path)
    lines = [f"{heading}: {result.status}: {result.summary}"]
    quoted: set[Location] = set()
    for number, counterexample in enumerate(result.counterexamples):
        lines += _row_lines(counterexample, quoted, is_first=not number)
    unshown = (result.rows_wrong or 0) - len(result.counterexamples)
    if result.counterexamples and unshown > 0:
        lines.append(f"  and {format_count(unshown)} more wrong {'row' if unshown == 1 else 'rows'}")
    for diagnostic in result.diagnostics:
        lines += _diagnostic_lines(diagnostic, quoted)
    return "\n".join(map(printable, lines))


def _row_lines(counterexample: Counterexample, quoted: set[Location], is_first: bool) -> Iterator[str]:
    """What is wrong, the source lines, and the sums."""
    failures = dict.fromkeys(text for text, _ in counterexample.failures)
    yield f"  {change_text(counterexample) or _row_text(counterexample)}: {'; '.join(failures)}"
    for name, grid in counterexample.grids.items():
        for number, line in enumerate(grid_lines(grid)):
            yield f"    {' ' * (len(name) + 1) if number else name + ':':6} {line}"
    remarks = [quote for _, location in counterexample.failures for quote in _quote("claim", location, quoted)]
    remarks += counterexample.sums
    if is_first and counterexample.sums:
        start = len(remarks) - len(counterexample.sums)
        remarks[start:start] = _quote("unit", counterexample.sums[0].location, quoted)
    yield from _placed(remarks)
    if counterexample.has_more_sums:
        yield f"    {MORE_SUMS}"


def change_text(counterexample: Counterexample) -> str:
    """Under `robust`, its row and what differs from that."""
    if counterexample.table_line is None:
        return ""
    changes = (
        f"{name}={format_number(value)} (was {format_number(was)})" for name, was, value in counterexample.changes
    )
    how = f"with {listing(changes, _MOST_CHANGES)}" if counterexample.changes else "as it stands"
    in_arrays = any(is_npz(location.path) for _, location in counterexample.failures)
    return f"{'row' if in_arrays else 'the row on line'} {counterexample.table_line}, {how}"


def _row_text(counterexample: Counterexample) -> str:
    text, values = counterexample.inputs_text, [*counterexample.inputs.values(), *counterexample.grids.values()]
    if len(text) <= _LONGEST_ROW or not any(isinstance(value, list) for value in values):
        return text
    return f"{text[: _LONGEST_ROW // 4]}... ({counted(len(text), 'character')}; --format json has the whole row)"


def _diagnostic_lines(diagnostic: Diagnostic, quoted: set[Location]) -> Iterator[str]:
    if diagnostic.severity not in ("hint", "note"):
        yield str(diagnostic)
        return
    yield f"  {diagnostic.severity}: {diagnostic.message}"
    yield from (f"    {line}".rstrip() for line in diagnostic.details)
    if diagnostic.severity == "hint":
        yield from _placed(_quote("see", diagnostic.location, quoted))


def _quote(what: str, location: Location, quoted: set[Location]) -> list[Remark]:
    """The source line, unless it has been shown already or is a bare key."""
    line = "" if location in quoted else source_line(location)
    quoted.add(location)
    return [Remark(f"{what + ':':6} {line}", location)] if line and not line.endswith(":") else []


def _placed(remarks: list[Remark]) -> Iterator[str]:
    width = max((len(text) for text, _ in remarks if len(text) <= _ALIGNED_WIDTH), default=0)
    return (f"    {text:{width}}    {at.path}:{at.line}" for text, at in remarks)
