"""From float parameters to the shortest exact numbers that get the same rows right."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.numbers import Number, simplest
from perceptron_spec.base.progress import report_progress
from perceptron_spec.model.exact import Array
from perceptron_spec.model.network import Network
from perceptron_spec.model.units import Unit
from perceptron_spec.training.batch import TrainingBatch
from perceptron_spec.training.gauss_newton import newton_steps
from perceptron_spec.training.surrogate import TIE, SurrogateStage
from perceptron_spec.training.surrogate_builder import as_float

_SIZES = sorted({*range(1, 10), *(round(9 * 1.25**n) for n in range(40)), *(round(7e4 * 3**n) for n in range(21))})
"""How many steps of the grid the largest weight of a unit spans, from coarse to fine."""
_LAST_SHORT_SIZE = 10**6
_SHORTENING_NANOSECONDS = 1e9
_MOST_PINNED, _MOST_PINNED_FIRST = 200, 40
_LARGEST_RATIO = 10_000
_LARGEST_PARAMETER = 1e4
"""Up to this, the rounding error of a sum stays below TIE, so a sum of exactly 0 is seen as one."""


class LearnedUnit(NamedTuple):
    """One unit that learns: its parameters, and how they turn into its real weights."""

    signal: int
    stand_in: Unit
    """The unit as the loader made it, with placeholders for the numbers to be learned."""
    indices: Array
    """Where its weights lie among the parameters, in the order of its sources; then its bias, if it learns that."""
    centres: Array
    spreads: Array
    reaches: Array
    """How far each source strays from its centre, which is how much an error in its weight can matter."""
    offset: float
    gain: float

    @classmethod
    def every(cls, network: Network, batch: TrainingBatch) -> list["LearnedUnit"]:
        stages = zip(batch.surrogate.stages, batch.known, strict=True)
        return [learner for stage, known in stages if stage.learned.any() for learner in cls._of(network, stage, known)]

    @classmethod
    def _of(cls, network: Network, stage: SurrogateStage, known: Array) -> Iterator["LearnedUnit"]:
        indices = stage.span.start + np.cumsum(stage.learned).reshape(stage.learned.shape) - 1
        column_of = {source: column for column, source in enumerate(stage.sources)}
        reaches = stage.spreads * np.append(abs(known).max(axis=0, initial=1), np.ones(len(stage.source_slots)))
        for row, signal in enumerate(stage.signals):
            unit = network.unit(signal)
            columns = [column_of[source] for source in unit.sources]
            own = indices[row, [*columns, -1] if stage.learned[row, -1] else columns]
            scales = stage.centres[columns], stage.spreads[columns], reaches[columns]
            yield cls(signal, unit, own, *scales, stage.offsets[row], stage.gains[row])

    @property
    def learns_bias(self) -> bool:
        return len(self.indices) > len(self.spreads)

    @property
    def is_scale_free(self) -> bool:
        """Whether multiplying all that it learns by one positive number changes nothing."""
        return self.stand_in.activation.is_threshold and (self.learns_bias or self.stand_in.bias == 0)

    def real(self, parameters: Array) -> tuple[Array, float]:
        """The weights and the bias."""
        weights = parameters[self.indices[: len(self.spreads)]] * self.gain / self.spreads
        if not self.learns_bias:
            return weights, as_float(self.stand_in.bias)
        return weights, float(self.offset + self.gain * parameters[self.indices[-1]] - weights @ self.centres)

    def standard(self, weights: Array, bias: float) -> Array:
        """Its parameters, given the weights and the bias."""
        own: Array = np.append(weights * self.spreads, bias + weights @ self.centres - self.offset) / self.gain
        return own[: len(self.indices)]

    def own_size(self, parameters: Array) -> list[float]:
        """If every weight is close to a multiple of the smallest, the size of the grid on which that is one step."""
        sizes = abs(self.real(parameters)[0])
        sizes = sizes[sizes > 1e-12 * sizes.max(initial=0)]
        multiples = sizes / float(f"{sizes.min(initial=np.inf):.5g}")
        is_whole = self.is_scale_free and len(sizes) > 0 and (abs(multiples - multiples.round()) < 0.1).all()
        return [float(multiples.max())] if is_whole else []

    def rounded(self, parameters: Array, size: float, nudge: int = 0) -> "_Rounded":
        """Each weight on a decimal grid as fine as its source's reach calls for, and the bias moved to make up.

        A `nudge` of 1 or -1 moves the bias one step further; one of 2 gives it another decimal.
        """
        # What is left of a weight that had to be 0 must not be scaled up into one that is not.
        weights, bias = self.real(np.where(abs(parameters) < 5 * TIE, 0, parameters))
        effects = abs(weights) * self.reaches
        centre = bias + float(weights @ self.centres)
        grain = (float(effects.max(initial=0)) or abs(centre) or 1.0) / size
        factor = 1.0
        if self.is_scale_free:
            # Make the weight with the greatest effect a whole number of steps of 1.
            reach = self.reaches[effects.argmax()] if len(effects) else 1.0
            factor = float(reach / grain)
            grain = reach
        powers = np.floor(np.log10(grain / self.reaches) + (0.5 if self.is_scale_free else 1e-9)).astype(int)
        steps = np.rint(weights * factor / 10.0**powers)
        weights = steps * 10.0**powers
        bias_power, bias_steps = math.floor(math.log10(grain) + 0.5), 0
        if self.learns_bias:
            bias_power -= abs(nudge) > 1
            bias_steps = round((centre * factor - float(weights @ self.centres)) / 10.0**bias_power)
            bias_steps += nudge if abs(nudge) == 1 else 0
            bias = bias_steps * 10.0**bias_power
        own = self.standard(weights, bias) / factor
        if self.is_scale_free:
            own /= max(abs(own).max(initial=0) / _LARGEST_PARAMETER, 1)
        return _Rounded(own, [*map(int, steps.tolist()), bias_steps], [*powers.tolist(), bias_power])

    def ratios(self, parameters: Array) -> Iterator["_Rounded"]:
        """For a unit that is scale free: ever larger whole numbers, each nearer to its ratios than all before."""
        numbers = np.append(*self.real(parameters))
        if not (largest := abs(numbers).max()):
            yield self.rounded(parameters, 1)
            return
        factors = np.arange(1, _LARGEST_RATIO + 1) / largest
        wholes = np.rint(factors[:, None] * numbers)
        errors = wholes / factors[:, None] - numbers
        distances = abs(errors[:, :-1]) @ self.spreads + abs(errors[:, :-1] @ self.centres + errors[:, -1])
        for index in np.unique(np.minimum.accumulate(distances), return_index=True)[1][::-1].tolist():
            own = self.standard(wholes[index, :-1], wholes[index, -1]) / factors[index]
            own /= max(abs(own).max(initial=0) / _LARGEST_PARAMETER, 1)
            yield _Rounded(own, list(map(int, wholes[index].tolist())), [0] * len(numbers))

    def unit(self, rounded: "_Rounded") -> Unit:
        steps, powers = rounded.steps, rounded.powers
        if self.is_scale_free and any(steps):
            # Whole numbers with no common factor are the shortest that there are.
            least = min(power for step, power in zip(steps, powers, strict=True) if step)
            steps = [step and step * 10 ** (power - least) for step, power in zip(steps, powers, strict=True)]
            common = math.gcd(*steps)
            steps, powers = [step // common for step in steps], [0] * len(steps)
        *weights, bias = (simplest(step * Fraction(10) ** power) for step, power in zip(steps, powers, strict=True))
        return self.stand_in._replace(weights=weights, bias=bias if self.learns_bias else self.stand_in.bias)


class _Rounded(NamedTuple):
    """The weights and then the bias, each `step * 10**power`."""

    parameters: Array
    steps: list[int]
    powers: list[int]


def shortest(
    batch: TrainingBatch, learners: list[LearnedUnit], parameters: Array, slack: int, is_real: bool = False
) -> tuple[dict[int, Unit] | None, Array]:
    """Exact units that leave at most `slack` rows wrong, or None if no rounding does; and their parameters.

    A claim about every real input (`is_real`) may hold for just one line or slope, which is often a simple ratio.
    """
    if not all(np.isfinite(np.append(*learner.real(parameters))).all() for learner in learners):
        return None, parameters
    if is_real and not batch.is_threshold.any() and len(parameters) <= _MOST_PINNED_FIRST:
        pinned = _pinned(batch, learners, parameters, slack)
        if pinned[0] is not None:
            return pinned
    rounding = _Rounding(batch, learners, parameters, slack)
    must_be_exact = bool((batch.low == batch.high).any())
    if not (is_real and rounding.take_ratios()):
        if not rounding.round_all(_LAST_SHORT_SIZE if must_be_exact else _SIZES[-1]):
            return _pinned(batch, learners, parameters, slack)
        rounding.shorten_each()
    units = {learner.signal: learner.unit(each) for learner, each in zip(learners, rounding.chosen, strict=True)}
    return units, rounding.parameters


class _Rounding:
    def __init__(self, batch: TrainingBatch, learners: list[LearnedUnit], floats: Array, slack: int) -> None:
        self._batch, self._learners, self._floats, self._slack = batch, learners, floats, slack
        self.parameters, self._size = floats, 1.0
        self.chosen: list[_Rounded] = []

    def _accepts(self, changes: list[tuple[LearnedUnit, _Rounded]]) -> bool:
        parameters = self.parameters.copy()
        for learner, rounded in changes:
            parameters[learner.indices] = rounded.parameters
        if self._batch.errors(parameters) > self._slack:
            return False
        self.parameters = parameters
        return True

    def take_ratios(self) -> bool:
        """Give each unit in turn the least whole numbers that keep the rows right, if all are scale free."""
        if len(self._floats) > _MOST_PINNED or not all(learner.is_scale_free for learner in self._learners):
            return False
        for learner in self._learners:
            accepted = next((each for each in learner.ratios(self._floats) if self._accepts([(learner, each)])), None)
            if accepted is None:
                return False
            self.chosen.append(accepted)
        return True

    def round_all(self, largest: int) -> bool:
        """Find the coarsest grid that will do for every unit at once."""
        own = [size for learner in self._learners for size in learner.own_size(self._floats)]
        # On a unit's own grid the bias falls midway between two steps, and only one of them suits the tie rule.
        grids = [(size, 0) for size in _SIZES] + [(size, nudge) for size in own for nudge in (0, 1, -1)]
        for size, nudge in sorted((grid for grid in grids if grid[0] <= largest), key=lambda grid: grid[0]):
            self._size = size
            self.chosen = [learner.rounded(self._floats, size, nudge) for learner in self._learners]
            if self._accepts(list(zip(self._learners, self.chosen, strict=True))):
                return True
        return False

    def shorten_each(self) -> None:
        """Give each unit in turn the coarsest grid that keeps the rows right, within a fixed amount of work."""
        trials = _SHORTENING_NANOSECONDS / (self._batch.row_count * self._batch.row_cost + 200_000)
        trials_each = int(trials / max(len(self._learners), 1))
        coarser = [(size, nudge) for size in _SIZES if size <= self._size for nudge in (0, 1, -1, 2)]
        if len(coarser) > trials_each:
            # A stride that is a multiple of 4 takes only the grids with no nudge.
            coarser = coarser[:: 4 * math.ceil(len(coarser) / (4 * trials_each))] if trials_each else []
        for index, learner in enumerate(self._learners):
            report_progress("rounding", index / len(self._learners))
            for size, nudge in coarser:
                if nudge and not learner.learns_bias:
                    continue
                rounded = learner.rounded(self._floats, size, nudge)
                if self._accepts([(learner, rounded)]):
                    self.chosen[index] = rounded
                    break


def _pinned(
    batch: TrainingBatch, learners: list[LearnedUnit], parameters: Array, slack: int
) -> tuple[dict[int, Unit] | None, Array]:
    """For a fit with no tolerance: pin one number at a time to a short value, and let the others make up for it."""
    if len(parameters) > _MOST_PINNED:
        return None, parameters
    frozen, units = np.zeros(len(parameters), dtype=bool), {}
    for done, learner in enumerate(learners):
        report_progress("rounding", done / len(learners))
        count = len(learner.spreads)
        numbers: list[Number] = [*[0] * count, learner.stand_in.bias]
        by_effect = np.argsort(-abs(parameters[learner.indices[:count]]), kind="stable").tolist()
        for column in [*by_effect, count] if learner.learns_bias else by_effect:
            real = np.append(*learner.real(parameters))
            frozen[learner.indices[column]] = True
            # The first weight of a hidden ReLU only sets its scale.
            activation = learner.stand_in.activation
            may_be_one = column in by_effect[:1] and not activation.is_threshold and activation.least == 0
            for value in _short_values(float(real[column]), may_be_one):
                numbers[column], real[column] = value, as_float(value)
                trial = parameters.copy()
                trial[learner.indices[column]] = learner.standard(real[:-1], real[-1])[column]
                *_, (trial, errors) = newton_steps(batch, trial, slack, frozen, most_steps=30)
                if errors <= slack:
                    parameters = trial
                    break
            else:
                return None, parameters
        units[learner.signal] = learner.stand_in._replace(weights=numbers[:-1], bias=numbers[-1])
    return units, parameters


def _short_values(value: float, may_be_one: bool) -> list[Number]:
    exact = Fraction(value)
    values: list[Number] = [1 if value > 0 else -1] if may_be_one else []
    values += [round(exact, decimals) for decimals in range(3)]
    values += [exact.limit_denominator(most) for most in (100, 10_000)]
    values += [Fraction(f"{value:.{digits}g}") for digits in (3, 5, 7, 9)]
    return list(dict.fromkeys(map(simplest, values)))
