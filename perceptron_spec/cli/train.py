import os
from contextlib import nullcontext

import click

from perceptron_spec.base.diagnostics import Problem, printable
from perceptron_spec.base.file_kinds import FileKind
from perceptron_spec.base.limits import DEFAULT_EPOCHS, DEFAULT_RESTARTS
from perceptron_spec.base.output_file import OutputFile
from perceptron_spec.cli.check_options import timeout_option
from perceptron_spec.cli.options import encoding_option, progress_bar, spec_options
from perceptron_spec.loader.load import LoadOptions
from perceptron_spec.model.result import EXIT_CODES
from perceptron_spec.training.history import History
from perceptron_spec.training.outcome import NotTrained
from perceptron_spec.training.rule_run import rule_options
from perceptron_spec.training.trainer import load_in_time, train


@click.command("train")
@click.argument("spec")
@click.option("-o", "--output", metavar="FILE", help="Write the trained spec here, not to standard output.")
@click.option("--force", is_flag=True, help="Replace the output file if it exists.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="The same seed gives the same spec.")
@click.option(
    "--restarts",
    type=click.IntRange(0),
    default=DEFAULT_RESTARTS,
    show_default=True,
    help="Further tries, each twice as long.",
)
@timeout_option("For all of it.")
@click.option("--rule", is_flag=True, help="Run the perceptron rule alone, from the weights that are written.")
@click.option("--rate", metavar="NUMBER", help="With --rule: the learning rate, such as 0.1 or 1/3. [default: 1]")
@click.option("--fixed-bias", is_flag=True, help="With --rule: leave the bias or threshold as it is written.")
@click.option("--epochs", type=click.IntRange(1), help=f"With --rule: stop after so many. [default: {DEFAULT_EPOCHS}]")
@encoding_option
@click.option("--trace", is_flag=True, help="Show the steps of the perceptron rule, and how each try ends.")
@click.option("--plot", metavar="FILE", help="Draw the errors by epoch, as .svg, .png or .pdf.")
@spec_options
def command(
    spec: str,
    output: str | None,
    force: bool,
    seed: int,
    restarts: int,
    timeout: float,
    rule: bool,
    rate: str | None,
    fixed_bias: bool,
    epochs: int | None,
    encoding: str | None,
    trace: bool,
    plot: str | None,
    params: dict[str, str],
    root: str | None,
) -> None:
    """Learn the weights marked `learn` from the spec's claims, and write it once it verifies."""
    try:
        options = rule_options(rule, rate, fixed_bias, epochs)
    except Problem as problem:
        raise click.UsageError(str(problem)) from None
    target = OutputFile(output, None, force)
    if plot:
        from perceptron_spec.render.figure import picture_format

        picture_format(plot)
        if output and os.path.realpath(output) == os.path.realpath(plot):
            raise click.UsageError("-o and --plot name the same file")
    picture = OutputFile(plot, FileKind.PICTURE, force)

    def say(line: str) -> None:
        click.echo(printable(line), err=not target.is_saved)

    try:
        definition, seconds_left = load_in_time(spec, LoadOptions(params, root, encoding=encoding), timeout)
        # With --force a spec may be trained in place, but never over its table or a spec that it uses.
        target.protect(definition.files[1:])
        picture.protect(definition.files)
        with nullcontext() if trace else progress_bar():
            trained = train(definition, seed, restarts, seconds_left, say if trace else None, options)
    except NotTrained as failure:
        click.echo(failure, err=True)
        _draw(failure.history, plot)
        raise SystemExit(EXIT_CODES["undecided" if failure.is_undecided else "refuted"]) from None
    target.write(trained.text.encode())
    say(f"{output if target.is_saved else spec}: trained and verified: {trained.result.summary}")
    _draw(trained.history, plot)


def _draw(history: History, path: str | None) -> None:
    if path and history.rows:
        from perceptron_spec.cli.plot import one_line_warnings
        from perceptron_spec.render.training import plot_training

        with one_line_warnings():
            plot_training(history, path)
