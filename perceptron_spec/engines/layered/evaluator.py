"""The layered evaluator: float32 where that is exact, then float64, and Python integers for the rows left in doubt."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from perceptron_spec.engines.layered.matrices import FloatMatrices, IntegerMatrices
from perceptron_spec.engines.layered.stages import Schedule, tiled
from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.exact import INT64_SAFE, Array, Scaled, multiplied, to_float
from perceptron_spec.model.network import Network
from perceptron_spec.model.units import FIRST_INPUT

RELATIVE_ERROR = 2.0**-24
"""A ReLU or identity value given as a float is at least this close, and usually within a few roundings."""

_INTEGER_PRODUCTS = 2**18
_WORTHWHILE_SHARE = 0.7
"""float32 is tried before float64 only while it settles this share of the rows."""


class Layered:
    """Computes chosen signals of a network. It keeps nothing of a call, so threads can share it."""

    def __init__(self, network: Network, signals: Sequence[int]) -> None:
        self.network, self.signals = network, list(signals)
        self.schedule = Schedule(network, signals)
        form = network.integers
        self.largest = max((max(-form.lows[signal], form.highs[signal]) for signal in signals), default=0)
        self._slots = self.schedule.slot_of[self.signals]
        is_run = len(signals) and (np.diff(self._slots) == 1).all()
        self._taken = slice(self._slots[0], self._slots[-1] + 1) if is_run else self._slots
        self._single = FloatMatrices(self.schedule, np.float32)

    @cached_property
    def _double(self) -> FloatMatrices:
        return FloatMatrices(self.schedule, np.float64)

    @property
    def cost(self) -> float:
        """Roughly the nanoseconds that `carried` takes for one row."""
        if not self._single.rounds:
            return self.schedule.cost
        if self._double.is_exact[self.signals].all():
            return 2.5 * self.schedule.cost
        return 60.0 * sum(len(stage.weights) + 2 * len(stage.units) for stage in self.schedule.stages)

    def carried(self, rows: Rows) -> Array:
        """Shape (signals, rows): the integer that each signal carries, times `rows.real_unit` if it is real."""
        is_real = self.network.integers.real[self.signals].any()
        assert not is_real or rows.values.dtype.kind != "f", "a real signal needs rows of integers"
        dtype = object if is_real or self.largest >= INT64_SAFE else np.int8 if self.largest < 2**7 else np.int64
        out = np.empty((len(self.signals), len(rows.values)), dtype=dtype)
        self._fill(rows, out, as_values=False)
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
        """Fill `out`, of shape (signals, rows), with the signals' values: exact integers, or the nearest floats."""
        self._fill(rows, out, as_values=out.dtype.kind == "f")

    def _fill(self, rows: Rows, out: Array, as_values: bool) -> None:
        unsettled: Array | None = None
        for matrices in self._precisions(as_values):
            if unsettled is None:
                unsettled = self._run_floats(matrices, rows, out, as_values)
            else:
                redone = np.empty((len(self.signals), len(unsettled)), dtype=out.dtype)
                left = self._run_floats(matrices, rows.take(unsettled), redone, as_values)
                out[:, unsettled] = redone
                unsettled = unsettled[left]
            if not len(unsettled):
                return
        self._run_integers(rows, np.arange(out.shape[1]) if unsettled is None else unsettled, out, as_values)

    def _precisions(self, as_values: bool) -> Iterator[FloatMatrices]:
        if self._single.is_exact[self.signals].all():
            yield self._single
        if as_values or self._double.is_exact[self.signals].all():
            yield self._double

    def _run_floats(self, matrices: FloatMatrices, rows: Rows, out: Array, as_values: bool) -> Array:
        """Gives the rows that this precision could not settle."""
        total = len(rows.values)
        unsettled = [np.zeros(0, dtype=np.intp)]
        for chunk, slots in self.schedule.chunks(total, matrices.dtype):
            in_doubt = self._run_chunk(matrices, rows.take(chunk), slots, out[:, chunk], as_values)
            if in_doubt is not None:
                unsettled.append(chunk.start + np.flatnonzero(in_doubt))
                if matrices is self._single and len(unsettled[-1]) > (1 - _WORTHWHILE_SHARE) * in_doubt.size:
                    unsettled.append(np.arange(chunk.stop, total))
                    break
        return np.concatenate(unsettled)

    def _run_chunk(
        self, matrices: FloatMatrices, rows: Rows, slots: Array, out: Array, as_values: bool
    ) -> Array | None:
        inputs, largest = self._float_inputs(matrices, rows)
        margins = matrices.margins(largest) if matrices.rounds else None
        if matrices.rounds and margins is None:
            return np.ones(len(inputs), dtype=bool)
        in_doubt = matrices.run(tiled(inputs, slots), slots, margins)
        found = slots[:, self._taken]
        tiled(out.T, slots)[:] = found.astype(np.int64) if out.dtype == object else found
        if as_values:
            is_exact = matrices.is_exact[self.signals]
            if margins is not None and not is_exact.all():
                vague = np.logical_or.reduce(self._too_vague(matrices, slots, found, margins)[:, ~is_exact], axis=1)
                in_doubt = vague if in_doubt is None else in_doubt | vague
            self._to_values(out, is_exact)
        return in_doubt

    def _too_vague(self, matrices: FloatMatrices, slots: Array, found: Array, margins: Array) -> Array:
        """Where a rounded value may be further off than RELATIVE_ERROR. A ReLU that is surely off is exactly 0."""
        errors = margins[self._slots]
        vague: Array = abs(found) * RELATIVE_ERROR <= errors
        for place, stage, matrix in matrices.relus_among(self.signals):
            sums = np.empty_like(slots[:, stage.writes])
            stage.multiply(matrix, slots, sums)
            vague[:, place] &= sums[:, self._slots[place] - stage.writes.start] >= -errors[place]
        return vague

    def _to_values(self, out: Array, is_exact: Array) -> None:
        scales = self.network.integers.scales
        for place, signal in enumerate(self.signals):
            if scales[signal] != 1 and is_exact[place]:
                is_small = scales[signal] < 2**53
                out[place] = (
                    out[place] / scales[signal] if is_small else Scaled(out[place].astype(int), scales[signal]).floats()
                )

    def _float_inputs(self, matrices: FloatMatrices, rows: Rows) -> tuple[Array, float]:
        """The inputs as the slots hold them, and the largest inexact one."""
        inexact, inputs = matrices.inexact_inputs, rows.values
        if not len(inexact):
            return inputs, 0.0
        scales = self.network.integers.scales[FIRST_INPUT : self.network.first_unit]
        if rows.real_unit != 1 or inputs.dtype == object or max(scales) > 1:
            whole, real_unit = rows.whole()
            inputs = Scaled(whole, real_unit).floats()
            for place, signal in enumerate(self.network.input_signals):
                if matrices.is_exact[signal]:
                    inputs[:, place] = whole[:, place].astype(object) // real_unit
                elif scales[place] > 1:
                    inputs[:, place] = Scaled(whole[:, place], real_unit * scales[place]).floats()
        rounded = inputs if len(inexact) == inputs.shape[1] else inputs[:, inexact]
        return inputs, max(float(rounded.max()), -float(rounded.min()))

    def _run_integers(self, rows: Rows, chosen: Array, out: Array, as_values: bool) -> None:
        schedule, form = self.schedule, self.network.integers
        widest = max((len(stage.weights) for stage in schedule.stages), default=0)
        step = max(_INTEGER_PRODUCTS // max(widest, schedule.slot_count // 8, 1), 1)
        for start in range(0, len(chosen), step):
            places = chosen[start : start + step]
            inputs, real_unit = rows.take(places).whole()
            slots = np.zeros((schedule.slot_count, len(places)), dtype=object)
            slots[schedule.one_slots] = real_unit
            slots[schedule.input_slots] = (inputs.astype(np.int8) if inputs.dtype == bool else inputs).T
            IntegerMatrices(schedule).run(slots, real_unit)
            for place, signal in enumerate(self.signals):
                found = slots[self._slots[place]]
                if as_values:
                    out[place, places] = [to_float(value, real_unit * form.scales[signal]) for value in found]
                else:
                    out[place, places] = found if form.real[signal] else found // real_unit


def exact_values(network: Network, signals: Sequence[int], inputs: Scaled) -> Scaled:
    """The signals' values on rows of the inputs' values, with shape (rows, signals)."""
    if all(signal in network.input_signals for signal in signals):
        columns = [signal - network.input_signals.start for signal in signals]
        return Scaled(inputs.numerators[:, columns], inputs.denominator)
    return Layered(network, signals).exact(Rows.of(inputs, network.input_domains))
