"""Arrays of exact numbers: integers over one shared denominator."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_spec.base.numbers import Number, ratio

Array = NDArray[Any]

INT64_SAFE = 2**62
"""Below this, the sum or difference of two values cannot wrap."""


def integer_array(values: Any) -> Array:
    """Integers as int64 where that is safe, else as Python integers."""
    try:
        array = np.asarray(values, dtype=np.int64)
    except OverflowError:
        return np.asarray(values, dtype=object)
    return array if magnitude(array) < INT64_SAFE else array.astype(object)


def magnitude(array: Array) -> int:
    return max(int(array.max()), -int(array.min())) if array.size else 0


def multiplied(array: Array, factor: int) -> Array:
    """`array * factor`, widened so that it cannot wrap."""
    if factor == 1:
        return array
    fits = array.dtype != object and max(magnitude(array), 1) * abs(factor) < INT64_SAFE
    product: Array = array.astype(np.int64 if fits else object) * factor
    return product


class Scaled(NamedTuple):
    """The numbers `numerators / denominator`. The array has a signed integer dtype, or holds Python integers."""

    numerators: Array
    denominator: int = 1

    @classmethod
    def of(cls, rows: Sequence[Sequence[Number]]) -> "Scaled":
        denominator = math.lcm(*{value.denominator for row in rows for value in row})
        numerators = [[value.numerator * (denominator // value.denominator) for value in row] for row in rows]
        return cls(integer_array(numerators), denominator)

    def row(self, index: int) -> list[Number]:
        return [ratio(value, self.denominator) for value in self.numerators[index].tolist()]

    def take(self, rows: Array | slice) -> "Scaled":
        return Scaled(self.numerators[rows], self.denominator)

    def floats(self) -> Array:
        """Each number rounded to float64, off by at most two roundings; infinite where it is too large."""
        if self.numerators.dtype != object and self.denominator < 2**53:
            return self.numerators / float(self.denominator)
        return quotients(self.numerators, self.denominator)


def quotients(numerators: Array, denominators: Array | int) -> Array:
    """The nearest float64 to each quotient of integers; infinite where it is too large."""
    sides = numerators, np.asarray(denominators)
    if all(side.dtype.kind == "i" and magnitude(side) < 2**53 for side in sides):
        return np.asarray(numerators / sides[1], dtype=np.float64)
    try:
        exact: Any = numerators.astype(object) / np.asarray(denominators, dtype=object)
    except OverflowError:
        exact = np.frompyfunc(to_float, 2, 1)(numerators.astype(object), np.asarray(denominators, dtype=object))
    return np.asarray(exact, dtype=np.float64)


def rounded_to(float_type: Any, number: Number) -> Any:
    with np.errstate(over="ignore"):
        return float_type(to_float(number.numerator, number.denominator))


def to_float(numerator: int, denominator: int) -> float:
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf
