"""One unit's weights as a linear or integer program for HiGHS. Its floats only suggest; integers decide."""

import highspy
import numpy as np

from perceptron_spec.base.deadline import seconds_left
from perceptron_spec.model.exact import Array, Scaled, magnitude
from perceptron_spec.separability.separation import Halfspace, rounded, with_bias
from perceptron_spec.synth.work_budget import WorkBudget, work_to_read

_OPTIONS: dict[str, str | float] = {
    "output_flag": False,
    "threads": 1,
    "presolve": "off",
    "simplex_scale_strategy": 0,
    "mip_rel_gap": 0.0,
    # These do work that the limit on nodes does not count, at times for many seconds.
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_pscost_minreliable": 0,
}
_LONGEST_SOLVE = 1e6
_MANY_ROWS = 4096
_TRUSTED = 2**17
"""Past this size of a weight or an input, the solver's tolerances could hide a smaller answer."""


def new_solver() -> highspy.Highs:
    highs = highspy.Highs()  # type: ignore[no-untyped-call]
    for option, value in _OPTIONS.items():
        highs.setOptionValue(option, value)
    return highs


class _Program:
    """The least sum of magnitudes that puts each required row 1 or more to its own side of 0.

    Few rows matter, so one reaches the solver only once it has been found on the wrong side.
    """

    def __init__(self, points: Array, fires: Array, work_budget: WorkBudget, enough: float) -> None:
        self.work_budget, self._enough = work_budget, enough
        self._width = width = points.shape[1]
        self._signed = np.ones((width + 1, len(points)), points.dtype)
        self._signed[:-1] = points.T
        self._signed *= np.where(fires, 1, -1).astype(points.dtype)
        self.required = np.ones(len(points), dtype=bool)
        self.weights = np.zeros(width + 1)
        self.margins = np.zeros(len(points))
        self._solver_rows: dict[int, int] = {}
        self._unsent = np.ones(len(points), dtype=bool)
        self.highs = new_solver()
        # A weight is one column less another. The last column is the bias.
        self.highs.addVars(2 * width + 1, np.append(np.zeros(2 * width), -np.inf), np.full(2 * width + 1, np.inf))
        self.weight_columns = np.arange(2 * width, dtype=np.int32)
        self.highs.changeColsCost(2 * width, self.weight_columns, np.ones(2 * width))
        work_budget.spend(300 + work_to_read(points) * 2)

    def send(self, rows: Array) -> None:
        signed = self._signed[:, rows].T
        matrix = np.hstack([signed[:, :-1], -signed[:, :-1], signed[:, -1:]]).astype(np.float64)
        row_of, columns = np.nonzero(matrix)
        starts = np.searchsorted(row_of, np.arange(len(rows))).astype(np.int32)
        count, first = len(rows), self.highs.getNumRow()
        bounds = np.ones(count), np.full(count, np.inf)
        self.highs.addRows(count, *bounds, len(columns), starts, columns.astype(np.int32), matrix[row_of, columns])
        self._solver_rows.update(zip(rows.tolist(), range(first, first + count), strict=True))
        self._unsent[rows] = False

    def _require(self, rows: Array, is_required: bool) -> None:
        self.required[rows] = is_required
        for row in rows[~self._unsent[rows]].tolist():
            self.highs.changeRowBounds(self._solver_rows[row], 1 if is_required else -np.inf, np.inf)

    def take_in(self, rows: Array) -> bool:
        """Require these rows as well, if that can be done."""
        self._require(rows, True)
        if self.solve(has_changed=not self._unsent[rows].all()):
            return True
        self._require(rows, False)
        return False

    def keep_right(self, rows: Array) -> None:
        """Require those of these rows that are right as it is."""
        self._require(rows[self.margins[rows] >= self._enough], True)

    @property
    def sent(self) -> Array:
        return np.flatnonzero(~self._unsent)

    def solve(self, has_changed: bool = False) -> bool:
        """On failure `weights` and `margins` stay as they were."""
        weights, margins, batch = self.weights, self.margins, 8 + self._width // 2
        is_current = not has_changed
        while True:
            wrong = np.flatnonzero(self.required & self._unsent & (margins < self._enough))
            if len(wrong) > batch:
                worst = np.argpartition(margins[wrong], batch)[:batch]
                wrong = wrong[worst if margins.any() else np.arange(batch) * len(wrong) // batch]
            if len(wrong):
                self.send(wrong)
            elif is_current:
                self.weights, self.margins = weights, margins
                return True
            found = self.run()
            if found is None:
                return False
            weights, margins, is_current = found, self._margins(found), True

    def _margins(self, weights: Array) -> Array:
        """Most weights are 0. BLAS is no faster at this size, and its threads stall on a busy machine."""
        margins: Array = np.zeros_like(self._signed[0])
        if len(margins) < _MANY_ROWS:
            np.einsum("j,ji->i", weights.astype(margins.dtype), self._signed, out=margins)
        else:
            for column in np.flatnonzero(weights).tolist():
                margins += self._signed[column] * float(weights[column])
        return margins

    def run(self) -> Array | None:
        highs, width = self.highs, self._width
        # The limit counts from the first run, not from this one.
        highs.setOptionValue("time_limit", highs.getRunTime() + min(max(seconds_left(), 0.0), _LONGEST_SOLVE))
        highs.run()
        info, entries = highs.getInfo(), highs.getNumNz()
        pivots = max(info.simplex_iteration_count, 0) * (10 + entries / 250)
        branching = 20_000 + 300 * info.mip_node_count if info.mip_node_count > 0 else 0
        self.work_budget.spend(250 + entries / 20 + pivots + self._signed.size / 2000 + branching)
        stopped_with_answer = info.mip_node_count > 0 and info.primal_solution_status == highspy.kSolutionStatusFeasible
        if not (self.is_optimal or stopped_with_answer):
            return None
        values = np.array(highs.getSolution().col_value)
        return np.append(values[:width] - values[width:-1], values[-1])

    @property
    def is_optimal(self) -> bool:
        return bool(self.highs.getModelStatus() == highspy.HighsModelStatus.kOptimal)


class Fit(_Program):
    """Any small weights that are right on the required rows."""

    def __init__(self, points: Array, fires: Array, work_budget: WorkBudget) -> None:
        self._points, self._fires = points, fires
        lows, highs = points.min(axis=0).astype(object), points.max(axis=0).astype(object)
        self._spans = [max(span, 1) for span in (highs - lows).tolist()]
        if points.dtype == np.int8:
            scaled = (points - lows.astype(np.float32)) / np.array(self._spans, dtype=np.float32)
        else:
            scaled = ((points - lows.astype(points.dtype)) / np.array(self._spans, points.dtype)).astype(np.float64)
        work_budget.spend(work_to_read(points) * 5)
        super().__init__(scaled, fires, work_budget, enough=0.5)

    def halfspace(self) -> Halfspace | None:
        """The solution in integers, if it holds exactly."""
        common = max(self._spans, default=1) << 20
        pairs = zip(self.weights[:-1].tolist(), self._spans, strict=True)
        weights = [round(weight * 2**20) * (common // span) for weight, span in pairs]
        points = self._points[self.required]
        self.work_budget.spend(300 + work_to_read(points) * 10)
        return rounded(points, self._fires[self.required], weights)


def fitted(points: Array, fires: Array, work_budget: WorkBudget) -> Halfspace | None:
    """Integer weights that are right on every row. None is no proof that there are none."""
    if fires.all() or not fires.any():
        return with_bias(points, fires, [0] * points.shape[1])
    fit = Fit(points, fires, work_budget)
    return fit.halfspace() if fit.solve() else None


def smallest_weights(
    points: Array, fires: Array, known: list[int], nodes: int, work_budget: WorkBudget
) -> tuple[list[int], bool]:
    """Integer weights with the least sum of magnitudes that `nodes` of branching find. `known` are right already.

    With them comes whether they are known to be the least.
    """
    if fires.all() or not fires.any():
        return [0] * len(known), True
    steps = points.astype(object if points.dtype == object else np.int64) - points[0]
    steps //= np.gcd.reduce(steps, axis=None)
    shrink = 1 + magnitude(steps) // _TRUSTED
    # Whole sums need differ by only 1, and the program keeps the two sides 2 apart.
    program = _Program(2 * Scaled(steps, shrink).floats(), fires, work_budget, enough=1 - 1e-6)
    if not program.solve():
        return known, False
    bound = np.ceil(abs(program.weights[:-1]).sum() - 1e-4)
    found = rounded(points, fires, [round(weight * 2**20) for weight in program.weights[:-1].tolist()])
    best = min(known, found.weights if found else known, key=lambda weights: sum(map(abs, weights)))
    most = sum(map(abs, best))
    if most > bound and nodes and max(map(abs, best)) < _TRUSTED:
        columns, count = program.weight_columns, len(program.weight_columns)
        program.highs.changeColsBounds(count, columns, np.zeros(count), np.full(count, float(most)))
        program.highs.changeColsIntegrality(count, columns, np.ones(count, dtype=np.uint8))
        program.highs.setOptionValue("mip_max_nodes", min(nodes, 10 * nodes // len(known)))
        if program.solve(has_changed=True):
            weights = [round(weight) for weight in program.weights[:-1].tolist()]
            if sum(map(abs, weights)) <= most and with_bias(points, fires, weights):
                best, most = weights, sum(map(abs, weights))
                bound = most if program.is_optimal else bound
    return best, most <= bound and shrink == 1 and max(map(abs, best)) < _TRUSTED
