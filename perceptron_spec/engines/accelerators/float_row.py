"""One row through the float64 layers, as a prepared list of numpy calls on a buffer that is kept between rows."""

import math
import struct
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from perceptron_spec.engines.layered.floats import FloatLayers
from perceptron_spec.engines.layered.stages import activation_calls
from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.exact import Array, rounded_to
from perceptron_spec.model.ports import Domain

_INTEGERS = frozenset([bool, int, np.bool_, *(np.dtype(code).type for code in np.typecodes["AllInteger"])])
_NUMBERS = _INTEGERS | {float, np.float16, np.float32, np.float64}
_LARGEST_INPUT = 2**53 - 1
"""Up to this, no integer was rounded on its way into the buffer."""
_MOST_MEMBERS = 2**16
_MOST_DIRECT_WEIGHTS = 2**18
"""Past this, BLAS would start threads of its own."""


class _Segment(NamedTuple):
    """Calls to make, and then sums that must all clear a margin of `multiple * largest input + constant`."""

    calls: list[Callable[[], Any]]
    sums: Array | None = None
    multiple: float = 0
    constant: float = 0


class FloatRow:
    """Gives None unless the row is plainly in the domain and clear of every margin, and the general path takes over."""

    @classmethod
    def of(cls, floats: FloatLayers, dtype: type) -> "FloatRow | None":
        """`dtype` is that of a batch's outputs."""
        domains = set(floats.schedule.network.input_domains)
        is_plain = all(each.is_real or (each.scale == 1 and each.size <= _MOST_MEMBERS) for each in domains)
        return cls(floats, dtype) if is_plain and (dtype is np.float64 or floats.gives_exact) else None

    def __init__(self, floats: FloatLayers, dtype: type) -> None:
        self._floats, self._dtype = floats, np.dtype(np.float64 if dtype is np.float64 else np.int64)
        domains = floats.schedule.network.input_domains
        self._pack_into = struct.Struct(f"{len(domains)}d").pack_into
        self._input_limit = floats.bounds.input_limit if floats.bounds else math.inf
        ends = {domain: _float_ends(domain) for domain in set(domains)}
        self._lows, self._highs = np.array([ends[domain] for domain in domains]).T.copy()
        self._low, self._high = float(self._lows.max()), float(self._highs.min())
        self._members = [
            (np.flatnonzero([each == domain for each in domains]), frozenset(map(float, domain.members)))
            for domain in ends
            if not domain.is_real
        ]
        self._has_gaps = any(len(members) <= max(members) - min(members) for _, members in self._members)
        self._idle: list[tuple[Array, Array, list[_Segment]]] = []
        """Buffers that no thread is using."""

    def _prepared(self) -> tuple[Array, Array, list[_Segment]]:
        floats, schedule = self._floats, self._floats.schedule
        buffer = schedule.buffer(1, 1, np.float64)
        slots, segments = buffer[0, :, 0], []
        calls: list[Callable[[], Any]] = []
        for stage, matrix, is_checked in zip(schedule.stages, floats.matrices, floats.is_checked, strict=True):
            sums = slots[stage.writes]
            if isinstance(stage.reads, slice) and matrix.size <= _MOST_DIRECT_WEIGHTS:
                calls.append(partial(matrix.dot, slots[stage.reads], sums))
            else:
                calls.append(partial(stage.multiply, matrix, buffer, buffer[:, stage.writes]))
            if floats.bounds and is_checked:
                segments.append(_Segment(calls, sums, *floats.bounds.margin_parts[stage.writes].max(axis=0).tolist()))
                calls = []
            calls += activation_calls(stage.activation, sums, sums.shape, are_whole=False)
        return slots[schedule.input_slots], slots, [*segments, _Segment(calls)]

    def __call__(self, row: Any) -> Array | None:
        """`row` is a list, a tuple or an array with one axis."""
        try:
            inputs, slots, segments = prepared = self._idle.pop()
        except IndexError:
            inputs, slots, segments = prepared = self._prepared()
        try:
            if (largest := self._load(row, inputs)) is None:
                return None
            for calls, sums, multiple, constant in segments:
                for call in calls:
                    call()
                if sums is not None and not min(map(abs, sums.tolist())) >= multiple * largest + constant:
                    return self._with_running_bound(inputs, slots)
            outputs: Array = slots[self._floats.found].astype(self._dtype)
        finally:
            self._idle.append(prepared)
        if self._floats.scaled:
            self._floats.divide_by_scales(outputs[:, None])
        return outputs

    def _with_running_bound(self, inputs: Array, slots: Array) -> Array | None:
        out = np.empty((len(self._floats.signals), 1), self._dtype)
        flags = self._floats.run_chunk(Rows(inputs[None].copy()), slots[None, :, None], out, running_bound=True)
        return None if any(flags) else out[:, 0]

    def _load(self, row: Any, inputs: Any) -> float | None:
        """Fill in `inputs`, and give the largest magnitude among them."""
        is_array = type(row) is np.ndarray
        kinds = {row.dtype.type} if is_array else set(map(type, row))
        if len(row) != len(inputs) or not kinds <= _NUMBERS:
            return None
        if is_array:
            inputs[...] = row
        else:
            try:
                self._pack_into(inputs, 0, *row)
            except struct.error:
                return None
        # These find a NaN if there is one, and are several times quicker than `min` and `max` on so few values.
        least, greatest = inputs.item(inputs.argmin()), inputs.item(inputs.argmax())
        is_within = self._low <= least and greatest <= self._high
        if not is_within and np.count_nonzero((self._lows <= inputs) & (inputs <= self._highs)) < len(inputs):
            return None
        if self._members and (self._has_gaps or not kinds <= _INTEGERS):
            for columns, members in self._members:
                if not members.issuperset(inputs[columns].tolist()):
                    return None
        largest: float = greatest if greatest > -least else -least
        return largest if largest < self._input_limit else None


def _float_ends(domain: Domain) -> tuple[float, float]:
    """Every float from the one to the other lies within the domain's ends."""
    low, high = domain.interval
    low = -_LARGEST_INPUT if low is None else max(low, -_LARGEST_INPUT)
    high = _LARGEST_INPUT if high is None else min(high, _LARGEST_INPUT)
    first, last = rounded_to(float, low), rounded_to(float, high)
    return (
        first if first >= low else math.nextafter(first, math.inf),
        last if last <= high else math.nextafter(last, -math.inf),
    )
