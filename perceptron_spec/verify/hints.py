"""Hints for a refutation. Each change is tried before it is offered, and the hint says only what the trial showed."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

import numpy as np

from perceptron_spec.base.deadline import OutOfTime, check_deadline, seconds_left, time_limit
from perceptron_spec.base.diagnostics import Diagnostic, Problem, SpecError
from perceptron_spec.base.progress import listening
from perceptron_spec.claims.evaluation import ClaimEvaluator, Replay
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.requirements import is_wrong, listed_on
from perceptron_spec.engines.sampling import random_rows
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import count_rows
from perceptron_spec.model.result import Result
from perceptron_spec.provers.enumeration.layered import SMALL_DOMAIN
from perceptron_spec.verify.contradiction import contradiction
from perceptron_spec.verify.repairs.numbers import number_repairs
from perceptron_spec.verify.repairs.order import bit_order_repairs, swap_repairs, transposed_repairs
from perceptron_spec.verify.repairs.overflow import mask_repairs
from perceptron_spec.verify.repairs.repair import Refutation, Repair
from perceptron_spec.verify.repairs.thresholds import threshold_repairs
from perceptron_spec.verify.repairs.ties import tie_repairs
from perceptron_spec.verify.verifier import verify
from perceptron_spec.verify.wiring import wiring_hint

_LEAST_SECONDS = 2.0
_TIMES_THE_REFUTATION = 4
_SHARE = 0.7
"""Of the time that is left, the most that one kind of hint may take, and the most that one proof may take of that."""
_SAMPLED_ROWS = 512

_Kind = Callable[[Refutation], Iterable[Repair]]
_KINDS = (mask_repairs, transposed_repairs, tie_repairs, bit_order_repairs, swap_repairs)


def hints(network: Network, claims: Claims, result: Result) -> list[Diagnostic]:
    """At most one hint of each kind. Running out of the caller's time, or of memory, only means fewer hints."""
    if not result.counterexamples or any(example.changes for example in result.counterexamples):
        return []
    refutation = Refutation(network, claims._replace(budgets=()), result.counterexamples)
    with listening(None), time_limit(max(_LEAST_SECONDS, _TIMES_THE_REFUTATION * result.seconds)):
        if hopeless := _within_share(lambda: contradiction(refutation.goal, refutation.rows)):
            return [hopeless]
        found = [_within_share(partial(_first_that_works, refutation, kind)) for kind in _KINDS]
        # The wider searches tell less, so each is made only while there is no hint.
        wider: list[Callable[[], Diagnostic | None]]
        wider = [partial(_first_that_works, refutation, kind) for kind in (number_repairs, threshold_repairs)]
        wider.append(lambda: wiring_hint(refutation.goal))
        for attempt in wider:
            if not any(found):
                found = [_within_share(attempt)]
    return [hint for hint in found if hint]


def _within_share(attempt: Callable[[], Diagnostic | None]) -> Diagnostic | None:
    # A changed network can pass a limit that the spec itself is within.
    with suppress(OutOfTime, MemoryError, Problem, SpecError), time_limit(_SHARE * seconds_left()):
        check_deadline()
        return attempt()
    return None


def _first_that_works(refutation: Refutation, kind: _Kind) -> Diagnostic | None:
    for repair in kind(refutation):
        check_deadline()
        if outcome := _trial(refutation, repair):
            return Diagnostic(
                repair.code, repair.suspicion, f"with {repair.change}, {outcome}", repair.location, "hint"
            )
    return None


def _trial(refutation: Refutation, repair: Repair) -> str | None:
    """What the repair was shown to achieve; None if some row is still wrong."""
    screened = None
    total = count_rows(repair.network.inputs)
    if refutation.must_mend_every_row:
        goal = Goal(repair.network, repair.claims)
        for row in refutation.known_rows:
            replay = Replay(goal.network, row)
            if replay([goal.allowed])[0] and is_wrong(goal, replay, listed_on(goal.table, row)):
                return None
        screened = "the rows shown"
        if total is not None and total > SMALL_DOMAIN and goal.checks:
            rows = random_rows(goal.network.input_domains, _SAMPLED_ROWS, np.random.default_rng(0))
            if ClaimEvaluator(goal.network, [goal.wrong(with_table=False)])(rows)[0].any():
                return None
            screened += f" and {_SAMPLED_ROWS} random rows" * (goal.allowed.constant == 1 and goal.table is None)
    with time_limit(_SHARE * seconds_left()):
        result = verify(repair.network, repair.claims)
    if not result.ok:
        if refutation.is_over_reals:
            # One row of infinitely many says too little to offer a change unproved.
            refutation.known_rows += [example.row for example in result.counterexamples]
            return None
        is_open = result.status == "undecided" and screened is not None
        return f"{screened} pass; the rest are not proved" if is_open else None
    if not refutation.must_mend_every_row:
        return result.summary
    if total is None:
        return "every row passes" if goal.checks and not repair.claims.assume else "every claimed row passes"
    return "every row passes" if result.rows_checked == total else "every claimed row passes"
