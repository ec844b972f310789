"""Integer arithmetic on the graph. Every result is as wide as it needs to be, so nothing wraps."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.circuit.graph import FALSE, TRUE, Graph

Word = list[int]
"""Two's complement, least significant first. The last literal is the sign, and repeats for ever."""

_COUNTED_FIRST = 4
"""This many literals of one weight are counted before anything is added to them, so sums over them share the count."""


class Linear(NamedTuple):
    """`constant` plus the weight of each literal that is true. A sum stays in this form until its bits are needed."""

    weights: Mapping[int, int]
    constant: int = 0

    @property
    def low(self) -> int:
        return self.constant + sum([weight for weight in self.weights.values() if weight < 0])

    @property
    def high(self) -> int:
        return self.constant + sum([weight for weight in self.weights.values() if weight > 0])


def of_literals(weighted: Iterable[tuple[int, int]], constant: int = 0) -> Linear:
    weights: dict[int, int] = {}
    for literal, weight in weighted:
        if literal ^ 1 in weights:
            literal, weight, constant = literal ^ 1, -weight, constant + weight
        if literal > TRUE:
            weights[literal] = weights.get(literal, 0) + weight
        elif literal == TRUE:
            constant += weight
    return Linear({literal: weight for literal, weight in weights.items() if weight}, constant)


def of_bit(literal: int) -> Linear:
    return Linear({literal: 1}) if literal > TRUE else Linear({}, literal)


def of_word(word: Word) -> Linear:
    top = len(word) - 1
    return of_literals((literal, -(1 << top) if bit == top else 1 << bit) for bit, literal in enumerate(word))


def combined(factors: Sequence[int], values: Sequence[Linear], constant: int = 0) -> Linear:
    pairs = list(zip(factors, values, strict=True))
    weighted = [(literal, factor * weight) for factor, value in pairs for literal, weight in value.weights.items()]
    return of_literals(weighted, constant + sum(factor * value.constant for factor, value in pairs if value.constant))


def aligned(*words: Word) -> list[Word]:
    width = max(map(len, words))
    return [word + word[-1:] * (width - len(word)) for word in words]


class Arithmetic:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.counts: dict[tuple[int, ...], Word] = {}
        """For some sets of literals, the unsigned bits of how many are true."""

    def word(self, value: Linear) -> Word:
        """The bits of a sum, built in one canonical order so that equal sums are the same gates."""
        check_deadline()
        low, high = value.low, value.high
        if low == 0 and high == 1:
            ((literal, weight),) = value.weights.items()
            return [literal ^ (weight < 0), FALSE]
        width = max(high, ~low, 0).bit_length() + (low < 0)
        columns, constant = self._columns(value, width)
        # The constant goes in last, so that sums which differ only in it share the rest. Two words need no tree.
        if constant and any(len(column) > 2 for column in columns):
            columns = [[literal] for literal in self._added(columns)]
        for bit in _set_bits(constant % (1 << width)):
            columns[bit].append(TRUE)
        return self._added(columns) + ([] if low < 0 else [FALSE])

    def _columns(self, value: Linear, width: int) -> tuple[list[list[int]], int]:
        """The literals worth each power of two, and the constant that is left."""
        by_weight: dict[int, list[int]] = {}
        for literal in sorted(value.weights):
            by_weight.setdefault(value.weights[literal], []).append(literal)
        columns: list[list[int]] = [[] for _ in range(width)]
        constant = value.constant
        for weight, literals in by_weight.items():
            is_counted = len(literals) >= _COUNTED_FIRST
            bits = _set_bits(abs(weight))
            for index, literal in enumerate(self._count(tuple(literals)) if is_counted else literals):
                shift = index if is_counted else 0
                if weight < 0:
                    literal, constant = literal ^ 1, constant + (weight << shift)
                for bit in bits:
                    if bit + shift < width:
                        columns[bit + shift].append(literal)
        return columns, constant

    def _count(self, literals: tuple[int, ...]) -> Word:
        if literals not in self.counts:
            self.counts[literals] = self._added([list(literals), *([] for _ in range(len(literals).bit_length() - 1))])
        return self.counts[literals]

    def _added(self, columns: list[list[int]]) -> Word:
        full_adder = self.graph.full_adder
        bits: Word = []
        carries: list[int] = []
        for column in columns:
            queue = deque(column + carries)
            carries = []
            while len(queue) > 1:
                total, carry = full_adder(queue.popleft(), queue.popleft(), queue.popleft() if queue else FALSE)
                queue.append(total)
                if carry != FALSE:
                    carries.append(carry)
            bits.append(queue[0] if queue else FALSE)
        return bits

    def bitwise(self, gate: Callable[[int, int], int], left: Linear, right: Linear) -> Linear:
        return of_word(list(map(gate, *aligned(self.word(left), self.word(right)))))

    def equal(self, left: Linear, right: Linear) -> int:
        differences = map(self.graph.xor, *aligned(self.word(left), self.word(right)))
        return self.graph.any_of(differences) ^ 1

    def select(self, condition: int, if_true: Linear, if_false: Linear) -> Linear:
        pairs = zip(*aligned(self.word(if_true), self.word(if_false)), strict=True)
        return of_word([self.graph.mux(condition, *pair) for pair in pairs])

    def relu(self, value: Linear) -> Linear:
        if value.low >= 0:
            return value
        word = self.word(value)
        return of_word([self.graph.and_(literal, word[-1] ^ 1) for literal in word])

    def multiply(self, left: Linear, right: Linear) -> Linear:
        """Row by row, as the textbook array multiplier does, so that one shares these gates."""
        multiplicand, multiplier = of_word(self.word(left)), of_word(self.word(right))
        total = combined([multiplier.constant], [multiplicand])
        for chosen, factor in multiplier.weights.items():
            row = [(self.graph.and_(literal, chosen), weight) for literal, weight in multiplicand.weights.items()]
            partial = of_literals([*row, (chosen, multiplicand.constant)])
            total = of_word(self.word(combined([1, factor], [total, partial])))
        return total

    def divide(self, left: Linear, right: Linear) -> tuple[Linear, Linear]:
        """The quotient and remainder as Python gives them, for a divisor that is not 0."""
        if not right.weights and right.constant > 0 and right.constant.bit_count() == 1:
            shift = right.constant.bit_length() - 1
            word = self.word(left)
            word += word[-1:] * (shift + 1 - len(word))
            return of_word(word[shift:]), of_word([*word[:shift], FALSE])
        # With the divisor made positive, a negative dividend n is ~m, and n // d is ~(m // d).
        is_negative = self.word(right)[-1]
        divisor, dividend = self._negated_if(is_negative, right), self.word(self._negated_if(is_negative, left))
        sign = dividend[-1]
        quotient, remainder = self._long_division([self.graph.xor(literal, sign) for literal in dividend[:-1]], divisor)
        if sign != FALSE:
            remainder = self.select(sign, combined([1, -1], [divisor, remainder], -1), remainder)
        signed_quotient = [self.graph.xor(literal, sign) for literal in [*quotient, FALSE]]
        return of_word(signed_quotient), self._negated_if(is_negative, remainder)

    def _negated_if(self, condition: int, value: Linear) -> Linear:
        return value if condition == FALSE else self.select(condition, combined([-1], [value]), value)

    def _long_division(self, dividend: Word, divisor: Linear) -> tuple[Word, Linear]:
        divisor = of_word([*self.word(divisor)[:-1], FALSE])
        width = max(divisor.high - 1, 0).bit_length()
        quotient: Word = []
        remainder: Word = []
        for literal in reversed(dividend):
            brought_down = of_word([literal, *remainder, FALSE])
            difference = self.word(combined([1, -1], [brought_down, divisor]))
            quotient.append(difference[-1] ^ 1)
            kept = self.word(self.select(difference[-1], brought_down, of_word([*difference[:-1], FALSE])))
            remainder = kept[:-1][:width]
        return quotient[::-1], of_word([*remainder, FALSE])


def _set_bits(value: int) -> list[int]:
    if value.bit_count() == 1:
        return [value.bit_length() - 1]
    return [bit for bit, digit in enumerate(reversed(bin(value))) if digit == "1"]
