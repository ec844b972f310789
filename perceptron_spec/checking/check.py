"""Verifying one spec, whatever is wrong with it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple, TypeVar, get_args

from perceptron_spec.checking.options import CheckOptions, Match, unlisted_rows_of
from perceptron_spec.deadline import OutOfTime, time_limit
from perceptron_spec.diagnostics import Diagnostic, Location, SpecError, listing
from perceptron_spec.loader.load import LoadOptions, PathLike, load_file
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.network import Network
from perceptron_spec.model.result import Result
from perceptron_spec.provers.prover import Method
from perceptron_spec.provers.search import TIMED_OUT
from perceptron_spec.verify.verifier import verify

__all__ = ["CheckOptions", "Subject", "check_definition", "check_file", "check_loaded", "load_for_check", "subject_of"]

_T = TypeVar("_T")


class Subject(NamedTuple):
    """What is really verified. Under a reference, the network has the reference's ports and domains."""

    network: Network
    claims: Claims
    files: tuple[str, ...]
    notes: Sequence[Diagnostic] = ()


def with_reference_loaded(options: CheckOptions) -> CheckOptions:
    """Options that many checks can share. Raises SpecError for a reference that cannot be used."""
    if options.against is None:
        return options
    from perceptron_spec.checking.reference import reference_of

    return options._replace(against=reference_of(options))


def load_for_check(path: str, options: CheckOptions) -> Definition:
    """A spec as the options load it: under a reference, as a submission."""
    if options.against is None:
        return load_file(path, options.load)
    from perceptron_spec.checking.reference import reference_of

    return load_file(path, reference_of(options).load_options(options.load))


def subject_of(definition: Definition, options: CheckOptions) -> Subject:
    """Raises SpecError for a spec with no network, or one that does not fit the reference."""
    if options.against is None:
        return Subject(definition.runnable(), options.applied_to(definition.claims), definition.files)
    from perceptron_spec.checking.reference import reference_of

    return Subject(*reference_of(options).hold(definition))


def check_definition(definition: Definition, options: CheckOptions) -> Result:
    path, name = definition.path, definition.name
    with time_limit(options.timeout):
        try:
            network, claims, files, notes = subject_of(definition, options)
        except SpecError as failure:
            return replace(Result.stopped(path, name, "invalid", list(failure.diagnostics)), files=definition.files)
        except OutOfTime:
            return undecided(path, *TIMED_OUT)
        result = verify(network, claims, options.method, path, name)
        if result.status == "refuted":
            from perceptron_spec.verify.hints import hints

            notes = [*hints(network, claims, result), *notes]
    return replace(result, files=files, diagnostics=[*result.diagnostics, *notes])


def check_file(path: str, options: CheckOptions) -> Result:
    """The time limit covers the load too. Even a bug in pspec is a result, so that one file never stops the rest."""

    def check() -> Result:
        shared = with_reference_loaded(options)
        return check_definition(load_for_check(path, shared), shared)

    started = time.perf_counter()
    result = guarded(path, options.timeout, check)
    return replace(result, seconds=time.perf_counter() - started)


def guarded(path: str, timeout: float | None, work: Callable[[], _T]) -> _T | Result:
    """What `work` gives in the time allowed, or else the result that its failure earns the file."""
    try:
        with time_limit(timeout):
            return work()
    except SpecError as failure:
        return Result.stopped(path, PurePath(path).stem, "invalid", list(failure.diagnostics))
    except OutOfTime:
        return undecided(path, *TIMED_OUT)
    except MemoryError:
        return undecided(path, "too-large", "the memory ran out", "check a smaller size")
    except Exception as bug:
        problem = f"pspec failed on this file ({type(bug).__name__}: {bug})"
        return undecided(path, "internal-error", problem, "this is a bug in pspec: please report it", "error")


def undecided(path: str, code: str, problem: str, remedy: str, severity: str = "warning") -> Result:
    diagnostic = Diagnostic(code, problem, remedy, Location(path), severity)
    return Result.stopped(path, PurePath(path).stem, "undecided", [diagnostic])


def check_loaded(
    definition: Definition,
    against: PathLike | Definition | None = None,
    match: Match = "name",
    unlisted_rows: object = None,
    method: Method = "auto",
    timeout: float | None = 60,
    encoding: str | None = None,
) -> Result:
    """`check_definition` for options as a Python caller gives them. A wrong one is a ValueError."""
    for name, value, choices in (("method", method, get_args(Method)), ("match", match, get_args(Match))):
        if value not in choices:
            raise ValueError(f"{name} is {value!r}, but it must be one of {listing(choices)}")
    if match != "name" and against is None:
        raise ValueError("match pairs ports with those of a reference, so it needs against=")
    if timeout is not None and not timeout > 0:
        raise ValueError(f"timeout is {timeout!r}, but it must be None or a number of seconds above 0")
    options = CheckOptions(
        LoadOptions(definition.chosen, encoding=encoding),
        method,
        timeout,
        against,
        match,
        unlisted_rows_of(unlisted_rows),
    )
    return check_definition(definition, options)
