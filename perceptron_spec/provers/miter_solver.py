"""The base of the provers that give the miter to a library in another process."""

import time
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from perceptron_spec.base.solver_process import SolverProcess
from perceptron_spec.provers.miter import MiterProver
from perceptron_spec.provers.prover import Answer, Query

_LOOK_SECONDS = 0.02


def _solvers(_: Query) -> "set[MiterSolver]":
    return set()


class MiterSolver(MiterProver):
    solver: str
    """Its name in results, where algebra had no part."""
    runs_between_turns = False
    _process: SolverProcess | None = None
    _asked: Sequence[int] = ()
    _targets: Sequence[int] = []

    def applies(self) -> bool:
        return self.miter.is_possible and not (self._process and self._process.has_ended and not self._is_outdated)

    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        """With no formula to decide, the call is only for counting the rows of the query's one formula."""
        if not self.miter.build():
            return
        is_counting, formulas = not formulas, formulas or [0]
        if self._process is None or self._is_outdated:
            self.close()
            self.query.shared(_solvers).add(self)
            self._asked, self._targets = formulas, self._easiest(formulas)
            is_simplified = not self.miter.simplified.keys().isdisjoint(formulas)
            self.method = f"algebra and {self.solver}" if is_simplified else self.solver
            self._process = self.started(self._targets)
        # One that runs all the while leaves the waiting to another, which stops early when this has an answer.
        leaves_waiting = self.runs_between_turns and self._others() and not is_counting
        end = time.monotonic() + (0 if leaves_waiting else seconds)
        while True:
            wait = min(end - time.monotonic(), _LOOK_SECONDS)
            for position, message in self._process.answers(wait, pauses=not self.runs_between_turns):
                yield from self.answers(self._asked[position], message)
            if self._process.has_ended or time.monotonic() >= end or (not is_counting and self._is_awaited_elsewhere()):
                return

    def _is_awaited_elsewhere(self) -> bool:
        return any(process.has_answer for process in self._others())

    def _others(self) -> list[SolverProcess]:
        processes = (each._process for each in self.query.shared(_solvers) if each is not self)
        return [process for process in processes if process and not process.has_ended]

    def _easiest(self, formulas: Sequence[int]) -> list[int]:
        return [self.miter.simplified.get(index, self.miter.targets[index]) for index in formulas]

    @property
    def _is_outdated(self) -> bool:
        return self._easiest(self._asked) != self._targets

    @abstractmethod
    def started(self, targets: Sequence[int]) -> SolverProcess:
        """A process that yields pairs: the position of a target, and a message about it."""

    @abstractmethod
    def answers(self, index: int, message: Any) -> Iterator[Answer]: ...

    def close(self) -> None:
        if self._process:
            self._process.close()
