"""Writing rows as aligned text, CSV, TSV, Markdown or a PLA, in forms that read back unchanged."""

import io
from collections.abc import Iterable, Sequence
from itertools import chain, compress, islice, pairwise
from typing import BinaryIO, NamedTuple

import numpy as np

from perceptron_spec.diagnostics import Problem, did_you_mean, quoted
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.model.ports import BINARY, Port, element_names, spans
from perceptron_spec.model.table import FREE, GIVEN, SILENT, Table
from perceptron_spec.numbers import format_number
from perceptron_spec.tables.spelling import bit_letters, hexadecimal_letters, number_letters, unsigned_letters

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


class _Field(NamedTuple):
    header: str
    side: int
    """0 for the inputs, 1 for the outputs."""
    span: slice
    is_word: bool
    width: int
    """The room that its cells are known to need."""


Rows = tuple[tuple[Scaled, Scaled], tuple[Array | None, Array | None]]
"""Inputs and outputs, and which of each are wildcards."""


def write_rows(
    stream: BinaryIO,
    format: str,
    inputs: Sequence[Port],
    outputs: Sequence[Port],
    chunks: Iterable[tuple[Scaled, Scaled]],
) -> None:
    """Write chunks of (input rows, output rows) as they arrive."""
    if format not in FORMATS:
        raise Problem("unknown-format", f"{quoted(format)} is not a table format", did_you_mean(format, FORMATS))
    if format == "pla":
        for port in inputs:
            if not BINARY.covers(port.domain):
                raise _not_for_pla(port.name)
        names = element_names(inputs), element_names(outputs)
        cubes = ((_pla_letters(chunk[0], names[0]), _pla_letters(chunk[1], names[1])) for chunk in chunks)
        _write_pla(stream, "fr", names, cubes)
    else:
        fields = _fields(inputs, 0, format) + _fields(outputs, 1, format)
        _write_grid(stream, format, fields, ((chunk, (None, None)) for chunk in chunks))


def table_to_text(table: Table, inputs: Sequence[Port], outputs: Sequence[Port]) -> str:
    """Text that `table_from_text` reads back with the same meaning, given the same `unlisted`."""
    stream = io.BytesIO()
    says = table.says[:, table.has_column]
    only_a_pla_can_say_it = (says == SILENT).any() or (table.free_wins and (says == FREE).any()) or not table.row_count
    if only_a_pla_can_say_it:
        _write_cubes(stream, table, inputs, outputs)
    else:
        fields = _fields(inputs, 0, "text", table.wild) + _fields(outputs, 1, "text", None, table)
        _write_grid(stream, "text", fields, [((table.inputs, table.outputs), (table.wild, table.says != GIVEN))])
    lines = stream.getvalue().decode().splitlines()
    # A row of nothing but wildcards would look like a rule.
    return "".join((line.rstrip() if line.strip("-| ") else line.rstrip().replace("-", "x")) + "\n" for line in lines)


def _fields(
    ports: Sequence[Port], side: int, format: str, wild: Array | None = None, table: Table | None = None
) -> list[_Field]:
    fields = []
    for port, span in spans(ports):
        present = [True] * port.width if table is None else table.has_column[span].tolist()
        holds_bits = table is None or np.isin(table.outputs.numerators[:, span], (0, table.outputs.denominator)).all()
        if port.is_word and all(present) and holds_bits:
            open_cells = wild if table is None else table.says != GIVEN
            # `-1` on two bits could be minus one.
            suffix = ":bin" if port.width == 2 and open_cells is not None and open_cells[:, span].any() else ""
            if not _STYLES[format].aligned and port.width > 1:
                suffix = ":dec" if port.width <= _SPREADSHEET_BITS else ""
            fields.append(_Field(port.name + suffix, side, span, True, port.width))
            continue
        ends = () if port.domain.is_real else (port.domain.value(0), port.domain.value(-1))
        width = max((len(format_number(end)) for end in ends), default=1)
        for place, name, is_present in zip(range(span.start, span.stop), port.elements, present, strict=True):
            if is_present:
                fields.append(_Field(name, side, slice(place, place + 1), False, width))
    return fields


def _letters(field: _Field, values: Scaled, wild: Array | None, aligned: bool) -> Array:
    """The field's cells, shape (letters, rows), padded with zero bytes."""
    numerators = values.numerators[:, field.span]
    open_cells = None if wild is None else wild[:, field.span]
    if not field.is_word:
        return number_letters(
            Scaled(numerators[:, 0], values.denominator), None if open_cells is None else open_cells[:, 0]
        )
    bits = numerators != 0
    if aligned:
        return bit_letters(bits, open_cells)
    return unsigned_letters(bits) if field.width <= _SPREADSHEET_BITS else hexadecimal_letters(bits)


def _write_grid(stream: BinaryIO, format: str, fields: list[_Field], chunks: Iterable[Rows]) -> None:
    style = _STYLES[format]
    gaps = [style.divider if before.side != after.side else style.between for before, after in pairwise(fields)]
    gaps.append(style.end)
    widths = [max(len(field.header), field.width, 3 if format == "markdown" else 1) * style.aligned for field in fields]
    started = False
    for values, wild in chunks:
        step = max(_CELLS_AT_ONCE // len(fields), 1024)
        for start in range(0, len(values[1].numerators), step):
            rows = slice(start, start + step)
            masks = [None if mask is None else mask[rows] for mask in wild]
            columns = [
                _letters(field, values[field.side].take(rows), masks[field.side], style.aligned) for field in fields
            ]
            if style.aligned:
                widths = [max(width, len(column)) for width, column in zip(widths, columns, strict=True)]
            if not started:
                stream.write(_header(format, fields, widths, gaps))
                started = True
            stream.write(_lines(style, columns, widths, gaps))
    if not started:
        stream.write(_header(format, fields, widths, gaps))


def _header(format: str, fields: list[_Field], widths: list[int], gaps: list[str]) -> bytes:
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


def _pla_letters(values: Scaled, names: Sequence[str]) -> Array:
    ones = values.numerators == values.denominator
    is_bit = ones | (values.numerators == 0)
    if not is_bit.all():
        raise _not_for_pla(names[int(is_bit.all(axis=0).argmin())])
    letters: Array = ones.view(np.uint8) + np.uint8(ord("0"))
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
