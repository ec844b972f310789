"""The spec files that some paths stand for."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from perceptron_spec.base.file_kinds import is_spec_name


class Found(NamedTuple):
    specs: list[str]
    passed_over: list[str]
    """What else lies under the folders: files that are not YAML, and links to folders, which are not followed."""


def find_specs(paths: Iterable[str | os.PathLike[str]], leaving_out: Iterable[str] = ()) -> Found:
    """A path that is not a folder counts as a spec whatever it is, so that it gets a result."""
    specs: list[str] = []
    others: list[str] = []
    for path in (os.fspath(given) for given in paths):
        if os.path.isdir(path):
            _walk(path, specs, others)
        else:
            specs.append(path)
    seen = set(map(_identity, leaving_out))
    return Found(_unseen(specs, seen), _unseen(others, seen))


def _walk(top: str, specs: list[str], others: list[str]) -> None:
    # A stack, since folders can nest deeper than Python recurses.
    folders = [top]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(folder) as listed:
                entries = sorted((entry for entry in listed if not entry.name.startswith(".")), key=lambda e: e.name)
        except OSError:
            specs.append(folder)
            continue
        folders += [entry.path for entry in reversed(entries) if entry.is_dir(follow_symlinks=False)]
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                (specs if is_spec_name(entry.name) else others).append(entry.path)


def _identity(path: str) -> tuple[str, str]:
    """The same for every way to spell one entry of a folder. A link to a file is an entry of its own."""
    folder, name = os.path.split(path)
    return os.path.realpath(folder), name


def _unseen(paths: list[str], seen: set[tuple[str, str]]) -> list[str]:
    kept = []
    for path in paths:
        if (identity := _identity(path)) not in seen:
            seen.add(identity)
            kept.append(path)
    return kept
