"""Reading a truth table from a file, a block of text or a list of rows."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np

from perceptron_spec.diagnostics import Location, Problem, listing
from perceptron_spec.model.ports import Port, element_names
from perceptron_spec.model.table import Table
from perceptron_spec.numbers import plain_text
from perceptron_spec.tables.cells import Cells, Grid
from perceptron_spec.tables.columns import Column, Signals
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.header import names_columns, open_table
from perceptron_spec.tables.options import TableOptions
from perceptron_spec.tables.overlap import check_overlap
from perceptron_spec.tables.rows import read_rows, whole_table
from perceptron_spec.tables.text import Block, file_blocks, text_blocks
from perceptron_spec.tables.values import is_value

__all__ = ["SUFFIXES", "Cell", "Row", "TableOptions", "table_from_bytes", "table_from_rows", "table_from_text"]

SUFFIXES = (".csv", ".tsv", ".txt", ".md", ".cmp", ".pla")

Cell: TypeAlias = "str | Sequence[Cell]"
Row: TypeAlias = Sequence[Cell] | Mapping[str, Cell]

_FIRST_REAL_LINE = re.compile(r"^[ \t]*([^#\s].*)", re.MULTILINE)
_PLA_DIRECTIVE = re.compile(r"\.(i|o|ilb|ob|p|type|mv|phase|model|name)\s")


def table_from_bytes(
    data: bytes, path: str, inputs: Sequence[Port], outputs: Sequence[Port], options: TableOptions
) -> Table:
    blocks = file_blocks(io.BytesIO(data), path, options.encoding)
    return _table(blocks, Errors(Location(path)), inputs, outputs, options)


def table_from_text(
    text: str, location: Location, inputs: Sequence[Port], outputs: Sequence[Port], options: TableOptions
) -> Table:
    """`location` is that of the text's first line."""
    return _table(text_blocks(text, location), Errors(location), inputs, outputs, options)


def table_from_rows(
    rows: Sequence[tuple[Location, Row]],
    location: Location,
    inputs: Sequence[Port],
    outputs: Sequence[Port],
    options: TableOptions,
) -> Table:
    """Rows of source text. A cell that is a list holds a bus's elements, and the first row may be a header."""
    errors = Errors(location)
    signals = Signals(inputs, outputs, options, errors)
    header = _header_of(rows[0][1], signals) if rows else None
    # Rows are read together where they have the same keys, or the same length.
    groups: dict[tuple[str, ...] | int, list[int]] = {}
    for position in range(bool(header), len(rows)):
        row = rows[position][1]
        key = (
            tuple(sorted(row))
            if isinstance(row, Mapping)
            else header
            if header and len(row) == len(header)
            else len(row)
        )
        groups.setdefault(key, []).append(position)
    pieces: list[Table] = []
    for key, positions in groups.items():
        lines = np.array([rows[position][0].line for position in positions], np.intp)
        if header and isinstance(key, int):
            problem = Problem(
                "row-length", f"this row has {key} cells, but the header has {len(header)}", "make them match"
            )
            raise errors.fatal(lines[0], problem)
        columns = (
            signals.by_position([None] * key, lines[0]) if isinstance(key, int) else signals.by_name(key, lines[0])
        )
        signals.require(columns, lines[0])
        texts = [_cell_text(cell) for position in positions for cell in _in_order(rows[position][1], key)]
        pieces += read_rows([Grid(Cells.of(texts, len(columns)), lines)], columns, inputs, outputs, errors)
    _check_same_outputs(pieces, outputs, errors)
    table = whole_table(pieces, errors).take(np.argsort(list(chain.from_iterable(groups.values()))))
    return _finished(table, inputs, outputs, options, errors)


def peek_for_pla(blocks: Iterator[Block], path: str) -> tuple[bool, Iterator[Block]]:
    """Whether the text is a PLA, and its blocks again."""
    seen, first = [], None
    for block in blocks:
        seen.append(block)
        if first := _FIRST_REAL_LINE.search(block.text):
            break
    is_pla = path.lower().endswith(".pla") or bool(first and _PLA_DIRECTIVE.match(first[1]))
    return is_pla, chain(seen, blocks)


def open_columns(
    blocks: Iterator[Block], signals: Signals, options: TableOptions, inputs_only: bool = False
) -> tuple[list[Column | None], Iterator[Grid]]:
    """What each column of a table in rows and columns holds, and its cells."""
    fewest_cells = min(2, len(signals.inputs) + (not inputs_only))
    opening = open_table(blocks, signals.errors, None if options.by_position else signals.known, fewest_cells)
    layout, line = opening.layout(keep_empty=signals.is_ignored("")), opening.first.number
    headers = [opening.first.cells[field] if opening.has_header else None for field in layout.used]
    if opening.has_header and not options.by_position:
        columns = signals.by_name([header or "" for header in headers], line)
    else:
        columns = signals.by_position(headers, line, inputs_only)
    signals.require(columns, line, inputs_only)
    if inputs_only:
        columns = [None if column is None or column.is_output else column for column in columns]
    unread = tuple(field for field, column in zip(layout.used, columns, strict=True) if column is None)
    return columns, opening.grids(layout._replace(unread=unread), signals.errors)


def _table(
    blocks: Iterator[Block], errors: Errors, inputs: Sequence[Port], outputs: Sequence[Port], options: TableOptions
) -> Table:
    is_pla, blocks = peek_for_pla(blocks, errors.location.path)
    if is_pla:
        from perceptron_spec.tables.pla import parse_pla, table_from_pla

        pla = parse_pla(blocks, errors)
        table = table_from_pla(pla, inputs, outputs, options, errors)
        if "f" not in pla.type or "r" not in pla.type:
            return table  # Its cubes all give the same value, so none can disagree.
    else:
        columns, grids = open_columns(blocks, Signals(inputs, outputs, options, errors), options)
        table = whole_table(read_rows(grids, columns, inputs, outputs, errors), errors)
    return _finished(table, inputs, outputs, options, errors)


def _finished(
    table: Table, inputs: Sequence[Port], outputs: Sequence[Port], options: TableOptions, errors: Errors
) -> Table:
    if not options.allow_conflicts:
        check_overlap(table, inputs, outputs, errors)
    return table if options.unlisted is None else table._replace(unlisted=options.unlisted)


def _header_of(row: Row, signals: Signals) -> tuple[str, ...] | None:
    names = () if isinstance(row, Mapping) else tuple(map(_cell_text, row))
    return names if names_columns(names, signals.known) or not any(map(is_value, names)) else None


def _in_order(row: Row, key: tuple[str, ...] | int) -> Sequence[Cell]:
    if isinstance(row, Mapping):
        assert not isinstance(key, int)
        return [row[name] for name in key]
    return row


def _cell_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return plain_text(cell).strip().replace("\0", "\ufffd")
    return f"[{', '.join(map(_cell_text, cell))}]"


def _check_same_outputs(pieces: list[Table], outputs: Sequence[Port], errors: Errors) -> None:
    anywhere = np.any([piece.has_column for piece in pieces], axis=0)
    for piece in pieces:
        if (anywhere & ~piece.has_column).any():
            names = listing(np.array(element_names(outputs))[anywhere & ~piece.has_column])
            problem = Problem(
                "empty-cell", f"this row has no {names}, as other rows do", "write - to leave it unchecked"
            )
            errors.add(piece.lines[0], problem)
