"""Going through every input, a block at a time, in a way that can be paused."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np

from perceptron_spec.engines.rows import Rows, RowSpace, counting_order
from perceptron_spec.engines.threads import core_count, ordered_map
from perceptron_spec.model.exact import to_float
from perceptron_spec.progress import report_progress
from perceptron_spec.verify.findings import Block, Findings
from perceptron_spec.verify.judge import Judge

_BLOCK_NANOSECONDS = 4e7
_BLOCK_VALUES = 2**24


class Enumeration:
    def __init__(self, block: Callable[[int], Block], block_count: int, block_seconds: float) -> None:
        self._block, self._count = block, block_count
        self._block_seconds = block_seconds / min(core_count(), block_count)
        self._done = 0

    @property
    def seconds_needed(self) -> float:
        """For the rest: an estimate at first, and measured once some blocks have run."""
        return to_float(self._count - self._done, 1) * self._block_seconds

    def run(self, findings: Findings, examples: int, seconds: float, until_found: bool = True) -> None:
        """Go on for about `seconds`, or until every formula has been found true somewhere."""
        started, done_before = time.monotonic(), self._done
        with closing(ordered_map(self._block, range(self._done, self._count))) as blocks:
            for block in blocks:
                self._done += 1
                findings.rows_enumerated += block.rows
                findings.tally += block.tally
                for finding, count, rows in zip(findings.each, block.counts, block.examples, strict=True):
                    finding.count += count
                    finding.rows += [row for row in rows if row not in finding.rows][: examples - len(finding.rows)]
                    finding.is_ruled_out |= self._done == self._count and not finding.count
                elapsed = time.monotonic() - started
                self._block_seconds = elapsed / (self._done - done_before)
                report_progress("enumerating", self._done / self._count)
                if elapsed > seconds or (until_found and findings.is_decided):
                    break


def exact_enumeration(judge: Judge, wanted: int, examples: int) -> Enumeration:
    """Through the layers and the exact evaluator. The judge's formulas are the wanted ones, then the tallied one."""
    domains = judge.network.input_domains
    nanoseconds = max(_BLOCK_NANOSECONDS, 4 * judge.overhead)
    fitting = min(nanoseconds / judge.cost, _BLOCK_VALUES / (len(domains) + len(judge.layered.signals)))
    block_rows = 1 << max(int(math.log2(max(fitting, 1))), 6)
    space = RowSpace(domains, block_rows, counting_order(judge.network.inputs))
    period = space.period(3 * judge.layered.schedule.tile_rows(np.float32) // 2)
    spares: list[Rows] = []

    def block(number: int) -> Block:
        try:
            rows = space.block(number, spares.pop())
        except IndexError:
            rows = space.block(number)
        truths = judge(rows, period)
        counts = [int(np.count_nonzero(truth)) for truth in truths]
        places: Sequence[Sequence[int]] = [
            np.flatnonzero(truth)[:examples].tolist() if count else []
            for truth, count in zip(truths, counts, strict=True)
        ]
        found = [[rows.row(place, domains) for place in each] for each in places[:wanted]]
        spares.append(rows)
        return Block(len(rows.values), counts[wanted], counts[:wanted], found)

    seconds = (space.rows_in_block * judge.cost + judge.overhead) * 1e-9
    return Enumeration(block, space.block_count, seconds)
