"""Closing the rules' questions: by simulation first, and what is left by search."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from perceptron_spec.base.deadline import OutOfTime, check_deadline, seconds_left, time_limit
from perceptron_spec.engines.rows import Rows
from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.rule import LintRule
from perceptron_spec.lint.sampling import Sampler
from perceptron_spec.lint.simulation import Simulation
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.ports import Row
from perceptron_spec.provers.prover import Obstacle
from perceptron_spec.provers.search import TIMED_OUT, search
from perceptron_spec.verify import vacuity

_Reason = tuple[str, str]
"""Why questions were left open, and a remedy."""

_MORE_TIME = "allow more with --timeout (timeout= in Python), or lint a smaller size"
OUT_OF_TIME = "the time ran out", _MORE_TIME
_NONLINEAR = "'assume' is not piecewise linear in the real inputs", "rewrite it so, or give the inputs finite domains"
_TOO_DENSE = "no row tried settles it, and the sums are too wide for a solver in the time allowed", _MORE_TIME
_TOO_MANY_NEAR = "no row tried shows it, but some lie near enough to a threshold", "check a smaller size"

_SEARCH_SHARE = 0.1
"""Of the time limit, what one search may take. A question that needs longer is seldom decided in the rest."""
_LATER_SHARE = 0.03
"""The same, once a search over real inputs has run out of time: the next rule mostly asks about the same units."""
_WEIGHT_BITS_PER_SECOND = 500
"""A solver is not started on a unit whose weights have more set bits than this for each second that it is given.

The schedule cannot foresee that SAT will fail there, and would spend each search's whole time on it.
"""
_ENUMERABLE = 2**24
_STEERING_ROUNDS = 8
_FIRST_BATCH = 32


class RuleRunner:
    def __init__(self, context: LintContext, simulation: Simulation, rules: Sequence[LintRule[Any]]) -> None:
        self.context, self.simulation, self.rules = context, simulation, rules
        self.obstacles: dict[LintRule[Any], _Reason] = {}
        self.saw_every_row = False
        self.listed_rows = 0
        self._why_no_row = OUT_OF_TIME
        self._search_seconds = _SEARCH_SHARE * seconds_left()
        self._later_seconds = _LATER_SHARE * seconds_left()
        self._is_enumerable = context.rows_total is not None and context.rows_total <= _ENUMERABLE

    def simulate(self) -> None:
        sampler, is_real = Sampler(self.context), self.context.rows_total is None
        if self.context.is_assumed:
            with time_limit(self._search_seconds if is_real else None):
                found = search(self.context.network, [self.context.goal.allowed], shortens=True)
            (allowed,) = found.outcomes
            if allowed.is_ruled_out:
                raise vacuity.nothing_allowed(self.context.goal)
            if found.obstacle:
                self._why_no_row = _reason(found.obstacle)
            self._replay(allowed.rows)
        self._observe(sampler.opening())
        for rule in self.rules:
            rule.deduce()
        if (table := sampler.table()) is not None:
            self._observe(sampler.listed(table), is_listed=True)
            self.listed_rows = table.row_count
        with suppress(OutOfTime), time_limit(None if sampler.covers_domain else self._search_seconds):
            chunks = takewhile(lambda _: any(rule.pending() for rule in self.rules), sampler.broad())
            self._observe(chunks)
        check_deadline()
        self.saw_every_row = sampler.covers_domain
        self._steer(sampler)

    def _steer(self, sampler: Sampler) -> None:
        """A rule gets more rounds for as long as they close some of its questions."""
        gaining = {rule: len(rule.pending()) for rule in self.rules}
        for _ in range(_STEERING_ROUNDS):
            self._observe(sampler.steered(sorted({signal for each in gaining for signal in each.to_steer()})))
            gaining = {each: left for each, before in gaining.items() if 0 < (left := len(each.pending())) < before}

    def _observe(self, chunks: Iterable[Rows], is_listed: bool = False) -> None:
        for rows in chunks:
            sample = self.simulation.sample(rows, is_listed)
            if len(sample.rows.values):
                self.context.allowed_row = self.context.allowed_row or self.simulation.row(sample, 0)
                with np.errstate(all="ignore"):
                    for rule in self.rules:
                        check_deadline()
                        rule.observe(sample)

    def _replay(self, rows: Sequence[Row]) -> None:
        """A row that a solver had to find often answers other questions too."""
        if rows:
            self._observe([Rows.of(Scaled.of(rows), self.context.network.input_domains)])

    def prove(self, rule: LintRule[Any]) -> None:
        if self.context.allowed_row is None:
            self.obstacles[rule] = self._why_no_row
            return
        asked, size = set(), min(_FIRST_BATCH, rule.most_at_once)
        while questions := [each for each in rule.pending() if each not in asked]:
            batch = [each for each in questions if not self._is_too_dense(rule.signal(each))][:size]
            if not batch:
                self.obstacles[rule] = _TOO_DENSE
                return
            asked.update(batch)
            may_be_shown = any(each.shows_rows and each.pending() for each in self.rules)
            with time_limit(None if self._is_enumerable else self._search_seconds):
                network, formulas = rule.formulas(batch)
                found = search(network, formulas, shortens=may_be_shown)
            for question, outcome in zip(batch, found.outcomes, strict=True):
                if outcome.is_decided:
                    rule.answer(question, outcome.rows[0] if outcome.rows else None)
            self._replay(list(dict.fromkeys(row for outcome in found.outcomes for row in outcome.rows)))
            if found.obstacle:
                self.obstacles[rule] = _reason(found.obstacle)
                if found.obstacle == TIMED_OUT and self.context.rows_total is None:
                    self._search_seconds = self._later_seconds
                return
            size = min(2 * size, rule.most_at_once)
        self.obstacles[rule] = _TOO_MANY_NEAR

    def _is_too_dense(self, signal: int) -> bool:
        is_input = signal < self.context.network.first_unit
        return bool(self._dense) if is_input else signal in self._dense

    @cached_property
    def _dense(self) -> set[int]:
        """The units that are, or read, a sum of so many long weights that asking about it is a subset-sum problem."""
        dense: set[int] = set()
        for signal in () if self._is_enumerable else self.context.live:
            sources, weights, _, _ = self.context.sums.whole(signal)
            bits = 0 if self.context.reads_real(signal) else sum(map(int.bit_count, weights))
            if bits > _WEIGHT_BITS_PER_SECOND * self._search_seconds or not dense.isdisjoint(sources):
                dense.add(signal)
        return dense


def _reason(obstacle: Obstacle) -> _Reason:
    """The other remedies of a search speak of verifying."""
    if obstacle.code == "nonlinear":
        return _NONLINEAR
    return obstacle.problem, obstacle.remedy if obstacle.code == "missing-extra" else _MORE_TIME
