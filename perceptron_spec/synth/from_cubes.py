"""Units for a table's rows as they are written, wildcards and all, however many inputs it has."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.numbers import ratio
from perceptron_spec.model.exact import Array
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.table import Table
from perceptron_spec.synth.arithmetic import ONE, ZERO, StepArithmetic

Literal = tuple[int, int]
"""An input's column, and the numerator of its value."""
Cube = frozenset[Literal]

_DEEPEST_FACTORING = 30
"""Weights can double with each level."""


class CubeBuilder:
    """Each method gives the bit that says whether the input matches any of the chosen rows."""

    def __init__(self, arithmetic: StepArithmetic, table: Table) -> None:
        self.arithmetic, self.table = arithmetic, table
        self._literals: dict[Literal, LinearForm] = {}
        self._products: dict[Cube, LinearForm] = {}

    def _cubes(self, rows: Array) -> list[Cube]:
        cells, wild = self.table.inputs.numerators[rows], self.table.wild
        fixed = np.ones(cells.shape, dtype=bool) if wild is None else ~wild[rows]
        cubes = (
            frozenset(zip(np.flatnonzero(mask).tolist(), row[mask].tolist(), strict=True))
            for row, mask in zip(cells, fixed, strict=True)
        )
        return list(dict.fromkeys(cubes))

    def _bits(self, cube: Cube) -> list[LinearForm]:
        for column, cell in sorted(cube - self._literals.keys()):
            self._literals[column, cell] = self.arithmetic.input_is(column, ratio(cell, self.table.inputs.denominator))
        return [self._literals[literal] for literal in cube]

    def _product(self, cube: Cube) -> LinearForm:
        if cube not in self._products:
            self._products[cube] = self.arithmetic.all_of(ONE, self._bits(cube))
        return self._products[cube]

    def two_level(self, rows: Array) -> LinearForm:
        """A unit for each row, which other outputs can share."""
        products = [self._product(cube) for cube in self._cubes(rows)]
        return products[0] if len(products) == 1 else self.arithmetic.any_of(ZERO, products)

    def factored(self, rows: Array) -> LinearForm:
        """With common literals taken out: `a & (b | c & d)` and the like are each one unit."""
        return self._factored(self._cubes(rows), _DEEPEST_FACTORING)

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
