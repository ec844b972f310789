"""What a search has found so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from perceptron_spec.numbers import Number

Row = tuple[Number, ...]
Method = Literal["auto", "enumerate", "sat"]


@dataclass
class Finding:
    """The inputs on which one formula is true."""

    rows: list[Row] = field(default_factory=list)
    """A few of them, each confirmed by the reference evaluator."""
    count: int = 0
    """How many there are among the rows that were enumerated."""
    is_ruled_out: bool = False
    """Whether it is proved that there are none."""

    @property
    def is_decided(self) -> bool:
        return self.is_ruled_out or bool(self.rows)


@dataclass
class Findings:
    each: list[Finding]
    rows_total: int
    method: Literal["enumerate", "sat"] = "enumerate"
    rows_enumerated: int = 0
    tally: int = 0
    """Among the rows that were enumerated, how many the tallied formula is true on."""
    obstacle: tuple[str, str, str] | None = None
    """Why some formula is undecided: a code, the reason and a remedy."""

    @property
    def is_decided(self) -> bool:
        return all(finding.is_decided for finding in self.each)

    @property
    def is_counted(self) -> bool:
        """Whether every row was enumerated, so that the counts are whole."""
        return self.rows_enumerated == self.rows_total


@dataclass
class Block:
    """What enumerating some of the rows gave."""

    rows: int
    tally: int
    counts: Sequence[int]
    examples: Sequence[Sequence[Row]]
