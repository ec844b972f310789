"""A truth table as Python and notebooks show it."""

import io
from typing import Any

from perceptron_spec.base import limits
from perceptron_spec.claims.tabulation import Tabulation
from perceptron_spec.model.ports import spans
from perceptron_spec.tables.write import Chunk, write_rows

_MOST_ROWS, _MOST_CELLS = 2**18, 2**24
_ROWS_IN_A_REPR = 64


class Table(list[dict[str, Any]]):
    """A dict for each row, with values as `evaluate` gives them, and None where any value will do."""

    def __init__(self, tabulation: Tabulation) -> None:
        self._inputs, self._outputs, chunks = tabulation
        most = min(_MOST_ROWS, _MOST_CELLS // sum(port.width for port in (*self._inputs, *self._outputs)))
        self._chunks: list[Chunk] = []
        for chunk in chunks:
            self._chunks.append(chunk)
            if sum(len(each.inputs.numerators) for each in self._chunks) > most:
                raise limits.too_large("this table", most, "rows", "`pspec table` streams one of any length")
        sides = spans(self._inputs), spans(self._outputs)
        for inputs, outputs, free in self._chunks:
            for index in range(len(inputs.numerators)):
                given, computed = inputs.row(index), outputs.row(index)
                row: dict[str, Any] = {port.name: port.pack(given[span]) for port, span in sides[0]}
                for port, span in sides[1]:
                    row[port.name] = None if free is not None and free[index, span].any() else port.pack(computed[span])
                self.append(row)

    def __str__(self) -> str:
        """As `pspec table` prints it."""
        stream = io.BytesIO()
        write_rows(stream, "text", self._inputs, self._outputs, self._chunks)
        return stream.getvalue().decode().rstrip("\n")

    def __repr__(self) -> str:
        lines = str(self).split("\n", _ROWS_IN_A_REPR + 1)[: _ROWS_IN_A_REPR + 1]
        more = len(self) - _ROWS_IN_A_REPR
        return "\n".join([*lines, f"... and {more:,} more rows"] if more > 0 else lines)

    def _repr_html_(self) -> str:
        from perceptron_spec.render.notebook import table_html

        return table_html(self._inputs, self._outputs, self._chunks)
