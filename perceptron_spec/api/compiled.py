"""A network ready to run."""

from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from perceptron_spec.api.layers import Layer, layers_of
from perceptron_spec.api.trace import Trace
from perceptron_spec.diagnostics import counted, listing
from perceptron_spec.engines.batches import Batches
from perceptron_spec.engines.inputs import as_matrix, from_ports
from perceptron_spec.model.exact import Array, Scaled, integer_array
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Port, element_names, pack_row, spans
from perceptron_spec.numbers import ratio


class CompiledNetwork:
    """It can be pickled, and shared between threads."""

    def __init__(self, network: Network, name: str) -> None:
        self.network, self.name = network, name
        self.batches = Batches(network)

    def __reduce__(self) -> tuple[type, tuple[Network, str]]:
        return CompiledNetwork, (self.network, self.name)

    @property
    def inputs(self) -> list[str]:
        """The name of each column that a call takes."""
        return list(self.network.input_names)

    @property
    def outputs(self) -> list[str]:
        """The name of each column that a call gives."""
        return element_names(self.network.output_layout)

    @property
    def dtype(self) -> np.dtype[Any]:
        """Of a batch's outputs: a signed integer, int8 where that fits, or float64 with a ReLU or identity output."""
        return np.dtype(self.batches.dtype)

    @cached_property
    def layers(self) -> list[Layer]:
        return layers_of(self.network)

    def __call__(self, inputs: Any) -> Array:
        """From shape (..., inputs) to (..., outputs), buses flattened. A DataFrame is matched by column name."""
        matrix, shape = as_matrix(self.network, inputs)
        outputs = self.batches.run(matrix).reshape(*shape, len(self.network.output_signals))
        return outputs.astype(np.int64) if not shape and outputs.dtype == np.int8 else outputs

    def evaluate(self, /, **inputs: Any) -> dict[str, Any]:
        """Exact outputs by name, from inputs by name. A bus of 0/1 signals is one integer, and arrays broadcast."""
        matrix, shape = from_ports(self.network, inputs)
        exact = self.batches.exact(self.batches.checker.rows(matrix))
        if not shape:
            return pack_row(self.network.outputs, exact.row(0))
        columns = (
            (port, Scaled(exact.numerators[:, span], exact.denominator)) for port, span in spans(self.network.outputs)
        )
        return {port.name: _packed(port, values, shape) for port, values in columns}

    def trace(self, /, **inputs: Any) -> Trace:
        """Every unit's sum and value on one input, as Fractions."""
        matrix, shape = from_ports(self.network, inputs)
        if shape:
            raise ValueError(f"a trace takes one value for each of {listing(inputs)}, not arrays")
        return Trace(self.network, self.batches.checker.rows(matrix).row(0, self.network.input_domains))

    def __repr__(self) -> str:
        sizes = f"{counted(len(self.inputs), 'input')}, {counted(self.network.units.size, 'unit')}"
        return f"<CompiledNetwork {self.name}: {sizes}, {counted(len(self.outputs), 'output')}>"


def _packed(port: Port, values: Scaled, shape: tuple[int, ...]) -> Array:
    """One output on many rows: integers where every value is whole, else Fractions."""
    numbers: Any = values.numerators
    if values.denominator != 1:
        numbers = np.frompyfunc(ratio, 2, 1)(numbers.astype(object), values.denominator)
    if numbers.dtype != object or Fraction not in map(type, numbers.flat):
        numbers = numbers if port.is_word and numbers.dtype != object else integer_array(numbers)
    if port.is_word:
        # The last place value is one too high, so that the dtype has room for the sum.
        places = integer_array([1 << place for place in range(port.width + 1)])[:-1]
        numbers = np.einsum("rb,b->r", numbers, places)
    packed: Array = numbers.reshape(shape if port.is_word or not port.shape else (*shape, port.width))
    return packed
