"""The choices that a spec or the command line makes about how a table is read."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from perceptron_spec.base.numbers import Number


class TableOptions(NamedTuple):
    columns: Mapping[str, Sequence[str]] = {}
    """A signal's header, or a header for each of its elements."""
    ignore: Sequence[str] = ()
    encoding: str | None = None
    unlisted: Literal["skip"] | Number | None = None
    """None leaves it to the format: every row is required, except in a PLA."""
    allow_conflicts: bool = False
    """Rows may disagree, as labelled data does."""
