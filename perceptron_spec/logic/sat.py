"""Running the prover in a process that can be ended, since CaDiCaL cannot be interrupted."""

import marshal
import math
import os
import signal
import sys
from collections.abc import Sequence

from perceptron_spec.deadline import seconds_left
from perceptron_spec.diagnostics import InternalError
from perceptron_spec.logic.graph import Graph

_PR_SET_PDEATHSIG, _SIGKILL = 1, 9
_LONGEST_WAIT = 10**6


def satisfy(graph: Graph, targets: Sequence[int]) -> dict[int, list[int] | None]:
    """By a target's place: inputs that make it true, or None if none do. One left out was not decided in time."""
    import subprocess

    seconds = min(seconds_left(), _LONGEST_WAIT)
    if seconds <= 0:
        return {}
    job = marshal.dumps((graph.input_count, graph.lefts, graph.rights, list(targets), seconds, os.getpid()))
    package_parent = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([*filter(None, sys.path), package_parent])}
    command = [sys.executable, "-S", "-P", "-c", f"from {__name__} import serve; serve()"]
    pipe = subprocess.PIPE
    # In a session of its own the solver does not see Ctrl-C, which it would mistake for an error.
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True
    ) as process:
        try:
            output, complaint = process.communicate(job, seconds)
            if process.returncode == -_SIGKILL or b"MemoryError" in complaint or b"bad_alloc" in complaint:
                raise MemoryError
            if process.returncode and seconds_left() > 0:
                raise InternalError(f"the SAT solver failed: {complaint.decode(errors='replace').strip()[-300:]}")
        except subprocess.TimeoutExpired:
            process.kill()
            output, _ = process.communicate()
        finally:
            process.kill()
            process.wait()
    answers = (line.split() for line in output.decode().split("\n")[:-1])
    return {int(place): None if bits == "none" else [int(bit) for bit in bits[1:]] for place, bits in answers}


def serve() -> None:
    """The solver's side: a job on standard input, and a line for each answer."""
    input_count, lefts, rights, targets, seconds, parent = marshal.loads(sys.stdin.buffer.read())
    _end_with_parent(parent, seconds)
    from perceptron_spec.logic.prove import decide

    graph = Graph(input_count)
    graph.lefts, graph.rights = lefts, rights
    for place, inputs in decide(graph, targets):
        print(place, "none" if inputs is None else "=" + "".join(map(str, inputs)), flush=True)
    os._exit(0)  # Freeing a large solver takes longer than ending the process.


def _end_with_parent(parent: int, seconds: float) -> None:
    """Have the kernel end this process if its parent is killed, since no Python runs while the solver does."""
    if hasattr(signal, "alarm"):
        signal.alarm(math.ceil(seconds) + 1)
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, _SIGKILL)
        if os.getppid() != parent:
            os._exit(0)
