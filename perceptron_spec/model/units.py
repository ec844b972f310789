"""Units, one at a time and as a sparse table."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.base.numbers import Number, ratio
from perceptron_spec.model.activations import ACTIVATIONS, Activation
from perceptron_spec.model.exact import Array, integer_array

ZERO, ONE, FIRST_INPUT = 0, 1, 2
"""Signals 0 and 1 are the constants; the inputs follow them, and then the units."""


class Unit(NamedTuple):
    sources: Sequence[int]
    weights: Sequence[Number]
    bias: Number
    activation: Activation


class UnitTable(NamedTuple):
    """Unit `u` reads `sources[starts[u]:starts[u + 1]]`. Its weights and bias are numerators over its denominator."""

    starts: Array
    sources: Array
    numerators: Array
    biases: Array
    denominators: Array
    activations: Array

    @classmethod
    def of(cls, units: Iterable[Unit]) -> "UnitTable":
        builder = UnitTableBuilder()
        for unit in units:
            builder.add(*unit)
        return builder.table()

    @classmethod
    def joined(cls, tables: Sequence["UnitTable"]) -> "UnitTable":
        fan_ins = np.concatenate([table.fan_ins for table in tables])
        columns = (np.concatenate(column) for column in zip(*(table[1:] for table in tables), strict=True))
        return cls(starts_of(fan_ins), *columns)

    @property
    def size(self) -> int:
        return len(self.activations)

    @property
    def fan_ins(self) -> Array:
        return np.diff(self.starts)

    @property
    def readers(self) -> Array:
        """The unit that each weight belongs to."""
        return np.repeat(np.arange(self.size, dtype=np.int32), self.fan_ins)

    def where(self, is_chosen: Callable[[Activation], bool]) -> Array:
        """For each unit, whether its activation is chosen."""
        chosen: Array = np.array(list(map(is_chosen, ACTIVATIONS)))[self.activations]
        return chosen

    def weight_indices(self, units: Array) -> Array:
        """Where the weights of these units lie, one unit after another."""
        begins = self.starts[units]
        fan_ins = self.starts[units + 1] - begins
        starts = starts_of(fan_ins)
        indices: Array = np.arange(starts[-1]) + np.repeat(begins - starts[:-1], fan_ins)
        return indices

    def take(self, units: Array) -> "UnitTable":
        indices = self.weight_indices(units)
        per_unit = (column[units] for column in (self.biases, self.denominators, self.activations))
        return UnitTable(starts_of(self.fan_ins[units]), self.sources[indices], self.numerators[indices], *per_unit)

    def without_zeros(self) -> "UnitTable":
        if (kept := self.numerators != 0).all():
            return self
        starts = starts_of(np.bincount(self.readers[kept], minlength=self.size))
        return UnitTable(starts, self.sources[kept], self.numerators[kept], *self[3:])

    def merged(self) -> "UnitTable":
        """The same units with constant sources folded into the bias, and a source named twice given one weight."""
        readers, sources, numerators, biases = self.readers, self.sources, self.numerators, self.biases
        keys = readers.astype(np.int64) << 32 | sources
        is_constant = sources <= ONE
        repeats = not (np.diff(keys) > 0).all() and not np.diff(np.sort(keys)).all()
        if not repeats and not is_constant.any():
            return self
        biases = biases.astype(object)
        np.add.at(biases, readers[sources == ONE], numerators[sources == ONE].astype(object))
        kept = ~is_constant
        if repeats:
            _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
            later = np.flatnonzero(firsts[groups] != np.arange(len(keys)))
            numerators = numerators.astype(object)
            np.add.at(numerators, firsts[groups[later]], numerators[later])
            kept[later] = False
        starts = starts_of(np.bincount(readers[kept], minlength=self.size))
        return UnitTable(starts, sources[kept], integer_array(numerators[kept]), integer_array(biases), *self[4:])

    def unit(self, index: int) -> Unit:
        span = slice(self.starts[index], self.starts[index + 1])
        denominator = int(self.denominators[index])
        weights = [ratio(numerator, denominator) for numerator in self.numerators[span].tolist()]
        bias = ratio(int(self.biases[index]), denominator)
        return Unit(self.sources[span].tolist(), weights, bias, ACTIVATIONS[self.activations[index]])


def starts_of(sizes: Array) -> Array:
    starts = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


class UnitTableBuilder:
    """Collects units in flat lists, since an object for each would cost several times the memory."""

    def __init__(self) -> None:
        self._starts = [0]
        self._sources: list[int] = []
        self._numerators: list[int] = []
        self._biases: list[int] = []
        self._denominators: list[int] = []
        self._activations: list[int] = []

    def add(
        self, sources: Sequence[int], weights: Sequence[Number], bias: Number, activation: Activation, scale: int = 1
    ) -> None:
        """Add a unit whose weights are `weights / scale`."""
        common = 1
        for denominator in {scale * weight.denominator for weight in weights} | {bias.denominator}:
            common = math.lcm(common, denominator)
            limits.check_bits(common.bit_length(), "the common denominator of this unit's weights")
        whole = common // scale
        self._numerators += [weight.numerator * (whole // weight.denominator) for weight in weights]
        self._sources += sources
        self._starts.append(len(self._sources))
        self._biases.append(bias.numerator * (common // bias.denominator))
        self._denominators.append(common)
        self._activations.append(activation)

    def table(self) -> UnitTable:
        return UnitTable(
            np.array(self._starts, dtype=np.int64),
            np.array(self._sources, dtype=np.int32),
            integer_array(self._numerators),
            integer_array(self._biases),
            integer_array(self._denominators),
            np.array(self._activations, dtype=np.uint8),
        )
