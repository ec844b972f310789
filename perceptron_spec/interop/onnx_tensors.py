"""What flows along a model's edges while it is imported, and one node as its handler sees it.

A tensor that is fixed is an ordinary numpy array. One that depends on the inputs is an array of objects, each an
`Affine` or a `Squashed`, so that numpy does the reshaping and broadcasting of both.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, external_data_helper, helper, numpy_helper

from perceptron_spec.diagnostics import Problem, quoted
from perceptron_spec.interop.affine import Affine, Layers, check_size
from perceptron_spec.model.exact import Array
from perceptron_spec.numbers import ratio
from perceptron_spec.tables.arrays import scaled_from_floats

NO_EXACT_VALUE = "onnx-inexact"


class Call(NamedTuple):
    title: str
    """Such as `the Gemm node 'fc1'`."""
    input_names: Sequence[str]
    inputs: Sequence[Array | None]
    attributes: Mapping[str, Any]
    opset: int
    layers: Layers
    folder: str
    batch: int
    """The size that the model fixes for its batch, if it is being run on one row instead; else 1."""

    def input(self, place: int) -> Array:
        found = self.optional(place)
        if found is None:
            raise ValueError(f"it has no input {place + 1}")
        return found

    def optional(self, place: int) -> Array | None:
        return self.inputs[place] if place < len(self.inputs) else None

    def fixed(self, place: int) -> Array:
        if varies(self.input(place)):
            raise self.refusal(
                f"takes {quoted(self.input_names[place])} from the model's input, where it must be fixed"
            )
        return self.input(place)

    def integers(self, name: str, place: int) -> list[int] | None:
        """A list that older opsets give as an attribute, and newer ones as an input."""
        if name in self.attributes:
            return list(self.attributes[name])
        return None if self.optional(place) is None else list(map(int, self.fixed(place).ravel().tolist()))

    def refusal(self, reason: str, code: str = "onnx-unsupported") -> Problem:
        remedy = "pspec imports layers of weighted sums, ReLU, comparisons and ArgMax"
        if self.input_names:
            remedy += f"; `--until {quoted(self.input_names[0], 200)}` takes the model up to this node"
        return Problem(code, f"{self.title} {reason}", remedy)

    def inexact(self) -> Problem:
        return self.refusal("has no exact value", NO_EXACT_VALUE)


Handler = Callable[[Call], Array]


@dataclass(frozen=True, eq=False)
class Squashed:
    """A sigmoid or softmax of `score`. It has no exact value, but which of several is the greatest does."""

    score: Affine
    curve: object
    """Values with the same curve rise with their scores alike."""
    refusal: Problem


SIGMOID = "sigmoid"


def varies(tensor: Array) -> bool:
    return tensor.dtype == object


def packed(values: Iterable[object], shape: Sequence[int]) -> Array:
    return np.fromiter(values, dtype=object).reshape(shape)


def lifted(tensor: Array) -> Array:
    """The tensor as an array of objects."""
    if varies(tensor):
        return tensor
    if tensor.dtype.kind not in "biuf":
        raise ValueError("it does arithmetic on text")
    check_size(tensor.size)
    numerators, denominator = scaled_from_floats(tensor.ravel())
    return packed((Affine.fixed(ratio(value, denominator)) for value in numerators.tolist()), tensor.shape)


def sums_of(tensor: Array) -> list[Affine]:
    """The elements, flat. Raises the refusal of any that has no exact value."""
    values: list[Affine] = lifted(tensor).ravel().tolist()
    for value in values:
        if isinstance(value, Squashed):
            raise value.refusal
    return values


def broadcast(*tensors: Array) -> tuple[Array, ...]:
    size = math.prod(np.broadcast_shapes(*(tensor.shape for tensor in tensors)))
    if not any(map(varies, tensors)):
        check_size(0, size)
        return np.broadcast_arrays(*tensors)
    check_size(size)
    return np.broadcast_arrays(*map(lifted, tensors))


def array_of(tensor: TensorProto, folder: str) -> Array:
    check_size(0, math.prod(tensor.dims))
    if external_data_helper.uses_external_data(tensor):
        try:
            external_data_helper.load_external_data_for_tensor(tensor, folder)
        except Exception as failure:  # onnx refuses a path outside the folder with an error class of its own.
            problem = f"the weights {quoted(tensor.name)} are in another file, which cannot be read: {failure}"
            raise Problem("bad-onnx", problem, "keep the model's data file beside it") from None
        tensor.data_location = TensorProto.DEFAULT
    array = numpy_helper.to_array(tensor)
    if tensor.data_type == TensorProto.STRING:
        return array.astype(str)
    return array.astype(np.float32) if tensor.data_type == TensorProto.BFLOAT16 else array


def attribute_value(attribute: Any, folder: str) -> Any:
    value = helper.get_attribute_value(attribute)
    return array_of(value, folder) if isinstance(value, TensorProto) else value
