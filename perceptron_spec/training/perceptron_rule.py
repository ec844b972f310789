"""The perceptron rule, in exact arithmetic: through the rows in order, w += rate * (target - output) * x."""

import math
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import error
from perceptron_spec.base.limits import DEFAULT_EPOCHS
from perceptron_spec.base.numbers import Number, format_number, ratio
from perceptron_spec.claims.goal import Goal
from perceptron_spec.engines.layered.evaluator import exact_values
from perceptron_spec.model.argmax import comparisons_of, scores_of
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.exact import INT64_SAFE, Array, Scaled, magnitude
from perceptron_spec.model.units import Unit
from perceptron_spec.training.constraints import Constraints, deciders
from perceptron_spec.training.dataset import rows_as_written
from perceptron_spec.training.learned_entries import LearnedEntries
from perceptron_spec.training.surrogate_builder import affected_by

_CHUNK_NANOSECONDS = 25_000
_CHUNK_ROWS = 32
"""So many rows at a time are searched for the next mistake."""

Ending = Literal["converged", "cycle", "stopped"]


class Update(NamedTuple):
    epoch: int
    row: int
    sums: Scaled
    """One row, with each unit's sum before the update."""
    changes: Array
    """For each unit: 1 where the row was added to its weights, -1 where it was subtracted, else 0."""


class Step(NamedTuple):
    """One row shown to the layer: a line of the table that a student fills in. Epochs count from 1, and rows from 0."""

    epoch: int
    row: int
    inputs: tuple[Number, ...]
    """The network's flat inputs."""
    sums: tuple[Number, ...]
    """Each unit's sum before the update, bias included."""
    outputs: tuple[Number, ...]
    """Each unit's value before the update; under an argmax, the one class chosen."""
    targets: tuple[Number | None, ...]
    """What `outputs` should be. None where any value will do."""
    units: dict[int, Unit]
    """By signal, after the update, as `Network.with_units` takes them."""

    @property
    def is_right(self) -> bool:
        return all(target in (None, output) for output, target in zip(self.outputs, self.targets, strict=True))


class PerceptronRule:
    """One layer that reads known values: threshold units that each have a target, or the scores under an argmax.

    A unit marked `learn` starts from 0, and any other from its written weights. With no `rate`, a wrong row is simply
    added or subtracted, even where the error is 2 because the outputs are -1 and 1. An instance runs once.
    """

    def __init__(
        self,
        constraints: Constraints,
        learns_bias: Mapping[int, bool],
        signals: list[int],
        index: int | None,
        rate: Number | None,
        most_epochs: int,
    ) -> None:
        self.constraints, self.network = constraints, constraints.network
        self.signals, self.index, self.rate, self.most_epochs = signals, index, rate, most_epochs
        self.learns_bias = [learns_bias[signal] for signal in signals]
        self._starts = [self._start(signal, learns_bias[signal]) for signal in signals]
        self.sources = list(dict.fromkeys(source for unit in self._starts for source in unit.sources))
        self._column_of = {source: column for column, source in enumerate(self.sources)}
        self.points = exact_values(self.network, self.sources, constraints.inputs)
        self._make_arrays()
        self._least_firing = np.array([int(not unit.activation.fires_at_zero) for unit in self._starts])
        self._hopeless = int(constraints.hopeless.sum())
        self._wanted = _wanted_signs(constraints, signals, index) * ~constraints.hopeless[:, None]
        self._row_nanoseconds = self._weights.size * (40 if self._weights.dtype == object else 1)
        self.errors: list[int] = []
        """The wrong rows at the start, and after each epoch so far."""
        self.ending: Ending | None = None
        """None until the run is over."""
        self.repeats: int | None = None
        """In a cycle, the earlier epoch that ended on the same weights; 0 for the start."""

    def _start(self, signal: int, learns_bias: bool) -> Unit:
        unit = self.network.unit(signal)
        if not self.network.part(signal)[0].learns:
            return unit
        return unit._replace(weights=[0] * len(unit.sources), bias=0 if learns_bias else unit.bias)

    def _make_arrays(self) -> None:
        """Rows and weights as integers, each over a denominator of its own. The last column is the constant 1."""
        one, rate = self.points.denominator, self.rate or 1
        numbers = {number.denominator for unit in self._starts for number in (*unit.weights, unit.bias)}
        self._denominator = math.lcm(one * rate.denominator, *numbers)
        weights = np.zeros((len(self.signals), len(self.sources) + 1), dtype=object)
        gains = weights.copy()
        for position, unit in enumerate(self._starts):
            columns = [*(self._column_of[source] for source in unit.sources), -1]
            weights[position, columns] = [int(number * self._denominator) for number in (*unit.weights, unit.bias)]
            miss = 1 if self.rate is None else 1 - (unit.activation.least or 0)
            gains[position, columns] = int(rate * miss * (self._denominator // one))
            gains[position, -1] *= self.learns_bias[position]
        largest, row_count = max(magnitude(self.points.numerators), one), self.constraints.row_count
        largest_weight = largest * magnitude(gains) * self.most_epochs * row_count + magnitude(weights)
        dtype = np.int64 if largest * max(largest_weight, 1) * weights.shape[1] < INT64_SAFE else object
        self._weights, self._gains = weights.astype(dtype), gains.astype(dtype)
        self._rows = np.full((row_count, weights.shape[1]), one, dtype=dtype)
        self._rows[:, :-1] = self.points.numerators.astype(dtype)

    @classmethod
    def if_applicable(
        cls,
        constraints: Constraints,
        learns_bias: Mapping[int, bool],
        rate: Number | None = None,
        most_epochs: int = DEFAULT_EPOCHS,
    ) -> "PerceptronRule | None":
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
        return cls(constraints, learns_bias, signals, index, rate, most_epochs) if applies else None

    def steps(self, slack: int = 0) -> Iterator[Step]:
        """Every row of every epoch, up to an epoch with no mistake. Afterwards `ending` says why it ended."""
        return map(self.step, self.updates(slack, every_row=True))

    def step(self, update: Update) -> Step:
        """The latest update, written out."""
        sums, wanted = update.sums.row(0), self._wanted[update.row].tolist()
        outputs: list[Number]
        targets: list[Number | None]
        if self.index is None:
            rules = [unit.activation.apply for unit in self._starts]
            outputs = [apply(total) for apply, total in zip(rules, sums, strict=True)]
            targets = [apply(sign) if sign else None for apply, sign in zip(rules, wanted, strict=True)]
        else:
            outputs, targets = [sums.index(max(sums))], [wanted.index(1) if 1 in wanted else None]
        inputs = tuple(self.constraints.inputs.row(update.row))
        return Step(update.epoch, update.row, inputs, tuple(sums), tuple(outputs), tuple(targets), self.units())

    def updates(self, slack: int, every_row: bool = False, most_nanoseconds: float = math.inf) -> Iterator[Update]:
        """Ends when at most `slack` rows are wrong, the weights repeat, or the epochs or the estimated work are spent.

        With `every_row` the right rows are given too, and a run that converges ends with an epoch of them.
        """
        seen: dict[tuple[int, ...], int] = {}
        spent, total = 0.0, len(self._rows)
        for epoch in range(self.most_epochs + 1):
            row = 0
            while epoch and row < total and spent < most_nanoseconds:
                check_deadline()
                sums, changes = self._mistakes(slice(row, row + _CHUNK_ROWS))
                spent += _CHUNK_NANOSECONDS + len(sums) * self._row_nanoseconds
                wrong = np.flatnonzero(changes.any(axis=1))[:1].tolist()
                passed = wrong[0] + 1 if wrong else len(sums)
                for offset in range(passed) if every_row else wrong:
                    self._weights += changes[offset, :, None] * self._gains * self._rows[row + offset]
                    scaled = Scaled(sums[offset : offset + 1], self.points.denominator * self._denominator)
                    yield Update(epoch, row + offset, scaled, changes[offset])
                row += passed
            self.errors.append(self.wrong_rows())
            spent += total * self._row_nanoseconds
            if self.errors[-1] <= max(slack, self._hopeless):
                needs_clean_epoch = every_row and not self.errors[-1] and self.errors[-2:] != [0, 0]
                if not needs_clean_epoch or epoch == self.most_epochs:
                    self.ending = "converged" if self.errors[-1] <= slack else "stopped"
                    return
            elif spent >= most_nanoseconds:
                break
            elif (earlier := seen.setdefault(tuple(self._weights.ravel().tolist()), epoch)) != epoch:
                self.ending, self.repeats = "cycle", earlier
                return
        self.ending = "stopped"

    def wrong_rows(self) -> int:
        return self._hopeless + int(self._mistakes(slice(None))[1].any(axis=1).sum())

    @property
    def epoch_nanoseconds(self) -> int:
        """An estimate of the least work in one epoch."""
        return len(self._rows) * self._row_nanoseconds

    def _mistakes(self, rows: slice) -> tuple[Array, Array]:
        """Each unit's sum on these rows, and the change that each row calls for."""
        sums, wanted = self._rows[rows] @ self._weights.T, self._wanted[rows]
        if self.index is None:
            return sums, wanted * ((sums >= self._least_firing) != (wanted > 0))
        chosen = sums.argmax(axis=1)[:, None] == np.arange(len(self.signals))
        return sums, wanted - (chosen & wanted.any(axis=1, keepdims=True))

    def unit(self, position: int) -> Unit:
        weights, start = self._weights[position].tolist(), self._starts[position]
        return start._replace(
            weights=[ratio(weights[self._column_of[source]], self._denominator) for source in start.sources],
            bias=ratio(weights[-1], self._denominator),
        )

    def units(self) -> dict[int, Unit]:
        """By signal, as they now stand."""
        return {signal: self.unit(position) for position, signal in enumerate(self.signals)}


def rule_over(
    definition: Definition, learns_bias: dict[int, bool], rate: Number, most_epochs: int = DEFAULT_EPOCHS
) -> PerceptronRule | None:
    """The rule for these units, on the rows in their written order; None if they are not one layer with targets."""
    if not learns_bias:
        return None
    goal = Goal(definition.network, definition.claims)
    constraints = Constraints(goal, affected_by(definition.network, learns_bias), rows_as_written(goal))
    return PerceptronRule.if_applicable(constraints, learns_bias, rate, most_epochs)


def rule_for(
    definition: Definition, rate: Number = 1, keeps_bias: bool = False, most_epochs: int = DEFAULT_EPOCHS
) -> PerceptronRule:
    """The rule for the units marked `learn` or, if none is, for all. Raises a SpecError that says why it cannot run."""
    if rate <= 0:
        raise ValueError(f"the rate is {format_number(rate)}, but it must be above 0")
    if not definition.has_units:
        definition.runnable()  # Raises the error for a file of claims alone.
    learners = LearnedEntries(definition).learns_bias
    learns_bias = {signal: learns and not keeps_bias for signal, learns in learners.items()}
    rule = rule_over(definition, learns_bias, rate, most_epochs)
    if rule is None:
        problem = "the perceptron rule trains one layer of threshold units, each an output with a target"
        remedy = "write 'weights: learn' in the units to train, and leave out --rule"
        raise error("not-one-layer", problem, remedy, definition.key_location("units"))
    return rule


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
