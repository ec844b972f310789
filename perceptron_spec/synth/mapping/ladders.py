"""The order in which circuits are searched.

A *ladder* loosens one limit a rung at a time, and each rung goes on from the circuits of the last. What is done on a
rung does not depend on where the climb will stop, so a looser limit meets every circuit that a tighter one does.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

from perceptron_spec.base.progress import report_progress
from perceptron_spec.synth.limits import Limits
from perceptron_spec.synth.mapping.circuit import Circuit
from perceptron_spec.synth.mapping.cover import LEAVES, Cover
from perceptron_spec.synth.mapping.flattening import Flattener
from perceptron_spec.synth.mapping.gate import HEAVIEST
from perceptron_spec.synth.mapping.shrinking import Shrinker
from perceptron_spec.synth.work_budget import SECOND, WorkBudget

SMALL = 300
"""Up to so many gates in the graph, every ladder is climbed from its foot."""
_LARGE = 2500
"""Past so many, none is: the search goes straight to the limits."""
_FAN_INS = (*range(2, 33), 40, 48, 64)
_WEIGHTS = (*range(1, 9), 10, 12, 16, 24, 32, 64, 128, 256)
_LOOSEST = Limits(_FAN_INS[-1], HEAVIEST)
_FRESH_STARTS = 8, 12
_WIDEST_WANDER = 16
_WORK_PER_RUNG = 1.6 * SECOND
_ROUNDS_PER_RUNG = 6
_MOST_REFITTING = 27 * SECOND
_BY_WEIGHT = 1 / 5
"""The effort on each rung of weights, beside that on a rung of fan-ins."""
_SHALLOW_RUNGS = 4
_PATIENCE = 4
"""After so many rungs with no gain, wandering waits for one."""
_BEHIND = 1.25
"""A circuit with this many times the gates of the best is given up."""


class Ladders:
    def __init__(
        self,
        covers: Sequence[Cover],
        starts: Sequence[Circuit],
        least_hidden: int,
        effort: float,
        work_budget: WorkBudget,
        offer: Callable[[Circuit], None],
    ) -> None:
        """No circuit has fewer hidden gates than `least_hidden`. `effort` scales the wandering."""
        self._covers, self._starts, self._least_hidden = covers, starts, least_hidden
        self._effort, self._work_budget, self._offer = effort, work_budget, offer
        self._size = min((cover.size for cover in covers), default=math.inf)

    def run(self, limits: Limits, flat: Sequence[Circuit]) -> None:
        """`flat` are further starts, for the ladder of depths alone."""
        wide = Limits(min(limits.fan_in, _LOOSEST.fan_in), min(limits.weight, _LOOSEST.weight))
        if self._size > (SMALL if limits.depth < math.inf else _LARGE):
            self._straight_to(wide._replace(depth=limits.depth), flat)
            return
        for cover in self._covers[:1] if limits.depth < math.inf else ():
            # The ladder of depths comes last, so this is there if the time runs out.
            self._offer(self._flattened(cover.circuit(wide, by_depth=True), wide._replace(depth=limits.depth)))
        foot = 2 if self._size <= SMALL else min(wide.fan_in, LEAVES)
        by_fan_in = [wide._replace(fan_in=fan_in) for fan_in in _FAN_INS if foot <= fan_in <= wide.fan_in]
        by_weight = [wide._replace(weight=weight) for weight in _WEIGHTS if weight <= wide.weight]
        if self._size > SMALL:
            self._climb(by_fan_in, 1)
        elif limits.fan_in == limits.weight == math.inf:
            best = self._climb(by_fan_in, 1)
            if best and not (self._is_least(best) and best.needs.depth <= limits.depth):
                self._every_depth(best, wide, flat)
                if limits.depth == math.inf:
                    self._climb(by_weight, _BY_WEIGHT)
        else:
            effort = 1 if limits.depth == math.inf else 1 / 3
            best = self._climb(by_fan_in, effort) if limits.fan_in < math.inf else self._climb(by_weight, _BY_WEIGHT)
            if best and best.needs.depth > limits.depth:
                self._every_depth(best, wide, flat)

    def _climb(self, rungs: Sequence[Limits], effort: float) -> Circuit | None:
        """Every circuit that is not far behind is shrunk on each rung, and the smallest wanders."""
        climbers: list[Shrinker] = []
        waiting, covered, idle = [(start, start.needs) for start in self._starts], None, 0
        for number, rung in enumerate(rungs):
            report_progress("mapping", number / len(rungs))
            fresh = [start.copy() for start, needs in waiting if rung.allow(needs)]
            waiting = [(start, needs) for start, needs in waiting if not rung.allow(needs)]
            # Looser limits change no cover, but a fresh start now and then can overtake the climbers.
            cut = min(rung.fan_in, LEAVES), min(rung.weight, LEAVES - 1)
            if cut != covered or (self._size <= SMALL and rung.fan_in in _FRESH_STARTS):
                fresh, covered = [*fresh, *(cover.circuit(rung) for cover in self._covers)], cut
            size = min((each.circuit.size for each in climbers), default=math.inf)
            climbers += [Shrinker(circuit, self._work_budget) for circuit in fresh]
            for climber in climbers:
                self._shrink(climber, rung, _MOST_REFITTING / 2)
            climbers.sort(key=lambda climber: climber.circuit.size)
            climbers = [each for each in climbers if each.circuit.size <= _BEHIND * climbers[0].circuit.size]
            if climbers:
                best = climbers[0].circuit
                if idle < _PATIENCE and (rung.fan_in <= _WIDEST_WANDER or rung.fan_in == _LOOSEST.fan_in):
                    self._wander(climbers[0], effort)
                idle = idle + 1 if best.size == size else 0
                if self._is_least(best):
                    break
        return climbers[0].circuit if climbers else None

    def _is_least(self, circuit: Circuit) -> bool:
        return circuit.size <= len(circuit.kept) + self._least_hidden

    def _shrink(self, shrinker: Shrinker, limits: Limits, refitting: float = _MOST_REFITTING) -> None:
        """Narrow gates come first and leave room for more, unless a depth is kept: they would use up its slack."""
        is_new = shrinker.limits == Limits()
        last, size = (0, math.inf) if is_new else (shrinker.limits.fan_in, shrinker.circuit.size)
        fan_ins = [
            *(k for k in (4, 5, 6, 8, 11, 16, 32) if last < k < limits.fan_in and limits.depth == math.inf),
            limits.fan_in,
        ]
        refitted = {4, 8, 16, limits.fan_in}.intersection(fan_ins)
        try:
            for fan_in in fan_ins:
                shrinker.hold_to(limits._replace(fan_in=fan_in))
                shrinker.shrink(refits=False)
                if fan_in in refitted:
                    self._work_budget.within(refitting / len(refitted), shrinker.shrink)
        finally:
            if shrinker.circuit.size < size:
                self._offer(shrinker.circuit)

    def _wander(self, shrinker: Shrinker, effort: float) -> None:
        size, effort = shrinker.circuit.size, effort * self._effort
        try:
            if not self._is_least(shrinker.circuit):
                rounds = math.ceil(_ROUNDS_PER_RUNG * effort)
                self._work_budget.within(_WORK_PER_RUNG * effort, partial(shrinker.wander, rounds))
        finally:
            if shrinker.circuit.size < size:
                self._offer(shrinker.circuit)

    def _flattened(self, circuit: Circuit, limits: Limits) -> Circuit:
        """A copy, as near to the depth as it gets."""
        shrinker = Shrinker(circuit.copy(), self._work_budget)
        shrinker.hold_to(limits)
        self._work_budget.within(_MOST_REFITTING / 4, partial(Flattener(shrinker).flatten, limits.depth))
        return shrinker.circuit

    def _recovered(self, circuit: Circuit, limits: Limits, effort: float) -> Circuit:
        """Shrink a circuit within the depth, or within its own if that is more."""
        shrinker = Shrinker(circuit, self._work_budget)
        self._shrink(shrinker, limits._replace(depth=max(circuit.needs.depth, limits.depth)))
        self._wander(shrinker, effort)
        return circuit

    def _every_depth(self, circuit: Circuit, wide: Limits, flat: Sequence[Circuit]) -> None:
        """Down from the smallest circuit as far as it flattens, and up from each of the shallowest."""
        top = circuit.needs.depth
        while (depth := circuit.needs.depth) > 1:
            report_progress("flattening", 1 - depth / top)
            lower = wide._replace(depth=depth - 1 - depth // 8)
            if (circuit := self._flattened(circuit, lower)).needs.depth >= depth:
                break
            self._recovered(circuit, lower, 1 / 6)
        starts = [cover.circuit(wide, by_depth=True) for cover in self._covers[:1]]
        shallowest = [self._flattened(start, wide._replace(depth=1)) for start in starts]
        shallowest += [each.copy() for each in (*self._starts, *flat) if wide.allow(each.needs)]
        if not shallowest:
            return
        # A circuit that is shrunk at a narrower fan-in is small, and still has room to flatten.
        for cover in self._covers[:1]:
            narrow = wide._replace(fan_in=min(wide.fan_in, max(wide.fan_in // 2, LEAVES), 2 * LEAVES))
            starts.append(cover.circuit(narrow))
            self._shrink(Shrinker(starts[-1], self._work_budget), narrow)
        circuit = min(shallowest, key=lambda start: (start.needs.depth, start.size))
        foot = int(circuit.needs.depth)
        for depth in range(foot, min(foot + _SHALLOW_RUNGS, int(top) + 1)):
            rung = wide._replace(depth=depth)
            fresh = [each for start in starts if (each := self._flattened(start, rung)).needs.depth <= depth]
            circuit = min((self._recovered(each, rung, 0) for each in (circuit, *fresh)), key=lambda each: each.size)
            self._recovered(circuit, rung, 1 / 2)

    def _straight_to(self, limits: Limits, flat: Sequence[Circuit]) -> None:
        """From the smallest start that reaches the depth. Failing that, a smaller circuit may flatten further."""
        report_progress("mapping", 0)
        starts = [each for each in (*self._starts, *flat) if limits.allow(each.needs._replace(depth=0))]
        starts += [cover.circuit(limits) for cover in self._covers]
        if limits.depth < math.inf:
            starts += [cover.circuit(limits, by_depth=True) for cover in self._covers]
        nearest = math.inf
        while starts:
            found = [self._flattened(start, limits) for start in starts]
            best = min(found, key=lambda each: (max(each.needs.depth, limits.depth), each.size))
            if (depth := best.needs.depth) >= nearest:
                return
            self._recovered(best, limits, 2)
            starts, nearest = [best] if depth > limits.depth else [], depth
