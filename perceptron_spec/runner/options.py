"""How specs are checked."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from perceptron_spec.base.limits import DEFAULT_TIMEOUT
from perceptron_spec.base.numbers import Number, parse_number
from perceptron_spec.loader.load import LoadOptions, PathLike
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.definition import Definition
from perceptron_spec.provers.prover import Method

if TYPE_CHECKING:
    from perceptron_spec.runner.reference import Reference

Match = Literal["name", "position"]
UnlistedRows = Literal["skip"] | Number | None


class CheckOptions(NamedTuple):
    load: LoadOptions = LoadOptions()
    method: Method = "auto"
    timeout: float | None = DEFAULT_TIMEOUT
    against: "PathLike | Definition | Reference | None" = None
    """What each spec is held to, in place of its own claims."""
    match: Match = "name"
    unlisted_rows: UnlistedRows = None
    """In place of what the table itself says of the rows that it leaves out."""
    outputs: Sequence[str] | None = None
    """The columns of a reference table that are outputs."""
    ignore: Sequence[str] = ()
    """The headers of its columns to pass over."""

    def applied_to(self, claims: Claims) -> Claims:
        if claims.table is None or self.unlisted_rows is None:
            return claims
        return claims._replace(table=claims.table._replace(unlisted=self.unlisted_rows))


def unlisted_rows_of(value: object) -> UnlistedRows:
    """`skip`, a number or its text, as an option. Anything else is a ValueError."""
    if value is None:
        return None
    if value == "skip":
        return "skip"
    number = parse_number(str(value))
    if number is None:
        raise ValueError(f"unlisted rows cannot be {value!r}; write skip, or the number that every output is there")
    return number
