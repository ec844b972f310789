"""What an importer finds: a spec as plain data, which can be loaded as it is or written out."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import Diagnostic
from perceptron_spec.base.numbers import format_number
from perceptron_spec.loader.load import Converted, load_converted
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.document import Entries, Items, Node, Scalar
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.legal_names import cleaned_name
from perceptron_spec.tables.arrays import scaled_from_floats


class Imported(NamedTuple):
    path: str
    data: dict[str, Any]
    """As `to_yaml` takes it, except that a large matrix or bias is a numpy array."""
    lines: Mapping[str, int] = {}
    """The line of the source file that each key under `units` came from, and `.inputs` and `.outputs`."""
    warnings: Sequence[Diagnostic] = ()

    def converted(self) -> Converted:
        """With every location in the file that it came from."""
        tree, document = _Tree(self), Entries(self.path, 1, 1)
        for key, value in self.data.items():
            tree.add(document, key, value, self.lines.get(f".{key}", 1))
        return Converted(document, tree.attachments, self.warnings)

    def definition(self) -> Definition:
        return load_converted(self.converted(), self.path)


def heading(path: str) -> dict[str, Any]:
    """The first keys of the spec for a file."""
    file = PurePath(path)
    shown = file.name.encode(errors="replace").decode()
    return {"name": cleaned_name(file.stem), "description": f"Imported from {shown}."}


class _Tree:
    """Makes the nodes of a document, and keeps the arrays that would be in files."""

    def __init__(self, imported: Imported) -> None:
        self.path, self.lines = imported.path, imported.lines
        self.attachments: dict[Node, Scaled] = {}

    def add(self, entries: Entries, key: str, value: Any, line: int) -> None:
        entries.keys[key] = Scalar(key, '"', self.path, line, 1)
        entries.values[key] = self._node(value, line, key == "units" and "inputs" in entries.keys)

    def _node(self, value: Any, line: int, holds_units: bool = False) -> Node:
        if isinstance(value, dict):
            entries = Entries(self.path, line, 1)
            for key, item in value.items():
                self.add(entries, str(key), item, self.lines.get(key, line) if holds_units else line)
            return entries
        if isinstance(value, np.ndarray):
            reference = self._node({"file": PurePath(self.path).name}, line)
            self.attachments[reference] = scaled_from_floats(value)
            return reference
        if isinstance(value, list):
            return Items([self._node(item, line) for item in value], self.path, line, 1)
        return Scalar(value if isinstance(value, str) else format_number(value), '"', self.path, line, 1)
