"""What a cell that holds a whole bus means: binary, decimal, `0x1F` or a list."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from perceptron_spec import limits
from perceptron_spec.diagnostics import Problem, counted, quoted
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.model.ports import Port
from perceptron_spec.tables.cells import Cells
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.scaling import assembled
from perceptron_spec.tables.values import BAD, TRUTH, WILD, WILDCARDS, cell_problem, read_values

_PREFIX_BITS = {"b": 1, "o": 3, "x": 4}
_ANY_DIGIT, _NO_DIGIT = 16, 32
_ROUNDED = re.compile(r"-?[0-9](?:\.([0-9]*))?[eE]\+([0-9]{1,4})")


class Elements(NamedTuple):
    """Values of shape (cells, elements), with 0 where `wild`."""

    numbers: Scaled
    wild: Array | None


class _Digits(NamedTuple):
    bits: Array
    wild: Array
    valid: Array
    fits: Array


class BusColumn:
    """Reads one column, a run of rows at a time.

    `10` is two or ten according to the rest of the column. So each run is first shown to `survey`, and is `read`
    once the column is no longer `in_doubt`.
    """

    def __init__(self, port: Port, notation: str | None, errors: Errors) -> None:
        self.port, self.width, self.errors = port, port.width, errors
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

    def survey(self, cells: Cells, lines: Array) -> None:
        if self.notation or self.has_other_cells or not self.port.is_word:
            return
        digits = _digits(cells, 1, self.width)
        first = cells.byte(0)
        number = digits.valid & ~digits.wild.any(axis=1)
        neutral = number | (digits.valid & (cells.lengths == self.width))
        neutral |= (first == ord("[")) | ((cells.lengths == 1) & np.isin(first, list(WILDCARDS.encode())))
        self.has_other_cells = not neutral.all()
        if self.has_other_cells and self.was_read_as_binary:
            row = int(neutral.argmin())
            problem = f"{quoted(cells.text(row))} under {self.port.name} is not binary, as the cells above it are"
            self.errors.add(lines[row], Problem("ambiguous-cell", problem, self._choose()))
        two_ways = number & (first == ord("1")) & (cells.lengths > 1)
        # Of the decimals written with 0 and 1, those that fit are those with no more digits than the largest value.
        most_digits = int(self.width * np.log10(2)) + 1
        if not self.has_other_cells and not self.overflows_decimal and two_ways.any():
            longest = np.flatnonzero(two_ways & (cells.lengths == most_digits))
            self.overflows_decimal = bool((two_ways & (cells.lengths > most_digits)).any()) or bool(
                longest.size and not _integer_bits(read_values(cells.take(longest)).numbers, self.width)[1].all()
            )
        two_ways &= cells.lengths < self.width
        if self.doubt is None and two_ways.any():
            row = int(two_ways.argmax())
            self.doubt = int(lines[row]), cells.text(row)

    def report_doubt(self) -> None:
        if self.doubt and self.in_doubt:
            line, text = self.doubt
            self.errors.add(line, self._ambiguous(text, f"{int(text, 2)} in binary and {text} in decimal"))

    def read(self, cells: Cells, lines: Array) -> Elements:
        def refuse(rows: Array, explain: Callable[[str], Problem]) -> None:
            for row in rows[: limits.ERRORS]:
                self.errors.add(lines[row], explain(cells.text(row)))

        rows = np.arange(cells.size)
        is_list = (cells.byte(0) == ord("[")) & (cells.lengths > 0)
        forms = [(is_list, self._lists)]
        if self.port.is_word:
            forms += self._digit_forms(cells, refuse)
        left = np.ones(cells.size, bool)
        parts: list[tuple[Array | slice, Elements]] = []
        for chosen, reader in [*forms, (left, self._decimals if self.port.is_word else self._single_values)]:
            chosen = chosen & left
            if chosen.all():
                return reader(cells, rows, refuse)
            if chosen.any():
                parts.append((rows[chosen], reader(cells.take(chosen), rows[chosen], refuse)))
                left &= ~chosen
        return joined((cells.size, self.width), parts)

    def _digit_forms(self, cells: Cells, refuse: "Refuse") -> list[tuple[Array, "Reader"]]:
        """Which cells are written in binary, octal or hexadecimal, each with its reader."""
        binary = self.notation == "bin"
        if self.doubt and self.overflows_decimal and not self.has_other_cells:
            binary = self.was_read_as_binary = True
        is_bits = (cells.lengths == self.width) & (self.notation != "dec")
        if binary:
            is_bits |= cells.lengths > 1
        if is_bits.any():
            is_bits[is_bits] = _digits(cells.take(is_bits), 1, self.width).valid
        if self.width == 2 and not self.notation:
            minus_one = is_bits & (cells.byte(0) == ord("-")) & (cells.byte(1) == ord("1"))
            refuse(np.flatnonzero(minus_one), lambda text: self._ambiguous(text, "minus one, or any bit and then 1"))
        forms: list[tuple[Array, Reader]] = []
        may_have_prefix = (cells.byte(0) == ord("0")) & (cells.lengths > 2)
        if may_have_prefix.any():
            letter = cells.byte(1) | 0x20
            for prefix, bits in _PREFIX_BITS.items():
                chosen = may_have_prefix & (letter == ord(prefix))
                if (chosen & is_bits).any():
                    chosen = self._hexadecimal(cells, chosen, is_bits, refuse)
                forms.append((chosen, self._digit_reader(bits, 2)))
        return [*forms, (is_bits, self._digit_reader(1, 0))]

    def _hexadecimal(self, cells: Cells, prefixed: Array, is_bits: Array, refuse: "Refuse") -> Array:
        """Which cells that start `0x` are hexadecimal, given that `0x1` is also three bits."""
        surely = prefixed & ~is_bits
        if self.notation == "bin":
            return surely
        digits = _digits(cells.shortened(2 * prefixed), 4, self.width)
        either = prefixed & is_bits & digits.fits & ~digits.wild.any(axis=1)
        if not surely.any() and (is_bits & ~either).any():
            readings = "a hexadecimal number, or bits of which the second is any"
            refuse(np.flatnonzero(either), lambda text: self._ambiguous(text, readings))
        chosen: Array = surely | either
        return chosen

    def _digit_reader(self, bits: int, prefix: int) -> "Reader":
        def read(cells: Cells, rows: Array, refuse: Refuse) -> Elements:
            digits = _digits(cells.shortened(prefix), bits, self.width)
            refuse(rows[~digits.valid], self._unreadable)
            refuse(rows[digits.valid & ~digits.fits], self._too_wide)
            return Elements(Scaled(digits.bits), digits.wild if digits.wild.any() else None)

        return read

    def _decimals(self, cells: Cells, rows: Array, refuse: "Refuse") -> Elements:
        numbers, kinds = read_values(cells)
        bits, fits = _integer_bits(numbers, self.width)
        unreadable = (kinds == BAD) | ((kinds == TRUTH) & (self.width > 1))
        if self.notation == "bin":
            unreadable |= (numbers.numerators != 0) & (numbers.numerators != numbers.denominator)
        if self.notation != "dec":
            unreadable |= (cells.byte(0) == ord("0")) & (cells.lengths > 1) & (cells.byte(1) != ord("."))
        refuse(rows[unreadable], self._unreadable)
        refuse(rows[~unreadable & ~fits], self._too_wide)
        if self.width > 16:
            exponents = np.flatnonzero((cells.byte(-3) == ord("+")) & (cells.lengths > 3) & fits & ~unreadable)
            refuse(rows[[row for row in exponents if _is_rounded(cells.text(row))]], self._rounded)
        return Elements(Scaled(bits), self._whole_wild(kinds))

    def _single_values(self, cells: Cells, rows: Array, refuse: "Refuse") -> Elements:
        """A bus that is not a word has no number, unless it has one element."""
        numbers, kinds = read_values(cells)
        refuse(rows[kinds == BAD if self.width == 1 else kinds != WILD], self._unreadable)
        spread = np.repeat(numbers.numerators[:, None], self.width, axis=1)
        return Elements(Scaled(spread, numbers.denominator), self._whole_wild(kinds))

    def _lists(self, cells: Cells, rows: Array, refuse: "Refuse") -> Elements:
        lists = [list_items(text) for text in cells.texts()]
        wrong = np.array([len(items) != self.width for items in lists])
        texts = [text for items in lists for text in (items if len(items) == self.width else "-" * self.width)]
        numbers, kinds = read_values(Cells.of(texts, self.width))
        refuse(rows[wrong | (kinds == BAD).any(axis=1)], self._bad_list)
        return Elements(numbers, (kinds == WILD) | (kinds == BAD))

    def _whole_wild(self, kinds: Array) -> Array | None:
        wild = (kinds == WILD) | (kinds == BAD)
        return np.repeat(wild[:, None], self.width, axis=1) if wild.any() else None

    def _choose(self) -> str:
        return f"head the column {self.port.name}:bin or {self.port.name}:dec"

    def _ambiguous(self, text: str, readings: str) -> Problem:
        problem = f"{quoted(text)} under {self.port.name} has two readings: {readings}"
        return Problem("ambiguous-cell", problem, self._choose())

    def _unreadable(self, text: str) -> Problem:
        name, elements = self.port.name, counted(self.width, "value")
        if not self.port.is_word:
            expected = (
                f"a list of {elements} in [ ], or give each element a column, headed {self.port.elements[0]} and so on"
            )
        elif self.notation:
            expected = f"a {'binary' if self.notation == 'bin' else 'decimal'} number, as the header says"
        else:
            expected = (
                f"exactly {counted(self.width, 'bit')}, a decimal with no leading zero, or a number with 0b or 0x"
            )
        return cell_problem(text, f"under the bus {name}", expected)

    def _bad_list(self, text: str) -> Problem:
        problem = f"{quoted(text)} under {self.port.name} is not a list of {counted(self.width, 'value')}"
        return Problem("bad-cell", problem, f"write a number or - for each element, {self.port.elements[0]} first")

    def _too_wide(self, text: str) -> Problem:
        problem = f"{quoted(text)} does not fit {self.port.name}, which has {counted(self.width, 'bit')}"
        return Problem("cell-too-wide", problem, "write a whole number that fits, or widen the bus")

    def _rounded(self, text: str) -> Problem:
        problem = f"{quoted(text)} under {self.port.name} has lost its last digits, as in a spreadsheet"
        return Problem("bad-cell", problem, "write every digit; with 0x or 0b a spreadsheet leaves the cell alone")


Refuse = Callable[[Array, Callable[[str], Problem]], None]
Reader = Callable[[Cells, Array, Refuse], Elements]


def joined(shape: tuple[int, int], parts: list[tuple[Any, Elements]]) -> Elements:
    """Each part at its index."""
    wild = None
    for index, part in parts:
        if part.wild is not None and part.wild.any():
            wild = np.zeros(shape, bool) if wild is None else wild
            wild[index] = part.wild
    return Elements(assembled(shape, [(index, part.numbers) for index, part in parts]), wild)


def list_items(text: str) -> list[str]:
    """The items of `[1, -1]` or `[1 -1]`, nested lists flattened."""
    if text.count("[") != text.count("]") or not text.endswith("]"):
        return []
    return re.split(r"\s*,\s*|\s+", text.replace("[", "").replace("]", "").strip())


def _is_rounded(text: str) -> bool:
    match = _ROUNDED.fullmatch(text)
    return match is not None and int(match[2]) > len(match[1] or "")


@cache
def _digit_values(bits: int) -> Array:
    values = np.full(256, _NO_DIGIT, np.uint8)
    values[0] = 0
    values[list(b"xX-")] = _ANY_DIGIT
    for value in range(2**bits):
        values[list(f"{value:x}{value:X}".encode())] = value
    return values


def _digits(cells: Cells, bits: int, width: int) -> _Digits:
    """Cells read as digits of so many bits each, most significant first. `x` and `-` are digits of any value."""
    needed = -(-width // bits)
    count = max(min(int(cells.lengths.max()), needed + 64), needed)
    letters = cells.letters(count)[::-1]
    digits = np.frombuffer(letters.tobytes().translate(_digit_values(bits).tobytes()), np.uint8).reshape(count, -1)
    valid = (digits.max(axis=0) < _NO_DIGIT) & (cells.lengths > 0) & (cells.lengths <= count)
    every_bit = ((digits[:, None] >> np.arange(bits, dtype=np.uint8)[:, None]) & 1).reshape(count * bits, -1)
    is_wild = digits == _ANY_DIGIT
    fits = ~every_bit[width:].any(axis=0) & ~is_wild[needed:].any(axis=0)
    return _Digits(every_bit[:width].T.view(np.int8), np.repeat(is_wild, bits, axis=0)[:width].T, valid, fits)


def _integer_bits(numbers: Scaled, width: int) -> tuple[Array, Array]:
    """Each number's bits in two's complement, least significant first, and whether it fits."""
    integers, fits = numbers.numerators, np.True_
    if numbers.denominator > 1:
        integers = integers.astype(object)
        integers, fits = integers // numbers.denominator, integers % numbers.denominator == 0
    size = -(-width // 8)
    if integers.dtype == object or width > 64:
        mask = (1 << width) - 1
        data = np.frombuffer(b"".join((value & mask).to_bytes(size, "little") for value in integers.tolist()), np.uint8)
    else:
        data = integers.astype(f"<i{1 << (size - 1).bit_length()}").view(np.uint8)
    bits = np.unpackbits(data, bitorder="little").reshape(len(integers), -1)[:, :width]
    return bits.view(np.int8), fits & (integers >= -(1 << (width - 1))) & (integers < 1 << width)
