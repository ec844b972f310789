"""The wires between the nodes of a grouping, and what is written on them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import listing
from perceptron_spec.base.numbers import Number, ratio
from perceptron_spec.model.exact import Array, quotients
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Grid, Port, spans
from perceptron_spec.model.units import ONE, ZERO
from perceptron_spec.render.grids import is_drawable
from perceptron_spec.render.grouping import Grouping, NodeGroup, fed_inputs
from perceptron_spec.render.text import number_text, range_text, shortened

_MOST_OUTLETS = 6


class DrawnWire(NamedTuple):
    source: int
    outlet: str
    """Which output of a used spec it leaves from; empty where the node has only one."""
    target: int
    signals: Array
    """What it carries."""
    text: str = ""
    weight: Number | None = None
    """Where every weight that it stands for is the same."""
    grid: Grid = ()
    """In place of the text, one unit's weights on a whole grid."""


class DrawnWiring:
    """One wire from each outlet to each node that reads it. A node that reads itself has a loop, which is not drawn."""

    def __init__(self, network: Network, grouping: Grouping) -> None:
        self.network = network
        self._grids = {
            node: terminal.ports[0]
            for node, terminal in enumerate(grouping.inputs)
            if len(terminal.ports) == 1 and is_drawable(terminal.ports[0])
        }
        self.outlets: list[tuple[int, str]] = [
            (node, "") for node in range(len(grouping.inputs) + len(grouping.groups))
        ]
        self.outlet_of = grouping.node_of(network)
        """For each signal, its index in `outlets`, or -1 for a constant."""
        self.constants: dict[int, list[str]] = {}
        """For a node, those of its inputs that are tied to 0 or 1."""
        numbered = list(enumerate(grouping.groups, len(grouping.inputs)))
        first_output = len(self.outlets)
        for node, group in numbered:
            if group.kind == "use":
                self._add_outlets(node, group)
        wires = [wire for node, group in numbered for wire in self._into(node, group)]
        for node, terminal in enumerate(grouping.outputs, first_output):
            wires += self._unweighted(node, {"": np.array(terminal.signals, dtype=int)})
        self.wires = [wire for wire in wires if wire.source != wire.target]
        self.loops = {wire.target: wire for wire in wires if wire.source == wire.target}

    def _add_outlets(self, node: int, group: NodeGroup) -> None:
        by_name: dict[str, list[int]] = {}
        for part in group.parts:
            assert part.used is not None
            for port, span in spans(part.used.output_layout):
                own = (signal for signal in part.used.output_signals[span] if signal >= part.used.first_unit)
                by_name.setdefault(port.name, []).extend(part.first + signal for signal in own)
        if 1 < len(by_name) <= _MOST_OUTLETS:
            for name, numbers in reversed(by_name.items()):
                self.outlet_of[self.network.names.signal_of[numbers]] = len(self.outlets)
                self.outlets.append((node, name))

    def _by_outlet(self, signals: Array) -> Iterator[tuple[int, str, Array]]:
        """Each outlet that carries some of the signals, with their indices in `signals`."""
        outlets = self.outlet_of[signals]
        for outlet in np.flatnonzero(np.bincount(outlets + 1)[1:]).tolist():
            yield *self.outlets[outlet], np.flatnonzero(outlets == outlet)

    def _into(self, node: int, group: NodeGroup) -> Iterator[DrawnWire]:
        network = self.network
        if group.kind == "use":
            fed: dict[str, list[Array]] = {}
            for part in group.parts:
                assert part.used is not None
                signals = fed_inputs(network, part)
                for port, span in spans(part.used.inputs):
                    fed.setdefault(port.name, []).append(signals[span])
            by_port = {name: np.concatenate(each) for name, each in fed.items()}
            only = group.parts[0].used if len(group.parts) == 1 else None
            yield from self._unweighted(node, by_port, only.inputs if only else ())
            return
        units = network.units.take(group.signals - network.first_unit)
        if group.kind == "argmax":
            yield from self._unweighted(node, {"": units.sources})
            return
        denominators = np.repeat(units.denominators, units.fan_ins)
        for source, outlet, indices in self._by_outlet(units.sources):
            low, high = extremes(units.numerators[indices], denominators[indices])
            text = number_text(low)
            if len(indices) > 1:
                text = f"{len(indices):,} weights\n{'all ' if low == high else ''}{range_text(low, high)}"
            wire = DrawnWire(
                source, outlet, node, np.unique(units.sources[indices]), text, low if low == high else None
            )
            if units.size == 1 and (bus := self._grids.get(source)) and len(indices) == bus.width:
                weights = units.unit(0).weights
                in_order = indices[np.argsort(units.sources[indices])].tolist()
                wire = wire._replace(text="", grid=bus.grid([weights[index] for index in in_order]))
            yield wire

    def _unweighted(self, node: int, fed: Mapping[str, Array], ports: Sequence[Port] = ()) -> Iterator[DrawnWire]:
        """One wire from each outlet, named for the inputs that it feeds."""
        found: dict[tuple[int, str], dict[str, Array]] = {}
        elements = {port.name: port.elements for port in ports}
        for name, signals in fed.items():
            for source, outlet, indices in self._by_outlet(signals):
                text = elements[name][indices[0]] if name in elements and len(indices) == 1 else name
                found.setdefault((source, outlet), {})[text] = signals[indices]
            for constant in (ZERO, ONE):
                if len(signals) and (signals == constant).all():
                    self.constants.setdefault(node, []).append(f"{name} = {constant}" if name else f"always {constant}")
        for (source, outlet), by_name in found.items():
            carried = np.unique(np.concatenate(list(by_name.values())))
            yield DrawnWire(source, outlet, node, carried, shortened(listing(by_name, 3), 12))


def extremes(numerators: Array, denominators: Array) -> Sequence[Number]:
    """The least and the greatest of some fractions."""
    if object in (numerators.dtype, denominators.dtype):
        near = quotients(numerators, denominators)
    else:
        near = numerators / denominators
    # Fractions that round to one float are told apart exactly.
    ends = np.flatnonzero((near == near.min()) | (near == near.max()))
    exact = [ratio(*pair) for pair in set(zip(numerators[ends].tolist(), denominators[ends].tolist(), strict=True))]
    return min(exact), max(exact)
