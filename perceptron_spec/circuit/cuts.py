"""Cuts: small sets of nodes, the leaves, of which a gate is a function."""

from collections import defaultdict
from collections.abc import Iterable

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.circuit.graph import Graph
from perceptron_spec.circuit.patterns import variable_tables

Cut = frozenset[int]
_MOST_CUTS = 24
"""For each gate. Only logic that meets itself again and again has more."""
_WINDOW_LEAVES, _WINDOW_GATES = 12, 120


def gates_by_cut(graph: Graph, gates: Iterable[int], most_leaves: int) -> dict[Cut, list[int]]:
    """For each cut, the gates that have it, ascending. `gates` is a cone."""
    lefts, rights = graph.lefts, graph.rights
    cuts = {node: [frozenset([node])] for node in range(1, graph.input_count + 1)}
    found: dict[Cut, list[int]] = defaultdict(list)
    for node in gates:
        if not node & 0xFFF:
            check_deadline()
        others = cuts[rights[node] >> 1]
        own = [*{cut for left in cuts[lefts[node] >> 1] for right in others if len(cut := left | right) <= most_leaves}]
        if len(own) > _MOST_CUTS:
            own = sorted(own, key=len)[:_MOST_CUTS]
        for cut in own:
            found[cut].append(node)
        own.append(frozenset([node]))
        cuts[node] = own
    return found


def cut_table(graph: Graph, node: int, known: dict[int, int]) -> int:
    """A gate's truth table, given those of the leaves of a cut. `known` gains the gates between.

    XOR with -1 negates a table, so the caller masks off the bits above its last row.
    """
    pending = [node]
    while node not in known:
        left, right = graph.lefts[pending[-1]], graph.rights[pending[-1]]
        if left >> 1 not in known:
            pending.append(left >> 1)
        elif right >> 1 not in known:
            pending.append(right >> 1)
        else:
            a, b = known[left >> 1] ^ -(left & 1), known[right >> 1] ^ -(right & 1)
            known[pending.pop()] = a ^ b if left > right else a & b
    return known[node]


def window_tables(graph: Graph, first: int, second: int) -> tuple[int, int]:
    """The truth tables of two literals over the deepest small cut that is found below both.

    The bits above the last row repeat row 0, where every leaf is 0.
    """
    frontier = {first >> 1, second >> 1}
    leaves = sorted(frontier)
    for _ in range(_WINDOW_GATES):
        if len(frontier) > 2 * _WINDOW_LEAVES or not graph.is_gate(node := max(frontier)):
            break
        frontier.remove(node)
        frontier.update((graph.lefts[node] >> 1, graph.rights[node] >> 1))
        if len(frontier) <= _WINDOW_LEAVES:
            leaves = list(frontier)
    tables = dict(zip(leaves, variable_tables(_WINDOW_LEAVES), strict=False)) | {0: 0}
    return cut_table(graph, first >> 1, tables) ^ -(first & 1), cut_table(graph, second >> 1, tables) ^ -(second & 1)
