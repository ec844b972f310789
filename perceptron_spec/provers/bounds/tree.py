"""The search of one region: a stack of open problems, bounded and split a batch at a time on every core."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import OutOfTime, seconds_left
from perceptron_spec.base.solver_process import SolverProcess, messages
from perceptron_spec.engines.threads import core_count
from perceptron_spec.model.exact import Array
from perceptron_spec.provers.bounds.float_network import FloatNetwork

_MOST_STACK_BYTES = 2**28
_MOST_WORKERS = 7
_SECONDS_ALONE = 0.25
"""A worker takes about as long to start. Threads would not do: the arrays are too small for numpy to run them apart."""
_FEWEST_SHARED = 16

Problems = Sequence[Array]
"""Open problems, with a row for each in every array."""


class Leftover(NamedTuple):
    """A part of a region that floats cannot close: a box, and the phases that hold in that part."""

    lower: Array
    upper: Array
    phases: Array


class Split(NamedTuple):
    parts: Problems
    """What is still open, the likeliest to hold a counterexample last."""
    stuck: Problems
    """Those that splitting does not help."""
    points: Array
    """Inputs that may be counterexamples."""


class Stack:
    """Taking the newest problems first keeps it short however long the search runs."""

    def __init__(self) -> None:
        self._batches: list[Problems] = []

    def __bool__(self) -> bool:
        return bool(self._batches)

    @property
    def is_too_large(self) -> bool:
        return sum(array.nbytes for batch in self._batches for array in batch) > _MOST_STACK_BYTES

    def push(self, problems: Problems) -> None:
        if len(problems[0]):
            self._batches.append(problems)

    def pop(self, count: int) -> Problems:
        taken = []
        while self._batches and count:
            batch = self._batches.pop()
            self.push([array[:-count].copy() for array in batch])
            taken.append([array[-count:] for array in batch])
            count -= len(taken[-1][0])
        return [np.concatenate(arrays[::-1]) for arrays in zip(*taken, strict=True)]

    def keep(self, is_kept: Callable[[Problems], Array]) -> None:
        batches, self._batches = self._batches, []
        for batch in batches:
            chosen = is_kept(batch)
            self.push([array[chosen] for array in batch])


class Splitter(ABC):
    """One way of branching. It holds only arrays, so that a worker process can have a copy."""

    network: FloatNetwork
    root: Problems
    batch_size: int

    @abstractmethod
    def split(self, problems: Problems) -> Split:
        """Close those that bounds rule out, and split the rest."""

    @abstractmethod
    def leftovers(self, stuck: Problems, others: Stack) -> list[Leftover]:
        """Parts of the region that hold all of the stuck problems. It may drop others that they hold too."""


class Tree:
    """The region is closed once nothing is open, and every leftover has been ruled out."""

    def __init__(self, splitter: Splitter) -> None:
        self._splitter, self.open = splitter, Stack()
        self.open.push(splitter.root)
        self.leftovers: list[Leftover] = []
        self._seconds = 0.0
        self._starting: list[SolverProcess] = []
        self._workers: list[SolverProcess] = []

    @property
    def has_workers(self) -> bool:
        return bool(self._starting or self._workers)

    def grow(self, *, may_hire: bool) -> Array:
        """Split a batch here and one in each worker. Gives inputs that may be counterexamples."""
        started, splitter = time.monotonic(), self._splitter
        self._hire(may_hire)
        problems = self.open.pop(splitter.batch_size * (1 + len(self._workers)))
        count = len(problems[0])
        step = max(-(-count // (1 + len(self._workers))), _FEWEST_SHARED)
        *shared, own = ([array[start : start + step] for array in problems] for start in range(0, count, step))
        for worker, batch in zip(self._workers, shared, strict=False):
            worker.send(batch)
        last = splitter.split(own)
        outcomes: list[Split] = [*(worker.answer(seconds_left()) for worker in self._workers[: len(shared)]), last]
        if any(outcome is None for outcome in outcomes):
            raise OutOfTime
        for outcome in outcomes:
            self.open.push(outcome.parts)
        stuck = [np.concatenate(arrays) for arrays in zip(*(outcome.stuck for outcome in outcomes), strict=True)]
        if len(stuck[0]):
            self.leftovers += splitter.leftovers(stuck, self.open)
        self._seconds += time.monotonic() - started
        return np.concatenate([outcome.points for outcome in outcomes])

    def _hire(self, may_hire: bool) -> None:
        """Large matrices need no workers, since BLAS spreads those over the cores."""
        if may_hire and self._seconds > _SECONDS_ALONE and not self.has_workers:
            count = min(core_count() - 1, _MOST_WORKERS) if self._splitter.network.stays_on_one_thread else 0
            self._starting = [SolverProcess(f"{__name__}:serve_splitter", (self._splitter,)) for _ in range(count)]
        for worker in [worker for worker in self._starting if worker.answer(0)]:
            self._starting.remove(worker)
            self._workers.append(worker)

    def close(self) -> None:
        for worker in (*self._starting, *self._workers):
            worker.close()


def serve_splitter(splitter: Splitter) -> Iterator[Split | str]:
    yield "ready"
    with np.errstate(all="ignore"):
        yield from map(splitter.split, messages())
