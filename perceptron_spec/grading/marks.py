"""What grading gives. All of a mark but `for_teacher` may be shown to its student."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from perceptron_spec.base.diagnostics import Diagnostic
from perceptron_spec.base.numbers import Number, format_number, ratio
from perceptron_spec.model.result import EXIT_BUG, EXIT_CODES

MarkStatus = Literal["verified", "refuted", "invalid", "missing", "undecided"]


class WrongRow(NamedTuple):
    inputs: str
    fault: str
    sums: Sequence[str]


class OutputMark(NamedTuple):
    name: str
    status: Literal["verified", "refuted", "undecided"]
    summary: str
    rows: Sequence[WrongRow] = ()
    rows_unshown: int = 0


class Mark(NamedTuple):
    """Of one student, for one exercise."""

    status: MarkStatus
    reason: str
    proved: Number = 0
    """The points that are certain."""
    outputs: Sequence[OutputMark] = ()
    errors: Sequence[Diagnostic] = ()
    for_teacher: Sequence[Diagnostic] = ()
    """Why it is undecided."""

    @property
    def score(self) -> Number | None:
        """None if it is undecided."""
        return None if self.status == "undecided" else self.proved


class Gradebook(NamedTuple):
    name: str
    points: Mapping[str, Number]
    """What each exercise is worth."""
    marks: Mapping[str, Mapping[str, Mark]]
    """By student, and then by exercise."""
    passed_over: Sequence[str] = ()

    def total(self, student: str) -> Number | None:
        """None if any of the student's marks is undecided."""
        marks = self.marks[student].values()
        if any(mark.score is None for mark in marks):
            return None
        return ratio(*sum(mark.proved for mark in marks).as_integer_ratio())

    def each(self, *statuses: MarkStatus) -> list[tuple[str, str, Mark]]:
        """The marks with one of these statuses, each after its student and its exercise."""
        every = ((student, *pair) for student, marks in self.marks.items() for pair in marks.items())
        return [(student, exercise, mark) for student, exercise, mark in every if mark.status in statuses]

    @property
    def exit_code(self) -> int:
        """A wrong answer is no failure of the grading."""
        codes = {found.code for *_, mark in self.each("undecided") for found in mark.for_teacher}
        return EXIT_BUG if "internal-error" in codes else EXIT_CODES["undecided"] if self.each("undecided") else 0


def rounded(points: Number) -> Number:
    """To two decimals, unless four hold it exactly."""
    return points if (points * 10**4).denominator == 1 else round(Fraction(points), 2)


def points_text(points: Number | None) -> str:
    return "undecided" if points is None else format_number(rounded(points))


def score_text(score: Number | None, points: Number) -> str:
    return (
        f"undecided, out of {points_text(points)}"
        if score is None
        else f"{points_text(score)} of {points_text(points)}"
    )
