"""Finding the adders in a graph: a parity and a majority over one cut, up to negation, however they are built."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.circuit.cuts import cut_table, gates_by_cut
from perceptron_spec.circuit.graph import FALSE, Graph
from perceptron_spec.circuit.patterns import majority, variable_tables


class Adder(NamedTuple):
    """Literals with `total + 2 * carry == sum(inputs)`. A half adder has two inputs."""

    inputs: tuple[int, ...]
    total: int
    carry: int


def find_adders(graph: Graph, gates: Iterable[int]) -> list[Adder]:
    """Full adders first. They may overlap: a full adder is often made of two half adders. `gates` is a cone."""
    adders = []
    for cut, over in gates_by_cut(graph, gates, 3).items():
        if len(over) < 2 or len(cut) < 2:
            continue
        check_deadline()
        known = dict(zip(cut, variable_tables(3), strict=False))
        parity, carries = _PARITY[len(cut)], _CARRIES[len(cut)]
        tables = [(2 * node, cut_table(graph, node, known) & 0xFF) for node in over]
        totals = [literal ^ (table != parity) for literal, table in tables if table in (parity, parity ^ 0xFF)]
        for literal, table in tables if totals else ():
            if table in carries:
                flips, is_negated = carries[table]
                inputs = tuple(2 * leaf + flip for leaf, flip in zip(cut, flips, strict=True))
                adders += [Adder(inputs, total ^ (sum(flips) & 1), literal ^ is_negated) for total in totals]
    return sorted(adders, key=lambda adder: -len(adder.inputs))


def _carries(inputs: int) -> dict[int, tuple[tuple[int, ...], int]]:
    """For each table that is a carry: which inputs are negated, and whether the carry is."""
    found = {}
    for is_negated, *flips in product((1, 0), repeat=inputs + 1):
        columns = [column ^ 0xFF * flip for column, flip in zip(variable_tables(3), flips, strict=False)]
        found[majority(*[*columns, FALSE][:3]) ^ 0xFF * is_negated] = tuple(flips), is_negated
    return found


_PARITY = {2: 0x66, 3: 0x96}
_CARRIES = {inputs: _carries(inputs) for inputs in _PARITY}
