"""Splitting lines into cells, and telling rows from comments and rules."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import Problem, counted, quoted
from perceptron_spec.base.numbers import plain_text
from perceptron_spec.tables.cells import CellGrid, Cells
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.fast_split import split_regular
from perceptron_spec.tables.quoting import split_quoted
from perceptron_spec.tables.text import TextBlock
from perceptron_spec.tables.values import is_value

SPACES = " "
SEPARATORS = (",", ";", "\t", "|", SPACES)
"""SPACES stands for any run of white space and `|`."""

_RULE = re.compile(r"[-=~+:|`_\s\u2500-\u257f]*")
_DASHES_APART = re.compile(r"[\s|]*-(?:[\s|]+-)*[\s|]*")
_SPREADSHEET_ERROR = re.compile(r"(?:#N/?[ADV]|#[^\s,;|#a-z]{2,16}[!?]|#{3,}(?=\s*[,;\t|]))(?![^\s,;|\"])")
_SPACED_CELL = re.compile(r'"[^"]*"|\[++[^|\[\]]*+\]++(?![^\s|])|[^\s|]+')
_END_COMMENT = re.compile(r"(?<=[\s|])#(?!N/A|[A-Z/0]{3,}[!?]).*")
_DECIMAL_COMMA = re.compile(r"[-+−]?\d*,\d*(?:[eE][-+]?\d+)?")
_HAS_DECIMAL_COMMA = re.compile(r"\d,\d")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}\.\d{3}")
_EMPHASIS = re.compile(r"(\*\*?|`|\$)(.+)\1")
_PASTED_BARS = str.maketrans("│┃║\u200b\ufeff", "|||  ")


def is_comment(line: str) -> bool:
    line = line.lstrip().removeprefix('"')
    return line.startswith("#") and not _SPREADSHEET_ERROR.match(line)


def is_rule(line: str, under_header: bool) -> bool:
    """Whether a line is blank or only drawn. Lone dashes are a row of wildcards, except just under the header."""
    if under_header:
        return bool(_RULE.fullmatch(line.replace(",", "").replace(";", "")))
    return bool(_RULE.fullmatch(line)) and not _DASHES_APART.fullmatch(line)


def split_line(line: str, separator: str) -> list[str]:
    """A line's cells, empty ones included."""
    if separator in ("|", SPACES):
        line = _END_COMMENT.sub("", line if line.isascii() else plain_text(line).translate(_PASTED_BARS))
        cells = line.split("|") if separator == "|" else _SPACED_CELL.findall(line)
        return [_undecorated(cell.strip()) for cell in cells]
    cells = split_quoted(line, separator) if '"' in line else line.split(separator)
    if "#" in cells[-1]:
        cells[-1] = _END_COMMENT.sub("", cells[-1])
    if not line.isascii():
        cells = [plain_text(cell).translate(_PASTED_BARS) for cell in cells]
    cells = [cell.strip() for cell in cells]
    if separator == ";" and "," in line:
        cells = [cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell for cell in cells]
    return ["" if cell == "|" else cell for cell in cells] if "|" in line else cells


def _undecorated(cell: str) -> str:
    if len(cell) > 2 and cell[0] == cell[-1]:
        match = _EMPHASIS.fullmatch(cell)
        return match[2] if match else cell.strip('"')
    return cell


class Layout(NamedTuple):
    """How the rows of one table are split."""

    separator: str
    fields: int
    """How many cells a row splits into, dividers included."""
    used: tuple[int, ...]
    """The fields that are columns. The others are dividers, and empty."""
    header_line: int | None
    unread: tuple[int, ...] = ()
    """The columns whose cells are passed over."""
    is_cell: Callable[[str], bool] = is_value

    def split(self, block: TextBlock, errors: Errors) -> CellGrid:
        grid = split_regular(block, self.separator, self.fields, self.used, self.unread)
        if grid is not None:
            return grid
        texts, lines = [], []
        mixes_marks = self.separator == ";" and "." in block.text and _HAS_DECIMAL_COMMA.search(block.text)
        for number, line in block.records():
            if is_rule(line, number - 1 == self.header_line) or ("#" in line and self._is_comment(line)):
                continue
            try:
                row = self._row(line, errors)
                if mixes_marks:
                    self._check_points(line)
            except Problem as problem:
                errors.add(number, problem)
                continue
            if row:
                texts += row
                lines.append(number)
        return CellGrid(Cells.of(texts, len(self.used)), np.array(lines, np.intp))

    def _is_comment(self, line: str) -> bool:
        """`# note` and `#0,1,1` are comments. `#ERR,1,1` is a row, as is `#12,1,1` if the first column is unread."""
        if not is_comment(line):
            return False
        first, *rest = split_line(line.lstrip(), self.separator)
        if len(rest) + 1 != self.fields or not rest or not first[1:2].strip():
            return True
        read = [rest[field - 1] for field in self.used if field and field not in self.unread]
        return not all(map(self.is_cell, read)) or (0 not in self.unread and self.is_cell(first.lstrip("#")))

    def _check_points(self, line: str) -> None:
        """Where the decimal mark is a comma, a point may group thousands."""
        for field, cell in enumerate(line.split(";")):
            if field not in self.unread and _THOUSANDS.fullmatch(cell := cell.strip('" ')):
                problem = f"{cell} could mean {cell.replace('.', '')}, since this table also has decimal commas"
                raise Problem("ambiguous-cell", problem, "use one decimal mark, and no thousands separator")

    def _row(self, line: str, errors: Errors) -> list[str]:
        cells = split_line(line, self.separator)
        filled = len(cells) - cells.count("")
        if not filled:
            return []
        if len(cells) == self.fields == len(self.used):
            return cells
        if len(cells) > self.used[-1]:
            row = [cells[field] for field in self.used]
            if len(row) - row.count("") == filled:
                return row
        if self.separator in ("\t", "|"):
            # Tabs and bars also serve to line up text, and then their number varies from row to row.
            spaced = split_line(line, SPACES)
            if len(spaced) == len(self.used) and (len(cells) != self.fields or filled == len(spaced)):
                return spaced
        if len(cells) == self.fields:
            field = next(field for field, cell in enumerate(cells) if cell and field not in self.used)
            if self.header_line is None:
                problem = f"column {field + 1} holds {quoted(cells[field])} here, but is empty in the first row"
                raise Problem("empty-cell", problem, "fill in every cell; an empty cell is not 0")
            remedy = f"name it, or {errors.how_to_ignore('')}; pandas leaves its index out with index=False"
            if errors.origin == "weights":
                remedy = "name it if it holds weights; if it is pandas's index, save the file with index=False"
            raise Problem("unknown-column", f"{quoted(cells[field])} stands in a column with no header", remedy)
        model = "the first row" if self.header_line is None else f"the header on line {self.header_line}"
        problem = f"{quoted(line.strip())} has {counted(filled, 'cell')}, but {model} has {len(self.used)}"
        remedy = "give each column one cell, with the same separator throughout; start a comment with #"
        if self.separator == "," and filled > len(self.used):
            remedy += "; a decimal comma is read only between semicolons"
        raise Problem("row-length", problem, remedy)
