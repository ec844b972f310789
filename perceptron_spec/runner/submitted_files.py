"""The files that a submission's network is made from, and which of them it may not read.

The loader keeps a submission from the reference itself and within its folder. This holds a spec that was loaded
beforehand to the same rules, and keeps any submission from the reference's table and weights.
"""

import os
from collections.abc import Iterator, Sequence

from perceptron_spec.base.diagnostics import Location, Problem
from perceptron_spec.loader.load import placed
from perceptron_spec.loader.paths import Source
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.document import Entries, Scalar


def network_files(definition: Definition) -> tuple[str, ...]:
    """Every file that was read, but for a table that only the spec's own claims needed."""
    needed = {definition.path, *(os.path.normpath(shown) for shown, _ in _named_files(definition))}
    table = definition.claims.table
    return tuple(path for path in definition.files if path in needed or table is None or path != table.location.path)


def used_specs(definition: Definition) -> set[str]:
    """The one under `equals` is an answer, not a part."""
    used = {content.path for content in definition.attachments.values() if isinstance(content, Entries)}
    answers = (definition.attachments[node] for key, node in definition.document.pairs() if key.text == "equals")
    return used - {answer.path for answer in answers if isinstance(answer, Entries)}


def require_own_work(submission: Definition, answer_files: Sequence[str]) -> None:
    is_file = submission.path in submission.files
    folder = os.path.realpath(os.path.dirname(submission.path))
    for shown, location in [(submission.path, Location(submission.path))] * is_file + list(_named_files(submission)):
        with placed(location):
            source = Source.named(shown)
            if any(_is_same_file(source, answer) for answer in answer_files):
                problem = f"{shown} is part of the reference that this is checked against"
                raise Problem("reads-reference", problem, "a submission must build its own network")
            if is_file and os.path.lexists(shown) and not source.path.is_relative_to(folder):
                raise Problem("outside-root", f"'{shown}' lies outside the submission's folder", "move it inside")


def _named_files(definition: Definition) -> Iterator[tuple[str, Location]]:
    for node, content in definition.attachments.items():
        if isinstance(node, Scalar) and isinstance(content, Entries):
            yield content.path, node.location
        elif isinstance(node, Entries) and not isinstance(content, Entries):
            # Not normalised, since `link/..` is not the folder that holds the link.
            yield os.path.join(os.path.dirname(node.path), node.text("file").replace("\\", "/")), node.location


def _is_same_file(source: Source, other: str) -> bool:
    other_path = Source.named(other).path
    return os.path.exists(source.path) and os.path.exists(other_path) and os.path.samefile(source.path, other_path)
