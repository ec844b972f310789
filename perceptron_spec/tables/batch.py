"""Rows of inputs to run a network on, read as they arrive."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np

from perceptron_spec.base import files, limits
from perceptron_spec.base.diagnostics import Location, Problem
from perceptron_spec.base.file_kinds import is_npz
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.ports import Port, element_names
from perceptron_spec.tables.columns import Signals
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.options import TableOptions
from perceptron_spec.tables.read import open_columns, peek_for_pla
from perceptron_spec.tables.rows import read_rows
from perceptron_spec.tables.text import file_blocks


def read_input_rows(
    stream: BinaryIO, path: str, inputs: Sequence[Port], outputs: Sequence[Port], options: TableOptions
) -> Iterator[Scaled]:
    """Chunks of shape (rows, inputs). Columns that name outputs are passed over."""
    errors = Errors(Location("<stdin>" if path == "-" else path))
    if is_npz(path):
        from perceptron_spec.tables.npz import read_npz_table

        yield read_npz_table(files.read_bytes(path), Signals(inputs, outputs, options, errors), inputs_only=True).inputs
        return
    is_pla, blocks = peek_for_pla(file_blocks(stream, errors.location.path, options.encoding), path)
    if is_pla:
        raise errors.fatal(1, Problem("bad-pla", "a PLA holds cubes, not rows to run", "give the rows as CSV or text"))
    columns, grids = open_columns(blocks, Signals(inputs, outputs, options, errors), inputs_only=True)
    for piece in read_rows(grids, columns, inputs, (), errors):
        errors.raise_any()
        if piece.wild is not None:
            names = element_names(inputs)
            for row in np.flatnonzero(piece.wild.any(axis=1))[: limits.ERRORS]:
                problem = f"this row leaves {names[piece.wild[row].argmax()]} open, so there is no one input to run"
                errors.add(piece.lines[row], Problem("bad-cell", problem, "write a value"))
        errors.raise_any()
        yield piece.inputs
    errors.raise_any()
