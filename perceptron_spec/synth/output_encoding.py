"""How each output gets its values from gates, which are only 0 or 1."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import error
from perceptron_spec.base.limits import LimitExceeded
from perceptron_spec.base.numbers import Number, ratio
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.targets import TargetRows
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.exact import Array, Scaled, integer_array, multiplied
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.ports import count_rows
from perceptron_spec.model.table import GIVEN
from perceptron_spec.separability.separation import weighted_sums
from perceptron_spec.synth.arithmetic import BoundedForm, StepArithmetic
from perceptron_spec.synth.from_formulas import FormulaBuilder
from perceptron_spec.synth.gate_values import Target
from perceptron_spec.synth.source import base_name

_MOST_LEVELS = 8
"""An output with more values than this is put together from their binary digits."""
_LARGEST_DENOMINATOR = 10**6


class Indicator(NamedTuple):
    """One gate to find: whether a flat output has one of these values."""

    output: int
    values: frozenset[Number]
    start: int | None
    """A gate that `expect` gives for it."""

    def fires_on(self, cells: Scaled) -> Array:
        """`cells` has a column for each flat output."""
        wanted = [value * cells.denominator for value in self.values]
        whole = [int(value) for value in wanted if value.denominator == 1]
        return np.isin(cells.numerators[:, self.output], integer_array(whole))

    def target(self, examples: TargetRows) -> Target:
        return Target(self.fires_on(examples.outputs), examples.cares[:, self.output])


class Readout(NamedTuple):
    """An output's unit. A step or sign unit is the gate of its one indicator; an identity unit adds to `form`."""

    name: str
    activation: Activation
    indicators: dict[int, Number]
    """The weight on each indicator's gate."""
    form: LinearForm


class OutputEncoding:
    def __init__(self, goal: Goal, examples: TargetRows | None, arithmetic: StepArithmetic) -> None:
        self.goal, self.examples, self.arithmetic = goal, examples, arithmetic
        self.builder = FormulaBuilder(arithmetic, goal.network)
        self.indicators: list[Indicator] = []
        self.readouts: list[Readout] = []
        network = goal.network
        inputs = {port.name for port in network.inputs}
        is_input = [base_name(port) in inputs for port in network.output_layout for _ in port.elements]
        try:
            expected = self._expected()
        except LimitExceeded:
            if examples is None:
                raise
            expected = {}
        for output, name in enumerate(goal.output_names):
            if not is_input[output]:
                self.readouts.append(self._readout(output, name, expected.get(output)))

    @property
    def are_gates(self) -> bool:
        return all(readout.activation.is_threshold for readout in self.readouts)

    @property
    def summed(self) -> list[int]:
        """The gates, other than the indicators', that identity units read."""
        gates = self.arithmetic.netlist.gates
        return sorted({source for readout in self.readouts for source in readout.form.weights if source in gates})

    @property
    def has_sums(self) -> bool:
        """Whether an identity unit reads a gate."""
        return bool(self.summed) or any(each.indicators and not each.activation.is_threshold for each in self.readouts)

    @property
    def bipolar(self) -> list[bool]:
        """For each indicator, whether its gate is a sign unit."""
        return [each.activation is Activation.SIGN for each in self.readouts for _ in each.indicators]

    def _expected(self) -> dict[int, tuple[BoundedForm, int]]:
        """By flat output, what `expect` makes it: a word, and the number to divide it by."""
        builder = self.builder
        found: dict[int, tuple[BoundedForm, int]] = {}
        for check in self.goal.expectations if count_rows(self.goal.network.inputs) else ():
            outputs = self.goal.fixed_by(check)
            if any(term.bottom for term in check.expected):
                continue
            if len(check.expected) == len(outputs):
                words = [(builder.word(term.top), term.scale) for term in check.expected]
            else:
                # A value that does not fit the bus makes the claim impossible, and is reported as that.
                number = builder.word(check.expected[0].top).form * ratio(1, check.expected[0].scale)
                bits = self.arithmetic.bits(BoundedForm(number, 0, (1 << len(outputs)) - 1))
                words = [(BoundedForm(bit, 0, 1), 1) for bit in bits]
            found.update(zip(outputs, words, strict=True))
        return found

    def _readout(self, output: int, name: str, expected: tuple[BoundedForm, int] | None) -> Readout:
        values = self._values(output, name, expected)
        for activation, pair in ((Activation.STEP, {0, 1}), (Activation.SIGN, {-1, 1})):
            if values is not None and pair.issuperset(values):
                start = expected and self.arithmetic.gate(self.arithmetic.positive(expected[0].form))
                return Readout(name, activation, {self._add_indicator(output, [1], start): 1}, LinearForm({}))
        form = _linear(self.examples, output) if self.examples else None
        if expected and not form:
            form = expected[0].form * ratio(1, expected[1])
        if form:
            return Readout(name, Activation.IDENTITY, {}, form)
        assert values is not None
        weights = {self._add_indicator(output, on, None): weight for on, weight in _decomposed(values)}
        return Readout(name, Activation.IDENTITY, weights, LinearForm({}, values[0]))

    def _add_indicator(self, output: int, values: list[Number], start: int | None) -> int:
        self.indicators.append(Indicator(output, frozenset(values), start))
        return len(self.indicators) - 1

    def _values(self, output: int, name: str, expected: tuple[BoundedForm, int] | None) -> list[Number] | None:
        """The values that the output takes, ascending; None if `expect` gives too many to list."""
        goal, table = self.goal, self.goal.table
        values: set[Number] = set()
        if self.examples:
            values = _distinct(self.examples.outputs, output, self.examples.cares[:, output])
        elif expected:
            (form, low, high), scale = expected
            if len(form.weights) <= 1 and min(form.weights, default=math.inf) >= len(self.arithmetic.domains):
                return sorted({Fraction(end, scale) for end in self.arithmetic.bounds(form)})
            return [0, 1] if scale == 1 and low >= 0 and high <= 1 else None
        elif any(output in self.goal.fixed_by(check) for check in self.goal.expectations):
            problem = f"'{name}' is divided by a signal, and there are too many inputs to list its values"
            raise error("not-synthesizable", problem, "divide with //, or use fewer inputs", goal.claims.location)
        elif table and table.has_column[output]:
            values = _distinct(table.outputs, output, table.says[:, output] == GIVEN)
            values |= set() if isinstance(table.unlisted, str) else {table.unlisted}
        if not values:
            problem = f"nothing says what '{name}' must be on any row"
            remedy = "give its values in a truth_table or under expect; a property alone fixes no value"
            raise error("not-synthesizable", problem, remedy, goal.claims.location)
        return sorted(values)


def _decomposed(values: list[Number]) -> list[tuple[list[Number], Number]]:
    """Sets of these ascending values, with weights. Each value is the least plus the weights of the sets it is in."""
    if len(values) <= _MOST_LEVELS:
        return [(values[n:], values[n] - values[n - 1]) for n in range(1, len(values))]
    rises, denominator = Scaled.of([[value - values[0] for value in values]])
    common = math.gcd(*rises[0].tolist())
    counts = dict(zip(values, (rises[0] // common).tolist(), strict=True))
    digits = ([value for value in values if counts[value] >> bit & 1] for bit in range(counts[values[-1]].bit_length()))
    return [(on, ratio(common << bit, denominator)) for bit, on in enumerate(digits) if on]


def _distinct(cells: Scaled, output: int, rows: Array) -> set[Number]:
    return {ratio(value, cells.denominator) for value in np.unique(cells.numerators[rows, output]).tolist()}


def _linear(examples: TargetRows, output: int) -> LinearForm | None:
    """The output as a weighted sum of the inputs, if it is exactly that."""
    cares = examples.cares[:, output]
    inputs = examples.inputs.take(cares)
    cells = Scaled(examples.outputs.numerators[cares, output], examples.outputs.denominator)
    matrix, values = np.column_stack([inputs.floats(), np.ones(int(cares.sum()))]), cells.floats()
    if not (np.isfinite(matrix).all() and np.isfinite(values).all()):
        return None
    solution = np.linalg.lstsq(matrix, values)[0].tolist()
    *weights, bias = (Fraction(value).limit_denominator(_LARGEST_DENOMINATOR) for value in solution)
    whole, common = Scaled.of([[*weights, bias]])
    sums = weighted_sums(inputs.numerators, whole[0, :-1].tolist()).astype(object)
    sums += int(whole[0, -1]) * inputs.denominator
    if (sums * cells.denominator != multiplied(cells.numerators, common * inputs.denominator)).any():
        return None
    return LinearForm.total(((weight, LinearForm.of_signal(source)) for source, weight in enumerate(weights)), bias)
