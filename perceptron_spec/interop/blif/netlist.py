"""A circuit as covers over single wires: one for each unit where that stays short, else the logic graph's gates."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from perceptron_spec.base import limits
from perceptron_spec.circuit import words
from perceptron_spec.circuit.graph import MOST_NODES, GraphTooLarge
from perceptron_spec.circuit.lowering import Lowering, estimated_gates
from perceptron_spec.interop.wire_coding import Circuit, WiredPort, coding_of, integer_sum
from perceptron_spec.model.network import Network
from perceptron_spec.model.units import ONE

_SPARE_CUBES, _CUBES_PER_WEIGHT = 5000, 4
_ESTIMATE_SLACK = 4
"""Gates are shared, so the estimate can be this many times too high."""


class NodeCover(NamedTuple):
    node: int
    name: str
    sources: Sequence[int]
    cubes: Sequence[str]


class CoverNetlist(NamedTuple):
    """As in the logic graph, node 0 is false, the inputs follow, and a literal is `2 * node`, plus 1 if negated."""

    negated_inputs: list[bool]
    """Whether each input's node is the negation of its wire."""
    covers: Iterable[NodeCover]
    outputs: list[int]


def netlist(circuit: Circuit) -> CoverNetlist:
    return _of_units(circuit) or _of_graph(circuit)


def _of_units(circuit: Circuit) -> CoverNetlist | None:
    """A cover for each unit, which is imported again as that unit; None if that takes too many wires or cubes."""
    network = circuit.network
    units = [signal for signal in network.cone(network.output_signals) if signal >= network.first_unit]
    is_one_wire_each = (
        all(port.coding.is_bipolar or not str(port.coding) for port in circuit.inputs)
        and all(network.activation(signal).is_threshold for signal in units)
        and all(port.coding == coding_of(network, [signal]) for port in circuit.outputs for signal in port.signals)
    )
    if not is_one_wire_each:
        return None
    covers, room = [], _SPARE_CUBES + _CUBES_PER_WEIGHT * len(network.units.sources)
    for signal in units:
        sources, cubes = _prime_cubes(network, signal)
        listed = list(islice(cubes, min(room, _SPARE_CUBES) + 1))
        room -= len(listed)
        if room < 0 or len(listed) > _SPARE_CUBES:
            return None
        covers.append(NodeCover(signal - 1, network.name(signal), [source - 1 for source in sources], listed))
    outputs = [signal if signal <= ONE else 2 * (signal - 1) for signal in network.output_signals]
    return CoverNetlist([False] * len(network.input_names), covers, outputs)


def _prime_cubes(network: Network, signal: int) -> tuple[list[int], Iterator[str]]:
    """A threshold unit's sources, and its prime cubes: each minimal set of sources that makes it fire."""
    lows, highs = network.integers.lows, network.integers.highs
    weights, bias = integer_sum(network, signal)
    # How far the sum must rise from its least, and what each source adds by turning on.
    needed = 1 - bias - sum(min(weight * lows[source], weight * highs[source]) for source, weight in weights.items())
    gains = [weight * (highs[source] - lows[source]) for source, weight in weights.items()]
    order = sorted(range(len(gains)), key=lambda index: -abs(gains[index]))
    rest = list(accumulate((abs(gains[index]) for index in reversed(order)), initial=0))[::-1]
    if not 0 < needed <= rest[0]:
        return [], iter([""] if needed <= 0 else [])

    def cubes() -> Iterator[str]:
        # Heaviest first, so the set is minimal as soon as it is enough. `chosen` holds ranks in `order`.
        chosen: list[int] = []
        cube, rank, short = ["-"] * len(gains), 0, needed
        while chosen or short <= rest[rank]:
            if 0 < short <= rest[rank]:
                chosen.append(rank)
                cube[order[rank]] = "1" if gains[order[rank]] > 0 else "0"
                short -= abs(gains[order[rank]])
            else:
                if short <= 0:
                    yield "".join(cube)
                rank = chosen.pop()
                cube[order[rank]] = "-"
                short += abs(gains[order[rank]])
            rank += 1

    return list(weights), cubes()


def _of_graph(circuit: Circuit) -> CoverNetlist:
    network = circuit.network
    try:
        if estimated_gates(network, network.output_signals) > _ESTIMATE_SLACK * MOST_NODES:
            raise GraphTooLarge
        lowering = Lowering(network)
        lowering.signals(network.output_signals)
        outputs = [literal for port in circuit.outputs for literal in _output_literals(lowering, port)]
    except GraphTooLarge:
        raise limits.too_large("this circuit", MOST_NODES, "gates", "export to .v instead") from None
    graph = lowering.graph

    def cover(node: int) -> NodeCover:
        left, right = graph.lefts[node], graph.rights[node]
        cubes = ("01", "10") if graph.is_xor(node) else (f"{~left & 1}{~right & 1}",)
        return NodeCover(node, f"g{node}", (left >> 1, right >> 1), cubes)

    # The graph holds an input's position in its domain, which is its two's complement with the sign negated.
    is_sign = [
        port.coding.is_signed and bit == port.coding.width - 1
        for port in circuit.inputs
        for _ in port.signals
        for bit in range(port.coding.width)
    ]
    return CoverNetlist(is_sign, map(cover, graph.cone(outputs)), outputs)


def _output_literals(lowering: Lowering, port: WiredPort) -> Iterator[int]:
    coding, scales = port.coding, lowering.network.integers.scales
    for signal, value in zip(port.signals, lowering.signals(port.signals), strict=True):
        if coding.is_bipolar:
            yield lowering.positive(value)
        else:
            word = lowering.arithmetic.word(words.combined([coding.scale // scales[signal]], [value]))
            yield from (word + word[-1:] * coding.width)[: coding.width]
