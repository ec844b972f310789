from pathlib import Path

import pytest

from perceptron_spec.base.progress import listening
from perceptron_spec.loader.load import load_text
from perceptron_spec.training.trainer import train
from tests.command import pspec

WIRING = "inputs: [a, b]\nunits:\n  y: {from: [b, a], weights: learn}\noutputs: [y]\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text("a,b,y\n0,0,0\n0,1,0\n1,0,1\n1,1,0\n")
    Path("gate.yaml").write_text(WIRING + "truth_table: {file: rows.csv}\n")
    Path("xor.yaml").write_text(WIRING + "expect: {y: a ^ b}\n")


def test_the_written_spec_verifies_in_another_folder():
    Path("out").mkdir()
    result = pspec("train", "gate.yaml", "-o", "out/gate.yaml")
    assert (result.exit_code, result.stdout) == (0, "out/gate.yaml: trained and verified: all 4 rows\n")
    assert pspec("verify", "out/gate.yaml").exit_code == 0


def test_standard_output_holds_only_the_spec():
    result = pspec("train", "gate.yaml", "--trace")
    Path("piped.yaml").write_text(result.stdout)
    assert pspec("verify", "piped.yaml").exit_code == 0
    assert "epoch 1" in result.stderr


def test_a_failure_writes_nothing():
    Path("old.yaml").write_text("kept")
    before = sorted(Path().iterdir())
    for output in ("new.yaml", "old.yaml"):
        result = pspec("train", "xor.yaml", "-o", output, "--force")
        assert (result.exit_code, result.stdout) == (1, "")
        assert "the best accuracy was 75%" in result.stderr
        assert "no single unit computes 'y'" in result.stderr
    assert (sorted(Path().iterdir()), Path("old.yaml").read_text()) == (before, "kept")


def test_only_force_replaces_a_file_and_never_the_table():
    for arguments in (["-o", "gate.yaml"], ["-o", "rows.csv", "--force"]):
        result = pspec("train", "gate.yaml", *arguments)
        assert (result.exit_code, "error[file-exists]" in result.stderr) == (2, True)
    assert pspec("train", "gate.yaml", "-o", "gate.yaml", "--force").exit_code == 0
    assert pspec("verify", "gate.yaml").exit_code == 0


def test_params_are_written_as_they_were_set():
    text = "params: {n: 2}\ninputs: x[n]\nunits: {y: {from: x, weights: learn}}\noutputs: [y]\nexpect: {y: all(x)}"
    Path("all.yaml").write_text(text)
    assert pspec("train", "all.yaml", "--param", "n=5", "-o", "five.yaml").exit_code == 0
    assert "all 32 rows" in pspec("verify", "five.yaml").stdout


@pytest.mark.parametrize(("spec", "code"), [("gate.yaml", 0), ("xor.yaml", 1)])
def test_a_plot_is_drawn_whether_or_not_training_gets_there(spec, code):
    assert pspec("train", spec, "--plot", "run.svg").exit_code == code
    assert "<svg" in Path("run.svg").read_text()


def test_the_history_ends_on_the_written_line():
    history = train(load_text(WIRING + "expect: {y: a > b}")).history
    plane = history.plane
    _, weights, bias, *_ = plane.lines[-1]
    assert (history.errors[0], history.errors[-1], plane.class_names) == (1, 0, ("y=0", "y=1"))
    assert (plane.points @ weights + bias > 0).tolist() == (plane.classes == 1).tolist() == [False, False, True, False]


def test_progress_is_reported():
    tasks = set()
    text = "inputs: x[3]\nunits: {h: {from: x, size: 4, weights: learn}, y: {from: h, weights: learn}}\noutputs: [y]\n"
    with listening(lambda task, _: tasks.add(task)):
        train(load_text(text + "expect: {y: sum(x) % 2}"))
    assert {"training, attempt 1", "rounding"} <= tasks


def test_the_picture_never_takes_the_place_of_the_trained_spec():
    result = pspec("train", "gate.yaml", "-o", "run.svg", "--plot", "./run.svg")
    assert result.exit_code == 2 and "same file" in result.stderr and not Path("run.svg").exists()


def test_a_run_that_is_stopped_before_its_first_epoch_is_drawn():
    Path("deep.yaml").write_text(
        "inputs: [a, b]\nunits:\n  h: {from: [a, b], size: 2, weights: learn}\n  y: {from: h, weights: learn}\n"
        "outputs: [y]\nexpect: {y: a ^ b}\n"
    )
    result = pspec("train", "deep.yaml", "--timeout", "0.000001", "--plot", "run.svg")
    assert result.exit_code == 1 and "the time ran out" in result.stderr and Path("run.svg").exists()
