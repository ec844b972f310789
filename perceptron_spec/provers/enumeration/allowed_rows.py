"""Enumerating only the rows that `assume` or `robust` allows, and of those only the ones that can differ."""

import time
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from perceptron_spec.engines.rows import Rows
from perceptron_spec.provers.enumeration.layered import SMALL_DOMAIN
from perceptron_spec.provers.enumeration.moves import Space, Spaces, TooMany
from perceptron_spec.provers.enumeration.walk import Walk
from perceptron_spec.provers.prover import Answer, Cost, Prover, Query

_WEIGHT_SECONDS = 1e-7
_FEWEST_CHECKED = 8
_LEAST_SAVING = 4
"""Short of this factor in rows, plain enumeration is as quick, and it counts the wrong ones."""


class AllowedRows(Prover):
    method = "enumerate"

    def __init__(self, query: Query) -> None:
        super().__init__(query)
        self._spaces = Spaces(query.network)
        self._unplanned = list(range(len(query.formulas)))[::-1] if (query.rows_total or 0) > SMALL_DOMAIN else []
        self._walks: dict[int, Walk] = {}
        self._proved: dict[int, Space] = {}

    def applies(self) -> bool:
        return bool(self._unplanned or self._walks)

    def cost(self) -> Cost:
        """To finish the quickest formula, since it takes them in that order."""
        if self._unplanned:
            return Cost(len(self.query.network.units.sources) * _WEIGHT_SECONDS)
        return Cost(0, min(walk.seconds_needed for walk in self._walks.values()))

    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        end, wanted = time.monotonic() + seconds, set(formulas)
        for index in self._walks.keys() - wanted:
            self._walks.pop(index).close()
        if self._unplanned:
            while self._unplanned and time.monotonic() < end:
                if (index := self._unplanned.pop()) in wanted:
                    yield from self._plan(index, seconds)
            return
        for index, walk in sorted(self._walks.items(), key=lambda item: item[1].seconds_needed):
            if time.monotonic() < end:
                yield from self._advance(index, walk, end)

    @cached_property
    def _has_wide_input(self) -> bool:
        return any(domain.size > 2 for domain in set(self.query.network.input_domains))

    def _plan(self, index: int, seconds: float) -> Iterator[Answer]:
        """A formula with few rows is decided at once."""
        limits = self.query.limits(index)
        if not (self._has_wide_input or limits.narrows):
            return
        try:
            space = self._spaces.of(limits)
        except TooMany:
            return
        if space is None:
            yield Answer(index, None)
        elif _LEAST_SAVING * space.rows <= (self.query.rows_total or 0):
            self._walks[index] = walk = Walk(space)
            if walk.seconds_needed < seconds:
                yield from self._advance(index, walk, time.monotonic() + seconds)

    def _advance(self, index: int, walk: Walk, end: float) -> Iterator[Answer]:
        rows = walk.run(end)
        if rows is not None:
            self._walks.pop(index).close()
            for row in range(min(len(rows.values), self.query.examples)):
                yield Answer(index, rows.row(row, self.query.network.input_domains))
        elif walk.is_finished:
            self._walks.pop(index).close()
            self._proved[index] = walk.space
            yield Answer(index, None)

    def rows_to_check(self, proved: Sequence[int], count: int) -> Rows:
        """Random rows are seldom allowed, so these are the base rows with some inputs set to any value of the box."""
        spaces = [self._proved.pop(index) for index in proved if index in self._proved]
        if not spaces:
            return super().rows_to_check(proved, count)
        random, rows = np.random.default_rng(1), []
        for space in spaces:
            shape = max(count // len(spaces), _FEWEST_CHECKED), len(space.base)
            changes = np.resize([1, 2, 3, shape[1]], shape[0])[:, None]
            is_changed = random.random(shape).argsort(axis=1) < changes
            positions = np.where(is_changed, random.integers(len(space.values), size=shape), space.base)
            rows.append(np.take_along_axis(space.values, positions, axis=0))
        return Rows(np.concatenate(rows))

    def close(self) -> None:
        for walk in self._walks.values():
            walk.close()
