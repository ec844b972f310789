"""Going through the rows of a Space, and evaluating each pattern of its first thresholds once."""

import time
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import InternalError
from perceptron_spec.base.progress import report_progress
from perceptron_spec.engines.rows import Rows
from perceptron_spec.engines.threads import core_count, ordered_map
from perceptron_spec.model.exact import INT64_SAFE, Array, magnitude
from perceptron_spec.provers.enumeration.moves import Space

_GRID_CELLS = 2**18
_BATCH_CELLS = 2**21
_MOST_SLOT_BITS = 22
_MOST_HITS = 16
_ROW_NANOSECONDS, _THRESHOLD_NANOSECONDS = 8, 0.3


class _Paths(NamedTuple):
    """Rows, each as the moves that lead to it, in the order of their inputs."""

    moves: Array
    next_move: Array
    """The first that may follow."""
    spent: Array
    sums: Array


class Walk:
    def __init__(self, space: Space) -> None:
        self.space, moves = space, space.moves
        self._after = np.searchsorted(moves.columns, moves.columns, side="right")
        most_moves = len(space.base)
        if len(moves.costs) and moves.costs.all():
            most_moves = min(most_moves, space.budget // int(moves.costs.min()))
        # The sums of every path are those of some row, and the front has only thresholds whose sums int64 holds.
        largest = min(magnitude(space.base_sums) + most_moves * magnitude(moves.sums), INT64_SAFE)
        self._changes = np.ascontiguousarray(moves.sums.T, dtype=np.min_scalar_type(-largest - 1))
        self._seen: _SeenPatterns | None = None
        self._results: Generator[tuple[int, Rows], None, None] | None = None
        self._done, self._seconds = 0, 0.0

    @property
    def is_finished(self) -> bool:
        return self._done == self.space.rows

    @property
    def seconds_needed(self) -> float:
        space, thresholds = self.space, len(self._changes)
        if self._seconds > 0.1 and self._done:
            return self._seconds * (space.rows / self._done - 1)
        evaluated = min(space.rows, 2**thresholds) if space.goes_by_pattern else space.rows
        each = (space.front.cost + 4 * len(space.watched)) / core_count()
        return 1e-9 * (space.rows * (_ROW_NANOSECONDS + thresholds * _THRESHOLD_NANOSECONDS) + evaluated * each)

    def run(self, end: float) -> Rows | None:
        """Some rows on which the formula is true, if there are any before that time."""
        started, self._results = time.monotonic(), self._results or ordered_map(self._hits, self._batches())
        for count, hits in self._results:
            if len(hits.values):
                return hits
            self._done += count
            report_progress("enumerating", self._done / self.space.rows)
            if time.monotonic() > end:
                self._seconds += time.monotonic() - started
                return None
        if not self.is_finished:
            raise InternalError("an enumeration did not visit the rows that it had counted")
        return None

    def close(self) -> None:
        if self._results:
            self._results.close()

    def _hits(self, batch: tuple[int, list[Array]]) -> tuple[int, Rows]:
        space, (count, groups) = self.space, batch
        if not groups:
            return count, Rows(space.values[:0])
        fires = np.repeat(space.is_on[:, None], sum(map(len, groups)), axis=1)
        changes = [self._changes[:, moves].sum(axis=2, dtype=np.int64) for moves in groups]
        fires[space.is_open] = np.concatenate(changes, axis=1) > -space.base_sums[:, None]
        owners = space.front.owners[space.front.is_watched]
        watched = np.zeros((0, fires.shape[1]), dtype=np.int8)
        if len(owners):
            watched = np.take_along_axis(space.watched, self._positions(groups)[owners], axis=1)
        hits = np.flatnonzero(space.front.holds(watched, fires))[:_MOST_HITS]
        positions = self._positions(groups)[:, hits] if len(hits) else np.zeros((len(space.base), 0), dtype=int)
        return count, Rows(np.take_along_axis(space.values, positions.T, axis=0))

    def _positions(self, groups: Sequence[Array]) -> Array:
        """Shape (inputs, rows)."""
        space, start = self.space, 0
        positions = np.repeat(space.base[:, None].astype(np.int32), sum(map(len, groups)), axis=1)
        for moves in groups:
            rows = np.arange(start, start + len(moves))[:, None]
            positions[space.moves.columns[moves], rows] = space.moves.positions[moves]
            start += len(moves)
        return positions

    def _batches(self) -> Iterator[tuple[int, list[Array]]]:
        """How many rows were passed, and the paths of those that have to be evaluated."""
        space, size = self.space, max(_BATCH_CELLS // (len(self.space.base) + len(self.space.is_open)), 64)
        if space.goes_by_pattern:
            self._seen = _SeenPatterns(len(self._changes), space.rows)
        origin = np.zeros(1, dtype=int)
        root = _Paths(np.zeros((1, 0), dtype=int), origin, origin, space.base_sums[:, None].astype(self._changes.dtype))
        count, waiting, groups = 1, 1, [root.moves]
        for passed, moves in self._extended(root) if len(space.moves.costs) else ():
            for start in range(0, len(moves), size):
                if waiting >= size:
                    yield 0, groups
                    waiting, groups = 0, []
                groups.append(moves[start : start + size])
                waiting += len(groups[-1])
            count += passed
            if waiting >= size or count >= 16 * _GRID_CELLS:
                yield count, groups
                count, waiting, groups = 0, 0, []
        yield count, groups

    def _extended(self, paths: _Paths) -> Iterator[tuple[int, Array]]:
        """Every path that goes on from these, through a grid with a row for each move and a column for each path."""
        check_deadline()
        costs, budget, first = self.space.moves.costs, self.space.budget, int(paths.next_move.min())
        is_path = np.arange(first, len(costs))[:, None] >= paths.next_move
        if paths.spent.max() + costs.max() > budget:
            is_path &= costs[first:, None] <= budget - paths.spent
        if self._seen:
            cells = self._seen.new(self._changes[:, first:, None], -paths.sums[:, None, :], is_path)
        else:
            cells = np.flatnonzero(is_path)
        moves, parents = np.divmod(cells, is_path.shape[1])
        yield int(np.count_nonzero(is_path)), np.column_stack([paths.moves[parents], first + moves])
        if paths.spent.min() + 2 * costs.min() > budget:
            return
        moves, parents = np.nonzero(is_path)
        moves += first
        spent = paths.spent[parents] + costs[moves]
        alive, start = np.flatnonzero((spent + costs.min() <= budget) & (self._after[moves] < len(costs))), 0
        while start < len(alive):
            chosen = alive[start : start + max(_GRID_CELLS // (len(costs) - self._after[moves[alive[start]]]), 1)]
            start += len(chosen)
            own, last = parents[chosen], moves[chosen]
            sums = paths.sums[:, own] + self._changes[:, last]
            longer = _Paths(np.column_stack([paths.moves[own], last]), self._after[last], spent[chosen], sums)
            yield from self._extended(longer)


class _SeenPatterns:
    """A cache of the patterns of firing that have been met. One that is pushed out is only evaluated again."""

    def __init__(self, thresholds: int, rows: int) -> None:
        self._words = thresholds // 64 + 1
        self._bits = min(thresholds + 2, rows.bit_length() + 1, _MOST_SLOT_BITS)
        # The last word of a pattern has a bit to spare, so none is all ones.
        self._slots = np.full((self._words, 1 << self._bits), 2**64 - 1, dtype=np.uint64)

    def new(self, left: Array, right: Array, is_wanted: Array) -> Array:
        """One wanted cell for each pattern of `left > right` along the first axis that is not in the cache."""
        parts = np.zeros((self._words, *is_wanted.shape, 8), dtype=np.uint8)
        for byte, start in enumerate(range(0, len(left), 8)):
            packed = np.zeros(is_wanted.shape, dtype=np.uint8)
            for pair in zip(left[start : start + 8], right[start : start + 8], strict=True):
                packed += packed
                packed += np.greater(*pair).view(np.uint8)
            parts[byte // 8, ..., byte % 8] = packed
        keys = parts.view(np.uint64).reshape(self._words, -1)
        mixed = np.zeros(keys.shape[1], dtype=np.uint64)
        for word in keys:
            mixed ^= word
            mixed *= np.uint64(0x9E3779B97F4A7C15)
        slots = (mixed >> np.uint64(64 - self._bits)).view(np.int64)
        cells = np.flatnonzero((self._slots.take(slots, axis=1) != keys).any(axis=0) & is_wanted.ravel())
        ordered = cells[np.lexsort(keys[:, cells])]
        is_first = np.ones(len(cells), dtype=bool)
        is_first[1:] = (keys[:, ordered[1:]] != keys[:, ordered[:-1]]).any(axis=0)
        cells = np.sort(ordered[is_first])
        # Where two patterns share a slot, one of them must get all of its words.
        kept = cells[np.unique(slots[cells], return_index=True)[1]]
        self._slots[:, slots[kept]] = keys[:, kept]
        return cells
