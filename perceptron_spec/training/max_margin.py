"""The widest margin for one layer of decisions. It survives the coarsest rounding, and generalises best."""

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.model.exact import Array
from perceptron_spec.training.batch import TrainingBatch

_MOST_PARAMETERS, _MOST_CELLS = 160, 2**22


def widened(batch: TrainingBatch, parameters: Array) -> Array:
    """The smallest parameters that put each right row 1 inside its bounds; or those given, if that does not apply."""
    is_small = len(parameters) <= _MOST_PARAMETERS and batch.low.size * len(parameters) <= _MOST_CELLS
    if not (is_small and batch.surrogate.is_linear and batch.is_threshold.all() and parameters.any()):
        return parameters
    sums = batch.sums(parameters[None])
    signs = batch.signs(sums).reshape(batch.low.shape) * (batch.margins(sums)[0] >= 0)
    targets, rows = np.nonzero(signs)
    signed_rows = batch.jacobian(parameters, targets, rows) * signs[targets, rows, None]
    margins, size = (sums[0] * signs)[targets, rows], float(np.linalg.norm(parameters))
    # A fixed bias, or two learned layers in a row, would make the sums differ from `signed_rows @ parameters`.
    if not len(rows) or not np.allclose(signed_rows @ parameters, margins, atol=1e-9 * size):
        return parameters
    found = least_norm(signed_rows, min(max(margins.min(), 1e-3) / size, 1))
    return found if batch.errors(found) <= batch.wrong_rows(sums)[0] else parameters


def least_norm(signed_rows: Array, likely_margin: float) -> Array:
    """The shortest `w` with `signed_rows @ w >= 1`, by Lawson and Hanson's reduction to non-negative least squares.

    `likely_margin` only scales that problem, to keep it well conditioned.
    """
    columns = np.column_stack([signed_rows, np.full(len(signed_rows), likely_margin)])
    goal = np.eye(columns.shape[1])[-1]
    active, multipliers = np.zeros(0, dtype=int), np.zeros(0)
    weights: Array = np.zeros(signed_rows.shape[1])
    for _ in range(20 * columns.shape[1]):
        check_deadline()
        margins = signed_rows @ weights
        worst = int(margins.argmin())
        if margins[worst] > 0.99 or worst in active:
            break
        active, multipliers = np.append(active, worst), np.append(multipliers, 0)
        while ((solved := np.linalg.lstsq(columns[active].T, goal)[0]) < 0).any():
            lengths = np.where(solved < 0, multipliers / (multipliers - solved), np.inf)
            multipliers = np.delete(multipliers + lengths.min() * (solved - multipliers), lengths.argmin())
            active = np.delete(active, lengths.argmin())
        multipliers, weights = solved, np.linalg.lstsq(signed_rows[active], np.ones(len(active)))[0]
    return weights
