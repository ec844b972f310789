"""Two layers of units over a few bits, as a lookup table is imported. Its truth table takes far fewer gates."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from perceptron_spec.circuit.patterns import variable_tables
from perceptron_spec.circuit.threshold import threshold_table
from perceptron_spec.model.network import Network

_FEWEST_CUBES, _MOST_LEAVES = 4, 6


class LookupTable(NamedTuple):
    leaves: list[int]
    """Signals, each a bit."""
    table: int


def lookup_tables(network: Network, signals: Iterable[int]) -> dict[int, LookupTable]:
    """Of those among these units that join several others with weights of 1 or -1."""
    units, form, first = network.units, network.integers, network.first_unit
    is_step = units.where(lambda activation: activation.is_threshold and activation.least == 0)
    is_cube = np.append(np.zeros(first, bool), is_step & (units.fan_ins <= _MOST_LEAVES))
    is_top = is_step & (units.fan_ins >= _FEWEST_CUBES)
    is_top[units.readers[~is_cube[units.sources] | (abs(form.weights) != 1)]] = False
    if not is_top.any():
        return {}
    starts, sources, weights, biases = (each.tolist() for each in (units.starts, units.sources, *form[:2]))

    def read_by(signal: int) -> list[int]:
        read: list[int] = sources[starts[signal - first] : starts[signal - first + 1]]
        return read

    def table_of(signal: int, tables: dict[int, int], leaves: int) -> int:
        own = tuple(weights[starts[signal - first] : starts[signal - first + 1]])
        return threshold_table(own, biases[signal - first], tuple(map(tables.__getitem__, read_by(signal))), leaves)

    found = {}
    for signal in (each for each in signals if is_top[each - first]):
        leaves = sorted({leaf for cube in read_by(signal) for leaf in read_by(cube)})
        if len(leaves) <= _MOST_LEAVES and all(map(form.is_bit, leaves)):
            columns = dict(zip(leaves, variable_tables(len(leaves)), strict=True))
            cubes = {cube: table_of(cube, columns, len(leaves)) for cube in read_by(signal)}
            found[signal] = LookupTable(leaves, table_of(signal, cubes, len(leaves)))
    return found
