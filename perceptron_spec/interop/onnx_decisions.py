"""The ONNX nodes that become units: ReLU, comparisons and the choice of a class."""

from fractions import Fraction
from functools import partial

import numpy as np

from perceptron_spec.interop.affine import Affine
from perceptron_spec.interop.onnx_shapes import taken
from perceptron_spec.interop.onnx_sums import (
    added,
    cast,
    is_sigmoid,
    linear_scores,
    multiplied,
    operands,
    subtracted,
    target_type,
)
from perceptron_spec.interop.onnx_tensors import (
    SIGMOID,
    Call,
    Handler,
    Squashed,
    broadcast,
    lifted,
    packed,
    sums_of,
    varies,
)
from perceptron_spec.model.exact import Array
from perceptron_spec.model.units import Activation

_ZERO, _ONE = np.array(0, dtype=np.int8), np.array(1, dtype=np.int8)
_FIRST_OPSET_WITH_ONE_SOFTMAX_AXIS = 13


def _activated(call: Call, activation: Activation, sums: Array) -> Array:
    return packed(call.layers.add(activation, sums_of(sums)), sums.shape)


def _relu(call: Call) -> Array:
    tensor = call.input(0)
    return _activated(call, Activation.RELU, tensor) if varies(tensor) else np.asarray(np.maximum(tensor, 0))


def _above(call: Call, activation: Activation, left: Array, right: Array) -> Array:
    left, right = broadcast(left, right)
    if not varies(left):
        return np.asarray(left > right if activation == Activation.STEP else left >= right)
    both = [*left.flat, *right.flat]
    if any(map(is_sigmoid, both)) and all(is_sigmoid(value) or _is_half(value) for value in both):
        # A sigmoid passes a half just where its score passes 0.
        left, right = (
            packed((value.score if is_sigmoid(value) else Affine.fixed(0) for value in side.flat), side.shape)
            for side in (left, right)
        )
    return _activated(call, activation, subtracted(left, right))


def _is_half(value: object) -> bool:
    return isinstance(value, Affine) and not value.weights and value.constant == Fraction(1, 2)


def _compare(activation: Activation, order: int, call: Call) -> Array:
    return _above(call, activation, *operands(call)[::order])


def _sides(call: Call, tensor: Array) -> tuple[Array, Array]:
    """Where it is above 0, and where below."""
    return _above(call, Activation.STEP, tensor, _ZERO), _above(call, Activation.STEP, _ZERO, tensor)


def _sign(call: Call) -> Array:
    """It gives 0 at 0, so it is the difference of two step units and not a `sign` unit."""
    tensor = call.input(0)
    return subtracted(*_sides(call, tensor)) if varies(tensor) else np.asarray(np.sign(tensor))


def _equal(call: Call) -> Array:
    left, right = broadcast(*operands(call))
    if not varies(left):
        return np.asarray(left == right)
    return _above(call, Activation.STEP, _ONE, added(*_sides(call, subtracted(left, right))))


def _more_than(count: int, call: Call) -> Array:
    left, right = (tensor if varies(tensor) else tensor.astype(np.int8) for tensor in operands(call))
    return _above(call, Activation.STEP, added(left, right), np.array(count))


def _cast(call: Call) -> Array:
    tensor, dtype = call.input(0), target_type(call)
    if dtype.kind != "b":
        return cast(call, dtype)
    if varies(tensor) and all(call.layers.class_count(value) == 2 for value in sums_of(tensor)):
        return tensor
    return _above(call, Activation.STEP, added(*_sides(call, tensor)), _ZERO)


def _where(call: Call) -> Array:
    condition, if_true, if_false = broadcast(*map(call.input, range(3)))
    if not varies(call.input(0)):
        return np.where(call.input(0), if_true, if_false)
    if (call.fixed(1) == 1).all() and (call.fixed(2) == -1).all() and (signs := call.layers.signs(sums_of(condition))):
        return packed(signs, condition.shape)
    return added(if_false, multiplied(call, condition, subtracted(if_true, if_false)))


def _sigmoid(call: Call) -> Array:
    tensor, refusal = call.input(0), call.inexact()
    return packed((Squashed(score, SIGMOID, refusal) for score in sums_of(tensor)), tensor.shape)


def _softmax(call: Call) -> Array:
    tensor, refusal = lifted(call.input(0)), call.inexact()
    has_one_axis = call.opset >= _FIRST_OPSET_WITH_ONE_SOFTMAX_AXIS
    axis = call.attributes.get("axis", -1 if has_one_axis else 1) % tensor.ndim
    shared_axes = [other for other in range(tensor.ndim) if (other != axis if has_one_axis else other < axis)]
    if np.prod([tensor.shape[other] for other in shared_axes]) == tensor.size:
        raise refusal
    curves = ((refusal, *(place[other] for other in shared_axes)) for place in np.ndindex(tensor.shape))
    return packed(map(partial(Squashed, refusal=refusal), sums_of(tensor), curves), tensor.shape)


def _best(call: Call, tensor: Array, axis: int, prefers_last: bool = False) -> Array:
    """The place of the greatest along an axis, which is dropped."""
    rows = np.moveaxis(lifted(tensor), axis, -1)
    if rows.shape[-1] < 2:
        raise call.refusal("chooses along the batch, or among fewer than two scores")
    found = []
    for row in rows.reshape(-1, rows.shape[-1]):
        is_one_curve = all(isinstance(value, Squashed) and value.curve == row[0].curve for value in row)
        scores = [value.score for value in row] if is_one_curve else sums_of(row)
        index = call.layers.first_greatest(scores[::-1] if prefers_last else scores)
        found.append(index.times(-1).shifted(len(row) - 1) if prefers_last else index)
    return packed(found, rows.shape[:-1])


def _argmax(call: Call) -> Array:
    axis = call.attributes.get("axis", 0)
    best = _best(call, call.input(0), axis, bool(call.attributes.get("select_last_index")))
    return np.expand_dims(best, axis) if call.attributes.get("keepdims", 1) else best


def linear_classifier(call: Call) -> tuple[Array, Array]:
    """The label and the scores."""
    attributes, scores = call.attributes, linear_scores(call)
    names = attributes.get("classlabels_strings")
    classes = np.char.decode(names) if names else np.array(attributes["classlabels_ints"])
    if scores.shape[-1] != len(classes):
        raise call.refusal("does not give a score to each class")
    label = taken(call, classes, _best(call, scores, -1), 0)
    if attributes.get("post_transform", b"NONE") == b"NONE":
        return label, scores
    refusal = call.inexact()
    return label, packed((Squashed(score, object(), refusal) for score in sums_of(scores)), scores.shape)


DECISION_NODES: dict[str, Handler] = {
    "And": partial(_more_than, 1),
    "ArgMax": _argmax,
    "Binarizer": lambda call: _above(
        call, Activation.STEP, call.input(0), np.array(call.attributes.get("threshold", 0))
    ),
    "Cast": _cast,
    "Equal": _equal,
    "Greater": partial(_compare, Activation.STEP, 1),
    "GreaterOrEqual": partial(_compare, Activation.STEP_GE, 1),
    "Less": partial(_compare, Activation.STEP, -1),
    "LessOrEqual": partial(_compare, Activation.STEP_GE, -1),
    "LogSoftmax": _softmax,
    "Not": lambda call: _above(call, Activation.STEP, _ONE, call.input(0)),
    "Or": partial(_more_than, 0),
    "Relu": _relu,
    "Sigmoid": _sigmoid,
    "Sign": _sign,
    "Softmax": _softmax,
    "Where": _where,
}
