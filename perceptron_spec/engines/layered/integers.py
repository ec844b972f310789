"""The layers in Python integers: slow, and never wrong."""

import math
from collections.abc import Sequence

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.engines.layered.stages import Schedule, Stage
from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.activations import activated
from perceptron_spec.model.exact import Array, integer_array, magnitude, quotients

_PRODUCTS_AT_ONCE = 2**18
_LIMB_BITS = 16
_MOST_LIMBS, _MOST_WEIGHT_LIMBS = 64, 2**24
_FAN_INS_FOR_LIMBS = range(16, 2 ** (53 - 2 * _LIMB_BITS))
"""With fewer sources, multiplying Python integers is as quick. With more, a sum of limbs' products could round."""


class IntegerLayers:
    """Every slot is multiplied by the rows' `real_unit`, to keep it whole."""

    def __init__(self, schedule: Schedule, signals: Sequence[int]) -> None:
        self._schedule, self._signals = schedule, signals
        self._products = [_Product(schedule, stage) for stage in schedule.stages]

    def run(self, rows: Rows, out: Array) -> None:
        """Fill `out` as `Layered.values` does."""
        schedule, form = self._schedule, self._schedule.network.integers
        widest = max((product.size for product in self._products), default=0)
        step = max(_PRODUCTS_AT_ONCE // max(widest, schedule.slot_count // 8, 1), 1)
        for start in range(0, len(rows.values), step):
            chunk = slice(start, start + step)
            inputs, real_unit = rows.take(chunk).whole()
            slots = np.zeros((schedule.slot_count, len(inputs)), dtype=object)
            slots[schedule.one_slots] = real_unit
            slots[schedule.input_slots] = (inputs.astype(np.int8) if inputs.dtype == bool else inputs).T
            for stage, product in zip(schedule.stages, self._products, strict=True):
                check_deadline()
                slots[stage.writes] = self._activated(stage, product.sums(slots), real_unit)
            for index, signal in enumerate(self._signals):
                found = slots[schedule.slot_of[signal]]
                if out.dtype.kind == "f":
                    out[index, chunk] = quotients(found, real_unit * form.scales[signal])
                else:
                    out[index, chunk] = found if form.real[signal] else found // real_unit

    def _activated(self, stage: Stage, sums: Array, real_unit: int) -> Array:
        if not stage.activation.is_threshold:
            return activated(stage.activation, sums)
        fires_at_zero = self._schedule.network.integers.reads_real[stage.units] & stage.activation.fires_at_zero
        fires = (sums > 0) | (fires_at_zero[:, None] & (sums == 0))
        off = real_unit * (stage.activation.least or 0)
        return np.where(fires, np.array(real_unit, dtype=object), np.array(off, dtype=object))


class _Product:
    """One stage's sums. A dense stage cuts its integers into *limbs*, whose products float64 adds up exactly."""

    def __init__(self, schedule: Schedule, stage: Stage) -> None:
        self._schedule, self._stage, form = schedule, stage, schedule.network.integers
        self._weights, self._biases = form.weights[stage.weights], form.biases[stage.units].astype(object)[:, None]
        self._limbs: Array | None = None
        self.size = len(stage.weights)
        """About how many numbers it holds at once for each row."""
        is_dense = not stage.is_sparse and len(stage.weights) >= _FAN_INS_FOR_LIMBS.start * len(stage.units)
        most = min(_MOST_LIMBS, _MOST_WEIGHT_LIMBS // math.prod(stage.shape))
        if is_dense and stage.shape[1] in _FAN_INS_FOR_LIMBS and (limbs := _limbs(self._weights, most)) is not None:
            self._limbs = np.array([stage.matrix(limb, np.zeros(1), np.float64) for limb in limbs])
            self.size = 8 * sum(stage.shape)

    def sums(self, slots: Array) -> Array:
        stage, schedule = self._stage, self._schedule
        sums = np.repeat(self._biases * slots[schedule.one_slots[0], 0], slots.shape[1], axis=1)
        if self._limbs is not None and (sources := _limbs(slots[stage.reads], _MOST_LIMBS)) is not None:
            totals = np.zeros((len(self._limbs) + len(sources) - 1, *sums.shape), dtype=np.int64)
            products = np.empty((len(sources), *sums.shape))
            for place, matrix in enumerate(self._limbs):
                stage._replace(reads=slice(None)).multiply(matrix, sources, products)
                totals[place : place + len(sources)] += products.astype(np.int64)
            for place, total in enumerate(totals):
                sums += total.astype(object) << place * _LIMB_BITS
        elif len(stage.weights):
            read = slots[schedule.slot_of[schedule.network.units.sources[stage.weights]]]
            starts = np.flatnonzero(np.diff(stage.cells[0], prepend=-1))
            sums[stage.cells[0][starts]] += np.add.reduceat(read * self._weights.astype(object)[:, None], starts)
        return sums


def _limbs(integers: Array, most: int) -> Array | None:
    """Along a new first axis, lowest first, in two's complement. None if there would be more than `most`."""
    flat = integer_array(integers.ravel())
    count = magnitude(flat).bit_length() // _LIMB_BITS + 1
    if count > most:
        return None
    if flat.dtype == object:
        packed = b"".join([value.to_bytes(count * _LIMB_BITS // 8, "little", signed=True) for value in flat.tolist()])
    else:
        packed = flat.astype("<i8").tobytes()
    unsigned = np.frombuffer(packed, "<u2").reshape(len(flat), -1).T[:count]
    limbs = unsigned.astype(np.float64, order="C")
    limbs[-1] = unsigned[-1].view("<i2")
    return limbs.reshape(count, *integers.shape)
