"""A network's inputs and outputs, and the values that they take."""

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import listing
from perceptron_spec.base.numbers import Number, format_number, ratio, simplest
from perceptron_spec.model.exact import INT64_SAFE, Array, Scaled, integer_array, multiplied, rounded_to
from perceptron_spec.model.interval import UNBOUNDED, Interval

_MOST_JOINED_VALUES = 1024
_MOST_GRID_ROWS, _WIDEST_GRID = 32, 112

Row = tuple[Number, ...]
"""A value for each flat input."""
PortValue = Number | list[Number]
"""A scalar's number, a 0/1 bus as one unsigned integer, or any other bus as a list."""
Grid = Sequence[Sequence[Number]]
"""A two-dimensional bus, row by row."""


class Domain(NamedTuple):
    """The values `n / scale` for the ascending `n` in `numerators`; where that is None, the reals in `bounds`.

    Evenly spaced values are always held as a range, so equal domains compare equal.
    """

    numerators: range | tuple[int, ...] | None
    scale: int = 1
    bounds: Interval = UNBOUNDED

    @classmethod
    def real(cls, bounds: Interval) -> "Domain":
        return cls(None, 1, bounds)

    @classmethod
    def around(cls, domains: Iterable["Domain"]) -> "Domain":
        """A domain that holds every value of all of these, and maybe more."""
        distinct = list(dict.fromkeys(domains))
        hull = reduce(Interval.joined, (domain.interval for domain in distinct))
        if any(domain.is_real for domain in distinct):
            return cls.real(hull)
        if sum(domain.size for domain in distinct) <= _MOST_JOINED_VALUES:
            return cls.of(domain.value(position) for domain in distinct for position in range(domain.size))
        scale = math.lcm(*(domain.scale for domain in distinct))
        low, high = (int((end or 0) * scale) for end in hull)
        return cls(range(low, high + 1), scale)

    @classmethod
    def of(cls, values: Iterable[Number]) -> "Domain":
        scaled = Scaled.of([sorted(set(values))])
        numerators = scaled.numerators[0].tolist()
        steps = {after - before for before, after in pairwise(numerators)}
        if len(steps) > 1:
            return cls(tuple(numerators), scaled.denominator)
        return cls(range(numerators[0], numerators[-1] + 1, steps.pop() if steps else 1), scaled.denominator)

    @property
    def is_real(self) -> bool:
        return self.numerators is None

    @property
    def members(self) -> range | tuple[int, ...]:
        """The numerators of a finite domain."""
        assert self.numerators is not None, "a real domain has no members to list"
        return self.numerators

    @property
    def size(self) -> int:
        members = self.members
        # len() overflows on a range of more than 2^63 values.
        return (members[-1] - members[0]) // members.step + 1 if isinstance(members, range) else len(members)

    @property
    def interval(self) -> Interval:
        return self.bounds if self.is_real else Interval(self.value(0), self.value(-1))

    def value(self, position: int) -> Number:
        return ratio(self.members[position], self.scale)

    def holds(self, value: Number) -> bool:
        if self.numerators is None:
            return self.bounds.covers(Interval(value, value))
        scaled = value * self.scale
        return scaled.denominator == 1 and scaled.numerator in self.numerators

    def meant_by(self, value: Any) -> Number:
        """The member that a finite float rounds from, or the bound if it is just outside; else its exact value."""
        exact = simplest(Fraction(*value.as_integer_ratio()))
        nearest = self.bounds.nearest(exact) if self.is_real else ratio(round(exact * self.scale), self.scale)
        return nearest if nearest != exact and rounded_to(type(value), nearest) == value else exact

    def holds_each(self, values: Scaled) -> Array:
        """Which of the values lie in the domain."""
        members = self.numerators
        if members is None:
            is_inside = np.ones(values.numerators.shape, dtype=bool)
            if self.bounds.low is not None:
                is_inside &= values.numerators >= math.ceil(self.bounds.low * values.denominator)
            if self.bounds.high is not None:
                is_inside &= values.numerators <= math.floor(self.bounds.high * values.denominator)
            return is_inside
        scaled = multiplied(values.numerators, self.scale)
        unit = values.denominator
        if not isinstance(members, range):
            return np.isin(scaled, multiplied(integer_array(members), unit))
        low, high, step = members[0] * unit, members[-1] * unit, members.step * unit
        inside: Array = (scaled >= low) & (scaled <= high)
        if step == 1:
            return inside
        wide = object if scaled.dtype == object or max(-low, high, step) >= INT64_SAFE else np.int64
        inside &= (scaled.astype(wide) - low) % step == 0
        return inside

    def covers(self, other: "Domain") -> bool:
        if self.numerators is None:
            return self.bounds.covers(other.interval)
        if other.numerators is None:
            return False
        if other.size > self.size:
            return False
        evenly_spaced = isinstance(self.numerators, range) and isinstance(other.numerators, range)
        positions = (0, min(1, other.size - 1), -1) if evenly_spaced else range(other.size)
        return all(self.holds(other.value(position)) for position in positions)

    def __str__(self) -> str:
        members = self.numerators
        if members is None:
            low, high = ("" if end is None else format_number(end) for end in self.bounds)
            return "any real number" + (f" from {low}" if low else "") + (f" up to {high}" if high else "")
        if isinstance(members, range) and self.size > 6:
            first, second, last = (format_number(self.value(position)) for position in (0, 1, -1))
            return f"{first}, {second}, ..., {last}"
        return listing(format_number(self.value(position)) for position in range(self.size))


BINARY = Domain(range(2))
BIPOLAR = Domain(range(-1, 2, 2))
REAL = Domain(None)


class Port(NamedTuple):
    name: str
    elements: tuple[str, ...]
    """The name of each element in index order: `("a[0]", "a[1]")`, or `("x",)` for a scalar."""
    shape: tuple[int, ...]
    """Empty for a scalar."""
    domain: Domain
    """What each element takes. For an output: BINARY or BIPOLAR where that is certain, else REAL."""
    value_names: tuple[tuple[str, Number, str], ...] = ()
    """From `labels`: the name of this port or of an element, a value, and what that value is called."""
    own_domains: tuple[Domain, ...] = ()
    """Where the elements' domains differ, each one's. `domain` then only holds them all."""

    @classmethod
    def declared(cls, name: str, shape: tuple[int, ...] = (), domain: Domain = BINARY) -> "Port":
        elements = [name]
        for size in shape:
            elements = [f"{element}[{index}]" for element in elements for index in range(size)]
        return cls(name, tuple(elements), shape, domain)

    def with_domains(self, domains: Sequence[Domain]) -> "Port":
        """With a domain for each element."""
        if len(set(domains)) > 1:
            return self._replace(domain=Domain.around(domains), own_domains=tuple(domains))
        return self._replace(domain=domains[0] if domains else self.domain, own_domains=())

    @property
    def domains(self) -> Sequence[Domain]:
        """Each element's."""
        return self.own_domains or [self.domain] * self.width

    @property
    def width(self) -> int:
        return len(self.elements)

    @property
    def is_word(self) -> bool:
        """Whether this is a bus of 0/1 signals, which stands for one unsigned integer."""
        return bool(self.shape) and self.domain == BINARY

    @property
    def is_grid(self) -> bool:
        return len(self.shape) == 2 and self.width > 0

    def grid(self, values: Sequence[Number]) -> Grid:
        columns = self.shape[-1]
        return [list(values[start : start + columns]) for start in range(0, self.width, columns)]

    def shown(self, values: Sequence[Number]) -> PortValue | Grid:
        """As `pack`, but a two-dimensional bus as its rows, since nobody can see a picture in one integer."""
        return self.grid(values) if self.is_grid else self.pack(values)

    def pack(self, values: Sequence[Number]) -> PortValue:
        if not self.shape:
            return values[0]
        if self.is_word and all(value in (0, 1) for value in values):
            return sum(int(value) << index for index, value in enumerate(values))
        return list(values)


def spans(ports: Sequence[Port]) -> list[tuple[Port, slice]]:
    """Each port with the columns of its elements in a flat row."""
    found, start = [], 0
    for port in ports:
        found.append((port, slice(start, start + port.width)))
        start += port.width
    return found


def element_names(ports: Sequence[Port]) -> list[str]:
    return [name for port in ports for name in port.elements]


def element_domains(ports: Sequence[Port]) -> list[Domain]:
    return [domain for port in ports for domain in port.domains]


def pack_row(ports: Sequence[Port], values: Sequence[Number]) -> dict[str, PortValue]:
    return {port.name: port.pack(values[span]) for port, span in spans(ports)}


def count_rows(ports: Sequence[Port]) -> int | None:
    """How many different inputs there are; None with a real input."""
    if any(port.domain.is_real for port in ports):
        return None
    sizes = (math.prod(d.size for d in p.own_domains) if p.own_domains else p.domain.size**p.width for p in ports)
    return math.prod(map(int, sizes))


def format_value(value: Number | Sequence[Number] | Grid) -> str:
    return format_number(value) if isinstance(value, Number) else f"[{','.join(map(format_value, value))}]"


def format_row(values: Mapping[str, PortValue | Grid]) -> str:
    """`x1=1 x2=0`, as `pspec run` takes it."""
    return " ".join(f"{name}={format_value(value)}" for name, value in values.items())


def shown_row(ports: Sequence[Port], values: Sequence[Number]) -> dict[str, PortValue | Grid]:
    return {port.name: port.shown(values[span]) for port, span in spans(ports)}


def row_text(ports: Sequence[Port], values: Sequence[Number]) -> str:
    return format_row(shown_row(ports, values))


def grid_lines(grid: Grid) -> list[str]:
    """With its columns aligned. Empty if it is too large to take in."""
    width = max(len(format_number(value)) for row in grid for value in row)
    if len(grid) > _MOST_GRID_ROWS or len(grid[0]) * (width + 1) > _WIDEST_GRID:
        return []
    return [" ".join(format_number(value).rjust(width) for value in row) for row in grid]
