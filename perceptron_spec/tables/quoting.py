"""CSV quoting, by which a cell may hold a separator or a line break."""

import csv
import re
from collections.abc import Callable, Iterator

import numpy as np

_MOST_LINES_IN_A_CELL = 100
_REMARK = re.compile(r"\s*#(?!\S*[,;\t])")
_AS_COMMAS = str.maketrans(";\t", ",,")


def split_quoted(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # A cell longer than the module allows, which no value is.
        return line.split(separator)


def with_quote_closed(text: str, next_line: Callable[[], str], most_characters: int) -> str:
    """Text that ends inside a quoted cell goes on to the cell's end, if that is near."""
    if '"' in text and np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord('"')) % 2:
        for _ in range(_MOST_LINES_IN_A_CELL):
            text += (line := next_line())
            if line.count('"') % 2 or len(text) > most_characters:
                break
    return text


def joined_records(lines: list[str], first_number: int) -> Iterator[tuple[int, str]]:
    """The lines with their numbers, joined where a quoted cell holds a line break."""
    start = 0
    while start < len(lines):
        line, count = lines[start], 1
        if line.count('"') % 2 and not _REMARK.match(line):
            # What may be a comment must not take whole rows with it.
            most = 1 if line.lstrip().startswith("#") else _MOST_LINES_IN_A_CELL
            count = _lines_in_record(lines[start : start + 1 + most])
            line = " ".join(lines[start : start + count])
        yield first_number + start, line
        start += count


def _lines_in_record(lines: list[str]) -> int:
    """1 where a quote is never closed, so that it hides no rows."""
    reader = csv.reader((line.translate(_AS_COMMAS) for line in lines), skipinitialspace=True, strict=True)
    try:
        next(reader)
    except csv.Error:
        return 1
    return reader.line_num
