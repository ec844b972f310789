"""What is worth trying to prove about the parts of a claim, going by the signatures."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from perceptron_spec.circuit import words
from perceptron_spec.circuit.graph import FALSE, TRUE
from perceptron_spec.circuit.lowering import Lowering, estimated_gates
from perceptron_spec.circuit.words import Linear
from perceptron_spec.expr import build
from perceptron_spec.model.formula import Formula, Op, chain_operands, in_order, signals_read
from perceptron_spec.provers.algebra.signatures import Signatures

_MOST_BITS = 4096
_FEWEST_BITS = 2


class Conjecture(NamedTuple):
    """If `identity` is congruent to `residue` modulo `2**bits` on every row, the formula always equals `value`."""

    value: Linear
    identity: Formula
    residue: Linear
    bits: int


class Conjectures:
    def __init__(self, lowering: Lowering, roots: Sequence[Formula], signatures: Signatures) -> None:
        self._lowering, self._roots, self._signatures = lowering, roots, signatures
        self._outermost = set(roots)
        """The formulas that are more than a link in a chain of one operator."""
        for formula in in_order(roots):
            self._outermost.update(argument for argument in formula.arguments if argument.op is not formula.op)

    def about(self, formula: Formula) -> Iterator[Conjecture]:
        if not formula.is_bit:
            is_arithmetic = formula.op in (Op.SUM, Op.MOD, Op.AND) and formula in self._outermost
            if formula.arguments and (is_arithmetic or formula.op is Op.MUL):
                yield from self._is_a_word_of_the_network(formula)
        elif formula.op is Op.EQUAL or (formula.op in (Op.AND, Op.OR) and formula in self._outermost):
            yield from self._equations_hold(formula)

    def _is_a_word_of_the_network(self, formula: Formula) -> Iterator[Conjecture]:
        """Two numbers of one width and signedness are equal if they are congruent.

        Where several nodes look alike, the one that the claims read comes first, and then the earliest.
        """
        lowering, is_signed = self._lowering, formula.low < 0
        bits = max(formula.high, ~formula.low).bit_length() + is_signed
        if bits > _MOST_BITS:
            return
        word = lowering.arithmetic.word(lowering.value(formula))
        tried = [own := (word + word[-1:] * bits)[:bits]]
        if not self._nodes.issuperset(literal >> 1 for literal in own):
            for literals in self._by_signature:
                found = [each if each >> 1 in self._nodes else literals.get(self._signatures[each], -1) for each in own]
                if -1 not in found and found not in tried:
                    tried.append(found)
                    value = words.of_word(found if is_signed else [*found, FALSE])
                    yield Conjecture(value, formula, value, bits)

    def _equations_hold(self, formula: Formula) -> Iterator[Conjecture]:
        """Several equations are one, with each difference shifted past the one before: bits add up to their word."""
        holds = formula.op is not Op.OR
        equations = _equations(formula)
        literal = self._lowering.arithmetic.word(self._lowering.value(formula))[0] ^ holds
        if not equations or literal <= TRUE or self._signatures[literal]:
            return
        differences, bits = [], 0
        for left, right in (each.arguments for each in equations):
            differences += [(1 << bits, left), (-1 << bits, right)]
            bits += max(left.high - right.low, right.high - left.low).bit_length()
            if bits > _MOST_BITS:
                return
        if bits >= _FEWEST_BITS:
            yield Conjecture(Linear({}, int(holds)), build.linear(differences), Linear({}), bits)

    @cached_property
    def gates(self) -> list[int]:
        """Of the network. Units that nothing reads count too if they are few: they may be a product's other bits."""
        network, signals = self._lowering.network, signals_read(self._roots)
        if estimated_gates(network, network.unit_signals) <= 2 * estimated_gates(network, signals):
            signals = list(network.unit_signals)
        return self._lowering.graph.cone(each for value in self._lowering.signals(signals) for each in value.weights)

    @cached_property
    def _nodes(self) -> set[int]:
        return {*range(self._lowering.graph.input_count + 1), *self.gates}

    @cached_property
    def _by_signature(self) -> list[dict[int, int]]:
        read = self._lowering.signals(signals_read(self._roots))
        earliest = self._signatures.literals(sorted(self._nodes))
        return [earliest | self._signatures.literals(each >> 1 for value in read for each in value.weights), earliest]


def _equations(formula: Formula) -> list[Formula]:
    """Those that all hold just where an `and` is true, or an `or` is false. Empty if it has other operands."""
    operands = [formula]
    if formula.op is Op.OR:
        negations = chain_operands(Op.OR, operands)
        if any(each.op is not Op.SUM or each.detail != ((-1,), 1) for each in negations):
            return []
        operands = [each.arguments[0] for each in negations]
    operands = chain_operands(Op.AND, operands)
    return operands if all(each.op is Op.EQUAL for each in operands) else []
