"""The compiled layers, as a textbook draws them."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from perceptron_spec.engines.layered.stages import groups
from perceptron_spec.model.exact import Array, quotients
from perceptron_spec.model.network import Network
from perceptron_spec.model.units import UnitTable


@dataclass(frozen=True, eq=False, repr=False)
class Layer:
    """Units at one depth with one activation. They compute `activation(x @ weights + bias)` over their sources."""

    names: list[str]
    sources: list[str]
    activation: str
    _units: UnitTable
    """The units, with each source given by its index in `sources`."""

    @cached_property
    def exact_weights(self) -> Array:
        """Fractions, with shape (sources, units)."""
        units = self._units
        matrix = np.full((len(self.sources), len(self.names)), Fraction(0), dtype=object)
        pairs = zip(units.numerators.tolist(), units.denominators[units.readers].tolist(), strict=True)
        matrix[units.sources, units.readers] = [Fraction(*pair) for pair in pairs]
        return _read_only(matrix)

    @cached_property
    def exact_bias(self) -> Array:
        pairs = zip(self._units.biases.tolist(), self._units.denominators.tolist(), strict=True)
        return _read_only(np.array([Fraction(*pair) for pair in pairs], dtype=object))

    @cached_property
    def weights(self) -> Array:
        """The nearest float64 to each of `exact_weights`."""
        units = self._units
        matrix = np.zeros((len(self.sources), len(self.names)))
        matrix[units.sources, units.readers] = quotients(units.numerators, units.denominators[units.readers])
        return _read_only(matrix)

    @cached_property
    def bias(self) -> Array:
        return _read_only(quotients(self._units.biases, self._units.denominators))

    def __repr__(self) -> str:
        return f"<Layer {len(self.sources)} -> {len(self.names)} {self.activation}>"


def _read_only(array: Array) -> Array:
    """The network does not run from these arrays, so a write to one would change nothing."""
    array.flags.writeable = False
    return array


def layers_of(network: Network) -> list[Layer]:
    layers = []
    for units, activation in groups(network, network.output_signals):
        table = network.units.take(units)
        sources, indices = np.unique(table.sources, return_inverse=True)
        names = [network.name(network.first_unit + unit) for unit in units.tolist()]
        source_names = [network.name(source) for source in sources.tolist()]
        layers.append(Layer(names, source_names, str(activation), table._replace(sources=indices)))
    return layers
