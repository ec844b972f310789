"""Checking files in other processes, any of which may die or have to be ended."""

import math
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from typing import Generic, TypeVar

from perceptron_spec.base.progress import listening, report_progress
from perceptron_spec.model.result import Result
from perceptron_spec.provers.search import TIMED_OUT
from perceptron_spec.runner.check import undecided

_T = TypeVar("_T")

GRACE_SECONDS = 5.0
"""A worker keeps the time limit itself. This is for it to start, and to explain an answer found at the last moment."""
_PROGRESS_SECONDS = 0.5


def in_processes(
    check: Callable[[str], _T], paths: Sequence[str], jobs: int, timeout: float | None
) -> Generator[_T | Result, None, None]:
    """`map(check, paths)`, with a Result for each process that is lost. No process outlives it, however it ends."""
    patience = math.inf if timeout is None else timeout + GRACE_SECONDS
    waiting, finished = deque(enumerate(paths)), dict[int, _T | Result]()
    workers = [_Worker(check) for _ in range(min(jobs, len(paths)))]

    def hand_out() -> None:
        for worker in workers:
            if waiting and worker.task is None:
                worker.begin(waiting.popleft())

    try:
        hand_out()
        for position in range(len(paths)):
            while position not in finished:
                wait([worker.connection for worker in workers if worker.task], _PROGRESS_SECONDS)
                finished.update(filter(None, (worker.outcome(patience) for worker in workers)))
                hand_out()
                report_progress("checking files", (position + len(finished)) / len(paths))
            yield finished.pop(position)
    finally:
        for worker in workers:
            worker.end()


class _Worker(Generic[_T]):
    """A place for one process, which is started when there is work and again after it has died."""

    connection: "Connection[str, _T]"

    def __init__(self, check: Callable[[str], _T]) -> None:
        self.check = check
        self.process: multiprocessing.Process | None = None
        self.task: tuple[int, str] | None = None
        self.begun = 0.0

    def begin(self, task: tuple[int, str]) -> None:
        if self.process is None or not self.process.is_alive():
            self.end()
            self.connection, theirs = multiprocessing.Pipe()
            process = multiprocessing.Process(target=_serve, args=(self.check, theirs), daemon=True)
            process.start()
            self.process = process
            theirs.close()
        self.task, self.begun = task, time.monotonic()
        with suppress(OSError):  # `outcome` will find it dead.
            self.connection.send(task[1])

    def outcome(self, patience: float) -> tuple[int, _T | Result] | None:
        """The task's position and result, once there is one."""
        if self.task is None:
            return None
        (position, path), seconds = self.task, time.monotonic() - self.begun
        try:
            # On Windows it is `poll` that raises when the other end has gone.
            if self.connection.poll():
                self.task = None
                return position, self.connection.recv()
            if seconds <= patience:
                return None
            lost = undecided(path, *TIMED_OUT)
        except (EOFError, OSError):
            remedy = "the memory may have run out: check this file alone, or with fewer --jobs"
            lost = undecided(path, "worker-died", "the process that was checking this file died", remedy)
        self.task = None
        self.end()
        return position, replace(lost, seconds=seconds)

    def end(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.join()
            self.connection.close()
            self.process = None


def _serve(check: Callable[[str], _T], connection: "Connection[_T, str]") -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends its workers.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with listening(None), suppress(EOFError, OSError):
        while True:
            connection.send(check(connection.recv()))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)
