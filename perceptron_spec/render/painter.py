"""Drawing a scene with matplotlib. pyplot is never imported, so the caller's figures and backend are left alone."""

import io
import math
from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text as TextArtist
from matplotlib.transforms import Affine2D, Transform

from perceptron_spec.render.colours import PAPER, channels
from perceptron_spec.render.fonts import Fonts, fonts_for
from perceptron_spec.render.scene import BASELINE, Box, Frame, Raster, Scene, Shape, Text

_POINTS_PER_INCH, _DOTS_PER_INCH, _MOST_PIXELS = 72, 192, 40e6
_UNDATED: Mapping[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


class Picture(Figure):
    """A figure that a notebook shows even where pyplot has not been set up."""

    def as_bytes(self, style: str) -> bytes:
        """The same picture always gives the same bytes, so that it can be kept under version control."""
        stream = io.BytesIO()
        dots = min(_DOTS_PER_INCH, (_MOST_PIXELS / self.get_figwidth() / self.get_figheight()) ** 0.5)
        with matplotlib.rc_context({"svg.hashsalt": "pspec", "savefig.bbox": "standard"}):
            self.savefig(stream, format=style, dpi=dots, facecolor=PAPER, metadata=_UNDATED[style])
        return stream.getvalue()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.as_bytes("png"), {"width": round(self.get_figwidth() * _DOTS_PER_INCH / 2)}


def paint(scene: Scene) -> Picture:
    """The first Axes is measured in points. Each panel has another, in its own coordinates, for callers to add to."""
    size = scene.width / _POINTS_PER_INCH, scene.height / _POINTS_PER_INCH
    figure = Picture(size, facecolor=PAPER)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, scene.width), ylim=(scene.height, 0))
    _add_items(axes, scene, axes.transData)
    for frame in scene.frames:
        _overlay(figure, scene, frame)
    return figure


def paint_in(axes: Axes, scene: Scene) -> None:
    """Into the caller's Axes, which is left in the coordinates of the first panel, to draw more on."""
    to_axes = Affine2D().scale(1 / scene.width, -1 / scene.height).translate(0, 1) + axes.transAxes
    axes.add_artist(_Scaler(scene.width, _add_items(axes, scene, to_axes)))
    axes.set_box_aspect(scene.height / scene.width)
    frame = scene.frames[0] if scene.frames else Frame(Box(0, 0, 1, 1), (0, 1), (1, 0))
    (left, top), (right, bottom) = frame.point_at(0, 0), frame.point_at(scene.width, scene.height)
    axes.set(xlim=(left, right), ylim=(bottom, top))


class _Scaler(Artist):
    """Text and lines are sized in points. This is drawn before them, and sizes them to the Axes as it then is."""

    zorder = -math.inf

    def __init__(self, width: float, artists: list[Artist]) -> None:
        super().__init__()
        self._width = width
        self._texts = [(each, float(each.get_fontsize())) for each in artists if isinstance(each, TextArtist)]
        self._patches = [(each, each.get_linewidth()) for each in artists if isinstance(each, PathPatch)]

    def draw(self, renderer: RendererBase) -> None:
        assert self.axes
        scale = self.axes.bbox.width / self.axes.figure.dpi * _POINTS_PER_INCH / self._width
        for text, size in self._texts:
            text.set_fontsize(max(size * scale, 1))
        for patch, width in self._patches:
            patch.set_linewidth(width * scale)


def _add_items(axes: Axes, scene: Scene, transform: Transform) -> list[Artist]:
    axes.set_axis_off()
    fonts = fonts_for("".join(text.text for text in scene.texts))
    artists: list[Artist] = []
    for item in scene.items:
        if isinstance(item, Text):
            artists.append(_text(axes, item, fonts))
        elif isinstance(item, Raster):
            artists.append(_raster(axes, item))
        elif item.outlines:
            artists.append(axes.add_artist(_shape(item)))
    for order, artist in enumerate(artists, -len(artists)):
        # Under 0, so that whatever the caller adds lies on top.
        artist.set(transform=transform, zorder=order, in_layout=False)
    return artists


def _text(axes: Axes, text: Text, fonts: Fonts) -> Artist:
    drop = BASELINE * text.size
    return axes.text(
        *((text.x + drop, text.y) if text.upright else (text.x, text.y + drop)),
        fonts.drawable(text.text),
        fontfamily=fonts.families,
        fontsize=text.size,
        fontweight="bold" if text.bold else "normal",
        color=text.colour,
        horizontalalignment=text.align,
        verticalalignment="baseline",
        rotation=90 if text.upright else 0,
        rotation_mode="anchor",
        parse_math=False,
        usetex=False,
    )


def _shape(shape: Shape) -> Artist:
    points, codes = [], []
    for start, steps, closed in shape.outlines:
        points += [start, *(point for step in steps for point in step)]
        codes += [Path.MOVETO, *(Path.LINETO if len(step) == 1 else Path.CURVE4 for step in steps for _ in step)]
        if closed:
            points.append(start)
            codes.append(Path.CLOSEPOLY)
    return PathPatch(
        Path(points, codes),
        facecolor=shape.fill or "none",
        edgecolor=shape.stroke or "none",
        linewidth=shape.width,
        # matplotlib measures dashes in line widths.
        linestyle=(0, [dash / shape.width for dash in shape.dashes]) if shape.dashes else "solid",
        snap=False,
        clip_on=False,
    )


def _raster(axes: Axes, raster: Raster) -> Artist:
    palette = np.array([list(channels(colour)) for colour in raster.palette], dtype=np.uint8)
    left, top, right, bottom = raster.box
    extent = left, right, bottom, top
    return axes.imshow(palette[raster.pixels], extent=extent, origin="upper", aspect="auto")


def _overlay(figure: Figure, scene: Scene, frame: Frame) -> None:
    box, width, height = frame.box, scene.width, scene.height
    area = box.left / width, 1 - box.bottom / height, box.width / width, box.height / height
    figure.add_axes(area, xlim=frame.across, ylim=frame.up).set_axis_off()
