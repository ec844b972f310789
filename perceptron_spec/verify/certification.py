"""Proving or breaking the neighbourhood of each row of a table, a few rows at a time, on every core."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from perceptron_spec.base.deadline import OutOfTime, check_deadline, seconds_left, time_limit
from perceptron_spec.base.progress import listening, report_progress
from perceptron_spec.base.solver_process import SolverProcess, messages
from perceptron_spec.claims.goal import Goal
from perceptron_spec.engines.threads import core_count, keep_to_one_core
from perceptron_spec.expr import build
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Row
from perceptron_spec.provers.prover import Method, Obstacle
from perceptron_spec.provers.search import TIMED_OUT, Outcome, search

_MOST_ROWS_AT_ONCE = 16
_FIRST_SECONDS, _GROWTH = 0.5, 6
"""For each row. One that needs longer waits until every row has had that."""
_SECONDS_ALONE = 0.25
_MOST_WORKERS = 16
_MOST_OF_THE_TIME = 0.98
"""So that a worker's last answers come before the deadline."""
_LONGEST_RETRY = 1e6
_LEAST_SECONDS = 0.01
_POLL_SECONDS = 0.002


class Question(NamedTuple):
    row: int
    is_about_outputs: bool
    """Whether its neighbourhood has an allowed input with wrong outputs; or else any allowed input at all."""


class _Job(NamedTuple):
    questions: Sequence[Question]
    seconds: float
    is_last: bool


class _Answers(NamedTuple):
    outcomes: dict[Question, Outcome]
    obstacle: Obstacle | None
    is_final: bool = False
    """Whether more time would not help."""


class Certification:
    """`outside` are those of the rows that `assume` does not allow. Each counts only if it allows a neighbour."""

    def __init__(self, goal: Goal, method: Method, rows: Sequence[int], outside: Sequence[int]) -> None:
        self._goal, self._method = goal, method
        self._open = dict.fromkeys([*(Question(row, False) for row in outside), *(Question(row, True) for row in rows)])
        self.rows = set(rows)
        """Those that count, or may."""
        self._safe: set[int] = set()
        """No allowed neighbour of these is wrong."""
        self._unsure = set(outside)
        """It is not yet known that these have an allowed neighbour."""
        self.broken: dict[int, Row] = {}
        self.methods: Counter[str] = Counter()
        self.obstacle = TIMED_OUT
        self._workers: list[SolverProcess] = []
        self._idle: list[SolverProcess] = []

    @property
    def proved(self) -> int:
        return len(self._safe - self._unsure)

    def add_broken(self, row: int, witness: Row) -> None:
        self.broken[row] = witness
        self._open.pop(Question(row, True), None)

    @property
    def is_verified(self) -> bool:
        return self.proved >= max(self._goal.claims.min_accuracy * len(self.rows), 1)

    @property
    def is_refuted(self) -> bool:
        return len(self.rows) - len(self.broken) < self._goal.claims.min_accuracy * len(self.rows)

    def run(self) -> None:
        """Every row gets a first try. After that the rest get ever longer, while the verdict depends on them."""
        each, total = _FIRST_SECONDS, len(self._open)
        try:
            while self._open and seconds_left() > _LEAST_SECONDS:
                for found in self._answers(list(self._open), each):
                    self._record(found)
                    report_progress("certifying rows", 1 - len(self._open) / total)
                if self.is_verified or self.is_refuted:
                    break
                each *= _GROWTH
        except OutOfTime:
            self.obstacle = TIMED_OUT
        finally:
            for worker in self._workers:
                worker.close()

    def _record(self, found: _Answers) -> None:
        for question, outcome in found.outcomes.items():
            row = question.row
            if outcome.is_decided or found.is_final:
                del self._open[question]
            if not outcome.is_decided:
                self.obstacle = found.obstacle or TIMED_OUT
            elif question.is_about_outputs and outcome.rows:
                self.broken[row] = outcome.rows[0]
            elif question.is_about_outputs:
                self._safe.add(row)
            elif outcome.rows:
                self._unsure.remove(row)
            else:
                self.rows.remove(row)
            if outcome.method and question.is_about_outputs:
                self.methods[outcome.method] += 1

    def _answers(self, questions: Sequence[Question], each: float) -> Iterator[_Answers]:
        size = min(math.ceil(len(questions) / (4 * core_count())), _MOST_ROWS_AT_ONCE)
        groups = [questions[start : start + size] for start in range(0, len(questions), size)][::-1]
        is_last_hope = len(questions) == 1 and not (self.is_verified or self.is_refuted)

        def next_job() -> _Job:
            check_deadline()
            left, group = _MOST_OF_THE_TIME * seconds_left(), groups.pop()
            share = left * max(len(self._workers), 1) / (len(groups) + 1)
            seconds = left if is_last_hope else min(each * len(group), max(2 * share, _FIRST_SECONDS), left)
            return _Job(group, seconds, is_last_hope or seconds < each * len(group) or each > _LONGEST_RETRY)

        started = time.monotonic()
        while groups and (len(questions) == 1 or not self._workers):
            yield _answered(self._goal, self._method, next_job())
            if time.monotonic() - started > _SECONDS_ALONE and min(len(groups), core_count()) > 1:
                arguments = self._goal.network, self._goal.claims, self._method
                count = min(core_count(), _MOST_WORKERS, len(groups))
                self._workers = [SolverProcess(f"{__name__}:serve_rows", arguments) for _ in range(count)]
        idle = self._idle
        while groups or len(idle) < len(self._workers):
            check_deadline()
            for worker in self._workers:
                if worker not in idle and (found := worker.answer(_POLL_SECONDS)):
                    idle.append(worker)
                    yield found
                if worker in idle and groups:
                    idle.remove(worker)
                    worker.send(next_job())


def _answered(goal: Goal, method: Method, job: _Job) -> _Answers:
    around, missed = goal.neighbourhoods.around, goal.neighbourhoods.missed
    with suppress(OutOfTime), time_limit(job.seconds), listening(None):
        formulas = [
            build.all_of([around(row), goal.allowed, missed(row) if is_about_outputs else build.TRUE])
            for row, is_about_outputs in job.questions
        ]
        found = search(goal.network, formulas, method)
        # A prover may have stood aside only because this turn was too short for it.
        is_final = job.is_last and found.obstacle != TIMED_OUT
        return _Answers(dict(zip(job.questions, found.outcomes, strict=True)), found.obstacle, is_final)
    return _Answers({}, TIMED_OUT)


def serve_rows(network: Network, claims: Claims, method: Method) -> Iterator[_Answers]:
    """The first answer, which is empty, says that it is ready."""
    keep_to_one_core()
    goal = Goal(network, claims)
    yield _Answers({}, None)
    for job in messages():
        yield _answered(goal, method, job)
