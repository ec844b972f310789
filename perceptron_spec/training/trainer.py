"""From a spec with `weights: learn` to a verified spec: fit, round, verify, and learn from what the verifier finds."""

import math
import os
import time
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from perceptron_spec.base.deadline import OutOfTime, check_deadline, checked_timeout, time_limit
from perceptron_spec.base.diagnostics import counted, printable_path
from perceptron_spec.base.limits import DEFAULT_RESTARTS, DEFAULT_TIMEOUT
from perceptron_spec.base.numbers import format_number
from perceptron_spec.interop.opening import open_spec
from perceptron_spec.loader.load import LoadOptions, PathLike
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.result import Result
from perceptron_spec.model.units import Unit
from perceptron_spec.training import infeasibility
from perceptron_spec.training.dataset import Dataset
from perceptron_spec.training.fitting import Fitter
from perceptron_spec.training.history import History
from perceptron_spec.training.learned_entries import LearnedEntries
from perceptron_spec.training.outcome import NotTrained, Trained, verdict_lines, verified
from perceptron_spec.training.recorder import Recorder
from perceptron_spec.training.rounding import shortest
from perceptron_spec.training.rule_run import RuleOptions, RuleRun
from perceptron_spec.training.rule_trace import Trace

_LOAD_GRACE = 1.0
_INSTANT = 1e-9
"""The least time that loading leaves, since a timeout must be above 0."""
_GRACE = 3.0
"""There is no accuracy to report without rows, so finding them may take this long whatever the timeout."""


def load_in_time(path: PathLike, options: LoadOptions, timeout: float | None) -> tuple[Definition, float]:
    """The spec, and the seconds that are left to train it. Raises NotTrained if loading takes them all."""
    seconds, started = checked_timeout(timeout) or math.inf, time.monotonic()
    try:
        with time_limit(max(seconds, _LOAD_GRACE)):
            return open_spec(path, options), max(started + seconds - time.monotonic(), _INSTANT)
    except OutOfTime:
        raise _too_soon(os.fspath(path), "", "the spec was loaded") from None


def train(
    definition: Definition,
    seed: int = 0,
    restarts: int = DEFAULT_RESTARTS,
    timeout: float | None = DEFAULT_TIMEOUT,
    trace: Trace | None = None,
    rule: RuleOptions | None = None,
) -> Trained:
    """Raises NotTrained if the claims are not met, and SpecError if the spec cannot be trained at all.

    With `rule`, the perceptron rule runs alone.
    """
    for name, value in (("seed", seed), ("restarts", restarts), ("epochs", rule.epochs if rule else 0)):
        if not isinstance(value, int | np.integer) or value < 0:
            raise ValueError(f"{name} is {value!r}, but it must be a whole number, 0 or more")
    seconds, started = checked_timeout(timeout) or math.inf, time.monotonic()
    infeasibility.require_trainable(definition, needs_marks=rule is None)
    # A network that overflows has its rows counted as wrong, and loses to the others.
    with np.errstate(all="ignore"):
        try:
            with time_limit(max(seconds, _GRACE)):
                random = np.random.default_rng(seed)
                trainer = RuleRun(definition, rule, trace) if rule else _Trainer(definition, random, restarts, trace)
        except OutOfTime:
            raise _too_soon(definition.path, definition.name, "the rows to learn from were found") from None
        try:
            with time_limit(started + seconds - time.monotonic()):
                trained = trainer.run()
        except OutOfTime:
            raise trainer.failure(is_out_of_time=True) from None
        if trained is None:
            raise trainer.failure()
    return trained


def _too_soon(path: str, name: str, step: str) -> NotTrained:
    message = f"{path}: not trained: the time ran out before {step}; try a longer --timeout"
    return NotTrained(message, Fraction(0), History(name, "perceptron rule", 0, ()), None, None)


class _Trainer:
    def __init__(self, definition: Definition, random: np.random.Generator, restarts: int, trace: Trace | None) -> None:
        self._definition, self._restarts = definition, restarts
        self._entries = LearnedEntries(definition)
        self._entries.require_room()
        self._dataset = Dataset(definition, self._entries.learns_bias, random)
        self._recorder = Recorder(definition, self._entries.learns_bias)
        self._fitter = Fitter(self._dataset, self._recorder, random, trace)
        self._failed_attempts = 0
        self._result: Result | None = None
        self._diagnoses: dict[int, infeasibility.Diagnosis] = {}

    def run(self) -> Trained | None:
        """Each round fits the rows, then widens, rounds and verifies, unless one of those steps finds wrong rows."""
        dataset, fitter = self._dataset, self._fitter
        units = fitter.by_rule(self._entries.learns_bias)
        while units or self._fit():
            # Floats may never get every real row right where their rounding does, so there only that is searched.
            is_real = dataset.samples_reals
            has_new_rows = (not is_real or bool(units)) and dataset.add_wrong_rows(fitter.parameters)
            if not has_new_rows and not units and fitter.widen() and not is_real:
                has_new_rows = dataset.add_wrong_rows(fitter.parameters)
            if not has_new_rows and not units:
                units, rounded = shortest(dataset.batch, fitter.learners, fitter.parameters, fitter.slack, is_real)
                has_new_rows = (units is not None or is_real) and dataset.add_wrong_rows(rounded)
            if not has_new_rows and units is not None:
                trained = self._verified(units)
                if trained.result.status != "refuted":
                    return trained if trained.result.ok else None
                has_new_rows = dataset.add_counterexamples(trained.result.counterexamples)
            units = None
            if has_new_rows:
                fitter.take_new_rows()
            elif self._failed_attempts < self._restarts:
                # The rows are right in floats and there are no more to learn from, so only other weights can help.
                self._failed_attempts += 1
                fitter.start_afresh(self._failed_attempts)
            else:
                break
        return None

    def _fit(self) -> bool:
        """Get the rows right in floats. False once every attempt is spent, or is known to be in vain."""
        dataset, fitter = self._dataset, self._fitter
        is_refit = dataset.is_sampled and bool(self._recorder.errors)
        if not fitter.fits and (is_refit or dataset.surrogate.is_linear):
            fitter.by_newton()
        while not fitter.fits and self._failed_attempts <= self._restarts:
            fitter.by_backpropagation(self._failed_attempts, is_refit)
            if not fitter.fits:
                self._failed_attempts, is_refit = self._failed_attempts + 1, False
                if self._is_hopeless or (not fitter.slack and self._diagnosis().proof):
                    break
        return fitter.fits

    def _verified(self, units: Mapping[int, Unit]) -> Trained:
        trained, text, result = verified(self._definition, self._entries.document(units))
        if result.status == "undecided" and self._result is not None:
            # If the time ran out, the last refutation says more than this verdict.
            check_deadline()
        self._result = result
        self._recorder.units(units)
        return Trained(trained, text, result, self._recorder.history(self._dataset.examples))

    @property
    def _is_hopeless(self) -> bool:
        return bool(self._dataset.constraints.hopeless.sum() > self._fitter.slack)

    def _diagnosis(self) -> infeasibility.Diagnosis:
        constraints = self._dataset.constraints
        if self._is_hopeless:
            return infeasibility.hopeless_rows(constraints)
        if constraints.row_count not in self._diagnoses:
            self._diagnoses[constraints.row_count] = infeasibility.single_units(
                constraints, self._entries.learns_bias, can_synthesise=not self._dataset.samples_reals
            )
        return self._diagnoses[constraints.row_count]

    def failure(self, is_out_of_time: bool = False) -> NotTrained:
        dataset, needed = self._dataset, self._definition.claims.min_accuracy
        rows = dataset.batch.row_count
        right = rows - self._fitter.fewest_ever
        cause = "the time ran out; " if is_out_of_time else ""
        lines = [
            f"{printable_path(self._definition.path)}: not trained: {cause}the best accuracy was"
            f" {format_number(Fraction(10_000 * right // rows, 100))}%"
            f" ({right:,} of {counted(rows, 'sampled row' if dataset.is_sampled else 'row')} right)"
            + (f", and min_accuracy is {format_number(needed)}" if needed < 1 else "")
        ]
        result, proof = None, None
        if right < needed * rows:
            text, proof = self._diagnosis()
            advice = "a longer --timeout" if is_out_of_time else "more --restarts, another --seed"
            if proof and needed < 1:
                lines.append("a lower min_accuracy may be met, but not every row can be right:")
            lines.append(text or f"try {advice}, or a network with more hidden units")
        elif self._result is not None:
            result = self._result
            lines += verdict_lines(self._definition, result)
        elif not is_out_of_time:
            lines.append("no exact numbers near the weights found get those rows right; allow a tolerance in a table")
        lines += [f"{check.source.location}: {infeasibility.UNGUIDED}" for check in dataset.properties.unguided]
        history = self._recorder.history(dataset.examples)
        history = history._replace(errors=history.errors or (rows - right,))
        return NotTrained("\n".join(lines), Fraction(right, rows), history, proof, result)
