"""The activations, and the one table of their properties."""

from enum import IntEnum
from typing import NamedTuple, assert_never

import numpy as np

from perceptron_spec.base.numbers import Number
from perceptron_spec.model.exact import Array


class Properties(NamedTuple):
    is_threshold: bool
    """Whether it gives 1 where it fires, and `least` elsewhere. If not, it gives the sum, but never below `least`."""
    least: int | None
    fires_at_zero: bool
    rule: str


class Activation(IntEnum):
    """Each value is only a code for arrays. Code that treats them differently reads a property, or matches on all."""

    STEP = 0
    STEP_GE = 1
    SIGN = 2
    RELU = 3
    IDENTITY = 4

    def __str__(self) -> str:
        return self.name.lower()

    def properties(self) -> Properties:
        match self:
            case Activation.STEP:
                return Properties(True, 0, False, "1 if sum > 0, else 0")
            case Activation.STEP_GE:
                return Properties(True, 0, True, "1 if sum ≥ 0, else 0")
            case Activation.SIGN:
                return Properties(True, -1, True, "1 if sum ≥ 0, else −1")
            case Activation.RELU:
                return Properties(False, 0, False, "max(sum, 0)")
            case Activation.IDENTITY:
                return Properties(False, None, False, "the sum")
            case _:
                assert_never(self)

    @property
    def is_threshold(self) -> bool:
        return _TABLE[self].is_threshold

    @property
    def least(self) -> int | None:
        return _TABLE[self].least

    @property
    def fires_at_zero(self) -> bool:
        return _TABLE[self].fires_at_zero

    def apply(self, total: Number) -> Number:
        match self:
            case Activation.STEP:
                return int(total > 0)
            case Activation.STEP_GE:
                return int(total >= 0)
            case Activation.SIGN:
                return 1 if total >= 0 else -1
            case Activation.RELU:
                return max(total, 0)
            case Activation.IDENTITY:
                return total
            case _:
                assert_never(self)


ACTIVATIONS = tuple(map(Activation, range(len(Activation))))
"""By code."""
_TABLE = [activation.properties() for activation in ACTIVATIONS]


def activated(activation: Activation, sums: Array) -> Array:
    """`Activation.apply` of each sum."""
    if not activation.is_threshold:
        return sums if activation.least is None else np.maximum(sums, activation.least)
    return np.where(sums >= 0 if activation.fires_at_zero else sums > 0, 1, activation.least or 0)
