"""What an output may replace."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import perceptron_spec as ps
from perceptron_spec.base import deadline
from tests.command import pspec

SPEC = "{inputs: [a, b], units: {y: {from: [a, b], weights: 1}}, outputs: [y], truth_table: {file: t.csv}}"
ROWS = "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,1\n"
PSPEC = [sys.executable, "-m", "perceptron_spec"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, links and /dev")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ok.yaml").write_text(SPEC)
    Path("typo.yaml").write_text(SPEC.replace("weights", "wieghts"))
    Path("learn.yaml").write_text(SPEC.replace("weights: 1", "weights: learn"))
    Path("t.csv").write_text(ROWS)
    Path("notes.txt").write_text("What I did today\n")
    Path("spec.json").write_text('{"inputs": ["a"]}')


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "verify typo.yaml -o t.csv",
        "verify ok.yaml -o t.csv --timeout 1e-9",
        "verify ok.yaml typo.yaml -j 2 -o t.csv",
        "verify ok.yaml -o typo.yaml",
        "verify ok.yaml --format json -o spec.json",
        "verify ok.yaml -o notes.txt",
        "report typo.yaml -o t.csv",
        "export ok.yaml --format py -o typo.yaml",
        "export ok.yaml --format blif -o t.csv",
        "table ok.yaml -o t.csv",
        "table ok.yaml -o notes.txt",
        "run ok.yaml --input t.csv -o t.csv",
        "run ok.yaml --input t.csv -o notes.txt",
    ],
)
def test_only_force_replaces_an_input_or_another_kind(line):
    before, arguments = contents(), line.split()
    refused = pspec(*arguments)
    assert (refused.exit_code, "--force" in refused.stderr, contents()) == (2, True, before)
    output = Path(arguments[arguments.index("-o") + 1])
    inode = output.stat().st_ino
    assert "file-exists" not in pspec(*arguments, "--force").stderr
    assert output.stat().st_ino != inode


@pytest.mark.parametrize("line", ["synth ok.yaml", "synth t.csv", "train learn.yaml"])
def test_a_new_spec_never_replaces_its_table(line):
    before = contents()
    assert (pspec(*line.split(), "-o", "t.csv", "--force").exit_code, contents()) == (2, before)


@pytest.mark.parametrize("name", ["out", "out.txt"])
@pytest.mark.parametrize(
    "line",
    [
        *(
            f"verify {spec} --format {style}"
            for spec in ("ok.yaml", "typo.yaml")
            for style in ("text", "json", "junit", "github")
        ),
        *(f"table std/half_adder --format {style}" for style in ("text", "csv", "tsv", "markdown", "pla")),
        *(f"export ok.yaml --format {style}" for style in ("py", "verilog", "blif", "dot")),
        "run ok.yaml --input t.csv",
        "report typo.yaml",
    ],
)
def test_a_command_replaces_an_empty_file_and_then_its_own_output(line, name):
    Path(name).touch()
    for _ in range(2):
        assert "file-exists" not in pspec(*line.split(), "-o", name).stderr
        assert Path(name).read_bytes()


@posix
def test_a_table_is_protected_when_its_spec_is_reached_by_a_link():
    Path("elsewhere").mkdir()
    Path("elsewhere/link.yaml").symlink_to("../ok.yaml")
    assert "one of the files being read" in pspec("table", "elsewhere/link.yaml", "-o", "t.csv").stderr


@pytest.mark.parametrize("name", ["ok.yaml", "t.csv", "typo.yaml"])
def test_export_in_python_needs_force_too(name):
    spec, before = ps.load("ok.yaml"), contents()
    with pytest.raises(ValueError, match="force=True"):
        spec.export(name, "blif")
    assert contents() == before
    spec.export(name, "blif", force=True)
    assert ".model" in Path(name).read_text()


def test_standard_input_is_a_file_that_is_read():
    with open("t.csv") as rows:
        command = [*PSPEC, "run", "std/half_adder", "--input", "-", "--ignore", "y", "-o", "t.csv"]
        done = subprocess.run(command, stdin=rows, capture_output=True, text=True, check=False)
    assert ("file-exists" in done.stderr, Path("t.csv").read_text()) == (True, ROWS)


@posix
@pytest.mark.parametrize("is_stdout", [True, False])
def test_a_descriptor_that_appends_keeps_what_it_held(is_stdout):
    with open("notes.txt", "a") as log:
        name = "/dev/stdout" if is_stdout else f"/dev/fd/{log.fileno()}"
        command = [*PSPEC, "table", "ok.yaml", "--format", "csv", "-o", name]
        subprocess.run(command, stdout=log if is_stdout else None, pass_fds=[log.fileno()], check=True)
    assert Path("notes.txt").read_text() == "What I did today\n" + ROWS


@posix
def test_sigterm_leaves_nothing_behind():
    before = contents()
    with subprocess.Popen(
        [*PSPEC, "run", "ok.yaml", "--input", "-", "-o", "out.csv"], stdin=subprocess.PIPE
    ) as process:
        while not list(Path().glob(".*.partial")) and process.poll() is None:
            time.sleep(0.02)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert contents() == before


@pytest.mark.parametrize(("command", "said"), [("train", "before the spec was loaded"), ("synth", "time ran out")])
def test_the_time_limit_covers_loading(command, said, monkeypatch):
    """The clock jumps by 3 s while the table is being read."""
    clock, read_bytes, late = time.monotonic, Path.read_bytes, []

    def slowly(path):
        if path.name == "t.csv":
            late.append(3)
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", slowly)
    monkeypatch.setattr(deadline.time, "monotonic", lambda: clock() + sum(late))
    result = pspec(command, "learn.yaml", "--timeout", 2, "-o", "new.yaml")
    assert (said in result.stderr, Path("new.yaml").exists()) == (True, False)
