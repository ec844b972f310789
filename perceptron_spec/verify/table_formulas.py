"""A table over finite domains as formulas, so that every method of search can check it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perceptron_spec.deadline import check_deadline
from perceptron_spec.engines.rows import Rows
from perceptron_spec.expr import build, terms
from perceptron_spec.expr.terms import Term
from perceptron_spec.expr.values import Reader
from perceptron_spec.model.exact import INT64_SAFE, Array, integer_array
from perceptron_spec.model.formula import Formula, Patterns
from perceptron_spec.model.network import Network
from perceptron_spec.model.table import FREE, GIVEN, SILENT, Table
from perceptron_spec.numbers import Number

_MOST_SEPARATE_VALUES = 8


class Demand(NamedTuple):
    """On the inputs `where`, the table wants an output to have this value."""

    where: Formula
    value: Term


class TableFormulas:
    """A row's key holds each input in a field of bits, so a row of the table is a mask and a value."""

    def __init__(self, network: Network, table: Table, reader: Reader) -> None:
        self._table = table
        domains = network.input_domains
        lows = [domain.members[0] for domain in domains]
        widths = [(domain.members[-1] - domain.members[0]).bit_length() for domain in domains]
        places = [1 << int(start) for start in np.cumsum([0, *widths[:-1]])]
        inputs = (reader.signal(signal).top for signal in network.input_signals)
        self._key = build.linear(zip(places, inputs, strict=True), -sum(map(int.__mul__, places, lows)))
        dtype = np.int64 if 1 << sum(widths) < INT64_SAFE and integer_array(lows).dtype != object else object
        self.keys: Array = np.zeros(table.row_count, dtype=dtype)
        self._masks: Array = np.zeros(table.row_count, dtype=dtype)
        self._is_cube = np.zeros(table.row_count, dtype=bool) if table.wild is None else table.wild.any(axis=1)
        carried = Rows.of(table.inputs, domains).values
        for start in range(0, table.row_count, 2**14):
            check_deadline()
            piece = slice(start, start + 2**14)
            fields = carried[piece].astype(dtype) - np.array(lows, dtype=dtype)
            if table.wild is not None:
                fields[table.wild[piece]] = 0
                full = np.array(
                    [place * ((1 << width) - 1) for place, width in zip(places, widths, strict=True)], dtype
                )
                self._masks[piece] = (~table.wild[piece]).astype(dtype) @ full
            self.keys[piece] = fields @ np.array(places, dtype=dtype)

    def listed(self, rows: Array | None = None) -> Formula:
        """True on the inputs that these rows, or any, match."""
        rows = np.ones(self._table.row_count, dtype=bool) if rows is None else rows
        cubes = zip(self._masks[rows & self._is_cube].tolist(), self.keys[rows & self._is_cube].tolist(), strict=True)
        return build.listed(self._key, Patterns(np.sort(self.keys[rows & ~self._is_cube]), list(dict.fromkeys(cubes))))

    def demands(self, output: int) -> list[Demand]:
        table = self._table
        if not table.has_column[output]:
            return []
        says, cells = table.says[:, output], table.outputs.numerators[:, output]
        stands = build.negated(self.listed(says == FREE)) if table.free_wins else build.TRUE
        is_given, denominator = says == GIVEN, table.outputs.denominator
        values = sorted(set(cells[is_given].tolist()))
        if len(values) <= _MOST_SEPARATE_VALUES:
            wanted = [(is_given & (cells == value), Term(build.constant(value), denominator)) for value in values]
        else:
            # Rows that overlap agree, so each bit of the value is set just where some row that has it matches.
            above = integer_array(cells) - values[0]
            places = range((values[-1] - values[0]).bit_length())
            bits = [(1 << place, self.listed(is_given & (above >> place & 1 == 1))) for place in places]
            wanted = [(is_given, Term(build.linear(bits, values[0]), denominator))]
        demands = [Demand(build.all_of([self.listed(rows), stands]), value) for rows, value in wanted]
        if not isinstance(table.unlisted, str):
            demands.append(Demand(build.negated(self.listed(says != SILENT)), terms.of_number(table.unlisted)))
        return demands


def breaks(demands: Sequence[Demand], actual: Term, tolerance: Number) -> Formula:
    """True where an output is not what the table wants."""
    broken = []
    for where, value in demands:
        if tolerance:
            low, high = (terms.linear([1, sign], [value, terms.of_number(tolerance)]) for sign in (-1, 1))
            differs = build.any_of([terms.compare("<", actual, low), terms.compare(">", actual, high)])
        else:
            differs = terms.compare("!=", actual, value)
        broken.append(build.all_of([where, differs]))
    return build.any_of(broken)
