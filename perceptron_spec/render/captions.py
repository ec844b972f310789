"""The heading above a picture, and the key below it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from perceptron_spec.render.colours import MUTED, PAPER
from perceptron_spec.render.scene import MARGIN, Box, Point, Scene, Shape, Text, polyline, rounded
from perceptron_spec.render.text import shortened, text_width, wrapped

_SIZE, _LINE_HEIGHT = 8.5, 15.0
_SAMPLE_WIDTH, _SAMPLE_GAP, _ENTRY_GAP = 24.0, 4.0, 14.0

Sample = Callable[[Point], Sequence[Shape]]
"""Draws an example around a point."""


class Entry(NamedTuple):
    text: str
    sample: Sample | None = None
    is_heading: bool = False


def line_sample(colour: str, width: float = 1.6, dashes: tuple[float, ...] = ()) -> Sample:
    def draw(centre: Point) -> list[Shape]:
        x, y = centre
        return [Shape([polyline((x - _SAMPLE_WIDTH / 2, y), (x + _SAMPLE_WIDTH / 2, y))], colour, width, None, dashes)]

    return draw


def patch_sample(fill: str, stroke: str, radius: float = 2) -> Sample:
    return lambda centre: [Shape([rounded(Box.around(*centre, _SAMPLE_WIDTH - 4, 11), radius)], stroke, 0.8, fill)]


def hatched_sample(colour: str, dashes: tuple[float, ...] = ()) -> Sample:
    def draw(centre: Point) -> list[Shape]:
        x, y = centre
        strokes = [polyline((x + shift - 4, y + 4), (x + shift + 4, y - 4)) for shift in (-5, 0, 5)]
        return [*patch_sample(PAPER, colour)(centre), Shape(strokes, colour, 1, None, dashes)]

    return draw


def add_heading(scene: Scene, title: str, subtitle: str, width: float) -> float:
    """Gives the height at which the picture can begin."""
    y = MARGIN + 7
    scene.add(Text(MARGIN, y, shortened(title, width / 15), 13, align="left", bold=True))
    y += 4
    for line in wrapped(subtitle, width / 9):
        y += 13
        scene.add(Text(MARGIN, y, line, 9, MUTED, "left"))
    return y + 20


def add_key(scene: Scene, rows: Sequence[Sequence[Entry]], left: float, top: float, width: float) -> None:
    """Each row starts a line, and runs on to further lines as it needs."""
    y = top - _LINE_HEIGHT / 2
    headings = [row[0].text for row in rows if row and row[0].is_heading]
    hanging = left + max((text_width(text, _SIZE) + _SAMPLE_GAP for text in headings), default=0)
    for row in filter(None, rows):
        x, y = left, y + _LINE_HEIGHT
        start = hanging if row[0].is_heading else left
        for text, sample, is_heading in row:
            indent = _SAMPLE_WIDTH + _SAMPLE_GAP if sample else 0
            if x > start and x + indent + text_width(text, _SIZE) > left + width:
                x, y = start, y + _LINE_HEIGHT
            scene.add(*sample((x + _SAMPLE_WIDTH / 2, y)) if sample else ())
            for index, line in enumerate(wrapped(text, (left + width - x - indent) / _SIZE + 0.01)):
                y += 12 if index else 0
                scene.add(Text(x + indent, y, line, _SIZE, MUTED, "left"))
            x = start if is_heading else x + indent + text_width(text, _SIZE) + _ENTRY_GAP
