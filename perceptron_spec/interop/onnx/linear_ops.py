"""The ONNX nodes that add and multiply. Where every input is fixed, the result is the one that a runtime gets."""

import operator
from fractions import Fraction
from functools import reduce

import numpy as np

from perceptron_spec.base.numbers import Number, simplest
from perceptron_spec.interop.onnx.layers import check_size
from perceptron_spec.interop.onnx.tensors import (
    SIGMOID,
    Handler,
    NodeCall,
    Squashed,
    broadcast,
    packed,
    sums_of,
    varies,
)
from perceptron_spec.model.exact import Array
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.tables.arrays import scaled_from_floats

_FEW_WEIGHTS = 16
_FIRST_OPSET_THAT_BROADCASTS = 7


def operands(call: NodeCall) -> tuple[Array, Array]:
    if call.opset < _FIRST_OPSET_THAT_BROADCASTS and "axis" in call.attributes:
        left, right = call.input(0), call.input(1)
        trailing = left.ndim - call.attributes["axis"] % left.ndim - right.ndim
        return left, right.reshape(right.shape + (1,) * trailing)
    return call.input(0), call.input(1)


def added(left: Array, right: Array) -> Array:
    left, right = broadcast(left, right)
    return packed(map(operator.add, sums_of(left), sums_of(right)), left.shape) if varies(left) else left + right


def subtracted(left: Array, right: Array) -> Array:
    left, right = broadcast(left, right)
    if not varies(left):
        return np.asarray(left - right)
    pairs = list(zip(left.flat, right.flat, strict=True))
    if all(isinstance(one, LinearForm) and not one.weights and one.bias == 1 and is_sigmoid(p) for one, p in pairs):
        return packed((Squashed(p.score.times(-1), SIGMOID, p.refusal) for _, p in pairs), left.shape)
    return packed(map(operator.sub, sums_of(left), sums_of(right)), left.shape)


def is_sigmoid(value: object) -> bool:
    return isinstance(value, Squashed) and value.curve is SIGMOID


def multiplied(call: NodeCall, left: Array, right: Array) -> Array:
    left, right = broadcast(left, right)
    if not varies(left):
        return np.asarray(left * right)
    pairs = [(a, b) if a.weights else (b, a) for a, b in zip(sums_of(left), sums_of(right), strict=True)]
    if any(factor.weights for _, factor in pairs):
        raise call.refusal("multiplies two computed values")
    return packed((value.times(factor.bias) for value, factor in pairs), left.shape)


def _div(call: NodeCall) -> Array:
    left, right = operands(call)
    sums_of(left if varies(left) else right)  # An earlier sigmoid is the cause to name.
    if varies(right):
        raise call.refusal("divides by a computed value")
    if not right.all():
        raise ValueError("it divides by zero")
    if not varies(left):
        left, right = broadcast(left, right)
        return np.asarray(left / right if left.dtype.kind == "f" else (left - np.fmod(left, right)) // right)
    if right.dtype.kind != "f":
        raise call.refusal("divides whole numbers, which drops the remainder")
    left, right = broadcast(left, right)
    values = sums_of(left)
    factors: list[Number] = [simplest(Fraction(1) / divisor.bias) for divisor in sums_of(right)]
    # A third of a float is no float, so a large layer keeps its own weights and the division follows it.
    is_held = [len(value.weights) > _FEW_WEIGHTS and factor != 1 for value, factor in zip(values, factors, strict=True)]
    return packed(map(LinearForm.times, call.layers.held(values, is_held), factors), left.shape)


def matrix_product(call: NodeCall, left: Array, right: Array) -> Array:
    if varies(left) and varies(right):
        sums_of(left)  # An earlier sigmoid is the cause to name.
        raise call.refusal("multiplies two computed values")
    if varies(right):
        if right.ndim == 1 or left.ndim == 1:
            return matrix_product(call, right if right.ndim == 1 else right.swapaxes(-1, -2), left.T)
        return matrix_product(call, right.swapaxes(-1, -2), left.swapaxes(-1, -2)).swapaxes(-1, -2)
    if right.ndim > 2:
        raise call.refusal("multiplies by a stack of matrices")
    if left.shape[-1] != right.shape[0]:
        raise ValueError(f"it multiplies rows of {left.shape[-1]} by a matrix that takes {right.shape[0]}")
    rows = left.reshape(-1, right.shape[0])
    check_size(len(rows) * right[0].size * varies(left), len(rows) * right.size)
    if not varies(left):
        return np.asarray(left @ right)
    matrix = scaled_from_floats(right.reshape(len(right), -1))
    rows = packed(call.layers.factors(sums_of(rows)), rows.shape)
    products = (value for row in rows for value in call.layers.product(row.tolist(), matrix))
    return packed(products, left.shape[:-1] + right.shape[1:])


def _gemm(call: NodeCall) -> Array:
    left, right = np.atleast_2d(call.input(0)), call.input(1)
    left, right = left.T if call.attributes.get("transA") else left, right.T if call.attributes.get("transB") else right

    def scaled(tensor: Array, key: str) -> Array:
        factor = call.attributes.get(key, 1)
        # A fixed tensor is made exact first, or the product would be rounded.
        return tensor if factor == 1 else multiplied(call, packed(sums_of(tensor), tensor.shape), np.array(factor))

    total = scaled(matrix_product(call, left, right), "alpha")
    return total if call.optional(2) is None else added(total, scaled(call.input(2), "beta"))


def linear_scores(call: NodeCall, count: int) -> Array:
    """The `count` sums of a LinearClassifier or a LinearRegressor."""
    rows = np.atleast_2d(call.input(0))
    if rows.ndim > 2:
        raise call.refusal("reads more than a row of features")
    weights = np.array(call.attributes["coefficients"]).reshape(count, rows.shape[1])
    biases = np.array(call.attributes.get("intercepts") or [0] * count).reshape(count)
    return added(matrix_product(call, rows, weights.T), biases)


def _linear_regressor(call: NodeCall) -> Array:
    if call.attributes.get("post_transform", b"NONE") != b"NONE":
        raise call.inexact()
    return linear_scores(call, call.attributes.get("targets", 1))


def _scaler(call: NodeCall) -> Array:
    # With more axes, onnxruntime repeats the numbers along the second one's size, and not along an axis.
    shape = call.input(0).shape
    if len(shape) > 2 and shape[1] != shape[-1] and len(call.attributes.get("scale", ())) > 1:
        raise call.refusal("reads more than a row of features")
    centred = subtracted(call.input(0), np.array(call.attributes.get("offset", 0)))
    return multiplied(call, centred, np.array(call.attributes.get("scale", 1)))


def _round(call: NodeCall) -> Array:
    tensor = call.input(0)
    if varies(tensor) and not all(map(call.layers.is_whole, sums_of(tensor))):
        raise call.refusal("rounds a value that may not be whole")
    return tensor if varies(tensor) else np.rint(tensor)


SUM_NODES: dict[str, Handler] = {
    "Add": lambda call: added(*operands(call)),
    "Div": _div,
    "Gemm": _gemm,
    "LinearRegressor": _linear_regressor,
    "MatMul": lambda call: matrix_product(call, call.input(0), call.input(1)),
    "Mul": lambda call: multiplied(call, *operands(call)),
    "Neg": lambda call: multiplied(call, call.input(0), np.array(-1, dtype=np.int8)),
    "Round": _round,
    "Scaler": _scaler,
    "Sub": lambda call: subtracted(*operands(call)),
    "Sum": lambda call: reduce(added, map(call.input, range(len(call.inputs)))),
}
