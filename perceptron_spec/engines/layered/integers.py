"""The layers in Python integers: slow, and never wrong."""

from collections.abc import Sequence

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.engines.layered.stages import Schedule, Stage
from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.activations import activated
from perceptron_spec.model.exact import Array, quotients

_PRODUCTS_AT_ONCE = 2**18


def run_in_integers(schedule: Schedule, signals: Sequence[int], rows: Rows, out: Array) -> None:
    """Fill `out` as `Layered.values` does. Every slot is multiplied by the rows' `real_unit`, to keep it whole."""
    form = schedule.network.integers
    widest = max((len(stage.weights) for stage in schedule.stages), default=0)
    step = max(_PRODUCTS_AT_ONCE // max(widest, schedule.slot_count // 8, 1), 1)
    for start in range(0, len(rows.values), step):
        chunk = slice(start, start + step)
        inputs, real_unit = rows.take(chunk).whole()
        slots = np.zeros((schedule.slot_count, len(inputs)), dtype=object)
        slots[schedule.one_slots] = real_unit
        slots[schedule.input_slots] = (inputs.astype(np.int8) if inputs.dtype == bool else inputs).T
        for stage in schedule.stages:
            check_deadline()
            slots[stage.writes] = _stage_values(schedule, stage, slots, real_unit)
        for index, signal in enumerate(signals):
            found = slots[schedule.slot_of[signal]]
            if out.dtype.kind == "f":
                out[index, chunk] = quotients(found, real_unit * form.scales[signal])
            else:
                out[index, chunk] = found if form.real[signal] else found // real_unit


def _stage_values(schedule: Schedule, stage: Stage, slots: Array, real_unit: int) -> Array:
    form = schedule.network.integers
    sums = np.repeat(form.biases[stage.units].astype(object)[:, None] * real_unit, slots.shape[1], axis=1)
    sources = schedule.slot_of[schedule.network.units.sources[stage.weights]]
    if len(sources):
        products = slots[sources] * form.weights[stage.weights].astype(object)[:, None]
        starts = np.flatnonzero(np.diff(stage.cells[0], prepend=-1))
        sums[stage.cells[0][starts]] += np.add.reduceat(products, starts)
    if not stage.activation.is_threshold:
        return activated(stage.activation, sums)
    fires_at_zero = form.reads_real[stage.units] & stage.activation.fires_at_zero
    fires = (sums > 0) | (fires_at_zero[:, None] & (sums == 0))
    off = real_unit * (stage.activation.least or 0)
    return np.where(fires, np.array(real_unit, dtype=object), np.array(off, dtype=object))
