"""Reading the keys under `budget`."""

from functools import partial
from typing import cast, get_args

from perceptron_spec.base import files
from perceptron_spec.base.diagnostics import SpecError, did_you_mean, error, quoted
from perceptron_spec.loader.entries import ACTIVATION_NAMES
from perceptron_spec.loader.fields import Fields
from perceptron_spec.loader.schema import activation_error
from perceptron_spec.model.budget import Allowlist, Budget, Limit, Measure
from perceptron_spec.model.document import Entries, Node, Scalar, items_of, text_of


def read_budgets(document: Entries, fields: Fields) -> tuple[Budget, ...]:
    """Errors are left in `fields`."""
    found = (fields.attempt(node, partial(_budget, key, node, fields)) for key, node in document.entries("budget"))
    return tuple(budget for budget in found if budget is not None)


def _budget(key: Scalar, node: Node, fields: Fields) -> Budget | None:
    """None for an unknown key, which the schema has reported."""
    if key.text == "activations":
        if not items_of(node):
            raise error("bad-value", "this allows no activation", "name one or more, as in [step]", node.location)
        return Allowlist("activations", tuple(map(_activation, _words(node))), key.location)
    if key.text == "uses":
        return Allowlist("uses", tuple(map(_library_name, _words(node))), key.location)
    if key.text == "weight":
        if (most := fields.number(node)) < 0:
            raise error("bad-value", f"'weight' cannot be {text_of(node)}", "write 0 or more", node.location)
        return Limit("weight", most, key.location)
    return Limit(cast(Measure, key.text), fields.count(node), key.location) if key.text in get_args(Measure) else None


def _words(node: Node) -> list[Scalar]:
    """Of a list, or of one string with commas."""
    return [Scalar(word.strip(), None, *item.location) for item in items_of(node) for word in text_of(item).split(",")]


def _activation(word: Scalar) -> str:
    if word.text not in ACTIVATION_NAMES:
        raise SpecError([activation_error(word, list(ACTIVATION_NAMES))])
    return word.text


def _library_name(word: Scalar) -> str:
    name, known = word.text.removesuffix(".yaml"), files.library_names()
    if name not in known:
        meant = files.LIBRARY_PREFIX + name.removeprefix(files.LIBRARY_PREFIX)
        otherwise = "write std/ names that `pspec list` shows, or [] to allow none"
        remedy = otherwise if name.lower() in ("", "none", "null", "~") else did_you_mean(meant, known, otherwise)
        raise error("bad-value", f"{quoted(word.text)} is not a spec of the library", remedy, word.location)
    return name
