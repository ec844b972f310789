"""Homeworks, folders and the files in them."""

import json
import multiprocessing
import os
import time
from pathlib import Path

import jsonschema
import pytest
import yaml

from perceptron_spec.grading import grader
from perceptron_spec.runner import workers
from tests.command import pspec
from tests.grading.helpers import homework, mark_of, marks
from tests.runner.helpers import OR, XOR, XOR_CLAIMS, XOR_TABLE, save


def using(path):
    return f"inputs: [x1, x2]\nunits: {{y: {{use: '{path}', from: [x1, x2]}}}}\noutputs: [y]\n"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("TASK.yaml", ": TASK.yaml has another name"),
        ("task.yml", ": task.yml has another name"),
        ("task.yaml.txt", ": task.yaml.txt has another name"),
        ("task (1).yaml", ": task (1).yaml has another name"),
        ("hw 1/task.yaml", ": hw 1/task.yaml is in a folder of its own"),
        ("all.zip", ": all.zip is not unpacked"),
        ("__MACOSX/task.yaml", ""),
        ("multitask.yaml", ""),
    ],
)
def test_a_missing_file_scores_nothing_and_its_cause_is_named(name, cause):
    homework(XOR_CLAIMS)
    save(f"class/s/{name}", XOR)
    mark = marks()["s"]
    assert (mark["status"], mark["score"], mark["reason"]) == ("missing", 0, f"task.yaml is missing{cause}")


def test_who_is_a_student():
    homework(XOR_CLAIMS)
    for name in ("s-10", "s-2", "élève, 1_assignsubmission_file_", "std", ".git", "__MACOSX"):
        save(f"class/{name}/task.yaml", XOR)
    os.mkdir("class/empty")
    save("class/s-3.zip", "")
    os.symlink("s-2", "class/link")
    found = {name: mark["score"] for name, mark in marks().items()}
    assert list(found.items()) == [
        ("élève, 1_assignsubmission_file_", 6),
        ("empty", 0),
        ("s-2", 6),
        ("s-10", 6),
        ("std", 6),
    ]
    said = pspec("grade", "teacher/hw.yaml", "class").stdout
    assert "s-3.zip: passed over" in said and "link: passed over" in said


def test_a_folder_that_holds_the_exercises_is_one_student(monkeypatch):
    homework(XOR_CLAIMS)
    save("s/task.yaml", using("parts/helper.yaml"))
    save("s/parts/helper.yaml", XOR)
    save("s/old/task.yaml", OR)
    assert "old: passed over" in pspec("grade", "teacher/hw.yaml", "s").stdout
    monkeypatch.chdir("s")
    assert {name: mark["score"] for name, mark in marks(path="../teacher/hw.yaml", folder=".").items()} == {"s": 6}


@pytest.mark.parametrize("reference", ["task.yaml", "answers/task.yaml"])
def test_the_teachers_own_files_in_the_class_are_no_student(reference):
    save(f"class/{reference}", XOR)
    save("class/hw.yaml", f"exercises: {{task: {{against: {reference}, points: 1}}}}")
    save("class/s/task.yaml", XOR)
    for _ in range(2):
        assert list(marks("--feedback", "class/pages", path="class/hw.yaml")) == ["s"]


def test_an_accent_matches_however_it_is_stored():
    save("hw.yaml", "exercises: {\u00e9: {against: std/xor, points: 1}}")
    save("class/s/e\u0301.yaml", XOR)
    assert pspec("grade", "hw.yaml", "class", "--format", "csv").stdout == "student,\u00e9,total\ns,1,1\n"


def test_no_student_reaches_the_reference_or_a_classmate(tmp_path):
    homework(XOR)
    save("class/honest/task.yaml", XOR)
    save("class/up/task.yaml", using("../honest/task.yaml"))
    save("class/absolute/task.yaml", using(tmp_path / "teacher/secret.yaml"))
    save(
        "class/weights/task.yaml",
        OR.replace("weights: {x1: 1, x2: 1}", "from: [x1, x2], weights_by_unit: {file: ../w.csv}"),
    )
    save("class/w.csv", "1,1\n")
    for name in ("soft", "hard"):
        save(f"class/{name}/task.yaml", using("h.yaml"))
    os.symlink(tmp_path / "teacher/secret.yaml", "class/soft/h.yaml")
    os.link("teacher/secret.yaml", "class/hard/h.yaml")
    os.mkdir("class/linked")
    os.symlink("../honest/task.yaml", "class/linked/task.yaml")
    found = marks()
    assert found.pop("honest")["score"] == 6
    assert [(mark["status"], mark["score"]) for mark in found.values()] == [("invalid", 0)] * 6


def test_references_inside_a_students_folder_are_refused_before_they_are_read():
    save("s/t/hw.yaml", "exercises: {task: {against: a.csv, points: 1}, other: {against: b.yaml, points: 1}}")
    save("s/t/a.csv", XOR_TABLE)
    save("s/t/b.yaml", using("part.yaml"))
    save("s/t/part.yaml", XOR)
    weights = OR.replace("weights: {x1: 1, x2: 1}", "from: [x1, x2], weights_by_unit: {file: t/a.csv}")
    for text in (using("t/b.yaml"), using("t/part.yaml"), using("t/hw.yaml"), weights):
        save("s/task.yaml", text)
        assert marks(path="s/t/hw.yaml", folder="s")["s"]["diagnostics"][0]["code"] == "reads-reference"


def test_a_library_reference_is_barred_only_from_its_own_exercise():
    save("r.yaml", XOR_CLAIMS)
    save("hw.yaml", "exercises: {xor: {against: std/xor, points: 1}, task: {against: r.yaml, points: 2}}")
    for name in ("xor", "task"):
        save(f"class/s/{name}.yaml", using("std/xor"))
    assert pspec("grade", "hw.yaml", "class", "--format", "csv").stdout.endswith("s,0,2,2\n")
    save("r.yaml", XOR_CLAIMS + "budget: {uses: [std/nand]}")
    assert "uses std/xor" in marks(path="hw.yaml")["s"]["reason"]


@pytest.mark.skipif(multiprocessing.get_start_method() != "fork", reason="the workers must inherit the fault")
def test_a_crash_or_a_hang_costs_only_its_own_mark(monkeypatch):
    def faulty(path, *rest, real=grader.mark_file):
        faults = {"crash": lambda: os._exit(1), "hang": lambda: time.sleep(600)}
        if Path(path).parent.name == "right" and not os.path.exists("has-died"):
            save("has-died", "")
            os._exit(1)
        return faults.get(Path(path).parent.name, lambda: real(path, *rest))()

    monkeypatch.setattr(grader, "mark_file", faulty)
    monkeypatch.setattr(workers, "GRACE_SECONDS", 0)
    homework(XOR_CLAIMS)
    for name in ("crash", "hang", "right"):
        save(f"class/{name}/task.yaml", XOR)
    save("class/binary/task.yaml", bytes(range(256)))
    save("class/huge/task.yaml", "inputs: x\nunits:\n  u[i]: {for: i in range(10**9), weights: {x: 1}}\noutputs: u")
    os.mkdir("class/pipe")
    os.mkfifo("class/pipe/task.yaml")
    found = {name: mark["score"] for name, mark in marks("--timeout", 1, "-j", 2).items()}
    assert found == {"binary": 0, "crash": None, "hang": None, "huge": 0, "pipe": 0, "right": 6}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "write 'exercises'"),
        ("[1]", "the homework cannot be a list"),
        (XOR, "is a spec, not a homework"),
        ("exercises: {}", "is empty"),
        ("exercise: {}", "did you mean 'exercises'?"),
        ("exercises: {a: std/xor}", "'a' cannot be 'std/xor'"),
        ("exercises: {a: {against: std/xor}}", "has no 'points'"),
        ("exercises: {a: {against: std/xor, points: many}}", "is not a number"),
        ("exercises: {a: {against: std/xor, points: -1}}", "'points' cannot be"),
        ("exercises: {a: {against: std/xor, points: 1, match: order}}", "name or position"),
        ("exercises: {a: {against: std/xor, points: 1, params: {n: 1}}}", "no param 'n'"),
        ("exercises: {a: {against: std/xor, points: 1, unlisted_rows: no}}", "write skip"),
        ("exercises: {a: {against: t.csv, points: 1, encoding: nil}}", "nil"),
        ("exercises: {a: {against: std/xro, points: 1}}", "not in the library"),
        ("exercises: {a: {against: nowhere.yaml, points: 1}}", "'nowhere.yaml' is not a file"),
        ("exercises: {a: {against: empty.yaml, points: 1}}", "no-claim"),
        ("exercises: {a: {against: both.yaml, points: 1}}", "contradict each other"),
        ("exercises: {../a: {against: std/xor, points: 1}}", "bad-name"),
        ("exercises: {a.yaml: {against: std/xor, points: 1}}", "leave out the suffix"),
        ("exercises: {Total: {against: std/xor, points: 1}}", "a column of the gradebook"),
        ("exercises: {a: &a {against: std/xor, points: 1}, A: *a}", "letter case"),
        ("exercises: {a: &a {against: std/xor, points: 1}, a: *a}", "duplicate-key"),
    ],
)
def test_a_broken_homework_is_refused_and_nothing_is_written(text, said):
    save("t.csv", XOR_TABLE)
    save("empty.yaml", "inputs: [a]\noutputs: [y]")
    save("both.yaml", XOR_CLAIMS.replace("^", "|") + "truth_table: {file: t.csv}")
    save("class/s/a.yaml", XOR)
    run = pspec("grade", save("hw.yaml", text), "class", "-o", "out.csv", "--feedback", "pages")
    assert run.exit_code == 2
    assert said in run.stderr and "hw.yaml:1" in run.stderr
    assert not os.path.exists("out.csv") and not os.path.exists("pages")


@pytest.mark.parametrize(
    ("table", "key", "value"),
    [
        ("x1,x2,y\n0,0,0\n0,1,1\n1,0,1\n1,1,1\n".encode("utf-16"), "encoding", "utf-16"),
        ("x1 x2 | y\n0 0 | 0\n", "unlisted_rows", "1"),
        ("y,x1,x2\n0,0,0\n1,0,1\n1,1,0\n1,1,1\n", "outputs", "[y]"),
    ],
)
def test_the_key_that_an_error_names_works(table, key, value):
    homework(table, "t.csv")
    save("class/s/task.yaml", OR)
    assert f"the key '{key}'" in pspec("grade", "teacher/hw.yaml", "class").stderr
    assert mark_of(OR, table, name="t.csv", more=f"{key}: {value}")["score"] == 6


def test_params_and_match_and_root():
    save("t.csv", XOR_TABLE)
    reference = (
        "params: {n: 3}\ninputs: x[n]\noutputs: [z]\ntruth_table: {file: ../t.csv, columns: {x: [x1, x2], z: y}}"
    )
    assert mark_of(XOR, reference, "--root", ".", more="params: {n: 2}, match: position")["score"] == 6


def test_the_schema_serves_an_editor():
    schema = json.loads(pspec("schema", "homework").stdout)
    validator = jsonschema.Draft202012Validator(schema)
    validator.check_schema(schema)
    assert validator.is_valid(yaml.safe_load("exercises: {a: {against: std/xor, points: 2.5, params: {n: 2}}}"))
    assert not validator.is_valid(yaml.safe_load("exercises: {a: {against: std/xor, points: -1}}"))


@pytest.mark.parametrize(
    ("folder", "said"), [("class", "TASK.yml has another name"), ("class/TASK.yml", "not a folder")]
)
def test_a_class_with_no_student_is_refused(folder, said):
    save("class/TASK.yml", XOR)
    run = pspec("grade", homework(XOR_CLAIMS), folder)
    assert run.exit_code == 2 and said in run.stderr
