"""The order in which circuits are searched.

A *ladder* loosens one limit a rung at a time, and each rung goes on from the circuits of the last. What is done on a
rung does not depend on where the climb will stop, so a looser limit meets every circuit that a tighter one does.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from perceptron_spec.base.progress import report_progress
from perceptron_spec.synth.limits import Limits
from perceptron_spec.synth.mapping.circuit import Circuit
from perceptron_spec.synth.mapping.cover import LEAVES, Cover
from perceptron_spec.synth.mapping.flattening import Flattener
from perceptron_spec.synth.mapping.gate import HEAVIEST
from perceptron_spec.synth.mapping.shrinking import Shrinker, P
from perceptron_spec.synth.work_budget import SECOND, WorkBudget

SMALL = 300
"""Up to so many gates in the graph, every ladder is climbed from its foot."""
_FAN_INS = (*range(2, 33), 40, 48, 64)
_WEIGHTS = (*range(1, 9), 10, 12, 16, 24, 32, 64, 128, 256)
_LOOSEST = Limits(_FAN_INS[-1], HEAVIEST)
_WIDEST_WANDER = 16
_WORK_PER_RUNG = 2 * SECOND
_ROUNDS_PER_RUNG = 6
_MOST_REFITTING = 30 * SECOND
_BEHIND = 1.25
"""A circuit with this many times the gates of the best is given up."""


class Ladders:
    def __init__(
        self,
        covers: Sequence[Cover],
        starts: Sequence[Circuit],
        least: int,
        work_budget: WorkBudget,
        offer: Callable[[Circuit], None],
    ) -> None:
        """No circuit has fewer than `least` gates. `offer` must not keep the circuit that it is given."""
        self._covers, self._starts, self._least = covers, starts, least
        self._work_budget, self._offer = work_budget, offer
        self._is_small = min((cover.size for cover in covers), default=math.inf) <= SMALL

    def run(self, limits: Limits, flat: Sequence[Circuit]) -> None:
        """`flat` are further starts, for the ladder of depths alone."""
        wide = Limits(min(limits.fan_in, _LOOSEST.fan_in), min(limits.weight, _LOOSEST.weight))
        is_free = limits.fan_in == limits.weight == math.inf
        if not self._is_small and limits.depth < math.inf:
            self._straight_to(wide._replace(depth=limits.depth), flat)
            return
        best = None
        if not self._is_small or limits.fan_in < math.inf or limits.weight == math.inf:
            foot = 2 if self._is_small else min(wide.fan_in, LEAVES)
            best = self._climb([wide._replace(fan_in=k) for k in _FAN_INS if foot <= k <= wide.fan_in], 1)
        if self._is_small and limits.fan_in == math.inf and (limits.depth == math.inf or not is_free):
            lightest = self._climb([wide._replace(weight=w) for w in _WEIGHTS if w <= wide.weight], 1 / 3)
            best = best or lightest
        if self._is_small and best and (is_free or best.needs.depth > limits.depth):
            self._every_depth(best, wide, flat, limits.depth)

    def _climb(self, rungs: Sequence[Limits], effort: float) -> Circuit | None:
        climbers: list[Shrinker] = []
        waiting, covered, idle = [(start, start.needs) for start in self._starts], None, 0
        refitting = self._work_budget.spent + _MOST_REFITTING
        for number, rung in enumerate(rungs):
            report_progress("mapping", number / len(rungs))
            fresh = [start.copy() for start, needs in waiting if rung.allow(needs)]
            waiting = [(start, needs) for start, needs in waiting if not rung.allow(needs)]
            if covered != (covered := (min(rung.fan_in, LEAVES), min(rung.weight, LEAVES - 1))):
                fresh += [cover.circuit(rung) for cover in self._covers]
            size = min((each.circuit.size for each in climbers), default=math.inf)
            climbers += [Shrinker(circuit, self._work_budget) for circuit in fresh]
            for climber in climbers:
                self._shrink(climber, rung, (refitting - self._work_budget.spent) if not self._is_small else math.inf)
            climbers.sort(key=lambda climber: climber.circuit.size)
            climbers = [each for each in climbers if each.circuit.size <= _BEHIND * climbers[0].circuit.size]
            if not climbers:
                continue
            best = climbers[0]
            is_due = rung.fan_in <= _WIDEST_WANDER or rung.fan_in == _LOOSEST.fan_in
            if is_due and (idle < 3 or best.circuit.size > 20) and (self._is_small or self._work_budget.spent < refitting):
                self._wander(best, effort)
            idle = idle + 1 if best.circuit.size == size else 0
            if best.circuit.size <= self._least:
                break
        return climbers[0].circuit if climbers else None

    def _shrink(self, shrinker: Shrinker, limits: Limits, refitting: float = math.inf) -> None:
        """The narrow gates come first, since each leaves more room for the next."""
        last = shrinker.limits.fan_in if shrinker.limits.fan_in < math.inf else 0
        size = shrinker.circuit.size if last else math.inf
        end = self._work_budget.spent + refitting
        try:
            for fan_in in [*(k for k in (4, 5, 6, 8, 11, 16) if last < k < limits.fan_in), limits.fan_in]:
                shrinker.hold_to(limits._replace(fan_in=fan_in))
                shrinker.shrink(refits=False)
                if self._work_budget.spent < end:
                    self._work_budget.within(end - self._work_budget.spent, shrinker.shrink)
        finally:
            if shrinker.circuit.size < size:
                self._offer(shrinker.circuit)

    def _wander(self, shrinker: Shrinker, effort: float) -> None:
        size = shrinker.circuit.size
        try:
            if size > self._least:
                rounds = round(_ROUNDS_PER_RUNG * effort)
                self._work_budget.within(_WORK_PER_RUNG * effort, partial(shrinker.wander, rounds))
        finally:
            if shrinker.circuit.size < size:
                self._offer(shrinker.circuit)

    def _flattened(self, circuit: Circuit, limits: Limits) -> Shrinker:
        """A copy, as near to the depth as it gets."""
        shrinker = Shrinker(circuit.copy(), self._work_budget)
        shrinker.hold_to(limits)
        self._work_budget.within(_MOST_REFITTING / 3, partial(Flattener(shrinker).flatten, limits.depth))
        return Shrinker(shrinker.circuit, self._work_budget)

    def _shallow_starts(self, limits: Limits, flat: Iterable[Circuit]) -> list[Circuit]:
        fitting = [each for each in (*self._starts, *flat) if limits.allow(each.needs._replace(depth=0))]
        return [*(cover.circuit(limits, by_depth=True) for cover in self._covers), *fitting]

    def _every_depth(self, best: Circuit, wide: Limits, flat: Sequence[Circuit], wanted: float) -> None:
        """Down from the smallest circuit as far as it flattens, and then up from the shallowest, to meet it."""
        sizes, circuit = {(top := best.needs.depth): best.size}, best
        while (depth := circuit.needs.depth) > 1:
            report_progress("flattening", 1 - depth / top)
            shrinker = self._flattened(circuit, wide._replace(depth=depth - 1 - depth // 10))
            if (reached := shrinker.circuit.needs.depth) >= depth:
                break
            self._shrink(shrinker, wide._replace(depth=reached))
            self._wander(shrinker, 1 / 3)
            circuit, sizes[reached] = shrinker.circuit, shrinker.circuit.size
        starts = [*(self._flattened(start, wide._replace(depth=1)).circuit for start in self._shallow_starts(wide, ()))]
        starts += [each.copy() for each in flat if wide.allow(each.needs)]
        if not starts:
            return
        shrinker = Shrinker(min(starts, key=lambda start: (start.needs.depth, start.size)), self._work_budget)
        foot = int(shrinker.circuit.needs.depth)
        for depth in range(foot, min(foot + 4, int(min(top, max(wanted, foot)))) + 1):
            self._shrink(shrinker, wide._replace(depth=depth))
            self._wander(shrinker, 1 / 2)

    def _straight_to(self, limits: Limits, flat: Sequence[Circuit]) -> None:
        starts = [*(cover.circuit(limits) for cover in self._covers), *self._shallow_starts(limits, flat)]
        found = [self._flattened(start, limits) for start in starts]
        best = min(found, key=lambda each: (max(each.circuit.needs.depth, limits.depth), each.circuit.size), default=None)
        if best:
            self._shrink(best, limits._replace(depth=max(best.circuit.needs.depth, limits.depth)), _MOST_REFITTING)
            self._wander(best, 2)
