"""From a netlist over any inputs to circuits and graphs over bits, and back."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from perceptron_spec.base.numbers import ratio
from perceptron_spec.circuit import words
from perceptron_spec.circuit.graph import Graph
from perceptron_spec.circuit.lowering import Lowering, estimated_gates
from perceptron_spec.circuit.threshold import is_positive
from perceptron_spec.claims.goal import Goal
from perceptron_spec.model.formula import signals_read
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.ports import Domain
from perceptron_spec.synth.arithmetic import BoundedForm, StepArithmetic
from perceptron_spec.synth.limits import Limits
from perceptron_spec.synth.mapping.circuit import Circuit
from perceptron_spec.synth.mapping.gate import Gate
from perceptron_spec.synth.output_encoding import OutputEncoding

Logic = tuple[Graph, list[int]]
"""A graph, and the literal of each output."""

_MOST_STEPS = 256
"""An input with more values is read in binary, whatever the limits."""
_MOST_ESTIMATED_GATES = 2_000_000


def _is_two_valued(domain: Domain) -> bool:
    return not domain.is_real and domain.size == 2


class Bits:
    """The inputs of circuits: two-valued inputs, gates that decode the others, and gates that read those directly."""

    def __init__(self, arithmetic: StepArithmetic, networks: Iterable[Sequence[int]], limits: Limits) -> None:
        self._arithmetic, self._netlist, self._limits = arithmetic, arithmetic.netlist, limits
        self._forms: list[LinearForm] = []
        """Each bit, over the netlist's signals."""
        self._values: dict[int, LinearForm] = {}
        """Each signal that is not to be a gate of a circuit, over the bits."""
        netlist, domains = self._netlist, arithmetic.domains
        for signal, domain in enumerate(domains):
            if _is_two_valued(domain):
                low, rise = domain.value(0), domain.value(1) - domain.value(0)
                bit = self._bit((LinearForm.of_signal(signal) - low) * ratio(rise.denominator, rise.numerator))
                self._values[signal] = bit * rise + low
        others = {signal for signal, domain in enumerate(domains) if not _is_two_valued(domain)}
        for gate in netlist.cone(gate for network in networks for gate in network) if others else ():
            sources = netlist.gates[gate].weights.keys()
            if sources & others and max(sources) < len(domains) and limits.allow(netlist.needs([gate])):
                self._values[gate] = self._bit(LinearForm.of_signal(gate))
            else:
                for signal in sorted(sources & others - self._values.keys()):
                    if not domains[signal].is_real:
                        self._values[signal] = self._decoded(signal, domains[signal])
        self.arrivals = [netlist.depth(list(form.weights)) for form in self._forms]

    def _bit(self, form: LinearForm) -> LinearForm:
        self._forms.append(form)
        return LinearForm.of_signal(len(self._forms) - 1)

    def _decoded(self, signal: int, domain: Domain) -> LinearForm:
        """In binary if the limits allow that, and otherwise with a gate for each step up."""
        arithmetic, carried, members = self._arithmetic, LinearForm.of_signal(signal) * domain.scale, domain.members
        digits = arithmetic.bits(BoundedForm(carried, members[0], members[-1]))
        fits = self._limits.allow(self._netlist.needs([gate for digit in digits for gate in digit.weights]))
        terms = [(1 << bit, digit) for bit, digit in enumerate(digits)]
        if domain.size <= _MOST_STEPS and not (fits and len(digits) < domain.size - 1):
            terms = [(high - low, arithmetic.positive(carried - low)) for low, high in pairwise(members)]
        return LinearForm.total(((rise, self._bit(bit)) for rise, bit in terms), members[0]) * ratio(1, domain.scale)

    def circuit(self, outputs: Sequence[int]) -> Circuit | None:
        """None if some gate must read a real input."""
        netlist, values, first = self._netlist, self._values, len(self._forms)
        gates = {}
        for signal in netlist.cone(outputs):
            form = LinearForm.of_signal(signal) if signal in values else netlist.gates[signal]
            if any(source < netlist.input_count and source not in values for source in form.weights):
                return None
            terms = ((w, values.get(s) or LinearForm.of_signal(first + s)) for s, w in form.weights.items())
            form = LinearForm.total(terms, form.bias).whole()
            gates[first + signal] = Gate.of(((s, int(w)) for s, w in form.weights.items()), -int(-form.bias // 1))
        return Circuit(self.arrivals, gates, [first + signal for signal in outputs])

    def gates(self, circuit: Circuit) -> list[int]:
        """The outputs of a circuit, as gates of the netlist."""
        forms, netlist, signals = dict(enumerate(self._forms)), self._netlist, {}
        for signal in circuit.in_order():
            weights, bias = circuit.gates[signal]
            form = LinearForm.total(((weight, forms[source]) for source, weight in weights.items()), bias)
            signals[signal] = (
                form.signal if form.signal is not None and form.signal in netlist.gates else netlist.add(form)
            )
            forms[signal] = LinearForm.of_signal(signals[signal])
        return [signals[signal] for signal in circuit.outputs]


def estimated_size(circuit: Circuit) -> int:
    """About how many adders `lowered` builds."""
    return sum(weight.bit_count() for gate in circuit.gates.values() for weight in gate.weights.values())


def lowered(circuit: Circuit) -> tuple[Graph, dict[int, int]]:
    """The circuit as a graph, and the literal of each signal."""
    graph = Graph(len(circuit.arrivals))
    arithmetic, literals = words.Arithmetic(graph), {bit: Graph.input(bit) for bit in range(graph.input_count)}
    for signal in circuit.in_order():
        literals[signal] = lowered_gate(arithmetic, circuit.gates[signal], literals)
    return graph, literals


def lowered_gate(arithmetic: words.Arithmetic, gate: Gate, literals: dict[int, int]) -> int:
    terms = ((literals[source], weight) for source, weight in gate.weights.items())
    return is_positive(arithmetic, words.of_literals(terms, gate.bias))


def claim_graph(goal: Goal, encoding: OutputEncoding) -> Logic | None:
    """What `expect` or `equals` says, in the gates that a proof compares it with; None unless it is all bits."""
    is_plain = encoding.are_gates and all(map(_is_two_valued, goal.network.input_domains))
    if not is_plain or any(indicator.start is None for indicator in encoding.indicators):
        return None
    formulas = [term.top for check in goal.expectations for term in check.expected]
    if estimated_gates(goal.network, signals_read(formulas), formulas) > _MOST_ESTIMATED_GATES:
        return None
    lowering, literals = Lowering(goal.network), dict[int, int]()
    for check in goal.expectations:
        outputs, values = goal.fixed_by(check), lowering.formulas([term.top for term in check.expected])
        if len(values) == len(outputs):
            literals.update(zip(outputs, map(lowering.positive, values), strict=True))
        elif check.expected[0].scale == 1:
            word = lowering.arithmetic.word(values[0])
            literals.update(zip(outputs, word + word[-1:] * len(outputs), strict=False))
        else:
            return None
    return lowering.graph, [literals[indicator.output] for indicator in encoding.indicators]
