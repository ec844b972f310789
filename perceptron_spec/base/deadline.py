"""A time limit that every long loop can see without being handed it."""

import math
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

_END: ContextVar[float] = ContextVar("deadline", default=math.inf)


class OutOfTime(Exception):
    pass


def checked_timeout(seconds: float | None) -> float | None:
    if seconds is not None and not seconds > 0:
        raise ValueError(f"timeout is {seconds!r}, but it must be a number of seconds above 0")
    return seconds


def time_limit(seconds: float | None) -> AbstractContextManager[None]:
    """Limit the block to `seconds`. An inner limit can only shorten an outer one."""
    return _ending_at(min(_END.get(), math.inf if seconds is None else time.monotonic() + seconds))


def no_time_limit() -> AbstractContextManager[None]:
    """For the short work of confirming and explaining an answer that was found in time."""
    return _ending_at(math.inf)


@contextmanager
def _ending_at(end: float) -> Iterator[None]:
    token = _END.set(end)
    try:
        yield
    finally:
        _END.reset(token)


def seconds_left() -> float:
    return _END.get() - time.monotonic()


def check_deadline() -> None:
    if time.monotonic() > _END.get():
        raise OutOfTime
