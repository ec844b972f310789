"""The decision diagrams of a graph's nodes, built by OxiDD under one order of the variables and one limit on nodes."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from operator import and_, xor

from oxidd.bcdd import BCDDFunction, BCDDManager
from oxidd.util import DDMemoryError

from perceptron_spec.circuit.graph import Graph

_MOST_LIVE = 0.75
"""Of the limit. Past this share, collecting garbage would take most of the time."""


class Recipes:
    """How to make each node that is needed. A count of literals is made whole, since its adders' diagrams are large."""

    def __init__(self, graph: Graph, counts: Mapping[tuple[int, ...], Sequence[int]], roots: Sequence[int]) -> None:
        self.graph, self.roots = graph, roots
        self.count_bits = {
            literal >> 1: (literals, bit, literal & 1)
            for literals, word in counts.items()
            for bit, literal in enumerate(word)
            if literal >> 1 > max(literals) >> 1
        }
        """For each node that is a bit of a count: what is counted, which bit it is, and whether it is negated."""
        self.nodes: list[int] = []
        """Depth first, each after its sources."""
        seen, pending = {0}, [(root >> 1, False) for root in reversed(roots)]
        while pending:
            node, is_expanded = pending.pop()
            if is_expanded:
                self.nodes.append(node)
            elif node not in seen:
                seen.add(node)
                pending += [(node, True), *((source, False) for source in sorted(self.sources(node), reverse=True))]
        self.gates = list(filter(graph.is_gate, self.nodes))

    def sources(self, node: int) -> set[int]:
        if node in self.count_bits:
            return {literal >> 1 for literal in self.count_bits[node][0]}
        return {self.graph.lefts[node] >> 1, self.graph.rights[node] >> 1} if self.graph.is_gate(node) else set()


class Diagrams:
    def __init__(self, recipes: Recipes, order: Sequence[int], limit: int) -> None:
        """`order` lists every input, the first to be tested first."""
        self._recipes, self._order, self._limit = recipes, order, limit + len(order)
        self._manager = manager = BCDDManager(self._limit, limit // 4, 1)
        manager.add_vars(len(order))
        self._known = {0: manager.false()} | {index + 1: manager.var(level) for level, index in enumerate(order)}
        self._counts: dict[tuple[int, ...], list[BCDDFunction]] = {}
        self.gates_done = 0

    def roots(self) -> list[BCDDFunction]:
        """Raises DDMemoryError. A gate's diagram is let go after its last reader."""
        recipes = self._recipes
        last_reader = {source: node for node in recipes.gates for source in recipes.sources(node)}
        last_reader |= {root >> 1: 0 for root in recipes.roots}
        for node in recipes.gates:
            self._known[node] = self._with_room(partial(self._of_gate, node))
            for source in recipes.sources(node):
                if last_reader[source] == node:
                    del self._known[source]
            self.gates_done += 1
        return list(map(self._of_literal, recipes.roots))

    def _with_room(self, make: Callable[[], BCDDFunction]) -> BCDDFunction:
        try:
            return make()
        except DDMemoryError:
            pass
        self._manager.gc()
        if self._manager.num_inner_nodes() > _MOST_LIVE * self._limit:
            raise DDMemoryError
        return make()

    def _of_literal(self, literal: int) -> BCDDFunction:
        return ~self._known[literal >> 1] if literal & 1 else self._known[literal >> 1]

    def _of_gate(self, node: int) -> BCDDFunction:
        graph = self._recipes.graph
        if node not in self._recipes.count_bits:
            apply: Callable[[BCDDFunction, BCDDFunction], BCDDFunction] = xor if graph.is_xor(node) else and_
            return apply(self._of_literal(graph.lefts[node]), self._of_literal(graph.rights[node]))
        literals, bit, is_negated = self._recipes.count_bits[node]
        if literals not in self._counts:
            self._counts[literals] = self._count(list(map(self._of_literal, literals)))
        return ~self._counts[literals][bit] if is_negated else self._counts[literals][bit]

    def _count(self, functions: list[BCDDFunction]) -> list[BCDDFunction]:
        """The bits of how many are true. Bit j changes each time that the count reaches a multiple of 2**j."""
        false, at_least = self._manager.false(), [self._manager.true()]
        for function in sorted(functions, key=lambda each: -(each.node_level() or 0)):
            at_least[1:] = map(function.ite, at_least, [*at_least[1:], false])
        return [reduce(xor, at_least[1 << bit :: 1 << bit]) for bit in range(len(functions).bit_length())]

    def examples(self, function: BCDDFunction, most: int) -> list[list[int]]:
        """Distinct inputs on which it is true. Raises DDMemoryError."""
        found: list[list[int]] = []
        while len(found) < most and (cube := function.pick_cube()) is not None:
            by_input = dict(zip(self._order, cube, strict=True))
            found.append([int(bool(by_input[index])) for index in range(len(cube))])
            function = self._with_room(partial(self._without, function, cube))
        return found

    def _without(self, function: BCDDFunction, cube: Sequence[bool | None]) -> BCDDFunction:
        row = self._manager.true()
        for level in reversed(range(len(cube))):
            row &= self._manager.var(level) if cube[level] else self._manager.not_var(level)
        return function & ~row
