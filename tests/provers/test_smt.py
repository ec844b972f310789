"""The SMT encoding against brute force, and Z3's process under a timeout and Ctrl-C."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from fractions import Fraction
from functools import partial
from pathlib import Path

import pytest
import yaml
import z3

import perceptron_spec as ps
from perceptron_spec.base.solver_process import SolverProcess
from perceptron_spec.provers.smt import prover
from tests.networks import ACTIVATIONS, DOMAINS, all_rows, outputs_of, random_spec, with_table
from tests.provers.alone import only


def is_satisfiable(spec, folder):
    ps.from_dict(spec).export(folder / "claim.smt2", force=True)
    solver = z3.Solver()
    solver.from_file(str(folder / "claim.smt2"))
    return {"sat": True, "unsat": False}[str(solver.check())]


@pytest.mark.parametrize("weights", ["small", "fraction", "past_int64", "extreme"])
def test_an_exported_table_is_satisfiable_just_when_a_cell_is_wrong(weights, tmp_path):
    for seed in range(12):
        spec = with_table(random_spec(seed, weights, ACTIVATIONS, DOMAINS, inputs=2, units=5))
        assert not is_satisfiable(spec, tmp_path), seed
        random.Random(seed).choice(spec["truth_table"])[-1] += Fraction(1, 10**30)
        assert is_satisfiable(spec, tmp_path), seed


EXPRESSIONS = [
    "a // 3 + b % 4",
    "-a // 2 - a % -3",
    "abs(a - b) + min(a, b, 1) - max(a, 2 * b)",
    "a * b - 3 if a > b or b == 0 else b - a",
    "((a + 4) & (b + 4)) + ((a + 4) | 5) + ((a + 4) ^ (b + 4))",
    "((a + 4) << 2) + (b >> 1)",
    "(a + 4) // (b + 5) + a % (b + 5)",
]


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_an_exported_expression_has_the_value_that_python_gives(expression, tmp_path):
    unit = {"weights": {"t": 1}, "activation": "identity"}
    for a, b in [(-4, 3), (3, -4), (0, 0), (-1, -3), (2, 2), (3, 1)]:
        value = eval(expression, {"a": a, "b": b})
        domain = {"a": "range(-4, 4)", "b": "range(-4, 4)", "t": "range(-99, 99)"}
        spec = {"inputs": list(domain), "domain": domain, "units": {"y": unit}, "outputs": ["y"]}
        for t in (value, value + 1):
            claims = {"assume": f"a == {a} and b == {b} and t == {t}", "expect": {"y": expression}}
            assert is_satisfiable(spec | claims, tmp_path) == (t != value), (a, b)


def test_an_exported_domain_has_its_holes(tmp_path):
    for seed in range(12):
        spec = random_spec(seed, "small", ["identity"], DOMAINS[3:5], inputs=2, units=2) | {"outputs": ["u1"]}
        values = sorted({outputs_of(spec, row)[0] for row in all_rows(spec)})
        for value in (values[0], Fraction(2 * values[0] + values[-1] + 1, 3), values[-1] - 1):
            assert is_satisfiable(spec | {"properties": [f"u1 != {value}"]}, tmp_path) == (value in values), seed


def hard_spec():
    """A true claim with no bounds on its inputs, which Z3 can only show by going through the phases."""
    chance, inputs = random.Random(0), [f"x{index}" for index in range(10)]
    units, total = {}, {}
    for index in range(60):
        weights = {name: chance.randint(-99, 99) for name in inputs}
        units[f"p{index}"] = {"weights": weights, "activation": "relu"}
        units[f"m{index}"] = {"weights": {name: -weight for name, weight in weights.items()}, "activation": "relu"}
        total |= {f"p{index}": 1, f"m{index}": 1}
    units["y"] = {"weights": total, "activation": "identity"}
    size = " + ".join(f"abs({name})" for name in inputs)
    spec = {"inputs": inputs, "domain": "real", "units": units, "outputs": ["y"]}
    return spec | {"properties": [f"y >= 400 * ({size})"]}


def test_z3_gives_up_at_its_memory_limit(monkeypatch):
    only(monkeypatch, "smt.prover")
    monkeypatch.setattr(prover, "_MOST_MEGABYTES", 19)
    monkeypatch.setattr(prover, "_WEIGHT_SECONDS", 0)
    result = ps.from_dict(hard_spec()).verify(timeout=120)
    assert (result.status, result.diagnostics[0].code) == ("undecided", "too-large")


def test_z3_ending_its_own_process_for_want_of_memory_is_no_bug():
    process = SolverProcess("os:_exit", (101,), prover._OUT_OF_MEMORY)
    assert (process.answer(60), process.has_ended) == (None, True)
    with pytest.raises(ps.InternalError):
        SolverProcess("os:_exit", (102,), prover._OUT_OF_MEMORY).answer(60)


def solver_processes(parent):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_child = f"\nPPid:\t{parent}\n" in (folder / "status").read_text()
            if is_child and b"solver_process" in (folder / "cmdline").read_bytes():
                found.append(folder)
    return found


needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="lists child processes as Linux does")


@needs_linux
def test_the_timeout_ends_z3():
    result = ps.from_dict(hard_spec()).verify(timeout=2)
    assert (result.status, result.diagnostics[0].code) == ("undecided", "timeout")
    assert solver_processes(os.getpid()) == []


@needs_linux
def test_ctrl_c_ends_z3(tmp_path):
    (tmp_path / "hard.yaml").write_text(yaml.safe_dump(hard_spec()))
    command = [sys.executable, "-m", "perceptron_spec", "verify", tmp_path / "hard.yaml", "--timeout", "50"]
    # A test run in the background of a shell ignores Ctrl-C, and so would its children.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, preexec_fn=listen
    ) as run:
        while not (solvers := solver_processes(run.pid)):
            assert run.poll() is None
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
        output = run.communicate(timeout=60)[0]
    assert run.returncode == 130
    assert "Traceback" not in output
    assert not any(solver.exists() for solver in solvers)
