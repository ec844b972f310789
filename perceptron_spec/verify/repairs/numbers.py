"""One wrong weight or bias. Each value that fails leaves a wrong row, which suggests the next."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Location
from perceptron_spec.base.numbers import Number, format_number, short_number, simplest, size_of
from perceptron_spec.claims.evaluation import Replay
from perceptron_spec.claims.requirements import expected_on
from perceptron_spec.engines import reference
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Row
from perceptron_spec.model.units import Unit
from perceptron_spec.verify.repairs.repair import Refutation, Repair

_MOST_NUMBERS, _MOST_ROUNDS, _MOST_CHARACTERS = 200, 30, 8
_STEPS = [Fraction(1, 10**digits) for digits in range(5)]
_NUDGE = Fraction(1, 10**9)
_DECIMAL = re.compile(r"(?<![\w.])\d{1,8}(?:\.\d{1,8})?(?![\w.])")


class _Slot(NamedTuple):
    """One number as it is written: of one unit, or of each unit of a repeated entry."""

    signals: tuple[int, ...]
    place: int | None
    """Among the unit's weights; None for its bias."""
    value: Number


def number_repairs(refutation: Refutation) -> Iterator[Repair]:
    """Each number with its other sign; then the numbers take turns to try values that the wrong rows suggest."""
    network = refutation.network
    if not refutation.fixes_a_real_function or len(network.units.sources) + network.units.size > _MOST_NUMBERS:
        return
    numbers, slots = _Numbers(refutation), _slots(network)
    for slot in slots:
        if slot.value and numbers.mends_known_rows(slot, -slot.value):
            yield numbers.repair(slot, -slot.value)
    tried = {slot: {slot.value, -slot.value} for slot in slots}
    for _ in range(_MOST_ROUNDS):
        for slot in list(tried):
            for value in numbers.candidates(slot):
                if value not in tried[slot]:
                    tried[slot].add(value)
                    if numbers.mends_known_rows(slot, value):
                        yield numbers.repair(slot, value)
                        break
            else:
                del tried[slot]


def _slots(network: Network) -> list[_Slot]:
    """Biases first. A used spec's numbers are not this file's to change."""
    groups: dict[tuple[Location, int | None, Number], list[int]] = {}
    for signal in network.unit_signals:
        if network.part(signal)[0].kind not in ("use", "argmax"):
            _, weights, bias, _ = network.unit(signal)
            for place, value in [(None, bias), *enumerate(weights)]:
                groups.setdefault((network.location(signal), place, value), []).append(signal)
    slots = [_Slot(tuple(signals), place, value) for (_, place, value), signals in groups.items()]
    slots += [slot._replace(signals=(each,)) for slot in slots if len(slot.signals) > 1 for each in slot.signals]
    return sorted(slots, key=lambda slot: (slot.place is not None, not slot.value))


class _Numbers:
    def __init__(self, refutation: Refutation) -> None:
        self.refutation, self.network, self.goal = refutation, refutation.network, refutation.goal
        claims = refutation.claims
        texts = " ".join(each.text for each in (*claims.expect.values(), *claims.properties, *claims.lets.values()))
        sizes = dict.fromkeys([*map(Fraction, _DECIMAL.findall(texts)), *claims.params.values(), 0, 1])
        self.written = [simplest(Fraction(sign * size)) for size in sizes for sign in (1, -1)]
        self.units = {signal: self.network.unit(signal) for signal in self.network.unit_signals}
        self._wanted: dict[Row, tuple[Replay, dict[int, Number]]] = {}

    def _known(self, row: Row) -> tuple[Replay, dict[int, Number]]:
        """The row on the network as it stands, and the value that `expect` wants of each output's signal."""
        if row not in self._wanted:
            replay, signals = Replay(self.goal.network, row), self.network.output_signals
            wanted = {signals[output]: each.value for output, each in expected_on(self.goal, replay).items()}
            self._wanted[row] = replay, wanted
        return self._wanted[row]

    def _changed(self, slot: _Slot, value: Number) -> dict[int, Unit]:
        def changed(unit: Unit) -> Unit:
            if slot.place is None:
                return unit._replace(bias=value)
            return unit._replace(weights=[value if at == slot.place else own for at, own in enumerate(unit.weights)])

        return {signal: changed(self.units[signal]) for signal in slot.signals}

    def _values(self, slot: _Slot, value: Number, row: Row) -> dict[int, Number]:
        return reference.evaluate(self.network.with_units(self._changed(slot, value)), row).values

    def mends_known_rows(self, slot: _Slot, value: Number) -> bool:
        """A quick screen, which spares binding the claims to each changed network."""
        check_deadline()
        for row in self.refutation.known_rows:
            (replay, wanted), values = self._known(row), self._values(slot, value, row)
            if any(values[signal] != each for signal, each in wanted.items()):
                return False
            is_same = all(values[signal] == replay.evaluation.values[signal] for signal in slot.signals)
            if is_same and row in self.refutation.rows:
                return False
        return True

    def candidates(self, slot: _Slot) -> list[Number]:
        """The claims' own numbers, and short ones at which a known row comes right or a unit turns over."""
        solved = [value for row in self.refutation.known_rows for value in self._solutions(slot, row)]
        turns = [value for row in self.refutation.known_rows for value in self._turning_points(slot, row)]
        beside = [(math.floor(turn / step) + shift) * step for turn in turns for step in _STEPS for shift in (0, 1, -1)]
        found = dict.fromkeys(simplest(Fraction(value)) for value in [*solved, *turns, *beside])
        short = [value for value in found if len(format_number(value)) <= _MOST_CHARACTERS]
        return [*self.written, *sorted(short, key=lambda value: (value.denominator, size_of(value - slot.value)))]

    def _solutions(self, slot: _Slot, row: Row) -> Iterator[Number]:
        """Where a wrong output would reach its expected value, if it kept the slope that it has in this number."""
        replay, wanted = self._known(row)
        before, after = replay.evaluation.values, self._values(slot, slot.value + _NUDGE, row)
        for signal, value in wanted.items():
            if after[signal] != before[signal] != value and not self.network.is_discrete(signal):
                yield slot.value + _NUDGE * (value - before[signal]) / (after[signal] - before[signal])

    def _turning_points(self, slot: _Slot, row: Row) -> Iterator[Number]:
        """The value at which the unit's sum is 0 on the row."""
        evaluation, unit = self._known(row)[0].evaluation, self.units[slot.signals[0]]
        factor = 1 if slot.place is None else evaluation.values[unit.sources[slot.place]]
        if factor and unit.activation.least is not None:
            yield slot.value - Fraction(evaluation.sums[slot.signals[0]]) / factor

    def repair(self, slot: _Slot, value: Number) -> Repair:
        network, first = self.network, slot.signals[0]
        owner = f"'{network.name(first)}'" + (" and the rest of its entry" if len(slot.signals) > 1 else "")
        change = f"{short_number(value)} in place of {short_number(slot.value)}"
        if slot.place is None:
            number, change = f"the bias of {owner}", f"a bias of {change}"
            change += f" (a threshold of {short_number(-value)})" if value else ""
        else:
            number = f"the weight on '{network.name(self.units[first].sources[slot.place])}' in {owner}"
        suspicion = f"{number} may {'have the wrong sign' if value == -slot.value else 'be wrong'}"
        repaired = network.with_units(self._changed(slot, value))
        return Repair("wrong-number", suspicion, change, network.location(first), repaired, self.refutation.claims)
