"""Running a model on unknowns: exact weighted sums of signals, and the layers of units that they turn into."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import compress, pairwise
from typing import Literal, NamedTuple

import numpy as np

from perceptron_spec import limits
from perceptron_spec.deadline import check_deadline
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.exact import INT64_SAFE, Scaled, magnitude
from perceptron_spec.model.ports import Domain
from perceptron_spec.numbers import Number, bits_of, ratio, simplest

_FOLDED_BITS = 16
"""A whole factor of this size can go into float32 weights and leave them exact in float64."""

Bounds = tuple[Number, Number] | None
"""The least and the greatest that a value can be, if that is known."""


class Affine:
    """`constant`, plus each signal times its weight over `denominator`. No weight is 0, and nothing changes it."""

    __slots__ = ("constant", "denominator", "weights")

    def __init__(self, weights: dict[int, int], denominator: int = 1, constant: Number = 0) -> None:
        self.weights, self.denominator, self.constant = weights, denominator, simplest(constant)
        limits.check_bits(max(denominator.bit_length(), bits_of(constant)), "a number in this model")

    @classmethod
    def fixed(cls, value: Number) -> "Affine":
        return cls({}, 1, value)

    @property
    def signal(self) -> int | None:
        """The signal that this is, if it is no more than one."""
        is_plain = len(self.weights) == 1 and not self.constant and self.denominator in self.weights.values()
        return next(iter(self.weights)) if is_plain else None

    def exact_weights(self) -> dict[int, Number]:
        return {signal: ratio(weight, self.denominator) for signal, weight in self.weights.items()}

    def plus(self, other: "Affine") -> "Affine":
        if not (self.weights and other.weights):
            varying = self if self.weights else other
            return Affine(varying.weights, varying.denominator, self.constant + other.constant)
        common = math.lcm(self.denominator, other.denominator)
        weights: dict[int, int] = {}
        for term in (self, other):
            factor = common // term.denominator
            for signal, weight in term.weights.items():
                weights[signal] = weights.get(signal, 0) + weight * factor
        return Affine(dict(compress(weights.items(), weights.values())), common, self.constant + other.constant)

    def times(self, factor: Number) -> "Affine":
        if factor in (0, 1):
            return self if factor else Affine.fixed(0)
        top = factor.numerator
        weights = self.weights if top == 1 else {signal: weight * top for signal, weight in self.weights.items()}
        return Affine(weights, self.denominator * factor.denominator, self.constant * factor)

    def minus(self, other: "Affine") -> "Affine":
        return self.plus(other.times(-1))

    def shifted(self, offset: Number) -> "Affine":
        return Affine(self.weights, self.denominator, self.constant + offset)


class Layer(NamedTuple):
    kind: Activation | Literal["argmax"]
    sums: Sequence[Affine]
    """One for each unit; or the scores of an argmax, each a plain signal."""
    signals: range


class Layers:
    """The units made so far. Signals are numbered from 0, the inputs first."""

    def __init__(self, domains: Sequence[Domain], bounds: Sequence[Bounds]) -> None:
        self.layers: list[Layer] = []
        self.layer_of: list[Layer | None] = [None] * len(domains)
        self._bounds = list(bounds)
        """For the signals so far as they have been asked for."""
        self._scales = [None if domain.is_real else domain.scale for domain in domains]
        """For each signal, what makes it whole, if anything is known to."""
        self._held: dict[Affine, Affine] = {}
        self._weights = 0

    def add(self, kind: Activation | Literal["argmax"], sums: Sequence[Affine]) -> list[Affine]:
        check_deadline()
        first = len(self.layer_of)
        signals = range(first, first + (1 if kind == "argmax" else len(sums)))
        self._weights += sum(len(total.weights) for total in sums)
        check_size(signals.stop, self._weights)
        if kind == "argmax" or kind.is_threshold:
            self._scales += [1] * len(signals)
        else:
            self._scales += [1 if self.is_whole(total) else None for total in sums]
        self.layers.append(Layer(kind, sums, signals))
        self.layer_of += [self.layers[-1]] * len(signals)
        return [Affine({signal: 1}) for signal in signals]

    def is_whole(self, value: Affine) -> bool:
        """Whether it is sure to be a whole number on every input."""
        scales = ((self._scales[signal], weight) for signal, weight in value.weights.items())
        is_whole = all(scale and not weight % (scale * value.denominator) for scale, weight in scales)
        return is_whole and value.constant.denominator == 1

    def bounds(self, value: Affine) -> Bounds:
        """By interval arithmetic."""
        while len(self._bounds) < len(self.layer_of):
            layer = self.layer_of[len(self._bounds)]
            assert layer is not None
            if layer.kind == "argmax":
                self._bounds.append((0, len(layer.sums) - 1))
            elif layer.kind.is_threshold:
                self._bounds += [(-1 if layer.kind == Activation.SIGN else 0, 1)] * len(layer.sums)
            else:
                found = [self._sum_bounds(total) for total in layer.sums]
                if layer.kind == Activation.RELU:
                    found = [pair and (max(pair[0], 0), max(pair[1], 0)) for pair in found]
                self._bounds += found
        return self._sum_bounds(value)

    def _sum_bounds(self, value: Affine) -> Bounds:
        low: Number = 0
        high: Number = 0
        for signal, weight in value.weights.items():
            pair = self._bounds[signal]
            if pair is None:
                return None
            low += weight * pair[weight < 0]
            high += weight * pair[weight > 0]
        return Fraction(low, value.denominator) + value.constant, Fraction(high, value.denominator) + value.constant

    def held(self, values: Sequence[Affine], chosen: Sequence[bool]) -> list[Affine]:
        """The values, each chosen one now a unit of its own. A value that is held twice is still one unit."""
        new = list(dict.fromkeys(value for value in compress(values, chosen) if value not in self._held))
        if new:
            self._held.update(zip(new, self.add(Activation.IDENTITY, new), strict=True))
        return [self._held[value] if is_chosen else value for value, is_chosen in zip(values, chosen, strict=True)]

    def plain(self, values: Sequence[Affine]) -> list[Affine]:
        return self.held(values, [value.signal is None for value in values])

    def product(self, row: Sequence[Affine], matrix: Scaled) -> list[Affine]:
        """`row @ matrix`. Whatever would blur the model's own weights, such as a scaler, stays a layer of its own."""
        row = self.held(row, [not _folds_in(value) for value in row])
        numerators, denominator = matrix
        constants: Sequence[Number] = [0] * numerators.shape[1]
        if any(value.constant for value in row):
            offsets = Scaled.of([[value.constant for value in row]])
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
            Affine(dict(compress(zip(index_of, column, strict=True), column)), denominator, constant)
            for column, constant in zip(by_signal.T.tolist(), constants, strict=True)
        ]

    def first_greatest(self, scores: Sequence[Affine]) -> Affine:
        if len(scores) == 2 and not (total := scores[0].plus(scores[1])).weights and not total.constant:
            return self.add(Activation.STEP, scores[1:])[0]  # A score and its negation, as two classes are written.
        return self.add("argmax", self.plain(scores))[0]

    def class_count(self, value: Affine) -> int | None:
        """How many values a class index can take; None for anything else."""
        layer = None if value.signal is None else self.layer_of[value.signal]
        if layer is None or layer.kind in (Activation.SIGN, Activation.RELU, Activation.IDENTITY):
            return None
        return len(layer.sums) if layer.kind == "argmax" else 2

    def looked_up(self, index: Affine, table: Sequence[Number]) -> Affine:
        rises = [after - before for before, after in pairwise(table)]
        if len(set(rises)) == 1:
            return index.times(rises[0]).shifted(table[0])
        total = Affine.fixed(table[0])
        past = self.add(Activation.STEP, [index.shifted(-position) for position in range(len(rises))])
        for is_past, rise in zip(past, rises, strict=True):
            total = total.plus(is_past.times(rise))
        return total

    def signs(self, bits: Sequence[Affine]) -> list[Affine] | None:
        """1 for 1 and -1 for 0, as `sign` units, if the bits are all `step_ge` units."""
        sums = []
        for bit in bits:
            layer = None if bit.signal is None else self.layer_of[bit.signal]
            if bit.signal is None or layer is None or layer.kind != Activation.STEP_GE:
                return None
            sums.append(layer.sums[bit.signal - layer.signals.start])
        return self.add(Activation.SIGN, sums)


def _folds_in(value: Affine) -> bool:
    if len(value.weights) != 1:
        return not value.weights
    numbers = (*value.exact_weights().values(), value.constant)
    return all(number.denominator == 1 and bits_of(number) <= _FOLDED_BITS for number in numbers)


def check_size(units: int, weights: int = 0) -> None:
    if units > limits.UNITS:
        raise limits.too_large("this model", limits.UNITS, "units")
    if weights > limits.WEIGHTS:
        raise limits.too_large("this model", limits.WEIGHTS, "weights")
