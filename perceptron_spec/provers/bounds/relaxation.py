"""Linear bounds by back-substitution, for many boxes at once. Every bound holds for the exact network.

Each unit lies between two lines in its sum. A linear function of one layer is bounded below by putting in the lower or
the upper line, as the sign of each coefficient asks, and so on back to the inputs.

Rounding is covered by an *allowance* for each unit: a multiple of the most that the terms of its sum can add up to in
magnitude. Each coefficient that passes through the unit lowers the bound by its own magnitude times that. It covers the
weights that floats do not hold, the lines, the products and the sums.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple, assert_never

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.engines.rounding import rounding_share
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.exact import Array
from perceptron_spec.provers.bounds.float_network import FloatNetwork, Layer, product

ON, OPEN, OFF = 1, 0, -1
"""A unit's phase in a box: it surely fires or is at least 0, it may do either, or it surely does not."""

_CHUNK_CELLS = 2**14
"""So that a chunk of rows stays in the second-level cache."""
_SAFETY = 8
_LARGEST = 1e280
_UNDERFLOW = 1e-280
"""More than is lost to underflow in any one weight or product."""


class Forms(NamedTuple):
    """Lower bounds `coefficients . x + constants`, one to a row."""

    coefficients: Array
    constants: Array

    def least(self, lower: Array, upper: Array) -> Array:
        """Over each row's box, or minus infinity if a number overflowed."""
        least = self.constants + np.minimum(self.coefficients * lower, self.coefficients * upper).sum(axis=-1)
        return np.where(np.isfinite(least), least, -np.inf)


class Lines(NamedTuple):
    """A unit's value is at least `slope * sum + floor`, and at most that plus `tilt * sum + lift`.

    Each has the shape (boxes, units). A ReLU has no floor, and a threshold no slope or tilt.
    """

    slope: Array | None
    tilt: Array | None
    floor: Array | None
    lift: Array

    def take(self, boxes: Array) -> "Lines":
        slope, tilt, floor = (None if part is None else part.take(boxes, axis=0) for part in self[:3])
        return Lines(slope, tilt, floor, self.lift.take(boxes, axis=0))


class Magnitudes:
    """Bounds on the size of each value and of each sum's terms, which hold in a box and in every part of it."""

    def __init__(self, network: FloatNetwork, lower: Array, upper: Array) -> None:
        terms = max(len(layer.nodes) for layer in network.layers) + 4 * len(network.layers)
        self._layers, self._share = network.layers, _SAFETY * rounding_share(terms)
        self.values = {0: np.maximum(abs(lower), abs(upper))}
        self.terms: dict[int, Array] = {0: self.values[0]}
        self.allowances = {0: self._share * self.values[0] + _UNDERFLOW}
        self.underflow = 0.0
        """What every bound is lowered by for coefficients that underflowed."""

    def add_layer(self, index: int) -> None:
        layer = self._layers[index]
        terms, reach = abs(layer.bias) + layer.gap, 1.0
        for source, block in layer.blocks.items():
            terms = terms + abs(block) @ self.values[source]
            reach += self.values[source].sum()
        # Near overflow a line could come out wrong. Infinity makes every bound through the unit say nothing.
        terms = np.where(terms < _LARGEST, terms * (1 + self._share) + _UNDERFLOW * reach, np.inf)
        self.values[index] = self.terms[index] = terms
        self.allowances[index] = self._share * (terms + layer.activation.is_threshold) + _UNDERFLOW * reach
        self.underflow += _UNDERFLOW * (reach + terms.sum())


class Relaxation:
    """The lines of every unit in every box. Units that are off in all the boxes are left out of the matrices.

    `phases` has what is already known, and is brought up to date. Without `magnitudes` there must be one box, with
    every phase open, and they are worked out for it.
    """

    def __init__(
        self, network: FloatNetwork, lower: Array, upper: Array, phases: Array, magnitudes: Magnitudes | None = None
    ) -> None:
        self.network, self.lower, self.upper, self.phases = network, lower, upper, phases
        self._is_root = magnitudes is None
        self.magnitudes = magnitudes or Magnitudes(network, lower[0], upper[0])
        self.kept = {0: np.arange(lower.shape[1])}
        self.width = lower.shape[1]
        self.lines: dict[int, Lines] = {}
        self.reading: dict[int, dict[int, Array]] = {}
        """Each layer's blocks, with only the columns that are kept."""
        self.blocks: dict[int, dict[int, Array]] = {}
        """The same, with only the rows that are kept."""
        self.bias: dict[int, Array] = {}
        self.allowances = {0: self.magnitudes.allowances[0]}
        self.sum_bounds: dict[int, tuple[Array, Array]] = {}
        """The least and the greatest sum of each kept unit, where its phase is open."""
        self.influence = np.zeros_like(lower)
        """For each box, how much each input's width is to blame for the open units' slack."""
        for index in range(1, len(network.layers)):
            check_deadline()
            self._add_layer(index, network.layers[index])

    def _add_layer(self, index: int, layer: Layer) -> None:
        if self._is_root:
            self.magnitudes.add_layer(index)
        self.reading[index] = {source: block[:, self.kept[source]] for source, block in layer.blocks.items()}
        kept = np.arange(len(layer.nodes))
        if layer.activation is not Activation.IDENTITY:
            low, high = self._settle(index, layer)
            phases = self.phases[:, layer.span]
            if layer.activation is Activation.RELU:
                kept = np.flatnonzero((phases != OFF).any(axis=0))
            self.sum_bounds[index] = low[:, kept], high[:, kept]
            self.lines[index] = lines_of(layer.activation, phases[:, kept], *self.sum_bounds[index])
            if self._is_root:
                is_relu = layer.activation is Activation.RELU
                self.magnitudes.values[index] = np.maximum(high[0], 0) if is_relu else np.ones(len(layer.nodes))
        self.width = max(self.width, len(kept))
        self.kept[index], self.bias[index] = kept, layer.bias[kept]
        self.blocks[index] = {source: block[kept] for source, block in self.reading[index].items()}
        self.allowances[index] = self.magnitudes.allowances[index][kept]

    def _settle(self, index: int, layer: Layer) -> tuple[Array, Array]:
        """Bound the sums of the open units, and fix the phases that this settles."""
        phases = self.phases[:, layer.span]
        boxes, units = np.nonzero(phases == OPEN)
        low, high = np.full(phases.shape, -1.0), np.ones(phases.shape)
        step = max(_CHUNK_CELLS // max(self.width, 1), 32)
        for start in range(0, len(boxes), step):
            chunk = boxes[start : start + step], units[start : start + step]
            least = np.maximum(self.least_sums(index, *chunk), -self.magnitudes.terms[index][chunk[1]])
            low[chunk], high[chunk] = least[0], -least[1]
            is_on, is_off = least > -layer.gap[chunk[1]]
            phases[chunk] = np.where(is_on, ON, np.where(is_off, OFF, OPEN))
        return low, high

    def least_sums(self, index: int, boxes: Array, units: Array) -> Array:
        """Shape (2, pairs): lower bounds on each unit's sum in its box, and on the negative of that."""
        forms, lower, upper = self.sum_forms(index, boxes, units, (1, -1)), self.lower[boxes], self.upper[boxes]
        least = forms.least(lower, upper)
        slack = np.maximum(-least[0], 0) * np.maximum(-least[1], 0) / (least[0] + least[1]) ** 2
        starts = np.flatnonzero(np.diff(boxes, prepend=-1))
        self.influence[boxes[starts]] += np.add.reduceat(abs(forms.coefficients).sum(axis=0) * slack[:, None], starts)
        return least

    def sum_forms(self, index: int, boxes: Array, units: Array, signs: tuple[int, ...]) -> Forms:
        """Lower bounds on some units' sums, each in its own box. The arrays' first axis is for the signs."""
        factors = np.array(signs, dtype=np.float64)[:, None]
        pending = {source: block[units] * factors[:, None] for source, block in self.reading[index].items()}
        constants = factors * self.network.layers[index].bias[units] - self.magnitudes.allowances[index][units]
        return self.substituted(pending, constants, lambda layer: self.lines[layer].take(boxes))

    def substituted(
        self,
        pending: dict[int, Array],
        constants: Array,
        lines: Callable[[int], Lines],
        pulls: Mapping[int, Array] | None = None,
        seen: dict[int, Array] | None = None,
    ) -> Forms:
        """`pending` has coefficients of the values of some layers, and `lines` a row for each of their rows.

        `pulls` are more coefficients, of sums. `seen` is given the coefficients of each layer's values.
        """
        for index in range(max([*pending, *(pulls or ())], default=0), 0, -1):
            allowances, values = self.allowances[index], pending.pop(index, None)
            sums = None
            if values is not None:
                if seen is not None:
                    seen[index] = values.copy()
                constants -= abs(values) @ allowances
                sums = _through(lines(index), values, constants) if index in self.lines else values
            if pulls and index in pulls:
                constants -= abs(pulls[index]) @ allowances
                sums = pulls[index] if sums is None else sums + pulls[index]
            if sums is not None:
                constants += sums @ self.bias[index]
                for source, block in self.blocks[index].items():
                    share = product(sums, block)
                    pending[source] = pending[source] + share if source in pending else share
        coefficients = pending.get(0, np.zeros((*constants.shape, self.lower.shape[1])))
        return Forms(coefficients, constants - abs(coefficients) @ self.allowances[0] - self.magnitudes.underflow)


def _through(lines: Lines, values: Array, constants: Array) -> Array | None:
    """From coefficients of units' values to those of their sums. It changes both arrays."""
    negative = np.minimum(values, 0)
    constants += np.einsum("...u,...u->...", negative, lines.lift)
    if lines.floor is not None:
        constants += np.einsum("...u,...u->...", values, lines.floor)
        return None
    values *= lines.slope
    negative *= lines.tilt
    values += negative
    return values


def lines_of(activation: Activation, phases: Array, low: Array, high: Array) -> Lines:
    """Any slope from 0 to 1 gives a lower line for a ReLU. This takes the one of those two that leaves less area."""
    is_open = phases == OPEN
    match activation:
        case Activation.RELU:
            slope = np.where(is_open, high > -low, phases == ON).astype(np.float64)
            chord = np.where(is_open, high / (high - low), 0)
            return Lines(slope, chord - slope * is_open, None, -low * chord)
        case Activation.STEP | Activation.STEP_GE | Activation.SIGN:
            off = float(activation.least or 0)
            return Lines(None, None, np.where(phases == ON, 1, off), is_open * (1 - off))
        case Activation.IDENTITY:
            raise AssertionError("an identity unit needs no lines")
        case _:
            assert_never(activation)
