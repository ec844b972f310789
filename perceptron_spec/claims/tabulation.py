"""A spec's truth table, in chunks: what its network computes or, with no network, what its claims require."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import error
from perceptron_spec.base.progress import report_progress
from perceptron_spec.engines.batches import Batches
from perceptron_spec.engines.layered.evaluator import Layered
from perceptron_spec.engines.rows import Rows, RowSpace, counting_order
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import REAL, Port, count_rows, spans
from perceptron_spec.model.table import GIVEN
from perceptron_spec.model.units import UnitTable
from perceptron_spec.tables.write import Chunk

_BLOCK_CELLS = 2**21


class Tabulation(NamedTuple):
    inputs: Sequence[Port]
    outputs: Sequence[Port]
    chunks: Iterator[Chunk]


def tabulated(definition: Definition, sums: bool = False) -> Tabulation:
    """With `sums`, each unit has a column for its sum and one for its value, before any other output."""
    if not definition.has_units and not sums:
        return _required(definition)
    network = definition.runnable()
    _require_finite(network, "give it a finite domain, or choose rows with `pspec run --input`")
    outputs, engine = _with_sums(network) if sums else (network.outputs, Batches(network))
    blocks = _blocks(network, sum(port.width for port in outputs))
    chunks = (Chunk(rows.scaled(network.input_domains), engine.exact(rows)) for rows in blocks)
    return Tabulation(network.inputs, outputs, chunks)


def _require_finite(network: Network, remedy: str) -> None:
    for port in network.inputs:
        if port.domain.is_real:
            raise error("real-inputs", f"'{port.name}' is real, so the table has no end", remedy, network.origin)


def _blocks(network: Network, output_count: int) -> Iterator[Rows]:
    domains = network.input_domains
    space = RowSpace(domains, max(_BLOCK_CELLS // (len(domains) + output_count), 1), counting_order(network.inputs))
    for number in range(space.block_count):
        yield space.block(number)
        report_progress("writing", number / space.block_count)


def _with_sums(network: Network) -> tuple[list[Port], Layered]:
    """A unit's sum is the value of a copy of it that has no activation."""
    units = network.units
    copies = units._replace(activations=np.full_like(units.activations, Activation.IDENTITY))
    columns: list[tuple[str, int]] = []
    for signal in network.unit_signals:
        if not network.is_inside_argmax(signal):
            columns += [(f"{network.name(signal)}.sum", signal + units.size), (network.name(signal), signal)]
    ports = [Port.declared(name, (), REAL) for name, _ in columns]
    signals, shown = [signal for _, signal in columns], set(columns)
    for port, span in spans(network.outputs):
        if not shown.issuperset(zip(port.elements, network.output_signals[span], strict=True)):
            ports.append(port)
            signals += network.output_signals[span]
    return ports, Layered(replace(network, units=UnitTable.joined([units, copies])), signals)


def _required(definition: Definition) -> Tabulation:
    """The rows that the claims fix. With a real input, those are the rows that the table lists."""
    from perceptron_spec.claims.goal import Goal
    from perceptron_spec.claims.targets import targets_at

    network, table = definition.network, definition.claims.table
    goal = Goal(network, definition.claims)
    if table is None and not goal.expectations:
        problem = "this file has no network, and its claims fix no output's value"
        raise error("no-claim", problem, "add a truth_table or an expect", definition.claims.location)
    if goal.points and (count_rows(network.inputs) is None or definition.claims.min_accuracy < 1):
        targets = iter([targets_at(goal, goal.points.inputs, goal.points)])
    else:
        _require_finite(network, "give it a finite domain, or list some rows in a truth_table")
        blocks = _blocks(network, len(goal.output_names))
        targets = (targets_at(goal, rows.scaled(network.input_domains)) for rows in blocks)
    is_fixed = np.zeros(len(goal.output_names), bool) if table is None else (table.says == GIVEN).all(axis=0)
    is_fixed[[output for check in goal.expectations for output in goal.fixed_by(check)]] = True
    outputs: list[Port] = []
    for port, span in spans(network.outputs):
        # One number cannot say that only some of a bus's elements are free.
        elements = (Port.declared(name, (), port.domain) for name in port.elements)
        outputs += [port] if is_fixed[span].all() else elements
    chunks = (
        Chunk(each.inputs, each.outputs, None if is_fixed.all() else ~each.cares) for each in targets if len(each.cares)
    )
    return Tabulation(network.inputs, outputs, chunks)
