"""What a cell that holds one value means."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from perceptron_spec.diagnostics import Problem, quoted
from perceptron_spec.model.exact import Array, Scaled, integer_array
from perceptron_spec.numbers import Number, parse_number, plain_text
from perceptron_spec.tables.cells import Cells
from perceptron_spec.tables.decimals import LONGEST, read_decimals
from perceptron_spec.tables.scaling import assembled, common_denominator, narrowed

NUMBER, TRUTH, WILD, BAD = range(4)
_TRUTH = {"true": 1, "t": 1, "yes": 1, "y": 1, "false": 0, "f": 0, "no": 0, "n": 0}
_BUS_CELL = re.compile(r"[01xX-]+|0[xXoObB][0-9a-fA-FxX_-]+|\[.*\]")
_MANY_CELLS = 200
_FEW_TEXTS = 6


class Values(NamedTuple):
    numbers: Scaled
    """0 for a cell that is WILD or BAD."""
    kinds: Array


def is_wildcard(text: str) -> bool:
    """`-`, `x` or `*`; also nand2tetris's run of stars, and Logisim's `<DC>`."""
    return text.lower() in ("-", "x", "<dc>") or (text.startswith("*") and not text.strip("*"))


def read_cell(text: str) -> tuple[Number, int]:
    """A cell's number and kind."""
    text = plain_text(text).strip()
    if is_wildcard(text):
        return 0, WILD
    if text.lower() in _TRUTH:
        return _TRUTH[text.lower()], TRUTH
    try:
        number = parse_number(text)
    except Problem:
        number = None
    return (0, BAD) if number is None else (number, NUMBER)


def is_value(text: str) -> bool:
    """Whether the text could be a cell under some signal."""
    return read_cell(text)[1] != BAD or bool(_BUS_CELL.fullmatch(text))


def cell_problem(text: str, place: str, expected: str = "a number, true or false, or - for any value") -> Problem:
    """Why a cell is BAD. `place` is such as `under y`."""
    if not text:
        return Problem("empty-cell", f"the cell {place} is empty, and an empty cell is not 0", f"write {expected}")
    try:
        parse_number(text)
    except Problem as problem:
        return problem
    remedy = f"write {expected}"
    if text.startswith("#"):
        remedy = "it looks like a spreadsheet's error, so mend the formula; a comment starts with `# `"
    elif re.fullmatch(r"[-+]?[0-9.]+,[0-9,.]+", text):
        remedy = "write a decimal point and no thousands separator; a decimal comma is read only between semicolons"
    return Problem("bad-cell", f"{quoted(text)} {place} is not a value", remedy)


def read_values(cells: Cells) -> Values:
    """`read_cell` of every cell, in the cells' shape."""
    shape, cells = cells.ends.shape, cells.flat()
    if cells.size < _MANY_CELLS:
        numbers, kinds = _read_each(cells)
    elif cells.lengths.min() == 1 == cells.lengths.max():
        numbers, kinds = _read_letters(cells.byte(-1))
    else:
        numbers, kinds = _read_in_bulk(cells, [_read_repeated, _read_decimals, _read_repeated])
    return Values(Scaled(numbers.numerators.reshape(shape), numbers.denominator), kinds.reshape(shape))


def _looked_up(texts: list[str], codes: Array) -> Values:
    meanings = [read_cell(text) for text in texts]
    denominator = common_denominator({number.denominator for number, _ in meanings}, len(texts))
    numerators = [number.numerator * (denominator // number.denominator) for number, _ in meanings]
    kinds = np.array([kind for _, kind in meanings], np.uint8)
    codes = codes.astype(np.intp, copy=False)
    return Values(Scaled(narrowed(integer_array(numerators)).take(codes), denominator), kinds.take(codes))


def _read_each(cells: Cells) -> Values:
    codes: dict[str, int] = {}
    coded = [codes.setdefault(text, len(codes)) for text in cells.texts()]
    return _looked_up(list(codes), np.array(coded, np.intp))


def _read_letters(letters: Array) -> Values:
    first, last = int(letters.min()), int(letters.max())
    if ord("0") <= first and last <= ord("9"):
        return Values(Scaled(letters.view(np.int8) - ord("0")), np.full(len(letters), NUMBER, np.uint8))
    return _looked_up([chr(code) for code in range(first, last + 1)], letters - first)


def _read_in_bulk(cells: Cells, shortcuts: list[Callable[[Cells], Values | None]]) -> Values:
    """Try each shortcut on the cells that those before it left BAD."""
    if not shortcuts or cells.size < _MANY_CELLS:
        return _read_each(cells)
    values = shortcuts[0](cells)
    if values is None:
        return _read_in_bulk(cells, shortcuts[1:])
    left = np.flatnonzero(values.kinds == BAD)
    if not left.size:
        return values
    rest = _read_in_bulk(cells.take(left), shortcuts[1:])
    values.kinds[left] = rest.kinds
    return Values(assembled((cells.size,), [(slice(None), values.numbers), (left, rest.numbers)]), values.kinds)


def _read_repeated(cells: Cells) -> Values | None:
    """Cells that keep repeating a few texts, such as TRUE and FALSE."""
    # An irregular stride, so that the sample does not fall in step with the columns.
    sample = cells.take(np.arange(32) * 1_000_003 % cells.size)
    texts = sorted(set(sample.texts()))
    longest = int(sample.lengths.max())
    if len(texts) > _FEW_TEXTS or longest > LONGEST:
        return None
    letters = cells.letters(longest + 1)
    codes = np.zeros(cells.size, np.uint8)
    for code, text in enumerate(texts, 1):
        wanted = np.frombuffer(text.encode().rjust(longest + 1, b"\0"), np.uint8)
        codes += (letters == wanted[:, None]).all(axis=0).view(np.uint8) * np.uint8(code)
    return _looked_up(["", *texts], codes)


def _read_decimals(cells: Cells) -> Values:
    numbers, recognised = read_decimals(cells)
    return Values(numbers, (~recognised).view(np.uint8) * np.uint8(BAD))
