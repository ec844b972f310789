"""Which signals are drawn together: as much detail as stays readable."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.model.exact import Array
from perceptron_spec.model.network import Network, Part
from perceptron_spec.model.ports import Port, spans
from perceptron_spec.model.units import FIRST_INPUT
from perceptron_spec.render.grids import is_drawable

MOST_EXPANDED_UNITS, MOST_EXPANDED_WEIGHTS = 300, 1000
_MOST_PORTS, _MOST_BANDS = 12, 6
_MOST_NODES, _MOST_LINKS = 44, 90
_MOST_OPEN_MEMBERS = 10
"""With a larger layer or repeat than this, every layer and repeat is drawn as a box."""


class Terminal(NamedTuple):
    """One element of a port, a whole port, or several ports."""

    ports: Sequence[Port]
    signals: Sequence[int]


class NodeGroup(NamedTuple):
    """The signals that one node stands for. A band is all the units of some consecutive layers."""

    kind: Literal["unit", "units", "use", "argmax", "band"]
    signals: Array
    parts: Sequence[Part] = ()


class Grouping(NamedTuple):
    """Nodes are numbered through the inputs, the groups and then the outputs."""

    inputs: Sequence[Terminal]
    groups: Sequence[NodeGroup]
    outputs: Sequence[Terminal]

    def node_of(self, network: Network) -> Array:
        """For each signal its node, or -1 for a constant."""
        nodes = np.full(network.signal_count, -1)
        for node, signals in enumerate(chain((each.signals for each in self.inputs), (g.signals for g in self.groups))):
            nodes[np.asarray(signals, dtype=int)] = node
        return nodes


def grouped(network: Network, expand: bool = False) -> Grouping:
    if expand:
        return _every_unit(network)
    by_base: dict[str, list[Part]] = {}
    for part in network.names.parts:
        by_base.setdefault(part.base, []).append(part)
    for grouping, most_layers in _candidates(network, list(filter(_node_count, by_base.values()))):
        if sum(map(len, grouping)) <= _MOST_NODES:
            acyclic = _without_cycles(network, grouping)
            if _is_readable(network, acyclic, most_layers):
                return acyclic
    return _with_terminals(network, _bands(network), 1, _MOST_PORTS)


def _candidates(network: Network, entries: list[list[Part]]) -> Iterator[tuple[Grouping, int]]:
    """Groupings by name, the most detailed first, each with the most layers that it may have."""
    if len(entries) > _MOST_NODES:
        return
    if all(_node_count(parts) <= _MOST_OPEN_MEMBERS for parts in entries):
        opened = [group for parts in entries for group in _apart(network, parts)]
        yield _with_terminals(network, opened, _MOST_NODES, whole=_grids_read_whole(network)), 8
    closed = [
        _together(network, parts) if _node_count(parts) > 1 else next(_apart(network, parts)) for parts in entries
    ]
    yield _with_terminals(network, closed, 1), 11
    yield _with_terminals(network, closed, 1, _MOST_PORTS), 11


def _grids_read_whole(network: Network) -> list[Port]:
    """Where each unit reads all of a grid or none of it, its weights can be drawn as a grid too."""
    found = []
    for port, span in spans(network.inputs):
        if is_drawable(port):
            indices = network.units.sources - FIRST_INPUT
            counts = np.bincount(network.units.readers[(span.start <= indices) & (indices < span.stop)])
            if np.isin(counts, (0, port.width)).all():
                found.append(port)
    return found


def _every_unit(network: Network) -> Grouping:
    groups = []
    remedy = "leave out --expand, or choose a smaller size with --param"
    if network.units.size > MOST_EXPANDED_UNITS:
        raise limits.too_large("a picture of every unit", MOST_EXPANDED_UNITS, "units", remedy)
    if len(network.units.sources) + len(network.input_names) + len(network.output_signals) > MOST_EXPANDED_WEIGHTS:
        raise limits.too_large("a picture of every unit", MOST_EXPANDED_WEIGHTS, "wires", remedy)
    for signal in network.unit_signals:
        part, index = network.part(signal)
        if part.kind != "argmax":
            groups.append(NodeGroup("unit", np.array([signal])))
        elif index == 0:
            groups.append(_together(network, [part]))
    return _with_terminals(network, groups, MOST_EXPANDED_WEIGHTS)


def _with_terminals(
    network: Network, groups: list[NodeGroup], widest: int, most: int | None = None, whole: Sequence[Port] = ()
) -> Grouping:
    """A bus of more than `widest` elements is one node; so is an input in `whole`, or a side of over `most` ports."""
    inputs = _terminals(network.inputs, range(FIRST_INPUT, network.first_unit), widest, most, whole)
    return Grouping(inputs, groups, _terminals(network.outputs, network.output_signals, widest, most))


def _terminals(
    ports: Sequence[Port], signals: Sequence[int], widest: int, most: int | None, whole: Sequence[Port] = ()
) -> list[Terminal]:
    if most is not None and len(ports) > most:
        return [Terminal(ports, signals)]
    found = []
    for port, span in spans(ports):
        if port.width > widest or port in whole:
            found.append(Terminal([port], signals[span]))
        else:
            elements = zip(port.elements, port.domains, signals[span], strict=True)
            found += [Terminal([Port.declared(name, (), domain)], [signal]) for name, domain, signal in elements]
    return found


def _node_count(parts: Sequence[Part]) -> int:
    """How many nodes these take when drawn apart."""
    return sum(part.size if part.kind == "layer" else 1 for part in parts)


def _apart(network: Network, parts: Sequence[Part]) -> Iterator[NodeGroup]:
    for part in parts:
        if part.kind in ("use", "argmax"):
            yield _together(network, [part])
        else:
            yield from (NodeGroup("unit", np.array([signal]), [part]) for signal in network.part_signals(part))


def _together(network: Network, parts: Sequence[Part]) -> NodeGroup:
    numbers = (range(part.first + (part.used.first_unit if part.used else 0), part.first + part.size) for part in parts)
    signals = network.names.signal_of[np.fromiter(chain.from_iterable(numbers), int)]
    kinds = {part.kind for part in parts}
    return NodeGroup("use" if kinds == {"use"} else "argmax" if kinds == {"argmax"} else "units", signals, parts)


def _bands(network: Network) -> list[NodeGroup]:
    levels = network.levels[network.first_unit :]
    deepest = int(levels.max(initial=1))
    band_of = (levels - 1) * min(_MOST_BANDS, deepest) // deepest
    bands = (network.first_unit + np.flatnonzero(band_of == band) for band in np.unique(band_of))
    return [NodeGroup("band" if len(signals) > 1 else "unit", signals) for signals in bands]


def fed_inputs(network: Network, part: Part) -> Array:
    """The signal that feeds each flat input of a used spec."""
    assert part.used is not None
    return network.names.signal_of[part.first + FIRST_INPUT : part.first + part.used.first_unit]


def _feeders(network: Network, grouping: Grouping) -> dict[int, set[int]]:
    """For each group's node, the other nodes that it reads."""
    node_of, feeders = grouping.node_of(network), {}
    for node, group in enumerate(grouping.groups, len(grouping.inputs)):
        if group.kind == "use":
            sources = np.concatenate([fed_inputs(network, part) for part in group.parts])
        else:
            sources = network.units.sources[network.units.weight_indices(group.signals - network.first_unit)]
        feeders[node] = set(np.flatnonzero(np.bincount(node_of[sources] + 1)[1:]).tolist()) - {node}
    return feeders


def _without_cycles(network: Network, grouping: Grouping) -> Grouping:
    """Groups that read each other, as a multiplier's sums and carries do, become one."""
    while True:
        try:
            TopologicalSorter(_feeders(network, grouping)).prepare()
            return grouping
        except CycleError as cycle:
            indices = sorted({node - len(grouping.inputs) for node in cycle.args[1]})
        members = [grouping.groups[index] for index in indices]
        parts = list({part.first: part for member in members for part in member.parts}.values())
        groups = [group for index, group in enumerate(grouping.groups) if index not in indices]
        groups.insert(indices[0], NodeGroup("units", np.concatenate([member.signals for member in members]), parts))
        grouping = grouping._replace(groups=groups)


def _is_readable(network: Network, grouping: Grouping, most_layers: int) -> bool:
    feeders = _feeders(network, grouping)
    return sum(map(len, feeders.values())) <= _MOST_LINKS and max(depths(feeders).values(), default=0) <= most_layers


def depths(feeders: Mapping[int, set[int]]) -> dict[int, int]:
    """For each node in `feeders`, the most such nodes on any path to it, itself included."""
    found: dict[int, int] = {}
    for node in TopologicalSorter(feeders).static_order():
        if node in feeders:
            found[node] = 1 + max((found.get(source, 0) for source in feeders[node]), default=0)
    return found
