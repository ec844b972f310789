"""Gates written out as the `units` and `outputs` of a spec."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count
from typing import Any

from perceptron_spec.loader.unit_entries import unit_entry
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.synth.netlist import Netlist
from perceptron_spec.synth.output_encoding import Readout
from perceptron_spec.synth.source import SynthSource, base_name, signal_list

_HEAD = ("version", "name", "description", "params", "inputs", "domain", "labels", "units", "outputs")


class SpecWriter:
    """Every input that matters is a multiple of `1 / denominator`."""

    def __init__(self, source: SynthSource, netlist: Netlist, readouts: Sequence[Readout], denominator: int) -> None:
        self.source, self.netlist, self.readouts, self.denominator = source, netlist, readouts, denominator
        self.network = source.definition.network

    def document(self, gates: Sequence[int], description: str = "") -> dict[str, Any]:
        """`gates` has one for each indicator."""
        outputs = signal_list([port.name for port in self.network.output_layout])
        data = self.source.data | {"description": description, "units": self._units(gates), "outputs": outputs}
        return {key: data[key] for key in _HEAD if key in data} | data

    def _units(self, gates: Sequence[int]) -> dict[str, Any]:
        owners: dict[int, Readout] = {}
        later: list[tuple[Readout, LinearForm]] = []
        for readout in self.readouts:
            if not readout.activation.is_threshold:
                terms = [(weight, LinearForm.of_signal(gates[index])) for index, weight in readout.indicators.items()]
                later.append((readout, readout.form + LinearForm.total(terms)))
            elif owners.setdefault(gate := gates[min(readout.indicators)], readout) is not readout:
                later.append((readout, self.netlist.gates[gate]))
        cone = self.netlist.cone([*owners, *(source for _, form in later for source in form.weights)])
        hidden = self._hidden_names()
        names = dict(enumerate(self.network.input_names))
        names |= {gate: owners[gate].name if gate in owners else next(hidden) for gate in cone}
        bipolar = {gate for gate, readout in owners.items() if readout.activation is Activation.SIGN}
        units = [
            (names[g], self.netlist.gates[g], owners[g].activation if g in owners else Activation.STEP) for g in cone
        ]
        units += [(readout.name, form, readout.activation) for readout, form in later]
        buses = {port.name: port.width for port in self.network.inputs if len(port.shape) == 1}
        entries = {}
        for name, form, activation in units:
            form = self._written(form, activation, bipolar)
            weights = {names[source]: weight for source, weight in sorted(form.exact_weights().items())}
            entries[name] = unit_entry(weights, form.bias, activation, buses)
        return entries

    def _hidden_names(self) -> Iterator[str]:
        claims = self.source.definition.claims
        taken = {*map(base_name, (*self.network.inputs, *self.network.output_layout)), *claims.params, *claims.lets}
        return (name for number in count(1) if (name := f"h{number}") not in taken)

    def _written(self, form: LinearForm, activation: Activation, bipolar: set[int]) -> LinearForm:
        """With the least whole weights in the same proportion, over signals that may be -1 where a gate is 0."""
        if activation.is_threshold:
            common = math.gcd(*map(int, form.weights.values())) or 1
            # The sums lie on a grid, so the bias can move to the last of its points that does not fire.
            resting = Fraction(
                -form.bias * self.denominator // common + (activation is Activation.SIGN), self.denominator
            )
            form = LinearForm({source: weight // common for source, weight in form.weights.items()}, -resting)
        if bipolar.isdisjoint(form.weights):
            return form
        halves = {source: Fraction(form.weights[source], 2) for source in bipolar.intersection(form.weights)}
        form = LinearForm({**form.weights, **halves}, form.bias + sum(halves.values()))
        return form.whole() if activation.is_threshold else form
