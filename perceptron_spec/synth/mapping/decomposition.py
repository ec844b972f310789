"""Gates for a small truth table by disjoint decomposition, which finds the structure that a look-up table hides."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, combinations

import numpy as np

from perceptron_spec.circuit.graph import Graph
from perceptron_spec.circuit.threshold import from_table
from perceptron_spec.circuit.words import Arithmetic
from perceptron_spec.model.exact import Array
from perceptron_spec.synth.mapping.circuit import Circuit
from perceptron_spec.synth.mapping.conversion import Logic, lowered_gate
from perceptron_spec.synth.mapping.gate import HEAVIEST
from perceptron_spec.synth.mapping.window import Window

_MOST_LEAVES = 6


def decomposed(graph: Graph, table: Array, literals: Sequence[int]) -> int:
    """`table` is boolean, with an axis of length 2 for each literal."""
    for axis in range(table.ndim):
        if not _depends(table, axis):
            return decomposed(graph, table.take(0, axis), [*literals[:axis], *literals[axis + 1 :]])
    for size in range(2, table.ndim):
        for bound in combinations(range(table.ndim), size):
            free = [axis for axis in range(table.ndim) if axis not in bound]
            cofactors = table.transpose(*bound, *free).reshape(1 << size, -1)
            differs = (cofactors != cofactors[0]).any(axis=1)
            other = cofactors[differs.argmax()]
            # With only two cofactors, one bit tells all that matters of these literals.
            if (cofactors[differs] == other).all():
                inner = decomposed(graph, differs.reshape((2,) * size), [literals[axis] for axis in bound])
                outer = np.stack([cofactors[0], other]).reshape((2,) * (len(free) + 1))
                return decomposed(graph, outer, [inner, *(literals[axis] for axis in free)])
    if table.ndim <= 3 and (table.ndim < 3 or _splits(table) == [4, 4, 4]):
        return from_table(graph, sum(int(bit) << row for row, bit in enumerate(table.flat)), literals[::-1])
    splits = _splits(table)
    axis = splits.index(min(splits))
    rest = [*literals[:axis], *literals[axis + 1 :]]
    return graph.mux(literals[axis], *(decomposed(graph, table.take(value, axis), rest) for value in (1, 0)))


def _depends(table: Array, axis: int) -> bool:
    return bool((table.take(0, axis) != table.take(1, axis)).any())


def _splits(table: Array) -> list[int]:
    """For each axis, how many variables its two cofactors depend on."""
    others = range(table.ndim - 1)
    return [
        sum(_depends(half, other) for half in table.swapaxes(0, axis) for other in others) for axis in range(table.ndim)
    ]


def from_tables(circuit: Circuit) -> Logic:
    """The circuit as a graph, in which two levels over a few signals are built from their table, if that is smaller."""
    graph = Graph(len(circuit.arrivals))
    arithmetic, literals = Arithmetic(graph), {bit: Graph.input(bit) for bit in range(graph.input_count)}
    circuit.rank(math.inf)
    for signal in circuit.in_order():
        gate = circuit.gates[signal]
        literals[signal] = lowered_gate(arithmetic, gate, literals)
        below = {source: circuit.gates[source].weights for source in gate.weights if source in circuit.gates}
        uses = Counter(chain(gate.weights, *below.values()))
        terms = [source for source, weights in below.items() if uses[source] == 1 and any(uses[s] > 1 for s in weights)]
        is_light = all(circuit.gates[each].needs.weight <= HEAVIEST for each in (signal, *terms))
        if len(terms) > 1 and is_light and len((window := Window(circuit, [signal, *terms])).leaves) <= _MOST_LEAVES:
            leaves = [literals[leaf] for leaf in reversed(window.leaves)]
            table = window.values[window.index[signal]] > 0
            if _cost(table.tobytes()) < len(gate.weights) - 1 + sum(len(below[term]) - 1 for term in terms):
                literals[signal] = decomposed(graph, table.reshape((2,) * len(leaves)), leaves)
    return graph, [literals[output] for output in circuit.outputs]


@lru_cache(maxsize=4096)
def _cost(table: bytes) -> int:
    graph = Graph(count := len(table).bit_length() - 1)
    root = decomposed(graph, np.frombuffer(table, bool).reshape((2,) * count), [*map(Graph.input, range(count))])
    return len(graph.cone([root]))
