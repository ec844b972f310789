"""Refusing claims that have no meaning somewhere, or that could not fail."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from perceptron_spec.deadline import time_limit
from perceptron_spec.diagnostics import Diagnostic, SpecError, error, listing
from perceptron_spec.expr import build
from perceptron_spec.model.formula import Formula, reading
from perceptron_spec.model.ports import Port, format_row, pack_row
from perceptron_spec.model.units import UnitTable
from perceptron_spec.verify.findings import Findings, Method, Row
from perceptron_spec.verify.goal import Goal
from perceptron_spec.verify.judge import Replay
from perceptron_spec.verify.search import search

_SECONDS_FOR_TAUTOLOGIES = 2
_GUARD = "guard it with 'if', or leave that input out with 'assume'"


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
    return SpecError([Diagnostic(problem.code, shown, _GUARD, location)])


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


def require_properties_that_can_fail(goal: Goal) -> None:
    """A property that is true whatever the units give, such as `y >= 0` of a step, is no claim about an output."""
    network = goal.network
    resting = set(goal.unclaimed([check for check in goal.checks if check.port]))
    if not resting or goal.claims.ports_only:
        return
    of_bits = [
        check
        for check in goal.checks
        if not check.port
        and all(s < network.first_unit or network.unit(s).activation.is_threshold for s in check.signals)
    ]
    units = sorted({signal for check in of_bits for signal in check.signals if signal >= network.first_unit})
    free = tuple(Port.declared(network.name(signal), (), network.domain(signal)) for signal in units)
    unwired = replace(network, inputs=network.inputs + free, units=UnitTable.of([]), output_signals=())
    failing = [build.all_of([goal.allowed, build.negated(check.holds)]) for check in of_bits]
    with time_limit(_SECONDS_FOR_TAUTOLOGIES):
        findings = search(unwired, reading(failing, dict(zip(units, count(network.first_unit), strict=False))))
    hollow = [check for check, finding in zip(of_bits, findings.each, strict=True) if finding.is_ruled_out]
    if places := goal.unclaimed([check for check in goal.checks if all(check is not each for each in hollow)]):
        raise unchecked(goal, places)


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
