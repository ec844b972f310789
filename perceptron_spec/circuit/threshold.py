"""The gates for "this weighted sum is above 0", which serve step units and comparisons alike."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate, product

from perceptron_spec.circuit.graph import FALSE, TRUE, Graph
from perceptron_spec.circuit.patterns import majority, variable_tables
from perceptron_spec.circuit.words import Arithmetic, Linear

_MOST_TABLE_INPUTS = 5
_MOST_DIAGRAM_INPUTS = 14
_LOOK_BACK = 3
"""The depth of a full adder's carry."""

_Weighted = list[tuple[int, int]]
"""(weight, literal) pairs, heaviest first, every weight positive."""


def is_positive(arithmetic: Arithmetic, value: Linear) -> int:
    graph = arithmetic.graph
    low, high = value.low, value.high
    if low > 0 or high <= 0:
        return int(low > 0)
    if 2 <= len(value.weights) <= _MOST_TABLE_INPUTS and (gates := _from_dependent_sources(graph, value)) is not None:
        return gates
    terms = sorted(((abs(weight), literal ^ (weight < 0)) for literal, weight in value.weights.items()), reverse=True)
    needed, total = 1 - low, high - low

    # A literal that is enough alone, or that cannot be done without, is one OR or AND.
    peeled: list[tuple[int, bool]] = []
    for weight, literal in terms:
        if not 0 < needed <= total or (weight < needed and total - weight >= needed):
            break
        peeled.append((literal, weight >= needed))
        needed, total = needed - (0 if weight >= needed else weight), total - weight
    result = _at_least(arithmetic, terms[len(peeled) :], needed) if 0 < needed <= total else int(needed <= 0)
    for literal, suffices in reversed(peeled):
        result = graph.or_(literal, result) if suffices else graph.and_(literal, result)
    return result


def _at_least(arithmetic: Arithmetic, terms: _Weighted, needed: int) -> int:
    """No literal is enough alone and none is indispensable, so three literals are a majority gate."""
    if len(terms) == 3:
        return arithmetic.graph.full_adder(*(literal for _, literal in terms))[1]
    divisor = math.gcd(*(weight for weight, _ in terms))
    if len(terms) <= _MOST_DIAGRAM_INPUTS and any((weight // divisor).bit_count() > 1 for weight, _ in terms):
        return through_diagram(arithmetic.graph, terms, needed)
    return through_adders(arithmetic, terms, needed)


def through_adders(arithmetic: Arithmetic, terms: _Weighted, needed: int) -> int:
    divisor = math.gcd(*(weight for weight, _ in terms))
    surplus = Linear({literal: weight // divisor for weight, literal in terms}, -needed // divisor)
    return arithmetic.word(surplus)[-1] ^ 1


def through_diagram(graph: Graph, terms: _Weighted, needed: int) -> int:
    """A decision diagram, heaviest weight first. Hashing makes equal sub-problems the same gates."""
    remaining = list(accumulate((weight for weight, _ in reversed(terms)), initial=0))[::-1]

    @cache
    def reaches(index: int, needed: int) -> int:
        if needed <= 0 or needed > remaining[index]:
            return int(needed <= 0)
        weight, literal = terms[index]
        without, with_it = reaches(index + 1, needed), reaches(index + 1, needed - weight)
        return without if without == with_it else graph.or_(without, graph.and_(literal, with_it))

    return reaches(0, needed)


def _from_dependent_sources(graph: Graph, value: Linear) -> int | None:
    """Where the sources are all functions of a few nodes, the gates for the truth table over those alone.

    `a + b + c - 2 * carry > 0` is then seen to be `a ^ b ^ c`, and NAND and OR into AND to be `a ^ b`: the very gates
    that a claim has.
    """
    *others, last = sorted([literal & ~1 for literal in value.weights])
    below_last = sorted((graph.lefts[last >> 1] & ~1, graph.rights[last >> 1] & ~1))
    for leaves in (below_last, others) if graph.is_gate(last >> 1) else ():
        if others[0] < leaves[0] or below_last[0] < leaves[0]:
            continue
        tables = _tables_over(graph, leaves, list(value.weights))
        if tables is not None:
            return from_table(
                graph, threshold_table(tuple(value.weights.values()), value.constant, tables, len(leaves)), leaves
            )
    return None


def _tables_over(graph: Graph, leaves: list[int], literals: list[int]) -> tuple[int, ...] | None:
    """Each literal's truth table over the leaves, or None if one is not a function of them within a few gates."""
    ones = (1 << (1 << len(leaves))) - 1
    known = dict(zip(leaves, variable_tables(len(leaves)), strict=True))

    def table_of(literal: int, depth: int) -> int | None:
        node, table = literal >> 1, known.get(literal & ~1)
        if table is None:
            if not depth or literal < leaves[0] or not graph.is_gate(node):
                return None
            left = table_of(graph.lefts[node], depth - 1)
            right = None if left is None else table_of(graph.rights[node], depth - 1)
            if left is None or right is None:
                return None
            table = left ^ right if graph.is_xor(node) else left & right
        return table ^ ones * (literal & 1)

    tables = []
    for literal in literals:
        if (table := table_of(literal, _LOOK_BACK)) is None:
            return None
        tables.append(table)
    return tuple(tables)


@lru_cache(maxsize=4096)
def threshold_table(weights: tuple[int, ...], constant: int, tables: tuple[int, ...], leaves: int) -> int:
    """Where the weighted sum of some functions of the leaves is above 0."""
    pairs = list(zip(weights, tables, strict=True))
    sums = (constant + sum(weight for weight, table in pairs if table >> row & 1) for row in range(1 << leaves))
    return sum((total > 0) << row for row, total in enumerate(sums))


def from_table(graph: Graph, table: int, leaves: Sequence[int]) -> int:
    """Split on the last variable. A half that is constant, equal or opposite to the other takes one gate or none."""
    if not leaves:
        return TRUE if table else FALSE
    if len(leaves) == 3 and table in _MAJORITIES:
        return graph.full_adder(*(leaf ^ flip for leaf, flip in zip(leaves, _MAJORITIES[table], strict=True)))[1]
    half = 1 << (len(leaves) - 1)
    ones = (1 << half) - 1
    low, high = table & ones, table >> half
    if_false = from_table(graph, low, leaves[:-1])
    if_true = if_false ^ 1 if high == low ^ ones else from_table(graph, high, leaves[:-1])
    return graph.mux(leaves[-1], if_true, if_false)


def _majority(flips: tuple[int, ...]) -> int:
    return majority(*(column ^ 0xFF * flip for column, flip in zip(variable_tables(3), flips, strict=True)))


_MAJORITIES = {_majority(flips): flips for flips in product((0, 1), repeat=3)}
