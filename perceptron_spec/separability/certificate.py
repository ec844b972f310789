"""The proof that no single unit computes an output, set out to be checked by hand."""

from collections.abc import Sequence
from typing import NamedTuple

from perceptron_spec.base.diagnostics import Explained, InternalError
from perceptron_spec.base.numbers import format_number
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.ports import Row
from perceptron_spec.separability.separation import Balance

_WIDTH = 100
_MANY_INPUTS = 16
_ARGUMENT = """\
Both groups have as many rows and the same totals, so whatever the weights and the bias, a unit's
sums over the first group add up to the same as its sums over the second. But each sum in the first
group would have to be greater than each sum in the second."""


class CountedRow(NamedTuple):
    inputs: Row
    times: int


class NotSeparable(Explained):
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
        labels, rows = [""], []
        for title, side in (("must fire", self.must_fire), ("must not fire", self.must_not_fire)):
            labels += [f"{title}, {times} times" if times > 1 else title for _, times in side]
            labels.append(f"  total of {self.count}")
            rows += [*(row.inputs for row in side), self.totals]
        # An input that is 0 on every row adds nothing, and in a wide table it would bury the others.
        is_wide = len(self.inputs) > _MANY_INPUTS and any(map(any, rows))
        columns = [
            [name, *map(format_number, values)]
            for name, *values in zip(self.inputs, *rows, strict=True)
            if any(values) or not is_wide
        ]
        lines, second = [f"no single unit computes '{self.output}'", ""], len(self.must_fire) + 2
        for panel in _panels(labels, columns):
            lines += [*panel[:second], "", *panel[second:], ""]
        if len(columns) < len(self.inputs):
            lines.append("Every other input is 0 on these rows.")
        return "\n".join([*lines, _ARGUMENT])


def _panels(labels: list[str], columns: list[list[str]]) -> list[list[str]]:
    """The columns beside the labels, in as many panels as it takes to keep the lines short."""
    margin = [f"  {label:{max(map(len, labels))}}" for label in labels]
    panels = [margin]
    for column in columns:
        width = 2 + max(map(len, column))
        if panels[-1] is not margin and len(panels[-1][0]) + width > _WIDTH:
            panels.append(margin)
        panels[-1] = [line + cell.rjust(width) for line, cell in zip(panels[-1], column, strict=True)]
    return panels


def _added(rows: Sequence[CountedRow]) -> tuple[int, Row]:
    columns = zip(*([times * value for value in row] for row, times in rows), strict=True)
    return sum(times for _, times in rows), tuple(sum(column) for column in columns)
