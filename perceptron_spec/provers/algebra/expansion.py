"""A formula's sums and products, multiplied out."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.circuit.words import Linear
from perceptron_spec.model.formula import Formula, Op, in_order
from perceptron_spec.provers.algebra.polynomial import MOST_TERMS, ONE, Monomial, Polynomial, TooManyTerms, place_of

_Terms = dict[Monomial, int]
_MOST_HELD = 4 * MOST_TERMS
"""By all the parts together."""


def expanded(
    root: Formula, bits: int, value_of: Callable[[Formula], Linear], is_known: Callable[[Formula], bool]
) -> Polynomial:
    """Modulo `2**bits`. A part that `is_known`, or is no sum or product, stands as its value in the graph."""
    ordered, needed = in_order([root]), {root: tuple[Formula, ...]()}
    for formula in reversed(ordered):
        if formula in needed and not is_known(formula):
            needed[formula] = _operands(formula, bits)
            needed |= {operand: () for operand in needed[formula] if operand not in needed}
    terms: dict[Formula, _Terms] = {}
    held = 0
    for formula in filter(needed.__contains__, ordered):
        check_deadline()
        operands = [terms[operand] for operand in needed[formula]]
        if not operands:
            value = value_of(formula)
            terms[formula] = {frozenset([literal]): weight for literal, weight in value.weights.items()}
            terms[formula][ONE] = value.constant
        elif formula.op is Op.SUM:
            terms[formula] = _sum(formula.detail[0], operands, formula.detail[1])
        else:
            terms[formula] = _product(operands[0], operands[1], bits) if formula.op is Op.MUL else operands[0]
        if (held := held + len(terms[formula])) > _MOST_HELD:
            raise TooManyTerms
    polynomial = Polynomial(bits)
    for monomial, coefficient in terms[root].items():
        polynomial.add_product(monomial, coefficient)
    for factor, operand in zip(root.detail[0], needed[root], strict=False) if root.op is Op.SUM else ():
        for monomial, coefficient in terms[operand].items():
            if len(monomial) == 1 and (node := min(monomial) >> 1) not in polynomial.linear:
                polynomial.cancelled[node] = place_of(factor * coefficient)
    return polynomial


def _operands(formula: Formula, bits: int) -> tuple[Formula, ...]:
    """A remainder or a mask that keeps all the bits that count is its one operand."""
    if formula.op in (Op.SUM, Op.MUL):
        return formula.arguments
    if formula.op is Op.MOD:
        divisor = formula.arguments[1].constant
        return formula.arguments[:1] if divisor and not divisor % (1 << bits) else ()
    if formula.op is Op.AND:
        for operand, mask in (formula.arguments, formula.arguments[::-1]):
            if mask.constant is not None and not (mask.constant + 1) % (1 << bits):
                return (operand,)
    return ()


def _sum(factors: Sequence[int], operands: Sequence[_Terms], constant: int) -> _Terms:
    total: _Terms = defaultdict(int, {ONE: constant})
    for factor, operand in zip(factors, operands, strict=True):
        for monomial, coefficient in operand.items():
            total[monomial] += factor * coefficient
        if len(total) > MOST_TERMS:
            raise TooManyTerms
    return total


def _product(left: _Terms, right: _Terms, bits: int) -> _Terms:
    if len(left) * len(right) > MOST_TERMS:
        raise TooManyTerms
    product: _Terms = defaultdict(int)
    for first, factor in left.items():
        for second, coefficient in right.items():
            if term := factor * coefficient % (1 << bits):
                product[first | second] += term
    return product
