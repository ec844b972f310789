import click

from perceptron_spec.base.files import SCHEMA_FILE


@click.command("schema")
def command() -> None:
    """Print the JSON schema of a spec, for an editor."""
    click.echo(SCHEMA_FILE.read_bytes(), nl=False)
