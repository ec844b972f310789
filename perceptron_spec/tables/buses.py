"""What a cell that holds a whole bus means: binary, decimal, `0x1F` or a list."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Problem, counted, listing, quoted
from perceptron_spec.base.numbers import format_number, plain_text
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.model.ports import Port
from perceptron_spec.tables.cells import CellGrid, Cells
from perceptron_spec.tables.digits import Digits, integer_bits, read_digits
from perceptron_spec.tables.scaling import assembled
from perceptron_spec.tables.values import BAD, TRUTH, WILD, ValueReader, cell_problem, has_leading_zero, read_values

PREFIX_BITS = {"b": 1, "o": 3, "x": 4}
_INNER_LIST = re.compile(r"\[([^][]*)\]")
_EXPONENT_FORM = re.compile(r"-?[0-9](?:\.([0-9]*))?[eE]\+([0-9]{1,4})")


class Elements(NamedTuple):
    """Values of shape (cells, elements), with 0 where `wild`."""

    numbers: Scaled
    wild: Array | None


def joined(shape: tuple[int, int], parts: list[tuple[Any, Elements]]) -> Elements:
    """Each part at its index."""
    wild = None
    for index, part in parts:
        if part.wild is not None and part.wild.any():
            wild = np.zeros(shape, bool) if wild is None else wild
            wild[index] = part.wild
    return Elements(assembled(shape, [(index, part.numbers) for index, part in parts]), wild)


_Form = tuple[Array, Callable[[CellGrid], Elements]]
"""Which cells are written in some way, and how to read those."""


class BusColumn:
    """Reads one column, a run of rows at a time.

    `10` is two or ten according to the rest of the column. So each run is first shown to `survey`, and is `read`
    once the column is no longer `in_doubt`.
    """

    def __init__(
        self, port: Port, notation: str | None, report: Callable[[int, Problem], None], in_table: bool = True
    ) -> None:
        self.port, self.width, self.report, self.in_table = port, port.width, report, in_table
        self.where = f"under {port.name}" if in_table else f"for {port.name}"
        self.whole = ValueReader.of(port, port.name)
        self.notation = notation
        """`bin` or `dec` where the header says so."""
        self.has_other_cells = False
        self.overflows_decimal = False
        self.was_read_as_binary = False
        self.doubt: tuple[int, str] | None = None
        """The first line and cell that reads differently in binary and in decimal."""

    @property
    def in_doubt(self) -> bool:
        return self.doubt is not None and not (self.has_other_cells or self.overflows_decimal)

    def survey(self, column: CellGrid) -> None:
        if self.notation or self.has_other_cells or not self.port.is_word:
            return
        column = _without_underscores(self._without_names(column))
        cells = column.cells
        digits, first = read_digits(cells, 1, self.width), cells.byte(0)
        is_number = digits.valid & ~digits.has_wild
        others = ~is_number & ~(digits.valid & (cells.lengths == self.width))
        if others.any():
            others &= first != ord("[")
            may_be_wild = others & ~((first >= ord("0")) & (first <= ord("9")))
            if may_be_wild.any():
                others[may_be_wild] = read_values(cells.take(may_be_wild)).kinds != WILD
            self.has_other_cells = bool(others.any())
            if self.has_other_cells and self.was_read_as_binary:
                self._refuse(column.take([others.argmax()]), np.array([True]), self._not_binary)
        two_ways = is_number & (first == ord("1")) & (cells.lengths > 1)
        if not self.has_other_cells and not self.overflows_decimal and two_ways.any():
            self.overflows_decimal = self._overflows(cells.take(two_ways))
        two_ways &= cells.lengths < self.width
        if self.doubt is None and two_ways.any():
            row = int(two_ways.argmax())
            self.doubt = int(column.lines[row]), cells.text(row)

    def _overflows(self, cells: Cells) -> bool:
        if cells.lengths.max() > self.width * math.log10(2) + 1:
            return True
        return not integer_bits(read_values(cells).numbers, self.width)[1].all()

    def report_doubt(self) -> None:
        if self.doubt and self.in_doubt:
            line, text = self.doubt
            readings = f"{int(text, 2)} in binary and {text} in decimal" if len(text) < 30 else "binary and decimal"
            self.report(line, self._ambiguous(readings, text))

    def read(self, column: CellGrid) -> Elements:
        column = self._without_names(column)
        first = column.cells.byte(0)
        left = np.ones(len(first), bool)
        forms: list[_Form] = [((first == ord("[")) & (column.cells.lengths > 0), self._lists)]
        if self.port.is_word:
            column = _without_underscores(column)
            forms += self._digit_forms(column)
        parts = []
        for chosen, reader in [*forms, (left, self._decimals if self.port.is_word else self._single_values)]:
            chosen = chosen & left
            if chosen.all():
                return reader(column)
            if chosen.any():
                parts.append((chosen, reader(column.take(chosen))))
                left &= ~chosen
        return joined((len(left), self.width), parts)

    def _without_names(self, column: CellGrid) -> CellGrid:
        """Each name of a word's value as its bits, which say nothing of how the other cells are written."""
        if not (self.port.is_word and self.whole.names):
            return column
        texts, spellings = column.cells.texts(), {}
        for text in set(texts):
            if len(named := self.whole.named(text)) == 1:
                is_bits = self.notation != "dec" and isinstance(named[0], int) and 0 <= named[0] < 1 << self.width
                spellings[text] = f"{named[0]:0{self.width}b}" if is_bits else format_number(named[0])
        return CellGrid(Cells.of([spellings.get(text, text) for text in texts]), column.lines)

    @cached_property
    def _element_readers(self) -> dict[ValueReader, list[int]]:
        """Each way of reading an element, and the elements that are read that way."""
        readers: dict[ValueReader, list[int]] = {}
        for index, element in enumerate(self.port.elements):
            readers.setdefault(ValueReader.of(self.port, element), []).append(index)
        return readers

    def _digit_forms(self, column: CellGrid) -> list[_Form]:
        """The cells in binary, octal or hexadecimal."""
        cells = column.cells
        binary = self.notation == "bin"
        if self.doubt and self.overflows_decimal and not self.has_other_cells:
            binary = self.was_read_as_binary = True
        full_width = (cells.lengths == self.width) & (self.notation != "dec")
        is_bits = full_width | binary
        forms: list[_Form] = []
        if is_bits.any():
            digits = read_digits(cells, 1, self.width)
            is_bits &= digits.valid & ((full_width & self.in_table) | ~digits.has_wild)
            if is_bits.all() and digits.wild is None:
                return [(is_bits, partial(self._checked, digits))]
            forms.append((is_bits, partial(self._digits, 1, 0)))
        if self.width == 2 and not self.notation:
            minus_one = is_bits & (cells.byte(0) == ord("-")) & (cells.byte(1) == ord("1"))
            self._refuse(column, minus_one, partial(self._ambiguous, "minus one, or any bit and then 1"))
        may_have_prefix = (cells.byte(0) == ord("0")) & (cells.lengths > 2)
        if may_have_prefix.any():
            letter = cells.byte(1) | 0x20
            for prefix, bits in PREFIX_BITS.items():
                chosen = may_have_prefix & (letter == ord(prefix))
                if (chosen & is_bits).any():
                    chosen = self._hexadecimal(column, chosen, is_bits)
                forms.insert(0, (chosen, partial(self._digits, bits, 2)))
        return forms

    def _hexadecimal(self, column: CellGrid, prefixed: Array, is_bits: Array) -> Array:
        """Which cells that start `0x` are hexadecimal, given that `0x1` is also three bits."""
        surely: Array = prefixed & ~is_bits
        if self.notation == "bin":
            return surely
        digits = read_digits(column.cells.shortened(2 * prefixed), 4, self.width)
        either: Array = prefixed & is_bits & digits.fits & ~digits.has_wild
        if not surely.any() and (is_bits & ~either).any():
            self._refuse(column, either, partial(self._ambiguous, "hexadecimal, or bits of which the second is any"))
        return surely | either

    def _digits(self, bits: int, prefix: int, column: CellGrid) -> Elements:
        return self._checked(read_digits(column.cells.shortened(prefix), bits, self.width), column)

    def _checked(self, digits: Digits, column: CellGrid) -> Elements:
        self._refuse(column, ~digits.valid, self._unreadable)
        self._refuse(column, digits.valid & ~digits.fits, self._too_wide)
        return Elements(Scaled(digits.bits), digits.wild)

    def _decimals(self, column: CellGrid) -> Elements:
        cells = column.cells
        numbers, kinds = read_values(cells)
        bits, fits = integer_bits(numbers, self.width)
        unreadable = (kinds == BAD) | ((kinds == TRUTH) & (self.width > 1))
        if self.notation == "bin":
            unreadable |= (numbers.numerators != 0) & (numbers.numerators != numbers.denominator)
        if self.notation != "dec":
            unreadable |= has_leading_zero(cells)
        self._refuse(column, unreadable, self._unreadable)
        self._refuse(column, ~unreadable & ~fits, self._too_wide)
        if self.width > 16:
            rounded = (cells.byte(-3) == ord("+")) & fits & ~unreadable
            rounded[rounded] = [_is_rounded(text) for text in cells.take(rounded).texts()]
            self._refuse(column, rounded, self._rounded)
        return Elements(Scaled(bits), self._whole_wild(kinds))

    def _single_values(self, column: CellGrid) -> Elements:
        """A bus that is not a word has no number, unless it has one element."""
        numbers, kinds = ValueReader.of(self.port, self.port.elements[0], self.notation).read(column.cells)
        self._refuse(column, kinds == BAD if self.width == 1 else kinds != WILD, self._unreadable)
        spread = np.repeat(numbers.numerators[:, None], self.width, axis=1)
        return Elements(
            Scaled(spread, numbers.denominator), self._whole_wild(kinds if self.width == 1 else kinds | WILD)
        )

    def _lists(self, column: CellGrid) -> Elements:
        lists = [list_items(text, self.port.shape) for text in column.cells.texts()]
        wrong = np.array([len(items) != self.width for items in lists])
        texts = [text for items in lists for text in (items if len(items) == self.width else "-" * self.width)]
        cells, kinds, parts = Cells.of(texts, self.width), np.empty((len(lists), self.width), np.uint8), []
        for reader, indices in self._element_readers.items():
            part, kinds[:, indices] = reader.read(cells.take((slice(None), indices)))
            parts.append(((slice(None), indices), part))
        numbers = assembled(kinds.shape, parts)
        self._refuse(column, wrong | (kinds == BAD).any(axis=1), self._bad_list)
        if self.port.is_word:
            is_bit = (numbers.numerators == 0) | (numbers.numerators == numbers.denominator)
            self._refuse(column, ~is_bit.all(axis=1), self._too_wide)
            numbers = Scaled((numbers.numerators != 0).view(np.int8))
        return Elements(numbers, kinds >= WILD)

    def _whole_wild(self, kinds: Array) -> Array | None:
        wild = kinds >= WILD
        return np.repeat(wild[:, None], self.width, axis=1) if wild.any() else None

    def _refuse(self, column: CellGrid, wrong: Array, explain: Callable[[str], Problem]) -> None:
        for row in np.flatnonzero(wrong)[: limits.ERRORS]:
            self.report(column.lines[row], explain(column.cells.text(row)))

    def _ambiguous(self, readings: str, text: str) -> Problem:
        name = self.port.name
        problem = f"{quoted(text)} under {name} has two readings: {readings}"
        return Problem("ambiguous-cell", problem, f"head the column {name}:bin or {name}:dec")

    def _not_binary(self, text: str) -> Problem:
        problem = f"{quoted(text)} under {self.port.name} is not binary, as the cells above it are"
        return Problem("ambiguous-cell", problem, "write the whole column in one way")

    def _unreadable(self, text: str) -> Problem:
        if len(self.whole.named(text)) > 1:
            return self.whole.problem(text, self.port.name, self.in_table)
        if not self.port.is_word:
            expected = f"a list of {counted(self.width, 'value')} in [ ]"
            expected += f", or a column for each element, such as {self.port.elements[0]}" if self.in_table else ""
        elif self.notation:
            expected = f"a {'binary' if self.notation == 'bin' else 'decimal'} number, as the header says"
        else:
            expected = (
                f"exactly {counted(self.width, 'bit')}, a decimal with no leading zero, or a number with 0b or 0x"
            )
        if self.port.is_word and self.whole.usable_names:
            expected += f"; or a name from `labels`: {listing(map(quoted, self.whole.usable_names))}"
        return cell_problem(text, self.where, expected)

    def _bad_list(self, text: str) -> Problem:
        problem = f"{quoted(text)} {self.where} is not a list of {counted(self.width, 'value')}"
        problem += f" in rows of {self.port.shape[-1]}" if len(self.port.shape) > 1 else ""
        return Problem("bad-cell", problem, f"write a value for each element, {self.port.elements[0]} first")

    def _too_wide(self, text: str) -> Problem:
        problem = f"{quoted(text)} does not fit {self.port.name}, which has {counted(self.width, 'bit')}"
        return Problem("cell-too-wide", problem, "write a value that fits, or change the bus")

    def _rounded(self, text: str) -> Problem:
        problem = f"{quoted(text)} {self.where} has lost its last digits, as in a spreadsheet"
        return Problem("bad-cell", problem, "write every digit; with 0x or 0b a spreadsheet leaves the cell alone")


def read_bus_texts(port: Port, texts: Sequence[str]) -> Scaled:
    """Values given outside a table, with shape (texts, elements). Raises the first Problem.

    Each stands alone, so no other cell can make `10` binary, and none may leave an element open.
    """

    def refuse(_: int, problem: Problem) -> None:
        raise problem

    bus = BusColumn(port, None, refuse, in_table=False)

    def as_cell(text: str) -> str:
        text = plain_text(text).strip()
        is_bare_list = ("," in text or (" " in text and not port.is_word)) and not text.startswith("[")
        return f"[{text}]" if is_bare_list and not bus.whole.named(text) else text

    numbers, wild = bus.read(CellGrid(Cells.of(list(map(as_cell, texts))), np.arange(len(texts))))
    if wild is not None and wild.any():
        row, index = np.argwhere(wild)[0]
        raise Problem("bad-cell", f"{quoted(texts[row])} leaves {port.elements[index]} open", "write a value")
    return numbers


def _without_underscores(column: CellGrid) -> CellGrid:
    """`1010_0001` as `10100001`."""
    cells = column.cells
    if ord("_") not in cells.data or ord("_") not in cells.letters(min(max(int(cells.lengths.max()), 1), 64)):
        return column
    return CellGrid(Cells.of([re.sub(r"(?<=\w)_(?=\w)", "", text) for text in cells.texts()]), column.lines)


def list_items(text: str, shape: tuple[int, ...]) -> list[str]:
    """The items of `[1, -1]` or `[1 -1]`, or of a list of a grid's rows. There are none if it is malformed."""
    if text.count("[") != text.count("]") or not text.endswith("]"):
        return []
    if len(shape) > 1 and "[" in text[1:] and any(len(_split(row)) != shape[-1] for row in _INNER_LIST.findall(text)):
        return []
    return _split(text.replace("[", " ").replace("]", " "))


def _split(items: str) -> list[str]:
    return [item.strip() for item in items.split(",")] if "," in items else items.split()


def _is_rounded(text: str) -> bool:
    match = _EXPONENT_FORM.fullmatch(text)
    return match is not None and int(match[2]) > len(match[1] or "")
