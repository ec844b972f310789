"""A spec back to plain data and to YAML, with every number exact."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from perceptron_spec.base.diagnostics import error
from perceptron_spec.base.numbers import Number, format_number, normal_name, ratio
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.document import Entries, Items, Node, text_of
from perceptron_spec.model.exact import Scaled
from perceptron_spec.tables.write import table_to_text

_WIDTH = 120
_LONGEST_SIMPLE_KEY = 1000
# PyYAML's emitter takes over twice as long to choose a style, and escapes rare kanji and emoji inside quotes.
_PLAIN_ANYWHERE = re.compile(r"(?:[\w(~+.]|-(?=[\w.(]))(?:[\w ()~+.*/%&|^<>=!-]*[\w().])?")
_PLAIN_IN_BLOCK = re.compile(r"(?:[\w(~+.]|-(?=[\w.(]))(?:(?:[\w ()~+.*/%&|^<>=!,;'?\[\]-]|:(?=\S))*[\w().?!\]])?")
_UNPRINTABLE = re.compile(rf"{yaml.reader.Reader.NON_PRINTABLE.pattern}|[\r\x85\u2028\u2029\ufeff]")


def to_data(definition: Definition) -> dict[str, Any]:
    """The document as dicts, lists and text, with the params as they were set and every file written in place."""
    document, claims = definition.document, definition.claims
    data: dict[str, Any] = {"name": definition.name} | _Inliner(definition.attachments).data(document)
    if claims.params:
        data["params"] = {key: claims.params[normal_name(key) or key] for key in data["params"]}
    if isinstance(document.values.get("truth_table"), Entries) and claims.table is not None:
        data["truth_table"] = table_to_text(claims.table, definition.network.inputs, definition.network.outputs)
        if claims.table.unlisted != "error":
            data["unlisted_rows"] = claims.table.unlisted
    return data


class _Inliner:
    def __init__(self, attachments: Mapping[Node, Entries | Scaled]) -> None:
        self._attachments = attachments
        self._used: dict[Node, Any] = {}

    def data(self, node: Node) -> Any:
        attached = self._attachments.get(node)
        if isinstance(attached, Scaled):
            return _numbers(attached.numerators.tolist(), attached.denominator)
        if attached is not None and not (isinstance(node, Entries | Items) or text_of(node).startswith("std/")):
            if attached not in self._used:
                self._used[attached] = None
                self._used[attached] = self.data(attached)
            if self._used[attached] is None:
                raise error("use-cycle", "this spec uses itself", "use another file here", node.location)
            return self._used[attached]
        if isinstance(node, Entries):
            entries = attached or node
            return {name: self._bias(name, self.data(value)) for name, value in entries.values.items()}
        return [self.data(item) for item in node.items] if isinstance(node, Items) else text_of(node)

    @staticmethod
    def _bias(key: str, value: Any) -> Any:
        """A file may hold a bias as one row, one column or one number for all; written out, it is flat."""
        if key not in ("bias", "threshold") or not isinstance(value, list):
            return value
        flat = [number for item in value for number in (item if isinstance(item, list) else [item])]
        return flat[0] if len(flat) == 1 and not isinstance(flat[0], str) else flat


def _numbers(numerators: Any, denominator: int) -> Any:
    if isinstance(numerators, list):
        return [_numbers(item, denominator) for item in numerators]
    return ratio(numerators, denominator)


def to_yaml(data: Mapping[str, Any]) -> str:
    """Tidy YAML for dicts, lists, text and exact numbers: whatever fits on a line stands on one."""
    return "".join(f"{line}\n" for line in _Writer().block(data, 0))


class _Writer:
    def __init__(self) -> None:
        self._anchors: dict[int, str] = {}

    def block(self, data: Mapping[Any, Any], indent: int) -> Iterator[str]:
        for key, value in data.items():
            name = _scalar(key, _PLAIN_IN_BLOCK)
            if len(name) > _LONGEST_SIMPLE_KEY:
                yield f"{' ' * indent}? {name}"
                name = ""
            head = f"{' ' * indent}{name}:"
            if key == "use" and isinstance(value, Mapping):
                # A spec that is used many times is written once.
                is_new = id(value) not in self._anchors
                anchor = self._anchors.setdefault(id(value), f"used{len(self._anchors) + 1}")
                yield f"{head} {'&' if is_new else '*'}{anchor}"
                yield from self.block(value, indent + 2) if is_new else ()
            else:
                yield from self._entry(head, value, indent, spread=key in ("units", "expect", "let", "properties"))

    def _entry(self, head: str, value: Any, indent: int, spread: bool = False) -> Iterator[str]:
        inner = " " * (indent + 2)
        if not isinstance(value, Mapping | list | tuple):
            if _is_block_text(value):
                indentation = "2" if value.lstrip("\n")[0] in " \t" else ""
                yield f"{head} |{indentation}" + ("" if value.endswith("\n") else "-")
                yield from (inner + line if line else "" for line in value.removesuffix("\n").split("\n"))
            else:
                yield f"{head} {_scalar(value, _PLAIN_IN_BLOCK)}"
            return
        is_flat_list = not isinstance(value, Mapping) and not any(isinstance(v, Mapping | list | tuple) for v in value)
        line = None if spread and value else _flow(value, None if is_flat_list else _WIDTH - len(head))
        if line is not None and ('"' not in line or is_flat_list):
            yield f"{head} {line}"
        elif isinstance(value, Mapping):
            yield head
            yield from self.block(value, indent + 2)
        else:
            yield head
            for item in value:
                yield from self._entry(f"{inner}-", item, indent + 2)


def _is_block_text(value: Any) -> bool:
    if not isinstance(value, str) or "\n" not in value or value.endswith("\n\n"):
        return False
    return bool(value.strip()) and not _UNPRINTABLE.search(value)


def _flow(value: Any, room: int | None) -> str | None:
    """The value on one line, or None if that would be longer than `room`."""
    if not isinstance(value, Mapping | list | tuple):
        return _scalar(value, _PLAIN_ANYWHERE)
    if room is not None and (
        3 * len(value) > room or (isinstance(value, Mapping) and isinstance(value.get("use"), Mapping))
    ):
        return None if value else "{}" if isinstance(value, Mapping) else "[]"
    items = [_flow(item, room) for item in (value.values() if isinstance(value, Mapping) else value)]
    if None in items:
        return None
    if isinstance(value, Mapping):
        items = [f"{_scalar(key, _PLAIN_ANYWHERE)}: {item}" for key, item in zip(value, items, strict=True)]
    line = ("{%s}" if isinstance(value, Mapping) else "[%s]") % ", ".join(map(str, items))
    return line if room is None or len(line) < room or not value else None


def _scalar(value: Any, plain: re.Pattern[str]) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = format_number(value) if isinstance(value, Number) else str(value)
    if plain.fullmatch(text) and not text.startswith("..."):
        return text
    # A name taken from a file's may hold bytes that are not UTF-8, for which YAML has no escape.
    text = text.encode(errors="replace").decode()
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found.group()):04x}", json.dumps(text, ensure_ascii=False))
