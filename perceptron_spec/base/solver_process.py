"""Running a solver in a process of its own, which can be paused and ended. Solvers cannot be interrupted otherwise."""

import marshal
import math
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from perceptron_spec.base.deadline import seconds_left
from perceptron_spec.base.diagnostics import InternalError

_PR_SET_PDEATHSIG, _SIGKILL = 1, 9
_LONGEST_WAIT = 10**6
_END = object()


class SolverProcess:
    """Runs the generator `module:function` on the arguments. They, and what it yields, must suit `marshal`."""

    def __init__(self, function: str, arguments: tuple[Any, ...]) -> None:
        import subprocess
        import threading
        from queue import SimpleQueue

        package_parent = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        folders = [entry for entry in sys.path if entry and isinstance(entry, str)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([*folders, package_parent])}
        command = [sys.executable, "-S", "-P", "-c", f"from {__name__} import serve; serve()"]
        pipe = subprocess.PIPE
        # In a session of its own the solver does not see Ctrl-C, which it would mistake for an error.
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True
        )
        self._answers: SimpleQueue[Any] = SimpleQueue()
        self._complaint = b""
        self.has_ended = False
        job = marshal.dumps((function, arguments, min(seconds_left(), _LONGEST_WAIT), os.getpid()))
        self._reader = threading.Thread(target=self._converse, args=(job,), daemon=True)
        self._reader.start()

    def _converse(self, job: bytes) -> None:
        process = self._process
        assert process.stdin and process.stdout and process.stderr
        with suppress(OSError, EOFError, ValueError), process:
            with suppress(OSError), process.stdin:
                process.stdin.write(job)
            while line := process.stdout.readline():
                self._answers.put(marshal.loads(bytes.fromhex(line.decode())))
            self._complaint = process.stderr.read()
        self._answers.put(_END)

    def answers(self, seconds: float) -> Iterator[Any]:
        """What it yields within `seconds`. On Linux it is then paused, to leave the cores to other work."""
        from queue import Empty

        end = time.monotonic() + min(seconds, _LONGEST_WAIT)
        self._set_running(True)
        try:
            while (answer := self._answers.get(timeout=max(end - time.monotonic(), 0))) is not _END:
                yield answer
        except Empty:
            return
        finally:
            self._set_running(False)
        self.has_ended = True
        status, complaint = self._process.returncode, self._complaint
        if status == -_SIGKILL or b"MemoryError" in complaint or b"bad_alloc" in complaint:
            raise MemoryError
        if status and seconds_left() > 0:
            raise InternalError(f"the solver failed: {complaint.decode(errors='replace').strip()[-300:]}")

    def _set_running(self, is_running: bool) -> None:
        # Elsewhere, nothing would end a paused solver whose parent is killed.
        if sys.platform == "linux":
            self._process.send_signal(signal.SIGCONT if is_running else signal.SIGSTOP)

    def close(self) -> None:
        self._process.kill()
        self._reader.join()


def serve() -> None:
    """The solver's side: a job on standard input, and a line for each answer."""
    function, arguments, seconds, parent = marshal.loads(sys.stdin.buffer.read())
    _end_with_parent(parent, seconds)
    module, _, name = function.partition(":")
    for answer in getattr(import_module(module), name)(*arguments):
        print(marshal.dumps(answer).hex(), flush=True)
    os._exit(0)  # Freeing a large solver takes longer than ending the process.


def _end_with_parent(parent: int, seconds: float) -> None:
    """Have the kernel end this process if its parent is killed, since no Python runs while the solver does."""
    if hasattr(signal, "alarm"):
        signal.alarm(max(math.ceil(seconds), 0) + 1)
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, _SIGKILL)
        if os.getppid() != parent:
            os._exit(0)
