"""A table given as a list of rows, each a list of cells or a mapping from name to cell."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np

from perceptron_spec.base.diagnostics import Location, Problem, counted, listing
from perceptron_spec.base.numbers import plain_text
from perceptron_spec.model.ports import element_names
from perceptron_spec.model.table import Table
from perceptron_spec.tables.cells import CellGrid, Cells
from perceptron_spec.tables.columns import Signals
from perceptron_spec.tables.header import names_columns
from perceptron_spec.tables.rows import read_rows, whole_table
from perceptron_spec.tables.values import value_test

Cell: TypeAlias = "str | Sequence[Cell]"
Row: TypeAlias = Sequence[Cell] | Mapping[str, Cell]


def read_listed(rows: Sequence[tuple[Location, Row]], signals: Signals) -> Table:
    errors = signals.errors
    header = _header_of(rows[0][1], signals) if rows else ()
    # Rows are read together where they have the same names, or no names and the same length.
    groups: dict[tuple[tuple[str, ...], int], list[int]] = {}
    for position in range(bool(header), len(rows)):
        row = rows[position][1]
        groups.setdefault((tuple(sorted(row)) if isinstance(row, Mapping) else header, len(row)), []).append(position)
    pieces: list[Table] = []
    for (names, length), positions in groups.items():
        lines = np.array([rows[position][0].line for position in positions], np.intp)
        if names and len(names) != length:
            problem = f"this row has {counted(length, 'cell')}, but the header has {len(names)}"
            raise errors.fatal(lines[0], Problem("row-length", problem, "give each column one cell"))
        columns = signals.by_name(names, lines[0]) if names else signals.by_position(length, lines[0])
        signals.require(columns, lines[0])
        texts = [_cell_text(cell) for position in positions for cell in _in_order(rows[position][1], names)]
        pieces += read_rows(
            [CellGrid(Cells.of(texts, length), lines)], columns, signals.inputs, signals.outputs, errors
        )
    _check_same_outputs(pieces, signals)
    return whole_table(pieces, errors).take(np.argsort(list(chain.from_iterable(groups.values()))))


def _header_of(row: Row, signals: Signals) -> tuple[str, ...]:
    names = () if isinstance(row, Mapping) else tuple(map(_cell_text, row))
    is_value = value_test([*signals.inputs, *signals.outputs])
    return names if names_columns(names, signals.known) or not any(map(is_value, names)) else ()


def _in_order(row: Row, names: tuple[str, ...]) -> Sequence[Cell]:
    return [row[name] for name in names] if isinstance(row, Mapping) else row


def _cell_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return plain_text(cell).strip()
    return f"[{', '.join(map(_cell_text, cell))}]"


def _check_same_outputs(pieces: list[Table], signals: Signals) -> None:
    anywhere = np.any([piece.has_column for piece in pieces], axis=0)
    for piece in pieces:
        if (missing := anywhere & ~piece.has_column).any():
            problem = f"this row has no {listing(np.array(element_names(signals.outputs))[missing])}, as other rows do"
            signals.errors.add(piece.lines[0], Problem("empty-cell", problem, "write - to leave it unchecked"))
