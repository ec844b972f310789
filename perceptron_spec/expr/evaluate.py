"""Exact evaluation of formulas on many rows at once.

Each dtype is chosen from the magnitudes of the values at hand, not from the ranges that the binder worked out, so a
wrong range cannot make a value wrap.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.model.exact import Array, magnitude
from perceptron_spec.model.formula import Formula, Op, Patterns, in_order

_DTYPES = ((2**7, np.int8), (2**15, np.int16), (2**31, np.int32), (2**63, np.int64))
_BINARY = {
    Op.MUL: np.multiply,
    Op.DIV: np.floor_divide,
    Op.MOD: np.remainder,
    Op.AND: np.bitwise_and,
    Op.OR: np.bitwise_or,
    Op.XOR: np.bitwise_xor,
}
_Bounded = tuple[Array, int]


class Evaluator:
    def __init__(self, roots: Sequence[Formula]) -> None:
        self._roots = roots
        self._order = in_order(roots)
        self.signals = sorted({formula.detail for formula in self._order if formula.op is Op.SIGNAL})
        self.size = len(self._order)
        last_reader = {argument: formula for formula in self._order for argument in formula.arguments}
        self._spent: dict[Formula, list[Formula]] = {}
        for argument in last_reader.keys() - set(roots):
            self._spent.setdefault(last_reader[argument], []).append(argument)

    @property
    def cost(self) -> int:
        """Roughly the nanoseconds that one row takes."""
        wide = 2**62
        cubes = sum(len(formula.detail.cubes) for formula in self._order if formula.op is Op.LISTED)
        return cubes + sum(len(f.arguments) * (1 if -wide < f.low and f.high < wide else 60) for f in self._order) // 2

    def __call__(self, carried: Mapping[int, Array], rows: int, real_unit: int = 1) -> list[Array]:
        """The value of each root on every row, given the integers that the signals carry."""
        values: dict[Formula, _Bounded] = {}
        for formula in self._order:
            check_deadline()
            if formula.op is Op.SIGNAL:
                values[formula] = _bounded(carried[formula.detail])
            elif formula.op is Op.REAL_UNIT:
                values[formula] = _sum([], (), real_unit)
            else:
                values[formula] = _apply(formula, [values[argument] for argument in formula.arguments])
                for argument in self._spent.get(formula, ()):
                    del values[argument]
        return [np.broadcast_to(values[root][0], rows) for root in self._roots]


def _dtype(bound: int) -> Any:
    return next((dtype for limit, dtype in _DTYPES if bound < limit), object)


def _bounded(array: Array) -> _Bounded:
    bound = magnitude(array)
    return array.astype(_dtype(bound), copy=False), bound


def _apply(formula: Formula, arguments: list[_Bounded]) -> _Bounded:
    op = formula.op
    if op is Op.SUM:
        return _sum(arguments, *formula.detail)
    if op is Op.LISTED:
        return _matches(arguments[0][0], formula.detail).view(np.int8), 1
    (left, left_bound), (right, right_bound) = arguments[-2:]
    bound = max(left_bound, right_bound)
    if op is Op.MUL:
        bound = max(bound, left_bound * right_bound)
    elif op in (Op.AND, Op.OR, Op.XOR):
        bound = 1 << bound.bit_length()
    left, right = left.astype(_dtype(bound), copy=False), right.astype(_dtype(bound), copy=False)
    if op is Op.SELECT:
        return np.where(arguments[0][0] != 0, left, right), bound
    if op in (Op.EQUAL, Op.LESS):
        return (left == right if op is Op.EQUAL else left < right).view(np.int8), 1
    return _bounded(_BINARY[op](left, right))


def _sum(arguments: list[_Bounded], coefficients: Sequence[int], offset: int) -> _Bounded:
    bound = abs(offset) + sum(
        abs(factor) * max(size, 1) for factor, (_, size) in zip(coefficients, arguments, strict=True)
    )
    dtype = _dtype(bound)
    total = np.full(max((len(array) for array, _ in arguments), default=1), offset, dtype=dtype)
    for factor, (array, _) in zip(coefficients, arguments, strict=True):
        addend = array.astype(dtype, copy=False)
        total += addend if factor == 1 else addend * factor
    return total, bound


def _matches(keys: Array, patterns: Patterns) -> Array:
    points = patterns.points
    keys = keys.astype(object if object in (keys.dtype, points.dtype) else np.int64)
    found = np.zeros(len(keys), dtype=bool)
    if len(points):
        found |= points[np.minimum(np.searchsorted(points, keys), len(points) - 1)] == keys
    for mask, value in patterns.cubes:
        check_deadline()
        found |= (keys if mask < 2**63 else keys.astype(object)) & mask == value
    return found
