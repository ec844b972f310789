"""Batches through the graph: rows are packed 64 to a word, run, and unpacked."""

from collections.abc import Callable

import numpy as np

from perceptron_spec.circuit.lowering import Lowering
from perceptron_spec.engines.accelerators import bit_program
from perceptron_spec.engines.accelerators.bit_program import FIRST_INPUT_REGISTER, BitProgram
from perceptron_spec.model.exact import Array
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import BIPOLAR

_LOW_BITS = np.uint64(0x0101010101010101)
_LEAST_BLOCK_ROWS, _BLOCK_VALUES = 4096, 2**20
"""Rows are packed a block at a time, so that each pass over them stays in the cache."""


class BitBatch:
    """For a network whose inputs and outputs each take two values."""

    def __init__(self, network: Network) -> None:
        lowering = Lowering(network)
        values = lowering.signals(network.output_signals)
        self._program = BitProgram(lowering.graph, [lowering.positive(value) for value in values])
        self._inputs = len(network.input_names)
        self._bipolar = np.flatnonzero([port.domain == BIPOLAR for port in network.outputs for _ in port.elements])
        self.piece_rows = (
            max(min(2**19, 2**28 // self._program.register_count) // _LEAST_BLOCK_ROWS, 1) * _LEAST_BLOCK_ROWS
        )

    def cost(self, rows: int) -> float:
        """Roughly the nanoseconds that a row takes, in a batch of this many."""
        per_step = 0.004 + 600 / min(rows, self.piece_rows)
        return len(self._program.step_tiers) * per_step + 0.15 * (self._inputs + len(self._program.root_registers))

    def run(self, is_high: Callable[[slice], Array], out: Array) -> None:
        """Fill `out`, int8 of shape (rows, outputs). `is_high` gives some rows' inputs as booleans."""
        fitting = min(_BLOCK_VALUES // max(self._inputs, out.shape[1]), len(out) // 4)
        size = max(fitting // _LEAST_BLOCK_ROWS, 1) * _LEAST_BLOCK_ROWS
        blocks = [slice(start, min(start + size, len(out))) for start in range(0, len(out), size)]
        registers = self._program.registers(len(blocks) * size // 64)
        packed = registers.view(np.uint8).reshape(len(registers), len(blocks), size // 8)
        for number, block in enumerate(blocks):
            packed[FIRST_INPUT_REGISTER : FIRST_INPUT_REGISTER + self._inputs, number] = _folded(is_high(block), size).T
        bit_program.run(self._program.calls(registers))
        for number, block in enumerate(blocks):
            _unfold(packed[self._program.root_registers, number].T, out[block])
        if len(self._bipolar):
            out[:, self._bipolar] = 2 * out[:, self._bipolar] - 1


_SHIFTS = np.arange(8, dtype=np.uint64)[:, None]


def _folded(rows: Array, size: int) -> Array:
    """Eight stretches of rows as the eight bits of a byte, which leaves an eighth as much to transpose."""
    if len(rows) < size or not rows.flags.c_contiguous:
        whole = np.zeros((size, rows.shape[1]), dtype=bool)
        whole[: len(rows)] = rows
        rows = whole
    stretches = rows.reshape(8, -1).view(np.uint64)
    folded: Array = np.bitwise_or.reduce(stretches << _SHIFTS, axis=0)
    return folded.view(np.uint8).reshape(-1, rows.shape[1])


def _unfold(folded: Array, out: Array) -> None:
    stretches = np.ascontiguousarray(folded).reshape(1, -1).view(np.uint64) >> _SHIFTS
    size = 8 * len(folded)
    if len(out) == size:
        np.bitwise_and(stretches, _LOW_BITS, out=out.reshape(8, -1).view(np.uint64))
    else:
        out[:] = (stretches & _LOW_BITS).view(np.int8).reshape(size, -1)[: len(out)]
