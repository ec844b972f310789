"""Where in a plane the network breaks `expect` or `properties`: at each pixel, and by a search that misses nothing."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline, seconds_left, time_limit
from perceptron_spec.base.numbers import Number, size_of
from perceptron_spec.claims.evaluation import ClaimEvaluator, Replay
from perceptron_spec.claims.goal import Goal
from perceptron_spec.engines.rows import Rows
from perceptron_spec.expr import build, terms
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.ports import Domain, Row
from perceptron_spec.provers.search import Outcome, search
from perceptron_spec.render.chart import Axis
from perceptron_spec.render.plane import Plane, pixel_centres

_SEARCH_SECONDS = 5.0
_NANOSECONDS, _LEAST_PIXELS, _PIECE_CELLS = 3e8, 48, 2**17
_STRIP = Fraction(1, 40)
"""The share of an axis, to each side, that stands for one value of a finite input."""


class Differences(NamedTuple):
    """For each pixel, row by row from the top."""

    is_wrong: Array
    is_unclaimed: Array
    """Outside `assume`, or the domain."""


def _broken(goal: Goal) -> Formula:
    """A claim that has no value does not hold."""
    return build.any_of([goal.wrong(with_table=False), goal.is_undefined])


def counterexample_in(plane: Plane, goal: Goal, known: Sequence[Row] = ()) -> Outcome:
    """A wrong row of the plane, or a proof that there is none. One that is `known` saves the search."""
    held = [
        terms.compare("==", goal.reader.signal(signal), terms.of_number(value))
        for signal, value in zip(goal.network.input_signals, plane.row, strict=True)
        if signal not in plane.signals
    ]
    formula = build.all_of([*held, _broken(goal)])
    for row in known:
        if Replay(goal.network, row)([formula])[0]:
            return Outcome([row])
    with time_limit(min(_SEARCH_SECONDS, seconds_left() / 2)):
        return search(goal.network, [formula], shortens=True).outcomes[0]


def differences_in(plane: Plane, goal: Goal, across: Axis, up: Axis, side: int) -> Differences:
    """Costly claims are evaluated on fewer pixels, which are then enlarged."""
    domains, width = goal.network.input_domains, len(plane.row)
    evaluator = ClaimEvaluator(goal.network, [_broken(goal), goal.allowed])
    count = min(side, max(math.isqrt(int(_NANOSECONDS / (evaluator.cost + 4 * width))), _LEAST_PIXELS))
    xs, x_is_input = _inputs_along(across, domains[plane.axes[0]], count)
    ys, y_is_input = _inputs_along(up, domains[plane.axes[1]], count)
    numerators, denominator = Scaled.of([[*plane.row, *xs, *ys]])
    held, columns, rows = np.split(numerators[0], [width, width + count])
    is_input = np.outer(y_is_input, x_is_input)
    is_wrong, is_claimed = np.zeros((2, count, count), dtype=bool)
    pixels, step = np.argwhere(is_input), max(_PIECE_CELLS // width, 1)
    for start in range(0, len(pixels), step):
        check_deadline()
        row, column = pixels[start : start + step].T
        values = np.tile(held, (len(row), 1))
        values[:, plane.axes[0]], values[:, plane.axes[1]] = columns[column], rows[row]
        is_wrong[row, column], is_claimed[row, column] = evaluator(Rows.of(Scaled(values, denominator), domains))
    picks = (2 * np.arange(side) + 1) * count // (2 * side)
    enlarged = np.ix_(picks[::-1], picks)
    return Differences(is_wrong[enlarged], ~is_claimed[enlarged])


def _inputs_along(axis: Axis, domain: Domain, count: int) -> tuple[list[Number], list[bool]]:
    """For each pixel, the nearest value of the domain, and whether that is near enough to stand for it."""
    centres = list(map(pixel_centres(axis, count).value, range(count)))
    values = [_nearest(domain, centre) for centre in centres]
    reach = 0 if domain.is_real else _STRIP * (axis.high - axis.low)
    return values, [size_of(value - centre) <= reach for value, centre in zip(values, centres, strict=True)]


def _nearest(domain: Domain, value: Number) -> Number:
    if domain.is_real:
        return domain.bounds.nearest(value)
    members, scaled = domain.members, value * domain.scale
    above = -((members[0] - scaled) // members.step) if isinstance(members, range) else bisect_left(members, scaled)
    around = (domain.value(min(max(position, 0), domain.size - 1)) for position in (above - 1, above))
    return min(around, key=lambda member: size_of(member - value))
