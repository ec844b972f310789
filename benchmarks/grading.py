"""A class of 200 with five exercises. Every mark is compared with the one that its submission was written to earn."""

import csv
import os
import pty
import random
import subprocess
import tempfile
import time
from pathlib import Path

import yaml

import perceptron_spec as ps
from benchmarks.measure import PSPEC, Comparison, Measured, cores, measured_process
from perceptron_spec.base.files import LIBRARY

STUDENTS, SLOW_FILES, POINTS, TIMEOUT, MOST_SECONDS = 200, 3, 4, 2, 30
# Each exercise's params, and how many outputs it has.
EXERCISES = {
    "xor": ({}, 1),
    "full_adder": ({}, 2),
    "comparator": ({"n": 8}, 1),
    "ripple_adder": ({"n": 8}, 2),
    "multiplier": ({"n": 4}, 1),
}


def _make_slow(spec):
    """Within every limit, but it takes several times the time limit to load."""
    spec["units"]["idle[i]"] = {"for": "i in range(900000)", "weights": {"x1": "i % 7"}, "bias": "i % 5"}


def _submission(name, kind, chance):
    """The text, and the mark that it should get. The library's network stands in a helper file."""
    params, count = EXERCISES[name]
    model = ps.load(f"std/{name}", params=params).definition.network
    inputs = [port.name + "".join(f"[{size}]" for size in port.shape) for port in model.inputs]
    used = {"use": f"parts/{name}.yaml", "from": [port.name for port in model.inputs], "params": params}
    outputs = {port.name: f"net.{port.name}" for port in model.outputs}
    spec = {"name": f"try {chance.random()}", "inputs": inputs, "units": {"net": used}, "outputs": outputs}
    if kind == "wrong":
        spoiled = chance.choice(model.outputs)
        outputs[spoiled.name] = [chance.choice(model.input_names) for _ in range(spoiled.width)]
    if kind == "slow":
        _make_slow(spec)
    text = yaml.safe_dump(spec, sort_keys=False)
    if kind == "broken":
        text = chance.choice([text.replace("units:", "unit:"), text + "[", text.replace("net.", "nett."), ""])
    return text, {"right": POINTS, "wrong": POINTS * (count - 1) // count, "slow": "undecided"}.get(kind, 0)


def _write_class(top):
    chance, wanted = random.Random(0), {}
    exercises = {
        name: {"against": f"std/{name}", "points": POINTS, "params": params} for name, (params, _) in EXERCISES.items()
    }
    (top / "homework.yaml").write_text(yaml.safe_dump({"exercises": exercises}, sort_keys=False))
    slow = {(student, "xor") for student in chance.sample(range(STUDENTS), SLOW_FILES)}
    for student in range(STUDENTS):
        folder = top / "class" / f"student-{student}"
        (folder / "parts").mkdir(parents=True)
        for name in EXERCISES:
            (folder / "parts" / f"{name}.yaml").write_bytes((LIBRARY / f"{name}.yaml").read_bytes())
        for name in EXERCISES:
            (kind,) = chance.choices(["right", "wrong", "broken", "missing"], [55, 30, 10, 5])
            text, wanted[folder.name, name] = _submission(name, "slow" if (student, name) in slow else kind, chance)
            is_missing = kind == "missing" and (student, name) not in slow
            (folder / f"{name}.{'yml' if is_missing else 'yaml'}").write_text(text)
    return wanted


def _bars_drawn(command):
    """How often the progress bar is drawn when standard error is a terminal, and the time that the run takes."""
    ours, theirs = pty.openpty()
    started, shown = time.perf_counter(), b""
    with subprocess.Popen(list(map(str, command)), stderr=theirs), open(ours, "rb", buffering=0) as terminal:
        os.close(theirs)
        try:
            while chunk := terminal.read(4096):
                shown += chunk
        except OSError:  # This is how Linux says that the other end has closed.
            pass
    return shown.count(b"%\x1b[K"), time.perf_counter() - started


def grading():
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        wanted, limits = _write_class(top), ["--timeout", TIMEOUT, "--jobs", cores()]
        written = ["-o", top / "marks.csv", "--feedback", top / "pages"]
        command = [PSPEC, "grade", top / "homework.yaml", top / "class", *limits, *written]
        ours = measured_process(command)
        bars, seconds = _bars_drawn(command)
        with open(top / "marks.csv", encoding="utf-8") as stream:
            given = {(row["student"], name): row[name] for row in csv.DictReader(stream) for name in EXERCISES}
        assert given == {key: str(mark) for key, mark in wanted.items()}
        assert len(list((top / "pages").iterdir())) == STUDENTS
        runs = []
        for name, (params, _) in EXERCISES.items():
            chosen = [f"--param={key}={value}" for key, value in params.items()]
            files = top.glob(f"class/*/{name}.yaml")
            runs.append(measured_process([PSPEC, "verify", *files, "--against", f"std/{name}", *chosen, *limits]))
    peer = Measured(sum(run.seconds for run in runs), max(run.megabytes for run in runs))
    case = f"{STUDENTS} students, {len(EXERCISES)} exercises, with feedback pages"
    note = f"{SLOW_FILES} files run out of {TIMEOUT} s; on a terminal {seconds:.1f} s, with the bar drawn {bars} times"
    yield Comparison(case, ours, peer, note, has_missed=max(ours.seconds, seconds) > MOST_SECONDS or not bars)
