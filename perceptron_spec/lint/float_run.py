"""One way of running a network in floats, and how far off its sums can be.

Every weight, bias and input is rounded to the nearest float, the products are added in written order, and the bias
goes in last. Each threshold unit reads what the thresholds before it should give, so a flip is blamed where it starts.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.engines.rounding import rounding_share
from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.simulation import Simulation
from perceptron_spec.model.activations import activated
from perceptron_spec.model.exact import Array, to_float

_FINEST_SCALE = 2**100
"""Multiples of one over this lie far above where float32 underflows."""


class FloatRun:
    def __init__(self, context: LintContext, simulation: Simulation, dtype: type[np.floating]) -> None:
        self.context, self.simulation, self.dtype = context, simulation, dtype
        self.network, limits = context.network, np.finfo(dtype)
        self._mantissa, self._rounding = 2 ** (limits.nmant + 1), float(limits.eps) / 2
        self._tiny, self._huge = float(limits.tiny), float(limits.max) / 4
        with np.errstate(over="ignore"):
            self._weights, self._biases = simulation.weights.astype(dtype), simulation.biases.astype(dtype)
        form = self.network.integers
        self._sizes = [max(-low, high, 1) for low, high in zip(form.lows, form.highs, strict=True)]
        self._errors = [0.0] * self.network.signal_count
        """How far off each signal can be as it is read: 0 for a threshold unit."""
        self._sum_errors: dict[int, float] = {}
        for signal in self.network.input_signals:
            if form.real[signal] or not self._holds(self._sizes[signal], form.scales[signal]):
                self._errors[signal] = 2 * self._rounding * self._size(signal) + self._tiny
        # The whole cone, since a weight of 0 on a value that has overflowed gives NaN.
        for signal in filter(self.network.unit_signals.__contains__, self.network.cone(context.live)):
            check_deadline()
            self._sum_errors[signal] = error = self._sum_error(signal)
            self._errors[signal] = 0 if context.network.activation(signal).is_threshold else error

    def _holds(self, size: int, scale: int) -> bool:
        """Whether every multiple of `1 / scale` up to `size / scale` is a float."""
        return size <= self._mantissa and scale.bit_count() == 1 and scale <= _FINEST_SCALE

    def _size(self, signal: int) -> float:
        form = self.network.integers
        return math.inf if form.real[signal] else to_float(self._sizes[signal], form.scales[signal])

    def _sum_error(self, signal: int) -> float:
        sources, weights, bias, scale = self.context.sums.whole(signal)
        errors = [self._errors[source] for source in sources]
        reach = abs(bias) + sum(abs(weight) * self._sizes[s] for weight, s in zip(weights, sources, strict=True))
        if not any(errors) and self._holds(reach, scale):
            return 0.0
        factors = abs(self.simulation.weights[self.simulation.span(signal)]).tolist()
        carried = sum((factor + self._tiny) * error for factor, error in zip(factors, errors, strict=True))
        size, sizes = to_float(reach, scale) + carried, sum(map(self._size, sources)) + sum(errors)
        share = rounding_share(len(sources), self.dtype)
        if not (size + sizes + sum(factors) < self._huge and share < 0.25):
            return math.inf
        return 2 * (share * size + carried + self._tiny * (sizes + len(sources) + 1))

    def margin(self, signal: int) -> int | None:
        """Rounding can flip the unit only where its whole sum is within this of 0: -1 for never, None for anywhere."""
        sources, _, _, scale = self.context.sums.whole(signal)
        error = self._sum_errors[signal]
        if not error or (self.context.is_inside_argmax(signal) and not any(self._errors[s] for s in sources)):
            return -1
        return math.floor(Fraction(error) * scale) if math.isfinite(error) else None

    def reads_rounded_sums(self, signal: int) -> bool:
        first_unit = self.network.first_unit
        return any(s >= first_unit and self._errors[s] for s in self.context.sums.whole(signal).sources)

    def sum_of(self, signal: int, values: Array) -> Array:
        """Given the sources' floats, with shape (sources, rows)."""
        total = np.zeros(values.shape[1], dtype=self.dtype)
        products = self._weights[self.simulation.span(signal), None] * values
        # numpy adds a lone column pairwise, but several in order.
        total += products.sum(axis=0) if len(total) > 1 else sum(products[:, 0], self.dtype(0))
        total += self._biases[signal - self.network.first_unit]
        return total

    def activated(self, signal: int, total: Array) -> Array:
        return activated(self.network.activation(signal), total).astype(self.dtype)

    def sums(self, signals: Sequence[int], exact: Array) -> dict[int, Array]:
        """The rounded sums of these units, given every signal's true value with shape (signals, rows)."""
        context, queue, carried = self.context, list(signals), set()
        for signal in queue:
            for source in context.sums.whole(signal).sources:
                if source in self._sum_errors and source not in carried and not self.is_decision(source):
                    carried.add(source)
                    queue.append(source)
        values, sums = exact.astype(self.dtype), {}
        for signal in sorted(set(queue)):
            check_deadline()
            sums[signal] = self.sum_of(signal, values[context.sums.whole(signal).sources])
            if signal in carried:
                values[signal] = self.activated(signal, sums[signal])
        return sums

    def is_decision(self, signal: int) -> bool:
        """Whether it is a threshold unit or the index of an argmax. Readers get its true value, not a rounded one."""
        return self.network.activation(signal).is_threshold != self.context.is_inside_argmax(signal)
