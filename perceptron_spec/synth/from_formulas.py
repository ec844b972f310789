"""Step units that compute an expression or a network the way it is written, however many inputs it has."""

from collections.abc import Callable
from itertools import zip_longest

from perceptron_spec.model.activations import Activation
from perceptron_spec.model.formula import Formula, Op, in_order
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.network import Network
from perceptron_spec.synth.arithmetic import ONE, ZERO, BoundedForm, StepArithmetic


class FormulaBuilder:
    def __init__(self, arithmetic: StepArithmetic, network: Network) -> None:
        self.arithmetic, self._network = arithmetic, network
        inputs = enumerate(network.input_domains)
        self._signals = [ZERO, ONE, *(LinearForm.of_signal(column) * domain.scale for column, domain in inputs)]
        self._words: dict[Formula, BoundedForm] = {}

    def word(self, root: Formula) -> BoundedForm:
        """No input may be real."""
        for formula in in_order([root]):
            if formula not in self._words:
                form = self._form(formula, [self._words[argument] for argument in formula.arguments])
                self._words[formula] = BoundedForm(form, formula.low, formula.high)
        return self._words[root]

    def signal(self, wanted: int) -> LinearForm:
        """The integer that a signal of the network carries."""
        network, known = self._network, self._signals
        form, units = network.integers, network.units
        for signal in range(len(known), wanted + 1):
            unit = signal - network.first_unit
            span = slice(*units.starts[unit : unit + 2].tolist())
            sources = map(known.__getitem__, units.sources[span].tolist())
            total = LinearForm.total(zip(form.weights[span].tolist(), sources, strict=True), int(form.biases[unit]))
            known.append(self._activated(total, network.activation(signal), form.highs[signal]))
        return known[wanted]

    def _activated(self, total: LinearForm, activation: Activation, high: int) -> LinearForm:
        if activation.least is None:
            return total
        if activation.is_threshold:
            return self.arithmetic.positive(total) * (1 - activation.least) + activation.least
        if self.arithmetic.bounds(total)[0] >= 0:
            return total
        # Below 0 a sum has none of these digits.
        digits = self.arithmetic.bits(BoundedForm(total, 0, high))
        return LinearForm.total((1 << bit, digit) for bit, digit in enumerate(digits))

    def _form(self, formula: Formula, words: list[BoundedForm]) -> LinearForm:
        arithmetic = self.arithmetic
        match formula.op:
            case Op.SIGNAL:
                return self.signal(formula.detail)
            case Op.SUM:
                factors, offset = formula.detail
                return LinearForm.total(zip(factors, (word.form for word in words), strict=True), offset)
            case Op.LESS:
                return arithmetic.positive(words[1].form - words[0].form)
            case Op.EQUAL:
                return arithmetic.is_zero(words[1].form - words[0].form)
            case Op.MUL:
                return arithmetic.product(*words)
            case Op.SELECT:
                return self._selected(*words)
            case Op.DIV | Op.MOD:
                quotient, remainder = self._divided(*words)
                return quotient if formula.op is Op.DIV else remainder
            case _:
                on_bits = {Op.AND: arithmetic.both, Op.OR: arithmetic.either, Op.XOR: arithmetic.differ}
                return self._bitwise(on_bits[formula.op], *words)

    def _selected(self, condition: BoundedForm, if_true: BoundedForm, if_false: BoundedForm) -> LinearForm:
        arithmetic, chosen, other = self.arithmetic, condition.form, 1 - condition.form
        if not (if_true.form.weights and if_false.form.weights):
            where_true = arithmetic.product(BoundedForm(chosen, 0, 1), if_true)
            return where_true + arithmetic.product(BoundedForm(other, 0, 1), if_false)
        low = min(if_true.low, if_false.low)
        pairs = zip_longest(*(arithmetic.bits(word._replace(low=low)) for word in (if_true, if_false)), fillvalue=ZERO)
        digits = (arithmetic.either(arithmetic.both(chosen, one), arithmetic.both(other, two)) for one, two in pairs)
        return LinearForm.total(((1 << bit, digit) for bit, digit in enumerate(digits)), low)

    def _divided(self, word: BoundedForm, divisor: BoundedForm) -> tuple[LinearForm, LinearForm]:
        if divisor.low >= 0:
            return self.arithmetic.divided(word, BoundedForm(divisor.form, max(divisor.low, 1), max(divisor.high, 1)))
        # Both change sign where the divisor is negative, which leaves the quotient as it was.
        flips = BoundedForm(self.arithmetic.positive(0 - divisor.form), 0, 1)
        size, most = max(-word.low, word.high), max(-divisor.low, divisor.high)
        quotient, remainder = self.arithmetic.divided(
            BoundedForm(self._negated(flips, word), -size, size), BoundedForm(self._negated(flips, divisor), 1, most)
        )
        return quotient, self._negated(flips, BoundedForm(remainder, 0, most - 1))

    def _negated(self, where: BoundedForm, word: BoundedForm) -> LinearForm:
        return word.form - self.arithmetic.product(where, word) * 2

    def _bitwise(
        self, combine: Callable[[LinearForm, LinearForm], LinearForm], left: BoundedForm, right: BoundedForm
    ) -> LinearForm:
        width = max(left.high, right.high, ~left.low, ~right.low).bit_length()
        pairs = zip(self._twos_complement(left, width), self._twos_complement(right, width), strict=True)
        bit_values = [*(1 << bit for bit in range(width)), -(1 << width)]
        return LinearForm.total(zip(bit_values, (combine(*pair) for pair in pairs), strict=True))

    def _twos_complement(self, word: BoundedForm, width: int) -> list[LinearForm]:
        """`width` bits, and then the sign."""
        negative = self.arithmetic.positive(0 - word.form) if word.low < 0 else ZERO
        high = (1 << width) - 1 if word.low < 0 else word.high
        bits = self.arithmetic.bits(BoundedForm(word.form + negative * (1 << width), 0, high))
        return [*bits, *[ZERO] * (width - len(bits)), negative]
