"""Units that compute the same function of the inputs."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.expr import terms
from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.estimates import TINY
from perceptron_spec.lint.findings import Finding
from perceptron_spec.lint.rule import LintRule
from perceptron_spec.lint.simulation import DOUBT, Sample, Simulation
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Row

_Pair = tuple[int, int]
"""A unit, and an earlier one that it may equal."""
_EXACT_DOUBT = 2.0**-36
"""Covers the rounding in adding up one sample's values."""


class DuplicateUnits(LintRule[_Pair]):
    """Is there a row on which these two units differ?"""

    topic = "whether these duplicate other units"

    def __init__(self, context: LintContext, simulation: Simulation) -> None:
        super().__init__(context, simulation)
        self._classes = [[signal for signal in context.live if signal in context.own]]
        """Units that no row has told apart, each class ascending."""
        self._distinct: set[_Pair] = set()
        self._original: dict[int, int] = {}
        self._generator = np.random.default_rng(0)

    def _open_classes(self) -> Iterator[list[int]]:
        for members in self._classes:
            left = [s for s in members if s not in self.context.constants and s not in self._original]
            if len(left) > 1:
                yield left

    def pending(self) -> list[_Pair]:
        pairs = []
        for members in self._open_classes():
            for later in members[1:]:
                earlier = next(signal for signal in members if (later, signal) not in self._distinct)
                if earlier != later:
                    pairs.append((later, earlier))
        return pairs

    def observe(self, sample: Sample) -> None:
        """Equal units have equal sums over the rows, whatever weight each row is given."""
        factors = self._generator.standard_normal(sample.values.shape[1])
        refined = []
        for members in map(np.array, self._open_classes()):
            check_deadline()
            values, errors = sample.estimates.at(members)
            keys = values @ factors
            share = _EXACT_DOUBT if self.simulation.is_exact[members].all() else DOUBT
            slack = share * (abs(values) @ abs(factors)).max() + TINY
            if errors is not None:
                slack += 2 * (errors @ abs(factors)).max()
            order = np.argsort(keys)
            parts = np.split(members[order], np.flatnonzero(np.diff(keys[order]) > slack) + 1)
            refined += [sorted(part.tolist()) for part in parts if len(part) > 1]
        self._classes = refined

    def deduce(self) -> None:
        for members in list(self._open_classes()):
            firsts: dict[object, int] = {}
            for signal in members:
                check_deadline()
                sources, weights, *rest = self.context.sums.whole(signal)
                wiring = frozenset(zip(sources, weights, strict=True)), *rest, self.network.activation(signal)
                if firsts.setdefault(wiring, signal) != signal:
                    self._original[signal] = firsts[wiring]

    def formulas(self, questions: Sequence[_Pair]) -> tuple[Network, list[Formula]]:
        read = self.context.goal.reader.signal
        return self.network, [self.context.allowed_and(terms.compare("!=", read(a), read(b))) for a, b in questions]

    def answer(self, question: _Pair, row: Row | None) -> None:
        if row is None:
            self._original[question[0]] = question[1]
        else:
            self._distinct.add(question)

    def to_steer(self) -> Iterable[int]:
        return (signal for pair in self.pending() for signal in pair)

    def _first(self, signal: int) -> int:
        while signal in self._original:
            signal = self._original[signal]
        return signal

    def findings(self) -> Iterator[Finding]:
        network = self.network
        for signal in sorted(self._original.keys() - self.context.constants.keys()):
            first, sources = self._first(signal), self.context.sums.whole(signal).sources
            # A unit that only passes another on is how a spec gives it a second name.
            if len(sources) > 1 or self._first(sources[0]) != first:
                name, at = network.name(signal), network.location(first)
                problem = f"'{name}' equals '{network.name(first)}' (line {at.line}) {self.context.on_every_input}"
                remedy = f"check its weights, or read '{network.name(first)}' in its place"
                yield Finding("duplicate-unit", network.location(signal), name, problem, remedy)
