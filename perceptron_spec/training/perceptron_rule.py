"""The perceptron rule, in exact arithmetic: from weights of 0, through the rows in order, at a rate of 1."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.numbers import ratio
from perceptron_spec.engines.layered.evaluator import exact_values
from perceptron_spec.model.argmax import comparisons_of, scores_of
from perceptron_spec.model.exact import INT64_SAFE, Array, Scaled, magnitude
from perceptron_spec.model.units import Unit
from perceptron_spec.training.constraints import Constraints, deciders

_MOST_EPOCHS = 1000
_MOST_NANOSECONDS = 2e8
"""The rule may need a number of updates that is exponential in the inputs, so its estimated work is capped."""
_CHUNK_NANOSECONDS = 25_000
_CHUNK_ROWS = 32
"""So many rows at a time are searched for the next mistake."""


class Update(NamedTuple):
    epoch: int
    row: int
    sums: Scaled
    """One row, with each unit's sum before the update."""
    changes: Array
    """For each unit: 1 where the row was added to its weights, -1 where it was subtracted, else 0."""


class PerceptronRule:
    """One layer that reads known values: threshold units that each have a target, or the scores under an argmax."""

    def __init__(
        self, constraints: Constraints, learns_bias: Mapping[int, bool], signals: list[int], index: int | None
    ) -> None:
        network = constraints.network
        self.signals, self.index = signals, index
        self.learns_bias = [learns_bias[signal] for signal in signals]
        self._stand_ins = [network.unit(signal) for signal in signals]
        self.sources = list(dict.fromkeys(source for unit in self._stand_ins for source in unit.sources))
        self._column_of = {source: column for column, source in enumerate(self.sources)}
        self.points = exact_values(network, self.sources, constraints.inputs)
        biases = Scaled.of([[0 if learns_bias[signal] else network.unit(signal).bias for signal in signals]])
        # Rows and weights are both integers over this denominator. The last column is the constant 1.
        self._one = self.points.denominator * biases.denominator
        largest = max(magnitude(self.points.numerators) * biases.denominator, self._one)
        largest_weight = largest * _MOST_EPOCHS * constraints.row_count + magnitude(biases.numerators) * self._one
        dtype = np.int64 if largest * largest_weight * (len(self.sources) + 1) < INT64_SAFE else object
        self._rows = np.full((constraints.row_count, len(self.sources) + 1), self._one, dtype=dtype)
        self._rows[:, :-1] = self.points.numerators.astype(dtype) * biases.denominator
        self._weights = np.zeros((len(signals), len(self.sources) + 1), dtype=dtype)
        self._weights[:, -1] = biases.numerators[0].astype(dtype) * self.points.denominator
        self._learned = np.zeros(self._weights.shape, dtype=np.int8)
        for position, unit in enumerate(self._stand_ins):
            self._learned[position, [self._column_of[source] for source in unit.sources]] = 1
        self._learned[:, -1] = self.learns_bias
        self._least_firing = np.array([int(not unit.activation.fires_at_zero) for unit in self._stand_ins])
        self._hopeless = int(constraints.hopeless.sum())
        self._wanted = _wanted_signs(constraints, signals, index) * ~constraints.hopeless[:, None]
        self._row_nanoseconds = self._weights.size * (40 if dtype is object else 1)
        self.errors: list[int] = []
        """The wrong rows at the start, and after each epoch so far."""
        self.repeats: int | None = None
        """If the weights came back to what they were after an earlier epoch, that epoch."""

    @classmethod
    def if_applicable(cls, constraints: Constraints, learns_bias: Mapping[int, bool]) -> "PerceptronRule | None":
        """None unless the rule applies to this wiring."""
        network, signals = constraints.network, list(constraints.signs)
        indices = [
            signal for signal in network.output_signals if signal in constraints.affected and network.is_index(signal)
        ]
        index = indices[0] if indices else None
        if index is not None:
            signals = scores_of(network, index) if set(comparisons_of(network, index)) == set(signals) else []
        is_one_layer = all(
            signal in learns_bias
            and constraints.affected.isdisjoint(network.unit(signal).sources)
            and (index is None or network.activation(signal).least is None)
            for signal in signals
        )
        applies = signals and is_one_layer and not (constraints.ranges or constraints.choices)
        return cls(constraints, learns_bias, signals, index) if applies else None

    def updates(self, slack: int) -> Iterator[Update]:
        """Ends when at most `slack` rows are wrong, the weights repeat, or the work is spent."""
        seen: dict[tuple[int, ...], int] = {}
        spent, total = 0.0, len(self._rows)
        for epoch in range(_MOST_EPOCHS + 1):
            row = 0
            while epoch and row < total and spent < _MOST_NANOSECONDS:
                check_deadline()
                sums, changes = self._mistakes(slice(row, row + _CHUNK_ROWS))
                spent += _CHUNK_NANOSECONDS + len(sums) * self._row_nanoseconds
                wrong = np.flatnonzero(changes.any(axis=1))
                if not len(wrong):
                    row += _CHUNK_ROWS
                    continue
                first = int(wrong[0])
                self._weights += changes[first, :, None] * self._learned * self._rows[row + first]
                yield Update(epoch, row + first, Scaled(sums[first : first + 1], self._one**2), changes[first])
                row += first + 1
            self.errors.append(self._hopeless + int(self._mistakes(slice(None))[1].any(axis=1).sum()))
            spent += total * self._row_nanoseconds
            if self.errors[-1] <= max(slack, self._hopeless) or spent >= _MOST_NANOSECONDS:
                return
            if (earlier := seen.setdefault(tuple(self._weights.ravel().tolist()), epoch)) != epoch:
                self.repeats = earlier
                return

    @property
    def is_affordable(self) -> bool:
        return len(self._rows) * self._row_nanoseconds < _MOST_NANOSECONDS / 4

    def _mistakes(self, rows: slice) -> tuple[Array, Array]:
        """Each unit's sum on these rows, and the change that each row calls for."""
        sums, wanted = self._rows[rows] @ self._weights.T, self._wanted[rows]
        if self.index is None:
            return sums, wanted * ((sums >= self._least_firing) != (wanted > 0))
        chosen = sums.argmax(axis=1)[:, None] == np.arange(len(self.signals))
        return sums, wanted - (chosen & wanted.any(axis=1, keepdims=True))

    def unit(self, position: int) -> Unit:
        weights, stand_in = self._weights[position].tolist(), self._stand_ins[position]
        return stand_in._replace(
            weights=[ratio(weights[self._column_of[source]], self._one) for source in stand_in.sources],
            bias=ratio(weights[-1], self._one),
        )

    def units(self) -> dict[int, Unit]:
        return {signal: self.unit(position) for position, signal in enumerate(self.signals)}


def _wanted_signs(constraints: Constraints, signals: list[int], index: int | None) -> Array:
    """Shape (rows, units). For an argmax, each row has a 1 under its class."""
    if index is None:
        return np.column_stack([constraints.signs[signal] for signal in signals])
    _, comparisons, patterns = deciders(constraints.network, index)
    agreements = (
        np.column_stack([constraints.signs[comparison] for comparison in comparisons]).astype(np.float32) @ patterns.T
    )
    is_class: Array = (agreements == len(signals) - 1).astype(np.int8)
    return is_class
