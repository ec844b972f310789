"""The verdict on a table under `robust`, and its counterexamples as changes to a row."""

import time
from collections.abc import Sequence

import numpy as np

from perceptron_spec.claims.evaluation import ClaimEvaluator
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.listed_rows import check_listed
from perceptron_spec.engines.rows import Rows
from perceptron_spec.expr import build
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.ports import Row
from perceptron_spec.model.result import Change, Counterexample
from perceptron_spec.model.table import GIVEN, Table
from perceptron_spec.provers.prover import Method, Query
from perceptron_spec.verify.certification import Certification
from perceptron_spec.verify.counterexample import counterexample

_REVERTING_SECONDS = 0.25
_MOST_CANDIDATES = 64


def certified(goal: Goal, points: Table, method: Method) -> Certification:
    found = check_listed(goal.network, points, goal.allowed, goal.tolerances)
    rows = np.flatnonzero((points.says == GIVEN).any(axis=1))
    certification = Certification(goal, method, rows.tolist(), rows[~found.allowed[rows]].tolist())
    for row in np.flatnonzero(found.wrong).tolist():
        certification.add_broken(row, tuple(points.inputs.row(row)))
    certification.run()
    return certification


def broken_row(goal: Goal, points: Table, row: int, witness: Row) -> Counterexample:
    centre = tuple(points.inputs.row(row))
    if witness != centre:
        formula = build.all_of([goal.neighbourhoods.around(row), goal.allowed, goal.neighbourhoods.missed(row)])
        query = Query(goal.network, [formula])
        if goal.rows_total is None:
            from perceptron_spec.provers.shortening import shortened_witness

            witness = shortened_witness(query, 0, witness)
        witness = _reverted(query, witness, centre)
    moved = points.take(slice(row, row + 1))._replace(inputs=Scaled.of([witness]))
    cells = zip(goal.network.input_names, centre, witness, strict=True)
    changes = tuple(Change(*cell) for cell in cells if cell[1] != cell[2])
    example = counterexample(goal, witness, moved, with_checks=False)
    return example._replace(table_line=int(points.lines[row]), table_row=row, changes=changes)


def _reverted(query: Query, witness: Row, centre: Row) -> Row:
    """With as many inputs back at the row's own values as a short search finds: whole groups, then ever fewer."""
    evaluator, end = ClaimEvaluator(query.network, query.formulas), time.monotonic() + _REVERTING_SECONDS

    def without(columns: Sequence[int]) -> Row:
        chosen = set(columns)
        return tuple(centre[column] if column in chosen else value for column, value in enumerate(witness))

    parts = 2
    while witness != centre and time.monotonic() < end:
        changed = [column for column, value in enumerate(witness) if value != centre[column]]
        groups = np.array_split(changed, min(parts, len(changed)))[:_MOST_CANDIDATES]
        candidates = [without(group.tolist()) for group in groups]
        (is_wrong,) = evaluator(Rows.of(Scaled.of(candidates), query.network.input_domains))
        if is_wrong.any():
            witness = candidates[int(is_wrong.argmax())]
        elif parts >= len(changed):
            break
        else:
            parts *= 4
    return witness
