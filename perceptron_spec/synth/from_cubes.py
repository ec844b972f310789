"""Units for a table's rows as they are written, wildcards and all, however many inputs it has."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.numbers import ratio
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.table import Table
from perceptron_spec.separability.covers import irredundant
from perceptron_spec.synth.arithmetic import ONE, ZERO, StepArithmetic
from perceptron_spec.synth.gate_values import Target

Literal = tuple[int, int]
"""An input's column, and the numerator of its value."""
Cube = frozenset[Literal]

_MOST_PRIME_INPUTS = 16
_DEEPEST_FACTORING = 30
"""Weights can double with each level."""


def table_cubes(table: Table, rows: Array) -> list[Cube]:
    cells = table.inputs.numerators[rows]
    fixed = np.ones(cells.shape, dtype=bool) if table.wild is None else ~table.wild[rows]
    cubes = (
        frozenset(zip(np.flatnonzero(mask).tolist(), row[mask].tolist(), strict=True))
        for row, mask in zip(cells, fixed, strict=True)
    )
    return list(dict.fromkeys(cubes))


def prime_cubes(inputs: Scaled, target: Target, arithmetic: StepArithmetic) -> list[Cube] | None:
    """An irredundant cover of a target; None unless there are few inputs, each of two values."""
    domains = arithmetic.domains
    if len(domains) > _MOST_PRIME_INPUTS or any(domain.is_real or domain.size != 2 for domain in domains):
        return None
    ends = [[int(domain.value(end) * inputs.denominator) for end in (0, 1)] for domain in domains]
    keys = (inputs.numerators == np.array([high for _, high in ends])) @ (1 << np.arange(len(domains)))

    def table(rows: Array) -> int:
        return int.from_bytes(np.packbits(np.bincount(keys[rows], minlength=1) > 0, bitorder="little"), "little")

    every = (1 << (1 << len(domains))) - 1
    cubes, _ = irredundant(
        table(target.cares & target.fires), every ^ table(target.cares & ~target.fires), len(domains)
    )
    return [
        frozenset((column, end[ones >> column & 1]) for column, end in enumerate(ends) if (ones | zeros) >> column & 1)
        for ones, zeros in cubes
    ]


class CubeBuilder:
    """Each method gives the bit that says whether the input matches any of the cubes."""

    def __init__(self, arithmetic: StepArithmetic, denominator: int) -> None:
        self.arithmetic, self._denominator = arithmetic, denominator
        self._literals: dict[Literal, LinearForm] = {}
        self._products: dict[Cube, LinearForm] = {}

    def _bits(self, cube: Cube) -> list[LinearForm]:
        for column, cell in sorted(cube - self._literals.keys()):
            self._literals[column, cell] = self.arithmetic.input_is(column, ratio(cell, self._denominator))
        return [self._literals[literal] for literal in cube]

    def _product(self, cube: Cube) -> LinearForm:
        if cube not in self._products:
            self._products[cube] = self.arithmetic.all_of(ONE, self._bits(cube))
        return self._products[cube]

    def two_level(self, cubes: list[Cube]) -> LinearForm:
        """A unit for each cube, which other outputs can share."""
        products = [self._product(cube) for cube in cubes]
        return products[0] if len(products) == 1 else self.arithmetic.any_of(ZERO, products)

    def factored(self, cubes: list[Cube]) -> LinearForm:
        """With common literals taken out: `a & (b | c & d)` and the like are each one unit."""
        return self._factored(cubes, _DEEPEST_FACTORING)

    def _factored(self, cubes: Sequence[Cube], levels: int) -> LinearForm:
        check_deadline()
        if not cubes or not all(cubes):
            return ONE if cubes else ZERO
        if common := frozenset.intersection(*cubes):
            return self.arithmetic.all_of(self._factored([cube - common for cube in cubes], levels), self._bits(common))
        alone = frozenset(literal for cube in cubes if len(cube) == 1 for literal in cube)
        rest, parts = [cube for cube in cubes if alone.isdisjoint(cube)], []
        while rest and levels:
            counts = Counter(literal for cube in rest for literal in cube)
            commonest = max(sorted(counts), key=counts.__getitem__)
            parts.append(self._factored([cube for cube in rest if commonest in cube], levels - 1))
            rest = [cube for cube in rest if commonest not in cube]
        first, *others = [*parts, *map(self._product, rest), *self._bits(alone)]
        return self.arithmetic.any_of(first, others)
