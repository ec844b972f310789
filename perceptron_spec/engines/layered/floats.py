"""The layers in float32 or float64, and the rows on which rounding may have changed the answer.

A slot is *exact* if its integer and every partial sum behind it fit the mantissa: then BLAS gives that integer in any
order of addition. Any other slot holds the signal's value, rounded, and a threshold on it is trusted only where the
sum lies further from 0 than the bound on its error.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, assert_never

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.engines.layered.error_bounds import ErrorBounds
from perceptron_spec.engines.layered.stages import Schedule, Stage, tiled
from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.exact import Array, Scaled, quotients

RELATIVE_ERROR = 2.0**-24
"""A ReLU or identity value given as a float is at least this close, and usually within a few roundings."""

_MOST_IN_DOUBT = 0.3
"""Once float32 leaves a larger share of a chunk in doubt, the rest of the rows go straight to float64."""


class FloatLayers:
    def __init__(self, schedule: Schedule, signals: Sequence[int], dtype: type[np.float32 | np.float64]) -> None:
        self.schedule, self.signals, self.dtype = schedule, signals, dtype
        network, form = schedule.network, schedule.network.integers
        mantissa = 2 ** (np.finfo(dtype).nmant + 1)
        self.is_exact = np.ones(network.signal_count, dtype=bool)
        for signal in network.input_signals:
            self.is_exact[signal] = not form.real[signal] and max(-form.lows[signal], form.highs[signal]) < mantissa
        self._matrices, rounded_sums = [], []
        for stage in schedule.stages:
            check_deadline()
            rounded = form.magnitudes[stage.units] >= mantissa
            rounded[stage.cells[0][~self.is_exact[network.units.sources[stage.weights]]]] = True
            self._matrices.append(self._matrix(stage, rounded))
            rounded_sums.append(rounded)
            if not stage.activation.is_threshold:
                self.is_exact[stage.units + network.first_unit] = ~rounded
        self._stage_rounds = [bool(rounded.any()) for rounded in rounded_sums]
        self._inexact_inputs = np.flatnonzero(~self.is_exact[network.input_signals])
        self._slots = schedule.slot_of[signals]
        self.gives_exact = bool(self.is_exact[signals].all())
        """Whether the chosen signals are exact on the rows that are not in doubt."""
        self.rounds = any(self._stage_rounds) or bool(len(self._inexact_inputs))
        if self.rounds:
            bounds = ErrorBounds(schedule, self._matrices, rounded_sums, self.is_exact, dtype)
            self._margins = lru_cache(maxsize=4)(bounds.margins)

    def _matrix(self, stage: Stage, rounded: Array) -> Array:
        network = self.schedule.network
        form = network.integers
        weights, biases = form.weights[stage.weights], form.biases[stage.units]
        if rounded.any():
            # An inexact slot holds a value, not its integer, so its scale moves into the weights that read it.
            sources = network.units.sources[stage.weights]
            weights, inexact = weights.astype(object), np.flatnonzero(~self.is_exact[sources])
            weights[inexact] *= np.array([form.scales[source] for source in sources[inexact].tolist()], dtype=object)
            if stage.activation.is_threshold:
                divisors = np.maximum(abs(biases.astype(object)), 1)
                np.maximum.at(divisors, stage.cells[0], abs(weights))
            else:
                divisors = np.array([form.scales[unit + network.first_unit] for unit in stage.units], dtype=object)
            divisors[~rounded] = 1
            weights, biases = quotients(weights, divisors[stage.cells[0]]), quotients(biases, divisors)
        with np.errstate(over="ignore"):
            return stage.matrix(weights, biases, self.dtype)

    def run(self, rows: Rows, out: Array) -> Array:
        """Fill `out` as `Layered.values` does. Gives the indices of the rows that are in doubt."""
        total, in_doubt = len(rows.values), [np.zeros(0, dtype=np.intp)]
        for chunk, slots in self.schedule.chunks(total, self.dtype):
            flags = self._run_chunk(rows.take(chunk), slots, out[:, chunk])
            if flags:
                in_doubt.append(chunk.start + np.flatnonzero(np.logical_or.reduce(flags)))
                if self.dtype is np.float32 and len(in_doubt[-1]) > _MOST_IN_DOUBT * (chunk.stop - chunk.start):
                    in_doubt.append(np.arange(chunk.stop, total))
                    break
        return np.concatenate(in_doubt)

    def _run_chunk(self, rows: Rows, slots: Array, out: Array) -> list[Array]:
        """Gives a flag on each row for each cause of doubt."""
        inputs, largest = self._float_inputs(rows)
        margins = self._margins(largest) if self.rounds else None
        if self.rounds and margins is None:
            return [np.ones(len(inputs), dtype=bool)]
        slots[:, self.schedule.input_slots] = tiled(inputs, slots)
        flags: list[Any] = []
        for stage, matrix, rounds in zip(self.schedule.stages, self._matrices, self._stage_rounds, strict=True):
            sums = slots[:, stage.writes]
            stage.multiply(matrix, slots, sums)
            if margins is not None and rounds and stage.activation.is_threshold:
                flags.append((abs(sums) <= margins[stage.writes]).any(axis=1))
            _activate(stage.activation, sums, are_whole=not rounds)
        found = slots[:, self._slots]
        tiled(out.T, slots)[:] = found.astype(np.int64) if out.dtype == object else found
        if out.dtype.kind == "f":
            self._divide_by_scales(out)
            if margins is not None and not self.gives_exact:
                flags.append(self._too_vague(slots, found, margins[self._slots]))
        return flags

    def _float_inputs(self, rows: Rows) -> tuple[Array, float]:
        """The inputs as the slots hold them, and the largest inexact one."""
        network, inexact, inputs = self.schedule.network, self._inexact_inputs, rows.values
        if not len(inexact):
            return inputs, 0.0
        scales = network.integers.scales[network.input_signals.start : network.first_unit]
        if rows.real_unit != 1 or inputs.dtype == object or max(scales) > 1:
            whole, real_unit = rows.whole()
            inputs = Scaled(whole, real_unit).floats()
            for column, signal in enumerate(network.input_signals):
                if self.is_exact[signal]:
                    inputs[:, column] = whole[:, column].astype(object) // real_unit
                elif scales[column] > 1:
                    inputs[:, column] = Scaled(whole[:, column], real_unit * scales[column]).floats()
        rounded = inputs if len(inexact) == inputs.shape[1] else inputs[:, inexact]
        return inputs, max(float(rounded.max()), -float(rounded.min()))

    def _divide_by_scales(self, out: Array) -> None:
        """From the integer in an exact slot to the signal's value."""
        scales = self.schedule.network.integers.scales
        for index, signal in enumerate(self.signals):
            if (scale := scales[signal]) != 1 and self.is_exact[signal]:
                out[index] = out[index] / scale if scale < 2**53 else quotients(out[index].astype(np.int64), scale)

    def _too_vague(self, slots: Array, found: Array, errors: Array) -> Array:
        """The rows on which a value may be further off than RELATIVE_ERROR. A ReLU that is surely off is exactly 0."""
        vague = abs(found) * RELATIVE_ERROR <= errors
        for stage, matrix in zip(self.schedule.stages, self._matrices, strict=True):
            if stage.activation.is_threshold or stage.activation.least is None:
                continue
            chosen = np.flatnonzero((self._slots >= stage.writes.start) & (self._slots < stage.writes.stop))
            if len(chosen):
                sums = np.empty_like(slots[:, stage.writes])
                stage.multiply(matrix, slots, sums)
                vague[:, chosen] &= sums[:, self._slots[chosen] - stage.writes.start] >= -errors[chosen]
        in_doubt: Array = np.logical_or.reduce(vague[:, ~self.is_exact[self.signals]], axis=1)
        return in_doubt


def _activate(activation: Activation, sums: Array, are_whole: bool) -> None:
    """In place. A threshold fires above 0: the integer form sees to an exact tie, and a rounded one is in doubt."""
    zero, one = sums.dtype.type(0), sums.dtype.type(1)
    match activation:
        case Activation.IDENTITY:
            pass
        case Activation.RELU:
            # numpy is twice as quick against a tile of zeros as against one.
            np.maximum(sums, _zeros(sums.shape[1:], sums.dtype), out=sums)
        case Activation.STEP | Activation.STEP_GE | Activation.SIGN:
            if are_whole:
                sums.clip(zero, one, out=sums)
            else:
                np.greater(sums, zero, out=sums)
            if activation is Activation.SIGN:
                sums += sums
                sums -= one
        case _:
            assert_never(activation)


@lru_cache(maxsize=16)
def _zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    return np.zeros(shape, dtype)
