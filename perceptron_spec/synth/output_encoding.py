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
from perceptron_spec.expr.terms import Term
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.exact import Array, Scaled, multiplied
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


class Question(NamedTuple):
    """One gate to find: whether flat output `place` has one of these values."""

    place: int
    values: frozenset[Number]
    start: int | None
    """A gate that `expect` gives for it."""

    def answers(self, cells: Scaled) -> Array:
        """For a column of the output's values."""
        wanted = [value * cells.denominator for value in self.values]
        whole = [int(value) for value in wanted if value.denominator == 1]
        return np.isin(cells.numerators, np.array(whole, dtype=object if cells.numerators.dtype == object else None))

    def target(self, examples: TargetRows) -> Target:
        cells = Scaled(examples.outputs.numerators[:, self.place], examples.outputs.denominator)
        return Target(self.answers(cells), examples.cares[:, self.place])


class Readout(NamedTuple):
    """An output's unit. A step or sign unit is the gate of its one question; an identity unit adds to `form`."""

    name: str
    activation: Activation
    questions: dict[int, Number]
    """The weight on each question's gate."""
    form: LinearForm


class Outputs:
    def __init__(self, goal: Goal, examples: TargetRows | None, arithmetic: StepArithmetic) -> None:
        self.goal, self.examples, self.arithmetic = goal, examples, arithmetic
        self.questions: list[Question] = []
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
        for place, name in enumerate(goal.output_names):
            if not is_input[place]:
                self.readouts.append(self._readout(place, name, expected.get(place)))

    @property
    def are_gates(self) -> bool:
        return all(readout.activation.is_threshold for readout in self.readouts)

    @property
    def bipolar(self) -> list[bool]:
        """For each question, whether its gate is a sign unit."""
        return [each.activation is Activation.SIGN for each in self.readouts for _ in each.questions]

    def _expected(self) -> dict[int, tuple[BoundedForm, int]]:
        """By flat output, what `expect` makes it: a word, and the number to divide it by."""
        builder = FormulaBuilder(self.arithmetic)
        found: dict[int, tuple[BoundedForm, int]] = {}
        for check in self.goal.expectations if count_rows(self.goal.network.inputs) else ():
            places = self.goal.fixed_by(check)
            if any(term.bottom for term in check.expected):
                continue
            if len(check.expected) == len(places):
                found |= {
                    p: (builder.word(term.top), term.scale) for p, term in zip(places, check.expected, strict=True)
                }
            else:
                bits = self.arithmetic.bits(self._unsigned(builder, check.expected[0], len(places)))
                found |= {place: (BoundedForm(bit, 0, 1), 1) for place, bit in zip(places, bits, strict=True)}
        return found

    @staticmethod
    def _unsigned(builder: FormulaBuilder, term: Term, width: int) -> BoundedForm:
        """A value that does not fit the bus makes the claim impossible, and is reported as that."""
        return BoundedForm(builder.word(term.top).form * ratio(1, term.scale), 0, (1 << width) - 1)

    def _readout(self, place: int, name: str, expected: tuple[BoundedForm, int] | None) -> Readout:
        values = self._values(place, name, expected)
        for activation, pair in ((Activation.STEP, {0, 1}), (Activation.SIGN, {-1, 1})):
            if values is not None and pair.issuperset(values):
                start = expected and self.arithmetic.gate(self.arithmetic.positive(expected[0].form))
                return Readout(name, activation, {self._ask(place, [1], start): 1}, LinearForm({}))
        form = (self.examples and _linear(self.examples, place)) or (
            expected and expected[0].form * ratio(1, expected[1])
        )
        if form:
            return Readout(name, Activation.IDENTITY, {}, form)
        assert values is not None
        if len(values) <= _MOST_LEVELS:
            weights = {self._ask(place, values[n:], None): values[n] - values[n - 1] for n in range(1, len(values))}
        else:
            rises, denominator = Scaled.of([[value - values[0] for value in values]])
            common = math.gcd(*rises[0].tolist())
            counts = dict(zip(values, (rises[0] // common).tolist(), strict=True))
            digits = {
                bit: [v for v in values if counts[v] >> bit & 1] for bit in range(counts[values[-1]].bit_length())
            }
            weights = {
                self._ask(place, on, None): ratio(common << bit, denominator) for bit, on in digits.items() if on
            }
        return Readout(name, Activation.IDENTITY, weights, LinearForm({}, values[0]))

    def _ask(self, place: int, values: list[Number], start: int | None) -> int:
        self.questions.append(Question(place, frozenset(values), start))
        return len(self.questions) - 1

    def _values(self, place: int, name: str, expected: tuple[BoundedForm, int] | None) -> list[Number] | None:
        """The values that the output takes, ascending; None if `expect` gives more than can be told."""
        goal, table = self.goal, self.goal.table
        values: set[Number] = set()
        if self.examples:
            values = _distinct(self.examples.outputs, place, self.examples.cares[:, place])
        elif expected:
            (form, low, high), scale = expected
            if len(form.weights) <= 1 and min(form.weights, default=math.inf) >= len(self.arithmetic.domains):
                return sorted({Fraction(end, scale) for end in self.arithmetic.bounds(form)})
            return [0, 1] if scale == 1 and low >= 0 and high <= 1 else None
        elif any(place in self.goal.fixed_by(check) for check in self.goal.expectations):
            problem = f"'{name}' is divided by a signal, and there are too many inputs to list its values"
            raise error("not-synthesizable", problem, "divide with //, or use fewer inputs", goal.claims.location)
        elif table and table.has_column[place]:
            values = _distinct(table.outputs, place, table.says[:, place] == GIVEN)
            values |= set() if isinstance(table.unlisted, str) else {table.unlisted}
        if not values:
            problem = f"nothing says what '{name}' must be on any row"
            remedy = "give its values in a truth_table or under expect; a property alone fixes no value"
            raise error("not-synthesizable", problem, remedy, goal.claims.location)
        return sorted(values)


def _distinct(cells: Scaled, place: int, rows: Array) -> set[Number]:
    return {ratio(value, cells.denominator) for value in np.unique(cells.numerators[rows, place]).tolist()}


def _linear(examples: TargetRows, place: int) -> LinearForm | None:
    """The output as a weighted sum of the inputs, if it is exactly that."""
    cares = examples.cares[:, place]
    inputs, cells = (
        examples.inputs.take(cares),
        Scaled(examples.outputs.numerators[cares, place], examples.outputs.denominator),
    )
    matrix, values = np.column_stack([inputs.floats(), np.ones(int(cares.sum()))]), cells.floats()
    if not (np.isfinite(matrix).all() and np.isfinite(values).all()):
        return None
    solution = np.linalg.lstsq(matrix, values)[0].tolist()
    *weights, bias = (Fraction(value).limit_denominator(_LARGEST_DENOMINATOR) for value in solution)
    whole, common = Scaled.of([[*weights, bias]])
    sums = (
        weighted_sums(inputs.numerators, whole[0, :-1].tolist()).astype(object) + int(whole[0, -1]) * inputs.denominator
    )
    if (sums * cells.denominator != multiplied(cells.numerators, common * inputs.denominator)).any():
        return None
    return LinearForm.total(((weight, LinearForm.of_signal(source)) for source, weight in enumerate(weights)), bias)
