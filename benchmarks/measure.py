"""Timing and memory, and the record of one comparison."""

import ctypes
import gc
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

PSPEC = str(Path(sys.executable).with_name("pspec"))
SHARED = Path(__file__).resolve().parents[2] / "shared"


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    """How far resident memory rose during the first run; for a whole process, its peak."""
    result: Any = None
    gave_up: bool = False


class Comparison(NamedTuple):
    case: str
    ours: Measured
    peer: Measured | None = None
    note: str = ""
    has_missed: bool = False
    """Whether it misses a mark that is not about its ratio."""

    @property
    def ratio(self) -> float:
        """How many times faster pspec is."""
        return self.peer.seconds / self.ours.seconds


def _resident(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def measured(job: Callable[[], Any], runs: int = 50, within: float = 2.0) -> Measured:
    """The best wall-clock time of several runs, stopping early once `within` seconds are spent."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, times, rise, result = _resident("VmRSS"), [], 0.0, None
    while len(times) < runs and sum(times) < within:
        del result
        started = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - started)
        rise = rise if len(times) > 1 else _resident("VmHWM") - before
    return Measured(min(times), rise, result)


def measured_process(command: Sequence[object], runs: int = 1, limit: float | None = None) -> Measured:
    """The best run of a whole process. The result is its exit code and what it printed."""
    # GNU time reports the peak, since a child of this process would inherit this one's.
    with tempfile.NamedTemporaryFile("r") as peak:
        limited = ["timeout", str(limit)] if limit else []
        arguments = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *limited, *map(str, command)]
        times = []
        for _ in range(runs):
            started = time.perf_counter()
            run = subprocess.run(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            times.append(time.perf_counter() - started)
        megabytes = int(peak.read().split()[-1]) / 1024
    return Measured(min(times), megabytes, (run.returncode, run.stdout), gave_up=bool(limit) and run.returncode == 124)


def cores() -> int:
    return len(os.sched_getaffinity(0))
