"""Finding a table's header and separator among the lines that open it."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from perceptron_spec.diagnostics import Problem
from perceptron_spec.tables.cells import Grid
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.layout import SEPARATORS, SPACES, Layout, is_comment, is_rule, records, split_line
from perceptron_spec.tables.text import Block
from perceptron_spec.tables.values import BAD, read_cell

_MOST_TITLE_LINES = 50
_BUS_CELL = re.compile(r"[01xX-]+|0[xXoObB][0-9a-fA-FxX-]+|\[.*\]")


class Line(NamedTuple):
    number: int
    text: str
    separator: str
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class Opening(NamedTuple):
    first: Line
    """The header, or the first row where there is none."""
    has_header: bool
    body: Iterator[Block]

    def layout(self, keep_empty: bool = False) -> Layout:
        header_line = self.first.number if self.has_header else None
        return Layout.of(self.first.cells, self.first.separator, header_line, keep_empty and self.has_header)

    def grids(self, layout: Layout, errors: Errors) -> Iterator[Grid]:
        grids = (layout.split(block, errors) for block in self.body)
        return (grid for grid in grids if len(grid.lines))


def is_value(cell: str) -> bool:
    return read_cell(cell)[1] != BAD or bool(_BUS_CELL.fullmatch(cell))


def open_table(
    blocks: Iterator[Block], errors: Errors, is_known: Callable[[str], bool] | None = None, fewest_cells: int = 2
) -> Opening:
    """Find the header by the names that `is_known`, or without that by its look. Lines above it are titles."""
    seen: list[Block] = []
    titles: list[Line] = []
    comment, header, row = None, None, None
    for number, text in _remembering(blocks, seen):
        if is_comment(text):
            comment = number, text.lstrip().lstrip("#")
        elif not is_rule(text, under_header=bool(titles)):
            line = _best_split(number, text, is_known or _is_name)
            if is_known and len(line.filled) >= fewest_cells and names_columns(line.filled, is_known):
                header = line
                break
            as_row = _best_split(number, text, is_value)
            if len(as_row.filled) >= fewest_cells and all(map(is_value, as_row.filled)):
                row = as_row
                break
            if line.filled:
                titles.append(line)
            if len(titles) > _MOST_TITLE_LINES:
                break
    if header is None and row and not is_known and _is_header_of_letters(row, seen[-1]):
        header = row
    if header is None and titles:
        header = _likeliest_header(titles, row, is_known)
    if header is None and row and comment and is_known:
        # numpy.savetxt writes the header as a comment.
        line = _best_split(*comment, is_known)
        if len(line.filled) == len(row.filled) and names_columns(line.filled, is_known):
            header = line
    first = header or row
    if first is None:
        raise errors.fatal(errors.location.line, Problem("empty-table", "the table is empty", "write its rows"))
    return Opening(first, header is not None, chain(_from_line(seen, first.number, header is not None), blocks))


def open_matrix(blocks: Iterator[Block], errors: Errors, has_header: bool) -> Opening:
    """Open a file of numbers, whose first line is a header or not as the caller says."""
    seen: list[Block] = []
    real = (line for line in _remembering(blocks, seen) if not is_comment(line[1]) and not is_rule(line[1], True))
    lines = list(islice(real, 1 + has_header))
    first = _best_split(*lines[-1], is_value) if lines else None
    if first and has_header:
        first = Line(*lines[0], first.separator, split_line(lines[0][1], first.separator))
    if not first or not first.filled:
        raise errors.fatal(errors.location.line, Problem("bad-array", "the file opens with no numbers", "write them"))
    return Opening(first, has_header, chain(_from_line(seen, first.number, has_header), blocks))


def _remembering(blocks: Iterator[Block], seen: list[Block]) -> Iterator[tuple[int, str]]:
    for block in blocks:
        seen.append(block)
        yield from records(block)


def _from_line(blocks: list[Block], number: int, skip_it: bool) -> Iterator[Block]:
    for block in blocks:
        start = next((line for line, _ in records(block) if line >= number + skip_it), None)
        if start is not None:
            yield Block(start, block.text.split("\n", start - block.line)[-1])


def _is_name(cell: str) -> bool:
    return not any(separator in cell for separator in ",;\t|")


def _best_split(number: int, text: str, is_wanted: Callable[[str], bool]) -> Line:
    """The line split by the separator that gives the most wanted cells."""

    def merit(line: Line) -> tuple[bool, int, int]:
        wanted = sum(map(is_wanted, line.filled))
        if is_wanted is _is_name:
            # `carry in,sum` has two names, and so has `| carry in | sum |`, but `a b | y` has three.
            whole = line.separator != "|" or text.lstrip().startswith("|")
            return whole and wanted == len(line.filled) and line.separator != SPACES, 0, wanted
        return wanted == len(line.filled), wanted, len(line.filled) if not wanted else 0

    separators = [separator for separator in SEPARATORS if separator in text or separator == SPACES]
    return max((Line(number, text, separator, split_line(text, separator)) for separator in separators), key=merit)


def names_columns(cells: Sequence[str], is_known: Callable[[str], bool]) -> bool:
    """Whether every cell is a known name. With signals called T and F, `T T F` is still a row."""
    repeats_a_value = len(set(cells)) < len(cells) and all(map(is_value, cells))
    return all(map(is_known, cells)) and not repeats_a_value


def _is_header_of_letters(line: Line, block: Block) -> bool:
    """Whether a line such as `x,y` is a header, as it is when the rows below use other words."""
    cells = line.filled
    if len(set(cells)) < len(cells) or not all(cell.isidentifier() for cell in cells):
        return False
    below = [text for number, text in records(block) if line.number < number <= line.number + _MOST_TITLE_LINES]
    words = {cell for text in below for cell in split_line(text, line.separator)}
    return words.isdisjoint(cell for cell in cells if cell not in "xX") and any(word[:1].isdigit() for word in words)


def _likeliest_header(titles: list[Line], row: Line | None, is_known: Callable[[str], bool] | None) -> Line:
    if is_known:
        named = max(titles, key=lambda line: (sum(map(is_known, line.filled)), -line.number))
        if any(map(is_known, named.filled)):
            return named
    # A line with a number in it may be a broken row, which must not be passed over.
    wordy = [line for line in titles if not any(is_value(cell) and not cell.isalpha() for cell in line.filled)]
    if not wordy:
        return titles[0]
    header = wordy[-1] if row else max(wordy, key=lambda line: len(line.filled))
    if row and header.separator != row.separator:
        return header._replace(separator=row.separator, cells=split_line(header.text, row.separator))
    return header
