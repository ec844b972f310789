"""The layered evaluator: float32 where that is exact, then float64, and Python integers for the rows left in doubt."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from perceptron_spec.engines.layered.error_bounds import RELATIVE_ERROR
from perceptron_spec.engines.layered.floats import FloatLayers
from perceptron_spec.engines.layered.integers import IntegerLayers
from perceptron_spec.engines.layered.stages import Schedule
from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.exact import INT64_SAFE, Array, Scaled, multiplied
from perceptron_spec.model.network import Network

__all__ = ["RELATIVE_ERROR", "Layered", "exact_values"]

_LEAST_ROWS_TO_SAMPLE = 4096

_Attempt = Callable[[Rows, Array], Array]
"""Fills in the outputs, and gives the indices of the rows on which they may be wrong."""


class Layered:
    """Computes chosen signals of a network. It keeps nothing of a call, so threads can share it."""

    def __init__(self, network: Network, signals: Sequence[int]) -> None:
        self.network, self.signals = network, list(signals)
        self.schedule = Schedule(network, signals)
        form = network.integers
        self.largest = max((max(-form.lows[signal], form.highs[signal]) for signal in signals), default=0)
        self._single = FloatLayers(self.schedule, self.signals, np.float32)

    @cached_property
    def double(self) -> FloatLayers:
        return FloatLayers(self.schedule, self.signals, np.float64)

    @cached_property
    def _integers(self) -> IntegerLayers:
        return IntegerLayers(self.schedule, self.signals)

    @property
    def cost(self) -> float:
        """Roughly the nanoseconds that `carried` takes for one row."""
        if not self._single.rounds:
            return self.schedule.cost
        if self.double.gives_exact:
            return 2.5 * self.schedule.cost
        return 60.0 * sum(len(stage.weights) + 2 * len(stage.units) for stage in self.schedule.stages)

    def carried(self, rows: Rows) -> Array:
        """Shape (signals, rows): the integer that each signal carries, times `rows.real_unit` if it is real."""
        is_real = self.network.integers.real[self.signals].any()
        assert not is_real or rows.values.dtype.kind != "f", "a real signal needs rows of integers"
        dtype = object if is_real or self.largest >= INT64_SAFE else np.int8 if self.largest < 2**7 else np.int64
        out = np.empty((len(self.signals), len(rows.values)), dtype=dtype)
        self.values(rows, out)
        return out

    def exact(self, rows: Rows) -> Scaled:
        """The signals' values, with shape (rows, signals)."""
        form = self.network.integers
        rows = rows.whole() if form.real[self.signals].any() else rows
        carried = self.carried(rows)
        denominators = [form.scales[signal] * (rows.real_unit if form.real[signal] else 1) for signal in self.signals]
        common = math.lcm(*denominators)
        if common > 1:
            carried = np.array(
                [multiplied(row, common // each) for row, each in zip(carried, denominators, strict=True)]
            )
        return Scaled(carried.T, common)

    def values(self, rows: Rows, out: Array) -> None:
        """Fill `out`, of shape (signals, rows). Floats get the signals' values, and integers what `carried` gives."""
        self._settle(rows, out, self._attempts(rows, may_round=out.dtype.kind == "f"))

    def _attempts(self, rows: Rows, may_round: bool) -> Iterator[_Attempt]:
        # Float64 for the last few sums costs less than running the rows that float32 leaves in doubt again.
        may_skip = self._single.rounds and len(rows.values) >= _LEAST_ROWS_TO_SAMPLE
        if self._single.gives_exact and not (may_skip and self.double.is_mostly_float32(rows)):
            yield self._single.run
        if may_round or self.double.gives_exact:
            yield self.double.run
            yield partial(self.double.run, running_bound=True)

    def _settle(self, rows: Rows, out: Array, attempts: Iterator[_Attempt]) -> None:
        """Each attempt leaves the rows on which it may be wrong to the next."""
        attempt = next(attempts, None)
        if attempt is None:
            self._integers.run(rows, out)
        elif len(in_doubt := attempt(rows, out)):
            redone = np.empty((len(out), len(in_doubt)), dtype=out.dtype)
            self._settle(rows.take(in_doubt), redone, attempts)
            out[:, in_doubt] = redone


def exact_values(network: Network, signals: Sequence[int], inputs: Scaled) -> Scaled:
    """The signals' values on rows of the inputs' values, with shape (rows, signals)."""
    if all(signal in network.input_signals for signal in signals):
        columns = [signal - network.input_signals.start for signal in signals]
        return Scaled(inputs.numerators[:, columns], inputs.denominator)
    return Layered(network, signals).exact(Rows.of(inputs, network.input_domains))
