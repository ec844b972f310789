"""Python data to the same tree that YAML gives."""

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Location, error
from perceptron_spec.base.numbers import format_number
from perceptron_spec.model.document import Entries, Items, Node, Scalar


def python_tree(data: object, path: str) -> Node:
    """A node's `path` is the chain of keys that leads to it, since Python data has no lines."""
    return _Converter().node(data, path, 0)


class _Converter:
    def __init__(self) -> None:
        self.size = 0

    def node(self, data: object, path: str, depth: int) -> Node:
        if not isinstance(data, Mapping | list | tuple | range | np.ndarray):
            text = _text(data, path)
            return Scalar(text, "|" if "\n" in text else '"', path, 1, 1)
        if isinstance(data, range):
            return self.node(repr(data), path, depth)
        if depth > limits.NESTING:
            raise limits.too_large("this", limits.NESTING, "levels of nesting", "flatten it").at(Location(path))
        self.size += data.size if isinstance(data, np.ndarray) else len(data)
        if self.size > limits.WEIGHTS:
            raise limits.too_large("this data", limits.WEIGHTS, "values").at(Location(path))
        if isinstance(data, np.ndarray):
            # As text, a float32 is its own shortest decimal; as a Python float it would be a float64's.
            return self.node((data.astype(str) if data.dtype.kind == "f" else data).tolist(), path, depth)
        if not isinstance(data, Mapping):
            items = [self.node(item, path, depth + 1) for item in data]
            for line, item in enumerate(items, 1):
                item.line = line
            return Items(items, path, 1, 1)
        entries = Entries(path, 1, 1)
        for key, value in data.items():
            name = _text(key, path)
            if name in entries.keys:
                raise error("duplicate-key", f"'{name}' is given twice", "remove or rename one", Location(path))
            entries.keys[name] = Scalar(name, '"', f"{path}.{name}", 1, 1)
            entries.values[name] = self.node(value, f"{path}.{name}", depth + 1)
        return entries


def _text(value: object, path: str) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, int | Fraction):
        return format_number(value)
    if isinstance(value, str | float | Decimal | np.number) or hasattr(value, "__fspath__"):
        return str(value)
    if value is None:
        raise error("empty-value", "this value is None", "give it a value, or remove it", Location(path))
    remedy = "use only text, numbers, lists and dicts"
    raise error("wrong-type", f"a {type(value).__name__} cannot stand in a spec", remedy, Location(path))
