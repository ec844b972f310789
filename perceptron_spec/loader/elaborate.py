"""From one checked document to its network."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from perceptron_spec.base.diagnostics import SpecError, error
from perceptron_spec.base.numbers import Number
from perceptron_spec.loader import interface
from perceptron_spec.loader.domain_mismatches import mismatches
from perceptron_spec.loader.entries import ACTIVATION_NAMES, Files, UnitReader
from perceptron_spec.loader.fields import Fields
from perceptron_spec.loader.linking import Wiring
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.claims import OutputDomain
from perceptron_spec.model.document import Entries
from perceptron_spec.model.names import port_value
from perceptron_spec.model.network import Network, Part
from perceptron_spec.model.ports import BINARY, BIPOLAR


class Elaborated(NamedTuple):
    network: Network
    params: dict[str, Number]
    output_domains: dict[str, OutputDomain]


def elaborate(
    document: Entries, spoiled_units: set[str], chosen: Mapping[str, Number], fields: Fields, files: Files
) -> Elaborated:
    """Where some units are wrong the network has stand-ins for them, and `fields` has the errors."""
    fields.lets = {key.text for key, _ in document.entries("let")}
    params = fields.attempt(document, partial(interface.read_params, document, fields, chosen))
    inputs = None if params is None else fields.attempt(document, partial(interface.read_inputs, document, fields))
    if params is None or inputs is None:
        raise SpecError(fields.errors)
    wiring = Wiring(inputs, document.keys["inputs"].location)
    read_outputs: Callable[[], list[interface.Output] | None]
    if "units" in document.values:
        default = ACTIVATION_NAMES.get(document.text("activation"), Activation.STEP)
        UnitReader(fields, files, wiring, default).read(document.entries("units"), spoiled_units)
        read_outputs = partial(interface.read_outputs, document.values["outputs"], fields, wiring.name_of)
    else:
        read_outputs = partial(_declared_outputs, document, fields, wiring)
    outputs = fields.attempt(document.values["outputs"], read_outputs)
    ports = [port for port, _ in outputs or ()]
    read_domains = partial(interface.read_output_domains, document, fields, inputs, ports)
    domains = (outputs and fields.attempt(document, read_domains)) or {}
    if "units" not in document.values:
        _add_stand_ins(outputs or [], domains, wiring)
    if fields.errors:
        wiring.stand_in_for_missing()
    scope = {name: value for name, value in fields.names.items() if name not in params}
    network = fields.attempt(document, partial(wiring.network, outputs or [], scope))
    if network is None or outputs is None:
        raise SpecError(fields.errors)
    # The bounds are worked out here so that a value past the limit is an error of the load.
    fields.attempt(document.values.get("units", document), lambda: network.outputs and network.integers)
    if not fields.errors:
        fields.errors += mismatches(network, wiring.connections)
    return Elaborated(network, params, domains)


def _declared_outputs(document: Entries, fields: Fields, wiring: Wiring) -> list[interface.Output]:
    """In a file of claims alone, the outputs are declared as the inputs are."""
    node = document.values["outputs"]
    if isinstance(node, Entries):
        remedy = "add 'units', or in a file of claims alone declare the outputs as you do inputs"
        raise error("missing-key", "these outputs name signals, but there are no units", remedy, node.location)
    outputs = []
    for port in interface.declared_ports(node, fields):
        named = Part(port.name, (), "unit", node.location, 0, 0)
        part = wiring.allot(named, "layer" if port.shape else "unit", port.width)
        numbers = list(range(part.first, part.first + part.size))
        fields.names[port.name] = port_value(port, numbers)
        outputs.append((port, numbers))
    return outputs


def _add_stand_ins(outputs: list[interface.Output], domains: Mapping[str, OutputDomain], wiring: Wiring) -> None:
    """Units that read nothing, each giving the kind of value that its output takes: a bit, a sign or another number."""
    for port, numbers in outputs:
        for name, number in zip(port.elements, numbers, strict=True):
            domain = domains[name].domain if name in domains else BINARY
            if BINARY.covers(domain) or BIPOLAR.covers(domain):
                wiring.add(number, [], [], 0, Activation.STEP if BINARY.covers(domain) else Activation.SIGN)
            else:
                is_whole = not domain.is_real and domain.scale == 1
                wiring.add(number, [], [], 2 if is_whole else Fraction(1, 2), Activation.IDENTITY)
