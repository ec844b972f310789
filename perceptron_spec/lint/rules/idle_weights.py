"""Weights that could be 0 without changing their unit on any input."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import listing
from perceptron_spec.expr import build, terms
from perceptron_spec.expr.terms import Term
from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.findings import Finding
from perceptron_spec.lint.rule import LintRule
from perceptron_spec.lint.simulation import Sample, Simulation, Sums
from perceptron_spec.lint.unit_sums import UnitShape
from perceptron_spec.model.activations import ACTIVATIONS, Activation
from perceptron_spec.model.exact import Array
from perceptron_spec.model.formula import Formula, Op
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Row

_Weight = tuple[int, int]
"""A unit, and an index among its sources."""


class IdleWeights(LintRule[_Weight]):
    """Is there a row on which this unit would be different without this weight?"""

    topic = "whether every weight of these has an effect"

    def __init__(self, context: LintContext, simulation: Simulation) -> None:
        super().__init__(context, simulation)
        self._open: dict[int, Array] = {}
        self._idle: dict[int, list[int]] = {}
        for signal in filter(context.own.__contains__, context.live):
            check_deadline()
            weights = context.sums.whole(signal).weights
            self._open[signal] = np.arange(len(weights))
            if not all(weights):
                zeros = [index for index, weight in enumerate(weights) if not weight]
                self._close(signal, zeros)
                # A matrix has no other way to say that there is no wire.
                if self.network.part(signal)[0].kind != "layer":
                    self._idle[signal] = zeros

    def _close(self, signal: int, indices: Sequence[int]) -> None:
        left = np.setdiff1d(self._open.pop(signal, []), indices).astype(np.intp)
        if len(left):
            self._open[signal] = left

    def _is_explained(self, signal: int, index: int) -> bool:
        """Whether another finding says it already."""
        context = self.context
        source = context.sums.whole(signal).sources[index]
        if source in context.idle_inputs and not context.has_constant_outputs:
            return True
        return signal in context.constants or (source in context.constants and source in context.own)

    def pending(self) -> list[_Weight]:
        every = ((signal, index) for signal in sorted(self._open) for index in self._open[signal].tolist())
        return [weight for weight in every if not self._is_explained(*weight)]

    def observe(self, sample: Sample) -> None:
        for signal, indices in list(self._open.items()):
            check_deadline()
            activation = self.network.activation(signal)
            is_open = np.ones(len(indices), dtype=bool)
            for sums in self.simulation.sums(signal, sample, indices):
                is_open &= ~_surely_changed(activation, sums).any(axis=1)
            if is_open.any():
                self._open[signal] = indices[is_open]
            else:
                del self._open[signal]

    def deduce(self) -> None:
        locally_idle = cache(_locally_idle)
        for signal in list(self._open):
            check_deadline()
            idle = locally_idle(self.context.sums.shape(signal))
            if idle and (indices := [index for index in self._open[signal].tolist() if index in idle]):
                self._idle.setdefault(signal, []).extend(indices)
                self._close(signal, indices)

    def formulas(self, questions: Sequence[_Weight]) -> tuple[Network, list[Formula]]:
        return self.network, [self._changed(*weight) for weight in questions]

    def _changed(self, signal: int, index: int) -> Formula:
        context, activation = self.context, self.network.activation(signal)
        reader = context.goal.reader
        source = reader.signal(context.sums.whole(signal).sources[index]).top
        totals = (Term(context.sums.formula(signal, reader, without)) for without in (None, index))
        fires = [terms.compare(">=" if activation.fires_at_zero else ">", each, terms.of_number(0)) for each in totals]
        if activation.is_threshold:
            return context.allowed_and(build.bitwise(Op.XOR, *fires))
        is_on = build.negated(build.compare(Op.EQUAL, source, build.FALSE))
        return context.allowed_and(is_on, build.any_of(fires) if activation.least is not None else build.TRUE)

    def answer(self, question: _Weight, row: Row | None) -> None:
        signal, index = question
        self._close(signal, [index])
        if row is None:
            self._idle.setdefault(signal, []).append(index)

    def to_steer(self) -> Iterable[int]:
        return self._open.keys() - self.context.constants.keys()

    def findings(self) -> Iterator[Finding]:
        network = self.network
        for signal, indices in sorted(self._idle.items()):
            sources = self.context.sums.whole(signal).sources
            names = [f"'{network.name(sources[at])}'" for at in sorted(indices) if not self._is_explained(signal, at)]
            if names:
                name, is_one = network.name(signal), len(names) == 1
                problem = (
                    f"'{name}' is the same {self.context.on_every_input} without "
                    f"{'its weight' if is_one else 'any one of its weights'} on {listing(names, 5)}"
                )
                remedy = "check the weight and the bias, or remove the wire" if is_one else "remove them one at a time"
                yield Finding("weight-no-effect", network.location(signal), name, problem, remedy)


def _surely_changed(activation: Activation, sums: Sums) -> Array:
    """Shape (weights, rows): where leaving the weight out surely changes the unit."""
    total, products, doubt = sums
    without = total - products
    changed: Array
    if not activation.is_threshold:
        changed = abs(products) > 0
        return changed & ((total > doubt) | (without > 2 * doubt)) if activation.least is not None else changed
    if activation.fires_at_zero:
        total, without = -total, -without
    changed = ((total > doubt) & (without <= -2 * doubt)) | ((total <= -doubt) & (without > 2 * doubt))
    return changed


def _locally_idle(shape: UnitShape) -> set[int]:
    """The weights that have no effect whatever the sources do."""
    rows = shape.local_rows()
    if rows is None:
        return set()
    apply, totals = ACTIVATIONS[shape.activation].apply, list(map(shape.total, rows))
    return {
        index
        for index, weight in enumerate(shape.weights)
        if all(apply(total) == apply(total - weight * row[index]) for total, row in zip(totals, rows, strict=True))
    }
