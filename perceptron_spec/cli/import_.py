import click

from perceptron_spec.base.diagnostics import counted, printable
from perceptron_spec.base.files import is_stream
from perceptron_spec.base.output_file import OutputFile
from perceptron_spec.interop.importing import read_foreign, require_spec_name, save_imported
from perceptron_spec.loader.dump import to_data, to_yaml


@click.command("import")
@click.argument("file")
@click.option("-o", "--output", metavar="SPEC", help="Write to this file, with large weights in an .npz beside it.")
@click.option("--domain", help="For ONNX: the values that the inputs take, as a spec writes them. [default: real]")
@click.option("--until", metavar="TENSOR", multiple=True, help="For ONNX: make this tensor an output, and stop there.")
@click.option("--keep-order", is_flag=True, help="For BLIF: form no bus that would change the order of the ports.")
@click.option("--force", is_flag=True, help="Replace files that exist.")
def command(
    file: str, output: str | None, domain: str | None, until: tuple[str, ...], keep_order: bool, force: bool
) -> None:
    """Write a spec for an ONNX model or a combinational BLIF circuit."""
    if output and output != "-" and not is_stream(output):
        require_spec_name(output)
    target = OutputFile(output, None, force, [file])
    imported = read_foreign(file, domain=domain, until=until, keep_order=keep_order)
    definition = imported.definition()
    for warning in imported.warnings:
        click.echo(warning, err=True)
    if not target.is_saved:
        target.write(to_yaml(to_data(definition)).encode())
        return
    written, network = save_imported(imported, target.path, force), definition.network
    sizes = (len(network.input_names), "input"), (network.units.size, "unit"), (len(network.output_signals), "output")
    click.echo(f"wrote {printable(' and '.join(written))}: {', '.join(counted(*size) for size in sizes)}")
