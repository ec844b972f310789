"""The layers in float32 or float64, and the rows on which rounding may have changed the answer.

A slot is *exact* if its integer and every partial sum behind it fit the mantissa: then BLAS gives that integer in any
order of addition. Any other slot holds the signal's value, rounded, and a threshold on it is trusted only where the
sum lies further from 0 than the bound on its error.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.engines.layered.error_bounds import ErrorBounds
from perceptron_spec.engines.layered.float32_start import Float32Start
from perceptron_spec.engines.layered.stages import Schedule, Stage, activate, tiled
from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.exact import Array, Scaled, quotients

_MOST_IN_DOUBT = 0.5
"""Once a larger share of a chunk is in doubt, the rest of the rows go straight to the next attempt in floats."""
_UFUNC_BUFFER = 1024
"""numpy copies tiles that are smaller than its buffer, which doubles the time of a ReLU."""
_SAMPLE_ROWS = 128


class FloatLayers:
    def __init__(self, schedule: Schedule, signals: Sequence[int], dtype: type[np.float32 | np.float64]) -> None:
        self.schedule, self.signals, self.dtype = schedule, signals, dtype
        network, form = schedule.network, schedule.network.integers
        mantissa = 2 ** (np.finfo(dtype).nmant + 1)
        self.is_exact = np.ones(network.signal_count, dtype=bool)
        for signal in network.input_signals:
            self.is_exact[signal] = not form.real[signal] and max(-form.lows[signal], form.highs[signal]) < mantissa
        self.matrices, rounded_sums = [], []
        for stage in schedule.stages:
            check_deadline()
            rounded = form.magnitudes[stage.units] >= mantissa
            rounded[stage.cells[0][~self.is_exact[network.units.sources[stage.weights]]]] = True
            self.matrices.append(self._matrix(stage, rounded))
            rounded_sums.append(rounded)
            if not stage.activation.is_threshold:
                self.is_exact[stage.units + network.first_unit] = ~rounded
        if schedule.reads_row_major:
            self.matrices[0] = np.asfortranarray(self.matrices[0])
        self._stage_rounds = [bool(rounded.any()) for rounded in rounded_sums]
        self._inexact_inputs = np.flatnonzero(~self.is_exact[network.input_signals])
        slots = schedule.slot_of[signals]
        is_run = len(slots) and (np.diff(slots) == 1).all()
        self.found = slice(int(slots[0]), int(slots[-1]) + 1) if is_run else slots
        """The slots of the chosen signals."""
        scales = (form.scales[signal] if self.is_exact[signal] else 1 for signal in signals)
        self.scaled = [(index, scale) for index, scale in enumerate(scales) if scale != 1]
        """Each chosen signal whose slot holds a multiple of its value, and that multiple."""
        self.gives_exact = bool(self.is_exact[signals].all())
        """Whether the chosen signals are exact on the rows that are not in doubt."""
        self.rounds = any(self._stage_rounds) or bool(len(self._inexact_inputs))
        self.bounds = None
        self.is_checked = [False] * len(schedule.stages)
        """For each stage, whether some sum has a margin."""
        if self.rounds:
            self.bounds = ErrorBounds(schedule, signals, self.matrices, rounded_sums, self.is_exact, dtype)
            self.is_checked = [bool(self.bounds.margin_parts[stage.writes].any()) for stage in schedule.stages]

    @cached_property
    def _start(self) -> Float32Start | None:
        if self.dtype is np.float32 or len(self._inexact_inputs):
            return None
        exact_stages = [*self._stage_rounds, True].index(True)
        start = Float32Start(self.schedule, self.matrices[:exact_stages])
        return start if start.steps else None

    def is_mostly_float32(self, rows: Rows) -> bool:
        """Whether float32 is exact for nearly all the products, to judge by the first few rows."""
        if self._start is None:
            return False
        inputs = rows.values[:_SAMPLE_ROWS]
        done = self._start.run(inputs, self.schedule.buffer(1, len(inputs), self.dtype))
        sizes = [matrix.size for matrix in self.matrices]
        return sum(sizes[done:]) < 0.1 * sum(sizes)

    def _matrix(self, stage: Stage, rounded: Array) -> Array:
        network = self.schedule.network
        form = network.integers
        weights, biases = form.weights[stage.weights], form.biases[stage.units]
        if rounded.any():
            # An inexact slot holds a value, not its integer, so its scale moves into the weights that read it.
            sources = network.units.sources[stage.weights]
            weights, inexact = weights.astype(object), np.flatnonzero(~self.is_exact[sources])
            weights[inexact] *= np.array([form.scales[source] for source in sources[inexact].tolist()], dtype=object)
            if stage.activation.is_threshold:
                divisors = np.maximum(abs(biases.astype(object)), 1)
                np.maximum.at(divisors, stage.cells[0], abs(weights))
            else:
                divisors = np.array([form.scales[unit + network.first_unit] for unit in stage.units], dtype=object)
            divisors[~rounded] = 1
            weights, biases = quotients(weights, divisors[stage.cells[0]]), quotients(biases, divisors)
        with np.errstate(over="ignore"):
            return stage.matrix(weights, biases, self.dtype)

    @np.errstate()  # On leaving, this also restores the buffer size.
    def run(self, rows: Rows, out: Array, running_bound: bool = False) -> Array:
        """Fill `out` as `Layered.values` does. Gives the indices of the rows that are in doubt."""
        np.setbufsize(_UFUNC_BUFFER)
        total, in_doubt = len(rows.values), [np.zeros(0, dtype=np.intp)]
        for chunk, slots in self.schedule.chunks(total, self.dtype, np.float32 if self._start else None):
            flags = self.run_chunk(rows.take(chunk), slots, out[:, chunk], running_bound)
            if flags:
                in_doubt.append(chunk.start + np.flatnonzero(np.logical_or.reduce(flags)))
                if not running_bound and len(in_doubt[-1]) > _MOST_IN_DOUBT * (chunk.stop - chunk.start):
                    in_doubt.append(np.arange(chunk.stop, total))
                    break
        return np.concatenate(in_doubt)

    def run_chunk(self, rows: Rows, slots: Array, out: Array, running_bound: bool) -> list[Array]:
        """Gives a flag on each row for each cause of doubt."""
        (inputs, largest), bounds = self._float_inputs(rows), self.bounds
        if bounds and not largest < bounds.input_limit:
            return [np.ones(len(inputs), dtype=bool)]
        flags: list[Any] = []
        done = self._start.run(inputs, slots) if self._start and not running_bound else 0
        if not self.matrices:
            slots[:, self.schedule.input_slots] = tiled(inputs, slots)
        fixed = bounds.margins(largest) if bounds and not running_bound else None
        spreads = bounds.input_spreads(inputs, slots) if bounds and running_bound else None
        for index, stage in enumerate(self.schedule.stages[done:], done):
            sums, is_checked = slots[:, stage.writes], self.is_checked[index]
            if index:
                stage.multiply(self.matrices[index], slots, sums)
            else:
                self.schedule.first_sums(self.matrices[0], inputs, slots)
            if bounds and spreads is not None:
                margins = bounds.running_margins(index, sums, spreads, is_checked)
            else:
                margins = fixed[stage.writes] if fixed is not None and is_checked else None
            if margins is not None:
                flags.append((abs(sums) < margins).any(axis=1))
            activate(stage.activation, sums, are_whole=not self._stage_rounds[index])
        found = slots[:, self.found]
        tiled(out.T, slots)[:] = found.astype(np.int64) if out.dtype == object else found
        if out.dtype.kind == "f":
            self.divide_by_scales(out)
        return flags

    def _float_inputs(self, rows: Rows) -> tuple[Array, float]:
        """The inputs as the slots hold them, and the largest inexact one."""
        network, inexact, inputs = self.schedule.network, self._inexact_inputs, rows.values
        if not len(inexact):
            return inputs, 0.0
        scales = network.integers.scales[network.input_signals.start : network.first_unit]
        if rows.real_unit != 1 or inputs.dtype == object or max(scales) > 1:
            whole, real_unit = rows.whole()
            inputs = Scaled(whole, real_unit).floats()
            for column, signal in enumerate(network.input_signals):
                if self.is_exact[signal]:
                    inputs[:, column] = whole[:, column].astype(object) // real_unit
                elif scales[column] > 1:
                    inputs[:, column] = Scaled(whole[:, column], real_unit * scales[column]).floats()
        rounded = inputs if len(inexact) == inputs.shape[1] else inputs[:, inexact]
        return inputs, max(float(rounded.max()), -float(rounded.min()))

    def divide_by_scales(self, out: Array) -> None:
        """From the integer in an exact slot to the signal's value. `out` has the shape (signals, rows)."""
        for index, scale in self.scaled:
            out[index] = out[index] / scale if scale < 2**53 else quotients(out[index].astype(np.int64), scale)
