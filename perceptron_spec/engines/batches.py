"""Running a batch through whichever engine is quickest for it."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from perceptron_spec.engines.accelerators.packed import PackedLayered
from perceptron_spec.engines.inputs import Checker
from perceptron_spec.engines.rows import Rows
from perceptron_spec.engines.threads import core_count, ordered_map
from perceptron_spec.model.exact import INT64_SAFE, Array, Scaled
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import BINARY, BIPOLAR, element_domains

if TYPE_CHECKING:
    from perceptron_spec.engines.accelerators.bit_batch import BitBatch

_LEAST_PIECE_NANOSECONDS, _PIECE_NANOSECONDS = 1e6, 4e7
_PIECE_VALUES = 2**23
_NANOSECONDS_PER_GATE = 3000
_LEAST_ROWS_FOR_BITS = 2048


class Batches:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.layered = PackedLayered(network, network.output_signals)
        self.checker = Checker(network)
        self._spent = 0.0
        """What large batches have cost in the layers. The graph is built once that would have paid for it."""

    @cached_property
    def dtype(self) -> type:
        """Of a batch's outputs: a signed integer unless some output is a ReLU or identity value."""
        network, form = self.network, self.network.integers
        for signal in network.output_signals:
            if signal < network.first_unit:
                is_whole = not form.real[signal] and form.scales[signal] == 1
            else:
                is_whole = network.is_discrete(signal)
            if not is_whole:
                return np.float64
        largest = self.layered.largest
        return np.int8 if largest < 2**7 else np.int64 if largest < INT64_SAFE else np.float64

    def run(self, matrix: Array) -> Array:
        """From (rows, inputs), not yet checked, to (rows, outputs)."""
        if bits := self._bits_for(len(matrix)):
            return self._through_bits(bits, matrix)
        # Each engine fills its output in its own memory order.
        out = self._empty(len(matrix), order="F")

        def work(piece: slice) -> None:
            self.layered.values(self.checker.rows(matrix[piece]), out[piece].T)

        _in_pieces(work, len(matrix), self.layered.schedule.cost, _PIECE_VALUES // matrix.shape[1])
        return out

    def of_rows(self, rows: Rows) -> Array:
        """As `run`, for rows that are already checked."""
        if bits := self._bits_for(len(rows.values)):
            return self._through_bits(bits, rows.values)
        out = self._empty(len(rows.values), order="C")
        self.layered.values(rows, out.T)
        return out

    def _through_bits(self, bits: "BitBatch", matrix: Array) -> Array:
        out = self._empty(len(matrix), order="C")

        def work(piece: slice) -> None:
            bits.run(lambda block: self.checker.is_high(matrix[piece][block]), out[piece])

        _in_pieces(work, len(matrix), bits.cost(len(matrix)) + matrix.shape[1] / 4, bits.piece_rows)
        return out

    def _empty(self, rows: int, order: Literal["C", "F"]) -> Array:
        return np.empty((rows, len(self.network.output_signals)), self.dtype, order=order)

    def exact(self, rows: Rows) -> Scaled:
        """The outputs as exact numbers, with shape (rows, outputs)."""
        return self.layered.exact(rows) if self.dtype is np.float64 else Scaled(self.of_rows(rows))

    def _bits_for(self, rows: int) -> "BitBatch | None":
        if rows < _LEAST_ROWS_FOR_BITS or self.dtype is not np.int8:
            return None
        self._spent += rows * self.layered.cost
        if self._spent < self._gates * _NANOSECONDS_PER_GATE or self._bits is None:
            return None
        return self._bits if self._bits.cost(rows) < self.layered.cost else None

    @cached_property
    def _gates(self) -> float:
        from perceptron_spec.circuit.lowering import estimated_gates

        is_two_valued = {*self.network.input_domains, *element_domains(self.network.outputs)} <= {BINARY, BIPOLAR}
        gates = estimated_gates(self.network, self.network.output_signals) if is_two_valued else np.inf
        return gates if gates * 0.002 < self.layered.cost else np.inf

    @cached_property
    def _bits(self) -> "BitBatch | None":
        from perceptron_spec.circuit.graph import GraphTooLarge
        from perceptron_spec.engines.accelerators.bit_batch import BitBatch

        try:
            return BitBatch(self.network)
        except GraphTooLarge:
            return None


def _in_pieces(work: Callable[[slice], None], rows: int, row_nanoseconds: float, most_rows: int) -> None:
    """Pieces of about equal size, as many for each core, unless it is all too little to share."""
    pieces = math.ceil(max(rows / most_rows, rows * row_nanoseconds / _PIECE_NANOSECONDS, 1))
    if rows * row_nanoseconds > _LEAST_PIECE_NANOSECONDS * 2:
        pieces += -pieces % core_count()
    step = -(-rows // pieces) or 1
    step += -step % 4096 if step > 1024 else 0
    for _ in ordered_map(work, (slice(start, start + step) for start in range(0, rows, step))):
        pass
