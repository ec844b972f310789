"""Splitting a block in which every line is a plain row, with numpy.

This is only a quicker way to what `Layout` gives line by line. At anything unusual it gives up, and leaves the
block to that. It finds quotes itself, since `csv.reader` makes reading a quoted table ten times slower.
"""

import numpy as np

from perceptron_spec.model.exact import Array
from perceptron_spec.tables.cells import MARGIN, CellGrid, Cells, buffer_of
from perceptron_spec.tables.text import TextBlock

_SMALLEST_BLOCK = 2000
_MOST_PADDING = 40
_NEWLINE, _SPACE, _QUOTE = b'\n "'


def split_regular(
    block: TextBlock, separator: str, fields: int, used: tuple[int, ...], unread: tuple[int, ...]
) -> CellGrid | None:
    """The `used` fields of each line. The `unread` ones among them may hold any text."""
    if len(block.text) < _SMALLEST_BLOCK:
        return None
    data = buffer_of(block.text)
    is_newline = data[:-2] == _NEWLINE
    lines = np.arange(block.line, block.line + np.count_nonzero(is_newline))
    is_blank = is_newline[1:] & is_newline[:-1]
    is_blank[MARGIN - 1] = is_newline[MARGIN]
    if is_blank.any():
        lines = lines[~is_blank[np.flatnonzero(is_newline[1:])]]
        data = np.delete(data, np.flatnonzero(is_blank) + 1)
    if not len(lines):
        return None
    unusual = _unusual_offsets(block.text, data, separator)
    if separator == ";" and "," in block.text:
        data = data + (data == ord(",")).view(np.uint8) * np.uint8(ord(".") - ord(","))
    if separator in " |":
        cells = None if len(unusual) else _split_spaced(data, len(used))
        if cells is not None and separator == "|" and not _lies_between_bars(cells, fields, used):
            cells = None
    else:
        cells = _split_separated(data, ord(separator), fields, has_quotes='"' in block.text)
        if cells is not None and not _lie_within(unusual, cells, unread):
            cells = None
        if cells is not None and (" " in block.text or '"' in block.text):
            cells = _unwrapped(cells, unread)
        if cells is not None and len(used) < fields:
            cells = None if np.delete(cells.lengths, used, axis=1).any() else cells.take((slice(None), list(used)))
    if cells is None:
        return None
    may_be_drawn = _may_be_drawn(cells.take((slice(None), 0)))
    return None if _may_be_drawn(cells.take(may_be_drawn)).all(axis=1).any() else CellGrid(cells, lines)


def _unusual_offsets(text: str, data: Array, separator: str) -> Array:
    """Where there is a comment, a list, emphasis, a control character or anything beyond ASCII."""
    unusual = (data.view(np.int8) < _SPACE) & (data != _NEWLINE)
    if separator not in ",;" and "\t" in text:
        unusual &= data != ord("\t")
    point_among_commas = "." if separator == ";" and "," in text else ""
    for letter in "#[`$" + point_among_commas + ('"*' if separator in " |" else "|"):
        if letter in text:
            unusual |= data == ord(letter)
    return np.flatnonzero(unusual)


def _lie_within(offsets: Array, cells: Cells, fields: tuple[int, ...]) -> bool:
    """Whether every byte offset is in one of those fields, and no line starts as a comment."""
    if not len(offsets):
        return True
    found = np.searchsorted(cells.ends.ravel(), offsets) % cells.ends.shape[1]
    return bool(np.isin(found, fields).all()) and ord("#") not in cells.data[offsets[found == 0]]


def _may_be_drawn(cells: Cells) -> Array:
    """Whether each cell could be part of a rule, or of an empty row."""
    last = cells.byte(-1)
    drawn: Array = (last < ord("0")) | ((last > ord("9")) & (last < ord("A"))) | (last == ord("_")) | (last > ord("z"))
    return drawn


def _split_separated(data: Array, separator: int, fields: int, has_quotes: bool = False) -> Cells | None:
    is_newline, is_separator = data[:-2] == _NEWLINE, data[:-2] == separator
    rows = np.count_nonzero(is_newline)
    if has_quotes and np.count_nonzero(is_separator) > rows * (fields - 1):
        is_separator &= ~np.logical_xor.accumulate(data[:-2] == _QUOTE)
    ends = np.flatnonzero(is_newline | is_separator)
    if len(ends) != fields * rows or not is_newline[ends[fields - 1 :: fields]].all():
        return None
    lengths = np.empty_like(ends)
    np.subtract(ends[1:], ends[:-1], out=lengths[1:])
    lengths -= 1
    lengths[0] = ends[0] - MARGIN
    return Cells(data, ends.reshape(-1, fields), lengths.reshape(-1, fields))


def _unwrapped(cells: Cells, unread: tuple[int, ...]) -> Cells | None:
    """The cells without the spaces and quotes around them."""
    cells = _trimmed(cells)
    is_quote = cells.data == _QUOTE
    if is_quote.any():
        is_quoted = (cells.byte(0) == _QUOTE) & (cells.byte(-1) == _QUOTE) & (cells.lengths > 1)
        if 2 * np.count_nonzero(is_quoted) != np.count_nonzero(is_quote):
            # The other quotes must be doubled ones, inside quoted cells that are not read.
            is_quote[cells.ends[is_quoted] - 1] = is_quote[(cells.ends - cells.lengths)[is_quoted]] = False
            inner = np.flatnonzero(is_quote)
            doubled = len(inner) % 2 == 0 and (inner[::2] + 1 == inner[1::2]).all()
            inside = is_quoted.ravel()[np.searchsorted(cells.ends.ravel(), inner)].all()
            if not (doubled and inside and _lie_within(inner, cells, unread)):
                return None
        cells = _trimmed(cells.shortened(is_quoted, is_quoted))
    return None if _padding(cells) else cells


def _padding(cells: Cells) -> tuple[Array, Array] | None:
    """Which cells start with a space, and which end with one."""
    if _SPACE not in cells.data[MARGIN:]:
        return None
    front = (cells.byte(0) == _SPACE) & (cells.lengths > 0)
    back = (cells.byte(-1) == _SPACE) & (cells.lengths > front)
    return (front, back) if front.any() or back.any() else None


def _trimmed(cells: Cells) -> Cells:
    for _ in range(_MOST_PADDING):
        if not (padding := _padding(cells)):
            break
        cells = cells.shortened(*padding)
    return cells


def _split_spaced(data: Array, columns: int) -> Cells | None:
    in_cell = (data > _SPACE) & (data != ord("|"))
    edges = np.flatnonzero(in_cell[1:] != in_cell[:-1]) + 1
    newlines = np.flatnonzero(data[:-2] == _NEWLINE)
    if len(edges) != 2 * columns * len(newlines):
        return None
    starts, ends = edges[::2].reshape(-1, columns), edges[1::2].reshape(-1, columns)
    if (ends[:, -1] > newlines).any() or (starts[1:, 0] < newlines[:-1]).any():
        return None
    return Cells(data, np.ascontiguousarray(ends), ends - starts)


def _lies_between_bars(cells: Cells, fields: int, used: tuple[int, ...]) -> bool:
    """Whether each cell is alone in the field where the header has it."""
    between = _split_separated(cells.data, ord("|"), fields)
    if between is None:
        return False
    between = between.take((slice(None), list(used)))
    return bool(((cells.ends <= between.ends) & (cells.ends > between.ends - between.lengths)).all())
