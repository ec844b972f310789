"""Refusing claims that have no meaning somewhere, or that could not fail. A guard that cannot tell raises Undecided."""

from collections.abc import Iterator, Sequence

import numpy as np

from perceptron_spec.base.deadline import seconds_left, time_limit
from perceptron_spec.base.diagnostics import SpecError, error, listing
from perceptron_spec.base.file_kinds import FileKind, kind_of_name
from perceptron_spec.claims.evaluation import ClaimEvaluator
from perceptron_spec.claims.free_units import with_free_units
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.neighbourhoods import Neighbourhoods
from perceptron_spec.engines.rows import Rows
from perceptron_spec.expr import build
from perceptron_spec.model.exact import Array
from perceptron_spec.model.formula import Formula, Op, chain_operands, signals_read
from perceptron_spec.model.ports import BINARY, REAL, Domain, Row, row_text
from perceptron_spec.model.table import GIVEN
from perceptron_spec.provers.prover import Method, Obstacle
from perceptron_spec.provers.search import search

_WIDENING = 2**16


class Undecided(Exception):
    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle)
        self.obstacle = obstacle


def require_meaningful(goal: Goal, method: Method) -> None:
    """Every guard on the claims themselves, as opposed to `require_defined`, which is about their values."""
    if goal.claims.min_accuracy < 1 and not goal.table_is_points:
        remedy = "list each row on its own, with 'unlisted_rows: skip'"
        raise error("bad-value", "min_accuracy needs a table whose rows can be counted", remedy, goal.claims.location)
    require_claims(goal)
    if goal.checks or goal.rows_total is not None:
        require_something_allowed(goal, method)
    require_every_row(goal, method)
    if outputs := outputs_never_fixed(goal, method):
        raise unchecked(goal, outputs)
    if outputs := _outputs_with_only_tautologies(goal):
        raise unchecked(goal, outputs)


def require_claims(goal: Goal) -> None:
    claims = goal.claims
    if not claims.about_outputs:
        problem = "this spec makes no claim about its outputs, so nothing can be verified"
        remedy = "add a truth_table, expect or properties; `pspec table` prints what it computes"
        if (kind := kind_of_name(claims.location.path)) in (FileKind.ONNX, FileKind.BLIF):
            problem = f"{kind.value} makes no claim about its outputs, so nothing can be verified"
            remedy = "use `pspec verify --against FILE`, which names a table, a file of claims or another network"
        raise error("no-claim", problem, remedy, claims.location)
    # A stand-in's outputs are constants, which can fold out of a property. Freeing them shows what is really read.
    if not (claims.ports_only and claims.properties) and (unclaimed := goal.unclaimed(goal.checks)):
        raise unchecked(goal, unclaimed)


def unchecked(goal: Goal, outputs: Sequence[int]) -> SpecError:
    names = listing(f"'{goal.output_names[output]}'" for output in outputs)
    problem = f"no claim that could fail checks the {'output' if len(outputs) == 1 else 'outputs'} {names}"
    remedy = "give values in the table, or add an expect or a property"
    return error("unchecked-output", problem, remedy, goal.claims.location)


def nothing_allowed(goal: Goal, what: str = "input") -> SpecError:
    assert goal.claims.assume
    problem = f"'assume' allows no {what}, so nothing is checked"
    return error("empty-assumption", problem, "loosen it", goal.claims.assume.location)


def _witnesses(
    goal: Goal, formulas: Sequence[Formula], method: Method, question: str, shortens: bool = False
) -> list[Row | None]:
    found = search(goal.network, formulas, method, shortens=shortens)
    if found.obstacle:
        raise Undecided(found.obstacle._replace(problem=f"it is not known {question}: {found.obstacle.problem}"))
    return [outcome.rows[0] if outcome.rows else None for outcome in found.outcomes]


def require_defined(goal: Goal, method: Method) -> None:
    undefined = goal.is_undefined
    if undefined.constant != 0 and (
        row := _witnesses(goal, [undefined], method, "that every claim has a value", True)[0]
    ):
        goal.require_defined_at(row)


def require_something_allowed(goal: Goal, method: Method) -> None:
    if goal.allowed.constant != 1 and not _witnesses(goal, [goal.allowed], method, "that 'assume' allows any input")[0]:
        raise nothing_allowed(goal)


def missing_row(goal: Goal, method: Method = "auto") -> Row | None:
    """An allowed input of finite domains that the table does not list."""
    points = goal.points
    if points and len(goal.distinct_points(np.ones(points.row_count, dtype=bool))) == goal.rows_total:
        return None
    is_missing = build.all_of([goal.allowed, build.negated(goal.table_formulas.listed())])
    return _witnesses(goal, [is_missing], method, "that the table lists every row")[0]


def require_every_row(goal: Goal, method: Method) -> None:
    if goal.table and goal.needs_every_row and (row := missing_row(goal, method)):
        problem = f"the table has no row for {row_text(goal.network.inputs, row)}"
        remedy = (
            "add it, or say what holds elsewhere with 'unlisted_rows: 0' or 'unlisted_rows: skip'"
            " (or with `pspec verify --unlisted-rows`)"
        )
        raise error("missing-row", problem, remedy, goal.table.location)


def outputs_never_fixed(goal: Goal, method: Method) -> list[int]:
    """Among the outputs that only the table speaks of, those that it fixes on no allowed input."""
    if goal.table is None:
        return []
    outputs = [output for output in goal.outputs_outside(goal.checks) if goal.table.has_column[output]]
    near = goal.neighbourhoods if goal.claims.robust else None
    if goal.points and goal.table_is_points:
        says = goal.points.says
        if goal.allowed.constant != 1 and len(says):
            rows = Rows.of(goal.points.inputs, goal.network.input_domains)
            is_allowed = ClaimEvaluator(goal.network, [goal.allowed])(rows)[0] != 0
            if near:
                _allow_rows_with_neighbours(goal, near, is_allowed, method)
            says = says[is_allowed]
            if not len(says) and not goal.checks:
                raise nothing_allowed(goal, "row of the table")
        is_given = (says == GIVEN).any(axis=0)
        return [output for output in outputs if not is_given[output]]
    formulas = [build.all_of([goal.allowed, goal.table_checks(output)]) for output in outputs]
    rows_found = _witnesses(goal, formulas, method, "that the table fixes every output") if outputs else []
    return [output for output, row in zip(outputs, rows_found, strict=True) if row is None]


def _allow_rows_with_neighbours(goal: Goal, near: Neighbourhoods, is_allowed: Array, method: Method) -> None:
    """Only as many as it takes to fix each output that can be fixed."""
    gives = near.points.says == GIVEN
    is_fixed = gives[is_allowed].any(axis=0)
    for row in np.flatnonzero(~is_allowed).tolist():
        if (gives[row] & ~is_fixed).any():
            formula = build.all_of([near.around(row), goal.allowed])
            if _witnesses(goal, [formula], method, "that 'assume' allows an input near a row")[0]:
                is_allowed[row], is_fixed = True, is_fixed | gives[row]


def _outputs_with_only_tautologies(goal: Goal) -> list[int]:
    """The outputs whose only claims hold whatever the units give, as `y >= 0` does of a step or a ReLU.

    A way to break a claim may come from any of the freed networks. Only the last, the widest, can show that there is
    none.
    """
    outputs, obstacle = goal.unclaimed(goal.expectations), None
    for free in _freed_goals(goal) if outputs else ():
        failing = _ways_to_fail(free, outputs)
        formulas = list(dict.fromkeys(failing))
        # If this is undecided, the claims can still be refuted in the time that is left.
        with time_limit(seconds_left() / 4):
            found = search(free.network, formulas)
        can_fail = {formula for formula, outcome in zip(formulas, found.outcomes, strict=True) if outcome.rows}
        outputs = [output for output, formula in zip(outputs, failing, strict=True) if formula not in can_fail]
        obstacle = found.obstacle
        if not outputs:
            return []
    if obstacle:
        names = listing(f"'{goal.output_names[output]}'" for output in outputs)
        problem = f"it is not known that the properties of {names} could ever fail: {obstacle.problem}"
        raise Undecided(obstacle._replace(problem=problem))
    return outputs


def require_breakable(goal: Goal) -> None:
    """For claims that need not speak of every output: some values of the outputs must break them."""
    free = Goal(with_free_units(goal.network, dict.fromkeys(goal.network.output_signals, REAL)), goal.claims)
    if not _witnesses(free, [free.wrong()], "auto", "that the claims could ever fail")[0]:
        raise unchecked(goal, range(len(goal.output_names)))


def _freed_goals(goal: Goal) -> Iterator[Goal]:
    """The properties, on the network with the units that they read set free, over ever more values.

    Operators such as `&` take only whole numbers or bits, so the wider ones may not bind.
    """
    network, claims = goal.network, goal.claims._replace(expect={}, equal_to=None, table=None)
    read = {signal for check in goal.checks if not check.port for signal in check.signals}
    units = [signal for signal in sorted(read.union(network.output_signals)) if signal >= network.first_unit]
    fixed = {s: network.domain(s) for s in units if network.is_discrete(s)}
    if claims.ports_only:
        for name, held in claims.output_domains.items():
            fixed[network.output_signals[goal.output_index[name]]] = held.domain
    tried = []
    for level in range(4):
        domains = {signal: fixed.get(signal) or _ever_more_values(goal, signal)[level] for signal in units}
        if domains not in tried:
            tried.append(domains)
            try:
                yield Goal(with_free_units(network, domains), claims)
            except SpecError:
                continue


def _ever_more_values(goal: Goal, signal: int) -> list[Domain]:
    """For a ReLU or identity unit: those within its bounds; far beyond them unless it is a bit; even so; and all."""
    own = goal.network.domain(signal)
    if own.is_real:
        return [REAL] * 4
    reach = _WIDENING * max(-own.members[0], own.members[-1], own.scale)
    wide = Domain(range(-reach if goal.network.activation(signal).least is None else 0, reach), own.scale)
    return [BINARY, BINARY, wide, REAL] if BINARY.covers(own) else [own, wide, wide, REAL]


def _ways_to_fail(free: Goal, outputs: Sequence[int]) -> list[Formula]:
    """For each output, where some part of a property that reads it is false. `p and q` has two parts."""
    parts_reading: dict[int, list[Formula]] = {}
    for part in chain_operands(Op.AND, [check.holds for check in free.checks]):
        for signal in signals_read([part]):
            parts_reading.setdefault(signal, []).append(part)
    groups = [tuple(parts_reading.get(free.network.output_signals[output], ())) for output in outputs]
    failing = {parts: build.all_of([free.allowed, build.negated(build.all_of(parts))]) for parts in set(groups)}
    return [failing[parts] for parts in groups]
