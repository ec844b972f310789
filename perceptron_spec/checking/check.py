"""Verifying one spec, whatever is wrong with it."""

import time
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from perceptron_spec.deadline import OutOfTime, time_limit
from perceptron_spec.diagnostics import Diagnostic, Location, SpecError
from perceptron_spec.loader.load import LoadOptions, load_file
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.result import Result
from perceptron_spec.verify.findings import Method
from perceptron_spec.verify.search import TIMED_OUT
from perceptron_spec.verify.verifier import verify


class CheckOptions(NamedTuple):
    load: LoadOptions = LoadOptions()
    method: Method = "auto"
    timeout: float | None = 60


def check_definition(definition: Definition, options: CheckOptions) -> Result:
    try:
        network = definition.runnable()
    except SpecError as failure:
        return Result.stopped(definition.path, definition.name, "invalid", list(failure.diagnostics))
    with time_limit(options.timeout):
        result = verify(network, definition.claims, options.method, definition.path, definition.name)
    return replace(result, files=definition.files)


def check_file(path: str, options: CheckOptions) -> Result:
    """The time limit covers the load too. Even a bug in pspec is a result, so that one file never stops the rest."""
    started, name = time.perf_counter(), PurePath(path).stem
    try:
        with time_limit(options.timeout):
            result = check_definition(load_file(path, options.load), options)
    except SpecError as failure:
        result = Result.stopped(path, name, "invalid", list(failure.diagnostics))
    except OutOfTime:
        result = Result.stopped(path, name, "undecided", [Diagnostic(*TIMED_OUT, Location(path), "warning")])
    except MemoryError:
        exhausted = Diagnostic("too-large", "the memory ran out", "check a smaller size", Location(path), "warning")
        result = Result.stopped(path, name, "undecided", [exhausted])
    except Exception as bug:
        problem = f"pspec failed on this file ({type(bug).__name__}: {bug})"
        failed = Diagnostic("internal-error", problem, "this is a bug in pspec: please report it", Location(path))
        result = Result.stopped(path, name, "undecided", [failed])
    return replace(result, seconds=time.perf_counter() - started)
