"""One row at a time in Python integers, since a single numpy call costs more than a small network does.

All the sums of a stage lie side by side in one integer, offset so that each one's top bit says whether it fires.
Signals travel eight to a *word*, and a table gives what each word adds to a stage. A loop over the stages would
double the time, so they are strung together as one function. Its text holds only names made here, and nothing from
the spec.
"""

import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from perceptron_spec.engines.layered.stages import Schedule, Stage
from perceptron_spec.model.exact import Array
from perceptron_spec.model.integer_form import CAPPED_SIZE
from perceptron_spec.model.ports import BINARY, BIPOLAR
from perceptron_spec.model.units import ONE

RowFunction = Callable[[Sequence[Any]], Array | None]
"""Gives None unless the row is plainly in the domain, so that the general path can say what is wrong."""

_GROUP = 8
_MOST_PACKED_BYTES = 2**20
"""The tables come to hold 32 times this at the most."""
_MOST_REMEMBERED = 1024
_MOST_TABLES = 2000
_MOST_IN_AN_INTEGER = 4


class _TooLarge(Exception):
    pass


class _Arrays(dict[int, Array]):
    """The outputs, from the integer whose bytes they are."""

    def __init__(self, width: int) -> None:
        self._size = 8 * width

    def __missing__(self, packed: int) -> Array:
        array = np.frombuffer(packed.to_bytes(self._size, "little"), "<i8")
        if len(self) < _MOST_REMEMBERED:
            self[packed] = array
        return array


def row_function(schedule: Schedule) -> RowFunction | None:
    """None unless the network is threshold units on two-valued inputs, and of moderate size."""
    network, stages = schedule.network, schedule.stages
    if set(network.input_domains) not in ({BINARY}, {BIPOLAR}) or not all(s.activation.is_threshold for s in stages):
        return None
    writer = _FunctionWriter(schedule)
    sizes = (min(len(s.weights), schedule.slot_count) * len(s.units) * writer.field_bytes(s) for s in stages)
    is_sized = network.integers.magnitudes.max(initial=0) < CAPPED_SIZE
    if not is_sized or sum(sizes) + 8 * len(network.output_signals) ** 2 > _MOST_PACKED_BYTES:
        return None
    try:
        return writer.function()
    except _TooLarge:
        return None


class _FunctionWriter:
    def __init__(self, schedule: Schedule) -> None:
        self.network, self.stages = schedule.network, schedule.stages
        self.objects: dict[str, Any] = {}
        self.word_of: dict[int, str] = {}
        self.members: dict[str, list[tuple[int, int]]] = {}
        """Each word's signals, and the bit that each has there."""
        self.sizes: dict[str, int] = {}
        """Of the words that are bytes. As integers their few set bits would collide in a dict."""
        self.tables = 0
        self.input_words, self.unpack_inputs = self.words(self.network.input_signals, field=1, first_bit=0)
        self.unread = set(self.input_words)

    def field_bytes(self, stage: Stage) -> int:
        return (int(self.network.integers.magnitudes[stage.units].max()).bit_length() + 1) // 8 + 1

    def named(self, value: object) -> str:
        name = f"k{len(self.objects)}"
        self.objects[name] = value
        return name

    def words(self, signals: Sequence[int], field: int, first_bit: int) -> tuple[list[str], str]:
        """Name the words of signals that lie `field` bytes apart, and the function that cuts bytes into them."""
        names = [f"w{signal}" for signal in signals[::_GROUP]]
        for index, signal in enumerate(signals):
            self.word_of[signal] = word = names[index // _GROUP]
            self.members.setdefault(word, []).append((signal, first_bit + index % _GROUP * 8 * field))
        self.sizes |= {word: field * len(self.members[word]) for word in names}
        return names, self.named(struct.Struct("".join(f"{self.sizes[word]}s" for word in names)).unpack)

    def total(self, constant: int, columns: dict[int, int], also_read: Sequence[str] = ()) -> str:
        """The expression for `constant` plus the columns of the signals that are on."""
        words = list(dict.fromkeys([*also_read, *(self.word_of[signal] for signal in columns)]))
        if not words:
            return self.named(constant)
        self.unread -= set(words)
        tables = (self.table(word, columns, constant if word == words[0] else 0) for word in words)
        terms = [f"{self.named(table)}[{word}]" for table, word in zip(tables, words, strict=True)]
        # Python's compiler recurses over a long chain of additions.
        return f"({' + '.join(terms)})" if len(terms) < 100 else f"sum(({', '.join(terms)}))"

    def table(self, word: str, columns: dict[int, int], constant: int) -> Mapping[Any, int]:
        """What each value of a word adds. A word of inputs with anything but bits in it is not there."""
        self.tables += 1
        if self.tables > _MOST_TABLES:
            raise _TooLarge
        table = {0: constant}
        for signal, bit in self.members[word]:
            column = columns.get(signal)
            table |= {key | 1 << bit: total + column if column else total for key, total in table.items()}
        size = self.sizes.get(word)
        return {key.to_bytes(size, "little"): total for key, total in table.items()} if size else table

    def stage_line(self, stage: Stage) -> str:
        network, form = self.network, self.network.integers
        field, signals = self.field_bytes(stage), (stage.units + network.first_unit).tolist()
        bits, top = 8 * field, 1 << (8 * field - 1)
        biases = sum((bias + top - 1) << bits * index for index, bias in enumerate(form.biases[stage.units].tolist()))
        columns: dict[int, int] = {}
        sources, weights = network.units.sources[stage.weights].tolist(), form.weights[stage.weights].tolist()
        for source, weight, index in zip(sources, weights, stage.cells[0].tolist(), strict=True):
            biases += weight * form.lows[source] << bits * index
            columns[source] = columns.get(source, 0) + (weight * (1 - form.lows[source]) << bits * index)
        top_bits = sum(top << bits * index for index in range(len(signals)))
        fired = f"{self.total(biases, columns)} & {self.named(top_bits)}"
        words, unpack = self.words(signals, field, bits - 1)
        if len(signals) <= _MOST_IN_AN_INTEGER:
            del self.sizes[words[0]]
            return f"{words[0]} = {fired}"
        return f"{', '.join(words)}, = {unpack}(({fired}).to_bytes({field * len(signals)}, 'little'))"

    def output_line(self) -> str:
        """The outputs too lie side by side, as the bytes of an int64 array. Looking up an input word checks it."""
        signals, all_off = self.network.output_signals, 0
        rises: dict[int, int] = {}
        for index, signal in enumerate(signals):
            off = self.network.integers.lows[signal] % 2**64
            all_off += off << 64 * index
            if signal > ONE:
                rises[signal] = rises.get(signal, 0) + (1 - off << 64 * index)
        return f"return {self.named(_Arrays(len(signals)))}[{self.total(all_off, rises, sorted(self.unread))}].copy()"

    def function(self) -> RowFunction:
        off = self.network.input_domains[0].members[0]
        coded = f"bytes(map({self.named({off: 0, 1: 1}.__getitem__)}, row))"
        body = ["try: flags = bytes(row)", f"except TypeError: flags = {coded}"] if off == 0 else [f"flags = {coded}"]
        body.append(f"{', '.join(self.input_words)}, = {self.unpack_inputs}(flags)")
        body += [*map(self.stage_line, self.stages), self.output_line()]
        refusals = self.named((TypeError, ValueError, LookupError, struct.error))
        lines = ["def run(row):", " try:", *(f"  {line}" for line in body), f" except {refusals}:", "  return None"]
        exec("\n".join(lines), self.objects)
        function: RowFunction = self.objects["run"]
        return function
