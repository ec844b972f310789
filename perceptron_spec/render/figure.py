"""A scene as a matplotlib figure, and as a file. matplotlib is imported only when one is made."""

import os
from typing import TYPE_CHECKING

from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.base.extras import require_extra
from perceptron_spec.base.files import written_whole
from perceptron_spec.render.scene import Scene

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from perceptron_spec.render.painter import Picture

FORMATS = ("svg", "png", "pdf")


def picture_format(path: str | os.PathLike[str]) -> str:
    """The format that a file's name asks for. This fails if the picture could not be made, so ask before long work."""
    suffix = os.path.splitext(path)[1][1:].lower()
    if suffix not in FORMATS:
        problem = f"{os.fspath(path)} does not name a picture format"
        raise Problem("unknown-format", problem, "end the name with .svg, .png or .pdf")
    require_extra("plot", "drawing a picture")
    return suffix


def to_figure(scene: Scene) -> "Picture":
    require_extra("plot", "drawing a picture")
    from perceptron_spec.render.painter import paint

    return paint(scene)


def drawn(scene: Scene, axes: "Axes | None") -> "Picture | Axes":
    """A figure of its own, unless it is drawn in the caller's Axes."""
    if axes is None:
        return to_figure(scene)
    if not hasattr(axes, "transAxes"):
        raise Problem("bad-option", "ax is not one matplotlib Axes", "give one of those that plt.subplots() makes")
    from perceptron_spec.render.painter import paint_in

    paint_in(axes, scene)
    return axes


def save_scene(scene: Scene, path: str | os.PathLike[str]) -> None:
    style = picture_format(path)
    data = to_figure(scene).as_bytes(style)
    with written_whole(os.fspath(path)) as stream:
        stream.write(data)
