"""The weights of one gate over the signals of a window. HiGHS suggests them, and exact sums decide."""

from collections.abc import Sequence
from hashlib import blake2b

import highspy
import numpy as np

from perceptron_spec.model.exact import Array
from perceptron_spec.synth.mapping.gate import HEAVIEST, Gate
from perceptron_spec.synth.weight_programs import new_solver
from perceptron_spec.synth.work_budget import WorkBudget

_MOST_ROUNDS = 25
_SCALES = 1, 2, 3, 4, 6, 8, 12, 24, 64


def _spread(rows: Array, most: int) -> Array:
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


class GateFitter:
    """It solves the dual program, whose basis has a row for each signal however many rows the window has."""

    def __init__(self, work_budget: WorkBudget) -> None:
        self._highs, self._work_budget = new_solver(), work_budget
        self._failed: set[bytes] = set()

    def fit(self, values: Array, fires: Array, rows: Array, first: Array, costs: Sequence[float]) -> Gate | None:
        """A gate over the rows of `values` that is right on the columns `rows`, with a low cost for its weights.

        The columns `first` are the likeliest to matter. None is no proof that there is no gate.
        """
        on, off = rows[fires[rows]], rows[~fires[rows]]
        if not len(on) or not len(off):
            return Gate({}, int(len(on) > 0))
        # A circuit repeats itself, and so do the questions that it fails.
        key = blake2b(np.packbits(values > 0).tobytes() + on.tobytes() + b"/" + off.tobytes(), digest_size=16).digest()
        gate = None if key in self._failed else self._solved(values, fires, on, off, first, costs)
        if gate is None:
            self._failed.add(key)
        return gate

    def _solved(
        self, values: Array, fires: Array, on: Array, off: Array, first: Array, costs: Sequence[float]
    ) -> Gate | None:
        highs, width = self._highs, len(values)
        highs.clearModel()
        bounds, nothing = np.array([*costs, 0.0]), np.zeros(0, dtype=np.int32)
        highs.addRows(width + 1, -bounds, bounds, 0, nothing, nothing, np.zeros(0))
        sent, new = first[:0], np.concatenate([first, on[:1], off[:1]])
        for _ in range(_MOST_ROUNDS):
            self._send(values, fires, new)
            sent = np.concatenate([sent, new])
            highs.run()
            self._work_budget.spend(250 + width * len(sent) / 8 + values.shape[1] / 60)
            if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
                return None
            weights = _whole(-np.array(highs.getSolution().row_dual[:width]), values[:, sent], fires[sent])
            if weights is None:
                return None
            used = np.flatnonzero(weights)
            sums = np.einsum("j,ji->i", weights[used].astype(np.float32), values[used])
            firing, resting = sums[on], sums[off]
            low, high = firing.min(), resting.max()
            if low > high:
                return Gate.of(zip(used.tolist(), weights[used].tolist(), strict=True), -int(high))
            line, batch = sums[sent][~fires[sent]].max(), 3 + width // 4
            new = np.concatenate(
                [
                    _spread(on[firing <= min(line, (low + line) / 2)], batch),
                    _spread(off[resting > max(line, (high + line - 1) / 2)], batch),
                ]
            )
        return None

    def _send(self, values: Array, fires: Array, rows: Array) -> None:
        count, wanted = len(rows), fires[rows]
        signed = np.ones((count, len(values) + 1))
        signed[:, :-1] = values[:, rows].T
        signed[~wanted] *= -1
        column, row = np.nonzero(signed)
        starts = np.searchsorted(column, np.arange(count)).astype(np.int32)
        entries = len(row), starts, row.astype(np.int32), signed[column, row]
        self._highs.addCols(count, -wanted.astype(float), np.zeros(count), np.full(count, np.inf), *entries)


def _whole(weights: Array, values: Array, fires: Array) -> Array | None:
    """The least multiple of the weights that, rounded, still tells these columns apart."""
    for scale in _SCALES:
        whole = np.rint(weights * scale + 1e-6).astype(np.int64)
        sums = np.einsum("j,ji->i", whole.astype(np.float32), values)
        if sums[fires].min() > sums[~fires].max():
            return whole if abs(whole).max() <= HEAVIEST else None
    return None
