"""The rows to simulate: all of a small domain, a table's rows, random rows, and rows steered onto a threshold."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, cycle

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.claims.listed_rows import spelled_out
from perceptron_spec.engines.rows import Rows, RowSpace, counting_order
from perceptron_spec.engines.sampling import random_rows
from perceptron_spec.lint.context import LintContext
from perceptron_spec.model.exact import integer_array
from perceptron_spec.model.table import Table
from perceptron_spec.model.units import FIRST_INPUT

_CHUNK_CELLS = 2**22
_FIRST_ROWS = 256
_MOST_RANDOM_ROWS = 2**14
_WORK = 2**27
"""The weights, over all rows, that are spent on simulating."""
_REAL_SIZES = (4, 1, 100, 10**4, 10**6)
"""One for each chunk: mixed in one, the large rows would cost the small ones their precision."""
_STEERING_TRIES = 8
_STEERING_STEPS = 2**22
_LEAST_STEERED_FAN_IN = 6


class Sampler:
    def __init__(self, context: LintContext) -> None:
        self.context, self.network = context, context.network
        self._generator = np.random.default_rng(0)
        self._chunk = min(max(_CHUNK_CELLS // self.network.signal_count, 8), 2**13)
        self._affordable = _WORK // (len(self.network.units.sources) + 4 * self.network.signal_count)
        self._real_sizes = cycle(_REAL_SIZES)
        self._steps_left = _STEERING_STEPS
        self.covers_domain = context.rows_total is not None and context.rows_total <= self._affordable

    def opening(self) -> Iterator[Rows]:
        """A few random rows, which settle most questions. A tiny domain needs none, and gives plainer examples."""
        if self.context.rows_total is None or self.context.rows_total > _FIRST_ROWS:
            yield self._random(min(_FIRST_ROWS, self._chunk))

    def broad(self) -> Iterator[Rows]:
        if self.covers_domain:
            space = RowSpace(self.network.input_domains, self._chunk, counting_order(self.network.inputs))
            yield from map(space.block, range(space.block_count))
            return
        count = min(self._affordable, _MOST_RANDOM_ROWS)
        step = min(self._chunk, count // len(_REAL_SIZES) + 1)
        for _ in range(0, count, step):
            yield self._random(step)

    def table(self) -> Table | None:
        """The rows that the spec lists: all of them with real inputs, else as many as are affordable."""
        table = self.context.claims.table
        if table is None or self.covers_domain:
            return None
        if self.context.rows_total is None:
            return spelled_out(table, self.network.input_domains)
        return table.take(slice(self._affordable)) if table.wild is None else None

    def listed(self, table: Table) -> Iterator[Rows]:
        for start in range(0, table.row_count, self._chunk):
            yield Rows.of(table.inputs.take(slice(start, start + self._chunk)), self.network.input_domains)

    def _random(self, count: int) -> Rows:
        return random_rows(self.network.input_domains, count, self._generator, [next(self._real_sizes)])

    def steered(self, signals: Sequence[int]) -> Iterator[Rows]:
        """For each wide unit that reads only inputs: rows that bring its sum near 0, which random ones seldom do."""
        if self.context.rows_total is None or self.covers_domain:
            return
        rows: list[list[int]] = []
        for signal in signals:
            sources = self.context.sums.whole(signal).sources
            if len(sources) >= _LEAST_STEERED_FAN_IN and max(sources) < self.network.first_unit:
                self._steps_left -= _STEERING_TRIES * len(self.network.input_names)
                if self._steps_left < 0:
                    break
                rows += self._near_zero(signal)
        for start in range(0, len(rows), self._chunk):
            yield Rows(integer_array(rows[start : start + self._chunk]))

    def _near_zero(self, signal: int) -> Iterator[list[int]]:
        """Heaviest weight first, a random input is kept unless the lighter ones could no longer bring the sum to 0.

        Each row is followed by a copy with one of its two lightest inputs flipped.
        """
        check_deadline()
        sources, weights, bias, _ = self.context.sums.whole(signal)
        form, domains = self.network.integers, self.network.input_domains
        # A weight, its input's column, and the input's values that give the least and the greatest product.
        terms = [
            (weight, source - FIRST_INPUT, *((form.lows[source], form.highs[source])[:: 1 if weight > 0 else -1]))
            for source, weight in zip(sources, weights, strict=True)
            if weight
        ]
        terms.sort(key=lambda term: term[0] * (term[3] - term[2]))
        least = accumulate((weight * down for weight, _, down, _ in terms), initial=0)
        most = accumulate((weight * up for weight, _, _, up in terms), initial=0)
        steps = list(zip(terms, least, most, strict=False))[::-1]
        fair = self._generator.integers(2, size=(_STEERING_TRIES, len(domains)))
        inputs = slice(FIRST_INPUT, self.network.first_unit)
        starts = np.where(fair, integer_array(form.highs[inputs]), integer_array(form.lows[inputs]))
        for number, row in enumerate(starts.tolist() if terms else ()):
            needed = -bias
            for (weight, column, down, up), low, high in steps:
                if not low <= needed - weight * row[column] <= high:
                    is_down_nearer = needed - weight * down - high < low - (needed - weight * up)
                    row[column] = down if is_down_nearer else up
                needed -= weight * row[column]
            yield row
            _, column, down, up = terms[number % min(len(terms), 2)]
            yield [*row[:column], down + up - row[column], *row[column + 1 :]]
