"""What the claims require of the signals that learning affects, on some rows."""

from typing import NamedTuple

import numpy as np

from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.targets import TargetRows
from perceptron_spec.engines.layered.evaluator import exact_values
from perceptron_spec.model.argmax import comparisons_of, winning_conditions
from perceptron_spec.model.exact import Array
from perceptron_spec.model.network import Network
from perceptron_spec.training.surrogate_builder import Scale, as_float


class Choice(NamedTuple):
    """Patterns of firing that satisfy some properties. Each row must take one that is allowed there."""

    signals: list[int]
    patterns: Array
    """Shape (patterns, signals): 1 where a threshold unit must fire, -1 where it must not, else 0."""
    allowed: Array
    """Booleans of shape (patterns, rows)."""


def deciders(network: Network, signal: int) -> tuple[list[int], list[int], Array]:
    """A discrete signal's values, the threshold units that decide it, and a pattern over those for each value.

    A class index is decided by its comparisons: it is `k` exactly when score `k` wins against each other score.
    """
    if not network.is_index(signal):
        return [network.activation(signal).least or 0, 1], [signal], np.array([[-1], [1]], dtype=np.int8)
    needs, comparisons = winning_conditions(network, signal), comparisons_of(network, signal)
    patterns = np.array([[need.get(comparison, 0) for comparison in comparisons] for need in needs], dtype=np.int8)
    return list(range(len(needs))), comparisons, patterns


class Constraints:
    """Every array has an item for each row. The same signals are listed whatever the rows are."""

    def __init__(self, goal: Goal, affected: set[int], examples: TargetRows) -> None:
        self.network, self.affected, self.inputs = goal.network, affected, examples.inputs
        self.examples, self.row_count = examples, len(examples.cares)
        self.signs: dict[int, Array] = {}
        """For a threshold unit: 1 where it must fire, -1 where it must not, else 0."""
        self.ranges: dict[int, tuple[Array, Array]] = {}
        """For a ReLU or identity unit, its least and greatest value."""
        self.choices: list[Choice] = []
        self.hopeless = np.zeros(self.row_count, dtype=bool)
        """The rows that are wrong whatever is learned."""
        outputs = examples.outputs.floats()
        expected = {column for check in goal.expectations for column in goal.fixed_by(check)}
        for column, signal in enumerate(self.network.output_signals):
            cares, cells = examples.cares[:, column], outputs[:, column]
            # The tolerance is the table's: `expect` is always exact.
            tolerance = 0 if column in expected else as_float(goal.tolerances[column])
            if signal not in affected:
                actual = exact_values(self.network, [signal], self.inputs).floats()[:, 0]
                self.hopeless |= cares & (abs(actual - cells) > tolerance + 1e-14 * abs(cells))
            elif self.network.is_discrete(signal):
                self._require_values(signal, cells, cares)
            else:
                low, high = np.where(cares, cells - tolerance, -np.inf), np.where(cares, cells + tolerance, np.inf)
                self.require_range(signal, low, high)

    def _require_values(self, signal: int, cells: Array, cares: Array) -> None:
        values, units, patterns = deciders(self.network, signal)
        indices = np.searchsorted(values, cells).clip(0, len(values) - 1)
        is_possible = np.array(values)[indices] == cells
        self.hopeless |= cares & ~is_possible
        for unit, signs in zip(units, patterns[indices].T, strict=True):
            self.require_signs(unit, signs * (cares & is_possible))

    def settled_signs(self, unit: int) -> Array:
        """What is required of a threshold unit so far or, if learning does not affect it, what it does."""
        if unit in self.affected:
            return self.signs.get(unit, np.zeros(self.row_count, dtype=np.int8))
        return np.where(exact_values(self.network, [unit], self.inputs).numerators[:, 0] > 0, 1, -1)

    def require_signs(self, unit: int, signs: Array) -> None:
        earlier = self.settled_signs(unit)
        self.hopeless |= earlier * signs < 0
        if unit in self.affected:
            self.signs[unit] = np.where(earlier != 0, earlier, signs)

    def require_range(self, unit: int, low: Array, high: Array) -> None:
        earlier_low, earlier_high = self.ranges.get(unit, (low, high))
        low, high = np.maximum(low, earlier_low), np.minimum(high, earlier_high)
        self.hopeless |= low > high + 1e-12 * abs(high)
        if (least := self.network.activation(unit).least) is not None:
            self.hopeless |= high < least
        self.ranges[unit] = low, high

    @property
    def signals(self) -> list[int]:
        return [*self.signs, *self.ranges]

    @property
    def scales(self) -> dict[int, Scale]:
        bounds = {unit: np.concatenate(pair) for unit, pair in self.ranges.items()}
        return {unit: Scale.of(each[np.isfinite(each)]) for unit, each in bounds.items()}
