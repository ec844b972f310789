"""Many rows that the claims are about, with the value that each output must have: what synth and train fit."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import Location, SpecError, error
from perceptron_spec.base.numbers import Number, format_number
from perceptron_spec.claims.evaluation import ClaimEvaluator
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.requirements import expected_elements
from perceptron_spec.engines.rows import Rows, RowSpace
from perceptron_spec.expr.terms import Term
from perceptron_spec.model.exact import Array, Scaled, integer_array, multiplied
from perceptron_spec.model.ports import Row, row_text
from perceptron_spec.model.table import GIVEN, Table


class TargetRows(NamedTuple):
    """Rows over the flat inputs and outputs. `assume` allows each, and each fixes some output.

    They come from the table and `expect`. Properties fix no value, so they add nothing.
    """

    inputs: Scaled
    outputs: Scaled
    """0 where the output may be anything."""
    cares: Array
    """Booleans in the shape of `outputs`, true where the claims fix the value."""

    def take(self, rows: Array) -> "TargetRows":
        return TargetRows(self.inputs.take(rows), self.outputs.take(rows), self.cares[rows])


class _Wanted(NamedTuple):
    """One claim wants a flat output to be `values`, on the rows `where`."""

    output: int
    where: Array
    values: Scaled
    location: Location


def every_target(goal: Goal, most_rows: int) -> TargetRows | None:
    """Every row that the claims fix, or None where that means enumerating more than `most_rows`.

    With a real input, or under `min_accuracy`, these are the table's rows as listed: they may repeat and disagree.
    """
    table, total, domains = goal.table, goal.rows_total, goal.network.input_domains
    is_data = total is None or goal.claims.min_accuracy < 1
    if not is_data and total is not None and total <= most_rows:
        return targets_at(goal, RowSpace(domains, total).block(0).scaled(domains))
    if table is None or (not is_data and (table.has_default or goal.expectations)) or goal.points is None:
        return None
    return targets_at(goal, goal.points.inputs, goal.points)


def targets_at(goal: Goal, inputs: Scaled, listed: Table | None = None) -> TargetRows:
    """Those of these rows that the claims fix. If they are a table's own rows, `listed` is that table."""
    goal.require_defined_on(inputs)
    inputs, listed = _allowed(goal, inputs, listed)
    rows = Rows.of(inputs, goal.network.input_domains)
    _require_room(goal, inputs, rows)
    columns = [*(_listed(listed) if listed else _demanded(goal, rows)), *_expected(goal, rows)]
    denominator = math.lcm(*{column.values.denominator for column in columns})
    scaled = [multiplied(column.values.numerators, denominator // column.values.denominator) for column in columns]
    shape = len(inputs.numerators), len(goal.output_names)
    outputs = np.zeros(shape, np.result_type(np.int8, *{values.dtype for values in scaled}), order="F")
    cares = np.zeros(shape, dtype=bool, order="F")
    # `expect` comes last and is exact, so its value replaces a cell that is within the tolerance of it.
    for (output, where, _, location), values in zip(columns, scaled, strict=True):
        conflicts = np.flatnonzero(where & cares[:, output] & (outputs[:, output] != values))
        gaps = abs(outputs[conflicts, output].astype(object) - values[conflicts].astype(object))
        conflicts = conflicts[gaps > goal.tolerances[output] * denominator]
        if len(conflicts):
            problem = f"the claims want two different values of '{goal.output_names[output]}'"
            raise _impossible(goal, problem, inputs.row(conflicts[0]), "correct one of them", location)
        np.copyto(outputs[:, output], values, where=where)
        cares[:, output] |= where
    kept = slice(None) if cares.any(axis=1).all() else np.flatnonzero(cares.any(axis=1))
    return TargetRows(inputs.take(kept), Scaled(outputs[kept], denominator), cares[kept])


def first_conflict(goal: Goal, points: Table) -> Iterator[Row]:
    """For each output, the first listed row on which `expect` is further from the cell than the tolerance."""
    inputs, listed = _allowed(goal, points.inputs, points)
    assert listed
    cells = _listed(listed)
    for output, _, (values, denominator), _ in _expected(goal, Rows.of(inputs, goal.network.input_domains)):
        _, is_given, (written, unit), _ = cells[output]
        gaps = abs(values.astype(object) * unit - written.astype(object) * denominator)
        conflicts = np.flatnonzero(is_given & (gaps > goal.tolerances[output] * unit * denominator))
        yield from (tuple(inputs.row(row)) for row in conflicts[:1])


def _allowed(goal: Goal, inputs: Scaled, listed: Table | None) -> tuple[Scaled, Table | None]:
    if goal.allowed.constant == 1:
        return inputs, listed
    kept = np.flatnonzero(goal.allows(inputs))
    return inputs.take(kept), listed and listed.take(kept)


def _listed(table: Table) -> list[_Wanted]:
    cells, denominator = table.outputs
    return [
        _Wanted(output, table.says[:, output] == GIVEN, Scaled(cells[:, output], denominator), table.location)
        for output in range(cells.shape[1])
    ]


def _demanded(goal: Goal, rows: Rows) -> list[_Wanted]:
    if goal.table is None:
        return []
    demands = [(output, demand) for output, each in enumerate(goal.demands) for demand in each]
    found = ClaimEvaluator(goal.network, [part for _, (where, value) in demands for part in (where, value.top)])(rows)
    return [
        _Wanted(output, where != 0, Scaled(integer_array(tops), demand.value.scale), goal.table.location)
        for (output, demand), where, tops in zip(demands, found[::2], found[1::2], strict=True)
    ]


def _expected(goal: Goal, rows: Rows) -> list[_Wanted]:
    elements = [(*element, check) for check in goal.expectations for element in expected_elements(goal, check)]
    values, everywhere = _values(goal, [term for _, term, _ in elements], rows), np.ones(len(rows.values), dtype=bool)
    pairs = zip(elements, values, strict=True)
    return [_Wanted(output, everywhere, column, check.source.location) for (output, _, check), column in pairs]


def _values(goal: Goal, terms: list[Term], rows: Rows) -> list[Scaled]:
    found = ClaimEvaluator(goal.network, [part for term in terms for part in (term.top, term.denominator)])(rows)
    columns = []
    for term, tops, bottoms in zip(terms, found[::2], found[1::2], strict=True):
        common = math.lcm(*np.unique(bottoms).tolist()) if term.bottom else term.scale
        numerators = tops.astype(object) * (common // bottoms.astype(object)) if term.bottom else tops
        columns.append(Scaled(integer_array(numerators), common))
    return columns


def _require_room(goal: Goal, inputs: Scaled, rows: Rows) -> None:
    """Each number that is expected of a bus must fit its bits."""
    for check in goal.expectations:
        if check.port and len(check.expected) != check.port.width:
            width, ((numbers, denominator),) = check.port.width, _values(goal, [check.expected[0]], rows)
            numbers = numbers.astype(object) if width > 61 or denominator > 1 else numbers
            misfits = np.flatnonzero((numbers % denominator != 0) | (numbers < 0) | (numbers >= denominator << width))
            if len(misfits):
                value = format_number(Scaled(numbers[:, None], denominator).row(misfits[0])[0])
                problem = f"'{check.port.name}' has {width} bits, and cannot be {value}"
                remedy = "widen it, or reduce the value with %"
                raise _impossible(goal, problem, inputs.row(misfits[0]), remedy, check.source.location)


def _impossible(goal: Goal, problem: str, row: list[Number], remedy: str, location: Location) -> SpecError:
    shown = row_text(goal.network.inputs, row)
    return error("impossible-claim", f"{problem} on the input {shown}, so no network can pass", remedy, location)
