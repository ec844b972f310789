"""What differs on Windows, or with a PyYAML that was built without libyaml."""

import os
import shlex
import subprocess
import sys

import pytest

import perceptron_spec as ps
from perceptron_spec.base.diagnostics import Location
from perceptron_spec.base.extras import install_command
from perceptron_spec.loader import yaml_tree
from perceptron_spec.runner.reports import annotation

REST = "inputs: [a]\nunits: {y: {weights: {a: 1}}}\noutputs: [y]\nexpect: {y: a}\n"


@pytest.fixture(params=["_Parser", "_PythonParser"])
def either_parser(request, monkeypatch):
    monkeypatch.setattr(yaml_tree, "_Parser", getattr(yaml_tree, request.param))


@pytest.mark.parametrize("text", [r"\U00110000", r"\UFFFFFFFF", r"\ud800", r"\ud83d\ude00", r"C:\Users", r"\q", r"\x4"])
def test_a_bad_escape_is_placed_and_its_remedy_works(either_parser, text):
    with pytest.raises(ps.SpecError) as caught:
        ps.loads(f'{REST}name: "{text}"\n')
    (found,) = caught.value.diagnostics
    assert (found.code, found.line, "single quotes" in found.remedy) == ("yaml-syntax", 5, True)
    assert ps.loads(f"{REST}name: '{text}'\n").name == text


@pytest.mark.parametrize("text", ["name: !<%ED%A0%80> a", "name: \ud800", f"%YAML 1.{'1' * 5000}\n---"], ids=range(3))
def test_other_text_that_a_parser_trips_on_is_a_spec_error(either_parser, text):
    with pytest.raises(ps.SpecError):
        ps.loads(f"{text}\n{REST}")


def test_without_libyaml_a_bad_escape_exits_2(tmp_path):
    (tmp_path / "good.yaml").write_text(REST + r'name: "\U0001F600"')
    (tmp_path / "bad.yaml").write_text(REST + r'name: "\U00110000"')
    program = "import sys; sys.modules['yaml._yaml'] = None; import perceptron_spec.cli as c; c.main()"
    run = subprocess.run([sys.executable, "-c", program, "verify", tmp_path], capture_output=True, text=True)
    assert (run.returncode, run.stdout.splitlines()[-1]) == (2, "2 specs: 1 verified, 1 invalid")


@pytest.mark.parametrize(("separator", "path"), [("\\", "specs/a/b.yaml"), ("/", r".\specs\a/b.yaml")])
def test_an_annotation_has_forward_slashes_between_folders(monkeypatch, separator, path):
    with monkeypatch.context() as patch:
        patch.setattr(os, "sep", separator)
        line = annotation("error", Location(r".\specs\a/b.yaml", 2, 3), "refuted", "wrong")
    assert line == f"::error file={path},line=2,col=3,title=refuted::wrong"


def test_the_install_hint_has_no_quotes_that_cmd_exe_would_pass_on():
    command = install_command("plot")
    assert shlex.split(command) == command.replace('"', "").split() == ["pip", "install", "perceptron-spec[plot]"]
