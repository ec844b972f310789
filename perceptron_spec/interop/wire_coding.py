"""How values are carried on wires. Verilog and BLIF share this, so the two are the same circuit bit for bit."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from perceptron_spec.base.diagnostics import error
from perceptron_spec.base.numbers import format_number
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import BIPOLAR, Domain, Port, spans


class Coding(NamedTuple):
    """`width` wires carry the value times `scale`; or, for a bipolar value, one wire is 1 for 1 and 0 for -1."""

    width: int
    is_signed: bool = False
    scale: int = 1
    is_bipolar: bool = False

    @classmethod
    def between(cls, low: int, high: int, scale: int = 1) -> "Coding":
        return cls(max(max(high, ~low, 0).bit_length() + (low < 0), 1), low < 0, scale)

    @property
    def domain(self) -> Domain:
        """Every value that the wires can carry."""
        low = -(1 << (self.width - 1)) if self.is_signed else 0
        return BIPOLAR if self.is_bipolar else Domain(range(low, low + (1 << self.width)), self.scale)

    def __str__(self) -> str:
        """Empty for a plain bit."""
        if self.is_bipolar:
            return "1 is +1 and 0 is -1"
        kind = "two's complement" if self.is_signed else "unsigned"
        notes = [f"{self.width}-bit {kind}"] if self.width > 1 or self.is_signed else []
        return ", ".join(notes + ([f"the value times {format_number(self.scale)}"] if self.scale != 1 else []))


ONE_WIRE_BIPOLAR = Coding(1, is_bipolar=True)


class WiredPort(NamedTuple):
    port: Port
    coding: Coding
    """Of each element."""
    signals: Sequence[int]


class Circuit(NamedTuple):
    network: Network
    """With each input's domain widened to all that its wires can carry, so no pattern is left undefined."""
    inputs: list[WiredPort]
    outputs: list[WiredPort]


def wired(network: Network) -> Circuit:
    codings = [_input_coding(port, network) for port in network.inputs]
    domains = [coding.domain for coding in codings]
    if domains != [port.domain for port in network.inputs] or any(port.own_domains for port in network.inputs):
        network = network.with_domains(domains)
    inputs = [
        WiredPort(port, coding, network.input_signals[span])
        for (port, span), coding in zip(spans(network.inputs), codings, strict=True)
        if port.width
    ]
    outputs = [
        WiredPort(port, coding_of(network, network.output_signals[span]), network.output_signals[span])
        for port, span in spans(network.outputs)
        if port.width
    ]
    return Circuit(network, inputs, outputs)


def _input_coding(port: Port, network: Network) -> Coding:
    domain = port.domain
    if domain.is_real:
        remedy = "give it a finite domain, such as range(0, 256), or export to .py"
        raise error("real-inputs", f"'{port.name}' is real, which no number of wires can carry", remedy, network.origin)
    if domain == BIPOLAR:
        return ONE_WIRE_BIPOLAR
    return Coding.between(domain.members[0], domain.members[-1], domain.scale)


def coding_of(network: Network, signals: Sequence[int]) -> Coding:
    """The narrowest coding that serves every one of the signals."""
    if all(network.domain(signal) == BIPOLAR for signal in signals):
        return ONE_WIRE_BIPOLAR
    form = network.integers
    scale = math.lcm(*(form.scales[signal] for signal in signals))
    low = min(form.lows[signal] * (scale // form.scales[signal]) for signal in signals)
    high = max(form.highs[signal] * (scale // form.scales[signal]) for signal in signals)
    return Coding.between(low, high, scale)


def integer_sum(network: Network, signal: int) -> tuple[dict[int, int], int]:
    """A unit's weight for each source that counts, and its bias. A threshold unit fires where this sum is above 0."""
    form, unit = network.integers, signal - network.first_unit
    span = slice(*network.units.starts[unit : unit + 2].tolist())
    pairs = zip(network.units.sources[span].tolist(), form.weights[span].tolist(), strict=True)
    return {source: weight for source, weight in pairs if weight}, int(form.biases[unit])
