"""A file as blocks of whole lines, small enough to stay in the processor's cache."""

import io
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Location, Problem, error, quoted
from perceptron_spec.tables.quoting import joined_records, with_quote_closed

BLOCK_CHARACTERS = 2**18
LINE_CHARACTERS = 2**24


class TextBlock(NamedTuple):
    line: int
    """The file line on which the text starts."""
    text: str
    """Whole lines, each ended by a line feed."""

    def records(self) -> Iterator[tuple[int, str]]:
        return joined_records(self.text.split("\n")[:-1], self.line)


def file_blocks(stream: BinaryIO, path: str, encoding: str | None) -> Iterator[TextBlock]:
    try:
        # Escaping the bad bytes, rather than failing on them, lets the error give their line.
        text = io.TextIOWrapper(stream, encoding or "utf-8", errors="surrogateescape")
    except (LookupError, ValueError):
        problem = f"{quoted(encoding or '')} is not a text encoding"
        raise error("encoding", problem, "name one such as utf-8, utf-16, cp1252 or cp932", Location(path)) from None
    try:
        yield from _blocks(text, Location(path), encoding)
    finally:
        if not stream.closed:
            text.detach()  # The stream is the caller's to close.


def text_blocks(text: str, location: Location) -> Iterator[TextBlock]:
    return _blocks(io.StringIO(text, newline=None), location, None)


def _blocks(source: io.TextIOBase, start: Location, encoding: str | None) -> Iterator[TextBlock]:
    line = start.line
    while True:
        check_deadline()
        try:
            text = _whole_lines(source)
            data = text.encode()
        except UnicodeError as failure:
            line += failure.object.count("\n", 0, failure.start) if isinstance(failure, UnicodeEncodeError) else 0
            raise _undecodable(encoding).at(start._replace(line=line)) from None
        except Problem as problem:
            raise problem.at(start._replace(line=line)) from None
        if not text:
            return
        if "\0" in text:
            raise _undecodable(encoding).at(start._replace(line=line + text.count("\n", 0, text.index("\0"))))
        yield TextBlock(line, text.lstrip("\ufeff") if line == start.line else text)
        line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def _whole_lines(source: io.TextIOBase) -> str:
    def next_line() -> str:
        if len(line := source.readline(LINE_CHARACTERS)) == LINE_CHARACTERS:
            raise limits.too_large("a line", LINE_CHARACTERS, "characters", "write one row on each line")
        return line

    text = with_quote_closed(source.read(BLOCK_CHARACTERS) + next_line(), next_line, LINE_CHARACTERS)
    return text if not text or text.endswith("\n") else text + "\n"


def _undecodable(encoding: str | None) -> Problem:
    remedy = (
        "save it as UTF-8 text, or name its encoding (such as cp1252, cp932 or utf-16) "
        "with `encoding:` beside `file`, or with --encoding"
    )
    return Problem("encoding", f"this file is not {encoding or 'UTF-8'} text", remedy)
