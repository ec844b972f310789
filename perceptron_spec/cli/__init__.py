"""The `pspec` command. Each subcommand is the `command` of a module of its own, imported only when it is run."""

import gc
import os
import sys
from importlib import import_module
from typing import Any

import click

from perceptron_spec import __version__
from perceptron_spec.base.diagnostics import Problem, SpecError, printable
from perceptron_spec.base.extras import MissingExtra

_MODULES = {
    "verify": "verify",
    "run": "run",
    "table": "table",
    "lint": "lint",
    "plot": "plot",
    "report": "report",
    "grade": "grade",
    "serve": "serve",
    "synth": "synth",
    "train": "train",
    "export": "export",
    "import": "import_",
    "schema": "schema",
    "list": "library",
}
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_EXIT_INTERRUPTED, _EXIT_PIPE_CLOSED = 130, 141
"""As a shell reports SIGINT and SIGPIPE."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{_MODULES[cmd_name]}").command if cmd_name in _MODULES else None

    def invoke(self, ctx: click.Context) -> Any:
        """Turn every failure into one message and its exit code."""
        try:
            return super().invoke(ctx)
        except click.UsageError as failure:
            raise click.UsageError(printable(failure.format_message()), failure.ctx) from None
        except (click.ClickException, click.exceptions.Exit):
            raise
        except (KeyboardInterrupt, click.Abort):
            message, code = "interrupted", _EXIT_INTERRUPTED
        except BrokenPipeError:
            # Python would otherwise complain again while flushing at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise SystemExit(_EXIT_PIPE_CLOSED) from None
        except Exception as failure:
            message, code = _explained(failure)
        click.echo(message, err=True)
        raise SystemExit(code)


def _explained(failure: Exception) -> tuple[str, int]:
    # This imports numpy, which must wait until `main` has set its threads.
    from perceptron_spec.model.result import EXIT_BUG, EXIT_CODES

    match failure:
        case SpecError():
            return str(failure), EXIT_CODES["invalid"]
        case Problem():
            return f"error[{failure.code}]: {failure}", EXIT_CODES["invalid"]
        case MissingExtra():
            return f"error: {failure}", EXIT_CODES["invalid"]
        case OSError():
            message = f"error: {failure.filename or 'pspec'}: {failure.strerror or failure}"
            return printable(message), EXIT_CODES["invalid"]
        case MemoryError():
            return "error: the memory ran out; try a smaller size", EXIT_CODES["undecided"]
    message = f"internal error: {type(failure).__name__}: {failure}; this is a bug in pspec: please report it"
    return printable(message), EXIT_BUG


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="pspec")
def pspec() -> None:
    """Compile perceptron networks written in YAML, and prove what they compute."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    # pspec spreads work over the cores itself, and OpenBLAS's own threads take time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and loading make many objects and little garbage, and the process ends before it would matter.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        pspec(prog_name="pspec")
    finally:
        gc.freeze()
