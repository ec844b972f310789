"""Shrinking a task: inputs that do not matter, inputs that matter only by their sum, and sums used in one way."""

from itertools import combinations

import numpy as np

from perceptron_spec.model.exact import Array
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.separability.separation import fingerprints, hash_factors
from perceptron_spec.synth.gate_values import Task
from perceptron_spec.synth.netlist import Netlist
from perceptron_spec.synth.work_budget import WorkBudget

_WIDEST = 40
_LONGEST_SUM = 64
_PERIODS = (2, 3, 4)
_SCATTERED = 0.8
"""The share of rows that stay distinct without some columns, above which that says nothing of those columns."""


class _RowHashes:
    """Tests whether rows that must be told apart still differ after a change to the columns."""

    def __init__(self, task: Task, work_budget: WorkBudget) -> None:
        self.task, self.work_budget = task, work_budget
        self.factors = hash_factors(task.points.shape[1])
        self.prints = fingerprints(task.points)

    def of_column(self, column: int) -> Array:
        return fingerprints(self.task.points[:, [column]], self.factors[[column]])

    def tells_apart(self, prints: Array) -> bool:
        self.work_budget.spend(25 + len(prints) / 70)
        marked = np.sort(prints << np.uint64(1) | self.task.fires)
        return not ((marked[1:] ^ marked[:-1]) == 1).any()

    def can_replace(self, columns: list[int], values: Array) -> bool:
        """Whether one column of these values can stand for those columns."""
        others = self.prints - sum(map(self.of_column, columns))
        return self.tells_apart(others + fingerprints(values[:, None], self.factors[columns[:1]]))


def needed_columns(task: Task, work_budget: WorkBudget) -> list[int]:
    """Columns that are enough to tell the rows apart, none of which can be spared."""
    hashes, needed = _RowHashes(task, work_budget), []
    for column in range(len(task.forms)):
        without = hashes.prints - hashes.of_column(column)
        if hashes.tells_apart(without):
            hashes.prints = without
        else:
            needed.append(column)
    return needed


def useful_columns(task: Task, work_budget: WorkBudget) -> list[int]:
    """Among scattered rows, as in measured data, a few columns tell all apart by luck, and the rest still help."""
    needed = needed_columns(task, work_budget)
    is_scattered = len(task.keeping(needed).distinct().fires) > _SCATTERED * len(task.fires)
    return list(range(len(task.forms))) if is_scattered else needed


def condensed(task: Task, netlist: Netlist, work_budget: WorkBudget) -> Task:
    """The same task over fewer columns, which may read new gates; `task` itself if nothing is found."""
    while len(task.forms) <= _WIDEST and task.points.dtype == np.int8:
        hashes = _RowHashes(task, work_budget)
        smaller = _summed(hashes) or _collapsed(hashes, netlist)
        if smaller is None:
            break
        task = smaller.distinct()
    return task


def _without(task: Task, columns: list[int]) -> Task:
    return task.keeping([column for column in range(len(task.forms)) if column not in columns])


def _summed(hashes: _RowHashes) -> Task | None:
    """Two inputs that can be swapped, perhaps with one negated, matter only by their sum or difference."""
    task = hashes.task
    for first, second in combinations(reversed(range(len(task.forms))), 2):
        for sign in (1, -1):
            total = task.points[:, first] + sign * task.points[:, second]
            if hashes.can_replace([first, second], total):
                return _without(task, [first, second]).beside(total, task.forms[first] + task.forms[second] * sign)
    return None


def _collapsed(hashes: _RowHashes, netlist: Netlist) -> Task | None:
    """A sum of which only the remainder matters, or only whether it passes one threshold."""
    task = hashes.task
    for column, form in enumerate(task.forms):
        values = task.points[:, column].astype(np.int64)
        low, high = int(values.min()), int(values.max())
        if not 2 <= high - low <= _LONGEST_SUM:
            continue
        for threshold in range(low, high):
            if hashes.can_replace([column], values > threshold):
                gate = netlist.add(form - threshold)
                return _without(task, [column]).beside(values > threshold, LinearForm.of_signal(gate))
        for period in _PERIODS:
            if period <= high - low and hashes.can_replace([column], (values - low) % period):
                remainder = form - low
                for bit in reversed(range(((high - low) // period).bit_length())):
                    multiple = period << bit
                    remainder -= LinearForm.of_signal(netlist.add(remainder - multiple + 1)) * multiple
                return _without(task, [column]).beside((values - low) % period, remainder)
    return None
