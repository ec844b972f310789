"""How much searching is done. It is counted in work, so a busy machine gives the same network, only later."""

import contextvars
import threading
from collections.abc import Callable

from perceptron_spec.base.deadline import OutOfTime, check_deadline, seconds_left
from perceptron_spec.model.exact import Array

SECOND = 1e6
_LONGEST_WAIT = 0.2


def work_to_read(array: Array) -> float:
    return array.size / (30 if array.dtype == object else 1000)


class BudgetSpent(Exception):
    """The work allowed for one stage of the search is used up."""


class WorkBudget:
    """Work is in rough microseconds of one core, estimated from sizes and never read from a clock."""

    def __init__(self) -> None:
        self.spent = 0.0
        self.limit = float("inf")
        self.is_cancelled = False

    def spend(self, work: float) -> None:
        self.spent += work
        if self.is_cancelled:
            raise OutOfTime
        check_deadline()
        if self.spent > self.limit:
            raise BudgetSpent

    def within(self, work: float, stage: Callable[[], object]) -> None:
        """Run a stage until it ends or has done this much work."""
        outer = self.limit
        self.limit = min(outer, self.spent + work)
        try:
            stage()
        except BudgetSpent:
            if self.spent > outer:
                raise
        finally:
            self.limit = outer

    def until_deadline(self, search: Callable[[], object]) -> bool:
        """Whether the search ended in time. It has a thread of its own, since HiGHS can overrun its time limit."""
        outcome: list[BaseException | None] = []

        def run() -> None:
            try:
                search()
                outcome.append(None)
            except BaseException as failure:
                outcome.append(failure)

        thread = threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True)
        thread.start()
        try:
            while thread.is_alive() and seconds_left() > 0:
                thread.join(min(seconds_left(), _LONGEST_WAIT))
        finally:
            self.is_cancelled = True
            thread.join(_LONGEST_WAIT)
        if outcome and outcome[0] is not None and not isinstance(outcome[0], OutOfTime):
            raise outcome[0]
        return outcome == [None]
