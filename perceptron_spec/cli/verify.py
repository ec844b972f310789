import json
from collections import Counter
from typing import get_args

import click

from perceptron_spec.checking.check import CheckOptions, check_file
from perceptron_spec.checking.discovery import find_specs
from perceptron_spec.cli.options import progress_bar, spec_options
from perceptron_spec.loader.load import LoadOptions
from perceptron_spec.verify.findings import Method


@click.command("verify")
@click.argument("paths", nargs=-1, required=True)
@spec_options
@click.option("--method", type=click.Choice(get_args(Method)), default="auto", show_default=True)
@click.option("--timeout", type=click.FloatRange(0, min_open=True), default=60, help="Seconds for each spec.")
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text", show_default=True)
def command(
    paths: tuple[str, ...], params: dict[str, str], root: str | None, method: Method, timeout: float, style: str
) -> None:
    """Prove each spec's claims, or show the rows that break them."""
    found = find_specs(paths)
    if not found.specs:
        raise click.UsageError("no .yaml or .yml file was found")
    results = []
    for path in found.specs:
        with progress_bar():
            results.append(check_file(path, CheckOptions(LoadOptions(params, root), method, timeout)))
        if style == "text":
            click.echo(results[-1])
    if style == "json":
        click.echo(json.dumps({"results": [result.to_json() for result in results]}))
    elif len(results) > 1:
        click.echo(", ".join(f"{count} {status}" for status, count in Counter(r.status for r in results).items()))
    codes = {result.exit_code for result in results}
    raise SystemExit(next((code for code in (70, 2, 1, 3) if code in codes), 0))
