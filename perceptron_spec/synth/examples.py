"""The rows that a spec's claims are about, and what each output must be on them."""

import math
from typing import NamedTuple

import numpy as np

from perceptron_spec.diagnostics import Location, SpecError, error
from perceptron_spec.engines.rows import Rows, RowSpace
from perceptron_spec.expr import build
from perceptron_spec.expr.claims import Check
from perceptron_spec.expr.terms import Term
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.exact import Array, Scaled, integer_array, multiplied
from perceptron_spec.model.ports import count_rows, format_row, pack_row
from perceptron_spec.model.table import GIVEN, Table
from perceptron_spec.numbers import format_number
from perceptron_spec.verify import soundness
from perceptron_spec.verify.goal import Goal
from perceptron_spec.verify.judge import Judge
from perceptron_spec.verify.listed_rows import spelled_out


class Examples(NamedTuple):
    """Rows over the flat inputs and outputs. `assume` allows each, and each fixes some output."""

    inputs: Scaled
    outputs: Scaled
    """0 where the output may be anything."""
    cares: Array
    """Booleans in the shape of `outputs`, true where the claims fix the value."""


class _Wish(NamedTuple):
    """One claim wants flat output `place` to be `values`, on the rows `where`."""

    place: int
    where: Array
    values: Scaled
    location: Location


class Wanted:
    """Reads the table and `expect`. Properties fix no value, so they add nothing here."""

    def __init__(self, definition: Definition) -> None:
        self.goal = Goal(definition.network, definition.claims)
        self.network = self.goal.network
        self.expectations = [check for check in self.goal.checks if check.port]

    def every(self, most_rows: int) -> Examples | None:
        """Every row that the claims fix, or None where that means enumerating more than `most_rows`.

        With a real input, or under `min_accuracy`, these are the table's rows as listed: they may repeat and disagree.
        """
        table, total = self.goal.table, count_rows(self.network.inputs)
        is_data = total is None or self.goal.claims.min_accuracy < 1
        if not is_data and total is not None and total <= most_rows:
            domains = self.network.input_domains
            return self.at(RowSpace(domains, total).block(0).scaled(domains))
        if table is None or not (is_data or (isinstance(table.unlisted, str) and not self.expectations)):
            return None
        points = spelled_out(table, self.network.input_domains)
        return None if points is None else self._examples(points.inputs, points)

    def at(self, inputs: Scaled) -> Examples:
        """Those of these rows that the claims fix. The table is consulted only if every domain is finite."""
        return self._examples(inputs, None)

    def _examples(self, inputs: Scaled, listed: Table | None) -> Examples:
        goal, domains = self.goal, self.network.input_domains
        rows = Rows.of(inputs, domains)
        undefined = build.any_of([each.condition for each in goal.undefined])
        allowed, faults = Judge(self.network, [goal.allowed, undefined])(rows)
        for row in np.flatnonzero(faults)[:1].tolist():
            raise soundness.undefined_at(goal, tuple(inputs.row(row)))
        if not allowed.all():
            kept = np.flatnonzero(allowed)
            inputs, rows, listed = inputs.take(kept), rows.take(kept), listed.take(kept) if listed else None
        wishes = self._listed(listed) if listed else self._demanded(rows)
        wishes += [wish for check in self.expectations for wish in self._expected(check, inputs, rows)]
        return self._merged(inputs, wishes)

    @staticmethod
    def _listed(table: Table) -> list[_Wish]:
        cells, denominator = table.outputs
        return [
            _Wish(place, table.says[:, place] == GIVEN, Scaled(cells[:, place], denominator), table.location)
            for place in range(cells.shape[1])
        ]

    def _demanded(self, rows: Rows) -> list[_Wish]:
        table = self.goal.table
        if table is None or count_rows(self.network.inputs) is None:
            return []
        demands = [(place, demand) for place, each in enumerate(self.goal.demands) for demand in each]
        found = Judge(self.network, [part for _, (where, value) in demands for part in (where, value.top)])(rows)
        return [
            _Wish(place, where != 0, Scaled(integer_array(tops), demand.value.scale), table.location)
            for (place, demand), where, tops in zip(demands, found[::2], found[1::2], strict=True)
        ]

    def places(self, check: Check) -> list[int]:
        """The flat outputs that an `expect` entry fixes."""
        assert check.port
        return [self.goal.output_names.index(name) for name in check.port.elements]

    def _expected(self, check: Check, inputs: Scaled, rows: Rows) -> list[_Wish]:
        assert check.port
        places, location = self.places(check), check.source.location
        columns = [self._values(term, rows) for term in check.expected]
        if len(columns) != len(places):
            numbers, denominator = columns[0]
            numbers = numbers.astype(object) if len(places) > 61 or denominator > 1 else numbers
            misfits = (numbers % denominator != 0) | (numbers < 0) | (numbers >= denominator << len(places))
            for row in np.flatnonzero(misfits)[:1].tolist():
                value = format_number(Scaled(numbers[:, None], denominator).row(row)[0])
                problem = f"'{check.port.name}' has {len(places)} bits, and cannot be {value}"
                raise self._impossible(problem, inputs, row, "widen it, or reduce the value with %", location)
            columns = [Scaled(integer_array(numbers >> bit & 1)) for bit in range(len(places))]
        everywhere = np.ones(len(rows.values), dtype=bool)
        return [_Wish(place, everywhere, values, location) for place, values in zip(places, columns, strict=True)]

    def _values(self, term: Term, rows: Rows) -> Scaled:
        tops, bottoms = Judge(self.network, [term.top, term.denominator])(rows)
        if term.bottom is None:
            return Scaled(integer_array(tops), term.scale)
        common = math.lcm(*np.unique(bottoms).tolist())
        return Scaled(integer_array(tops.astype(object) * (common // bottoms.astype(object))), common)

    def _merged(self, inputs: Scaled, wishes: list[_Wish]) -> Examples:
        denominator = math.lcm(*{wish.values.denominator for wish in wishes})
        columns = [multiplied(wish.values.numerators, denominator // wish.values.denominator) for wish in wishes]
        shape = len(inputs.numerators), len(self.goal.output_names)
        outputs = np.zeros(shape, np.result_type(np.int8, *{column.dtype for column in columns}), order="F")
        cares = np.zeros(shape, dtype=bool, order="F")
        for (place, where, _, location), column in zip(wishes, columns, strict=True):
            for row in np.flatnonzero(where & cares[:, place] & (outputs[:, place] != column))[:1].tolist():
                problem = f"the claims want two different values of '{self.goal.output_names[place]}'"
                raise self._impossible(problem, inputs, row, "correct one of them", location)
            np.copyto(outputs[:, place], column, where=where)
            cares[:, place] |= where
        kept = slice(None) if cares.any(axis=1).all() else np.flatnonzero(cares.any(axis=1))
        return Examples(inputs.take(kept), Scaled(outputs[kept], denominator), cares[kept])

    def _impossible(self, problem: str, inputs: Scaled, row: int, remedy: str, location: Location) -> SpecError:
        shown = format_row(pack_row(self.network.inputs, inputs.row(row)))
        return error("impossible-claim", f"{problem} on the input {shown}, so no network can pass", remedy, location)
