"""A network as a BLIF circuit of two-input gates, taken from the logic graph."""

import re
from collections.abc import Iterator, Sequence

from perceptron_spec import limits
from perceptron_spec.interop.names import Namer, ascii_name
from perceptron_spec.interop.wires import Circuit, WiredPort, wired
from perceptron_spec.logic import words
from perceptron_spec.logic.graph import MOST_NODES, TRUE, GraphTooLarge
from perceptron_spec.logic.lowering import Lowering, estimated_gates
from perceptron_spec.model.network import Network

_NAMES_PER_LINE = 12
_ESTIMATE_SLACK = 4
"""Gates are shared, so the estimate can be this many times too high."""
_WORD = re.compile(r"[^.\[\]]+")


def blif_circuit(network: Network, name: str) -> str:
    circuit = wired(network)
    try:
        if estimated_gates(circuit.network, circuit.network.output_signals) > _ESTIMATE_SLACK * MOST_NODES:
            raise GraphTooLarge
        lowering = Lowering(circuit.network)
        lowering.signals(circuit.network.output_signals)
        literals = [literal for port in circuit.outputs for literal in _output_literals(lowering, port)]
    except GraphTooLarge:
        raise limits.too_large("this circuit", MOST_NODES, "gates", "export to .v instead").at(network.origin) from None
    return "".join(f"{line}\n" for line in _lines(circuit, lowering, literals, ascii_name(name)))


def _output_literals(lowering: Lowering, port: WiredPort) -> Iterator[int]:
    coding, scales = port.coding, lowering.network.integers.scales
    for signal, value in zip(port.signals, lowering.signals(port.signals), strict=True):
        if coding.is_bipolar:
            yield lowering.positive(value)
        else:
            word = lowering.arithmetic.word(words.combined([coding.scale // scales[signal]], [value]))
            yield from (word + word[-1:] * coding.width)[: coding.width]


def _legal(name: str) -> str:
    """Dots and brackets may stand in a BLIF name."""
    return (
        name if name.isascii() else _WORD.sub(lambda word: word[0] if word[0].isascii() else ascii_name(word[0]), name)
    )


def _wire_names(ports: Sequence[WiredPort], namer: Namer) -> list[str]:
    """A value on several wires gets one more index, 0 being its lowest bit."""
    wanted = [
        element if port.coding.width == 1 else f"{element}[{bit}]"
        for port in ports
        for element in port.port.elements
        for bit in range(port.coding.width)
    ]
    return namer.names(wanted)


def _lines(circuit: Circuit, lowering: Lowering, literals: list[int], name: str) -> Iterator[str]:
    graph, namer = lowering.graph, Namer(_legal)
    inputs = _wire_names(circuit.inputs, namer)
    # Each node's net, and whether that net carries its negation. The graph holds an input's position in its domain,
    # which is its two's complement with the sign negated.
    is_sign = (
        port.coding.is_signed and bit == port.coding.width - 1
        for port in circuit.inputs
        for _ in port.signals
        for bit in range(port.coding.width)
    )
    nets = dict(enumerate(zip(inputs, map(int, is_sign), strict=True), 1))
    outputs = _wire_names(circuit.outputs, Namer(_legal))
    for place, literal in enumerate(literals):
        if nets.get(literal >> 1) != (outputs[place], literal & 1):  # An output may be an input, under that name.
            outputs[place] = namer.name(outputs[place])
            nets.setdefault(literal >> 1, (outputs[place], literal & 1))

    yield f"# {name}, exported by pspec."
    yield from (
        f"# {_legal(port.port.name)}: {port.coding}" for port in (*circuit.inputs, *circuit.outputs) if str(port.coding)
    )
    yield f".model {name}"
    yield _declared(".inputs", inputs)
    yield _declared(".outputs", outputs)
    for node in graph.cone(literals):
        if node not in nets:
            nets[node] = namer.name(f"g{node}"), 0
        left, right = graph.lefts[node], graph.rights[node]
        (first, first_flip), (second, second_flip), (net, flip) = nets[left >> 1], nets[right >> 1], nets[node]
        yield f".names {first} {second} {net}"
        if graph.is_xor(node):
            yield "00 1\n11 1" if first_flip ^ second_flip ^ flip else "01 1\n10 1"
        else:
            yield f"{~left & 1 ^ first_flip}{~right & 1 ^ second_flip} {1 ^ flip}"
    for output, literal in zip(outputs, literals, strict=True):
        net, flip = nets[literal >> 1]
        if literal <= TRUE:
            yield f".names {output}" + ("\n1" if literal else "")
        elif net != output:
            yield f".names {net} {output}\n{~literal & 1 ^ flip} 1"
    yield ".end"


def _declared(keyword: str, names: Sequence[str]) -> str:
    rows = (" ".join(names[start : start + _NAMES_PER_LINE]) for start in range(0, len(names), _NAMES_PER_LINE))
    return f"{keyword} " + " \\\n  ".join(rows)
