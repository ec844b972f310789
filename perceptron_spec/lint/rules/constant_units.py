"""Units and outputs that have one value, and the units that make them so."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import filterfalse

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import listing
from perceptron_spec.base.numbers import Number, short_number, simplest
from perceptron_spec.engines import reference
from perceptron_spec.expr import terms
from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.estimates import Estimates
from perceptron_spec.lint.findings import Finding
from perceptron_spec.lint.rule import LintRule
from perceptron_spec.lint.simulation import Sample, Simulation
from perceptron_spec.lint.unit_bounds import constants_needed, only_value, sum_bounds
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Row
from perceptron_spec.model.units import ONE


class ConstantUnits(LintRule[int]):
    """Is there a row on which this unit is not what it is on the first?"""

    topic = "whether these are constant"

    def __init__(self, context: LintContext, simulation: Simulation) -> None:
        super().__init__(context, simulation)
        self._is_open = np.zeros(self.network.signal_count, dtype=bool)
        self._is_open[context.live] = True
        self._first: Estimates | None = None

    def _open(self) -> list[int]:
        signals: list[int] = np.flatnonzero(self._is_open).tolist()
        return signals

    def pending(self) -> list[int]:
        """A used spec's units are asked about only if they may be why an output is constant."""
        context, outputs = self.context, set(self.network.output_signals)
        causes = set(filterfalse(context.is_inside_argmax, context.reaching(outputs & context.constants.keys())))
        return [signal for signal in self._open() if signal in context.own or signal in causes or signal in outputs]

    def observe(self, sample: Sample) -> None:
        if self._first is None:
            self._first = sample.estimates.at(np.s_[:, [0]])
        signals = np.flatnonzero(self._is_open)
        varies = self.simulation.differ(signals, sample.estimates.at(signals), self._first.at(signals)).any(axis=1)
        self._is_open[signals[varies]] = False

    def deduce(self) -> None:
        for signal in self._open():
            check_deadline()
            value = only_value(self.context, signal)
            if value is not None:
                self._is_open[signal] = False
                self.context.constants[signal] = simplest(value)

    @cached_property
    def _first_values(self) -> dict[int, Number]:
        assert self.context.allowed_row is not None
        return reference.evaluate(self.network, self.context.allowed_row).values

    def formulas(self, questions: Sequence[int]) -> tuple[Network, list[Formula]]:
        read, first = self.context.goal.reader.signal, self._first_values
        differs = (terms.compare("!=", read(signal), terms.of_number(first[signal])) for signal in questions)
        return self.network, list(map(self.context.allowed_and, differs))

    def answer(self, question: int, row: Row | None) -> None:
        self._is_open[question] = False
        if row is None:
            self.context.constants[question] = self._first_values[question]

    def findings(self) -> Iterator[Finding]:
        context, network = self.context, self.network
        always = context.on_every_input
        for name, signal in zip(context.goal.output_names, network.output_signals, strict=True):
            if signal <= ONE:
                problem = f"the output '{name}' is wired to the constant {signal}"
                yield Finding("constant-output", network.origin, name, problem, "wire it to a signal, or remove it")
            elif signal in context.constants:
                problem = f"the output '{name}' is {short_number(context.constants[signal])} {always}"
                causes = self._causes(signal)
                if causes in ([], [signal]):
                    problem, remedy = problem + self._reason(signal), "check its weights and bias"
                else:
                    each = (f"'{network.name(s)}' is always {short_number(context.constants[s])}" for s in causes)
                    problem += f", because {listing(each, 4)}"
                    at = network.location(causes[0])
                    remedy = f"check the weights and bias of '{network.name(causes[0])}' ({at.path}:{at.line})"
                yield Finding("constant-output", network.part(signal)[0].location, name, problem, remedy)
        for signal in sorted((context.constants.keys() & context.own) - set(network.output_signals)):
            name = network.name(signal)
            problem = f"'{name}' is {short_number(context.constants[signal])} {always}{self._reason(signal)}"
            remedy = "check its weights and bias, or fold it into the biases of the units that read it"
            yield Finding("constant-unit", network.location(signal), name, problem, remedy)

    def _reason(self, signal: int) -> str:
        """The bound on the sum that explains a constant, if one does."""
        context = self.context
        low, high = sum_bounds(context, signal)
        words, bound = ("at least", low) if context.constants[signal] > 0 else ("at most", high)
        if bound is None or context.is_inside_argmax(signal) or only_value(context, signal) is None:
            return ""
        return f": its sum is {'always' if low == high else words} {short_number(bound)}"

    def _causes(self, output: int) -> list[int]:
        """The constant units, furthest back, without which the output's bounds would not pin it down."""
        queue, causes = [output], []
        seen = set(queue)
        for signal in queue:
            needed = constants_needed(self.context, signal)
            if not needed and not self.context.is_inside_argmax(signal):
                causes.append(signal)
            queue += [source for source in needed if source not in seen]
            seen.update(needed)
        return causes
