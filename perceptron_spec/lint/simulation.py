"""Every signal on many rows, as floats whose error is known. This finds witnesses; it proves nothing."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from perceptron_spec.claims.evaluation import ClaimEvaluator
from perceptron_spec.engines.layered.evaluator import RELATIVE_ERROR, Layered
from perceptron_spec.engines.rounding import rounding_share
from perceptron_spec.engines.rows import Rows
from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.estimates import TINY, Estimates, Estimator
from perceptron_spec.model.exact import Array, quotients
from perceptron_spec.model.ports import Row

DOUBT = 4 * RELATIVE_ERROR
"""Twice what an inexact value may be off by, as a share of its size."""
_MANTISSA = 2**53
_REDONE_ROWS = 32


class Sample(NamedTuple):
    rows: Rows
    """All of them allowed."""
    estimates: Estimates
    """Of every signal."""
    is_listed: bool
    """Whether the rows are the table's own."""

    @property
    def values(self) -> Array:
        return self.estimates.values


class Sums(NamedTuple):
    """One unit on some rows, each number off by at most `doubt`, and all multiplied by one positive scale."""

    total: Array
    products: Array
    """Shape (chosen weights, rows)."""
    doubt: Array | int


class Simulation:
    def __init__(self, context: LintContext) -> None:
        self.network = network = context.network
        units, form = network.units, network.integers
        self._assumption = ClaimEvaluator(network, [context.goal.allowed]) if context.is_assumed else None
        bounds = zip(form.lows, form.highs, strict=True)
        sizes = np.array([min(max(-low, high, 1), _MANTISSA) for low, high in bounds], dtype=np.float64)
        self.is_exact = (sizes < _MANTISSA) & ~form.real & np.array([scale == 1 for scale in form.scales])
        """The signals whose floats are exact integers."""
        for unit in np.flatnonzero(units.where(lambda activation: not activation.is_threshold)).tolist():
            sources = units.sources[units.starts[unit] : units.starts[unit + 1]]
            self.is_exact[network.first_unit + unit] &= (
                form.magnitudes[unit] < _MANTISSA and self.is_exact[sources].all()
            )
        readers = units.readers
        self._reads_exact = np.bincount(readers, ~self.is_exact[units.sources], minlength=units.size) == 0
        products = _capped(units.numerators) * sizes[units.sources]
        reach = np.bincount(readers, products, minlength=units.size) + _capped(units.biases)
        self._adds_exactly = self._reads_exact & (reach < _MANTISSA)
        self.weights = quotients(units.numerators, units.denominators[readers])
        self.biases = quotients(units.biases, units.denominators)
        """Each weight and bias as the nearest float64."""
        self.estimator = Estimator(network, self.weights, self.biases) if context.rows_total is None else None

    @cached_property
    def _layered(self) -> Layered:
        return Layered(self.network, range(self.network.signal_count))

    def sample(self, rows: Rows, is_listed: bool = False) -> Sample:
        if self._assumption and len(rows.values):
            rows = rows.take(np.flatnonzero(self._assumption(rows)[0]))
        if self.estimator and len(rows.values) and not is_listed:
            return Sample(rows, self.estimator(rows), is_listed)
        values = np.empty((self.network.signal_count, len(rows.values)))
        if len(rows.values):
            self._layered.values(rows, values)
        return Sample(rows, Estimates(values), is_listed)

    def row(self, sample: Sample, column: int) -> Row:
        return sample.rows.row(column, self.network.input_domains)

    def span(self, signal: int) -> slice:
        """Where a unit's weights lie in the network's table."""
        starts, unit = self.network.units.starts, signal - self.network.first_unit
        return slice(starts[unit], starts[unit + 1])

    def sums(self, signal: int, sample: Sample, chosen: Array) -> Iterator[Sums]:
        """On every row; then, if floats cannot hold the sum, in Python integers on the rows where it is nearest 0."""
        units, unit, span = self.network.units, signal - self.network.first_unit, self.span(signal)
        values, errors = sample.estimates.at(units.sources[span])
        if self._adds_exactly[unit]:
            weights = units.numerators[span].astype(np.float64)
            yield Sums(weights @ values + int(units.biases[unit]), weights[chosen, None] * values[chosen], 0)
            return
        weights, bias, sizes = self.weights[span], self.biases[unit], abs(values)
        share = 2 * rounding_share(len(weights)) + (0 if self._reads_exact[unit] else DOUBT)
        doubt = (share * abs(weights) + TINY) @ sizes + share * abs(bias) + TINY * (1 + abs(weights).sum())
        total = weights @ values + bias
        if errors is not None:
            # A source that may be 0 must not seem to contribute.
            values, doubt = np.where(sizes > errors, values, 0), doubt + 3 * abs(weights) @ errors
        yield Sums(total, weights[chosen, None] * values[chosen], doubt)
        near = np.flatnonzero(~(abs(total) > 4 * doubt))[:_REDONE_ROWS]
        if self._reads_exact[unit] and len(near):
            products = units.numerators[span].astype(object)[:, None] * values[:, near].astype(np.int64).astype(object)
            yield Sums(products.sum(axis=0) + int(units.biases[unit]), products[chosen], 0)

    def differ(self, signals: Array | slice, first: Estimates, second: Estimates) -> Array:
        """Where two matrices of these signals' values surely differ."""
        slack = DOUBT * (abs(first.values) + abs(second.values)) + TINY
        slack += sum(each.errors for each in (first, second) if each.errors is not None)
        differs: Array = abs(first.values - second.values) > np.where(self.is_exact[signals, None], 0, slack)
        return differs


def _capped(numbers: Array) -> Array:
    sizes: Array = np.minimum(abs(numbers), _MANTISSA).astype(np.float64)
    return sizes
