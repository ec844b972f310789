"""Binary operators where at least one side depends on a signal."""

from collections.abc import Callable

from perceptron_spec.diagnostics import Problem
from perceptron_spec.expr import build, constants, terms
from perceptron_spec.expr.terms import Term
from perceptron_spec.model.formula import Formula, Op

OnFault = Callable[[Formula, Problem], None]
"""Told of the inputs on which an operation has no value."""

_BITWISE = {"&": Op.AND, "|": Op.OR, "^": Op.XOR}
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
        return terms.times_power(Term(left.integer("a shift")), _TWO, amount)
    on_fault(terms.is_zero(right), constants.division_by_zero())
    divisor = terms.nonzero(right)
    if symbol == "/":
        return terms.multiply(left, terms.reciprocal(divisor))
    return terms.floor_divide(left, divisor) if symbol == "//" else terms.modulo(left, divisor)


def _power(base: Term, exponent: Formula, on_fault: OnFault) -> Term:
    power = terms.times_power(_ONE, base, build.absolute(exponent))
    is_negative = build.is_negative(exponent)
    if is_negative.constant == 0:
        return power
    on_fault(build.all_of([is_negative, terms.is_zero(base)]), constants.division_by_zero())
    return terms.select(is_negative, terms.reciprocal(terms.nonzero(power)), power)
