"""`pspec run --input`: rows from a table or a .npy file, streamed through the network."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import BinaryIO

import numpy as np

from perceptron_spec.base.diagnostics import Location, error
from perceptron_spec.base.file_kinds import FileKind, require_kind
from perceptron_spec.base.output_file import OutputFile
from perceptron_spec.cli.table import format_for
from perceptron_spec.engines.batches import Batches
from perceptron_spec.engines.inputs import BadRow, as_matrix
from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.exact import Array
from perceptron_spec.tables.batch import read_input_rows
from perceptron_spec.tables.read import TableOptions
from perceptron_spec.tables.write import write_rows

_CHUNK_CELLS = 2**21


def run_batch(
    batches: Batches,
    path: str,
    output: str | None,
    encoding: str | None,
    ignore: Sequence[str],
    spec_files: Sequence[str],
    force: bool,
) -> None:
    network = batches.network
    is_array = require_kind(path, FileKind.TABLE, FileKind.ARRAY) is FileKind.ARRAY
    style = None if (output or "").lower().endswith(".npy") else format_for(output, "csv")
    target = OutputFile(output, FileKind.TABLE if style else FileKind.ARRAY, force, [*spec_files, path])
    chunks = (
        _array_rows(batches, path)
        if is_array
        else _table_rows(batches, path, TableOptions(ignore=ignore, encoding=encoding))
    )
    with target.open() as stream:
        if style is None:
            _write_array(stream, batches, chunks)
        else:
            pairs = ((rows.scaled(network.input_domains), batches.exact(rows)) for rows in chunks)
            write_rows(stream, style, network.inputs, network.outputs, pairs)


def _table_rows(batches: Batches, path: str, options: TableOptions) -> Iterator[Rows]:
    network = batches.network
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
        for inputs in read_input_rows(stream, path, network.inputs, network.outputs, options):
            yield Rows.of(inputs, network.input_domains)


def _array_rows(batches: Batches, path: str) -> Iterator[Rows]:
    try:
        matrix, _ = as_matrix(batches.network, np.lib.format.open_memmap(path, mode="r"))
        step = max(_CHUNK_CELLS // matrix.shape[1], 1)
        for start in range(0, len(matrix), step):
            try:
                yield batches.checker.rows(matrix[start : start + step])
            except BadRow as bad:
                raise ValueError(f"row {start + bad.row}: {bad}") from None
    except (ValueError, EOFError, SyntaxError) as failure:
        remedy = "save a numeric array with a row for each input, using numpy.save"
        raise error("bad-array", str(failure), remedy, Location(path)) from None


def _write_array(stream: BinaryIO, batches: Batches, chunks: Iterator[Rows]) -> None:
    outputs: list[Array] = [np.empty((0, len(batches.network.output_signals)), dtype=batches.dtype)]
    outputs += [batches.of_rows(rows) for rows in chunks]
    np.save(stream, np.concatenate(outputs))
