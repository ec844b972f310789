"""What a formula needs of the inputs alone, as `assume` and `robust` do: the part that narrows a search."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.numbers import Number, ratio
from perceptron_spec.model.formula import Formula, Op, chain_operands, in_order
from perceptron_spec.model.interval import Interval
from perceptron_spec.model.network import Network
from perceptron_spec.model.units import FIRST_INPUT

_NONE, _SEVERAL_INPUTS, _SOME_UNIT = -1, -2, -3
"""What a formula reads, where that is not the column of one input."""
_MOST_SUMS = 4


class SumLimit(NamedTuple):
    """`sum(coefficient * formula) <= most`, where each formula reads only the input in its column."""

    terms: Sequence[tuple[int, int, Formula]]
    """(column, coefficient, formula)."""
    most: int
    condition: Formula
    """Which implies this."""
    is_whole: bool
    """Whether this implies the condition too."""


class Changes(NamedTuple):
    """At most `most` of these inputs differ from their values here."""

    centre: dict[int, Number]
    most: int
    condition: Formula


class InputLimits:
    """The formula is true just where the inputs are in `box`, and all the `conditions` hold."""

    def __init__(self, network: Network, formula: Formula) -> None:
        self._network = network
        self._reads: dict[Formula, int] = {}
        for each in in_order([formula]):
            self._reads[each] = self._read_by(each)
        self.box = [domain.interval for domain in network.input_domains]
        self.is_empty = False
        self.conditions: list[Formula] = []
        self.on_one_input: dict[Formula, int] = {}
        """Those of the conditions that read one input, with its column."""
        self.sums: list[SumLimit] = []
        for condition in chain_operands(Op.AND, [formula]):
            check_deadline()
            self._add(condition)

    @property
    def narrows(self) -> bool:
        is_whole = self.box == [domain.interval for domain in self._network.input_domains]
        return bool(self.is_empty or self.sums or self.on_one_input or not is_whole)

    def _read_by(self, formula: Formula) -> int:
        if formula.op is Op.SIGNAL:
            return int(formula.detail) - FIRST_INPUT if formula.detail in self._network.input_signals else _SOME_UNIT
        found = _NONE
        for argument in formula.arguments:
            own = self._reads[argument]
            if own not in (_NONE, found):
                found = own if found == _NONE else min(own, found, _SEVERAL_INPUTS)
        return found

    def _add(self, condition: Formula) -> None:
        is_negated = condition.op is Op.SUM and condition.detail == ((-1,), 1)
        test, column = condition.arguments[0] if is_negated else condition, self._reads[condition]
        is_real = any(side.real for side in test.arguments)
        is_wanted = column >= 0 or (column != _SOME_UNIT and not is_real and len(self.sums) < _MOST_SUMS)
        if is_wanted and (test.op is Op.LESS or (test.op is Op.EQUAL and not is_negated)):
            terms, constant = _difference(*test.arguments[:: -1 if is_negated else 1])
            is_strict = test.op is Op.LESS and not is_negated
            most, signs = -constant - (is_strict and not is_real), (1, -1) if test.op is Op.EQUAL else (1,)
            if column >= 0 and [term.op for term in terms] == [Op.SIGNAL]:
                for sign in signs:
                    self._narrow(column, sign * next(iter(terms.values())), sign * most)
                if not (is_strict and is_real):
                    return
            elif column < 0 and all(self._reads[term] >= 0 for term in terms):
                for sign in signs:
                    signed = [(self._reads[term], sign * coefficient, term) for term, coefficient in terms.items()]
                    self.sums.append(SumLimit(signed, sign * most, condition, test.op is Op.LESS))
        self.conditions.append(condition)
        if column >= 0:
            self.on_one_input[condition] = column

    def _narrow(self, column: int, coefficient: int, most: int) -> None:
        end = self._solved(column, coefficient, most)
        narrowed = self.box[column].met(Interval(None, end) if coefficient > 0 else Interval(end, None))
        self.box[column] = narrowed or self.box[column]
        self.is_empty |= narrowed is None

    def _solved(self, column: int, coefficient: int, total: int) -> Number:
        """The input's value where the coefficient times what it carries is the total."""
        return ratio(total if coefficient > 0 else -total, abs(coefficient) * self._network.input_domains[column].scale)

    @property
    def changes(self) -> Changes | None:
        """From a limit on `sum(x[i] != c[i])`."""
        for terms, most, condition, is_whole in self.sums:
            centre = {}
            for column, coefficient, test in terms:
                sides, constant = _difference(*test.arguments) if test.op is Op.EQUAL else ({}, 0)
                if coefficient == -1 and [side.op for side in sides] == [Op.SIGNAL]:
                    centre[column] = self._solved(column, next(iter(sides.values())), -constant)
            if is_whole and len(centre) == len(terms):
                return Changes(centre, most + len(terms), condition)
        return None


def _difference(left: Formula, right: Formula) -> tuple[dict[Formula, int], int]:
    """As coefficients of formulas that are not sums, and a constant. The real unit counts as 1."""
    factors: dict[Formula, int] = defaultdict(int, {left: 1})
    factors[right] -= 1
    terms, constant = {}, 0
    for formula in reversed(in_order([left, right])):
        if not (factor := factors.get(formula)):
            continue
        if formula.op is Op.SUM:
            constant += factor * formula.detail[1]
            for coefficient, argument in zip(formula.detail[0], formula.arguments, strict=True):
                factors[argument] += factor * coefficient
        elif formula.op is Op.REAL_UNIT:
            constant += factor
        else:
            terms[formula] = factor
    return terms, constant
