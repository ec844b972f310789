"""Imported layers as the entries of a spec that a person can read."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from perceptron_spec.base.numbers import Number, ratio
from perceptron_spec.interop.onnx.layers import Layers, UnitLayer
from perceptron_spec.loader.unit_entries import activation_key, source_list, unit_entry
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.model.legal_names import Namer
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.ports import Port, element_names, spans

_MOST_INLINE_CHARACTERS = 2000
_FEW_SOURCES = 8
_FEW_UNITS = 32


def spec_entries(
    layers: Layers, inputs: Sequence[Port], outputs: dict[Port, list[LinearForm]], namer: Namer
) -> dict[str, Any]:
    """`units` and `outputs`. Each output's elements are plain signals, 0 or 1."""
    writer = _EntryWriter(inputs, namer)
    shapes = {tuple(value.signal for value in values): port for port, values in outputs.items()}
    for number, layer in enumerate(_needed(layers, [value for values in outputs.values() for value in values]), 1):
        writer.add(layer, number, shapes.get(tuple(layer.signals)))
    written = {port.name: writer.output(port, values) for port, values in outputs.items()}
    is_listed = all(name == signals for name, signals in written.items())
    return {"units": writer.units, "outputs": ", ".join(written) if is_listed else written}


def _needed(layers: Layers, outputs: Sequence[LinearForm]) -> list[UnitLayer]:
    """The layers, with only the units that an output depends on."""
    read = {signal for value in outputs for signal in value.weights}
    kept = []
    for layer in reversed(layers.layers):
        if not read.isdisjoint(layer.signals):
            if layer.kind != "argmax":
                is_read = [signal in read for signal in layer.signals]
                sums, signals = list(compress(layer.sums, is_read)), list(compress(layer.signals, is_read))
                layer = layer._replace(sums=sums, signals=signals)
            kept.append(layer)
            read.update(*(total.weights for total in layer.sums))
    return kept[::-1]


class _EntryWriter:
    def __init__(self, inputs: Sequence[Port], namer: Namer) -> None:
        self.units: dict[str, dict[str, Any]] = {}
        self._namer, self._counter = namer, namer.name("i")
        self._names = dict(enumerate(element_names(inputs)))
        self._buses = {port.name: port.width for port in inputs if len(port.shape) == 1}
        self._signals_of: dict[str, Sequence[int]] = {
            port.name: range(span.start, span.stop) for port, span in spans(inputs) if port.name in self._buses
        }

    def _listed(self, signals: Sequence[int]) -> str:
        return source_list([self._names[signal] for signal in signals], self._buses)

    def _whole_buses(self, signals: Sequence[int]) -> list[int]:
        """With the rest of each one's bus, which is shorter to list and costs a sparse layer nothing."""
        bases = {self._names[signal].partition("[")[0] for signal in signals}
        return sorted(set(signals).union(*(self._signals_of.get(base, ()) for base in bases)))

    def output(self, port: Port, values: Sequence[LinearForm]) -> str:
        signals = [value.signal for value in values if value.signal is not None]
        if port.width > 1 and len(signals) == port.width:
            return self._listed(signals)
        items = [str(value.bias if value.signal is None else self._names[value.signal]) for value in values]
        return f"[{items[0]}]" if port.shape == (1,) else ", ".join(items)

    def add(self, layer: UnitLayer, number: int, output: Port | None) -> None:
        """A layer that is an output, and no more, takes its name. A helper's starts with `_`, for lint's sake."""
        sums, size = layer.sums, len(layer.signals)
        sources = sorted(set().union(*(total.weights for total in sums)))
        weight_count = sum(len(total.weights) for total in sums)
        is_sparse = 2 * weight_count <= size * len(sources)
        is_short = is_sparse and (size <= _FEW_UNITS or not sources) and weight_count <= _FEW_SOURCES * size
        sources = self._whole_buses(sources) if is_sparse else sources
        matrices = {} if is_short or layer.kind == "argmax" else _matrices(sums, sources, is_sparse)
        is_bus = size > 1 or isinstance(matrices.get("weights_by_unit"), np.ndarray)
        own_name = f"_layer{number}" if layer.is_helper else f"layer{number}"
        may_be_named = not layer.is_helper or layer.kind == Activation.IDENTITY
        name = output.name if output and may_be_named and bool(output.shape) == is_bus else self._namer.name(own_name)
        self._names.update(zip(layer.signals, Port.declared(name, (size,) if is_bus else ()).elements, strict=True))
        if is_bus:
            self._buses[name], self._signals_of[name] = size, layer.signals
        if layer.kind == "argmax":
            self.units[name] = {"argmax": self._listed([signal for score in sums for signal in score.weights])}
            return
        activation = activation_key(layer.kind)
        if repeated := self._repeated(sums):
            self.units[f"{name}[{self._counter}]"] = repeated | activation
        elif not matrices or not is_bus:
            for signal, total in zip(layer.signals, sums, strict=True):
                weights = {self._names[source]: weight for source, weight in sorted(total.exact_weights().items())}
                self.units[self._names[signal]] = unit_entry(weights, total.bias, layer.kind, self._buses)
        else:
            biases = Scaled.of([[total.bias for total in sums]])
            bias = {"bias": _numbers(biases)[0]} if biases.numerators.any() else {}
            self.units[name] = {"from": self._listed(sources)} | matrices | bias | activation

    def _repeated(self, sums: Sequence[LinearForm]) -> dict[str, Any] | None:
        """A loop, if each unit does the same to its own element of one bus."""
        if len(sums) <= _FEW_SOURCES or any(len(total.weights) != 1 for total in sums):
            return None
        terms = [(*next(iter(total.exact_weights().items())), total.bias) for total in sums]
        bus, (_, weight, bias) = self._names[terms[0][0]].partition("[")[0], terms[0]
        if any(
            (self._names[term[0]], *term[1:]) != (f"{bus}[{index}]", weight, bias) for index, term in enumerate(terms)
        ):
            return None
        loop = {"for": f"{self._counter} in range({len(sums)})", "from": f"{bus}[{self._counter}]", "weights": weight}
        return loop | ({"bias": bias} if bias else {})


def _matrices(sums: Sequence[LinearForm], sources: Sequence[int], is_sparse: bool) -> dict[str, Any]:
    """A sparse layer's rows hold only its wires, and zeros after them up to the longest row."""
    common = math.lcm(*{total.denominator for total in sums})
    shape = len(sums), max(1, *(len(total.weights) for total in sums)) if is_sparse else len(sources)
    rows, positions = np.zeros(shape, dtype=object), np.zeros(shape, dtype=np.int32)
    columns = np.array(sources)
    for row, picked, total in zip(rows, positions, sums, strict=True):
        weights = np.fromiter(total.weights.values(), dtype=object)
        weights = weights if common == total.denominator else weights * (common // total.denominator)
        indices = np.searchsorted(columns, np.fromiter(total.weights, dtype=np.int64))
        if is_sparse:
            order = np.argsort(indices)
            row[: len(order)], picked[: len(order)] = weights[order], indices[order]
        else:
            row[indices] = weights
    matrix = {"weights_by_unit": _numbers(Scaled(rows, common))}
    if not is_sparse:
        return matrix
    return {
        "sources_by_unit": positions if 4 * positions.size > _MOST_INLINE_CHARACTERS else positions.tolist()
    } | matrix


def _numbers(values: Scaled) -> Array | list[list[Number]]:
    """An array, which goes to a file, if there is much to read and floats hold it exactly; else rows to write out."""
    numerators, denominator = values
    # Each bit of the denominator takes one more decimal digit to write exactly.
    if numerators.size * (3 + denominator.bit_length()) > _MOST_INLINE_CHARACTERS and denominator.bit_count() == 1:
        try:
            wholes = numerators.astype(np.float64)
        except OverflowError:
            wholes = np.zeros(numerators.shape)
        exponent = denominator.bit_length() - 1
        floats: Array = np.ldexp(wholes, -exponent)
        if (numerators.astype(object) == np.ldexp(floats, exponent)).all():
            with np.errstate(over="ignore"):
                narrow = floats.astype(np.float32)
            return narrow if (narrow == floats).all() else floats
    return [[ratio(value, denominator) for value in row] for row in numerators.tolist()]
