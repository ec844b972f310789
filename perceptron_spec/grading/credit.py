"""The claims that each output answers for, and proving them one output at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import seconds_left, time_limit
from perceptron_spec.expr.parse import parse
from perceptron_spec.expr.syntax import names_in
from perceptron_spec.model.claims import Claims, Expression
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Port, count_rows, element_names, spans
from perceptron_spec.model.result import Result
from perceptron_spec.model.table import GIVEN, SILENT, Table
from perceptron_spec.runner.reference import Reference
from perceptron_spec.verify.verifier import verify


class Share(NamedTuple):
    """An output that earns points. A bus is one output."""

    port: Port
    span: slice
    claims: Claims
    """The table is whole, since a copy for each output could be large."""


def shares_of(reference: Reference) -> list[Share]:
    """Worked out from the reference alone, so that no wiring changes them. An output with no claim has none."""
    claims, interface = reference.claims, reference.interface
    outputs = list(spans(interface.outputs))
    is_finite = count_rows(interface.inputs) is not None
    fixed = {port.name for port, span in outputs if _is_fixed(claims, port, span, is_finite)}
    names = {port.name for port in interface.outputs}
    # A property that names no output in particular is about all.
    named = {each: (_names_behind([each], claims) & names) or names for each in claims.properties}
    shares = []
    for port, span in outputs:
        # Where an output has the one value that it must, a false property is another output's fault.
        properties = () if port.name in fixed else tuple(each for each in named if port.name in named[each])
        is_free = set(range(span.start, span.stop)) <= set(interface.free_outputs)
        read = {port.name}.union(*(named[each] for each in properties))
        elements = element_names([other for other in interface.outputs if other.name in read])
        table = claims.table if _gives_values(claims.table, span) and not is_free else None
        own = _narrowed(claims, port, properties, table, set(elements))
        if port.width and own.about_outputs:
            shares.append(Share(port, span, own))
    return shares


def _is_fixed(claims: Claims, port: Port, span: slice, is_finite: bool) -> bool:
    """Whether `expect` or the table gives the output one value on every allowed input."""
    if port.name in claims.expect or claims.expect.keys() >= set(port.elements):
        return True
    table, is_exact = claims.table, claims.min_accuracy == 1 and not claims.tolerance and not claims.robust
    if table is None or table.unlisted == "skip" or not (is_finite and is_exact):
        return False
    return bool(table.has_column[span].all() and (table.says[:, span] == GIVEN).all())


def _names_behind(expressions: Iterable[Expression], claims: Claims) -> set[str]:
    """The names in the expressions, and in each `let` that they use."""
    names = {name for expression in expressions for name in names_in(parse(expression.text))}
    for name, expression in reversed(list(claims.lets.items())):
        if name in names:
            names |= names_in(parse(expression.text))
    return names


def _gives_values(table: Table | None, span: slice) -> bool:
    return bool(table and table.has_column[span].any() and (table.has_default or GIVEN in table.says[:, span]))


def _only_columns(table: Table, span: slice) -> Table:
    is_kept = np.zeros_like(table.has_column)
    is_kept[span] = True
    return table._replace(
        outputs=table.outputs._replace(numerators=np.where(is_kept, table.outputs.numerators, 0)),
        says=np.where(is_kept, table.says, SILENT).astype(np.uint8),
        has_column=table.has_column & is_kept,
    )


def _narrowed(
    claims: Claims, port: Port, properties: tuple[Expression, ...], table: Table | None, read: set[str]
) -> Claims:
    expect = {name: value for name, value in claims.expect.items() if name == port.name or name in port.elements}
    needed = _names_behind([*expect.values(), *properties, *filter(None, [claims.assume])], claims)
    return claims._replace(
        lets={name: value for name, value in claims.lets.items() if name in needed},
        table=table,
        expect=expect,
        properties=properties,
        output_domains={name: domain for name, domain in claims.output_domains.items() if name in read},
        min_accuracy=1 if table is None else claims.min_accuracy,
        robust=None if table is None else claims.robust,
    )


def verify_each(network: Network, shares: Sequence[Share]) -> list[Result]:
    """The outputs share the caller's time, and those that run out of it then share what the others left."""
    results: dict[int, Result] = {}
    waiting = list(range(len(shares)))
    for _ in range(2):
        for position, index in enumerate(waiting):
            with time_limit(seconds_left() / (len(waiting) - position)):
                results[index] = _verify_share(network, shares[index])
        waiting = [index for index in waiting if is_out_of_time(results[index])]
    return list(results.values())


def is_out_of_time(result: Result) -> bool:
    return result.status == "undecided" and any(found.code == "timeout" for found in result.diagnostics)


def _verify_share(network: Network, share: Share) -> Result:
    port, span, claims = share
    if claims.table is not None:
        claims = claims._replace(table=_only_columns(claims.table, span))
    if claims.equal_to is None:
        return verify(network, claims)
    own, other = (
        replace(each, output_layout=(port,), output_signals=each.output_signals[span])
        for each in (network, claims.equal_to)
    )
    return verify(own, claims._replace(equal_to=other))
