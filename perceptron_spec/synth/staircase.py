"""A network for any rows at all, with no search: about twice the square root of their number in units."""

import math
import random

import numpy as np

from perceptron_spec.model.exact import Array
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.separability.separation import Halfspace, weighted_sums
from perceptron_spec.synth.gate_values import Task
from perceptron_spec.synth.netlist import Netlist

_LONGEST_LINE = 2**40
_SHORT = 6


def staircase(task: Task, netlist: Netlist) -> int:
    """Put the rows in order along a line. The output flips at certain positions on it."""
    direction, positions, fires = _lined_up(task)
    line = task.form(Halfspace(direction, 0))
    flips = positions[:-1][fires[1:] != fires[:-1]].tolist()
    # The flips are taken in blocks. One unit says that a block is reached, and the same few units serve every block.
    length = max(len(flips), 1) if len(flips) <= _SHORT else 2 * math.ceil(math.sqrt(len(flips)) / 2)
    flips += [int(positions[-1])] * (-len(flips) % length)
    reached = [netlist.add(line - flip) for flip in flips[length::length]]
    output = LinearForm({}, int(fires[0]))
    for number in range(min(length, len(flips))):
        served = flips[number::length]
        shifts = LinearForm({gate: served[block] - served[block + 1] for block, gate in enumerate(reached)}, -served[0])
        output += LinearForm.of_signal(netlist.add(line + shifts)) * (1 if number % 2 == fires[0] else -1)
    return netlist.add(output)


def _lined_up(task: Task) -> tuple[list[int], Array, Array]:
    """A direction along which rows with different outputs never meet; and in its order, their positions and outputs."""
    spans = [int(column.max()) - int(column.min()) + 1 for column in task.points.T]
    is_short, chance, size = math.prod(spans) <= _LONGEST_LINE, random.Random(0), 1
    while True:
        direction = [
            math.prod(spans[column + 1 :]) if is_short else chance.randint(-size, size) for column in range(len(spans))
        ]
        sums = weighted_sums(task.points, direction)
        order = np.argsort(sums, kind="stable")
        positions, fires = sums[order], task.fires[order]
        if not ((positions[1:] == positions[:-1]) & (fires[1:] != fires[:-1])).any():
            return direction, positions, fires
        assert not is_short, "two equal rows want different outputs"
        size *= 8
