"""One row at a time in Python integers, since a single numpy call costs more than a small network does.

All the sums of a stage lie side by side in one integer, offset so that each one's top bit says whether it fires.
Signals travel eight to a *word*, and a table gives what each word adds to a stage. A loop over the stages would
double the time, so they are strung together as one function. Its text holds only names made here, and nothing from
the spec.
"""

import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from perceptron_spec.engines.stages import Schedule, Stage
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
_NOT_A_BIT = 0xFEFE_FEFE_FEFE_FEFE


class _Sums(dict[int | bytes, int]):
    """For a word: a constant, plus the columns of the signals that are on. Any thread fills in the same entries."""

    def __init__(self, is_input: bool) -> None:
        self.is_input, self.constant = is_input, 0
        self.columns: list[tuple[int, int]] = []

    def __missing__(self, key: int | bytes) -> int:
        word = key if isinstance(key, int) else int.from_bytes(key, "little")
        if self.is_input and word & _NOT_A_BIT:
            raise KeyError(key)
        total = self[key] = self.constant + sum(column for bit, column in self.columns if word >> bit & 1)
        return total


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
    writer = _Writer(schedule)
    sizes = (min(len(s.weights), schedule.slot_count) * len(s.units) * writer.field_bytes(s) for s in stages)
    is_sized = network.integers.magnitudes.max(initial=0) < CAPPED_SIZE
    return (
        writer.function()
        if is_sized and sum(sizes) + 8 * len(network.output_signals) ** 2 <= _MOST_PACKED_BYTES
        else None
    )


class _Writer:
    def __init__(self, schedule: Schedule) -> None:
        self.network, self.stages = schedule.network, schedule.stages
        self.objects: dict[str, Any] = {}
        self.places: dict[int, tuple[str, int]] = {}
        """Each signal's word, and its bit there."""
        self.input_words = self.words(self.network.input_signals, spacing=8, first_bit=0)
        self.unread = set(self.input_words)

    def field_bytes(self, stage: Stage) -> int:
        return (int(self.network.integers.magnitudes[stage.units].max()).bit_length() + 1) // 8 + 1

    def named(self, value: object) -> str:
        name = f"k{len(self.objects)}"
        self.objects[name] = value
        return name

    def words(self, signals: Sequence[int], spacing: int, first_bit: int) -> list[str]:
        names = [f"w{signal}" for signal in signals[::_GROUP]]
        for place, signal in enumerate(signals):
            self.places[signal] = names[place // _GROUP], first_bit + place % _GROUP * spacing
        return names

    def total(self, constant: int, columns: dict[int, int], also_read: Sequence[str] = ()) -> str:
        """The expression for `constant` plus the columns of the signals that are on."""
        tables = {word: _Sums(is_input=True) for word in also_read}
        for signal, column in columns.items():
            word, bit = self.places[signal]
            tables.setdefault(word, _Sums(signal < self.network.first_unit)).columns.append((bit, column))
        if not tables:
            return self.named(constant)
        next(iter(tables.values())).constant = constant
        self.unread -= tables.keys()
        terms = [f"{self.named(table)}[{word}]" for word, table in tables.items()]
        # Python's compiler recurses over a long chain of additions.
        return f"({' + '.join(terms)})" if len(terms) < 100 else f"sum(({', '.join(terms)}))"

    def stage_line(self, stage: Stage) -> str:
        network, form = self.network, self.network.integers
        field, signals = self.field_bytes(stage), (stage.units + network.first_unit).tolist()
        bits, top = 8 * field, 1 << (8 * field - 1)
        biases = sum((bias + top - 1) << bits * place for place, bias in enumerate(form.biases[stage.units].tolist()))
        columns: dict[int, int] = {}
        sources, weights = network.units.sources[stage.weights].tolist(), form.weights[stage.weights].tolist()
        for source, weight, place in zip(sources, weights, stage.cells[0].tolist(), strict=True):
            biases += weight * form.lows[source] << bits * place
            columns[source] = columns.get(source, 0) + (weight * (1 - form.lows[source]) << bits * place)
        top_bits = sum(top << bits * place for place in range(len(signals)))
        fired = f"{self.total(biases, columns)} & {self.named(top_bits)}"
        if len(signals) <= _GROUP:
            return f"{self.words(signals, bits, bits - 1)[0]} = {fired}"
        words = self.words(signals, spacing=8, first_bit=7)
        flags = f"({fired}).to_bytes({field * _GROUP * len(words)}, 'little')"
        flags += f"[{self.named(slice(field - 1, None, field))}]" if field > 1 else ""
        return f"{', '.join(words)} = {self.named(struct.Struct(f'<{len(words)}Q').unpack)}({flags})"

    def output_line(self) -> str:
        """The outputs too lie side by side, as the bytes of an int64 array. Looking up an input word checks it."""
        signals, all_off = self.network.output_signals, 0
        rises: dict[int, int] = {}
        for place, signal in enumerate(signals):
            off = self.network.integers.lows[signal] % 2**64
            all_off += off << 64 * place
            if signal > ONE:
                rises[signal] = rises.get(signal, 0) + (1 - off << 64 * place)
        return f"return {self.named(_Arrays(len(signals)))}[{self.total(all_off, rises, sorted(self.unread))}].copy()"

    def function(self) -> RowFunction:
        off = self.network.input_domains[0].members[0]
        whole, rest = divmod(len(self.network.input_names), _GROUP)
        unpack = struct.Struct(f"<{whole}Q" + f"{rest}s" * (rest > 0)).unpack
        flags = f"bytes(map({self.named({off: 0, 1: 1}.__getitem__)}, row))"
        flags = f"bytes(row) if type(row[0]) is int else {flags}" if off == 0 else flags
        body = [f"{', '.join(self.input_words)}, = {self.named(unpack)}({flags})"]
        body += [*map(self.stage_line, self.stages), self.output_line()]
        refusals = self.named((TypeError, ValueError, LookupError, struct.error))
        lines = ["def run(row):", " try:", *(f"  {line}" for line in body), f" except {refusals}:", "  return None"]
        exec("\n".join(lines), self.objects)
        function: RowFunction = self.objects["run"]
        return function
