import click

from perceptron_spec.base.file_kinds import FileKind, kind_of_name
from perceptron_spec.base.output_file import OutputFile
from perceptron_spec.claims.tabulation import tabulated
from perceptron_spec.cli.options import encoding_option, force_option, progress_bar, spec_options
from perceptron_spec.interop.opening import open_spec
from perceptron_spec.loader.load import LoadOptions
from perceptron_spec.tables.write import FORMATS, write_rows

_SUFFIX_FORMATS = {"csv": "csv", "tsv": "tsv", "md": "markdown", "pla": "pla", "txt": "text"}


@click.command("table")
@click.argument("spec")
@spec_options
@encoding_option
@click.option("--format", "style", type=click.Choice(list(FORMATS)), help="[default: by the output's suffix, or text]")
@click.option("--sums", is_flag=True, help="Show every unit's sum and value on each row.")
@click.option("-o", "--output", metavar="FILE", help="Write to this file.")
@force_option
def command(
    spec: str,
    params: dict[str, str],
    root: str | None,
    encoding: str | None,
    style: str | None,
    sums: bool,
    output: str | None,
    force: bool,
) -> None:
    """Print the table that the network really computes or, for claims alone, the one that they require."""
    style = style or format_for(output, "text")
    if sums and style == "pla":
        raise click.UsageError("a PLA cannot hold sums; choose another --format")
    target = OutputFile(output, FileKind.TABLE, force)
    definition = open_spec(spec, LoadOptions(params, root, encoding=encoding))
    table = tabulated(definition, sums)
    target.protect(definition.files)
    with target.open() as stream, progress_bar():
        write_rows(stream, style, *table)


def format_for(output: str | None, default: str) -> str:
    if kind_of_name(output or "") not in (FileKind.TABLE, FileKind.UNKNOWN):
        raise click.UsageError(f"a table cannot be written as {output}; name a .csv, .tsv, .md, .pla or .txt file")
    return _SUFFIX_FORMATS.get((output or "").rpartition(".")[2].lower(), default)
