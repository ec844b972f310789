"""Reading the keys that say what the network must do."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from perceptron_spec.base.diagnostics import Location, error, quoted
from perceptron_spec.base.numbers import Number
from perceptron_spec.expr.claims import bind_claims
from perceptron_spec.loader.budget import read_budgets
from perceptron_spec.loader.fields import Fields
from perceptron_spec.loader.interface import key_name
from perceptron_spec.model.claims import Claims, Expression, OutputDomain, Robust
from perceptron_spec.model.document import Entries, Items, Node, Scalar, flow_text, items_of, text_of
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import BINARY, spans
from perceptron_spec.model.table import Table
from perceptron_spec.tables import read as tables

CLAIM_KEYS = (
    *("truth_table", "unlisted_rows", "let", "expect", "equals", "properties", "assume"),
    *("budget", "min_accuracy", "tolerance", "robust"),
)

DataFile = Callable[[Node], tuple[bytes, str]]
"""The bytes of the file that a scalar names, and its path as shown in messages."""


def read_claims(
    document: Entries,
    fields: Fields,
    network: Network,
    declared: Claims,
    data_file: DataFile,
    encoding: str | None,
) -> Claims:
    """`declared` has the params and the outputs' domains. Errors are left in `fields`."""
    given = document.values

    def number(key: str, default: Number, is_allowed: Callable[[Number], bool], remedy: str) -> Number:
        value = fields.attempt(given[key], partial(fields.number, given[key])) if key in given else None
        if value is not None and not is_allowed(value):
            fields.record(error("bad-value", f"'{key}' cannot be {text_of(given[key])}", remedy, given[key].location))
        return default if value is None else value

    for key in ("unlisted_rows", "min_accuracy", "tolerance", "robust"):
        if key in given and "truth_table" not in given:
            remedy = "add a truth_table, or remove it"
            fields.record(error("missing-key", f"'{key}' applies only to a table", remedy, document.keys[key].location))
    min_accuracy = number("min_accuracy", 1, lambda share: 0 < share <= 1, "write a share such as 0.95")
    table = None
    if "truth_table" in given:
        options = tables.TableOptions(encoding=encoding, allow_conflicts=min_accuracy < 1)
        read = partial(_table, document, fields, network, data_file, options)
        table = fields.attempt(given["truth_table"], read)
    lets = fields.attempt(document, partial(_lets, document, fields, network))
    claims = declared._replace(
        location=next((document.keys[key].location for key in CLAIM_KEYS if key in given), document.location),
        lets=lets or {},
        table=table,
        expect=fields.attempt(document, partial(_expectations, document)) or {},
        properties=tuple(map(_expression, items_of(given["properties"]))) if "properties" in given else (),
        assume=_expression(given["assume"]) if "assume" in given else None,
        budgets=read_budgets(document, fields),
        min_accuracy=min_accuracy,
        tolerance=number("tolerance", 0, lambda distance: distance >= 0, "write 0 or more"),
        robust=fields.attempt(given["robust"], partial(_robust, document, fields)) if "robust" in given else None,
    )
    if claims.properties and "units" not in given:
        defaults = _default_domains(claims, network, document.keys["outputs"].location)
        claims = claims._replace(output_domains={**defaults, **claims.output_domains})
    if lets is not None and not fields.broken and (claims.lets or claims.expect or claims.properties or claims.assume):
        fields.attempt(document, partial(bind_claims, network, claims, fields.binder.steps))
    return claims


def _robust(document: Entries, fields: Fields) -> Robust:
    given, location = {key.text: node for key, node in document.entries("robust")}, document.keys["robust"].location
    if not given:
        raise error("missing-key", "'robust' sets no limit", "write {radius: R}, {changes: K}, or both", location)
    radius = fields.number(given["radius"]) if "radius" in given else None
    if radius is not None and radius < 0:
        problem = f"'radius' cannot be {text_of(given['radius'])}"
        raise error("bad-value", problem, "write 0 or more", given["radius"].location)
    return Robust(radius, fields.count(given["changes"]) if "changes" in given else None, location)


def _default_domains(claims: Claims, network: Network, location: Location) -> dict[str, OutputDomain]:
    """In a file of claims alone, an output that only properties speak of is a bit."""
    return {
        name: OutputDomain(BINARY, location, is_default=True)
        for port, span in spans(network.output_layout)
        for output, name in enumerate(port.elements, span.start)
        if not ({port.name, name} & claims.expect.keys() or (claims.table and claims.table.has_column[output]))
    }


def _expression(node: Node) -> Expression:
    return Expression(flow_text(node), node.location)


def _expectations(document: Entries) -> dict[str, Expression]:
    expectations = {}
    for key, node in document.entries("expect"):
        if key_name(key) in expectations:
            raise error("duplicate-key", f"'{key_name(key)}' is expected twice", "remove one", key.location)
        expectations[key_name(key)] = _expression(node)
    return expectations


def _lets(document: Entries, fields: Fields, network: Network) -> dict[str, Expression]:
    lets = {}
    for key, node in document.entries("let"):
        name = fields.name(key)
        fields.declare(name, key)
        if any(port.name == name for port in network.output_layout):
            raise error("duplicate-name", f"'{name}' is already an output", "rename one of them", key.location)
        lets[name] = _expression(node)
    return lets


def _table(
    document: Entries, fields: Fields, network: Network, data_file: DataFile, options: tables.TableOptions
) -> Table:
    node, ports = document.values["truth_table"], (network.inputs, network.outputs)
    options = options._replace(unlisted=_unlisted(document, fields))
    if isinstance(node, Entries):
        options = options._replace(
            columns={key_name(key): _texts(headers) for key, headers in node.entries("columns")},
            ignore=_texts(node.values["ignore"]) if "ignore" in node.values else (),
            encoding=node.text("encoding") or options.encoding,
        )
        return tables.table_from_bytes(*data_file(node.values["file"]), *ports, options)
    if isinstance(node, Items):
        rows = [(row.location, _row(row)) for row in node.items]
        return tables.table_from_rows(rows, node.location, *ports, options)
    assert isinstance(node, Scalar)
    if node.text.lower().endswith(tuple(tables.SUFFIXES)):
        problem = f"{quoted(node.text)} is a file's name, not a table"
        raise error("folded-table", problem, f"write truth_table: {{file: {node.text}}}", node.location)
    if node.style != "|" and (not node.style or node.style == ">" or "\n" not in node.text):
        problem = "YAML has folded this table into one long line"
        raise error("folded-table", problem, "write 'truth_table: |' to keep its lines", node.location)
    first_line = node.location._replace(line=node.line + (node.style == "|"))
    return tables.table_from_text(node.text, first_line, *ports, options)


def _unlisted(document: Entries, fields: Fields) -> Literal["skip"] | Number | None:
    node = document.values.get("unlisted_rows")
    if node is None:
        return None
    if text_of(node) == "skip":
        return "skip"
    if text_of(node).isidentifier() and text_of(node) not in fields.names:
        remedy = "write skip, or the number that every output is on those rows"
        raise error("bad-value", f"'unlisted_rows' cannot be '{text_of(node)}'", remedy, node.location)
    return fields.number(node)


def _texts(node: Node) -> list[str]:
    return [text_of(item) for item in items_of(node)]


def _cell(node: Node) -> tables.Cell:
    return [_cell(item) for item in node.items] if isinstance(node, Items) else text_of(node)


def _row(node: Node) -> tables.Row:
    if isinstance(node, Entries):
        return {name: _cell(value) for name, value in node.values.items()}
    return [_cell(item) for item in items_of(node)]
