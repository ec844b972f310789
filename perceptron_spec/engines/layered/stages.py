"""The order of work for the layered evaluator: which units are computed together, and where each value is kept."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, assert_never

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.exact import Array
from perceptron_spec.model.network import Network
from perceptron_spec.model.units import FIRST_INPUT, ONE, ZERO

_ONE_THREAD_PRODUCT = 2**19 - 1
"""OpenBLAS keeps a product of this many multiplications on the calling thread. Its own threads would fight ours, and
on a busy machine they wait for each other thirty times as long as they work, so larger matrices go in blocks."""
_DENSE_ADVANTAGE = 24
"""How many times more weights BLAS multiplies than a gather does, in the same time."""
_ALWAYS_DENSE = 512
_TILE_BYTES, _VECTOR_BYTES, _CACHE_LINE_BYTES = 36 * 1024, 256, 64
_CHUNK_BYTES, _MOST_CHUNK_BYTES = 2**23, 2**25
"""Past the second-level cache on purpose: with smaller chunks, threads lose more than that to the interpreter lock."""
_ROW_MAJOR_INPUTS = range(48, 2000)
"""For this many inputs, BLAS reads rows as they lie sooner than numpy transposes them."""
_ROW_MAJOR_UNITS, _ROW_MAJOR_ROWS = 32, 32


class Stage(NamedTuple):
    """Units of one level and one kind of activation. Their matrix has a row each, and a column for the bias."""

    units: Array
    activation: Activation
    reads: slice | Array
    """The slots that the columns multiply: the same for every unit, or in a sparse stage a row of slots for each."""
    writes: slice
    shape: tuple[int, int]
    weights: Array
    """The index of each weight in the network's table, which goes in the matrix at `cells`."""
    cells: tuple[Array, Array]
    bias_column: int

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.reads, np.ndarray) and self.reads.ndim == 2

    def matrix(self, weights: Array, biases: Array, dtype: type) -> Array:
        matrix: Array = np.zeros(self.shape, dtype=dtype)
        matrix[self.cells] = weights
        matrix[:, self.bias_column] = biases
        return matrix

    def multiply(self, matrix: Array, slots: Array, out: Array) -> None:
        """`slots` and `out` have the shape (tiles, slots, rows)."""
        if self.is_sparse:
            np.einsum("uk,tukr->tur", matrix, slots[:, self.reads], out=out)
            return
        sources, (units, columns) = slots[:, self.reads], self.shape
        tiles, _, rows = slots.shape
        block = max(_ONE_THREAD_PRODUCT // (columns * rows), 1)
        block -= block % 8 if block > 8 else 0
        whole = units - units % block if block < units else 0
        if whole:
            blocks = out[:, :whole].reshape(tiles, -1, block, rows)
            np.matmul(matrix[:whole].reshape(-1, block, columns), sources[:, None], out=blocks)
        if whole < units:
            np.matmul(matrix[whole:], sources, out=out[:, whole:])


class Schedule:
    """Each signal has a *slot* in one buffer, which is cut into *tiles* of as many rows as suit the cache.

    Slot 0 holds zero and the inputs follow. After them, and after each stage, is a slot that holds one, so a layer
    that reads the one before it takes its bias in the same product, with nothing copied.
    """

    def __init__(self, network: Network, signals: Sequence[int]) -> None:
        self.network, self._signals = network, signals
        inputs = len(network.input_names)
        self.input_slots = slice(1, 1 + inputs)
        self.slot_of = np.zeros(network.signal_count, dtype=np.intp)
        self.slot_of[FIRST_INPUT : network.first_unit] = np.arange(1, 1 + inputs)
        self.slot_of[[ZERO, ONE]] = 0, 1 + inputs
        self.one_slots = [1 + inputs]
        self.stages: list[Stage] = []
        for units, activation in groups(network, signals):
            check_deadline()
            self._add(units, activation)
        self.slot_count = self.one_slots[-1] + 1
        self._widest = max((stage.shape[1] for stage in self.stages if not stage.is_sparse), default=1)

    @cached_property
    def first_needed(self) -> list[int]:
        """For each number of stages done, the lowest slot that a later stage reads or that is given out."""
        firsts = [each.reads.start if isinstance(each.reads, slice) else int(each.reads.min()) for each in self.stages]
        firsts.append(int(self.slot_of[list(self._signals)].min(initial=self.slot_count)))
        return list(accumulate(reversed(firsts), min))[::-1]

    @cached_property
    def reads_row_major(self) -> bool:
        """Whether the first stage can read the inputs where nothing else does. Its matrix should be column-major."""
        stop = self.input_slots.stop
        if stop - 1 not in _ROW_MAJOR_INPUTS or not self.stages or self.first_needed[1] < stop:
            return False
        return isinstance(reads := self.stages[0].reads, slice) and reads == slice(1, stop + 1)

    def first_sums(self, matrix: Array, inputs: Array, slots: Array) -> None:
        """From inputs of shape (rows, inputs), fill in the first stage's sums and any input that is needed again."""
        (tiles, _, rows), (units, columns) = slots.shape, matrix.shape
        out = slots[:, self.stages[0].writes]
        if not (self.reads_row_major and inputs.flags.c_contiguous and rows % _ROW_MAJOR_ROWS == 0):
            slots[:, self.input_slots] = tiled(inputs, slots)
            self.stages[0].multiply(matrix, slots, out)
            return
        sources: Array = np.empty((len(inputs), columns), dtype=slots.dtype)
        sources[:, :-1], sources[:, -1] = inputs, 1
        most_rows = _ONE_THREAD_PRODUCT // (columns * min(units, _ROW_MAJOR_UNITS))
        block = math.gcd(rows, 1 << most_rows.bit_length() - 1)
        sources = sources.reshape(tiles, -1, block, columns).swapaxes(2, 3)
        blocks = out.reshape(tiles, units, -1, block).swapaxes(1, 2)
        for start in range(0, units, _ROW_MAJOR_UNITS):
            some = slice(start, start + _ROW_MAJOR_UNITS)
            np.matmul(matrix[some], sources, out=blocks[:, :, some])

    def tile_rows(self, dtype: type) -> int:
        """BLAS goes over a tile's sources again for every few units, so they should fit the first-level cache."""
        tile_bytes = max(_TILE_BYTES // self._widest // _VECTOR_BYTES, 1) * _VECTOR_BYTES
        return tile_bytes // np.dtype(dtype).itemsize

    def buffer(self, tiles: int, rows: int, dtype: type) -> Array:
        """With shape (tiles, slots, rows), and only the zeros and ones filled in."""
        size = tiles * self.slot_count * rows * np.dtype(dtype).itemsize
        memory = np.empty(size + _CACHE_LINE_BYTES, dtype=np.uint8)
        aligned = memory[-memory.ctypes.data % _CACHE_LINE_BYTES :][:size]
        buffer: Array = aligned.view(dtype).reshape(tiles, self.slot_count, rows)
        buffer[:, 0], buffer[:, self.one_slots] = 0, 1
        return buffer

    def chunks(self, total: int, dtype: type, tiled_for: type | None = None) -> Iterator[tuple[slice, Array]]:
        """Runs of rows, each with the one buffer cut to its size."""
        row_bytes = self.slot_count * np.dtype(dtype).itemsize
        tile_rows = max(min(self.tile_rows(tiled_for or dtype), total, _MOST_CHUNK_BYTES // row_bytes), 1)
        chunk_bytes = min(max(_CHUNK_BYTES, 2**17 * len(self.stages)), _MOST_CHUNK_BYTES)
        tiles = max(min(chunk_bytes // (row_bytes * tile_rows), total // tile_rows), 1)
        buffer, start = self.buffer(tiles, tile_rows, dtype), 0
        while start < total:
            check_deadline()
            slots = buffer[: max((total - start) // tile_rows, 1), :, : total - start]
            stop = start + slots.shape[0] * slots.shape[2]
            yield slice(start, stop), slots
            start = stop

    def _add(self, units: Array, activation: Activation, sparse: bool = False) -> None:
        table = self.network.units
        fan_ins = table.starts[units + 1] - table.starts[units]
        weights = table.weight_indices(units)
        slots = self.slot_of[table.sources[weights]]
        rows = np.repeat(np.arange(len(units)), fan_ins)
        reads: slice | Array
        if sparse:
            bias_column = int(fan_ins.max())
            columns = weights - table.starts[units][rows]
            reads = np.full((len(units), bias_column + 1), self.one_slots[0])
            reads[rows, columns] = slots
        else:
            ordered = np.sort(slots)
            distinct = ordered[np.diff(ordered, prepend=-1) > 0]
            if len(units) * len(distinct) > _DENSE_ADVANTAGE * len(weights) + _ALWAYS_DENSE:
                buckets = np.frexp(fan_ins)[1]
                for bucket in sorted(set(buckets.tolist())):
                    self._add(units[buckets == bucket], activation, sparse=True)
                return
            first, last = (int(distinct[0]), int(distinct[-1])) if len(distinct) else (self.one_slots[0],) * 2
            last = self.one_slots[bisect_left(self.one_slots, last)]
            if last - first <= 1.5 * len(distinct):
                reads, columns, bias_column = slice(first, last + 1), slots - first, last - first
            else:
                reads, columns, bias_column = np.append(distinct, last), np.searchsorted(distinct, slots), len(distinct)
        writes = slice(self.one_slots[-1] + 1, self.one_slots[-1] + 1 + len(units))
        self.slot_of[units + self.network.first_unit] = np.arange(writes.start, writes.stop)
        self.one_slots.append(writes.stop)
        shape = len(units), bias_column + 1
        self.stages.append(Stage(units, activation, reads, writes, shape, weights, (rows, columns), bias_column))

    @property
    def cost(self) -> float:
        """Roughly the nanoseconds that one row takes in float32."""
        products = sum(stage.shape[0] * stage.shape[1] * (0.6 if stage.is_sparse else 0.012) for stage in self.stages)
        gathers = sum(stage.shape[1] for stage in self.stages if not isinstance(stage.reads, slice))
        return products + 0.15 * (self.slot_count + gathers)


def tiled(rows: Array, slots: Array) -> Array:
    """A view of shape (rows, columns) as the buffer lies: (tiles, columns, rows)."""
    return rows.reshape(slots.shape[0], slots.shape[2], rows.shape[1]).transpose(0, 2, 1)


def groups(network: Network, signals: Sequence[int]) -> Iterator[tuple[Array, Activation]]:
    """The units that the signals need, by level and activation."""
    needed = np.array(network.cone(signals), dtype=np.intp)
    needed = needed[needed >= network.first_unit]
    keys = network.levels[needed] * len(Activation) + network.units.activations[needed - network.first_unit]
    order = np.argsort(keys, kind="stable")
    bounds = [*np.flatnonzero(np.diff(keys[order], prepend=-1)).tolist(), len(order)]
    for start, stop in pairwise(bounds):
        yield needed[order[start:stop]] - network.first_unit, Activation(keys[order[start]] % len(Activation))


def activate(activation: Activation, sums: Array, are_whole: bool) -> None:
    """In place, on sums of shape (tiles, units, rows)."""
    for call in activation_calls(activation, sums, sums.shape[1:], are_whole):
        call()


def activation_calls(
    activation: Activation, sums: Array, tile: tuple[int, ...], are_whole: bool
) -> list[Callable[[], Any]]:
    """A threshold fires above 0: the integer form sees to an exact tie, and a rounded one is in doubt."""
    zero, one = _filled(0, (), sums.dtype), _filled(1, (), sums.dtype)
    match activation:
        case Activation.IDENTITY:
            return []
        case Activation.RELU:
            # numpy is twice as quick against a tile of zeros as against one.
            return [partial(np.maximum, sums, _filled(0, tile, sums.dtype), out=sums)]
        case Activation.STEP | Activation.STEP_GE | Activation.SIGN:
            step = partial(sums.clip, zero, one, sums) if are_whole else partial(np.greater, sums, zero, sums)
            if activation is not Activation.SIGN:
                return [step]
            return [step, partial(np.add, sums, sums, sums), partial(np.subtract, sums, one, sums)]
        case _:
            assert_never(activation)


@lru_cache(maxsize=32)
def _filled(value: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    return np.full(shape, value, dtype)
