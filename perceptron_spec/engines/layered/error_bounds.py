"""A rigorous bound on the rounding error of each sum, when the layers run in floats."""

from collections.abc import Sequence

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.engines.layered.stages import Schedule
from perceptron_spec.engines.rounding import rounding_share
from perceptron_spec.model.exact import Array, to_float

_INPUT_ROUNDINGS = 5


class ErrorBounds:
    """A bound has two parts: a multiple of the largest inexact input among the rows at hand, and a constant."""

    @np.errstate(all="ignore")
    def __init__(
        self, schedule: Schedule, matrices: Sequence[Array], rounded: Sequence[Array], is_exact: Array, dtype: type
    ) -> None:
        """`rounded` says which sums of each stage may round, and `is_exact` which signals never do."""
        network, form, limits = schedule.network, schedule.network.integers, np.finfo(dtype)
        rounding, tiny = float(limits.eps) / 2, float(limits.tiny)
        self._dtype, self._rounding, self._huge = dtype, rounding, float(limits.max) / 8
        # For each slot: its size in two parts, then the error of its value in two parts.
        bounds = np.zeros((1, schedule.slot_count, 4))
        bounds[0, schedule.one_slots, 1] = 1
        for signal in network.input_signals:
            exact = (0, to_float(max(-form.lows[signal], form.highs[signal]), 1), 0, 0)
            inexact = (1, tiny, _INPUT_ROUNDINGS * rounding, tiny)
            bounds[0, schedule.slot_of[signal]] = exact if is_exact[signal] else inexact
        self._errors = np.zeros((schedule.slot_count, 2))
        self._largest = np.array([1.0, 0.0])
        for stage, matrix, may_round in zip(schedule.stages, matrices, rounded, strict=True):
            check_deadline()
            # Adding `tiny` over the rounding covers a weight that underflowed; the factor covers this sum's own error.
            sums = np.empty((1, stage.shape[0], 4))
            stage.multiply(abs(matrix.astype(np.float64)) + tiny / rounding, bounds, sums)
            sizes, carried = sums[0, :, :2], sums[0, :, 2:]
            roundings = rounding_share(stage.shape[1], dtype)
            factor = 1.001 * (1 + roundings)
            errors = (carried + roundings * sizes + (0, 4 * stage.shape[1] * tiny)) * factor
            errors[~may_round] = 0
            self._errors[stage.writes] = errors
            self._largest = np.maximum(self._largest, (sizes + errors).max(axis=0))
            is_threshold = stage.activation.is_threshold
            bounds[0, stage.writes] = (0, 1, 0, 0) if is_threshold else np.hstack([sizes * factor + errors, errors])

    def margins(self, largest_input: float) -> Array | None:
        """The most by which each slot's sum can be wrong, and -1 where it is exact. None if one could overflow."""
        with np.errstate(all="ignore"):
            if not self._largest @ (largest_input, 1) < self._huge:
                return None
            margins = (self._errors @ (largest_input, 1)) * (1 + 4 * self._rounding)
        return np.where(margins > 0, margins, -1).astype(self._dtype)[:, None]
