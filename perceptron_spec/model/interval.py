"""Exact interval arithmetic."""

from collections.abc import Iterable
from typing import NamedTuple

from perceptron_spec.base.numbers import Number
from perceptron_spec.model.activations import Activation

Bound = Number | None
"""None where there is no bound."""


class Interval(NamedTuple):
    """Both ends are included."""

    low: Bound
    high: Bound

    @classmethod
    def of_sum(cls, weights: Iterable[Number], terms: Iterable[tuple[Bound, Bound]], bias: Number = 0) -> "Interval":
        low: Bound = bias
        high: Bound = bias
        for weight, (least, most) in zip(weights, terms, strict=True):
            if weight < 0:
                least, most = most, least
            if weight:
                low = None if low is None or least is None else low + weight * least
                high = None if high is None or most is None else high + weight * most
        return cls(low, high)

    @property
    def only_value(self) -> Number | None:
        return self.low if self.low == self.high else None

    def covers(self, other: "Interval") -> bool:
        is_above = self.low is None or (other.low is not None and other.low >= self.low)
        return is_above and (self.high is None or (other.high is not None and other.high <= self.high))

    def lies_within(self, low: Number, high: Number) -> bool:
        return Interval(low, high).covers(self)

    def met(self, other: "Interval") -> "Interval | None":
        """What the two have in common, if anything."""
        low = max((end for end in (self.low, other.low) if end is not None), default=None)
        high = min((end for end in (self.high, other.high) if end is not None), default=None)
        return None if low is not None and high is not None and low > high else Interval(low, high)

    def nearest(self, value: Number) -> Number:
        value = value if self.low is None else max(value, self.low)
        return value if self.high is None else min(value, self.high)

    def activated(self, activation: Activation) -> "Interval":
        """No activation falls as its sum rises, so the ends give the ends."""
        low = activation.least if self.low is None else activation.apply(self.low)
        if self.high is None:
            return Interval(low, 1 if activation.is_threshold else None)
        return Interval(low, activation.apply(self.high))

    def joined(self, other: "Interval") -> "Interval":
        """The least interval that holds both."""
        low = None if self.low is None or other.low is None else min(self.low, other.low)
        return Interval(low, None if self.high is None or other.high is None else max(self.high, other.high))


UNBOUNDED = Interval(None, None)
