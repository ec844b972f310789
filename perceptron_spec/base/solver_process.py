"""Running a solver in a process of its own, which can be paused and ended. Solvers cannot be interrupted otherwise."""

import math
import os
import pickle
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
    """Runs the generator `module:function` on the arguments. They, and what it yields, must pickle.

    `gives_up_with` is an exit status that is no failure.
    """

    def __init__(self, function: str, arguments: tuple[Any, ...], gives_up_with: int = 0) -> None:
        import subprocess
        import threading
        from queue import SimpleQueue

        package_parent = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        folders = [entry for entry in sys.path if entry and isinstance(entry, str)]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([*folders, package_parent]),
            "OPENBLAS_NUM_THREADS": "1",
        }
        command = [sys.executable, "-S", "-P", "-c", f"from {__name__} import serve; serve()"]
        pipe = subprocess.PIPE
        # In a session of its own the solver does not see Ctrl-C, which it would mistake for an error.
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True
        )
        self._answers: SimpleQueue[Any] = SimpleQueue()
        self._complaint = b""
        self.has_ended, self._gives_up_with = False, gives_up_with
        job = pickle.dumps((function, arguments, min(seconds_left(), _LONGEST_WAIT), os.getpid()))
        self._reader = threading.Thread(target=self._converse, args=(job,), daemon=True)
        self._reader.start()

    def _converse(self, job: bytes) -> None:
        process = self._process
        assert process.stdin and process.stdout and process.stderr
        with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            process.stdin.write(job)
            process.stdin.flush()
            while True:
                self._answers.put(pickle.load(process.stdout))
        with suppress(OSError), process:
            self._complaint = process.stderr.read()
        self._answers.put(_END)

    def send(self, message: object) -> None:
        """For the generator to take from `messages()`. Call it only while that is waiting for one."""
        assert self._process.stdin
        self._set_running(True)
        with suppress(OSError, ValueError):  # If it has died, the next answer says so.
            pickle.dump(message, self._process.stdin, pickle.HIGHEST_PROTOCOL)
            self._process.stdin.flush()

    @property
    def has_answer(self) -> bool:
        """Or has just ended."""
        return not self._answers.empty()

    def answer(self, seconds: float) -> Any:
        """The next thing that it yields; None if that takes longer than `seconds`, or it has ended."""
        from queue import Empty

        try:
            answer = self._answers.get(timeout=min(max(seconds, 0), _LONGEST_WAIT))
        except Empty:
            return None
        if answer is not _END:
            return answer
        self.has_ended = True
        status, complaint = self._process.returncode, self._complaint
        if status == -_SIGKILL or b"MemoryError" in complaint or b"bad_alloc" in complaint:
            raise MemoryError
        if status not in (0, self._gives_up_with) and seconds_left() > 0:
            reason = complaint.decode(errors="replace").strip()[-300:] or f"it ended with status {status}"
            raise InternalError(f"the solver failed: {reason}")
        return None

    def answers(self, seconds: float, pauses: bool = True) -> Iterator[Any]:
        """What it yields within `seconds`. If it `pauses`, on Linux it then leaves the cores to other work."""
        end = time.monotonic() + seconds
        self._set_running(True)
        try:
            while (answer := self.answer(end - time.monotonic())) is not None:
                yield answer
        finally:
            self._set_running(not pauses)

    def _set_running(self, is_running: bool) -> None:
        # Elsewhere, nothing would end a paused solver whose parent is killed.
        if sys.platform == "linux":
            self._process.send_signal(signal.SIGCONT if is_running else signal.SIGSTOP)

    def close(self) -> None:
        self._process.kill()
        self._reader.join()


def messages() -> Iterator[Any]:
    """In the solver's process: what its parent sends, until that ends."""
    with suppress(EOFError):
        while True:
            yield pickle.load(sys.stdin.buffer)


def serve() -> None:
    """The solver's side: a job on standard input, and answers on standard output."""
    function, arguments, seconds, parent = next(messages())
    _end_with_parent(parent, seconds)
    module, _, name = function.partition(":")
    for answer in getattr(import_module(module), name)(*arguments):
        pickle.dump(answer, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
        sys.stdout.buffer.flush()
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
