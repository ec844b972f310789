"""The verdict on a network and its claims."""

import time
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

import numpy as np

from perceptron_spec.deadline import OutOfTime, no_time_limit
from perceptron_spec.diagnostics import Diagnostic, Problem, SpecError, counted, error
from perceptron_spec.engines.rows import Rows, counting_order
from perceptron_spec.expr import build
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.exact import Array
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import count_rows
from perceptron_spec.model.result import Counterexample, Result, Status
from perceptron_spec.model.table import FREE, GIVEN, Table
from perceptron_spec.numbers import format_count, format_number
from perceptron_spec.verify import soundness
from perceptron_spec.verify.counterexample import counterexample
from perceptron_spec.verify.findings import Findings, Method
from perceptron_spec.verify.goal import Goal
from perceptron_spec.verify.judge import Judge
from perceptron_spec.verify.listed_rows import check_listed, spelled_out
from perceptron_spec.verify.search import SMALL_DOMAIN, TIMED_OUT, search
from perceptron_spec.verify.table_formulas import TableFormulas

EXAMPLES = 5


@dataclass
class _Verdict:
    status: Status
    summary: str
    method: Literal["enumerate", "sat"] | None = "enumerate"
    rows_checked: int | None = 0
    rows_wrong: int | None = None
    counterexamples: list[Counterexample] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)


def verify(network: Network, claims: Claims, method: Method = "auto", path: str = "", name: str = "") -> Result:
    """Runs under the caller's `time_limit`. Whatever is wrong with the spec is a result, not an exception."""
    started = time.perf_counter()
    try:
        verdict = _Verifier(Goal(network, claims), method).verdict()
    except (Problem, SpecError) as failure:
        found = list((failure.at(claims.location) if isinstance(failure, Problem) else failure).diagnostics)
        verdict = _Verdict("invalid", Result.stopped(path, name, "invalid", found).summary, None, diagnostics=found)
    except soundness.Undecided as undecided:
        verdict = _undecided(claims, undecided.findings.obstacle or TIMED_OUT)
    except OutOfTime:
        verdict = _undecided(claims, TIMED_OUT)
    sizes = {"units": network.units.size, "depth": network.depth}
    for measure, most, location in claims.budgets:
        if sizes[measure] > most and verdict.status != "invalid":
            has = f"has {counted(sizes[measure], 'unit')}" if measure == "units" else f"has depth {sizes[measure]}"
            problem = f"the network {has}, and the budget is {most}"
            verdict.diagnostics.insert(
                0, Diagnostic("over-budget", problem, "shrink it, or raise the budget", location)
            )
            verdict.summary = f"{verdict.summary}, and {problem}" if verdict.status == "refuted" else problem
            verdict.status = "refuted"
    total, seconds = count_rows(network.inputs), time.perf_counter() - started
    return Result(
        path, name, rows_total=total, seconds=seconds, units=sizes["units"], depth=sizes["depth"], **vars(verdict)
    )


def _undecided(claims: Claims, obstacle: tuple[str, str, str], covered: str = "") -> _Verdict:
    diagnostic = Diagnostic(*obstacle, claims.location, severity="warning")
    return _Verdict("undecided", obstacle[1] + covered, None, diagnostics=[diagnostic])


def _rows(count: int, kind: str = "") -> str:
    return f"{format_count(count)} {kind}row{'s' * (count != 1)}"


def _wrong_rows(wrong: int, checked: int, kind: str = "") -> str:
    return f"{format_count(wrong)} of {_rows(checked, kind)} {'is' if wrong == 1 else 'are'} wrong"


class _Verifier:
    def __init__(self, goal: Goal, method: Method) -> None:
        self.goal, self.method = goal, method
        self.network, self.claims = goal.network, goal.claims
        self.total = count_rows(goal.network.inputs)
        self.has_default = goal.table is not None and not isinstance(goal.table.unlisted, str)
        self._keys: Array | None = None
        self._has_repeats = False

    def verdict(self) -> _Verdict:
        goal, table = self.goal, self.goal.table
        soundness.require_claims(goal)
        points = None if table is None else spelled_out(table, self.network.input_domains)
        if self.claims.min_accuracy < 1 and (points is None or self.has_default):
            remedy = "list each row on its own, with 'unlisted_rows: skip'"
            raise error(
                "bad-value", "min_accuracy needs a table whose rows can be counted", remedy, self.claims.location
            )
        if self.total is None:
            return self.over_reals(points)
        soundness.require_defined(goal, self.method)
        soundness.require_something_allowed(goal, self.method)
        soundness.require_properties_that_can_fail(goal)
        if goal.needs_every_row and (points is None or len(self.distinct(points)) < self.total):
            soundness.require_every_row(goal, self.method)
        in_one_search = self.has_default or self.method == "sat" or (goal.checks and self.total <= SMALL_DOMAIN)
        if points is None or (in_one_search and self.claims.min_accuracy == 1):
            if table is not None:
                soundness.require_cells_checked(goal, self.method)
            return self.searched(with_table=table is not None)
        listed = self.listed(points)
        if listed.status == "refuted" or not goal.checks:
            return listed
        searched = self.searched(with_table=False)
        if searched.status == "verified" and self.states_margins:
            searched.summary += f"; {listed.summary}"
        return searched

    @property
    def states_margins(self) -> bool:
        return self.claims.min_accuracy < 1 or self.claims.tolerance > 0

    @property
    def margins(self) -> str:
        accuracy, tolerance = format_number(self.claims.min_accuracy), format_number(self.claims.tolerance)
        return f" (min_accuracy {accuracy}, tolerance {tolerance})" if self.states_margins else ""

    def distinct(self, points: Table, chosen: Array | None = None) -> Array:
        """The chosen rows, an input that is listed more than once counting once. Data is counted as it is listed."""
        rows = np.arange(points.row_count) if chosen is None else np.flatnonzero(chosen)
        if self.total is None or (chosen is not None and self.claims.min_accuracy < 1):
            return rows
        if self._keys is None:
            self._keys = TableFormulas(self.network, points, self.goal.reader).keys
            ordered = np.sort(self._keys)
            self._has_repeats = bool((ordered[1:] == ordered[:-1]).any())
        return rows[np.sort(np.unique(self._keys[rows], return_index=True)[1])] if self._has_repeats else rows

    def listed(self, points: Table) -> _Verdict:
        goal, accuracy = self.goal, self.claims.min_accuracy
        found = check_listed(self.network, points, goal.allowed, goal.tolerances)
        if points.row_count and not found.allowed.any() and not goal.checks:
            raise soundness.nothing_allowed(goal, "row of the table")
        given = points.says == GIVEN if found.allowed.all() else points.says[found.allowed] == GIVEN
        if places := [place for place in goal.outputs_outside(goal.checks) if not given[:, place].any()]:
            raise soundness.unchecked(goal, places)
        checked, wrong = len(self.distinct(points, found.checked)), self.distinct(points, found.wrong)
        verdict = _Verdict("verified", self.coverage(checked), rows_checked=checked, rows_wrong=len(wrong))
        if accuracy < 1 and checked:
            share = Fraction(10_000 * (checked - len(wrong)) // checked, 100)
            verdict.summary = f"{checked - len(wrong):,} of {checked:,} listed rows are right, {format_number(share)}%"
        elif len(wrong):
            verdict.summary = _wrong_rows(len(wrong), checked, "" if checked == self.total else "listed ")
        verdict.summary += self.margins
        if checked - len(wrong) < accuracy * checked:
            verdict.status = "refuted"
            with no_time_limit():
                for row in wrong[:EXAMPLES].tolist():
                    table = points.take(slice(row, row + 1)) if accuracy < 1 else goal.table
                    verdict.counterexamples.append(counterexample(goal, tuple(points.inputs.row(row)), table))
        return verdict

    def coverage(self, checked: int | None) -> str:
        if self.total is None:
            return f"{_rows(checked or 0, 'listed ')}; other values of the real inputs are not checked"
        if checked == self.total:
            return "its one row" if checked == 1 else f"all {_rows(self.total)}"
        reasons = ["outside 'assume'"] * bool(self.claims.assume)
        reasons += ["not given by the table"] * (self.goal.table is not None and not self.goal.checks)
        if checked is None:
            return f"all {_rows(self.total)} but those {' or '.join(reasons)}"
        return f"{format_count(checked)} of {_rows(self.total)}; the rest are {' or '.join(reasons)}"

    def searched(self, with_table: bool) -> _Verdict:
        goal = self.goal
        covered = goal.allowed
        if not goal.checks:
            covered = build.all_of([covered, build.any_of(list(map(goal.table_checks, range(len(goal.output_names)))))])
        findings = search(self.network, [goal.wrong(with_table)], self.method, EXAMPLES, covered)
        (wrong,) = findings.each
        checked: int | None = findings.tally
        if wrong.is_ruled_out and not findings.is_counted:
            checked = self.total if covered.constant == 1 or self.table_fixes_every_row else None
        if wrong.is_ruled_out:
            summary = self.coverage(checked) + self.margins * with_table + ", by SAT" * (findings.method == "sat")
            return _Verdict("verified", summary, findings.method, checked, 0)
        if not wrong.rows:
            return self.unfinished(findings)
        order = counting_order(self.network.inputs)
        rows = sorted(wrong.rows, key=lambda row: [row[place] for place in order])
        with no_time_limit():
            examples = [counterexample(goal, row, goal.table if with_table else None) for row in rows]
        if findings.is_counted:
            return _Verdict(
                "refuted", _wrong_rows(wrong.count, findings.tally), findings.method, checked, wrong.count, examples
            )
        summary = "at least " + _wrong_rows(max(wrong.count, len(examples)), findings.rows_total)
        return _Verdict("refuted", summary, findings.method, checked, None, examples)

    @property
    def table_fixes_every_row(self) -> bool:
        table = self.goal.table
        if table is None or self.claims.assume or table.unlisted == "skip":
            return False
        return bool(((table.says != FREE).all(axis=0) & table.has_column).any())

    def unfinished(self, findings: Findings) -> _Verdict:
        done = findings.rows_enumerated
        covered = f"; {format_count(done)} of {_rows(findings.rows_total)} were enumerated" if done else ""
        verdict = _undecided(self.claims, findings.obstacle or TIMED_OUT, covered + "; no wrong row was found")
        verdict.method, verdict.rows_checked = findings.method, findings.tally
        return verdict

    def over_reals(self, points: Table | None) -> _Verdict:
        """Listed rows can be checked, and can refute an expression. Nothing here can prove one."""
        goal, table = self.goal, self.goal.table
        verdict = None
        if points is not None and points.row_count:
            undefined = build.any_of([each.condition for each in goal.undefined])
            rows = Rows.of(points.inputs, self.network.input_domains)
            faults, wrong = Judge(self.network, [undefined, goal.wrong(with_table=False)])(rows)
            for row in np.flatnonzero(faults)[:1].tolist():
                raise soundness.undefined_at(goal, tuple(points.inputs.row(row)))
            verdict = self.listed(points)
            if verdict.status == "verified" and wrong.any():
                places = np.flatnonzero(wrong).tolist()
                examples = [counterexample(goal, tuple(points.inputs.row(row)), None) for row in places[:EXAMPLES]]
                summary = _wrong_rows(len(places), points.row_count, "listed ")
                verdict = _Verdict("refuted", summary, "enumerate", points.row_count, len(places), examples)
        is_real = [domain.is_real for domain in self.network.input_domains]
        spans_reals = table is not None and table.wild is not None and table.wild[:, is_real].any()
        if verdict and (verdict.status == "refuted" or not (goal.checks or self.has_default or spans_reals)):
            return verdict
        remedy = "give the inputs finite domains, or claim only rows that a table lists"
        obstacle = "real-inputs", "a claim about every real number cannot be proved by checking rows", remedy
        undecided = _undecided(self.claims, obstacle, "; no listed row refutes it" if verdict else "")
        undecided.rows_checked = verdict.rows_checked if verdict else 0
        return undecided
