"""Finding counters: threshold units that together give the binary digits of one weighted sum.

Lowered one by one, each digit would take the sum apart anew. As digits, they share one tree of plain adders.
"""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.model.exact import Array
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import BIPOLAR

_FULL_ADDER, _MOST_TABULATED = 3, 1024
"""Greatest counts. A full adder is already lowered well."""


class Count(NamedTuple):
    """`(weights . sources - least) / stride`, which is a whole number from 0 to `greatest`."""

    sources: tuple[int, ...]
    weights: tuple[int, ...]
    least: int
    stride: int
    greatest: int


class Digit(NamedTuple):
    of: Count
    bit: int
    is_negated: bool


class _Function(NamedTuple):
    """A unit that fires when `slope * count + offset`, plus a gain for each other such unit that fires, is above 0."""

    of: Count
    slope: int
    offset: int
    gains: Mapping[int, int]


def counter_digits(network: Network, signals: Iterable[int]) -> dict[int, Digit]:
    """Among these units, given in ascending order. A count is a counter's if some digit of it reads other units."""
    units, finder = network.units, _Finder(network)
    is_threshold = units.where(lambda activation: activation.is_threshold)
    # Most circuits have only gates and full adders, whose sums are a + b + c - 2 * carry. Those need no look.
    sizes = network.integers.magnitudes - np.maximum(abs(network.integers.biases), 1).clip(max=2**53).astype(float)
    is_wide = is_threshold & (sizes > _FULL_ADDER) & ((units.fan_ins != 4) | (sizes != 5))
    if not is_wide.any():
        return {}
    reads_wide = np.zeros_like(is_wide)
    reads_wide[units.readers[np.append(np.zeros(network.first_unit, bool), is_wide)[units.sources]]] = True
    may_count = (is_wide | (is_threshold & reads_wide)).tolist()
    for signal in signals:
        if may_count[signal - network.first_unit]:
            check_deadline()
            finder.add(signal)
    return finder.digits()


class _Finder:
    def __init__(self, network: Network) -> None:
        self._network, self._form = network, network.integers
        self._functions: dict[int, _Function] = {}
        self._counts: dict[tuple[tuple[int, ...], tuple[int, ...]], Count] = {}

    def add(self, signal: int) -> None:
        form, units, unit = self._form, self._network.units, signal - self._network.first_unit
        span, functions = slice(*units.starts[unit : unit + 2].tolist()), self._functions
        pairs = zip(units.sources[span].tolist(), form.weights[span].tolist(), strict=True)
        weights, bias = {source: weight for source, weight in sorted(pairs) if weight}, int(form.biases[unit])
        read: dict[int, list[int]] = {}
        for source in filter(functions.__contains__, weights):
            read.setdefault(id(functions[source].of), []).append(source)
        for others in read.values():
            count = functions[others[0]].of
            if len(weights) - len(others) in (0, len(count.sources)):
                rest = {source: weights[source] for source in weights.keys() - others}
                factor = rest.get(count.sources[0], 0) // count.weights[0]
                if not rest or rest == {s: factor * w for s, w in zip(count.sources, count.weights, strict=True)}:
                    gains = {other: weights[other] * (1 - form.lows[other]) for other in others}
                    bias += factor * count.least + sum(weights[other] * form.lows[other] for other in others)
                    functions[signal] = _Function(count, factor * count.stride, bias, gains)
                    return
        if weights:
            factor = math.gcd(*weights.values()) * (1 if next(iter(weights.values())) > 0 else -1)
            count = self._count(tuple(weights), tuple(weight // factor for weight in weights.values()))
            if count.greatest > _FULL_ADDER:
                functions[signal] = _Function(count, factor * count.stride, bias + factor * count.least, {})

    def _count(self, sources: tuple[int, ...], weights: tuple[int, ...]) -> Count:
        """Equal counts are one object."""
        if (sources, weights) not in self._counts:
            lows, highs = self._form.lows, self._form.highs
            ends = [
                (weight * lows[source], weight * highs[source]) for source, weight in zip(sources, weights, strict=True)
            ]
            is_bipolar = all(lows[source] == -1 and self._network.domain(source) == BIPOLAR for source in sources)
            least, stride = sum(map(min, ends)), 2 if is_bipolar else 1
            self._counts[sources, weights] = Count(
                sources, weights, least, stride, (sum(map(max, ends)) - least) // stride
            )
        return self._counts[sources, weights]

    def digits(self) -> dict[int, Digit]:
        members: dict[int, dict[int, _Function]] = {}
        for signal, function in self._functions.items():
            members.setdefault(id(function.of), {})[signal] = function
        found: dict[int, Digit] = {}
        for functions in members.values():
            if len(functions) > 1:
                check_deadline()
                is_small = next(iter(functions.values())).of.greatest <= _MOST_TABULATED
                digits = _by_tables(functions) if is_small else _by_place_values(functions)
                if any(functions[signal].gains for signal in digits):
                    found |= digits
        return found


def _by_tables(functions: Mapping[int, _Function]) -> dict[int, Digit]:
    """Each unit is worked out for every value of the count, so any kind of counter is found."""
    count = next(iter(functions.values())).of
    values = np.arange(count.greatest + 1)
    digit_with = {
        ((values >> bit & 1) != is_negated).tobytes(): Digit(count, bit, is_negated)
        for bit in range(count.greatest.bit_length())
        for is_negated in (False, True)
    }
    fires: dict[int, Array] = {}
    for signal, (_, slope, offset, gains) in functions.items():
        sums = values.astype(object) * slope + offset
        for other, gain in gains.items():
            sums[fires[other]] += gain
        fires[signal] = sums > 0
    return {signal: digit_with[key] for signal, table in fires.items() if (key := table.tobytes()) in digit_with}


def _by_place_values(functions: Mapping[int, _Function]) -> dict[int, Digit]:
    """A unit that reads only digits is a threshold over the count's bits. It is a digit if one bit decides it."""
    digits: dict[int, Digit] = {}
    for signal, (count, slope, offset, gains) in functions.items():
        if gains.keys() <= digits.keys():
            weights = [slope << bit for bit in range(count.greatest.bit_length())]
            for other, gain in gains.items():
                weights[digits[other].bit] += -gain if digits[other].is_negated else gain
                offset += gain if digits[other].is_negated else 0
            low, high = (offset + sum(extreme(weight, 0) for weight in weights) for extreme in (min, max))
            heaviest = max(weights, key=abs)
            if high - abs(heaviest) <= 0 < low + abs(heaviest):
                digits[signal] = Digit(count, weights.index(heaviest), heaviest < 0)
    return digits
