"""Linting files, with results and reports in the shapes that verifying has."""

import time
from collections.abc import Sequence
from dataclasses import replace

from perceptron_spec.base.diagnostics import Diagnostic, counted
from perceptron_spec.interop.opening import open_spec
from perceptron_spec.lint.findings import UNFINISHED
from perceptron_spec.lint.linter import lint
from perceptron_spec.loader.load import LoadOptions
from perceptron_spec.model.ports import count_rows
from perceptron_spec.model.result import Result, Status
from perceptron_spec.runner import reports
from perceptron_spec.runner.check import guarded

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}


def lint_file(path: str, options: LoadOptions, timeout: float | None, strict: bool) -> Result:
    """The status is that of the lint, not of the claims. Only under `strict` does a finding count against it."""

    def linted() -> Result:
        definition = open_spec(path, options)
        network, diagnostics = definition.network, lint(definition, timeout)
        findings, unfinished = _counts(diagnostics)
        status: Status = "refuted" if strict and findings else "undecided" if strict and unfinished else "linted"
        return Result(
            definition.path,
            definition.name,
            status,
            f"lint has {_summary(diagnostics)}; it does not check the claims",
            rows_total=count_rows(network.inputs),
            units=network.units.size,
            depth=network.depth,
            diagnostics=diagnostics,
            files=definition.files,
        )

    started = time.perf_counter()
    result = guarded(path, timeout, linted)
    return replace(result, seconds=time.perf_counter() - started)


def _counts(diagnostics: Sequence[Diagnostic]) -> tuple[int, int]:
    """The findings, and the checks that were not finished."""
    codes = [found.code for found in diagnostics if found.severity == "warning"]
    return len(codes) - codes.count(UNFINISHED), codes.count(UNFINISHED)


def _summary(diagnostics: Sequence[Diagnostic]) -> str:
    findings, unfinished = _counts(diagnostics)
    text = counted(findings, "finding") if findings else "no findings"
    return f"{text} and {counted(unfinished, 'unfinished check')}" if unfinished else text


def closing_line(results: Sequence[Result]) -> str:
    """A finding in a file that several specs use counts once."""
    linted = [result for result in results if result.units is not None]
    diagnostics = list(dict.fromkeys(found for result in linted for found in result.diagnostics))
    failed = f"{counted(len(results) - len(linted), 'spec')} could not be linted"
    if not linted:
        return failed
    return f"{_summary(diagnostics)} in {counted(len(linted), 'spec')}" + f"; {failed}" * (len(linted) < len(results))


def annotation(diagnostic: Diagnostic, strict: bool) -> str:
    """A GitHub annotation on the finding's own line."""
    level = "error" if strict and diagnostic.severity == "warning" else _LEVELS[diagnostic.severity]
    return reports.annotation(level, diagnostic.location, diagnostic.code, diagnostic.message)
