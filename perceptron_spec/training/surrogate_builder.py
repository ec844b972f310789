"""From a network to its surrogate: which signals learning affects, and the scale of each."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.numbers import Number
from perceptron_spec.model.exact import Array, to_float
from perceptron_spec.model.network import Network
from perceptron_spec.training.surrogate import Surrogate, SurrogateStage

_MOST_STAGE_UNITS = 256
"""A stage is a dense matrix, so a wide level of small gates is split."""
_FIXED_BIAS_SIZE = 3.0
_FIXED_STEP_SHARPNESS = 1.5


class Scale(NamedTuple):
    """A signal's values lie around `centre`, about `spread` from it."""

    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, values: Array) -> "Scale":
        largest = float(abs(values).max(initial=0))
        if not largest:
            return cls()
        centre, spread = float((values / largest).mean()), float((values / largest).std())
        return cls(centre * largest, (spread if spread > 1e-14 else 1) * largest)


def as_float(value: Number) -> float:
    return to_float(value.numerator, value.denominator)


def affected_by(network: Network, learners: Mapping[int, bool]) -> set[int]:
    """The units that learn, and all that they feed."""
    affected = set(learners)
    for signal in range(min(learners), network.signal_count):
        if signal not in affected and not affected.isdisjoint(network.unit(signal).sources):
            affected.add(signal)
    return affected


class SurrogateBuilder:
    def __init__(self, network: Network, learns_bias: Mapping[int, bool], affected: set[int], wanted: Sequence[int]):
        self._network, self._learns_bias = network, learns_bias
        self._units = {signal: network.unit(signal) for signal in network.cone(wanted) if signal in affected}
        self.known = sorted({source for unit in self._units.values() for source in unit.sources} - affected)
        """The unaffected signals that the surrogate reads."""
        self._scales: dict[int, Scale] = {}
        self._continuous = {signal for signal in self.known if network.integers.real[signal]}

    def surrogate(self, known: Array, required: Mapping[int, Scale]) -> Surrogate:
        """`known` has sample values of those signals; `required` has the scale claimed of each linear output."""
        self._scales = {signal: Scale.of(column) for signal, column in zip(self.known, known.T, strict=True)}
        required = self._passed_back(required)

        def kind(signal: int) -> tuple[int, int, int]:
            return self._network.levels[signal], self._units[signal].activation, self._learns_bias.get(signal, -1)

        stages: list[SurrogateStage] = []
        for _, group in groupby(sorted(self._units, key=kind), kind):
            signals = list(group)
            for start in range(0, len(signals), _MOST_STAGE_UNITS):
                stages.append(self._stage(signals[start : start + _MOST_STAGE_UNITS], stages, required))
        return Surrogate(stages)

    def _passed_back(self, required: Mapping[int, Scale]) -> dict[int, Scale]:
        """A fixed unit can give large or small values only if its sources do."""
        scales = dict(required)
        for signal, (sources, weights, bias, activation) in reversed(self._units.items()):
            size = math.hypot(*map(as_float, weights))
            if signal not in self._learns_bias and size and (signal in scales or (activation.is_threshold and bias)):
                centre, spread = scales.get(signal, (0, 0))
                for source in sources:
                    if source in self._units and not self._units[source].activation.is_threshold:
                        scales.setdefault(source, Scale(0, max(spread, abs(centre - as_float(bias))) / size))
        return scales

    def _stage(
        self, signals: list[int], earlier: list[SurrogateStage], required: Mapping[int, Scale]
    ) -> SurrogateStage:
        slot_of = {signal: slot for slot, signal in enumerate(s for stage in earlier for s in stage.signals)}
        read = {source for signal in signals for source in self._units[signal].sources}
        known, computed = sorted(read - slot_of.keys()), sorted(read & slot_of.keys())
        sources = known + computed
        column_of = {source: column for column, source in enumerate(sources)}
        centres, spreads = np.array([self._scales[source] for source in sources]).reshape(-1, 2).T
        if self._learns_bias.get(signals[0]) is False:
            # Centring a source would move the bias.
            centres, spreads = np.zeros(len(sources)), np.hypot(centres, spreads)
        fixed = np.zeros((len(signals), len(sources) + 1))
        learned = np.zeros(fixed.shape, dtype=bool)
        scales = []
        for row, signal in enumerate(signals):
            unit = self._units[signal]
            columns = [column_of[source] for source in unit.sources]
            if signal in self._learns_bias:
                learned[row, columns], learned[row, -1] = True, self._learns_bias[signal]
                scale, fixed[row, -1] = self._learning_sum(signal, required)
            else:
                scale, fixed[row, [*columns, -1]] = self._fixed_sum(signal)
            scales.append(scale)
            self._record_scale(signal, scale)
        first = earlier[-1].span.stop if earlier else 0
        return SurrogateStage(
            signals=signals,
            slots=slice(len(slot_of), len(slot_of) + len(signals)),
            activation=self._units[signals[0]].activation,
            sources=sources,
            known_columns=np.searchsorted(self.known, known),
            source_slots=np.array([slot_of[source] for source in computed], dtype=int),
            centres=centres,
            spreads=spreads,
            fixed=fixed,
            learned=learned,
            span=slice(first, first + int(learned.sum())),
            offsets=np.array([scale.centre for scale in scales]),
            gains=np.array([scale.spread for scale in scales]),
        )

    def _learning_sum(self, signal: int, required: Mapping[int, Scale]) -> tuple[Scale, float]:
        """The scale of the unit's sum, and its fixed bias on that scale."""
        unit, scale = self._units[signal], required.get(signal)
        if self._learns_bias[signal]:
            return scale or Scale(), 0.0
        bias = as_float(unit.bias)
        gain = math.hypot(scale.centre - bias, scale.spread) if scale else abs(bias) / _FIXED_BIAS_SIZE or 1.0
        return Scale(0, gain), bias / gain

    def _fixed_sum(self, signal: int) -> tuple[Scale, Array]:
        """The scale of the unit's sum, and its weights and bias on that scale."""
        sources, exact_weights, exact_bias, activation = self._units[signal]
        weights, bias = np.array([as_float(weight) for weight in exact_weights]), as_float(exact_bias)
        if activation.is_threshold and self._continuous.isdisjoint(sources):
            # Put the threshold midway between the sums on either side of it, so that a tie still has a direction.
            form, index = self._network.integers, signal - self._network.first_unit
            whole = form.weights[self._network.units.weight_indices(np.array([index]))].tolist()
            weights = np.array([to_float(w * form.scales[s], 1) for w, s in zip(whole, sources, strict=True)])
            bias = to_float(2 * int(form.biases[index]) - 1, 2)
        centres, spreads = np.array([self._scales[source] for source in sources]).T
        weights, bias = weights * spreads, bias + float(weights @ centres)
        size = math.hypot(*weights) or 1.0
        if not activation.is_threshold:
            return Scale(bias, size), np.append(weights / size, 0)
        gain = size / math.sqrt(len(sources)) / _FIXED_STEP_SHARPNESS
        return Scale(0, gain), np.append(weights, bias) / gain

    def _record_scale(self, signal: int, sum_scale: Scale) -> None:
        sources, _, _, activation = self._units[signal]
        if activation.is_threshold:
            low = activation.least or 0
            self._scales[signal] = Scale((1 + low) / 2, (1 - low) / 2)
            return
        self._scales[signal] = sum_scale
        if signal in self._learns_bias or not self._continuous.isdisjoint(sources):
            self._continuous.add(signal)
