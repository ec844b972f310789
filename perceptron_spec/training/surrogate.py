"""The part of a network that depends on learned weights, in floats and with gradients.

Every source is centred and divided by its spread, and every sum is measured in units of its own gain. So one
learning rate serves inputs of any scale. Arrays have the shape (networks, units, rows): restarts run side by side.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perceptron_spec.model.activations import Activation
from perceptron_spec.model.exact import Array

TIE = 1e-9
"""A sum this close to a bound is taken to lie on it. The exact verifier has the last word."""


class SurrogateStage(NamedTuple):
    """Units of one level and one activation. A matrix has a column for each of `sources`, then one for the bias."""

    signals: list[int]
    slots: slice
    """Where these units lie among all that the surrogate computes."""
    activation: Activation
    sources: list[int]
    """First those that no learned weight affects, whose values are known; then those in `source_slots`."""
    known_columns: Array
    source_slots: Array
    centres: Array
    spreads: Array
    fixed: Array
    learned: Array
    """True for each weight that is a parameter."""
    span: slice
    """Where those lie among the parameters."""
    offsets: Array
    gains: Array
    """A unit's real sum is `offset + gain * sum`."""

    def matrix(self, parameters: Array) -> Array:
        if self.span.start == self.span.stop:
            return self.fixed[None]
        if self.span.stop - self.span.start == self.fixed.size:
            return parameters[:, self.span].reshape(-1, *self.fixed.shape)
        matrix = np.repeat(self.fixed[None], len(parameters), axis=0)
        matrix[:, self.learned] = parameters[:, self.span]
        return matrix


class ForwardPass(NamedTuple):
    """What running the networks on some rows gave. Each list has an item for every stage."""

    sums: Array
    matrices: list[Array]
    known: Sequence[Array]
    read: list[Array]
    slopes: list[Array | float]


class Surrogate:
    def __init__(self, stages: list[SurrogateStage]) -> None:
        self.stages = stages
        self.slot_of = {signal: slot for slot, signal in enumerate(s for stage in stages for s in stage.signals)}
        self.parameter_count = stages[-1].span.stop if stages else 0
        read = {slot for stage in stages for slot in stage.source_slots.tolist()}
        self._is_read = [not read.isdisjoint(range(stage.slots.start, stage.slots.stop)) for stage in stages]
        hidden = [stage.activation for stage, is_read in zip(stages, self._is_read, strict=True) if is_read]
        self.is_linear = all(activation is Activation.IDENTITY for activation in hidden)
        """Whether no step or ReLU feeds another unit, so that there is no local minimum for a restart to escape."""
        self.has_hidden_steps = any(activation.is_threshold for activation in hidden)
        self.cost = sum(stage.fixed.size + 40 * len(stage.signals) for stage in stages) / 4
        """Roughly the nanoseconds that one row takes in one network."""

    def prepared(self, known: Array) -> list[Array]:
        """For each stage, its known sources on every row, standardised."""
        return [
            (known[:, stage.known_columns] - stage.centres[: len(stage.known_columns)])
            / stage.spreads[: len(stage.known_columns)]
            for stage in self.stages
        ]

    def random_parameters(self, random: np.random.Generator, networks: int) -> Array:
        sizes = [
            np.broadcast_to(stage.learned.sum(axis=1, keepdims=True).clip(1) ** -0.5, stage.fixed.shape)[stage.learned]
            for stage in self.stages
        ]
        parameters: Array = random.standard_normal((networks, self.parameter_count)) * np.concatenate(sizes)
        return parameters

    def forward(self, parameters: Array, known: Sequence[Array], softness: float | None = None) -> ForwardPass:
        """With a `softness`, a step has the slope of tanh, and that share of its value is tanh's too."""
        sums = np.empty((len(parameters), len(self.slot_of), len(known[0])))
        values = np.empty_like(sums)
        forward = ForwardPass(sums, [], known, [], [])
        for stage, columns, is_read in zip(self.stages, known, self._is_read, strict=True):
            matrix, split = stage.matrix(parameters), len(stage.known_columns)
            read = (values[:, stage.source_slots] - stage.centres[split:, None]) / stage.spreads[split:, None]
            total = sums[:, stage.slots]
            total[:] = matrix[:, :, -1:]
            if split:
                total += matrix[:, :, :split] @ columns.T
            if len(stage.source_slots):
                total += matrix[:, :, split:-1] @ read
            slope: Array | float = 0.0
            if is_read:
                values[:, stage.slots], slope = _activated(stage, total, softness)
            forward.matrices.append(matrix)
            forward.read.append(read)
            forward.slopes.append(slope)
        return forward

    def gradient(self, forward: ForwardPass, by_sum: Array) -> Array:
        """Shape (networks, parameters), given the loss's derivative by each sum."""
        gradient = np.empty((len(by_sum), self.parameter_count))
        for stage, delta, known, read in self._backward(forward, by_sum):
            columns = [delta @ known, delta @ read.transpose(0, 2, 1), delta.sum(axis=2, keepdims=True)]
            gradient[:, stage.span] = np.concatenate(columns, axis=2)[:, stage.learned]
        return gradient

    def jacobian(self, forward: ForwardPass, slots: Array) -> Array:
        """Shape (rows, parameters), for one network: how the sum in each row's own slot moves."""
        rows = np.arange(len(slots))
        by_sum = np.zeros_like(forward.sums)
        by_sum[0, slots, rows] = 1
        jacobian = np.empty((len(slots), self.parameter_count))
        for stage, delta, known, read in self._backward(forward, by_sum):
            sources = np.column_stack([known, read[0].T, np.ones(len(slots))])
            units, columns = np.nonzero(stage.learned)
            jacobian[:, stage.span] = delta[0].T[:, units] * sources[:, columns]
        return jacobian

    def _backward(self, forward: ForwardPass, by_sum: Array) -> list[tuple[SurrogateStage, Array, Array, Array]]:
        """Each stage that learns, with the derivative by its sums and what it read."""
        by_value = np.zeros_like(by_sum)
        learning = []
        for stage, matrix, known, read, slope in reversed(list(zip(self.stages, *forward[1:], strict=True))):
            delta = by_sum[:, stage.slots] + by_value[:, stage.slots] * slope
            if len(stage.source_slots):
                split = len(stage.known_columns)
                weights = matrix[:, :, split:-1] / stage.spreads[split:]
                by_value[:, stage.source_slots] += weights.transpose(0, 2, 1) @ delta
            if stage.span.start < stage.span.stop:
                learning.append((stage, delta, known, read))
        return learning


def _activated(stage: SurrogateStage, sums: Array, softness: float | None) -> tuple[Array, Array | float]:
    """The units' values, and their derivative by the sums."""
    if not stage.activation.is_threshold:
        values = stage.offsets[:, None] + stage.gains[:, None] * sums
        if stage.activation.least is None:
            return values, stage.gains[:, None]
        return np.maximum(values, 0), (values > 0) * stage.gains[:, None]
    low = stage.activation.least or 0
    share: Array = sums > (-TIE if stage.activation.fires_at_zero else TIE)
    slope: Array | float = 0.0
    if softness is not None:
        smooth = np.tanh(sums)
        share = (1 - softness) * share + softness / 2 * (smooth + 1)
        slope = (1 - low) / 2 * (1 - smooth * smooth)
    return low + (1 - low) * share, slope
