"""Backpropagation with Adam, on several networks at once.

A step has no slope, so tanh's stands in for it. A hidden step also begins as tanh, and hardens as the run goes on.
"""

import math
from collections.abc import Iterator

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.progress import report_progress
from perceptron_spec.model.exact import Array
from perceptron_spec.training.batch import TrainingBatch

_BATCH_ROWS = 256
_FIRST_STEPS, _FIRST_EPOCHS = 400, 4
_MOST_NETWORKS = 32
_STEP_NANOSECONDS = 200_000
"""Networks are added while a step takes less than about this, since below it numpy's overhead is the cost."""
_BETA1, _BETA2, _TOP_RATE = 0.9, 0.99, 0.1
_HARDENS_FROM, _HARD_AT = 0.2, 0.7
"""As shares of the run."""
_EMPHASIS_FADES = 0.01


def first_steps(batch: TrainingBatch) -> int:
    return max(_FIRST_STEPS, _FIRST_EPOCHS * batch.row_count // _BATCH_ROWS)


def random_starts(batch: TrainingBatch, random: np.random.Generator) -> Array:
    count = int(np.clip(_STEP_NANOSECONDS / (min(batch.row_count, _BATCH_ROWS) * batch.row_cost), 1, _MOST_NETWORKS))
    starts = batch.surrogate.random_parameters(random, count)
    # Some functions are learned best from steps that begin sharp, and others from ones that begin soft.
    return starts * random.uniform(1, 3.5, (count, 1)) if batch.surrogate.has_hidden_steps else starts


class Backpropagation:
    """One run. What it has found can be read even if the deadline cuts it short."""

    def __init__(self, batch: TrainingBatch, start: Array) -> None:
        self._batch, self.best = batch, start
        """Shape (networks, parameters): each network when it had the fewest wrong rows."""
        self.fewest = batch.wrong_rows(batch.sums(start))
        self.errors = [self.fewest]
        """Each network's wrong rows, at the start and after each epoch."""

    def run(self, steps: int, slack: int, random: np.random.Generator, task: str) -> None:
        """Ends early once some network has at most `slack` rows wrong."""
        batch, parameters = self._batch, self.best.copy()
        emphasis = np.ones((len(parameters), 1, batch.row_count))
        mean, square = np.zeros_like(parameters), np.zeros_like(parameters)
        top_rate = min(_TOP_RATE, 1.5 / math.sqrt(batch.surrogate.parameter_count or 1))
        for step, (rows, ends_epoch) in zip(range(1, steps + 1), _batches(batch.row_count, random), strict=False):
            check_deadline()
            share = step / steps
            report_progress(task, share)
            softness = min(max((_HARD_AT - share) / (_HARD_AT - _HARDENS_FROM), 0), 1)
            gradient = loss_gradient(batch.take(rows), parameters, softness, emphasis[:, :, rows])
            mean += (1 - _BETA1) * (gradient - mean)
            square += (1 - _BETA2) * (gradient * gradient - square)
            rate = top_rate * min(1, 0.01 + 4 * (1 - share)) * math.sqrt(1 - _BETA2**step) / (1 - _BETA1**step)
            parameters -= rate * mean / (np.sqrt(square) + 1e-12)
            if not ends_epoch and step < steps:
                continue
            is_wrong = ~(batch.margins(batch.sums(parameters)) >= 0)
            self.errors.append(is_wrong.sum(axis=1))
            self.best = np.where((self.errors[-1] <= self.fewest)[:, None], parameters, self.best)
            self.fewest = np.minimum(self.fewest, self.errors[-1])
            if self.fewest.min() <= slack:
                return
            if not slack:
                # Every row must come right, so one that stays wrong counts for more and more.
                emphasis += is_wrong[:, None] - _EMPHASIS_FADES * (emphasis - 1)


def _batches(row_count: int, random: np.random.Generator) -> Iterator[tuple[Array | slice, bool]]:
    """The rows of each batch, and whether it is the last of its epoch."""
    count = -(-row_count // _BATCH_ROWS)
    while count == 1:
        yield slice(None), True
    while True:
        for number, rows in enumerate(np.array_split(random.permutation(row_count), count), 1):
            yield rows, number == count


def loss_gradient(batch: TrainingBatch, parameters: Array, softness: float, emphasis: Array) -> Array:
    """Of the logistic loss for a threshold unit, and of Huber's for any other, with each row times its emphasis."""
    forward = batch.surrogate.forward(parameters, batch.known, softness)
    sums, derivatives = forward.sums[:, batch.slots], np.zeros(())
    if batch.is_threshold.any():
        signs = batch.signs(sums)
        derivatives = abs(signs) * np.tanh(sums) - signs
    if not batch.is_threshold.all():
        derivatives = np.where(batch.is_threshold, derivatives, batch.misses(sums).clip(-1, 1))
    by_sum = np.zeros_like(forward.sums)
    by_sum[:, batch.slots] = derivatives * emphasis
    return batch.surrogate.gradient(forward, by_sum)
