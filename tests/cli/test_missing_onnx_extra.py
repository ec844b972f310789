"""On a plain install, a check that meets an ONNX file names the extra, and is no bug in pspec."""

import sys
from pathlib import Path

import pytest

from tests.command import pspec


@pytest.mark.parametrize(
    "command",
    [
        "verify uses.yaml",
        "verify model.onnx --against std/not",
        "verify std/not --against model.onnx",
        "lint uses.yaml --strict",
    ],
)
def test_it_is_undecided_and_says_what_to_install(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "onnx", None)
    Path("model.onnx").write_bytes(b"\x08\x08")
    Path("uses.yaml").write_text("{inputs: x, units: {y: {use: model.onnx, from: x}}, outputs: y, expect: {y: x}}")
    ran = pspec(*command.split())
    assert ran.exit_code == 3
    assert 'pip install "perceptron-spec[onnx]"' in ran.stdout + ran.stderr
    assert "bug" not in ran.stdout + ran.stderr
