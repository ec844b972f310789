"""The rows that a formula allows, as one row and moves from it: only those values of inputs that can matter."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.engines.rows import Rows
from perceptron_spec.expr import build
from perceptron_spec.expr.evaluate import Evaluator
from perceptron_spec.model.exact import INT64_SAFE, Array, integer_array, magnitude
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.interval import Interval
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Domain
from perceptron_spec.model.units import FIRST_INPUT
from perceptron_spec.provers.enumeration.front import MOST_CELLS, Front
from perceptron_spec.provers.input_limits import InputLimits, SumLimit

MOST_ROWS = 2**40
_MOST_COST, _RULED_OUT = 2**40, 2**61
_MOST_PAIRS, _MOST_FRONTS = 2**16, 16
_NO_LIMIT = SumLimit((), 0, build.TRUE, True)


class TooMany(Exception):
    pass


class InputChoices(NamedTuple):
    """Values of inputs, in the order of their columns. Each input has one that costs nothing."""

    columns: Array
    positions: Array
    """In the matrix of values."""
    costs: Array
    sums: Array
    """Shape (choices, thresholds): what each adds to the sums of the first thresholds."""

    def take(self, chosen: Array) -> "InputChoices":
        return InputChoices(*(array[chosen] for array in self))

    def cheapest_of_runs(self, differs: Array) -> "InputChoices":
        """`differs` says of each choice but the first whether it can be told from the one before."""
        starts = np.concatenate([[True], differs | (np.diff(self.columns) != 0)])
        runs = np.cumsum(starts) - 1
        cheapest = np.flatnonzero(self.costs == np.minimum.reduceat(self.costs, np.flatnonzero(starts))[runs])
        return self.take(cheapest[np.diff(runs[cheapest], prepend=-1) != 0])

    def count(self, budget: int) -> int:
        """Of the rows that cost at most the budget; or MOST_ROWS, if they are no fewer or too hard to count."""
        totals = Counter({0: 1})
        for costs in np.split(self.costs, np.flatnonzero(np.diff(self.columns)) + 1):
            check_deadline()
            before, totals, distinct = totals, Counter(), Counter(costs.tolist())
            if len(before) * len(distinct) > _MOST_PAIRS:
                return MOST_ROWS
            for cost, ways in distinct.items():
                for spent, rows in before.items():
                    if spent + cost <= budget:
                        totals[spent + cost] += ways * rows
            if totals.total() >= MOST_ROWS:
                return MOST_ROWS
        return totals.total()


class Space(NamedTuple):
    """Rows that stand for all that the limits allow: `base`, with moves of distinct inputs that fit the budget."""

    front: Front
    values: Array
    """Shape (positions, inputs): what each input may carry."""
    watched: Array
    """Shape (signals, positions): what each watched signal then carries."""
    base: Array
    """A position for each input."""
    is_open: Array
    is_on: Array
    """For each first threshold: whether it can go either way, and whether it always fires."""
    base_sums: Array
    """Of the open ones. Each fires where its sum is above 0."""
    moves: InputChoices
    """Their sums are what they change of those."""
    budget: int
    rows: int
    goes_by_pattern: bool
    """Whether rows on which those thresholds agree are alike."""


class Spaces:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._front = lru_cache(_MOST_FRONTS)(partial(Front, network))

    def of(self, limits: InputLimits) -> Space | None:
        """None if the limits allow no row. Raises TooMany."""
        values = None if limits.is_empty else _value_matrix(self._network.input_domains, limits.box)
        if values is None:
            return None
        is_allowed = np.ones(values.shape, dtype=bool)
        conditions = limits.on_one_input
        for column, truths in zip(conditions.values(), _evaluated(list(conditions), values), strict=True):
            is_allowed[:, column] &= truths != 0
        if not is_allowed.any(axis=0).all():
            return None
        spaces = []
        for limit in limits.sums or [_NO_LIMIT]:
            with suppress(TooMany):
                costs, budget = _costs(limit, values, is_allowed)
                if budget < 0:
                    return None
                met = limit.condition if limit.is_whole else None
                rest = tuple(each for each in limits.conditions if each is not met and each not in conditions)
                spaces.append(_space(self._front(rest), values, costs, budget))
        if not (spaces := [space for space in spaces if space.rows < MOST_ROWS]):
            raise TooMany
        return min(spaces, key=lambda space: space.rows)


def _value_matrix(domains: Sequence[Domain], box: Sequence[Interval]) -> Array | None:
    """What each input carries within the box, ascending down its column. A short column repeats its last."""
    columns: dict[object, Array] = {}
    for domain, (low, high) in dict.fromkeys(zip(domains, box, strict=True)):
        assert low is not None and high is not None
        if domain.size >= INT64_SAFE:
            raise TooMany
        first, last = math.ceil(low * domain.scale), math.floor(high * domain.scale)
        members = domain.members[bisect_left(domain.members, first) : bisect_right(domain.members, last)]
        if not members:
            return None
        if len(members) * len(domains) > MOST_CELLS:
            raise TooMany
        columns[domain, low, high] = integer_array(members)
    positions = np.arange(max(map(len, columns.values())))
    padded = {key: members.take(positions, mode="clip") for key, members in columns.items()}
    return np.array([padded[domain, low, high] for domain, (low, high) in zip(domains, box, strict=True)]).T


def _evaluated(formulas: Sequence[Formula], values: Array) -> list[Array]:
    return Evaluator(formulas)(dict(enumerate(values.T, FIRST_INPUT)), len(values))


def _costs(limit: SumLimit, values: Array, is_allowed: Array) -> tuple[Array, int]:
    """What each value costs beyond the cheapest of its input, and the most that a row may cost."""
    costs, terms = np.zeros(values.shape, dtype=np.int64), limit.terms
    for (column, coefficient, _), found in zip(terms, _evaluated([term[2] for term in terms], values), strict=True):
        if abs(coefficient) * max(magnitude(found), 1) * len(terms) >= _MOST_COST:
            raise TooMany
        costs[:, column] += coefficient * found.astype(np.int64)
    costs[~is_allowed] = _RULED_OUT
    least = costs.min(axis=0)
    return costs - least, min(limit.most - int(least.sum()), 2 * _MOST_COST)


def _space(front: Front, values: Array, costs: Array, budget: int) -> Space:
    if len(front.owners) * len(values) > MOST_CELLS:
        raise TooMany
    local = front.local.carried(Rows(values))
    changes, watched_changes = np.zeros((2, *values.T.shape), dtype=bool)
    for chosen, found in ((slice(None), changes), (front.is_watched, watched_changes)):
        signals, positions = np.nonzero(local[chosen, 1:] != local[chosen, :-1])
        found[front.owners[chosen][signals], positions + 1] = True
    columns, positions = np.indices(changes.shape).reshape(2, -1)
    no_sums = np.zeros((len(columns), 0), dtype=np.int64)
    choices = InputChoices(columns, positions, costs.T.ravel(), no_sums).cheapest_of_runs(changes.ravel()[1:])
    choices = choices.take(np.flatnonzero(choices.costs <= budget))
    if len(choices.costs) * len(front.biases) > MOST_CELLS:
        raise TooMany
    starts = np.searchsorted(choices.columns, range(values.shape[1] + 1))
    sums = np.zeros((len(choices.costs), len(front.biases)), dtype=np.int64)
    for signal in np.flatnonzero(front.weights.any(axis=1)).tolist():
        span = slice(*starts[front.owners[signal] :][:2])
        sums[span] += local[signal, choices.positions[span], None].astype(np.int64) * front.weights[signal]
    most, least = (sign * _greatest(choices._replace(sums=sign * sums), budget) + front.biases for sign in (1, -1))
    is_open = (least <= 0) & (most > 0)
    choices = choices._replace(sums=sums[:, is_open])
    watched = np.cumsum(watched_changes, axis=1)[choices.columns, choices.positions]
    watched_differs = np.diff(watched) != 0
    goes_by_pattern = not (watched_differs & (np.diff(choices.columns) == 0)).any()
    choices = choices.cheapest_of_runs(watched_differs | np.diff(choices.sums, axis=0).any(axis=1))
    free = np.flatnonzero(choices.costs == 0)
    firsts = free[np.diff(choices.columns[free], prepend=-1) != 0]
    base, moves = choices.take(firsts), choices.take(np.delete(np.arange(len(choices.costs)), firsts))
    return Space(
        front,
        values,
        local[front.is_watched],
        base.positions,
        is_open,
        least > 0,
        base.sums.sum(axis=0) + front.biases[is_open],
        moves._replace(sums=moves.sums - base.sums[moves.columns]),
        budget,
        choices.count(budget),
        goes_by_pattern,
    )


def _greatest(choices: InputChoices, budget: int) -> Array:
    """A bound on each sum: every input's best free choice, and the best gains that the budget could pay for."""
    starts = np.flatnonzero(np.diff(choices.columns, prepend=-1))
    is_free = choices.costs == 0
    free = np.maximum.reduceat(np.where(is_free[:, None], choices.sums, -INT64_SAFE), starts)
    gains = np.sort(np.maximum.reduceat(choices.sums, starts) - free, axis=0)[::-1]
    greatest: Array = free.sum(axis=0) + gains[: budget // choices.costs[~is_free].min(initial=budget + 1)].sum(axis=0)
    return greatest
