"""Step units under construction. A network is a choice of output signals, and all that they read."""

import math
from collections.abc import Iterable, Sequence

from perceptron_spec.base.numbers import Number
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.synth.limits import Limits


class Netlist:
    """Signals are the flat inputs, then the gates. A gate is 1 where its form is above 0, and reads earlier signals.

    Gates are only ever added, so a network that has been found stays valid whatever is tried next.
    """

    def __init__(self, input_count: int) -> None:
        self.input_count = input_count
        self.gates: dict[int, LinearForm] = {}
        self._known: dict[object, int] = {}

    def add(self, form: LinearForm) -> int:
        form = form.whole()
        signal = self._known.setdefault((*form.weights.items(), form.bias), self.input_count + len(self.gates))
        self.gates.setdefault(signal, form)
        return signal

    def cone(self, signals: Iterable[int]) -> list[int]:
        """The gates among these signals and all that feed them, ascending."""
        found: set[int] = set()
        waiting = set(signals)
        while waiting:
            signal = waiting.pop()
            if signal >= self.input_count and signal not in found:
                found.add(signal)
                waiting.update(self.gates[signal].weights)
        return sorted(found)

    def support(self, signal: int) -> set[int]:
        """The inputs that feed a gate."""
        sources = (source for gate in self.cone([signal]) for source in self.gates[gate].weights)
        return {source for source in sources if source < self.input_count}

    def size(self, outputs: Sequence[int]) -> int:
        """How many units a network has, with one of its own for each output."""
        return len(self.cone(outputs)) + len(outputs) - len(set(outputs))

    def depth(self, outputs: Sequence[int]) -> int:
        levels: dict[int, int] = {}
        for gate in self.cone(outputs):
            levels[gate] = 1 + max((levels.get(source, 0) for source in self.gates[gate].weights), default=0)
        return max(levels.values(), default=0)

    def needs(self, outputs: Sequence[int]) -> Limits:
        each = [
            [abs(int(weight)) for weight in self.gates[gate].weights.values()] or [0] for gate in self.cone(outputs)
        ]
        weight = max((max(weights) // (math.gcd(*weights) or 1) for weights in each), default=0)
        return Limits(max((len(weights) for weights in each if any(weights)), default=0), weight, self.depth(outputs))

    def rewired(self, outputs: Sequence[int], old: int, new: int) -> dict[int, int]:
        """What each gate that depends on `old` becomes, when a network reads `new` instead."""
        moved = {old: new}
        for gate in self.cone(outputs):
            form = self.gates[gate]
            if gate > old and not moved.keys().isdisjoint(form.weights):
                weights: dict[int, Number] = {}
                for source, weight in form.weights.items():
                    source = moved.get(source, source)
                    weights[source] = weights.get(source, 0) + weight
                moved[gate] = self.add(LinearForm(weights, form.bias))
        return moved
