"""The proof that no single unit computes an output, set out to be checked by hand."""

from collections.abc import Sequence
from typing import NamedTuple

from perceptron_spec.diagnostics import InternalError
from perceptron_spec.model.exact import Scaled
from perceptron_spec.numbers import Number, format_number
from perceptron_spec.synth.separation import Balance

Row = tuple[Number, ...]


class CountedRow(NamedTuple):
    inputs: Row
    times: int


class NotSeparable(Exception):
    """No unit fires on every row of `must_fire` and on none of `must_not_fire`.

    Both hold equally many rows, and their inputs add up to the same `totals`. A row's values follow `inputs`.
    """

    def __init__(
        self, output: str, inputs: Sequence[str], must_fire: Sequence[CountedRow], must_not_fire: Sequence[CountedRow]
    ) -> None:
        super().__init__(output, inputs, must_fire, must_not_fire)
        self.output, self.inputs = output, list(inputs)
        self.must_fire, self.must_not_fire = list(must_fire), list(must_not_fire)
        self.count, self.totals = _added(must_fire)
        if not self.count or (self.count, self.totals) != _added(must_not_fire):
            raise InternalError(f"the proof that one unit cannot compute '{output}' does not add up")

    @classmethod
    def of(cls, output: str, inputs: Sequence[str], points: Scaled, balance: Balance) -> "NotSeparable":
        """`balance` counts rows of `points`, whose columns `inputs` names."""
        firing, resting = ([CountedRow(tuple(points.row(row)), side[row]) for row in side] for side in balance)
        return cls(output, inputs, firing, resting)

    def __str__(self) -> str:
        # An input that is 0 on every row shown adds nothing, and would bury the others in a wide table.
        rows = [row.inputs for row in (*self.must_fire, *self.must_not_fire)]
        is_wide = len(self.inputs) > 16 and any(map(any, rows))
        shown = [place for place in range(len(self.inputs)) if not is_wide or any(row[place] for row in rows)]
        grid = [["", *(self.inputs[place] for place in shown)]]
        for title, side in (("must fire", self.must_fire), ("must not fire", self.must_not_fire)):
            lines = [(title + f", {times} times" * (times > 1), row) for row, times in side]
            lines.append((f"  total of {self.count}", self.totals))
            grid += [[label, *(format_number(row[place]) for place in shown)] for label, row in lines]
            grid.append([])
        widths = [max(len(line[column]) for line in grid if line) for column in range(len(shown) + 1)]
        table = [
            "  ".join(["", line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) if line else ""
            for line in grid
        ]
        return "\n".join(
            [
                f"no single unit computes '{self.output}'",
                "",
                *table,
                *["Every other input is 0 on these rows."] * (len(shown) < len(self.inputs)),
                "Both groups have as many rows and the same totals, so whatever the weights and the bias, a unit's",
                "sums over the first group add up to the same as its sums over the second. But each sum in the first",
                "group would have to be greater than each sum in the second.",
            ]
        )


def _added(rows: Sequence[CountedRow]) -> tuple[int, Row]:
    columns = zip(*([times * value for value in row] for row, times in rows), strict=True)
    return sum(times for _, times in rows), tuple(sum(column) for column in columns)
