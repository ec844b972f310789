"""One student's page of feedback. It is made from the marks alone, so it reads no file of the teacher's."""

from collections.abc import Iterator

from perceptron_spec.base.numbers import Number, format_count
from perceptron_spec.grading.marks import Gradebook, Mark, OutputMark, points_text, score_text
from perceptron_spec.render.markup import Html, row, table, tag
from perceptron_spec.render.report import page_html
from perceptron_spec.render.verdicts import badge, cut

_MOST_ERRORS = 25


def feedback_html(book: Gradebook, student: str) -> str:
    marks = book.marks[student]
    overview = (
        row([tag("a", name, href=f"#exercise-{number}"), _badge(mark), score_text(mark.score, book.points[name])])
        for number, (name, mark) in enumerate(marks.items(), 1)
    )
    body = [
        tag("p", "Total: ", tag("b", score_text(book.total(student), sum(book.points.values())))),
        table(["Exercise", "Verdict", "Points"], overview),
        *(_section(number, name, mark, book.points[name]) for number, (name, mark) in enumerate(marks.items(), 1)),
    ]
    return page_html(f"{book.name}: {student}", body)


def _badge(mark: Mark) -> Html:
    return tag("span.status.invalid", "– missing") if mark.status == "missing" else badge(mark.status)


def _section(number: int, name: str, mark: Mark, points: Number) -> Html:
    heading = tag("summary", _badge(mark), " ", tag("h2", f"{name}: {score_text(mark.score, points)}"))
    reason = "The file could not be checked." if mark.errors else cut(mark.reason)
    if mark.score is None and mark.proved:
        reason += f"; points proved so far: {points_text(mark.proved)}"
    parts = [tag("p", reason, id=f"exercise-{number}")]
    if mark.errors:
        errors = mark.errors[:_MOST_ERRORS]
        items = (
            tag("li.error", tag("code", tag("b", f"{each.path}:{each.line}")), f" {each.message}") for each in errors
        )
        parts.append(tag("ul", *items))
    for output in () if mark.status == "verified" else mark.outputs:
        if len(mark.outputs) > 1:
            parts.append(tag("p", badge(output.status), " ", tag("b", output.name), f": {cut(output.summary)}"))
        if output.rows:
            parts.append(tag("ul", *_wrong_rows(output)))
    return tag("details", heading, *parts, open="")


def _wrong_rows(output: OutputMark) -> Iterator[Html]:
    for index, (inputs, fault, sums) in enumerate(output.rows):
        lines = (tag("div", tag("code.quiet", cut(text))) for text in (sums[:1] if index else sums))
        yield tag("li.wrong", tag("code", tag("b", cut(inputs))), tag("div", cut(fault)), *lines)
    if output.rows_unshown:
        yield tag("li.quiet", f"and {format_count(output.rows_unshown)} more")
