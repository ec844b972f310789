"""The values of gates on the rows of a table."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perceptron_spec.model.exact import Array, Scaled, magnitude
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.separability.separation import Halfspace, distinct_rows, weighted_sums
from perceptron_spec.synth.netlist import Netlist
from perceptron_spec.synth.work_budget import WorkBudget, work_to_read

_CACHE_BYTES = 2**28
_ALL = slice(None)


class Target(NamedTuple):
    """What one gate must do: a boolean for each row."""

    fires: Array
    cares: Array


class Task(NamedTuple):
    """Points to tell apart. Column `j` holds the values of `forms[j]`, which are whole."""

    points: Array
    fires: Array
    forms: list[LinearForm]

    def form(self, halfspace: Halfspace) -> LinearForm:
        return LinearForm.total(zip(halfspace.weights, self.forms, strict=True), halfspace.bias)

    def take(self, rows: Array) -> "Task":
        return Task(self.points[rows], self.fires[rows], self.forms)

    def keeping(self, columns: Sequence[int]) -> "Task":
        return Task(self.points[:, list(columns)], self.fires, [self.forms[column] for column in columns])

    def beside(self, column: Array, form: LinearForm) -> "Task":
        return Task(narrowed(np.column_stack([self.points, column])), self.fires, [*self.forms, form])

    def distinct(self) -> "Task":
        return self.take(distinct_rows(self.points))


def narrowed(points: Array) -> Array:
    """As int8 where sums of two values fit it, and otherwise in a type in which they cannot wrap."""
    if magnitude(points) < 64:
        return points.astype(np.int8, copy=False)
    return points if points.dtype == object else points.astype(np.int64, copy=False)


class GateValues:
    def __init__(self, netlist: Netlist, inputs: Scaled, work_budget: WorkBudget) -> None:
        self.netlist, self.work_budget = netlist, work_budget
        self.denominator = inputs.denominator
        self.row_count = len(inputs.numerators)
        self.inputs = range(netlist.input_count)
        self._inputs = dict(zip(self.inputs, np.ascontiguousarray(narrowed(inputs.numerators).T), strict=True))
        self._columns = dict(self._inputs)

    def columns(self, signals: Sequence[int], rows: Array | slice = _ALL) -> Array:
        """Each signal on these rows: 0 or 1 for a gate, and for an input its numerator."""
        if len(self._columns) * self.row_count > _CACHE_BYTES:
            self._columns = dict(self._inputs)
        if not all(signal in self._columns for signal in signals):
            for gate in self.netlist.cone(signals):
                if gate not in self._columns:
                    self._columns[gate] = self._evaluated(self.netlist.gates[gate])
        return self._stacked(signals, rows)

    def _stacked(self, signals: Sequence[int], rows: Array | slice = _ALL) -> Array:
        if not signals:
            return np.zeros((self.row_count, 0), dtype=np.int8)[rows]
        stacked = np.array([self._columns[signal][rows] for signal in signals]).T
        self.work_budget.spend(30 + 2 * len(signals) + work_to_read(stacked))
        return stacked

    def _sums(self, form: LinearForm) -> Array:
        weights = [int(w) * (1 if s in self.inputs else self.denominator) for s, w in form.weights.items()]
        return weighted_sums(self._stacked(list(form.weights)), weights)

    def _evaluated(self, form: LinearForm) -> Array:
        fires: Array = self._sums(form) > math.floor(-form.bias * self.denominator)
        return fires.astype(np.int8)

    def is_ever_zero(self, form: LinearForm) -> bool:
        self.columns(list(form.weights))
        return bool((self._sums(form) == -form.bias * self.denominator).any())

    def task(self, target: Target, signals: Sequence[int]) -> Task:
        forms = [
            LinearForm.of_signal(signal) * (self.denominator if signal in self.inputs else 1) for signal in signals
        ]
        task = Task(self.columns(signals), target.fires, forms)
        return task if target.cares.all() else task.take(target.cares)
