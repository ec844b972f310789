"""Going through the `units` of a loaded spec again, with each repeated entry unrolled."""

from collections.abc import Callable
from typing import TypeVar

from perceptron_spec.expr.loops import Steps
from perceptron_spec.expr.parse import parse_clauses
from perceptron_spec.loader.fields import Fields
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.document import Entries

Copy = TypeVar("Copy")


def entry_copies(
    definition: Definition, is_wanted: Callable[[Entries], bool], read: Callable[[Entries, Fields], Copy]
) -> dict[str, list[Copy]]:
    """By each wanted entry's key, what `read` gives for each copy of it, with that copy's loop variables bound."""
    fields = Fields(Steps(), [])
    fields.names.update({**definition.network.names.scope, **definition.claims.params})
    copies = {}
    for key, entry in definition.document.entries("units"):
        if isinstance(entry, Entries) and is_wanted(entry):
            passes = fields.binder.loop(parse_clauses(entry.text("for"))) if "for" in entry.values else [None]
            copies[key.text] = [read(entry, fields) for _ in passes]
    return copies
