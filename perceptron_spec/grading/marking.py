"""Marking one submitted file, in words that give nothing of the reference away but the values on wrong rows."""

import os
import re
from collections.abc import Sequence
from pathlib import PurePath

from perceptron_spec.base.deadline import no_time_limit, time_limit
from perceptron_spec.base.diagnostics import Diagnostic, Location, listing
from perceptron_spec.base.numbers import ratio
from perceptron_spec.grading.credit import is_out_of_time, verify_each
from perceptron_spec.grading.homework import Exercise, Homework
from perceptron_spec.grading.marks import Mark, MarkStatus, OutputMark, WrongRow
from perceptron_spec.loader.load import LoadOptions
from perceptron_spec.model.budget import breaches
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import format_row
from perceptron_spec.model.result import Counterexample, Result
from perceptron_spec.runner.check import guarded, load_for_check
from perceptron_spec.runner.options import CheckOptions
from perceptron_spec.verify.verifier import verify

_UNDECIDED = "it was proved neither right nor wrong, so the teacher must decide"
_SHARE_AFTER_A_TIMEOUT = 0.2
"""Of the time limit: enough to settle the easy outputs of a network that is too hard as a whole."""
_LONGEST_TEXT = 600


def mark_file(path: str, exercise: Exercise, homework: Homework, timeout: float | None) -> Mark:
    """`path` lies in the real path of a student's folder. This may take `timeout` twice over."""
    folder = os.path.dirname(path)
    if not PurePath(os.path.realpath(path)).is_relative_to(folder):
        return Mark("invalid", f"{exercise.file_name} is a link to a file outside the submission's folder")

    def mark() -> Mark:
        options = CheckOptions(LoadOptions(off_limits=homework.files), against=exercise.reference)
        return _mark_network(exercise.reference.subject(load_for_check(path, options)).network, exercise, timeout)

    found = guarded(path, timeout, mark)
    return stopped_mark(found) if isinstance(found, Result) else found


def stopped_mark(result: Result) -> Mark:
    """For a file that gave no network to verify."""
    # A file that this machine may not open is not the student's fault.
    if result.status == "undecided" or any(found.code == "unreadable-file" for found in result.diagnostics):
        return Mark("undecided", _UNDECIDED, for_teacher=result.diagnostics)
    errors = [_error_for_student(found, os.path.dirname(result.path)) for found in result.diagnostics]
    return Mark("invalid", f"{errors[0].path}:{errors[0].line}: {errors[0].problem}", errors=errors)


def _mark_network(network: Network, exercise: Exercise, timeout: float | None) -> Mark:
    claims, points = exercise.reference.claims, exercise.points
    if broken := [breach.problem for breach in breaches(network, claims.budgets)]:
        return Mark("refuted", f"over budget: {'; '.join(broken)}")
    whole = verify(network, _unquoted(claims))
    results = [whole] * len(exercise.shares)
    if not whole.ok and len(exercise.shares) > 1:
        seconds = timeout and timeout * (_SHARE_AFTER_A_TIMEOUT if is_out_of_time(whole) else 1)
        with no_time_limit(), time_limit(seconds):
            results = verify_each(network, [each._replace(claims=_unquoted(each.claims)) for each in exercise.shares])
        if all(results):
            doubts = whole.diagnostics or [_only_apart(whole, claims.location)]
            return Mark("undecided", _UNDECIDED, for_teacher=doubts)
    outputs = [_output_mark(share.port.name, result) for share, result in zip(exercise.shares, results, strict=True)]
    proved = ratio(points.numerator * sum(result.ok for result in results), points.denominator * len(results))
    doubts = [found for result in results if result.status in ("undecided", "invalid") for found in result.diagnostics]
    status: MarkStatus = "undecided" if doubts else "verified" if whole.ok else "refuted"
    reason = _UNDECIDED if doubts else whole.summary if whole.ok or len(outputs) == 1 else _by_output(outputs)
    return Mark(status, reason, proved, outputs, for_teacher=list(dict.fromkeys(doubts)))


def _only_apart(whole: Result, location: Location) -> Diagnostic:
    problem = f"each output meets its own claims, but together they fail: {whole.summary}"
    return Diagnostic("fails-together", problem, "give the mark by hand", whole.location or location, "warning")


def _by_output(outputs: Sequence[OutputMark]) -> str:
    sides = {"wrong": "refuted", "right": "verified"}
    names = {word: [each.name for each in outputs if each.status == status] for word, status in sides.items()}
    return "; ".join(
        f"{listing(some)} {'is' if len(some) == 1 else 'are'} {word}" for word, some in names.items() if some
    )


def _unquoted(claims: Claims) -> Claims:
    """Claims whose failures neither quote a property nor advise a change to the reference."""
    return claims._replace(
        properties=tuple(each._replace(when_false="a required property is false") for each in claims.properties),
        output_domains={name: each._replace(is_default=False) for name, each in claims.output_domains.items()},
        budgets=(),
    )


def _output_mark(name: str, result: Result) -> OutputMark:
    if result.ok:
        return OutputMark(name, "verified", result.summary)
    if result.status != "refuted":
        # `invalid` here means that the reference's claims have no meaning for this network.
        return OutputMark(name, "undecided", "proved neither right nor wrong")
    rows = list(map(_wrong_row, result.counterexamples))
    return OutputMark(name, "refuted", result.summary, rows, max((result.rows_wrong or 0) - len(rows), 0))


def _wrong_row(example: Counterexample) -> WrongRow:
    fault = "; ".join(dict.fromkeys(text for text, _ in example.failures))
    return WrongRow(format_row(example.inputs), fault, [text for text, _ in example.sums])


def _error_for_student(found: Diagnostic, folder: str) -> Diagnostic:
    """With paths from the student's own folder, and no way out that takes an option of the command."""

    def own(text: str) -> str:
        return text.replace(folder + os.sep, "").replace(folder, os.curdir)[:_LONGEST_TEXT]

    problem = "this exercise may not use that file" if found.code == "reads-reference" else own(found.problem)
    ways = re.split("(?=, or |; )", own(found.remedy))
    remedy = "".join(way for way in ways if not re.search(r"(?<![\w-])--[a-z]", way)).removeprefix(", or ").lstrip("; ")
    location = found.location._replace(path=own(found.path))
    return found._replace(problem=problem, remedy=remedy, location=location, context=tuple(map(own, found.context)))
