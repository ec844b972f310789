"""The options of every command that verifies."""

import codecs
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, get_args

import click

from perceptron_spec.base.deadline import checked_timeout
from perceptron_spec.base.diagnostics import Problem, listing
from perceptron_spec.base.limits import DEFAULT_TIMEOUT
from perceptron_spec.cli.options import Command, option_type, spec_options
from perceptron_spec.loader.load import LoadOptions
from perceptron_spec.provers.prover import Method
from perceptron_spec.runner.options import CheckOptions, Match, unlisted_rows_of
from perceptron_spec.runner.reports import Format

_Command = TypeVar("_Command", bound=Command)


@option_type
def _seconds_of(text: str) -> float | None:
    return checked_timeout(float(text))


def timeout_option(meaning: str, default: float = DEFAULT_TIMEOUT) -> Callable[[_Command], _Command]:
    return click.option(
        "--timeout", type=_seconds_of, default=str(default), show_default=True, metavar="SECONDS", help=meaning
    )


def names_of(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


@option_type
def encoding_of(name: str) -> str:
    try:
        codecs.lookup(name)
    except LookupError:
        raise ValueError(f"'{name}' is not an encoding; write one such as cp1252, cp932 or utf-16") from None
    return name


_OPTIONS = (
    click.option(
        "--against",
        metavar="REF",
        help="Hold each spec to a table, another spec or network, or a VNN-LIB property, in place of its own claims.",
    ),
    click.option(
        "--match",
        type=click.Choice(get_args(Match)),
        default="name",
        show_default=True,
        help="How ports are paired with those of REF.",
    ),
    click.option(
        "--unlisted-rows",
        type=option_type(unlisted_rows_of),
        metavar="skip|N",
        help="Leave the rows that a table lacks unchecked, or require every output to be N there.",
    ),
    click.option(
        "--outputs",
        type=names_of,
        metavar="Y,Z",
        help="The outputs of a table REF.  [default: the columns after the divider, or the last]",
    ),
    click.option("--ignore", multiple=True, metavar="HEADER", help="Pass over this column of a table REF."),
    click.option("--encoding", type=encoding_of, metavar="NAME", help="Of table files that are not UTF-8."),
    click.option(
        "--method",
        type=click.Choice(get_args(Method)),
        default="auto",
        show_default=True,
        help="Allow only enumeration, or only SAT; auto lets every method take turns.",
    ),
    timeout_option("For each spec, loading included."),
)

jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1), default=1, metavar="N", help="Check this many specs at once."
)


def format_option(*left_out: Format) -> Callable[[Command], Command]:
    styles = click.Choice([style for style in get_args(Format) if style not in left_out])
    return click.option(
        "--format", "style", type=styles, default="text", show_default=True, help="The form of the report."
    )


def no_specs(paths: Sequence[str], graded: bool = False) -> Problem:
    problem = f"there is no .yaml or .yml file{' but the reference' * graded} in {listing(paths)}"
    return Problem("no-specs", problem, "name a spec, or a folder that holds some")


def check_options(command: Command) -> Command:
    """Adds the options that load and verify a spec, and hands them to the command as one, `options`."""

    @wraps(command)
    def with_options(params: dict[str, str], root: str | None, encoding: str | None, **given: Any) -> Any:
        chosen = {name: given.pop(name) for name in CheckOptions._fields if name != "load"}
        options = CheckOptions(LoadOptions(params, root, encoding=encoding), **chosen)
        if options.match != "name" and options.against is None:
            raise click.UsageError("--match pairs ports with those of a reference, so it needs --against")
        if (options.outputs or options.ignore) and options.against is None:
            raise click.UsageError("--outputs and --ignore choose the columns of a reference, so they need --against")
        return command(options=options, **given)

    for option in reversed(_OPTIONS):
        with_options = option(with_options)
    return spec_options(with_options)
