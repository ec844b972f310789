"""A weighted sum of signals plus a bias: what importers and synthesis compute with before there is a network."""

import math
from collections.abc import Iterable
from itertools import compress

from perceptron_spec.base import limits
from perceptron_spec.base.numbers import Number, bits_of, ratio, simplest


class LinearForm:
    """`bias`, plus each signal times its weight over `denominator`. No weight is 0, and a form is never changed.

    The denominator lets a model's millions of weights stay integers. Only `times` makes one; `*` scales the weights.
    """

    __slots__ = ("bias", "denominator", "weights")

    def __init__(self, weights: "dict[int, int] | dict[int, Number]", bias: Number = 0, denominator: int = 1) -> None:
        self.weights: dict[int, Number] = dict(compress(weights.items(), weights.values()))
        self.bias, self.denominator = simplest(bias), denominator
        limits.check_bits(max(denominator.bit_length(), bits_of(bias)), "a number in this network")

    @classmethod
    def of_signal(cls, signal: int) -> "LinearForm":
        return cls({signal: 1})

    @classmethod
    def total(cls, terms: Iterable[tuple[Number, "LinearForm"]], bias: Number = 0) -> "LinearForm":
        terms = list(terms)
        common = math.lcm(*(form.denominator for _, form in terms))
        weights: dict[int, Number] = {}
        for factor, form in terms:
            bias += factor * form.bias
            factor *= common // form.denominator
            for signal, weight in form.weights.items():
                weights[signal] = weights.get(signal, 0) + factor * weight
        return cls(weights, bias, common)

    @property
    def signal(self) -> int | None:
        """The signal that this is, if it is no more than one."""
        is_plain = len(self.weights) == 1 and not self.bias and self.denominator in self.weights.values()
        return next(iter(self.weights)) if is_plain else None

    def exact_weights(self) -> dict[int, Number]:
        pairs = self.weights.items()
        return {signal: ratio(weight.numerator, weight.denominator * self.denominator) for signal, weight in pairs}

    def __add__(self, other: "LinearForm | Number") -> "LinearForm":
        if not isinstance(other, LinearForm):
            return LinearForm(self.weights, self.bias + other, self.denominator)
        return LinearForm.total([(1, self), (1, other)]) if other.weights else self + other.bias

    def __sub__(self, other: "LinearForm | Number") -> "LinearForm":
        return self + other * -1

    def __rsub__(self, other: Number) -> "LinearForm":
        return self * -1 + other

    def __mul__(self, factor: Number) -> "LinearForm":
        return self if factor == 1 else LinearForm.total([(factor, self)])

    def times(self, factor: Number) -> "LinearForm":
        """The same product as `*`, with whole weights kept whole."""
        if factor.denominator == 1:
            return self * factor.numerator
        weights = (self * factor.numerator).weights
        return LinearForm(weights, self.bias * factor, self.denominator * factor.denominator)

    def whole(self) -> "LinearForm":
        """The least whole multiple of this form whose weights are integers, with its signals in order."""
        factor = math.lcm(*{weight.denominator for weight in self.weights.values()})
        weights = {signal: int(self.weights[signal] * factor) for signal in sorted(self.weights)}
        return LinearForm(weights, self.bias * factor * self.denominator)
