"""Finding inputs on which formulas are true, or proving that there are none, by whichever method is cheaper."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from perceptron_spec.deadline import OutOfTime, no_time_limit, seconds_left, time_limit
from perceptron_spec.diagnostics import InternalError
from perceptron_spec.expr import build
from perceptron_spec.extras import has_extra, install_command
from perceptron_spec.model.formula import Formula, signals_read
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import count_rows, format_row, pack_row
from perceptron_spec.numbers import format_count
from perceptron_spec.verify.enumeration import Enumeration, exact_enumeration
from perceptron_spec.verify.findings import Finding, Findings, Method, Row
from perceptron_spec.verify.judge import Judge, Replay

if TYPE_CHECKING:
    from perceptron_spec.verify.on_graph import GraphSearch

TIMED_OUT = "timeout", "the time ran out", "allow more with --timeout (timeout= in Python), or check a smaller size"
SMALL_DOMAIN = 2**16
_SMALL_DOMAIN_SECONDS = 2.0
"""A small domain is checked with no graph unless that would take longer than this."""
_QUICK_SECONDS = 0.15
"""No solver is started for what enumeration finishes in this time."""
_COUNTING_SECONDS = 1.0
"""Once the answer is known, enumeration goes on only if it can finish the count in this time."""
_SOLVER_SHARE, _FIRST_TRY_SECONDS = 0.25, 0.4
_SAMPLED_ROWS = 64
_TRIAL_SHARE = 0.04
_MOST_ENUMERATED_BITS = 48
_GATE_SECONDS, _GATE_ROW_SECONDS = 3e-6, 1.5e-12
_SOLVER_WORTHWHILE_SECONDS = 1.0
_MOST_ESTIMATED_GATES = 20_000_000
_CROSS_CHECK_SHARE = 0.05


def search(
    network: Network,
    wanted: Sequence[Formula],
    method: Method = "auto",
    examples: int = 1,
    tallied: Formula = build.TRUE,
) -> Findings:
    """Every formula is 0 or 1, and every domain finite. Running out of time is an obstacle, not an exception."""
    total = count_rows(network.inputs)
    assert total is not None, "real inputs cannot be searched"
    findings = Findings([Finding() for _ in wanted], total)
    try:
        _Search(network, wanted, tallied, method, examples, findings).run()
    except OutOfTime:
        # A proof on the graph does not stand until it has been cross-checked.
        for finding in findings.each:
            finding.is_ruled_out = False
    if not findings.is_decided and findings.obstacle is None:
        findings.obstacle = TIMED_OUT
    with no_time_limit():
        _confirm(network, wanted, findings)
    return findings


def _confirm(network: Network, wanted: Sequence[Formula], findings: Findings) -> None:
    claimed: dict[Row, list[Formula]] = {}
    for formula, finding in zip(wanted, findings.each, strict=True):
        for row in finding.rows:
            claimed.setdefault(row, []).append(formula)
            if finding.is_ruled_out:
                raise InternalError("one method found an input that another ruled out")
    for row, formulas in claimed.items():
        if not all(Replay(network, row, formulas)(formulas)):
            raise InternalError(
                f"the input {format_row(pack_row(network.inputs, row))} does not replay on the reference"
            )


class _Search:
    def __init__(
        self,
        network: Network,
        wanted: Sequence[Formula],
        tallied: Formula,
        method: Method,
        examples: int,
        findings: Findings,
    ) -> None:
        self.network, self.wanted, self.tallied = network, wanted, tallied
        self.method, self.examples, self.findings = method, examples, findings
        self.can_solve = False

    def run(self) -> None:
        findings, total = self.findings, self.findings.rows_total
        exact, exact_seconds = None, math.inf
        if self.method != "sat" and total.bit_length() <= _MOST_ENUMERATED_BITS:
            judge = Judge(self.network, [*self.wanted, self.tallied])
            exact = exact_enumeration(judge, len(self.wanted), self.examples)
            exact_seconds = exact.seconds_needed
            if exact_seconds < (_SMALL_DOMAIN_SECONDS if total <= SMALL_DOMAIN else _QUICK_SECONDS / 10):
                self.finish(exact)
                return
        self.can_solve = self.method != "enumerate" and has_extra("prove")
        if self.method == "sat" and not self.can_solve:
            self.give_up()
        elif not self.search_graph(exact, exact_seconds):
            self.can_solve = False
            if exact and self.fits(exact):
                self.finish(exact)
            elif not findings.is_decided:
                self.give_up(graph_is_too_large=True)

    def search_graph(self, exact: Enumeration | None, exact_seconds: float) -> bool:
        """False if the graph is not worth building, or too large."""
        from perceptron_spec.logic.graph import GraphTooLarge
        from perceptron_spec.logic.lowering import estimated_gates
        from perceptron_spec.verify.on_graph import GraphSearch

        findings = self.findings
        gates = estimated_gates(self.network, signals_read([*self.wanted, self.tallied]), self.wanted)
        if gates * _GATE_SECONDS > _QUICK_SECONDS:
            self.sample()
            if findings.is_decided:
                if exact:
                    self.finish(exact)
                return True
        if gates > _MOST_ESTIMATED_GATES or self.graph_seconds(gates) > exact_seconds:
            return False
        try:
            graph = GraphSearch(self.network, self.wanted, self.tallied)
        except GraphTooLarge:
            return False
        enumeration = exact
        if exact and graph.input_bits <= _MOST_ENUMERATED_BITS:
            enumeration = min(exact, graph.enumeration(self.examples), key=lambda each: each.seconds_needed)
        if enumeration and enumeration.seconds_needed < 2 * _QUICK_SECONDS:
            self.finish(enumeration)
        else:
            self.share_the_time(graph, enumeration)
        rests_on_graph = enumeration is not exact or not findings.is_counted
        if rests_on_graph and any(finding.is_ruled_out for finding in findings.each):
            graph.cross_check()
        return True

    def share_the_time(self, graph: "GraphSearch", enumeration: Enumeration | None) -> None:
        """Simulation, a short try of the solver, a longer one, and then enumeration if that can still finish."""
        findings = self.findings
        graph.simulate(findings, self.examples)
        tried = 0.0
        if self.can_solve and enumeration:
            # Most proofs take less time than finding out how long enumeration would.
            tried = min(_FIRST_TRY_SECONDS, _SOLVER_SHARE * seconds_left())
            self.solve(graph, tried)
        fallback = enumeration if enumeration and self.fits(enumeration) else None
        if self.can_solve and not findings.is_decided and self.solver_seconds(fallback) > tried:
            self.solve(graph, self.solver_seconds(fallback))
        elif self.can_solve and not findings.rows_enumerated:
            findings.method = "sat"
        if fallback and not all(finding.is_ruled_out for finding in findings.each):
            self.finish(fallback)
        elif not self.can_solve and not findings.is_decided:
            self.give_up()

    def solve(self, graph: "GraphSearch", seconds: float) -> None:
        self.findings.method = "sat"
        with time_limit(seconds):
            graph.solve(self.findings)

    def graph_seconds(self, gates: int) -> float:
        """Roughly what the graph would take: building it, and unless a solver might spare that, enumerating it."""
        rows = min(self.findings.rows_total, 2**_MOST_ENUMERATED_BITS)
        enumerating = gates * rows * _GATE_ROW_SECONDS
        return gates * _GATE_SECONDS + (min(enumerating, _SOLVER_WORTHWHILE_SECONDS) if self.can_solve else enumerating)

    def sample(self) -> None:
        """A plainly false claim should not wait for a large graph, or go unnoticed for want of one."""
        from perceptron_spec.verify.random_rows import random_rows

        domains, judge = self.network.input_domains, Judge(self.network, self.wanted)
        count = min(max(int(_QUICK_SECONDS * 1e9 / judge.cost), 8), _SAMPLED_ROWS)
        rows = random_rows(domains, count, np.random.default_rng(0))
        for finding, truths in zip(self.findings.each, judge(rows), strict=True):
            places = np.flatnonzero(truths)[: self.examples].tolist()
            finding.rows += dict.fromkeys(rows.row(place, domains) for place in places)

    def fits(self, enumeration: Enumeration) -> bool:
        """Whether it would finish in time, going by trial runs where the estimate leaves any doubt."""
        if not self.can_solve and enumeration.seconds_needed < seconds_left() / 10:
            return True
        room = 1 if self.can_solve else 2
        trial = _QUICK_SECONDS / 3 if enumeration.seconds_needed < 30 * seconds_left() else 0
        longest = _TRIAL_SHARE * seconds_left() if enumeration.seconds_needed < 2 * seconds_left() else trial
        while trial and not self.findings.is_decided:
            self.findings.method = "enumerate"
            enumeration.run(self.findings, self.examples, trial)
            # The first blocks pay for their buffers, so one slow trial proves nothing.
            trial = (
                3 * trial if enumeration.seconds_needed > _SOLVER_SHARE * seconds_left() and 3 * trial < longest else 0
            )
        return enumeration.seconds_needed < room * seconds_left()

    def solver_seconds(self, fallback: Enumeration | None) -> float:
        """All the time there is; or, where enumeration would finish, a part that leaves it enough."""
        left = seconds_left() * (1 - _CROSS_CHECK_SHARE)
        if fallback is None:
            return left
        return min(_SOLVER_SHARE * fallback.seconds_needed + _QUICK_SECONDS, left - 1.3 * fallback.seconds_needed)

    def finish(self, enumeration: Enumeration) -> None:
        findings = self.findings
        if not findings.is_decided:
            findings.method = "enumerate"
            enumeration.run(findings, self.examples, math.inf)
        if self.examples > 1 and enumeration.seconds_needed < min(_COUNTING_SECONDS, seconds_left() / 2):
            with suppress(OutOfTime):
                enumeration.run(findings, self.examples, 2 * _COUNTING_SECONDS, until_found=False)
            findings.method = "enumerate"

    def give_up(self, graph_is_too_large: bool = False) -> None:
        too_many = f"{format_count(self.findings.rows_total)} rows are too many to enumerate"
        if self.method != "enumerate" and not graph_is_too_large:
            reason = (
                "SAT needs the 'prove' extra"
                if self.method == "sat"
                else f"{too_many}, and SAT needs the 'prove' extra"
            )
            self.findings.obstacle = "missing-extra", reason, install_command("prove")
        elif self.method == "enumerate":
            self.findings.obstacle = (
                "too-large",
                f"{too_many} in the time allowed",
                "use --method auto, or a longer --timeout",
            )
        else:
            reason = "the network is too large to give to a solver"
            reason = reason if self.method == "sat" else f"{too_many}, and {reason}"
            self.findings.obstacle = "too-large", reason, "check a smaller size, or list rows in a truth_table"
