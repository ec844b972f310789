"""The search for the fewest hidden units on a small table.

A proof that one unit is not enough also says what a hidden unit must do: fire on more rows of one group than of the
other. So each failure rules out most of the candidates that are left.
"""

from functools import cache
from itertools import combinations_with_replacement, permutations, product
from typing import NamedTuple

import numpy as np

from perceptron_spec.model.exact import Array
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.separability.separation import Halfspace, distinct_rows, separate
from perceptron_spec.synth.gate_values import Task
from perceptron_spec.synth.netlist import Netlist
from perceptron_spec.synth.work_budget import WorkBudget

MOST_ROWS = 128
MOST_COLUMNS = 12
_LARGEST_WEIGHTS = (0, 1, 1, 2, 3, 5)
"""By number of inputs, weights that are enough for every function of bits that one unit computes."""
_RANDOM_DIRECTIONS = 1500


class Candidates(NamedTuple):
    """Hidden units over a task's first columns."""

    weights: Array
    biases: Array
    values: Array
    """Shape (candidates, rows)."""
    is_complete: bool
    """Whether every unit over those columns does as one of these does."""


def is_small(task: Task) -> bool:
    return len(task.fires) <= MOST_ROWS and len(task.forms) <= MOST_COLUMNS and task.points.dtype == np.int8


def _every_cut(directions: Array, points: Array) -> tuple[Array, Array]:
    """Each direction with each bias that puts some row's sum at 0."""
    sums = np.sort(directions @ points.T.astype(np.int64), axis=1)
    direction, row = np.nonzero(sums[:, :-1] != sums[:, 1:])
    return directions[direction], -sums[direction, row]


def _values(weights: Array, biases: Array, points: Array) -> Array:
    fires: Array = weights.astype(np.float32) @ points.T.astype(np.float32) > -biases[:, None].astype(np.float32)
    return fires


@cache
def every_unit(inputs: int) -> tuple[Array, Array]:
    """Weights and a bias for each function of so many bits that one unit computes, the two constants aside."""
    corners = np.array(list(product((0, 1), repeat=inputs)))

    def distinct(weights: Array, biases: Array) -> tuple[Array, Array]:
        kept = distinct_rows(_values(weights, biases, corners))
        return weights[kept], biases[kept]

    ascending = sorted(combinations_with_replacement(range(_LARGEST_WEIGHTS[inputs] + 1), inputs), key=sum)
    weights, biases = distinct(*_every_cut(np.array(ascending), corners))
    orders = list(permutations(range(inputs)))
    weights, biases = distinct(weights[:, orders].reshape(-1, inputs), np.repeat(biases, len(orders)))
    negated = (weights[:, None] * (1 - 2 * corners)).reshape(-1, inputs)
    return distinct(negated, (biases[:, None] + weights @ corners.T).ravel())


def candidates(points: Array, random: np.random.Generator, work_budget: WorkBudget) -> Candidates:
    """Every unit over up to five two-valued columns; otherwise many with small weights. `points` is int8."""
    count, lows = points.shape[1], points.min(axis=0).astype(np.int64)
    spans = np.maximum(points.max(axis=0) - lows, 1)
    is_complete = count < len(_LARGEST_WEIGHTS) and bool(((points == lows) | (points == lows + spans)).all())
    if is_complete:
        weights, biases = every_unit(count)
        common = np.lcm.reduce(spans)
        weights = weights * (common // spans)
        biases = biases * common - weights @ lows
        is_complete = bool(common < 2**10)
    else:
        sizes = random.integers(1, 5, size=(_RANDOM_DIRECTIONS, 1))
        directions = random.integers(-sizes, sizes + 1, size=(_RANDOM_DIRECTIONS, count))
        weights, biases = _every_cut(directions[np.argsort(abs(directions).sum(axis=1), kind="stable")], points)
    work_budget.spend(500 + len(biases) * len(points) / 200)
    return Candidates(weights, biases, _values(weights, biases, points).view(np.int8), is_complete)


def with_hidden(task: Task, pool: Candidates, count: int, netlist: Netlist, work_budget: WorkBudget) -> int | None:
    """An output gate that reads the task's columns and at most `count` of the candidates, if there is one."""
    found = _HiddenUnitSearch(task, pool, work_budget).extended([], count)
    if found is None:
        return None
    chosen, halfspace = found
    for candidate in chosen:
        weights = pool.weights[candidate].tolist()
        hidden = Halfspace(weights + [0] * (len(task.forms) - len(weights)), int(pool.biases[candidate]))
        task = task.beside(pool.values[candidate], LinearForm.of_signal(netlist.add(task.form(hidden))))
    return netlist.add(task.form(halfspace))


class _HiddenUnitSearch:
    """A candidate's negation is a candidate too, so the output's weight on each can be taken to be positive."""

    def __init__(self, task: Task, pool: Candidates, work_budget: WorkBudget) -> None:
        self.task, self.pool, self.work_budget = task, pool, work_budget
        self.proofs: list[Array] = []
        """For each proof so far, the candidates that would invalidate it."""

    def _attempt(self, chosen: list[int]) -> Halfspace | None:
        points = np.column_stack([self.task.points, self.pool.values[chosen].T])
        found = separate(points, self.task.fires)
        self.work_budget.spend(150 + 40 * points.shape[1] + len(self.pool.biases) / 100)
        if isinstance(found, Halfspace):
            return found
        rows, times = [*found.firing, *found.resting], [*found.firing.values(), *(-t for t in found.resting.values())]
        dtype = np.int16 if sum(map(abs, times)) < 2**15 else object
        self.proofs.append(self.pool.values[:, rows] @ np.array(times, dtype=dtype) > 0)
        return None

    def extended(self, chosen: list[int], room: int) -> tuple[list[int], Halfspace] | None:
        if halfspace := self._attempt(chosen):
            return chosen, halfspace
        if not room:
            return None
        untried, seen = self.proofs[-1].copy(), 0
        invalidated, standing = np.zeros(len(untried), dtype=np.int32), 0
        while True:
            for proof in self.proofs[seen:]:
                if not proof[chosen].any():
                    invalidated, standing = invalidated + proof, standing + 1
            self.work_budget.spend((len(self.proofs) - seen + 1) * (3 + len(untried) / 2000))
            seen, best = len(self.proofs), int((invalidated * untried).argmax())
            # The last unit has to invalidate every proof that the others leave standing.
            if not untried[best] or (room == 1 and invalidated[best] < standing):
                return None
            untried[best] = False
            if found := self.extended([*chosen, best], room - 1):
                return found
