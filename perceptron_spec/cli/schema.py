import click

from perceptron_spec.base.files import HOMEWORK_SCHEMA_FILE, SCHEMA_FILE

_FILES = {"spec": SCHEMA_FILE, "homework": HOMEWORK_SCHEMA_FILE}


@click.command("schema")
@click.argument("kind", type=click.Choice(list(_FILES)), default="spec")
def command(kind: str) -> None:
    """Print the JSON schema of a spec, or of a homework, for an editor."""
    click.echo(_FILES[kind].read_bytes(), nl=False)
