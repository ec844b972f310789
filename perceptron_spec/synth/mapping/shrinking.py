"""Removing gates: each reader of a gate takes it in, or is fitted again to other signals nearby."""

import math
import random
from collections.abc import Iterable, Sequence
from functools import cache, partial

import numpy as np

from perceptron_spec.model.exact import Array
from perceptron_spec.synth.limits import Limits
from perceptron_spec.synth.mapping.circuit import Circuit
from perceptron_spec.synth.mapping.fitting import GateFitter
from perceptron_spec.synth.mapping.gate import HEAVIEST, Gate
from perceptron_spec.synth.mapping.window import Window
from perceptron_spec.synth.work_budget import WorkBudget

_NEVER = Limits()
_MOST_REFITS = 6
_ROOM = 8
"""The leaves that a window may grow to. A random one gets up to five more."""
_SAMPLE = 512


@cache
def _shuffled(count: int) -> Array:
    """A fixed order of a window's rows, in which neighbours are far apart."""
    order: Array = np.random.default_rng(0).permutation(count)
    return order


class Shrinker:
    def __init__(self, circuit: Circuit, work_budget: WorkBudget) -> None:
        self.circuit, self.work_budget, self.limits = circuit, work_budget, Limits()
        self._fitter, self._chance = GateFitter(work_budget), random.Random(0)
        self._blocked: dict[int, Limits] = {}
        """What removing a gate was found to need, until something near it changes."""
        self._no_sums: dict[int, Gate] = {}
        self._is_random = False

    def hold_to(self, limits: Limits) -> None:
        if limits.depth != self.limits.depth:
            self._blocked.clear()
        self.limits = limits._replace(weight=min(limits.weight, HEAVIEST))
        self.circuit.rank(limits.depth)

    def shrink(self, refits: bool = True) -> None:
        """Remove gates until none can go."""
        circuit, size = self.circuit, math.inf
        while circuit.size < size:
            size = circuit.size
            circuit.rank(self.limits.depth)
            self.work_budget.spend(5 * size)
            for signal in sorted(circuit.in_order(), key=lambda signal: len(circuit.readers[signal]) > 1):
                if signal not in self._blocked or self.limits.allow(self._blocked[signal]):
                    self._remove(signal, refits)

    def wander(self, rounds: int) -> None:
        """Random changes that add no gate, and may let some be removed."""
        circuit, self._is_random = self.circuit, True
        try:
            for _ in range(rounds):
                circuit.rank(self.limits.depth)
                for signal in sorted(circuit.gates, key=lambda _: self._chance.random()):
                    if signal in circuit.gates:
                        self._rewire(signal)
                    if self._chance.random() < 0.5:
                        self._remove(signal, refits=True)
                    if signal in circuit.gates:
                        circuit.attempt(partial(self._regroup, signal))
        finally:
            self._is_random = False

    def _rewire(self, signal: int) -> bool:
        circuit, old = self.circuit, self.circuit.gates[signal]
        gate = self.refitted(signal, [], circuit.latest_source(signal))
        if not gate or gate == old or not self.limits.allow(gate.needs) or len(gate.weights) > len(old.weights) + 1:
            return False
        circuit.replace(signal, gate)
        self._changed([signal], old.weights)
        return True

    def _regroup(self, signal: int) -> bool:
        """Hand some of a gate's sources to new gates, and say whether as many others could then be removed."""
        circuit, chance = self.circuit, self._chance
        size, gate = circuit.size, circuit.gates[signal]
        if len(gate.weights) < 3:
            return False
        loose = [
            s for s in gate.weights if s in circuit.gates and s not in circuit.kept and len(circuit.readers[s]) < 3
        ]
        order = sorted(gate.weights, key=lambda source: chance.random() - 0.5 * (source in loose))
        found = gate.steps(order[: 2 + int((len(order) - 2) * chance.random() * chance.random())], 2)
        self.work_budget.spend(100)
        if not found or not found[0]:
            return False
        regrouped, new = circuit.with_steps(*found)
        circuit.replace(signal, regrouped)
        is_late = circuit.ranks[signal] > circuit.latest_source(signal) + 1
        if is_late or not all(self.limits.allow(circuit.gates[each].needs) for each in (signal, *new)):
            return False
        circuit.drop_unread(new)
        loose.sort(key=lambda _: chance.random())
        changes = [self._remove(each, refits=True) for each in (*loose[:4], signal)]
        changes += [self._rewire(each) for each in new if each in circuit.gates]
        for each in new if any(changes) else ():
            self._remove(each, refits=True)
        return circuit.size <= size

    def _changed(self, signals: Iterable[int], former_sources: Iterable[int]) -> None:
        circuit = self.circuit
        near = circuit.drop_unread(former_sources)
        for signal in signals:
            near.update([signal], circuit.gates[signal].weights if signal in circuit.gates else ())
        for signal in near:
            self._blocked.pop(signal, None)

    def _remove(self, signal: int, refits: bool) -> bool:
        circuit = self.circuit
        if signal not in circuit.gates or signal in circuit.kept:
            return False
        readers = sorted(circuit.readers[signal], key=lambda reader: (circuit.ranks[reader], reader))
        total = self.as_sum(signal)
        joined = {reader: self.joined(circuit.gates[reader], signal, total) for reader in readers}
        self.work_budget.spend(20 + 25 * len(readers))
        hard = [reader for reader, gate in joined.items() if not (gate and self.limits.allow(gate.needs))]
        if hard and (not refits or len(hard) > _MOST_REFITS):
            return False
        former = [source for reader in readers for source in circuit.gates[reader].weights]

        def rewrite() -> bool:
            done = []
            for reader, gate in joined.items():
                if gate and reader not in hard:
                    circuit.replace(reader, gate)
                    done.append(reader)
            for turn, reader in enumerate(hard):
                gate = self.refitted(reader, [signal], circuit.latest_source(reader), done) or joined[reader]
                if gate and self.limits.allow(gate.needs):
                    circuit.replace(reader, gate)
                    done.append(reader)
                elif turn == 0 and 1 < len(hard) <= 3:
                    hard.append(reader)  # It may do better when it can read the others.
                else:
                    self._blocked[signal] = gate.needs if gate else _NEVER
                    return False
            return True

        if not circuit.attempt(rewrite):
            return False
        self._changed(readers, former)
        return True

    def as_sum(self, signal: int) -> tuple[Gate, int] | None:
        """If a gate's sum takes only two values, the gate is that sum less the lower, over their difference."""
        gate = self.circuit.gates[signal]
        if len(gate.weights) <= 1 or self._no_sums.get(signal) is gate:
            return None
        self._no_sums[signal] = gate
        window = Window(self.circuit, [signal], room=1)
        self.work_budget.spend(60)
        if not window.fits or window.leaves.keys() >= gate.weights.keys():
            window = Window(self.circuit, [signal], room=_ROOM)
            if not window.fits or window.leaves.keys() >= gate.weights.keys():
                return None
        self.work_budget.spend(window.work)
        sums = window.sums(gate, window.values)
        low, high = int(sums.min()), int(sums.max())
        if not low <= -gate.bias < high or ((sums != low) & (sums != high)).any():
            return None
        del self._no_sums[signal]
        return Gate(gate.weights, -low), high - low

    def joined(self, reader: Gate, signal: int, total: tuple[Gate, int] | None) -> Gate | None:
        """A reader's gate that has taken in one of its sources."""
        if total:
            return reader.substituted(signal, *total)
        return reader.collapsed(signal, self.circuit.gates[signal])

    def refitted(self, signal: int, without: Sequence[int], latest: float, beside: Sequence[int] = ()) -> Gate | None:
        """Another gate for a signal, which reads none of `without` and nothing of a rank above `latest`."""
        circuit, chance = self.circuit, self._chance if self._is_random else None
        room = _ROOM + 1 + int(5 * chance.random()) if chance else _ROOM
        window = Window(circuit, [signal, *without], beside, room, chance)
        self.work_budget.spend(100 + 8 * len(window.index))
        if not window.fits:
            return None
        window.add_divisors()
        self.work_budget.spend(2 * window.work)
        barred = window.dependants(signal).union(without)
        sources = [each for each in window.index if each not in barred and circuit.ranks[each] <= latest]
        old, values = circuit.gates[signal], window.values
        margins = window.sums(old, values) + (old.bias - 0.5)
        rows, cares = _shuffled(len(margins)), window.cares(signal)
        rows = rows if cares is None else rows[cares[rows]]
        sample = rows[:_SAMPLE]
        first = sample[np.argsort(abs(margins[sample]), kind="stable")[: 8 + 2 * len(sources)]]
        costs = [self._cost(source, signal) for source in sources]
        found = self._fitter.fit(values[[window.index[s] for s in sources]], margins > 0, rows, first, costs)
        return found and Gate({sources[index]: weight for index, weight in found.weights.items()}, found.bias)

    def _cost(self, source: int, reader: int) -> float:
        """Of each unit of weight. A gate that few others read may yet be removed, so it costs more."""
        circuit, cost = self.circuit, 1.0
        if source in circuit.gates and source not in circuit.kept:
            others = len(circuit.readers[source]) - (reader in circuit.readers[source])
            cost += 1 / (0.25 + others)
        return cost * (1 + 3 * self._chance.random() * self._chance.random()) if self._is_random else cost
