"""Improving a network that is already right: fewer units, then smaller weights."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from perceptron_spec.base.numbers import Number, ratio
from perceptron_spec.model.exact import Array, multiplied
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.separability.separation import weighted_sums
from perceptron_spec.synth.gate_values import GateValues, Target, narrowed
from perceptron_spec.synth.weight_programs import fitted, smallest_weights

MOST_SOURCES = 200
_MOST_BRANCHED_SOURCES = 12
_NODES = 20

Offer = Callable[[list[int]], object]


class Pruner:
    """`bipolar` says which targets will be written as `sign` units, which fire at 0."""

    def __init__(self, gate_values: GateValues, targets: Sequence[Target], bipolar: Sequence[bool]) -> None:
        self.gate_values, self.netlist, self.targets, self.bipolar = gate_values, gate_values.netlist, targets, bipolar

    def _required(self, outputs: list[int], gate: int) -> tuple[Target, set[int]]:
        """A gate's values, with don't-cares on the rows where no output would notice a change; and its dependants."""
        form = self.netlist.gates[gate]
        opposite = ratio(math.floor(-form.bias * self.gate_values.denominator) + 1, self.gate_values.denominator)
        moved = self.netlist.rewired(outputs, gate, self.netlist.add(LinearForm((form * -1).weights, opposite)))
        work = 20 * len(outputs) + sum(60 + 5 * len(self.netlist.gates[each].weights) for each in moved)
        self.gate_values.work_budget.spend(work)
        cares = np.zeros(self.gate_values.row_count, dtype=bool)
        for output, target in zip(outputs, self.targets, strict=True):
            if output in moved:
                cares |= target.cares & (self.gate_values.columns([moved[output]])[:, 0] != target.fires)
        return Target(self.gate_values.columns([gate])[:, 0] == 1, cares), set(moved)

    def prune(self, outputs: list[int], offer: Offer) -> None:
        """Drop each hidden unit whose readers can manage with the other signals."""
        waiting = [gate for gate in self.netlist.cone(outputs) if gate not in outputs]
        while waiting:
            if found := self._without(outputs, waiting.pop(), waiting):
                outputs, waiting = found
                offer(outputs)

    def _without(self, outputs: list[int], gate: int, waiting: list[int]) -> tuple[list[int], list[int]] | None:
        netlist = self.netlist
        while gate in (cone := netlist.cone(outputs)):
            reader = next((other for other in reversed(cone) if gate in netlist.gates[other].weights), None)
            if reader is None:
                return None
            required, dependants = self._required(outputs, reader)
            others = [other for other in cone if other != gate and other not in dependants]
            task = self.gate_values.task(required, [*self.gate_values.inputs, *others[-MOST_SOURCES:]])
            halfspace = fitted(task.points, task.fires, self.gate_values.work_budget)
            if halfspace is None:
                return None
            moved = netlist.rewired(outputs, reader, netlist.add(task.form(halfspace)))
            outputs, waiting = ([moved.get(signal, signal) for signal in each] for each in (outputs, waiting))
        return outputs, waiting

    def minimise_weights(self, outputs: list[int], settled: set[int], offer: Offer) -> None:
        """Give each unit but the `settled` the smallest weights that it can have on its sources."""
        waiting = [gate for gate in self.netlist.cone(outputs) if gate not in settled]
        while waiting:
            gate = waiting.pop(0)
            form = self.netlist.gates[gate]
            if len(form.weights) > MOST_SOURCES or gate not in self.netlist.cone(outputs):
                continue
            is_bipolar = gate in outputs and self.bipolar[outputs.index(gate)]
            nodes = _NODES if len(form.weights) <= _MOST_BRANCHED_SOURCES else 0
            smaller, _ = self.with_least_weights(
                form, self._required(outputs, gate)[0], list(form.weights), nodes, is_bipolar
            )
            moved = self.netlist.rewired(outputs, gate, self.netlist.add(smaller))
            outputs, waiting = ([moved.get(signal, signal) for signal in each] for each in (outputs, waiting))
            offer(outputs)

    def with_least_weights(
        self, form: LinearForm, target: Target, sources: Sequence[int], nodes: int, is_bipolar: bool
    ) -> tuple[LinearForm, bool]:
        """A form that meets the target as this one does, and whether its weights are the least on these sources."""
        gate_values = self.gate_values
        points, fires, _ = gate_values.task(target, sources)
        if gate_values.denominator > 1 and sources:
            factors = [1 if source in gate_values.inputs else gate_values.denominator for source in sources]
            points = narrowed(np.column_stack(list(map(multiplied, points.T, factors))))
        common = math.gcd(*map(int, form.weights.values())) or 1
        known = [int(form.weights.get(source, 0)) // common for source in sources]
        weights, is_least = smallest_weights(points, fires, known, nodes, gate_values.work_budget)
        bias = _plainest_bias(weighted_sums(points, weights), fires, gate_values.denominator, is_bipolar)
        return LinearForm(dict(zip(sources, weights, strict=True)), bias), is_least


def _plainest_bias(sums: Array, fires: Array, denominator: int, is_bipolar: bool) -> Number:
    """The roundest bias that works, and if possible one that leaves no sum at exactly 0."""
    if fires.all() or not fires.any():
        return int(fires.any())
    # Every numerator from `low` to `high` works, and `high` alone makes a tie.
    low, high = 1 - int(sums[fires].min()), -int(sums[~fires].max())
    if low == high:
        return ratio(low, denominator)
    step = denominator
    while (first := -(-low // step) * step) >= high:
        step = step // 10 if step % 10 == 0 else 1
    chosen = min(max(first, 0), (high - 1) // step * step)
    # A sign unit is written with one numerator less, as it fires on a tie.
    return ratio(chosen + 1 if is_bipolar else chosen, denominator)
