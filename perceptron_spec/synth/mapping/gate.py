"""A threshold gate over bits, and the ways to join and split gates that need no truth table."""

import math
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import NamedTuple

from perceptron_spec.synth.limits import Limits

HEAVIEST = 2**14
"""No weight is made larger, which keeps the sums of a gate exact in float32."""


class Gate(NamedTuple):
    """1 where the weights of the sources that are 1, plus `bias`, come to more than 0. No weight is 0."""

    weights: dict[int, int]
    bias: int

    @classmethod
    def of(cls, terms: Iterable[tuple[int, int]], bias: int) -> "Gate":
        """From (source, weight) pairs, in which a source may stand twice, reduced by their common factor."""
        weights: dict[int, int] = {}
        for source, weight in terms:
            weights[source] = weights.get(source, 0) + weight
        common = math.gcd(*weights.values()) or 1
        gate = cls({source: weight // common for source, weight in weights.items() if weight}, -(-bias // common))
        return gate if gate.low <= 0 < gate.high else cls({}, int(gate.low > 0))

    @property
    def low(self) -> int:
        return self.bias + sum([weight for weight in self.weights.values() if weight < 0])

    @property
    def high(self) -> int:
        return self.bias + sum([weight for weight in self.weights.values() if weight > 0])

    @property
    def sums(self) -> int:
        """Bit `n` is set if the sum can be `low + n`."""
        sums = 1
        for weight in self.weights.values():
            sums |= sums << abs(weight)
        return sums

    @property
    def needs(self) -> Limits:
        return Limits(len(self.weights), max(map(abs, self.weights.values()), default=0), 0)

    def negated(self) -> "Gate":
        return Gate({source: -weight for source, weight in self.weights.items()}, 1 - self.bias)

    def substituted(self, source: int, total: "Gate", divisor: int = 1) -> "Gate":
        """With a source replaced by what it equals: the sum of `total`, over `divisor`."""
        factor = self.weights[source]
        terms = [(other, weight * divisor) for other, weight in self.weights.items() if other != source]
        terms += [(other, weight * factor) for other, weight in total.weights.items()]
        return Gate.of(terms, self.bias * divisor + total.bias * factor)

    def collapsed(self, source: int, inner: "Gate") -> "Gate | None":
        """One gate that has taken in the gate of a source, if that source decides at just one sum of the others."""
        weight, bias = self.weights[source], self.bias
        if weight < 0:
            inner, weight, bias = inner.negated(), -weight, bias + weight
        rest = Gate({other: each for other, each in self.weights.items() if other != source}, bias)
        low, sums = rest.low, rest.sums
        # The source decides where the others come to anything from 1 - weight up to 0.
        first, end = max(1 - weight - low, 0), max(1 - low, 0)
        below, deciding, above = sums & (1 << first) - 1, (sums & (1 << end) - 1) >> first, sums >> end
        if deciding.bit_count() != 1:
            return None if deciding else Gate.of(rest.weights.items(), bias)
        at = first + deciding.bit_length() - 1
        # Any other sum must outweigh all that the inner gate can do.
        scale = max(
            -(-inner.high // (at + 1 - below.bit_length())) if below else 1,
            -((inner.low - 1) // (end + _lowest_bit(above) - at)) if above else 1,
            1,
        )
        terms = [*((other, each * scale) for other, each in rest.weights.items()), *inner.weights.items()]
        return Gate.of(terms, (bias - low - at) * scale + inner.bias)

    def steps(self, group: Collection[int], most: int) -> "tuple[list[tuple[Gate, int]], Gate] | None":
        """Up to `most` gates over a group of the sources that tell all that matters of their sum.

        Each has its weight in the gate that comes last, which reads the other sources.
        """
        part = Gate({source: weight for source, weight in self.weights.items() if source in group}, 0)
        rest = Gate({source: weight for source, weight in self.weights.items() if source not in group}, self.bias)
        own, others, low, first = part.sums, rest.sums, part.low, 1 - rest.low - part.low
        # What the group must reach, counted from its least sum, falls as the sum of the others rises.
        marks = [0]
        while others := others & (1 << max(first - marks[-1], 0)) - 1:
            needed = first - (others.bit_length() - 1)
            if not own >> needed:
                break
            if len(marks) > most:
                return None
            marks.append(needed + _lowest_bit(own >> needed))
        steps = [(Gate.of(part.weights.items(), 1 - low - mark), mark - last) for last, mark in pairwise(marks)]
        return steps, Gate(rest.weights, rest.bias + low)


def _lowest_bit(number: int) -> int:
    return (number & -number).bit_length() - 1
