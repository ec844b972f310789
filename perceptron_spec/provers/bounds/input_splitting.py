"""Branch and bound by halving boxes of inputs, for networks with few of them. A unit settled in a box stays settled."""

import math
from typing import NamedTuple

import numpy as np

from perceptron_spec.model.exact import Array
from perceptron_spec.provers.bounds.branch_and_bound import BranchAndBound
from perceptron_spec.provers.bounds.dual import Ascent, Choices
from perceptron_spec.provers.bounds.float_network import FloatNetwork
from perceptron_spec.provers.bounds.regions import Region, Regions
from perceptron_spec.provers.bounds.relaxation import OPEN, Forms, Relaxation
from perceptron_spec.provers.bounds.tree import Leftover, Problems, Split, Splitter, Stack
from perceptron_spec.provers.smt.prover import has_z3

_MOST_INPUTS = 24
_BATCH_CELLS = 2**17
_ASCENT_RATES = (0.5, 0.35, 0.25)
_NARROWEST = 2.0**-44
_FEW_OPEN_UNITS = 8
_HALVINGS = 12
"""Once a box with few open units has been halved this often along each input, the claim is taken to be tight there."""


class Boxes(NamedTuple):
    lower: Array
    upper: Array
    phases: Array
    is_possible: Array
    """Shape (boxes, cases): which cases have not been ruled out."""
    anchor: Array
    """Shape (boxes, 2, inputs): the first box around each that had few open units, or else the region's."""
    depth: Array
    """How many splits ago that was; -1 if there has been none."""

    def take(self, chosen: Array) -> "Boxes":
        return Boxes(*(array[chosen] for array in self))


class _Pairs(NamedTuple):
    """Cases that a box may still hold, in the order of the boxes, each with the part of its box that is left to it."""

    box: Array
    case: Array
    lower: Array
    upper: Array
    least: Array
    """Shape (pairs, inequalities): the bound on each."""
    coefficients: Array
    """Of the best linear bound."""

    def possible(self) -> "_Pairs":
        chosen = np.flatnonzero((self.lower <= self.upper).all(axis=1))
        return _Pairs(*(array[chosen] for array in self))


class InputSplitting(BranchAndBound):
    def suits(self, regions: Regions, region: Region) -> bool:
        return int(np.count_nonzero(_can_vary(regions.network, region))) <= _MOST_INPUTS

    def splitter(self, regions: Regions, region: Region) -> Splitter:
        return _BoxSplitter(regions, region)


def _input_norms(network: FloatNetwork) -> Array:
    blocks = [layer.blocks[0] for layer in network.layers if 0 in layer.blocks]
    norms: Array = np.hypot.reduce(np.concatenate([np.zeros((1, len(network.layers[0].nodes))), *blocks]), axis=0)
    return norms


def _can_vary(network: FloatNetwork, region: Region) -> Array:
    """The inputs that are read, and are more than a rounding wide."""
    can_vary: Array = (_input_norms(network) > 0) & (region.upper > np.nextafter(region.lower, np.inf))
    return can_vary


class _BoxSplitter(Splitter):
    def __init__(self, regions: Regions, region: Region) -> None:
        self.network, self._region, self._grid = regions.network, region, regions.grid
        self._norms, self._can_vary = _input_norms(self.network), _can_vary(self.network, region)
        self._patience = _HALVINGS * max(int(self._can_vary.sum()), 1) if has_z3() else math.inf
        lower, upper, phases = region.lower[None], region.upper[None], self._all_open()
        self._magnitudes = Relaxation(self.network, lower, upper, phases).magnitudes
        self.batch_size = max(_BATCH_CELLS // (phases.size + (region.cases.size + 8) * lower.size), 8)
        is_possible = np.ones((1, len(region.cases)), dtype=bool)
        self.root = Boxes(lower, upper, phases, is_possible, np.stack([lower, upper], axis=1), np.full(1, -1))

    def _all_open(self) -> Array:
        return np.full((1, len(self.network.nonlinear_nodes)), OPEN, dtype=np.int8)

    def split(self, problems: Problems) -> Split:
        boxes = Boxes(*problems)
        relaxation = Relaxation(self.network, boxes.lower, boxes.upper, boxes.phases, self._magnitudes)
        pairs = self._tightened(relaxation, self._bounded(relaxation, boxes))
        # The centres of closed boxes are tried too, as a check on the bounds.
        points = np.concatenate(
            [np.where(pairs.coefficients > 0, pairs.lower, pairs.upper), boxes.lower / 2 + boxes.upper / 2]
        )
        points = self._grid.nearest(points)
        points = points[self._region.excess(self.network.sums(points)[-1]).min(axis=1) <= 0]
        starts = np.flatnonzero(np.diff(pairs.box, prepend=-1))
        is_possible = np.zeros_like(boxes.is_possible)
        is_possible[pairs.box, pairs.case] = True
        kept = boxes._replace(is_possible=is_possible).take(pairs.box[starts])
        if not len(starts):
            return Split(kept, kept, points)
        is_anchor = (kept.depth < 0) & ((kept.phases == OPEN).sum(axis=1) <= _FEW_OPEN_UNITS)
        kept.anchor[is_anchor] = np.stack([kept.lower, kept.upper], axis=1)[is_anchor]
        kept = kept._replace(
            lower=np.minimum.reduceat(pairs.lower, starts),
            upper=np.maximum.reduceat(pairs.upper, starts),
            depth=kept.depth + (is_anchor | (kept.depth >= 0)),
        )
        order = np.argsort(-np.minimum.reduceat(pairs.least.max(axis=1), starts), kind="stable")
        return Split(*self._halved(kept.take(order), relaxation.influence[pairs.box[starts]][order]), points)

    def _bounded(self, relaxation: Relaxation, boxes: Boxes) -> _Pairs:
        """Each inequality is bounded on its own. Only where its bound is at most 0 can the case hold."""
        box, case = np.nonzero(boxes.is_possible)
        units, top = self._region.cases[case], len(self.network.layers) - 1
        forms = relaxation.sum_forms(top, np.repeat(box, units.shape[1]), units.ravel(), (1,))
        forms = Forms(forms.coefficients.reshape(*units.shape, -1), forms.constants.reshape(units.shape))
        lower, upper = boxes.lower[box], boxes.upper[box]
        least = forms.least(lower[:, None], upper[:, None])
        for column in range(units.shape[1]):
            lower, upper = _clipped(Forms(forms.coefficients[:, column], forms.constants[:, column]), lower, upper)
        coefficients = forms.coefficients[np.arange(len(box)), least.argmax(axis=1)]
        return _Pairs(box, case, lower, upper, least, coefficients).possible()

    def _tightened(self, relaxation: Relaxation, pairs: _Pairs) -> _Pairs:
        if not len(pairs.box):
            return pairs
        lines = {index: each.take(pairs.box) for index, each in relaxation.lines.items()}
        mix = np.where(np.arange(pairs.least.shape[1]) == pairs.least.argmax(axis=1)[:, None], 1, 0.1)
        choices = Choices(mix / mix.sum(axis=1, keepdims=True), {}, {})
        units, top = self._region.cases[pairs.case], len(self.network.layers) - 1
        ascent = Ascent(relaxation, top, units, 1.0, (pairs.lower, pairs.upper), lines, choices)
        for rate in _ASCENT_RATES:
            ascent.step(rate, 0, 0.4 * rate)
            ascent.box = _clipped(ascent.forms, *ascent.box)
        lower, upper = self._grid.narrowed(*ascent.box)
        return pairs._replace(lower=lower, upper=upper).possible()

    def _halved(self, boxes: Boxes, influence: Array) -> tuple[Boxes, Boxes]:
        """The halves of each box, across the input that most loosens its open units; and the boxes that are stuck."""
        middles, widths = boxes.lower / 2 + boxes.upper / 2, boxes.upper - boxes.lower
        is_wide = self._can_vary & (widths > _NARROWEST * (self._region.upper - self._region.lower))
        is_wide &= (boxes.lower < middles) & (middles < boxes.upper)
        is_stuck = ~is_wide.any(axis=1) | (boxes.depth > self._patience)
        shares = np.nan_to_num(influence / influence.sum(axis=1, keepdims=True)) + 1e-9
        scores = np.where(is_wide, shares**0.7 * self._norms**0.3 * widths, -1)
        chosen = np.flatnonzero(~is_stuck)
        columns = scores[chosen].argmax(axis=1)
        halves, cuts, firsts = boxes.take(np.repeat(chosen, 2)), middles[chosen, columns], 2 * np.arange(len(chosen))
        halves.upper[firsts, columns] = cuts
        halves.lower[firsts + 1, columns] = np.where(self._grid.steps[columns] > 0, np.floor(cuts) + 1, cuts)
        lower, upper = self._grid.narrowed(halves.lower, halves.upper)
        return halves._replace(lower=lower, upper=upper), boxes.take(is_stuck)

    def leftovers(self, stuck: Problems, others: Stack) -> list[Leftover]:
        """Each stuck box's whole anchor, since the boxes along a tight edge would never run out."""
        return [self._leftover(lower, upper, others) for lower, upper in np.unique(Boxes(*stuck).anchor, axis=0)]

    def _leftover(self, lower: Array, upper: Array, others: Stack) -> Leftover:
        others.keep(lambda problems: np.logical_or.reduce((problems[0] < lower) | (problems[1] > upper), axis=1))
        relaxation = Relaxation(self.network, lower[None], upper[None], self._all_open(), self._magnitudes)
        return Leftover(lower, upper, relaxation.phases[0])


def _clipped(forms: Forms, lower: Array, upper: Array) -> tuple[Array, Array]:
    """Each box, cut down to where its form can be at most 0. One with no such point ends with `lower > upper`."""
    room = -forms.least(lower, upper)[:, None]
    reach = room / abs(forms.coefficients) * (1 + 2.0**-48) + 1e-300
    is_cut = np.isfinite(reach)
    below = np.where(is_cut & (forms.coefficients > 0), np.nextafter(lower + reach, np.inf), np.inf)
    above = np.where(is_cut & (forms.coefficients < 0), np.nextafter(upper - reach, -np.inf), -np.inf)
    return np.maximum(lower, above), np.where(room < 0, -np.inf, np.minimum(upper, below))
