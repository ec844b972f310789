"""Several rows in each float64, for threshold units whose sums are small.

A row's sum takes one field of the mantissa, offset so that the field's top bit says whether the unit fires. A one is
kept above the last field, which pins the exponent and makes the float's bits the fields themselves. One AND is then
the step for every row. Each partial sum is an integer below 8 times that one, and so exact in any order.
"""

from functools import cached_property

import numpy as np

from perceptron_spec.engines.layered.evaluator import Layered
from perceptron_spec.engines.layered.stages import Schedule, tiled
from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.exact import Array
from perceptron_spec.model.ports import BINARY, BIPOLAR
from perceptron_spec.model.units import ONE

_LEAST_ROWS = 4096
_ROOM_BITS = 50
_LEAST_LANES = 3
_LEAST_FIELD_BITS = 8
"""A field must be two bits wider than there are lanes, for the spreader."""


class PackedLayered(Layered):
    """The layered evaluator, with rows packed wherever that is possible and quicker."""

    @cached_property
    def _packed(self) -> "Packed | None":
        return Packed.of(self.schedule) if ONE not in self.signals else None

    @property
    def cost(self) -> float:
        return super().cost * (2 / self._packed.lanes if self._packed else 1)

    def values(self, rows: Rows, out: Array) -> None:
        if len(rows.values) < _LEAST_ROWS or not self._packed:
            return super().values(rows, out)
        self._packed.run(rows.values, self.schedule.slot_of[self.signals], out)
        signs = [index for index, signal in enumerate(self.signals) if self.network.integers.lows[signal] < 0]
        out[signs] = 2 * out[signs] - 1
        return None


class Packed:
    @classmethod
    def of(cls, schedule: Schedule) -> "Packed | None":
        """None where this would not beat float32."""
        network = schedule.network
        form = network.integers
        is_two_valued = set(network.input_domains) <= {BINARY, BIPOLAR}
        if not (is_two_valued and schedule.stages and all(stage.activation.is_threshold for stage in schedule.stages)):
            return None
        matrices, largest_sum = [], 1
        for stage in schedule.stages:
            if form.magnitudes[stage.units].max() >= 2 ** (_ROOM_BITS // _LEAST_LANES):
                return None
            # Over whether each source fires, rather than over its value.
            weights = form.weights[stage.weights].astype(np.int64)
            offs = np.array([form.lows[source] for source in network.units.sources[stage.weights].tolist()], np.int64)
            rises, rows, units = weights * (1 - offs), stage.cells[0], len(stage.units)
            biases = form.biases[stage.units].astype(np.int64) + np.bincount(rows, weights * offs, units)
            highest = biases + np.bincount(rows, np.maximum(rises, 0), units)
            lowest = biases + np.bincount(rows, np.minimum(rises, 0), units)
            largest_sum = max(largest_sum, int(highest.max()), 1 - int(lowest.min()))
            matrices.append(stage.matrix(rises, biases, np.float64))
        field_bits = max((largest_sum - 1).bit_length() + 1, _LEAST_FIELD_BITS)
        return cls(schedule, matrices, field_bits) if _ROOM_BITS // field_bits >= _LEAST_LANES else None

    def __init__(self, schedule: Schedule, matrices: list[Array], field_bits: int) -> None:
        self._schedule, self._matrices = schedule, matrices
        self._is_binary = set(schedule.network.input_domains) == {BINARY}
        self.lanes = _ROOM_BITS // field_bits
        top, pin = 1 << (field_bits - 1), 1 << field_bits * self.lanes
        every_field = sum(1 << field_bits * lane for lane in range(self.lanes))
        for stage, matrix in zip(schedule.stages, matrices, strict=True):
            biases = matrix[:, stage.bias_column].copy()
            matrix[:, stage.bias_column] = 0
            matrix /= top
            # Every source brings its pin along, and the bias takes them away again.
            matrix[:, stage.bias_column] = (biases + top - 1) * every_field + pin - pin * matrix.sum(axis=1)
        self._kept_bits = np.float64(pin + top * every_field).view(np.int64)
        self._top_bits = np.arange(1, self.lanes + 1) * field_bits - 1
        self._spreader = np.float64(top * sum(top**lane for lane in range(self.lanes)))
        """Times a byte with a bit for each lane and one above, this puts each at the top of its field, and the pin."""

    def run(self, inputs: Array, slots: Array, out: Array) -> None:
        """Fill `out`, of shape (slots, rows), with whether each of those slots fires."""
        schedule = self._schedule
        tile_rows = schedule.tile_rows(np.float64)
        lane_rows = -(-len(inputs) // (self.lanes * tile_rows)) * tile_rows
        lanes = [slice(lane * lane_rows, (lane + 1) * lane_rows) for lane in range(self.lanes)]
        codes = np.ones_like(inputs, dtype=np.uint8, shape=(lane_rows, inputs.shape[1]))
        for lane in reversed(lanes):
            is_high = inputs[lane] if self._is_binary and inputs.dtype == np.int8 else inputs[lane] == 1
            codes += codes
            codes[: len(is_high)] += is_high.view(np.uint8)
        fired = np.empty((len(slots), lane_rows), dtype=np.int64)
        for rows, buffer in schedule.chunks(lane_rows, np.float64):
            bits = buffer.view(np.int64)
            buffer[:, schedule.input_slots] = tiled(codes[rows], buffer)
            buffer[:, schedule.input_slots] *= self._spreader
            bits[:, schedule.input_slots] &= self._kept_bits
            for stage, matrix in zip(schedule.stages, self._matrices, strict=True):
                stage.multiply(matrix, buffer, buffer[:, stage.writes])
                bits[:, stage.writes] &= self._kept_bits
            tiled(fired.T[rows], buffer)[:] = buffer[:, slots]
        for lane, bit in zip(lanes, self._top_bits.tolist(), strict=True):
            out[:, lane] = (fired[:, : len(inputs[lane])] >> bit).astype(np.int8) & 1
