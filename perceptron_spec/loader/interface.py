"""A spec's params, inputs, outputs and labels."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Problem, did_you_mean, error, listing, quoted
from perceptron_spec.base.numbers import Number, format_number, normal_name, plain_text
from perceptron_spec.expr import syntax
from perceptron_spec.expr.values import COLLECTIONS, flattened
from perceptron_spec.loader.fields import Fields, wire_numbers
from perceptron_spec.model.claims import OutputDomain
from perceptron_spec.model.definition import Label
from perceptron_spec.model.document import Entries, Node, Scalar, items_of, text_of
from perceptron_spec.model.interval import Interval
from perceptron_spec.model.names import Bus, port_value
from perceptron_spec.model.network import Part
from perceptron_spec.model.ports import BINARY, BIPOLAR, REAL, Domain, Port, element_names, spans
from perceptron_spec.model.units import FIRST_INPUT, ONE

_NAMED_DOMAINS = {"binary": BINARY, "bipolar": BIPOLAR, "real": REAL}

Output = tuple[Port, list[int]]
"""An output, and the written number of each element."""


def port_name(text: str) -> str:
    """Text that refers to a port, which may be called `fa.sum` or `c[3]`, in the form in which it is compared."""
    return normal_name(text) or plain_text(text).replace(" ", "")


def key_name(key: Scalar) -> str:
    return port_name(key.text)


def read_params(document: Entries, fields: Fields, chosen: Mapping[str, Number]) -> dict[str, Number]:
    params = {}
    for key, node in document.entries("params"):
        name = fields.name(key)
        fields.declare(name, key)
        params[name] = fields.names[name] = chosen[name] if name in chosen else fields.number(node)
    return params


def param_names(document: Entries) -> list[str]:
    return [key_name(key) for key, _ in document.entries("params")]


def check_params_known(chosen: Mapping[str, Number], document: Entries, owner: str) -> None:
    known = param_names(document)
    for name in chosen:
        if name not in known:
            remedy = did_you_mean(name, known, f"its params are {listing(known)}" if known else "it has none")
            raise Problem("unknown-param", f"{owner} has no param '{name}'", remedy)


def indexed_name(tree: syntax.Syntax) -> tuple[str, list[syntax.Syntax]]:
    """`w[4][n]` as its base name and what stands in the brackets."""
    indices: list[syntax.Syntax] = []
    while isinstance(tree, syntax.Index):
        indices.insert(0, tree.position)
        tree = tree.target
    if not isinstance(tree, syntax.Name):
        raise Problem("bad-name", "this is not a name", "write a name such as x1, or one with indices such as a[8]")
    return tree.name, indices


def declared_ports(node: Node, fields: Fields) -> list[Port]:
    """The ports that `a[8], b[8], cin` declares."""
    ports: list[Port] = []
    total = 0

    def declare(item: Node, tree: syntax.Syntax) -> None:
        nonlocal total
        for declaration in tree.items if isinstance(tree, syntax.Listing) else [tree]:
            name, sizes = indexed_name(declaration)
            shape = tuple(fields.binder.whole(size, "a bus's size") for size in sizes)
            if min(shape, default=1) < 0:
                raise Problem("bad-value", f"'{name}' would have a negative size", "check the params")
            total += math.prod(max(size, 1) for size in shape)
            if total > limits.INPUTS:
                raise limits.too_large("this spec", limits.INPUTS, "inputs")
            fields.declare(name, item)
            ports.append(Port.declared(name, shape))

    for item in items_of(node):
        fields.bound(item, partial(declare, item))
    return ports


def read_inputs(document: Entries, fields: Fields) -> tuple[Port, ...]:
    ports = {port.name: port for port in declared_ports(document.values["inputs"], fields)}
    if not any(port.width for port in ports.values()):
        raise error("no-inputs", "this spec has no inputs", "declare at least one", document.values["inputs"].location)
    node = document.values.get("domain")
    if isinstance(node, Entries):
        for key, value in node.pairs():
            if (name := key_name(key)) in ports:
                ports[name] = ports[name]._replace(domain=_domain(value, fields))
        # An element's own entry outweighs its bus's.
        own = {key_name(key): value for key, value in node.pairs() if "[" in key_name(key)}
        for name, port in ports.items():
            if not own.keys().isdisjoint(port.elements):
                domains = [_domain(own[each], fields) if each in own else port.domain for each in port.elements]
                ports[name] = port.with_domains(domains)
    elif node:
        domain = _domain(node, fields)
        ports = {name: port._replace(domain=domain) for name, port in ports.items()}
    for port, span in spans(list(ports.values())):
        fields.names[port.name] = port_value(port, range(FIRST_INPUT + span.start, FIRST_INPUT + span.stop))
    return tuple(ports.values())


def read_output_domains(
    document: Entries, fields: Fields, inputs: Sequence[Port], outputs: Sequence[Port]
) -> dict[str, OutputDomain]:
    """The entries of `domain` that are not about inputs, by the name of each element."""
    entries = document.entries("domain")
    taken = dict.fromkeys(name for port in inputs if entries for name in (port.name, *port.elements))
    elements: dict[str, Sequence[str]] = {name: [name] for name in element_names(outputs)} if entries else {}
    elements |= {port.name: port.elements for port in outputs}
    domains: dict[str, OutputDomain] = {}
    # An element's own entry outweighs its bus's.
    for key, node in sorted(entries, key=lambda entry: "[" in key_name(entry[0])):
        if (name := key_name(key)) not in taken:
            if name not in elements:
                problem = f"{quoted(key.text)} is not an input or an output"
                raise error("unknown-name", problem, did_you_mean(name, [*taken, *elements]), key.location)
            domains |= dict.fromkeys(elements[name], OutputDomain(_domain(node, fields), key.location))
    return domains


def _domain(node: Node, fields: Fields) -> Domain:
    if isinstance(node, Scalar):
        if node.text in _NAMED_DOMAINS:
            return _NAMED_DOMAINS[node.text]
        if node.text.isidentifier():
            remedy = did_you_mean(
                node.text, _NAMED_DOMAINS, "write binary, bipolar, real, real(a, b), range(a, b) or a list"
            )
            raise error("bad-domain", f"'{node.text}' is not a domain", remedy, node.location)
        if interval := fields.bound(node, partial(_real_interval, fields)):
            return interval
        values = fields.bound(node, fields.binder.value)
        if isinstance(values, range) and values:
            return Domain(values if values.step > 0 else values[::-1])
    numbers = fields.numbers(node)
    if not isinstance(numbers, list) or not numbers:
        raise error("bad-domain", "this domain has no list of values", "write one, such as [0, 1, 2]", node.location)
    return Domain.of(flattened(Bus([Bus(item) if isinstance(item, list) else item for item in numbers])))


def _real_interval(fields: Fields, tree: syntax.Syntax) -> Domain | None:
    if not (isinstance(tree, syntax.Call) and tree.function == "real"):
        return None
    if len(tree.arguments) != 2:
        remedy = "write real(low, high); for a bound on one side only, write real and use 'assume'"
        raise Problem("bad-domain", "a real interval needs its two ends", remedy)
    low, high = map(fields.binder.fixed, tree.arguments)
    if low > high:
        problem = f"no number lies from {format_number(low)} up to {format_number(high)}"
        raise Problem("bad-domain", problem, "write the lower end first")
    return Domain.real(Interval(low, high))


def read_outputs(node: Node, fields: Fields, name_of: Callable[[int], str]) -> list[Output] | None:
    """None if any output is wrong. `name_of` names a written number."""
    if isinstance(node, Entries):
        found = [fields.attempt(key, partial(_named_output, key, value, fields)) for key, value in node.pairs()]
    else:
        listed = partial(_listed_outputs, fields, name_of)
        found = [fields.attempt(item, partial(fields.bound, item, listed)) for item in items_of(node)]
    if None in found:
        return None
    outputs = [output for group in found for output in group or ()]
    seen: set[str] = set()
    for port, _ in outputs:
        for name in {port.name, *port.elements}:
            if name in seen:
                raise error("duplicate-name", f"the output '{name}' is listed twice", "remove one", node.location)
            seen.add(name)
    if not any(port.width for port, _ in outputs):
        raise error("no-outputs", "this spec has no outputs", "list at least one signal", node.location)
    return outputs


def _named_output(key: Scalar, node: Node, fields: Fields) -> list[Output]:
    name, numbers = fields.name(key), fields.signals(node)
    if len(numbers) > limits.UNITS:
        raise limits.too_large(f"the output '{name}'", limits.UNITS, "elements")
    if name in fields.names:
        same = fields.names[name]
        if _same_signals(same, numbers):
            return [(_port_of(name, same), numbers)]
        problem = f"the output '{name}' has the name of something else, on line {fields.declared_at[name].line}"
        raise error("duplicate-name", problem, "rename one of them", key.location)
    value = fields.bound(node, fields.binder.value) if isinstance(node, Scalar) else None
    if value is None and len(items_of(node)) == 1:
        value = fields.bound(items_of(node)[0], fields.binder.value)
    shape = _shape_of(value) if value is not None else (len(numbers),)
    return [(Port.declared(name, shape if math.prod(shape) == len(numbers) else (len(numbers),)), numbers)]


def _same_signals(value: object, numbers: list[int]) -> bool:
    return [getattr(item, "number", None) for item in flattened(value)] == numbers


def _shape_of(value: object) -> tuple[int, ...]:
    """The shape of a full rectangular bus that is indexed from 0; any other collection counts as flat."""
    if not isinstance(value, COLLECTIONS):
        return ()
    width = len(flattened(value))
    if isinstance(value, Part):
        return () if width == 1 else (width,)
    if isinstance(value, Bus) and value.declared and not any(getattr(item, "start", 0) for item in value.items):
        inner = {_shape_of(item) for item in value.items}
        if len(inner) == 1:
            return (len(value.items), *inner.pop())
    return (width,)


def _port_of(name: str, value: object) -> Port:
    """An output under the signal's own name, whose elements keep their indices."""
    port = Port.declared(name, _shape_of(value))
    if isinstance(value, Bus) and value.start and port.shape[0] == len(value.items):
        rows = (Port.declared(f"{name}[{value.start + row}]", port.shape[1:]) for row in range(port.shape[0]))
        return port._replace(elements=tuple(element for row in rows for element in row.elements))
    return port


def _listed_outputs(fields: Fields, name_of: Callable[[int], str], tree: syntax.Syntax) -> list[Output]:
    outputs: list[Output] = []
    for item in tree.items if isinstance(tree, syntax.Listing) else [tree]:
        value = fields.binder.value(item)
        numbers = wire_numbers(value)
        if min(numbers, default=FIRST_INPUT) <= ONE:
            raise Problem("bad-name", "a constant output needs a name", "write outputs as a mapping, such as {zero: 0}")
        name = _written_name(item, fields)
        if name:
            outputs.append((_port_of(name, value), numbers))
        else:
            outputs += [(Port.declared(name_of(number)), [number]) for number in numbers]
    return outputs


def _written_name(tree: syntax.Syntax, fields: Fields) -> str | None:
    """`fa[3].sum` for `fa[n-1].sum`. A slice or a generator has no one name."""
    if isinstance(tree, syntax.Name):
        return tree.name
    if not isinstance(tree, syntax.Field | syntax.Index) or not (owner := _written_name(tree.target, fields)):
        return None
    if isinstance(tree, syntax.Field):
        return f"{owner}.{tree.name}"
    return f"{owner}[{fields.binder.whole(tree.position, 'an index')}]"


def read_labels(document: Entries, fields: Fields, ports: Sequence[Port]) -> dict[str, Label]:
    labels = {}
    entries = document.entries("labels")
    known = {name for port in ports for name in (port.name, *port.elements)} if entries else set()
    for key, node in entries:
        name = key_name(key)
        if name not in known:
            problem = f"{quoted(key.text)} is not an input or an output"
            raise error("unknown-name", problem, did_you_mean(name, sorted(known)), key.location)
        if isinstance(node, Entries):
            values = {fields.number(value): text_of(text) for value, text in node.pairs() if value.text != "text"}
            labels[name] = Label(node.text("text"), values)
        else:
            labels[name] = Label(text_of(node))
    return labels
