import os
from pathlib import Path
from typing import get_args

import click

from perceptron_spec.base.diagnostics import printable
from perceptron_spec.base.file_kinds import FileKind, kind_of
from perceptron_spec.base.limits import GRADING_TIMEOUT
from perceptron_spec.base.output_file import OutputFile
from perceptron_spec.cli.check_options import timeout_option
from perceptron_spec.cli.options import force_option, progress_bar
from perceptron_spec.grading import reports
from perceptron_spec.grading.grader import grade_roll
from perceptron_spec.grading.homework import load_homework
from perceptron_spec.grading.students import Roll, find_students

_BY_SUFFIX: dict[str, reports.Format] = {".csv": "csv", ".json": "json"}


@click.command("grade")
@click.argument("path", metavar="HOMEWORK")
@click.argument("folder", metavar="CLASS")
@click.option(
    "--format",
    "style",
    type=click.Choice(get_args(reports.Format)),
    help="The form of the marks.  [default: by the suffix of -o, or text]",
)
@click.option("-o", "--output", metavar="FILE", help="Write the marks here.")
@click.option("--feedback", type=click.Path(file_okay=False), metavar="DIR", help="Write each student's page here.")
@force_option
@timeout_option("For each file, and again for the outputs of a wrong one.", GRADING_TIMEOUT)
@click.option(
    "--jobs", "-j", type=click.IntRange(1), metavar="N", help="Mark this many files at once.  [default: one a core]"
)
@click.option(
    "--root", type=click.Path(exists=True, file_okay=False), help="The folder under which a reference may read files."
)
def command(
    path: str,
    folder: str,
    style: reports.Format | None,
    output: str | None,
    feedback: str | None,
    force: bool,
    timeout: float | None,
    jobs: int | None,
    root: str | None,
) -> None:
    """Give marks to a class, with credit for each output that is proved right.

    HOMEWORK is a file such as `exercises: {xor: {against: std/xor, points: 4}}`. Each folder in CLASS is a student, who
    hands in xor.yaml. A folder that holds the exercises itself is one student.

    The exit code is 0 if every mark is decided, and 3 if some need the teacher.
    """
    style = style or _BY_SUFFIX.get(os.path.splitext(output or "")[1].lower(), "text")
    homework = load_homework(path, root, timeout)
    roll = find_students(folder, homework, list(filter(None, [output, feedback])), is_one=style == "gradescope")
    reads = [*homework.files, *(file for student in roll.students for file in student.handed_in.values())]
    if output and _may_be_a_helper(output, roll):
        reads.append(output)
    target, pages = OutputFile(output, FileKind.TABLE if style == "csv" else FileKind.REPORT, force, reads), {}
    if feedback:
        os.makedirs(feedback, exist_ok=True)
        for student in roll.students:
            page = os.path.join(feedback, f"{student.name}.html")
            pages[student.name] = OutputFile(page, FileKind.PAGE, force, homework.files)
    with progress_bar():
        book = grade_roll(homework, roll, timeout, jobs)
    target.write(reports.report(style, book).encode())
    if pages:
        from perceptron_spec.render.feedback import feedback_html

        for name, page_file in pages.items():
            page_file.write(feedback_html(book, name).encode())
    if style != "text" or target.is_saved:
        *lines, tally = reports.closing_lines(book)
        missing = reports.reason_lines(book, "missing") if style == "csv" else []
        where = f"; the marks are in {printable(target.path)}" if target.is_saved else ""
        click.echo("\n".join([*missing, *lines, tally + where]), err=True)
    raise SystemExit(book.exit_code)


def _may_be_a_helper(output: str, roll: Roll) -> bool:
    """Any table in a student's folder but an earlier gradebook. A broken submission does not say what it reads."""
    path = Path(os.path.realpath(output))
    if not (path.is_file() and any(path.is_relative_to(student.folder) for student in roll.students)):
        return False
    return kind_of(path) is FileKind.TABLE and path.read_bytes()[:8] not in (b"", b"student,")
