"""Refusing claims that have no meaning somewhere, or that could not fail."""

from collections.abc import Sequence

from perceptron_spec.diagnostics import Diagnostic, SpecError, error, listing
from perceptron_spec.expr import build
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.ports import format_row, pack_row
from perceptron_spec.verify.findings import Findings, Method, Row
from perceptron_spec.verify.goal import Goal
from perceptron_spec.verify.judge import Replay
from perceptron_spec.verify.search import search


class Undecided(Exception):
    def __init__(self, findings: Findings) -> None:
        self.findings = findings


def require_claims(goal: Goal) -> None:
    claims = goal.claims
    if not claims.about_outputs:
        remedy = "add a truth_table, expect or properties; `pspec table` prints what it computes"
        raise error(
            "no-claim",
            "this spec makes no claim about its outputs, so nothing can be verified",
            remedy,
            claims.location,
        )
    if unclaimed := goal.unclaimed():
        raise unchecked(goal, unclaimed)


def unchecked(goal: Goal, places: Sequence[int]) -> SpecError:
    names = listing(f"'{goal.output_names[place]}'" for place in places)
    problem = f"no claim that could fail checks the output{'s' * (len(places) > 1)} {names}"
    remedy = "give values in the table, or add an expect or a property"
    return error("unchecked-output", problem, remedy, goal.claims.location)


def nothing_allowed(goal: Goal, what: str = "input") -> SpecError:
    assert goal.claims.assume
    return error(
        "empty-assumption",
        f"'assume' allows no {what}, so nothing is checked",
        "loosen it",
        goal.claims.assume.location,
    )


def undefined_at(goal: Goal, row: Row) -> SpecError:
    """The error for the first expression that has no value on this input."""
    applies = Replay(goal.network, row)([each.condition for each in goal.undefined])
    _, problem, location = goal.undefined[applies.index(1)]
    shown = f"{problem.problem} on the input {format_row(pack_row(goal.network.inputs, row))}"
    return SpecError(
        [Diagnostic(problem.code, shown, "guard it with 'if', or leave that input out with 'assume'", location)]
    )


def _found(goal: Goal, formulas: Sequence[Formula], method: Method) -> list[Row | None]:
    findings = search(goal.network, formulas, method)
    if not findings.is_decided:
        raise Undecided(findings)
    return [finding.rows[0] if finding.rows else None for finding in findings.each]


def require_defined(goal: Goal, method: Method) -> None:
    undefined = build.any_of([each.condition for each in goal.undefined])
    if undefined.constant != 0 and (row := _found(goal, [undefined], method)[0]):
        raise undefined_at(goal, row)


def require_something_allowed(goal: Goal, method: Method) -> None:
    if goal.allowed.constant != 1 and not _found(goal, [goal.allowed], method)[0]:
        raise nothing_allowed(goal)


def require_every_row(goal: Goal, method: Method) -> None:
    assert goal.table is not None
    if row := _found(goal, [build.all_of([goal.allowed, build.negated(goal.table_formulas.listed())])], method)[0]:
        problem = f"the table has no row for {format_row(pack_row(goal.network.inputs, row))}"
        remedy = (
            "add it, or say what holds elsewhere with 'unlisted_rows: 0' or 'unlisted_rows: skip' (--unlisted-rows)"
        )
        raise error("missing-row", problem, remedy, goal.table.location)


def require_cells_checked(goal: Goal, method: Method) -> None:
    """Each output that only the table speaks of must be fixed on some allowed input."""
    places = goal.outputs_outside(goal.checks)
    if places:
        rows = _found(goal, [build.all_of([goal.allowed, goal.table_checks(place)]) for place in places], method)
        if None in rows:
            raise unchecked(goal, [place for place, row in zip(places, rows, strict=True) if row is None])
