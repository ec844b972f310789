"""The values that a table gives its inputs. A table declares no domain, and a submission may not choose one."""

from collections.abc import Sequence

import numpy as np

from perceptron_spec.model.ports import BINARY, BIPOLAR, REAL, Domain, Port, count_rows, spans
from perceptron_spec.model.table import Table
from perceptron_spec.numbers import Number, ratio


def with_implied_domains(table: Table, inputs: Sequence[Port]) -> tuple[Port, ...]:
    """The submission's inputs, each with the domain on which it is to be checked."""
    if table.free_wins:  # A PLA's inputs are bits, whichever of them its cubes happen to name.
        return tuple(port._replace(domain=BINARY) for port in inputs)
    listed = [_listed_values(table, span) for _, span in spans(inputs)]
    # A column of only 1 is bipolar if the rest of the table is.
    is_bipolar = any(-1 in values for values in listed) and not any(0 in values for values in listed)
    pairs = (BIPOLAR, BINARY) if is_bipolar else (BINARY, BIPOLAR)
    two_valued = {
        port.name: port._replace(domain=fitting[0])
        for port, values in zip(inputs, listed, strict=True)
        if (fitting := [domain for domain in pairs if all(map(domain.holds, values))])
    }
    # Were the bits alone to tell every row apart, another column would be an output passed off as a real input.
    may_be_real = table.row_count != count_rows(list(two_valued.values())) or table.row_count <= 2
    return tuple(
        two_valued.get(port.name) or port._replace(domain=_other_domain(table, span, values, port.domain, may_be_real))
        for (port, span), values in zip(spans(inputs), listed, strict=True)
    )


def _listed_values(table: Table, span: slice) -> list[Number]:
    cells, denominator = table.inputs.numerators[:, span], table.inputs.denominator
    if table.wild is not None:
        cells = cells[~table.wild[:, span]]
    if not cells.size:
        return []
    low, high = int(cells.min()), int(cells.max())
    distinct = sorted({low, high}) if high - low <= 1 else np.unique(cells).tolist()
    return [ratio(numerator, denominator) for numerator in distinct]


def _other_domain(table: Table, span: slice, values: list[Number], own: Domain, may_be_real: bool) -> Domain:
    has_default = not isinstance(table.unlisted, str)
    is_open = has_default or (table.wild is not None and bool(table.wild[:, span].any()))
    if own.is_real and may_be_real and not is_open:
        return REAL
    if has_default and all(value.denominator == 1 for value in values):
        least = Domain(range(min(int(values[0]), 0), max(int(values[-1]), 0) + 1))
    else:
        least = Domain.of(values)
    # Where the table speaks of values that it does not list, those that the submission adds are checked too.
    return own if is_open and not own.is_real and own.covers(least) else least
