"""Looking for a counterexample: corners, samples, and steps downhill from the best of them. It proves nothing."""

import time
from collections.abc import Iterator, Sequence

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.model.exact import Array
from perceptron_spec.model.ports import Row
from perceptron_spec.provers.bounds.regions import Region, RegionProver, Regions
from perceptron_spec.provers.prover import Answer

_ROUNDS = 8
_SHARE = 1 / 8
"""Of each turn. Most counterexamples come at once, and the rest of the time is better spent on bounds."""
_SAMPLED_PRODUCTS, _STEPPED_PRODUCTS = 2**24, 2**19
_STEPS = 24
_FAR = (1, 10, 1e3, 1e6, 1e12, 1e40)
"""How far from 0, or from its one bound, an unbounded input is drawn."""


class LocalSearch(RegionProver):
    method = "search"
    _rounds = 0

    def applies(self) -> bool:
        return self._rounds < _ROUNDS and self.is_suited and not (self._has_started and self.regions is None)

    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        self._has_started, self._rounds = True, self._rounds + 1
        regions, random = self.regions, np.random.default_rng(self._rounds)
        if regions is None:
            return
        end, wanted = time.monotonic() + _SHARE * seconds, set(formulas)
        while open_regions := [region for index in sorted(wanted) for region in regions.by_formula[index]]:
            for region in open_regions:
                if region.formula in wanted and (row := _attack(regions, region, random)):
                    wanted.remove(region.formula)
                    yield Answer(region.formula, row)
            if self._rounds == 1 or time.monotonic() > end:
                break


@np.errstate(all="ignore")
def _attack(regions: Regions, region: Region, random: np.random.Generator) -> Row | None:
    cells = regions.network.cells + region.cases.size + 8 * len(region.lower)
    points = regions.grid.nearest(_samples(region, int(np.clip(_SAMPLED_PRODUCTS // cells, 32, 2048)), random))
    excess = region.excess(regions.network.sums(points)[-1])
    if excess.min() <= 0 and (row := regions.confirmed(region, points)):
        return row
    # Each case gets its share of the starts, so that one that is nearly met cannot hide the others.
    count = max(int(np.clip(_STEPPED_PRODUCTS // cells, 16, 32)) // len(region.cases), 2)
    cases = np.argsort(excess.min(axis=0))[:32]
    starts = np.argpartition(excess[:, cases], count, axis=0)[:count]
    points = points[starts.ravel()]
    reach = np.where(np.isfinite(region.upper - region.lower), region.upper - region.lower, abs(points) + 1)
    return _descend(regions, region, points, np.tile(cases, count), reach / 4)


def _samples(region: Region, count: int, random: np.random.Generator) -> Array:
    """The centre, and points that lean to the faces and corners."""
    far = np.resize(_FAR, count)[:, None]
    lower = np.where(np.isfinite(region.lower), region.lower, np.minimum(region.upper, 0) - far)
    upper = np.where(np.isfinite(region.upper), region.upper, np.maximum(region.lower, 0) + far)
    spread = np.resize((1, 1.5, 1.5, 3, 100), count)[:, None]
    shares = ((random.random((count, len(region.lower))) - 0.5) * spread + 0.5).clip(0, 1)
    shares[0] = 0.5
    points: Array = (lower + shares * (upper - lower)).clip(region.lower, region.upper)
    return points


def _descend(regions: Regions, region: Region, points: Array, cases: Array, reach: Array) -> Row | None:
    """Step each point against the gradient of the worst inequality of its case, by ever less of `reach`."""
    network, units, rows = regions.network, region.cases[cases], np.arange(len(points))
    best, least, momentum = points, np.full(len(points), np.inf), np.zeros_like(points)
    for step in range(_STEPS):
        check_deadline()
        on_grid = regions.grid.nearest(points)
        sums = network.sums(on_grid)
        values = np.take_along_axis(sums[-1], units, axis=1)
        excess = values.max(axis=1)
        best, least = np.where((excess < least)[:, None], on_grid, best), np.fmin(excess, least)
        seeds = np.zeros_like(sums[-1])
        seeds[rows, units[rows, values.argmax(axis=1)]] = 1
        gradient = network.gradient(sums, seeds) * reach
        momentum = 0.5 * momentum + np.nan_to_num(gradient / abs(gradient).sum(axis=1, keepdims=True))
        points = (points - np.sign(momentum) * reach * 0.8**step).clip(region.lower, region.upper)
    return regions.confirmed(region, best) if least.min() <= 0 else None
