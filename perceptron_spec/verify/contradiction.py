"""An input on which the table and `expect` want different things, so that no network could pass."""

from collections.abc import Iterator, Sequence

from perceptron_spec.base.diagnostics import Diagnostic
from perceptron_spec.base.numbers import short_number, size_of
from perceptron_spec.claims.evaluation import Replay
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.requirements import expected_elements, expected_on, listed_on
from perceptron_spec.claims.table_formulas import breaks
from perceptron_spec.claims.targets import first_conflict
from perceptron_spec.expr import build
from perceptron_spec.model.ports import Row, row_text
from perceptron_spec.provers.search import search


def contradiction(goal: Goal, known: Sequence[Row]) -> Diagnostic | None:
    """The known rows are looked at first, so that the hint is about a row on show where it can be."""
    if goal.table is None or goal.claims.min_accuracy < 1 or not goal.claims.expect:
        return None
    for row in _suspects(goal, known):
        listed = listed_on(goal.table, row)
        for output, (value, expected_at) in expected_on(goal, Replay(goal.network, row)).items():
            if output in listed and size_of(listed[output].value - value) > goal.tolerances[output]:
                cell, listed_at = listed[output]
                problem = (
                    f"the table and 'expect' contradict each other, so no network could pass: "
                    f"on {row_text(goal.network.inputs, row)} "
                    f"the table ({listed_at.path}:{listed_at.line}) wants "
                    f"{goal.output_names[output]}={short_number(cell)}, "
                    f"and 'expect' ({expected_at.path}:{expected_at.line}) wants {short_number(value)}"
                )
                return Diagnostic("table-contradicts-expect", problem, "correct one of them", listed_at, "hint")
    return None


def _suspects(goal: Goal, known: Sequence[Row]) -> Iterator[Row]:
    yield from known
    if goal.rows_total is not None:
        expected = (element for check in goal.expectations for element in expected_elements(goal, check))
        broken = [breaks(goal.demands[output], term, goal.tolerances[output]) for output, term in expected]
        yield from search(goal.network, [build.all_of([goal.allowed, build.any_of(broken)])]).outcomes[0].rows
    elif goal.points:
        yield from first_conflict(goal, goal.points)
