"""The search for a small network that meets every target on the rows of a table."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from perceptron_spec.progress import report_progress
from perceptron_spec.synth import fewest
from perceptron_spec.synth.bench import Bench, Target
from perceptron_spec.synth.best import Best
from perceptron_spec.synth.cover import cover
from perceptron_spec.synth.programs import Fit, fitted
from perceptron_spec.synth.separation import Balance, Halfspace, separate
from perceptron_spec.synth.structure import condensed, needed_columns
from perceptron_spec.synth.tidy import MOST_SOURCES, Tidier

_SECOND = 1e6
_MOST_WORK = 8 * _SECOND
_MOST_FIRST_WORK = 30 * _SECOND
_MOST_ATTEMPTS = 12
_NODES = 2000
_MOST_EXACT_INPUTS = 64
_FEW_ROWS = 1024


class Search:
    """Each step offers what it has to `best`, so the search can be cut off anywhere."""

    def __init__(self, bench: Bench, targets: Sequence[Target], bipolar: Sequence[bool], best: Best) -> None:
        self.bench, self.netlist, self.effort = bench, bench.netlist, bench.effort
        self.targets, self.bipolar, self.best = targets, bipolar, best
        self.tidier = Tidier(bench, targets, bipolar)
        self.random = np.random.default_rng(0)
        self.alone: dict[int, int] = {}
        """The gate of each target that one unit computes from the inputs."""
        self._hard_rows: dict[int, np.ndarray] = {}
        cells = sum(int(target.cares.sum()) for target in targets)
        self.allowance = min(0.15 * _SECOND + 1500 * cells, _MOST_WORK)

    def one_unit(self, index: int, must_prove: bool) -> Balance | None:
        """Give a target the lightest unit over the inputs. Failing that, the proof if one is wanted or is cheap."""
        inputs, target = self.bench.inputs, self.targets[index]
        task = self.bench.task(target, inputs)
        found: Halfspace | Balance | None = fitted(task.points, task.fires, self.effort)
        if found is None and (must_prove or (len(inputs) <= _MOST_EXACT_INPUTS and not self.alone)):
            found = separate(task.points, task.fires)
        if not isinstance(found, Halfspace):
            return found
        self.alone[index] = self.netlist.add(task.form(found))
        self.best.offer_some(self.alone)
        return None

    def lighten_alone(self) -> None:
        for index, gate in self.alone.items():
            form = self.netlist.gates[gate]
            report_progress("finding the least weights", index / len(self.targets))
            self.effort.within(_MOST_WORK / len(self.alone), partial(self._lighten_alone, index, 0))
            if self.alone[index] not in self.best.lightest and len(form.weights) <= MOST_SOURCES:
                self.effort.within(_MOST_WORK / len(self.alone), partial(self._lighten_alone, index, _NODES))

    def _lighten_alone(self, index: int, nodes: int) -> None:
        form, target = self.netlist.gates[self.alone[index]], self.targets[index]
        form, is_least = self.tidier.lightest(form, target, self.bench.inputs, nodes, self.bipolar[index])
        self.alone[index] = self.netlist.add(form)
        if is_least:
            self.best.lightest.add(self.alone[index])
        self.best.offer_some(self.alone)

    def run(self, has_good_start: bool) -> None:
        proofs = [self.one_unit(index, must_prove=False) for index in range(len(self.targets))]
        self.lighten_alone()
        self.effort.within(_MOST_WORK / 2 if has_good_start else _MOST_FIRST_WORK, partial(self._attempt, 0))
        if all(proofs) and not self.best.is_least and self._needs_two_hidden():
            self.best.least = len(self.targets) + 2
        self.effort.within(self.allowance / 2, self._prune)
        self.effort.within(self.allowance, self._attempts)
        self.effort.within(self.allowance / 2, self._prune)
        lighten = partial(self.tidier.lighten, self.best.outputs, set(self.alone.values()), self.best.offer)
        self.effort.within(_MOST_WORK / 2, lighten)

    def _prune(self) -> None:
        if not self.best.is_least:
            self.tidier.prune(self.best.outputs, self.best.offer)

    def _attempts(self) -> None:
        for number in range(1, _MOST_ATTEMPTS):
            if not self.best.is_least:
                self._attempt(number)

    @cached_property
    def _needed(self) -> list[list[int]]:
        """For each target, inputs that are enough to compute it."""
        return [needed_columns(self.bench.task(target, self.bench.inputs), self.effort) for target in self.targets]

    def _attempt(self, number: int) -> None:
        """Build the outputs one after another, each free to read all that the earlier ones use."""
        done, is_flat = dict(self.alone), number > 0 and self.best.is_too_deep
        waiting = [index for index in range(len(self.targets)) if index not in done]
        if waiting:
            waiting.sort(key=lambda index: len(self._needed[index]) + self.random.random() * number)
        while waiting:
            report_progress(f"searching, pass {number + 1}", len(done) / len(self.targets))
            built = self.netlist.cone(done.values())[-MOST_SOURCES:]
            for index in list(waiting) if built and not is_flat else ():
                if (gate := self._from_built(index, built)) is not None:
                    done[index] = gate
                    waiting.remove(index)
                    break
            else:
                if not number and len(built) == len(set(done.values())) and self._needs_hidden(done, waiting):
                    self.best.least = len(self.targets) + 1
                room = self.best.size - self.netlist.size(list(done.values())) - len(waiting)
                gate = self._with_hidden(waiting[0], built, np.inf if is_flat else room + 1, is_flat)
                if gate is None:
                    return
                done[waiting.pop(0)] = gate
            self.best.offer_some(done)
        if number and not self.best.is_least and self.netlist.size(list(done.values())) <= self.best.size + 2:
            self.tidier.prune([done[index] for index in range(len(done))], self.best.offer)

    def _from_built(self, index: int, built: list[int]) -> int | None:
        task = self.bench.task(self.targets[index], [*self.bench.inputs, *built])
        # The rows that stood in the way last time usually still do, and are far fewer.
        hard = self._hard_rows.get(index)
        if hard is not None and not Fit(task.points[hard], task.fires[hard], self.effort).solve():
            return None
        fit = Fit(task.points, task.fires, self.effort)
        halfspace = fit.halfspace() if fit.solve() else None
        if halfspace is None:
            self._hard_rows[index] = fit.sent
        return halfspace and self.netlist.add(task.form(halfspace))

    def _with_hidden(self, index: int, built: list[int], most: float, is_flat: bool) -> int | None:
        """The gate that adds the fewest units to those built, and no more than `most`."""
        target, needed = self.targets[index], self._needed[index]
        plain = self.bench.task(target, needed).distinct()
        if is_flat:
            return cover(plain, self.netlist, most, self.random, self.effort)
        best: int | None = None

        def consider(gate: int | None) -> None:
            nonlocal best, most
            if gate is not None and (added := len(set(self.netlist.cone([gate])) - set(built))) <= most:
                best, most = gate, added - 1

        consider(self.best.outputs[index])
        near = [gate for gate in built if self.netlist.support(gate) <= set(needed)]
        signals = [*self.bench.inputs, *built] if self.bench.row_count <= _FEW_ROWS else [*needed, *near]
        tasks = [condensed(plain, self.netlist, self.effort), self.bench.task(target, signals).distinct()]
        for task in tasks[tasks[0] is plain :]:
            if most >= 2:
                consider(cover(task, self.netlist, most, self.random, self.effort))
        if len(plain.fires) <= fewest.MOST_ROWS and plain.points.dtype == np.int8 and most >= 2:
            small = self.bench.task(target, [*needed, *near][: fewest.MOST_COLUMNS]).distinct()
            if len(needed) <= fewest.MOST_COLUMNS:
                pool = fewest.candidates(small.points[:, : len(needed)], self.random, self.effort)

                def descend() -> None:
                    while most >= 2 and (
                        gate := fewest.with_hidden(small, pool, int(min(most, 4)) - 1, self.netlist, self.effort)
                    ):
                        consider(gate)

                self.effort.within(self.allowance / 3 / len(self.targets), descend)
        return best

    def _needs_hidden(self, done: dict[int, int], waiting: list[int]) -> bool:
        """Whether it is certain that no waiting output can be computed from the inputs and the outputs done."""
        signals = [*self.bench.inputs, *done.values()]
        # An output that is free on some row might have been of more use with another value there.
        if len(signals) > _MOST_EXACT_INPUTS or not all(self.targets[index].cares.all() for index in done):
            return False
        tasks = (self.bench.task(self.targets[index], signals) for index in waiting)
        return all(isinstance(separate(task.points, task.fires), Balance) for task in tasks)

    def _needs_two_hidden(self) -> bool:
        """Whether it is certain that no output can be computed from the inputs and one hidden unit."""
        for target in self.targets:
            task = self.bench.task(target, self.bench.inputs)
            if len(task.fires) > fewest.MOST_ROWS or task.points.dtype != np.int8:
                return False
            pool = fewest.candidates(task.points, self.random, self.effort)
            gate = fewest.with_hidden(task, pool, 1, self.netlist, self.effort) if pool.is_complete else None
            if gate is not None and len(self.targets) == 1:
                self.best.offer([gate])
            if gate is not None or not pool.is_complete:
                return False
        return True
