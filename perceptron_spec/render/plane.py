"""A network seen over two of its inputs, which may take any real value while the others stay fixed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.numbers import Number
from perceptron_spec.engines import reference
from perceptron_spec.engines.layered.evaluator import Layered
from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.exact import Array, integer_array
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import REAL, Domain, Port
from perceptron_spec.model.units import FIRST_INPUT, Unit
from perceptron_spec.render.chart import Axis

_NANOSECONDS, _MOST_CELLS, _LEAST_PIXELS = 1e9, 2**25, 48
_PIECE_CELLS = 2**21

Form = tuple[Number, Number, Number]
"""A sum as `a*x + b*y + c`."""


class Grid(NamedTuple):
    """The network on the centres of some pixels, which it computes as exactly as any other input."""

    layered: Layered
    side: int
    columns: Sequence[Array]
    """For each flat input, the integer that it carries: one for all the pixels, or an array of them."""

    def pieces(self) -> Iterator[Rows]:
        dtype = np.result_type(*{column.dtype for column in self.columns})
        step = max(_PIECE_CELLS // len(self.columns), 1)
        for start in range(0, self.side**2, step):
            values = np.empty((len(self.columns), min(step, self.side**2 - start)), dtype=dtype)
            for index, column in enumerate(self.columns):
                values[index] = column[start : start + step] if len(column) > 1 else column
            yield Rows(values.T)


@dataclass(frozen=True)
class Plane:
    network: Network
    axes: tuple[int, int]
    """The indices of the two inputs among the flat inputs."""
    row: Sequence[Number]
    """The fixed value of every other input, and 0 for those two."""

    @property
    def signals(self) -> list[int]:
        return [FIRST_INPUT + index for index in self.axes]

    @cached_property
    def varies(self) -> Array:
        """For each signal, whether the two inputs can reach it."""
        network = self.network
        varies = np.zeros(network.signal_count, dtype=bool)
        varies[self.signals] = True
        sources, starts = network.units.sources, network.units.starts.tolist()
        for unit, signal in enumerate(network.unit_signals):
            varies[signal] = varies[sources[starts[unit] : starts[unit + 1]]].any()
        return varies

    @cached_property
    def is_continuous(self) -> Array:
        """For each signal, whether it can take any real value here, and not only a few."""
        return self.varies & self.network.with_domains([REAL] * len(self.network.inputs)).integers.real

    def varying_sources(self, signal: int) -> set[int]:
        units, unit = self.network.units, signal - self.network.first_unit
        sources = units.sources[units.starts[unit] : units.starts[unit + 1]]
        return set(sources[self.varies[sources]].tolist())

    @cached_property
    def _linear(self) -> list[int]:
        """The units whose sums are linear in the two inputs."""
        network, passed_on, found = self.network, set(self.signals), []
        for signal in (np.flatnonzero(self.varies[network.first_unit :]) + network.first_unit).tolist():
            if self.varying_sources(signal) <= passed_on and not network.is_inside_argmax(signal):
                found.append(signal)
                if network.activation(signal).least is None:
                    passed_on.add(signal)
        return found

    @cached_property
    def cutting_units(self) -> list[int]:
        """The units that each cut the plane along a straight line: the first layer."""
        return [signal for signal in self._linear if self.network.activation(signal).least is not None]

    @cached_property
    def forms(self) -> dict[int, Form]:
        """The sum of each cutting unit, found from its values at three points."""
        cone = self.network.cone(self.cutting_units)
        at_origin = dict(zip(self.network.input_signals, self.row, strict=True))
        points = [at_origin | {signal: 1} for signal in self.signals]
        across, up, origin = (reference.evaluate_cone(self.network, at, cone).sums for at in (*points, at_origin))
        return {s: (across[s] - origin[s], up[s] - origin[s], origin[s]) for s in self.cutting_units}

    def hidden_pair(self, shown: Sequence[int]) -> list[int] | None:
        """The two units that the two inputs reach first, if there are just two and neither is shown itself."""
        needed = set(self.network.cone(shown))
        first = [s for s in self._linear if s in needed and self.varying_sources(s) <= set(self.signals)]
        return first if len(first) == 2 and set(first).isdisjoint(shown) else None

    def over_units(self, pair: Sequence[int], shown: Sequence[int]) -> "Plane | None":
        """The plane of these two units' values; None if the inputs also reach the outputs some other way."""
        network = self.network
        later = (s for s in network.cone(shown) if s >= network.first_unit and s not in pair)
        if not set(self.signals).isdisjoint(set(shown).union(*map(self.varying_sources, later))):
            return None
        copies = (Unit([signal], [1], 0, Activation.IDENTITY) for signal in self.signals)
        return Plane(network.with_units(dict(zip(pair, copies, strict=True))), self.axes, self.row)

    def grid(self, signals: Sequence[int], across: Axis, up: Axis, most_pixels: int) -> Grid:
        """Pixels row by row from the top, as many along a side as can be computed in about a second."""
        width = len(self.row)
        cost = 2.5 * Layered(self.network, signals).schedule.cost + 4 * width
        side = min(most_pixels, max(math.isqrt(int(min(_NANOSECONDS / cost, _MOST_CELLS / width))), _LEAST_PIXELS))
        domains = [Domain(range(value.numerator, value.numerator + 1), value.denominator) for value in self.row]
        for index, axis in zip(self.axes, (across, up), strict=True):
            domains[index] = pixel_centres(axis, side)
        columns = [integer_array(domain.members) for domain in domains]
        columns[self.axes[0]] = np.tile(columns[self.axes[0]], side)
        columns[self.axes[1]] = np.repeat(columns[self.axes[1]][::-1], side)
        ports = (Port.declared(name, (), each) for name, each in zip(self.network.input_names, domains, strict=True))
        return Grid(Layered(replace(self.network, inputs=tuple(ports)), signals), side, columns)


def pixel_centres(axis: Axis, count: int) -> Domain:
    half = Fraction(axis.high - axis.low) / (2 * count)
    scale = math.lcm(half.denominator, axis.low.denominator)
    return Domain(range(int((axis.low + half) * scale), int(axis.high * scale), int(2 * half * scale)), scale)
