"""Inputs that no output depends on. `assume` plays no part: it may leave no two rows that differ in one input."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from perceptron_spec.base.numbers import Number
from perceptron_spec.engines.layered.evaluator import Layered
from perceptron_spec.engines.rows import Rows
from perceptron_spec.expr import build, terms
from perceptron_spec.expr.values import Reader
from perceptron_spec.lint.context import LintContext
from perceptron_spec.lint.estimates import Estimates
from perceptron_spec.lint.findings import Finding
from perceptron_spec.lint.rule import LintRule
from perceptron_spec.lint.simulation import Sample, Simulation
from perceptron_spec.model.exact import Array
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Row
from perceptron_spec.model.units import FIRST_INPUT

_ROWS_AT_ONCE = 1024
_CELLS_AT_ONCE = 2**22
_NANOSECONDS_OF_MOVES = 1e8
_FIRST_ROWS = 2
_BOUNDARY_STEPS, _BOUNDARY_ROUNDS = 32, 4


class IdleInputs(LintRule[int]):
    """Is there a row on which changing this input changes an output?"""

    topic = "whether these inputs have an effect"
    most_at_once = 8

    def __init__(self, context: LintContext, simulation: Simulation) -> None:
        super().__init__(context, simulation)
        self._outputs = np.array(self.network.output_signals, dtype=np.intp)
        self._layered = Layered(self.network, self.network.output_signals)
        self._open = set(self.network.input_signals)
        self.deduce()

    def pending(self) -> list[int]:
        return [] if self.context.has_constant_outputs else sorted(self._open)

    def observe(self, sample: Sample) -> None:
        ends = sample.rows.values.min(axis=0), sample.rows.values.max(axis=0)
        outputs = sample.estimates.at(self._outputs)
        self._move_inputs(sample.rows.take(slice(_FIRST_ROWS)), ends)
        differing = np.flatnonzero(self._differ(outputs, outputs.at(np.s_[:, -1:])))
        if self._open and len(differing):
            self._move_inputs(self._boundary(sample.rows.take(np.array([differing[-1], -1]))), ends)
        self._move_inputs(sample.rows.take(slice(_FIRST_ROWS, None)), ends)

    def _outputs_on(self, rows: Rows) -> Estimates:
        if self.simulation.estimator:
            return self.simulation.estimator(rows).at(self._outputs)
        outputs = np.empty((len(self._outputs), len(rows.values)))
        self._layered.values(rows, outputs)
        return Estimates(outputs)

    def _differ(self, first: Estimates, second: Estimates) -> Array:
        """The rows on which some output surely differs."""
        return np.asarray(self.simulation.differ(self._outputs, first, second).any(axis=0))

    def _boundary(self, pair: Rows) -> Rows:
        """Narrow two rows whose outputs differ to two neighbours. There, even an input of a wide majority decides."""
        for _ in range(_BOUNDARY_ROUNDS):
            first, last = pair.values
            columns = np.flatnonzero(first != last)
            steps = np.tile(first, (_BOUNDARY_STEPS + 1, 1))
            for step, changed in enumerate(np.array_split(columns, _BOUNDARY_STEPS), 1):
                steps[step:, changed] = last[changed]
            outputs = self._outputs_on(pair._replace(values=steps))
            step = int(self._differ(outputs.at(np.s_[:, :-1]), outputs.at(np.s_[:, 1:])).argmax())
            pair = pair._replace(values=steps[step : step + 2])
            if len(columns) <= _BOUNDARY_STEPS:
                break
        return pair

    def _move_inputs(self, rows: Rows, ends: tuple[Array, Array]) -> None:
        """Each row again with one open input at an end of its range, for as many rows as are affordable."""
        (lows, highs), width = ends, len(self.network.input_names)
        at_once = max(min(_ROWS_AT_ONCE, _CELLS_AT_ONCE // width), 1)
        affordable = _NANOSECONDS_OF_MOVES / (3 * self._layered.schedule.cost + 4 * width)
        done = 0
        while self._open and done < len(rows.values) and (affordable > 0 or done < _FIRST_ROWS):
            columns = np.array(sorted(self._open)) - FIRST_INPUT
            chosen = rows.take(slice(done, done + max(at_once // len(columns), 1)))
            before = self._outputs_on(chosen)
            done += len(chosen.values)
            for start in range(0, len(columns), at_once):
                grids = np.meshgrid(np.arange(len(chosen.values)), columns[start : start + at_once])
                bases, moved = (grid.ravel() for grid in grids)
                changed, each = chosen.take(bases), np.arange(len(bases))
                is_high = changed.values[each, moved] == highs[moved]
                changed.values[each, moved] = np.where(is_high, lows[moved], highs[moved])
                differs = self._differ(before.at(np.s_[:, bases]), self._outputs_on(changed))
                self._open.difference_update((FIRST_INPUT + moved[differs]).tolist())
                affordable -= len(bases)

    def deduce(self) -> None:
        context = self.context
        stops = frozenset() if context.is_assumed else frozenset(context.constants)
        for signal in self._open - context.reaching(self.network.output_signals, stops):
            self.answer(signal, None)

    def formulas(self, questions: Sequence[int]) -> tuple[Network, list[Formula]]:
        """The network beside a copy for each input, in which that input is held at one value."""
        both, outputs = self.network, []
        for signal in questions:
            both, held = both.beside(self._holding(signal))
            outputs.append(held)
        read, formulas = Reader(both).signal, []
        for signal, held in zip(questions, outputs, strict=True):
            value = terms.of_number(self._held_value(signal))
            pairs = zip(self.network.output_signals, held, strict=True)
            differs = [terms.compare("!=", read(own), value if own == signal else read(copy)) for own, copy in pairs]
            formulas.append(build.any_of(differs))
        return both, formulas

    def _held_value(self, signal: int) -> Number:
        return self.network.domain(signal).interval.low or 0

    def _holding(self, signal: int) -> Network:
        network, changed = self.network, {}
        for reader in (network.first_unit + network.units.readers[network.units.sources == signal]).tolist():
            unit = network.unit(reader)
            weights, index = list(unit.weights), unit.sources.index(signal)
            bias, weights[index] = unit.bias + weights[index] * self._held_value(signal), 0
            changed[reader] = unit._replace(weights=weights, bias=bias)
        return network.with_units(changed)

    def answer(self, question: int, row: Row | None) -> None:
        self._open.discard(question)
        if row is None and self.network.domain(question).interval.only_value is None:
            self.context.idle_inputs.add(question)

    def to_steer(self) -> Iterable[int]:
        whole, inputs = self.context.sums.whole, set(self.pending())
        return [s for s in self.context.live if not inputs.isdisjoint(whole(s).sources)] if inputs else []

    def findings(self) -> Iterator[Finding]:
        for signal in () if self.context.has_constant_outputs else sorted(self.context.idle_inputs):
            name = self.network.name(signal)
            remedy = "check the weights that read it, or remove it"
            yield Finding("input-no-effect", self.network.origin, name, f"no output depends on '{name}'", remedy)
