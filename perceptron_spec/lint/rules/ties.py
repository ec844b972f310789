"""Rows on which a threshold unit's sum is exactly 0, so that the tie rule decides."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.engines import reference
from perceptron_spec.expr import build
from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.first_witness import FirstWitnessRule
from perceptron_spec.lint.simulation import Sample, Simulation
from perceptron_spec.lint.unit_sums import UnitShape
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.formula import Formula, Op
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Row

_NO_WEIGHTS = np.zeros(0, dtype=np.intp)


class Ties(FirstWitnessRule):
    """Is there a row on which this unit's sum is 0? The library's ties are meant, and are not the user's to move."""

    topic = "whether a row lands exactly on the threshold of these"

    def __init__(self, context: LintContext, simulation: Simulation) -> None:
        signals = (
            signal
            for signal in context.live
            if context.network.activation(signal).is_threshold
            and (signal in context.own or context.location(signal) == context.network.location(signal))
            and not context.is_inside_argmax(signal)
        )
        super().__init__(context, simulation, signals)

    def observe(self, sample: Sample) -> None:
        for signal in self._open(sample.is_listed):
            total, _, doubt = next(self.simulation.sums(signal, sample, _NO_WEIGHTS))
            for column in np.flatnonzero(~(abs(total) > doubt)).tolist():
                row = self.simulation.row(sample, column)
                if not np.any(doubt) or self._ties_on(signal, row):
                    self.answer(signal, row)
                    break

    def _ties_on(self, signal: int, row: Row) -> bool:
        check_deadline()
        inputs = dict(zip(self.network.input_signals, row, strict=True))
        return reference.evaluate_cone(self.network, inputs, self.network.cone([signal])).sums[signal] == 0

    def deduce(self) -> None:
        may_be_within = cache(UnitShape.may_be_within)
        for signal in self._open():
            if not may_be_within(self.context.sums.shape(signal), 0):
                self._clear(signal)

    def formulas(self, questions: Sequence[int]) -> tuple[Network, list[Formula]]:
        context = self.context
        totals = (context.sums.formula(signal, context.goal.reader) for signal in questions)
        return self.network, [context.allowed_and(build.compare(Op.EQUAL, total, build.FALSE)) for total in totals]

    def answer(self, question: int, row: Row | None) -> None:
        if row is None:
            self._clear(question)
            return
        problem = (
            f"the sum of '{self.network.name(question)}' is exactly 0 on {self.context.row_text(row, question)}, "
            f"where {_tie_rule(self.network.activation(question))}"
        )
        self._record(question, "tie", problem, "move the bias a little, so that the tie rule decides nothing")


def _tie_rule(activation: Activation) -> str:
    """What it gives at 0, and what its usual alternative does."""
    other = "numpy's sign" if activation.least else "step" if activation.fires_at_zero else "step_ge"
    return f"{activation} gives {activation.apply(0)} and {other} would give {1 - activation.apply(0)}"
