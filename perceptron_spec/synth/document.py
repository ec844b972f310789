"""Gates written out as the `units` and `outputs` of a spec."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count
from typing import Any

from perceptron_spec.base.numbers import Number, size_of
from perceptron_spec.loader.load import load_data
from perceptron_spec.loader.unit_entries import unit_entry
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import BINARY, element_names
from perceptron_spec.synth.gate_values import GateValues
from perceptron_spec.synth.output_encoding import OutputEncoding, Readout
from perceptron_spec.synth.source import SynthSource, base_name, signal_list, wiring_of
from perceptron_spec.synth.work_budget import WorkBudget

_HEAD = ("version", "name", "description", "params", "inputs", "domain", "labels", "units", "outputs")
_FALSE, _TRUE = -1, -2


class SpecWriter:
    """Every input that matters is a multiple of `1 / denominator`."""

    def __init__(self, source: SynthSource, encoding: OutputEncoding, denominator: int, deepest: float) -> None:
        self.source, self.encoding, self.denominator, self._deepest = source, encoding, denominator, deepest
        self.network, self.netlist = source.definition.network, encoding.arithmetic.netlist
        is_listed = encoding.examples is not None and encoding.goal.rows_total is None
        self._listed = encoding.examples.inputs if encoding.examples and is_listed else None

    def document(self, gates: Sequence[int], heaviest: Number | None = None) -> dict[str, Any]:
        """`gates` has one for each indicator, and then one for each of the encoding's `summed`."""
        wires = self._wires(gates)
        units, names = self._units(gates, wires, heaviest)
        outputs: object = signal_list([port.name for port in self.network.output_layout])
        if wires:
            outputs = {
                port.name: port.name
                if wires.keys().isdisjoint(port.elements)
                else ", ".join(names[wires[e]] for e in port.elements)
                for port in self.network.output_layout
            }
        data = self.source.data | {"description": "", "units": units, "outputs": outputs}
        head = {key: data[key] for key in _HEAD if key in data}
        return head | {key: data[key] for key in sorted(data, key="equals".__eq__)}

    def _wires(self, gates: Sequence[int]) -> dict[str, int]:
        """Where a circuit's output is a constant, an input or another output, it needs no unit.

        For each element of such a port, the signal that it is.
        """
        ports, signals = self.network.output_layout, self.network.output_signals
        is_mapping = all(port.name.isidentifier() and port.shape in ((), (port.width,)) for port in ports)
        by_name = dict(zip(element_names(ports), signals, strict=True))
        own = [by_name[readout.name] for readout in self.encoding.readouts]
        has_wires = len(set(own)) < len(own) or min(own, default=math.inf) < self.network.first_unit
        if not (is_mapping and self.encoding.are_gates and (self.source.definition.claims.equal_to or has_wires)):
            return {}
        if any(self.encoding.bipolar):
            return {}
        found, seen, bare = {}, set(), set()
        for readout, gate in zip(self.encoding.readouts, gates, strict=True):
            found[readout.name] = signal = self._passed_on(gate)
            if signal != gate or gate in seen:
                bare.add(readout.name)
            seen.add(gate)
        wired = [port for port in ports if port.shape != (1,) and not bare.isdisjoint(port.elements)]
        # A spec needs a unit.
        if not any(signal in self.netlist.gates for signal in found.values()):
            return {}
        return {name: found[name] for port in wired for name in port.elements}

    def _passed_on(self, gate: int) -> int:
        """The constant or the input that a gate is, or else the gate."""
        form = self.netlist.gates[gate]
        if not form.weights:
            return _TRUE if form.bias > 0 else _FALSE
        source, *others = form.weights
        is_bit = not others and source < self.netlist.input_count and self.network.input_domains[source] == BINARY
        return source if is_bit and form.bias <= 0 < form.bias + form.weights[source] else gate

    def _units(
        self, gates: Sequence[int], wires: dict[str, int], heaviest: Number | None
    ) -> tuple[dict[str, Any], dict[int, str]]:
        """The entries, and the name of each signal."""
        netlist, summed = self.netlist, self.encoding.summed
        moved = dict(zip(summed, gates[len(self.encoding.indicators) :], strict=True))
        owners: dict[int, Readout] = {}
        later: list[tuple[Readout, LinearForm]] = []
        for readout in self.encoding.readouts:
            if not readout.activation.is_threshold:
                terms = [(weight, gates[index]) for index, weight in readout.indicators.items()]
                terms += [(weight, moved.get(source, source)) for source, weight in readout.form.weights.items()]
                total = LinearForm.total(((weight, LinearForm.of_signal(s)) for weight, s in terms), readout.form.bias)
                later.append((readout, total))
            elif (
                readout.name not in wires
                and owners.setdefault(gate := gates[min(readout.indicators)], readout) is not readout
            ):
                is_passed_on = len(netlist.gates[gate].weights) > 0 and netlist.depth([gate]) < self._deepest
                later.append((readout, LinearForm.of_signal(gate) if is_passed_on else netlist.gates[gate]))
        cone = netlist.cone([*owners, *wires.values(), *(source for _, form in later for source in form.weights)])
        hidden = self._hidden_names()
        names = dict(enumerate(self.network.input_names)) | {_FALSE: "0", _TRUE: "1"}
        names |= {gate: owners[gate].name if gate in owners else next(hidden) for gate in cone}
        bipolar = {gate for gate, readout in owners.items() if readout.activation is Activation.SIGN}
        units = [(names[g], netlist.gates[g], owners[g].activation if g in owners else Activation.STEP) for g in cone]
        units += [(readout.name, form, readout.activation) for readout, form in later]
        buses = {port.name: port.width for port in self.network.inputs if len(port.shape) == 1}
        listed = self._listed and GateValues(netlist, self._listed, WorkBudget())
        entries = {}
        for name, form, activation in units:
            if activation.is_threshold:
                form = self._without_ties(self._reduced(form, activation), activation, listed)
            form = _over_bipolar(form, activation, bipolar)
            while heaviest and activation.is_threshold and any(size_of(w) > heaviest for w in form.weights.values()):
                form *= Fraction(1, 2)
            weights = {names[source]: weight for source, weight in sorted(form.exact_weights().items())}
            entries[name] = unit_entry(weights, form.bias, activation, buses)
        return entries, names

    def _hidden_names(self) -> Iterator[str]:
        claims = self.source.definition.claims
        taken = {*map(base_name, (*self.network.inputs, *self.network.output_layout)), *claims.params, *claims.lets}
        return (name for number in count(1) if (name := f"h{number}") not in taken)

    def _reduced(self, form: LinearForm, activation: Activation) -> LinearForm:
        """With the least whole weights in the same proportion."""
        common = math.gcd(*map(int, form.weights.values())) or 1
        # The sums lie on a grid, so the bias can move to the last of its points that does not fire.
        resting = Fraction(-form.bias * self.denominator // common + activation.fires_at_zero, self.denominator)
        return LinearForm({source: weight // common for source, weight in form.weights.items()}, -resting)

    def _without_ties(self, form: LinearForm, activation: Activation, listed: GateValues | None) -> LinearForm:
        """If the sum can be 0, the bias moves by half the spacing of the sums. `listed` has the rows of real inputs."""
        if listed:
            spacing, is_tied = Fraction(1, self.denominator), listed.is_ever_zero(form)
        else:
            domains, steps, least = self.network.input_domains, 0, form.bias
            for source, weight in form.weights.items():
                domain = domains[source] if source < len(domains) else BINARY
                members = domain.members[:2] if isinstance(domain.members, range) else domain.members
                step = math.gcd(*(member - members[0] for member in members)) * self.denominator // domain.scale
                steps, least = math.gcd(steps, int(weight) * step), least + weight * domain.value(0)
            spacing = Fraction(steps, self.denominator) or Fraction(2)
            is_tied = least % spacing == 0 if steps else least == 0
        return form + (spacing if activation.fires_at_zero else -spacing) / 2 if is_tied else form


def _over_bipolar(form: LinearForm, activation: Activation, bipolar: set[int]) -> LinearForm:
    """Over signals that are -1 where their gate is 0."""
    if bipolar.isdisjoint(form.weights):
        return form
    halves = {source: Fraction(form.weights[source], 2) for source in bipolar.intersection(form.weights)}
    form = LinearForm({**form.weights, **halves}, form.bias + sum(halves.values()))
    return form.whole() if activation.is_threshold else form


def network_of(data: dict[str, Any]) -> Network:
    """Of a document, without the cost of reading its claims."""
    return load_data(wiring_of(data)).network
