"""Giving a counterexample's real inputs as few digits as can be found."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import product

from perceptron_spec.base.numbers import Number, format_number, simplest, size_of
from perceptron_spec.model.interval import Interval
from perceptron_spec.model.ports import Row
from perceptron_spec.provers.bounds.regions import regions_if_any
from perceptron_spec.provers.prover import Query

_MOST_SINGLE_INPUTS, _MOST_ROUNDED_BOTH_WAYS, _MOST_POWERS = 16, 3, 64
_DIGITS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 50)
_SECONDS = 0.25


def shortened_witness(query: Query, index: int, row: Row) -> Row:
    """A row on which the formula is still true, on the reference evaluator."""
    domains, regions = query.network.input_domains, query.shared(regions_if_any)
    boxes = (region.box for region in (regions.by_formula[index] if regions else ()))
    around = (box for box in boxes if all(each.nearest(value) == value for each, value in zip(box, row, strict=True)))
    box = next(around, [domain.interval for domain in domains])

    def is_witness(candidate: Row) -> bool:
        return (regions is None or regions.may_hold(index, candidate)) and query.holds(index, candidate)

    return _shortened(
        row, [each if domain.is_real else None for each, domain in zip(box, domains, strict=True)], is_witness
    )


def _shortened(row: Row, box: Sequence[Interval | None], is_witness: Callable[[Row], bool]) -> Row:
    """`box` has the interval that each real input must stay in, and None for a finite one.

    All inputs move together first, since they may have to keep a relation. Then, if they are few, each moves alone.
    """
    bounds, end = {column: each for column, each in enumerate(box) if each}, time.monotonic() + _SECONDS
    alone = [{column: each} for column, each in bounds.items() if 1 < len(bounds) <= _MOST_SINGLE_INPUTS]
    for group in [bounds, *alone]:
        tried, length = set(), _length(row)
        for candidate in _rounded(row, group):
            if candidate not in tried and _length(candidate) < length:
                tried.add(candidate)
                if is_witness(candidate):
                    row = candidate
                    break
                if time.monotonic() > end and group is not bounds:
                    return row
    return row


def _length(row: Row) -> tuple[int, Number]:
    """Of two rows that take as many characters, the one nearer 0 is the plainer."""
    return sum(len(format_number(value).lstrip("-")) for value in row), sum(map(size_of, row))


def _rounded(row: Row, group: dict[int, Interval]) -> Iterator[Row]:
    """The row with these inputs at 0, and on ever finer decimal grids. A lone input also tries powers of ten."""
    sizes = [row[column] for column in group if row[column]]
    top = max((math.ceil(math.log10(abs(each.numerator)) - math.log10(each.denominator)) for each in sizes), default=0)
    powers = range(min(max(top, 1), _MOST_POWERS)) if len(group) == 1 else ()
    for value in (0, *(sign * 10**power for power in powers for sign in (1, -1))):
        if all(bounds.nearest(value) == value for bounds in group.values()):
            yield tuple(value if column in group else own for column, own in enumerate(row))
    is_few = len(group) <= _MOST_ROUNDED_BOTH_WAYS
    for digits in _DIGITS:
        step = Fraction(10) ** (top - digits)
        both_ways = product((math.floor, math.ceil), repeat=len(group)) if is_few else ()
        for roundings in [[round] * len(group), *both_ways]:
            moved = {
                column: _within(rounding(row[column] / step) * step, step, bounds)
                for (column, bounds), rounding in zip(group.items(), roundings, strict=True)
            }
            yield tuple(moved.get(column, own) for column, own in enumerate(row))


def _within(value: Fraction, step: Fraction, bounds: Interval) -> Number:
    """The value; or if it is out of bounds, the nearest on its grid that is not; or failing that, the nearer end."""
    end = bounds.nearest(value)
    inward = (math.ceil if end > value else math.floor)(end / step) * step
    return simplest(inward) if bounds.nearest(inward) == inward else end
