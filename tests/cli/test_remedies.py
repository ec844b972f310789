"""A remedy that names an option or a key works when it is followed."""

import ast
import json
import re
import shlex
import subprocess
from pathlib import Path

import click
import pytest

import perceptron_spec
from perceptron_spec.base.files import SCHEMA_FILE
from perceptron_spec.cli import pspec as group
from tests.command import pspec
from tests.needs import tool

PACKAGE = Path(perceptron_spec.__file__).parent
COMMANDS = {name: group.get_command(None, name) for name in group.list_commands(None)}
OPTIONS = {
    name: {flag for each in command.get_params(click.Context(command)) for flag in each.opts}
    for name, command in COMMANDS.items()
}
LOADING = "verify run table lint plot report synth train export"
# The commands that can print the messages of a file or a folder. The first match counts.
PRINTED_BY = {
    **{f"cli/{name}": name for name in COMMANDS},
    "cli/quiz": "run",
    "cli/check_options": "verify report",
    "runner/": "verify report",
    "grading/": "grade",
    "interop/onnx/exporter": "export",
    "interop/numpy_export": "export",
    "interop/": "import",
    "lint/": "lint report",
    "model/result_text": "verify",
    "base/output_file": "verify run table plot report synth train export import",
    "render/": "plot",
    "serve/": "serve",
    "synth/": "synth",
    "tables/errors": "run synth",
    "tables/infer": "synth",
    "training/": "train",
    "provers/enumeration": "verify report",
    "provers/": "verify report synth train",
    "verify/": "verify report synth train",
    "": LOADING,
}
OR = "{inputs: [a, b], units: {y: {from: [a, b], weights: %s}}, outputs: [y], truth_table: {file: %s}}"
ROWS = "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,1\n"


def messages():
    """Each string of the package that is not a docstring or an option's own declaration, with its file."""
    for path in sorted(PACKAGE.rglob("*.py")):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
        skipped |= {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
        for node in nodes:
            parts = node.values if isinstance(node, ast.JoinedStr) else [node]
            text = "".join(str(part.value) if isinstance(part, ast.Constant) else "X" for part in parts)
            if node not in skipped and " " in text and path.name != "pytest_plugin.py":
                yield path.relative_to(PACKAGE).as_posix(), text


def named_options():
    """Each option in a message, and the commands that must have it: the one named before it, or all that print it."""
    for file, text in messages():
        for option in re.finditer(r"(?<![\w-])--[a-z][a-z-]+", text):
            named = re.findall(rf"pspec ({'|'.join(COMMANDS)})\b", text[: option.start()])
            printing = next(names for start, names in PRINTED_BY.items() if file.startswith(start))
            if text == "use --method auto":  # Only a command that was given another method prints it.
                printing = "verify report"
            yield file, option[0], named[-1:] or printing.split()


def test_every_option_named_exists_where_it_is_printed():
    named = list(named_options())
    missing = {(file, option, name) for file, option, names in named for name in names if option not in OPTIONS[name]}
    assert len(named) > 30
    assert not missing


def test_every_key_named_is_in_the_schema():
    keys = set()
    json.loads(
        SCHEMA_FILE.read_bytes(), object_hook=lambda mapping: keys.update(mapping.get("properties", ())) or mapping
    )
    named = {(file, key) for file, text in messages() for key in re.findall(r"[`']([a-z_]{3,}):[ `']", text)}
    assert len(named) > 5
    assert not {(file, key) for file, key in named if key not in keys}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text(ROWS)
    Path("or.yaml").write_text(OR % (1, "t.csv"))


def suggested(result):
    """The commands in a message."""
    return [shlex.split(line) for line in re.findall("`(.*?)`", result.stderr)]


def command_line(name, spec):
    further = {"plot": "-o p.svg", "report": "-o p.html", "export": "-o p.v", "run": "a=1 b=0"}
    return [name, spec, *further.get(name, "").split()]


@pytest.mark.parametrize("name", [name for name in LOADING.split() if name != "run"])
def test_encoding(name, folder):
    Path("t.csv").write_text(ROWS, encoding="utf-16")
    Path("or.yaml").write_text(OR % ("learn" if name == "train" else 1, "t.csv"))
    line = command_line(name, "or.yaml")
    assert "--encoding" in pspec(*line).stderr + (Path("p.html").read_text("utf-8") if name == "report" else "")
    assert pspec(*line, "--encoding", "utf-16").exit_code == 0


@pytest.mark.parametrize("name", LOADING.split())
def test_root(name, folder):
    Path("inner").mkdir()
    Path("inner/or.yaml").write_text(OR % ("learn" if name == "train" else 1, "../t.csv"))
    line = command_line(name, "inner/or.yaml")
    assert "--root" in pspec(*line).stderr + (Path("p.html").read_text("utf-8") if name == "report" else "")
    assert pspec(*line, "--root", ".").exit_code == 0


@pytest.mark.parametrize("name", ["verify", "synth", "train"])
def test_unlisted_rows(name, folder):
    Path("t.csv").write_text(ROWS.removesuffix("1,1,1\n"))
    spec = OR % ("learn" if name == "train" else 1, "t.csv")
    Path("or.yaml").write_text(spec)
    assert "'unlisted_rows: skip'" in pspec(name, "or.yaml").stderr
    Path("or.yaml").write_text(spec.replace("outputs", "unlisted_rows: skip, outputs"))
    assert pspec(name, "or.yaml").exit_code == 0


def test_a_table_given_for_a_spec(folder):
    Path("t.csv").rename("my rows.csv")
    lines = suggested(pspec("verify", "my rows.csv"))
    Path("SPEC").write_text(pspec(*lines[0][1:]).stdout)
    assert pspec(*lines[1][1:]).exit_code == 0


def test_a_spec_given_for_a_table(folder):
    line = suggested(pspec("run", "or.yaml", "--input", "or.yaml"))[-1]
    assert pspec(*line[1:]).exit_code == 0
    assert Path(line[-1]).read_text() == ROWS


@pytest.mark.parametrize(
    ("name", "text", "programs", "flag"),
    [
        ("or.truth", "1110\n", ("berkeley-abc", "yosys-abc", "abc"), "-c"),
        ("or.bench", "INPUT(a)\nINPUT(b)\nOUTPUT(y)\ny = OR(a, b)\n", ("berkeley-abc", "yosys-abc", "abc"), "-c"),
        ("or.v", "module m(input a, b, output y); assign y = a | b; endmodule\n", ("yosys",), "-p"),
    ],
)
def test_a_file_that_another_tool_converts(name, text, programs, flag, folder):
    Path(name).write_text(text)
    [script] = suggested(pspec("synth", name))
    subprocess.run([tool(*programs), flag, " ".join(script)], check=True, capture_output=True)
    line = suggested(pspec("synth", script[-1]))[:1]
    if line:
        assert pspec(*line[0][1:]).exit_code == 0
    assert pspec("synth", line[0][-1] if line else script[-1], "-o", "NAME.yaml").exit_code == 0
    assert pspec("table", "NAME.yaml", "--format", "csv").stdout.splitlines()[1:] == ROWS.splitlines()[1:]
