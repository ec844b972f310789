"""The pytest plugin and the pre-commit hooks."""

import os
import re
import shlex
import subprocess
import sys
import tomllib

import pytest
import yaml

from tests.command import pspec
from tests.needs import ROOT
from tests.runner.helpers import BY_STATUS, save

HOOKS = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())


def run_pytest(*arguments, first=()):
    command = [sys.executable, "-m", "pytest", *first, "-p", "perceptron_spec.pytest_plugin", "-q", *arguments]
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


OTHER_PLUGIN = """
def pytest_addoption(parser):
    parser.getgroup("reporting").addoption("--pspec", action="store_true", dest="pspec")

def pytest_collection_modifyitems(items):
    print("described:", [(item.obj.__doc__, item.parent.obj.__doc__) for item in items])
"""


@pytest.mark.parametrize("order", [("ours", "theirs"), ("theirs", "ours")])
def test_a_wrong_spec_fails_beside_pytest_pspec(order):
    """The stand-in has that package's entry point and flag, and asks of each item what it asks."""
    ours = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]["pytest11"]
    for name, points in (("ours", ours), ("theirs", {"pspec": "other_plugin"})):
        save(f"{name}/{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
        lines = [f"{key} = {module}\n" for key, module in points.items()]
        save(f"{name}/{name}-1.dist-info/entry_points.txt", "".join(["[pytest11]\n", *lines]))
    save("theirs/other_plugin.py", OTHER_PLUGIN)
    save("project/refuted.yaml", BY_STATUS["refuted"])
    save("project/test_other.py", "def test(): pass\n")
    program = (
        "import importlib.metadata as m, pytest, sys\n"
        f"sys.path += {order}\n"
        f"found = list(m.distributions(path={order}))\n"
        "m.distributions = lambda: found\n"
        "sys.exit(pytest.main())"
    )
    for flags, tally in (["--pspec"], "1 failed, 1 passed"), ([], "1 passed"):
        run = subprocess.run([sys.executable, "-c", program, "-q", *flags, "project"], capture_output=True, text=True)
        assert "described:" in run.stdout
        assert run.stdout.splitlines()[-1].startswith(tally)


def test_pytest_6_runs_other_tests_and_refuses_specs():
    """The stand-in takes away the names that came with pytest 7."""
    save(
        "as_6.py", "import pytest\npytest.__version__ = '6.2.5'\ndel pytest.Parser, pytest.Config, pytest.ExceptionInfo"
    )
    save("test_other.py", "def test(): pass\n")
    assert "1 passed" in run_pytest(first=["-p", "as_6"]).stdout
    run = run_pytest("--pspec", first=["-p", "as_6"])
    assert (run.returncode, "needs pytest 7" in run.stderr) == (pytest.ExitCode.USAGE_ERROR, True)


@pytest.mark.skipif(sys.platform == "win32", reason="no file can have this name")
def test_a_file_name_starts_no_line_of_pytest():
    save("a\nforged.yaml", BY_STATUS["refuted"])
    run = run_pytest("--pspec", "-vv")
    assert "1 failed" in run.stdout
    assert "\nforged" not in run.stdout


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
