"""A table as formulas, so that every prover can check it."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.numbers import Number
from perceptron_spec.engines.rows import Rows
from perceptron_spec.expr import build, terms
from perceptron_spec.expr.terms import Term
from perceptron_spec.expr.values import Reader
from perceptron_spec.model.exact import INT64_SAFE, Array, integer_array
from perceptron_spec.model.formula import Formula, Patterns
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Domain
from perceptron_spec.model.table import FREE, GIVEN, SILENT, Table

_MOST_SEPARATE_VALUES = 8


class Demand(NamedTuple):
    """On the inputs `where`, the table wants an output to have this value."""

    where: Formula
    value: Term


class TableFormulas:
    """A row's key holds each input in a field of bits, so a row of the table is a mask and a value.

    With a real input there are no keys, and a row is a comparison for each cell.
    """

    def __init__(self, network: Network, table: Table, reader: Reader) -> None:
        self._table, domains = table, network.input_domains
        self._inputs = list(map(reader.signal, network.input_signals))
        self._is_real = any(domain.is_real for domain in domains)
        self._matches = cache(self._row_matches)
        if not self._is_real:
            self._make_keys(domains)

    def _make_keys(self, domains: Sequence[Domain]) -> None:
        table = self._table
        lows = [domain.members[0] for domain in domains]
        widths = [(domain.members[-1] - domain.members[0]).bit_length() for domain in domains]
        factors = [1 << int(start) for start in np.cumsum([0, *widths[:-1]])]
        inputs = (term.top for term in self._inputs)
        self._key = build.linear(zip(factors, inputs, strict=True), -sum(map(int.__mul__, factors, lows)))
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
                    [factor * ((1 << width) - 1) for factor, width in zip(factors, widths, strict=True)], dtype
                )
                self._masks[piece] = (~table.wild[piece]).astype(dtype) @ full
            self.keys[piece] = fields @ np.array(factors, dtype=dtype)

    def listed(self, rows: Array | None = None) -> Formula:
        """True on the inputs that these rows, or any, match."""
        rows = np.ones(self._table.row_count, dtype=bool) if rows is None else rows
        if self._is_real:
            return build.any_of(list(map(self._matches, np.flatnonzero(rows).tolist())))
        cubes = zip(self._masks[rows & self._is_cube].tolist(), self.keys[rows & self._is_cube].tolist(), strict=True)
        return build.listed(self._key, Patterns(np.sort(self.keys[rows & ~self._is_cube]), list(dict.fromkeys(cubes))))

    def _row_matches(self, row: int) -> Formula:
        cells, wild = self._table.inputs.row(row), self._table.wild
        given = range(len(cells)) if wild is None else np.flatnonzero(~wild[row]).tolist()
        return build.all_of([terms.compare("==", self._inputs[at], terms.of_number(cells[at])) for at in given])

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
            width = (values[-1] - values[0]).bit_length()
            bits = [(1 << bit, self.listed(is_given & (above >> bit & 1 == 1))) for bit in range(width)]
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
