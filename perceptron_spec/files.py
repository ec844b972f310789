"""Where the shipped data lives, which files a spec may read, and writing a file whole."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from perceptron_spec import limits
from perceptron_spec.diagnostics import Problem, did_you_mean

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds schemas/ and specs/ inside the package; a checkout holds them beside it.
_DATA = _PACKAGE if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent
SCHEMA_FILE = _DATA / "schemas" / "spec.schema.json"
LIBRARY = _DATA / "specs"
LIBRARY_PREFIX = "std/"


def library_names() -> list[str]:
    names = (path.relative_to(LIBRARY).with_suffix("").as_posix() for path in LIBRARY.rglob("*.yaml"))
    return [LIBRARY_PREFIX + name for name in sorted(names, key=lambda name: ("/" in name, name))]


def library_file(name: str) -> Path:
    """The shipped file that `std/NAME` stands for."""
    stem = name.removesuffix(".yaml")
    path = LIBRARY / f"{stem.removeprefix(LIBRARY_PREFIX)}.yaml"
    if not all(part.isidentifier() for part in stem.split("/")) or not os.path.isfile(path):
        remedy = did_you_mean(stem, library_names(), "`pspec list` shows them all")
        raise Problem("file-not-found", f"{name} is not in the library", remedy)
    return path


def default_root(folder: Path) -> Path:
    """The nearest folder at or above `folder` that holds `.git` or `pyproject.toml`, else `folder`."""
    for candidate in (folder, *folder.parents):
        if os.path.exists(candidate / ".git") or os.path.exists(candidate / "pyproject.toml"):
            return candidate
    return folder


def read_bytes(path: str | Path, limit: int = limits.DATA_BYTES, shown: str | None = None) -> bytes:
    """The bytes of a regular file. A pipe or a device is refused, since it may never end."""
    shown = shown or str(path)
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise Problem("not-a-file", f"{shown} is not a regular file", "name a file, not a folder, pipe or device")
        if status.st_size > limit:
            raise limits.too_large(shown, limit // 2**20, "MB", "split it")
        return Path(path).read_bytes()
    except FileNotFoundError:
        raise Problem("file-not-found", f"{shown} does not exist", "check the path") from None
    except OSError as failure:
        problem = f"{shown} cannot be read: {failure.strerror}"
        raise Problem("unreadable-file", problem, "check the path and its permissions") from None


def require_absent(path: str | Path) -> None:
    if os.path.lexists(path):
        raise Problem("file-exists", f"{path} already exists", "choose another name, or replace it with --force")


@contextmanager
def written_whole(path: str | Path) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` only once the block has finished."""
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as stream:  # /dev/stdout or a pipe, which cannot be replaced
            yield stream
        return
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with open(partial, "wb") as stream:
            yield stream
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    except OSError as failure:
        if failure.filename == str(partial):
            failure.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)
