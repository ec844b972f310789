"""Splitting a block in which every line is a plain row, with numpy.

This is only a quicker way to what `Layout` gives line by line. At anything unusual it gives up, and leaves the
block to that.
"""

import numpy as np

from perceptron_spec.model.exact import Array
from perceptron_spec.tables.cells import MARGIN, Cells, buffer_of

_SMALLEST_BLOCK = 2000
_MOST_PADDING = 40
_NEWLINE, _SPACE, _QUOTE = b'\n "'


def split_regular(text: str, separator: str | None, fields: int, used: tuple[int, ...]) -> Cells | None:
    """The used fields of each line. With no separator, cells lie between white space and bars."""
    unusual = "#[`$" + {None: '"*', "|": '"*'}.get(separator, "|")
    if len(text) < _SMALLEST_BLOCK or not text.isascii() or any(letter in text for letter in unusual):
        return None
    if separator == ";":
        text = text.replace(",", ".")
    data = buffer_of(text)
    if separator is None or separator == "|":
        cells = _split_spaced(data, len(used))
        if cells is not None and separator and not _lies_between_bars(cells, fields, used):
            cells = None
    else:
        cells = _split_separated(data, ord(separator), fields)
        if cells is not None and (" " in text or '"' in text):
            cells = _unwrapped(cells)
        if cells is not None and len(used) < fields:
            cells = None if np.delete(cells.lengths, used, axis=1).any() else cells.take((slice(None), list(used)))
    if cells is None or not cells.lengths[:, 0].all() or _has_other_white_space(data, separator):
        return None
    may_be_rule = _ends_as_rule(cells.take((slice(None), 0)))
    return None if may_be_rule.any() and _ends_as_rule(cells.take(may_be_rule)).all(axis=1).any() else cells


def _ends_as_rule(cells: Cells) -> Array:
    last = cells.byte(-1)
    drawn: Array = (last < ord("0")) | (last == ord(":")) | (last == ord("=")) | (last == ord("_")) | (last > ord("z"))
    return drawn


def _has_other_white_space(data: Array, separator: str | None) -> bool:
    controls = (data < _SPACE) & (data != _NEWLINE)
    return bool((controls if separator in (",", ";") else controls & (data != ord("\t"))).any())


def _split_separated(data: Array, separator: int, fields: int) -> Cells | None:
    is_newline = data[:-2] == _NEWLINE
    ends = np.flatnonzero(is_newline | (data[:-2] == separator))
    if len(ends) != fields * np.count_nonzero(is_newline) or not is_newline[ends[fields - 1 :: fields]].all():
        return None
    lengths = np.empty_like(ends)
    np.subtract(ends[1:], ends[:-1], out=lengths[1:])
    lengths -= 1
    lengths[0] = ends[0] - MARGIN
    return Cells(data, ends.reshape(-1, fields), lengths.reshape(-1, fields))


def _unwrapped(cells: Cells) -> Cells | None:
    """The cells without the spaces and quotes around them."""
    if (cells.data[MARGIN:] == _SPACE).any():
        for _ in range(_MOST_PADDING):
            front = (cells.byte(0) == _SPACE) & (cells.lengths > 0)
            back = (cells.byte(-1) == _SPACE) & (cells.lengths > front)
            if not front.any() and not back.any():
                break
            cells = cells.shortened(front, back)
        else:
            return None
    quotes = np.count_nonzero(cells.data == _QUOTE)
    if not quotes:
        return cells
    is_quoted = (cells.byte(0) == _QUOTE) & (cells.byte(-1) == _QUOTE) & (cells.lengths > 1)
    cells = cells.shortened(is_quoted, is_quoted)
    padded = (cells.data[MARGIN:] == _SPACE).any() and ((cells.byte(0) == _SPACE) | (cells.byte(-1) == _SPACE)).any()
    return cells if 2 * np.count_nonzero(is_quoted) == quotes and not padded else None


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
