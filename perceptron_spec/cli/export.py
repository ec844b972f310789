import click

from perceptron_spec.base.output_file import OutputFile
from perceptron_spec.cli.options import encoding_option, force_option, spec_options
from perceptron_spec.interop.exporting import FORMATS, KINDS, exported, format_of
from perceptron_spec.interop.matrix_form import MANTISSA_BITS
from perceptron_spec.interop.opening import open_spec
from perceptron_spec.loader.load import LoadOptions


@click.command("export")
@click.argument("spec")
@spec_options
@encoding_option
@click.option("-o", "--output", metavar="FILE", help="Write to this .onnx, .v, .blif, .dot, .py or .smt2 file.")
@force_option
@click.option("--format", "style", type=click.Choice(FORMATS), help="[default: by the output's suffix]")
@click.option("--inexact", is_flag=True, help="For ONNX and .py: round to floats where none is exact.")
@click.option(
    "--dtype", type=click.Choice(list(MANTISSA_BITS)), help="For ONNX. [default: the narrowest that is exact]"
)
def command(
    spec: str,
    params: dict[str, str],
    root: str | None,
    encoding: str | None,
    output: str | None,
    force: bool,
    style: str | None,
    inexact: bool,
    dtype: str | None,
) -> None:
    """Write the network as ONNX, Verilog, BLIF, DOT or numpy; or with its claims as SMT-LIB."""
    if output is None and style in (None, "onnx"):
        raise click.UsageError("name the file to write with -o, or print a text format with --format")
    style = style or format_of(output or "")
    target = OutputFile(output, KINDS[style], force)
    definition = open_spec(spec, LoadOptions(params, root, encoding=encoding))
    target.protect(definition.files)
    result = exported(definition, style, inexact=inexact, dtype=dtype)
    target.write(result.data)
    for warning in result.warnings:
        click.echo(warning, err=True)
