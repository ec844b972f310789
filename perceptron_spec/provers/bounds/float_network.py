"""A network, the units added for its claims, and the inequalities, as dense layers of floats."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.numbers import Number
from perceptron_spec.model.activations import ACTIVATIONS, Activation, activated
from perceptron_spec.model.exact import Array, quotients, to_float
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.units import FIRST_INPUT, Unit, UnitTable
from perceptron_spec.provers.bounds.claim_units import ClaimUnits, Gate, Node, NotPiecewiseLinear

_MOST_LAYERS = 400
_MOST_CELLS = 2**24
_ONE_THREAD_PRODUCT, _LEAST_TILE = 2**19 - 1, 8


class Layer(NamedTuple):
    """Units of one depth and one activation. Each weight and bias is within three roundings of the true one."""

    activation: Activation
    nodes: Array
    blocks: dict[int, Array]
    """For each earlier layer that it reads, a matrix with a row for each of its own units. Layer 0 is the inputs."""
    bias: Array
    gap: Array
    """A threshold fires where its sum is at least this, and does not where it is at most the negative."""
    span: slice
    """Its columns in an array with one for each unit that is not linear."""


class FloatNetwork(NamedTuple):
    """A finite input stands as the integer that it carries. The last layer has a unit for each inequality."""

    layers: Sequence[Layer]
    nonlinear_nodes: Sequence[int]
    cells: int
    """In all its matrices."""

    @classmethod
    def of(cls, units: ClaimUnits, inequalities: Sequence[LinearForm]) -> "FloatNetwork":
        builder = _LayerBuilder(units, inequalities)
        return cls(builder.layers, builder.nonlinear_nodes, builder.cells)

    @property
    def stays_on_one_thread(self) -> bool:
        """Whether `product` keeps BLAS from using the other cores."""
        blocks = (block for layer in self.layers for block in layer.blocks.values())
        return all(_ONE_THREAD_PRODUCT // block.size >= _LEAST_TILE for block in blocks)

    def sums(self, points: Array) -> list[Array]:
        """Each layer's sums at these points, with no bound on their error. The last are the inequalities' values."""
        sums, values = [points], [points]
        for layer in self.layers[1:]:
            total = np.broadcast_to(layer.bias, (len(points), len(layer.bias)))
            for source, block in layer.blocks.items():
                total = total + product(values[source], block.T)
            sums.append(total)
            values.append(activated(layer.activation, total))
        return sums

    def gradient(self, sums: Sequence[Array], seeds: Array) -> Array:
        """Of `seeds` times the inequalities' values, by the inputs. A threshold passes it on as if it were linear."""
        by_layer = {len(self.layers) - 1: seeds}
        for index in reversed(range(1, len(self.layers))):
            layer, slopes = self.layers[index], by_layer.pop(index, None)
            if slopes is not None:
                slopes = slopes * (sums[index] > 0) if layer.activation is Activation.RELU else slopes
                for source, block in layer.blocks.items():
                    by_layer[source] = by_layer.get(source, 0) + product(slopes, block)
        return by_layer.get(0, np.zeros_like(sums[0]))


class _LayerBuilder:
    def __init__(self, units: ClaimUnits, inequalities: Sequence[LinearForm]) -> None:
        self._units, network = units, units.network
        self._first_unit = network.first_unit
        needed = self._needed_additions(inequalities)
        added = [self._unit(node) if node in needed else Unit([], [], 0, Activation.IDENTITY) for node in units.added]
        added += [
            Unit(list(form.weights), list(form.weights.values()), form.bias, Activation.IDENTITY)
            for form in inequalities
        ]
        own = network.units._replace(sources=network.first_twins[network.units.sources].astype(np.int32)).merged()
        self._table = table = UnitTable.joined([own, UnitTable.of(added)])
        total = self._first_unit + table.size
        self._layer_of, self._column_of = np.zeros(total, dtype=int), np.arange(total) - FIRST_INPUT
        inputs = np.arange(FIRST_INPUT, self._first_unit)
        self.layers = [Layer(Activation.IDENTITY, inputs, {}, np.zeros(0), np.zeros(0), slice(0))]
        self.nonlinear_nodes: list[int] = []
        self.cells = 0
        roots = np.arange(total - len(inequalities), total)
        for nodes in [*self._groups(roots), roots]:
            check_deadline()
            self._add_layer(nodes)

    def _needed_additions(self, forms: Sequence[LinearForm]) -> set[int]:
        needed = {node for form in forms for node in form.weights}
        for node, added in reversed(self._units.added.items()):
            if node in needed:
                needed.update(added.form.weights)
        return needed

    def _unit(self, number: int) -> Unit:
        node = self._units.added[number]
        if isinstance(node, Gate):
            raise NotPiecewiseLinear
        return Unit(list(node.form.weights), list(node.form.weights.values()), node.form.bias, node.activation)

    def _groups(self, roots: Array) -> list[Array]:
        """The units that the roots need, by depth and activation."""
        table, first, starts = self._table, self._first_unit, self._table.starts.tolist()
        is_needed, depths = np.zeros(first + table.size, dtype=bool), np.zeros(first + table.size, dtype=int)
        is_needed[roots] = True
        for unit in reversed(range(table.size)):
            if is_needed[first + unit]:
                is_needed[table.sources[starts[unit] : starts[unit + 1]]] = True
        is_needed[:first] = is_needed[roots] = False
        needed = np.flatnonzero(is_needed)
        for node in needed.tolist():
            depths[node] = 1 + depths[table.sources[starts[node - first] : starts[node - first + 1]]].max(initial=0)
        keys = depths[needed] * len(ACTIVATIONS) + table.activations[needed - first]
        distinct = sorted(set(keys.tolist()))
        if len(distinct) > _MOST_LAYERS:
            raise NotPiecewiseLinear
        return [needed[keys == key] for key in distinct]

    def _add_layer(self, nodes: Array) -> None:
        part = self._table.take(nodes - self._first_unit)
        activation = ACTIVATIONS[int(part.activations[0])] if len(nodes) else Activation.IDENTITY
        rows, weights = part.readers, quotients(part.numerators, part.denominators[part.readers])
        scales = self._units.network.integers.scales[: self._first_unit]
        if max(scales) > 1:
            divisors = np.array([to_float(scale, 1) for scale in scales] + [1.0])
            weights /= divisors[np.minimum(part.sources, self._first_unit)]
        blocks, source_layers = {}, self._layer_of[part.sources]
        for source in np.flatnonzero(np.bincount(source_layers)).tolist():
            self.cells += len(nodes) * len(self.layers[source].nodes)
            if self.cells > _MOST_CELLS:
                raise NotPiecewiseLinear
            blocks[source], chosen = np.zeros((len(nodes), len(self.layers[source].nodes))), source_layers == source
            blocks[source][rows[chosen], self._column_of[part.sources[chosen]]] = weights[chosen]
        bias, gap = quotients(part.biases, part.denominators), np.zeros(len(nodes))
        if activation.is_threshold:
            gap = np.array(
                [to_float(each.numerator, 2 * each.denominator) for each in map(self._grain, nodes.tolist())]
            )
            bias += gap if activation.fires_at_zero else -gap
        start = len(self.nonlinear_nodes)
        self.nonlinear_nodes += [] if activation is Activation.IDENTITY else nodes.tolist()
        span = slice(start, len(self.nonlinear_nodes))
        self._layer_of[nodes], self._column_of[nodes] = len(self.layers), np.arange(len(nodes))
        self.layers.append(Layer(activation, nodes, blocks, bias, gap * (1 - 2.0**-40), span))

    def _grain(self, node: int) -> Number:
        added = self._units.added.get(node)
        return added.grain if isinstance(added, Node) else self._units.grain(node)


def product(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix`. Small matrices go in tiles that BLAS keeps on this thread, since each core has its own rows."""
    if rows.ndim > 2:
        return product(rows.reshape(math.prod(rows.shape[:-1]), len(matrix)), matrix).reshape(
            *rows.shape[:-1], matrix.shape[1]
        )
    tile = _ONE_THREAD_PRODUCT // max(matrix.size, 1)
    if len(rows) <= tile or tile < _LEAST_TILE:
        return rows @ matrix
    out, whole = np.empty((len(rows), matrix.shape[1])), len(rows) - len(rows) % tile
    np.matmul(rows[:whole].reshape(-1, tile, rows.shape[1]), matrix, out=out[:whole].reshape(-1, tile, out.shape[1]))
    np.matmul(rows[whole:], matrix, out=out[whole:])
    return out
