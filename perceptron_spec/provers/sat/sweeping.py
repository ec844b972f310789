"""Merging the gates that simulation suggests, and the solver proves, to be equal."""

import operator
import random
from collections.abc import Sequence

from perceptron_spec.circuit.cuts import window_tables
from perceptron_spec.circuit.graph import Graph
from perceptron_spec.circuit.patterns import near_patterns, random_patterns
from perceptron_spec.provers.sat.solver import Solver

_ROWS = 2048
_NEAR_ROWS = 128
_FIRST_PATIENCE = 64
_MOST_PARITY_TERMS = 4096


def swept(graph: Graph, roots: Sequence[int], conflicts: int, chance: random.Random) -> tuple[Solver, list[int]]:
    """A solver over a new graph in which proved equals are one node, and the roots there.

    Gates are taken from the inputs outward, so each proof rests on the merges below it and stays small. One merge
    that is missed makes all above it hard, so the first few to run out of conflicts are allowed many times as many.
    """
    gates = graph.cone(roots)
    classes = _Classes(graph, gates, chance)
    solver = Solver(Graph(graph.input_count))
    merged = solver.graph
    image = list(range(0, 2 * graph.input_count + 2, 2)) + [0] * (len(graph.lefts) - graph.input_count - 1)
    replaced: dict[int, int] = {}
    patience = _FIRST_PATIENCE
    for node in gates:
        left, right = (image[source >> 1] ^ (source & 1) for source in (graph.lefts[node], graph.rights[node]))
        literal = merged.xor(left, right) if graph.is_xor(node) else merged.and_(left, right)
        literal = replaced.get(literal, literal)
        while (twin := classes.earlier_twin(node)) is not None:
            candidate = image[twin >> 1] ^ (twin & 1)
            differs = candidate != literal and _can_differ(solver, literal, candidate, patience * conflicts)
            if differs is None:
                patience = max(patience // 2, 1)
            if differs:
                classes.refine(solver.inputs(), node)
                continue
            if differs is not None and candidate != literal:
                replaced[literal], replaced[literal ^ 1] = candidate, candidate ^ 1
                literal = candidate
            break
        image[node] = literal
    return solver, [image[root >> 1] ^ (root & 1) for root in roots]


def _can_differ(solver: Solver, first: int, second: int, conflicts: int) -> bool | None:
    # Most twins are equal over a few nodes just below them, and need no solver.
    if operator.eq(*window_tables(solver.graph, first, second)) or _same_parity(solver.graph, first, second):
        return False
    for pair in ([first, second ^ 1], [first ^ 1, second]):
        answer = solver.solve(pair, conflicts)
        if answer is not False:
            return answer
        solver.rule_out(pair)
    return False


def _same_parity(graph: Graph, first: int, second: int) -> bool:
    """Whether the two XOR the same nodes together, in whatever order. A solver would take for ever over that."""
    uncancelled = {first >> 1} ^ {second >> 1}
    while uncancelled and len(uncancelled) <= _MOST_PARITY_TERMS and graph.is_xor(node := max(uncancelled)):
        uncancelled ^= {node, graph.lefts[node] >> 1, graph.rights[node] >> 1}
    return uncancelled <= {0} and not (first ^ second) & 1


class _Classes:
    """Nodes that have agreed, or been opposite, on every row tried so far."""

    def __init__(self, graph: Graph, gates: list[int], chance: random.Random) -> None:
        self._graph, self._gates, self._chance = graph, gates, chance
        values = graph.simulate(random_patterns(graph.input_count, _ROWS, chance), (1 << _ROWS) - 1, gates)
        nodes = [*range(graph.input_count + 1), *gates]
        # Each node stands as whichever of its literals is false on the first row, so opposites fall together.
        self._literal = {node: 2 * node + (values[2 * node] & 1) for node in nodes}
        firsts: dict[int, int] = {}
        leaders = ((node, firsts.setdefault(values[literal], node)) for node, literal in self._literal.items())
        self._leader = {node: leader for node, leader in leaders if leader != node}

    def earlier_twin(self, node: int) -> int | None:
        """The literal of an earlier node that this one has always equalled."""
        leader = self._leader.get(node)
        return None if leader is None else self._literal[leader] ^ (self._literal[node] & 1)

    def refine(self, inputs: list[int], current: int) -> None:
        """Split the classes by a row that tells `current` from its twin, and by rows near it."""
        patterns = near_patterns(inputs, _NEAR_ROWS, self._chance)
        values = self._graph.simulate(patterns, (1 << _NEAR_ROWS) - 1, self._gates)
        literal, before = self._literal, self._leader[current]
        firsts: dict[tuple[int, int], int] = {}
        for node, leader in list(self._leader.items()):
            value = values[literal[node]]
            if value != values[literal[leader]]:
                self._leader[node] = firsts.setdefault((leader, value), node)
                if self._leader[node] == node:
                    del self._leader[node]
        assert self._leader.get(current) != before, "the solver and the simulation disagree"
