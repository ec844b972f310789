"""What some tests need beyond the project. Without it they skip, except in CI, where they fail."""

import os
import shutil
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared(relative):
    path = SHARED / relative
    if not path.exists():
        unavailable(f"needs ../shared/{relative}")
    return path


def tool(*names):
    """The path of the first of these programs that is installed."""
    return next(filter(None, map(shutil.which, names)), None) or unavailable(f"needs {names[0]} on the PATH")


def module(name):
    try:
        return import_module(name)
    except ImportError:
        return unavailable(f"needs the package {name.partition('.')[0]}")
