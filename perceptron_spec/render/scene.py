"""A picture as shapes and text, measured in points from the top left. Later items lie on top."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from perceptron_spec.model.exact import Array
from perceptron_spec.render.colours import INK
from perceptron_spec.render.text import text_width

Point = tuple[float, float]
Step = tuple[Point, ...]
"""One point for a straight line to it, or three for a cubic curve."""
Align = Literal["left", "center", "right"]

MARGIN = 16.0
BASELINE = 0.35
"""How far below the middle of a line of text its letters stand, in ems."""
_ARC = 0.5523
"""How far along the tangents lie the control points of a quarter circle."""


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> "Box":
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def grown(self, by: float) -> "Box":
        return Box(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def holds(self, other: "Box") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.top <= other.top and other.bottom <= self.bottom


class Text(NamedTuple):
    """One line, whose middle is at height `y`."""

    x: float
    y: float
    text: str
    size: float = 9
    colour: str = INK
    align: Align = "center"
    bold: bool = False
    upright: bool = False
    """Turned to read from bottom to top."""

    @property
    def box(self) -> Box:
        width, height = text_width(self.text, self.size, self.bold), 1.2 * self.size
        if self.upright:
            return Box.around(self.x, self.y, height, width)
        shift = {"left": width / 2, "center": 0, "right": -width / 2}[self.align]
        return Box.around(self.x + shift, self.y, width, height)


class Outline(NamedTuple):
    start: Point
    steps: Sequence[Step]
    closed: bool = False


class Shape(NamedTuple):
    outlines: Sequence[Outline]
    stroke: str | None = None
    width: float = 1
    fill: str | None = None
    dashes: tuple[float, ...] = ()


class Raster(NamedTuple):
    box: Box
    pixels: Array
    """Indices into the palette, as uint8, the top row first."""
    palette: Sequence[str]


class Frame(NamedTuple):
    """A part of the picture that has coordinates of its own."""

    box: Box
    across: tuple[float, float]
    up: tuple[float, float]

    def locate(self, x: float, y: float) -> Point:
        """The point in the scene that has these coordinates."""
        (left, right), (low, high) = self.across, self.up
        return (
            self.box.left + (x - left) / (right - left) * self.box.width,
            self.box.bottom - (y - low) / (high - low) * self.box.height,
        )

    def point_at(self, x: float, y: float) -> Point:
        """The reverse of `locate`."""
        (left, right), (low, high), box = self.across, self.up, self.box
        return left + (x - box.left) / box.width * (right - left), low + (box.bottom - y) / box.height * (high - low)


Item = Text | Shape | Raster


@dataclass
class Scene:
    description: str
    """What a screen reader says."""
    width: float = 0
    height: float = 0
    items: list[Item] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)

    def add(self, *items: Item) -> None:
        """Add the items, growing to leave a margin beyond any text."""
        self.items += items
        for item in items:
            if isinstance(item, Text):
                self.include(item.box)

    def include(self, box: Box) -> None:
        self.width, self.height = max(self.width, box.right + MARGIN), max(self.height, box.bottom + MARGIN)

    @property
    def texts(self) -> list[Text]:
        return [item for item in self.items if isinstance(item, Text)]


def polyline(*points: Point, closed: bool = False) -> Outline:
    return Outline(points[0], [(point,) for point in points[1:]], closed)


def flowing(points: Sequence[Point]) -> Outline:
    """A line that is level as it passes each point."""
    steps: list[Step] = []
    for (x0, y0), (x1, y1) in pairwise(points):
        reach = 0.42 * (x1 - x0)
        steps.append(((x1, y1),) if y0 == y1 else ((x0 + reach, y0), (x1 - reach, y1), (x1, y1)))
    return Outline(points[0], steps)


def rounded(box: Box, radius: float) -> Outline:
    left, top, right, bottom = box
    far = min(radius, box.width / 2, box.height / 2)
    if not far:
        return polyline((left, top), (right, top), (right, bottom), (left, bottom), closed=True)
    near = far * (1 - _ARC)
    steps: list[Step] = [
        ((right - far, top),),
        ((right - near, top), (right, top + near), (right, top + far)),
        ((right, bottom - far),),
        ((right, bottom - near), (right - near, bottom), (right - far, bottom)),
        ((left + far, bottom),),
        ((left + near, bottom), (left, bottom - near), (left, bottom - far)),
        ((left, top + far),),
        ((left, top + near), (left + near, top), (left + far, top)),
    ]
    return Outline((left + far, top), steps[1::2] if box.width == box.height == 2 * far else steps, True)


def circle(centre: Point, radius: float) -> Outline:
    return rounded(Box.around(*centre, 2 * radius, 2 * radius), radius)


def polygon(centre: Point, radii: Sequence[float], turn: float = 0) -> Outline:
    """Corners at these distances, evenly spread from the top, and then turned clockwise by `turn` radians."""
    angles = (turn + 2 * math.pi * index / len(radii) for index in range(len(radii)))
    corners = (
        (centre[0] + radius * math.sin(angle), centre[1] - radius * math.cos(angle))
        for radius, angle in zip(radii, angles, strict=True)
    )
    return polyline(*corners, closed=True)
