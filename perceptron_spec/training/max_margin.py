"""The widest margin for one layer of decisions. It stands the coarsest rounding, and guesses best at unseen rows."""

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.model.exact import Array
from perceptron_spec.training.batch import TrainingBatch

_MOST_PARAMETERS, _MOST_CELLS = 160, 2**22


def widened(batch: TrainingBatch, parameters: Array) -> Array:
    """The smallest parameters that put each right row 1 inside its bounds; or those given, if that does not apply."""
    surrogate = batch.surrogate
    is_small = len(parameters) <= _MOST_PARAMETERS and batch.low.size * len(parameters) <= _MOST_CELLS
    if not (is_small and surrogate.is_linear and batch.is_step.all() and parameters.any()):
        return parameters
    sums = batch.sums(parameters[None])
    signs = batch.signs(sums).reshape(batch.low.shape) * (batch.margins(sums)[0] >= 0)
    targets, rows = np.nonzero(signs)
    done = surrogate.forward(parameters[None], [known[rows] for known in batch.known])
    sides = surrogate.jacobian(done, batch.slots[targets]) * signs[targets, rows, None]
    margins, size = (sums[0] * signs)[targets, rows], float(np.linalg.norm(parameters))
    # A fixed bias, or two learned layers in a row, would make the sums something other than `sides @ parameters`.
    if not len(rows) or not np.allclose(sides @ parameters, margins, atol=1e-9 * size):
        return parameters
    found = _least_norm(sides, min(max(margins.min(), 1e-3) / size, 1))
    return found if batch.errors(found) <= batch.wrong_rows(sums)[0] else parameters


def _least_norm(sides: Array, likely_margin: float) -> Array:
    """The shortest `w` with `sides @ w >= 1`, by Lawson and Hanson's reduction to non-negative least squares."""
    columns = np.column_stack([sides, np.full(len(sides), likely_margin)])
    goal = np.eye(columns.shape[1])[-1]
    tight, shares = np.zeros(0, dtype=int), np.zeros(0)
    weights: Array = np.zeros(sides.shape[1])
    for _ in range(20 * columns.shape[1]):
        check_deadline()
        margins = sides @ weights
        worst = int(margins.argmin())
        if margins[worst] > 0.99 or worst in tight:
            break
        tight, shares = np.append(tight, worst), np.append(shares, 0)
        while ((wanted := np.linalg.lstsq(columns[tight].T, goal)[0]) < 0).any():
            lengths = np.where(wanted < 0, shares / (shares - wanted), np.inf)
            shares = np.delete(shares + lengths.min() * (wanted - shares), lengths.argmin())
            tight = np.delete(tight, lengths.argmin())
        shares, weights = wanted, np.linalg.lstsq(sides[tight], np.ones(len(tight)))[0]
    return weights
