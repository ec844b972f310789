"""A small part of a circuit, with the value of each of its signals on every row of its leaves."""

import math
import random
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

import numpy as np

from perceptron_spec.model.exact import Array
from perceptron_spec.synth.mapping.circuit import Circuit
from perceptron_spec.synth.mapping.gate import Gate

MOST_LEAVES = 14
_MOST_BELOW, _MOST_SIGNALS = 40, 64
_MOST_READERS = 40
"""Divisors are not looked for among the readers of a signal that has more."""


@cache
def _leaf_values(count: int) -> Array:
    values: Array = (np.arange(1 << count) >> np.arange(count)[:, None] & 1).astype(np.float32)
    return values


class Window:
    """The leaves are taken to be free, so what holds on all their rows holds in the circuit."""

    def __init__(
        self,
        circuit: Circuit,
        inner: Iterable[int],
        beside: Sequence[int] = (),
        room: int = 0,
        chance: random.Random | None = None,
    ) -> None:
        """It holds the gates `inner`, and those `beside` that fit. It grows towards the inputs, up to `room` leaves."""
        self._circuit, gates = circuit, circuit.gates
        self._inside = dict.fromkeys(inner)
        self.leaves = dict.fromkeys(s for each in self._inside for s in gates[each].weights if s not in self._inside)
        if room:
            self._grow(0, None)
        for signal in beside:
            if signal not in self._inside and len(self.leaves) + len(self._outside(signal)) <= MOST_LEAVES - 2:
                self._take_in(signal)
        self.fits = len(self.leaves) <= MOST_LEAVES
        if self.fits and room:
            self._grow(room, chance)
        self.index = {signal: row for row, signal in enumerate(self.leaves)}
        """The row of `values` for each signal. A gate comes after its sources."""
        if self.fits:
            for signal in sorted(self._inside, key=circuit.ranks.__getitem__):
                self.index[signal] = len(self.index)

    def _outside(self, signal: int) -> list[int]:
        return [s for s in self._circuit.gates[signal].weights if s not in self.leaves and s not in self._inside]

    def _take_in(self, signal: int) -> None:
        self.leaves.update(dict.fromkeys(self._outside(signal)))
        self.leaves.pop(signal, None)
        self._inside[signal] = None

    def _grow(self, room: int, chance: random.Random | None) -> None:
        """Open the leaf that brings the fewest new ones, which finds the paths that meet again."""
        gates, leaves, inside = self._circuit.gates, self.leaves, self._inside
        while len(inside) < _MOST_BELOW:
            best, cheapest, most = None, math.inf, max(room - len(leaves), 0) + 1
            for leaf in leaves:
                if leaf in gates:
                    new = len([s for s in gates[leaf].weights if s not in leaves and s not in inside])
                    if new <= most:
                        cost = new - 0.3 * (len(gates[leaf].weights) - new) - (2 * chance.random() if chance else 0)
                        if cost < cheapest:
                            best, cheapest = leaf, cost
            if best is None:
                return
            self._take_in(best)

    def add_divisors(self) -> None:
        """Take in the gates that read only what is here already."""
        gates, readers, index = self._circuit.gates, self._circuit.readers, self.index
        signals = list(index)
        for signal in signals:
            for reader in sorted(readers[signal]) if len(readers[signal]) <= _MOST_READERS else ():
                sources = gates[reader].weights.keys()
                if reader not in index and sources <= index.keys() and len(sources) > 1 and len(index) < _MOST_SIGNALS:
                    index[reader] = len(index)
                    signals.append(reader)

    @property
    def work(self) -> float:
        return len(self.index) * (12 + (1 << len(self.leaves)) / 150)

    @cached_property
    def values(self) -> Array:
        """Shape (signals, rows), in float32, which is exact here."""
        count = len(self.leaves)
        values = np.empty((len(self.index), 1 << count), dtype=np.float32)
        values[:count] = _leaf_values(count)
        for signal, row in list(self.index.items())[count:]:
            gate = self._circuit.gates[signal]
            np.greater(self.sums(gate, values), -gate.bias, out=values[row])
        return values

    def sums(self, gate: Gate, values: Array) -> Array:
        """Without the bias. BLAS is no faster at this size, and its threads stall on a busy machine."""
        weights = np.array(list(gate.weights.values()), dtype=np.float32)
        sums: Array = np.einsum("j,ji->i", weights, values.take([self.index[s] for s in gate.weights], axis=0))
        return sums

    def dependants(self, signal: int) -> set[int]:
        """The signal, and those here that may depend on it."""
        circuit, found = self._circuit, {signal}
        for other in self.index:
            if other in self.leaves:
                if circuit.ranks[other] > circuit.ranks[signal] and circuit.may_depend(other, signal):
                    found.add(other)
            elif not found.isdisjoint(circuit.gates[other].weights):
                found.add(other)
        return found

    def cares(self, signal: int) -> Array | None:
        """The rows on which a change of this gate might be seen outside the window; None for all."""
        circuit, index = self._circuit, self.index
        if signal in circuit.kept or len(circuit.readers[signal]) > _MOST_READERS:
            return None
        values, flipped, changed = self.values, self.values.copy(), {signal}
        flipped[index[signal]] = 1 - values[index[signal]]
        cares = np.zeros(values.shape[1], dtype=bool)
        for other, row in list(index.items())[index[signal] + 1 :]:
            gate = circuit.gates[other]
            if not changed.isdisjoint(gate.weights):
                changed.add(other)
                np.greater(self.sums(gate, flipped), -gate.bias, out=flipped[row])
                if other in circuit.kept:
                    cares |= flipped[row] != values[row]
        for reader in {reader for each in changed for reader in circuit.readers[each]} - changed:
            if cares.all():
                return None
            weights, bias = circuit.gates[reader]
            known = Gate({s: weight for s, weight in weights.items() if s in index}, 0)
            unknown = Gate({s: weight for s, weight in weights.items() if s not in index}, bias)
            one, two = self.sums(known, values), self.sums(known, flipped)
            cares |= (one != two) & (np.maximum(one, two) > -unknown.high) & (np.minimum(one, two) <= -unknown.low)
        return cares
