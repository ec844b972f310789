"""Formulas evaluated without the logic graph: on many rows through the layers, or on one through the reference."""

from collections.abc import Sequence

import numpy as np

from perceptron_spec.base.numbers import Number, ratio
from perceptron_spec.engines import reference
from perceptron_spec.engines.accelerators.packed import PackedLayered
from perceptron_spec.engines.rows import Rows
from perceptron_spec.expr.evaluate import Evaluator
from perceptron_spec.expr.terms import Term
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.model.formula import Formula, signals_read
from perceptron_spec.model.network import Network
from perceptron_spec.model.units import FIRST_INPUT


class ClaimEvaluator:
    def __init__(self, network: Network, formulas: Sequence[Formula]) -> None:
        self.network = network
        self.evaluator = Evaluator(formulas)
        self.layered = PackedLayered(network, [s for s in self.evaluator.signals if s not in network.input_signals])

    @property
    def cost(self) -> float:
        """Roughly the nanoseconds that one row takes."""
        return self.layered.cost + self.evaluator.cost + 1

    @property
    def overhead(self) -> float:
        """Roughly the nanoseconds that a call takes, however few its rows."""
        return 5000.0 * (self.evaluator.size + len(self.layered.schedule.stages))

    def __call__(self, rows: Rows) -> list[Array]:
        """Each formula's value on every row."""
        carried = dict(zip(self.layered.signals, self.layered.carried(rows), strict=True))
        for signal in self.evaluator.signals:
            if signal not in carried:
                column = rows.values[:, signal - FIRST_INPUT]
                is_as_carried = rows.real_unit == 1 or self.network.integers.real[signal]
                carried[signal] = column if is_as_carried else column.astype(object) // rows.real_unit
        return self.evaluator(carried, len(rows.values), rows.real_unit)


class Replay:
    """One row on the reference evaluator: every unit, or only those that the formulas in `only_for` need."""

    def __init__(self, network: Network, row: Sequence[Number], only_for: Sequence[Formula] | None = None) -> None:
        self.network, self.row = network, row
        signals = network.unit_signals if only_for is None else network.cone(signals_read(only_for))
        self.evaluation = reference.evaluate_cone(network, dict(zip(network.input_signals, row, strict=True)), signals)

    def __call__(self, formulas: Sequence[Formula]) -> list[int]:
        evaluator, form = Evaluator(formulas), self.network.integers
        real_unit = Scaled.of([self.row]).denominator
        carried = {}
        for signal in evaluator.signals:
            value = self.evaluation.values[signal] * form.scales[signal] * (real_unit if form.real[signal] else 1)
            assert value.denominator == 1, "a signal's scale is wrong"
            carried[signal] = np.array([value.numerator], dtype=object)
        return [int(values[0]) for values in evaluator(carried, 1, real_unit)]

    def values(self, terms: Sequence[Term]) -> list[Number]:
        parts = self([part for term in terms for part in (term.top, term.denominator)])
        return list(map(ratio, parts[::2], parts[1::2]))
