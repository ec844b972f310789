"""Sharing the time between provers. Nothing here can change an answer, only how soon it comes.

A prover whose cost to finish is known, as an enumeration's is, is *sure*. The others take turns of growing length
until the quickest sure one is worth waiting for, or would otherwise run out of time.
"""

import math
from collections.abc import Callable, Iterable

from perceptron_spec.base.deadline import check_deadline, seconds_left
from perceptron_spec.provers.prover import Prover

_AT_ONCE = 0.015
"""For a prover that finishes in this many seconds, the later ones are not even imported."""
_FIRST_TURN, _GROWTH = 0.15, 1.5
_PATIENCE = 4
"""A sure prover takes over once it needs less than this many times what each of the others has had."""
_MARGIN = 1.3
_TRIAL_SHARE = 1 / 8
"""Of a turn, what a sure prover gets in order to measure its speed."""
_ESTIMATE_ERROR, _MEASUREMENT_ERROR = 30, 2
"""By what factor a cost may be too high, before and after a few trials."""


def allot_time(candidates: Iterable[Prover], take_turn: Callable[[Prover, float], bool]) -> None:
    """Give turns until `take_turn` says that all is decided, or no prover can help. Raises OutOfTime."""
    provers = []
    for prover in candidates:
        provers.append(prover)
        if prover.applies() and prover.cost().to_finish < _AT_ONCE and take_turn(prover, _FIRST_TURN):
            return
    turn, given = _FIRST_TURN, 0.0
    while costs := {prover: prover.cost() for prover in provers if prover.applies()}:
        check_deadline()
        unsure = [prover for prover, cost in costs.items() if cost.to_finish == math.inf]
        sure = min(costs, key=lambda prover: costs[prover].to_finish)
        needed, left = costs[sure].to_finish, seconds_left()
        spare = left - _MARGIN * needed if needed < left else left
        if needed < left and (needed < 2 * _FIRST_TURN + _PATIENCE * given or spare < _FIRST_TURN):
            if take_turn(sure, needed + _FIRST_TURN):
                return
            continue
        turns = dict.fromkeys(unsure, min(turn, spare))
        if needed < left * (_ESTIMATE_ERROR if given < 4 * _FIRST_TURN else _MEASUREMENT_ERROR):
            turns[sure] = _TRIAL_SHARE * turn
        if not turns:
            return
        for prover, seconds in turns.items():
            if prover.applies() and prover.cost().to_start <= turn and take_turn(prover, seconds):
                return
        turn, given = _GROWTH * turn, given + turn
