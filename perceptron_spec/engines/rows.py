"""Rows of inputs as the engines take them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.numbers import Number
from perceptron_spec.model.exact import INT64_SAFE, Array, Scaled, integer_array, magnitude
from perceptron_spec.model.ports import Domain, Port, spans


class Rows(NamedTuple):
    """Shape (rows, inputs). `values / real_unit` is the integer that each input carries, or a real input's value.

    Every value lies in its domain. Floats count at their exact value, and `real_unit` is 1 unless an input is real.
    """

    values: Array
    real_unit: int = 1

    @classmethod
    def of(cls, inputs: Scaled, domains: Sequence[Domain]) -> "Rows":
        values, scales = inputs.numerators, [domain.scale for domain in domains]
        if max(scales) > 1:
            values = _times(values, scales)
        if inputs.denominator == 1 or any(domain.is_real for domain in domains):
            return cls(values, inputs.denominator)
        return cls(integer_array(values.astype(object) // inputs.denominator))

    def take(self, rows: Array | slice) -> "Rows":
        return Rows(self.values[rows], self.real_unit)

    def whole(self) -> "Rows":
        """The same rows with integers for values."""
        if self.values.dtype.kind != "f":
            return self
        from perceptron_spec.tables.arrays import scaled_from_floats

        return Rows(*scaled_from_floats(self.values))

    def scaled(self, domains: Sequence[Domain]) -> Scaled:
        """The inputs' values: the reverse of `of`."""
        values, real_unit = self.whole()
        common = math.lcm(*{domain.scale for domain in domains})
        if common > 1:
            values = _times(values, [common // domain.scale for domain in domains])
        return Scaled(values, real_unit * common)

    def row(self, index: int, domains: Sequence[Domain]) -> tuple[Number, ...]:
        return tuple(self.take(slice(index, index + 1)).scaled(domains).row(0))


def _times(values: Array, factors: Sequence[int]) -> Array:
    """Each column times its factor, widened so that it cannot wrap."""
    fits = values.dtype != object and max(magnitude(values), 1) * max(factors) < INT64_SAFE
    products: Array = values.astype(np.int64 if fits else object) * np.array(
        factors, dtype=np.int64 if fits else object
    )
    return products


def counting_order(ports: Sequence[Port]) -> list[int]:
    """The flat inputs, slowest first, such that a bus counts upward as a number."""
    return [
        index for port, span in spans(ports) for index in range(span.start, span.stop)[:: -1 if port.is_word else 1]
    ]


class RowSpace:
    """Every row of finite domains, in blocks. The inputs count like digits, in `order` or else as they stand."""

    def __init__(self, domains: Sequence[Domain], block_rows: int, order: Sequence[int] | None = None) -> None:
        self._order = order or range(len(domains))
        self._domains = domains = [domains[index] for index in self._order]
        self._sizes = [domain.size for domain in domains]
        self._split, inner_rows = len(domains) - 1, 1
        while self._split and inner_rows * self._sizes[self._split] <= block_rows:
            inner_rows *= self._sizes[self._split]
            self._split -= 1
        # Inputs after the split run through all their values in a block, and the one at it through a stretch.
        self._inner_rows = inner_rows
        self._stretch = min(max(block_rows // inner_rows, 1), self._sizes[self._split])
        self._stretches = -(-self._sizes[self._split] // self._stretch)
        self.rows_in_block = self._stretch * inner_rows
        self.block_count = math.prod(self._sizes[: self._split]) * self._stretches
        largest = max(max(-domain.members[0], domain.members[-1]) for domain in domains)
        dtype = np.int8 if largest < 2**7 else integer_array([largest]).dtype
        self._template = np.zeros((len(domains), self._stretch * inner_rows), dtype=dtype)
        run = inner_rows
        for index in range(self._split + 1, len(domains)):
            run //= self._sizes[index]
            cycles = self._template[self._order[index]].reshape(-1, self._sizes[index], run)
            cycles[:] = np.array(domains[index].members, dtype=dtype)[:, None]

    def block(self, number: int, spare: Rows | None = None) -> Rows:
        """`spare` is an earlier block that is no longer needed. Most of it is right already."""
        number, stretch = divmod(number, self._stretches)
        members = self._domains[self._split].members[stretch * self._stretch : (stretch + 1) * self._stretch]
        rows = len(members) * self._inner_rows
        columns = spare.values.T if spare and len(spare.values) == rows else self._template[:, :rows].copy()
        columns[self._order[self._split]] = np.repeat(np.array(members, dtype=columns.dtype), self._inner_rows)
        for index in reversed(range(self._split)):
            number, position = divmod(number, self._sizes[index])
            columns[self._order[index]] = self._domains[index].members[position]
        return Rows(columns.T)
