"""Spreading numpy work over the cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextvars import ContextVar, copy_context
from itertools import chain, islice
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_WORKER_NAME = "pspec-worker"
_MOST_THREADS = 16
"""Between numpy calls a thread holds the interpreter lock, so more than this only queue for it."""
_HAS_ONE_CORE = ContextVar("has one core", default=False)


def keep_to_one_core() -> None:
    """For a worker process, which has siblings on the other cores."""
    _HAS_ONE_CORE.set(True)


def core_count() -> int:
    if _HAS_ONE_CORE.get():
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Generator[_Result, None, None]:
    """Like `map`, with only a few items in flight. No thread outlives it, and nested calls start none."""
    remaining = iter(items)
    head = list(islice(remaining, 2))
    is_nested = threading.current_thread().name.startswith(_WORKER_NAME)
    threads = min(core_count(), _MOST_THREADS) if len(head) == 2 and not is_nested else 1
    if threads == 1:
        yield from map(work, chain(head, remaining))
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads, _WORKER_NAME)
    pending: deque[Future[_Result]] = deque()
    try:
        for item in chain(head, remaining):
            pending.append(pool.submit(copy_context().run, work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
