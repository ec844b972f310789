"""The ONNX nodes that become units: ReLU, comparisons and the choice of a class."""

from fractions import Fraction
from functools import partial

import numpy as np

from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.interop.onnx.element_types import cast, element_type
from perceptron_spec.interop.onnx.linear_ops import (
    added,
    is_sigmoid,
    linear_scores,
    multiplied,
    operands,
    subtracted,
)
from perceptron_spec.interop.onnx.shape_ops import taken
from perceptron_spec.interop.onnx.tensors import (
    SIGMOID,
    Handler,
    NodeCall,
    Squashed,
    broadcast,
    is_text,
    lifted,
    packed,
    sums_of,
    varies,
)
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.exact import Array
from perceptron_spec.model.linear_form import LinearForm

_ZERO, _ONE = np.array(0, dtype=np.int8), np.array(1, dtype=np.int8)
_THRESHOLDS = frozenset(("Binarizer", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"))
"""The nodes that are threshold units as they stand."""
_FIRST_OPSET_WITH_ONE_SOFTMAX_AXIS = 13


def _relu(call: NodeCall) -> Array:
    tensor = call.input(0)
    if not varies(tensor):
        return np.asarray(np.maximum(tensor, 0))
    return packed(call.layers.rectified(sums_of(tensor), is_helper=False), tensor.shape)


def _above(call: NodeCall, activation: Activation, left: Array, right: Array) -> Array:
    left, right = broadcast(left, right)
    if not varies(left):
        return np.asarray(left > right if activation == Activation.STEP else left >= right)
    both = [*left.flat, *right.flat]
    if any(map(is_sigmoid, both)) and all(is_sigmoid(value) or _is_half(value) for value in both):
        # A sigmoid passes a half just where its score passes 0.
        left, right = (
            packed((value.score if is_sigmoid(value) else LinearForm({}, 0) for value in side.flat), side.shape)
            for side in (left, right)
        )
    sums = subtracted(left, right)
    return packed(call.layers.add(activation, sums_of(sums), call.kind not in _THRESHOLDS), sums.shape)


def _is_half(value: object) -> bool:
    return isinstance(value, LinearForm) and not value.weights and value.bias == Fraction(1, 2)


def _compare(activation: Activation, order: int, call: NodeCall) -> Array:
    return _above(call, activation, *operands(call)[::order])


def _sides(call: NodeCall, tensor: Array) -> tuple[Array, Array]:
    """Where it is above 0, and where below."""
    return _above(call, Activation.STEP, tensor, _ZERO), _above(call, Activation.STEP, _ZERO, tensor)


def _sign(call: NodeCall) -> Array:
    """It gives 0 at 0, so it is the difference of two step units and not a `sign` unit."""
    tensor = call.input(0)
    return subtracted(*_sides(call, tensor)) if varies(tensor) else np.asarray(np.sign(tensor))


def _equal(call: NodeCall) -> Array:
    if any(map(varies, operands(call))) and any(map(is_text, operands(call))):
        raise call.refusal("compares text")
    left, right = broadcast(*operands(call))
    if not varies(left):
        return np.asarray(left == right)
    return _above(call, Activation.STEP, _ONE, added(*_sides(call, subtracted(left, right))))


def _more_than(count: int, call: NodeCall) -> Array:
    left, right = (tensor if varies(tensor) else tensor.astype(np.int8) for tensor in operands(call))
    return _above(call, Activation.STEP, added(left, right), np.array(count))


def _cast(call: NodeCall) -> Array:
    tensor, dtype = call.input(0), element_type(call.attributes["to"])
    if is_text(tensor):
        if dtype.kind in "OU":
            return tensor
        raise call.refusal("reads text as a number")
    if dtype.kind != "b":
        return cast(call, dtype)
    if varies(tensor) and all(call.layers.class_count(value) == 2 for value in sums_of(tensor)):
        return tensor
    return _above(call, Activation.STEP, added(*_sides(call, tensor)), _ZERO)


def _where(call: NodeCall) -> Array:
    if is_text(call.input(1)) and any(varies(call.input(index)) for index in range(3)):
        raise call.refusal("chooses between texts")
    condition, if_true, if_false = broadcast(*map(call.input, range(3)))
    if not varies(call.input(0)):
        return np.where(call.input(0), if_true, if_false)
    if (call.fixed(1) == 1).all() and (call.fixed(2) == -1).all() and (signs := call.layers.signs(sums_of(condition))):
        return packed(signs, condition.shape)
    return added(if_false, multiplied(call, condition, subtracted(if_true, if_false)))


def _sigmoid(call: NodeCall, scores: Array) -> Array:
    refusal = call.inexact()
    return packed((Squashed(score, SIGMOID, refusal) for score in sums_of(scores)), scores.shape)


def softmax_axes(call: NodeCall) -> range:
    """The axes along which the results add up to 1."""
    rank, has_one_axis = call.input(0).ndim, call.opset >= _FIRST_OPSET_WITH_ONE_SOFTMAX_AXIS
    axis = call.attributes.get("axis", -1 if has_one_axis else 1) % rank
    return range(axis, axis + 1 if has_one_axis else rank)


def _softmax(call: NodeCall, scores: Array, axes: range) -> Array:
    refusal = call.inexact()
    if np.prod(scores.shape[axes.start : axes.stop]) == 1:
        raise refusal
    curves = ((refusal, index[: axes.start], index[axes.stop :]) for index in np.ndindex(scores.shape))
    return packed(map(partial(Squashed, refusal=refusal), sums_of(scores), curves), scores.shape)


def _softmax_node(call: NodeCall) -> Array:
    return _softmax(call, call.input(0), softmax_axes(call))


def _best(call: NodeCall, tensor: Array, axis: int, prefers_last: bool = False) -> Array:
    """The index of the greatest along an axis, which is dropped."""
    rows = np.moveaxis(lifted(tensor), axis, -1)
    if rows.shape[-1] < 2:
        raise call.refusal("chooses along the batch, or among fewer than two scores")
    found = []
    for row in rows.reshape(-1, rows.shape[-1]):
        is_one_curve = all(isinstance(value, Squashed) and value.curve == row[0].curve for value in row)
        scores = [value.score for value in row] if is_one_curve else sums_of(row)
        index = call.layers.first_greatest(scores[::-1] if prefers_last else scores)
        found.append(len(row) - 1 - index if prefers_last else index)
    return packed(found, rows.shape[:-1])


def _argmax(call: NodeCall) -> Array:
    axis = call.attributes.get("axis", 0)
    best = _best(call, call.input(0), axis, bool(call.attributes.get("select_last_index")))
    return np.expand_dims(best, axis) if call.attributes.get("keepdims", 1) else best


def linear_classifier(call: NodeCall) -> tuple[Array, Array | Problem]:
    """The label and the scores."""
    attributes = call.attributes
    names, transform = attributes.get("classlabels_strings"), attributes.get("post_transform", b"NONE")
    classes = np.char.decode(names) if names else np.array(attributes["classlabels_ints"])
    scores = lifted(linear_scores(call, len(attributes.get("intercepts") or classes)))
    is_one_score = scores.shape[1] == 1 and len(classes) == 2
    if is_one_score:
        best = _above(call, Activation.STEP, scores[:, 0], _ZERO)
        # onnxruntime gives the first class 1 less the score, or 1 less its sigmoid.
        scores = np.hstack([subtracted(_ZERO if transform == b"LOGISTIC" else _ONE, scores), scores])
    elif scores.shape[1] == len(classes):
        best = _best(call, scores, -1)
    else:
        raise call.refusal("does not give a score to each class")
    label = taken(call, classes, best, 0)
    if transform == b"LOGISTIC":
        return label, _sigmoid(call, scores)
    if transform == b"SOFTMAX" and not is_one_score:
        return label, _softmax(call, scores, range(1, 2))
    return label, scores if transform == b"NONE" else call.inexact()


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
    "LogSoftmax": _softmax_node,
    "Not": lambda call: _above(call, Activation.STEP, _ONE, call.input(0)),
    "Or": partial(_more_than, 0),
    "Relu": _relu,
    "Sigmoid": lambda call: _sigmoid(call, call.input(0)),
    "Sign": _sign,
    "Softmax": _softmax_node,
    "Where": _where,
}
