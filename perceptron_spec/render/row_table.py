"""The table that a network computes, as HTML: whole where it is short, and with the wrong rows marked."""

from collections.abc import Iterator, Sequence

from perceptron_spec.base.numbers import Number, format_count
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.listed_rows import spelled_out
from perceptron_spec.engines.rows import RowSpace, counting_order
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Port, count_rows, pack_row, spans
from perceptron_spec.render.grids import is_drawable
from perceptron_spec.render.marked_rows import Mark, listed_marks, marks_at
from perceptron_spec.render.markup import Html, grid_html, joined, row, table, tag
from perceptron_spec.render.text import shortened, value_text

_WHOLE_ROWS, _FIRST_ROWS, _MOST_COLUMNS = 32, 8, 24


def row_table(network: Network, claims: Claims) -> Html:
    """Empty where there are no rows to show, or too many columns."""
    if len(network.inputs) + len(network.outputs) > _MOST_COLUMNS:
        return Html()
    marks, note = _marks(network, claims)
    if not marks:
        return Html()
    if claims.robust:
        note = f"{note} These are the rows as they stand, without their neighbourhoods.".strip()
    headings = [*(shortened(port.name) for port in (*network.inputs, *network.outputs)), ""]
    rows = [row(_cells(network, mark), "wrong" if mark.is_wrong else "") for mark in marks]
    return joined([table(headings, rows, "values"), tag("p.quiet", note) if note else ""])


def _marks(network: Network, claims: Claims) -> tuple[list[Mark], str]:
    total, listed, outputs = count_rows(network.inputs), claims.table, range(len(network.output_signals))
    is_short = total is not None and total <= _WHOLE_ROWS
    if listed is not None and (claims.min_accuracy < 1 or not (is_short or listed.wild is not None) or total is None):
        count = listed.row_count if listed.row_count <= _WHOLE_ROWS else _FIRST_ROWS
        first = spelled_out(listed.take(slice(count)), network.input_domains)
        if first is None or not first.row_count:
            return [], ""
        marks = listed_marks(Goal(network, claims), first.take(slice(_WHOLE_ROWS)), outputs).drawn
        if first.row_count > _WHOLE_ROWS:
            return marks, f"The first {_WHOLE_ROWS} of the rows that the table covers."
        return marks, f"The first {count} of {listed.row_count:,} listed rows." if count < listed.row_count else ""
    if total is None:
        return [], ""
    block = RowSpace(network.input_domains, _WHOLE_ROWS, counting_order(network.inputs)).block(0)
    rows = [block.row(index, network.input_domains) for index in range(total if is_short else _FIRST_ROWS)]
    note = f"From the first {len(rows)} of {format_count(total)} rows; pspec table lists them all."
    return marks_at(Goal(network, claims), rows, outputs).drawn, "" if is_short else note


def port_cells(ports: Sequence[Port], values: Sequence[Number]) -> Iterator[str]:
    for port, span in spans(ports):
        yield grid_html(port.grid(values[span])) if is_drawable(port) else value_text(port.pack(values[span]))


def _cells(network: Network, mark: Mark) -> Iterator[str]:
    actual, wanted = pack_row(network.outputs, mark.actual), pack_row(network.outputs, mark.wanted)
    yield from port_cells(network.inputs, mark.row)
    yield from (tag("b", cell) for cell in port_cells(network.outputs, mark.actual))
    differences = [f"{shortened(name)} = {value_text(wanted[name])}" for name in wanted if wanted[name] != actual[name]]
    fault = f"✗ expected {', '.join(differences)}" if differences else "✗ a claim is false"
    yield fault if mark.is_wrong else ""
