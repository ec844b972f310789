from collections.abc import Iterator

import click

from perceptron_spec.base.diagnostics import Diagnostic
from perceptron_spec.cli.check_options import format_option, no_specs, timeout_option
from perceptron_spec.cli.options import encoding_option, progress_bar, spec_options
from perceptron_spec.lint.linter import DEFAULT_TIMEOUT
from perceptron_spec.loader.load import LoadOptions
from perceptron_spec.model.result import Result
from perceptron_spec.runner import linting, reports
from perceptron_spec.runner.options import CheckOptions
from perceptron_spec.runner.plan import plan_checks


@click.command("lint")
@click.argument("paths", nargs=-1, required=True)
@spec_options
@encoding_option
@click.option("--strict", is_flag=True, help="Exit 1 on any finding, and 3 if a check was not finished.")
@timeout_option("For each spec, loading included.", DEFAULT_TIMEOUT)
@format_option("vnncomp")
def command(
    paths: tuple[str, ...],
    params: dict[str, str],
    root: str | None,
    encoding: str | None,
    strict: bool,
    timeout: float,
    style: reports.Format,
) -> None:
    """Find constant, idle and duplicate units, ties, and rows that floats would flip.

    PATHS are files, std/NAME, or folders to search for .yaml and .yml files.
    """
    plan = plan_checks(paths, CheckOptions(LoadOptions(params, root, encoding=encoding)))

    def linted() -> Iterator[Result]:
        for path in plan.specs:
            with progress_bar():
                result = linting.lint_file(path, plan.options.load, timeout, strict)
            yield result

    if style in ("json", "junit"):
        results = list(linted())
        click.echo(reports.report(style, results, plan.passed_over).encode(), nl=False)
    else:
        results = _shown_as_they_come(linted(), style, strict)
    if not results:
        raise no_specs(paths)
    raise SystemExit(reports.exit_code(results))


def _shown_as_they_come(coming: Iterator[Result], style: reports.Format, strict: bool) -> list[Result]:
    results = []
    said: set[Diagnostic] = set()
    for result in coming:
        results.append(result)
        for diagnostic in (each for each in result.diagnostics if each not in said):
            said.add(diagnostic)
            if style == "github":
                click.echo(linting.annotation(diagnostic, strict))
            else:
                click.echo(diagnostic, err=diagnostic.severity == "error")
    if results:
        click.echo(linting.closing_line(results))
    return results
