"""What several commands share: the options that load a spec, --force and the progress bar."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any

import click

from perceptron_spec.base.progress import listening

Command = Callable[..., Any]

_PROGRESS_DELAY, _PROGRESS_INTERVAL, _BAR_WIDTH = 0.5, 0.1, 30


def option_type(parse: Callable[[str], object]) -> Callable[[str], object]:
    """Some versions of click show only the value, and not the message of a ValueError."""

    @wraps(parse)
    def parsed(text: str) -> object:
        try:
            return parse(text)
        except ValueError as failure:
            raise click.BadParameter(str(failure)) from None

    return parsed


def assignments(pairs: Sequence[str]) -> dict[str, str]:
    """`NAME=VALUE` arguments."""
    found = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not (name and equals and value):
            raise click.UsageError(f"'{pair}' is not of the form NAME=VALUE")
        if name in found:
            raise click.UsageError(f"'{name}' is given twice")
        found[name] = value
    return found


def spec_options(command: Command) -> Command:
    """Adds `params` and `root`, which are the first two fields of LoadOptions."""
    param = click.option(
        "--param",
        "params",
        multiple=True,
        metavar="NAME=VALUE",
        callback=lambda _context, _option, pairs: assignments(pairs),
        help="Set one of the spec's params.",
    )
    root = click.option(
        "--root", type=click.Path(exists=True, file_okay=False), help="The folder under which a spec may read files."
    )
    return param(root(command))


encoding_option = click.option("--encoding", metavar="NAME", help="Of table and weight files that are not UTF-8.")
force_option = click.option("--force", is_flag=True, help="Replace the output file, whatever it is.")


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the progress of long work on standard error, if that is a terminal."""
    next_draw, is_drawn = time.monotonic() + _PROGRESS_DELAY, False

    def draw(task: str, share: float) -> None:
        nonlocal next_draw, is_drawn
        if time.monotonic() >= next_draw:
            next_draw, is_drawn = time.monotonic() + _PROGRESS_INTERVAL, True
            click.echo(
                f"\r{task} [{'#' * int(share * _BAR_WIDTH):.<{_BAR_WIDTH}}] {share:4.0%}\x1b[K", nl=False, err=True
            )

    try:
        with listening(draw if sys.stderr.isatty() else None):
            yield
    finally:
        if is_drawn:
            click.echo("\r\x1b[K", nl=False, err=True)
