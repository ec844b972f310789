import threading
import webbrowser

import click

from perceptron_spec.base.diagnostics import Location, printable
from perceptron_spec.base.files import read_bytes
from perceptron_spec.cli.check_options import timeout_option
from perceptron_spec.cli.options import encoding_option, spec_options
from perceptron_spec.loader.load import LoadOptions, placed
from perceptron_spec.loader.paths import Source
from perceptron_spec.serve.exchange import Exchange
from perceptron_spec.serve.live import keep_live
from perceptron_spec.serve.server import serving
from perceptron_spec.serve.watching import WatchedSpec


@click.command("serve")
@click.argument("spec")
@spec_options
@encoding_option
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="[default: any that is free]")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
@timeout_option("For each verdict.")
def command(
    spec: str,
    params: dict[str, str],
    root: str | None,
    encoding: str | None,
    port: int,
    no_browser: bool,
    timeout: float | None,
) -> None:
    """Open a live page with sliders for the weights, the pictures and the verdict.

    It follows the file as it is saved, and never writes it. Only this computer can reach the page.
    """
    # Errors inside the file are for the page to show; a wrong path is not.
    with placed(Location(spec)):
        read_bytes(Source.named(spec).path, shown=spec)
    exchange = Exchange()
    with serving(spec, port, exchange) as address:
        click.echo(f"{printable(spec)} is at {address} (Ctrl-C stops it)")
        if not no_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        keep_live(WatchedSpec(spec, LoadOptions(params, root, encoding=encoding), timeout), exchange)
