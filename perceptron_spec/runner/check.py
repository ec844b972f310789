"""Verifying one spec, whatever is wrong with it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, TypeVar, get_args

from perceptron_spec.base.deadline import OutOfTime, checked_timeout, time_limit
from perceptron_spec.base.diagnostics import Diagnostic, Location, Problem, SpecError, listing
from perceptron_spec.base.extras import MissingExtra
from perceptron_spec.base.file_kinds import FileKind, require_kind
from perceptron_spec.base.limits import DEFAULT_TIMEOUT
from perceptron_spec.interop.opening import open_spec
from perceptron_spec.loader.load import LoadOptions, PathLike, placed
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.result import Result
from perceptron_spec.provers.prover import Method, Obstacle
from perceptron_spec.provers.search import TIMED_OUT
from perceptron_spec.runner.options import CheckOptions, Match, unlisted_rows_of
from perceptron_spec.runner.subject import Subject
from perceptron_spec.verify.vacuity import Undecided
from perceptron_spec.verify.verifier import verify

if TYPE_CHECKING:
    from perceptron_spec.runner.reference import Reference

_T = TypeVar("_T")
OUT_OF_MEMORY = Obstacle("too-large", "the memory ran out", "check a smaller size")


def reference_of(options: CheckOptions) -> "Reference":
    """`options.against`, read unless it has been. Raises SpecError, or Undecided."""
    from perceptron_spec.runner.reference import Reference, path_of
    from perceptron_spec.runner.spec_reference import spec_reference

    against = options.against
    assert against is not None
    if isinstance(against, Reference):
        return against
    path, usable = path_of(against), (FileKind.SPEC, FileKind.TABLE, FileKind.BLIF, FileKind.ONNX, FileKind.VNNLIB)
    with placed(Location(path)):
        kind = FileKind.SPEC if isinstance(against, Definition) else require_kind(path, *usable)
        if kind is not FileKind.TABLE and (options.outputs or options.ignore):
            remedy = "a spec says so itself, with 'outputs', and 'ignore' beside its table's file"
            raise Problem("bad-option", "the outputs and the ignored columns can be set only for a table file", remedy)
    if isinstance(against, Definition):
        return spec_reference(against, options)
    if kind is FileKind.TABLE:
        from perceptron_spec.runner.table_reference import table_reference

        return table_reference(path, options)
    if kind is FileKind.VNNLIB:
        from perceptron_spec.runner.vnnlib_reference import vnnlib_reference

        return vnnlib_reference(path, options)
    definition = open_spec(path, options.load._replace(spare_params=True), keep_order=options.match == "position")
    return spec_reference(definition, options)._replace(notes=definition.notes)


def with_reference_loaded(options: CheckOptions) -> CheckOptions:
    """Options that many checks can share."""
    return options if options.against is None else options._replace(against=reference_of(options))


def load_for_check(path: str, options: CheckOptions) -> Definition:
    """A spec as the options load it: under a reference, as a submission."""
    if options.against is None:
        return open_spec(path, options.load)
    reference = reference_of(options)
    return open_spec(path, reference.load_options(options.load), keep_order=reference.interface.inputs_by_position)


def subject_of(definition: Definition, options: CheckOptions) -> Subject:
    """Raises SpecError for a spec with no network, or one that does not fit the reference."""
    if options.against is None:
        return Subject(definition.runnable(), options.applied_to(definition.claims), definition.files)
    return reference_of(options).subject(definition)


def check_definition(definition: Definition, options: CheckOptions) -> Result:
    path, name = definition.path, definition.name
    with time_limit(options.timeout):
        try:
            network, claims, files, notes = subject_of(definition, options)
        except SpecError as failure:
            return replace(Result.stopped(path, name, "invalid", list(failure.diagnostics)), files=definition.files)
        except OutOfTime:
            return undecided(path, *TIMED_OUT)
        except Undecided as doubt:
            return undecided(path, *doubt.obstacle)
        result = verify(network, claims, options.method, path, name)
        # Hints are about slips of the pen, which another tool's file does not have.
        if result.status == "refuted" and not definition.is_imported:
            from perceptron_spec.verify.hints import hints

            notes = [*hints(network, claims, result), *notes]
    # The ports have paired off, so the reference does not ask for an output that the import left out.
    own = (
        each._replace(severity="note") if each.code == "output-left-out" and options.against is not None else each
        for each in definition.notes
    )
    return replace(result, files=files, diagnostics=[*result.diagnostics, *notes, *own])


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
    except Undecided as doubt:
        return undecided(path, *doubt.obstacle)
    except MissingExtra as missing:
        return undecided(path, "missing-extra", str(missing), "")
    except MemoryError:
        return undecided(path, *OUT_OF_MEMORY)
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
    timeout: float | None = DEFAULT_TIMEOUT,
    encoding: str | None = None,
    outputs: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
) -> Result:
    """`check_definition` for options as a Python caller gives them. A wrong one is a ValueError."""
    for name, value, choices in (("method", method, get_args(Method)), ("match", match, get_args(Match))):
        if value not in choices:
            raise ValueError(f"{name} is {value!r}, but it must be one of {listing(choices)}")
    if match != "name" and against is None:
        raise ValueError("match pairs ports with those of a reference, so it needs against=")
    if (outputs or ignore) and against is None:
        raise ValueError("outputs and ignore choose the columns of a reference table, so they need against=")
    options = CheckOptions(
        LoadOptions(definition.chosen, encoding=encoding),
        method,
        checked_timeout(timeout),
        against,
        match,
        unlisted_rows_of(unlisted_rows),
        [outputs] if isinstance(outputs, str) else outputs,
        [ignore] if isinstance(ignore, str) else ignore,
    )
    return check_definition(definition, options)
