"""The pytest plugin and the pre-commit hooks."""

import os
import re
import shlex
import subprocess
import sys

import pytest
import yaml

from tests.checking.helpers import BY_STATUS, save
from tests.command import pspec
from tests.needs import ROOT

HOOKS = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())


def run_pytest(*arguments):
    command = [sys.executable, "-m", "pytest", "-p", "perceptron_spec.pytest_plugin", "-q", *arguments]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def test_only_a_verified_spec_passes():
    for status, text in BY_STATUS.items():
        save(f"specs/{status}.yaml", text)
    save("specs/.hidden.yaml", "")
    run = run_pytest("--pspec", "specs", "--strict-markers")
    assert "3 failed, 1 passed" in run.stdout
    assert "x1=1 x2=1: y is 1, expected 0" in run.stdout
    assert "error[unknown-key]" in run.stdout
    assert "pytest_plugin.py" not in run.stdout


def test_other_runs_collect_and_import_nothing():
    save("refuted.yaml", BY_STATUS["refuted"])
    loaded = "{name for name in sys.modules if name.startswith(('perceptron_spec.', 'numpy', 'yaml', 'click'))}"
    save("test_light.py", f"import sys\ndef test(): assert {loaded} == {{'perceptron_spec.pytest_plugin'}}\n")
    run = run_pytest()
    assert (run.returncode, run.stdout.splitlines()[-1][:8]) == (0, "1 passed")


@pytest.mark.parametrize("hook", HOOKS, ids=lambda hook: hook["id"])
def test_a_hook_takes_specs_and_leaves_other_yaml(hook):
    program, *arguments = shlex.split(hook["entry"])
    assert program == "pspec"
    for text, code in (((ROOT / "specs/xor.yaml").read_text(), 0), (BY_STATUS["invalid"], 2)):
        path = save("specs/gate.yaml", text)
        assert re.search(hook["files"], path)
        assert pspec(*arguments, path).exit_code == code
    assert not re.search(hook["files"], ".github/workflows/specs.yml")
