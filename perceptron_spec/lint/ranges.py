"""Bounds on a unit's whole sum, from the bounds on its sources. They hold for real inputs too."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from perceptron_spec.lint.subject import Subject
from perceptron_spec.model.activations import Activation
from perceptron_spec.numbers import Number

Bound = Number | None
"""None where there is no bound."""


class Range(NamedTuple):
    low: Bound
    high: Bound

    def plus(self, other: "Range") -> "Range":
        return Range(*(None if a is None or b is None else a + b for a, b in zip(self, other, strict=True)))

    def times(self, factor: int) -> "Range":
        ends = [None if end is None else end * factor for end in self] if factor else [0, 0]
        return Range(*ends[:: -1 if factor < 0 else 1])

    def only_value(self, activation: Activation) -> Number | None:
        """What the activation gives, if that is the same all through the range."""
        low, high = self
        if activation.is_threshold:
            least, most = activation.apply(-1 if low is None else low), activation.apply(1 if high is None else high)
            return least if least == most else None
        if activation is Activation.RELU and high is not None and high <= 0:
            return 0
        return low if low == high else None


def sum_range(subject: Subject, signal: int, constants: Mapping[int, Number]) -> Range:
    bias = subject.sums.whole(signal).bias
    total = Range(bias, bias)
    for _, term in _terms(subject, signal, constants):
        total = total.plus(term)
    return total


def constants_needed(subject: Subject, signal: int) -> list[int]:
    """Constant sources that fix the unit's value, none to spare. Empty if its bounds need none, or do not show it."""
    activation, total = subject.activation(signal), sum_range(subject, signal, subject.constants)
    if total.only_value(activation) is None:
        return []
    needed = []
    pinned = dict(_terms(subject, signal, subject.constants))
    for source, free in _terms(subject, signal, {}):
        if source in subject.constants:
            widened = total.plus(pinned[source].times(-1)).plus(free)
            if widened.only_value(activation) is None or free.low == free.high != 0:
                needed.append(source)
            else:
                total = widened
    return needed


def _terms(subject: Subject, signal: int, constants: Mapping[int, Number]) -> Iterator[tuple[int, Range]]:
    sources, weights, _, _ = subject.sums.whole(signal)
    form = subject.network.integers
    for source, weight in zip(sources, weights, strict=True):
        if source in constants:
            carried = Range(*[constants[source] * form.scales[source]] * 2)
        elif form.real[source]:
            is_relu = source >= subject.network.first_unit and subject.activation(source) is Activation.RELU
            carried = Range(0 if is_relu else None, None)
        else:
            carried = Range(form.lows[source], form.highs[source])
        yield source, carried.times(weight)
