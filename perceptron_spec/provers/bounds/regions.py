"""A query as regions to search: boxes of inputs, each with the cases in which a formula is true there."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.limits import LimitExceeded
from perceptron_spec.base.numbers import Number, simplest
from perceptron_spec.expr import build
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.exact import Array, to_float
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.interval import Interval
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.ports import Domain, Row
from perceptron_spec.model.units import FIRST_INPUT
from perceptron_spec.provers.bounds.cases import Case, Cases
from perceptron_spec.provers.bounds.claim_units import ClaimUnits, NotPiecewiseLinear
from perceptron_spec.provers.bounds.float_network import FloatNetwork
from perceptron_spec.provers.input_limits import Changes
from perceptron_spec.provers.prover import Cost, Prover, Query

_LARGEST_MEMBER = 2**50
_MOST_BOXES, _MOST_BOX_CELLS = 5000, 2**20
_WEIGHT_SECONDS = 3e-7


class Grid(NamedTuple):
    """The values that finite inputs can take lie `steps` apart from `starts`. A real input has a step of 0."""

    starts: Array
    steps: Array

    @classmethod
    def of(cls, domains: Sequence[Domain]) -> "Grid":
        pairs = [(0, 0) if domain.is_real else (domain.members[0], _step(domain)) for domain in domains]
        return cls(*np.array(pairs, dtype=np.float64).T)

    def narrowed(self, lower: Array, upper: Array) -> tuple[Array, Array]:
        """Boxes with the ends of finite inputs moved in to values that they can take. The arithmetic is exact."""
        if not self.steps.any():
            return lower, upper
        is_finite, steps, starts = self.steps > 0, np.maximum(self.steps, 1), self.starts
        first = starts + steps * np.ceil((np.ceil(lower) - starts) / steps)
        last = starts + steps * np.floor((np.floor(upper) - starts) / steps)
        return np.where(is_finite, first, lower), np.where(is_finite, last, upper)

    def nearest(self, points: Array) -> Array:
        if not self.steps.any():
            return points
        steps = np.maximum(self.steps, 1)
        return np.where(self.steps > 0, self.starts + steps * np.round((points - self.starts) / steps), points)


class Region(NamedTuple):
    formula: int
    box: tuple[Interval, ...]
    lower: Array
    upper: Array
    """The box as the float network takes inputs, rounded outward. An end may be infinite."""
    cases: Array
    """Shape (cases, width): units of the last layer, which must all be at most 0. A short case repeats its first."""

    @property
    def is_bounded(self) -> bool:
        return bool(np.isfinite(self.upper - self.lower).all())

    def excess(self, values: Array) -> Array:
        """Shape (points, cases), from the inequalities' values: how far each case is from holding."""
        excess: Array = np.nan_to_num(values[:, self.cases].max(axis=2), nan=np.inf)
        return excess


class Regions:
    """Raises NotPiecewiseLinear."""

    def __init__(self, query: Query) -> None:
        self.query, self._domains = query, query.network.input_domains
        units = ClaimUnits(query.network)
        self._cases = Cases(units)
        self.grid = Grid.of(self._domains)
        self._units: dict[int | None, int] = {None: 0}
        """For each inequality that is used, its unit of the last layer. The first always holds."""
        self._known_cases: dict[tuple[Formula, ...], list[Case]] = {}
        self.by_formula = [list(self._regions(index)) for index in range(len(query.formulas))]
        forms = [LinearForm({}, -1) if each is None else self._cases.inequalities[each].form for each in self._units]
        self.network = FloatNetwork.of(units, forms)

    def _regions(self, index: int) -> Iterator[Region]:
        limits = self.query.limits(index)
        changes = limits.changes
        most = min(_MOST_BOXES, _MOST_BOX_CELLS // len(self._domains))
        if changes and not (self.query.rows_total is None and _count_of_choices(changes) <= most):
            changes = None
        conditions = tuple(each for each in limits.conditions if not changes or each is not changes.condition)
        if conditions not in self._known_cases:
            self._known_cases[conditions] = self._cases.of(build.all_of(conditions))
        by_narrowing: dict[frozenset[tuple[int, Interval]], list[list[int]]] = {}
        for case in () if limits.is_empty else self._known_cases[conditions]:
            if boxed := self._boxed(case, limits.box):
                units = [self._units.setdefault(each, len(self._units)) for each in boxed[1]]
                by_narrowing.setdefault(frozenset(boxed[0].items()), []).append(units or [0])
        for narrowing, cases in by_narrowing.items():
            width = max(map(len, cases))
            padded = np.array([case + case[:1] * (width - len(case)) for case in cases])
            own = dict(narrowing)
            whole = self._region(index, [own.get(*each) for each in enumerate(limits.box)], padded)
            for region in self._with_few_changes(whole, changes) if changes else [whole]:
                if (region.lower <= region.upper).all():
                    yield region

    def _region(self, index: int, box: Sequence[Interval], cases: Array) -> Region:
        ends = [(*interval, domain.scale) for interval, domain in zip(box, self._domains, strict=True)]
        lower = np.array([-_above(None if low is None else -low * scale) for low, _, scale in ends])
        upper = np.array([_above(None if high is None else high * scale) for _, high, scale in ends])
        return Region(index, tuple(box), *self.grid.narrowed(lower, upper), cases)

    def _with_few_changes(self, whole: Region, changes: Changes) -> Iterator[Region]:
        """A region for each choice of the inputs that change."""
        centre, box = changes.centre, whole.box
        points = [
            Interval(centre[column], centre[column]) if column in centre else each for column, each in enumerate(box)
        ]
        fixed = self._region(whole.formula, points, whole.cases)
        must_change = [column for column in centre if not box[column].covers(points[column])]
        may_change = [column for column in centre if column not in must_change]
        spare = min(changes.most - len(must_change), len(may_change))
        for chosen in combinations(may_change, spare) if spare >= 0 else ():
            check_deadline()
            own, lower, upper = list(points), fixed.lower.copy(), fixed.upper.copy()
            for column in (*must_change, *chosen):
                own[column], lower[column], upper[column] = box[column], whole.lower[column], whole.upper[column]
            yield whole._replace(box=tuple(own), lower=lower, upper=upper)

    def _boxed(self, case: Case, around: Sequence[Interval]) -> tuple[dict[int, Interval], list[int]] | None:
        """How a case's bounds on single inputs narrow the box, and its other inequalities. None if it is empty."""
        box: dict[int, Interval] = {}
        others, excluded = [], []
        for number in sorted(case):
            form, is_strict = self._cases.inequalities[number]
            column = max(form.weights) - FIRST_INPUT
            if len(form.weights) > 1 or column >= len(around):
                others.append(number)
                continue
            (weight,) = form.weights.values()
            end = simplest(Fraction(-form.bias, weight))
            narrowed = box.get(column, around[column]).met(Interval(None, end) if weight > 0 else Interval(end, None))
            if narrowed is None:
                return None
            box[column] = narrowed
            if is_strict and self._domains[column].is_real:
                excluded.append((column, end))
                others.append(number)
        return None if any(box[column].only_value == end for column, end in excluded) else (box, others)

    def confirmed(self, region: Region, points: Array, most: int = 2) -> Row | None:
        """The first of these points on which the formula is really true, trying only the likeliest few."""
        if not len(points):
            return None
        points = self.grid.nearest(points)
        excess = region.excess(self.network.sums(points)[-1]).min(axis=1)
        for index in np.argsort(excess)[:most].tolist():
            if excess[index] <= 0 and (row := self.exact_witness(region, points[index])):
                return row
        return None

    def may_hold(self, index: int, row: Row) -> bool:
        """False where floats make it unlikely that a formula is true. That is far quicker than finding out."""
        point = np.array(
            [
                [
                    to_float(value.numerator * domain.scale, value.denominator)
                    for value, domain in zip(row, self._domains, strict=True)
                ]
            ]
        )
        with np.errstate(all="ignore"):
            sums = self.network.sums(point)
        doubt = 1e-9 * max(abs(each).max(initial=0) for each in sums)
        own = [each for each in self.by_formula[index] if ((each.lower <= point) & (point <= each.upper)).all()]
        return any(not region.excess(sums[-1]).min() > doubt for region in own)

    def exact_witness(self, region: Region, point: Array) -> Row | None:
        if not np.isfinite(point).all():
            return None
        row = tuple(map(_exact_value, self._domains, region.box, point.tolist()))
        return row if self.query.holds(region.formula, row) else None


def _count_of_choices(changes: Changes) -> int:
    return math.comb(len(changes.centre), min(max(changes.most, 0), len(changes.centre) // 2))


def _step(domain: Domain) -> int:
    members = domain.members
    if max(-members[0], members[-1], domain.scale) >= _LARGEST_MEMBER:
        raise NotPiecewiseLinear
    return members.step if isinstance(members, range) else math.gcd(*(member - members[0] for member in members)) or 1


def _above(value: Number | None) -> float:
    """The least float that is not below it."""
    if value is None:
        return math.inf
    near = to_float(value.numerator, value.denominator)
    return near if near >= value else math.nextafter(near, math.inf)


def _exact_value(domain: Domain, bounds: Interval, coordinate: float) -> Number:
    if domain.is_real:
        return bounds.nearest(simplest(Fraction(coordinate)))
    return domain.value(min(bisect_left(domain.members, coordinate), domain.size - 1))


def regions_if_any(query: Query) -> Regions | None:
    try:
        with np.errstate(all="ignore"):
            return Regions(query)
    except (NotPiecewiseLinear, RecursionError, LimitExceeded):
        return None


class RegionProver(Prover):
    """The base of the provers that work in floats."""

    _has_started = False

    @cached_property
    def is_suited(self) -> bool:
        """A circuit of bits and thresholds has nothing that is nearly linear."""
        network = self.query.network
        has_wide_input = any(domain.is_real or domain.size > 2 for domain in set(network.input_domains))
        return has_wide_input or bool(network.units.where(lambda activation: activation is Activation.RELU).any())

    @property
    def regions(self) -> Regions | None:
        return self.query.shared(regions_if_any)

    def cost(self) -> Cost:
        return Cost(0 if self._has_started else len(self.query.network.units.sources) * _WEIGHT_SECONDS)
