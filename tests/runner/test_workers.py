"""`--jobs`: the same results in the same order, and no process left behind."""

import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path

import pytest

from perceptron_spec.runner import workers
from perceptron_spec.runner.check import CheckOptions, check_file
from tests.runner.helpers import BY_STATUS, XOR_CLAIMS, XOR_TABLE, results_of, save

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
ENDLESS = """\
inputs: a[20], b[20]
units:
  m: {use: std/multiplier, params: {n: 20}, from: [a, b]}
outputs: {p: m}
expect: {p: (a + 1) * (b + 1) - a - b - 1}
"""


def check_or_misbehave(path):
    if path == "dies":
        os.kill(os.getpid(), signal.SIGKILL)
    if path == "hangs":
        time.sleep(600)
    return check_file(path, CheckOptions())


def test_jobs_change_no_result():
    for number, text in enumerate(list(BY_STATUS.values()) * 3):
        save(f"specs/{number:02}.yaml", text)
    alone, together = ([each | {"seconds": 0} for each in results_of("specs", "--jobs", jobs)] for jobs in (1, 3))
    assert [result["status"] for result in together] == list(BY_STATUS) * 3
    assert alone == together


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_worker_that_dies_costs_one_result(jobs):
    results = list(workers.in_processes(check_or_misbehave, ["std/or", "dies", "dies", "std/and"], jobs, None))
    assert [result.status for result in results] == ["verified", "undecided", "undecided", "verified"]
    assert results[1].diagnostics[0].code == "worker-died"
    assert not multiprocessing.active_children()


def test_a_dead_worker_is_found_where_polling_raises(monkeypatch):
    """On Windows, polling a pipe whose other end has gone is an error."""

    def poll(connection):
        if is_ready := bool(workers.wait([connection], 0)):
            with socket.socket(fileno=os.dup(connection.fileno())) as peer:
                if not peer.recv(1, socket.MSG_PEEK):
                    raise BrokenPipeError
        return is_ready

    monkeypatch.setattr(Connection, "poll", poll)
    results = list(workers.in_processes(check_or_misbehave, ["dies", "std/and"], 1, None))
    assert [result.status for result in results] == ["undecided", "verified"]
    assert results[0].diagnostics[0].code == "worker-died"


def test_a_worker_that_overruns_is_ended(monkeypatch):
    monkeypatch.setattr(workers, "GRACE_SECONDS", 0)
    (result,) = workers.in_processes(check_or_misbehave, ["hangs"], 1, 0.1)
    assert (result.status, result.diagnostics[0].code) == ("undecided", "timeout")
    assert not multiprocessing.active_children()


def test_stopping_early_ends_the_workers():
    results = workers.in_processes(check_or_misbehave, ["std/or", "hangs", "hangs"], 2, None)
    assert next(results).ok
    results.close()
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(("name", "reference"), [("ref.yaml", XOR_CLAIMS), ("t.csv", XOR_TABLE)])
def test_workers_that_start_afresh_get_the_reference(name, reference):
    """That is how they start on macOS and Windows."""
    program = "import multiprocessing as m, perceptron_spec.cli as c; m.set_start_method('spawn'); c.main()"
    command = [sys.executable, "-c", program, "verify", "std/xor", "std/or", "--against", save(name, reference)]
    assert "2 specs: 1 verified, 1 refuted" in subprocess.run(command, capture_output=True, text=True).stdout


def descendants(pid):
    listed = (path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    return [each for children in listed for child in children for each in (int(child), *descendants(child))]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def wait_until(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("it never happened")


@on_linux
@pytest.mark.parametrize(("ending", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_no_worker_or_solver_outlives_the_command(ending, code):
    paths = [save(f"{name}.yaml", ENDLESS) for name in "ab"]
    command = [sys.executable, "-m", "perceptron_spec", "verify", *paths, "--jobs", "2", "--method", "sat"]

    def as_on_a_terminal():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    run = subprocess.Popen(command, stderr=subprocess.PIPE, process_group=0, preexec_fn=as_on_a_terminal)
    try:
        started = wait_until(lambda: found if len(found := descendants(run.pid)) >= 4 else None)
        (os.killpg if ending == signal.SIGINT else os.kill)(run.pid, ending)
        assert b"Traceback" not in run.communicate(timeout=60)[1]
    finally:
        run.kill()
    assert run.returncode == code
    wait_until(lambda: not any(map(is_running, started)))
