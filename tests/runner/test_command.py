"""`pspec verify` on many files, and its reports."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from perceptron_spec.runner import check
from tests.command import pspec
from tests.runner.helpers import BY_STATUS, IS_XOR, OR, XOR, XOR_CLAIMS, results_of, save


@pytest.fixture
def one_of_each():
    for status, text in BY_STATUS.items():
        save(f"specs/{status}.yaml", text)


@pytest.mark.parametrize(
    ("statuses", "code"),
    [
        (["verified"], 0),
        (["verified", "undecided"], 3),
        (["undecided", "refuted"], 1),
        (["refuted", "invalid", "undecided"], 2),
    ],
)
def test_the_gravest_exit_code_wins(one_of_each, statuses, code):
    assert pspec("verify", *(f"specs/{status}.yaml" for status in statuses)).exit_code == code


def test_a_bug_costs_one_result_and_exits_70(one_of_each, monkeypatch):
    monkeypatch.setattr(check, "verify", lambda *_: 1 / 0)
    run = pspec("verify", "specs")
    assert (run.exit_code, run.stdout.count("internal-error")) == (70, 3)
    assert "specs/invalid.yaml: invalid" in run.stdout


def test_nothing_is_said_twice(one_of_each):
    run = pspec("verify", "specs")
    assert "'bais'" not in run.stdout
    assert run.stderr.startswith("specs/invalid.yaml:3:")
    assert run.stderr.count("\n") == run.stderr.count("error[unknown-key]") == 1
    assert run.stdout.count("cannot be proved") == 1
    assert run.stdout.endswith("4 specs: 1 verified, 1 refuted, 1 invalid, 1 undecided\n")
    assert "\x1b" not in run.stdout


def test_a_refutation_comes_with_its_hint():
    tie = "inputs: [a, b]\nunits:\n  y: {weights: {a: 1, b: 1}, bias: -2}\noutputs: [y]\nexpect: {y: a & b}\n"
    (result,) = results_of(save("and.yaml", tie))
    assert [found["severity"] for found in result["diagnostics"] if "step_ge" in found["message"]] == ["hint"]


def test_discovery():
    for name in ("b.yml", "A.YAML", "sub/c.yaml", ".hidden/d.yaml", "._b.yml", "notes.txt"):
        save(f"top/{name}", XOR + IS_XOR)
    os.symlink("..", "top/sub/loop")
    report = json.loads(pspec("verify", "top", "./top/b.yml", "--format", "json").stdout)
    assert [result["path"] for result in report["results"]] == ["top/A.YAML", "top/b.yml", "top/sub/c.yaml"]
    assert report["passed_over"] == ["top/notes.txt", "top/sub/loop"]


def test_other_files_are_counted_and_named_only_when_grading():
    save("class/a.yaml", XOR + IS_XOR)
    save("class/b.yaml.txt", XOR)
    plain, graded = pspec("verify", "class"), pspec("verify", "class", "--against", save("ref.yaml", XOR_CLAIMS))
    assert "1 other file passed over" in plain.stdout
    assert "b.yaml.txt" not in plain.stdout
    assert "class/b.yaml.txt: passed over" in graded.stdout


def test_finding_no_spec_is_not_a_pass():
    os.mkdir("empty")
    run = pspec("verify", "empty", "--format", "json")
    assert (run.exit_code, json.loads(run.stdout)["results"]) == (2, [])
    assert "error[no-specs]" in run.stderr


def test_a_param_goes_to_the_specs_that_have_it():
    assert [result["rows_total"] for result in results_of("std/xor", "std/parity", "--param", "n=5")] == [4, 32]
    run = pspec("verify", "std/xor", "std/parity", save("broken.yaml", "["), "--param", "m=5")
    assert (run.exit_code, run.stdout) == (2, "")
    assert "error[unknown-param]" in run.stderr
    assert "error[unknown-param]" in pspec("verify", "std/xor", "--param", "n=5").stderr
    assert "error[unknown-param]" in pspec("verify", "std/xor", "--against", "std/or", "--param", "n=5").stderr


def test_unlisted_rows_applies_to_a_specs_own_table():
    path = save("or.yaml", OR + "truth_table: [[0, 0, 0]]\n")
    codes = [pspec("verify", path, "--unlisted-rows", rows).exit_code for rows in ("skip", "1", "0")]
    assert (pspec("verify", path).exit_code, codes) == (2, [0, 0, 1])


@pytest.mark.parametrize(
    "option",
    [
        ("--timeout", "0"),
        ("--timeout", "nan"),
        ("--jobs", "0"),
        ("--unlisted-rows", "all"),
        ("--unlisted-rows", "1/0"),
        ("--encoding", "klingon"),
        ("--match", "position"),
    ],
)
def test_wrong_usage(option):
    run = pspec("verify", "std/xor", *option)
    assert (run.exit_code, run.stdout) == (2, "")
    assert option[0] in run.stderr


def test_junit_has_a_case_for_each_spec_and_at_most_one_failure_in_it(one_of_each):
    run = pspec("verify", "specs", "--format", "junit", "-o", "report.xml")
    (suite,) = ElementTree.parse("report.xml").getroot()
    assert (run.exit_code, run.stdout) == (2, "")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["4", "1", "2"]
    assert {Path(case.get("name")).stem: [child.tag for child in case] for case in suite} == {
        "verified": ["system-out"],
        "refuted": ["failure"],
        "invalid": ["error"],
        "undecided": ["error"],
    }
    assert "x1=1 x2=1: y is 1, expected 0" in suite.find("testcase/failure").text


def test_github_annotations_point_at_the_line(one_of_each):
    lines = pspec("verify", "specs", "--format", "github").stdout.splitlines()
    assert [line.split(",col=")[0] for line in lines[:-1]] == [
        "::error file=specs/invalid.yaml,line=3",
        "::error file=specs/refuted.yaml,line=5",
        "::error file=specs/undecided.yaml,line=1",
    ]
    assert "%0A  x1=1 x2=1" in lines[1]


@pytest.mark.parametrize("text", [BY_STATUS["refuted"], BY_STATUS["invalid"]])
def test_a_files_name_stays_text(text):
    save("odd/<a&b>,100%\x1b[2J\n::error::x.yaml", text)
    case = ElementTree.fromstring(pspec("verify", "odd", "--format", "junit").stdout).find(".//testcase")
    assert case.get("name") == "odd/<a&b>,100%\\x1b[2J\\n::error::x.yaml"
    annotation, _tally = pspec("verify", "odd", "--format", "github").stdout.splitlines()
    assert annotation.startswith("::error file=odd/<a&b>%2C100%25\\x1b[2J\\n%3A%3Aerror%3A%3Ax.yaml,line=")
    run = pspec("verify", "odd")
    assert "\x1b" not in run.output
    assert "\n::" not in run.output


def test_a_saved_text_report_has_the_errors_too(one_of_each):
    pspec("verify", "specs", "-o", "report.txt")
    assert "error[unknown-key]" in Path("report.txt").read_text()


@pytest.mark.parametrize("target", ["s.yaml", "t.csv", "ref.yaml", "other.yaml"])
def test_a_report_never_replaces_a_spec_or_what_was_read(target):
    save("other.yaml", OR)
    save("t.csv", "0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    save("ref.yaml", XOR_CLAIMS)
    save("s.yaml", XOR + "truth_table: {file: t.csv}\n")
    before = Path(target).read_text()
    run = pspec("verify", "s.yaml", "-o", target, *(["--against", target] if target == "ref.yaml" else []))
    assert (run.exit_code, Path(target).read_text()) == (2, before)
    assert "error[file-exists]" in run.stderr


@pytest.mark.parametrize(("variables", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(variables, is_coloured):
    ours, theirs = os.openpty()
    environment = {key: value for key, value in os.environ.items() if key != "NO_COLOR"} | variables
    subprocess.run([sys.executable, "-m", "perceptron_spec", "verify", "std/xor"], stdout=theirs, env=environment)
    shown = os.read(ours, 1000)
    os.close(ours), os.close(theirs)
    assert b"verified" in shown
    assert (b"\x1b[32m" in shown) == is_coloured


def test_one_small_spec_imports_nothing_that_it_does_not_use():
    command = [sys.executable, "-X", "importtime", "-m", "perceptron_spec", "verify", "std/xor"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    own = ("runner.reference", "runner.workers", "verify.hints", "interop.importing", "lint", "render", "synth")
    assert "perceptron_spec.runner.plan" in imported
    assert not imported & {"multiprocessing", "xml", "pysat", *(f"perceptron_spec.{name}" for name in own)}
