"""A circuit of threshold gates that is changed in place."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from perceptron_spec.synth.limits import Limits
from perceptron_spec.synth.mapping.gate import Gate

_RANK_SPACING = 64
_LONGEST_SEARCH = 60


class Circuit:
    """Signals below `len(arrivals)` are inputs, each ready at that level. Every output is a gate.

    A gate's rank is above those of its sources. Under a depth limit it bounds the gate's level, and its height bounds
    the gates that follow it on any path. Otherwise ranks are spaced out, so that a new wire moves few of them.
    """

    def __init__(self, arrivals: Sequence[int], gates: Mapping[int, Gate], outputs: Sequence[int]) -> None:
        self.arrivals, self.outputs, self.kept = arrivals, outputs, frozenset(outputs)
        self.gates = dict(gates)
        self.gates = {signal: gates[signal] for signal in self.in_order()}
        self.readers: defaultdict[int, set[int]] = defaultdict(set)
        for signal, gate in self.gates.items():
            for source in gate.weights:
                self.readers[source].add(signal)
        self._next = max(self.gates, default=len(arrivals)) + 1
        self.ranks: dict[int, int] = {}
        self.heights: dict[int, int] = {}
        self.deepest = math.inf
        self._journal: list[tuple[int, Gate | None]] | None = None

    def copy(self) -> "Circuit":
        return Circuit(self.arrivals, self.gates, self.outputs)

    def in_order(self) -> list[int]:
        """The gates that the outputs need, each after its sources."""
        order, seen = [], set()
        stack = list(reversed(self.outputs))
        while stack:
            signal = stack.pop()
            if signal < 0:
                order.append(~signal)
            elif signal not in seen and signal in self.gates:
                seen.add(signal)
                stack += ~signal, *self.gates[signal].weights
        return order

    def levels(self) -> dict[int, int]:
        """The inputs first, and each gate after its sources."""
        levels = dict(enumerate(self.arrivals))
        for signal in self.in_order():
            levels[signal] = 1 + max(map(levels.__getitem__, self.gates[signal].weights), default=0)
        return levels

    @property
    def size(self) -> int:
        return len(self.gates)

    @property
    def needs(self) -> Limits:
        each, levels = [gate.needs for gate in self.gates.values()], self.levels()
        return Limits(max(n.fan_in for n in each), max(n.weight for n in each), max(map(levels.__getitem__, self.kept)))

    def rank(self, deepest: float) -> None:
        """Work out ranks and heights afresh, for changes that are to keep this depth."""
        self.deepest, self.ranks = deepest, self.levels()
        if deepest == math.inf:
            self.ranks = {signal: level * _RANK_SPACING for signal, level in self.ranks.items()}
            return
        heights = self.heights = {}
        for signal in reversed(self.ranks):
            heights[signal] = 1 + max(map(heights.__getitem__, self.readers[signal]), default=-1)

    def latest_source(self, signal: int) -> float:
        """The highest rank that a source of this gate may have."""
        return self.deepest if self.deepest == math.inf else self.deepest - self.heights[signal] - 1

    def may_depend(self, signal: int, on: int) -> bool:
        """False only if it is certain that no path leads from `on` to the signal."""
        floor, waiting, seen = self.ranks[on], [signal], {signal}
        while waiting:
            signal = waiting.pop()
            if signal == on or len(seen) > _LONGEST_SEARCH:
                return True
            if self.ranks[signal] > floor and signal in self.gates:
                new = self.gates[signal].weights.keys() - seen
                seen |= new
                waiting += new
        return False

    def add(self, gate: Gate) -> int:
        signal, self._next = self._next, self._next + 1
        self.ranks[signal], self.heights[signal] = 1, 0
        self.replace(signal, gate)
        return signal

    def with_steps(self, steps: Sequence[tuple[Gate, int]], rest: Gate) -> tuple[Gate, list[int]]:
        """Add what `Gate.steps` found. Gives the gate that reads the new signals, and those."""
        terms = [(self.add(step), weight) for step, weight in steps]
        return Gate.of([*rest.weights.items(), *terms], rest.bias), [signal for signal, _ in terms]

    def replace(self, signal: int, gate: Gate) -> None:
        """Sources that lose their last reader stay, until `drop_unread`."""
        self._wire(signal, gate)
        ranks, heights = self.ranks, self.heights
        rising = [(signal, 1 + max(map(ranks.__getitem__, gate.weights), default=0))]
        while rising:
            each, rank = rising.pop()
            if rank > ranks[each]:
                ranks[each] = rank
                rising += [(reader, rank + 1) for reader in self.readers[each]]
        rising = [(source, heights[signal] + 1) for source in gate.weights] if self.deepest < math.inf else []
        while rising:
            each, height = rising.pop()
            if each in self.gates and height > heights[each]:
                heights[each] = height
                rising += [(source, height + 1) for source in self.gates[each].weights]

    def _wire(self, signal: int, gate: Gate | None) -> None:
        old = self.gates.get(signal)
        if self._journal is not None:
            self._journal.append((signal, old))
        for source in old.weights if old else ():
            self.readers[source].discard(signal)
        if gate is None:
            del self.gates[signal]
            return
        self.gates[signal] = gate
        for source in gate.weights:
            self.readers[source].add(signal)

    def attempt(self, change: Callable[[], bool]) -> bool:
        """Make a change, and undo it if it says False or is cut short."""
        outer, is_kept = self._journal, False
        journal = self._journal = []
        try:
            is_kept = change()
        finally:
            self._journal = None
            for signal, gate in () if is_kept else reversed(journal):
                self.replace(signal, gate) if gate else self._wire(signal, None)
            self._journal = outer
            if is_kept and outer is not None:
                outer += journal
        return is_kept

    def drop_unread(self, signals: Iterable[int]) -> set[int]:
        """Remove those of these gates that nothing reads, and so on down. Gives every signal that was looked at."""
        waiting, seen = list(signals), set()
        while waiting:
            seen.add(signal := waiting.pop())
            if signal in self.gates and not self.readers[signal] and signal not in self.kept:
                waiting += self.gates[signal].weights
                self._wire(signal, None)
        return seen

    def take_over(self, output: int) -> None:
        """Give an output that is a buffer or an inverter the gate of its source, and that gate's other readers."""
        own = self.gates[output]
        source = min(own.weights, default=-1)
        if len(own.weights) != 1 or source not in self.gates:
            return
        self.replace(output, self.gates[source].negated() if own.bias else self.gates[source])
        if source not in self.kept:
            for reader in sorted(self.readers[source]):
                self.replace(
                    reader, self.gates[reader].substituted(source, Gate({output: own.weights[source]}, own.bias))
                )
            self.drop_unread([source])
