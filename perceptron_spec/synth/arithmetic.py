"""Logic and integer arithmetic from step units. Every form here has whole values; a bit's are 0 and 1."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.numbers import Number, ratio, size_of
from perceptron_spec.model.interval import Interval
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.ports import Domain
from perceptron_spec.synth.netlist import Netlist

ZERO, ONE = LinearForm({}), LinearForm({}, 1)
_MOST_WEIGHTS = 2_000_000


class BoundedForm(NamedTuple):
    """A form, and bounds on its value."""

    form: LinearForm
    low: int
    high: int


class StepArithmetic:
    """Every input that a form reads must have a finite domain."""

    def __init__(self, netlist: Netlist, domains: Sequence[Domain]) -> None:
        self.netlist, self.domains = netlist, domains
        self._weights = 0
        self._ends = [(0, 0) if domain.is_real else (domain.value(0), domain.value(-1)) for domain in domains]

    def _range(self, signal: int) -> tuple[Number, Number]:
        return self._ends[signal] if signal < len(self._ends) else (0, 1)

    def bounds(self, form: LinearForm) -> tuple[Number, Number]:
        bounds = Interval.of_sum(form.weights.values(), map(self._range, form.weights), form.bias)
        return cast(tuple[Number, Number], bounds)

    def positive(self, form: LinearForm) -> LinearForm:
        """The bit that says whether the form is above 0. It costs no gate where one signal decides that."""
        self._weights += len(form.weights)
        if self._weights > _MOST_WEIGHTS:
            raise limits.too_large("the network for this claim", _MOST_WEIGHTS, "weights")
        low, high = self.bounds(form)
        limits.check_bits(int(high - low).bit_length(), "a sum in the network for this claim")
        check_deadline()
        if low > 0 or high <= 0:
            return ONE if low > 0 else ZERO
        for signal, weight in form.weights.items():
            first, last = self._range(signal)
            width = last - first
            swing = size_of(weight) * width
            if high - swing <= 0 < low + swing and (signal >= len(self.domains) or self.domains[signal].size == 2):
                is_last = (LinearForm.of_signal(signal) - first) * ratio(width.denominator, width.numerator)
                return is_last if weight > 0 else 1 - is_last
        return LinearForm.of_signal(self.netlist.add(form))

    def is_zero(self, form: LinearForm) -> LinearForm:
        return self.both(self.positive(form + 1), self.positive(1 - form))

    def _condition(self, bit: LinearForm) -> LinearForm:
        """A form that is above 0 where the bit is 1. For a gate or its negation, it reads what that gate reads."""
        if len(bit.weights) == 1:
            ((signal, weight),) = bit.weights.items()
            if signal in self.netlist.gates and (weight, bit.bias) in ((1, 0), (-1, 1)):
                return self.netlist.gates[signal] if weight == 1 else 1 - self.netlist.gates[signal]
        return bit

    def gate(self, bit: LinearForm) -> int:
        return self.netlist.add(self._condition(bit))

    def all_of(self, first: LinearForm, others: Iterable[LinearForm]) -> LinearForm:
        """AND. The new gate absorbs `first`'s gate: it reads that gate's sources, and any other bit at 0 vetoes it."""
        condition = self._condition(first)
        veto = max(math.ceil(self.bounds(condition)[1]), 1)
        return self.positive(LinearForm.total([(1, condition), *((veto, bit - 1) for bit in others)]))

    def any_of(self, first: LinearForm, others: Iterable[LinearForm]) -> LinearForm:
        return 1 - self.all_of(1 - first, (1 - bit for bit in others))

    def both(self, left: LinearForm, right: LinearForm) -> LinearForm:
        older, newer = sorted((left, right), key=lambda bit: max(bit.weights, default=-1))
        return self.all_of(newer, [older])

    def either(self, left: LinearForm, right: LinearForm) -> LinearForm:
        return 1 - self.both(1 - left, 1 - right)

    def differ(self, left: LinearForm, right: LinearForm) -> LinearForm:
        return left + right - self.positive(left + right - 1) * 2

    def divided(self, word: BoundedForm, divisor: BoundedForm) -> tuple[LinearForm, LinearForm]:
        """The floor quotient and the remainder for a positive divisor, by long division."""
        base = min(word.low // divisor.low, word.low // divisor.high)
        most = max(word.high // divisor.low, word.high // divisor.high) - base
        quotient, remainder = LinearForm({}, base), word.form - divisor.form * base
        for bit in reversed(range(most.bit_length())):
            fits = self.positive(remainder - divisor.form * (1 << bit) + 1)
            quotient += fits * (1 << bit)
            remainder -= self.product(BoundedForm(fits, 0, 1), divisor) * (1 << bit)
        return quotient, remainder

    def bits(self, word: BoundedForm) -> list[LinearForm]:
        """The binary digits of `word - word.low`, the least significant first."""
        digits, remainder = [], word.form - word.low
        for bit in reversed(range((word.high - word.low).bit_length())):
            digits.append(self.positive(remainder - (1 << bit) + 1))
            remainder -= digits[-1] * (1 << bit)
        return digits[::-1]

    def product(self, left: BoundedForm, right: BoundedForm) -> LinearForm:
        if not left.form.weights or not right.form.weights:
            return left.form * right.form.bias if left.form.weights else right.form * left.form.bias
        right_bits = self.bits(right)
        partial = [
            (1 << (i + j), self.both(left_bit, right_bit))
            for i, left_bit in enumerate(self.bits(left))
            for j, right_bit in enumerate(right_bits)
        ]
        return LinearForm.total([(right.low, left.form), (left.low, right.form), *partial], -left.low * right.low)

    def input_is(self, column: int, value: Number) -> LinearForm:
        return self.is_zero((LinearForm.of_signal(column) - value) * self.domains[column].scale)
