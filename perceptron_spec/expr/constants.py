"""The operators on plain numbers, each refusing a result that is too large before it is computed."""

import operator
from collections.abc import Callable
from fractions import Fraction

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.base.numbers import Number, bits_of, simplest
from perceptron_spec.expr.terms import not_whole

_Operator = Callable[[Number, Number], Number]


def whole(value: Number, purpose: str) -> int:
    if value.denominator != 1:
        raise not_whole(purpose)
    return value.numerator


def division_by_zero() -> Problem:
    return Problem("division-by-zero", "this divides by zero", "change the divisor")


def negative_shift() -> Problem:
    return Problem("negative-shift", "this shifts by a negative amount", "shift the other way instead")


def _power(base: Number, exponent: Number) -> Number:
    power = whole(exponent, "an exponent")
    limits.check_bits((bits_of(base) - 1) * abs(power), "this power")
    if base.denominator == 1 and abs(base) == 1:
        power %= 2
    result: Number = base**power if power >= 0 else Fraction(base) ** power
    return result


def _shift(value: Number, amount: Number, leftward: bool) -> Number:
    value, amount = whole(value, "a shift"), whole(amount, "a shift")
    if amount < 0:
        raise negative_shift()
    if not leftward or not value:
        return value >> amount
    limits.check_bits(amount, "this shift")
    return value << amount


def _bitwise(apply: Callable[[int, int], int]) -> _Operator:
    def checked(left: Number, right: Number) -> Number:
        if isinstance(left, int) and isinstance(right, int):
            return apply(left, right)
        raise not_whole("a bitwise operator")

    return checked


_OPERATORS: dict[str, _Operator] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": Fraction,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": _power,
    "<<": lambda value, amount: _shift(value, amount, True),
    ">>": lambda value, amount: _shift(value, amount, False),
    "&": _bitwise(operator.and_),
    "|": _bitwise(operator.or_),
    "^": _bitwise(operator.xor),
}
COMPARISONS: dict[str, Callable[[Number, Number], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def apply(symbol: str, left: Number, right: Number) -> Number:
    try:
        result = _OPERATORS[symbol](left, right)
    except ZeroDivisionError:
        raise division_by_zero() from None
    if isinstance(result, int) and result.bit_length() <= limits.NUMBER_BITS:
        return result
    limits.check_bits(bits_of(result))
    return simplest(result)
