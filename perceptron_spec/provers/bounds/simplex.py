"""A small dual simplex in floats. It only guides: its point is replayed, and its weights go into a rigorous bound."""

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.model.exact import Array

_NEGLIGIBLE = 1e-11


def minimax(rows: Array, constants: Array, lower: Array, upper: Array) -> tuple[Array, Array]:
    """A point of the box where all of `rows @ x + constants` are at most 0, or weights of the rows that show none is.

    It minimises t in `rows @ x + constants - t + slacks = 0`, with x running from 0 to 1 and each row of size 1.
    """
    count, width = rows.shape
    scaled, constants = rows * (upper - lower), constants + rows @ lower
    sizes = abs(scaled).sum(axis=1) + abs(constants) + 1e-300
    tableau = np.column_stack([scaled / sizes[:, None], np.eye(count), -constants / sizes])
    # The first row defines t, and becomes the costs. The others keep their slacks as the basis.
    costs, tableau = tableau[0, :-1].copy(), tableau[1:] - tableau[0]
    basis, tops = np.arange(width + 1, width + count), np.concatenate([np.ones(width), np.full(count, np.inf)])
    is_high = costs < 0
    for _ in range(4 * count + 16):
        check_deadline()
        values = tableau[:, -1] - tableau[:, :-1] @ is_high
        violations = np.maximum(-values, values - tops[basis])
        if not violations.max(initial=0) > _NEGLIGIBLE:
            break
        row = violations.argmax()
        leaves_high = values[row] > 0
        gains = tableau[row, :-1] * np.where(is_high == leaves_high, -1, 1)
        gains[basis] = 0
        candidates = np.flatnonzero(gains > _NEGLIGIBLE)
        if not len(candidates):
            break
        # Variables whose whole range does not mend the row go to their other bound on the way.
        ordered = candidates[np.argsort(abs(costs[candidates]) / gains[candidates])]
        passed = min(int(np.searchsorted(np.cumsum(gains[ordered] * tops[ordered]), violations[row])), len(ordered) - 1)
        entering = ordered[passed]
        is_high[ordered[:passed]] ^= True
        is_high[basis[row]], is_high[entering], basis[row] = leaves_high, False, entering
        pivot = tableau[row] / tableau[row, entering]
        costs -= costs[entering] * pivot[:-1]
        tableau -= np.outer(tableau[:, entering], pivot)
        tableau[row] = pivot
    shares = is_high.astype(np.float64)
    shares[basis] = tableau[:, -1] - tableau[:, :-1] @ is_high
    point = np.clip(lower + np.nan_to_num(shares[:width]) * (upper - lower), lower, upper)
    weights = np.nan_to_num(np.maximum(costs[width:], 0) / sizes, posinf=0)
    return point, weights / max(weights.max(), 1e-300)
