"""A network ready to run."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, overload

import numpy as np

from perceptron_spec.api.layers import Layer, layers_of
from perceptron_spec.api.trace import Trace
from perceptron_spec.base.diagnostics import InputError, counted
from perceptron_spec.base.numbers import ratio
from perceptron_spec.engines.batches import Batches
from perceptron_spec.engines.inputs import BadRow, as_matrix, from_ports, one_row
from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.exact import Array, Scaled, integer_array
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Port, count_rows, element_names, pack_row, spans

_MOST_KNOWN_ROWS = 256


class CompiledNetwork:
    """Call it on rows, or use `evaluate` and `trace` by name. It can be pickled, and shared between threads."""

    def __init__(self, network: Network, name: str) -> None:
        self.network, self.name = network, name
        self.batches = Batches(network)
        self._single_row: Callable[[Any], Array | None] = self._first_row
        self._takes_arrays = False
        self._known_rows: dict[tuple[Any, ...], Array] = {}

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

    @overload
    def __call__(self, inputs: Any, /) -> Array: ...

    @overload
    def __call__(self, /, **named: Any) -> dict[str, Any]: ...

    def __call__(self, inputs: Any = None, /, **named: Any) -> Any:
        """From shape (..., inputs) to (..., outputs), buses flattened. A DataFrame is matched by column name.

        Given inputs by name, this is `evaluate`.
        """
        if named:
            if inputs is not None:
                raise InputError("give the inputs as one row or batch, or by name, but not both")
            return self.evaluate(**named)
        kind = type(inputs)
        if kind is list or kind is tuple:
            outputs = self._single_row(inputs)
        elif kind is np.ndarray and inputs.ndim == 1:
            outputs = self._single_row(inputs if self._takes_arrays else inputs.tolist())
        elif kind is np.ndarray and inputs.shape[:-1] == (1,) and inputs.dtype.kind in "biuf":
            outputs = self._single_row(inputs[0] if self._takes_arrays else inputs[0].tolist())
            outputs = None if outputs is None else outputs[None].astype(self.batches.dtype, copy=False)
        else:
            outputs = None
        return self._batch(inputs) if outputs is None else outputs

    def _first_row(self, row: Sequence[Any]) -> Array | None:
        """Chooses how single rows are run, once one is asked for."""
        if len(row) != len(self.network.input_names) or not isinstance(row[0], int | float | np.number):
            return None
        from perceptron_spec.engines.accelerators.float_row import FloatRow
        from perceptron_spec.engines.accelerators.single_row import row_function

        rows = count_rows(self.network.inputs)
        if rows and rows <= _MOST_KNOWN_ROWS:
            self._single_row = self._known_row
        elif in_integers := row_function(self.batches.layered.schedule):
            self._single_row = in_integers
        else:
            self._single_row = FloatRow.of(self.batches.layered.double, self.batches.dtype) or (lambda _: None)
            self._takes_arrays = True
        return self._single_row(row)

    def _known_row(self, row: Sequence[Any]) -> Array | None:
        """A network with few rows fills in its truth table as they are asked for."""
        try:
            return self._known_rows[tuple(row)].copy()
        except TypeError:
            return None
        except KeyError:
            if not all(type(each) in (int, float, bool) for each in row):
                return None
        try:
            self._known_rows[tuple(row)] = self._batch(row)
        except ValueError:
            return None  # The row as it was given decides: a float32 may be a member where its float64 is not.
        return self._known_row(row)

    def _batch(self, inputs: Any) -> Array:
        matrix, shape = as_matrix(self.network, inputs)
        try:
            outputs = self.batches.run(matrix).reshape(*shape, len(self.network.output_signals))
        except BadRow:
            self._checked(matrix, shape)  # The batch ran in pieces, and each counts its rows from 0.
            raise
        return outputs.astype(np.int64) if not shape and outputs.dtype == np.int8 else outputs

    def _checked(self, matrix: Array, shape: tuple[int, ...]) -> Rows:
        try:
            return self.batches.checker.rows(matrix)
        except BadRow as bad:
            index = ", ".join(map(str, np.unravel_index(bad.row, shape)))
            raise InputError(f"row {index}: {bad}" if shape else str(bad)) from None

    def evaluate(self, /, **inputs: Any) -> dict[str, Any]:
        """Exact outputs by name, from inputs by name. A bus of 0/1 signals is one integer, and arrays broadcast."""
        matrix, shape = from_ports(self.network, inputs)
        exact = self.batches.exact(self._checked(matrix, shape))
        if not shape:
            return pack_row(self.network.outputs, exact.row(0))
        columns = (
            (port, Scaled(exact.numerators[:, span], exact.denominator)) for port, span in spans(self.network.outputs)
        )
        return {port.name: _packed(port, values, shape) for port, values in columns}

    def trace(self, /, **inputs: Any) -> Trace:
        """Every unit's sum and value on one input, as Fractions."""
        return Trace(self.network, one_row(self.network, inputs))

    def _repr_html_(self) -> str:
        from perceptron_spec.render.notebook import network_html

        return network_html(self.network, self.name)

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
        # The last power of two is one too high, so that the dtype has room for the sum.
        powers = integer_array([1 << bit for bit in range(port.width + 1)])[:-1]
        numbers = np.einsum("rb,b->r", numbers, powers)
    packed: Array = numbers.reshape(shape if port.is_word or not port.shape else (*shape, port.width))
    return packed
