"""The flat network, and its side table of names and locations."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Location
from perceptron_spec.model.activations import ACTIVATIONS, Activation
from perceptron_spec.model.exact import Array
from perceptron_spec.model.integer_form import IntegerForm, integer_form
from perceptron_spec.model.interval import Interval
from perceptron_spec.model.names import Bus, Wire
from perceptron_spec.model.ports import BINARY, BIPOLAR, REAL, Domain, Port, element_domains, element_names, spans
from perceptron_spec.model.units import FIRST_INPUT, ONE, Unit, UnitTable

PartKind = Literal["unit", "layer", "argmax", "use"]


class Part(NamedTuple):
    """One entry under `units`, or one copy of a repeated entry.

    A part's signals have consecutive *written numbers* from `first`. A used spec has one for each of its own
    signals, its constants and inputs included. The last unit of an argmax is the index.
    """

    base: str
    indices: tuple[int, ...]
    kind: PartKind
    location: Location
    first: int
    size: int
    used: "Network | None" = None
    learns: Literal["", "weights", "weights and bias"] = ""
    matrix_key: str = ""
    """For a layer, `weights_by_input` or `weights_by_unit`."""
    library_name: str = ""
    """For a used spec that is named as `std/NAME`, that name."""
    has_threshold: bool = False
    """Whether the bias is written as a `threshold`."""

    @property
    def name(self) -> str:
        return self.base + "".join(f"[{index}]" for index in self.indices)


class Names(NamedTuple):
    parts: Sequence[Part]
    scope: dict[str, Wire | Bus | Part]
    """Every input and unit name. A used spec stands as its Part."""
    signal_of: Array
    """The signal for each written number."""
    number_of: Array
    """The written number of each unit."""


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Signals are integers: the constants 0 and 1, the flat inputs, then the units.

    A unit reads only earlier signals, each at most once, and never a constant. Sources keep their written order and
    weights of 0 are kept. A network does not hold its claims, so no engine can see the expected answer.
    """

    inputs: tuple[Port, ...]
    units: UnitTable
    output_layout: tuple[Port, ...]
    """The outputs' names and shapes. `outputs` adds their domains."""
    output_signals: tuple[int, ...]
    names: Names
    origin: Location
    """Where the inputs are declared."""

    @cached_property
    def input_names(self) -> list[str]:
        return element_names(self.inputs)

    @cached_property
    def input_domains(self) -> list[Domain]:
        return element_domains(self.inputs)

    @cached_property
    def first_unit(self) -> int:
        return FIRST_INPUT + len(self.input_names)

    @property
    def input_signals(self) -> range:
        return range(FIRST_INPUT, self.first_unit)

    @property
    def unit_signals(self) -> range:
        return range(self.first_unit, self.signal_count)

    @property
    def signal_count(self) -> int:
        return self.first_unit + self.units.size

    @cached_property
    def integers(self) -> IntegerForm:
        return integer_form(self.units, self.input_domains)

    @cached_property
    def outputs(self) -> tuple[Port, ...]:
        ports = []
        for port, span in spans(self.output_layout):
            domains = {self.domain(signal) for signal in self.output_signals[span]}
            certain = (known for known in (BINARY, BIPOLAR) if all(map(known.covers, domains)))
            ports.append(port._replace(domain=next(certain, REAL)))
        return tuple(ports)

    @cached_property
    def levels(self) -> Array:
        """For each signal, the most units on any path to it."""
        levels = [0] * self.first_unit
        sources, starts, level_of = self.units.sources.tolist(), self.units.starts.tolist(), levels.__getitem__
        for unit in range(self.units.size):
            levels.append(1 + max(map(level_of, sources[starts[unit] : starts[unit + 1]]), default=0))
        return np.array(levels)

    @property
    def depth(self) -> int:
        return int(self.levels[list(self.output_signals)].max(initial=0))

    def unit(self, signal: int) -> Unit:
        return self.units.unit(signal - self.first_unit)

    def activation(self, signal: int) -> Activation:
        return ACTIVATIONS[int(self.units.activations[signal - self.first_unit])]

    def domain(self, signal: int) -> Domain:
        """A domain that holds every value of the signal. For a ReLU or identity unit it may hold more."""
        if signal < self.first_unit:
            return Domain.of([signal]) if signal <= ONE else self.input_domains[signal - FIRST_INPUT]
        if (activation := self.activation(signal)).is_threshold:
            return BINARY if activation.least == 0 else BIPOLAR
        return REAL if self.part(signal)[0].learns else self.integers.lattice(signal)

    def is_index(self, signal: int) -> bool:
        """Whether the signal is the result of an argmax."""
        return self.is_inside_argmax(signal) and not self.activation(signal).is_threshold

    def is_discrete(self, signal: int) -> bool:
        """Whether a unit has a few values whatever its weights: it is a threshold, or a class index."""
        return self.activation(signal).is_threshold or self.is_index(signal)

    def is_inside_argmax(self, signal: int) -> bool:
        if signal < self.first_unit:
            return False
        part, offset = self.part(signal)
        return part.used.is_inside_argmax(offset) if part.used else part.kind == "argmax"

    def has_threshold(self, signal: int) -> bool:
        """Whether a unit is written with a `threshold`, and so is to be shown with one."""
        part, offset = self.part(signal)
        return part.used.has_threshold(offset) if part.used else part.has_threshold

    def exact_bounds(self, signals: Iterable[int]) -> dict[int, Interval]:
        """On these signals and all that feed them, by interval arithmetic."""
        bounds = {}
        for signal in self.cone(signals):
            check_deadline()
            if signal < self.first_unit:
                bounds[signal] = self.domain(signal).interval
            else:
                sources, weights, bias, activation = self.unit(signal)
                bounds[signal] = Interval.of_sum(weights, map(bounds.__getitem__, sources), bias).activated(activation)
        return bounds

    @cached_property
    def first_twins(self) -> Array:
        """For each signal, the first that is the same unit over the same sources, weights of 0 aside."""
        twins, units = np.arange(self.signal_count), self.units.without_zeros()
        starts = units.starts.tolist()
        outlines = list(zip(*(each.tolist() for each in (units.fan_ins, *units[3:])), strict=True))
        is_shared, firsts = Counter(outlines), dict[object, int]()
        for unit, outline in enumerate(outlines):
            if is_shared[outline] > 1:
                span, signal = slice(starts[unit], starts[unit + 1]), self.first_unit + unit
                wiring = twins[units.sources[span]].tobytes(), tuple(units.numerators[span].tolist())
                twins[signal] = firsts.setdefault((outline, wiring), signal)
        return twins

    def cone(self, signals: Iterable[int]) -> list[int]:
        """These signals and all that feed them, ascending."""
        sources, starts, first_unit = self.units.sources, self.units.starts.tolist(), self.first_unit
        needed = set(signals)
        for signal in range(max(needed, default=0), first_unit - 1, -1):
            if signal in needed:
                needed.update(sources[starts[signal - first_unit] : starts[signal - first_unit + 1]].tolist())
        return sorted(needed)

    def part(self, signal: int) -> tuple[Part, int]:
        """The part that a unit belongs to, and its offset there (in a used spec, its signal there)."""
        number = int(self.names.number_of[signal - self.first_unit])
        part = self.names.parts[bisect_right(self.names.parts, number, key=lambda part: part.first) - 1]
        return part, number - part.first

    def part_signals(self, part: Part) -> list[int]:
        signals: list[int] = self.names.signal_of[part.first : part.first + part.size].tolist()
        return signals

    def name(self, signal: int) -> str:
        if signal < self.first_unit:
            return str(signal) if signal <= ONE else self.input_names[signal - FIRST_INPUT]
        part, offset = self.part(signal)
        if part.used:
            return f"{part.name}.{part.used.name(offset)}"
        if part.kind == "layer":
            return f"{part.name}[{offset}]"
        return part.name if offset == part.size - 1 else f"{part.name}.step[{offset}]"

    def location(self, signal: int) -> Location:
        """Where a signal's weights are written, which may be in a used file."""
        if signal < self.first_unit:
            return self.origin
        part, offset = self.part(signal)
        return part.used.location(offset) if part.used else part.location

    def with_units(self, changed: Mapping[int, Unit]) -> "Network":
        """The same network with these units, by signal, replaced."""
        order = np.arange(self.units.size)
        order[np.array(list(changed), dtype=int) - self.first_unit] = self.units.size + np.arange(len(changed))
        return replace(self, units=UnitTable.joined([self.units, UnitTable.of(changed.values())]).take(order))

    def with_domains(self, domains: Sequence[Domain]) -> "Network":
        """The same network with another domain for each input port."""
        ports = (port.with_domains([domain] * port.width) for port, domain in zip(self.inputs, domains, strict=True))
        return replace(self, inputs=tuple(ports))

    def beside(self, other: "Network") -> tuple["Network", list[int]]:
        """This network with another's units added on the same flat inputs, and where that one's outputs now are."""
        moved = np.arange(other.signal_count, dtype=np.int32)
        moved[other.first_unit :] += self.units.size
        units = UnitTable.joined([self.units, other.units._replace(sources=moved[other.units.sources])])
        first = len(self.names.signal_of)
        names = Names(
            [*self.names.parts, Part("reference", (), "use", other.origin, first, other.signal_count, other)],
            self.names.scope,
            np.concatenate([self.names.signal_of, moved]),
            np.concatenate([self.names.number_of, first + np.array(other.unit_signals, dtype=int)]),
        )
        return replace(self, units=units, names=names), moved[list(other.output_signals)].tolist()
