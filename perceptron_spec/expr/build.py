"""Constructors for formulas. Each folds constants and works out the range of its result."""

import operator
from collections.abc import Iterable, Sequence

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.model.formula import Formula, Op, Patterns

BITWISE = {Op.AND: operator.and_, Op.OR: operator.or_, Op.XOR: operator.xor}


def _formula(op: Op, arguments: tuple[Formula, ...], low: int, high: int, detail: object = None) -> Formula:
    check_deadline()
    if max(-low, high).bit_length() > limits.VALUE_BITS:
        raise limits.too_large("a value in this expression", limits.VALUE_BITS, "bits")
    return Formula(op, arguments, detail, low, high, any(argument.real for argument in arguments))


def constant(value: int) -> Formula:
    return _formula(Op.SUM, (), int(value), int(value), ((), int(value)))


FALSE, TRUE = constant(0), constant(1)


def linear(terms: Iterable[tuple[int, Formula]], offset: int = 0) -> Formula:
    """`offset + sum(coefficient * formula)`."""
    coefficients: dict[Formula, int] = {}
    for coefficient, formula in terms:
        if formula.constant is None:
            coefficients[formula] = coefficients.get(formula, 0) + coefficient
        else:
            offset += coefficient * formula.constant
    kept = {formula: coefficient for formula, coefficient in coefficients.items() if coefficient}
    if offset == 0 and list(kept.values()) == [1]:
        return next(iter(kept))
    low = offset + sum(factor * (formula.low if factor > 0 else formula.high) for formula, factor in kept.items())
    high = offset + sum(factor * (formula.high if factor > 0 else formula.low) for formula, factor in kept.items())
    return _formula(Op.SUM, tuple(kept), low, high, (tuple(kept.values()), offset))


def times(formula: Formula, factor: int) -> Formula:
    return formula if factor == 1 else linear([(factor, formula)])


def multiply(left: Formula, right: Formula) -> Formula:
    if left.constant is not None:
        return times(right, left.constant)
    if right.constant is not None:
        return times(left, right.constant)
    corners = [a * b for a in (left.low, left.high) for b in (right.low, right.high)]
    return _formula(Op.MUL, (left, right), min(corners), max(corners))


def divide(left: Formula, right: Formula) -> Formula:
    """Floor division. The caller makes sure that `right` is never 0."""
    if right.constant == 1:
        return left
    if left.constant is not None and right.constant is not None:
        return constant(left.constant // right.constant)
    divisors = [d for d in (right.low, -1, 1, right.high) if d and right.low <= d <= right.high] or [1]
    corners = [a // d for a in (left.low, left.high) for d in divisors]
    return _formula(Op.DIV, (left, right), min(corners), max(corners))


def modulo(left: Formula, right: Formula) -> Formula:
    if left.constant is not None and right.constant is not None:
        return constant(left.constant % right.constant)
    result = _formula(Op.MOD, (left, right), min(right.low + 1, 0), max(right.high - 1, 0))
    result.real = right.real
    if left.low >= 0 and not left.real:
        result.high = min(result.high, left.high)
    return result


def bitwise(op: Op, left: Formula, right: Formula) -> Formula:
    """On two's complement integers of unbounded width, as in Python."""
    if left.constant is not None and right.constant is not None:
        return constant(BITWISE[op](left.constant, right.constant))
    masks = [side.high for side in (left, right) if side.low >= 0 and not side.real]
    if op is Op.AND and masks:
        return Formula(op, (left, right), None, 0, min(masks))
    width = max(left.high, right.high, ~left.low, ~right.low).bit_length()
    return _formula(op, (left, right), 0 if min(left.low, right.low) >= 0 else -(1 << width), (1 << width) - 1)


def compare(op: Op, left: Formula, right: Formula) -> Formula:
    """EQUAL or LESS. Ranges never decide it here: that is for the engines to find."""
    if left is right:
        return constant(op is Op.EQUAL)
    if left.constant is not None and right.constant is not None:
        return constant(left.constant == right.constant if op is Op.EQUAL else left.constant < right.constant)
    return Formula(op, (left, right), None, 0, 1)


def select(condition: Formula, if_true: Formula, if_false: Formula) -> Formula:
    if condition.constant is not None or if_true is if_false:
        return if_true if condition.constant else if_false
    low, high = min(if_true.low, if_false.low), max(if_true.high, if_false.high)
    return _formula(Op.SELECT, (condition, if_true, if_false), low, high)


def negated(truth: Formula) -> Formula:
    return linear([(-1, truth)], 1)


def all_of(truths: Sequence[Formula]) -> Formula:
    return _folded(Op.AND, truths, 1)


def any_of(truths: Sequence[Formula]) -> Formula:
    return _folded(Op.OR, truths, 0)


def _folded(op: Op, truths: Sequence[Formula], neutral: int) -> Formula:
    if any(truth.constant == 1 - neutral for truth in truths):
        return constant(1 - neutral)
    open_truths = [truth for truth in truths if truth.constant is None] or [constant(neutral)]
    result = open_truths[0]
    for truth in open_truths[1:]:
        result = bitwise(op, result, truth)
    return result


def is_negative(formula: Formula) -> Formula:
    return FALSE if formula.low >= 0 and not formula.real else compare(Op.LESS, formula, FALSE)


def absolute(formula: Formula) -> Formula:
    result = select(is_negative(formula), times(formula, -1), formula)
    if result.op is Op.SELECT and result is not formula:
        result.low = 0
    return result


def bit(formula: Formula, position: int) -> Formula:
    return modulo(divide(formula, constant(1 << position)), constant(2))


def listed(key: Formula, patterns: Patterns) -> Formula:
    return Formula(Op.LISTED, (key,), patterns, 0, 1) if len(patterns.points) or patterns.cubes else FALSE
