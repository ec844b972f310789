"""Rows to learn from where some input is real: spread over a window of the domain, or near given rows."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from perceptron_spec.engines.sampling import random_rows
from perceptron_spec.model.exact import Array, Scaled, integer_array
from perceptron_spec.model.ports import Domain
from perceptron_spec.training.surrogate_builder import as_float

_DIGITS = 4
"""Values lie on a decimal grid this much finer than the window. Fitting cannot part rows that are much closer."""
_LARGEST = 1e200
_FAR, _FAR_SHARE = 16, 1 / 64
_ON_A_FACE, _REDRAWN = 0.1, 0.1
"""The share of values that lie at an end of the window, and of a neighbour's finite inputs that are drawn anew."""


class RealRows:
    """The window is a box of floats. It starts as the domain, and as -1 to 1 for an input with no bounds."""

    def __init__(self, domains: Sequence[Domain], random: np.random.Generator) -> None:
        self._domains, self._random = domains, random
        self._columns = [column for column, domain in enumerate(domains) if domain.is_real]
        self._bounds = [domains[column].bounds for column in self._columns]
        self._least = np.array([-math.inf if low is None else as_float(low) for low, _ in self._bounds])
        self._most = np.array([math.inf if high is None else as_float(high) for _, high in self._bounds])
        self.is_bounded = not any(None in bounds for bounds in self._bounds)
        self.reach(1)

    def reach(self, size: float) -> None:
        """Let the window go this far from 0 where an input has no bounds."""
        self._place(*(np.where(np.isinf(ends), np.sign(ends) * size, ends) for ends in (self._least, self._most)))

    def focus(self, rows: Scaled) -> None:
        """Move the window to these rows, with room around them. Where they all agree, it shrinks."""
        values = rows.floats()[:, self._columns].clip(-_LARGEST, _LARGEST)
        low, high = values.min(axis=0), values.max(axis=0)
        room = np.where(high > low, (high - low) / 2, (self._high - self._low) / 32)
        self._place(np.maximum(low - room, self._least), np.minimum(high + room, self._most))

    def _place(self, low: Array, high: Array) -> None:
        self._low, self._high = low.clip(-_LARGEST, _LARGEST), high.clip(-_LARGEST, _LARGEST)

    def spread(self, count: int) -> Scaled:
        shares = self._random.uniform(-_ON_A_FACE / 2, 1 + _ON_A_FACE / 2, (count, len(self._columns))).clip(0, 1)
        # A few far rows rule out fits that bend just outside the window.
        is_far = (self._random.random((count, 1)) < _FAR_SHARE) & np.isinf(self._most - self._least)
        shares = np.where(is_far, 0.5 + (shares - 0.5) * _FAR, shares)
        others = random_rows(self._domains, count, self._random).scaled(self._domains)
        return self._with_reals(others, self._low + shares * (self._high - self._low))

    def near(self, rows: Scaled, count: int) -> Scaled:
        """Steps of every length, from the grid's to the window's."""
        random = self._random
        parents, fresh = rows.take(random.integers(len(rows.numerators), size=count)), self.spread(count)
        lengths = 10 ** random.uniform(-_DIGITS, -0.5, (count, 1)) * (self._high - self._low)
        values = parents.floats()[:, self._columns] + lengths * random.standard_normal(lengths.shape)
        common = math.lcm(parents.denominator, fresh.denominator)
        kept, drawn = (each.numerators.astype(object) * (common // each.denominator) for each in (parents, fresh))
        return self._with_reals(Scaled(np.where(random.random(kept.shape) < _REDRAWN, drawn, kept), common), values)

    def _with_reals(self, rows: Scaled, values: Array) -> Scaled:
        """The rows with these values for their real inputs, moved onto the grid and into the domain."""
        widths = np.where(self._high > self._low, self._high - self._low, 1).clip(1 / _LARGEST).tolist()
        steps = [Fraction(10) ** (math.floor(math.log10(width)) - _DIGITS) for width in widths]
        ends = [end for bounds in self._bounds for end in bounds if end is not None]
        common = math.lcm(rows.denominator, *(number.denominator for number in (*steps, *ends)))
        numerators = rows.numerators.astype(object) * (common // rows.denominator)
        for column, drawn, step, (low, high) in zip(self._columns, values.T, steps, self._bounds, strict=True):
            counts = np.rint(drawn / as_float(step)).clip(-_LARGEST, _LARGEST).tolist()
            exact = np.array(list(map(int, counts)), dtype=object) * int(step * common)
            exact = exact if low is None else np.maximum(exact, np.array(int(low * common), dtype=object))
            exact = exact if high is None else np.minimum(exact, np.array(int(high * common), dtype=object))
            numerators[:, column] = exact
        return Scaled(integer_array(numerators), common)
