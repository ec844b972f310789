"""What a cell that holds one value means."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import Problem, listing, quoted
from perceptron_spec.base.lookalikes import lookalike_remedy
from perceptron_spec.base.numbers import Number, format_number, parse_number, plain_text
from perceptron_spec.model.exact import Array, Scaled, integer_array
from perceptron_spec.model.ports import BIPOLAR, Domain, Port
from perceptron_spec.tables.cells import Cells
from perceptron_spec.tables.decimals import LONGEST, read_decimals
from perceptron_spec.tables.scaling import assembled, common_denominator, narrowed

NUMBER, TRUTH, WILD, BAD = range(4)
_TRUTH = {"true": 1, "t": 1, "yes": 1, "y": 1, "false": 0, "f": 0, "no": 0, "n": 0}
_BUS_CELL = re.compile(r"[01xX-]+|0[xXoObB][0-9a-fA-FxX_-]+|\[.*\]")
ZERO_PADDED = re.compile(r"[-+]?0[0_]*1_?[01][01_]*")
"""Such as `010`, which may be two or ten. `01` and `012` have only one reading."""
BITS = re.compile(r"[01]+(?:_[01]+)*")
_MARKS = re.compile(r"[-=~+:|`_ ]+|#.*")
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


def cell_problem(text: str, where: str, expected: str) -> Problem:
    """Why a cell is BAD. `where` is such as `under y`."""
    if not text:
        return Problem("empty-cell", f"the cell {where} is empty, and an empty cell is not 0", f"write {expected}")
    try:
        parse_number(text)
    except Problem as problem:
        return problem
    remedy = lookalike_remedy(text) or f"write {expected}"
    if text.startswith("#"):
        remedy = "it looks like a spreadsheet's error, so mend the formula; a comment starts with `# `"
    elif re.fullmatch(r"[-+]?[0-9.]+,[0-9,.]+", text):
        remedy = "write a decimal point and no thousands separator; a decimal comma is read only between semicolons"
    return Problem("bad-cell", f"{quoted(text)} {where} is not a value", remedy)


def zero_padding_problem(text: str, where: str, other_remedy: str = "") -> Problem:
    remedy = f"drop the zero from a decimal, or write 0b before bits{other_remedy}"
    return Problem("ambiguous-cell", f"{quoted(text)} {where} has a leading zero, so it may be bits", remedy)


def read_values(cells: Cells) -> Values:
    """`read_cell` of every cell, in the cells' shape."""
    if cells.size < _MANY_CELLS:
        return _read_each(cells)
    if cells.lengths.min() == 1 == cells.lengths.max():
        return _read_letters(cells.byte(-1))
    numbers, kinds = _read_in_bulk(cells.flat(), [_read_repeated, _read_decimals, _read_repeated])
    return Values(
        Scaled(numbers.numerators.reshape(cells.ends.shape), numbers.denominator), kinds.reshape(cells.ends.shape)
    )


def domain_of(port: Port, signal: str) -> Domain:
    """Of the port, or of the element of it, that has this name."""
    return port.own_domains[port.elements.index(signal)] if port.own_domains and signal != port.name else port.domain


@dataclass(frozen=True)
class ValueReader:
    """Reads the values of one signal: `read_cell`, with what its domain, its labels and its header add."""

    is_bipolar: bool = False
    names: tuple[tuple[Number, str], ...] = ()
    notation: str | None = None
    """`bin` or `dec` where the header says so."""

    @classmethod
    def of(cls, port: Port, signal: str, notation: str | None = None) -> "ValueReader":
        """`signal` is the port's name or an element's. An element with no names of its own borrows its bus's."""
        own, shared = (
            tuple((value, name) for owner, value, name in port.value_names if owner == wanted and name.strip())
            for wanted in (signal, port.name)
        )
        names = own or (shared if all(port.domain.holds(value) for value, _ in shared) else ())
        return cls(domain_of(port, signal) == BIPOLAR, names, notation)

    def read(self, cells: Cells) -> Values:
        """`read_one` of every cell, in the cells' shape."""
        if self.names or self.notation == "bin":
            return _read_each(cells, self.read_one)
        numbers, kinds = read_values(cells)
        if self.is_bipolar and (is_false := (kinds == TRUTH) & (numbers.numerators == 0)).any():
            numbers = assembled(kinds.shape, [(slice(None), numbers), (is_false, Scaled(np.array([-1], np.int8)))])
        return Values(numbers, kinds)

    def read_one(self, text: str) -> tuple[Number, int]:
        text = plain_text(text).strip()
        if named := self.named(text):
            return (named[0], NUMBER) if len(named) == 1 else (0, BAD)
        number, kind = read_cell(text)
        if self.notation == "bin" and BITS.fullmatch(text):
            return int(text, 2), NUMBER
        if self.notation == "bin" and number not in (0, 1) and not text.lower().startswith("0b"):
            return 0, BAD
        return (-1 if self.is_bipolar and (number, kind) == (0, TRUTH) else number), kind

    def number(self, text: str, signal: str) -> Number:
        """A value given outside a table, where it cannot be left open. Raises Problem."""
        text = plain_text(str(text)).strip()
        number, kind = self.read_one(text)
        if ZERO_PADDED.fullmatch(text):
            raise zero_padding_problem(text, f"for {signal}")
        if kind >= WILD:
            raise self.problem(text, signal, in_table=False)
        return number

    def named(self, text: str) -> list[Number]:
        """The values that have this name, in this letter case or failing that in any."""
        if not self.names or self._clash is not None:
            return []
        name = _normal_text(text)
        found = self._by_folded_name.get(name.casefold(), [])
        return [value for value, spelling in found if spelling == name] or [value for value, _ in found]

    @cached_property
    def _by_folded_name(self) -> dict[str, list[tuple[Number, str]]]:
        found: dict[str, list[tuple[Number, str]]] = {}
        for value, name in self.names:
            found.setdefault(_normal_text(name).casefold(), []).append((value, _normal_text(name)))
        return found

    @cached_property
    def _clash(self) -> str | None:
        """A name that a table would take for another number, a wildcard, a drawn rule or a comment."""
        for value, name in self.names:
            number, kind = read_cell(name)
            if _MARKS.fullmatch(_normal_text(name)) or (kind == NUMBER and number != value):
                return name
        return None

    def changes(self, text: str) -> bool:
        """Whether the text is a name that would mean something else without `labels`, as `F` or `x` may."""
        plain = ValueReader(self.is_bipolar).read_one(text)
        return bool(self.named(text)) and plain[1] != BAD and (plain[1] == WILD or plain[0] != self.read_one(text)[0])

    @property
    def usable_names(self) -> list[str]:
        return [name for _, name in self.names if len(self.named(name)) == 1]

    def problem(self, text: str, signal: str, in_table: bool = True) -> Problem:
        """Why the text is BAD."""
        where = f"under {signal}" if in_table else f"for {signal}"
        if len(named := self.named(text)) > 1:
            problem = f"{quoted(text)} {where} is the name of more than one value: {listing(map(format_number, named))}"
            return Problem("ambiguous-cell", problem, "write the number, or give each value its own name in `labels`")
        if self.notation == "bin":
            return cell_problem(text, where, "a binary number, as the header says")
        if self._clash is not None:
            expected = f"a number, or rename {quoted(self._clash)} in `labels`: to a table it means something else"
        elif self.names:
            expected = f"a number, or a name from `labels`: {listing(map(quoted, self.usable_names))}"
        else:
            expected = "a number, true or false, or - for any value" if in_table else "a number, true or false"
            if in_table and text[:1].isalpha():
                example = f"labels: {{{signal if signal.isidentifier() else repr(signal)}: {{0: NAME, 1: NAME}}}}"
                expected += f"; or name the values with `{example}` in a spec that has this as its truth_table"
        return cell_problem(text, where, expected)


def value_test(ports: Iterable[Port]) -> Callable[[str], bool]:
    """`is_value`, widened by the names that these ports have for their values."""
    names = {_normal_text(name).casefold() for port in ports for _, _, name in port.value_names} - {""}
    return (lambda text: is_value(text) or _normal_text(text).casefold() in names) if names else is_value


def has_leading_zero(cells: Cells) -> Array:
    """Which cells start with a 0, after any sign, that something other than a point follows."""
    starts = cells.ends - cells.lengths
    first = cells.data.take(starts)
    signed = (first == ord("-")) | (first == ord("+"))
    if signed.any():
        starts += signed
        first = cells.data.take(starts)
    found: Array = (first == ord("0")) & (cells.lengths > 1)
    if found.any():
        found &= cells.data[1:].take(starts, mode="clip") != ord(".")
    return found & ~(signed & (cells.lengths == 2)) if found.any() else found


def _normal_text(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", plain_text(text)).split())


def _looked_up(texts: list[str], codes: Array, read: Callable[[str], tuple[Number, int]] = read_cell) -> Values:
    meanings = [read(text) for text in texts]
    denominator = common_denominator({number.denominator for number, _ in meanings}, len(texts))
    numerators = [number.numerator * (denominator // number.denominator) for number, _ in meanings]
    kinds = np.array([kind for _, kind in meanings], np.uint8)
    codes = codes.astype(np.intp, copy=False)
    return Values(Scaled(narrowed(integer_array(numerators)).take(codes), denominator), kinds.take(codes))


def _read_each(cells: Cells, read: Callable[[str], tuple[Number, int]] = read_cell) -> Values:
    codes: dict[str, int] = {}
    coded = [codes.setdefault(text, len(codes)) for text in cells.texts()]
    return _looked_up(list(codes), np.array(coded, np.intp).reshape(cells.ends.shape), read)


def _read_letters(letters: Array) -> Values:
    first, last = int(letters.min()), int(letters.max())
    if ord("0") <= first and last <= ord("9"):
        return Values(Scaled(letters.view(np.int8) - ord("0")), np.full(letters.shape, NUMBER, np.uint8))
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
