"""The entries that learn, and the document with the learned numbers written in."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, cast

from perceptron_spec.base import limits
from perceptron_spec.base.numbers import Number
from perceptron_spec.expr.values import Value, output_of
from perceptron_spec.loader.dump import to_data
from perceptron_spec.loader.entry_copies import entry_copies
from perceptron_spec.loader.fields import Fields
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.document import Entries
from perceptron_spec.model.names import Bus, Wire
from perceptron_spec.model.network import Part
from perceptron_spec.model.units import ONE, ZERO, Unit


class _EntryCopy(NamedTuple):
    part: Part
    sources: list[int]
    """Written numbers, as `from` lists them: unlike the network's, they may repeat or be constants."""
    named: dict[str, int]
    """Where the weights are written by source, how many of them each key has."""


class LearnedEntries:
    """Those with `weights: learn` or, where none has, every unit and layer of the spec's own."""

    def __init__(self, definition: Definition) -> None:
        self._definition, self._network = definition, definition.network
        self._copies = self._read_copies()
        self.learns_bias: dict[int, bool] = {
            signal: part.learns != "weights" or ONE in self._signals(sources)
            for copies in self._copies.values()
            for part, sources, _ in copies
            for signal in self._network.part_signals(part)
        }
        """For each unit that learns. A weight on the constant 1 is a bias by another name."""

    @cached_property
    def _data(self) -> dict[str, Any]:
        return to_data(self._definition)

    def require_room(self) -> None:
        if len(self._data.get("truth_table", "")) > limits.YAML_BYTES:
            subject, remedy = "this table, which the trained spec must hold,", "train on fewer rows, or fewer digits"
            raise limits.too_large(subject, limits.YAML_BYTES // 2**20, "MB", remedy).at(
                self._definition.claims.location
            )

    def _signals(self, numbers: list[int]) -> list[int]:
        return cast(list[int], self._network.names.signal_of[numbers].tolist())

    def _read_copies(self) -> dict[str, list[_EntryCopy]]:
        marked = [part for part in self._network.names.parts if part.learns]
        parts = iter(marked or (part for part in self._network.names.parts if part.kind in ("unit", "layer")))

        def learns(entry: Entries) -> bool:
            return entry.text("weights") == "learn" if marked else entry.values.keys().isdisjoint(("use", "argmax"))

        return entry_copies(self._definition, learns, lambda entry, fields: _read_copy(next(parts), entry, fields))

    def document(self, learned: Mapping[int, Unit]) -> dict[str, Any]:
        """The spec with these units written in. Each copy of a repeated entry becomes an entry of its own."""
        references = {ZERO: "0", ONE: "1"}
        for name, value in self._network.names.scope.items():
            references.update(_references(name, value))
        units = {}
        for key, entry in self._data["units"].items():
            if not self._copies.get(key):
                # A loop that makes no copy still declares its name.
                units[key] = _with_numbers(entry, {"weights": 0}) if key in self._copies else entry
            for copy in self._copies.get(key, ()):
                numbers = self._numbers(copy, entry, learned)
                if "for" in entry:
                    wiring: dict[str, Any] = {"from": ", ".join(references[number] for number in copy.sources) or []}
                    units[copy.part.name] = _with_numbers(entry | wiring, numbers, "for", "bias", "threshold")
                else:
                    rewritten = () if copy.part.learns else ("bias", "threshold")
                    units[key] = _with_numbers(entry, _by_source(numbers, copy.named), *rewritten)
        return self._data | {"units": units}

    def _numbers(self, copy: _EntryCopy, entry: Mapping[str, Any], learned: Mapping[int, Unit]) -> dict[str, Any]:
        sources, as_threshold = self._signals(copy.sources), copy.part.has_threshold
        is_bias_a_weight = not copy.part.learns and ONE in sources and not {"bias", "threshold"} & entry.keys()
        rows, biases = [], []
        for signal in self._network.part_signals(copy.part):
            stand_in = self._network.unit(signal)
            # A unit that no claim depends on is not learned. It keeps its written weights, or gets zeros.
            zeros = Unit([], [], 0 if self.learns_bias[signal] else stand_in.bias, stand_in.activation)
            unit = learned.get(signal) or (zeros if copy.part.learns else stand_in)
            weights: dict[int, Number] = dict(zip(unit.sources, unit.weights, strict=True))
            bias = unit.bias
            if copy.part.learns == "weights":
                # The loader folded a stand-in weight of 1 into the written bias for each constant 1.
                bias = stand_in.bias - sources.count(ONE)
                weights[ONE] = unit.bias - bias
            elif is_bias_a_weight:
                weights[ONE] = bias
            rows.append([weights.pop(source, 0) for source in sources])
            biases.append(-bias if as_threshold else bias)
        numbers: dict[str, Any] = {"weights": rows[0]}
        if copy.part.matrix_key == "weights_by_input":
            numbers = {"weights_by_input": list(map(list, zip(*rows, strict=True)))}
        elif copy.part.kind == "layer":
            numbers = {"weights_by_unit": rows}
        if not is_bias_a_weight:
            numbers["threshold" if as_threshold else "bias"] = biases if copy.part.kind == "layer" else biases[0]
        return numbers


def _read_copy(part: Part, entry: Entries, fields: Fields) -> _EntryCopy:
    if "from" in entry.values:
        return _EntryCopy(part, fields.signals(entry.values["from"]), {})
    named = {key.text: fields.signals(key) for key, _ in entry.entries("weights")}
    sources = [source for each in named.values() for source in each]
    return _EntryCopy(part, sources, {key: len(each) for key, each in named.items()})


def _by_source(numbers: dict[str, Any], named: Mapping[str, int]) -> dict[str, Any]:
    if not named:
        return numbers
    weights = iter(numbers["weights"])
    by_key = {key: next(weights) if count == 1 else list(islice(weights, count)) for key, count in named.items()}
    return numbers | {"weights": by_key}


def _with_numbers(entry: Mapping[str, Any], numbers: Mapping[str, Any], *dropped: str) -> dict[str, Any]:
    """The entry with `numbers` where its weights stood. A bias that stays is left as it was written."""
    written: dict[str, Any] = {}
    for key, value in entry.items():
        if key.startswith("weights"):
            written |= numbers
        elif key not in ("size", "sources_by_unit", *dropped):
            written[key] = value
    return written | {key: entry[key] for key in ("bias", "threshold") if key in entry and key not in dropped}


def _references(name: str, value: Value) -> Iterator[tuple[int, str]]:
    """The written number of each signal under a name, with the text that refers to it."""
    if isinstance(value, Wire):
        yield value.number, name
    elif isinstance(value, Bus):
        for index, item in enumerate(value.items, value.start):
            yield from _references(f"{name}[{index}]", item)
    else:
        for port in value.used.output_layout:
            yield from _references(f"{name}.{port.name}", output_of(value, port.name, name))
