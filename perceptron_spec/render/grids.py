"""A two-dimensional bus, or the weights on one, drawn as a grid of numbers."""

from collections.abc import Iterator

from perceptron_spec.model.ports import Grid, Port
from perceptron_spec.render.colours import FAINT, INK, NEGATIVE, PAPER, POSITIVE, mixed
from perceptron_spec.render.scene import Box, Point, Shape, Text, rounded
from perceptron_spec.render.text import number_text, text_width

_MOST_SIDE = 12
_SIZE, _CELL_HEIGHT = 8.5, 15.0


def is_drawable(port: Port) -> bool:
    return port.is_grid and port.width > 1 and max(port.shape) <= _MOST_SIDE


def grid_size(grid: Grid) -> Point:
    """Its width and height, which are 0 for an empty one."""
    if not grid:
        return 0, 0
    widest = max(text_width(number_text(value), _SIZE) for row in grid for value in row)
    return len(grid[0]) * max(widest + 5, _CELL_HEIGHT), len(grid) * _CELL_HEIGHT


def grid_items(grid: Grid, centre: Point) -> Iterator[Shape | Text]:
    """Each cell is tinted by its sign, as a weight is."""
    width, height = grid_size(grid)
    for down, row in enumerate(grid):
        for across, value in enumerate(row):
            x = centre[0] - width / 2 + (across + 0.5) * width / len(row)
            y = centre[1] - height / 2 + (down + 0.5) * _CELL_HEIGHT
            tint = mixed(POSITIVE if value > 0 else NEGATIVE, PAPER, 0.65 if value > 0 else 0.85) if value else PAPER
            yield Shape([rounded(Box.around(x, y, width / len(row), _CELL_HEIGHT), 0)], FAINT, 0.6, tint)
            yield Text(x, y, number_text(value), _SIZE, INK)
