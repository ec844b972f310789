"""Branch and bound by holding one unit on or off, for networks with many inputs, or with thresholds."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from perceptron_spec.model.exact import Array
from perceptron_spec.provers.bounds.branch_and_bound import BranchAndBound
from perceptron_spec.provers.bounds.dual import Ascent, Choices
from perceptron_spec.provers.bounds.regions import Region, Regions
from perceptron_spec.provers.bounds.relaxation import OFF, ON, OPEN, Relaxation, lines_of
from perceptron_spec.provers.bounds.simplex import minimax
from perceptron_spec.provers.bounds.tree import Leftover, Problems, Split, Splitter, Stack

_FEWEST_INPUTS = 7
_BATCH_CELLS = 2**16
_ROOT_STEPS = 8
_STEPS = (range(4), range(4, 12))
"""Most branches close in the first few steps of the ascent, and the rest go on without them."""


class Branches(NamedTuple):
    """The last three have a column for each unit that is not linear, and not off throughout the region."""

    case: Array
    mix: Array
    splits: Array
    slopes: Array
    multipliers: Array

    def take(self, chosen: Array) -> "Branches":
        return Branches(*(array[chosen] for array in self))


class UnitSplitting(BranchAndBound):
    def suits(self, regions: Regions, region: Region) -> bool:
        has_thresholds = any(layer.activation.is_threshold for layer in regions.network.layers)
        return has_thresholds or int(np.count_nonzero(region.upper > region.lower)) >= _FEWEST_INPUTS

    def splitter(self, regions: Regions, region: Region) -> Splitter:
        return _UnitSplitter(regions, region)


class _TightRelaxation(Relaxation):
    """Of one box, with the bounds on its open units' sums tightened by ascent."""

    def least_sums(self, index: int, boxes: Array, units: Array) -> Array:
        least = self.sum_forms(index, boxes, units, (1, -1)).least(self.lower, self.upper)
        chosen = np.flatnonzero((least < 0).all(axis=0))
        if len(chosen) and any(lines.slope is not None and lines.lift.any() for lines in self.lines.values()):
            units, signs = np.tile(units[chosen], 2)[:, None], np.repeat([1.0, -1.0], len(chosen))[:, None]
            lines = {layer: each.take(np.zeros(len(units), dtype=int)) for layer, each in self.lines.items()}
            choices = Choices(np.ones(units.shape), {}, {})
            ascent = Ascent(self, index, units, signs, (self.lower, self.upper), lines, choices)
            for step in range(_ROOT_STEPS):
                ascent.step(0.4 * 0.75**step, 0, 0)
            least[:, chosen] = ascent.least.reshape(2, -1)
        return least


class _UnitSplitter(Splitter):
    """The units' bounds are the region's throughout. A split changes its unit's lines, and adds a constraint."""

    def __init__(self, regions: Regions, region: Region) -> None:
        self.network, self._region = regions.network, region
        phases = np.full((1, len(self.network.nonlinear_nodes)), OPEN, dtype=np.int8)
        self._relaxation = whole = _TightRelaxation(self.network, region.lower[None], region.upper[None], phases)
        columns = [self.network.layers[index].span.start + whole.kept[index] for index in whole.lines]
        ends = np.cumsum([0, *map(len, columns)]).tolist()
        self._spans = {index: slice(*pair) for index, pair in zip(whole.lines, pairwise(ends), strict=True)}
        self._columns = np.concatenate([np.zeros(0, dtype=int), *columns])
        self._phases = phases[0, self._columns]
        self.batch_size = max(_BATCH_CELLS // (ends[-1] + len(region.lower) // 4 + 16), 4)
        splits = np.zeros((len(region.cases), ends[-1]), dtype=np.int8)
        slopes, mix = splits.astype(np.float32), np.full(region.cases.shape, 1 / region.cases.shape[1])
        for index, span in self._spans.items():
            slopes[:, span] = 0 if (slope := whole.lines[index].slope) is None else slope
        self.root = Branches(np.arange(len(region.cases)), mix, splits, slopes, splits.astype(np.float32))

    def split(self, problems: Problems) -> Split:
        branches = Branches(*problems)
        for steps in _STEPS:
            ascent = self._ascent(branches)
            for step in steps:
                if (ascent.least > 0).all():
                    break
                ascent.step(0.25 * 0.87**step, 0.4 * 0.87**step, 0.1 * 0.87**step)
            for index, span in self._spans.items():
                branches.slopes[:, span] = ascent.choices.slopes.get(index, 0)
                branches.multipliers[:, span] = ascent.choices.multipliers.get(index, 0)
            alive = np.flatnonzero(ascent.least <= 0)
            alive = alive[np.argsort(-ascent.least[alive], kind="stable")]
            branches = branches.take(alive)
            if not len(alive):
                return Split(branches, branches, ascent.corners[alive])
        scores = self._scores(ascent, alive, branches)
        is_stuck = scores.max(axis=1, initial=-1) < 0
        chosen = np.flatnonzero(~is_stuck)
        halves = branches.take(np.repeat(chosen, 2))
        if len(chosen):
            columns = np.repeat(scores[chosen].argmax(axis=1), 2)
            halves.splits[np.arange(len(columns)), columns] = np.resize([ON, OFF], len(columns))
        leaves, points = np.flatnonzero(is_stuck), ascent.corners[alive]
        for leaf in leaves.tolist():
            points[leaf], is_stuck[leaf] = self._by_linear_program(branches, leaf)
        return Split(halves, branches.take(is_stuck), points)

    def _by_linear_program(self, branches: Branches, leaf: int) -> tuple[Array, bool]:
        """With every unit held, the network is linear. Gives the likeliest point, and whether the branch stays open."""
        held, width = np.flatnonzero(branches.splits[leaf]), branches.mix.shape[1]

        def weighted(weights: Array) -> Ascent:
            """A bound for each row of weights: of the case's inequalities, then of the held units' constraints."""
            copies = branches.take(np.full(len(weights), leaf))
            multipliers = np.zeros(copies.splits.shape)
            multipliers[:, held] = weights[:, width:]
            return self._ascent(copies._replace(mix=weights[:, :width], multipliers=multipliers))

        forms = weighted(np.eye(width + len(held))).forms
        point, weights = minimax(*forms, self._region.lower, self._region.upper)
        return point, not weighted(weights[None]).least[0] > 0

    def _ascent(self, branches: Branches) -> Ascent:
        whole, lines, splits = self._relaxation, {}, {}
        choices = Choices(branches.mix, {}, {})
        for index, span in self._spans.items():
            phases = self._phases[span] + branches.splits[:, span]
            lines[index] = lines_of(self.network.layers[index].activation, phases, *whole.sum_bounds[index])
            if lines[index].slope is not None:
                choices.slopes[index] = branches.slopes[:, span]
            if branches.splits[:, span].any():
                splits[index] = branches.splits[:, span].astype(np.float64)
                choices.multipliers[index] = branches.multipliers[:, span].astype(np.float64)
        top, units = len(self.network.layers) - 1, self._region.cases[branches.case]
        return Ascent(whole, top, units, 1.0, (whole.lower, whole.upper), lines, choices, splits)

    def _scores(self, ascent: Ascent, rows: Array, branches: Branches) -> Array:
        """How much each open unit's slack costs the bound, mostly where its upper line is used; -1 for the others."""
        scores = np.zeros(branches.splits.shape)
        for index, values in ascent.coefficients.items():
            if index in self._spans:
                slack = self._relaxation.lines[index].lift
                scores[:, self._spans[index]] = np.maximum(-values[rows], 0.3 * values[rows]) * slack
        return np.where(self._phases + branches.splits == OPEN, np.nan_to_num(scores), -1)

    def leftovers(self, stuck: Problems, others: Stack) -> list[Leftover]:
        splits = np.unique(Branches(*stuck).splits, axis=0)
        phases = np.repeat(self._relaxation.phases, len(splits), axis=0)
        phases[:, self._columns] += splits
        return [Leftover(self._region.lower, self._region.upper, each) for each in phases]
