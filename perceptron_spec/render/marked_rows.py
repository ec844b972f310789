"""Rows to show: what the claims want of each, and whether the network gets it wrong."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.numbers import Number
from perceptron_spec.claims.evaluation import ClaimEvaluator, Replay
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.listed_rows import check_listed
from perceptron_spec.claims.requirements import Requirements, expected_elements, expected_on, listed_on, unmet
from perceptron_spec.engines.layered.evaluator import exact_values
from perceptron_spec.engines.rows import Rows
from perceptron_spec.expr import build, terms
from perceptron_spec.expr.claims import Check
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.exact import Array, Scaled, multiplied
from perceptron_spec.model.ports import Port, PortValue, pack_row
from perceptron_spec.model.table import GIVEN, Table
from perceptron_spec.render.plane import Plane
from perceptron_spec.verify.counterexample import overflows

MOST_MARKS, _LEAST_WRONG = 1100, 20


class Mark(NamedTuple):
    row: Sequence[Number]
    wanted: Sequence[Number]
    """For each output that is shown. Where the claims fix no value, this is the network's."""
    actual: Sequence[Number]
    is_wrong: bool


class Marks(NamedTuple):
    drawn: list[Mark]
    total: int
    """How many rows there are, of which only MOST_MARKS are drawn."""
    wrong: int
    are_claimed: bool = True


def goal_in(plane: Plane, claims: Claims, shown: Sequence[int]) -> Goal:
    """The claims as they bear on the plane. `shown` holds indices into the flat outputs."""
    goal = Goal(plane.network, claims._replace(table=claims.table and _within(plane, claims.table)))
    if len(shown) == 1:
        goal.checks = [_narrowed(goal, check, shown[0]) for check in goal.checks]
    return goal


def marks_every_point(plane: Plane, goal: Goal) -> bool:
    across, up = (plane.network.input_domains[index] for index in plane.axes)
    is_small = not (across.is_real or up.is_real) and across.size * up.size <= MOST_MARKS
    is_data = goal.table is not None and (goal.claims.min_accuracy < 1 or goal.rows_total is None)
    return is_small and not is_data


def marks_in(plane: Plane, goal: Goal, shown: Sequence[int]) -> Marks:
    """A small finite plane gives all its points, any other the table's."""
    if marks_every_point(plane, goal):
        return marks_at(goal, list(points_of(plane)), shown)
    listed = goal.points
    return listed_marks(goal, listed, shown) if listed and listed.row_count else Marks([], 0, 0)


def _narrowed(goal: Goal, check: Check, output: int) -> Check:
    """What is expected of a bus, as a check of this one element. Any other check stays as it is."""
    if not check.port or check.port.width == 1 or output not in goal.fixed_by(check):
        return check
    expected = dict(expected_elements(goal, check))[output]
    holds = terms.compare("==", goal.output(output), expected)
    return check._replace(holds=holds, port=Port.declared(goal.output_names[output]), expected=[expected])


def _within(plane: Plane, table: Table) -> Table:
    """The rows that match the fixed inputs, with those filled in. "Any real value" of an axis is no point to draw."""
    point, cells = Scaled.of([plane.row]), table.inputs
    numerators, fixed = multiplied(cells.numerators, point.denominator), multiplied(point.numerators, cells.denominator)
    is_axis = np.isin(np.arange(len(plane.row)), plane.axes)
    wild = np.zeros(numerators.shape, dtype=bool) if table.wild is None else table.wild
    is_real_axis = is_axis & [domain.is_real for domain in plane.network.input_domains]
    kept = np.flatnonzero((((numerators == fixed) | wild | is_axis) & ~(wild & is_real_axis)).all(axis=1))
    inputs = Scaled(np.where(is_axis, numerators[kept], fixed), cells.denominator * point.denominator)
    return table.take(kept)._replace(inputs=inputs, wild=wild[kept] & is_axis).take(slice(None))


def points_of(plane: Plane) -> Iterator[list[Number]]:
    domains = [plane.network.input_domains[index] for index in plane.axes]
    for point in product(*([domain.value(index) for index in range(domain.size)] for domain in domains)):
        row = list(plane.row)
        row[plane.axes[0]], row[plane.axes[1]] = point
        yield row


def marks_at(goal: Goal, rows: Sequence[Sequence[Number]], shown: Sequence[int]) -> Marks:
    """Those of these rows that the claims are about, or all of them where there is no claim."""
    network = goal.network
    is_claimed = build.TRUE
    if goal.table is not None and not goal.checks:
        is_claimed = build.any_of([goal.table_checks(index) for index in shown])
    formulas = [build.all_of([goal.allowed, is_claimed]), goal.wrong()]
    are_drawn, are_wrong = ClaimEvaluator(goal.network, formulas)(Rows.of(Scaled.of(rows), network.input_domains))
    actual = exact_values(network, [network.output_signals[index] for index in shown], Scaled.of(rows))
    marks = []
    for index in np.flatnonzero(are_drawn).tolist():
        row, values = rows[index], actual.row(index)
        required = _required(goal, Replay(network, row)) if are_wrong[index] else {}
        wanted = [required[out].value if out in required else own for out, own in zip(shown, values, strict=True)]
        marks.append(Mark(row, wanted, values, bool(are_wrong[index])))
    return Marks(marks, len(marks), sum(mark.is_wrong for mark in marks), goal.claims.about_outputs)


def expected_outputs(definition: Definition, row: Sequence[Number]) -> dict[str, PortValue]:
    """What the claims want of each output that is wrong on this input."""
    goal = Goal(definition.network, definition.claims)
    replay = Replay(goal.network, row)
    if not replay([goal.allowed])[0]:
        return {}
    values = [replay.evaluation.values[signal] for signal in goal.network.output_signals]
    broken = unmet(goal, replay, _required(goal, replay))
    mended = [broken[output].value if output in broken else value for output, value in enumerate(values)]
    actual, wanted = pack_row(goal.network.outputs, values), pack_row(goal.network.outputs, mended)
    for check in goal.expectations:
        if check.port and check.port.is_word and overflows(check.port, numbers := replay.values(check.expected)):
            wanted[check.port.name] = numbers[0]
    return {name: wanted[name] for name in actual if wanted[name] != actual[name]}


def _required(goal: Goal, replay: Replay) -> Requirements:
    return expected_on(goal, replay) | listed_on(goal.table, replay.row)


def listed_marks(goal: Goal, table: Table, shown: Sequence[int]) -> Marks:
    """`table` has no wild cells."""
    found = check_listed(goal.network, table, goal.allowed, goal.tolerances)
    is_wrong = found.wrong
    if goal.checks:
        rows = Rows.of(table.inputs, goal.network.input_domains)
        is_wrong = is_wrong | (ClaimEvaluator(goal.network, [goal.wrong(with_table=False)])(rows)[0] != 0)
    wrong, right = np.flatnonzero(is_wrong), np.flatnonzero(found.checked & ~is_wrong)
    # Wrong rows keep their share, so that a sample looks as good or as bad as the whole.
    chosen = spread(wrong, max(MOST_MARKS * len(wrong) // (len(wrong) + len(right) or 1), _LEAST_WRONG))
    chosen = np.union1d(chosen, spread(right, MOST_MARKS - len(chosen)))
    actual = exact_values(
        goal.network, [goal.network.output_signals[index] for index in shown], table.inputs.take(chosen)
    )
    marks = []
    for index, row in enumerate(chosen.tolist()):
        cells, values = table.outputs.row(row), actual.row(index)
        wanted = [cells[out] if table.says[row, out] == GIVEN else own for out, own in zip(shown, values, strict=True)]
        marks.append(Mark(table.inputs.row(row), wanted, values, bool(is_wrong[row])))
    return Marks(marks, len(wrong) + len(right), len(wrong))


def spread(rows: Array, most: int) -> Array:
    """At most so many of the rows, evenly spaced."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(int)]
