"""What `robust` makes of a row of the table, as formulas."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from perceptron_spec.base.numbers import Number
from perceptron_spec.claims.table_formulas import Demand, breaks
from perceptron_spec.expr import build, terms
from perceptron_spec.expr.values import Reader
from perceptron_spec.model.claims import Robust
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.network import Network
from perceptron_spec.model.table import GIVEN, Table


class Neighbourhoods:
    """Rows that want the same outputs share that part of their formulas, and so do the provers' work on it."""

    def __init__(
        self, network: Network, points: Table, robust: Robust, reader: Reader, tolerances: Sequence[Number]
    ) -> None:
        self.points, self._robust, self._tolerances = points, robust, tolerances
        self._inputs = list(map(reader.signal, network.input_signals))
        self._outputs = list(map(reader.signal, network.output_signals))
        self._ranges = [domain.interval for domain in network.input_domains]
        self._differs = cache(self._differs_from)

    def around(self, row: int) -> Formula:
        """True on the inputs that this row stands for."""
        (radius, changes, _), centre, limits = self._robust, self.points.inputs.row(row), []
        if radius is not None:
            for term, value, (low, high) in zip(self._inputs, centre, self._ranges, strict=True):
                if low is None or value - radius > low:
                    limits.append(terms.compare(">=", term, terms.of_number(value - radius)))
                if high is None or value + radius < high:
                    limits.append(terms.compare("<=", term, terms.of_number(value + radius)))
        if changes is not None and changes < len(centre):
            pairs = zip(self._inputs, map(terms.of_number, centre), strict=True)
            changed = terms.Term(build.linear((1, terms.compare("!=", *pair)) for pair in pairs))
            limits.append(terms.compare("<=", changed, terms.of_number(changes)))
        return build.all_of(limits)

    def missed(self, row: int) -> Formula:
        """True wherever an output is not what this row gives."""
        cells, given = self.points.outputs.row(row), np.flatnonzero(self.points.says[row] == GIVEN).tolist()
        return self._differs(tuple((output, cells[output]) for output in given))

    def each_broken(self) -> list[Formula]:
        return [build.all_of([self.around(row), self.missed(row)]) for row in range(self.points.row_count)]

    def _differs_from(self, wanted: tuple[tuple[int, Number], ...]) -> Formula:
        return build.any_of(
            [
                breaks([Demand(build.TRUE, terms.of_number(value))], self._outputs[output], self._tolerances[output])
                for output, value in wanted
            ]
        )
