"""The ONNX nodes that are piecewise linear, as sums of ReLU units: one unit for each bend."""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from perceptron_spec.interop.onnx.layers import Layers
from perceptron_spec.interop.onnx.tensors import Handler, NodeCall, broadcast, packed, sums_of, varies
from perceptron_spec.model.exact import Array
from perceptron_spec.model.linear_form import LinearForm

_DEFAULT_SLOPE = np.float32(0.01)
_FIRST_OPSET_THAT_BROADCASTS_SLOPES = 7


def extremes(layers: Layers, groups: Sequence[Sequence[LinearForm]], sign: int = 1) -> list[LinearForm]:
    """The greatest of each group, or the least if `sign` is -1. Pairs meet in rounds, which keeps the depth low."""
    groups = [_contenders(group, sign) for group in groups]
    # A sum that meets another is read by a ReLU and again after it, so it is computed once.
    shared = [value for group in groups if sum(bool(each.weights) for each in group) > 1 for value in group]
    narrow = dict(zip(shared, layers.narrowed(shared), strict=True))
    groups = [[narrow.get(value, value) for value in group] for group in groups]
    while any(len(group) > 1 for group in groups):
        pairs = [pair for group in groups for pair in zip(group[::2], group[1::2], strict=False)]
        excesses = layers.rectified([LinearForm.total([(sign, a), (-sign, b)]) for a, b in pairs])
        winners = iter([b + excess * sign for (_, b), excess in zip(pairs, excesses, strict=True)])
        groups = [[*(next(winners) for _ in group[1::2]), *group[len(group) // 2 * 2 :]] for group in groups]
    return [group[0] for group in groups]


def _contenders(group: Sequence[LinearForm], sign: int) -> list[LinearForm]:
    """Each computed value once, and then the best constant."""
    constants = sorted((value for value in group if not value.weights), key=lambda value: sign * value.bias)
    return [*dict.fromkeys(value for value in group if value.weights), *constants[-1:]]


def _extreme(call: NodeCall, tensors: Sequence[Array], sign: int) -> Array:
    tensors = broadcast(*tensors)
    if not varies(tensors[0]):
        return np.asarray(reduce(np.maximum if sign > 0 else np.minimum, tensors))
    return packed(extremes(call.layers, list(zip(*map(sums_of, tensors), strict=True)), sign), tensors[0].shape)


def _extreme_node(sign: int, call: NodeCall) -> Array:
    return _extreme(call, [call.input(index) for index in range(len(call.inputs))], sign)


def _clip_bound(call: NodeCall, name: str, index: int, open_end: float) -> Array | None:
    bound = np.array(call.attributes[name]) if name in call.attributes else call.optional(index)
    return None if bound is None or (not varies(bound) and bound == open_end) else bound.reshape(())


def _clip(call: NodeCall) -> Array:
    tensor, low, high = call.input(0), _clip_bound(call, "min", 1, -np.inf), _clip_bound(call, "max", 2, np.inf)
    if low is None or high is None or varies(low) or varies(high) or not varies(tensor) or not low < high:
        tensor = tensor if low is None else _extreme(call, [tensor, low], 1)
        return tensor if high is None else _extreme(call, [tensor, high], -1)
    least, most = (sums_of(bound)[0].bias for bound in (low, high))
    values = call.layers.narrowed(sums_of(tensor))
    past_low, past_high = (call.layers.rectified([value - end for value in values]) for end in (least, most))
    return packed((a - b + least for a, b in zip(past_low, past_high, strict=True)), tensor.shape)


def _leaky(call: NodeCall, slopes: Array) -> Array:
    """`slope * x + (1 - slope) * relu(x)`."""
    tensor, slopes = broadcast(call.input(0), slopes)
    if not varies(tensor):
        return np.where(tensor < 0, tensor * slopes, tensor)
    values = call.layers.narrowed(sums_of(tensor))
    terms = zip(values, call.layers.rectified(values), sums_of(slopes), strict=True)
    return packed((x.times(slope.bias) + relu.times(1 - slope.bias) for x, relu, slope in terms), tensor.shape)


def _prelu(call: NodeCall) -> Array:
    slopes = call.fixed(1)
    if call.opset < _FIRST_OPSET_THAT_BROADCASTS_SLOPES and slopes.ndim == 1:
        slopes = slopes.reshape(-1, *[1] * (call.input(0).ndim - 2))  # One for each channel.
    return _leaky(call, slopes)


def _abs(call: NodeCall) -> Array:
    tensor = call.input(0)
    if call.types[0].kind == "u":
        return tensor
    return _leaky(call, np.array(-1)) if varies(tensor) else np.asarray(np.abs(tensor))


PIECEWISE_NODES: dict[str, Handler] = {
    "Abs": _abs,
    "Clip": _clip,
    "LeakyRelu": lambda call: _leaky(call, np.array(call.attributes.get("alpha", _DEFAULT_SLOPE), dtype=np.float32)),
    "Max": partial(_extreme_node, 1),
    "Min": partial(_extreme_node, -1),
    "PRelu": _prelu,
}
