"""Matching a table's columns to a network's inputs and outputs."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from perceptron_spec.base.diagnostics import Problem, counted, did_you_mean, listing, quoted
from perceptron_spec.model.legal_names import is_negated
from perceptron_spec.model.ports import Port, element_names, spans
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.options import TableOptions

_NOTATION = re.compile(r"(.*?) ?: ?(bin|dec|num)", re.IGNORECASE)
_WIDTH = re.compile(r"(.+)\[(?:([0-9]{1,9})|([0-9]{1,9})(?:\.\.|:)([0-9]{1,9}))\]")
_WORD = re.compile(r"(?<![\\\w])[^\W\d]\w*")


class Column(NamedTuple):
    """What one column holds: a whole bus, or one element."""

    is_output: bool
    port: Port
    span: range
    """The elements' indices in the flat row of inputs, or of outputs."""
    name: str
    is_bus: bool = False
    notation: str | None = None
    """`bin` or `dec`, where the header says how a bus is written."""

    def written_in(self, notation: str | None) -> "Column":
        return self._replace(notation="dec" if notation == "num" else notation)


def normal_header(header: str) -> str:
    """The form in which headers are compared. PLA files write `a[0]` as `a<0>`."""
    header = " ".join(unicodedata.normalize("NFKC", header).split())
    return re.sub(r" ?[<\[] ?([0-9]+) ?[>\]]", r"[\1]", header) if header.endswith((">", "]")) else header


def split_notation(header: str) -> tuple[str, str | None]:
    """`a:bin` as `a` and `bin`."""
    match = _NOTATION.fullmatch(header)
    return (match[1], match[2].lower()) if match else (header, None)


def split_width(header: str) -> tuple[str, int | None]:
    """`a[8]`, `a[7..0]` or `a[7:0]` as `a` and 8."""
    match = _WIDTH.fullmatch(header)
    if not match or (match[3] and int(match[3]) < int(match[4])):
        return header, None
    return match[1], int(match[2]) if match[2] else int(match[3]) - int(match[4]) + 1


def port_columns(ports: Sequence[Port], is_output: bool) -> list[Column]:
    return [
        Column(is_output, port, range(span.start, span.stop), port.name, bool(port.shape))
        for port, span in spans(ports)
    ]


def element_columns(ports: Sequence[Port], is_output: bool) -> list[Column]:
    return [element for column in port_columns(ports, is_output) for element in _elements(column)]


def _elements(column: Column) -> list[Column]:
    elements = zip(column.span, column.port.elements, strict=True)
    return [Column(column.is_output, column.port, range(index, index + 1), name) for index, name in elements]


class Signals:
    """The names by which a table's header may call the ports."""

    def __init__(self, inputs: Sequence[Port], outputs: Sequence[Port], options: TableOptions, errors: Errors) -> None:
        self.inputs, self.outputs, self.errors = inputs, outputs, errors
        self.ignored = {normal_header(header) for header in options.ignore}
        self.named: dict[str, list[Column]] = {}
        for column in port_columns(inputs, False) + port_columns(outputs, True):
            for part in [column, *_elements(column)] if column.is_bus else [column]:
                self.named.setdefault(part.name, []).append(part)
        self._rename(options)
        self.by_folded: dict[str, list[str]] = {}
        for name in self.named:
            self.by_folded.setdefault(name.casefold(), []).append(name)

    def _rename(self, options: TableOptions) -> None:
        renamed: dict[str, list[Column]] = {}
        for signal, given in options.columns.items():
            name, headers = normal_header(signal), [given] if isinstance(given, str) else given
            if name not in self.named:
                text = f"`columns` names {quoted(signal)}, which is not an input or output"
                self.errors.add(
                    self.errors.location.line, Problem("unknown-column", text, did_you_mean(name, self.named))
                )
            for column in self.named.pop(name, []):
                parts = _elements(column) if column.is_bus and len(headers) > 1 else [column]
                if len(parts) != len(headers):
                    text = f"`columns` gives {name} {counted(len(headers), 'header')}, but it has {len(column.span)}"
                    problem = Problem("column-count", f"{text} elements", "give one header, or one for each element")
                    self.errors.add(self.errors.location.line, problem)
                for header, part in zip(headers, parts, strict=False):
                    bare, notation = split_notation(normal_header(header))
                    renamed.setdefault(bare, []).append(part.written_in(notation))
        self.errors.raise_any()
        self.named |= renamed

    def is_ignored(self, header: str) -> bool:
        return bool(self.ignored) and normal_header(header) in self.ignored

    def known(self, header: str) -> int:
        """How many columns may have this header."""
        return self.is_ignored(header) or len(self._candidates(header))

    def _spelt(self, name: str) -> list[Column]:
        spellings = self.by_folded.get(name.casefold(), [])
        return self.named.get(name) or (self.named[spellings[0]] if len(spellings) == 1 else [])

    def _candidates(self, header: str) -> list[Column]:
        """What a header can mean: two things where an output has the name of an input."""
        name, notation = split_notation(normal_header(header))
        base, width = split_width(name)
        buses = [column for column in self._spelt(base) if len(column.span) == width]
        # `A[1]` is the bus A of one bit before it is an element of `a`.
        found = self.named.get(name) or (buses if base in self.named else []) or self._spelt(name) or buses
        return [column.written_in(notation) for column in found] if notation else found

    def by_name(self, headers: Sequence[str], line: int, side: bool | None = None) -> list[Column | None]:
        """Each header's column, or None for one that is passed over.

        A PLA names single elements, and says which are outputs: that is `side`.
        """
        columns: list[Column | None] = []
        taken: set[tuple[bool, int]] = set()
        present = frozenset(headers)
        for header in headers:
            candidates = [] if self.is_ignored(header) else self._candidates(header)
            if side is not None:
                candidates = [column for column in candidates if column.is_output == side and len(column.span) == 1]
            free = (each for each in candidates if taken.isdisjoint((each.is_output, index) for index in each.span))
            column = next(free, None)
            columns.append(column)
            if column:
                taken.update((column.is_output, index) for index in column.span)
            elif candidates:
                problem = f"{quoted(header)} is a second column for {candidates[0].name}"
                self.errors.add(line, Problem("duplicate-column", problem, "keep one column for each signal"))
            elif not self.is_ignored(header):
                self.errors.add(line, self._unknown(header, present))
        return columns

    def _unknown(self, header: str, headers: frozenset[str]) -> Problem:
        name = split_notation(normal_header(header))[0]
        base, width = split_width(name)
        problem = f"the column {quoted(header)} is not an input or output"
        if len(self.by_folded.get(name.casefold(), [])) > 1:
            choices = " or ".join(self.by_folded[name.casefold()])
            return Problem("unknown-column", f"the column {quoted(header)} could be {choices}", "match the letter case")
        if width is not None and self._spelt(base):
            port = self._spelt(base)[0].port
            remedy = f"{port.name} has {counted(port.width, 'element')}: {listing(port.elements, 4)}"
            return Problem("unknown-column", problem, remedy)
        unused = (name for name, found in self.named.items() if headers.isdisjoint((name, found[0].port.name)))
        headed = {column.port.name for each in headers for column in self._candidates(each)}
        lacking = [port.name for port in (*self.inputs, *self.outputs) if port.name not in headed]
        rename = "change the header"
        if lacking:
            rename += f" to {quoted(lacking[0])}" if len(lacking) == 1 else f" to one of {listing(lacking)}"
        if self.errors.origin == "spec file":
            pair = f"{lacking[0]}: {header!r}" if len(lacking) == 1 else "signal: header"
            rename = f"rename it with `columns: {{{pair}}}`"
        remedy = f"{rename}, or {self.errors.how_to_ignore(header)}"
        if is_negated(name):
            problem += ", and its mark may mean negation"
            remedy = f"if it does, invert the cells; then {remedy}"
        nearest = remedy if is_negated(name) else did_you_mean(name, unused, remedy)
        return Problem("unknown-column", problem, remedy if nearest == remedy else f"{nearest} If not, {remedy}")

    def by_position(self, count: int, line: int, inputs_only: bool = False) -> list[Column]:
        """Inputs and then outputs in declared order, with a column for each bus or for each element."""
        inputs = [port_columns(self.inputs, False), element_columns(self.inputs, False)]
        outputs = [port_columns(self.outputs, True), element_columns(self.outputs, True)]
        orders = [first + second for first, second in product(inputs, [*outputs, []] if inputs_only else outputs)]
        fitting = [order for order in orders if len(order) == count]
        if len({tuple(column.span for column in order) for order in fitting}) != 1:
            names = listing(port.name for port in (*self.inputs, *self.outputs))
            counts = " or ".join(map(str, sorted({len(order) for order in orders})))
            problem = f"this row has {counted(count, 'cell')}, but {names} take {counts}"
            if fitting:
                problem = f"{counted(count, 'cell')} can be shared among {names} in more than one way"
            remedy = "write the inputs and then the outputs in their declared order, or name the columns in a header"
            raise self.errors.fatal(line, Problem("column-count", problem, remedy))
        return fitting[0]

    def contradicts(self, header: str, column: Column) -> bool:
        """Whether a header names some other signal than this column's, or a signal with a mark, such as `~y`."""
        if self.known(header):
            return all(
                (each.is_output, each.span) != (column.is_output, column.span) for each in self._candidates(header)
            )
        words = _WORD.findall(unicodedata.normalize("NFD", header))
        return len(words) == 1 and words[0] != header.strip("()") and bool(self.known(words[0]))

    def require(self, columns: Sequence[Column | None], line: int, inputs_only: bool = False) -> None:
        """Raise what is wrong with the columns, including any that is missing."""
        self.errors.raise_any()
        given = {index for column in columns if column and not column.is_output for index in column.span}
        missing = [name for index, name in enumerate(element_names(self.inputs)) if index not in given]
        if missing:
            problem = f"the table has no column for the input {listing(missing)}"
            self.errors.add(line, Problem("missing-column", problem, "add one; a cell of - stands for every value"))
        if not inputs_only and not any(column and column.is_output for column in columns):
            remedy = f"add one for {listing(port.name for port in self.outputs)}"
            self.errors.add(line, Problem("missing-column", "the table has no column for any output", remedy))
        self.errors.raise_any()
