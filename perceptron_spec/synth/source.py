"""What to synthesize: a table file or a spec, as claims and as the data of a spec that has no units yet."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

from perceptron_spec.base import files
from perceptron_spec.base.diagnostics import Location, Problem, SpecError, did_you_mean, error, listing, quoted
from perceptron_spec.base.file_kinds import FileKind, kind_of, require_kind
from perceptron_spec.base.numbers import Number, normal_name
from perceptron_spec.claims.goal import Goal
from perceptron_spec.expr.claims import bind_claims
from perceptron_spec.interop.opening import open_spec
from perceptron_spec.loader.dump import to_data
from perceptron_spec.loader.equals import lined_up
from perceptron_spec.loader.interface import port_name
from perceptron_spec.loader.load import LoadOptions, PathLike, load_data, placed
from perceptron_spec.model.budget import Limit, Measure
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.declarations import declaration, domain_text
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import BINARY, BIPOLAR, Domain, Port, spans
from perceptron_spec.model.table import Table
from perceptron_spec.tables.infer import infer_ports
from perceptron_spec.tables.read import table_from_bytes
from perceptron_spec.tables.write import table_to_text
from perceptron_spec.verify import vacuity

Unlisted = Literal["skip"] | Number | None
_NETWORK_KEYS = "activation", "units", "outputs"


class ReadOptions(NamedTuple):
    load: LoadOptions = LoadOptions()
    encoding: str | None = None
    unlisted: Unlisted = None
    """For a table file: what holds on the rows that it does not list."""
    ignore: Sequence[str] = ()
    """For a table file: the headers of columns to pass over."""


class SynthSource(NamedTuple):
    definition: Definition
    """Of its network only the ports count, unless it `has_network`."""
    data: dict[str, Any]
    """The keys that the new spec takes over."""
    notes: list[str]
    """Sentences for the description, on whatever was assumed or left out."""
    has_network: bool = False
    is_whole: bool = True
    """Whether it keeps all its outputs."""

    @property
    def own_units(self) -> dict[str, Any]:
        """The keys that give the source's own network."""
        return {key: value for key, value in to_data(self.definition).items() if key in _NETWORK_KEYS}

    def within(self, limits: Mapping[Measure, Number]) -> "SynthSource":
        """With these limits in the budget, in place of any that it has on the same measures."""
        claims = self.definition.claims
        kept = [each for each in claims.budgets if each.key not in limits]
        budgets = (*kept, *(Limit(key, most, claims.location) for key, most in limits.items()))
        data = (self.data | {"budget": {**self.data.get("budget", {}), **limits}}) if limits else self.data
        return self._replace(definition=self.definition._replace(claims=claims._replace(budgets=budgets)), data=data)


def wiring_of(data: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of a spec that give its network, with no claims."""
    return {key: data[key] for key in ("params", "inputs", "domain", *_NETWORK_KEYS) if key in data}


def read_source(source: PathLike | Definition, outputs: Sequence[str] | None, options: ReadOptions) -> SynthSource:
    if not isinstance(source, Definition) and _kind(source) is FileKind.TABLE:
        return _from_table(os.fspath(source), outputs, options)
    if options.ignore or options.unlisted is not None:
        remedy = "a spec says so itself, with 'unlisted_rows', or 'ignore' beside its table's file"
        raise Problem(
            "bad-option", "the unlisted rows and the ignored columns can be set only for a table file", remedy
        )
    if not isinstance(source, Definition):
        source = open_spec(source, options.load._replace(encoding=options.encoding))
    return _from_spec(source, outputs)


def _kind(path: PathLike) -> FileKind:
    shown = os.fspath(path)
    with placed(Location(shown)):
        if (kind := kind_of(path)) is FileKind.ONNX:
            argument = f'"{shown}"' if " " in shown else shown
            remedy = (
                f"write its table with `pspec table {argument} -o NAME.txt`, or make a spec of it with"
                f" `pspec import {argument} -o NAME.yaml`; then give synth that file"
            )
            raise Problem("unknown-format", f"{shown} is {kind.value}, which synth does not read", remedy)
        return kind if kind is FileKind.BLIF else require_kind(path, FileKind.TABLE, FileKind.SPEC)


def _from_table(path: str, chosen: Sequence[str] | None, options: ReadOptions) -> SynthSource:
    try:
        content = files.read_bytes(path)
        if options.load.params:
            raise Problem("unknown-param", "a table has no params", "leave out --param")
        inputs, outputs, reading, *_ = infer_ports(content, path, chosen, options.encoding, options.ignore)
        table = table_from_bytes(content, path, inputs, outputs, reading._replace(unlisted=options.unlisted))
    except Problem as problem:
        raise problem.at(Location(path)) from None
    data: dict[str, Any] = {"name": PurePath(path).stem, "inputs": _declared(inputs)}
    if domains := {port.name: _domain(port.domain) for port in inputs if port.domain != BINARY}:
        is_shared = len({port.domain for port in inputs}) == 1
        data["domain"] = domains[inputs[0].name] if is_shared else domains
    stub = load_data(data | {"outputs": _declared(outputs)}, shown=path)
    notes = []
    if table.unlisted == "error" and _has_gaps(stub.network, table):
        table = table._replace(unlisted="skip")
        names = listing(port.name for port in inputs)
        notes.append(f"The table does not list every row of the inputs {names}; the outputs are free on the rest.")
    data |= _table_keys(table, inputs, outputs)
    return SynthSource(stub._replace(claims=Claims(table.location, table=table), files=(path,)), data, notes)


def _has_gaps(network: Network, table: Table) -> bool:
    goal = Goal(network, Claims(table.location, table=table))
    return goal.rows_total is not None and vacuity.missing_row(goal) is not None


def _declared(ports: Sequence[Port]) -> str | list[str]:
    return signal_list([declaration(port.name, port.shape) for port in ports])


def signal_list(names: list[str]) -> str | list[str]:
    """YAML allows no bare brackets inside a list, so names that have them are one string."""
    return ", ".join(names) if any("[" in name for name in names) else names


def _domain(domain: Domain) -> object:
    if domain.is_real or domain == BIPOLAR:
        return domain_text(domain)
    return [domain.value(position) for position in range(domain.size)]


def _table_keys(table: Table, inputs: Sequence[Port], outputs: Sequence[Port]) -> dict[str, Any]:
    keys: dict[str, Any] = {"truth_table": table_to_text(table, inputs, outputs)}
    return keys if table.unlisted == "error" else keys | {"unlisted_rows": table.unlisted}


def _from_spec(definition: Definition, chosen: Sequence[str] | None) -> SynthSource:
    whole = to_data(definition)
    data = {key: value for key, value in whole.items() if key not in (*_NETWORK_KEYS, "description")}
    network, claims = definition.network, definition.claims._replace(ports_only=True)
    if chosen:
        network, claims = _narrowed(network, claims, chosen, data)
    _check_output_names(network, definition.document.values["outputs"].location)
    kept, notes = _about_ports(network, claims), []
    if dropped := [quoted(each.text) for each in claims.properties if each not in kept.properties]:
        notes.append(
            f"These properties name signals that this network does not have, and are left out: {listing(dropped)}."
        )
    data["let"] = {name: each.text for name, each in kept.lets.items()}
    data["expect"] = {name: each.text for name, each in kept.expect.items()}
    data["properties"] = [each.text for each in kept.properties]
    has_network = definition.has_units and not any(part.learns for part in network.names.parts)
    if has_network and not _gives_every_output(network, kept):
        kept = kept._replace(equal_to=network)
        data["equals"] = wiring_of(whole)
    data = {key: value for key, value in data.items() if value not in ({}, [])}
    return SynthSource(definition._replace(network=network, claims=kept), data, notes, has_network, not chosen)


def _gives_every_output(network: Network, claims: Claims) -> bool:
    """Whether the claims alone say what to build."""
    if claims.equal_to or not claims.about_outputs:
        return claims.about_outputs
    goal = Goal(network, claims)
    return all(network.output_signals[output] in network.input_signals for output in goal.unclaimed(goal.expectations))


def _narrowed(network: Network, claims: Claims, chosen: Sequence[str], data: dict[str, Any]) -> tuple[Network, Claims]:
    """With only the chosen outputs. `data` is changed to match."""
    known, wanted = [port.name for port in network.output_layout], [normal_name(name) or name for name in chosen]
    for name in wanted:
        if name not in known:
            problem = f"{quoted(name)} is not an output"
            raise error("unknown-output", problem, did_you_mean(name, known), claims.location)
    kept = [(port, span) for port, span in spans(network.output_layout) if port.name in wanted]
    columns = [column for _, span in kept for column in range(span.start, span.stop)]
    signals = tuple(network.output_signals[column] for column in columns)
    network = replace(network, output_layout=tuple(port for port, _ in kept), output_signals=signals)
    claims = claims._replace(equal_to=claims.equal_to and lined_up(claims.equal_to, network))
    names = {name for port in (*network.inputs, *network.outputs) for name in (port.name, *port.elements)}
    data["labels"] = {key: text for key, text in data.get("labels", {}).items() if port_name(key) in names}
    if isinstance(data.get("domain"), dict):
        data["domain"] = {key: each for key, each in data["domain"].items() if port_name(key) in names}
    claims = claims._replace(output_domains={key: each for key, each in claims.output_domains.items() if key in names})
    table = claims.table
    if table is not None and table.has_column[columns].any():
        cells = Scaled(table.outputs.numerators[:, columns], table.outputs.denominator)
        table = table._replace(outputs=cells, says=table.says[:, columns], has_column=table.has_column[columns])
        data |= _table_keys(table, network.inputs, network.outputs)
    else:
        table, claims = None, claims._replace(min_accuracy=1, tolerance=0)
        for key in ("truth_table", "unlisted_rows", "min_accuracy", "tolerance"):
            data.pop(key, None)
    return network, claims._replace(table=table, expect={k: each for k, each in claims.expect.items() if k in names})


def _about_ports(network: Network, claims: Claims) -> Claims:
    """Without the lets and properties that name the old network's units, or outputs that were not chosen."""
    bare = Claims(claims.location, claims.params, ports_only=True)

    def binds(attempt: Claims) -> bool:
        try:
            bind_claims(network, attempt)
        except SpecError:
            return False
        return True

    for name, expression in claims.lets.items():
        longer = bare._replace(lets={**bare.lets, name: expression})
        bare = longer if binds(longer) else bare
    properties = tuple(each for each in claims.properties if binds(bare._replace(properties=(each,))))
    return claims._replace(lets=bare.lets, properties=properties)


def base_name(port: Port) -> str:
    return port.name.partition("[")[0]


def _check_output_names(network: Network, location: Location) -> None:
    """Each output is to be a unit of that name, unless it is an input."""
    inputs = {port.name for port in network.inputs}
    bases = [base_name(port) for port in network.output_layout]
    for port in network.output_layout:
        if "." in port.name or (bases.count(base_name(port)) > 1 and base_name(port) not in inputs):
            remedy = "give the outputs names of their own, as in outputs: {total: fa.sum}"
            raise error("bad-name", f"the output '{port.name}' cannot be the name of a new unit", remedy, location)
