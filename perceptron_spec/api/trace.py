"""Every unit's sum and value on one input."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from perceptron_spec.base.diagnostics import Location
from perceptron_spec.base.numbers import Number
from perceptron_spec.engines import reference
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Grid, PortValue, format_row, pack_row, row_text, shown_row
from perceptron_spec.verify.sums import sum_text


class Step(NamedTuple):
    name: str
    sum: Fraction
    value: Fraction
    activation: str
    location: Location


class Trace(Mapping[str, Step]):
    """A mapping from each unit's name to its Step, in the order of evaluation."""

    def __init__(self, network: Network, row: Sequence[Number]) -> None:
        self.network = network
        self.evaluation = reference.evaluate(network, row)
        self.inputs = pack_row(network.inputs, row)
        self.outputs = pack_row(network.outputs, [self.evaluation.values[s] for s in network.output_signals])

    @cached_property
    def _signals(self) -> dict[str, int]:
        return {self.network.name(signal): signal for signal in self.network.unit_signals}

    def __getitem__(self, name: str) -> Step:
        signal, (values, sums) = self._signals[name], self.evaluation
        activation, location = str(self.network.activation(signal)), self.network.location(signal)
        return Step(name, Fraction(sums[signal]), Fraction(values[signal]), activation, location)

    def __iter__(self) -> Iterator[str]:
        return iter(self._signals)

    def __len__(self) -> int:
        return self.network.units.size

    def _repr_html_(self) -> str:
        from perceptron_spec.render.notebook import trace_html

        return trace_html(self.network, self.evaluation)

    @property
    def shown_outputs(self) -> dict[str, PortValue | Grid]:
        return shown_row(self.network.outputs, [self.evaluation.values[s] for s in self.network.output_signals])

    def __repr__(self) -> str:
        inputs = row_text(self.network.inputs, [self.evaluation.values[s] for s in self.network.input_signals])
        return f"<Trace {inputs} -> {format_row(self.shown_outputs)}>"

    def __str__(self) -> str:
        return "\n".join(sum_text(self.network, signal, self.evaluation) for signal in self.network.unit_signals)
