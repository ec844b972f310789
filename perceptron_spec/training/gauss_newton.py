"""Damped Gauss-Newton (Levenberg) steps on the squared distance of each sum from its bounds.

These find what gradient steps only creep towards: weights that span many powers of two, and fits to the last digit.
No gradient passes through a threshold unit here, so the weights that feed a hidden one stay as they are.
"""

from collections.abc import Iterator

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.model.exact import Array
from perceptron_spec.training.batch import TrainingBatch
from perceptron_spec.training.surrogate import TIE

_MOST_PARAMETERS = 1500
_MOST_PRODUCTS = 3e10
"""A run stops once it has spent about this many multiplications."""
_MOST_STEPS = 150
_PIECE_CELLS = 2**19
_AIMS = (1.0, 1e-2, 1e-5, TIE / 2)
"""A fixed bias or a tight fit may leave no room for the full inset, or none at all, so less is tried in turn."""
_STALLED = 1 - 1e-3


def newton_steps(
    batch: TrainingBatch, start: Array, slack: int, frozen: Array | None = None, most_steps: int = _MOST_STEPS
) -> Iterator[tuple[Array, int]]:
    """The parameters and their wrong rows, at the start and after each step, until at most `slack` rows are wrong.

    The `slack` rows that are furthest off are left out of the loss.
    """
    descent = _Descent(batch, start, slack, np.ones(len(start), dtype=bool) if frozen is None else ~frozen)
    yield start, (errors := int(batch.wrong_rows(descent.sums)[0]))
    if len(start) > _MOST_PARAMETERS:
        return
    for aim in _AIMS if batch.insets.any() else _AIMS[:1]:
        descent.aim_at(aim)
        for _ in range(most_steps):
            if errors <= slack or descent.products > _MOST_PRODUCTS:
                return
            goes_on = descent.step()
            yield descent.parameters, (errors := int(batch.wrong_rows(descent.sums)[0]))
            if not goes_on:
                break


class _Descent:
    def __init__(self, batch: TrainingBatch, start: Array, slack: int, free: Array) -> None:
        self._batch, self._free = batch, free
        self._left_out = max(slack - int(batch.hopeless.sum()), 0)
        self.parameters, self.sums = start, batch.sums(start[None])
        self.products = 0.0

    def aim_at(self, aim: float) -> None:
        self._aim, self._damping, self._stalls = aim, 1e-4, 0

    def _misses(self, sums: Array) -> Array:
        misses: Array = self._batch.misses(sums, self._aim)[0]
        if self._left_out:
            misses[:, np.argpartition(-(misses**2).sum(axis=0), self._left_out - 1)[: self._left_out]] = 0
        return misses

    def step(self) -> bool:
        """False once the loss has stopped falling."""
        misses = self._misses(self.sums)
        loss = (misses**2).sum()
        curvature, gradient = self._normal_equations(misses)
        moves = self._free & (curvature.diagonal() > 0)
        if not moves.any() or not np.isfinite(curvature).all():
            return False
        curvature, gradient = curvature[np.ix_(moves, moves)], gradient[moves]
        identity = np.eye(len(gradient)) * curvature.diagonal().mean()
        for _ in range(12):
            direction = np.zeros(len(moves))
            direction[moves] = np.linalg.solve(curvature + self._damping * identity, -gradient)
            self.products += len(gradient) ** 3 + 30 * self._batch.row_cost * self._batch.row_count
            parameters, sums = self._along(direction)
            new_loss = (self._misses(sums) ** 2).sum()
            if new_loss < loss:
                self.parameters, self.sums = parameters, sums
                self._damping = max(self._damping / 10, 1e-14)
                self._stalls = self._stalls + 1 if new_loss > _STALLED * loss else 0
                return self._stalls < 8
            self._damping *= 10
        return False

    def _along(self, direction: Array) -> tuple[Array, Array]:
        """A whole step; or, where the sums are linear in the parameters, the best of several lengths."""
        sums = self._batch.sums((self.parameters + direction)[None])
        if not self._batch.surrogate.is_linear:
            return self.parameters + direction, sums
        change, length, loss = sums - self.sums, 1.0, (self._misses(sums) ** 2).sum()
        while length > 1e-6 and (shorter := (self._misses(self.sums + length / 2 * change) ** 2).sum()) < loss:
            length, loss = length / 2, shorter
        parameters = self.parameters + length * direction
        return parameters, sums if length == 1 else self._batch.sums(parameters[None])

    def _normal_equations(self, misses: Array) -> tuple[Array, Array]:
        batch, size = self._batch, len(self.parameters)
        # A sum that must hit one exact value constrains the parameters even while it does.
        targets, rows = np.nonzero((misses != 0) | ((batch.low == batch.high) & (self._left_out == 0)))
        curvature, gradient = np.zeros((size, size)), np.zeros(size)
        step = max(_PIECE_CELLS // (size + len(batch.surrogate.slot_of)), 16)
        for start in range(0, len(rows), step):
            check_deadline()
            piece = slice(start, start + step)
            jacobian = batch.jacobian(self.parameters, targets[piece], rows[piece])
            curvature += jacobian.T @ jacobian
            gradient += misses[targets[piece], rows[piece]] @ jacobian
        self.products += len(rows) * size * (size + 50)
        return curvature, gradient
