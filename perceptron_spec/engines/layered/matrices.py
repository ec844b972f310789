"""A schedule's matrices in one dtype, with a rigorous bound on every rounding error.

A slot is *exact* if its integer and every partial sum behind it fit the mantissa: then BLAS gives that integer in any
order of addition. Any other slot holds the signal's value, rounded, and a threshold on it is trusted only where the
sum lies further from 0 than the bound.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, assert_never

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.engines.layered.stages import Schedule, Stage
from perceptron_spec.engines.rounding import rounding_share
from perceptron_spec.model.activations import Activation, activated
from perceptron_spec.model.exact import Array, quotients, to_float

_INPUT_ROUNDINGS = 5


class FloatMatrices:
    """A bound has two parts: a multiple of the largest inexact input among the rows at hand, and a constant."""

    def __init__(self, schedule: Schedule, dtype: type[np.float32 | np.float64]) -> None:
        self.schedule, self.dtype = schedule, dtype
        network, limits = schedule.network, np.finfo(dtype)
        form = network.integers
        self._rounding, self._tiny, self._huge = float(limits.eps) / 2, float(limits.tiny), float(limits.max) / 8
        mantissa = 2 ** (limits.nmant + 1)
        self.is_exact = np.ones(network.signal_count, dtype=bool)
        for signal in network.input_signals:
            self.is_exact[signal] = not form.real[signal] and max(-form.lows[signal], form.highs[signal]) < mantissa
        self.inexact_inputs = np.flatnonzero(~self.is_exact[network.input_signals])
        self.matrices: list[Array] = []
        self._rounded: list[Array] = []
        for stage in schedule.stages:
            check_deadline()
            rounded = form.magnitudes[stage.units] >= mantissa
            rounded[stage.cells[0][~self.is_exact[network.units.sources[stage.weights]]]] = True
            self.matrices.append(self._matrix(stage, rounded))
            self._rounded.append(rounded)
            if not stage.activation.is_threshold:
                self.is_exact[stage.units + network.first_unit] = ~rounded
        self.doubtful = [bool(rounded.any()) for rounded in self._rounded]
        self.rounds = any(self.doubtful) or bool(len(self.inexact_inputs))
        self.errors = self.largest = np.zeros(0)
        self.margins = lru_cache(maxsize=4)(self._margins)
        if self.rounds:
            self._bound_errors()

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

    @np.errstate(all="ignore")
    def _bound_errors(self) -> None:
        schedule, network = self.schedule, self.schedule.network
        form = network.integers
        # For each slot: its size in two parts, then the error of its value in two parts.
        bounds = np.zeros((1, schedule.slot_count, 4))
        bounds[0, schedule.one_slots, 1] = 1
        for signal in network.input_signals:
            exact_size = to_float(max(-form.lows[signal], form.highs[signal]), 1)
            inexact = (1, self._tiny, _INPUT_ROUNDINGS * self._rounding, self._tiny)
            bounds[0, schedule.slot_of[signal]] = (0, exact_size, 0, 0) if self.is_exact[signal] else inexact
        self.errors = np.zeros((schedule.slot_count, 2))
        self.largest = np.array([1.0, 0.0])
        for stage, matrix, rounded in zip(schedule.stages, self.matrices, self._rounded, strict=True):
            check_deadline()
            # Adding `tiny` over the rounding covers a weight that underflowed; the factor covers this sum's own error.
            sums = np.empty((1, stage.shape[0], 4))
            stage.multiply(abs(matrix.astype(np.float64)) + self._tiny / self._rounding, bounds, sums)
            sizes, carried = sums[0, :, :2], sums[0, :, 2:]
            roundings = rounding_share(stage.shape[1], self.dtype)
            factor = 1.001 * (1 + roundings)
            errors = (carried + roundings * sizes + (0, 4 * stage.shape[1] * self._tiny)) * factor
            errors[~rounded] = 0
            self.errors[stage.writes] = errors
            self.largest = np.maximum(self.largest, (sizes + errors).max(axis=0))
            is_threshold = stage.activation.is_threshold
            bounds[0, stage.writes] = (0, 1, 0, 0) if is_threshold else np.hstack([sizes * factor + errors, errors])

    def _margins(self, largest_input: float) -> Array | None:
        """The most by which each slot's sum can be wrong, and -1 where it is exact. None if one could overflow."""
        with np.errstate(all="ignore"):
            if not self.largest @ (largest_input, 1) < self._huge:
                return None
            margins = (self.errors @ (largest_input, 1)) * (1 + 4 * self._rounding)
        return np.where(margins > 0, margins, -1).astype(self.dtype)[:, None]

    def relus_among(self, signals: Sequence[int]) -> Iterator[tuple[Array, Stage, Array]]:
        """Each ReLU stage that computes some of the signals: their places in `signals`, the stage and its matrix."""
        slots = self.schedule.slot_of[signals]
        for stage, matrix in zip(self.schedule.stages, self.matrices, strict=True):
            if stage.activation is Activation.RELU:
                places = np.flatnonzero((slots >= stage.writes.start) & (slots < stage.writes.stop))
                if len(places):
                    yield places, stage, matrix

    def run(self, inputs: Array, slots: Array, margins: Array | None) -> Array | None:
        """Fill the slots. Gives the rows, as (tiles, rows), on which some threshold is in doubt."""
        schedule, zero, one = self.schedule, self.dtype(0), self.dtype(1)
        slots[:, schedule.input_slots] = inputs
        in_doubt: Array | None = None
        for stage, matrix, is_doubtful in zip(schedule.stages, self.matrices, self.doubtful, strict=True):
            sums = slots[:, stage.writes]
            stage.multiply(matrix, slots, sums)
            match stage.activation:
                case Activation.IDENTITY:
                    pass
                case Activation.RELU:
                    # numpy is twice as quick against a tile of zeros as against one.
                    np.maximum(sums, _zeros(sums.shape[1:], sums.dtype), out=sums)
                case Activation.STEP | Activation.STEP_GE | Activation.SIGN:
                    if is_doubtful and margins is not None:
                        close: Any = (abs(sums) <= margins[stage.writes]).any(axis=1)
                        in_doubt = close if in_doubt is None else in_doubt | close
                        np.greater(sums, zero, out=sums)
                    else:
                        sums.clip(zero, one, out=sums)
                    if stage.activation is Activation.SIGN:
                        sums += sums
                        sums -= one
                case _:
                    assert_never(stage.activation)
        return in_doubt


@lru_cache(maxsize=16)
def _zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    return np.zeros(shape, dtype)


class IntegerMatrices:
    """Python integers: slow, and never wrong. Every slot is multiplied by the rows' real unit."""

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule

    def run(self, slots: Array, real_unit: int) -> None:
        """`slots` has the shape (slots, rows)."""
        schedule, network = self.schedule, self.schedule.network
        form = network.integers
        for stage in schedule.stages:
            check_deadline()
            sums = np.repeat(form.biases[stage.units].astype(object)[:, None] * real_unit, slots.shape[1], axis=1)
            sources = schedule.slot_of[network.units.sources[stage.weights]]
            if len(sources):
                products = slots[sources] * form.weights[stage.weights].astype(object)[:, None]
                starts = np.flatnonzero(np.diff(stage.cells[0], prepend=-1))
                sums[stage.cells[0][starts]] += np.add.reduceat(products, starts)
            slots[stage.writes] = self._activated(stage, sums, real_unit)

    def _activated(self, stage: Stage, sums: Array, real_unit: int) -> Any:
        if not stage.activation.is_threshold:
            return activated(stage.activation, sums)
        fires_at_zero = self.schedule.network.integers.reads_real[stage.units] & stage.activation.fires_at_zero
        fires = (sums > 0) | (fires_at_zero[:, None] & (sums == 0))
        off = real_unit * (stage.activation.least or 0)
        return np.array([off, real_unit], dtype=object)[fires.astype(np.intp)]
