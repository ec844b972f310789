"""Interval arithmetic: one exact pass of bounds through the network and the formulas. It takes real inputs too."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.model.formula import Formula, Op, in_order, signals_read
from perceptron_spec.model.interval import UNBOUNDED, Interval
from perceptron_spec.provers.prover import Answer, Cost, Prover

_MOST_WEIGHTS, _WEIGHT_SECONDS = 5000, 1e-5
_FALSE, _TRUE, _EITHER = Interval(0, 0), Interval(1, 1), Interval(0, 1)


class IntervalArithmetic(Prover):
    method = "bounds"
    _has_run = False

    def applies(self) -> bool:
        return not self._has_run and len(self.query.network.units.sources) <= _MOST_WEIGHTS

    def cost(self) -> Cost:
        return Cost(len(self.query.network.units.sources) * _WEIGHT_SECONDS)

    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        self._has_run = True
        network, roots = self.query.network, [self.query.formulas[index] for index in formulas]
        values = network.exact_bounds(signals_read(roots))
        bounds: dict[Formula, Interval] = {}
        for formula in in_order(roots):
            check_deadline()
            if formula.op is Op.SIGNAL:
                bounds[formula] = Interval.of_sum([network.integers.scales[formula.detail]], [values[formula.detail]])
            else:
                bounds[formula] = _formula_bounds(formula, [bounds[argument] for argument in formula.arguments])
        yield from (Answer(index, None) for index, root in zip(formulas, roots, strict=True) if bounds[root] == _FALSE)


def _formula_bounds(formula: Formula, arguments: Sequence[Interval]) -> Interval:
    """Formulas are homogeneous in the real unit, so it may be taken as 1, and real signals as rationals."""
    declared = UNBOUNDED if formula.real else Interval(formula.low, formula.high)
    match formula.op:
        case Op.REAL_UNIT:
            return _TRUE
        case Op.SUM:
            return Interval.of_sum(formula.detail[0], arguments, formula.detail[1])
        case Op.MUL:
            return _product(*arguments, is_square=formula.arguments[0] is formula.arguments[1])
        case Op.LESS | Op.EQUAL:
            low, high = Interval.of_sum([-1, 1], arguments)
            if formula.op is Op.EQUAL:
                differs = (low is not None and low > 0) or (high is not None and high < 0)
                return _FALSE if differs else _TRUE if low == high == 0 else _EITHER
            return _TRUE if low is not None and low > 0 else _FALSE if high is not None and high <= 0 else _EITHER
        case Op.SELECT:
            condition, if_true, if_false = arguments
            if condition in (_TRUE, _FALSE):
                return if_true if condition == _TRUE else if_false
            return if_true.joined(if_false) if formula.real else declared
        case Op.AND | Op.OR if all(argument.is_bit for argument in formula.arguments):
            deciding = _FALSE if formula.op is Op.AND else _TRUE
            return deciding if deciding in arguments else arguments[0].joined(arguments[1])
        case Op.SIGNAL | Op.AND | Op.OR | Op.XOR | Op.DIV | Op.MOD | Op.LISTED:
            return declared
        case _:
            assert_never(formula.op)


def _product(left: Interval, right: Interval, *, is_square: bool) -> Interval:
    ends = [first * second for first in left for second in right if first is not None and second is not None]
    if len(ends) == 4:
        return Interval(max(min(ends), 0) if is_square else min(ends), max(ends))
    for factor, other in ((left, right), (right, left)):
        if factor.only_value is not None:
            return Interval.of_sum([factor.only_value], [other])
    is_never_negative = is_square or all(side.low is not None and side.low >= 0 for side in (left, right))
    return Interval(0, None) if is_never_negative else UNBOUNDED
