"""HTML in which a plain string is always text, so that nothing from a user's file can become markup."""

from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from pathlib import Path

from perceptron_spec.base.diagnostics import printable
from perceptron_spec.model.ports import Grid
from perceptron_spec.render.scene import Scene
from perceptron_spec.render.svg import to_svg
from perceptron_spec.render.text import number_text


class Html(str):
    """Markup, which is not escaped again."""

    __slots__ = ()


def _escaped(text: str) -> str:
    """A line break stays white space on the page, but starts no line in the file."""
    return printable(escape(text).replace("\n", "&#10;"))


def joined(parts: Iterable[str]) -> Html:
    return Html("".join(part if isinstance(part, Html) else _escaped(part) for part in parts))


def tag(name: str, *children: str, **attributes: str) -> Html:
    """`name` may end in classes, as in `td.wrong`."""
    element, *classes = name.split(".")
    if any(classes):
        attributes["class"] = " ".join(filter(None, classes))
    written = "".join(f' {key}="{_escaped(value)}"' for key, value in attributes.items())
    return Html(f"<{element}{written}>{joined(children)}</{element}>")


def table(headings: Sequence[str], rows: Iterable[Html], style: str = "") -> Html:
    """It scrolls sideways where the page is too narrow for it."""
    head = tag("thead", tag("tr", *(tag("th", heading) for heading in headings)))
    return tag("div.scroll", tag(f"table.{style}", head, tag("tbody", *rows)))


def row(cells: Iterable[str], style: str = "") -> Html:
    return tag(f"tr.{style}", *(tag("td", cell) for cell in cells))


def grid_html(grid: Grid) -> Html:
    cells = (tag("span.on" if value > 0 else "span", number_text(value)) for line in grid for value in line)
    return tag("div.grid", *cells, style=f"grid-template-columns:repeat({len(grid[0])},auto)")


def picture(scene: Scene) -> Html:
    return tag("figure", Html(printable(to_svg(scene))))


@cache
def style_sheet(name: str) -> Html:
    text = Path(__file__).with_name(f"{name}.css").read_text(encoding="utf-8")
    return tag("style", Html(" ".join(text.split())))
