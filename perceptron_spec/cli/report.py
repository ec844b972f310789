from contextlib import closing

import click

from perceptron_spec.checking import reports
from perceptron_spec.checking.many import plan_checks
from perceptron_spec.checking.options import CheckOptions
from perceptron_spec.cli.check_options import check_options, jobs_option
from perceptron_spec.cli.options import output_stream, progress_bar, refuse_to_overwrite_inputs
from perceptron_spec.diagnostics import Problem, counted, listing
from perceptron_spec.progress import listening, report_progress
from perceptron_spec.render.report import report_html, section_of


@click.command("report")
@click.argument("paths", nargs=-1, required=True)
@check_options
@jobs_option
@click.option("-o", "--output", required=True, metavar="FILE", help="The HTML page; - is standard output.")
@click.option("--title", help="The page's heading.")
def command(paths: tuple[str, ...], options: CheckOptions, jobs: int, output: str, title: str | None) -> None:
    """Verify specs, and write one page with each verdict, lint finding, table and picture.

    The exit code is that of `pspec verify`.
    """
    plan = plan_checks(paths, options)
    if not plan.specs and plan.broken_reference is None:
        problem = f"there is no .yaml or .yml file to report on in {listing(paths)}"
        raise Problem("no-specs", problem, "name a spec, or a folder that holds some")
    if output.lower().endswith((".yaml", ".yml")):
        raise Problem("unknown-format", f"{output} is the name of a spec", "end the report's name with .html")
    refuse_to_overwrite_inputs(output, [*plan.specs, *plan.reference_files])
    sections = []
    with output_stream(output) as stream, progress_bar(), closing(plan.results(jobs)) as checked:
        for result in checked:
            refuse_to_overwrite_inputs(output, [*result.files, *(found.path for found in result.diagnostics)])
            with listening(None):
                sections.append(section_of(result, plan.options, len(plan.specs)))
            report_progress("making the report", len(sections) / max(len(plan.specs), 1))
        against = plan.reference_files[0] if plan.reference_files else None
        passed_over = plan.passed_over if against else []
        title = title or f"Report on {paths[0] if len(paths) == 1 else counted(len(sections), 'spec')}"
        stream.write(report_html(sections, title, against, passed_over).encode())
    results = [section.result for section in sections]
    if output != "-":
        click.echo(f"{reports.tally(results, plan.passed_over)}; the report is in {output}", err=True)
    raise SystemExit(reports.exit_code(results))
