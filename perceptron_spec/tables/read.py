"""Reading a truth table from a file, a block of text or a list of rows."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice

from perceptron_spec.base.diagnostics import Location
from perceptron_spec.base.file_kinds import is_npz
from perceptron_spec.model.ports import Port
from perceptron_spec.model.table import Table
from perceptron_spec.tables.cells import CellGrid
from perceptron_spec.tables.columns import Column, Signals
from perceptron_spec.tables.comment_header import header_of_signals
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.header import open_table
from perceptron_spec.tables.listed import Cell, Row, read_listed
from perceptron_spec.tables.options import TableOptions
from perceptron_spec.tables.overlap import check_overlap
from perceptron_spec.tables.rows import read_rows, whole_table
from perceptron_spec.tables.text import TextBlock, file_blocks, text_blocks
from perceptron_spec.tables.values import value_test

__all__ = ["SUFFIXES", "Cell", "Row", "TableOptions", "table_from_bytes", "table_from_rows", "table_from_text"]

SUFFIXES = (".csv", ".tsv", ".txt", ".md", ".cmp", ".pla", ".npz")

_REAL_LINE = re.compile(r"^[ \t]*([^#\s].*)", re.MULTILINE)
_PLA_DIRECTIVE = re.compile(r"\.(i|o|ilb|ob|p|type|mv|phase|model|name)\s")


def table_from_bytes(
    data: bytes, path: str, inputs: Sequence[Port], outputs: Sequence[Port], options: TableOptions
) -> Table:
    errors = Errors(Location(path), "spec file")
    if is_npz(path):
        from perceptron_spec.tables.npz import read_npz_table

        table = read_npz_table(data, Signals(inputs, outputs, options, errors))
        return _finished(table, inputs, outputs, options, errors)
    return _table(file_blocks(io.BytesIO(data), path, options.encoding), errors, inputs, outputs, options)


def table_from_text(
    text: str, location: Location, inputs: Sequence[Port], outputs: Sequence[Port], options: TableOptions
) -> Table:
    """`location` is that of the text's first line."""
    location = location._replace(column=1)
    return _table(text_blocks(text, location), Errors(location, "spec text"), inputs, outputs, options)


def table_from_rows(
    rows: Sequence[tuple[Location, Row]],
    location: Location,
    inputs: Sequence[Port],
    outputs: Sequence[Port],
    options: TableOptions,
) -> Table:
    """Rows of source text. A cell that is a list holds a bus's elements, and the first row may be a header."""
    errors = Errors(location, "spec text")
    table = read_listed(rows, Signals(inputs, outputs, options, errors))
    return _finished(table, inputs, outputs, options, errors)


def peek_for_pla(blocks: Iterator[TextBlock], path: str) -> tuple[bool, Iterator[TextBlock]]:
    """Whether the text is a PLA, and its blocks again."""
    seen, opening = [], []
    for block in blocks:
        seen.append(block)
        # Espresso allows one line of title above the directives.
        if opening := [match[1] for match in islice(_REAL_LINE.finditer(block.text), 2)]:
            break
    is_pla = path.lower().endswith(".pla") or any(map(_PLA_DIRECTIVE.match, opening))
    return is_pla, chain(seen, blocks)


def open_columns(
    blocks: Iterator[TextBlock], signals: Signals, inputs_only: bool = False
) -> tuple[Sequence[Column | None], Iterator[CellGrid]]:
    """What each column of a table in rows and columns holds, and its cells."""
    fewest_cells = min(2, len(signals.inputs) if inputs_only else len(signals.inputs) + 1)
    is_cell = value_test((*signals.inputs, *signals.outputs))
    choose = partial(header_of_signals, signals, inputs_only)
    opening = open_table(blocks, signals.errors, choose, signals.known, fewest_cells, is_cell)
    layout, line = opening.layout(keep_empty=signals.is_ignored("")), opening.first.number
    columns: Sequence[Column | None]
    if opening.has_header:
        columns = signals.by_name([opening.first.cells[field] for field in layout.used], line)
    else:
        columns = signals.by_position(len(layout.used), line, inputs_only)
    signals.require(columns, line, inputs_only)
    if inputs_only:
        columns = [None if column is None or column.is_output else column for column in columns]
    unread = tuple(field for field, column in zip(layout.used, columns, strict=True) if column is None)
    return columns, opening.grids(layout._replace(unread=unread, is_cell=is_cell), signals.errors)


def _table(
    blocks: Iterator[TextBlock], errors: Errors, inputs: Sequence[Port], outputs: Sequence[Port], options: TableOptions
) -> Table:
    is_pla, blocks = peek_for_pla(blocks, errors.location.path)
    if is_pla:
        from perceptron_spec.tables.pla import parse_pla, table_from_pla

        pla = parse_pla(blocks, errors)
        table = table_from_pla(pla, inputs, outputs, options, errors)
        if "f" not in pla.type or "r" not in pla.type:
            return table  # Its cubes all give the same value, so none can disagree.
    else:
        columns, grids = open_columns(blocks, Signals(inputs, outputs, options, errors))
        table = whole_table(read_rows(grids, columns, inputs, outputs, errors), errors)
    return _finished(table, inputs, outputs, options, errors)


def _finished(
    table: Table, inputs: Sequence[Port], outputs: Sequence[Port], options: TableOptions, errors: Errors
) -> Table:
    if not options.allow_conflicts:
        check_overlap(table, inputs, outputs, errors)
    return table if options.unlisted is None else table._replace(unlisted=options.unlisted)
