"""Many cells' text, held as offsets in one buffer so that numpy can read them all at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from perceptron_spec.model.exact import Array

MARGIN = 64
"""Spaces before the first cell, so that a window ending at any cell lies within the buffer."""


def buffer_of(text: str) -> Array:
    """A zero byte stands for no letter in `Cells.letters`, so none may come from the text."""
    return np.frombuffer(b" " * MARGIN + text.encode(errors="replace").replace(b"\0", b"?") + b"\n\n", np.uint8)


class Cells(NamedTuple):
    """Each cell is the `lengths` bytes of `data` before `ends`. Those two arrays have the same shape."""

    data: Array
    ends: Array
    lengths: Array

    @classmethod
    def of(cls, texts: Sequence[str], columns: int | None = None) -> "Cells":
        joined = "".join(texts)
        sizes = map(len, texts) if joined.isascii() else (len(text.encode(errors="replace")) for text in texts)
        lengths = np.fromiter(sizes, np.intp, len(texts))
        shape = (-1,) if columns is None else (-1, columns)
        return cls(buffer_of(joined), (lengths.cumsum() + MARGIN).reshape(shape), lengths.reshape(shape))

    @property
    def size(self) -> int:
        return self.ends.size

    def take(self, index: Any) -> "Cells":
        return Cells(self.data, self.ends[index], self.lengths[index])

    def flat(self) -> "Cells":
        return Cells(self.data, self.ends.ravel(), self.lengths.ravel())

    def shortened(self, front: Array | int, back: Array | int = 0) -> "Cells":
        return Cells(self.data, self.ends - back, self.lengths - front - back)

    def byte(self, position: int) -> Array:
        """One byte of each cell, counted as Python does. It lies outside a cell that is too short."""
        found: Array = self.data.take(self.ends + position if position < 0 else self.ends - self.lengths + position)
        return found

    def text(self, index: Any) -> str:
        end = self.ends[index]
        return self.data[end - self.lengths[index] : end].tobytes().decode()

    def texts(self) -> list[str]:
        data = self.data.data
        bounds = zip(self.ends.ravel().tolist(), self.lengths.ravel().tolist(), strict=True)
        return [str(data[end - length : end], "utf-8") for end, length in bounds]

    def letters(self, count: int) -> Array:
        """The last `count` bytes of each cell, shape (count, cells), with zeros before a shorter cell."""
        size = -(-count // 8) * 8
        data, starts = self.data, self.ends - size
        if size > MARGIN:
            data, starts = np.concatenate([np.zeros(size, np.uint8), data]), self.ends
        windows: Array = np.ndarray(len(data) - size + 1, "<u8" if size == 8 else f"V{size}", data, strides=(1,))
        letters = np.ascontiguousarray(windows[starts].view(np.uint8).reshape(-1, size).T[size - count :])
        narrow = np.min_scalar_type(count)
        inside = np.arange(count, 0, -1, dtype=narrow)[:, None] <= np.minimum(self.lengths, count).astype(narrow)
        letters *= inside.view(np.uint8)
        return letters


class CellGrid(NamedTuple):
    """A run of rows: their cells, of shape (rows, columns) or (rows,), and each row's line."""

    cells: Cells
    lines: Array

    def take(self, rows: Any) -> "CellGrid":
        return CellGrid(self.cells.take(rows), self.lines[rows])

    def column(self, field: int) -> "CellGrid":
        return CellGrid(self.cells.take((slice(None), field)).flat(), self.lines)
