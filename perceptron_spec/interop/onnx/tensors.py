"""What flows along a model's edges while it is imported, and one node as its handler sees it.

A tensor that is fixed is an ordinary numpy array. One that depends on the inputs is an array of objects, each a
`LinearForm`, a `Squashed` or a `ClassName`, so that numpy does the reshaping and broadcasting of both.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, external_data_helper, helper, numpy_helper

from perceptron_spec.base.diagnostics import Problem, quoted
from perceptron_spec.base.numbers import ratio
from perceptron_spec.interop.onnx.layers import Layers, check_size
from perceptron_spec.model.exact import Array
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.tables.arrays import scaled_from_floats

NO_EXACT_VALUE = "onnx-inexact"
_WHAT_IS_IMPORTED = (
    "pspec imports layers of weighted sums, convolution, pooling, ReLU and its kin, comparisons and ArgMax"
)

ElementType = np.dtype[Any]


class Refusal(Problem):
    """A node that cannot be imported."""

    tensors: Sequence[str] = ()
    """Its inputs that depend on the model's, up to which the model may still be imported."""


class NodeCall(NamedTuple):
    kind: str
    title: str
    """Such as `the Gemm node 'fc1'`."""
    input_names: Sequence[str]
    inputs: Sequence[Array | None]
    types: Sequence[ElementType]
    """Of the inputs that are given."""
    attributes: Mapping[str, Any]
    opset: int
    layers: Layers
    folder: str
    batch: int
    """The size that the model fixes for its batch, if it is being run on one row instead; else 1."""
    output_count: int = 1

    def input(self, index: int) -> Array:
        found = self.optional(index)
        if found is None:
            raise ValueError(f"it has no input {index + 1}")
        return found

    def optional(self, index: int) -> Array | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def fixed(self, index: int) -> Array:
        if varies(self.input(index)):
            raise self.refusal(
                f"takes {quoted(self.input_names[index])} from the model's input, where it must be fixed"
            )
        return self.input(index)

    def integers(self, name: str, index: int) -> list[int] | None:
        """A list that older opsets give as an attribute, and newer ones as an input."""
        if name in self.attributes:
            return list(self.attributes[name])
        return None if self.optional(index) is None else list(map(int, self.fixed(index).ravel().tolist()))

    def refusal(self, reason: str, code: str = "onnx-unsupported", remedy: str = _WHAT_IS_IMPORTED) -> Problem:
        refusal = Refusal(code, f"{self.title} {reason}", remedy)
        inputs = zip(self.input_names, self.inputs, strict=True)
        refusal.tensors = [name for name, tensor in inputs if tensor is not None and varies(tensor)]
        return refusal

    def inexact(self) -> Problem:
        return self.refusal("has no exact value", NO_EXACT_VALUE)


Handler = Callable[[NodeCall], Array]


@dataclass(frozen=True, eq=False)
class Squashed:
    """A sigmoid or softmax of `score`. It has no exact value, but which of several is the greatest does."""

    score: LinearForm
    curve: object
    """Values with the same curve rise with their scores alike."""
    refusal: Problem


SIGMOID = "sigmoid"


@dataclass(frozen=True, eq=False)
class ClassName:
    """The text `names[index]`. An output gives the index, with the names as its labels; no node may compute with it."""

    index: LinearForm
    names: Sequence[str]


def is_numpy_type(dtype: ElementType) -> bool:
    """False for bfloat16 and the types of 8 bits or fewer that onnx adds."""
    return dtype.isbuiltin != 2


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
    return packed((LinearForm({}, ratio(value, denominator)) for value in numerators.tolist()), tensor.shape)


def is_text(tensor: Array) -> bool:
    return any(isinstance(value, ClassName) for value in tensor.flat) if varies(tensor) else tensor.dtype.kind == "U"


def sums_of(tensor: Array) -> list[LinearForm]:
    """The elements, flat. Raises the refusal of any that has no exact value."""
    values: list[LinearForm] = lifted(tensor).ravel().tolist()
    for value in values:
        if isinstance(value, Squashed):
            raise value.refusal
        if isinstance(value, ClassName):
            raise ValueError("it does arithmetic on text")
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
    return array if is_numpy_type(array.dtype) else array.astype(np.float32)


def attribute_value(attribute: Any, folder: str) -> Any:
    value = helper.get_attribute_value(attribute)
    return array_of(value, folder) if isinstance(value, TensorProto) else value
