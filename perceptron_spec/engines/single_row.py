"""One row at a time in Python integers, since a single numpy call costs more than a small network does."""

from collections.abc import Callable, Sequence
from operator import getitem, itemgetter
from struct import Struct
from typing import Any, NamedTuple

import numpy as np

from perceptron_spec.engines.stages import Schedule, Stage
from perceptron_spec.model.exact import Array
from perceptron_spec.model.integer_form import CAPPED_SIZE
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import BINARY, BIPOLAR
from perceptron_spec.model.units import ONE

_GROUP = 8
_INT64 = np.dtype("<i8")
_MOST_PACKED_BYTES = 2**20
"""A table comes to hold 32 times this at the most."""


class _Sums(dict[int, int]):
    """For a word that holds up to eight signals: the sum of the columns of those that are on."""

    def __init__(self, columns: Sequence[tuple[int, int]]) -> None:
        self._columns = columns

    def __missing__(self, word: int) -> int:
        total = self[word] = sum(column for bit, column in self._columns if word >> bit & 1)
        return total


class _Level(NamedTuple):
    """All the sums of a stage lie side by side in one integer, offset so that each one's top bit says if it fires."""

    biases: int
    tables: list[_Sums]
    words_read: Callable[[list[int]], Sequence[int]]
    top_bits: int
    split: tuple[int, slice, Callable[[bytes], tuple[int, ...]]] | None
    """For more than eight units: the size in bytes, where the top bytes are, and what makes words of them."""


def suits(schedule: Schedule) -> bool:
    network = schedule.network
    if set(network.input_domains) not in ({BINARY}, {BIPOLAR}):
        return False
    is_sized = network.integers.magnitudes.max(initial=0) < CAPPED_SIZE
    if not is_sized or not all(stage.activation.is_threshold for stage in schedule.stages):
        return False
    sizes = (
        min(len(stage.weights), schedule.slot_count) * len(stage.units) * _field_bytes(network, stage)
        for stage in schedule.stages
    )
    return sum(sizes) + 8 * len(network.output_signals) ** 2 <= _MOST_PACKED_BYTES


def _field_bytes(network: Network, stage: Stage) -> int:
    return (int(network.integers.magnitudes[stage.units].max()).bit_length() + 1) // 8 + 1


class SingleRow:
    """For threshold units on two-valued inputs. Tables fill as rows come, with the same entries in any thread."""

    def __init__(self, schedule: Schedule) -> None:
        network = self._network = schedule.network
        self._width = len(network.input_names)
        self._codes = {network.input_domains[0].members[0]: 0, 1: 1}
        self._is_binary = 0 in self._codes
        self._padding = bytes(-self._width % _GROUP)
        self._word_count = 0
        self._places: dict[int, tuple[int, int]] = {}
        """Each signal's word, and its bit there."""
        self._place(network.input_signals, 8, 0)
        self._input_words = Struct(f"<{self._word_count}Q").unpack
        self._levels = [self._level(stage) for stage in schedule.stages]

        # The outputs too lie side by side, as the bytes of an int64 array.
        self._outputs_off, self._output_bytes = 0, 8 * len(network.output_signals)
        rises: dict[int, int] = {}
        for place, signal in enumerate(network.output_signals):
            off = network.integers.lows[signal] % 2**64
            self._outputs_off += off << 64 * place
            if signal > ONE:
                rises[signal] = rises.get(signal, 0) + (1 - off << 64 * place)
        self._output_tables, self._output_words = self._tables(rises)

    def _place(self, signals: Sequence[int], spacing: int, first_bit: int) -> None:
        for place, signal in enumerate(signals):
            self._places[signal] = self._word_count + place // _GROUP, first_bit + place % _GROUP * spacing
        self._word_count += -(-len(signals) // _GROUP)

    def _tables(self, columns: dict[int, int]) -> tuple[list[_Sums], Callable[[list[int]], Sequence[int]]]:
        by_word: dict[int, list[tuple[int, int]]] = {}
        for signal, column in columns.items():
            word, bit = self._places[signal]
            by_word.setdefault(word, []).append((bit, column))
        # Spare words make the getter give a tuple however few are read.
        return [_Sums(group) for group in by_word.values()], itemgetter(*by_word, *[0] * (2 - len(by_word)))

    def _level(self, stage: Stage) -> _Level:
        network, form = self._network, self._network.integers
        field, signals = _field_bytes(network, stage), (stage.units + network.first_unit).tolist()
        bits, top = 8 * field, 1 << (8 * field - 1)
        biases = sum((bias + top - 1) << bits * place for place, bias in enumerate(form.biases[stage.units].tolist()))
        columns: dict[int, int] = {}
        sources, weights = network.units.sources[stage.weights].tolist(), form.weights[stage.weights].tolist()
        for source, weight, place in zip(sources, weights, stage.cells[0].tolist(), strict=True):
            low = form.lows[source]
            biases += weight * low << bits * place
            columns[source] = columns.get(source, 0) + (weight * (1 - low) << bits * place)
        level = _Level(biases, *self._tables(columns), sum(top << bits * place for place in range(len(signals))), None)
        if len(signals) <= _GROUP:
            self._place(signals, bits, bits - 1)
            return level
        self._place(signals, 8, 7)
        words = -(-len(signals) // _GROUP)
        return level._replace(
            split=(field * _GROUP * words, slice(field - 1, None, field), Struct(f"<{words}Q").unpack)
        )

    def __call__(self, row: Sequence[Any]) -> Array | None:
        """None unless the row is plainly in the domain, so that the general path can say what is wrong."""
        try:
            flags = bytes(row) if self._is_binary and type(row[0]) is int else bytes(map(self._codes.__getitem__, row))
        except (TypeError, ValueError, LookupError):
            return None
        if len(flags) != self._width or flags.translate(None, b"\0\1"):
            return None
        words = [*self._input_words(flags + self._padding)]
        for biases, tables, words_read, top_bits, split in self._levels:
            fired = sum(map(getitem, tables, words_read(words)), biases) & top_bits
            if split is None:
                words.append(fired)
            else:
                size, top_bytes, as_words = split
                words += as_words(fired.to_bytes(size, "little")[top_bytes])
        outputs = sum(map(getitem, self._output_tables, self._output_words(words)), self._outputs_off)
        return np.frombuffer(bytearray(outputs.to_bytes(self._output_bytes, "little")), _INT64)
