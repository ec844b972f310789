"""From units under their written numbers to one flat network in topological order."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Location, SpecError, error
from perceptron_spec.base.numbers import Number
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.exact import Array
from perceptron_spec.model.names import Bus, Wire
from perceptron_spec.model.network import Names, Network, Part, PartKind
from perceptron_spec.model.ports import Port
from perceptron_spec.model.units import FIRST_INPUT, ONE, ZERO, UnitTable, UnitTableBuilder, starts_of


class Wiring:
    def __init__(self, inputs: tuple[Port, ...], origin: Location) -> None:
        self.inputs, self.origin = inputs, origin
        self.first_unit = self.next_number = FIRST_INPUT + sum(port.width for port in inputs)
        self.parts: list[Part] = []
        self.connections: list[tuple[Part, list[int]]] = []
        self._builder = UnitTableBuilder()
        self._numbers: list[int] = []
        self._units = self._weights = 0

    def check_room(self, units: int, weights: int = 0) -> None:
        if self._units + units > limits.UNITS:
            raise limits.too_large("this network, with its repeats and uses expanded,", limits.UNITS, "units")
        if self._weights + weights > limits.WEIGHTS:
            raise limits.too_large("this network, with its repeats and uses expanded,", limits.WEIGHTS, "weights")

    def allot(
        self,
        named: Part,
        kind: PartKind,
        size: int,
        used: Network | None = None,
        learns: Literal["", "weights", "weights and bias"] = "",
        matrix_key: str = "",
    ) -> Part:
        """Give a part the next `size` written numbers."""
        self._units += used.units.size if used else size
        self._weights += len(used.units.sources) + used.first_unit if used else 0
        self.check_room(0)
        part = named._replace(
            kind=kind, first=self.next_number, size=size, used=used, learns=learns, matrix_key=matrix_key
        )
        self.parts.append(part)
        self.next_number += size
        return part

    def add(
        self,
        number: int,
        sources: Sequence[int],
        weights: Sequence[Number],
        bias: Number,
        activation: Activation,
        scale: int = 1,
    ) -> None:
        self._builder.add(sources, weights, bias, activation, scale)
        self._numbers.append(number)
        self._weights += len(sources)

    def connect(self, part: Part, sources: list[int]) -> None:
        self.connections.append((part, sources))

    def stand_in_for_missing(self) -> None:
        """Fill in every part that is not wired, so that the rest of the spec can still be checked."""
        wired = {*self._numbers, *(part.first for part, _ in self.connections)}
        for part in self.parts:
            if part.used is None:
                for number in sorted(set(range(part.first, part.first + part.size)) - wired):
                    self.add(number, [], [], 0, Activation.STEP)
            elif part.first not in wired:
                self.connect(part, [ZERO] * len(part.used.input_names))

    def name_of(self, number: int) -> str:
        """The name of an input or a unit, before the network exists."""
        return self._unlinked.name(number)

    @cached_property
    def _unlinked(self) -> Network:
        numbers = np.arange(self.next_number)
        names = Names(self.parts, {}, numbers, numbers[self.first_unit :])
        return Network(self.inputs, UnitTable.of([]), (), (), names, self.origin)

    def network(self, outputs: Sequence[tuple[Port, list[int]]], scope: dict[str, Wire | Bus | Part]) -> Network:
        units, numbers = self._all_units()
        carried_by = self._resolve_connections()
        signal_of = np.zeros(self.next_number, dtype=np.int32)
        signal_of[: self.first_unit] = np.arange(self.first_unit)

        def renumbered(order: Array) -> UnitTable:
            signal_of[numbers[order]] = self.first_unit + np.arange(len(order))
            ordered = units.take(order)
            return ordered._replace(sources=signal_of[carried_by[ordered.sources]])

        order = np.argsort(numbers, kind="stable")
        table = renumbered(order)
        if (table.sources >= table.readers + self.first_unit).any():
            order = order[self._topological_order(table, numbers[order])]
            table = renumbered(order)
        signal_of = signal_of[carried_by]
        signals = tuple(signal_of[[number for _, numbers in outputs for number in numbers]].tolist())
        names = Names(self.parts, scope, signal_of, numbers[order])
        return Network(self.inputs, table.merged(), tuple(port for port, _ in outputs), signals, names, self.origin)

    def _all_units(self) -> tuple[UnitTable, Array]:
        """This file's units and a copy of each used spec's, with their written numbers."""
        tables, numbers = [self._builder.table()], [np.array(self._numbers, dtype=np.int64)]
        placements: dict[Network, list[int]] = {}
        for part in self.parts:
            if part.used:
                placements.setdefault(part.used, []).append(part.first)
        for used, firsts in placements.items():
            offsets = np.array(firsts, dtype=np.int32)[:, None]
            repeated = (np.tile(column, len(firsts)) for column in used.units[2:])
            starts = starts_of(np.tile(used.units.fan_ins, len(firsts)))
            tables.append(UnitTable(starts, (offsets + used.units.sources).ravel(), *repeated))
            numbers.append((offsets + np.arange(used.first_unit, used.signal_count)).ravel())
        return UnitTable.joined(tables), np.concatenate(numbers)

    def _resolve_connections(self) -> Array:
        """For each written number, the one that really carries it: a used spec's input is whatever feeds it."""
        feeds = np.arange(self.next_number)
        is_connection = np.zeros(self.next_number, dtype=bool)
        for part, sources in self.connections:
            feeds[part.first : part.first + FIRST_INPUT + len(sources)] = [ZERO, ONE, *sources]
            is_connection[part.first : part.first + FIRST_INPUT + len(sources)] = True
        carried_by = feeds
        for _ in range(len(self.connections).bit_length() + 1):
            carried_by = carried_by[carried_by]
        for start in carried_by[is_connection[carried_by]][:1].tolist():
            hops = [start]
            while feeds[hops[-1]] != start:
                hops.append(int(feeds[hops[-1]]))
            raise self._cycle(hops)
        return carried_by

    def _topological_order(self, table: UnitTable, numbers: Array) -> list[int]:
        """The units, each after its sources and otherwise as written."""
        sources, starts = (table.sources - self.first_unit).tolist(), table.starts.tolist()
        unseen, is_open, done = range(3)
        states = bytearray(table.size)
        order = []
        for root in range(table.size):
            check_deadline()
            path = [(root, iter(sources[starts[root] : starts[root + 1]]))] if states[root] == unseen else []
            while path:
                unit, unvisited = path[-1]
                states[unit] = is_open
                for source in unvisited:
                    if source >= 0 and states[source] != done:
                        if states[source] == is_open:
                            units = [hop for hop, _ in path]
                            raise self._cycle(numbers[units[units.index(source) :]].tolist())
                        path.append((source, iter(sources[starts[source] : starts[source + 1]])))
                        break
                else:
                    states[unit] = done
                    order.append(path.pop()[0])
        return order

    def _cycle(self, hops: list[int]) -> SpecError:
        names = [self.name_of(number) for number in hops[:200]] + ["..."] * (len(hops) > 200)
        first, _ = self._unlinked.part(hops[0])
        problem = f"these signals read each other in a circle: {' reads '.join([*names, names[0]])}"
        return error("cycle", problem, "a network must feed forward, so remove one of those wires", first.location)
