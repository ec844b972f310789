"""Which signals are drawn together: as much detail as stays readable."""

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.model.exact import Array
from perceptron_spec.model.network import Network, Part
from perceptron_spec.model.ports import Port, spans
from perceptron_spec.model.units import FIRST_INPUT

MOST_EXPANDED_UNITS, MOST_EXPANDED_WEIGHTS = 300, 1000
_MOST_PORTS, _MOST_BANDS = 12, 6
_MOST_NODES, _MOST_LINKS = 44, 90
_MOST_OPEN_MEMBERS = 10


class Terminal(NamedTuple):
    """One element of a port, a whole port, or several ports."""

    ports: Sequence[Port]
    signals: Sequence[int]


class NodeGroup(NamedTuple):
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
    for grouping, most_columns in _candidates(network, list(filter(_members, by_base.values()))):
        if sum(map(len, grouping)) <= _MOST_NODES:
            acyclic = _without_cycles(network, grouping)
            if _is_readable(network, acyclic, most_columns):
                return acyclic
    return _with_terminals(network, _bands(network), 1, _MOST_PORTS)


def _candidates(network: Network, entries: list[list[Part]]) -> Iterator[tuple[Grouping, int]]:
    """Groupings by name, the most detailed first, each with the most columns that it may take."""
    if len(entries) > _MOST_NODES:
        return
    if all(_members(parts) <= _MOST_OPEN_MEMBERS for parts in entries):
        opened = [group for parts in entries for group in _apart(network, parts)]
        yield _with_terminals(network, opened, _MOST_NODES), 8
    closed = [_together(network, parts) if _members(parts) > 1 else next(_apart(network, parts)) for parts in entries]
    yield _with_terminals(network, closed, 1), 12
    yield _with_terminals(network, closed, 1, _MOST_PORTS), 12


def _every_unit(network: Network) -> Grouping:
    groups = []
    remedy = "leave out --expand, or choose a smaller size with --param"
    if network.units.size > MOST_EXPANDED_UNITS:
        raise limits.too_large("a picture of every unit", MOST_EXPANDED_UNITS, "units", remedy)
    if len(network.units.sources) + len(network.input_names) + len(network.output_signals) > MOST_EXPANDED_WEIGHTS:
        raise limits.too_large("a picture of every unit", MOST_EXPANDED_WEIGHTS, "wires", remedy)
    for signal in network.unit_signals:
        part, place = network.part(signal)
        if part.kind != "argmax":
            groups.append(NodeGroup("unit", np.array([signal])))
        elif not place:
            groups.append(_together(network, [part]))
    return _with_terminals(network, groups, MOST_EXPANDED_WEIGHTS)


def _with_terminals(network: Network, groups: list[NodeGroup], widest: int, most: int | None = None) -> Grouping:
    inputs = _terminals(network.inputs, range(FIRST_INPUT, network.first_unit), widest, most)
    return Grouping(inputs, groups, _terminals(network.outputs, network.output_signals, widest, most))


def _terminals(ports: Sequence[Port], signals: Sequence[int], widest: int, most: int | None) -> list[Terminal]:
    if most is not None and len(ports) > most:
        return [Terminal(ports, signals)]
    found = []
    for port, span in spans(ports):
        if port.width > widest:
            found.append(Terminal([port], signals[span]))
        else:
            pairs = zip(port.elements, signals[span], strict=True)
            found += [Terminal([Port.declared(name, (), port.domain)], [signal]) for name, signal in pairs]
    return found


def _members(parts: Sequence[Part]) -> int:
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
            sources = network.units.sources[network.units.weight_places(group.signals - network.first_unit)]
        feeders[node] = set(np.flatnonzero(np.bincount(node_of[sources] + 1)[1:]).tolist()) - {node}
    return feeders


def _without_cycles(network: Network, grouping: Grouping) -> Grouping:
    """Groups that read each other, as a multiplier's sums and carries do, become one."""
    while True:
        try:
            TopologicalSorter(_feeders(network, grouping)).prepare()
            return grouping
        except CycleError as cycle:
            places = sorted({node - len(grouping.inputs) for node in cycle.args[1]})
        members = [grouping.groups[place] for place in places]
        parts = list({part.first: part for member in members for part in member.parts}.values())
        groups = [group for place, group in enumerate(grouping.groups) if place not in places]
        groups.insert(places[0], NodeGroup("units", np.concatenate([member.signals for member in members]), parts))
        grouping = grouping._replace(groups=groups)


def _is_readable(network: Network, grouping: Grouping, most_columns: int) -> bool:
    feeders, columns = _feeders(network, grouping), dict[int, int]()
    for node in TopologicalSorter(feeders).static_order():
        columns[node] = 1 + max((columns[source] for source in feeders.get(node, ())), default=0)
    return sum(map(len, feeders.values())) <= _MOST_LINKS and max(columns.values(), default=0) <= most_columns
