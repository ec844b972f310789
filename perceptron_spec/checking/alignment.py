"""Giving a submission the ports of its reference."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perceptron_spec.checking.options import Match
from perceptron_spec.diagnostics import Diagnostic, Location, SpecError, counted, listing
from perceptron_spec.interop.ports import declaration
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.names import port_value
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Port, element_domains, element_names, spans
from perceptron_spec.model.units import FIRST_INPUT


class Ports(NamedTuple):
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]


def aligned(submission: Definition, wanted: Ports, match: Match) -> tuple[Network, list[Diagnostic]]:
    """The submission's network with the wanted ports, in their order and on their domains, and notes on that."""
    network = submission.runnable()
    inputs = _places(network.inputs, wanted.inputs, match)
    outputs = _places(network.output_layout, wanted.outputs, match)
    if inputs is None or outputs is None:
        sides = ("input", inputs, network.inputs, wanted.inputs), ("output", outputs, network.outputs, wanted.outputs)
        raise SpecError(
            _ports_differ(side, own, theirs, match, key_location(submission, f"{side}s"))
            for side, places, own, theirs in sides
            if places is None
        )
    notes = _compare_domains(submission, wanted.inputs, inputs)
    return _rewired(network, wanted, inputs, outputs), notes


def key_location(definition: Definition, key: str) -> Location:
    keys = definition.document.keys
    return keys.get(key, keys["inputs"]).location


def declared(ports: Sequence[Port]) -> str:
    return listing((declaration(port.name, port.shape) for port in ports), 12)


def _places(own: Sequence[Port], wanted: Sequence[Port], match: Match) -> list[int] | None:
    """For each wanted element, its place among the submission's. None if they do not pair off."""
    names = element_names(own)
    if len(names) != len(element_names(wanted)):
        return None
    if match == "position":
        return list(range(len(names)))
    by_port = {port.name: (port, span) for port, span in spans(own)}
    by_element = {name: place for place, name in enumerate(names)}
    places: list[int] = []
    for port in wanted:
        namesake, span = by_port.get(port.name, (None, slice(0)))
        # A bus of one element is its element, and a bus may be indexed from any number.
        if namesake and (namesake.shape == port.shape or namesake.width == port.width == 1):
            places += range(span.start, span.stop)
        else:
            places += [by_element.get(name, -1) for name in port.elements]
    if -1 in places:
        # Other formats cannot spell every name: `fa.sum` comes back from BLIF as `fa_sum`.
        from perceptron_spec.interop.names import ascii_name

        taken = set(places)
        by_legal = {ascii_name(name): place for place, name in enumerate(names) if place not in taken}
        pairs = zip(places, element_names(wanted), strict=True)
        places = [by_legal.get(ascii_name(name), -1) if place < 0 else place for place, name in pairs]
    return places if sorted(places) == list(range(len(names))) else None


def _ports_differ(side: str, own: Sequence[Port], wanted: Sequence[Port], match: Match, at: Location) -> Diagnostic:
    own_count, wanted_count = len(element_names(own)), len(element_names(wanted))
    problem = f"the {side}s are {declared(own)}, but the reference's are {declared(wanted)}"
    remedy = "declare the same"
    if match == "position":
        problem += f": {counted(own_count, 'signal')} against {wanted_count:,}"
    elif own_count == wanted_count:
        remedy = "rename them, or pair them in order with --match position"
    return Diagnostic("ports-differ", problem, remedy, at)


def _compare_domains(submission: Definition, wanted: Sequence[Port], places: list[int]) -> list[Diagnostic]:
    """Raises SpecError for a domain that is narrower than the reference's, and gives a note on any that is wider."""
    network, at = submission.network, key_location(submission, "domain")
    owners = [port for port in network.inputs for _ in port.elements]
    pairs = dict.fromkeys(
        (owners[place].name, owners[place].domain, domain)
        for place, domain in zip(places, element_domains(wanted), strict=True)
        if owners[place].domain is not domain
    )
    for name, own, domain in pairs:
        if not own.covers(domain):
            problem = f"'{name}' takes only {own}, but the reference gives it {domain}"
            raise SpecError([Diagnostic("narrower-domain", problem, "declare the reference's domain", at)])
    wider = listing(dict.fromkeys(name for name, own, domain in pairs if own != domain))
    problem = f"only the reference's values of {wider} are checked, though this spec allows more"
    return [Diagnostic("wider-domain", problem, "", at, "note")] if wider else []


def _rewired(network: Network, wanted: Ports, inputs: list[int], outputs: list[int]) -> Network:
    moved = np.arange(network.signal_count, dtype=np.int32)
    moved[FIRST_INPUT + np.array(inputs)] = network.input_signals
    signal_of = moved[network.names.signal_of]
    # An input's written number is its signal, so the inputs are named afresh.
    signal_of[: network.first_unit] = np.arange(network.first_unit)
    scope = dict(network.names.scope)
    for port in network.inputs:
        scope.pop(port.name, None)
    scope |= {port.name: port_value(port, network.input_signals[span]) for port, span in spans(wanted.inputs)}
    return replace(
        network,
        inputs=wanted.inputs,
        units=network.units._replace(sources=moved[network.units.sources]),
        output_layout=wanted.outputs,
        output_signals=tuple(moved[[network.output_signals[place] for place in outputs]].tolist()),
        names=network.names._replace(scope=scope, signal_of=signal_of),
    )
