"""Where the shipped data lives, which files a spec may read, and writing a file whole."""

import os
import signal
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Problem, did_you_mean

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds schemas/ and specs/ inside the package; a checkout holds them beside it.
_DATA = _PACKAGE if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent
SCHEMA_FILE = _DATA / "schemas" / "spec.schema.json"
HOMEWORK_SCHEMA_FILE = SCHEMA_FILE.with_name("homework.schema.json")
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


def is_stream(path: str | Path) -> bool:
    """Whether the path is a pipe, a device or an open descriptor, which is written to and never replaced."""
    is_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return is_special or _descriptor(path) is not None


def _descriptor(path: str | Path) -> int | None:
    """The open descriptor behind /dev/stdout, /dev/fd/3 or the like. The shell may have opened it for appending."""
    folder, name = os.path.split(path)
    is_numbered = name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd")
    for descriptor in (int(name),) if is_numbered else (1, 2):
        with suppress(OSError):
            status = os.stat(path)
            if stat.S_ISREG(status.st_mode) and os.path.samestat(status, os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def written_whole(path: str | Path) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` only once the block has finished."""
    if is_stream(path):
        descriptor = _descriptor(path)
        with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    with _unwinding_on_signals():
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


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Let `finally` clauses run on SIGTERM. Only for a short block, since a Python handler must wait for a solver."""

    def end(number: int, _frame: object) -> None:
        raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [number for number in _ENDING_SIGNALS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, end)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)
