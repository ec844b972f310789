"""Whether one unit can tell two sets of points apart: its weights, or the proof that there are none.

Every answer is found and checked in integers. This needs numpy alone.
"""

import math
from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import InternalError
from perceptron_spec.model.exact import INT64_SAFE, Array, integer_array, magnitude

_PAIRED_ROWS = 300
"""How many rows of each side the search for a two-against-two proof looks at."""
_MODULUS = 0xBF58476D1CE4E5B9
"""Any number of 64 bits that is far from round in binary and in decimal."""


class Halfspace(NamedTuple):
    """Fires where `weights . point + bias > 0`."""

    weights: list[int]
    bias: int


class Balance(NamedTuple):
    """Rows that must fire and as many that must not, whose points add up to the same totals.

    Each maps a row to the number of times that it counts.
    """

    firing: dict[int, int]
    resting: dict[int, int]

    def holds(self, points: Array, fires: Array) -> bool:
        totals = [
            [sum(side.values()), *(np.array(list(side.values()), dtype=object) @ points[list(side)].astype(object))]
            for side in self
            if side and min(side.values()) > 0
        ]
        on_their_sides = fires[list(self.firing)].all() and not fires[list(self.resting)].any()
        return len(totals) == 2 and totals[0] == totals[1] and bool(on_their_sides)


def separate(points: Array, fires: Array) -> Halfspace | Balance:
    """`points` is an integer matrix with a row for each of the booleans `fires`. Raises OutOfTime."""
    if fires.all() or not fires.any():
        return Halfspace([0] * points.shape[1], int(fires.any()))
    if len(points) > _PAIRED_ROWS and (balance := _binate_input(points, fires)):
        return balance
    found = _two_against_two(points, fires) or _simplex(points, fires)
    if isinstance(found, Balance) and found.holds(points, fires):
        return found
    if isinstance(found, Halfspace) and (unit := rounded(points, fires, found.weights)):
        return unit
    raise InternalError("the test of whether one unit is enough gave an answer that does not check")


def weighted_sums(points: Array, weights: list[int]) -> Array:
    """`points @ weights`, exactly."""
    used = [index for index, weight in enumerate(weights) if weight]
    columns = points if len(used) == len(weights) else points[:, used]
    bound = max(magnitude(columns), 1) * sum(map(abs, weights))
    # float32 is exact below 2^24, and twice as fast.
    dtype = np.float32 if bound < 2**24 else np.int64 if bound < INT64_SAFE else object
    sums: Array = np.einsum("ij,j->i", columns.astype(dtype), np.array([weights[index] for index in used], dtype))
    return sums.astype(np.int64) if dtype is np.float32 else sums


def with_bias(points: Array, fires: Array, weights: list[int]) -> Halfspace | None:
    """These weights with the bias nearest 0 that gets every row right, if any does."""
    sums = weighted_sums(points, weights)
    least = 1 - int(sums[fires].min()) if fires.any() else None
    most = None if fires.all() else -int(sums[~fires].max())
    if least is not None and most is not None and least > most:
        return None
    return Halfspace(weights, least if least is not None and least > 0 else min(most or 0, 0))


def rounded(points: Array, fires: Array, weights: list[int]) -> Halfspace | None:
    """The coarsest rounding of these weights that is right on every row."""
    largest, size = max(map(abs, weights), default=0), 1
    while size < largest:
        check_deadline()
        if found := with_bias(points, fires, [(2 * weight * size + largest) // (2 * largest) for weight in weights]):
            return found
        size += 1 + size // 3
    return with_bias(points, fires, weights)


@cache
def hash_factors(count: int) -> Array:
    factors: Array = np.random.default_rng(0).integers(0, 2**64, size=(count,), dtype=np.uint64)
    return factors | np.uint64(1)


def fingerprints(points: Array, factors: Array | None = None) -> Array:
    """A hash of each row, which is the sum of a share for each column."""
    if points.dtype.itemsize < 8:
        return _linear_hashes(points, factors)
    # A large common denominator leaves the low bits 0, so the high ones must count too.
    words = (points % _MODULUS if points.dtype == object else points).astype(np.uint64)
    return _linear_hashes(words ^ words >> np.uint64(32), factors)


def distinct_rows(points: Array) -> Array:
    """The index of the first of each set of equal rows, ascending."""
    return np.sort(np.unique(fingerprints(points), return_index=True)[1])


def _linear_hashes(points: Array, factors: Array | None = None) -> Array:
    """A linear hash of each row: rows that add up alike have hashes that do, modulo 2^64."""
    factors = hash_factors(points.shape[1]) if factors is None else factors
    wrapped = points % 2**64 if points.dtype == object else points
    hashes: Array = np.einsum("ij,j->i", wrapped, factors, dtype=np.uint64, casting="unsafe")
    return hashes


def _binate_input(points: Array, fires: Array) -> Balance | None:
    """Two against two, where raising one input turns the output on from one row and off from another."""
    hashes = _linear_hashes(points)
    order = np.argsort(hashes)
    ordered, ordered_fires = hashes[order], fires[order]
    for column, factor in zip(points.T, hash_factors(points.shape[1]).tolist(), strict=True):
        check_deadline()
        raised = ordered + np.uint64((int(column.max()) - int(column.min())) * factor % 2**64)
        partners = np.minimum(np.searchsorted(ordered, raised), len(order) - 1)
        changes = np.flatnonzero((ordered[partners] == raised) & (ordered_fires[partners] != ordered_fires))
        falls, rises = changes[ordered_fires[changes]], changes[~ordered_fires[changes]]
        if len(falls) and len(rises):
            fall, rise = falls[order[falls].argmin()], rises[order[rises].argmin()]
            sides = order[[fall, partners[rise]]].tolist(), order[[rise, partners[fall]]].tolist()
            balance = _reduced(*map(Counter, sides))
            if balance.holds(points, fires):
                return balance
    return None


def _two_against_two(points: Array, fires: Array) -> Balance | None:
    """Two firing rows that add up to the same as two resting ones, if hashing a sample's pairs finds them."""
    sides = []
    for rows in (np.flatnonzero(fires), np.flatnonzero(~fires)):
        if len(rows) > _PAIRED_ROWS:
            rows = np.sort(np.random.default_rng(0).choice(rows, _PAIRED_ROWS, replace=False))
        hashes = _linear_hashes(points[rows])
        sides.append((rows, (hashes[:, None] + hashes).ravel()))
    ordered = np.sort(sides[1][1])
    nearest = ordered[np.minimum(np.searchsorted(ordered, sides[0][1]), len(ordered) - 1)]
    shared = nearest[nearest == sides[0][1]]
    if not len(shared):
        return None
    pairs = [rows[list(divmod(int((sums == shared[0]).argmax()), len(rows)))].tolist() for rows, sums in sides]
    balance = _reduced(*map(Counter, pairs))
    return balance if balance.holds(points, fires) else None


def _reduced(firing: dict[int, int], resting: dict[int, int]) -> Balance:
    common = math.gcd(*firing.values(), *resting.values())
    return Balance(*({row: side[row] // common for row in sorted(side)} for side in (firing, resting)))


def _simplex(points: Array, fires: Array) -> Halfspace | Balance:
    """Look for a convex combination of the rows in which the two sides cancel. If none exists, the dual gives weights.

    This is the first phase of the revised simplex method, with integer pivots and the lexicographic ratio test.
    """
    size = points.shape[1] + 2
    signs = np.where(fires, 1, -1).astype(np.int8)
    wide = points.astype(np.int16) if points.dtype == np.int8 else integer_array(points)
    columns = np.column_stack([np.ones_like(signs), signs, wide * signs[:, None]])
    scale = max(magnitude(columns).bit_length() - 500, 0)
    floats = (columns >> scale).astype(np.float64)
    # The inverse of the basis, times `determinant`. Its first column is the solution, since the target is (1, 0, ...).
    inverse, determinant = np.eye(size, dtype=int).astype(object), 1
    basis = np.full(size, -1)
    while inverse[basis < 0, 0].any():
        check_deadline()
        prices = inverse[basis < 0].sum(axis=0)
        entering = _entering(columns, floats, prices)
        if entering is None:
            return Halfspace((-prices[2:]).tolist(), -prices[1])
        direction = inverse @ columns[entering].astype(object)
        leaving = _leaving(inverse, direction)
        pivot_row = inverse[leaving].copy()
        inverse = (inverse * direction[leaving] - np.outer(direction, pivot_row)) // determinant
        inverse[leaving], determinant, basis[leaving] = pivot_row, direction[leaving], entering
    shares = {row: share for row, share in zip(basis.tolist(), inverse[:, 0], strict=True) if share}
    return _reduced(*({row: shares[row] for row in shares if fires[row] == side} for side in (True, False)))


def _entering(columns: Array, floats: Array, prices: Array) -> int | None:
    """A column that lowers the cost. Floats only suggest one."""
    excess = max(magnitude(prices).bit_length() - 400, 0)
    best = int((floats @ (prices >> excess).astype(np.float64)).argmax())
    if columns[best].astype(object) @ prices > 0:
        return best
    gains = weighted_sums(columns, prices.tolist())
    return int(gains.argmax()) if gains.max() > 0 else None


def _leaving(inverse: Array, direction: Array) -> int:
    best, *others = np.flatnonzero(direction > 0).tolist()
    for row in others:
        for mine, theirs in zip(inverse[row], inverse[best], strict=True):
            if difference := mine * direction[best] - theirs * direction[row]:
                best = row if difference < 0 else best
                break
    return int(best)
