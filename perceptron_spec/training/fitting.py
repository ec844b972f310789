"""Finding float parameters that get a dataset's rows right: by the perceptron rule, Newton steps or backpropagation."""

import math
from collections.abc import Mapping

import numpy as np

from perceptron_spec.base.diagnostics import counted
from perceptron_spec.base.numbers import Number, format_number
from perceptron_spec.base.progress import report_progress
from perceptron_spec.model.exact import Array
from perceptron_spec.model.units import Unit
from perceptron_spec.training.backprop import Backpropagation, first_steps, random_starts
from perceptron_spec.training.dataset import Dataset
from perceptron_spec.training.gauss_newton import newton_steps
from perceptron_spec.training.max_margin import widened
from perceptron_spec.training.perceptron_rule import PerceptronRule
from perceptron_spec.training.recorder import Recorder
from perceptron_spec.training.rounding import LearnedUnit
from perceptron_spec.training.rule_trace import RuleTrace, Trace, ending_text
from perceptron_spec.training.surrogate_builder import as_float

_POLISHED = 3
"""So many of the best networks of an attempt are finished with Newton steps."""
_MOST_DOUBLINGS = 5
_RULE_NANOSECONDS = 2e8
"""The perceptron rule may need a number of updates that is exponential in the inputs, so its work is capped."""


class Fitter:
    def __init__(self, dataset: Dataset, recorder: Recorder, random: np.random.Generator, trace: Trace | None) -> None:
        self._dataset, self._recorder, self._random, self._trace = dataset, recorder, random, trace
        self.learners = LearnedUnit.every(dataset.goal.network, dataset.batch)
        self.parameters = np.zeros(dataset.surrogate.parameter_count)
        self.slack = math.floor((1 - dataset.goal.claims.min_accuracy) * dataset.batch.row_count)
        """How many rows may be wrong."""
        self.fewest = self.fewest_ever = dataset.batch.errors(self.parameters)
        """The wrong rows of `parameters`; and of any parameters, even those given up for a fresh start."""

    @property
    def fits(self) -> bool:
        return self.fewest <= self.slack

    def take_new_rows(self) -> None:
        self.fewest = self.fewest_ever = self._dataset.batch.errors(self.parameters)
        self._say("counterexamples added")

    def start_afresh(self, attempt: int) -> None:
        """Give up the parameters, and halve the number of rows that may be wrong."""
        self.slack //= 2
        self.fewest = self._dataset.batch.row_count
        self.by_backpropagation(attempt, keeps_best=False)

    def widen(self) -> bool:
        """Move to the widest margin. Returns whether the parameters changed."""
        before, wide = self.parameters, widened(self._dataset.batch, self.parameters)
        self._offer(wide, self._dataset.batch.errors(wide))
        return self.parameters is not before

    def _offer(self, parameters: Array, errors: int) -> None:
        if errors <= self.fewest:
            self.parameters, self.fewest = parameters, errors
            self.fewest_ever = min(errors, self.fewest_ever)

    def by_rule(self, learns_bias: Mapping[int, bool]) -> dict[int, Unit] | None:
        """The rule's own exact units, if it applies and gets there with short numbers."""
        rule, recorder = PerceptronRule.if_applicable(self._dataset.constraints, learns_bias), self._recorder
        if rule is None or rule.epoch_nanoseconds >= _RULE_NANOSECONDS / 4:
            return None
        trace = RuleTrace(self._dataset.goal.network, rule, self._trace) if self._trace else None
        recorder.units(rule.units(), 0)
        try:
            for update in rule.updates(self.slack, most_nanoseconds=_RULE_NANOSECONDS):
                if trace:
                    trace.update(update)
                if recorder.line_unit:
                    recorder.units(rule.units(), update.epoch, rule.constraints.inputs.row(update.row))
        finally:
            recorder.errors += rule.errors
            self.fewest_ever = min([self.fewest_ever, *rule.errors])
        if self._trace:
            self._trace(ending_text(rule))
        if rule.errors[-1] > self.slack:
            return None
        units, parameters = rule.units(), self.parameters.copy()
        for learner in self.learners:
            _, weights, bias, _ = units[learner.signal]
            parameters[learner.indices] = learner.standard(np.array(list(map(as_float, weights))), as_float(bias))
        self._offer(parameters, self._dataset.batch.errors(parameters))
        if all(_is_short(weight) for unit in units.values() for weight in unit.weights):
            return units
        if self._trace:
            self._trace("these weights are long, so shorter ones that get the same rows right are sought")
        return None

    def by_newton(self) -> None:
        """From the best parameters so far."""
        if self._recorder.method == "perceptron rule":
            self._recorder.restart("Newton steps")
        # Leaving rows out from the start could settle on the wrong ones.
        for slack in sorted({0, self.slack}):
            if not self.fits:
                for parameters, errors in newton_steps(self._dataset.batch, self.parameters, slack):
                    self._record(parameters, errors)
        self._say("Newton steps")

    def by_backpropagation(self, attempt: int, keeps_best: bool) -> None:
        """From random weights, for twice as long as the attempt before."""
        batch, recorder = self._dataset.batch, self._recorder
        start = random_starts(batch, self._random)
        if keeps_best:
            start[0] = self.parameters
        run, task = Backpropagation(batch, start), f"training, attempt {attempt + 1}"
        try:
            run.run(first_steps(batch) << min(attempt, _MOST_DOUBLINGS), self.slack, self._random, task)
        finally:
            ranked = np.argsort(run.fewest, kind="stable")[:_POLISHED].tolist()
            recorder.restart("backpropagation")
            recorder.errors += [int(errors[ranked[0]]) for errors in run.errors]
            self._offer(run.best[ranked[0]], int(run.fewest[ranked[0]]))
        for network in ranked:
            if not self.fits:
                report_progress(task, 1)
                for parameters, errors in newton_steps(batch, run.best[network], self.slack):
                    if errors < self.fewest:
                        self._record(parameters, errors)
        self._record_line(self.parameters)
        self._say(f"backpropagation, attempt {attempt + 1}, {counted(len(run.errors) - 1, 'epoch')}")

    def _record(self, parameters: Array, errors: int) -> None:
        self._offer(parameters, errors)
        self._recorder.errors.append(errors)
        self._record_line(parameters)

    def _record_line(self, parameters: Array) -> None:
        if self._recorder.line_unit:
            self._recorder.line(*self.learners[0].real(parameters))

    def _say(self, what: str) -> None:
        if self._trace:
            self._trace(f"{what}: {self.fewest:,} of {counted(self._dataset.batch.row_count, 'row')} wrong")


def _is_short(weight: Number) -> bool:
    """Numbers such as 12 and -0.45 are written just as the trace ends with them."""
    return len(format_number(weight).replace(".", "").lstrip("-0")) <= 2
