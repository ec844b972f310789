"""A unit's sum before its activation, in whole numbers: its range, its formula, and its value on each local row."""

import math
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple, cast

from perceptron_spec.expr import terms
from perceptron_spec.expr.values import Reader
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.interval import Interval
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Domain

_MOST_LOCAL_ROWS = 1024


class WholeSum(NamedTuple):
    """The sum is `(weights . n + bias) / scale`, where `n` is the integer that each source carries.

    `Network.integers` will not do here: it moves each threshold to the least integers, which loses the ties.
    """

    sources: list[int]
    weights: tuple[int, ...]
    bias: int
    scale: int


class UnitShape(NamedTuple):
    """All that decides what a unit does with its sources. The copies of a repeated entry mostly share one."""

    weights: tuple[int, ...]
    bias: int
    scale: int
    activation: int
    domains: tuple[Domain, ...]

    @property
    def is_real(self) -> bool:
        return any(domain.is_real for domain in self.domains)

    def local_rows(self) -> list[tuple[int, ...]] | None:
        """Every way that the sources could be set if they were independent; None if there are too many."""
        if len(self.domains) > _MOST_LOCAL_ROWS.bit_length() or self.is_real:
            return None
        if math.prod(domain.size for domain in self.domains) > _MOST_LOCAL_ROWS:
            return None
        return list(product(*(domain.members for domain in self.domains)))

    def total(self, row: Sequence[int]) -> int:
        return sum(map(int.__mul__, self.weights, row), self.bias)

    def may_be_within(self, margin: int) -> bool:
        """False only where it is sure that the whole sum always lies further than `margin` from 0."""
        if self.is_real:
            return True
        members = [domain.members for domain in self.domains]
        low, high = cast(tuple[int, int], Interval.of_sum(self.weights, ((m[0], m[-1]) for m in members), self.bias))
        first = self.total([each[0] for each in members])
        grain = math.gcd(*map(int.__mul__, self.weights, (m.step if isinstance(m, range) else 1 for m in members)))
        if low > margin or high < -margin or (grain and min(first % grain, -first % grain) > margin):
            return False
        rows = self.local_rows()
        return rows is None or any(abs(self.total(row)) <= margin for row in rows)


class UnitSums:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.whole = cache(self._whole)
        self._domain = cache(network.domain)

    @cached_property
    def _columns(self) -> list[list[int]]:
        return [column.tolist() for column in self.network.units]

    def _whole(self, signal: int) -> WholeSum:
        starts, all_sources, numerators, biases, denominators, _ = self._columns
        unit, scales = signal - self.network.first_unit, self.network.integers.scales
        span = slice(starts[unit], starts[unit + 1])
        sources, weights = all_sources[span], numerators[span]
        common = math.lcm(*{scales[source] for source in sources})
        if common > 1:
            weights = [weight * (common // scales[source]) for weight, source in zip(weights, sources, strict=True)]
        return WholeSum(sources, tuple(weights), biases[unit] * common, denominators[unit] * common)

    def shape(self, signal: int) -> UnitShape:
        sources, weights, bias, scale = self.whole(signal)
        activation = self._columns[-1][signal - self.network.first_unit]
        return UnitShape(weights, bias, scale, activation, tuple(map(self._domain, sources)))

    def formula(self, signal: int, reader: Reader, without: int | None = None) -> Formula:
        """The whole sum, less the weight at index `without`. If it is real, it is multiplied by the real unit."""
        sources, weights, bias, _ = self.whole(signal)
        carried = [reader.signal(source)._replace(scale=1) for source in sources]
        kept = [0 if index == without else weight for index, weight in enumerate(weights)]
        return terms.linear([*kept, bias], [*carried, terms.of_number(1)]).top
