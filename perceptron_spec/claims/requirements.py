"""The value that the table, or `expect`, requires of each output on one input. `targets` does many at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import Location
from perceptron_spec.base.numbers import Number, size_of
from perceptron_spec.claims.evaluation import Replay
from perceptron_spec.claims.goal import Goal
from perceptron_spec.expr import build, terms
from perceptron_spec.expr.claims import Check
from perceptron_spec.expr.terms import Term
from perceptron_spec.model.exact import Scaled, multiplied
from perceptron_spec.model.table import FREE, GIVEN, SILENT, Table


class Required(NamedTuple):
    value: Number
    location: Location


Requirements = dict[int, Required]
"""By flat output."""


def listed_on(table: Table | None, row: Sequence[Number]) -> Requirements:
    """Read from the table's cells, not from its formulas, so that a replay checks those too."""
    if table is None:
        return {}
    point, cells = Scaled.of([row]), table.inputs
    same = multiplied(cells.numerators, point.denominator) == multiplied(point.numerators, cells.denominator)
    matching = table.take(np.flatnonzero((same if table.wild is None else same | table.wild).all(axis=1)))
    required = {}
    for output in np.flatnonzero(table.has_column).tolist():
        says = matching.says[:, output].tolist()
        if GIVEN in says and not (table.free_wins and FREE in says):
            first = says.index(GIVEN)
            value = Scaled(matching.outputs.numerators[:, [output]], table.outputs.denominator).row(first)[0]
            required[output] = Required(value, matching.row_location(first))
        elif set(says) <= {SILENT} and not isinstance(table.unlisted, str):
            required[output] = Required(table.unlisted, table.location)
    return required


def expected_elements(goal: Goal, check: Check) -> Iterator[tuple[int, Term]]:
    """Each flat output that an `expect` entry fixes, with its value. A number counts by its low bits."""
    assert check.port
    expected = check.expected
    if len(expected) != check.port.width:
        whole = terms.floor_divide(expected[0], terms.of_number(1)).top
        expected = [Term(build.bit(whole, bit)) for bit in range(check.port.width)]
    return zip(goal.fixed_by(check), expected, strict=True)


def expected_on(goal: Goal, replay: Replay) -> Requirements:
    found = [(*element, check) for check in goal.expectations for element in expected_elements(goal, check)]
    values = replay.values([term for _, term, _ in found])
    pairs = zip(found, values, strict=True)
    return {output: Required(value, check.source.location) for (output, _, check), value in pairs}


def unmet(goal: Goal, replay: Replay, required: Requirements) -> Requirements:
    """Those that the network misses by more than the tolerance."""
    values, signals = replay.evaluation.values, goal.network.output_signals
    return {
        output: each
        for output, each in required.items()
        if size_of(each.value - values[signals[output]]) > goal.tolerances[output]
    }


def is_wrong(goal: Goal, replay: Replay, listed: Requirements) -> bool:
    """Whether some claim is false on an allowed row."""
    holds = [check.holds for check in goal.checks] + [check.holds for check in goal.domain_checks]
    return bool(unmet(goal, replay, listed)) or not all(replay(holds))
