"""Rigorous bounds on the rounding error of each sum, when the layers run in floats.

A sum's *margin* is how far from 0 it must lie to be trusted: its error bound for a threshold, and that over
RELATIVE_ERROR for a value that is given out. It is 0 where the sum is exact, or is only passed on.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.engines.layered.stages import Schedule, tiled
from perceptron_spec.engines.rounding import rounding_share
from perceptron_spec.model.exact import Array, to_float

RELATIVE_ERROR = 2.0**-24
"""A ReLU or identity value given as a float is at least this close, and usually within a few roundings."""

_INPUT_ROUNDINGS = 5
_SLACK = 1.001
"""Covers the few roundings made in working out a bound, and keeps it above the error rather than equal to it."""


class ErrorBounds:
    """Worked out before any row is seen. Each is a multiple of the largest inexact input, plus a constant."""

    @np.errstate(all="ignore")
    def __init__(
        self,
        schedule: Schedule,
        signals: Sequence[int],
        matrices: Sequence[Array],
        rounded: Sequence[Array],
        is_exact: Array,
        dtype: type,
    ) -> None:
        """`rounded` says which sums of each stage may round, and `is_exact` which signals never do."""
        network, form, limits = schedule.network, schedule.network.integers, np.finfo(dtype)
        rounding, tiny = float(limits.eps) / 2, float(limits.tiny)
        self._schedule, self._matrices, self._rounded, self._dtype = schedule, matrices, rounded, dtype
        self._rounding, self._tiny = rounding, tiny
        # For each slot: its size in two parts, then the error of its value in two parts.
        bounds = np.zeros((1, schedule.slot_count, 4))
        bounds[0, schedule.one_slots, 1] = 1
        for signal in network.input_signals:
            exact = (0, to_float(max(-form.lows[signal], form.highs[signal]), 1), 0, 0)
            inexact = (1, tiny, _INPUT_ROUNDINGS * rounding, tiny)
            bounds[0, schedule.slot_of[signal]] = exact if is_exact[signal] else inexact
        self._margin_factors = np.zeros((schedule.slot_count, 1))
        self._margin_factors[schedule.slot_of[signals]] = 1 / RELATIVE_ERROR
        self.margin_parts = np.zeros((schedule.slot_count, 2))
        """For each slot, the multiple and the constant."""
        largest = np.array([1.0, 0.0])
        for stage, matrix, may_round in zip(schedule.stages, matrices, rounded, strict=True):
            check_deadline()
            sums = np.empty((1, stage.shape[0], 4))
            stage.multiply(self._magnitudes(matrix), bounds, sums)
            sizes, carried = sums[0, :, :2], sums[0, :, 2:]
            roundings = rounding_share(stage.shape[1], dtype)
            factor = _SLACK * (1 + roundings)
            errors = (carried + roundings * sizes + (0, 4 * stage.shape[1] * tiny)) * factor
            errors[~may_round] = 0
            largest = np.maximum(largest, (sizes + errors).max(axis=0))
            if stage.activation.is_threshold:
                bounds[0, stage.writes], self._margin_factors[stage.writes] = (0, 1, 0, 0), 1
            else:
                bounds[0, stage.writes] = np.hstack([sizes * factor + errors, errors])
            self.margin_parts[stage.writes] = errors * self._margin_factors[stage.writes]
        self.input_limit = float((float(limits.max) / 8 - largest[1]) / largest[0])
        """No sum can overflow while the inexact inputs are below this. It may be negative or NaN."""

    def _magnitudes(self, matrix: Array) -> Array:
        """Of the weights. What is added covers one that underflowed."""
        magnitudes: Array = abs(matrix.astype(np.float64)) + self._tiny / self._rounding
        return magnitudes

    @np.errstate(all="ignore")
    def margins(self, largest_input: float) -> Array:
        """With shape (slots, 1)."""
        multiples, constants = self.margin_parts.T
        margins: Array = (multiples * max(largest_input, self._tiny) + constants).astype(self._dtype)
        return margins[:, None]

    # A running error bound follows each row's own values, and drops the error of a ReLU that is surely off. In a deep
    # network it is smaller by many orders of magnitude, for a second product in each stage. A slot's *spread* is the
    # error of its value, plus its share of the rounding in any sum that reads it.

    @cached_property
    def _share(self) -> float:
        return rounding_share(max((stage.shape[1] for stage in self._schedule.stages), default=0), self._dtype)

    @cached_property
    def _spread_matrices(self) -> list[Array]:
        """From the spreads of a stage's sources to the errors of its sums."""
        matrices = []
        for stage, matrix, may_round in zip(self._schedule.stages, self._matrices, self._rounded, strict=True):
            magnitudes = self._magnitudes(matrix)
            magnitudes[:, stage.bias_column] += 4 * stage.shape[1] * self._tiny / self._share
            magnitudes[~may_round] = 0
            matrices.append(magnitudes * (_SLACK * (1 + self._share)))
        return matrices

    def input_spreads(self, inputs: Array, slots: Array) -> Array:
        """A buffer like `slots`, filled in as far as the inputs."""
        schedule, spreads = self._schedule, np.empty_like(slots)
        spreads[:, 0], spreads[:, schedule.one_slots] = 0, self._share
        share = self._share + _INPUT_ROUNDINGS * self._rounding
        spreads[:, schedule.input_slots] = tiled(abs(inputs.astype(np.float64)) * share + 2 * self._tiny, slots)
        return spreads

    def running_margins(self, index: int, sums: Array, spreads: Array, is_checked: bool) -> Array | None:
        """The margins of one stage's sums on each row, if it is checked. Fills in the stage's spreads."""
        stage = self._schedule.stages[index]
        errors = spreads[:, stage.writes]
        stage.multiply(self._spread_matrices[index], spreads, errors)
        margins = None
        if is_checked:
            with np.errstate(over="ignore"):
                margins = errors * self._margin_factors[stage.writes]
        if stage.activation.is_threshold:
            errors[:] = self._share
        elif stage.activation.least is None:
            errors += abs(sums) * self._share + self._tiny
        else:
            # The true sum is at most this, so where it is not positive the ReLU is exactly 0.
            highest = sums + errors
            errors += highest * self._share
            errors *= highest > 0
            errors += self._tiny
        return margins
