import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import get_args

import click

from perceptron_spec.base.file_kinds import FileKind
from perceptron_spec.base.output_file import OutputFile
from perceptron_spec.cli.options import assignments, encoding_option, force_option, spec_options
from perceptron_spec.interop.opening import open_spec
from perceptron_spec.loader.load import LoadOptions
from perceptron_spec.render.figure import picture_format, save_scene
from perceptron_spec.render.plot import Kind, scene_of


@click.command("plot")
@click.argument("spec")
@click.argument("inputs", nargs=-1, metavar="[NAME=VALUE]...")
@spec_options
@encoding_option
@click.option("-o", "--output", required=True, metavar="FILE", help="The picture: a .svg, .png or .pdf file.")
@force_option
@click.option("--kind", type=click.Choice(get_args(Kind)), help="[default: network, or regions for claims alone]")
@click.option("--expand", is_flag=True, help="Network: draw every unit, with no boxes.")
@click.option("--axes", metavar="X,Y", help="Regions: the two inputs to draw. [default: the first two with no value]")
@click.option("--show", metavar="OUTPUT", help="Regions: colour by this output alone.")
def command(
    spec: str,
    inputs: tuple[str, ...],
    params: dict[str, str],
    root: str | None,
    encoding: str | None,
    output: str,
    force: bool,
    kind: Kind | None,
    expand: bool,
    axes: str | None,
    show: str | None,
) -> None:
    """Draw a network, or the regions into which it cuts a plane.

    Given every input, the network shows each sum and which units fire. For regions, values fix the other inputs.
    """
    picture_format(output)
    target = OutputFile(output, FileKind.PICTURE, force)
    given = assignments(inputs)
    definition = open_spec(spec, LoadOptions(params, root, encoding=encoding))
    target.protect(definition.files)
    with one_line_warnings():
        save_scene(scene_of(definition, kind, given, axes, show, expand), output)


@contextmanager
def one_line_warnings() -> Iterator[None]:
    """For drawing, which warns where a font is missing."""
    with warnings.catch_warnings(record=True) as caught:
        yield
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        click.echo(f"warning: {message}", err=True)
