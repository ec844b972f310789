"""Making a circuit shallower: a gate on a longest path takes in its latest sources, and hands early ones to helpers."""

from typing import NamedTuple

import numpy as np

from perceptron_spec.separability.covers import irredundant, product_gate
from perceptron_spec.synth.mapping.gate import HEAVIEST, Gate
from perceptron_spec.synth.mapping.shrinking import Shrinker
from perceptron_spec.synth.mapping.window import Window

_MOST_OPENED = 40


class _Effort(NamedTuple):
    refits: bool
    helpers: int
    """How many gates the sum of a group of sources may be cut into."""
    rebuilds: bool = False
    margin: int = 0
    """How far below the depth to aim, which makes the side paths early."""


_EFFORTS = (
    _Effort(False, 0),
    _Effort(True, 0),
    _Effort(True, 1),
    _Effort(True, 2),
    _Effort(True, 3, True),
    _Effort(True, 3, True, 2),
)
"""Those that add the fewest gates come first."""


class Flattener:
    def __init__(self, shrinker: Shrinker) -> None:
        self._shrinker, self._circuit = shrinker, shrinker.circuit
        self._added: list[int] = []
        self._effort = _EFFORTS[0]

    def flatten(self, depth: float) -> float:
        """Down to this depth, or as near as it gets, with as few helpers as will do. Gives the depth reached."""
        reached = self._circuit.needs.depth
        for self._effort in _EFFORTS:
            stalls = 0
            while reached > depth and stalls < 2:
                self._shrinker.work_budget.spend(10 * self._circuit.size)
                self._lower(depth - self._effort.margin)
                before, reached = reached, self._circuit.needs.depth
                stalls += reached >= before
        return reached

    def _lower(self, depth: float) -> None:
        """One pass over the gates that are on paths longer than `depth`."""
        circuit = self._circuit
        circuit.rank(depth)
        levels, heights = circuit.ranks, dict(circuit.heights)
        # Ranks only rise by themselves, and here each is set in its turn.
        for signal in sorted(circuit.gates, key=levels.__getitem__):
            if signal in circuit.gates:
                levels[signal] = self._level(circuit.gates[signal])
                while levels[signal] + heights[signal] > depth and self._lowered(signal):
                    levels[signal] = self._level(circuit.gates[signal])

    def _level(self, gate: Gate) -> int:
        return 1 + max(map(self._circuit.ranks.__getitem__, gate.weights), default=0)

    def _lowered(self, signal: int) -> bool:
        circuit, shrinker = self._circuit, self._shrinker
        old, latest = circuit.gates[signal], circuit.ranks[signal] - 2
        late = [source for source in old.weights if circuit.ranks[source] > latest]
        shrinker.work_budget.spend(50 + 50 * len(late))
        if not late or not all(source in circuit.gates for source in late):
            return False
        refits, helpers, rebuilds, _ = self._effort
        try:
            gate = self._joined(old, late, latest, 0)
            gate = gate or (self._fitting(shrinker.refitted(signal, late, latest)) if refits else None)
            gate = gate or (self._joined(old, late, latest, helpers) if helpers else None)
            gate = gate or (self._in_two_levels(signal, latest) if rebuilds else None)
            if gate:
                circuit.replace(signal, gate)
                circuit.drop_unread(old.weights)
        finally:
            circuit.drop_unread(self._added)
            self._added.clear()
        return gate is not None

    def _fitting(self, gate: Gate | None) -> Gate | None:
        return gate if gate and self._shrinker.limits.allow(gate.needs) else None

    def _joined(self, gate: Gate, late: list[int], latest: int, helpers: int) -> Gate | None:
        shrinker = self._shrinker
        for source in sorted(late, key=lambda source: -abs(gate.weights[source])):
            if source in gate.weights:
                total = shrinker.as_sum(source)
                joined = shrinker.joined(gate, source, total)
                if joined is None and helpers and (grouped := self._grouped(gate, latest, helpers)):
                    joined = shrinker.joined(grouped, source, total) if source in grouped.weights else grouped
                if joined is None or joined.needs.weight > 64 * HEAVIEST:
                    return None
                gate = joined
        while helpers and not self._fitting(gate):
            grouped = self._grouped(gate, latest, helpers)
            if grouped is None or grouped.needs >= gate.needs:
                return None
            gate = grouped
        return self._fitting(gate)

    def _in_two_levels(self, signal: int, latest: int) -> Gate | None:
        """The gate as an OR of ANDs, or the negation of one, over signals that are early enough."""
        circuit, inner = self._circuit, [signal]
        for each in inner:
            if each not in circuit.gates or len(inner) > _MOST_OPENED:
                return None
            inner += [s for s in circuit.gates[each].weights if circuit.ranks[s] >= latest and s not in inner]
        window = Window(circuit, inner, room=1)
        if not window.fits:
            return None
        leaves, fires = list(window.leaves), window.values[window.index[signal]] > 0
        tables = (int.from_bytes(np.packbits(side, bitorder="little"), "little") for side in (fires, ~fires))
        covers = [irredundant(table, table, len(leaves))[0] for table in tables]
        self._shrinker.work_budget.spend(window.work + 60 * sum(map(len, covers)))
        cubes = min(covers, key=len)
        products = [
            Gate({leaves[index]: int(weight) for index, weight in form.weights.items()}, int(form.bias))
            for form in map(product_gate, cubes)
        ]
        if len(cubes) > self._shrinker.limits.fan_in or not all(map(self._fitting, products)):
            return None
        gate, signals = circuit.with_steps([(product, 1) for product in products], Gate({}, 0))
        self._added += signals
        return gate if cubes is covers[0] else gate.negated()

    def _grouped(self, gate: Gate, latest: int, helpers: int) -> Gate | None:
        """The gate with a group of its early sources read through helpers, so as to save the most wires."""
        circuit, limits = self._circuit, self._shrinker.limits
        early = [source for source in gate.weights if circuit.ranks[source] < latest]
        options: list[tuple[int, int, tuple[list[tuple[Gate, int]], Gate]]] = []
        for key in (circuit.ranks.__getitem__, lambda s: abs(gate.weights[s]), lambda s: -abs(gate.weights[s])):
            ordered = sorted(early, key=key)
            for count in range(int(min(len(ordered), limits.fan_in)), 1, -1):
                self._shrinker.work_budget.spend(40)
                found = gate.steps(ordered[:count], min(helpers, count - 1))
                if found and all(self._fitting(step) for step, _ in found[0]):
                    options.append((2 * len(found[0]) - count, len(options), found))
                    break
        if not options:
            return None
        grouped, signals = circuit.with_steps(*min(options)[2])
        self._added += signals
        return grouped
