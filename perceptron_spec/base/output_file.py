"""The file that a command writes, and what it may replace."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.base.file_kinds import FileKind, kind_of
from perceptron_spec.base.files import is_stream, written_whole

_OR_FORCE = "choose another name, or replace it with --force (force=True in Python)"


class OutputFile:
    """Make one before the work begins, so that a refusal costs nothing and does not depend on how the work ends.

    Without `force`, only a file of the kind `replaces` is replaced, and only if it was not read. Specs are edited by
    hand, so for them `replaces` is None. There `force` is routine, and so it does not extend to the files read.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None,
        replaces: FileKind | None,
        force: bool = False,
        reads: Iterable[str] = (),
    ) -> None:
        self.path = "-" if path is None else os.fspath(path)
        self.is_saved = self.path != "-" and not is_stream(self.path)
        self._replaces, self._force = replaces, force
        self.protect(reads)
        if self.is_saved:
            self._require_writable()
            if not force and os.path.lexists(self.path):
                self._require_replaceable()

    def protect(self, reads: Iterable[str]) -> None:
        """Raise a Problem if the output is one of these files. `-` is standard input."""
        if not self.is_saved or (self._force and self._replaces):
            return
        if any(_is_same_file(self.path, read) for read in reads):
            remedy = _OR_FORCE if self._replaces else "choose another name for the output"
            raise Problem("file-exists", f"{self.path} is one of the files being read", remedy)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        if self.path == "-":
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        else:
            with written_whole(self.path) as stream:
                yield stream

    def write(self, data: bytes) -> None:
        with self.open() as stream:
            stream.write(data)

    def _require_writable(self) -> None:
        if os.path.isdir(self.path):
            raise Problem("not-a-file", f"{self.path} is a folder", "name a file in it")
        try:
            tempfile.TemporaryFile(dir=os.path.dirname(os.path.realpath(self.path))).close()
        except OSError as failure:
            failure.filename = self.path
            raise

    def _require_replaceable(self) -> None:
        if self._replaces is None:
            raise Problem("file-exists", f"{self.path} already exists", _OR_FORCE)
        # An empty file, such as mktemp makes, has nothing to lose.
        if os.path.isfile(self.path) and os.path.getsize(self.path) and (kind := kind_of(self.path)) != self._replaces:
            problem = f"{self.path} already exists, and is {kind.value}, not {self._replaces.value}"
            raise Problem("file-exists", problem, _OR_FORCE)


def _is_same_file(path: str, read: str) -> bool:
    with suppress(OSError, ValueError):
        return os.path.samestat(os.stat(path), os.fstat(0) if read == "-" else os.stat(read))
    return False
