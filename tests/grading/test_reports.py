"""Gradebooks, Gradescope's results and feedback pages."""

import base64
import csv
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.command import pspec
from tests.grading.helpers import HALF_ADDER_CLAIMS, half_adder, homework
from tests.needs import ROOT, tool
from tests.runner.helpers import OR, XOR, XOR_CLAIMS, save

NONLINEAR = "inputs: [x1, x2]\ndomain: real\noutputs: [y]\nexpect: {y: x1**3 + x2**3 > 0}"


def grade(*options, folder="class"):
    return pspec("grade", "teacher/hw.yaml", folder, *options)


def test_no_name_becomes_a_formula_or_another_cell():
    homework(XOR_CLAIMS)
    cells = {
        "=1+1": "'=1+1",
        " @a": "' @a",
        "-2": "'-2",
        "＋b": "'＋b",
        'c, "d"': 'c, "d"',
        "e;=1": "e;=1",
        "f\ng": r"f\ng",
    }
    for name in cells:
        save(f"class/{name}/task.yaml", XOR)
    assert grade("-o", "marks.csv").exit_code == 0
    lines = Path("marks.csv").read_text(encoding="utf-8").splitlines()
    header, *rows = csv.reader(lines)
    assert header == ["student", "task", "total"]
    assert sorted(rows) == sorted([cell, "6", "6"] for cell in cells.values())
    assert not [cell for row in csv.reader(lines, delimiter=";") for cell in row if cell.startswith("=")]


def test_totals_are_exact_and_rounded_once():
    save("r.yaml", "inputs: a\noutputs: [p, q, r]\nexpect: {p: a, q: 0, r: 0}")
    points = {"e1": 1, "e2": 1, "e3": 1, "e4": 0.375}
    save(
        "teacher/hw.yaml",
        json.dumps({"exercises": {k: {"against": "../r.yaml", "points": v} for k, v in points.items()}}),
    )
    for name in points:
        save(f"class/s/{name}.yaml", "inputs: a\nunits: {u: {weights: {a: 1}}}\noutputs: {p: u, q: u, r: u}")
    assert grade("--format", "csv").stdout.splitlines()[1] == "s,0.33,0.33,0.33,0.125,1.125"


def test_undecided_is_flagged_in_every_format():
    homework(NONLINEAR)
    save("class/s/task.yaml", OR + "domain: real")
    runs = {style: grade("--format", style, "--feedback", "pages") for style in ("text", "csv", "json", "gradescope")}
    assert all(run.exit_code == 3 and "s: task: undecided" in run.output for run in runs.values())
    assert runs["csv"].stdout.endswith("s,undecided,undecided\n")
    assert json.loads(runs["json"].stdout)["students"][0]["total"] is None
    results = json.loads(runs["gradescope"].stdout)
    assert (results["tests"][0]["name"], results["extra_data"]) == ("task (undecided)", {"undecided": ["task"]})
    assert "not final" in results["output"]
    assert "undecided, out of 6" in Path("pages/s.html").read_text(encoding="utf-8")


def test_gradescope_is_for_one_student_even_one_who_handed_in_nothing():
    homework(HALF_ADDER_CLAIMS, points=5)
    save("class/s/task.yaml", half_adder(threshold=0))
    results = json.loads(grade("--format", "gradescope", folder="class/s").stdout)
    (test,) = results["tests"]
    assert (results["score"], test["score"], test["max_score"], test["status"]) == (2.5, 2.5, 5, "failed")
    assert "a=0 b=1: carry is 1, expected 0" in test["output"]
    os.mkdir("class/t")
    assert json.loads(grade("--format", "gradescope", folder="class/t").stdout)["score"] == 0
    run = grade("--format", "gradescope")
    assert run.exit_code == 2 and "one student" in run.stderr


def test_feedback_shows_wrong_rows_and_nothing_of_the_teachers(tmp_path):
    homework("inputs: [x1, x2]\noutputs: [y]\nlet: {hidden: x1 ^ x2}\nproperties: [y == hidden]\nbudget: {units: 3}")
    submissions = {
        "wrong": OR,
        "domain": OR.replace("1}}", "1}, activation: relu}"),
        "ports": XOR.replace("x1", "a"),
        "claims": XOR_CLAIMS,
        "big": XOR.replace("units:", "units:\n  spare: {weights: {x1: 1}}"),
        "lost": OR.replace("weights: {x1: 1, x2: 1}", "use: parts/h.yaml, from: [x1, x2]"),
        "<script>": XOR.replace("bias", "<img src=x>"),
    }
    for name, text in submissions.items():
        save(f"class/{name}/task.yaml", text)
    os.mkdir("class/link")
    os.symlink(tmp_path / "teacher/secret.yaml", "class/link/task.yaml")
    assert grade("--feedback", "out/pages").exit_code == 0
    shown = {}
    for name in [*submissions, "link"]:
        page = Path(f"out/pages/{name}.html").read_text(encoding="utf-8")
        assert "<script" not in page and "<img" not in page
        shown[name] = page.partition("<body")[2] + grade("--format", "gradescope", folder=f"class/{name}").stdout
        barred = ("secret", "hidden", "teacher/", "class/", tmp_path.name, " --", "raise the", "unless", "inputs: [")
        assert not [word for word in barred if word in shown[name]]
    assert "x1=1 x2=1" in shown["wrong"] and "y = step(1*1 + 1*1)" in shown["wrong"]
    assert "rename them" in shown["ports"] and "parts/h.yaml does not exist" in shown["lost"]


@pytest.mark.parametrize("style", ["text", "csv", "json", "gradescope"])
def test_an_output_replaces_its_own_kind_and_never_an_input(style):
    homework("x1,x2,y\n0,0,0\n0,1,1\n1,0,1\n1,1,1\n", "t.csv")
    save("class/s/task.yaml", OR.replace("weights: {x1: 1, x2: 1}", "from: [x1, x2], weights_by_unit: {file: w.csv}"))
    save("class/s/w.csv", "1,1\n")
    for path in ("teacher/hw.yaml", "teacher/t.csv", "class/s/task.yaml", "class/s/w.csv"):
        before = Path(path).read_bytes()
        assert grade("--format", style, "-o", path).exit_code == 2
        assert Path(path).read_bytes() == before
    name = {"text": "marks.txt", "csv": "marks.csv"}.get(style, "results.json")
    assert [grade("--format", style, "-o", name).exit_code for _ in range(2)] == [0, 0]


def test_the_manuals_workflow_gives_github_classroom_the_points():
    (program,) = re.findall(r"jq -r '(.*?)'", (ROOT / "docs/grading.md").read_text(encoding="utf-8"), re.DOTALL)
    homework(HALF_ADDER_CLAIMS)
    save("class/s/task.yaml", half_adder(threshold=0))
    results = grade("--format", "gradescope").stdout
    line = subprocess.run([tool("jq"), "-r", program], input=results, text=True, capture_output=True, check=True).stdout
    sent = json.loads(base64.b64decode(line.removeprefix("result=")))
    assert (sent["status"], sent["max_score"], [test["score"] for test in sent["tests"]]) == ("fail", 6, [3])
