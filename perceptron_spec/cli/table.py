from collections.abc import Iterator

import click

from perceptron_spec.base.diagnostics import error
from perceptron_spec.base.file_kinds import FileKind, kind_of_name
from perceptron_spec.base.output_file import OutputFile
from perceptron_spec.base.progress import report_progress
from perceptron_spec.cli.options import encoding_option, force_option, progress_bar, spec_options
from perceptron_spec.engines.batches import Batches
from perceptron_spec.engines.rows import RowSpace, counting_order
from perceptron_spec.interop.opening import open_spec
from perceptron_spec.loader.load import LoadOptions
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.network import Network
from perceptron_spec.tables.write import FORMATS, write_rows

_BLOCK_CELLS = 2**21
_SUFFIX_FORMATS = {"csv": "csv", "tsv": "tsv", "md": "markdown", "pla": "pla", "txt": "text"}


@click.command("table")
@click.argument("spec")
@spec_options
@encoding_option
@click.option("--format", "style", type=click.Choice(list(FORMATS)), help="[default: by the output's suffix, or text]")
@click.option("-o", "--output", metavar="FILE", help="Write to this file.")
@force_option
def command(
    spec: str,
    params: dict[str, str],
    root: str | None,
    encoding: str | None,
    style: str | None,
    output: str | None,
    force: bool,
) -> None:
    """Print the table that the network really computes."""
    style = style or format_for(output, "text")
    target = OutputFile(output, FileKind.TABLE, force)
    definition = open_spec(spec, LoadOptions(params, root, encoding=encoding))
    network = definition.runnable()
    for port in network.inputs:
        if port.domain.is_real:
            remedy = "give it a finite domain, or choose rows with `pspec run --input`"
            raise error("real-inputs", f"'{port.name}' is real, so the table has no end", remedy, network.origin)
    target.protect(definition.files)
    with target.open() as stream, progress_bar():
        write_rows(stream, style, network.inputs, network.outputs, _chunks(network))


def format_for(output: str | None, default: str) -> str:
    if kind_of_name(output or "") not in (FileKind.TABLE, FileKind.UNKNOWN):
        raise click.UsageError(f"a table cannot be written as {output}; name a .csv, .tsv, .md, .pla or .txt file")
    return _SUFFIX_FORMATS.get((output or "").rpartition(".")[2].lower(), default)


def _chunks(network: Network) -> Iterator[tuple[Scaled, Scaled]]:
    batches, domains = Batches(network), network.input_domains
    block_rows = max(_BLOCK_CELLS // (len(domains) + len(network.output_signals)), 1)
    space = RowSpace(domains, block_rows, counting_order(network.inputs))
    for number in range(space.block_count):
        rows = space.block(number)
        yield rows.scaled(domains), batches.exact(rows)
        report_progress("writing", number / space.block_count)
