"""Exact arithmetic on numbers that depend on signals, as quotients of integer formulas."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.base.numbers import Number, ratio
from perceptron_spec.expr import build
from perceptron_spec.model.formula import Formula, Op
from perceptron_spec.model.ports import Domain


class Term(NamedTuple):
    """The number `top / (scale * bottom)`, where `scale` and `bottom` are positive."""

    top: Formula
    scale: int = 1
    bottom: Formula | None = None
    width: int | None = None
    """The number of bits that `~` flips, where there is one."""

    @property
    def is_integer(self) -> bool:
        return self.scale == 1 and self.bottom is None

    @property
    def is_bit(self) -> bool:
        return self.is_integer and self.top.is_bit

    @property
    def denominator(self) -> Formula:
        return build.times(self.bottom or build.TRUE, self.scale)

    def integer(self, purpose: str) -> Formula:
        if not self.is_integer:
            raise not_whole(purpose)
        return self.top

    def bounded(self, purpose: str) -> Formula:
        if self.integer(purpose).real:
            raise Problem("not-whole", f"{purpose} cannot depend on a real input", "give the input a finite domain")
        return self.top


def not_whole(purpose: str) -> Problem:
    return Problem("not-whole", f"{purpose} needs whole numbers", "give it one: to divide and round down, write //")


def of_number(value: Number) -> Term:
    return Term(build.constant(value.numerator), value.denominator, width=1 if isinstance(value, bool) else None)


def truth(formula: Formula) -> Term:
    return Term(formula, width=1)


def over_common(terms: Sequence[Term]) -> tuple[list[Formula], Term]:
    """The tops of the terms once they share a denominator, and the term 1 / that denominator."""
    scale = math.lcm(*{term.scale for term in terms})
    bottoms = list(dict.fromkeys(term.bottom for term in terms if term.bottom))
    tops = []
    for term in terms:
        others = (bottom for bottom in bottoms if bottom is not term.bottom)
        tops.append(reduce(build.multiply, others, build.times(term.top, scale // term.scale)))
    return tops, Term(build.TRUE, scale, reduce(build.multiply, bottoms) if bottoms else None)


def linear(coefficients: Sequence[int], terms: Sequence[Term]) -> Term:
    tops, unit = over_common(terms)
    return unit._replace(top=build.linear(zip(coefficients, tops, strict=True)))


def multiply(left: Term, right: Term) -> Term:
    bottoms = [bottom for bottom in (left.bottom, right.bottom) if bottom]
    scale = left.scale * right.scale
    if scale.bit_length() > limits.VALUE_BITS:
        raise limits.too_large("a value in this expression", limits.VALUE_BITS, "bits")
    return Term(build.multiply(left.top, right.top), scale, reduce(build.multiply, bottoms) if bottoms else None)


def is_zero(term: Term) -> Formula:
    top = term.top
    return build.FALSE if not top.real and not top.low <= 0 <= top.high else build.compare(Op.EQUAL, top, build.FALSE)


def nonzero(term: Term) -> Term:
    """The term with 1 in place of 0, so that a division in a branch not taken still has a value."""
    return term._replace(top=build.select(is_zero(term), build.TRUE, term.top))


def reciprocal(term: Term) -> Term:
    """Of a term that is never 0."""
    top = build.select(build.is_negative(term.top), build.times(term.denominator, -1), term.denominator)
    if term.top.constant is not None:
        return Term(top, abs(term.top.constant))
    return Term(top, 1, build.absolute(term.top))


def floor_divide(left: Term, right: Term) -> Term:
    return Term(build.divide(*over_common([left, right])[0]))


def modulo(left: Term, right: Term) -> Term:
    tops, unit = over_common([left, right])
    return unit._replace(top=build.modulo(*tops))


def compare(operator: str, left: Term, right: Term) -> Formula:
    first, second = over_common([left, right])[0]
    if operator in (">", "<="):
        first, second = second, first
    result = build.compare(Op.EQUAL if operator in ("==", "!=") else Op.LESS, first, second)
    return build.negated(result) if operator in ("!=", "<=", ">=") else result


def is_in(term: Term, domain: Domain) -> Formula:
    members = domain.numerators
    if members is None:
        ends = zip((">=", "<="), domain.bounds, strict=True)
        return build.all_of([compare(symbol, term, of_number(end)) for symbol, end in ends if end is not None])
    if not isinstance(members, range) or domain.size <= 2:
        return build.any_of([compare("==", term, of_number(domain.value(index))) for index in range(domain.size)])
    first, last = of_number(domain.value(0)), of_number(domain.value(-1))
    off_grid = modulo(linear([1, -1], [term, first]), of_number(ratio(members.step, domain.scale)))
    return build.all_of([compare(">=", term, first), compare("<=", term, last), is_zero(off_grid)])


def select(condition: Formula, if_true: Term, if_false: Term) -> Term:
    tops, unit = over_common([if_true, if_false])
    return unit._replace(top=build.select(condition, *tops), width=_joint_width(if_true, if_false))


def bitwise(op: Op, left: Term, right: Term) -> Term:
    result = build.bitwise(op, left.integer("a bitwise operator"), right.integer("a bitwise operator"))
    width = _joint_width(left, right)
    if width is None and op is Op.AND:
        masks = (side.width if side.width is not None else _constant_width(side) for side in (left, right))
        width = next((mask for mask in masks if mask is not None), None)
    return Term(result, width=width)


def _constant_width(term: Term) -> int | None:
    value = term.top.constant
    return value.bit_length() if term.is_integer and value is not None and value >= 0 else None


def _joint_width(left: Term, right: Term) -> int | None:
    widths = [side.width if side.width is not None else _constant_width(side) for side in (left, right)]
    if (left.width is None and right.width is None) or widths[0] is None or widths[1] is None:
        return None
    return max(widths[0], widths[1])


def inverted(term: Term) -> Term:
    if term.width is None:
        remedy = "mask the value first, as in ~((a + b) & 0xFF), or write x ^ 0xFF"
        raise Problem("no-width", "'~' needs a signal, a slice or a truth value, to know how many bits to flip", remedy)
    return Term(build.linear([(-1, term.top)], (1 << term.width) - 1), width=term.width)


def times_power(value: Term, base: Term, exponent: Formula) -> Term:
    """`value * base ** exponent` for an exponent that is not negative, one stage for each of its bits."""
    for position in range(max(exponent.high, 0).bit_length()):
        if position:
            base = multiply(base, base)
        chosen = build.bit(exponent, position)
        if chosen.constant != 0:
            value = multiply(value, base) if chosen.constant else select(chosen, multiply(value, base), value)
    return value._replace(width=None)


def shifted_right(value: Term, amount: Formula) -> Term:
    top = value.bounded("a shift")
    width = max(top.high, ~top.low).bit_length()
    if amount.constant is not None:
        return Term(build.divide(top, build.constant(1 << min(amount.constant, width))), width=value.width)
    for position in range(max(amount.high, 0).bit_length()):
        halved = build.divide(top, build.constant(1 << min(1 << position, width)))
        top = build.select(build.bit(amount, position), halved, top)
    return Term(top, width=value.width)


def bit_length(term: Term) -> Term:
    size = build.absolute(term.bounded("bit_length"))
    exceeds = (
        build.compare(Op.LESS, build.constant((1 << position) - 1), size) for position in range(size.high.bit_length())
    )
    return Term(build.linear((1, formula) for formula in exceeds))
