"""The ends and the step of a slider. Every stop is a short decimal."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from perceptron_spec.base.numbers import Number, simplest, size_of

_LEAST_STOPS = 40
_LEAST_TOP_COUNT = 8


class Scale(NamedTuple):
    low: Number
    high: Number
    step: Number

    @classmethod
    def between(cls, low: Number, high: Number) -> "Scale":
        step = _power_of_ten(Fraction(high - low or 1, _LEAST_STOPS))
        return cls(-(-low // step) * step, high // step * step, step)

    @classmethod
    def around(cls, numbers: Iterable[Number]) -> "Scale":
        """Room for each number to change its sign, and to more than double."""
        least = 2 * (max(map(size_of, numbers), default=0) or 1)
        power = _power_of_ten(least)
        reach = next(power * factor for factor in (1, 2, 5, 10) if power * factor > least)
        return cls.between(-reach, reach)

    @classmethod
    def counting(cls, count: Number) -> "Scale":
        return cls(min(count, 1), max(2 * count, _LEAST_TOP_COUNT), 1)

    def holding(self, value: Number) -> "Scale":
        """A scale only grows, and only for a value outside it, so it never changes under a drag."""
        if self.low <= value <= self.high:
            return self
        reach = -(-2 * size_of(value) // self.step) * self.step
        if self.low == -self.high:
            return Scale(-reach, reach, self.step)
        return Scale(min(self.low, value // self.step * self.step), max(self.high, reach), self.step)


def _power_of_ten(most: Number) -> Number:
    """The greatest that is not above this positive number."""
    power = Fraction(10) ** (len(str(most.numerator)) - len(str(most.denominator)))
    return simplest(power if power <= most else power / 10)
