"""Formulas as more units on top of the network, so that one method of bounding serves both.

A *node* is a signal of the network, or one of the units added here. A formula becomes a linear form of nodes' values.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, assert_never

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.numbers import Number, simplest, size_of
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.argmax import winning_conditions
from perceptron_spec.model.formula import Formula, Op, chain_operands
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.network import Network
from perceptron_spec.model.units import ONE

_MOST_INLINED_WEIGHTS = 8
_ZERO, _ONE = LinearForm({}), LinearForm({}, 1)


class NotPiecewiseLinear(Exception):
    """Or not in a way that can be written as units."""


class Node(NamedTuple):
    """`activation` of `form`."""

    form: LinearForm
    activation: Activation
    grain: Number = 0
    """For a threshold on finite inputs: its sum is always a multiple of this."""


class Gate(NamedTuple):
    """`form` where the threshold `condition` fires, and 0 elsewhere. No unit is that, so it has to be split on."""

    condition: int
    form: LinearForm


Condition = dict[int, bool]
"""Threshold nodes, each with whether it must fire."""


class ClaimUnits:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.added: dict[int, Node | Gate] = {}
        self.classes: dict[int, list[Condition]] = {}
        """For each node that is a class index: when it takes each of its values."""
        self._known: dict[object, int] = {}
        self._signals: dict[int, LinearForm] = {}
        self._forms: dict[Formula, LinearForm] = {}

    def node(self, node: int) -> Node | Gate:
        if node in self.added:
            return self.added[node]
        sources, weights, bias, activation = self.network.unit(node)
        form = LinearForm.total(zip(weights, map(self.signal, sources), strict=True), bias)
        return Node(form, activation, self.grain(node))

    def grain(self, signal: int) -> Number:
        network, unit = self.network, signal - self.network.first_unit
        if network.integers.reads_real[unit]:
            return 0
        sources = network.units.sources[network.units.starts[unit] : network.units.starts[unit + 1]].tolist()
        common = math.lcm(*{network.integers.scales[source] for source in sources})
        return Fraction(1, int(network.units.denominators[unit]) * common)

    def activation(self, node: int) -> Activation | None:
        """None for an input or a gate."""
        added = self.added.get(node)
        if added is None:
            return self.network.activation(node) if node >= self.network.first_unit else None
        return added.activation if isinstance(added, Node) else None

    def signal(self, signal: int) -> LinearForm:
        """A small identity unit stands as its sum, so that bounds on an input, and terms that cancel, show through."""
        network, signal = self.network, int(self.network.first_twins[signal])
        if signal <= ONE:
            return LinearForm({}, signal)
        if signal not in self._signals:
            form = LinearForm.of_signal(signal)
            if _is_wired_index(network, signal):
                twins, conditions = network.first_twins, winning_conditions(network, signal)
                self.classes[signal] = [{int(twins[at]): sign > 0 for at, sign in each.items()} for each in conditions]
            elif (
                self.activation(signal) is Activation.IDENTITY and len(network.unit(signal)[0]) <= _MOST_INLINED_WEIGHTS
            ):
                inlined = self.node(signal).form
                form = inlined if len(inlined.weights) <= _MOST_INLINED_WEIGHTS else form
            self._signals[signal] = form
        return self._signals[signal]

    def _add(self, node: Node | Gate) -> int:
        key = type(node), form_key(node.form), *(part for part in node if part is not node.form)
        number = self._known.setdefault(key, self.network.signal_count + len(self.added))
        self.added.setdefault(number, node)
        return number

    def positive(self, form: LinearForm, grain: Number = 0) -> LinearForm:
        """1 where the form is above 0, else 0."""
        if not form.weights:
            return LinearForm({}, int(form.bias > 0))
        form, size = normalised(form)
        return LinearForm.of_signal(self._add(Node(form, Activation.STEP, grain / size)))

    def form(self, formula: Formula) -> LinearForm:
        """Formulas are homogeneous in the real unit, so it is 1 here. Raises NotPiecewiseLinear or RecursionError."""
        if formula not in self._forms:
            check_deadline()
            self._forms[formula] = self._lowered(formula)
        return self._forms[formula]

    def _lowered(self, formula: Formula) -> LinearForm:
        arguments = formula.arguments
        match formula.op:
            case Op.SIGNAL:
                return self.signal(formula.detail) * int(self.network.integers.scales[formula.detail])
            case Op.REAL_UNIT:
                return _ONE
            case Op.SUM:
                return LinearForm.total(
                    zip(formula.detail[0], map(self.form, arguments), strict=True), formula.detail[1]
                )
            case Op.MUL:
                return self._product(*arguments)
            case Op.AND | Op.OR if all(argument.is_bit for argument in arguments):
                bits = list(map(self.form, chain_operands(formula.op, [formula])))
                return self.positive(
                    LinearForm.total((1, bit) for bit in bits) - (len(bits) - 1 if formula.op is Op.AND else 0), 1
                )
            case Op.XOR if all(argument.is_bit for argument in arguments):
                return self._differ(*arguments)
            case Op.EQUAL:
                return 1 - self._differ(*arguments)
            case Op.LESS:
                return self._less(*arguments)
            case Op.SELECT:
                return self._argmax(formula.detail) if formula.detail else self._select(*arguments)
            case Op.AND | Op.OR | Op.XOR | Op.DIV | Op.MOD | Op.LISTED:
                raise NotPiecewiseLinear
            case _:
                assert_never(formula.op)

    def _less(self, left: Formula, right: Formula) -> LinearForm:
        return self.positive(self.form(right) - self.form(left), 0 if left.real or right.real else 1)

    def _differ(self, left: Formula, right: Formula) -> LinearForm:
        return self.positive(self._less(left, right) + self._less(right, left), 1)

    def _product(self, left: Formula, right: Formula) -> LinearForm:
        for first, second in ((left, right), (right, left)):
            if not self.form(first).weights:
                return self.form(second) * self.form(first).bias
        if not (left.is_bit or right.is_bit):
            raise NotPiecewiseLinear
        bit, other = (left, right) if left.is_bit else (right, left)
        return self._gated(self.form(bit), self.form(other))

    def _select(self, condition: Formula, if_true: Formula, if_false: Formula) -> LinearForm:
        base = self.form(if_false)
        change = self.form(if_true) - base
        if condition.op is Op.LESS and change.weights:
            # `abs`, `min` and `max` choose by the sign of the very difference that they then add: that is a ReLU.
            margin = self.form(condition.arguments[1]) - self.form(condition.arguments[0])
            for sign in (1, -1):
                if margin.weights and form_key(normalised(margin)[0]) == form_key(normalised(change * sign)[0]):
                    form, size = normalised(change * sign)
                    return base + LinearForm.of_signal(self._add(Node(form, Activation.RELU))) * (sign * size)
        return base + self._gated(self.form(condition), change)

    def _gated(self, bit: LinearForm, form: LinearForm) -> LinearForm:
        if not form.weights or not bit.weights:
            return form * bit.bias if form.weights else bit * form.bias
        (condition,) = self.positive(bit, 1).weights
        return LinearForm.of_signal(self._add(Gate(condition, form)))

    def _argmax(self, scores: Sequence[Formula]) -> LinearForm:
        """As in a network: a class wins if it beats each earlier one, and no later one beats it."""
        conditions: list[Condition] = []
        wins = []
        for index, score in enumerate(scores):
            beats = [self._less(other, score) for other in scores[:index]]
            beaten = [self._less(score, other) for other in scores[index + 1 :]]
            wins.append(
                self.positive(
                    LinearForm.total([(1, bit) for bit in beats] + [(-1, bit) for bit in beaten]) - (index - 1), 1
                )
            )
            conditions.append(dict.fromkeys(wins[-1].weights, True))
        value = LinearForm.total(enumerate(wins))
        if not all(conditions):
            return value
        node = self._add(Node(value, Activation.IDENTITY))
        self.classes[node] = conditions
        return LinearForm.of_signal(node)


def _is_wired_index(network: Network, signal: int) -> bool:
    """An index that has been set free keeps its name, but no longer reads the comparisons of its scores."""
    sources = network.unit(signal).sources if network.is_index(signal) else ()
    return bool(sources) and all(map(network.is_inside_argmax, sources))


def normalised(form: LinearForm) -> tuple[LinearForm, Fraction]:
    """The form over its largest weight's magnitude, and that magnitude."""
    size = Fraction(max(map(size_of, form.weights.values())))
    return form * simplest(1 / size), size


def form_key(form: LinearForm) -> object:
    return frozenset(form.weights.items()), form.bias
