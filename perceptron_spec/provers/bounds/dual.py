"""Tightening a bound by gradient ascent on its free choices. Every choice gives a sound bound, so floats may pick it.

The choices are the lower slope of each open ReLU, a Lagrange multiplier for each unit that was split on, and the
weights with which a case's inequalities are added together. This is the dual of the linear program of the relaxation.
"""

from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.model.exact import Array
from perceptron_spec.provers.bounds.float_network import product
from perceptron_spec.provers.bounds.relaxation import Forms, Lines, Relaxation


class Choices(NamedTuple):
    """A row for each bound. `slopes` and `multipliers` are by layer, over the units that the relaxation keeps."""

    mix: Array
    """Not negative."""
    slopes: dict[int, Array]
    multipliers: dict[int, Array]


class Ascent:
    """Bounds `mix . (signs * sums)` from below, for the sums of some `units` of layer `top`.

    Row by row, `lines` are the relaxation's within `box`, and `splits` is 1 or -1 where a unit is held on or off.
    `choices` is where to start, with the lines' own slopes where it has none, and is updated in place.
    """

    def __init__(
        self,
        relaxation: Relaxation,
        top: int,
        units: Array,
        signs: Array | float,
        box: tuple[Array, Array],
        lines: dict[int, Lines],
        choices: Choices,
        splits: dict[int, Array] | None = None,
    ) -> None:
        self._relaxation, self._top, self._units, self._signs = relaxation, top, units, signs
        self.box = box
        self._lines, self._splits, self.choices = dict(lines), splits or {}, choices
        self._is_open, self._chords = {}, {}
        for index, (slope, tilt, _, lift) in lines.items():
            if slope is not None and tilt is not None:
                self._is_open[index], self._chords[index] = lift > 0, slope + tilt
                choices.slopes[index] = np.where(lift > 0, choices.slopes.get(index, slope), slope)
        layers = relaxation.network.layers
        self._gaps = {index: layers[index].gap[relaxation.kept[index]] for index in self._splits}
        self._moments: dict[object, tuple[Array, Array]] = {}
        self.least = np.full(len(units), -np.inf)
        self.forms: Forms
        self.coefficients: dict[int, Array] = {}
        """Of each layer's values, in the latest bound."""
        self.sums: dict[int, Array] = {}
        """Each layer's sums in the relaxed network, at the corner where the latest bound is least."""
        self.corners: Array
        self._bound()

    def _bound(self) -> None:
        relaxation, top, (mix, slopes, multipliers) = self._relaxation, self._top, self.choices
        for index, slope in slopes.items():
            self._lines[index] = self._lines[index]._replace(slope=slope, tilt=self._chords[index] - slope)
        seeds = np.zeros((len(mix), len(relaxation.network.layers[top].nodes)))
        np.add.at(seeds, (np.arange(len(mix))[:, None], self._units), mix * self._signs)
        constants = seeds @ relaxation.network.layers[top].bias - abs(seeds) @ relaxation.magnitudes.allowances[top]
        pulls = {}
        for index, multiplier in multipliers.items():
            pulls[index] = -self._splits[index] * multiplier
            constants += abs(pulls[index]) @ self._gaps[index]
        pending = {source: product(seeds, block) for source, block in relaxation.reading[top].items()}
        self.forms = relaxation.substituted(pending, constants, self._lines.__getitem__, pulls, self.coefficients)
        self.least = np.maximum(self.least, self.forms.least(*self.box))
        self.corners = np.where(self.forms.coefficients > 0, *self.box)

    def _forward(self) -> None:
        relaxation, values = self._relaxation, {0: self.corners}
        for index in range(1, self._top + 1):
            is_top = index == self._top
            total = relaxation.network.layers[index].bias if is_top else relaxation.bias[index]
            total = np.broadcast_to(total, (len(self.corners), len(total)))
            for source, block in (relaxation.reading if is_top else relaxation.blocks)[index].items():
                total = total + product(values[source], block.T)
            self.sums[index] = values[index] = total
            if index in self._lines and not is_top:
                slope, tilt, floor, lift = self._lines[index]
                is_upper = self.coefficients[index] < 0 if index in self.coefficients else False
                if floor is None:
                    values[index] = slope * total + is_upper * (tilt * total + lift)
                else:
                    values[index] = floor + is_upper * lift

    def step(self, rate: float, multiplier_rate: float, mix_rate: float) -> None:
        check_deadline()
        self._forward()
        mix, slopes, multipliers = self.choices
        for index, slope in slopes.items():
            if index in self.coefficients:
                gradient = np.maximum(self.coefficients[index], 0) * self.sums[index] * self._is_open[index]
                slope += rate * self._adam(("slope", index), gradient)
                slope.clip(0, 1, out=slope)
        for index, multiplier in multipliers.items():
            gradient = abs(self._splits[index]) * self._gaps[index] - self._splits[index] * self.sums[index]
            multiplier += multiplier_rate * self._scale(index) * self._adam(("multiplier", index), gradient)
            np.maximum(multiplier, 0, out=multiplier)
        if mix.shape[1] > 1:
            values = np.take_along_axis(self.sums[self._top], self._units, axis=1) * self._signs
            mix += mix_rate * self._adam("mix", values - (mix * values).sum(axis=1, keepdims=True))
            np.maximum(mix, 1e-12, out=mix)
            mix /= mix.sum(axis=1, keepdims=True)
        self._bound()

    def _scale(self, index: int) -> Array:
        """A multiplier competes with the unit's own coefficient, or failing that has to make up the bound by itself."""
        low, high = self._relaxation.sum_bounds[index]
        needed: Array = np.maximum(-self.least, 0)[:, None] / (high - low)
        if index not in self.coefficients or self._lines[index].slope is None:
            return 4 * needed
        sizes = abs(self.coefficients[index])
        scale: Array = np.maximum(sizes, sizes.mean(axis=1, keepdims=True))
        return scale

    def _adam(self, key: object, gradient: Array) -> Array:
        mean, square = self._moments.get(key, (gradient, gradient * gradient))
        if key in self._moments:
            mean, square = 0.6 * mean + 0.4 * gradient, 0.9 * square + 0.1 * gradient * gradient
        self._moments[key] = mean, square
        return mean / (np.sqrt(square) + 1e-300)
