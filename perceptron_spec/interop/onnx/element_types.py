"""Tensors' element types, and whether values fit them. A runtime wraps or rounds one that does not; a spec never does.

`onnx.shape_inference` cannot supply the types: it loses them after a Scaler, or a shape that is in a data file.
"""

import math
from collections.abc import Sequence

import numpy as np
from onnx import helper

from perceptron_spec.interop.onnx.tensors import ElementType, NodeCall, is_numpy_type, sums_of, varies
from perceptron_spec.model.exact import Array
from perceptron_spec.model.interval import Interval

_RESULT_TYPES = {
    **dict.fromkeys(("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"), ("bool",)),
    **dict.fromkeys(("ArgMax", "Shape"), ("int64",)),
    **dict.fromkeys(("LinearRegressor", "Scaler"), ("float32",)),
    "LinearClassifier": ("int64", "float32"),
}
_ARITHMETIC = frozenset(("Abs", "Add", "Cast", "Gemm", "MatMul", "Mul", "Neg", "PRelu", "Sub", "Sum"))
_MOST_VALUES_TRIED = 4096
"""No narrow float type holds a longer run of whole numbers."""


def element_type(code: int) -> ElementType:
    return np.dtype(helper.tensor_dtype_to_np_dtype(code))


def result_types(call: NodeCall, first_result: Array) -> Sequence[ElementType]:
    if call.kind in _RESULT_TYPES:
        return list(map(np.dtype, _RESULT_TYPES[call.kind]))
    if call.kind == "Cast":
        return [element_type(call.attributes["to"])]
    if call.kind in ("Constant", "ConstantOfShape"):
        return [first_result.dtype]
    if call.kind in ("DequantizeLinear", "QuantizeLinear") and call.attributes.get("output_dtype"):
        return [element_type(call.attributes["output_dtype"])]
    if call.kind == "QuantizeLinear":
        return [np.dtype(np.uint8) if call.optional(2) is None else call.types[2]]
    if call.kind == "Dropout":
        return [call.types[0], np.dtype(bool)]
    return [call.types[1 if call.kind in ("DequantizeLinear", "Where") else 0]]


def in_type(call: NodeCall, result: Array, dtype: ElementType) -> Array:
    """The result as its type holds it. Raises a refusal if the type may change a computed value."""
    if not varies(result):
        return result.astype(dtype, copy=False) if is_numpy_type(dtype) and result.dtype.kind != "U" else result
    if dtype.kind in "iu" and call.kind in _ARITHMETIC:
        held = np.iinfo(dtype.name)
        for bounds in map(call.layers.bounds, sums_of(result)):
            if not bounds.lies_within(held.min, held.max):
                remedy = "if the inputs take fewer values, give them with `pspec import --domain`"
                raise call.refusal(f"computes in {dtype}, which may wrap", remedy=remedy)
    return result


def cast(call: NodeCall, dtype: ElementType) -> Array:
    """To a number type. float32 and float64 stand for the real numbers; any other type must hold the value."""
    tensor, source = call.input(0), call.types[0]
    if dtype.kind in "OUc" or source.kind == "c":
        raise call.refusal("casts to or from a type that is not a real number")
    if not varies(tensor):
        if not is_numpy_type(dtype):
            is_defined = _holds(dtype, tensor)
        else:  # Runtimes differ on a float that is outside an integer type.
            is_defined = dtype.kind == "f" or tensor.dtype.kind != "f" or _holds(dtype, np.trunc(tensor))
        if not is_defined:
            raise call.refusal(f"casts a constant to {dtype}, which does not hold it")
        return tensor
    if dtype in (source, np.float32, np.float64):
        return tensor
    values = sums_of(tensor)
    is_whole = source.kind in "biu" or all(map(call.layers.is_whole, values))
    if dtype.kind in "iu":
        if not is_whole:
            raise call.refusal("cuts a value that may not be whole to an integer")
    elif not (is_whole and all(_holds_between(dtype, bounds) for bounds in set(map(call.layers.bounds, values)))):
        raise call.refusal(f"casts to {dtype}, which may change the value")
    return tensor


def _holds(dtype: ElementType, values: Array) -> bool:
    return bool((values.astype(np.float64).astype(dtype).astype(np.float64) == values).all())


def _holds_between(dtype: ElementType, bounds: Interval) -> bool:
    low, high = bounds
    if low is None or high is None or high - low > _MOST_VALUES_TRIED or max(-low, high) > 2**53:
        return False
    return _holds(dtype, np.arange(math.ceil(low), math.floor(high) + 1))
