"""The weights of a small spec, unit by unit, and the spec with other numbers in their place."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from perceptron_spec.base.numbers import Number
from perceptron_spec.expr.loops import Steps
from perceptron_spec.loader.dump import to_data
from perceptron_spec.loader.entry_copies import entry_copies
from perceptron_spec.loader.fields import Fields
from perceptron_spec.loader.interface import key_name, read_params
from perceptron_spec.loader.unit_entries import unit_entry
from perceptron_spec.model.claims import Claims
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.document import Entries
from perceptron_spec.model.network import Network, Part
from perceptron_spec.model.ports import element_names
from perceptron_spec.model.units import FIRST_INPUT, Unit

MOST_NUMBERS = 48
_MOST_UNITS_IN_ARGMAXES = 400

Numbers = tuple[Number, ...]
"""A unit's weights, and then its bias or threshold."""


class EditableUnit(NamedTuple):
    sources: list[str]
    numbers: Numbers
    bias_key: str
    """`bias` or `threshold`."""
    learns: bool

    def numbers_of(self, unit: Unit, network: Network) -> Numbers:
        """What stands for this unit of a network that has the same names."""
        weights = dict(zip(map(network.name, unit.sources), unit.weights, strict=True))
        return *(weights.get(name, 0) for name in self.sources), unit.bias if self.bias_key == "bias" else -unit.bias


def is_small(network: Network) -> bool:
    """Whether a page has room for a slider on each weight and bias."""
    if network.units.size > MOST_NUMBERS + _MOST_UNITS_IN_ARGMAXES:
        return False
    fan_ins = zip(network.unit_signals, network.units.fan_ins.tolist(), strict=True)
    return sum(fan_in + 1 for signal, fan_in in fan_ins if not network.is_inside_argmax(signal)) <= MOST_NUMBERS


class _Copy(NamedTuple):
    """An entry, or one copy of a repeated entry."""

    part: Part
    sources: list[int]
    used: "EditableSpec | None"


class EditableSpec:
    """Only an entry with a changed unit is written anew. If it is repeated, each copy becomes an entry of its own.

    A used spec is written in place, so that one copy can change and leave the others alone.
    """

    def __init__(self, definition: Definition, prefix: str = "") -> None:
        self._definition, self._network, self._prefix = definition, definition.network, prefix
        self._data = to_data(definition)
        self._copies = self._read_copies()
        self.units: dict[str, EditableUnit] = {}
        """By full name. One that is still to be learned has weights of 0."""
        for key, copies in self._copies.items():
            for copy in copies:
                self.units |= copy.used.units if copy.used else dict(self._units_of(copy, self._data["units"][key]))

    def _read_copies(self) -> dict[str, list[_Copy]]:
        parts = (part for part in self._network.names.parts if part.kind != "argmax")
        return entry_copies(
            self._definition,
            lambda entry: "argmax" not in entry.values,
            lambda entry, fields: self._copy(next(parts), entry, fields),
        )

    def _copy(self, part: Part, entry: Entries, fields: Fields) -> _Copy:
        signals = self._network.part_signals(part)
        if part.used is None:
            sources = dict.fromkeys(source for signal in signals for source in self._network.unit(signal).sources)
            return _Copy(part, list(sources), None)
        document = self._definition.attachments[entry.values["use"]]
        assert isinstance(document, Entries)
        chosen = {key_name(name): fields.number(value) for name, value in entry.entries("params")}
        claims = Claims(document.location, read_params(document, Fields(Steps(), []), chosen))
        used = self._definition._replace(name=part.base, document=document, network=part.used, claims=claims)
        return _Copy(
            part, signals[FIRST_INPUT : part.used.first_unit], EditableSpec(used, f"{self._prefix}{part.name}.")
        )

    def _names(self, part: Part) -> list[str]:
        return [self._prefix + self._network.name(signal) for signal in self._network.part_signals(part)]

    def _units_of(self, copy: _Copy, entry: Mapping[str, Any]) -> Iterator[tuple[str, EditableUnit]]:
        part, network = copy.part, self._network
        bias_key = "threshold" if "threshold" in entry else "bias"
        editable = EditableUnit(list(map(network.name, copy.sources)), (), bias_key, bool(part.learns))
        for name, signal in zip(self._names(part), network.part_signals(part), strict=True):
            unit = network.unit(signal)
            if part.learns:
                unit = unit._replace(sources=[], weights=[], bias=unit.bias if part.learns == "weights" else 0)
            yield name, editable._replace(numbers=editable.numbers_of(unit, network))

    def data(self, changed: Mapping[str, Numbers]) -> dict[str, Any]:
        """The spec as `to_data` gives it, with these numbers for the units that they name."""
        units = {}
        for key, entry in self._data["units"].items():
            copies = self._copies.get(key, [])
            if not any(self._is_changed(copy, changed) for copy in copies):
                units[key] = entry
                continue
            for copy in copies:
                units[copy.part.name if "for" in entry else key] = self._entry(copy, entry, changed)
        return self._data | {"units": units}

    def _is_changed(self, copy: _Copy, changed: Mapping[str, Numbers]) -> bool:
        return not changed.keys().isdisjoint(copy.used.units if copy.used else self._names(copy.part))

    def _entry(self, copy: _Copy, entry: Mapping[str, Any], changed: Mapping[str, Numbers]) -> dict[str, Any]:
        sources = list(map(self._reference, copy.sources))
        if copy.used:
            return {"use": copy.used.data(changed), "from": ", ".join(sources)}
        names = self._names(copy.part)
        rows, bias_key = [changed.get(name, self.units[name].numbers) for name in names], self.units[names[0]].bias_key
        if copy.part.kind == "unit":
            written = unit_entry(dict(zip(sources, rows[0][:-1], strict=True)), rows[0][-1])
            written[bias_key] = written.pop("bias")
        else:
            # A layer must read something, and one that reads only constants has them in its biases.
            matrix, matrix_key = [row[:-1] or (0,) for row in rows], copy.part.matrix_key or "weights_by_unit"
            written = {
                "from": ", ".join(sources) or 0,
                matrix_key: list(zip(*matrix, strict=True)) if matrix_key == "weights_by_input" else matrix,
                bias_key: [row[-1] for row in rows],
            }
        return written | ({"activation": entry["activation"]} if "activation" in entry else {})

    def _reference(self, signal: int) -> str:
        """How this spec refers to a signal. Of a used spec it can name only the outputs."""
        if signal >= self._network.first_unit:
            part, inner = self._network.part(signal)
            if part.used:
                return f"{part.name}.{element_names(part.used.output_layout)[part.used.output_signals.index(inner)]}"
        return self._network.name(signal)
