"""A file past a limit is refused before the time or the memory is spent."""

import json
import os
import subprocess
import sys

import pytest

from tests.robustness.past_limits import CASES, write_case

resource = pytest.importorskip("resource")

MEMORY_BYTES, PROCESSOR_SECONDS = 2 * 2**30, 30
SLOW_TO_REFUSE = {"doubling-uses-with-new-params", "repeat-with-a-condition"}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS, PROCESSOR_SECONDS))


def verified_under_the_cap(names, folder):
    paths = [write_case(name, folder) for name in names]
    command = [sys.executable, "-m", "perceptron_spec", "verify", "--format", "json", *paths]
    # BLAS reserves address space for each core, which on a large machine would fill the cap by itself.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    run = subprocess.run(command, preexec_fn=cap, env=environment, capture_output=True, text=True, timeout=300)
    assert (run.returncode, run.stderr) == (2, "")
    return dict(zip(names, json.loads(run.stdout)["results"], strict=True))


def assert_refused(name, result):
    first = result["diagnostics"][0]
    assert result["status"] == "invalid"
    assert first["code"] == CASES[name][1]
    assert first["code"] != "limit" or "past the limit of" in first["message"]
    assert first["remedy"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """One process for them all, since starting it takes longer than most refusals."""
    return verified_under_the_cap(sorted(CASES.keys() - SLOW_TO_REFUSE), tmp_path_factory.mktemp("limits"))


@pytest.mark.parametrize("name", sorted(CASES.keys() - SLOW_TO_REFUSE))
def test_refused(name, results):
    assert_refused(name, results[name])


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(SLOW_TO_REFUSE))
def test_refused_once_counted(name, tmp_path):
    assert_refused(name, verified_under_the_cap([name], tmp_path)[name])


def test_a_pipe_named_as_the_spec_is_not_read(tmp_path):
    os.mkfifo(tmp_path / "spec.yaml")
    command = [sys.executable, "-m", "perceptron_spec", "verify", tmp_path]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert run.returncode == 2
    assert "spec.yaml:1:1: error[not-a-file]" in run.stderr
