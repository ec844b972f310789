"""What the two ways of splitting share: a tree for each region in turn, and the exact solver for what is left."""

import time
from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from perceptron_spec.base.diagnostics import InternalError
from perceptron_spec.provers.bounds.leftovers import LeftoverSolver
from perceptron_spec.provers.bounds.regions import Region, RegionProver, Regions
from perceptron_spec.provers.bounds.tree import Splitter, Tree
from perceptron_spec.provers.prover import Answer, Query

_MOST_CHECKED_REGIONS = 4
_SHARE_ON_FINITE_DOMAINS = 1 / 3
"""There, a claim that has no slack is better left to enumeration or SAT."""
_MOST_SOLVERS = 4
"""Each is a process, and a query may have hundreds of formulas."""


class BranchAndBound(RegionProver):
    method = "bounds"

    def __init__(self, query: Query) -> None:
        super().__init__(query)
        self._waiting: dict[int, list[Region]] = {}
        """By formula, the regions that are not closed. A formula that it has given up on is not here."""
        self._trees: dict[int, Tree] = {}
        self._solvers: dict[int, LeftoverSolver] = {}

    @abstractmethod
    def suits(self, regions: Regions, region: Region) -> bool: ...

    @abstractmethod
    def splitter(self, regions: Regions, region: Region) -> Splitter: ...

    def applies(self) -> bool:
        return bool(self._waiting) if self._has_started else self.is_suited

    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        end = time.monotonic() + seconds * (1 if self.query.rows_total is None else _SHARE_ON_FINITE_DOMAINS)
        regions, is_first_run, self._has_started = self.regions, not self._has_started, True
        if regions is None:
            return
        for index in formulas if is_first_run else ():
            own = regions.by_formula[index]
            if all(region.is_bounded and self.suits(regions, region) for region in own):
                self._waiting[index] = list(own)
        for index in self._waiting.keys() - set(formulas):
            self._drop(index)
        while self._waiting:
            # Each formula goes to the back of the queue, so that a hard one cannot keep the others waiting.
            index = next(iter(self._waiting))
            self._waiting[index] = self._waiting.pop(index)
            try:
                with np.errstate(all="ignore"):
                    answer = self._advance(regions, index, end - time.monotonic())
            except BaseException:
                # The batch that was being split is off the stack, so closing the rest would prove nothing.
                self._drop(index)
                raise
            if answer:
                self._drop(index)
                yield answer
            if time.monotonic() > end:
                break

    def _advance(self, regions: Regions, index: int, seconds: float) -> Answer | None:
        waiting = self._waiting[index]
        if not waiting:
            return Answer(index, None)
        region = waiting[-1]
        if index not in self._trees:
            self._trees[index] = Tree(self.splitter(regions, region))
        tree, solver = self._trees[index], self._solvers.get(index)
        row = None
        if solver:
            row = solver.run(seconds)
        elif not tree.leftovers:
            row = regions.confirmed(region, tree.grow(may_hire=not any(t.has_workers for t in self._trees.values())))
        if row is not None:
            return Answer(index, row)
        if solver and solver.has_ended:
            self._solvers.pop(index).close()
        elif tree.leftovers and len(self._solvers) >= _MOST_SOLVERS:
            return None
        elif tree.leftovers and (started := LeftoverSolver.start(regions, region, tree.leftovers)):
            self._solvers[index], tree.leftovers, self.method = started, [], "bounds and smt"
        if tree.leftovers or tree.open.is_too_large or (solver and solver.has_ended and solver.unsettled):
            self._drop(index)
        elif not tree.open and index not in self._solvers:
            self._trees.pop(index).close()
            waiting.pop()
            return None if waiting else Answer(index, None)
        return None

    def _drop(self, index: int) -> None:
        del self._waiting[index]
        for running in (self._trees.pop(index, None), self._solvers.pop(index, None)):
            if running:
                running.close()

    def cross_check(self, proved: Sequence[int]) -> None:
        """Random rows seldom fall in a region, so the centres of a few are tried on the reference evaluator."""
        regions = self.regions
        assert regions
        every = (regions.by_formula[index] for index in proved)
        for region in (region for own in every for region in own[:: len(own) // _MOST_CHECKED_REGIONS + 1]):
            if regions.exact_witness(region, regions.grid.nearest(region.lower / 2 + region.upper / 2)):
                raise InternalError("a proof by bounds and the reference evaluator disagree")
        if folded := [index for index in proved if not regions.by_formula[index]]:
            super().cross_check(folded)

    def close(self) -> None:
        for index in list(self._waiting):
            self._drop(index)
