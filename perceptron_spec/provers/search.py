"""The one way to ask the provers. It replays every row that they find, and cross-checks every proof."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from perceptron_spec.base.deadline import OutOfTime, check_deadline, no_time_limit, seconds_left
from perceptron_spec.base.diagnostics import InternalError
from perceptron_spec.claims.evaluation import Replay
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Row, format_row, pack_row
from perceptron_spec.provers.prover import Counts, Method, Obstacle, Prover, Query
from perceptron_spec.provers.registry import provers_for
from perceptron_spec.provers.schedule import allot_time

TIMED_OUT = Obstacle(
    "timeout", "the time ran out", "allow more with --timeout (timeout= in Python), or check a smaller size"
)
_REAL_INPUTS = Obstacle(
    "real-inputs",
    "a claim about every real number cannot be proved by this method",
    "use --method auto",
)
_COUNTING_SECONDS = 1.0
"""Once a wrong row is known, the rest are counted only if that takes no longer than this."""


@dataclass
class Outcome:
    """What is known of one formula."""

    rows: list[Row] = field(default_factory=list)
    """A few inputs on which it is true, each confirmed by the reference evaluator."""
    is_ruled_out: bool = False
    """Whether it is proved that there is none."""
    method: str | None = None
    """Of the prover that decided it."""

    @property
    def is_decided(self) -> bool:
        return self.is_ruled_out or bool(self.rows)


@dataclass
class SearchResult:
    outcomes: list[Outcome]
    counts: Counts | None = None
    """From the prover that got furthest."""
    counted_by: str | None = None
    """Its method."""
    obstacle: Obstacle | None = None
    """None if every formula is decided."""


def search(
    network: Network,
    formulas: Sequence[Formula],
    method: Method = "auto",
    examples: int = 1,
    covered: Formula | None = None,
    shortens: bool = False,
) -> SearchResult:
    """The arguments are those of a Query. Running out of time is an obstacle, not an exception.

    With `shortens`, real inputs give one row for each formula, fit to be shown.
    """
    return _Search(Query(network, formulas, examples, covered), method, shortens).result()


class _Search:
    def __init__(self, query: Query, method: Method, shortens: bool) -> None:
        self.query, self.method, self.shortens = query, method, shortens
        self.outcomes = [Outcome() for _ in query.formulas]
        self.undecided = set(range(len(query.formulas)))
        self.provers: list[Prover] = []

    def result(self) -> SearchResult:
        obstacle = None
        try:
            allot_time(self._provers(), self._take_turn)
            if self.undecided:
                check_deadline()
                obstacle = self._obstacle()
            elif self.query.examples > 1 and any(outcome.rows for outcome in self.outcomes):
                self._count()
        except OutOfTime:
            obstacle = TIMED_OUT if self.undecided else None
        finally:
            for prover in self.provers:
                prover.close()
        if self.shortens and self.query.rows_total is None:
            with no_time_limit():
                self._shorten()
        counts = ((prover.counts, prover.method) for prover in self.provers if prover.counts and prover.counts.rows)
        furthest, counted_by = max(counts, default=(None, None))
        return SearchResult(self.outcomes, furthest, counted_by, obstacle)

    def _provers(self) -> Iterator[Prover]:
        for prover in provers_for(self.query, self.method):
            self.provers.append(prover)
            yield prover

    def _take_turn(self, prover: Prover, seconds: float, stops_when_decided: bool = True) -> bool:
        """Whether every formula is now decided."""
        unanswered = set(self.undecided)
        rows: dict[Row, set[int]] = {}
        wanted = [self.query.examples - len(outcome.rows) for outcome in self.outcomes]
        proved: list[int] = []
        try:
            for index, row in prover.run(sorted(self.undecided), seconds):
                unanswered.discard(index)
                if row is None:
                    proved.append(index)
                elif wanted[index] and row not in self.outcomes[index].rows and index not in rows.get(row, ()):
                    wanted[index] -= 1
                    rows.setdefault(row, set()).add(index)
                if stops_when_decided and not unanswered and not wanted[index]:
                    break
        finally:
            with no_time_limit():
                self._accept_rows(prover, rows)
        self._accept_proofs(prover, proved)
        return not self.undecided

    def _accept_rows(self, prover: Prover, rows: dict[Row, set[int]]) -> None:
        network = self.query.network
        for row, indices in rows.items():
            formulas = [self.query.formulas[index] for index in indices]
            is_input = all(domain.holds(value) for domain, value in zip(network.input_domains, row, strict=True))
            if not (is_input and all(Replay(network, row, formulas)(formulas))):
                shown = format_row(pack_row(network.inputs, row))
                raise InternalError(f"the input {shown} does not replay on the reference evaluator")
            for index in indices:
                self.outcomes[index].rows.append(row)
                self._record(index, prover)

    def _accept_proofs(self, prover: Prover, proved: Sequence[int]) -> None:
        if proved:
            prover.cross_check(proved)
        for index in proved:
            self.outcomes[index].is_ruled_out = True
            self._record(index, prover)

    def _record(self, index: int, prover: Prover) -> None:
        outcome = self.outcomes[index]
        if outcome.is_ruled_out and outcome.rows:
            raise InternalError("one method found an input that another ruled out")
        outcome.method = outcome.method or prover.method
        self.undecided.discard(index)

    def _shorten(self) -> None:
        from perceptron_spec.provers.shortening import shortened_witness

        for index, outcome in enumerate(self.outcomes):
            outcome.rows = [shortened_witness(self.query, index, row) for row in outcome.rows[:1]]

    def _count(self) -> None:
        counters = [prover for prover in self.provers if prover.counts]
        if any(prover.counts and prover.counts.rows == self.query.rows_total for prover in counters):
            return
        seconds = min(_COUNTING_SECONDS, seconds_left() / 2)
        costs = {prover: prover.cost() for prover in counters if prover.applies()}
        sure = sorted(
            (each for each in costs if costs[each].to_finish < seconds), key=lambda each: costs[each].to_finish
        )
        unsure = [each for each in costs if costs[each].to_finish == math.inf and costs[each].to_start < seconds / 4]
        if sure or unsure:
            with suppress(OutOfTime):
                self._take_turn([*sure, *unsure][0], 2 * seconds if sure else seconds / 2, stops_when_decided=False)

    def _obstacle(self) -> Obstacle:
        """Every prover's reason, with the code and the remedy of the last."""
        obstacles = [obstacle for prover in self.provers if (obstacle := prover.obstacle())]
        if not obstacles:
            return _REAL_INPUTS if self.query.rows_total is None else TIMED_OUT
        return obstacles[-1]._replace(problem=", and ".join(dict.fromkeys(each.problem for each in obstacles)))
