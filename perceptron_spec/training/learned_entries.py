"""The entries with `weights: learn`, and the document with the learned numbers written in."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, cast

from perceptron_spec.base import limits
from perceptron_spec.base.numbers import Number
from perceptron_spec.expr.loops import Steps
from perceptron_spec.expr.parse import parse_clauses
from perceptron_spec.expr.values import Value, output_of
from perceptron_spec.loader.dump import to_data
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


class LearnedEntries:
    def __init__(self, definition: Definition) -> None:
        self._definition, self._network = definition, definition.network
        self._copies = dict(self._read_copies())
        self.learns_bias: dict[int, bool] = {
            signal: part.learns == "weights and bias" or ONE in self._signals(sources)
            for copies in self._copies.values()
            for part, sources in copies
            for signal in self._network.part_signals(part)
        }
        """For each unit that learns. A weight on the constant 1 is a bias by another name."""
        self._data = to_data(definition)
        if len(self._data.get("truth_table", "")) > limits.YAML_BYTES:
            subject, remedy = "this table, which the trained spec must hold,", "train on fewer rows, or fewer digits"
            raise limits.too_large(subject, limits.YAML_BYTES // 2**20, "MB", remedy).at(definition.claims.location)

    def _signals(self, numbers: list[int]) -> list[int]:
        return cast(list[int], self._network.names.signal_of[numbers].tolist())

    def _read_copies(self) -> Iterator[tuple[str, list[_EntryCopy]]]:
        parts = (part for part in self._network.names.parts if part.learns)
        fields = Fields(Steps(), [])
        fields.names.update({**self._network.names.scope, **self._definition.claims.params})
        for key, entry in self._definition.document.entries("units"):
            if isinstance(entry, Entries) and entry.text("weights") == "learn":
                passes = fields.binder.loop(parse_clauses(entry.text("for"))) if "for" in entry.values else [None]
                yield key.text, [_EntryCopy(next(parts), fields.signals(entry.values["from"])) for _ in passes]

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
                numbers = self._numbers(copy, "threshold" in entry, learned)
                if "for" in entry:
                    wiring: dict[str, Any] = {"from": ", ".join(references[number] for number in copy.sources) or []}
                    units[copy.part.name] = _with_numbers(entry | wiring, numbers, "for", "bias", "threshold")
                else:
                    units[key] = _with_numbers(entry, numbers)
        return self._data | {"units": units}

    def _numbers(self, copy: _EntryCopy, as_threshold: bool, learned: Mapping[int, Unit]) -> dict[str, Any]:
        sources = self._signals(copy.sources)
        rows, biases = [], []
        for signal in self._network.part_signals(copy.part):
            stand_in = self._network.unit(signal)
            # A unit that no claim depends on is not learned, and gets zeros.
            unit = learned.get(signal) or Unit(
                [], [], 0 if self.learns_bias[signal] else stand_in.bias, stand_in.activation
            )
            weights: dict[int, Number] = dict(zip(unit.sources, unit.weights, strict=True))
            bias = unit.bias
            if copy.part.learns == "weights":
                # The loader folded a stand-in weight of 1 into the written bias for each constant 1.
                bias = stand_in.bias - sources.count(ONE)
                weights[ONE] = unit.bias - bias
            rows.append([weights.pop(source, 0) for source in sources])
            biases.append(-bias if as_threshold else bias)
        bias_key = "threshold" if as_threshold else "bias"
        if copy.part.kind == "layer":
            return {"weights_by_unit": rows, bias_key: biases}
        return {"weights": rows[0], bias_key: biases[0]}


def _with_numbers(entry: Mapping[str, Any], numbers: Mapping[str, Any], *dropped: str) -> dict[str, Any]:
    """The entry with `numbers` where `weights: learn` stood. A bias that stays is left as it was written."""
    written: dict[str, Any] = {}
    for key, value in entry.items():
        if key == "weights":
            written |= numbers
        elif key != "size" and key not in dropped:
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
