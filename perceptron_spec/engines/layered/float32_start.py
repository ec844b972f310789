"""The first stages of a float64 run in float32, for as long as that is exact on the rows at hand."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perceptron_spec.engines.layered.stages import Schedule, Stage, activate
from perceptron_spec.model.exact import Array

_MANTISSA = 2**24


class _Step(NamedTuple):
    stage: Stage
    matrix: Array
    source_limit: float
    """Every partial sum fits the mantissa while no source is larger than this."""
    is_signed: bool
    """Whether a source can be negative."""


class Float32Start:
    def __init__(self, schedule: Schedule, matrices: Sequence[Array]) -> None:
        """`matrices` are those of the leading stages that are exact in float64."""
        self._schedule, network, form = schedule, schedule.network, schedule.network.integers
        self.steps: list[_Step] = []
        fits = all(max(-form.lows[signal], form.highs[signal]) < _MANTISSA for signal in network.input_signals)
        for stage, matrix in zip(schedule.stages, matrices if fits else (), strict=False):
            limit, is_signed = math.inf, False
            if form.magnitudes[stage.units].max() >= _MANTISSA:
                sources = np.unique(network.units.sources[stage.weights]).tolist()
                is_signed = any(form.lows[source] < 0 for source in sources)
                weights, biases = matrix[:, : stage.bias_column], matrix[:, stage.bias_column]
                # A partial sum lies between the total of the negative terms and that of the positive ones.
                gains = abs(weights).sum(axis=1)
                gains = gains if is_signed else (gains + abs(weights.sum(axis=1))) / 2
                limit = float(((_MANTISSA - 1 - abs(biases)) // np.maximum(gains, 1)).min())
            if limit < 1:
                break
            self.steps.append(_Step(stage, matrix.astype(np.float32), limit, is_signed))

    def run(self, inputs: Array, slots: Array) -> int:
        """Leaves in `slots` what the remaining stages and the outputs read. Gives the number of stages done."""
        schedule, narrow = self._schedule, self._schedule.buffer(slots.shape[0], slots.shape[2], np.float32)
        done = 0
        for stage, matrix, limit, is_signed in self.steps:
            if limit < math.inf:
                sources = narrow[:, stage.reads] if done else inputs
                if float(sources.max()) > limit or (is_signed and float(sources.min()) < -limit):
                    break
            if done:
                stage.multiply(matrix, narrow, narrow[:, stage.writes])
            else:
                schedule.first_sums(matrix, inputs, narrow)
            activate(stage.activation, narrow[:, stage.writes], are_whole=True)
            done += 1
        if done:
            needed = slice(schedule.first_needed[done], schedule.stages[done - 1].writes.stop)
            slots[:, needed] = narrow[:, needed]
        return done
