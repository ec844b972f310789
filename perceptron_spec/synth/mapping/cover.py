"""Covering a graph of AND and XOR gates with cuts that are threshold functions, and with adders."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.circuit.adders import find_adders
from perceptron_spec.circuit.cuts import cut_table, gates_by_cut
from perceptron_spec.circuit.graph import Graph
from perceptron_spec.circuit.patterns import variable_tables
from perceptron_spec.synth.exact_search import every_unit
from perceptron_spec.synth.limits import Limits
from perceptron_spec.synth.mapping.circuit import Circuit
from perceptron_spec.synth.mapping.gate import Gate

LEAVES = 4
"""Of a cut. Wider gates come later, from collapsing these."""
_ROUNDS = 3
_PARITY_AREA = 0.5
"""A parity is a plain sum of its leaves and their carry, so its readers can often do without its gate."""


class _Match(NamedTuple):
    """One way to compute a node from others."""

    gate: Gate
    area: float = 1
    delay: int = 1


def _over_literals(terms: Sequence[tuple[int, int]], bias: int) -> Gate:
    weights = [(literal >> 1, -weight if literal & 1 else weight) for literal, weight in terms if literal > 1]
    return Gate.of(weights, bias + sum(weight for literal, weight in terms if literal & 1))


@cache
def _threshold_functions() -> dict[int, tuple[list[int], int]]:
    """The least weights, and the bias, for each truth table that has some."""
    weights, biases = every_unit(LEAVES)
    rows = np.arange(1 << LEAVES)
    fires = weights @ (rows >> np.arange(LEAVES)[:, None] & 1) + biases[:, None] > 0
    found = dict(zip((fires @ (1 << rows)).tolist(), zip(weights.tolist(), biases.tolist(), strict=True), strict=True))
    return found | {0: ([0] * LEAVES, 0), (1 << len(rows)) - 1: ([0] * LEAVES, 1)}


class Cover:
    """The matches of a graph's nodes. A *helper* is a gate that the graph lacks, numbered after its nodes."""

    def __init__(self, graph: Graph, outputs: Sequence[int], arrivals: Sequence[int]) -> None:
        self._graph, self._outputs, self._arrivals = graph, outputs, arrivals
        self._nodes = graph.cone(outputs)
        self.size = len(self._nodes)
        self._matches: defaultdict[int, list[_Match]] = defaultdict(list)
        self._helpers: dict[object, int] = {}
        functions, every_row = _threshold_functions(), (1 << (1 << LEAVES)) - 1
        for cut, nodes in gates_by_cut(graph, self._nodes, LEAVES).items():
            check_deadline()
            leaves = sorted(cut)
            known = dict(zip(leaves, variable_tables(LEAVES), strict=False))
            for node in nodes:
                table = cut_table(graph, node, known) & every_row
                if table in functions:
                    weights, bias = functions[table]
                    gate = Gate({leaf: weight for leaf, weight in zip(leaves, weights, strict=False) if weight}, bias)
                    self._matches[node].append(_Match(gate) if len(gate.weights) > 1 else _Match(gate, 0, 0))
                elif table in _PARITIES:
                    self._add_parity([2 * leaf for leaf in leaves], 2 * node + (table & 1))
        for adder in find_adders(graph, self._nodes):
            carry = self._add_parity(adder.inputs, adder.total)
            self._matches[adder.carry >> 1].append(_Match(_over_literals([(carry ^ adder.carry & 1, 1)], 0), 0, 0))

    def _helper(self, literals: Sequence[int], least: int) -> int:
        """The literal for: at least so many of these are true."""
        gate = _over_literals([(literal, 1) for literal in sorted(literals)], 1 - least)
        node = self._helpers.setdefault((*gate.weights.items(), gate.bias), len(self._graph.lefts) + len(self._helpers))
        self._matches[node] = [_Match(gate)]
        return 2 * node

    def _add_parity(self, literals: Sequence[int], total: int) -> int:
        """Gives the carry."""
        carry = self._helper(literals, 2)
        *two, last = literals
        # The first way takes the fewest gates. The others are for weights of 1, and for a fan-in of 3.
        ways = [[*((literal, 1) for literal in literals), (carry, -2)], [(self._helper(literals, 1), 1), (carry, -1)]]
        if len(literals) == 3:
            ways[1].append((self._helper(literals, 3), 1))
            ways.append([(last, 1), (self._helper([*two, last ^ 1], 2), 1), (carry, -1)])
        for terms in ways:
            gate = _over_literals(terms, 0)
            self._matches[total >> 1].append(_Match(gate.negated() if total & 1 else gate, _PARITY_AREA, 0))
        return carry

    def circuit(self, limits: Limits, by_depth: bool = False) -> Circuit:
        """The cover with the least area flow, or with that among the shallowest. The limits must allow an AND."""
        matches = {
            node: [match for match in each if limits.allow(match.gate.needs)] for node, each in self._matches.items()
        }
        order = list(self._in_order(matches))
        graph, shares = self._graph, defaultdict[int, float](float)
        for literal in (*self._outputs, *(side[node] for node in self._nodes for side in (graph.lefts, graph.rights))):
            shares[literal >> 1] += 1
        for helper in self._helpers.values():
            shares[helper] = 1
        for each in matches.values():
            for match in each:
                if not match.area and (source := min(match.gate.weights, default=0)) >= len(graph.lefts):
                    shares[source] = 2
        for _ in range(_ROUNDS):
            chosen = self._chosen(order, matches, shares, by_depth)
            uses = Counter(literal >> 1 for literal in self._outputs)
            for node in reversed(order):
                uses.update(chosen[node].weights.keys() if uses[node] else ())
            shares.update({node: (shares[node] + 2 * max(uses[node], 1)) / 3 for node in order})
        return self._built({node: chosen[node] for node in order if uses[node]})

    def _in_order(self, matches: dict[int, list[_Match]]) -> Iterator[int]:
        """The nodes, each after the helpers that it may read."""
        first_helper, seen = len(self._graph.lefts), set()
        for node in self._nodes:
            for source in (source for match in matches[node] for source in match.gate.weights):
                if source >= first_helper and source not in seen:
                    seen.add(source)
                    if matches[source]:
                        yield source
            yield node

    def _chosen(
        self, order: list[int], matches: dict[int, list[_Match]], shares: dict[int, float], by_depth: bool
    ) -> dict[int, Gate]:
        flows, levels, chosen = defaultdict[int, float](float), dict(enumerate(self._arrivals, 1)), {}
        for node in order:
            check_deadline()
            options = []
            for index, (gate, area, delay) in enumerate(matches[node]):
                if gate.weights.keys() <= levels.keys():
                    for source in gate.weights:
                        area += flows[source]
                    level = delay + max(map(levels.__getitem__, gate.weights), default=0) if by_depth else 0
                    options.append((level, area, len(gate.weights), index))
            levels[node], area, _, index = min(options)
            flows[node], chosen[node] = area / shares[node], matches[node][index].gate
        return chosen

    def _built(self, chosen: dict[int, Gate]) -> Circuit:
        """Without buffers, inverters and repeats. Node `n` is signal `n - 1`."""
        literals = {node: 2 * node for node in range(self._graph.input_count + 1)}
        gates: dict[int, Gate] = {}
        known: dict[object, int] = {}
        for node, match in chosen.items():
            gate = _over_literals(sorted((literals[s], weight) for s, weight in match.weights.items()), match.bias)
            if len(gate.weights) <= 1:
                literals[node] = 2 * min(gate.weights, default=0) + gate.bias
            else:
                is_negated = next(iter(gate.weights.values())) < 0
                gate = gate.negated() if is_negated else gate
                literals[node] = 2 * known.setdefault((*gate.weights.items(), gate.bias), node) + is_negated
                gates[literals[node] >> 1] = gate
        # An output is a buffer of its own, into which its gate collapses.
        wanted = [literals[literal >> 1] ^ literal & 1 for literal in self._outputs]
        buffers = {literal: len(self._graph.lefts) + len(self._helpers) + n for n, literal in enumerate(wanted)}
        gates |= {node: _over_literals([(literal, 1)], 0) for literal, node in buffers.items()}
        moved = {
            node - 1: Gate({source - 1: weight for source, weight in gate.weights.items()}, gate.bias)
            for node, gate in gates.items()
        }
        circuit = Circuit(self._arrivals, moved, [buffers[literal] - 1 for literal in wanted])
        circuit.rank(float("inf"))
        for output in sorted(circuit.kept):
            circuit.take_over(output)
        return circuit


_PARITIES = {table ^ flip for table in (0x6666, 0x9696) for flip in (0, 0xFFFF)}
