"""An input on which the table and `expect` want different things, so that no network could pass."""

from collections.abc import Iterator, Sequence

import numpy as np

from perceptron_spec.diagnostics import Diagnostic
from perceptron_spec.engines.rows import Rows
from perceptron_spec.expr import build
from perceptron_spec.expr.claims import Check
from perceptron_spec.expr.terms import Term
from perceptron_spec.model.ports import format_row, pack_row
from perceptron_spec.model.table import GIVEN, Table
from perceptron_spec.numbers import ratio, size_of
from perceptron_spec.verify.counterexample import table_wants
from perceptron_spec.verify.findings import Row
from perceptron_spec.verify.goal import Goal
from perceptron_spec.verify.judge import Judge, Replay
from perceptron_spec.verify.listed_rows import spelled_out
from perceptron_spec.verify.search import search
from perceptron_spec.verify.sums import short_number
from perceptron_spec.verify.table_formulas import breaks

_Expected = tuple[Check, int, Term]
"""An `expect` entry, a flat output, and what the entry wants of that output."""


def contradiction(goal: Goal, known: Sequence[Row]) -> Diagnostic | None:
    """The known rows are looked at first, so that the hint is about a row on show where it can be."""
    table = goal.table
    if table is None or goal.claims.min_accuracy < 1:
        return None
    expected = [each for each in _expected_elements(goal) if table.has_column[each[1]]]
    for row in _suspects(goal, table, expected, known) if expected else ():
        wants, replay = table_wants(table, row), Replay(goal.network, row)
        parts = replay([part for _, _, term in expected for part in (term.top, term.denominator)])
        for (check, place, _), value in zip(expected, map(ratio, parts[::2], parts[1::2]), strict=True):
            if place in wants and size_of(wants[place][0] - value) > goal.tolerances[place]:
                (cell, listed_at), expected_at = wants[place], check.source.location
                problem = (
                    f"the table and 'expect' contradict each other, so no network could pass: "
                    f"on {format_row(pack_row(goal.network.inputs, row))} "
                    f"the table ({listed_at.path}:{listed_at.line}) wants "
                    f"{goal.output_names[place]}={short_number(cell)}, "
                    f"and 'expect' ({expected_at.path}:{expected_at.line}) wants {short_number(value)}"
                )
                return Diagnostic("table-contradicts-expect", problem, "correct one of them", listed_at, "hint")
    return None


def _expected_elements(goal: Goal) -> Iterator[_Expected]:
    """A number expected of a bus counts by its low bits: that it may not fit is another hint's business."""
    places = {name: place for place, name in enumerate(goal.output_names)}
    for check in goal.checks:
        if check.port and check.port.name in goal.claims.expect:
            terms = check.expected
            if len(terms) != check.port.width:
                terms = [Term(build.bit(terms[0].top, bit)) for bit in range(check.port.width) if terms[0].is_integer]
            yield from ((check, places[name], term) for name, term in zip(check.port.elements, terms, strict=False))


def _suspects(goal: Goal, table: Table, expected: list[_Expected], known: Sequence[Row]) -> Iterator[Row]:
    yield from known
    network = goal.network
    if not any(domain.is_real for domain in network.input_domains):
        broken = [breaks(goal.demands[place], term, goal.tolerances[place]) for _, place, term in expected]
        yield from search(network, [build.all_of([goal.allowed, build.any_of(broken)])]).each[0].rows
    elif (points := spelled_out(table, network.input_domains)) is not None:
        rows = Rows.of(points.inputs, network.input_domains)
        for _, place, term in expected:
            judged = Judge(network, [goal.allowed, term.top, term.denominator])(rows)
            allowed, tops, bottoms = (values.astype(object) for values in judged)
            cells, unit = points.outputs.numerators[:, place].astype(object), points.outputs.denominator
            differs = abs(tops * unit - cells * bottoms) > bottoms * unit * goal.tolerances[place]
            for row in np.flatnonzero(differs & (allowed != 0) & (points.says[:, place] == GIVEN))[:1].tolist():
                yield tuple(points.inputs.row(row))
