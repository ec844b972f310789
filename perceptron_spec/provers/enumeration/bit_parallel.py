"""Every input through the miter, 64 rows to a machine word."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from perceptron_spec.circuit.graph import FALSE, TRUE
from perceptron_spec.engines.accelerators.bit_enumeration import BitEnumeration
from perceptron_spec.model.formula import signals_read
from perceptron_spec.provers.enumeration.blocks import MOST_ROWS, Block, Blocks, Enumeration
from perceptron_spec.provers.miter import MiterProver
from perceptron_spec.provers.prover import Answer, Cost, Counts

_GATE_ROW_SECONDS = 1.5e-12


class BitParallelEnumeration(MiterProver, Enumeration):
    def applies(self) -> bool:
        return super().applies() and self._codes < MOST_ROWS and self.miter.is_possible

    @cached_property
    def _codes(self) -> int:
        """Each input takes whole bits, so there may be more codes than rows."""
        return 1 << sum((domain.size - 1).bit_length() for domain in self.query.network.input_domains)

    def cost(self) -> Cost:
        if self._done:
            return Cost(0, self.seconds_needed())
        building = self.miter.seconds_to_build
        return Cost(building, building + self.miter.gates * self._codes * _GATE_ROW_SECONDS)

    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        if self.miter.build():
            yield from super().run(formulas, seconds)

    @cached_property
    def blocks(self) -> Blocks:
        query, miter, lowering = self.query, self.miter, self.miter.lowering
        # Even where hashing has made a unit and its claim the same gate, enumerating still computes it on every row.
        read = lowering.signals([s for s in signals_read(query.formulas) if s >= query.network.first_unit])
        computed = [literal for value in read for literal in value.weights]
        counted = [each for each in dict.fromkeys([*miter.targets, miter.covered, lowering.in_domain]) if each > TRUE]
        bits = BitEnumeration(lowering.graph, counted, computed, query.examples)
        constant_counts = {FALSE: 0, TRUE: self._codes // bits.block_count}

        def block(number: int) -> Block:
            found = dict(zip(counted, bits.block(number), strict=True))
            count = constant_counts | {literal: hits.rows for literal, hits in found.items()}
            any_input = [number >> bit & 1 for bit in range(lowering.graph.input_count)]
            inputs = {FALSE: [], TRUE: [any_input]} | {literal: hits.examples for literal, hits in found.items()}
            counts = Counts(count[lowering.in_domain], count[miter.covered], [count[each] for each in miter.targets])
            return Block(counts, [list(map(lowering.row, inputs[each])) for each in miter.targets])

        return Blocks(block, bits.block_count, bits.block_seconds)
