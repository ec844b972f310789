import os
from collections.abc import Iterator
from contextlib import closing

import click

from perceptron_spec.base.diagnostics import Diagnostic, printable
from perceptron_spec.base.file_kinds import FileKind
from perceptron_spec.base.output_file import OutputFile
from perceptron_spec.cli.check_options import check_options, format_option, jobs_option, no_specs
from perceptron_spec.cli.options import force_option, progress_bar
from perceptron_spec.model.result import Result
from perceptron_spec.runner import reports
from perceptron_spec.runner.options import CheckOptions
from perceptron_spec.runner.plan import Plan, plan_checks

_COLOURS = {"verified": "green", "refuted": "red", "invalid": "red", "undecided": "yellow"}


@click.command("verify")
@click.argument("paths", nargs=-1, required=True)
@check_options
@jobs_option
@format_option()
@click.option("-o", "--output", metavar="FILE", help="Write the report here.")
@force_option
def command(
    paths: tuple[str, ...], options: CheckOptions, jobs: int, style: reports.Format, output: str | None, force: bool
) -> None:
    """Prove each spec's claims, or show the rows that break them.

    PATHS are files, std/NAME, or folders to search for .yaml and .yml files.
    """
    target = OutputFile(output, FileKind.REPORT, force)
    plan, graded = plan_checks(paths, options), options.against is not None
    if style == "vnncomp" and len(plan.specs) > 1:
        raise click.UsageError("--format vnncomp has room for one result, so name one network")
    if style == "text" and target.path == "-":
        results = _shown_as_they_come(plan, jobs, graded)
    else:
        target.protect([*plan.specs, *plan.reference_files])
        results = list(_results(plan, jobs))
        target.protect(path for result in results for path in files_behind(result))
        target.write(reports.report(style, results, plan.passed_over, graded).encode())
        if style == "vnncomp":
            for diagnostic in (
                found for result in results for found in result.diagnostics if found.severity == "error"
            ):
                click.echo(diagnostic, err=True)
        if target.is_saved and results:
            click.echo(printable(f"{reports.tally(results, plan.passed_over)}; the report is in {output}"), err=True)
    if not results:
        raise no_specs(paths, graded)
    raise SystemExit(reports.exit_code(results))


def files_behind(result: Result) -> list[str]:
    return [*result.files, *(diagnostic.path for diagnostic in result.diagnostics)]


def _results(plan: Plan, jobs: int) -> Iterator[Result]:
    """The progress bar is cleared before each result, so that they never share a line."""
    with closing(plan.results(jobs)) as results:
        while True:
            with progress_bar():
                result = next(results, None)
            if result is None:
                return
            yield result


def _shown_as_they_come(plan: Plan, jobs: int, graded: bool) -> list[Result]:
    results = []
    said: set[Diagnostic] = set()
    for result in _results(plan, jobs):
        results.append(result)
        word = click.style(result.status, fg=_COLOURS[result.status], bold=True)
        verdict = reports.verdict_text(result, graded)
        click.echo(verdict.replace(f": {result.status}: ", f": {word}: ", 1), color=_colour())
        for diagnostic in reports.errors_of(result):
            if diagnostic not in said:
                said.add(diagnostic)
                click.echo(diagnostic, err=True)
    for line in reports.closing_lines(results, plan.passed_over, graded):
        click.echo(line)
    return results


def _colour() -> bool | None:
    """None leaves it to click, which colours only a terminal."""
    return False if os.environ.get("NO_COLOR") else None
