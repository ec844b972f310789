"""Each reader as a function of bytes. Any exception but SpecError is a bug."""

from contextlib import suppress

from perceptron_spec.base.diagnostics import SpecError
from perceptron_spec.loader.load import load_data, load_text
from perceptron_spec.tables import pla  # noqa: F401  (read.py imports it too late for the fuzzer to see)
from perceptron_spec.tables.infer import infer_ports
from perceptron_spec.tables.read import TableOptions, table_from_bytes
from tests.robustness.samples import ADDER

_ADDER = load_text(ADDER).network


def read_expression(data):
    """As a claim, as a number and as a list of signals."""
    text = data.decode(errors="replace")
    base = {"params": {"n": 2}, "inputs": "a[2], b[2], x, t", "domain": {"t": [-1, 0.5]}, "outputs": ["y"]}
    unit = {"from": "x", "weights": 1}
    for changed in ({"bias": text}, {"from": text}):
        with suppress(SpecError):
            load_data(base | {"units": {"y": unit | changed}})
    load_data(base | {"units": {"y": unit}, "expect": {"y": text}, "properties": [text]})


def read_table(data):
    """For known ports, and for those that the table itself suggests."""
    with suppress(SpecError):
        table_from_bytes(data, "table.txt", _ADDER.inputs, _ADDER.outputs, TableOptions())
    table_from_bytes(data, "table.txt", *infer_ports(data, "table.txt")[:3])


READERS = {"spec": load_text, "expression": read_expression, "table": read_table}
