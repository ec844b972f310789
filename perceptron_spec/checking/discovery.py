"""The spec files that some paths stand for."""

import os
from collections.abc import Iterable
from typing import NamedTuple


class Found(NamedTuple):
    specs: list[str]
    passed_over: list[str]
    """Files under the folders that are not YAML."""


def find_specs(paths: Iterable[str]) -> Found:
    """A path that is not a folder counts as a spec whatever it is, so that it gets a result."""
    found = Found([], [])
    for path in paths:
        if not os.path.isdir(path):
            found.specs.append(path)
            continue
        for folder, folders, names in os.walk(path, onerror=lambda failure: found.specs.append(failure.filename)):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for name in sorted(name for name in names if not name.startswith(".")):
                is_spec = name.lower().endswith((".yaml", ".yml"))
                (found.specs if is_spec else found.passed_over).append(os.path.join(folder, name))
    return Found(list(dict.fromkeys(found.specs)), found.passed_over)
