"""Turning runs of cells into rows of a table, once it is known what each column holds."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.base.numbers import format_number
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.model.ports import REAL, Domain, Port, element_names, spans
from perceptron_spec.model.table import FREE, GIVEN, Table
from perceptron_spec.tables.buses import BusColumn, Elements, joined
from perceptron_spec.tables.cells import CellGrid
from perceptron_spec.tables.columns import Column
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.scaling import stacked, stored_bytes
from perceptron_spec.tables.single_columns import SingleColumns
from perceptron_spec.tables.values import BAD, WILD, ValueReader

_ELEMENTS_AT_ONCE = 2**22
_MOST_CELLS_IN_DOUBT = 2**24


def as_index(indices: Sequence[int]) -> slice | list[int]:
    """A slice where the indices are consecutive, since numpy copies those much faster."""
    consecutive = bool(indices) and list(indices) == list(range(indices[0], indices[-1] + 1))
    return slice(indices[0], indices[-1] + 1) if consecutive else list(indices)


class _Side:
    """The columns of the inputs, or of the outputs."""

    def __init__(
        self, columns: Sequence[Column | None], is_output: bool, ports: Sequence[Port], errors: Errors
    ) -> None:
        own = {field: column for field, column in enumerate(columns) if column and column.is_output == is_output}
        singles = {field: column for field, column in own.items() if not column.is_bus}
        self.errors, self.width = errors, sum(port.width for port in ports)
        fields: dict[ValueReader, list[int]] = {}
        for field, column in singles.items():
            fields.setdefault(ValueReader.of(column.port, column.name, column.notation), []).append(field)
        self.singles = [
            (
                reader,
                [singles[field].name for field in group],
                as_index(group),
                as_index([singles[field].span.start for field in group]),
            )
            for reader, group in fields.items()
        ]
        """For the columns that are read alike: their reader, names, fields, and indices in the flat row."""
        self.buses = [
            (field, slice(column.span.start, column.span.stop), BusColumn(column.port, column.notation, errors.add))
            for field, column in own.items()
            if column.is_bus
        ]
        self.has_column = np.zeros(self.width, bool)
        self.has_column[[index for column in own.values() for index in column.span]] = True

    def read(self, grid: CellGrid) -> Elements:
        every_row = slice(None)
        parts: list[tuple[Any, Elements]] = [
            ((every_row, indices), bus.read(grid.column(field))) for field, indices, bus in self.buses
        ]
        for reader, names, fields, indices in self.singles:
            cells = grid.cells.take((every_row, fields))
            numbers, kinds = reader.read(cells)
            wild = None
            if kinds.max() >= WILD:
                wild = kinds >= WILD
                for row, field in np.argwhere(kinds == BAD)[: limits.ERRORS]:
                    self.errors.add(grid.lines[row], reader.problem(cells.text((row, field)), names[field]))
            parts.append(((every_row, indices), Elements(numbers, wild)))
        return joined((len(grid.lines), self.width), parts)


def read_rows(
    grids: Iterable[CellGrid],
    columns: Sequence[Column | None],
    inputs: Sequence[Port],
    outputs: Sequence[Port],
    errors: Errors,
) -> Iterator[Table]:
    """A piece of the table for each grid. Errors are left in `errors`."""
    sides = _Side(columns, False, inputs, errors), _Side(columns, True, outputs, errors)
    words = [bus.port for _, _, bus in sides[0].buses if bus.port.is_word and not bus.port.own_domains]
    domains = CellDomains(inputs, errors, already_checked={port.name for port in words})
    # A cell of one letter can stand for a wide bus, so a grid may hold far more elements than bytes.
    step = max(_ELEMENTS_AT_ONCE // max(sides[0].width + sides[1].width, 1), 1)
    runs = (grid.take(slice(start, start + step)) for grid in grids for start in range(0, len(grid.lines), step))
    buses = [(field, bus) for side in sides for field, _, bus in side.buses]
    for grid in _settled(runs, buses, SingleColumns(columns), errors):
        check_deadline()
        try:
            given, expected = (side.read(grid) for side in sides)
        except Problem as problem:
            raise errors.fatal(grid.lines[0], problem) from None
        domains.check(given.numbers, given.wild, grid.lines)
        says = np.full(expected.numbers.numerators.shape, GIVEN, np.uint8)
        if expected.wild is not None:
            says[expected.wild] = FREE
        if not sides[1].has_column.all():
            says *= sides[1].has_column
        yield Table(given.numbers, given.wild, expected.numbers, says, sides[1].has_column, grid.lines, errors.location)


def check_table_size(value_bytes: int) -> None:
    # Putting the pieces together holds the values twice.
    if 2 * value_bytes > limits.DATA_BYTES:
        raise limits.too_large("this table, once unpacked,", limits.DATA_BYTES // 2**20, "MB", "split it")


def _settled(
    grids: Iterable[CellGrid], buses: list[tuple[int, BusColumn]], singles: SingleColumns, errors: Errors
) -> Iterator[CellGrid]:
    """The grids, each held back while later rows may yet decide how one of its columns reads."""
    waiting: list[CellGrid] = []
    for grid in grids:
        waiting.append(grid)
        for field, bus in buses:
            bus.survey(grid.column(field))
        singles.survey(grid)
        if not singles.doubts and not any(bus.in_doubt for _, bus in buses):
            yield from waiting
            waiting.clear()
        elif len(waiting) * grid.cells.size > _MOST_CELLS_IN_DOUBT:
            break
    for _, bus in buses:
        bus.report_doubt()
    for line, problem in singles.doubts.values():
        errors.add(line, problem)
    yield from waiting


class CellDomains:
    def __init__(self, inputs: Sequence[Port], errors: Errors, already_checked: Container[str] = ()) -> None:
        self.errors, self.names = errors, element_names(inputs)
        indices: dict[Domain, list[int]] = {}
        for port, span in spans(inputs):
            if port.name not in already_checked:
                for index, domain in enumerate(port.domains, span.start):
                    indices.setdefault(domain, []).append(index)
        indices.pop(REAL, None)
        self.groups = [(domain, group, as_index(group)) for domain, group in indices.items()]

    def check(self, values: Scaled, wild: Array | None, lines: Array) -> None:
        for domain, indices, columns in self.groups:
            allowed = domain.holds_each(Scaled(values.numerators[:, columns], values.denominator))
            if wild is not None:
                allowed |= wild[:, columns]
            if allowed.all():
                continue
            for row, position in np.argwhere(~allowed)[: limits.ERRORS]:
                name, value = self.names[indices[position]], values.row(row)[indices[position]]
                problem = f"{name} is {format_number(value)} in this row, outside its domain ({domain})"
                self.errors.add(lines[row], Problem("outside-domain", problem, "change the cell, or the `domain`"))


def whole_table(pieces: Iterable[Table], errors: Errors) -> Table:
    """The pieces as one table. Raises the errors found in reading them."""
    parts, size = [], 0
    try:
        for part in pieces:
            parts.append(part)
            size += stored_bytes(part.inputs.numerators) + stored_bytes(part.outputs.numerators)
            check_table_size(size)
        errors.raise_any()
        if not parts:
            raise Problem("empty-table", "the table has no rows", "write its rows under the header")
        if len(parts) == 1:
            return parts[0]
        wild = None
        if any(part.wild is not None for part in parts):
            masks = [np.zeros(part.inputs.numerators.shape, bool) if part.wild is None else part.wild for part in parts]
            wild = np.concatenate(masks)
        return parts[0]._replace(
            inputs=stacked([part.inputs for part in parts]),
            wild=wild,
            outputs=stacked([part.outputs for part in parts]),
            says=np.concatenate([part.says for part in parts]),
            lines=np.concatenate([part.lines for part in parts]),
        )
    except Problem as problem:
        raise errors.fatal(errors.location.line, problem) from None
