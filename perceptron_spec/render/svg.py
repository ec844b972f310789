"""A scene as SVG to stand inside an HTML page. It needs no matplotlib, and its text can be searched and copied."""

import struct
import zlib
from base64 import b64encode
from html import escape

import numpy as np

from perceptron_spec.render.colours import PAPER, channels
from perceptron_spec.render.scene import BASELINE, Item, Outline, Raster, Scene, Shape, Text

PIXELS_PER_POINT = 4 / 3
_ANCHORS = {"left": ' text-anchor="start"', "center": "", "right": ' text-anchor="end"'}


def to_svg(scene: Scene) -> str:
    width = scene.width * PIXELS_PER_POINT
    style = f"width:{width:.0f}px;height:auto;max-width:100%;background:{PAPER}"
    return (
        f'<svg viewBox="0 0 {scene.width:.0f} {scene.height:.0f}" role="img" aria-label="{escape(scene.description)}"'
        f' style="{style}" font-family="DejaVu Sans,Verdana,sans-serif" text-anchor="middle" fill="none">'
        f"{''.join(map(_element, scene.items))}</svg>"
    )


def _element(item: Item) -> str:
    return _text(item) if isinstance(item, Text) else _shape(item) if isinstance(item, Shape) else _raster(item)


def _short(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")


def _text(text: Text) -> str:
    x, y = _short(text.x), _short(text.y + BASELINE * text.size)
    extras = _ANCHORS[text.align] + (' font-weight="bold"' if text.bold else "")
    if text.upright:
        extras += f' transform="rotate(-90 {x} {_short(text.y)})"'
    return f'<text x="{x}" y="{y}" font-size="{text.size:g}" fill="{text.colour}"{extras}>{escape(text.text)}</text>'


def _path(outline: Outline) -> str:
    steps = [("M", (outline.start,)), *(("L" if len(step) == 1 else "C", step) for step in outline.steps)]
    moves = (letter + " ".join(f"{_short(x)} {_short(y)}" for x, y in points) for letter, points in steps)
    return "".join(moves) + ("Z" if outline.closed else "")


def _shape(shape: Shape) -> str:
    paint = f' fill="{shape.fill}"' if shape.fill else ""
    if shape.stroke:
        paint += f' stroke="{shape.stroke}" stroke-width="{_short(shape.width)}"'
    if shape.dashes:
        paint += f' stroke-dasharray="{" ".join(map(_short, shape.dashes))}"'
    return f'<path d="{"".join(map(_path, shape.outlines))}"{paint}/>'


def _raster(raster: Raster) -> str:
    box = raster.box
    area = f'x="{_short(box.left)}" y="{_short(box.top)}" width="{_short(box.width)}" height="{_short(box.height)}"'
    return f'<image {area} preserveAspectRatio="none" href="data:image/png;base64,{b64encode(_png(raster)).decode()}"/>'


def _png(raster: Raster) -> bytes:
    height, width = raster.pixels.shape
    # Each row is stored as its difference from the one above, which PNG calls filter 2.
    rows = np.diff(raster.pixels, axis=0, prepend=np.uint8(0))
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", width, height, 8, 3, 0, 0, 0),
        b"PLTE": b"".join(map(channels, raster.palette)),
        b"IDAT": zlib.compress(np.insert(rows, 0, 2, axis=1).tobytes()),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks.items()
    )
