"""The other tie rule: for one entry, for a whole file, or for some units alone."""

import heapq
import math
from collections.abc import Callable, Collection, Hashable, Iterator
from copy import copy
from fractions import Fraction
from functools import cache, cached_property
from itertools import combinations

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import listing
from perceptron_spec.base.numbers import Number, short_number
from perceptron_spec.claims.evaluation import Replay
from perceptron_spec.claims.requirements import is_wrong
from perceptron_spec.engines.reference import Evaluation
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.units import Unit
from perceptron_spec.verify.repairs.repair import Refutation, Repair

_MOST_SINGLE_UNITS, _MOST_COMBINED_UNITS = 500, 8
_AT_A_TIE = {Activation.STEP: 1, Activation.STEP_GE: 0, Activation.SIGN: -1}
"""What a unit would give for a sum of 0 under the other rule."""
_RULES = {
    Activation.STEP: "step needs more than 0",
    Activation.STEP_GE: "step_ge fires at 0",
    Activation.SIGN: "sign gives 1 at 0",
}


def tie_repairs(refutation: Refutation) -> Iterator[Repair]:
    ties = _Ties(refutation)
    tried: set[frozenset[int]] = set()
    for signals, scope in ties.groups():
        check_deadline()
        chosen = frozenset(signals)
        if chosen not in tried and ties.mends_known_rows(chosen):
            yield ties.repair(signals, scope)
        tried.add(chosen)


class _Ties:
    def __init__(self, refutation: Refutation) -> None:
        self.refutation, self.network = refutation, refutation.network
        self.unit = cache(refutation.goal.network.unit)
        activations = self.network.units.activations.tolist()
        self.activations = {
            signal: Activation(activation)
            for signal, activation in zip(self.network.unit_signals, activations, strict=True)
            if activation in _AT_A_TIE and not self.network.is_inside_argmax(signal)
        }
        self.tied = [
            {signal for signal in self.activations if replay.evaluation.sums[signal] == 0}
            for replay in refutation.replays
        ]

    def groups(self) -> Iterator[tuple[list[int], str]]:
        """Units to change together, and what to call them. The easiest edits come first."""
        if not any(self.tied):
            return
        network = self.network
        places = {signal: network.location(signal) for signal in self.activations}
        entries = self._grouped(places.__getitem__)
        for signals in reversed(entries):
            scope = f"in '{network.name(signals[0])}'"
            yield signals, scope if len(signals) == 1 else f"{scope} and the rest of its entry"
        for signals in self._grouped(lambda signal: places[signal].path):
            path = places[signals[0]].path
            scope = f"in every {self.activations[signals[0]]} unit"
            is_only_file = all(places[entry[0]].path == path for entry in entries)
            yield signals, scope if is_only_file else f"{scope} of {path}"
        for signals in self._grouped(lambda _: None):
            yield signals, f"in every {self.activations[signals[0]]} unit, those of used specs too"
        for signal in sorted(set.intersection(*self.tied), reverse=True)[:_MOST_SINGLE_UNITS]:
            yield [signal], f"in '{network.name(signal)}' alone"
        # A region of real inputs may be open on some sides and closed on others.
        if self.refutation.is_over_reals and len(self.activations) <= _MOST_COMBINED_UNITS:
            for alike in self._grouped(lambda _: None):
                for chosen in (each for size in range(2, len(alike)) for each in combinations(alike, size)):
                    yield list(chosen), "in " + listing(f"'{network.name(signal)}'" for signal in chosen)

    def _grouped(self, key: Callable[[int], Hashable]) -> list[list[int]]:
        groups: dict[Hashable, list[int]] = {}
        for signal, activation in self.activations.items():
            groups.setdefault((key(signal), activation), []).append(signal)
        return list(groups.values())

    def mends_known_rows(self, chosen: frozenset[int]) -> bool:
        refutation = self.refutation
        ties = [tied & chosen for tied in self.tied]
        if not refutation.must_mend_every_row:
            return any(ties)
        return all(ties) and not any(
            is_wrong(refutation.goal, self._replayed(replay, tied, chosen), wants)
            for replay, tied, wants in zip(refutation.replays, ties, refutation.listed, strict=True)
        )

    @cached_property
    def _readers(self) -> dict[int, list[int]]:
        network = self.network
        readers: dict[int, list[int]] = {}
        for source, unit in zip(network.units.sources.tolist(), network.units.readers.tolist(), strict=True):
            readers.setdefault(source, []).append(network.first_unit + unit)
        return readers

    def _replayed(self, replay: Replay, tied: Collection[int], chosen: Collection[int]) -> Replay:
        """The row with the chosen units under the other rule. Only what the change reaches is worked out again."""
        values, sums = dict(replay.evaluation.values), dict(replay.evaluation.sums)
        queue, queued = sorted(tied), set(tied)
        while queue:
            signal = heapq.heappop(queue)
            sources, weights, bias, activation = self.unit(signal)
            total = sum((weight * values[source] for source, weight in zip(sources, weights, strict=True)), bias)
            value = _AT_A_TIE[activation] if total == 0 and signal in chosen else activation.apply(total)
            if value != values[signal]:
                for reader in set(self._readers.get(signal, ())) - queued:
                    queued.add(reader)
                    heapq.heappush(queue, reader)
            values[signal], sums[signal] = value, total
        changed = copy(replay)
        changed.evaluation = Evaluation(values, sums)
        return changed

    def repair(self, signals: list[int], scope: str) -> Repair:
        network, activation = self.network, self.activations[signals[0]]
        units = {signal: self.unit(signal) for signal in signals}
        if activation is Activation.SIGN:
            nudge = min(map(self._nudge, units.values()))
            changed = {signal: unit._replace(bias=unit.bias - nudge) for signal, unit in units.items()}
            change = f"the bias lowered by {short_number(nudge)}"
        else:
            other = Activation.STEP_GE if activation is Activation.STEP else Activation.STEP
            changed = {signal: unit._replace(activation=other) for signal, unit in units.items()}
            change = f"'activation: {other}'"
        tied = sorted(next(filter(None, (each.intersection(signals) for each in self.tied))))
        names = listing((f"'{network.name(signal)}'" for signal in tied), 3)
        suspicion = f"the sum of {'each of ' * (len(tied) > 1)}{names} is exactly 0, and {_RULES[activation]}"
        location, claims = network.location(tied[0]), self.refutation.claims
        return Repair("tie-rule", suspicion, f"{change} {scope}", location, network.with_units(changed), claims)

    def _nudge(self, unit: Unit) -> Number:
        """A power of ten smaller than any sum but 0. No activation is a sign that gives -1 at 0, so this stands in."""
        scale = math.lcm(*(self.network.integers.scales[source] for source in unit.sources))
        grain = scale * math.lcm(unit.bias.denominator, *(weight.denominator for weight in unit.weights))
        return Fraction(1, 10 ** (math.floor(math.log10(grain)) + 1))
