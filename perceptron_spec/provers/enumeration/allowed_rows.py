"""Enumerating only the rows that `assume` or `robust` allows, and of those only the ones that can differ."""

import time
from collections.abc import Iterator, Sequence

from perceptron_spec.model.ports import Row
from perceptron_spec.provers.enumeration.layered import SMALL_DOMAIN
from perceptron_spec.provers.enumeration.moves import Spaces, TooMany
from perceptron_spec.provers.enumeration.walk import Walk
from perceptron_spec.provers.input_limits import InputLimits
from perceptron_spec.provers.prover import Answer, Cost, Prover, Query

_WEIGHT_SECONDS = 1e-7
_LEAST_SAVING = 4
"""Short of this factor in rows, plain enumeration is as quick, and it counts the wrong ones."""


class AllowedRows(Prover):
    method = "enumerate"

    def __init__(self, query: Query) -> None:
        super().__init__(query)
        self._walks: dict[int, Walk] | None = None

    def applies(self) -> bool:
        return (self.query.rows_total or 0) > SMALL_DOMAIN if self._walks is None else bool(self._walks)

    def cost(self) -> Cost:
        """To finish the quickest formula, since it takes them in that order."""
        if self._walks is None:
            return Cost(len(self.query.network.units.sources) * _WEIGHT_SECONDS)
        return Cost(0, min(walk.seconds_needed for walk in self._walks.values()))

    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        if self._walks is None:
            yield from self._plan(formulas, seconds)
            return
        for index in self._walks.keys() - set(formulas):
            self._walks.pop(index).close()
        end = time.monotonic() + seconds
        for index, walk in sorted(self._walks.items(), key=lambda item: item[1].seconds_needed):
            if time.monotonic() < end:
                yield from self._advance(index, walk, end)

    def _plan(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        """A formula with few rows is decided at once."""
        self._walks, query, spaces = {}, self.query, Spaces(self.query.network)
        has_wide_input = any(domain.size > 2 for domain in set(query.network.input_domains))
        whole = [domain.interval for domain in query.network.input_domains]
        for index in formulas:
            limits = query.limits(index)
            if not (has_wide_input or _narrows(limits) or limits.box != whole):
                continue
            try:
                space = spaces.of(limits)
            except TooMany:
                continue
            if space is None:
                yield Answer(index, None)
            elif _LEAST_SAVING * space.rows <= (query.rows_total or 0):
                self._walks[index] = walk = Walk(space)
                if walk.seconds_needed < seconds:
                    yield from self._advance(index, walk, time.monotonic() + seconds)

    def _advance(self, index: int, walk: Walk, end: float) -> Iterator[Answer]:
        assert self._walks
        rows = walk.run(end)
        if rows is not None or walk.is_finished:
            self._walks.pop(index).close()
            domains = self.query.network.input_domains
            found: list[Row | None] = [None]
            if rows is not None:
                found = [rows.row(row, domains) for row in range(min(len(rows.values), self.query.examples))]
            yield from (Answer(index, row) for row in found)

    def close(self) -> None:
        for walk in (self._walks or {}).values():
            walk.close()


def _narrows(limits: InputLimits) -> bool:
    return bool(limits.is_empty or limits.sums or limits.on_one_input)
