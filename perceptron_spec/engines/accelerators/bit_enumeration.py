"""Every value of a graph's inputs, 64 rows to a word."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.circuit.graph import Graph
from perceptron_spec.circuit.patterns import variable_tables
from perceptron_spec.engines.accelerators import bit_program
from perceptron_spec.engines.accelerators.bit_program import FIRST_INPUT_REGISTER, BitProgram
from perceptron_spec.engines.threads import core_count
from perceptron_spec.model.exact import Array

_WORD_BITS = 6
_CHUNK_BITS = 19
_ALL_REGISTERS_BYTES = 2**28
_BLOCK_WORD_STEPS = 2**25
"""The work between two looks at the clock: about 10 ms."""
_NANOSECONDS_PER_WORD, _NANOSECONDS_PER_CALL = 0.25, 400


class Hits(NamedTuple):
    rows: int
    examples: list[list[int]]
    """Values of the graph's inputs."""


class BitEnumeration:
    """The inputs that reach the most gates vary within a chunk. The rest count from chunk to chunk, the one that
    reaches the fewest changing fastest, and a chunk runs only the gates that a changed input reaches.
    """

    def __init__(self, graph: Graph, counted: Sequence[int], also_computed: Sequence[int], examples: int) -> None:
        self._counted, self._examples = counted, examples
        roots = [*counted, *also_computed]
        by_reach = inputs_by_reach(graph, roots)
        for inner_bits in range(min(_CHUNK_BITS, graph.input_count), -1, -3):
            self._inner, self._outer = by_reach[:inner_bits], by_reach[inner_bits:][::-1]
            tiers = {index: len(self._outer) - rank for rank, index in enumerate(self._outer)}
            self._program = BitProgram(graph, roots, tiers)
            self._words = 1 << max(inner_bits - _WORD_BITS, 0)
            if self._program.register_count * self._words * 8 * core_count() <= _ALL_REGISTERS_BYTES:
                break
        per_tier = Counter(self._program.step_tiers)
        steps = 2 + sum(count * 2.0 ** (tier - len(self._outer)) for tier, count in per_tier.items())
        self._chunks = 1 << len(self._outer)
        block_bits = int(_BLOCK_WORD_STEPS / (steps * max(self._words, 2048))).bit_length()
        self._block_chunks = min(1 << block_bits, self._chunks)
        self.block_count = self._chunks // self._block_chunks
        chunk_nanoseconds = steps * (self._words * _NANOSECONDS_PER_WORD + _NANOSECONDS_PER_CALL)
        self.block_seconds = self._block_chunks * chunk_nanoseconds * 1e-9
        self._idle: list[_Machine] = []

    def block(self, number: int) -> list[Hits]:
        """Where each counted literal is true, among the rows of one block."""
        try:
            machine = self._idle.pop()
        except IndexError:
            machine = _Machine(self._program, self._words, self._inner, self._outer)
        counts = [0] * len(self._counted)
        examples: list[list[list[int]]] = [[] for _ in self._counted]
        rows_in_chunk = 1 << len(self._inner)
        for chunk in range(number * self._block_chunks, (number + 1) * self._block_chunks):
            check_deadline()
            machine.run(chunk)
            for root, register in enumerate(self._program.root_registers[: len(self._counted)]):
                words = machine.registers[register]
                if rows_in_chunk < 64:
                    words = words & np.uint64((1 << rows_in_chunk) - 1)
                if words.max():
                    counts[root] += int(np.bitwise_count(words).sum(dtype=np.uint32))
                    examples[root] += self._rows(words, chunk, self._examples - len(examples[root]))
        self._idle.append(machine)
        return [Hits(*pair) for pair in zip(counts, examples, strict=True)]

    def _rows(self, words: Array, chunk: int, most: int) -> list[list[int]]:
        nonzero = np.flatnonzero(words)[:most].tolist() if most else []
        rows = [64 * word + bit for word in nonzero for bit in range(64) if int(words[word]) >> bit & 1][:most]
        found = []
        for row in rows:
            code = chunk << len(self._inner) | row
            by_input = {index: code >> bit & 1 for bit, index in enumerate([*self._inner, *self._outer])}
            found.append([by_input[index] for index in range(len(by_input))])
        return found


class _Machine:
    """Registers for one thread at a time, and the chunk that they hold."""

    def __init__(self, program: BitProgram, words: int, inner: Sequence[int], outer: Sequence[int]) -> None:
        self.registers = program.registers(words)
        self._outer = [self.registers[FIRST_INPUT_REGISTER + index] for index in outer]
        for bit, index in enumerate(inner):
            if bit < _WORD_BITS:
                self.registers[FIRST_INPUT_REGISTER + index] = variable_tables(_WORD_BITS)[bit]
            else:
                halves = self.registers[FIRST_INPUT_REGISTER + index].reshape(-1, 2, 1 << (bit - _WORD_BITS))
                halves[:, 0], halves[:, 1] = 0, ~np.uint64(0)
        self._calls = program.calls(self.registers)
        self._tiers = program.step_tiers
        self._chunk: int | None = None

    def run(self, chunk: int) -> None:
        changed = len(self._outer) if self._chunk is None else (chunk ^ self._chunk).bit_length()
        first = 0 if self._chunk is None else bisect_left(self._tiers, len(self._outer) - changed + 1)
        self._chunk = chunk
        for bit, register in enumerate(self._outer[:changed]):
            register.view(np.uint8).fill(255 * (chunk >> bit & 1))
        bit_program.run(self._calls[first:])


def inputs_by_reach(graph: Graph, roots: Sequence[int]) -> list[int]:
    """The inputs, those that reach the most gates first."""
    supports = {0: 0} | {index + 1: 1 << index for index in range(graph.input_count)}
    for node in graph.cone(roots):
        supports[node] = supports[graph.lefts[node] >> 1] | supports[graph.rights[node] >> 1]
    sizes = Counter(supports.values()).items()
    return sorted(range(graph.input_count), key=lambda index: -sum(count for mask, count in sizes if mask >> index & 1))
