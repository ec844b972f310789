"""A time limit that every long loop can see without being handed it."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_END: ContextVar[float] = ContextVar("deadline", default=math.inf)


class OutOfTime(Exception):
    pass


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Limit the block to `seconds`. An inner limit can only shorten an outer one."""
    token = _END.set(min(_END.get(), math.inf if seconds is None else time.monotonic() + seconds))
    try:
        yield
    finally:
        _END.reset(token)


def seconds_left() -> float:
    return _END.get() - time.monotonic()


def check_deadline() -> None:
    if time.monotonic() > _END.get():
        raise OutOfTime
