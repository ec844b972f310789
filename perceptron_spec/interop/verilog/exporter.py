"""A network as a combinational Verilog-2001 module."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, assert_never

from perceptron_spec.interop.verilog.keywords import KEYWORDS
from perceptron_spec.interop.wire_coding import Coding, WiredPort, coding_of, integer_sum, wired
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.legal_names import Namer, ascii_name
from perceptron_spec.model.network import Network
from perceptron_spec.model.units import ONE, ZERO

_WIDTH = 116
_LONGEST_NAME = 200
_BIT = Coding(1)


class _Net(NamedTuple):
    text: str
    coding: Coding

    def times(self, factor: int, width: int) -> str:
        """Always signed, since one unsigned operand would make a whole sum unsigned."""
        constant = _constant(factor, width)
        if self.coding.width == 1 and not self.coding.is_signed:
            return f"({self.text} ? {constant} : {f'-{constant}' if self.coding.is_bipolar else _constant(0, width)})"
        if self.coding.is_signed:
            signed = f"$signed({self.text})" if self.text.endswith("]") else self.text
        else:
            signed = f"$signed({{1'b0, {self.text}}})"
        return signed if factor == 1 else f"{constant} * {signed}"

    def recoded(self, coding: Coding) -> str:
        """The same value in a coding that holds it."""
        factor = coding.scale // self.coding.scale
        return self.text if self.coding == coding else self.times(factor, max(factor.bit_length() + 1, coding.width))


def verilog_module(network: Network, name: str) -> str:
    return "".join(f"{line}\n" for line in _Module(network).lines(Namer(_legal, KEYWORDS).name(name)))


def _legal(name: str) -> str:
    return ascii_name(name)[:_LONGEST_NAME]


class _Module:
    def __init__(self, network: Network) -> None:
        self.network, self.inputs, self.outputs = wired(network)
        self.namer = Namer(_legal, KEYWORDS)
        self.wires = {ZERO: _Net("1'b0", _BIT), ONE: _Net("1'b1", _BIT)}
        self.driven_ports: dict[int, _Net] = {}
        """The output that a unit drives directly, with no wire of its own."""

    def lines(self, name: str) -> Iterator[str]:
        ports = [*self.inputs, *self.outputs]
        names = self.namer.names([port.port.name for port in ports])
        yield f"// {name}, exported by pspec. Each unit's weights are scaled to integers, so every tie falls exactly."
        yield f"module {name} ("
        output_nets: list[tuple[_Net, int]] = []
        for index, (port, port_name) in enumerate(zip(ports, names, strict=True)):
            is_input = index < len(self.inputs)
            yield _declaration("input " if is_input else "output", port, port_name, is_last=index == len(ports) - 1)
            for signal, wire in zip(port.signals, _elements(port, port_name), strict=True):
                if is_input:
                    self.wires[signal] = wire
                else:
                    output_nets.append((wire, signal))
        yield ");"
        # A unit that others read does not drive part of a bus directly, or linters may take the bus for a loop.
        read = set(self.network.units.sources.tolist())
        for wire, signal in output_nets:
            may_drive = signal >= self.network.first_unit and (signal not in read or not wire.text.endswith("]"))
            if may_drive and wire.coding == coding_of(self.network, [signal]):
                self.driven_ports.setdefault(signal, wire)
        for signal in self.network.cone(self.network.output_signals):
            if signal >= self.network.first_unit:
                yield from self._unit(signal)
        for wire, signal in output_nets:
            if self.driven_ports.get(signal) != wire:
                yield f"  assign {wire.text} = {self.wires[signal].recoded(wire.coding)};"
        yield "endmodule"

    def _unit(self, signal: int) -> Iterator[str]:
        network, activation = self.network, self.network.activation(signal)
        weights, bias = integer_sum(network, signal)
        if activation.fires_at_zero:
            bias -= 1  # The unit keeps its own comparison, `>=`.
        lows, highs = network.integers.lows, network.integers.highs
        most = abs(bias) + sum(abs(weight) * max(-lows[source], highs[source], 1) for source, weight in weights.items())
        width = max(most.bit_length() + 1, 2)
        coding = coding_of(network, [signal])
        wire = self.driven_ports.get(signal) or _Net(self.namer.name(network.name(signal)), coding)
        self.wires[signal] = wire
        total = self.namer.name(f"{_legal(network.name(signal))}_sum")
        products = [(weight, self.wires[source]) for source, weight in weights.items()]
        yield from _wrapped(f"  wire signed [{width - 1}:0] {total} =", _sum_terms(products, bias, width))
        zero, low_bits = f"{width}'sd0", f"{total}[{coding.width - 1}:0]"
        match activation:
            case Activation.STEP | Activation.STEP_GE | Activation.SIGN:
                value = f"{total} {'>=' if activation.fires_at_zero else '>'} {zero}"
            case Activation.RELU:
                value = f"{total} > {zero} ? {low_bits} : {coding.width}'d0"
            case Activation.IDENTITY:
                value = low_bits
            case _:
                assert_never(activation)
        head = "assign" if signal in self.driven_ports else f"wire{_type(coding.width, coding.is_signed)}"
        yield f"  {head} {wire.text} = {value};" + (f"  // {coding}" if coding.is_bipolar or coding.scale != 1 else "")


def _type(width: int, is_signed: bool) -> str:
    return (" signed" if is_signed else "") + (f" [{width - 1}:0]" if width > 1 or is_signed else "")


def _first_index(port: WiredPort) -> int:
    """A bus of single wires keeps the spec's own numbers, even if they start above 0."""
    if len(port.port.shape) != 1 or port.coding.width > 1:
        return 0
    return int(port.port.elements[0].rpartition("[")[2][:-1])


def _declaration(direction: str, port: WiredPort, name: str, is_last: bool) -> str:
    coding, count, first = port.coding, port.port.width, _first_index(port)
    kind = (
        f" [{first + count * coding.width - 1}:{first}]" if port.port.shape else _type(coding.width, coding.is_signed)
    )
    notes = [str(coding)] if str(coding) else []
    if port.port.shape and (coding.width > 1 or len(port.port.shape) > 1):
        notes.insert(0, f"{' x '.join(map(str, port.port.shape))} elements, the first lowest")
    return f"  {direction} wire{kind} {name}{'' if is_last else ','}" + (f"  // {'; '.join(notes)}" if notes else "")


def _elements(port: WiredPort, name: str) -> list[_Net]:
    if not port.port.shape:
        return [_Net(name, port.coding)]
    width, first = port.coding.width, _first_index(port)
    starts = range(first, first + port.port.width * width, width)
    return [_Net(f"{name}[{at}]" if width == 1 else f"{name}[{at + width - 1}:{at}]", port.coding) for at in starts]


def _constant(size: int, width: int) -> str:
    return f"{width}'sd{size}" if size.bit_length() <= 64 else f"{width}'sh{size:x}"


def _sum_terms(products: Sequence[tuple[int, _Net]], bias: int, width: int) -> list[str]:
    texts = [(weight, wire.times(abs(weight), width)) for weight, wire in products]
    if bias or not texts:
        texts.append((bias, _constant(abs(bias), width)))
    (first_sign, first), *rest = texts
    return [f"-{first}" if first_sign < 0 else first, *(f"{'-' if sign < 0 else '+'} {text}" for sign, text in rest)]


def _wrapped(head: str, terms: Sequence[str]) -> Iterator[str]:
    line = head
    for term in terms:
        if len(line) + len(term) >= _WIDTH:
            yield line
            line = "     "
        line += f" {term}"
    yield f"{line};"
