"""A table in an `.npz`: an array for each port, with the rows along its first axis."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Problem, counted, listing, quoted
from perceptron_spec.base.numbers import Number
from perceptron_spec.model.exact import Array, Scaled, rounded_to
from perceptron_spec.model.ports import REAL, Domain, spans
from perceptron_spec.model.table import GIVEN, Table
from perceptron_spec.tables.arrays import array_names, read_rows_array, scaled_from_floats
from perceptron_spec.tables.columns import Column, Signals
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.rows import as_index, check_table_size
from perceptron_spec.tables.scaling import assembled, narrowed, stored_bytes
from perceptron_spec.tables.values import ValueReader


class _BadValue(Exception):
    def __init__(self, is_bad: Array, problem: Problem) -> None:
        self.row, self.element = map(int, np.unravel_index(is_bad.argmax(), is_bad.shape))
        self.problem = problem


def fits(shape: Sequence[int], wanted: Sequence[int]) -> bool:
    """Whether one row fills a port. Two grids must be alike, or channels last would pass for channels first."""
    own, other = ([size for size in each if size != 1] for each in (shape, wanted))
    return own == other or (math.prod(own) == math.prod(other) and min(len(own), len(other)) == 1)


def arrays_found(names: Sequence[str]) -> str:
    return f"its arrays are {listing(map(quoted, names), 20)}" if names else "it holds no arrays"


def read_npz_table(data: bytes, signals: Signals, inputs_only: bool = False) -> Table:
    errors = signals.errors
    try:
        columns = _columns(array_names(data, errors.location.path), signals, inputs_only)
        pieces: tuple[list[tuple[Any, Scaled]], ...] = [], []
        has_column = np.zeros(sum(port.width for port in signals.outputs), bool)
        first, rows, size = next(iter(columns)), 0, 0
        for name, column in columns.items():
            array = read_rows_array(data, errors.location.path, name)
            rows = rows or len(array)
            if len(array) != rows:
                problem = f"{quoted(name)} has {counted(len(array), 'row')}, but {quoted(first)} has {rows:,}"
                raise Problem("row-length", problem, "give every array the same first axis")
            for indices, values in _pieces(name, array, column, errors):
                size += stored_bytes(values.numerators)
                check_table_size(size)
                pieces[column.is_output].append(((slice(None), indices), values))
            if column.is_output:
                has_column[as_index(column.span)] = True
        errors.raise_any()
        inputs = assembled((rows, sum(port.width for port in signals.inputs)), pieces[False])
        outputs = assembled((rows, len(has_column)), pieces[True])
    except Problem as problem:
        raise errors.fatal(1, problem) from None
    says = np.tile(has_column * np.uint8(GIVEN), (rows, 1))
    return Table(inputs, None, outputs, says, has_column, np.arange(1, rows + 1), errors.location)


def _columns(names: Sequence[str], signals: Signals, inputs_only: bool) -> dict[str, Column]:
    errors, found = signals.errors, arrays_found(names)
    for name in names:
        if not signals.known(name):
            ports = listing(port.name for port in (*signals.inputs, *signals.outputs))
            rename = "save it under its port's name"
            if errors.origin == "spec file":
                rename = f"give it to a port with `columns: {{PORT: {name!r}}}`"
            problem = f"the array {quoted(name)} is none of the ports {ports} ({found})"
            errors.add(1, Problem("unknown-column", problem, f"{rename}, or {errors.how_to_ignore(name)}"))
    errors.raise_any()
    columns = {name: column for name, column in zip(names, signals.by_name(names, 1), strict=True) if column}
    errors.raise_any()
    given = {index for column in columns.values() if not column.is_output for index in column.span}
    missing = [port.name for port, span in spans(signals.inputs) if not given.issuperset(range(span.start, span.stop))]
    if missing:
        raise Problem("missing-column", f"the table has no array for the input {listing(missing)}", found)
    if inputs_only:
        return {name: column for name, column in columns.items() if not column.is_output}
    if not any(column.is_output for column in columns.values()):
        outputs = listing(port.name for port in signals.outputs)
        raise Problem("missing-column", f"the table has no array for any output ({outputs})", found)
    return columns


def _pieces(name: str, array: Array, column: Column, errors: Errors) -> Iterator[tuple[Any, Scaled]]:
    """The array's values and their flat indices, for each set of elements that are read alike."""
    port = column.port
    if not fits(array.shape[1:], port.shape if column.is_bus else ()):
        wanted = f"the shape {(len(array), *port.shape)}" if column.is_bus else "one value for each row"
        problem = f"{quoted(name)} has the shape {array.shape}, but {column.name} takes {wanted}"
        raise Problem("column-count", problem, "reshape or transpose it, with the rows along the first axis")
    matrix, is_text = array.reshape(len(array), -1), array.dtype.kind in "US"
    groups: dict[tuple[Domain, ValueReader | None], list[int]] = {}
    elements = [pair for pair in zip(port.elements, port.domains, strict=True) if column.name in (port.name, pair[0])]
    for position, (element, domain) in enumerate(elements):
        reader = ValueReader.of(port, element) if is_text else None
        groups.setdefault((REAL if column.is_output else domain, reader), []).append(position)
    for (domain, reader), positions in groups.items():
        check_deadline()
        try:
            values = _values(matrix[:, as_index(positions)], domain, reader, column.name)
        except _BadValue as bad:
            index = (bad.row, *np.unravel_index(positions[bad.element], array.shape[1:]))
            where = f"{name}[{', '.join(map(str, index))}], in row {bad.row + 1}"
            errors.add(bad.row + 1, Problem(bad.problem.code, f"{where}: {bad.problem.problem}", bad.problem.remedy))
        else:
            yield as_index([column.span[position] for position in positions]), values


def _values(cells: Array, domain: Domain, reader: ValueReader | None, signal: str) -> Scaled:
    def outside(value: object) -> Problem:
        problem = f"{value!s} is outside the domain of {signal} ({domain})"
        return Problem("outside-domain", problem, "change the value, or the `domain`")

    def member(value: Any) -> Number:
        if not domain.holds(number := domain.meant_by(value)):
            raise outside(value)
        return number

    is_float = cells.dtype.kind == "f"
    if is_float and (is_bad := ~np.isfinite(cells)).any():
        raise _BadValue(is_bad, Problem("bad-cell", f"{cells[is_bad][0]} is not a finite number", "drop that row"))
    if reader:
        texts = np.char.decode(cells, "utf-8", "replace") if cells.dtype.kind == "S" else cells
        values = _each_distinct(texts, lambda text: reader.number(text, signal))
    elif is_float and not domain.is_real and (np.rint(cells) != cells).any():
        values = _each_distinct(cells, member)
    else:
        values = scaled_from_floats(cells)
        values = values._replace(numerators=narrowed(values.numerators))
    is_bad = ~domain.holds_each(values)
    if is_float and domain.is_real and is_bad.any():
        # A float that is just outside stands for the bound that it rounds from.
        pieces: list[tuple[Any, Scaled]] = [(slice(None), values)]
        for bound in domain.bounds:
            if bound is not None and (is_bound := is_bad & (cells == rounded_to(cells.dtype.type, bound))).any():
                pieces.append((is_bound, Scaled.of([[bound]]).take(np.array(0))))
                is_bad = is_bad & ~is_bound
        values = assembled(cells.shape, pieces)
    if is_bad.any():
        raise _BadValue(is_bad, outside(cells[is_bad][0]))
    return values


def _each_distinct(cells: Array, read: Callable[[Any], Number]) -> Scaled:
    distinct, numbers = np.unique(cells), []
    for value in distinct:
        check_deadline()
        try:
            numbers.append(read(value))
        except Problem as problem:
            raise _BadValue(cells == value, problem) from None
    numerators, denominator = Scaled.of([numbers])
    return Scaled(narrowed(numerators[0])[np.searchsorted(distinct, cells)], denominator)
