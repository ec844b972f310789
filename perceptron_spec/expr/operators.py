"""Binary operators where at least one side depends on a signal."""

from collections.abc import Callable

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.expr import build, constants, terms
from perceptron_spec.expr.terms import Term
from perceptron_spec.model.formula import Formula, Op

OnFault = Callable[[Formula, Problem], None]
"""Told of the inputs on which an operation has no value."""

_BITWISE = {"&": Op.AND, "|": Op.OR, "^": Op.XOR}
_WIDEST_GUARDED_SHIFT = 1023
_ONE, _TWO = terms.of_number(1), terms.of_number(2)


def apply(symbol: str, left: Term, right: Term, on_fault: OnFault) -> Term:
    if symbol == "*":
        return terms.multiply(left, right)
    if symbol in _BITWISE:
        return terms.bitwise(_BITWISE[symbol], left, right)
    if symbol == "**":
        return _power(left, right.bounded("an exponent"), on_fault)
    if symbol in ("<<", ">>"):
        amount = right.bounded("a shift")
        on_fault(build.is_negative(amount), constants.negative_shift())
        amount = build.absolute(amount)
        if symbol == ">>":
            return terms.shifted_right(left, amount)
        return terms.times_power(Term(left.integer("a shift")), _TWO, _within_reach(amount, on_fault))
    on_fault(terms.is_zero(right), constants.division_by_zero())
    divisor = terms.nonzero(right)
    if symbol == "/":
        return terms.multiply(left, terms.reciprocal(divisor))
    return terms.floor_divide(left, divisor) if symbol == "//" else terms.modulo(left, divisor)


def _within_reach(amount: Formula, on_fault: OnFault) -> Formula:
    """A shift by a wide bus is fine under a guard such as `if b < 32`, and a fault only where it would be huge."""
    if amount.constant is not None or amount.high < limits.NUMBER_BITS:
        return amount
    most = build.constant(_WIDEST_GUARDED_SHIFT)
    remedy = "bound the amount, as in a << min(b, 32)"
    on_fault(
        build.compare(Op.LESS, most, amount), limits.too_large("this shift", _WIDEST_GUARDED_SHIFT, "places", remedy)
    )
    return build.bitwise(Op.AND, amount, most)


def _power(base: Term, exponent: Formula, on_fault: OnFault) -> Term:
    power = terms.times_power(_ONE, base, build.absolute(exponent))
    is_negative = build.is_negative(exponent)
    if is_negative.constant == 0:
        return power
    on_fault(build.all_of([is_negative, terms.is_zero(base)]), constants.division_by_zero())
    return terms.select(is_negative, terms.reciprocal(terms.nonzero(power)), power)
