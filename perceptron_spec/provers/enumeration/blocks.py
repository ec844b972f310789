"""What the enumerating provers share: going through every input a block at a time, on every core."""

import operator
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from perceptron_spec.base.numbers import format_count
from perceptron_spec.base.progress import report_progress
from perceptron_spec.engines.threads import core_count, ordered_map
from perceptron_spec.model.exact import to_float
from perceptron_spec.model.ports import Row
from perceptron_spec.provers.prover import Answer, Counts, Obstacle, Prover, Query

MOST_ROWS = 2**48


class Block(NamedTuple):
    counts: Counts
    examples: Sequence[Sequence[Row]]
    """For each formula, a few rows on which it is true."""


class Blocks(NamedTuple):
    evaluate: Callable[[int], Block]
    """From a block's number. Several threads call it at once."""
    number: int
    seconds_each: float


class Enumeration(Prover):
    method = "enumerate"
    counts: Counts

    def __init__(self, query: Query) -> None:
        super().__init__(query)
        self.counts = Counts(0, 0, [0] * len(query.formulas))
        self._done = 0
        self._measured_seconds: float | None = None

    @property
    @abstractmethod
    def blocks(self) -> Blocks: ...

    def applies(self) -> bool:
        total = self.query.rows_total
        return total is not None and self.counts.rows < total < MOST_ROWS

    def seconds_needed(self) -> float:
        """For the blocks that are left: an estimate at first, and measured once some have run."""
        each = self._measured_seconds or self.blocks.seconds_each / min(core_count(), self.blocks.number)
        return to_float(self.blocks.number - self._done, 1) * each

    def run(self, formulas: Sequence[int], seconds: float) -> Iterator[Answer]:
        evaluate, number, _ = self.blocks
        started, done_before, unanswered = time.monotonic(), self._done, set(formulas)
        with closing(ordered_map(evaluate, range(self._done, number))) as blocks:
            for (rows, covered, hits), examples in blocks:
                before = self.counts
                hits = list(map(operator.add, before.hits, hits))
                self.counts = Counts(before.rows + rows, before.covered + covered, hits)
                self._done += 1
                elapsed = time.monotonic() - started
                self._measured_seconds = elapsed / (self._done - done_before)
                report_progress("enumerating", self._done / number)
                yield from (Answer(index, row) for index, found in enumerate(examples) for row in found)
                if self.counts.rows == self.query.rows_total:
                    yield from (Answer(index, None) for index in formulas if not hits[index])
                unanswered = {index for index in unanswered if not hits[index]}
                # With no formula to decide, the call is only for counting.
                if elapsed > seconds or (formulas and not unanswered):
                    break

    def obstacle(self) -> Obstacle | None:
        total = self.query.rows_total
        if total is None:
            return None
        problem = f"{format_count(total)} rows are too many to enumerate"
        return Obstacle("too-large", problem, "use --method auto, or a longer --timeout")
