"""What `pspec export` and `pspec import` do with files, and say."""

import runpy

import numpy as np
import pytest

import perceptron_spec as ps
from perceptron_spec.base import extras
from tests.command import pspec
from tests.interop.models import Graph

REAL_INPUT = "inputs: [x]\ndomain: real\nunits:\n  y: {weights: {x: 0.1}}\noutputs: [y]\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def large_model(folder):
    graph = Graph(("batch", 100))
    return graph.save(folder / "model.onnx", graph.dense("x", 100, 20))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(("suffix", "format"), [("v", "verilog"), ("BLIF", "blif"), ("dot", "dot"), ("py", "py")])
def test_the_command_and_python_write_the_same(suffix, format, folder):
    assert pspec("export", "std/xor", "-o", f"a.{suffix}").exit_code == 0
    ps.load("std/xor").export(folder / f"b.{suffix}")
    printed = pspec("export", "std/xor", "--format", format).stdout
    assert (folder / f"a.{suffix}").read_text() == (folder / f"b.{suffix}").read_text() == printed


def test_params_reach_the_export():
    assert pspec("export", "std/ripple_adder", "--param", "n=2", "-o", "add.py").exit_code == 0
    assert runpy.run_path("add.py")["run"]([1, 1, 0, 1, 1]).tolist() == [0, 1, 1]


def test_an_inexact_model_is_written_only_when_asked(folder):
    (folder / "real.yaml").write_text(REAL_INPUT)
    refused = pspec("export", "real.yaml", "-o", "real.onnx")
    assert (refused.exit_code, list(contents(folder))) == (2, ["real.yaml"])
    assert refused.stderr.startswith("real.yaml:1:1: error[inexact]") and "--inexact" in refused.stderr
    allowed = pspec("export", "real.yaml", "-o", "real.onnx", "--inexact")
    assert (allowed.exit_code, "warning[inexact]" in allowed.stderr) == (0, True)
    assert "domain-widened" not in pspec("import", "real.onnx").stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["export", "std/xor"], "-o"),
        (["export", "std/xor", "-o", "xor.txt"], "unknown-format"),
        (["export", "std/xor", "-o", "xor.v", "--dtype", "float32"], "bad-value"),
        (["export", "std/xor", "-o", "nowhere/xor.v"], "nowhere/xor.v"),
        (["export", "wire.yaml", "-o", "wire.yaml", "--format", "py"], "file-exists"),
        (["import", "missing.blif", "-o", "out.yaml"], "file-not-found"),
        (["import", "model.pt", "-o", "out.yaml"], "unknown-format"),
        (["import", "wire.blif", "-o", "out.npz"], "unknown-format"),
        (["import", "wire.blif", "-o", "wire.blif", "--force"], "unknown-format"),
        (["import", "wire.blif", "-o", "wire.yaml"], "file-exists"),
        (["import", "wire.blif", "-o", "out.yaml", "--domain", "bipolar"], "bad-value"),
        (["import", "text.onnx", "-o", "out.yaml"], "bad-onnx"),
    ],
)
def test_a_refusal_changes_nothing(arguments, said, folder):
    (folder / "wire.yaml").write_text(REAL_INPUT)
    (folder / "wire.blif").write_text(".inputs a\n.outputs a\n.end\n")
    (folder / "text.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    before, result = contents(folder), pspec(*arguments)
    assert (result.exit_code, said in result.stderr, contents(folder)) == (2, True, before)


def test_weights_that_exist_are_replaced_only_by_force(large_model, folder):
    (folder / "spec.npz").write_text("mine")
    before, refused = contents(folder), pspec("import", large_model, "-o", "spec.yaml")
    assert (refused.exit_code, "spec.npz already exists" in refused.stderr, contents(folder)) == (2, True, before)
    forced = pspec("import", large_model, "-o", "spec.yaml", "--force")
    assert forced.stdout == "wrote spec.yaml and spec.npz: 100 inputs, 20 units, 20 outputs\n"
    rows, printed = np.eye(100), pspec("import", large_model).stdout
    expected = ps.load("spec.yaml").compile()(rows)
    for spec in (ps.loads(printed), ps.import_spec(large_model)):
        assert (spec.compile()(rows) == expected).all()


def test_the_spec_is_not_written_if_its_weights_cannot_be(large_model, folder):
    (folder / "spec.npz").mkdir()
    assert pspec("import", large_model, "-o", "spec.yaml", "--force").exit_code == 2
    assert list(contents(folder)) == ["model.onnx"]


def test_without_the_extra_onnx_says_how_to_get_it(large_model, monkeypatch):
    monkeypatch.setattr(extras, "has_extra", lambda _: False)
    for result in (pspec("export", "std/xor", "-o", "xor.onnx"), pspec("import", large_model)):
        assert (result.exit_code, "perceptron-spec[onnx]" in result.stderr) == (2, True)
