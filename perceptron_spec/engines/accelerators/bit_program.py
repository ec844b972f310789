"""A graph as a list of numpy calls on words of rows, with few buffers and few inversions."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from perceptron_spec.circuit.graph import Graph
from perceptron_spec.model.exact import Array

_ZEROS, _ONES, FIRST_INPUT_REGISTER = 0, 1, 2

Call = tuple[Callable[..., Any], Array, Array, Array]


class _Instruction(NamedTuple):
    operation: Callable[..., Any]
    left: int
    right: int
    result: int
    tier: int


class BitProgram:
    """Registers 0 and 1 hold all zeros and all ones, and the graph's inputs follow.

    An input may be given a *tier* above 0. A gate's tier is the highest among its inputs, and the steps run tier by
    tier, so that when only the inputs of high tiers change, the lower tiers need not run again.
    """

    def __init__(self, graph: Graph, roots: Sequence[int], input_tiers: Mapping[int, int] | None = None) -> None:
        self._graph = graph
        inputs = range(graph.input_count)
        self._tiers = {0: 0} | {index + 1: (input_tiers or {}).get(index, 0) for index in inputs}
        fixed = {0: _ZEROS, 1: _ONES} | {Graph.input(index): FIRST_INPUT_REGISTER + index for index in inputs}
        self._held = set(fixed)
        """The literals that some register holds."""
        self._steps: list[_Instruction] = []
        for node in graph.cone(roots):
            self._add_gate(node)
        for root in roots:
            self._hold(root)
        self._steps.sort(key=lambda step: step.tier)
        self._allocate(fixed, roots)

    def _add_gate(self, node: int) -> None:
        graph, held = self._graph, self._held
        left, right, result = graph.lefts[node], graph.rights[node], 2 * node
        self._tiers[node] = max(self._tiers[left >> 1], self._tiers[right >> 1])
        operation: Callable[..., Any]
        if graph.is_xor(node):
            flip_left, flip_right = left not in held, right not in held
            operation, left, right = np.bitwise_xor, left ^ flip_left, right ^ flip_right
            result ^= flip_left ^ flip_right
        else:
            # a & b is also ~(~a | ~b). Where neither form is at hand, the side that changes less often is inverted.
            busier = left if self._tiers[left >> 1] > self._tiers[right >> 1] else right
            if {left, right} <= held or (busier in held and not {left ^ 1, right ^ 1} <= held):
                operation = np.bitwise_and
            else:
                operation, left, right, result = np.bitwise_or, left ^ 1, right ^ 1, result ^ 1
        self._hold(left)
        self._hold(right)
        held.add(result)
        self._steps.append(_Instruction(operation, left, right, result, self._tiers[node]))

    def _hold(self, literal: int) -> None:
        if literal not in self._held:
            self._held.add(literal)
            self._steps.append(_Instruction(np.bitwise_xor, literal ^ 1, _ONES, literal, self._tiers[literal >> 1]))

    def _allocate(self, fixed: dict[int, int], roots: Sequence[int]) -> None:
        """Turn literals into registers. A value that a later tier reads keeps a register to itself."""
        last_reader = {source: index for index, step in enumerate(self._steps) for source in (step.left, step.right)}
        kept = {*fixed, *roots}
        kept.update(
            step.result
            for step in self._steps
            if step.result in last_reader and self._steps[last_reader[step.result]].tier != step.tier
        )
        register_of, free = dict(fixed), list[int]()
        self.register_count = len(fixed)
        for index, step in enumerate(self._steps):
            free += [register_of[each] for each in {step.left, step.right} - kept if last_reader[each] == index]
            if free and step.result not in kept:
                register_of[step.result] = free.pop()
            else:
                register_of[step.result] = self.register_count
                self.register_count += 1
            left, right, result = (register_of[literal] for literal in step[1:4])
            self._steps[index] = _Instruction(step.operation, left, right, result, step.tier)
        self.root_registers = [register_of[root] for root in roots]
        self.step_tiers = [step.tier for step in self._steps]

    def registers(self, words: int) -> Array:
        registers = np.empty((self.register_count, words), dtype=np.uint64)
        registers[_ZEROS], registers[_ONES] = 0, ~np.uint64(0)
        return registers

    def calls(self, registers: Array) -> list[Call]:
        rows = list(registers)
        return [(operation, rows[left], rows[right], rows[result]) for operation, left, right, result, _ in self._steps]


def run(calls: Sequence[Call]) -> None:
    for operation, left, right, result in calls:
        operation(left, right, result)
