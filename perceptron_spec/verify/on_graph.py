"""The three ways of searching the logic graph, and the check that the graph means what the evaluators do."""

import random
from collections.abc import Sequence

import numpy as np

from perceptron_spec.diagnostics import InternalError
from perceptron_spec.engines.bit_enumeration import BitEnumeration
from perceptron_spec.engines.rows import Rows
from perceptron_spec.logic.graph import FALSE, TRUE
from perceptron_spec.logic.lowering import Lowering
from perceptron_spec.logic.patterns import random_patterns, row_of
from perceptron_spec.logic.sat import satisfy
from perceptron_spec.logic.words import Linear
from perceptron_spec.model.exact import Array, integer_array
from perceptron_spec.model.formula import Formula, Op, in_order, signals_read
from perceptron_spec.model.network import Network
from perceptron_spec.verify.enumeration import Enumeration
from perceptron_spec.verify.findings import Block, Findings
from perceptron_spec.verify.judge import Judge

_SIMULATED_BITS = 2**27
_CHECKED_ROWS = 128


class GraphSearch:
    def __init__(self, network: Network, wanted: Sequence[Formula], tallied: Formula) -> None:
        self._network, self._formulas = network, [*wanted, tallied]
        self._lowering = Lowering(network)
        self._graph = self._lowering.graph
        *self._targets, self._tallied = self._lowering.literals(self._formulas)

    @property
    def input_bits(self) -> int:
        return self._graph.input_count

    def enumeration(self, examples: int) -> Enumeration:
        lowering = self._lowering
        # Even where hashing has made a unit and its claim the same gate, enumerating still computes it on every row.
        read = lowering.signals([s for s in signals_read(self._formulas) if s >= self._network.first_unit])
        computed = [literal for value in read for literal in value.weights]
        counted = list(
            dict.fromkeys(each for each in (*self._targets, self._tallied, lowering.in_domain) if each > TRUE)
        )
        bits = BitEnumeration(self._graph, counted, computed, examples)
        codes = (1 << self.input_bits) // bits.block_count

        def block(number: int) -> Block:
            hits = dict(zip(counted, bits.block(number), strict=True))
            counts = {FALSE: 0, TRUE: codes} | {literal: found.rows for literal, found in hits.items()}
            always = [[number >> bit & 1 for bit in range(self.input_bits)]]
            found = [hits[each].examples if each in hits else always * each for each in self._targets]
            rows = [[lowering.row(inputs) for inputs in each] for each in found]
            return Block(counts[lowering.in_domain], counts[self._tallied], [counts[t] for t in self._targets], rows)

        return Enumeration(block, bits.block_count, bits.block_seconds)

    def simulate(self, findings: Findings, examples: int) -> None:
        """Random rows find most false claims long before a solver has started."""
        gates = self._graph.cone(self._targets)
        if not gates:
            return
        rows = min(max(_SIMULATED_BITS // len(self._graph.lefts), 64), 4096)
        patterns = random_patterns(self.input_bits, rows, random.Random(0))
        values = self._graph.simulate(patterns, (1 << rows) - 1, gates)
        for finding, target in zip(findings.each, self._targets, strict=True):
            hits = values[target]
            while hits and len(finding.rows) < examples:
                row = self._lowering.row(row_of(patterns, (hits & -hits).bit_length() - 1))
                finding.rows += [row] * (row not in finding.rows)
                hits &= hits - 1

    def solve(self, findings: Findings) -> None:
        still_open = []
        for finding, target in zip(findings.each, self._targets, strict=True):
            finding.is_ruled_out |= target == FALSE
            if not finding.is_decided:
                still_open.append((finding, target))
        answers = satisfy(self._graph, [target for _, target in still_open]) if still_open else {}
        for place, inputs in answers.items():
            finding = still_open[place][0]
            finding.is_ruled_out = inputs is None
            finding.rows += [] if inputs is None else [self._lowering.row(inputs)]

    def cross_check(self) -> None:
        """Compare the graph with the evaluators on corner and random rows.

        A unit and its claim go through the same adders, so one bug there could cancel itself. Hence each signal, each
        side of each comparison and each truth value is compared on its own, not only the verdict.
        """
        every = in_order(self._formulas)
        sides = {side for formula in every if formula.op in (Op.EQUAL, Op.LESS) for side in formula.arguments}
        compared = [formula for formula in every if formula.op is Op.SIGNAL or formula.is_bit or formula in sides]
        rows, patterns = self._sample()
        values = self._lowering.formulas(compared)
        gates = self._graph.cone(
            [self._lowering.in_domain, *(literal for value in values for literal in value.weights)]
        )
        simulated = self._graph.simulate(patterns, (1 << _CHECKED_ROWS) - 1, gates)
        if simulated[self._lowering.in_domain].bit_count() != _CHECKED_ROWS:
            raise InternalError("the logic graph leaves out an input that is in the domain")
        for formula, value, judged in zip(compared, values, Judge(self._network, compared)(rows), strict=True):
            if not _agrees(value, simulated, judged):
                what = f"the signal '{self._network.name(formula.detail)}'" if formula.op is Op.SIGNAL else "a claim"
                raise InternalError(f"the logic graph and the exact evaluators disagree about {what}")

    def _sample(self) -> tuple[Rows, list[int]]:
        """Rows as the evaluators take them, and the same as the graph does."""
        chance = random.Random(1)
        patterns = random_patterns(self.input_bits, _CHECKED_ROWS, chance)
        columns = []
        for domain, code in zip(self._network.input_domains, self._lowering.code_bits, strict=True):
            if domain.size == 2:
                columns.append(integer_array(domain.members)[_unpacked([patterns[code[0]]])[0]])
                continue
            positions = [0, domain.size - 1, *(chance.randrange(domain.size) for _ in range(_CHECKED_ROWS - 2))]
            columns.append(integer_array([domain.members[position] for position in positions]))
            for place, bit in enumerate(code):
                patterns[bit] = sum((position >> place & 1) << row for row, position in enumerate(positions))
        return Rows(np.array(columns).T), patterns


def _unpacked(patterns: Sequence[int]) -> Array:
    data = b"".join(pattern.to_bytes(_CHECKED_ROWS // 8, "little") for pattern in patterns)
    return np.unpackbits(np.frombuffer(data, dtype=np.uint8), bitorder="little").reshape(-1, _CHECKED_ROWS)


def _agrees(value: Linear, simulated: list[int], judged: Array) -> bool:
    bits = _unpacked([simulated[literal] for literal in value.weights])
    dtype = np.int64 if abs(value.constant) + value.high - value.low < 2**62 else object
    return bool(
        (np.array(list(value.weights.values()), dtype=dtype) @ bits.astype(dtype) + value.constant == judged).all()
    )
