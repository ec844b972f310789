import sys

import click

from perceptron_spec.api.compiled import CompiledNetwork
from perceptron_spec.cli.options import assignments, force_option, spec_options
from perceptron_spec.cli.quiz import ask_for_missing, conclusions
from perceptron_spec.engines.inputs import bad_input
from perceptron_spec.interop.opening import open_spec
from perceptron_spec.loader.load import LoadOptions
from perceptron_spec.model.ports import format_value


@click.command("run")
@click.argument("spec")
@click.argument("inputs", nargs=-1, metavar="[NAME=VALUE]...")
@spec_options
@click.option("--trace", is_flag=True, help="Show every unit's sum.")
@click.option("--input", "batch", metavar="FILE", help="Run each row of a table or a .npy file; - is standard input.")
@click.option("-o", "--output", metavar="FILE", help="Write a batch's rows to this table or .npy file.")
@force_option
@click.option("--encoding", help="Of the batch, or with no batch of the spec's tables, if not UTF-8.")
@click.option("--ignore", multiple=True, metavar="HEADER", help="Pass over this column of the batch.")
def command(
    spec: str,
    inputs: tuple[str, ...],
    params: dict[str, str],
    root: str | None,
    trace: bool,
    batch: str | None,
    output: str | None,
    force: bool,
    encoding: str | None,
    ignore: tuple[str, ...],
) -> None:
    """Compute the outputs for one input, or for a batch.

    A bus takes a number (a=5, a=0b101) or a list (x=[1,-1,1]). On a terminal, missing inputs are asked for.
    """
    if batch is not None and (inputs or trace):
        raise click.UsageError("--input cannot be combined with NAME=VALUE or --trace")
    if batch is None and (output or ignore):
        raise click.UsageError("-o and --ignore are for a batch, and need --input")
    definition = open_spec(spec, LoadOptions(params, root, encoding=None if batch else encoding))
    net = CompiledNetwork(definition.runnable(), definition.name)
    if batch is not None:
        from perceptron_spec.cli.run_batch import run_batch

        run_batch(net.batches, batch, output, encoding, ignore, definition.files, force)
        return
    given = assignments(inputs)
    try:
        answers = ask_for_missing(definition, given) if sys.stdin and sys.stdin.isatty() else {}
        traced = net.trace(**given, **answers)
    except ValueError as failure:
        raise bad_input(failure) from None
    if trace:
        click.echo(traced)
    for name, value in traced.shown_outputs.items():
        click.echo(f"{name}={format_value(value)}")
    for conclusion in conclusions(definition, traced.outputs) if answers else ():
        click.echo(conclusion)
