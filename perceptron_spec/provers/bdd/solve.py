"""Trying a few orders of the variables under growing limits on nodes, for as long as that gets further."""

import os
from collections.abc import Iterator, Mapping, Sequence

from oxidd.util import DDMemoryError

from perceptron_spec.circuit.graph import Graph
from perceptron_spec.provers.bdd.diagrams import Diagrams, Recipes

_NODE_LIMITS = (2**15, 2**18, 2**23)
"""The last takes about 400 MB, and is given only to the best order."""
_LEAST_GAIN = 1.3
"""By what factor more nodes must have raised the gates done, or cut those left, for yet more to be worth trying."""
_STACK_BYTES = 2**25
"""For each manager's thread. OxiDD would reserve 1 GB, and abort where address space is limited."""


def solve(
    graph: Graph,
    counts: Mapping[tuple[int, ...], Sequence[int]],
    targets: Sequence[int],
    tallied: Sequence[int],
    examples: int,
    interleaved: Sequence[int],
) -> Iterator[tuple[int, tuple[list[list[int]], list[int]]]]:
    """For each target, by position: some inputs that make it true; and on how many it is, and each of `tallied`."""
    os.environ["OXIDD_STACK_SIZE"] = str(_STACK_BYTES)
    recipes, written = Recipes(graph, counts, [*targets, *tallied]), range(graph.input_count)
    as_met = [node - 1 for node in recipes.nodes if not graph.is_gate(node)]
    orders = list(dict.fromkeys(tuple(dict.fromkeys([*each, *written])) for each in (interleaved, as_met, written)))
    before, total = 0, len(recipes.gates)
    for limit in _NODE_LIMITS:
        reached = {}
        for order in orders:
            diagrams = Diagrams(recipes, order, limit)
            try:
                functions = diagrams.roots()
                found = [diagrams.examples(each, examples) for each in functions[: len(targets)]]
            except DDMemoryError:
                reached[order] = diagrams.gates_done
                continue
            tallies = [each.sat_count(graph.input_count) for each in functions] if tallied else []
            for position, inputs in enumerate(found):
                yield position, (inputs, tallies[position : position + 1] + tallies[len(targets) :])
            return
        done = max(reached.values())
        if done < _LEAST_GAIN * before and _LEAST_GAIN * (total - done) > total - before:
            return
        orders, before = sorted(orders, key=lambda order: -reached[order])[: 1 if before else None], done
