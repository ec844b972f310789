"""What verifying a spec gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Diagnostic, Location
from perceptron_spec.base.numbers import Number, format_number
from perceptron_spec.model.ports import Grid, PortValue, format_row

Status = Literal["verified", "refuted", "invalid", "undecided", "linted"]
"""`linted` is what only lint gives in place of `verified`, since it checks no claim."""

EXIT_CODES = {"verified": 0, "refuted": 1, "invalid": 2, "undecided": 3, "linted": 0}
EXIT_BUG = 70


class Remark(NamedTuple):
    text: str
    location: Location


class Change(NamedTuple):
    name: str
    listed: Number
    value: Number


class Counterexample(NamedTuple):
    """One input on which a claim is false, confirmed by the reference evaluator."""

    inputs: dict[str, PortValue]
    expected: dict[str, PortValue]
    """What the table or `expect` wants of each wrong output. Empty where only a property fails."""
    actual: dict[str, PortValue]
    row: tuple[Number, ...]
    """The flat inputs."""
    failures: tuple[Remark, ...]
    """What is wrong, each with the location of the claim that it breaks."""
    sums: tuple[Remark, ...] = ()
    """The sums behind the wrong values, each with the location of its unit."""
    outputs: tuple[Number, ...] = ()
    """The flat outputs."""
    table_line: int | None = None
    """Under `robust`, the line of the row whose neighbourhood this is in."""
    table_row: int | None = None
    """Its index among the rows, once any with `-` are spelled out."""
    changes: tuple[Change, ...] = ()
    """The inputs that differ from that row."""
    grids: Mapping[str, Grid] = {}
    """The inputs that are two-dimensional buses, row by row."""
    has_more_sums: bool = False
    """Whether more units lie behind the wrong values than `sums` holds."""

    @property
    def inputs_text(self) -> str:
        return format_row({**self.inputs, **self.grids})

    def to_json(self) -> dict[str, object]:
        found: dict[str, object] = {key: json_value(getattr(self, key)) for key in ("inputs", "expected", "actual")}
        for key in ("failures", "sums"):
            found[key] = [{"text": text, **location._asdict()} for text, location in getattr(self, key)]
        if self.table_line is not None:
            found |= {"table_line": self.table_line, "changes": json_value([each._asdict() for each in self.changes])}
        return found


@dataclass(frozen=True, repr=False)
class Result:
    path: str
    name: str
    status: Status
    summary: str
    """The verdict in one line: what was checked, or what went wrong."""
    method: str | None = None
    """The prover that decided."""
    rows_checked: int | None = 0
    """None where a proof covers the inputs that `assume` or a table selects, without counting them."""
    rows_total: int | None = None
    """None with a real input."""
    rows_wrong: int | None = None
    """None where the method does not count them."""
    units: int | None = None
    depth: int | None = None
    seconds: float = 0.0
    counterexamples: list[Counterexample] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    files: tuple[str, ...] = ()
    rows_undecided: int | None = None
    """Under `robust`, how many of the rows checked are neither proved nor wrong."""

    @classmethod
    def stopped(cls, path: str, name: str, status: Status, diagnostics: list[Diagnostic]) -> "Result":
        """A result that consists of its diagnostics."""
        summary = diagnostics[0].problem if len(diagnostics) == 1 else f"{len(diagnostics)} errors"
        return cls(path, name, status, summary, diagnostics=diagnostics)

    @property
    def ok(self) -> bool:
        return self.status == "verified"

    def __bool__(self) -> bool:
        return self.ok

    @property
    def exit_code(self) -> int:
        is_bug = any(diagnostic.code == "internal-error" for diagnostic in self.diagnostics)
        return EXIT_BUG if is_bug else EXIT_CODES[self.status]

    @property
    def location(self) -> Location | None:
        """The first claim that fails, or the first error."""
        if self.counterexamples:
            return self.counterexamples[0].failures[0].location
        return next((found.location for found in self.diagnostics if found.severity == "error"), None)

    def to_json(self) -> dict[str, object]:
        keys = ("path", "name", "status", "summary", "method", "rows_checked", "rows_total", "rows_wrong")
        return {
            **{key: json_value(getattr(self, key)) for key in (*keys, "rows_undecided", "units", "depth")},
            "seconds": round(self.seconds, 6),
            "counterexamples": [counterexample.to_json() for counterexample in self.counterexamples],
            "diagnostics": [diagnostic.to_json() for diagnostic in self.diagnostics],
            "files": list(self.files),
        }

    def __repr__(self) -> str:
        first = f"; first at {self.counterexamples[0].inputs_text}" if self.counterexamples else ""
        return f"<Result {self.name}: {self.status}: {self.summary}{first}>"


def json_value(value: Any) -> Any:
    """Values as JSON holds them: a number that is not whole, or is too long for common parsers, as a string."""
    if isinstance(value, dict):
        return {key: json_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return [json_value(item) for item in value]
    if not isinstance(value, Number):
        return value
    is_plain = value.denominator == 1 and value.numerator.bit_length() <= limits.NUMBER_BITS + 1
    return value.numerator if is_plain else format_number(value)
