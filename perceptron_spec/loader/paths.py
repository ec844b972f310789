"""Which file a name in a spec stands for, and whether the spec may read it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from perceptron_spec.base import files
from perceptron_spec.base.diagnostics import Problem, quoted


class Source(NamedTuple):
    """A file, or text that stands in a folder as a file would."""

    shown: str
    path: Path
    """Absolute, with links resolved."""
    root: Path
    """What it names must lie under this folder."""
    is_submission: bool = False

    @classmethod
    def named(cls, name: str | os.PathLike[str], root: str | os.PathLike[str] | None = None) -> "Source":
        """A path or `std/NAME` that the user gave. A file that exists at that path comes first."""
        shown = os.fspath(name)
        if shown.startswith(files.LIBRARY_PREFIX) and not os.path.lexists(shown):
            return cls(shown, files.library_file(shown), files.LIBRARY)
        path = _resolved(shown)
        return cls(shown, path, files.default_root(path.parent) if root is None else _resolved(root))

    @classmethod
    def submitted(cls, name: str | os.PathLike[str]) -> "Source":
        """A file that is held to another's claims. Neither it nor what it names may lie outside its folder."""
        source = cls.named(name)
        if not os.path.lexists(name):
            return source
        folder = _resolved(os.path.dirname(source.shown))
        return cls(source.shown, source.path, folder, is_submission=True)._checked(source.shown)

    @classmethod
    def of_text(cls, shown: str, root: str | os.PathLike[str] | None = None) -> "Source":
        """Text with no file. It stands in `root` if one is given, and otherwise in the working folder."""
        folder = _resolved(os.curdir if root is None else root)
        return cls(shown, folder / os.path.basename(shown), files.default_root(folder) if root is None else folder)

    def neighbour(self, name: str) -> "Source":
        """The file that `name` stands for when it is written in this one."""
        if name.startswith(files.LIBRARY_PREFIX):
            return Source(name, files.library_file(name), files.LIBRARY)
        relative = name.replace("\\", "/")
        shown = os.path.normpath(os.path.join(os.path.dirname(self.shown), relative))
        path = _resolved(self.path.parent / relative)
        # Beyond a link, the name as written may lead to another file than the one that is read.
        if os.path.exists(self.shown) and _resolved(shown) != path:
            shown = str(path)
        return self._replace(shown=shown, path=path)._checked(name)

    def used(self, name: str) -> "Source":
        """As `neighbour`, for a spec. Where there is no such file, what was meant is often plain."""
        source = self.neighbour(name)
        if os.path.lexists(source.path):
            return source
        meant = [name + suffix for suffix in (".yaml", ".yml") if os.path.lexists(f"{source.path}{suffix}")]
        shipped = files.LIBRARY_PREFIX + re.sub("[ -]", "_", Path(name).stem.lower())
        if shipped in files.library_names():
            meant.append(shipped)
        if meant:
            remedy = "write " + " or ".join(f"'use: {each}'" for each in meant)
            raise Problem("file-not-found", f"{source.shown} does not exist", remedy)
        return source

    def _checked(self, name: str) -> "Source":
        if self.path.is_relative_to(self.root):
            return self
        if self.is_submission:
            raise Problem("outside-root", f"{quoted(name)} lies outside the submission's folder", "move it inside")
        remedy = "move it inside, or choose another root with --root DIR (root= in Python)"
        raise Problem("outside-root", f"{quoted(name)} lies outside this spec's root, {self.root}", remedy)


def _resolved(path: str | os.PathLike[str]) -> Path:
    try:
        return Path(os.path.realpath(path))
    except ValueError:
        raise Problem("file-not-found", f"{quoted(os.fspath(path))} is not a path", "check the path") from None
