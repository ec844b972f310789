"""Writing rows as aligned text, CSV, TSV, Markdown or a PLA, in forms that read back unchanged."""

import io
from collections.abc import Iterable, Sequence
from itertools import chain, compress, islice, pairwise
from typing import BinaryIO, NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import Problem, did_you_mean, quoted
from perceptron_spec.base.numbers import format_number
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.model.ports import BINARY, Port, element_names, spans
from perceptron_spec.model.table import FREE, GIVEN, SILENT, Table
from perceptron_spec.tables.buses import Elements
from perceptron_spec.tables.formatting import (
    bit_letters,
    grid_letters,
    hexadecimal_letters,
    number_letters,
    unsigned_letters,
)

FORMATS = ("text", "csv", "tsv", "markdown", "pla")

_SPREADSHEET_BITS = 36
"""A spreadsheet rounds a number of more than 11 digits when it saves it, so wider buses are hexadecimal."""
_CELLS_AT_ONCE = 2**19


class _Style(NamedTuple):
    start: str
    between: str
    divider: str
    end: str
    aligned: bool


_STYLES = {
    "text": _Style("", " ", " | ", "\n", True),
    "markdown": _Style("| ", " | ", " | ", " |\n", True),
    "csv": _Style("", ",", ",", "\n", False),
    "tsv": _Style("", "\t", "\t", "\n", False),
}


class _WrittenColumn(NamedTuple):
    header: str
    side: int
    """0 for the inputs, 1 for the outputs."""
    span: slice
    is_word: bool
    width: int
    """The room that its cells are known to need."""
    grid_columns: int = 0
    """If a word is written as a list of its rows, how long each is."""


class Chunk(NamedTuple):
    inputs: Scaled
    outputs: Scaled
    free: Array | None = None
    """Where an output may be anything. Every chunk of a table has this, or none does."""


_Rows = tuple[Elements, Elements]
"""Inputs and outputs."""


def write_rows(
    stream: BinaryIO,
    format: str,
    inputs: Sequence[Port],
    outputs: Sequence[Port],
    chunks: Iterable[Chunk | tuple[Scaled, Scaled]],
) -> None:
    """Write chunks of rows as they arrive."""
    if format not in FORMATS:
        raise Problem("unknown-format", f"{quoted(format)} is not a table format", did_you_mean(format, FORMATS))
    arriving = (Chunk(*chunk) for chunk in chunks)
    if format == "pla":
        for port in inputs:
            if not BINARY.covers(port.domain):
                raise _not_for_pla(port.name)
        names = element_names(inputs), element_names(outputs)
        first = list(islice(arriving, 1))
        cubes = (
            (_pla_letters(given, names[0]), _pla_letters(computed, names[1], free))
            for given, computed, free in chain(first, arriving)
        )
        _write_pla(stream, "fdr" if first and first[0].free is not None else "fr", names, cubes)
    else:
        fields = _fields(inputs, 0, format) + _fields(outputs, 1, format)
        rows = ((Elements(given, None), Elements(computed, free)) for given, computed, free in arriving)
        _write_grid(stream, format, fields, rows)


def table_to_text(table: Table, inputs: Sequence[Port], outputs: Sequence[Port]) -> str:
    """Text that `table_from_text` reads back with the same meaning, given the same `unlisted`."""
    stream = io.BytesIO()
    says = table.says[:, table.has_column]
    only_a_pla_can_say_it = (says == SILENT).any() or (table.free_wins and (says == FREE).any()) or not table.row_count
    if only_a_pla_can_say_it:
        _write_cubes(stream, table, inputs, outputs)
    else:
        fields = _fields(inputs, 0, "text", table) + _fields(outputs, 1, "text", table)
        _write_grid(stream, "text", fields, [_rows_of(table)])
    lines = stream.getvalue().decode().splitlines()
    # A row of nothing but wildcards would look like a rule.
    return "".join((line.rstrip() if line.strip("-| ") else line.rstrip().replace("-", "x")) + "\n" for line in lines)


def _fields(ports: Sequence[Port], side: int, format: str, table: Table | None = None) -> list[_WrittenColumn]:
    """A field for each word that can be written whole, and for each other element that has a column."""
    values, wild = (None, None) if table is None else _rows_of(table)[side]
    has_column = table.has_column if table is not None and side else np.ones(len(element_names(ports)), bool)
    fields = []
    for port, span in spans(ports):
        holds_bits = values is None or np.isin(values.numerators[:, span], (0, values.denominator)).all()
        if port.is_word and port.is_grid and table is None and _STYLES[format].aligned:
            fields.append(_WrittenColumn(port.name, side, span, True, port.width, port.shape[1]))
            continue
        if port.is_word and has_column[span].all() and holds_bits:
            notation = _notation(port.width, format, wild is not None and bool(wild[:, span].any()))
            fields.append(_WrittenColumn(port.name + notation, side, span, True, port.width))
            continue
        ends = () if port.domain.is_real else (port.domain.value(0), port.domain.value(-1))
        width = max((len(format_number(end)) for end in ends), default=1)
        elements = compress(enumerate(port.elements, span.start), has_column[span])
        fields += [_WrittenColumn(name, side, slice(index, index + 1), False, width) for index, name in elements]
    return fields


def _notation(width: int, format: str, has_wildcards: bool) -> str:
    """What a word's header must add so that its cells have one reading."""
    if _STYLES[format].aligned:
        return ":bin" if width == 2 and has_wildcards else ""  # `-1` could be minus one.
    return ":dec" if 1 < width <= _SPREADSHEET_BITS else ""


def _rows_of(table: Table) -> _Rows:
    return Elements(table.inputs, table.wild), Elements(table.outputs, table.says != GIVEN)


def _letters(field: _WrittenColumn, elements: Elements, rows: slice, aligned: bool) -> Array:
    """The field's cells, shape (letters, rows), padded with zero bytes."""
    (numerators, denominator), wild = elements
    index = rows, field.span if field.is_word else field.span.start
    numerators, wild = numerators[index], None if wild is None else wild[index]
    if not field.is_word:
        return number_letters(Scaled(numerators, denominator), wild)
    bits = numerators != 0
    if field.grid_columns:
        return grid_letters(bits, field.grid_columns)
    if aligned:
        return bit_letters(bits, wild)
    return unsigned_letters(bits) if field.width <= _SPREADSHEET_BITS else hexadecimal_letters(bits)


def _write_grid(stream: BinaryIO, format: str, fields: list[_WrittenColumn], chunks: Iterable[_Rows]) -> None:
    style = _STYLES[format]
    gaps = [style.divider if before.side != after.side else style.between for before, after in pairwise(fields)]
    gaps.append(style.end)
    narrowest = 3 if format == "markdown" else 1
    widths = [max(len(field.header), field.width, narrowest) if style.aligned else 0 for field in fields]
    started = False
    for chunk in chunks:
        step = max(_CELLS_AT_ONCE // len(fields), 1024)
        for start in range(0, len(chunk[1].numbers.numerators), step):
            rows = slice(start, start + step)
            columns = [_letters(field, chunk[field.side], rows, style.aligned) for field in fields]
            if style.aligned:
                widths = [max(width, len(column)) for width, column in zip(widths, columns, strict=True)]
            if not started:
                stream.write(_header(format, fields, widths, gaps))
                started = True
            stream.write(_lines(style, columns, widths, gaps))
    if not started:
        stream.write(_header(format, fields, widths, gaps))


def _header(format: str, fields: list[_WrittenColumn], widths: list[int], gaps: list[str]) -> bytes:
    lines = [[field.header for field in fields]]
    if format == "markdown":
        lines.append(["-" * width for width in widths])
    if format == "text":
        widths = [*widths[:-1], 0]
    cells = (zip(line, widths, gaps, strict=True) for line in lines)
    return "".join(
        _STYLES[format].start + "".join(cell.ljust(width) + gap for cell, width, gap in line) for line in cells
    ).encode()


def _lines(style: _Style, columns: list[Array], widths: list[int], gaps: list[str]) -> bytes:
    """Every line starts as a copy of the padding and separators, and the cells are laid over it."""
    template, starts = style.start, []
    for position, (column, width, gap) in enumerate(zip(columns, widths, gaps, strict=True)):
        starts.append(len(template))
        ends_line = position == len(columns) - 1 and gap == "\n"
        template += "\0" * max(len(column), 0 if ends_line else width) + gap
    letters = np.repeat(np.frombuffer(template.encode(), np.uint8)[:, None], columns[0].shape[1], axis=1)
    for start, column in zip(starts, columns, strict=True):
        letters[start : start + len(column)] = column
    if style.aligned:
        padded = letters[: starts[-1] if style.end == "\n" else -1]
        np.maximum(padded, ord(" "), out=padded)
    data = letters.T.tobytes()
    return data if letters.all() else data.translate(None, b"\0")


def _not_for_pla(name: str) -> Problem:
    return Problem(
        "not-binary", f"a PLA holds only 0 and 1, but {name} takes other values", "write CSV or text instead"
    )


def _pla_letters(values: Scaled, names: Sequence[str], free: Array | None = None) -> Array:
    ones = values.numerators == values.denominator
    is_bit = ones | (values.numerators == 0)
    if not is_bit.all():
        raise _not_for_pla(names[int(is_bit.all(axis=0).argmin())])
    letters: Array = ones.view(np.uint8) + np.uint8(ord("0"))
    if free is not None:
        letters[free] = ord("-")
    return letters


def _write_cubes(stream: BinaryIO, table: Table, inputs: Sequence[Port], outputs: Sequence[Port]) -> None:
    input_names, output_names = element_names(inputs), element_names(outputs)
    given, expected = _pla_letters(table.inputs, input_names), _pla_letters(table.outputs, output_names)
    if table.wild is not None:
        given[table.wild] = ord("-")
    lists_zeros = ((table.says == GIVEN) & (expected == ord("0"))).any()
    kind = "fd" if table.unlisted == 0 and not lists_zeros else "fdr"
    expected[table.says == SILENT] = ord("0" if kind == "fd" else "~")
    expected[table.says == FREE] = ord("-")
    names = input_names, list(compress(output_names, table.has_column))
    _write_pla(stream, kind, names, [(given, expected[:, table.has_column])])


def _write_pla(
    stream: BinaryIO, kind: str, names: tuple[list[str], list[str]], cubes: Iterable[tuple[Array, Array]]
) -> None:
    inputs, outputs = names
    header = f".i {len(inputs)}\n.o {len(outputs)}\n.ilb {' '.join(inputs)}\n.ob {' '.join(outputs)}\n.type {kind}\n"
    # The first chunk is made before anything is written, so that a refusal leaves no half of a file.
    cubes = iter(cubes)
    first = list(islice(cubes, 1))
    stream.write(header.encode())
    for given, expected in chain(first, cubes):
        space, newline = (np.full((len(given), 1), letter, np.uint8) for letter in b" \n")
        stream.write(np.hstack([given, space, expected, newline]).tobytes())
    stream.write(b".e\n")
