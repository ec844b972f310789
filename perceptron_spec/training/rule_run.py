"""Training by the perceptron rule alone, as an exercise sets it: no rounding, no restart and no other method."""

from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from perceptron_spec.base.deadline import OutOfTime
from perceptron_spec.base.diagnostics import Problem, counted, printable_path, quoted
from perceptron_spec.base.limits import DEFAULT_EPOCHS
from perceptron_spec.base.numbers import Number, parse_number
from perceptron_spec.base.progress import report_progress
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.result import Result
from perceptron_spec.training import infeasibility
from perceptron_spec.training.history import History, RuleStep
from perceptron_spec.training.learned_entries import LearnedEntries
from perceptron_spec.training.outcome import NotTrained, Trained, verdict_lines, verified
from perceptron_spec.training.perceptron_rule import rule_for
from perceptron_spec.training.recorder import Recorder
from perceptron_spec.training.rule_table import RuleTable
from perceptron_spec.training.rule_trace import Trace, ending_text

_MOST_KEPT_NUMBERS = 200_000
"""The history keeps the first steps, up to about so many weights."""
_LINES_UNDER_A_HEADER = 2000
_LONGEST_CYCLE_SHOWN = 40


class RuleOptions(NamedTuple):
    rate: Number = 1
    fixed_bias: bool = False
    epochs: int = DEFAULT_EPOCHS


def rule_options(rule: bool, rate: object, fixed_bias: bool, epochs: int | None) -> RuleOptions | None:
    """From what a user gave. A rate is a number or its text, and a float means its shortest decimal."""
    if not rule:
        if rate is not None or epochs is not None or fixed_bias:
            problem = "a rate, epochs and a fixed bias are for the perceptron rule alone"
            raise Problem("bad-option", problem, "add --rule (rule=True in Python)")
        return None
    number = 1 if rate is None else parse_number(str(rate))
    if number is None or number <= 0:
        raise Problem("bad-option", f"the rate cannot be {quoted(str(rate))}", "give a number above 0, such as 0.1")
    return RuleOptions(number, fixed_bias, DEFAULT_EPOCHS if epochs is None else epochs)


class RuleRun:
    def __init__(self, definition: Definition, options: RuleOptions, trace: Trace | None) -> None:
        self._definition, self._trace = definition, trace
        self._rule = rule = rule_for(definition, *options)
        self._entries = LearnedEntries(definition)
        self._entries.require_room()
        self._table, self._recorder = RuleTable(rule), Recorder(definition, rule.signals)
        self._slack = int((1 - definition.claims.min_accuracy) * rule.constraints.row_count)
        self._steps: list[RuleStep] = []
        self._has_traced = False
        self._result: Result | None = None

    def run(self) -> Trained | None:
        if self._is_hopeless:
            return None
        self._run_rule()
        if self._rule.ending != "converged":
            return None
        if self._trace:
            self._trace(ending_text(self._rule))
        definition, text, self._result = verified(self._definition, self._entries.document(self._rule.units()))
        return Trained(definition, text, self._result, self._history()) if self._result.ok else None

    def _run_rule(self) -> None:
        rule, recorder, trace = self._rule, self._recorder, self._trace
        most_kept = _MOST_KEPT_NUMBERS // (len(rule.sources) + 1)
        untraced: list[RuleStep] = []
        recorder.units(rule.units(), 0)
        with suppress(OutOfTime):
            for update in rule.updates(self._slack, every_row=True):
                if not update.row:
                    report_progress("training", update.epoch / rule.most_epochs)
                if recorder.line_unit and update.changes.any():
                    recorder.units(rule.units(), update.epoch, rule.constraints.inputs.row(update.row))
                is_kept = len(self._steps) < most_kept
                rows = list(self._table.rows(rule.step(update))) if trace or is_kept else []
                self._steps += rows if is_kept else []
                untraced += rows if trace else []
                if len(untraced) >= _LINES_UNDER_A_HEADER:
                    self._write(untraced)
                    untraced = []
        self._write(untraced)

    def _write(self, steps: list[RuleStep]) -> None:
        """A column is as wide as its widest cell, so steps are traced many at a time."""
        if self._trace and steps:
            heading = [] if self._has_traced else self._table.heading()
            for line in [*heading, *self._table.lines(steps, with_start=not self._has_traced)]:
                self._trace(line)
            self._has_traced = True

    @property
    def _is_hopeless(self) -> bool:
        return bool(self._rule.constraints.hopeless.sum() > self._slack)

    def _history(self) -> History:
        self._recorder.errors = self._rule.errors or [self._rule.wrong_rows()]
        history = self._recorder.history(self._rule.constraints.examples)
        return history._replace(steps=tuple(self._steps), repeats=self._rule.repeats)

    def failure(self, is_out_of_time: bool = False) -> NotTrained:
        rule, history, diagnosis = self._rule, self._history(), infeasibility.Diagnosis()
        if self._is_hopeless:
            lines = [infeasibility.hopeless_rows(rule.constraints).text]
        elif self._result is not None:
            lines = verdict_lines(self._definition, self._result)
        elif is_out_of_time or rule.ending is None:
            lines = ["the time ran out; try a longer --timeout"]
        else:
            learns_bias = dict(zip(rule.signals, rule.learns_bias, strict=True))
            diagnosis = infeasibility.single_units(rule.constraints, learns_bias, can_synthesise=True)
            ending = f"a cycle: {ending_text(rule)}" if rule.ending == "cycle" else ending_text(rule)
            lines = [ending, *self._cycle_lines(), diagnosis.text if diagnosis.proof else self._advice()]
        message = f"{printable_path(self._definition.path)}: not trained: " + "\n".join(lines)
        accuracy = Fraction(history.rows - min(history.errors), history.rows)
        return NotTrained(message, accuracy, history, diagnosis.proof, self._result)

    def _cycle_lines(self) -> list[str]:
        """The steps that repeat, unless the trace has just shown them or they are many."""
        rule = self._rule
        if rule.repeats is None or self._trace:
            return []
        count = (len(rule.errors) - 1 - rule.repeats) * rule.constraints.row_count * len(rule.signals)
        cycle = [step for step in self._steps if step.epoch > rule.repeats]
        if len(cycle) != count or count > _LONGEST_CYCLE_SHOWN:
            return ["--trace shows the steps that repeat"]
        return ["", *self._table.lines(cycle), ""]

    def _advice(self) -> str:
        rule = self._rule
        wrong = f"it ends with {rule.errors[-1]:,} of {counted(rule.constraints.row_count, 'row')} wrong"
        if rule.ending == "stopped":
            return f"{wrong}; try more --epochs"
        return f"{wrong}; let the bias learn too" if not all(rule.learns_bias) else wrong
