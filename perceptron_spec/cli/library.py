import click

from perceptron_spec.base.files import library_file, library_names
from perceptron_spec.loader.yaml_tree import parse_yaml
from perceptron_spec.model.document import Entries


@click.command("list")
def command() -> None:
    """List the shipped specs, which any command takes as std/NAME."""
    names = library_names()
    for name in names:
        document = parse_yaml(library_file(name).read_bytes(), name, [])
        assert isinstance(document, Entries)
        first_sentence = " ".join(document.text("description").split()).partition(". ")[0].removesuffix(".")
        click.echo(f"{name:{max(map(len, names))}}  {first_sentence}")
