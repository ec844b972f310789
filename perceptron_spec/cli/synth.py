from collections.abc import Callable

import click

from perceptron_spec.base.diagnostics import printable, printable_path
from perceptron_spec.base.numbers import Number
from perceptron_spec.base.output_file import OutputFile
from perceptron_spec.cli.check_options import names_of, timeout_option
from perceptron_spec.cli.options import encoding_option, option_type, progress_bar, spec_options
from perceptron_spec.loader.dump import to_data, to_yaml
from perceptron_spec.loader.load import LoadOptions
from perceptron_spec.model.budget import Measure
from perceptron_spec.model.result import EXIT_CODES
from perceptron_spec.runner.options import unlisted_rows_of
from perceptron_spec.separability.certificate import NotSeparable
from perceptron_spec.synth.limits import given_limits, limit_of
from perceptron_spec.synth.source import ReadOptions, Unlisted
from perceptron_spec.synth.synthesis import NotSynthesized, synthesize


def _limit(key: Measure) -> Callable[[str], object]:
    return option_type(lambda text: limit_of(key, text))


@click.command("synth")
@click.argument("source")
@click.option("-o", "--output", metavar="FILE", help="Write the spec here, not to standard output.")
@click.option("--force", is_flag=True, help="Replace the output file if it exists.")
@click.option("--single", is_flag=True, help="One unit for each output, or the proof that there is none.")
@click.option("--fan-in", type=_limit("fan_in"), metavar="N", help="The most weights in one unit.")
@click.option("--max-weight", type=_limit("weight"), metavar="W", help="The greatest magnitude of a weight.")
@click.option("--depth", type=_limit("depth"), metavar="N", help="The most units on a path to an output.")
@click.option(
    "--outputs",
    type=names_of,
    metavar="Y,Z",
    help="The outputs.  [default: the columns after the divider, or the last]",
)
@timeout_option("Then write the best found.")
@click.option(
    "--unlisted-rows", type=option_type(unlisted_rows_of), metavar="skip|N", help="What holds where a table has no row."
)
@encoding_option
@click.option("--ignore", multiple=True, metavar="HEADER", help="Pass over this column of a table file.")
@spec_options
def command(
    source: str,
    output: str | None,
    force: bool,
    single: bool,
    fan_in: int | None,
    max_weight: Number | None,
    depth: int | None,
    outputs: list[str] | None,
    timeout: float,
    unlisted_rows: Unlisted,
    encoding: str | None,
    ignore: tuple[str, ...],
    params: dict[str, str],
    root: str | None,
) -> None:
    """Find a small verified network for a table file, a BLIF circuit or a spec."""
    target = OutputFile(output, None, force, [source])
    reading = ReadOptions(LoadOptions(params, root), encoding, unlisted_rows, ignore)
    limits = given_limits(fan_in, max_weight, depth)
    try:
        with progress_bar():
            found = synthesize(source, single=single, limits=limits, outputs=outputs, timeout=timeout, reading=reading)
    except NotSeparable as proof:
        click.echo(f"{printable_path(source)}: {proof}")
        raise SystemExit(EXIT_CODES["refuted"]) from None
    except NotSynthesized as failure:
        click.echo(printable(f"{printable_path(source)}: undecided: {failure}"), err=True)
        raise SystemExit(EXIT_CODES["undecided"]) from None
    for warning in found.notes:
        click.echo(warning, err=True)
    target.protect(found.files)
    target.write(to_yaml(to_data(found)).encode())
    if target.is_saved:
        click.echo(printable(f"{output}: verified. {found.description}"))
