"""The verdict on a network and its claims."""

import time
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from perceptron_spec.base.deadline import OutOfTime, no_time_limit, seconds_left, time_limit
from perceptron_spec.base.diagnostics import Diagnostic, Problem, SpecError
from perceptron_spec.base.numbers import format_count, format_number
from perceptron_spec.claims.evaluation import ClaimEvaluator
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.listed_rows import check_listed
from perceptron_spec.engines.rows import Rows, counting_order
from perceptron_spec.expr import build
from perceptron_spec.model.budget import breaches
from perceptron_spec.model.claims import Claims, Robust
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import count_rows
from perceptron_spec.model.result import Counterexample, Result, Status
from perceptron_spec.model.table import FREE, Table
from perceptron_spec.provers.enumeration.layered import SMALL_DOMAIN
from perceptron_spec.provers.prover import Counts, Method, Obstacle
from perceptron_spec.provers.search import TIMED_OUT, search
from perceptron_spec.verify import vacuity
from perceptron_spec.verify.counterexample import counterexample

EXAMPLES = 5
_METHOD_WORDS = {"hashing": "structural hashing", "sat": "SAT", "smt": "Z3", "bdd": "decision diagrams"}


@dataclass
class _Verdict:
    status: Status
    summary: str
    method: str | None = "enumerate"
    rows_checked: int | None = 0
    rows_wrong: int | None = None
    counterexamples: list[Counterexample] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    rows_undecided: int | None = None


def verify(network: Network, claims: Claims, method: Method = "auto", path: str = "", name: str = "") -> Result:
    """Runs under the caller's `time_limit`. Whatever is wrong with the spec is a result, not an exception."""
    started = time.perf_counter()
    try:
        verdict = _Verifier(Goal(network, claims), method).verdict()
    except (Problem, SpecError) as failure:
        found = list((failure.at(claims.location) if isinstance(failure, Problem) else failure).diagnostics)
        verdict = _Verdict("invalid", Result.stopped(path, name, "invalid", found).summary, None, diagnostics=found)
    except OutOfTime:
        verdict = _undecided(claims, TIMED_OUT)
    for breach in breaches(network, claims.budgets) if verdict.status != "invalid" else ():
        verdict.diagnostics.insert(0, breach)
        verdict.summary = f"{verdict.summary}, and {breach.problem}" if verdict.status == "refuted" else breach.problem
        verdict.status = "refuted"
    total, seconds = count_rows(network.inputs), time.perf_counter() - started
    return Result(
        path, name, rows_total=total, seconds=seconds, units=network.units.size, depth=network.depth, **vars(verdict)
    )


def _undecided(claims: Claims, obstacle: Obstacle, progress: str = "") -> _Verdict:
    diagnostic = Diagnostic(*obstacle, claims.location, severity="warning")
    return _Verdict("undecided", obstacle.problem + progress, None, diagnostics=[diagnostic])


def _rows(count: int, kind: str = "") -> str:
    return f"{format_count(count)} {kind}{'row' if count == 1 else 'rows'}"


def _wrong_rows(wrong: int, checked: int, kind: str = "") -> str:
    count = f"{wrong:,}" if wrong < 2**72 else f"{'about ' if wrong.bit_count() > 1 else ''}{format_count(wrong)}"
    return f"{count} of {_rows(checked, kind)} {'is' if wrong == 1 else 'are'} wrong"


class _Verifier:
    def __init__(self, goal: Goal, method: Method) -> None:
        self.goal, self.method = goal, method
        self.network, self.claims, self.total = goal.network, goal.claims, goal.rows_total
        self.has_formulas = bool(goal.checks or goal.domain_checks)
        self.is_only_points = goal.table_is_points and not self.has_formulas

    def verdict(self) -> _Verdict:
        """A guard that cannot decide keeps the claims from being verified, but not from being refuted."""
        doubt = None
        try:
            if self.total is not None or not self.is_only_points or self.claims.robust:
                vacuity.require_defined(self.goal, self.method)
            if not self.claims.is_vetted:
                vacuity.require_meaningful(self.goal, self.method)
        except vacuity.Undecided as undecided:
            doubt = undecided.obstacle
        verdict = self.decided()
        return _undecided(self.claims, doubt) if doubt and verdict.status == "verified" else verdict

    def decided(self) -> _Verdict:
        """The table's rows one by one, and a search for the rest; or one search for both, which counts them as one."""
        goal, points = self.goal, self.goal.points
        if self.claims.robust:
            return self.robust(self.claims.robust)
        is_data = self.total is None or self.claims.min_accuracy < 1
        is_small = self.has_formulas and (self.total or 0) <= SMALL_DOMAIN
        if points is None or (not is_data and (not goal.table_is_points or is_small or self.method == "sat")):
            return self.searched(with_table=goal.table is not None)
        listed = self.listed(points)
        if listed.status == "refuted" or self.is_only_points:
            return listed
        with_table = not goal.table_is_points and self.claims.min_accuracy == 1
        searched = self.searched(with_table)
        if searched.status == "verified" and not with_table and (self.margins or not goal.checks):
            searched = listed if not goal.checks else replace(searched, summary=f"{searched.summary}; {listed.summary}")
        if searched.status == "undecided" and self.total is None:
            searched.rows_checked = listed.rows_checked
        return searched

    def robust(self, robust: Robust) -> _Verdict:
        """The other claims come first, since the rows may take all the time that there is."""
        from perceptron_spec.verify.robustness import broken_row, certified

        goal, points = self.goal, self.goal.neighbourhoods.points
        with time_limit(seconds_left() / 2):
            others = self.searched(with_table=False) if self.has_formulas else None
        if others and others.status == "refuted":
            return others
        found = certified(goal, points, self.method)
        total, broken = len(found.rows), len(found.broken)
        if not total:
            raise vacuity.nothing_allowed(goal, "input near a row of the table")
        undecided = total - found.proved - broken
        counts = f"{found.proved:,} proved, {broken:,} broken, {undecided:,} undecided{self.margins}"
        summary = f"{_rows(total, 'listed ')} within {robust}: {counts}"
        method = max(found.methods, key=found.methods.__getitem__, default="enumerate")
        verdict = _Verdict("verified", summary, method, total, broken, rows_undecided=undecided)
        if found.is_refuted:
            with no_time_limit():
                examples = [broken_row(goal, points, *each) for each in sorted(found.broken.items())[:EXAMPLES]]
            return replace(verdict, status="refuted", counterexamples=examples)
        if not found.is_verified:
            diagnostics = _undecided(self.claims, found.obstacle).diagnostics
            return replace(verdict, status="undecided", method=None, diagnostics=diagnostics)
        if others and others.status == "undecided":
            others = self.searched(with_table=False)
        if others and others.status != "verified":
            return others
        return replace(verdict, summary=f"{others.summary}; {summary}") if others and goal.checks else verdict

    @property
    def margins(self) -> str:
        accuracy, tolerance = self.claims.min_accuracy, self.claims.tolerance
        if accuracy == 1 and not tolerance:
            return ""
        return f" (min_accuracy {format_number(accuracy)}, tolerance {format_number(tolerance)})"

    def listed(self, points: Table) -> _Verdict:
        goal, accuracy = self.goal, self.claims.min_accuracy
        broken = self.broken_at(points) if self.total is None else []
        found = check_listed(self.network, points, goal.allowed, goal.tolerances)
        # Data is counted as it is listed, repeats and all.
        chosen = goal.distinct_points if accuracy == 1 else np.flatnonzero
        checked, wrong = len(chosen(found.checked)), chosen(found.wrong).tolist()
        verdict = _Verdict("verified", self.coverage(checked), rows_checked=checked, rows_wrong=len(wrong))
        if accuracy < 1 and checked:
            share = Fraction(10_000 * (checked - len(wrong)) // checked, 100)
            verdict.summary = f"{checked - len(wrong):,} of {checked:,} listed rows are right, {format_number(share)}%"
        elif wrong:
            verdict.summary = _wrong_rows(len(wrong), checked, "" if checked == self.total else "listed ")
        verdict.summary += self.margins
        with no_time_limit():
            if checked - len(wrong) < accuracy * checked:
                verdict.status = "refuted"
                for row in wrong[:EXAMPLES]:
                    table = points.take(slice(row, row + 1)) if accuracy < 1 else goal.table
                    verdict.counterexamples.append(counterexample(goal, tuple(points.inputs.row(row)), table))
            elif broken:
                examples = [counterexample(goal, tuple(points.inputs.row(row)), None) for row in broken[:EXAMPLES]]
                summary = _wrong_rows(len(broken), points.row_count, "listed ")
                verdict = _Verdict("refuted", summary, "enumerate", points.row_count, len(broken), examples)
        return verdict

    def broken_at(self, points: Table) -> list[int]:
        """The points that break an expression. Among real inputs they are the likeliest, and the plainest to show."""
        goal = self.goal
        if not points.row_count or not (self.has_formulas or goal.undefined):
            return []
        goal.require_defined_on(points.inputs)
        rows = Rows.of(points.inputs, self.network.input_domains)
        broken: list[int] = np.flatnonzero(
            ClaimEvaluator(self.network, [goal.wrong(with_table=False)])(rows)[0]
        ).tolist()
        return broken

    def coverage(self, checked: int | None) -> str:
        if self.total is None and checked is not None:
            return f"{_rows(checked, 'listed ')}; other values of the real inputs are not checked"
        if self.total is not None and checked == self.total:
            return "its one row" if checked == 1 else f"all {_rows(checked)}"
        reasons = ["outside 'assume'"] if self.claims.assume else []
        if self.goal.table is not None and not self.goal.checks and not (self.total is None and self.table_is_total):
            reasons.append("not given by the table")
        if self.total is None:
            return f"every input but those {' or '.join(reasons)}" if reasons else "every input"
        if checked is None:
            return f"all {_rows(self.total)} but those {' or '.join(reasons)}"
        return f"{format_count(checked)} of {_rows(self.total)}; the rest are {' or '.join(reasons)}"

    @property
    def table_is_total(self) -> bool:
        """Whether it fixes some output on every input."""
        table = self.goal.table
        if table is None or not (table.has_default or self.goal.needs_every_row):
            return False
        return bool(((table.says != FREE).all(axis=0) & table.has_column).any())

    def searched(self, with_table: bool) -> _Verdict:
        goal = self.goal
        covered = goal.allowed
        if with_table and not goal.checks:
            # Keeping within a domain is no claim, so it covers a row only by failing there.
            fixed = list(map(goal.table_checks, range(len(goal.output_names))))
            covered = build.all_of([covered, build.any_of([*fixed, goal.wrong(with_table=False)])])
        found = search(
            self.network, [goal.wrong(with_table)], self.method, EXAMPLES if self.total else 1, covered, shortens=True
        )
        (wrong,), counts = found.outcomes, found.counts or Counts(0, 0, [0])
        is_counted = counts.rows == self.total
        if found.obstacle:
            progress = (
                f"; {format_count(counts.rows)} of {_rows(self.total or 0)} were enumerated" if counts.rows else ""
            )
            verdict = _undecided(self.claims, found.obstacle, progress + "; no wrong row was found")
            return replace(verdict, rows_checked=counts.covered)
        if wrong.is_ruled_out:
            is_whole = covered.constant == 1 or (self.table_is_total and not self.claims.assume)
            checked = counts.covered if is_counted else self.total if is_whole else None
            words = " ".join(_METHOD_WORDS.get(word, word) for word in str(wrong.method).split())
            by_method = "" if wrong.method == "enumerate" else f", by {words}"
            summary = self.coverage(checked) + (self.margins if with_table else "") + by_method
            return _Verdict("verified", summary, wrong.method, checked, 0)
        order = counting_order(self.network.inputs)
        rows = sorted(wrong.rows, key=lambda row: [row[column] for column in order])
        with no_time_limit():
            examples = [counterexample(goal, row, goal.table if with_table else None) for row in rows]
        if is_counted:
            summary = _wrong_rows(counts.hits[0], counts.covered)
            return _Verdict("refuted", summary, found.counted_by, counts.covered, counts.hits[0], examples)
        least = max(counts.hits[0], len(examples))
        summary = (
            "the claims fail on some input" if self.total is None else "at least " + _wrong_rows(least, self.total)
        )
        return _Verdict("refuted", summary, wrong.method, counts.covered, None, examples)
