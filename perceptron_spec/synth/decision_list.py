"""Any task as a decision list: each unit settles as many of the remaining rows as it can."""

from typing import NamedTuple

import numpy as np

from perceptron_spec.model.exact import Array, Scaled, magnitude
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.separability.separation import Halfspace, weighted_sums
from perceptron_spec.synth.gate_values import Task
from perceptron_spec.synth.netlist import Netlist
from perceptron_spec.synth.weight_programs import Fit, fitted
from perceptron_spec.synth.work_budget import WorkBudget

_PATIENCE = 8
"""A unit stops growing once this many consecutive rows would not fit in it."""
_COLUMNS_PER_STRIDE = 24
"""With many columns a unit has room for many rows, so it takes in several at a time."""
_RECENT = 5


class _Cut(NamedTuple):
    halfspace: Halfspace
    side: bool
    """What the output is on every remaining row where the halfspace fires."""
    share: float
    """Of the remaining rows with that output, the part that it settles."""


def cover(
    task: Task, netlist: Netlist, most: float, random: np.random.Generator, work_budget: WorkBudget
) -> int | None:
    """The output gate, or None if that would take more than `most` gates."""
    remaining = np.arange(len(task.fires))
    cuts: list[tuple[_Cut, Array, Array]] = []
    while (last := fitted(task.points[remaining], task.fires[remaining], work_budget)) is None:
        rest = task.take(remaining)
        cut = (
            _best_cut(rest, random, work_budget) if _can_finish(rest, [len(rows) for *_, rows in cuts], most) else None
        )
        if cut is None:
            return None
        fires = weighted_sums(task.points, cut.halfspace.weights) > -cut.halfspace.bias
        cuts.append((cut, fires, remaining[fires[remaining]]))
        remaining = remaining[~fires[remaining]]
    # Each unit gets just the weight that it needs to overrule the later ones on the rows that it settles.
    form, sums = task.form(last), weighted_sums(task.points, last.weights).astype(object) + last.bias
    for cut, fires, settled in reversed(cuts):
        weight = max(1 - sums[settled].min(), 0) if cut.side else min(-sums[settled].max(), 0)
        sums[fires] += weight
        form += LinearForm.of_signal(netlist.add(task.form(cut.halfspace))) * weight
    return netlist.add(form)


def _can_finish(rest: Task, settled: list[int], most: float) -> bool:
    """Whether there is room for another unit, and the pace of the last few leaves any hope."""
    room, fewer = most - 1 - len(settled), min(rest.fires.sum(), (~rest.fires).sum())
    return room >= 1 and (len(settled) < _RECENT or bool(room * max(settled[-_RECENT:]) >= fewer))


def _best_cut(task: Task, random: np.random.Generator, work_budget: WorkBudget) -> _Cut | None:
    points = task.points
    points = points.astype(np.float32) if points.dtype == np.int8 else Scaled(points, magnitude(points) or 1).floats()
    points -= points.mean(axis=0)
    points /= np.maximum(points.std(axis=0), 1e-30)
    direction = np.einsum("i,ij->j", task.fires - task.fires.mean(), points) / len(points)
    direction += random.normal(size=len(direction)) * (0.3 * abs(direction).mean() + 1e-3)
    projection = np.einsum("ij,j->i", points, direction)
    work_budget.spend(100 + points.size / 100)
    cuts = [
        cut for side in (True, False) if (cut := _grown(task, side, projection if side else -projection, work_budget))
    ]
    if cuts:
        return max(cuts, key=lambda cut: cut.share)
    # The row farthest from the centre is a corner, so some unit can always cut it off.
    distances = (points**2).sum(axis=1)
    return _grown(task, bool(task.fires[distances.argmax()]), distances, work_budget)


def _grown(task: Task, side: bool, priority: Array, work_budget: WorkBudget) -> _Cut | None:
    """From the row of highest priority, keep taking in the nearest row that brings none of the other side along."""
    wanted = task.fires == side
    fit = Fit(task.points, wanted, work_budget)
    fit.required = ~wanted
    untried, failures, has_grown, stride = np.flatnonzero(wanted), 0, False, 1
    while len(untried) and failures < _PATIENCE:
        nearness = (fit.margins + 1e-3 * priority if has_grown else priority)[untried]
        nearest = untried[np.argpartition(-nearness, min(stride, len(untried)) - 1)[:stride]]
        if fit.take_in(nearest):
            fit.keep_right(untried)
            untried, failures, has_grown = untried[~fit.required[untried]], 0, True
            stride = min(2 * stride, 1 + len(task.forms) // _COLUMNS_PER_STRIDE)
        elif len(nearest) > 1:
            stride = 1
        else:
            untried, failures = untried[untried != nearest[0]], failures + 1
    halfspace = fit.halfspace() if has_grown else None
    return halfspace and _Cut(halfspace, side, (fit.required & wanted).sum() / wanted.sum())
