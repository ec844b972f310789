"""A wrong row, explained from the reference evaluator alone."""

from collections.abc import Iterator, Sequence

import numpy as np

from perceptron_spec.diagnostics import InternalError, Location
from perceptron_spec.expr.claims import Check
from perceptron_spec.model.exact import Scaled, multiplied
from perceptron_spec.model.ports import Port, PortValue, format_row, format_value, pack_row, spans
from perceptron_spec.model.result import Counterexample, Remark
from perceptron_spec.model.table import FREE, GIVEN, SILENT, Table
from perceptron_spec.numbers import Number, ratio, size_of
from perceptron_spec.verify.findings import Row
from perceptron_spec.verify.goal import Goal
from perceptron_spec.verify.judge import Replay
from perceptron_spec.verify.sums import short_number, sums_behind

_MOST_SUMS = 8


def table_wants(table: Table, row: Row) -> dict[int, tuple[Number, Location]]:
    """What the table says that each flat output is on this input, and where it says so."""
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

    def differs(port: Port, signals: Sequence[int], wanted: Sequence[Number], location: Location) -> None:
        found = [values[signal] for signal in signals]
        value = port.pack(wanted) if len(wanted) == port.width else wanted[0]
        expected.setdefault(port.name, value)
        shown = [
            format_value(each) if isinstance(each, list) else short_number(each) for each in (port.pack(found), value)
        ]
        text = f"{port.name} is {shown[0]}, expected {shown[1]}"
        failures.extend([Remark(text, location)] * all(text != failure.text for failure in failures))
        bits = wanted if len(wanted) == port.width else [wanted[0] // 2**place % 2 for place in range(port.width)]
        blamed.extend([s for s, have, want in zip(signals, found, bits, strict=True) if have != want] or signals[::-1])

    is_allowed, *holds = replay([goal.allowed, *(check.holds for check in goal.checks)])
    if table is not None:
        for port, span, wanted, location in _broken_cells(goal, table_wants(table, row), actual):
            differs(port, network.output_signals[span], wanted, location)
    for check in (check for check, is_true in zip(goal.checks, holds, strict=True) if not is_true):
        if check.port:
            differs(check.port, check.signals, _expected(check, replay), check.source.location)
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


def _expected(check: Check, replay: Replay) -> list[Number]:
    parts = replay([part for term in check.expected for part in (term.top, term.denominator)])
    return [ratio(top, bottom) for top, bottom in zip(parts[::2], parts[1::2], strict=True)]


def _broken_cells(
    goal: Goal, wants: dict[int, tuple[Number, Location]], actual: list[Number]
) -> Iterator[tuple[Port, slice, list[Number], Location]]:
    """Each output that the table contradicts. An element that it leaves free counts as wanted the way it is."""
    for port, span in spans(goal.network.outputs):
        places = range(span.start, span.stop)
        broken = [p for p in places if p in wants and size_of(wants[p][0] - actual[p]) > goal.tolerances[p]]
        if broken:
            yield port, span, [wants[p][0] if p in wants else actual[p] for p in places], wants[broken[0]][1]
