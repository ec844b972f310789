"""Results as text, JSON, JUnit XML and GitHub annotations."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Context
from typing import Literal

from perceptron_spec.base.diagnostics import Diagnostic, Location, counted, printable, printable_path
from perceptron_spec.base.numbers import Number, format_number
from perceptron_spec.model.result import EXIT_BUG, EXIT_CODES, Result
from perceptron_spec.model.result_text import result_text

Format = Literal["text", "json", "junit", "github", "vnncomp"]

_GRAVEST_FIRST = (EXIT_BUG, EXIT_CODES["invalid"], EXIT_CODES["refuted"], EXIT_CODES["undecided"])
_NOT_A_SPEC = "not a .yaml or .yml file"
_GITHUB_DATA = str.maketrans({"%": "%25", "\n": "%0A"})
_GITHUB_PROPERTY = _GITHUB_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def exit_code(results: Iterable[Result]) -> int:
    """With no results it is that of an invalid spec, since nothing was checked."""
    codes = {result.exit_code for result in results} or {EXIT_CODES["invalid"]}
    return next((code for code in _GRAVEST_FIRST if code in codes), 0)


def report(style: Format, results: Sequence[Result], passed_over: Sequence[str] = (), graded: bool = False) -> str:
    """A whole report. `graded` names the files passed over, and those that each submission used."""
    if style == "json":
        import json

        text = json.dumps({"results": [result.to_json() for result in results], "passed_over": passed_over})
        return text.replace("##[", r"##\u005b") + "\n"  # the same string, but no command to GitHub's runner
    if style == "vnncomp":
        return "".join(map(_vnncomp, results))
    if style == "junit":
        return _junit(results, graded)
    if style == "github":
        lines = [line for result in results for line in _annotations(result, graded)]
        lines += [annotation("warning", Location(path), "passed over", _NOT_A_SPEC) for path in passed_over if graded]
        lines.append(tally(results, passed_over))
    else:
        lines = [whole_text(result, graded) for result in results] + closing_lines(results, passed_over, graded)
    return "".join(line + "\n" for line in lines)


def errors_of(result: Result) -> list[Diagnostic]:
    """What `verdict_text` leaves out: why a spec is invalid."""
    return [found for found in result.diagnostics if result.status == "invalid" and found.severity == "error"]


def verdict_text(result: Result, graded: bool = False) -> str:
    errors = errors_of(result)
    summary = counted(len(errors), "error") if errors else result.summary
    rest = [
        found._replace(problem=found.remedy, remedy="") if found.remedy and found.problem in summary else found
        for found in result.diagnostics
        if found not in errors
    ]
    text = result_text(replace(result, summary=summary, diagnostics=rest))
    if used := [path for path in result.files if graded and path != result.path]:
        text += f"\n  uses: {printable(', '.join(used))}"
    return text


def whole_text(result: Result, graded: bool = False) -> str:
    return "\n".join([verdict_text(result, graded), *map(str, errors_of(result))])


def closing_lines(results: Sequence[Result], passed_over: Sequence[str], graded: bool) -> list[str]:
    named = [f"{printable_path(path)}: passed over: {_NOT_A_SPEC}" for path in passed_over if graded]
    return [*named, tally(results, passed_over)] if len(results) > 1 or passed_over else []


def tally(results: Sequence[Result], passed_over: Sequence[str] = ()) -> str:
    counts = Counter[str](result.status for result in results)
    by_status = ", ".join(f"{counts[status]:,} {status}" for status in EXIT_CODES if counts[status])
    others = f"; {counted(len(passed_over), 'other file')} passed over" if passed_over else ""
    return counted(len(results), "spec") + (f": {by_status}" if results else "") + others


def _vnncomp(result: Result) -> str:
    """The result file of VNN-COMP. It is `sat` just when there is a counterexample to show."""
    if result.status == "undecided" and result.exit_code != EXIT_BUG:
        return "timeout\n" if any(found.code == "timeout" for found in result.diagnostics) else "unknown\n"
    if result.status != "refuted" or not result.counterexamples:
        return "unsat\n" if result.ok else "error\n"
    first = result.counterexamples[0]
    sides = {"X": first.row, "Y": first.outputs}
    pairs = [f"({side}_{at} {_vnncomp_number(each)})" for side, row in sides.items() for at, each in enumerate(row)]
    return "sat\n(" + "\n ".join(pairs) + ")\n"


def _vnncomp_number(value: Number) -> str:
    """The competition reads each as a float, so one with no decimal form is rounded, far past a float's digits."""
    exact = format_number(value)
    return str(Context(prec=40).divide(value.numerator, value.denominator)) if "/" in exact else exact


def _junit(results: Sequence[Result], graded: bool) -> str:
    from xml.etree import ElementTree

    counts = Counter(result.status for result in results)
    totals = {
        "name": "pspec",
        "tests": str(len(results)),
        "failures": str(counts["refuted"]),
        "errors": str(counts["invalid"] + counts["undecided"]),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, skipped="0")
    for result in results:
        path = printable(result.path)
        case = ElementTree.SubElement(suite, "testcase", classname="pspec", name=path, file=path)
        case.set("time", f"{result.seconds:.3f}")
        if result.exit_code == 0:
            detail = ElementTree.SubElement(case, "system-out")
        else:
            # An undecided spec is not "skipped", which CI systems show as harmless.
            tag = "failure" if result.status == "refuted" else "error"
            detail = ElementTree.SubElement(case, tag, type=result.status, message=printable(result.summary))
        detail.text = whole_text(result, graded)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _annotations(result: Result, graded: bool) -> Iterator[str]:
    if errors := errors_of(result):
        for found in errors:
            whose = "" if found.path == result.path else f" (in checking {result.path})"
            yield annotation("error", found.location, found.code, found.message + whose)
    elif result.exit_code:
        # A claim in the reference would put every submission's failure on the same line.
        is_own = result.location is not None and (result.location.path == result.path or not graded)
        location = result.location if result.location and is_own else Location(result.path)
        yield annotation("error", location, result.status, *verdict_text(result, graded).split("\n"))


def annotation(level: str, location: Location, title: str, *lines: str) -> str:
    """A workflow command. GitHub finds the file only by a path with forward slashes."""
    path = printable(location.path.replace(os.sep, "/").removeprefix("./")).translate(_GITHUB_PROPERTY)
    message = "\n".join(map(printable, lines)).translate(_GITHUB_DATA)
    return f"::{level} file={path},line={location.line},col={location.column},title={title}::{message}"
