"""A file of the wrong kind is named for what it is, wherever it is given."""

import io
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

from perceptron_spec.base.file_kinds import FileKind, kind_of
from tests.command import pspec

OR = "{inputs: [a, b], units: {y: {from: [a, b], weights: 1}}, outputs: [y], %s}"
SPEC = OR % "expect: {y: a or b}"
ROWS = "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,1\n"


def workbook():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("xl/workbook.xml", b"\xff")
    return data.getvalue()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("andgate", "# and\n.i 2\n.o 1\n11 1\n.e\n", FileKind.TABLE),
        ("circuit", ".model m\n.inputs a\n.outputs a\n.end\n", FileKind.BLIF),
        ("or", SPEC, FileKind.SPEC),
        ("or.yaml.txt", "\ufeff# mine\r\nname: or\r\ninputs: [a]\r\n", FileKind.SPEC),
        ("OR.YML", "", FileKind.SPEC),
        ("t.txt", "# outputs: y, inputs: a\na y\n0 1\n", FileKind.TABLE),
        ("t.md", "Notes\n\n```\ninputs: [a]\nimport numpy\n\\begin{align}\n```\n", FileKind.UNKNOWN),
        ("t.txt", "% rows\n\\begin{tabular}{cc}\n", FileKind.LATEX),
        ("t.csv", workbook(), FileKind.SPREADSHEET),
        ("or.yaml", "{\\rtf1\\ansi inputs: [a]}", FileKind.DOCUMENT),
        ("or.yaml", "\n<!DOCTYPE html>", FileKind.PAGE),
        ("weights", pickle.dumps([1]), FileKind.PICKLE),
    ],
)
def test_kinds(name, content, kind):
    assert kind_of(save(name, content)) is kind


def test_a_library_name_is_a_spec():
    assert kind_of("std/xor") is FileKind.SPEC


@pytest.mark.parametrize("name", ["or", "or.txt", "or.spec", "or.json"])
def test_a_spec_serves_under_any_neutral_name(name):
    save(name, SPEC)
    assert [pspec(command, name).exit_code for command in ("verify", "table", "lint")] == [0, 0, 0]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("t.xlsx", workbook(), "is a spreadsheet"),
        ("t.csv", workbook(), "save the sheet as CSV"),
        ("t.tex", "\\begin{tabular}{cc}", "is a LaTeX file"),
        ("maj.truth", "11101000\n", "write_pla"),
        ("m.v", "module m; endmodule", "write_blif"),
        ("net.pt", b"PK\x03\x04\xff", "export it to ONNX"),
        ("p.vnnlib", "(declare-const X_0 Real)", "is a VNN-LIB property"),
        ("p.png", b"\x89PNG\xff", "is a picture"),
    ],
)
def test_a_foreign_file_gets_one_line_everywhere(name, content, said):
    save(name, content)
    naming = [
        OR % f"truth_table: {{file: {name}}}",
        f"{{inputs: [a], units: {{y: {{use: {name}, from: [a]}}}}, outputs: [y]}}",
        f"{{inputs: [a], units: {{y: {{from: [a], weights_by_unit: {{file: {name}, header: false}}}}}}, outputs: [y]}}",
    ]
    commands = [[command, name] for command in ("verify", "lint", "table", "run", "train", "import")]
    commands += [["run", "std/xor", "--input", name]]
    commands += [["verify", save(f"{number}.yaml", text)] for number, text in enumerate(naming)]
    for command in [*commands, ["synth", name]]:
        result = pspec(*command)
        [line] = result.stderr.splitlines()
        assert (result.exit_code, said in line, "encoding" in line) == (2, True, False), command


@pytest.mark.parametrize(
    ("command", "name", "content", "said"),
    [
        ("verify", "t.csv", ROWS, "t.csv is a table, not a spec"),
        ("synth", "net.onnx", b"\x08\xff", "`pspec import net.onnx"),
        ("import", "or.yaml", SPEC, "or.yaml is a spec"),
    ],
)
def test_a_file_for_another_command_is_sent_there(command, name, content, said):
    result = pspec(command, save(name, content))
    assert (result.exit_code, said in result.stderr) == (2, True)


def test_the_encoding_option_leaves_arrays_alone():
    np.save("w.npy", [[1, 1]])
    save("or.yaml", SPEC.replace("weights: 1", "weights_by_unit: {file: w.npy}").replace("y: a or b", "'y[0]': a or b"))
    assert pspec("verify", "or.yaml", "--encoding", "cp932").exit_code == 0
