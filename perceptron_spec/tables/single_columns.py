"""Cells of a single signal that have two readings, unless the rest of their column rules one out."""

from collections.abc import Sequence

import numpy as np

from perceptron_spec.base.diagnostics import Problem, quoted
from perceptron_spec.model.ports import BINARY, BIPOLAR
from perceptron_spec.tables.cells import MARGIN, CellGrid
from perceptron_spec.tables.columns import Column
from perceptron_spec.tables.values import (
    WILD,
    ZERO_PADDED,
    ValueReader,
    domain_of,
    has_leading_zero,
    zero_padding_problem,
)


class SingleColumns:
    """Is shown each run of rows in turn. What is left in `doubts` at the end is an error."""

    def __init__(self, columns: Sequence[Column | None]) -> None:
        self._columns = {field: column for field, column in enumerate(columns) if column and not column.is_bus}
        self._may_be_bits = [
            field
            for field, column in self._columns.items()
            if not column.notation and domain_of(column.port, column.name) not in (BINARY, BIPOLAR)
        ]
        readers = {field: ValueReader.of(column.port, column.name) for field, column in self._columns.items()}
        self._with_changed_words = {
            field: (reader, dict[str, int]())
            for field, reader in readers.items()
            if any(map(reader.changes, reader.usable_names))
        }
        """Each such column's reader, and the first line of each text that it has held."""
        self.doubts: dict[int, tuple[int, Problem]] = {}
        """A line and a problem, by field."""

    def survey(self, grid: CellGrid) -> None:
        # Short cells are never padded. Passing over a run of them may cost a needless error, but never a misreading.
        if self._may_be_bits and (self.doubts or grid.cells.lengths.max() > 2):
            self._survey_zeros(grid)
        for field, (reader, lines) in self._with_changed_words.items():
            for text, line in zip(grid.column(field).cells.texts(), grid.lines.tolist(), strict=True):
                lines.setdefault(text, line)
            name = next(filter(reader.changes, lines), None)
            plain = next((text for text in lines if not reader.named(text) and reader.read_one(text)[1] < WILD), None)
            if name and plain:
                where = f"under {self._columns[field].name}"
                problem = (
                    f"{quoted(name)} {where} is a name from `labels`, but beside {quoted(plain)} it may be a value"
                )
                remedy = "write the column in names alone, or in numbers with - for any value"
                self.doubts[field] = lines[name], Problem("ambiguous-cell", problem, remedy)

    def _survey_zeros(self, grid: CellGrid) -> None:
        """`010` is ten if its column has a point or a digit above 1, or if two is outside the domain."""
        fields = self._may_be_bits
        cells = grid.cells.take((slice(None), fields))
        letters = cells.flat().letters(int(cells.lengths.max().clip(1, MARGIN)))
        is_decimal = ((letters > ord("1")) & (letters <= ord("9"))) | (letters == ord("."))
        is_decimal = is_decimal.reshape(-1, len(fields)).any(axis=0)
        self._may_be_bits = [field for field, settled in zip(fields, is_decimal, strict=True) if not settled]
        for index in np.flatnonzero(is_decimal):
            self.doubts.pop(fields[index], None)
        for row, index in np.argwhere(has_leading_zero(cells) & (cells.lengths > 2) & ~is_decimal):
            field = fields[index]
            if field not in self.doubts and ZERO_PADDED.fullmatch(text := cells.text((row, index))):
                column = self._columns[field]
                if domain_of(column.port, column.name).holds(int(text.replace("_", ""), 2)):
                    problem = zero_padding_problem(text, f"under {column.name}", "; or add :dec or :bin to the header")
                    self.doubts[field] = grid.lines[row], problem
