"""The text of a line in a file, to show beside a message about it."""

import os
from itertools import islice

from perceptron_spec.base import files
from perceptron_spec.base.diagnostics import Location, Problem
from perceptron_spec.base.file_kinds import is_npz

_LONGEST = 100


def source_line(location: Location) -> str:
    """Read when it is shown, as a traceback's lines are. Empty if the spec had no file, or the file is not UTF-8."""
    if is_npz(location.path):
        return f"row {location.line}"
    path: str | os.PathLike[str] = location.path
    try:
        if location.path.startswith(files.LIBRARY_PREFIX) and not os.path.lexists(path):
            path = files.library_file(location.path)
        if not os.path.isfile(path):
            return ""
        with open(path, encoding="utf-8-sig") as stream:
            line = next(islice(stream, location.line - 1, None), "").strip()
    except (OSError, ValueError, Problem):
        return ""
    shown = line if len(line) <= _LONGEST else line[: _LONGEST - 3] + "..."
    return "".join(character if character.isprintable() else " " for character in shown)
