"""The network restated in integers, with bounds on every signal."""

import math
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.model.activations import ACTIVATIONS
from perceptron_spec.model.exact import Array, integer_array
from perceptron_spec.model.interval import Interval
from perceptron_spec.model.ports import REAL, Domain
from perceptron_spec.model.units import FIRST_INPUT, UnitTable

_NOMINAL_REAL = 2**64
CAPPED_SIZE = 2**200
"""A magnitude of this or more says only that the true one is as large."""


class IntegerForm(NamedTuple):
    """Signal `s` carries an integer `n` from `lows[s]` to `highs[s]`, and its value is `n / scales[s]`.

    A unit's integer sum is `weights . n + bias`. A ReLU or identity unit carries that sum (or 0); a threshold unit
    fires when it is above 0, whatever its tie rule.

    Where a signal is `real`, `n` is any rational and its bounds only estimate its size. A `step_ge` or `sign` unit
    that `reads_real` fires at 0 too.
    """

    weights: Array
    biases: Array
    scales: list[int]
    lows: list[int]
    highs: list[int]
    real: Array
    reads_real: Array
    magnitudes: Array
    """For each unit, a bound on every partial sum, as float64. It is exact below 2^53."""

    def is_bit(self, signal: int) -> bool:
        return self.lows[signal] >= 0 and self.highs[signal] <= 1 and self.scales[signal] == 1 and not self.real[signal]

    def lattice(self, signal: int) -> Domain:
        """A domain that holds every value of the signal, and maybe more."""
        if self.real[signal]:
            return REAL
        return Domain(range(self.lows[signal], self.highs[signal] + 1), self.scales[signal])


def integer_form(units: UnitTable, domains: Sequence[Domain]) -> IntegerForm:
    first_unit = FIRST_INPUT + len(domains)
    least = np.array([activation.least or 0 for activation in ACTIVATIONS])[units.activations].tolist()
    lows = [0, 1, *(-_NOMINAL_REAL if domain.is_real else domain.members[0] for domain in domains), *least]
    highs = [0, 1, *(_NOMINAL_REAL if domain.is_real else domain.members[-1] for domain in domains), *[1] * units.size]
    scales = [1, 1, *(domain.scale for domain in domains), *[1] * units.size]
    real = np.zeros(len(scales), dtype=bool)
    real[FIRST_INPUT:first_unit] = [domain.is_real for domain in domains]
    readers = units.readers
    linear = units.where(lambda activation: not activation.is_threshold)

    # Only these units depend on the bounds of earlier ones; the rest need no pass in order.
    may_be_scaled = np.concatenate([[scale != 1 for scale in scales[:first_unit]], linear])
    in_order = linear.copy()
    in_order[readers[may_be_scaled[units.sources]]] = True
    weights, biases = units.numerators, units.biases
    if in_order.any():
        weights, biases = weights.astype(object), biases.astype(object)
        for unit in np.flatnonzero(in_order).tolist():
            check_deadline()
            span = slice(units.starts[unit], units.starts[unit + 1])
            sources = units.sources[span].tolist()
            common = math.lcm(*{scales[source] for source in sources})
            row = [weight * (common // scales[source]) for weight, source in zip(weights[span], sources, strict=True)]
            bias, scale = biases[unit] * common, int(units.denominators[unit]) * common
            divisor = math.gcd(scale, bias, *row)
            weights[span] = row = [weight // divisor for weight in row]
            biases[unit] = bias = bias // divisor
            if linear[unit]:
                signal = first_unit + unit
                total = Interval.of_sum(row, ((lows[source], highs[source]) for source in sources), bias)
                low, high = cast(tuple[int, int], total.activated(ACTIVATIONS[units.activations[unit]]))
                lows[signal], highs[signal], scales[signal] = low, high, scale // divisor
                real[signal] = real[sources].any()
                if max(-low, high, scales[signal]).bit_length() > limits.VALUE_BITS:
                    raise limits.too_large("a unit's exact value", limits.VALUE_BITS, "bits", "use fewer digits")

    reads_real = np.zeros(units.size, dtype=bool)
    reads_real[readers[real[units.sources]]] = True
    weights, biases = _least_thresholds(units, readers, weights, biases, ~linear & ~reads_real)
    sizes = np.maximum(_sizes(integer_array(lows)), _sizes(integer_array(highs)))
    products = _sizes(weights) * sizes[units.sources]
    magnitudes = np.bincount(readers, products, minlength=units.size) + _sizes(biases)
    return IntegerForm(weights, biases, scales, lows, highs, real, reads_real, magnitudes)


def _least_thresholds(
    units: UnitTable, readers: Array, weights: Array, biases: Array, chosen: Array
) -> tuple[Array, Array]:
    """Give the chosen threshold units the least integers that fire on the same inputs, when the sum is above 0."""
    weights, biases = integer_array(weights), integer_array(biases)
    divisors = np.zeros(units.size, dtype=weights.dtype)
    wired = units.fan_ins > 0
    if wired.any():
        divisors[wired] = abs(np.gcd.reduceat(weights, units.starts[:-1][wired]))
    divisors[~chosen | (divisors == 0)] = 1
    strict_biases = biases + (chosen & units.where(lambda activation: activation.fires_at_zero)).astype(np.int64)
    if (divisors == 1).all():
        return weights, strict_biases
    return integer_array(weights // divisors[readers]), integer_array(-(-strict_biases // divisors))


def _sizes(values: Array) -> Array:
    """Magnitudes as floats: at least 1, so a product bounds each factor, and capped, so it stays finite."""
    sizes = np.minimum(abs(values), CAPPED_SIZE) if values.dtype == object else abs(values)
    return np.maximum(sizes.astype(np.float64), 1)
