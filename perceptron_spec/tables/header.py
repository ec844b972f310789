"""Finding a table's header and separator among the lines that open it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import NamedTuple

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Problem, quoted
from perceptron_spec.tables.cells import CellGrid
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.layout import SEPARATORS, SPACES, Layout, is_comment, is_rule, split_line
from perceptron_spec.tables.logisim import refusing_bare_hex, spread_buses
from perceptron_spec.tables.text import TextBlock
from perceptron_spec.tables.values import NUMBER, TRUTH, is_value, read_cell

_MOST_TITLE_LINES = 50
_MOST_OPENING_LINES = 10_000
_MOST_COLUMNS = 4 * limits.INPUTS
_SEPARATED = re.compile(r" *+[,;\t|] *| +")
_OVERBARS = re.compile(r"[\s,;|]*+(?:[_‾¯]++[\s,;|]*+)++")
_PYEDA_ROW = re.compile(r"\s*+(?:[01] ++)++: [-01]\s*")
Known = Callable[[str], int]
"""How many columns may have a header: 0 for an unknown one."""


class TableLine(NamedTuple):
    number: int
    text: str
    separator: str
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def may_be_prose(self) -> bool:
        """Whether it has a word of three letters, and only spaces between its cells."""
        return bool(re.search(r"[^\W\d_]{3}", self.text)) and not re.search(r"[,;\t|]", self.text)


class Opening(NamedTuple):
    first: TableLine
    """The header, or the first row where there is none."""
    has_header: bool
    body: Iterator[TextBlock]
    row: TableLine | None = None
    """The first row, where it was needed to find the header."""

    def layout(self, keep_empty: bool = False) -> Layout:
        first = self.first
        used = tuple(field for field, cell in enumerate(first.cells) if cell or (keep_empty and self.has_header))
        return Layout(first.separator, len(first.cells), used, first.number if self.has_header else None)

    def grids(self, layout: Layout, errors: Errors) -> Iterator[CellGrid]:
        grids = (layout.split(block, errors) for block in self.body)
        grids = (grid for grid in grids if len(grid.lines))
        # Logisim's text has a bar between the inputs and the outputs, and none at the edge.
        if self.has_header and self.first.text.strip().find("|") > 0 and layout.separator not in ",;":
            headers = ["" if field in layout.unread else self.first.cells[field] for field in layout.used]
            return refusing_bare_hex(grids, headers, errors)
        return grids


def open_table(
    blocks: Iterator[TextBlock],
    errors: Errors,
    choose_comment: Callable[[list[TableLine]], TableLine | None],
    known: Known | None,
    fewest_cells: int = 2,
    is_cell: Callable[[str], bool] = is_value,
) -> Opening:
    """Find the header by the names that are `known`, or without those by its look. Lines above it are titles.

    With no other header, `choose_comment` may pick one of the comments that have a name for each column.
    `is_cell` also accepts the names that `labels` gives to values.
    """
    seen: list[TextBlock] = []
    titles: list[TableLine] = []
    header, row = None, None
    for number, text in _remembering(blocks, seen, errors):
        if is_rule(text, under_header=bool(titles)):
            continue
        if len(text) > _MOST_COLUMNS and len(_SEPARATED.split(text, _MOST_COLUMNS)) > _MOST_COLUMNS:
            raise errors.fatal(number, limits.too_large("this line", _MOST_COLUMNS, "columns"))
        check_deadline()
        line = _split_by(known, number, text) if known else _split_as_names(number, text)
        if known and len(line.filled) >= fewest_cells and names_columns(line.filled, known):
            header = line
            break
        if is_comment(text):
            continue
        values = _split_by(is_cell, number, text)
        if len(values.filled) >= fewest_cells and all(map(is_cell, values.filled)):
            is_header = _is_row(values) and _is_header_of_letters(values, seen)
            header, row = (values, None) if is_header else (None, values)
        elif line.filled:
            titles.append(line)
        if header or row or len(titles) > _MOST_TITLE_LINES:
            break
    if header is None and titles:
        header = _likeliest_header(titles, row, known, is_cell)
        row = row if header else _split_by(is_cell, titles[0].number, titles[0].text)
    if row and (header is None or len(header.filled) == 1 < len(row.filled)):
        header = choose_comment(_comment_headers(row, seen, known)) or header
    first = header or row
    if first is None:
        raise errors.fatal(errors.location.line, Problem("empty-table", "the table is empty", "write its rows"))
    _refuse_rows_among(titles, first, is_cell, errors)
    below = next(_lines_below(first, seen), None)
    if below and _PYEDA_ROW.fullmatch(below.text):
        problem = "this table is as PyEDA prints it, with a colon before the output and no name for it"
        remedy = "save it with | in place of each colon, and `| y` at the end of the header"
        raise errors.fatal(below.number, Problem("row-length", problem, remedy))
    if header:
        _refuse_overbars(header, seen, errors)
    if header and below and header.separator in ",;\t":
        try:
            first = header._replace(cells=spread_buses(header.cells, below.cells))
        except Problem as problem:
            raise errors.fatal(header.number, problem) from None
    return Opening(first, header is not None, chain(_from_line(seen, first.number, header is not None), blocks), row)


def _lines_below(line: TableLine, blocks: list[TextBlock]) -> Iterator[TableLine]:
    """The next few rows, as far as they have been read."""
    later = (record for record in _records(blocks) if record[0] > line.number)
    real = ((number, text) for number, text in later if not is_comment(text) and not is_rule(text, under_header=True))
    rows = islice(real, _MOST_TITLE_LINES)
    return (TableLine(number, text, line.separator, split_line(text, line.separator)) for number, text in rows)


def _comments_above(row: TableLine, blocks: list[TextBlock]) -> list[tuple[int, str]]:
    """The nearest first."""
    above = takewhile(lambda record: record[0] < row.number, _records(blocks))
    return [(number, text) for number, text in above if is_comment(text)][::-1]


def _comment_headers(row: TableLine, blocks: list[TextBlock], known: Known | None) -> list[TableLine]:
    """The comments above a row that have a name for each of its cells, without their `#`."""
    headers = []
    for number, comment in _comments_above(row, blocks):
        # In `#,a,b` the `#` heads a column of row numbers.
        text = re.sub(r'^("?)(?!#[,;])#+ *', r"\1", comment.strip())
        splits = (line.filled for line in _splits(number, text) if len(line.filled) == len(row.filled))
        names = next(
            (names for names in splits if not any(name[0].isdigit() or name[-1] in ":." for name in names)), []
        )
        # A row that is commented out, such as `#T,F,T`, uses the words of the other rows.
        is_row = all(map(is_value, names)) and not _could_be_names(names, set(row.filled))
        if re.search(r"[^\W_]", "".join(names)) and (not is_row or (known and names_columns(names, known))):
            in_order = iter(names)
            headers.append(TableLine(number, text, row.separator, [cell and next(in_order) for cell in row.cells]))
    return headers


def _refuse_overbars(header: TableLine, blocks: list[TextBlock], errors: Errors) -> None:
    """Underscores just above the header are a border only if they are longer than its names."""
    text = next(text for number, text in _records(blocks) if number >= header.number - 1)
    if _OVERBARS.fullmatch(text) and max(map(len, re.findall("[_‾¯]+", text))) <= max(map(len, header.filled)):
        problem = "this line may draw a bar of negation over a name in the header"
        remedy = "remove it, and write a negated name as ~y"
        raise errors.fatal(header.number - 1, Problem("unknown-column", problem, remedy))


def _refuse_rows_among(titles: list[TableLine], first: TableLine, is_cell: Known, errors: Errors) -> None:
    """A line above the table with as many cells, most of them numbers, may be a mistyped row."""
    for title in (line for line in titles if line.number < first.number):
        cells = [cell for cell in split_line(title.text, first.separator) if cell]
        if len(cells) == len(first.filled) < 2 * sum(_is_no_name(cell, is_cell) for cell in cells):
            problem = f"{quoted(title.text.strip())} looks like a row, but stands above the table and is not all values"
            raise errors.fatal(
                title.number, Problem("bad-cell", problem, "mend it, or start it with # if it is a title")
            )


def open_matrix(blocks: Iterator[TextBlock], errors: Errors, has_header: bool) -> Opening:
    """Open a file of numbers, whose first line is a header or not as the caller says."""
    seen: list[TextBlock] = []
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
    first = next((line for line in lines if len(line.filled) >= min(width, 2) or any(map(is_value, line.filled))), None)
    if not first or not first.filled:
        raise errors.fatal(errors.location.line, Problem("bad-array", "the file opens with no numbers", "write them"))
    if has_header and _is_row(first) and not any(cell.isidentifier() for cell in first.filled):
        first = _header_of_numbers(first, seen, errors)
    return Opening(first, has_header, chain(_from_line(seen, first.number, has_header), blocks))


def _header_of_numbers(line: TableLine, blocks: list[TextBlock], errors: Errors) -> TableLine:
    """The header of a matrix whose first line is numbers: a comment above it, or the line if it numbers the columns."""
    for comment in _comment_headers(line, blocks, None):
        if line.separator == SPACES or not comment.may_be_prose:
            return comment
    is_numbering = len(set(line.filled)) == len(line.filled) and all(
        read_cell(cell)[0] % 1 == 0 for cell in line.filled
    )
    if _comments_above(line, blocks) or not is_numbering:
        problem = f"`header: true` would drop {quoted(line.text.strip())}, which looks like weights"
        remedy = "say `header: false`, which passes over comments too; or give the columns names"
        raise errors.fatal(line.number, Problem("missing-header", problem, remedy))
    return line


def _records(blocks: list[TextBlock]) -> Iterator[tuple[int, str]]:
    return chain.from_iterable(block.records() for block in blocks)


def _remembering(blocks: Iterator[TextBlock], seen: list[TextBlock], errors: Errors) -> Iterator[tuple[int, str]]:
    for block in blocks:
        if block.line - errors.location.line > _MOST_OPENING_LINES:
            raise errors.fatal(block.line, limits.too_large("the text above the table", _MOST_OPENING_LINES, "lines"))
        seen.append(block)
        yield from block.records()


def _from_line(blocks: list[TextBlock], number: int, skip_it: bool) -> Iterator[TextBlock]:
    for block in blocks:
        start = next((line for line, _ in block.records() if line >= number + skip_it), None)
        if start is not None:
            yield TextBlock(start, block.text.split("\n", start - block.line)[-1])


def _splits(number: int, text: str) -> list[TableLine]:
    separators = [separator for separator in SEPARATORS if separator in text or separator == SPACES]
    return [TableLine(number, text, separator, split_line(text, separator)) for separator in separators]


def _split_by(is_wanted: Known, number: int, text: str) -> TableLine:
    """The line split by the separator that gives the most wanted cells."""

    def merit(line: TableLine) -> tuple[bool, int]:
        wanted = sum(1 for cell in line.filled if is_wanted(cell))
        return wanted == len(line.filled), wanted

    best = max(_splits(number, text), key=merit)
    return best if any(merit(best)) else _split_as_names(number, text)


def _split_as_names(number: int, text: str) -> TableLine:
    """`carry in,sum` has two names, and so has `| carry in | sum |`, but `a b | y` has three."""
    *separated, spaced = _splits(number, text)
    candidates = [line for line in separated if line.separator != "|" or text.lstrip().startswith("|")]
    best = max(candidates, key=lambda line: len(line.cells), default=spaced)
    return spaced if best.separator == "\t" and any("|" in cell for cell in best.cells) else best


def _is_no_name(cell: str, is_cell: Known) -> bool:
    """Whether it is a number or a label. `y` and `x1` are values too, but as likely to be headers."""
    return not cell.isidentifier() if is_value(cell) else bool(is_cell(cell))


def _is_row(line: TableLine) -> bool:
    return all(map(is_value, line.filled))


def names_columns(cells: Sequence[str], known: Known) -> bool:
    """Whether every cell is a known name. With signals called T and F, `T T F` is still a row."""
    return all(map(known, cells)) and (
        not all(map(is_value, cells)) or all(count <= known(cell) for cell, count in Counter(cells).items())
    )


def _could_be_names(cells: list[str], words_below: set[str]) -> bool:
    letters = [cell for cell in cells if cell.lower() != "x"]
    # A name is repeated where an input is also an output. But `T T F` is a row, as is `x x F` above letters.
    is_all_truth = all(read_cell(cell)[1] == TRUTH for cell in cells)
    if len(set(cells)) < len(cells) and (is_all_truth or not letters or any(map(str.isalpha, words_below))):
        return False
    return len(cells) > 1 and all(map(str.isidentifier, cells)) and words_below.isdisjoint(letters)


def _is_header_of_letters(line: TableLine, blocks: list[TextBlock]) -> bool:
    """Whether a line such as `x,y,f` or `x1,x0,y` is a header, as it is when the rows below use other words."""
    below = list(_lines_below(line, blocks)) if _could_be_names(line.filled, set()) else []
    if not below or not _could_be_names(line.filled, {cell for row in below for cell in row.filled}):
        return False
    pairs = (pair for row in below for pair in zip(line.filled, row.filled, strict=False))
    # `x1` is a row's two bits only among other cells of two bits.
    return all(len(cell) == 1 for cell in line.filled) or any(
        name[-1].isdigit() and read_cell(cell)[1] == NUMBER and (len(cell) != len(name) or cell.strip("01"))
        for name, cell in pairs
    )


def _likeliest_header(
    titles: list[TableLine], row: TableLine | None, known: Known | None, is_cell: Known
) -> TableLine | None:
    """None if every line is half numbers, and so more likely a broken row, which must not be passed over."""

    def names(line: TableLine) -> int:
        return sum(1 for cell in line.filled if known and known(cell))

    def numbers(line: TableLine) -> int:
        return sum(_is_no_name(cell, is_cell) for cell in line.filled)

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
