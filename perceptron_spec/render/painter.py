"""Drawing a scene with matplotlib. pyplot is never imported, so the caller's figures and backend are left alone."""

import io
from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from perceptron_spec.render.colours import PAPER, channels
from perceptron_spec.render.fonts import Fonts, fonts_for
from perceptron_spec.render.scene import BASELINE, Frame, Raster, Scene, Shape, Text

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
    axes.set_axis_off()
    fonts = fonts_for("".join(text.text for text in scene.texts))
    for order, item in enumerate(scene.items):
        if isinstance(item, Text):
            _text(axes, item, fonts, order)
        elif isinstance(item, Shape):
            _shape(axes, item, order)
        else:
            _raster(axes, item, order)
    for frame in scene.frames:
        _overlay(figure, scene, frame)
    return figure


def _text(axes: Axes, text: Text, fonts: Fonts, order: int) -> None:
    drop = BASELINE * text.size
    axes.text(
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
        zorder=order,
    )


def _shape(axes: Axes, shape: Shape, order: int) -> None:
    points, codes = [], []
    for start, steps, closed in shape.outlines:
        points += [start, *(point for step in steps for point in step)]
        codes += [Path.MOVETO, *(Path.LINETO if len(step) == 1 else Path.CURVE4 for step in steps for _ in step)]
        if closed:
            points.append(start)
            codes.append(Path.CLOSEPOLY)
    if points:
        patch = PathPatch(
            Path(points, codes),
            facecolor=shape.fill or "none",
            edgecolor=shape.stroke or "none",
            linewidth=shape.width,
            # matplotlib measures dashes in line widths.
            linestyle=(0, [dash / shape.width for dash in shape.dashes]) if shape.dashes else "solid",
            snap=False,
            clip_on=False,
            zorder=order,
        )
        axes.add_artist(patch)


def _raster(axes: Axes, raster: Raster, order: int) -> None:
    palette = np.array([list(channels(colour)) for colour in raster.palette], dtype=np.uint8)
    left, top, right, bottom = raster.box
    extent = left, right, bottom, top
    axes.imshow(palette[raster.pixels], extent=extent, origin="upper", aspect="auto", zorder=order)


def _overlay(figure: Figure, scene: Scene, frame: Frame) -> None:
    box, width, height = frame.box, scene.width, scene.height
    area = box.left / width, 1 - box.bottom / height, box.width / width, box.height / height
    figure.add_axes(area, xlim=frame.across, ylim=frame.up).set_axis_off()
