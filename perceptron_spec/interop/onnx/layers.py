"""Running a model on unknowns: exact weighted sums of signals, and the layers of units that they turn into."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import compress, pairwise
from typing import Literal, NamedTuple

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.numbers import Number, bits_of
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.exact import INT64_SAFE, Scaled, magnitude
from perceptron_spec.model.interval import Interval
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.ports import Domain

_FOLDED_BITS = 16
"""A whole factor of this size can go into float32 weights and leave them exact in float64."""
_FEW_WEIGHTS = 4


class UnitLayer(NamedTuple):
    kind: Activation | Literal["argmax"]
    sums: Sequence[LinearForm]
    """One for each unit; or the scores of an argmax, each a plain signal."""
    signals: Sequence[int]
    is_helper: bool
    """Whether the model has no such units, and they only spell out one of its nodes."""


class Layers:
    """The units made so far. Signals are numbered from 0, the inputs first."""

    def __init__(self, domains: Sequence[Domain], bounds: Sequence[Interval]) -> None:
        self.layers: list[UnitLayer] = []
        self.layer_of: list[UnitLayer | None] = [None] * len(domains)
        self._bounds = list(bounds)
        """Of each signal. Those of units are worked out only when `bounds` is called."""
        self._scales = [None if domain.is_real else domain.scale for domain in domains]
        """For each signal, what makes it whole, if anything is known to."""
        self.roundings: set[str] = set()
        """A sentence for each kind of constant that had no exact value."""
        self._held: dict[LinearForm, LinearForm] = {}
        self._weights = 0

    def add(
        self, kind: Activation | Literal["argmax"], sums: Sequence[LinearForm], is_helper: bool = True
    ) -> list[LinearForm]:
        check_deadline()
        first = len(self.layer_of)
        signals = range(first, first + (1 if kind == "argmax" else len(sums)))
        self._weights += sum(len(total.weights) for total in sums)
        check_size(signals.stop, self._weights)
        if kind == "argmax" or kind.is_threshold:
            self._scales += [1] * len(signals)
        else:
            self._scales += [1 if self.is_whole(total) else None for total in sums]
        self.layers.append(UnitLayer(kind, sums, signals, is_helper))
        self.layer_of += [self.layers[-1]] * len(signals)
        return [LinearForm({signal: 1}) for signal in signals]

    def rectified(self, values: Sequence[LinearForm], is_helper: bool = True) -> list[LinearForm]:
        """The ReLU of each. Padding makes constants and repeats, which need no units of their own."""
        new = list(dict.fromkeys(value for value in values if value.weights))
        units = dict(zip(new, self.add(Activation.RELU, new, is_helper), strict=True))
        return [units.get(value) or LinearForm({}, max(value.bias, 0)) for value in values]

    def is_whole(self, value: LinearForm) -> bool:
        """Whether it is sure to be a whole number on every input."""
        scales = ((self._scales[signal], weight) for signal, weight in value.weights.items())
        is_whole = all(scale and not weight % (scale * value.denominator) for scale, weight in scales)
        return is_whole and value.bias.denominator == 1

    def bounds(self, value: LinearForm) -> Interval:
        """By interval arithmetic."""
        while len(self._bounds) < len(self.layer_of):
            layer = self.layer_of[len(self._bounds)]
            assert layer is not None
            if layer.kind == "argmax":
                self._bounds.append(Interval(0, len(layer.sums) - 1))
            else:
                self._bounds += [self._sum_bounds(total).activated(layer.kind) for total in layer.sums]
        return self._sum_bounds(value)

    def _sum_bounds(self, value: LinearForm) -> Interval:
        total = Interval.of_sum(value.weights.values(), map(self._bounds.__getitem__, value.weights))
        return Interval.of_sum([Fraction(1, value.denominator)], [total], value.bias)

    def held(self, values: Sequence[LinearForm], chosen: Sequence[bool]) -> list[LinearForm]:
        """The values, each chosen one now a unit of its own. A value that is held twice is still one unit."""
        new = list(dict.fromkeys(value for value in compress(values, chosen) if value not in self._held))
        if new:
            self._held.update(zip(new, self.add(Activation.IDENTITY, new), strict=True))
        return [self._held[value] if is_chosen else value for value, is_chosen in zip(values, chosen, strict=True)]

    def plain(self, values: Sequence[LinearForm]) -> list[LinearForm]:
        return self.held(values, [value.signal is None for value in values])

    def narrowed(self, values: Sequence[LinearForm]) -> list[LinearForm]:
        """With each long sum held, so that reading it again or scaling it does not copy its weights."""
        return self.held(values, [len(value.weights) > _FEW_WEIGHTS for value in values])

    def factors(self, values: Sequence[LinearForm]) -> list[LinearForm]:
        """Ready for `product`. Whatever would blur the model's own weights, such as a scaler, is held."""
        return self.held(values, [not _folds_in(value) for value in values])

    def product(self, row: Sequence[LinearForm], matrix: Scaled) -> list[LinearForm]:
        """`row @ matrix`, for a row that `factors` gave."""
        numerators, denominator = matrix
        constants: Sequence[Number] = [0] * numerators.shape[1]
        if any(value.bias for value in row):
            offsets = Scaled.of([[value.bias for value in row]])
            totals = offsets.numerators.astype(object) @ numerators.astype(object)
            constants = Scaled(totals, offsets.denominator * denominator).row(0)
        signals = dict.fromkeys(signal for value in row for signal in value.weights)
        index_of = {signal: index for index, signal in enumerate(signals)}
        # The widest product of a weight and a folded factor, added up over the row, must not wrap.
        dtype = np.int64 if magnitude(numerators) * len(row) << _FOLDED_BITS < INT64_SAFE else object
        by_signal = np.zeros((len(index_of), numerators.shape[1]), dtype=dtype)
        for value, weights in zip(row, numerators.astype(dtype), strict=True):
            for signal, weight in value.weights.items():
                by_signal[index_of[signal]] += weights * (weight // value.denominator)
        return [
            LinearForm(dict(zip(index_of, column, strict=True)), constant, denominator)
            for column, constant in zip(by_signal.T.tolist(), constants, strict=True)
        ]

    def first_greatest(self, scores: Sequence[LinearForm]) -> LinearForm:
        if len(scores) == 2 and not (total := scores[0] + scores[1]).weights and not total.bias:
            return self.add(Activation.STEP, scores[1:])[0]  # A score and its negation, as two classes are written.
        return self.add("argmax", self.plain(scores), is_helper=False)[0]

    def class_count(self, value: LinearForm) -> int | None:
        """How many values a class index can take; None for anything else."""
        layer = None if value.signal is None else self.layer_of[value.signal]
        if layer is None or not (layer.kind == "argmax" or (layer.kind.is_threshold and layer.kind.least == 0)):
            return None
        return len(layer.sums) if layer.kind == "argmax" else 2

    def looked_up(self, index: LinearForm, table: Sequence[Number]) -> LinearForm:
        """`table[index]`, as a sum of steps."""
        rises = [after - before for before, after in pairwise(table)]
        if len(set(rises)) == 1:
            return index.times(rises[0]) + table[0]
        past = self.add(Activation.STEP, [index - position for position in range(len(rises))])
        return sum(map(LinearForm.times, past, rises), LinearForm({}, table[0]))

    def signs(self, bits: Sequence[LinearForm]) -> list[LinearForm] | None:
        """1 for 1 and -1 for 0, as `sign` units, if the bits are all `step_ge` units."""
        sums = []
        for bit in bits:
            layer = None if bit.signal is None else self.layer_of[bit.signal]
            if bit.signal is None or layer is None or layer.kind != Activation.STEP_GE:
                return None
            sums.append(layer.sums[bit.signal - layer.signals[0]])
        return self.add(Activation.SIGN, sums, is_helper=False)


def _folds_in(value: LinearForm) -> bool:
    if len(value.weights) != 1:
        return not value.weights
    numbers = (*value.exact_weights().values(), value.bias)
    return all(number.denominator == 1 and bits_of(number) <= _FOLDED_BITS for number in numbers)


def check_size(units: int, weights: int = 0) -> None:
    if units > limits.UNITS:
        raise limits.too_large("this model", limits.UNITS, "units")
    if weights > limits.WEIGHTS:
        raise limits.too_large("this model", limits.WEIGHTS, "weights")
