"""Rows to learn from, as the surrogate sees them: known sources, and bounds on sums."""

from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.model.exact import Array
from perceptron_spec.training.constraints import Constraints
from perceptron_spec.training.surrogate import TIE, Surrogate

_PIECE_CELLS = 2**17
_CLEAR = 100 * TIE
"""A sum that must not be 0 keeps this far from it; else tiny weights could use TIE as a bias that they do not have."""


class TrainingBatch(NamedTuple):
    """Each target is a unit whose sum must lie from `low` to `high`. Those have the shape (targets, rows)."""

    surrogate: Surrogate
    known: list[Array]
    slots: Array
    low: Array
    high: Array
    insets: Array
    """How far inside the bounds training aims, so that the weights can be rounded."""
    is_threshold: Array
    """Shape (targets, 1)."""
    thresholds: Array
    """Shape (2, targets, 1). The least sum at which a threshold unit fires, and the greatest at which it rests."""
    choices: list[tuple[Array, Array, Array]]
    """For each Choice: its targets, its patterns, and which of those each row allows."""
    hopeless: Array

    @classmethod
    def of(cls, surrogate: Surrogate, known: Array, constraints: Constraints) -> "TrainingBatch":
        signals = constraints.signals
        shape = len(signals), constraints.row_count
        low, high, insets, thresholds = np.empty(shape), np.empty(shape), np.ones(shape), np.zeros((2, len(signals), 1))
        stage_of = {signal: stage for stage in surrogate.stages for signal in stage.signals}
        for target, signal in enumerate(signals):
            stage = stage_of[signal]
            if signal in constraints.signs:
                thresholds[:, target, 0] = (-TIE, -_CLEAR) if stage.activation.fires_at_zero else (_CLEAR, TIE)
                low[target] = np.where(constraints.signs[signal] > 0, thresholds[0, target], -np.inf)
                high[target] = np.where(constraints.signs[signal] < 0, thresholds[1, target], np.inf)
                continue
            least, most = constraints.ranges[signal]
            offset, gain = (each[stage.signals.index(signal)] for each in (stage.offsets, stage.gains))
            insets[target] = ((most - least) / gain / 8).clip(0, 0.1)
            if stage.activation.least is not None:
                least = np.where(least > stage.activation.least, least, -np.inf)
            low[target], high[target] = (least - offset) / gain, (most - offset) / gain
        low[:, constraints.hopeless], high[:, constraints.hopeless] = -np.inf, np.inf
        choices = [
            (np.array([signals.index(signal) for signal in choice.signals], dtype=int), *choice[1:])
            for choice in constraints.choices
        ]
        slots = np.array([surrogate.slot_of[signal] for signal in signals], dtype=int)
        is_threshold = np.array([signal in constraints.signs for signal in signals], dtype=bool)[:, None]
        prepared = surrogate.prepared(known)
        return cls(
            surrogate, prepared, slots, low, high, insets, is_threshold, thresholds, choices, constraints.hopeless
        )

    @property
    def row_count(self) -> int:
        return len(self.hopeless)

    @property
    def row_cost(self) -> float:
        return self.surrogate.cost + sum(patterns.size / 4 + 5 * len(patterns) for _, patterns, _ in self.choices)

    def take(self, rows: Array | slice) -> "TrainingBatch":
        return self._replace(
            known=[columns[rows] for columns in self.known],
            low=self.low[:, rows],
            high=self.high[:, rows],
            insets=self.insets[:, rows],
            choices=[(targets, patterns, allowed[:, rows]) for targets, patterns, allowed in self.choices],
            hopeless=self.hopeless[rows],
        )

    def bounds(self, sums: Array) -> tuple[Array, Array]:
        """Where properties leave a choice, each row takes the pattern that is nearest to these sums of the targets."""
        if not self.choices:
            return self.low, self.high
        low, high = (np.repeat(bound[None], len(sums), axis=0) for bound in (self.low, self.high))
        for targets, patterns, allowed in self.choices:
            firing, resting = self.thresholds[:, targets]
            short, over = firing - sums[:, targets], sums[:, targets] - resting
            costs = (patterns > 0) @ ((1 + short) * (short > 0)) + (patterns < 0) @ ((1 + over) * (over > 0))
            signs = patterns[np.where(allowed, costs, np.inf).argmin(axis=1)].transpose(0, 2, 1) * ~self.hopeless
            low[:, targets] = np.where(signs > 0, firing, low[:, targets])
            high[:, targets] = np.where(signs < 0, resting, high[:, targets])
        return low, high

    def signs(self, sums: Array) -> Array:
        """For the targets that are threshold units: 1 where one must fire, -1 where it must not, else 0."""
        low, high = self.bounds(sums)
        signs: Array = np.isfinite(low).astype(float) - np.isfinite(high)
        return signs

    def sums(self, parameters: Array) -> Array:
        """Shape (networks, targets, rows), with true steps."""
        step = max(_PIECE_CELLS // (len(parameters) * len(self.surrogate.slot_of)), 64)
        pieces = []
        for start in range(0, self.row_count, step):
            check_deadline()
            known = [columns[start : start + step] for columns in self.known]
            pieces.append(self.surrogate.forward(parameters, known).sums[:, self.slots])
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis=2)

    def jacobian(self, parameters: Array, targets: Array, rows: Array) -> Array:
        """Shape (pairs, parameters): the derivatives of each target's sum on the row that is paired with it."""
        forward = self.surrogate.forward(parameters[None], [known[rows] for known in self.known])
        return self.surrogate.jacobian(forward, self.slots[targets])

    def margins(self, sums: Array) -> Array:
        """Shape (networks, rows): how far the worst sum lies inside its bounds. It is negative where a row is wrong."""
        low, high = self.bounds(sums)
        inside = np.minimum(sums - low, high - sums) + TIE * ~self.is_threshold
        return np.where(self.hopeless, -np.inf, inside.min(axis=1, initial=np.inf))

    def wrong_rows(self, sums: Array) -> Array:
        """How many rows each network gets wrong. A sum that has overflowed counts as wrong."""
        counts: Array = self.row_count - (self.margins(sums) >= 0).sum(axis=1)
        return counts

    def errors(self, parameters: Array) -> int:
        """The wrong rows of one network."""
        return int(self.wrong_rows(self.sums(parameters[None]))[0])

    def misses(self, sums: Array, aim: float = 1.0) -> Array:
        """How far each sum lies above (or, if negative, below) its bounds, drawn in by `aim` times the inset."""
        low, high = self.bounds(sums)
        misses: Array = np.maximum(sums - high + aim * self.insets, 0) - np.maximum(low + aim * self.insets - sums, 0)
        return misses
