"""A table file as the reference. It is read as `pspec synth` reads it, and what it leaves open is an error."""

import math

import numpy as np

from perceptron_spec.base import files
from perceptron_spec.base.diagnostics import Location, SpecError, error
from perceptron_spec.base.numbers import ratio
from perceptron_spec.claims.free_units import stand_in
from perceptron_spec.claims.goal import Goal
from perceptron_spec.loader.load import placed
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.model.ports import BINARY, BIPOLAR, REAL, Domain, Port, spans
from perceptron_spec.model.table import FREE, GIVEN, Table
from perceptron_spec.runner.options import CheckOptions
from perceptron_spec.runner.port_matching import Interface
from perceptron_spec.runner.reference import Reference
from perceptron_spec.tables.column_ports import Inferred
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.infer import infer_ports
from perceptron_spec.tables.overlap import check_overlap
from perceptron_spec.tables.read import table_from_bytes
from perceptron_spec.tables.scaling import distinct
from perceptron_spec.verify import vacuity


def table_reference(path: str, options: CheckOptions) -> Reference:
    with placed(Location(path)):
        data = files.read_bytes(path)
        inferred, table = _read(data, path, options)
        if answers := _columns_after_every_combination(inferred, table):
            inferred, table = _read(data, path, options._replace(outputs=answers))
    inputs, claims = _with_domains(table, inferred.inputs), Claims(table.location, table=table, ports_only=True)
    goal = Goal(stand_in(inputs, inferred.outputs, table.location), claims)
    is_doubtful = not inferred.is_divided and _may_have_more_outputs(table, inputs)
    if is_doubtful and (goal.rows_total is None or vacuity.missing_row(goal, options.method)):
        raise _outputs_are_open(inferred, table)
    vacuity.require_every_row(goal, options.method)
    free = vacuity.outputs_never_fixed(goal, options.method)
    if len(free) == len(goal.output_names):
        raise vacuity.unchecked(goal, free)
    by_position = options.match == "position"
    interface = Interface(
        inputs,
        inferred.outputs,
        inputs_by_position=by_position or not inferred.names_inputs,
        outputs_by_position=by_position or not inferred.names_outputs,
        table=table,
        free_outputs=free,
    )
    return Reference(path, interface, claims._replace(is_vetted=True), (path,), (path,))


def _read(data: bytes, path: str, options: CheckOptions) -> tuple[Inferred, Table]:
    inferred = infer_ports(data, path, options.outputs, options.load.encoding, options.ignore)
    reading = inferred.options._replace(unlisted=options.unlisted_rows)
    try:
        return inferred, table_from_bytes(data, path, inferred.inputs, inferred.outputs, reading)
    except SpecError as failure:
        if inferred.is_divided or failure.diagnostics[0].code != "conflicting-rows":
            raise
        remedy = "if the last column is not the output, name the outputs with --outputs; else correct one of the rows"
        raise SpecError([failure.diagnostics[0]._replace(remedy=remedy)]) from None


def _columns_after_every_combination(inferred: Inferred, table: Table) -> list[str]:
    """The headers after the first few columns of bits, if the table has just one row for each combination of those.

    A table that must list every row has no other reading.
    """
    if inferred.is_divided or table.unlisted != "error" or table.wild is not None:
        return []
    bits = 0
    for count, port in enumerate(inferred.inputs[:-1], 1):
        bits += port.width
        if port.domain not in (BINARY, BIPOLAR):
            break
        if table.row_count == 1 << bits == len(np.unique(table.inputs.numerators[:, :bits] > 0, axis=0)):
            answers = (*inferred.inputs[count:], *inferred.outputs)
            return [header for answer in answers for header in inferred.options.columns[answer.name]]
    return []


def _may_have_more_outputs(table: Table, inputs: tuple[Port, ...]) -> bool:
    """Whether the last input is a function of the others, as an answer would be."""
    # A last column that never changes, and is not the default, lists the rows on which one output is on.
    value, *others = {ratio(cell, table.outputs.denominator) for cell in np.unique(table.outputs.numerators).tolist()}
    is_on_set = not others and (table.unlisted != value if table.has_default else table.row_count <= 2)
    if len(inputs) == 1 or (is_on_set and table.unlisted != "error"):
        return False
    split = -inputs[-1].width
    cells, wild = table.inputs, np.zeros(table.inputs.numerators.shape, bool) if table.wild is None else table.wild
    as_answer = table._replace(
        inputs=Scaled(cells.numerators[:, :split], cells.denominator),
        wild=wild[:, :split],
        outputs=Scaled(cells.numerators[:, split:], cells.denominator),
        says=np.where(wild[:, split:], FREE, GIVEN).astype(np.uint8),
        has_column=np.ones(-split, dtype=bool),
    )
    try:
        check_overlap(as_answer.take(slice(None)), inputs[:-1], inputs[-1:], Errors(table.location))
    except SpecError:
        return False
    return True


def _outputs_are_open(inferred: Inferred, table: Table) -> SpecError:
    doubtful, last = inferred.inputs[-1].name, inferred.outputs[-1].name
    problem = f"nothing says which columns are outputs, and '{doubtful}' could be an input or an answer"
    remedy = f"name them, as in --outputs {last} or --outputs {doubtful},{last}, or put a divider before them"
    return error("ambiguous-outputs", problem, remedy, table.location)


def _with_domains(table: Table, inputs: tuple[Port, ...]) -> tuple[Port, ...]:
    """Each input with the values on which it is checked."""
    if table.free_wins:  # A PLA's inputs are bits, whichever of them its cubes happen to name.
        return inputs
    unit = table.inputs.denominator
    listed = [_listed_values(table, span) for _, span in spans(inputs)]
    # A column of only 1 is bipolar if the rest of the table is.
    is_bipolar = any(-unit in values for values in listed) and not any(0 in values for values in listed)
    is_whole = (
        math.prod(len(values) ** port.width for port, values in zip(inputs, listed, strict=True)) <= table.row_count
    )
    ports = []
    for (port, span), values in zip(spans(inputs), listed, strict=True):
        pairs = (BIPOLAR, BINARY) if is_bipolar else (BINARY, BIPOLAR)
        cells = Scaled(values, unit)
        domain = next((pair for pair in pairs if len(values) <= 2 and pair.holds_each(cells).all()), None)
        are_integers = all(value % unit == 0 for value in map(int, values))
        is_open = table.has_default or (table.wild is not None and table.wild[:, span].any())
        if domain is None and table.has_default and are_integers:
            domain = Domain(range(min(int(values[0]) // unit, 0), max(int(values[-1]) // unit, 0) + 1))
        elif domain is None:
            is_measured = port.domain.is_real or not are_integers
            is_real = is_measured and not (is_open or is_whole)
            domain = REAL if is_real else Domain.of(ratio(value, unit) for value in values.tolist())
        ports.append(port._replace(domain=domain))
    return tuple(ports)


def _listed_values(table: Table, span: slice) -> Array:
    """Their numerators, ascending."""
    cells = table.inputs.numerators[:, span]
    return distinct(cells if table.wild is None else cells[~table.wild[:, span]])
