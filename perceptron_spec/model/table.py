"""A truth table as the verifier sees it, whatever file it came from."""

from typing import Literal, NamedTuple

from perceptron_spec.base.diagnostics import Location
from perceptron_spec.base.numbers import Number
from perceptron_spec.model.exact import Array, Scaled

SILENT, GIVEN, FREE = 0, 1, 2
"""What a row says of an output: nothing, its value, or that it is not checked there."""

Unlisted = Literal["error", "skip"] | Number


class Table(NamedTuple):
    """Rows over a network's flat inputs and outputs, in declared order, each input cell within its domain.

    On one input, an output must equal the cell of every matching row that GIVES it (unless `free_wins` and a
    matching row FREES it). Where no matching row gives or frees it, `unlisted` decides.
    """

    inputs: Scaled
    """Shape (rows, inputs), with 0 where the row takes every value."""
    wild: Array | None
    """Booleans of that shape, true where the row takes every value; None if no row does."""
    outputs: Scaled
    """Shape (rows, outputs), with 0 where no value is given."""
    says: Array
    """SILENT, GIVEN or FREE for each output cell, as uint8. An output with no column is SILENT throughout."""
    has_column: Array
    """For each output, whether the table speaks of it at all. `unlisted` applies only to those."""
    lines: Array
    """Each row's line in `location.path`."""
    location: Location
    unlisted: Unlisted = "error"
    """`error` if the rows must cover every input, `skip`, or the value of every output elsewhere."""
    free_wins: bool = False
    """True in a PLA, where a don't-care overrides a cube that turns the output on."""

    @property
    def row_count(self) -> int:
        return len(self.lines)

    @property
    def has_default(self) -> bool:
        """Whether it gives the outputs a value on the rows that it does not list."""
        return not isinstance(self.unlisted, str)

    def row_location(self, row: int) -> Location:
        return self.location._replace(line=int(self.lines[row]))

    def take(self, rows: Array | slice) -> "Table":
        wild = None if self.wild is None else self.wild[rows]
        return self._replace(
            inputs=self.inputs.take(rows),
            wild=wild if wild is not None and wild.any() else None,
            outputs=self.outputs.take(rows),
            says=self.says[rows],
            lines=self.lines[rows],
        )
