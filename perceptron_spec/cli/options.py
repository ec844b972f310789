"""What several commands share: the options that load a spec, the output file and the progress bar."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

import click

from perceptron_spec.diagnostics import Problem
from perceptron_spec.files import require_absent, written_whole
from perceptron_spec.progress import listening

Command = Callable[..., Any]

_PROGRESS_DELAY, _PROGRESS_INTERVAL, _BAR_WIDTH = 0.5, 0.1, 30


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


@contextmanager
def output_stream(path: str | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that is written whole or not at all."""
    if path is None or path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with written_whole(path) as stream:
            yield stream


def refuse_to_replace(path: str | None, force: bool) -> None:
    if path is not None and path != "-" and not force:
        require_absent(path)


def refuse_to_overwrite_inputs(path: str | None, inputs: Sequence[str]) -> None:
    """A report or a table must never take the place of a file that it was made from."""
    if path and os.path.isfile(path) and any(os.path.isfile(read) and os.path.samefile(path, read) for read in inputs):
        raise Problem("file-exists", f"{path} is one of the files being read", "choose another name for the output")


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
