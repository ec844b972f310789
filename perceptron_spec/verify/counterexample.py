"""A wrong row, explained from the reference evaluator alone."""

from collections.abc import Iterator, Sequence

import numpy as np

from perceptron_spec.diagnostics import InternalError, Location, counted, listing
from perceptron_spec.expr.claims import Check
from perceptron_spec.model.exact import Scaled, multiplied
from perceptron_spec.model.ports import Port, PortValue, format_row, pack_row, spans
from perceptron_spec.model.result import Counterexample, Remark
from perceptron_spec.model.table import FREE, GIVEN, SILENT, Table
from perceptron_spec.numbers import Number, ratio, size_of
from perceptron_spec.verify.findings import Row
from perceptron_spec.verify.goal import Goal
from perceptron_spec.verify.judge import Replay
from perceptron_spec.verify.sums import short_number, sums_behind

_MOST_SUMS = 8

Wants = dict[int, tuple[Number, Location]]
"""By flat output: the value that a table wants on one input, and where it says so."""


def table_wants(table: Table, row: Row) -> Wants:
    point = Scaled.of([row])
    same = multiplied(table.inputs.numerators, point.denominator) == multiplied(
        point.numerators, table.inputs.denominator
    )
    matching = table.take(np.flatnonzero((same if table.wild is None else same | table.wild).all(axis=1)))
    wants = {}
    for place in np.flatnonzero(table.has_column).tolist():
        says = matching.says[:, place].tolist()
        if GIVEN in says and not (table.free_wins and FREE in says):
            first = says.index(GIVEN)
            wants[place] = matching.outputs.row(first)[place], matching.row_location(first)
        elif set(says) <= {SILENT} and not isinstance(table.unlisted, str):
            wants[place] = table.unlisted, table.location
    return wants


def counterexample(goal: Goal, row: Row, table: Table | None) -> Counterexample:
    """`table` is the goal's, or only the one row of it that is meant."""
    network, replay = goal.network, Replay(goal.network, row)
    values = replay.evaluation.values
    actual = [values[signal] for signal in network.output_signals]
    expected: dict[str, PortValue] = {}
    failures: list[Remark] = []
    blamed: list[int] = []
    places = {name: place for place, name in enumerate(goal.output_names)}

    def differs(port: Port, signals: Sequence[int], wanted: Sequence[Number], location: Location) -> None:
        value = port.pack(wanted) if len(wanted) == port.width else wanted[0]
        expected.setdefault(port.name, value)
        found = [values[signal] for signal in signals]
        wrong = _wrong_places(port, found, wanted, [goal.tolerances[places[name]] for name in port.elements])
        text = f"{port.name} is {_short_value(port.pack(found))}, expected {_short_value(value)}"
        if port.is_word and overflows(port, wanted):
            text += f", which does not fit {counted(port.width, 'bit')}"
        elif wrong and port.width > 1:
            text += f" (wrong: {listing((port.elements[place] for place in wrong), 4)})"
        failures.append(Remark(text, location))
        blamed.extend([signals[place] for place in wrong] or signals[-1:])

    is_allowed, *holds = replay([goal.allowed, *(check.holds for check in goal.checks)])
    if table is not None:
        for port, span, wanted, location in _broken_cells(goal, table_wants(table, row), actual):
            differs(port, network.output_signals[span], wanted, location)
    for check in (check for check, is_true in zip(goal.checks, holds, strict=True) if not is_true):
        if check.port:
            differs(check.port, check.signals, expected_of(check, replay), check.source.location)
        else:
            failures.append(Remark(f"{' '.join(check.source.text.split())} is false", check.source.location))
            blamed += check.signals
    inputs = pack_row(network.inputs, row)
    if not (is_allowed and failures):
        raise InternalError(f"the counterexample {format_row(inputs)} does not replay on the reference evaluator")
    sums = sums_behind(network, blamed, replay.evaluation, _MOST_SUMS)
    shown = pack_row(network.outputs, actual)
    for check in goal.checks:
        if check.port and check.port.name in expected:
            shown[check.port.name] = check.port.pack([values[signal] for signal in check.signals])
    return Counterexample(
        inputs, expected, {name: shown[name] for name in expected or shown}, row, tuple(failures), sums
    )


def is_wrong(goal: Goal, replay: Replay, wants: Wants) -> bool:
    """Whether some claim is false on an allowed row."""
    actual = [replay.evaluation.values[signal] for signal in goal.network.output_signals]
    return any(_broken_cells(goal, wants, actual)) or not all(replay([check.holds for check in goal.checks]))


def overflows(port: Port, wanted: Sequence[Number]) -> bool:
    """Whether one number is wanted of the port's bits, and they cannot hold it even as two's complement."""
    least = -(1 << port.width >> 1) if port.is_word else 0
    return len(wanted) == 1 and not least <= wanted[0] < 1 << port.width


def _wrong_places(port: Port, found: list[Number], wanted: Sequence[Number], tolerances: list[Number]) -> list[int]:
    """Past the tolerance where any element is, since `expect` allows none and a table may."""
    if len(wanted) != port.width:
        wanted = [wanted[0] // (1 << place) % 2 for place in range(port.width)]
    gaps = [size_of(have - want) for have, want in zip(found, wanted, strict=True)]
    differing = [place for place, gap in enumerate(gaps) if gap]
    return [place for place in differing if gaps[place] > tolerances[place]] or differing


def _short_value(value: PortValue) -> str:
    return f"[{','.join(map(short_number, value))}]" if isinstance(value, list) else short_number(value)


def expected_of(check: Check, replay: Replay) -> list[Number]:
    parts = replay([part for term in check.expected for part in (term.top, term.denominator)])
    return [ratio(top, bottom) for top, bottom in zip(parts[::2], parts[1::2], strict=True)]


def _broken_cells(
    goal: Goal, wants: Wants, actual: list[Number]
) -> Iterator[tuple[Port, slice, list[Number], Location]]:
    """Each output that the table contradicts. An element that it leaves free counts as wanted the way it is."""
    for port, span in spans(goal.network.outputs):
        places = range(span.start, span.stop)
        broken = [p for p in places if p in wants and size_of(wants[p][0] - actual[p]) > goal.tolerances[p]]
        if broken:
            yield port, span, [wants[p][0] if p in wants else actual[p] for p in places], wants[broken[0]][1]
