"""A panel with two axes, and what is drawn in one: markers, straight lines, and labels that keep clear of both."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.numbers import Number, simplest, size_of
from perceptron_spec.model.exact import Array
from perceptron_spec.render.captions import Sample
from perceptron_spec.render.colours import INK, MUTED, PAPER, WRONG, class_colour
from perceptron_spec.render.scene import (
    Box,
    Frame,
    Outline,
    Point,
    Scene,
    Shape,
    Text,
    circle,
    polygon,
    polyline,
    rounded,
)
from perceptron_spec.render.text import number_text, shortened, text_width

SIDE = 250.0
KEY_DROP = 44.0
"""From the foot of a panel to the top of its key."""
PANEL_GAP = 26.0
_TICK_SIZE, _TICK_LENGTH = 8.5, 3.5
_CORNERS: Sequence[tuple[Sequence[float], float]] = (
    ([1.25] * 4, math.pi / 4),
    ([1.35] * 3, 0),
    ([1.3] * 4, 0),
    ([1.35] * 3, math.pi),
    ([1.45, 0.7] * 5, 0),
    ([1.15] * 6, 0),
    ([1.45, 0.6] * 4, 0),
    ([1.35] * 3, math.pi / 2),
    ([1.35] * 3, -math.pi / 2),
    ([1.2] * 5, 0),
)
"""The markers that are polygons: the radius of each corner, and the turn."""
_AROUND = ((0, -1), (0, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1))
_CELLS = 50

Ends = tuple[Point, Point]


class Axis(NamedTuple):
    title: str
    low: Number
    high: Number
    ticks: Sequence[Number]

    @classmethod
    def spanning(cls, title: str, low: Number, high: Number, values: Sequence[Number] = ()) -> "Axis":
        """With room on both sides. `values` are the ticks, where there are only a few that matter."""
        span = Fraction(high - low) or Fraction(max(size_of(low), 1))
        if values:
            room = span / max(2 * len(values) - 2, 2)
            is_even = all(8 * (after - before) >= span for before, after in pairwise(values))
            return cls(title, low - room, high + room, values if is_even else round_values(low, high))
        grain = round_step(span / 100)
        low, high = (low - span / 12) // grain * grain, -((-high - span / 12) // grain) * grain
        return cls(title, low, high, round_values(low, high))

    @property
    def limits(self) -> tuple[float, float]:
        return float(self.low), float(self.high)


def round_step(least: Number) -> Fraction:
    """The least of 1, 2 or 5 times a power of ten that is at least `least`."""
    power = Fraction(10) ** math.floor(math.log10(least.numerator) - math.log10(least.denominator))
    return next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= least)


def round_values(low: Number, high: Number, least_step: Number = 0) -> list[Number]:
    step = round_step(max(Fraction(high - low, 7), least_step))
    return [simplest(count * step) for count in range(-(-low // step), high // step + 1)]


def marker(number: int, centre: Point, radius: float) -> Outline:
    """Each class has a shape as well as a colour."""
    if (index := number % (len(_CORNERS) + 1)) == 0:
        return circle(centre, radius)
    radii, turn = _CORNERS[index - 1]
    return polygon(centre, [radius * each for each in radii], turn)


def markers(number: int, centres: Iterable[Point], radius: float) -> Shape:
    return Shape([marker(number, centre, radius) for centre in centres], INK, min(radius / 5, 1), class_colour(number))


def marker_sample(number: int) -> Sample:
    return lambda centre: [markers(number, [centre], 3.6)]


def rings(centres: Iterable[Point], radius: float) -> Shape:
    return Shape([circle(centre, radius) for centre in centres], WRONG, min(radius / 4, 2.2))


def cross(centre: Point, radius: float) -> list[Shape]:
    """On a white disc, so that it stands out from lines and hatching."""
    left, top, right, bottom = Box.around(*centre, radius, radius)
    strokes = [polyline((left, top), (right, bottom)), polyline((left, bottom), (right, top))]
    return [Shape([circle(centre, radius)], WRONG, 1.4, PAPER), Shape(strokes, WRONG, 1.6)]


def marker_radius(count: int) -> float:
    return min(max(50 / math.sqrt(count + 1), 2), 6.5)


def _between(ends: Ends, share: float) -> Point:
    (x0, y0), (x1, y1) = ends
    return x0 + share * (x1 - x0), y0 + share * (y1 - y0)


class Chart:
    def __init__(
        self, scene: Scene, left: float, top: float, across: Axis, up: Axis, title: str = "", side: float = SIDE
    ) -> None:
        self.scene, self.across, self.up, self.left = scene, across, up, left
        inset = 24 + max((text_width(number_text(tick), _TICK_SIZE) for tick in up.ticks), default=0)
        top += 16 if title else 0
        self.box = Box(left + inset, top, left + inset + side, top + side)
        self.frame = Frame(self.box, across.limits, up.limits)
        self._corners = [(across.low, up.low), (across.high, up.low), (across.high, up.high), (across.low, up.high)]
        self._covers = np.zeros((int(side) + 1, int(side) + 1), dtype=np.int16)
        """For each square point of the panel, how many things are drawn there."""
        scene.frames.append(self.frame)
        scene.include(self.box)
        if title:
            scene.add(Text(self.box.left, top - 11, shortened(title, side / 11), 9.5, INK, "left", bold=True))

    def add_axes(self) -> None:
        box, locate = self.box, self.frame.locate
        outlines = [rounded(box, 0)]
        clear_from = -math.inf
        for tick in self.across.ticks:
            x, _ = locate(float(tick), 0)
            outlines.append(polyline((x, box.bottom), (x, box.bottom + _TICK_LENGTH)))
            text = Text(x, box.bottom + 11, number_text(tick), _TICK_SIZE, MUTED)
            if text.box.left > clear_from:
                self.scene.add(text)
                clear_from = text.box.right + 4
        for tick in self.up.ticks:
            _, y = locate(0, float(tick))
            outlines.append(polyline((box.left, y), (box.left - _TICK_LENGTH, y)))
            self.scene.add(Text(box.left - 6, y, number_text(tick), _TICK_SIZE, MUTED, "right"))
        x, y = box.centre
        self.scene.add(
            Shape(outlines, MUTED, 0.8),
            Text(x, box.bottom + 26, shortened(self.across.title, box.width / 9.5), 9.5),
            Text(self.left + 6, y, shortened(self.up.title, box.width / 9.5), 9.5, upright=True),
        )

    def crossing(self, a: Number, b: Number, c: Number) -> Ends | None:
        """Where `a*x + b*y + c = 0` enters and leaves the panel. Going that way, the sum is positive on the left."""
        ends = {}
        for (x0, y0), (x1, y1) in pairwise([*self._corners, self._corners[0]]):
            before, after = a * x0 + b * y0 + c, a * x1 + b * y1 + c
            if (before > 0) != (after > 0):
                share = Fraction(before) / (before - after)
                ends[after > 0] = self.frame.locate(float(x0 + share * (x1 - x0)), float(y0 + share * (y1 - y0)))
        return (ends[False], ends[True]) if ends and ends[False] != ends[True] else None

    def positive_side(self, a: Number, b: Number, c: Number) -> list[Point]:
        """The corners of the part of the panel where `a*x + b*y + c` is above 0."""
        points = [self.frame.locate(float(x), float(y)) for x, y in self._corners if a * x + b * y + c > 0]
        points += self.crossing(a, b, c) or ()
        middle = np.mean(points or [(0, 0)], axis=0)
        return sorted(points, key=lambda point: math.atan2(point[1] - middle[1], point[0] - middle[0]))

    def _along(self, ends: Ends) -> tuple[Array, Array]:
        columns, rows = (np.linspace(*ends, int(2 * SIDE)) - self.box[:2]).astype(int).T
        return rows, columns

    def add_line(self, ends: Ends, pen: Shape) -> None:
        self.scene.add(pen._replace(outlines=[polyline(*ends)]))
        self._covers[self._along(ends)] += 1

    def annotate_line(self, ends: Ends, name: str, with_arrows: bool = True) -> None:
        """Its name, and arrows to the side on which the sum is positive, wherever they cover nothing else."""
        (x0, y0), (x1, y1) = ends
        self._covers[self._along(ends)] -= 1
        outermost = sorted(np.linspace(0.06, 0.94, 23).tolist(), key=lambda share: -abs(share - 0.5))
        self._add_label((Text(*_between(ends, share), name, 8.5, bold=True) for share in outermost), is_framed=True)
        left_x, left_y = (y1 - y0) / math.dist(*ends), (x0 - x1) / math.dist(*ends)
        for shares in ([0.22, 0.28, 0.16, 0.36], [0.78, 0.72, 0.84, 0.64]) if with_arrows else ():
            for x, y in (_between(ends, share) for share in shares):
                head = x + 8 * left_x, y + 8 * left_y
                if self._is_clear(room := Box.around(*head, 9, 9)):
                    tip = polygon(head, [4.4, 3.4, 3.4], math.atan2(left_x, -left_y))
                    self.scene.add(Shape([polyline((x, y), head)], INK, 1), Shape([tip], fill=INK))
                    self.reserve(room)
                    break
        self._covers[self._along(ends)] += 1

    def _area(self, box: Box) -> tuple[slice, slice]:
        left, top = self.box[:2]
        rows = slice(max(int(box.top - top), 0), math.ceil(box.bottom - top))
        return rows, slice(max(int(box.left - left), 0), math.ceil(box.right - left))

    def reserve(self, box: Box) -> None:
        """Keep labels out of it."""
        self._covers[self._area(box)] += 1

    def _is_clear(self, box: Box) -> bool:
        return self.box.holds(box.grown(1)) and not self._covers[self._area(box)].any()

    def _add_label(self, candidates: Iterable[Text], is_framed: bool = False) -> None:
        """Add the first that covers nothing. What has no room is still in the key."""
        for text in candidates:
            if self._is_clear(box := text.box.grown(2.5 if is_framed else 1)):
                if is_framed:
                    self.scene.add(Shape([rounded(box, 4)], INK, 0.6, PAPER))
                self.scene.add(text)
                self.reserve(box)
                return

    def label_point(self, centre: Point, distance: float, text: Text) -> None:
        box = text.box
        self._add_label(
            text._replace(
                x=centre[0] + across * (box.width / 2 + away * (0.7 if down else 1)),
                y=centre[1] + down * (box.height / 2 + away * (0.7 if across else 1)),
            )
            for away in (distance + 2.5, distance + 9)
            for across, down in _AROUND
        )

    def label_area(self, is_inside: Array, text: Text) -> None:
        """In the most open part of an area, which is given as pixels over the whole panel."""
        picks = ((np.arange(_CELLS) + 0.5) * len(is_inside) / _CELLS).astype(int)
        cell = int(SIDE) // _CELLS
        is_covered = self._covers[:-1, :-1].reshape(_CELLS, cell, _CELLS, cell).any(axis=(1, 3))
        is_open = is_inside[np.ix_(picks, picks)] & ~is_covered
        # Repeated erosion gives each cell its distance from the edge of the open area.
        depth, core = np.zeros(is_open.shape, dtype=int), np.pad(is_open, 1)
        while core.any():
            depth += core[1:-1, 1:-1]
            core[1:-1, 1:-1] = core[1:-1, 1:-1] & core[:-2, 1:-1] & core[2:, 1:-1] & core[1:-1, :-2] & core[1:-1, 2:]
        across, down = (int(size / 2 / cell) + 1 for size in (text.box.width, text.box.height))
        deepest = np.argsort(-depth, axis=None, kind="stable")[: min(int((depth > 1).sum()), 200)]
        self._add_label(
            text._replace(x=self.box.left + (column + 0.5) * cell, y=self.box.top + (row + 0.5) * cell)
            for row, column in (divmod(index, _CELLS) for index in deepest.tolist())
            if is_open[max(row - down, 0) : row + down + 1, max(column - across, 0) : column + across + 1].all()
        )
