"""The search for a small network that meets every target on the rows of a table."""

import math
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from perceptron_spec.base.progress import report_progress
from perceptron_spec.model.exact import Array
from perceptron_spec.separability.separation import Balance, Halfspace, separate
from perceptron_spec.synth import exact_search
from perceptron_spec.synth.best import BestNetwork
from perceptron_spec.synth.decision_list import cover
from perceptron_spec.synth.gate_values import GateValues, Target, Task
from perceptron_spec.synth.input_reduction import condensed, useful_columns
from perceptron_spec.synth.netlist import Netlist
from perceptron_spec.synth.pruning import MOST_SOURCES, Pruner
from perceptron_spec.synth.weight_programs import Fit, fitted
from perceptron_spec.synth.work_budget import SECOND

_MOST_FIRST_WORK = 20 * SECOND
_MOST_WORK = 6 * SECOND
"""For each later stage. A small table gets less: `_LEAST_WORK`, and `_WORK_PER_CELL` for each value that it fixes."""
_LEAST_WORK, _WORK_PER_CELL = 0.3 * SECOND, 1500
_FRUITLESS_PASSES = 4
"""After so many consecutive passes with no gain the search ends; with few rows, after four times as many."""
_NODES = 2000
_MOST_EXACT_COLUMNS = 64
_FEW_ROWS = 1024
"""Past this many rows, reading every hidden unit of the other outputs costs much and saves little."""
_MOST_SEARCHED_HIDDEN = 3


class _Cheapest:
    """Of the gates offered, the one that adds the fewest units to those built."""

    def __init__(self, netlist: Netlist, built: list[int], most: float) -> None:
        self._netlist, self._built = netlist, set(built)
        self.gate: int | None = None
        self.most = most
        """The most units that a new gate could add."""

    def offer(self, gate: int | None) -> bool:
        if gate is None or (added := len(set(self._netlist.cone([gate])) - self._built)) > self.most:
            return False
        self.gate, self.most = gate, added - 1
        return True


class NetworkSearch:
    """Each step offers what it has to `best`, so the search can be cut off anywhere."""

    def __init__(
        self, gate_values: GateValues, targets: Sequence[Target], bipolar: Sequence[bool], best: BestNetwork
    ) -> None:
        self.gate_values, self.netlist, self.work_budget = gate_values, gate_values.netlist, gate_values.work_budget
        self.targets, self.bipolar, self.best = targets, bipolar, best
        self.pruner = Pruner(gate_values, targets, bipolar)
        self.random = np.random.default_rng(0)
        self.single_units: dict[int, int] = {}
        """The gate of each target that one unit computes from the inputs."""
        self._hard_rows: dict[int, Array] = {}
        cells = sum(int(target.cares.sum()) for target in targets)
        self.allowance = min(_LEAST_WORK + _WORK_PER_CELL * cells, _MOST_WORK)

    def run(self, has_good_start: bool) -> None:
        self._find_single_units()
        self.work_budget.within(_MOST_WORK / 2 if has_good_start else _MOST_FIRST_WORK, partial(self._build, 0))
        self.work_budget.within(self.allowance / 2, self._prune)
        if not self.best.is_least and not self.single_units and self.best.least > len(self.targets):
            self.work_budget.within(_MOST_WORK, self._look_for_one_hidden)
        self.work_budget.within(self.allowance / (4 if has_good_start else 1), self._more_passes)
        self.work_budget.within(self.allowance / 2, self._prune)
        self._minimise_weights()

    def run_flat(self) -> None:
        """For a `best` that is held to depth 2."""
        self._find_single_units()
        self.work_budget.within(_MOST_FIRST_WORK / 2, partial(self._build, 1))
        self.work_budget.within(self.allowance / 2, self._more_passes)
        self._minimise_weights()

    def _find_single_units(self) -> None:
        for index in range(len(self.targets)):
            self.one_unit(index, must_prove=False)
        self.minimise_single_units()

    def _more_passes(self) -> None:
        number = fruitless = 0
        patience = _FRUITLESS_PASSES * (4 if self.gate_values.row_count <= exact_search.MOST_ROWS else 1)
        while fruitless < patience and not self.best.is_least:
            number, size = number + 1, self.best.size
            self._build(number)
            fruitless = fruitless + 1 if self.best.size == size else 0

    def _prune(self) -> None:
        if not self.best.is_least:
            self.pruner.prune(self.best.outputs, self.best.offer)

    def _minimise_weights(self) -> None:
        stage = partial(
            self.pruner.minimise_weights, self.best.outputs, set(self.single_units.values()), self.best.offer
        )
        self.work_budget.within(_MOST_WORK / 2, stage)

    def one_unit(self, index: int, must_prove: bool) -> Balance | None:
        """Give a target one unit over the inputs. Failing that, the proof, if one must be given."""
        task = self.gate_values.task(self.targets[index], self.gate_values.inputs)
        found: Halfspace | Balance | None = fitted(task.points, task.fires, self.work_budget)
        # Floats are enough for a few small values. With large ones they can miss a narrow gap.
        is_doubtful = task.points.dtype != np.int8 and len(task.forms) <= _MOST_EXACT_COLUMNS
        if found is None and (must_prove or is_doubtful):
            found = separate(task.points, task.fires)
        if not isinstance(found, Halfspace):
            return found
        self.single_units[index] = self.netlist.add(task.form(found))
        self.best.offer_some(self.single_units)
        return None

    def minimise_single_units(self) -> None:
        for index in self.single_units:
            report_progress("finding the least weights", index / len(self.targets))
            self.work_budget.within(_MOST_WORK / len(self.single_units), partial(self._minimise_single_unit, index))

    def _minimise_single_unit(self, index: int) -> None:
        for nodes in (0, _NODES):
            form, target = self.netlist.gates[self.single_units[index]], self.targets[index]
            form, is_least = self.pruner.with_least_weights(
                form, target, self.gate_values.inputs, nodes, self.bipolar[index]
            )
            self.single_units[index] = self.netlist.add(form)
            self.best.offer_some(self.single_units)
            if is_least:
                self.best.lightest.add(self.single_units[index])
            if is_least or len(form.weights) > _MOST_EXACT_COLUMNS:
                return

    @cached_property
    def _needed(self) -> list[list[int]]:
        """For each target, inputs that are enough to compute it."""
        inputs = self.gate_values.inputs
        tasks = (self.gate_values.task(target, inputs) for target in self.targets)
        return [[inputs[column] for column in useful_columns(task, self.work_budget)] for task in tasks]

    def _build(self, number: int) -> None:
        """One pass: the outputs one after another, each free to read all that the earlier ones use."""
        done, is_flat = dict(self.single_units), self.best.deepest == 2
        waiting = [index for index in range(len(self.targets)) if index not in done]
        waiting.sort(key=lambda index: len(self._needed[index]) + self.random.random() * number)
        while waiting:
            report_progress(f"searching, pass {number + 1}", len(done) / len(self.targets))
            built = self.netlist.cone(done.values())
            sources = self._sources(built, done)
            offers = ((index, self._from_built(index, sources)) for index in waiting if built and not is_flat)
            index, gate = next((offer for offer in offers if offer[1] is not None), (waiting[0], None))
            if gate is None:
                if not number and len(built) == len(set(done.values())) and self._needs_hidden(done, waiting):
                    self.best.least = len(self.targets) + 1
                room = self.best.size - self.netlist.size(list(done.values())) - len(waiting) + 1
                gate = self._flat(index) if is_flat else self._with_hidden(index, built, sources, room)
            if gate is None:
                return
            done[index] = gate
            waiting.remove(index)
            self.best.offer_some(done)
        if number and not self.best.is_least:
            self.pruner.prune([done[index] for index in range(len(done))], self.best.offer)

    def _sources(self, built: list[int], done: dict[int, int]) -> list[int]:
        """The gates that the next output may read."""
        is_cheap = self.gate_values.row_count <= _FEW_ROWS or len(built) <= 2 * len(self.gate_values.inputs)
        return (built if is_cheap else sorted(set(done.values())))[-MOST_SOURCES:]

    def _from_built(self, index: int, sources: list[int]) -> int | None:
        target, signals = self.targets[index], [*self.gate_values.inputs, *sources]
        # The few rows that made the last program infeasible usually still do.
        hard = self._hard_rows.get(index)
        if hard is not None:
            points = self.gate_values.columns(signals, hard)
            if not Fit(points, target.fires[hard], self.work_budget).solve():
                return None
        task = self.gate_values.task(target, signals)
        fit = Fit(task.points, task.fires, self.work_budget)
        halfspace = fit.halfspace() if fit.solve() else None
        if halfspace is None:
            self._hard_rows[index] = np.flatnonzero(target.cares)[fit.sent]
        return halfspace and self.netlist.add(task.form(halfspace))

    def _flat(self, index: int) -> int | None:
        task = self.gate_values.task(self.targets[index], self._needed[index]).distinct()
        return cover(task, self.netlist, math.inf, self.random, self.work_budget)

    def _with_hidden(self, index: int, built: list[int], sources: list[int], most: float) -> int | None:
        """The gate that adds the fewest units to those built, and no more than `most`."""
        target, needed = self.targets[index], self._needed[index]
        cheapest = _Cheapest(self.netlist, built, most)
        cheapest.offer(self.best.outputs[index])
        plain = self.gate_values.task(target, needed).distinct()
        near = [gate for gate in sources if self.netlist.support(gate).issubset(needed)]
        signals = [*self.gate_values.inputs, *sources] if self.gate_values.row_count <= _FEW_ROWS else [*needed, *near]
        for task in (
            condensed(plain, self.netlist, self.work_budget),
            self.gate_values.task(target, signals).distinct(),
        ):
            if task is not plain and cheapest.most >= 2:
                cheapest.offer(cover(task, self.netlist, cheapest.most, self.random, self.work_budget))
        if cheapest.most >= 2 and exact_search.is_small(plain):
            small = self.gate_values.task(target, [*needed, *near][: exact_search.MOST_COLUMNS]).distinct()
            work = self.allowance / 3 / len(self.targets)
            self.work_budget.within(work, partial(self._fewest, small, len(needed), cheapest))
        return cheapest.gate

    def _fewest(self, task: Task, inputs: int, cheapest: _Cheapest) -> None:
        """Look for ever fewer hidden units over the task's first columns, which are inputs."""
        pool = exact_search.candidates(task.points[:, :inputs], self.random, self.work_budget)
        while cheapest.most >= 2:
            count = int(min(cheapest.most - 1, _MOST_SEARCHED_HIDDEN))
            if not cheapest.offer(exact_search.with_hidden(task, pool, count, self.netlist, self.work_budget)):
                return

    def _needs_hidden(self, done: dict[int, int], waiting: list[int]) -> bool:
        """Whether it is certain that no waiting output can be computed from the inputs and the outputs done."""
        signals = [*self.gate_values.inputs, *done.values()]
        # An output that is free on some row might have been of more use with another value there.
        if len(signals) > _MOST_EXACT_COLUMNS or not all(self.targets[index].cares.all() for index in done):
            return False
        tasks = (self.gate_values.task(self.targets[index], signals) for index in waiting)
        return all(isinstance(separate(task.points, task.fires), Balance) for task in tasks)

    def _look_for_one_hidden(self) -> None:
        """The first unit is known to be hidden. So is the second, if no output can do with any one such unit."""
        for target in self.targets:
            task = self.gate_values.task(target, self.gate_values.inputs)
            if not exact_search.is_small(task):
                return
            pool = exact_search.candidates(task.points, self.random, self.work_budget)
            if not pool.is_complete:
                return
            if (gate := exact_search.with_hidden(task, pool, 1, self.netlist, self.work_budget)) is not None:
                if len(self.targets) == 1:
                    self.best.offer([gate])
                return
        self.best.least = len(self.targets) + 2
