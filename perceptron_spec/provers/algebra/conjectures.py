"""What is worth trying to prove about the parts of a claim, going by the signatures."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from perceptron_spec.circuit import words
from perceptron_spec.circuit.graph import FALSE, TRUE
from perceptron_spec.circuit.lowering import Lowering, estimated_gates
from perceptron_spec.circuit.words import Linear, Word
from perceptron_spec.expr import build
from perceptron_spec.model.formula import Formula, Op, chain_operands, in_order, signals_read
from perceptron_spec.provers.algebra.signatures import Signatures

_MOST_BITS = 4096
_FEWEST_BITS = 2
_GATES_PER_BIT = 4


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

        Where several nodes look alike, one that the claims read or else the latest is tried, and then the earliest.
        """
        lowering, is_signed = self._lowering, formula.low < 0
        bits = max(formula.high, ~formula.low).bit_length() + is_signed
        if bits > _MOST_BITS:
            return
        word = lowering.arithmetic.word(lowering.value(formula))
        tried = [own := (word + word[-1:] * bits)[:bits]]
        for is_earliest in () if self._nodes.issuperset(literal >> 1 for literal in own) else (False, True):
            if (found := self._lookalikes(own, is_earliest)) and found not in tried:
                tried.append(found)
                value = words.of_word(found if is_signed else [*found, FALSE])
                yield Conjecture(value, formula, value, bits)

    def _lookalikes(self, word: Word, is_earliest: bool) -> Word | None:
        """Bits that look alike take the literals that the claims read in turn."""
        found: dict[int, int] = {}
        turns: Counter[int] = Counter()
        for literal in dict.fromkeys(word):
            signature = self._signatures[literal]
            alike, read = self._alike.get(signature), self._read.get(signature, [])[turns[signature] :]
            if literal >> 1 in self._nodes:
                found[literal] = literal
            elif not alike:
                return None
            elif read and not is_earliest:
                found[literal] = read[0]
                turns[signature] += 1
            else:
                found[literal] = alike[0] if is_earliest or alike[0] <= TRUE else alike[-1]
        return [found[literal] for literal in word]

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

    def is_shallow(self, nodes: Iterable[int]) -> bool:
        """Whether these lie in the network, or just above it. Deeper logic in a claim is better left to SAT."""
        graph = self._lowering.graph
        outside = list(set(nodes) - self._nodes)
        most, seen = _GATES_PER_BIT * len(outside), set(outside)
        for node in outside:
            sources = {graph.lefts[node] >> 1, graph.rights[node] >> 1} - self._nodes - seen
            seen |= sources
            outside += sources
            if len(outside) > most:
                return False
        return True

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
    def _read(self) -> dict[int, list[int]]:
        signals = (self._lowering.value(each) for each in in_order(self._roots) if each.op is Op.SIGNAL)
        return self._signatures.literals(dict.fromkeys(each >> 1 for value in signals for each in value.weights))

    @cached_property
    def _alike(self) -> dict[int, list[int]]:
        return self._signatures.literals(sorted(self._nodes))


def _equations(formula: Formula) -> list[Formula]:
    """Those that all hold just where an `and` is true, or an `or` is false. Empty if it has other operands."""
    operands = [formula]
    if formula.op is Op.OR:
        negations = chain_operands(Op.OR, operands)
        if any(each.op is not Op.SUM or each.detail != ((-1,), 1) for each in negations):
            return []
        operands = [each.arguments[0] for each in negations]
    operands = chain_operands(Op.AND, operands)
    return operands if all(map(_is_about_words, operands)) else []


def _is_about_words(equation: Formula) -> bool:
    """A bit of a word is a signal. A comparison or the like is no polynomial of a handy size."""
    sides = equation.arguments
    return equation.op is Op.EQUAL and all(side.op is Op.SIGNAL or not side.is_bit for side in sides)
