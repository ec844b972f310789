"""Ports, and tables as plain Python values."""

from itertools import product

import pytest

from perceptron_spec.base.diagnostics import Location, SpecError
from perceptron_spec.model.ports import BINARY, Port, element_domains
from perceptron_spec.model.table import FREE, GIVEN
from perceptron_spec.tables.infer import infer_ports
from perceptron_spec.tables.read import TableOptions, table_from_bytes, table_from_text


def ports(names, domain=BINARY):
    """`"a[4] cin"` as ports."""
    parts = (name.rstrip("]").partition("[") for name in names.split())
    return tuple(Port.declared(name, (int(size),) if size else (), domain) for name, _, size in parts)


def read(text, inputs="a b", outputs="y", path="t.csv", **options):
    inputs, outputs = (ports(side) if isinstance(side, str) else side for side in (inputs, outputs))
    if isinstance(text, bytes):
        return table_from_bytes(text, path, inputs, outputs, TableOptions(**options))
    return table_from_text(text, Location("spec.yaml"), inputs, outputs, TableOptions(**options))


def alone(text, outputs=None, ignore=()):
    """The ports and rows of a table with no spec."""
    inputs, outputs, options, *_ = infer_ports(text.encode(), "t.txt", outputs, ignore=ignore)
    sides = ([port.name + "".join(f"[{size}]" for size in port.shape) for port in side] for side in (inputs, outputs))
    return " | ".join(map(" ".join, sides)), rows_of(table_from_bytes(text.encode(), "t.txt", inputs, outputs, options))


def rows_of(table):
    """Each row's inputs and outputs, with `-` for a wildcard and `~` where the row says nothing."""
    rows = []
    for row in range(table.row_count):
        wild = [False] * len(table.inputs.row(row)) if table.wild is None else table.wild[row]
        given = ["-" if is_wild else value for value, is_wild in zip(table.inputs.row(row), wild, strict=True)]
        says = zip(table.outputs.row(row), table.says[row], strict=True)
        rows.append((*given, *({GIVEN: value, FREE: "-"}.get(kind, "~") for value, kind in says)))
    return rows


def meaning(table, inputs):
    """For every input, the values that the table demands of each output."""
    domains = [[domain.value(position) for position in range(domain.size)] for domain in element_domains(inputs)]
    rows, found = rows_of(table), {}
    for point in product(*domains):
        matching = [row for row in rows if all(cell in ("-", value) for cell, value in zip(row, point, strict=False))]
        for place, has_column in enumerate(table.has_column, len(point)):
            cells = {row[place] for row in matching} - {"~"}
            if not cells and has_column and table.unlisted != "skip":
                cells = {table.unlisted}
            found[point, place] = set() if table.free_wins and "-" in cells else cells - {"-"}
    return found


def errors_of(function, *arguments, **options):
    with pytest.raises(SpecError) as caught:
        function(*arguments, **options)
    return caught.value.diagnostics


def places(diagnostics):
    return [(diagnostic.code, diagnostic.line) for diagnostic in diagnostics]
