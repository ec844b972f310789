"""`verify`, `run`, `table` and `list`, and what only a real process shows."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from tests.command import pspec
from tests.needs import ROOT

COMMAND = [sys.executable, "-m", "perceptron_spec"]
GATE = "inputs: [a, b]\nunits:\n  y: {weights: {a: 100, b: 100}, threshold: %d}\noutputs: y\nexpect: {y: a & b}\n"
HARD = """
params: {n: 32}
inputs: a[n], b[n]
units:
  m: {use: std/multiplier, params: {n: n}, from: [a, b]}
outputs: m
properties:
  - m != 2**(2*n - 3) - 1
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("right.yaml").write_text(GATE % 100)
    Path("wrong.yaml").write_text(GATE % 200)
    Path("broken.yaml").write_text("inputs: [")
    Path("real.yaml").write_text((GATE % 0).replace("a & b", "a**3 + b**3 > 0") + "domain: real\n")
    Path("hard.txt").write_text(HARD)
    return tmp_path


@pytest.mark.parametrize(
    ("names", "code"),
    [("right", 0), ("right real", 3), ("real wrong right", 1), ("wrong broken real", 2), ("absent right", 2)],
)
def test_the_worst_exit_code_wins_and_every_file_gets_a_result(folder, names, code):
    outcome = pspec("verify", *(f"{name}.yaml" for name in names.split()), "--format", "json")
    assert outcome.exit_code == code
    assert [result["name"] for result in json.loads(outcome.stdout)["results"]] == names.split()


def test_a_refutation_as_text_and_as_json(folder):
    text = pspec("verify", "wrong.yaml").stdout
    assert "refuted: 1 of 4 rows is wrong" in text and "a=1 b=1: y is 0, expected 1" in text
    assert "y = step(100*1 + 100*1 - 200) = step(0) = 0" in text and "wrong.yaml:3" in text
    (result,) = json.loads(pspec("verify", "wrong.yaml", "--format", "json").stdout)["results"]
    wanted = {
        "path": "wrong.yaml",
        "status": "refuted",
        "method": "enumerate",
        "rows_checked": 4,
        "units": 1,
        "depth": 1,
    }
    assert wanted.items() <= result.items()
    assert {"inputs": {"a": 1, "b": 1}, "expected": {"y": 1}, "actual": {"y": 0}}.items() <= result["counterexamples"][
        0
    ].items()


def test_json_gives_a_word_as_an_integer_and_a_fraction_as_text(folder):
    Path("s.yaml").write_text(
        "inputs: a[2], m[2]\ndomain: {m: [1/3]}\n"
        "units: {y: {from: a, weights: 0.025, activation: identity}}\noutputs: y\n"
        "expect: {y: 0 if a == 3 else sum(a) / 40}"
    )
    (example,) = json.loads(pspec("verify", "s.yaml", "--format", "json").stdout)["results"][0]["counterexamples"]
    assert (example["inputs"], example["actual"]) == ({"a": 3, "m": ["1/3", "1/3"]}, {"y": "0.05"})


def test_run_one_row():
    assert pspec("run", "std/xor", "x1=1", "x2=0").stdout == "y=1\n"
    assert (
        pspec("run", "std/ripple_adder", "--param", "n=4", "a=0b1111", "b=[0,1,0,0]", "cin=no").stdout
        == "sum=1\ncout=1\n"
    )
    trace = pspec("run", "std/xor_relu", "x1=1", "x2=1", "--trace").stdout
    assert "relu(0.1) = 0.1" in trace and "relu(-0.4) = 0" in trace


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("x1=1", "x2"),
        ("x1=1 x2=2", "x2 is 2"),
        ("x1=1 x2", "NAME=VALUE"),
        ("x1=1 x1=0", "twice"),
        ("x1=1 x2=0 --param n=1", "no param"),
    ],
)
def test_run_refuses_bad_arguments(arguments, words):
    outcome = pspec("run", "std/xor", *arguments.split())
    assert (outcome.exit_code, outcome.stdout) == (2, "") and words in outcome.stderr


def test_run_a_batch(folder):
    assert pspec("run", "right.yaml", "--input", "-", input="b,a\n0,1\n1,1\n").stdout == "a,b,y\n1,0,0\n1,1,1\n"
    rows = np.random.default_rng(0).integers(0, 2, (5000, 2))
    np.save("rows.npy", rows)
    for output in ("out.npy", "out.csv"):
        assert pspec("run", "right.yaml", "--input", "rows.npy", "-o", output).exit_code == 0
    assert np.array_equal(np.load("out.npy")[:, 0], rows.all(axis=1))
    assert np.array_equal(np.loadtxt("out.csv", delimiter=",", skiprows=1), np.c_[rows, rows.all(axis=1)])


def test_a_failed_batch_loses_nothing(folder):
    Path("rows.csv").write_text("a,b\n1,1\n1,7\n")
    Path("out.csv").write_text("kept")
    before = sorted(os.listdir())
    outcome = pspec("run", "right.yaml", "--input", "rows.csv", "-o", "out.csv")
    assert outcome.exit_code == 2 and "rows.csv:3" in outcome.stderr
    assert pspec("run", "right.yaml", "--input", "rows.csv", "-o", "rows.csv").exit_code == 2
    assert pspec("table", "right.yaml", "-o", "right.yaml").exit_code == 2
    assert (Path("out.csv").read_text(), Path("right.yaml").read_text(), sorted(os.listdir())) == (
        "kept",
        GATE % 100,
        before,
    )


def test_the_table_counts_upward_and_is_what_the_network_computes():
    header, *lines = pspec("table", "std/ripple_adder", "--param", "n=2", "--format", "csv").stdout.splitlines()
    bases = [2 if name.endswith(":bin") else 0 for name in header.split(",")]
    rows = [[int(cell, base) for cell, base in zip(line.split(","), bases, strict=True)] for line in lines]
    assert rows == [[a, b, c, (a + b + c) % 4, (a + b + c) // 4] for a in range(4) for b in range(4) for c in range(2)]


def test_list_names_every_shipped_spec():
    listed = {line.split()[0] for line in pspec("list").stdout.splitlines()}
    assert listed == {
        f"std/{path.relative_to(ROOT / 'specs').with_suffix('')}" for path in (ROOT / "specs").rglob("*.yaml")
    }


def test_a_closed_pipe_ends_an_endless_table_quietly():
    arguments = [*COMMAND, "table", "std/ripple_adder", "--param", "n=64"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"cout" in process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_verifying_a_small_spec_imports_no_extra_and_no_graph():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "verify", "std/xor"], capture_output=True, text=True
    )
    assert "verified" in imports.stdout and "numpy" in imports.stderr
    assert not [name for name in ("pysat", "matplotlib", "onnx", "highspy", "spec.logic") if name in imports.stderr]


def children_of(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def eventually(condition):
    for _ in range(3000):
        if found := condition():
            return found
        time.sleep(0.02)
    raise AssertionError("it never happened")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("ending", "code"), [(None, 3), (signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_the_solver_ends_with_the_timeout_ctrl_c_or_its_parent(folder, ending, code):
    arguments = [*COMMAND, "verify", "hard.txt", "--timeout", "600" if ending else "5"]
    restore_ctrl_c = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, preexec_fn=restore_ctrl_c
    ) as process:
        (solver,) = eventually(lambda: children_of(process))
        if ending:
            time.sleep(0.5)
            process.send_signal(ending)
        output = process.communicate(timeout=60)[0]
    assert process.returncode == code and "Traceback" not in output
    assert ending or "undecided: the time ran out" in output
    assert eventually(lambda: not is_running(solver))


def test_a_long_enumeration_shows_progress_only_on_a_terminal(folder):
    arguments = [*COMMAND, "verify", "hard.txt", "--param", "n=17", "--method", "enumerate", "--timeout", "600"]
    terminal, its_other_end = pty.openpty()
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=its_other_end) as process:
        os.close(its_other_end)
        assert b"enumerating [" in os.read(terminal, 1000)
        process.kill()
    os.close(terminal)
    assert pspec("verify", "hard.txt", "--param", "n=11", "--method", "enumerate").stderr == ""
