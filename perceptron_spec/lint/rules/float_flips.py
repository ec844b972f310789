"""Rows on which a threshold unit or an argmax comes out differently in float32 or float64."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from perceptron_spec.expr import build
from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.first_witness import FirstWitnessRule
from perceptron_spec.lint.float_run import FloatRun
from perceptron_spec.lint.simulation import Sample, Simulation
from perceptron_spec.lint.unit_sums import UnitShape
from perceptron_spec.model.argmax import comparisons_of
from perceptron_spec.model.exact import to_float
from perceptron_spec.model.formula import Formula, Op
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Row


class FloatFlips(FirstWitnessRule):
    """Is there a row on which rounding changes this unit?"""

    def __init__(self, context: LintContext, simulation: Simulation, dtype: type[np.floating]) -> None:
        self._type, self._run = dtype.__name__, FloatRun(context, simulation, dtype)
        self.topic = f"whether {self._type} arithmetic flips these"
        self.context = context
        self._local_flips: dict[UnitShape, list[tuple[int, ...]] | None] = {}
        super().__init__(context, simulation, filter(self._margins, filter(self._run.is_decision, context.live)))

    def _deciders(self, signal: int) -> Sequence[int]:
        return comparisons_of(self.context.network, signal) if self.context.is_inside_argmax(signal) else [signal]

    def _has_real_sum(self, signal: int) -> bool:
        return self.context.rows_total is None and any(map(self.context.reads_real, self._deciders(signal)))

    def _margins(self, signal: int) -> dict[int, int | None]:
        """The comparisons behind a unit that could be rounded wrongly, each with its margin."""
        margins = {decider: self._run.margin(decider) for decider in self._deciders(signal)}
        return {decider: margin for decider, margin in margins.items() if margin != -1}

    def observe(self, sample: Sample) -> None:
        if not (signals := list(self._open(sample.is_listed))):
            return
        sums = self._run.sums(signals, sample.values)
        for signal in self._open(sample.is_listed):
            rounded, exact = self._run.activated(signal, sums[signal]), sample.values[signal]
            if (is_flipped := rounded != exact).any():
                column = int(is_flipped.argmax())
                row = self.context.row_text(self.simulation.row(sample, column), signal)
                problem = (
                    f"in {self._type}, '{self.network.name(signal)}' comes out as {rounded[column]:g} on {row}, "
                    f"where it is really {exact[column]:g}"
                )
                remedy = "move the bias away from that row"
                if self.context.is_inside_argmax(signal):
                    remedy = "keep the best score clear of the next"
                else:
                    problem += f" (the rounded sum is {sums[signal][column]:.3g})"
                self._record(signal, f"{self._type}-flip", problem, f"{remedy}, or run it in integers")

    def deduce(self) -> None:
        may_be_within = cache(UnitShape.may_be_within)
        for signal in self._open():
            margins = self._margins(signal).items()
            is_near = any(margin is None or may_be_within(self.context.sums.shape(s), margin) for s, margin in margins)
            if not is_near or self._flipping_sources(signal) == []:
                self._clear(signal)

    def _flipping_sources(self, signal: int) -> list[tuple[int, ...]] | None:
        """Each setting of the sources that flips the unit, where they alone decide it and are few enough to try."""
        if self.context.is_inside_argmax(signal) or self._run.reads_rounded_sums(signal):
            return None
        shape = self.context.sums.shape(signal)
        if shape not in self._local_flips:
            rows = self._local_flips[shape] = shape.local_rows()
            if rows is not None:
                scales = [domain.scale for domain in shape.domains]
                values = np.array([list(map(to_float, row, scales)) for row in rows]).T
                with np.errstate(all="ignore"):
                    total = self._run.sum_of(signal, np.ascontiguousarray(values, dtype=self._run.dtype))
                rounded, apply = self._run.activated(signal, total).tolist(), self.network.activation(signal).apply
                rows[:] = [row for row, value in zip(rows, rounded, strict=True) if value != apply(shape.total(row))]
        return self._local_flips[shape]

    def formulas(self, questions: Sequence[int]) -> tuple[Network, list[Formula]]:
        return self.network, [self.context.allowed_and(self._may_flip(signal)) for signal in questions]

    def _may_flip(self, signal: int) -> Formula:
        sums, reader = self.context.sums, self.context.goal.reader
        if (rows := self._flipping_sources(signal)) is not None:
            sources = [reader.signal(source).top for source in sums.whole(signal).sources]
            return build.any_of([build.all_of(list(map(_equals, sources, row))) for row in rows])
        margins = self._margins(signal).items()
        return build.any_of([_within(sums.formula(decider, reader), margin) for decider, margin in margins])

    def answer(self, question: int, row: Row | None) -> None:
        """A row near the threshold may not flip the unit, and then the question stays open."""
        if row is None:
            self._clear(question)


def _equals(formula: Formula, value: int) -> Formula:
    return build.compare(Op.EQUAL, formula, build.constant(value))


def _within(total: Formula, margin: int | None) -> Formula:
    if margin is None:
        return build.TRUE
    below, above = build.constant(-margin - 1), build.constant(margin + 1)
    return build.all_of([build.compare(Op.LESS, below, total), build.compare(Op.LESS, total, above)])
