"""An ONNX or BLIF file serves wherever a spec does."""

import pickle
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import perceptron_spec as ps
from tests.command import pspec

TABLE = "a,b,sum,carry\n0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1\n"
USER = "inputs: a, b\nunits:\n  h: {use: %s, connect: {a: a, b: b}}\n  y: %s\noutputs: y\nexpect: {y: a == b}\n"
NOT_SUM = "{weights: {h.sum: -1}, bias: 0.5}"


@pytest.fixture(params=["onnx", "blif"])
def file(request, tmp_path, monkeypatch):
    if request.param == "onnx":
        pytest.importorskip("onnx")
    monkeypatch.chdir(tmp_path)
    Path("parts").mkdir()
    ps.load("std/half_adder").export(f"parts/half.{request.param}")
    Path("right.csv").write_text(TABLE)
    return f"parts/half.{request.param}"


def test_verify_takes_it_on_either_side(file):
    Path("wrong.yaml").write_text(
        "inputs: a, b\nunits: {sum: {from: [a, b], weights: 1}, carry: {weights: {}}}\noutputs: sum, carry"
    )
    assert pspec("verify", file, "--against", "right.csv").exit_code == 0
    assert pspec("verify", file, "--against", "std/half_adder").exit_code == 0
    assert pspec("verify", "std/half_adder", "--against", file).exit_code == 0
    assert pspec("verify", "wrong.yaml", "--against", file).exit_code == 1
    assert "no-claim" in pspec("verify", file).stderr


def test_run_table_and_lint(file):
    assert pspec("run", file, "a=1", "b=1").stdout == "sum=0\ncarry=1\n"
    assert pspec("run", file, "--input", "right.csv").stdout == TABLE
    assert pspec("table", file, "--format", "csv").stdout == TABLE
    assert re.match(rf"{file}:\d+:1: warning\[tie\]", pspec("lint", file).stdout)


def test_pictures(file):
    assert pspec("plot", file, "-o", "p.svg").exit_code == 0
    assert pspec("report", file, "--against", "right.csv", "-o", "r.html").exit_code == 0
    assert all("carry" in Path(name).read_text("utf-8") for name in ("p.svg", "r.html"))


def test_export_converts_it(file):
    assert pspec("export", file, "-o", "again.blif").exit_code == 0
    assert pspec("table", "again.blif", "--format", "csv").stdout == TABLE


def test_python_loads_it(file):
    spec = pickle.loads(pickle.dumps(ps.load(file)))
    assert spec.compile()([1, 0]).tolist() == [1, 0]
    assert ps.loads(spec.to_yaml()).verify(against="right.csv").ok


def test_a_spec_uses_it(file):
    Path("same.yaml").write_text(USER % (file, NOT_SUM))
    assert "same.yaml: verified" in pspec("verify", ".").stdout
    whole = ps.loads(USER % (file, NOT_SUM)).to_yaml()
    command = [sys.executable, "-m", "pytest", "-q", "--pspec", "."]
    assert "1 passed" in subprocess.run(command, capture_output=True, text=True, check=False).stdout
    Path(file).unlink()
    assert ps.loads(whole).verify().ok


def test_train_learns_beside_it(file):
    Path("wiring.yaml").write_text(USER % (file, "{from: h.sum, weights: learn}"))
    for output in ("same.yaml", "parts/same.yaml"):
        assert pspec("train", "wiring.yaml", "-o", output).exit_code == 0
        assert ps.load(output).verify().ok


def test_synth_maps_a_circuit_and_says_what_to_do_with_a_model(file):
    if str(file).endswith(".blif"):
        assert ps.loads(pspec("synth", file).stdout).verify(against="right.csv").ok
        return
    table, imported = (shlex.split(line)[1:] for line in re.findall("`(.*?)`", pspec("synth", file).stderr))
    assert pspec(*table).exit_code == pspec(*imported).exit_code == 0
    Path("NAME.yaml").write_text(Path("NAME.yaml").read_text() + "truth_table: {file: right.csv}\n")
    assert ps.loads(pspec("synth", "NAME.yaml").stdout).verify(against="right.csv").ok
    assert ps.loads(pspec("synth", "NAME.txt").stdout).verify(against="right.csv").ok


def test_a_model_with_large_weights_is_used_and_written_out(tmp_path):
    pytest.importorskip("onnx")
    random = np.random.default_rng(0)
    weights, rows = random.integers(-9, 9, (60, 60)), random.integers(0, 2, (5, 60))
    layer = {"from": "x", "weights_by_unit": weights, "activation": "relu"}
    ps.from_dict({"inputs": "x[60]", "units": {"y": layer}, "outputs": "y"}).export(tmp_path / "wide.onnx")
    user = ps.loads("inputs: x[60]\nunits: {n: {use: wide.onnx, connect: {x: x}}}\noutputs: {z: n.y}", root=tmp_path)
    for spec in (user, ps.load(tmp_path / "wide.onnx")):
        assert (ps.loads(spec.to_yaml()).compile()(rows) == np.maximum(rows @ weights.T, 0)).all()
