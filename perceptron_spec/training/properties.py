"""What `properties` require of the signals that learning affects, found by trying values for those signals."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import product

import numpy as np

from perceptron_spec.claims.evaluation import ClaimEvaluator
from perceptron_spec.claims.goal import Goal
from perceptron_spec.engines.rows import Rows
from perceptron_spec.expr import build
from perceptron_spec.expr.claims import Check
from perceptron_spec.expr.evaluate import Evaluator
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.model.formula import Formula, Op, in_order
from perceptron_spec.model.network import Network
from perceptron_spec.model.units import FIRST_INPUT, Unit
from perceptron_spec.training.constraints import Choice, Constraints, deciders

_MOST_COMBINATIONS = 1024
_FAR = 10**15
_GRAIN = Fraction(1, 720_720 * 10**9)
"""Values of a ReLU or identity unit are tried from -_FAR to _FAR, in steps of this."""


class PropertyConstraints:
    """A property guides training if the affected signals in it are a few discrete ones, or one of any other kind."""

    def __init__(self, goal: Goal, affected: set[int]) -> None:
        self._network = network = goal.network
        self._groups: list[tuple[list[int], Formula]] = []
        self._ranged: dict[int, list[int]] = {}
        self.unguided: list[Check] = []
        self.is_empty = all(check.port for check in goal.checks)
        for index, check in enumerate(goal.checks):
            read = sorted(affected.intersection(check.signals))
            if check.port:
                continue
            if all(network.is_discrete(signal) for signal in read) and self._combinations(read) <= _MOST_COMBINATIONS:
                self._group(read, check.holds)
            elif len(read) == 1:
                self._ranged.setdefault(read[0], []).append(index)
            else:
                self.unguided.append(check)
        if self._ranged:
            # A formula is bound to the range and the grain of each signal, and the stand-in weights give narrow ones.
            widened = {signal: _wide_unit(network, signal) for signal in self._ranged}
            self._wide = Goal(network.with_units(widened), goal.claims)

    def _combinations(self, signals: Sequence[int]) -> int:
        return math.prod(len(deciders(self._network, signal)[0]) for signal in signals)

    def _group(self, signals: list[int], holds: Formula) -> None:
        """Properties that share a signal are satisfied together, as long as the combinations of values stay few."""
        for others, formula in list(self._groups):
            joined = sorted({*signals, *others})
            if len(joined) < len(signals) + len(others) and self._combinations(joined) <= _MOST_COMBINATIONS:
                self._groups.remove((others, formula))
                signals, holds = joined, build.all_of([holds, formula])
        self._groups.append((signals, holds))

    def add_to(self, constraints: Constraints) -> None:
        for signals, holds in self._groups:
            self._add_choice(constraints, signals, holds)
        for signal, indices in self._ranged.items():
            self._add_range(constraints, signal, build.all_of([self._wide.checks[index].holds for index in indices]))

    def _add_choice(self, constraints: Constraints, signals: list[int], holds: Formula) -> None:
        decided = [deciders(self._network, signal) for signal in signals]
        units = [unit for _, each, _ in decided for unit in each]
        combinations = list(product(*(zip(values, patterns.tolist(), strict=True) for values, _, patterns in decided)))
        patterns = np.array([[sign for _, signs in each for sign in signs] for each in combinations], dtype=np.int8)
        evaluate = _OpenFormula(self._network, constraints.inputs, holds, signals)
        tried = ([np.array([value]) for value, _ in each] for each in combinations)
        allowed = np.array([evaluate(*values) != 0 for values in tried])
        for unit, signs in zip(units, patterns.T, strict=True):
            allowed &= signs[:, None] * constraints.settled_signs(unit) >= 0
        constraints.hopeless |= ~allowed.any(axis=0)
        counts = allowed.sum(axis=0)
        totals = patterns.T.astype(np.float32) @ allowed
        for unit, total in zip(units, totals, strict=True):
            constraints.require_signs(unit, np.where(abs(total) == counts, np.sign(total), 0).astype(np.int8))
        is_kept, is_used = [unit in constraints.signs for unit in units], allowed.any(axis=1)
        if (counts > 1).any():
            kept = [unit for unit in units if unit in constraints.signs]
            constraints.choices.append(Choice(kept, patterns[is_used][:, is_kept], allowed[is_used]))

    def _add_range(self, constraints: Constraints, signal: int, holds: Formula) -> None:
        """Find where each comparison changes sign, and require the first interval on which the property holds."""
        network, rows = self._wide.network, np.arange(constraints.row_count)
        evaluate = _OpenFormula(network, constraints.inputs, holds, [signal])
        one = network.integers.scales[signal] * (evaluate.real_unit if network.integers.real[signal] else 1)
        points = np.array([[-_FAR * one], [_FAR * one]], dtype=object).repeat(len(rows), axis=1)
        for formula in in_order([holds]):
            if formula.op in (Op.LESS, Op.EQUAL):
                gap = build.linear(zip((1, -1), formula.arguments, strict=True))
                gap_at = _OpenFormula(network, constraints.inputs, gap, [signal])
                gaps = np.array([gap_at(point) for point in points], dtype=object)
                points = np.sort(np.concatenate([points, _crossings(points, gaps)]), axis=0)
        probes = np.repeat(points, 2, axis=0)[:-1]
        probes[1::2] = (points[:-1] + points[1:]) // 2
        passes = np.array([evaluate(probe) != 0 for probe in probes])
        first = passes.argmax(axis=0)
        ends = np.vstack([~passes[1:], np.ones(len(rows), dtype=bool)]) & (np.arange(len(probes))[:, None] >= first)
        last, values = ends.argmax(axis=0), Scaled(points, one).floats()
        low, high = values[first // 2, rows], values[(last + 1) // 2, rows]
        # An interval that begins or ends on a midpoint leaves out the bound beside it.
        low, high = low + first % 2 * 1e-6 * (1 + abs(low)), high - last % 2 * 1e-6 * (1 + abs(high))
        # A value that a table or `expect` gives may lie in another interval.
        given_low, given_high = constraints.ranges.get(signal, (low, high))
        is_met = passes.any(axis=0) & (low <= given_high) & (given_low <= high)
        constraints.require_range(
            signal, np.where(is_met & (low > -_FAR), low, -np.inf), np.where(is_met & (high < _FAR), high, np.inf)
        )


def _wide_unit(network: Network, signal: int) -> Unit:
    """A unit of the same activation that spans every value to be tried."""
    domains = network.input_domains
    sizes = [math.inf if domain.is_real else domain.size for domain in domains]
    finite = [column for column, domain in enumerate(domains) if not domain.is_real and domain.size > 1]
    column = max(finite if finite and not network.integers.real[signal] else range(len(sizes)), key=sizes.__getitem__)
    if (domain := domains[column]).is_real:
        return Unit([FIRST_INPUT + column], [1], _GRAIN, network.activation(signal))
    weight = Fraction(4 * _FAR) / (domain.value(-1) - domain.value(0) or 1)
    bias = _GRAIN - 2 * _FAR - weight * domain.value(0)
    return Unit([FIRST_INPUT + column], [weight], bias, network.activation(signal))


def _crossings(points: Array, gaps: Array) -> Array:
    """For each row, the first and last point where the gap, drawn straight between the points, passes 0."""
    crosses, rows = gaps[:-1] * gaps[1:] < 0, np.arange(points.shape[1])
    found = []
    for left in (crosses.argmax(axis=0), len(crosses) - 1 - crosses[::-1].argmax(axis=0)):
        start, stop, before, after = (each[left + step, rows] for each in (points, gaps) for step in (0, 1))
        is_found = crosses[left, rows]
        found.append(
            np.where(is_found, start + (stop - start) * before // np.where(is_found, before - after, 1), start)
        )
    return np.array(found if (found[0] != found[1])[crosses.any(axis=0)].any() else found[:1], dtype=object)


class _OpenFormula:
    """A formula on some rows, as a function of the integers that the open signals carry."""

    def __init__(self, network: Network, inputs: Scaled, formula: Formula, open_signals: list[int]) -> None:
        self._evaluator, self._open_signals = Evaluator([formula]), open_signals
        rows = Rows.of(inputs, network.input_domains)
        self._row_count, self.real_unit = len(rows.values), rows.real_unit
        reads = [each for each in in_order([formula]) if each.op is Op.SIGNAL and each.detail not in open_signals]
        self._carried = dict(zip((each.detail for each in reads), ClaimEvaluator(network, reads)(rows), strict=True))

    def __call__(self, *values: Array) -> Array:
        carried = self._carried | dict(zip(self._open_signals, values, strict=True))
        return self._evaluator(carried, self._row_count, self.real_unit)[0]
