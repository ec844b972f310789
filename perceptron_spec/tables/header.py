"""Finding a table's header and separator among the lines that open it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from perceptron_spec import limits
from perceptron_spec.deadline import check_deadline
from perceptron_spec.diagnostics import Problem, quoted
from perceptron_spec.tables.cells import Grid
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.layout import SEPARATORS, SPACES, Layout, is_comment, is_rule, records, split_line
from perceptron_spec.tables.text import Block
from perceptron_spec.tables.values import is_value

_MOST_TITLE_LINES = 50
_MOST_OPENING_LINES = 10_000
_MOST_COLUMNS = 4 * limits.INPUTS
_SEPARATED = re.compile(r" *+[,;\t|] *| +")
Known = Callable[[str], int]
"""How many columns may have a header: 0 for an unknown one."""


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


def open_table(blocks: Iterator[Block], errors: Errors, known: Known | None = None, fewest_cells: int = 2) -> Opening:
    """Find the header by the names that are `known`, or without those by its look. Lines above it are titles."""
    seen: list[Block] = []
    titles: list[Line] = []
    comment, header, row = None, None, None
    for number, text in _remembering(blocks, seen, errors):
        if is_rule(text, under_header=bool(titles)):
            continue
        if len(text) > _MOST_COLUMNS and len(_SEPARATED.split(text, _MOST_COLUMNS)) > _MOST_COLUMNS:
            raise errors.fatal(number, limits.too_large("this line", _MOST_COLUMNS, "columns"))
        check_deadline()
        line = _split_by(known, number, text) if known else _split_as_names(number, text)
        if known and len(line.filled) >= fewest_cells and names_columns(line.filled, known):
            header = line
        elif is_comment(text):
            comment = number, text.lstrip().lstrip("#")
        elif len((values := _split_by(is_value, number, text)).filled) >= fewest_cells and _is_row(values):
            header, row = (values, None) if _is_header_of_letters(values, seen[-1]) else (None, values)
        elif line.filled:
            titles.append(line)
        if header or row or len(titles) > _MOST_TITLE_LINES:
            break
    if header is None and titles:
        header = _likeliest_header(titles, row, known)
        row = row if header else _split_by(is_value, titles[0].number, titles[0].text)
    if header is None and row and comment and known:
        # numpy.savetxt writes the header as a comment.
        line = _split_by(known, *comment)
        if len(line.filled) == len(row.filled) and names_columns(line.filled, known):
            header = line
    first = header or row
    if first is None:
        raise errors.fatal(errors.location.line, Problem("empty-table", "the table is empty", "write its rows"))
    _refuse_rows_among(titles, first, errors)
    return Opening(first, header is not None, chain(_from_line(seen, first.number, header is not None), blocks))


def _refuse_rows_among(titles: list[Line], first: Line, errors: Errors) -> None:
    """A line above the table with as many cells, most of them numbers, may be a mistyped row."""
    for title in (line for line in titles if line.number < first.number):
        cells = [cell for cell in split_line(title.text, first.separator) if cell]
        if len(cells) == len(first.filled) < 2 * sum(is_value(cell) and not cell.isalpha() for cell in cells):
            problem = f"{quoted(title.text.strip())} looks like a row, but stands above the table and is not all values"
            raise errors.fatal(
                title.number, Problem("bad-cell", problem, "mend it, or start it with # if it is a title")
            )


def open_matrix(blocks: Iterator[Block], errors: Errors, has_header: bool) -> Opening:
    """Open a file of numbers, whose first line is a header or not as the caller says."""
    seen: list[Block] = []
    real = (
        line for line in _remembering(blocks, seen, errors) if not is_comment(line[1]) and not is_rule(line[1], True)
    )
    opening = (_split_by(is_value, *line) for line in islice(real, _MOST_TITLE_LINES))
    lines = []
    for line in opening:
        lines.append(line)
        if line.filled and _is_row(line) and len(lines) > has_header:
            break
    separator, width = (lines[-1].separator, len(lines[-1].filled)) if lines else (SPACES, 0)
    lines = [line._replace(separator=separator, cells=split_line(line.text, separator)) for line in lines]
    # One cell of text above several columns is a title.
    first = next((line for line in lines if len(line.filled) >= min(width, 2) or _has_values(line)), None)
    if not first or not first.filled:
        raise errors.fatal(errors.location.line, Problem("bad-array", "the file opens with no numbers", "write them"))
    return Opening(first, has_header, chain(_from_line(seen, first.number, has_header), blocks))


def _has_values(line: Line) -> bool:
    return any(map(is_value, line.filled))


def _remembering(blocks: Iterator[Block], seen: list[Block], errors: Errors) -> Iterator[tuple[int, str]]:
    for block in blocks:
        if block.line - errors.location.line > _MOST_OPENING_LINES:
            raise errors.fatal(block.line, limits.too_large("the text above the table", _MOST_OPENING_LINES, "lines"))
        seen.append(block)
        yield from records(block)


def _from_line(blocks: list[Block], number: int, skip_it: bool) -> Iterator[Block]:
    for block in blocks:
        start = next((line for line, _ in records(block) if line >= number + skip_it), None)
        if start is not None:
            yield Block(start, block.text.split("\n", start - block.line)[-1])


def _splits(number: int, text: str) -> list[Line]:
    separators = [separator for separator in SEPARATORS if separator in text or separator == SPACES]
    return [Line(number, text, separator, split_line(text, separator)) for separator in separators]


def _split_by(is_wanted: Known, number: int, text: str) -> Line:
    """The line split by the separator that gives the most wanted cells."""

    def merit(line: Line) -> tuple[bool, int]:
        wanted = sum(1 for cell in line.filled if is_wanted(cell))
        return wanted == len(line.filled), wanted

    best = max(_splits(number, text), key=merit)
    return best if any(merit(best)) else _split_as_names(number, text)


def _split_as_names(number: int, text: str) -> Line:
    """`carry in,sum` has two names, and so has `| carry in | sum |`, but `a b | y` has three."""
    *separated, spaced = _splits(number, text)
    candidates = [line for line in separated if line.separator != "|" or text.lstrip().startswith("|")]
    best = max(candidates, key=lambda line: len(line.cells), default=spaced)
    return spaced if best.separator == "\t" and any("|" in cell for cell in best.cells) else best


def _is_row(line: Line) -> bool:
    return all(map(is_value, line.filled))


def names_columns(cells: Sequence[str], known: Known) -> bool:
    """Whether every cell is a known name. With signals called T and F, `T T F` is still a row."""
    return all(map(known, cells)) and (
        not all(map(is_value, cells)) or all(count <= known(cell) for cell, count in Counter(cells).items())
    )


def _is_header_of_letters(line: Line, block: Block) -> bool:
    """Whether a line such as `x,y,f` is a header, as it is when the rows below use other words."""
    cells = line.filled
    if len(set(cells)) < len(cells) or not all(cell.isidentifier() for cell in cells) or len(cells) < 2:
        return False
    below = [text for number, text in records(block) if line.number < number <= line.number + _MOST_TITLE_LINES]
    words = {cell for text in below for cell in split_line(text, line.separator) if cell}
    letters = [cell for cell in cells if cell.lower() != "x"]
    return bool(words) and all(len(cell) == 1 for cell in cells) and words.isdisjoint(letters)


def _likeliest_header(titles: list[Line], row: Line | None, known: Known | None) -> Line | None:
    """None if every line is half numbers, and so more likely a broken row, which must not be passed over."""

    def names(line: Line) -> int:
        return sum(1 for cell in line.filled if known and known(cell))

    def numbers(line: Line) -> int:
        return sum(is_value(cell) and not cell.isalpha() for cell in line.filled)

    named = max(titles, key=names)
    if names(named):
        return named
    wordy = [line for line in titles if not numbers(line)]
    wordy = wordy or [line for line in titles if 2 * numbers(line) < len(line.filled)][:1]
    if not wordy:
        return None
    if row is None:
        return max(wordy, key=lambda line: len(line.filled))
    resplit = [line._replace(separator=row.separator, cells=split_line(line.text, row.separator)) for line in wordy]
    fitting = [line for line in resplit + wordy if len(line.filled) == len(row.filled)]
    return max(fitting or resplit, key=lambda line: line.number)
