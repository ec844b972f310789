"""A network, and formulas over its signals, as gates of one graph."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import assert_never

import numpy as np

from perceptron_spec.base.collector import collector_paused
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import InternalError
from perceptron_spec.base.numbers import Number
from perceptron_spec.circuit import words
from perceptron_spec.circuit.counters import Count, counter_digits
from perceptron_spec.circuit.graph import FALSE, TRUE, Graph
from perceptron_spec.circuit.lookup_tables import lookup_tables
from perceptron_spec.circuit.threshold import from_table, is_positive
from perceptron_spec.circuit.words import Arithmetic, Linear, Word
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.formula import Formula, Op, Patterns, in_order
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Domain
from perceptron_spec.model.units import ONE, ZERO

_GATES_PER_ADDER = 5


class Lowering:
    """Each input is coded as its position in its domain, in binary. The domains must be finite."""

    def __init__(self, network: Network, keeps_cubes: bool = False) -> None:
        """With `keeps_cubes`, a network that was made from a table has the very gates of that table."""
        self.network, self._keeps_cubes = network, keeps_cubes
        widths = [(domain.size - 1).bit_length() for domain in network.input_domains]
        self.graph = Graph(sum(widths))
        self.arithmetic = Arithmetic(self.graph)
        self.code_bits: list[range] = []
        """For each flat input, which of the graph's inputs hold its position, least significant first."""
        self._signals: dict[int, Linear] = {ZERO: Linear({}, 0), ONE: Linear({}, 1)}
        self._formulas: dict[Formula, Linear] = {}
        self._point = cache(self._new_point)
        self._count_word = cache(self._new_count_word)
        in_domain, start = [], 0
        for signal, domain, width in zip(network.input_signals, network.input_domains, widths, strict=True):
            self.code_bits.append(range(start, start + width))
            start += width
            position = words.of_word([*map(Graph.input, self.code_bits[-1]), FALSE])
            self._signals[signal] = self._input(domain, position)
            if domain.size < 1 << width:
                in_domain.append(self.positive(words.combined([-1], [position], domain.size)))
        self.in_domain = self.graph.all_of(in_domain)
        """False where some input's code stands for no value. Every other literal is meaningless there."""

    def _input(self, domain: Domain, position: Linear) -> Linear:
        members = domain.members
        if isinstance(members, range):
            return words.combined([members.step], [position], members.start)
        choices = [Linear({}, member) for member in members]
        for literal in position.weights:
            chosen = [self.arithmetic.select(literal, *pair) for pair in zip(choices[1::2], choices[::2], strict=False)]
            choices = chosen + choices[2 * len(chosen) :]
        return choices[0]

    def row(self, bits: Sequence[int]) -> tuple[Number, ...]:
        """The flat inputs that these values of the graph's inputs stand for."""
        positions = (sum(bits[bit] << index for index, bit in enumerate(code)) for code in self.code_bits)
        return tuple(domain.value(at) for domain, at in zip(self.network.input_domains, positions, strict=True))

    def positive(self, value: Linear) -> int:
        return is_positive(self.arithmetic, value)

    def signals(self, wanted: Sequence[int]) -> list[Linear]:
        """The integer that each signal carries."""
        if missing := [signal for signal in wanted if signal not in self._signals]:
            self._lower_units(missing)
        return [self._signals[signal] for signal in wanted]

    @collector_paused()
    def _lower_units(self, wanted: Sequence[int]) -> None:
        network, known = self.network, self._signals
        form, units, first = network.integers, network.units, network.first_unit
        starts, sources = units.starts.tolist(), units.sources
        new = [signal for signal in network.cone(wanted) if signal not in known]
        digits = counter_digits(network, new)
        tables = {} if self._keeps_cubes else lookup_tables(network, (each for each in new if each not in digits))
        if tables:
            # Only cubes are left out. A digit's count is read by the digit itself, or by the units that it reads.
            needed = set(wanted)
            for signal in filter(needed.__contains__, reversed(new)):
                read = (
                    tables[signal].leaves
                    if signal in tables
                    else sources[starts[signal - first] : starts[signal - first + 1]].tolist()
                )
                needed.update(read)
            new = list(filter(needed.__contains__, new))
        for signal in new:
            check_deadline()
            if signal in digits and (word := self._count_word(digits[signal].of)):
                fires = word[min(digits[signal].bit, len(word) - 1)] ^ digits[signal].is_negated
                known[signal] = words.of_literals([(fires, 1 - form.lows[signal])], form.lows[signal])
            elif signal in tables:
                leaves = [self.arithmetic.word(known[leaf])[0] for leaf in tables[signal].leaves]
                known[signal] = words.of_bit(from_table(self.graph, tables[signal].table, leaves))
            else:
                span = slice(starts[signal - first], starts[signal - first + 1])
                values = [known[source] for source in sources[span].tolist()]
                total = words.combined(form.weights[span].tolist(), values, int(form.biases[signal - first]))
                known[signal] = self._activated(total, network.activation(signal))

    def _new_count_word(self, count: Count) -> Word | None:
        total = words.combined(count.weights, [self._signals[source] for source in count.sources], -count.least)
        if any(number % count.stride for number in (*total.weights.values(), total.constant)):
            return None
        weights = {literal: weight // count.stride for literal, weight in total.weights.items()}
        return self.arithmetic.word(Linear(weights, total.constant // count.stride))

    def _activated(self, total: Linear, activation: Activation) -> Linear:
        match activation:
            case Activation.STEP | Activation.STEP_GE:
                return words.of_bit(self.positive(total))
            case Activation.SIGN:
                return words.of_literals([(self.positive(total), 2)], -1)
            case Activation.RELU:
                return self.arithmetic.relu(total)
            case Activation.IDENTITY:
                return total
            case _:
                assert_never(activation)

    def formulas(self, wanted: Sequence[Formula]) -> list[Linear]:
        missing = [formula for formula in in_order(wanted) if formula not in self._formulas]
        self.signals([formula.detail for formula in missing if formula.op is Op.SIGNAL])
        for formula in missing:
            self._formulas[formula] = self.lowered(formula, [self._formulas[each] for each in formula.arguments])
        return [self._formulas[formula] for formula in wanted]

    def value(self, formula: Formula) -> Linear:
        return self._formulas[formula] if formula in self._formulas else self.formulas([formula])[0]

    def literal(self, truth: Linear) -> int:
        """For a value that is 0 or 1. It is false wherever a code is outside its domain."""
        return self.graph.and_(self.in_domain, self.arithmetic.word(truth)[0])

    def literals(self, truths: Sequence[Formula]) -> list[int]:
        return list(map(self.literal, self.formulas(truths)))

    def lowered(self, formula: Formula, arguments: list[Linear]) -> Linear:
        """The formula's own operation on these values."""
        op, arithmetic, graph = formula.op, self.arithmetic, self.graph
        match op:
            case Op.SIGNAL:
                return self._signals[formula.detail]
            case Op.SUM:
                return words.combined(formula.detail[0], arguments, formula.detail[1])
            case Op.LISTED:
                return words.of_bit(self._listed(arithmetic.word(arguments[0]), formula.detail))
            case Op.SELECT:
                return arithmetic.select(arithmetic.word(arguments[0])[0], *arguments[1:])
            case Op.MUL:
                return arithmetic.multiply(*arguments)
            case Op.DIV | Op.MOD:
                quotient, remainder = arithmetic.divide(*arguments)
                return quotient if op is Op.DIV else remainder
            case Op.EQUAL:
                return words.of_bit(arithmetic.equal(*arguments))
            case Op.LESS:
                return words.of_bit(self.positive(words.combined([1, -1], arguments[::-1])))
            case Op.AND | Op.OR | Op.XOR:
                return arithmetic.bitwise({Op.AND: graph.and_, Op.OR: graph.or_, Op.XOR: graph.xor}[op], *arguments)
            case Op.REAL_UNIT:
                raise InternalError("a real number cannot be lowered to gates")
            case _:
                assert_never(op)

    def _listed(self, key: Word, patterns: Patterns) -> int:
        """A cube is built as a unit that ANDs the same literals would be, so a network made from a table shares it."""
        graph, bits = self.graph, tuple(key[:-1])
        terms = [self._point(bits, point) for point in patterns.points.tolist() if not point >> len(bits)]
        for mask, value in patterns.cubes:
            literals = (bit ^ 1 ^ (value >> index & 1) for index, bit in enumerate(bits) if mask >> index & 1)
            terms.append(FALSE if value >> len(bits) else graph.all_of(sorted(literals)))
        return graph.any_of(sorted(terms))

    def _new_point(self, bits: tuple[int, ...], value: int) -> int:
        """Built by halves, so that rows which agree on a half share its gates."""
        if len(bits) <= 1:
            return bits[0] ^ value ^ 1 if bits else TRUE
        half = len(bits) // 2
        return self.graph.and_(self._point(bits[:half], value % (1 << half)), self._point(bits[half:], value >> half))


def estimated_gates(network: Network, signals: Iterable[int], formulas: Sequence[Formula] = ()) -> int:
    """About how many gates lowering would visit, worked out without building any."""
    form, units = network.integers, network.units
    widths = np.array([(high - low).bit_length() for low, high in zip(form.lows, form.highs, strict=True)])
    is_needed = np.zeros(network.signal_count, dtype=bool)
    is_needed[network.cone(signals)] = True
    needed = is_needed[network.first_unit :][units.readers]
    weights = abs(form.weights[needed])
    set_bits = np.array(list(map(int.bit_count, weights))) if weights.dtype == object else np.bitwise_count(weights)
    adders = int((set_bits * widths[units.sources[needed]]).sum())
    for formula in in_order(formulas):
        sizes = [max(argument.high, -argument.low, 1).bit_length() for argument in formula.arguments]
        if formula.op is Op.LISTED:
            adders += len(formula.detail.points) + sum(mask.bit_count() for mask, _ in formula.detail.cubes) // 4
        elif formula.op is Op.MUL or (formula.op in (Op.DIV, Op.MOD) and formula.arguments[1].high.bit_count() != 1):
            adders += sizes[0] * sizes[1]
        else:
            adders += sum(sizes) // 4
    return _GATES_PER_ADDER * adders
