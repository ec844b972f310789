from contextlib import closing

import click

from perceptron_spec.base.diagnostics import Problem, counted, printable
from perceptron_spec.base.file_kinds import FileKind, kind_of_name
from perceptron_spec.base.output_file import OutputFile
from perceptron_spec.base.progress import listening, report_progress
from perceptron_spec.cli.check_options import check_options, jobs_option, no_specs
from perceptron_spec.cli.options import force_option, progress_bar
from perceptron_spec.cli.verify import files_behind
from perceptron_spec.render.report import report_html, section_of
from perceptron_spec.runner import reports
from perceptron_spec.runner.options import CheckOptions
from perceptron_spec.runner.plan import plan_checks


@click.command("report")
@click.argument("paths", nargs=-1, required=True)
@check_options
@jobs_option
@click.option("-o", "--output", required=True, metavar="FILE", help="The HTML page; - is standard output.")
@force_option
@click.option("--title", help="The page's heading.")
def command(
    paths: tuple[str, ...], options: CheckOptions, jobs: int, output: str, force: bool, title: str | None
) -> None:
    """Verify specs, and write one page with each verdict, lint finding, table and picture.

    The exit code is that of `pspec verify`.
    """
    if kind_of_name(output) is FileKind.SPEC:
        raise Problem("unknown-format", f"{output} is the name of a spec", "end the report's name with .html")
    target = OutputFile(output, FileKind.PAGE, force)
    plan = plan_checks(paths, options)
    if not plan.specs and plan.broken_reference is None:
        raise no_specs(paths)
    target.protect([*plan.specs, *plan.reference_files])
    sections = []
    with progress_bar(), closing(plan.results(jobs)) as checked:
        for result in checked:
            target.protect(files_behind(result))
            with listening(None):
                sections.append(section_of(result, plan.options, len(plan.specs)))
            report_progress("making the report", len(sections) / max(len(plan.specs), 1))
    against = plan.reference_files[0] if plan.reference_files else None
    passed_over = plan.passed_over if against else []
    title = title or f"Report on {paths[0] if len(paths) == 1 else counted(len(sections), 'spec')}"
    target.write(report_html(sections, title, against, passed_over).encode())
    results = [section.result for section in sections]
    if target.is_saved:
        click.echo(f"{reports.tally(results, plan.passed_over)}; the report is in {printable(output)}", err=True)
    raise SystemExit(reports.exit_code(results))
