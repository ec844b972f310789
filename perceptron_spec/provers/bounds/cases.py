"""A formula in disjunctive normal form: cases, each of them linear inequalities that must all hold."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.numbers import Number, size_of
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.provers.bounds.claim_units import ClaimUnits, Condition, Gate, Node, form_key, normalised

_MOST_CASES = 256
_MOST_UNFOLDINGS = 20_000

Case = frozenset[int]
"""Numbers of inequalities."""
_ALWAYS: list[Case] = [frozenset()]


class Inequality(NamedTuple):
    """`form <= 0`, or `form < 0` if it is strict."""

    form: LinearForm
    is_strict: bool


class _TooMany(Exception):
    pass


class Cases:
    """Thresholds, maxima and conditionals are unfolded into cases, as far as the cases stay few.

    What is not unfolded stays a node inside an inequality, which is as exact but harder to bound.
    """

    def __init__(self, units: ClaimUnits) -> None:
        self._units = units
        self.inequalities: list[Inequality] = []
        self._numbers: dict[object, int] = {}
        self._opposite: dict[int, int] = {}
        self._of_threshold: dict[tuple[int, bool], list[Case]] = {}
        self._unfoldings = 0

    def of(self, formula: Formula) -> list[Case]:
        self._unfoldings = 0
        return self._where(Inequality(Fraction(1, 2) - self._units.form(formula), False))

    def _where(self, inequality: Inequality) -> list[Case]:
        try:
            return self._unfolded(inequality)
        except _TooMany:
            return self._as_it_is(inequality)

    def _unfolded(self, inequality: Inequality) -> list[Case]:
        units, (form, is_strict) = self._units, inequality
        self._unfoldings += 1
        if form.weights and self._unfoldings > _MOST_UNFOLDINGS:
            raise _TooMany
        check_deadline()
        if form.weights and all(node in units.classes for node in form.weights):
            return _any(map(self._all_fire, self._class_conditions(inequality)))
        activations = list(map(units.activation, form.weights))
        if form.weights and all(activation is not None and activation.is_threshold for activation in activations):
            return _any(map(self._all_fire, self._least_conditions(inequality)))
        newest = max((node for node in form.weights if self._is_piecewise(node)), default=None)
        if newest is None:
            return self._as_it_is(inequality)
        weight, node = form.weights[newest], units.added[newest]
        rest = form - LinearForm({newest: weight})
        off, on = (self._unfolded(Inequality(each, is_strict)) for each in (rest, rest + node.form * weight))
        if isinstance(node, Gate):
            return _any(
                self._both(self._fires(node.condition, fires), cases) for fires, cases in ((False, off), (True, on))
            )
        return self._both(off, on) if weight > 0 else _any([off, on])

    def _is_piecewise(self, node: int) -> bool:
        added = self._units.added.get(node)
        return added is not None and (isinstance(added, Gate) or added.activation is Activation.RELU)

    def _as_it_is(self, inequality: Inequality) -> list[Case]:
        form, is_strict = inequality
        if not form.weights:
            return _ALWAYS if _holds(form.bias, is_strict) else []
        form = normalised(form)[0]
        number = self._numbers.setdefault((form_key(form), is_strict), len(self.inequalities))
        if number == len(self.inequalities):
            self.inequalities.append(Inequality(form, is_strict))
            if (opposite := self._numbers.get((form_key(form * -1), not is_strict))) is not None:
                self._opposite |= {number: opposite, opposite: number}
        return [frozenset([number])]

    def _condition(self, node: int, fires: bool) -> Inequality:
        """On finite inputs the line is drawn halfway between two sums, so that rounding cannot blur it."""
        threshold = self._units.node(node)
        assert isinstance(threshold, Node)
        form, activation, grain = threshold
        form += Fraction(grain, 2) if activation.fires_at_zero else -Fraction(grain, 2)
        return (
            Inequality(form * -1, not activation.fires_at_zero) if fires else Inequality(form, activation.fires_at_zero)
        )

    def _fires(self, node: int, fires: bool) -> list[Case]:
        if (node, fires) not in self._of_threshold:
            self._of_threshold[node, fires] = self._where(self._condition(node, fires))
        return self._of_threshold[node, fires]

    def _all_fire(self, condition: Condition) -> list[Case]:
        parts = sorted(((self._fires(*each), each) for each in condition.items()), key=lambda part: len(part[0]))
        sure = [cases[0] for cases, _ in parts if len(cases) == 1]
        found = self._both(_ALWAYS, [frozenset().union(*sure)])
        for cases, each in parts:
            if len(cases) != 1:
                is_few = len(found) * len(cases) <= _MOST_CASES
                found = self._both(found, cases if is_few else self._as_it_is(self._condition(*each)))
        return found

    def _both(self, left: Sequence[Case], right: Sequence[Case]) -> list[Case]:
        if len(left) * len(right) > 4 * _MOST_CASES:
            raise _TooMany
        joined = (first | second for first, second in product(left, right))
        return _any([[case for case in joined if case.isdisjoint(map(self._opposite.get, case))]])

    def _class_conditions(self, inequality: Inequality) -> Iterator[Condition]:
        """For each choice of classes that meets the inequality, what makes those classes win."""
        form, is_strict = inequality
        classes = [self._units.classes[node] for node in form.weights]
        if math.prod(map(len, classes)) > _MOST_UNFOLDINGS:
            raise _TooMany
        for choice in product(*map(enumerate, classes)):
            pairs = zip(form.weights.values(), choice, strict=True)
            if _holds(form.bias + sum(weight * value for weight, (value, _) in pairs), is_strict):
                needs = {need for _, condition in choice for need in condition.items()}
                if len(dict(needs)) == len(needs):
                    yield dict(needs)

    def _least_conditions(self, inequality: Inequality) -> Iterator[Condition]:
        """The least sets of thresholds which, each going the way that lowers the form, make the inequality hold."""
        form, is_strict = inequality
        highest, drops = form.bias, []
        for node, weight in form.weights.items():
            off = weight * ((self._units.activation(node) or Activation.STEP).least or 0)
            highest += max(weight, off)
            drops.append((size_of(weight - off), node, weight < 0))
        drops.sort(reverse=True)
        pending: list[tuple[int, Number, Number, Condition]] = [(0, highest, sum(drop[0] for drop in drops), {})]
        while pending:
            start, value, spare, chosen = pending.pop()
            for index in range(start, len(drops) + 1):
                if not _holds(value - spare, is_strict):
                    break
                if _holds(value, is_strict):
                    yield chosen
                    break
                drop, node, fires = drops[index]
                spare -= drop
                if _holds(value - spare, is_strict):
                    pending.append((index + 1, value, spare, dict(chosen)))
                value -= drop
                chosen[node] = fires


def _holds(value: Number, is_strict: bool) -> bool:
    return value < 0 if is_strict else value <= 0


def _any(alternatives: Iterable[list[Case]]) -> list[Case]:
    found: dict[Case, None] = {}
    for count, cases in enumerate(alternatives):
        found |= dict.fromkeys(cases)
        if len(found) > _MOST_CASES or count > 4 * _MOST_CASES:
            raise _TooMany
    return _ALWAYS if frozenset() in found else list(found)
