"""Sorting a network's answers into the few classes that a picture can colour."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import Problem, listing
from perceptron_spec.base.numbers import Number, ratio, simplest
from perceptron_spec.model.definition import Label
from perceptron_spec.model.exact import Array
from perceptron_spec.model.ports import BINARY, Port, element_names, pack_row
from perceptron_spec.render.chart import round_step
from perceptron_spec.render.plane import Grid
from perceptron_spec.render.text import number_text, shortened, value_text

MOST_CLASSES, _MOST_BANDS = 24, 8

Key = tuple[Number, ...]
"""What tells one class from another. Keys sort in the order in which they are listed."""


class Regions(NamedTuple):
    keys: list[Key]
    pixels: Array
    """For each pixel, its index in `keys`."""


class Classes:
    """One class for each answer."""

    note = ""

    def __init__(self, ports: Sequence[Port], labels: Mapping[str, Label]) -> None:
        self.ports, self.labels, self.names = ports, labels, element_names(ports)
        self._are_flags = len(self.names) > 1 and all(port.domain == BINARY for port in ports)

    def key(self, values: Sequence[Number]) -> Key:
        return tuple(values[::-1])

    def text(self, key: Key) -> str:
        values = key[::-1]
        if self._are_flags and set(values) <= {0, 1}:
            on = [self._name(name) for name, value in zip(self.names, values, strict=True) if value]
            return listing(on, 4) or "none"
        row = pack_row(self.ports, values)
        return listing((f"{shortened(name)} = {value_text(row[name], self.labels.get(name))}" for name in row), 4)

    def _name(self, name: str) -> str:
        return shortened(self.labels.get(name, Label()).text or name)

    def regions(self, grid: Grid) -> Regions:
        carried = np.concatenate([grid.layered.carried(rows) for rows in grid.pieces()], axis=1)
        scales = [grid.layered.network.integers.scales[signal] for signal in grid.layered.signals]
        found = _distinct(carried, grid.side)
        if self._are_flags:
            self.note = "Each class lists the outputs that are 1."
        return found._replace(keys=[self.key(list(map(ratio, map(int, key), scales))) for key in found.keys])


class Greatest(Classes):
    """Several scores, of which the greatest wins."""

    def key(self, values: Sequence[Number]) -> Key:
        return (values.index(max(values)) if values.count(max(values)) == 1 else len(values),)

    def text(self, key: Key) -> str:
        return f"{self._name(self.names[int(key[0])])} is greatest" if key[0] < len(self.names) else "a tie"

    def regions(self, grid: Grid) -> Regions:
        values = _floats(grid)
        is_tied = (values == values.max(axis=0)).sum(axis=0) > 1
        return _distinct(np.where(is_tied, len(values), values.argmax(axis=0))[None], grid.side)


class Bands(Classes):
    """One output with many values, rounded to a few."""

    step = Fraction(1)

    def key(self, values: Sequence[Number]) -> Key:
        return (simplest(math.floor(values[0] / self.step + Fraction(1, 2)) * self.step),)

    def text(self, key: Key) -> str:
        return f"{shortened(self.names[0])} ≈ {number_text(key[0])}"

    def regions(self, grid: Grid) -> Regions:
        values = _floats(grid)
        if not self.note:  # a second panel keeps the first one's bands
            low, high = Fraction(values.min()), Fraction(values.max())
            self.step = round_step(max(high - low, abs(high) / 1000) / _MOST_BANDS or 1)
            self.note = f"Values are rounded to the nearest {number_text(self.step)}."
        found = _distinct(np.floor(values / float(self.step) + 0.5), grid.side, 5 * MOST_CLASSES)
        return found._replace(keys=[(simplest(int(key[0]) * self.step),) for key in found.keys])


def _floats(grid: Grid) -> Array:
    pieces = []
    for rows in grid.pieces():
        pieces.append(np.empty((len(grid.layered.signals), len(rows.values))))
        grid.layered.values(rows, pieces[-1])
    values = np.concatenate(pieces, axis=1)
    if not np.isfinite(values).all() or 0 < abs(values).max() < 1e-290:
        raise out_of_range()
    return values


def out_of_range() -> Problem:
    return Problem("cannot-plot", "these values are too large, or too close together, to draw", "rescale them")


class TooManyClasses(Problem):
    def __init__(self) -> None:
        problem = f"the outputs take more than {MOST_CLASSES} different values in this plane"
        super().__init__("too-many-classes", problem, "choose one output, or one element of one, with --show")


def _distinct(columns: Array, side: int, most: int = MOST_CLASSES) -> Regions:
    """Each column is a pixel's. Only those that differ from the pixel before are looked at."""
    starts = np.flatnonzero(np.concatenate([[True], (columns[:, 1:] != columns[:, :-1]).any(axis=0)]))
    indices: dict[Key, int] = {}
    runs = [indices.setdefault(tuple(key), len(indices)) for key in columns[:, starts].T.tolist()]
    if len(indices) > most:
        raise TooManyClasses
    pixels = np.repeat(np.array(runs, dtype=np.uint8), np.diff(starts, append=side * side))
    return Regions(list(indices), pixels.reshape(side, side))
