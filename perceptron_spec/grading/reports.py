"""A gradebook as text, CSV, JSON, and the results.json of Gradescope."""

import csv
import io
import json
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal, assert_never, get_args

from perceptron_spec.base.diagnostics import counted, printable
from perceptron_spec.base.numbers import Number, format_count
from perceptron_spec.grading.marks import Gradebook, Mark, MarkStatus, points_text, rounded, score_text

Format = Literal["text", "csv", "json", "gradescope"]


def report(style: Format, book: Gradebook) -> str:
    match style:
        case "text":
            reasons = reason_lines(book, "refuted", "invalid", "missing")
            blocks = [_aligned(_rows(book)), reasons, closing_lines(book)]
            return "\n".join("".join(f"{line}\n" for line in block) for block in blocks if block)
        case "csv":
            return _csv(book)
        case "json":
            return _json(_whole(book))
        case "gradescope":
            return _json(_gradescope(book))
        case _:
            assert_never(style)


def reason_lines(book: Gradebook, *statuses: MarkStatus) -> list[str]:
    return [
        printable(f"{student}: {name}: {score_text(mark.score, book.points[name])}: {mark.reason}")
        for student, name, mark in book.each(*statuses)
    ]


def closing_lines(book: Gradebook) -> list[str]:
    """What the teacher must see whatever the format."""
    lines = list(book.passed_over)
    for student, name, mark in book.each("undecided"):
        certain = f"{score_text(mark.proved, book.points[name])} proved so far"
        lines += [f"{student}: {name}: undecided: {certain}", *(f"  {found}" for found in mark.for_teacher)]
    counts = Counter(mark.status for marks in book.marks.values() for mark in marks.values())
    by_status = ", ".join(f"{counts[status]:,} {status}" for status in get_args(MarkStatus) if counts[status])
    lines.append(f"{counted(len(book.marks), 'student')}, {counted(len(book.points), 'exercise')}: {by_status}")
    return list(map(printable, lines))


def _rows(book: Gradebook) -> list[list[str]]:
    rows = [["student", *book.points, "total"]]
    for student, marks in book.marks.items():
        scores = [*(mark.score for mark in marks.values()), book.total(student)]
        rows.append([printable(student), *map(points_text, scores)])
    return rows


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else not unicodedata.combining(each) for each in text)


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join([row[0] + gaps[0], *(gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))]))
    return lines


def _csv(book: Gradebook) -> str:
    text = io.StringIO()
    for row in _rows(book):
        # Where the list separator is a semicolon or a tab, a bare one would start a cell.
        is_splittable = any(";" in cell or "\t" in cell for cell in row)
        writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL if is_splittable else csv.QUOTE_MINIMAL)
        writer.writerow(map(_inert, row))
    return text.getvalue()


def _inert(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if unicodedata.normalize("NFKC", cell).lstrip().startswith(("=", "+", "-", "@")) else cell


def _json(data: Mapping[str, object]) -> str:
    return json.dumps(data).replace("##[", r"##\u005b") + "\n"


def _number(points: Number | None) -> int | float | None:
    if points is None:
        return None
    shown = rounded(points)
    return shown.numerator if shown.denominator == 1 else float(shown)


def _whole(book: Gradebook) -> dict[str, object]:
    def of_mark(mark: Mark) -> dict[str, object]:
        return {
            "status": mark.status,
            "score": _number(mark.score),
            "proved": _number(mark.proved),
            "reason": mark.reason,
            "outputs": {output.name: output.status for output in mark.outputs},
            "diagnostics": [found.to_json() for found in (*mark.errors, *mark.for_teacher)],
        }

    students = [
        {
            "student": student,
            "total": _number(book.total(student)),
            "exercises": {name: of_mark(mark) for name, mark in marks.items()},
        }
        for student, marks in book.marks.items()
    ]
    points = {name: _number(points) for name, points in book.points.items()}
    return {"homework": book.name, "points": points, "students": students, "passed_over": book.passed_over}


def _gradescope(book: Gradebook) -> dict[str, object]:
    """Gradescope needs a number, so an undecided exercise has the points that are proved, and says so in its name."""
    (marks,) = book.marks.values()
    tests = [
        {
            "name": f"{name} (undecided)" if mark.score is None else name,
            "score": _number(mark.proved),
            "max_score": _number(book.points[name]),
            "status": "passed" if mark.status == "verified" else "failed",
            "output": "\n".join(map(printable, _feedback_lines(mark))),
        }
        for name, mark in marks.items()
    ]
    undecided = [name for name, mark in marks.items() if mark.score is None]
    flag = f"This score is not final. Undecided, and left for the teacher: {', '.join(undecided)}."
    return {
        "score": _number(sum(mark.proved for mark in marks.values())),
        "output": flag if undecided else "",
        **dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text"),
        "extra_data": {"undecided": undecided},
        "tests": tests,
    }


def _feedback_lines(mark: Mark) -> Iterator[str]:
    yield from map(str, mark.errors) if mark.errors else [f"{mark.status}: {mark.reason}"]
    for output in () if mark.status == "verified" else mark.outputs:
        if len(mark.outputs) > 1:
            yield f"{output.name}: {output.status}: {output.summary}"
        for index, row in enumerate(output.rows):
            yield f"  {row.inputs}: {row.fault}"
            yield from (f"    {text}" for text in row.sums if index == 0)
        if output.rows_unshown:
            yield f"  and {format_count(output.rows_unshown)} more"
