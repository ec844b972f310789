"""Validation against the JSON schema, in pspec's own words.

jsonschema is slow, so it sees each distinct shape once: ten thousand units that differ only in their names and numbers
are one instance. An error in a shape is then reported at every node that has it.
"""

import json
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from jsonschema import Draft202012Validator, ValidationError

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Diagnostic, did_you_mean, quoted
from perceptron_spec.base.files import SCHEMA_FILE
from perceptron_spec.base.lookalikes import lookalike_remedy
from perceptron_spec.model.document import Entries, Items, Node, Scalar

_KEYED_BY_NAME = frozenset(
    ["units", "weights", "params", "connect", "outputs", "domain", "labels", "let", "expect", "columns", "exercises"]
)
_DEEPEST_MAPPING = 4
_INEXACT = frozenset(["sigmoid", "logistic", "tanh", "softmax", "softplus", "gelu", "elu", "silu", "swish"])
_OTHER_WORDS = {"linear": "identity", "none": "identity", "heaviside": "step", "threshold": "step", "sgn": "sign"}
_OTHER_KEYS = {
    word: key
    for key, words in {
        "from": "inputs input in x sources",
        "units": "layers neurons nodes perceptrons",
        "truth_table": "table data",
        "weights": "w ws weight w1 w2 w3",
        "threshold": "theta θ ϑ th t",
        "bias": "b w0 intercept",
        "activation": "f g φ phi act function transfer",
    }.items()
    for word in words.split()
}
"""What textbooks and other tools call them."""
_SCALAR_SHAPE = 0


class Violation(NamedTuple):
    diagnostic: Diagnostic
    spoils: tuple[str, ...]
    """The top-level key, and under `units` the entry, that can no longer be read. Empty if all still can."""


@cache
def _validator(schema_file: Path) -> Draft202012Validator:
    return Draft202012Validator(json.loads(schema_file.read_bytes()))


@lru_cache(maxsize=256)
def _failures(instance: str, schema_file: Path) -> list[ValidationError]:
    """Specs in one folder tend to have the same shape."""
    return list(islice(_validator(schema_file).iter_errors(json.loads(instance)), limits.ERRORS))


def violations(root: Node, schema_file: Path = SCHEMA_FILE, root_name: str = "the spec") -> Iterator[Violation]:
    shapes = _Shapes()
    root_shape = shapes.of(root, "", 0)
    for failure in _failures(json.dumps(shapes.instances[root_shape]), schema_file):
        if failure.validator == "anyOf" and not isinstance(failure.instance, dict):
            continue
        for keys, node in shapes.nodes_at(root, root_shape, list(failure.absolute_path), ()):
            spoils = keys[: 2 if keys[:1] == ("units",) else 1] or ("",)
            for diagnostic in _explained(failure, node, keys, root_name):
                is_harmless = diagnostic.code in ("unknown-key", "unknown-activation", "inexact-activation")
                yield Violation(diagnostic, () if is_harmless and failure.validator != "anyOf" else spoils)


class _Shapes:
    """Numbers each distinct shape, and holds the JSON instance that stands for it."""

    def __init__(self) -> None:
        self.instances: list[Any] = [""]
        self._shapes: list[tuple[Any, ...]] = [("text", "")]
        self._numbers = {self._shapes[0]: _SCALAR_SHAPE}
        self._of_node: dict[Node, int] = {}

    def of(self, node: Node, key: str | None, depth: int) -> int:
        """`key` is the keyword that the node stands under; None in a list or under a user's name."""
        if isinstance(node, Scalar):
            if key not in ("activation", "header", "match"):
                return _SCALAR_SHAPE
            return self._number(("text", node.text.lower() if key == "header" else node.text))
        if isinstance(node, Items):
            if node not in self._of_node:
                inner = (self.of(item, "row", depth + 1) for item in node.items if type(item) is not Scalar)
                has_scalar = Scalar in map(type, node.items)
                self._of_node[node] = self._number(("list", *sorted({*inner, *[_SCALAR_SHAPE] * has_scalar})))
            return self._of_node[node]
        assert isinstance(node, Entries)
        if key in ("use", "equals"):
            return _SCALAR_SHAPE  # A spec written in place is validated when it is loaded.
        if depth > _DEEPEST_MAPPING:
            return self._number(("keys",))
        if key in _KEYED_BY_NAME or key == "row":
            return self._number(("names", *sorted({self.of(value, None, depth + 1) for value in node.values.values()})))
        return self._number(("keys", *[(name, self.of(value, name, depth + 1)) for name, value in node.values.items()]))

    def _number(self, shape: tuple[Any, ...]) -> int:
        number = self._numbers.get(shape)
        if number is None:
            number = self._numbers[shape] = len(self._shapes)
            self._shapes.append(shape)
            kind, *parts = shape
            if kind == "text":
                self.instances.append(parts[0])
            elif kind == "list":
                self.instances.append([self.instances[part] for part in parts])
            else:
                pairs = parts if kind == "keys" else [(str(part), part) for part in parts]
                self.instances.append({name: self.instances[part] for name, part in pairs})
        return number

    def nodes_at(
        self, node: Node, shape: int, path: list[Any], keys: tuple[str, ...]
    ) -> Iterator[tuple[tuple[str, ...], Node]]:
        """Every node that a path into the instance stands for, with the keys that lead to it."""
        if not path:
            yield keys, node
            return
        kind, *parts = self._shapes[shape]
        depth = len(keys) + 1
        if isinstance(node, Items):
            inner = parts[path[0]]
            children = [("", item) for item in dict.fromkeys(node.items) if self.of(item, "row", depth) == inner]
        else:
            assert isinstance(node, Entries)
            inner = dict(parts)[path[0]] if kind == "keys" else int(path[0])
            named = node.values.items() if kind == "names" else [(path[0], node.values[path[0]])]
            children = [
                (name, child) for name, child in named if kind == "keys" or self.of(child, None, depth) == inner
            ]
        for name, child in children:
            yield from self.nodes_at(child, inner, path[1:], (*keys, name))


def _explained(failure: ValidationError, node: Node, keys: tuple[str, ...], root_name: str) -> Iterator[Diagnostic]:
    schema: Any = failure.schema
    wanted: Any = failure.validator_value
    named = next((quoted(key) for key in reversed(keys) if key), root_name)
    subject = f"an item of {named}" if keys and not keys[-1] else named
    schema_path = list(failure.absolute_schema_path)
    if isinstance(node, Entries) and "propertyNames" in schema_path:
        first, second = schema_path[schema_path.index("propertyNames") - 1], str(failure.instance)
        remedy = "give one of the two" + (": the bias is minus the threshold" if first == "bias" else "")
        yield Diagnostic(
            "conflicting-keys", f"'{second}' cannot stand beside '{first}'", remedy, node.keys[second].location
        )
    elif isinstance(node, Entries) and failure.validator == "additionalProperties":
        yield from _unknown_keys(node, schema["properties"], subject)
    elif isinstance(node, Entries) and failure.validator == "required":
        for name in wanted:
            if name not in node.keys:
                remedy = f"add it. {schema['properties'][name]['description'].rstrip('.')}"
                yield Diagnostic("missing-key", f"{subject} has no '{name}'", remedy, node.location)
    elif isinstance(node, Entries) and failure.validator == "dependentRequired":
        for name, (needed,) in wanted.items():
            if name in node.keys and needed not in node.keys:
                yield Diagnostic(
                    "missing-key", f"'{name}' needs '{needed}' beside it", "add it", node.keys[name].location
                )
    elif failure.validator == "minProperties":
        yield Diagnostic("missing-key", f"{subject} is empty", "add one or more", node.location)
    elif isinstance(node, Entries) and failure.validator == "anyOf":
        # Where the weights are there under another name, that is the one error.
        misnamed = [found for found in _unknown_keys(node, schema["properties"], subject) if "'weights" in found.remedy]
        remedy = "give it weights, weights_by_input, weights_by_unit, argmax or use"
        yield from misnamed or [
            Diagnostic("missing-key", f"{subject} does not say what it computes", remedy, node.location)
        ]
    elif isinstance(node, Scalar) and failure.validator == "enum" and keys[-1:] == ("activation",):
        yield activation_error(node, wanted)
    else:
        found = quoted(node.text) if isinstance(node, Scalar) else "a list" if isinstance(node, Items) else "a mapping"
        description = schema["description"].rstrip(".")
        remedy = f"it must be: {description[0].lower()}{description[1:]}"
        if len(keys) == 2 and keys[0] == "units" and keys[1] in _keys_of("entry"):
            remedy = f"if it belongs to the unit above, indent it further than that unit's name; if not, {remedy}"
        elif len(keys) == 2 and keys[0] == "units" and keys[1] in _keys_of("spec"):
            remedy = "it is a key of the spec, so remove its indent"
        elif isinstance(node, Scalar):
            remedy = lookalike_remedy(node.text, only_punctuation=True) or remedy
        yield Diagnostic("wrong-type", f"{subject} cannot be {found}", remedy, node.location)


def _keys_of(level: Literal["spec", "entry"]) -> Collection[str]:
    schema: Any = _validator(SCHEMA_FILE).schema
    keys: Collection[str] = (schema if level == "spec" else schema["$defs"]["entry"])["properties"]
    return keys


def _unknown_keys(node: Entries, known: Collection[str], subject: str) -> Iterator[Diagnostic]:
    for name, key in node.keys.items():
        if name in known:
            continue
        other = _OTHER_KEYS.get(name.casefold(), "")
        remedy = did_you_mean(other if other in known else name, known)
        if "units" in known and name in _keys_of("entry"):
            remedy = "it is a key of a unit, so indent it further than that unit's name"
        elif "weights" in known and name in _keys_of("spec") and other not in known:
            remedy = "it is a key of the spec, so remove its indent"
        remedy = lookalike_remedy(name) or remedy
        yield Diagnostic("unknown-key", f"{quoted(name)} is not a key of {subject}", remedy, key.location)


def activation_error(node: Scalar, known: list[str]) -> Diagnostic:
    word = node.text.lower()
    if word in _INEXACT:
        problem = f"'{node.text}' has no exact value, so nothing could be proved of it"
        remedy = "for a class, use identity and argmax" if word == "softmax" else "use step, sign or relu"
        return Diagnostic("inexact-activation", problem, remedy, node.location)
    remedy = did_you_mean(_OTHER_WORDS.get(word, word), known)
    return Diagnostic("unknown-activation", f"{quoted(node.text)} is not an activation", remedy, node.location)
