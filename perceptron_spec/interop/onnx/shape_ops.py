"""The ONNX nodes that only make constants, or move values about."""

import math

import numpy as np

from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.interop.onnx.layers import check_size
from perceptron_spec.interop.onnx.tensors import (
    ClassName,
    Handler,
    NodeCall,
    broadcast,
    lifted,
    packed,
    sums_of,
    varies,
)
from perceptron_spec.model.exact import Array
from perceptron_spec.model.linear_form import LinearForm

_FIRST_OPSET_WITH_A_DEFINED_MASK = 12
_OPEN_ENDS = (2**31 - 1, 2**63 - 1)
"""As the end of a slice, onnxruntime takes these to mean no end, even going backwards."""


def _constant(call: NodeCall) -> Array:
    ((name, value),) = call.attributes.items()
    if name == "sparse_value":
        raise call.refusal("holds a sparse tensor")
    constant = np.asarray(value, dtype=np.float32 if "float" in name else None)
    return np.char.decode(constant) if "string" in name else constant


def _constant_of_shape(call: NodeCall) -> Array:
    shape = call.fixed(0).tolist()
    check_size(0, math.prod(shape))
    return np.broadcast_to(call.attributes.get("value", np.float32(0)).reshape(()), shape)


def _shape(call: NodeCall) -> Array:
    return np.array(call.input(0).shape[call.attributes.get("start") : call.attributes.get("end")], dtype=np.int64)


def _size_product(call: NodeCall) -> Array:
    """TensorFlow multiplies the sizes of axes to flatten them."""
    axes, keeps = call.integers("axes", 1), bool(call.attributes.get("keepdims", 1))
    if not axes and call.attributes.get("noop_with_empty_axes"):
        return call.fixed(0)
    return np.asarray(np.prod(call.fixed(0), tuple(axes) if axes else None, keepdims=keeps))


def _reshape(call: NodeCall) -> Array:
    tensor, shape = call.input(0), call.integers("shape", 1) or []
    if not call.attributes.get("allowzero"):
        shape = [size or tensor.shape[axis] for axis, size in enumerate(shape)]
    if varies(tensor) and shape[:1] == [call.batch]:
        shape[0] = 1
    return tensor.reshape(shape)


def _flatten(call: NodeCall) -> Array:
    tensor = call.input(0)
    return tensor.reshape(math.prod(tensor.shape[: call.attributes.get("axis", 1)]), -1)


def _squeeze(call: NodeCall) -> Array:
    axes = call.integers("axes", 1)
    return np.squeeze(call.input(0), tuple(axes) if axes else None)


def _expand(call: NodeCall) -> Array:
    return broadcast(call.input(0), np.broadcast_to(0, call.fixed(1).tolist()))[0]


def _concat(call: NodeCall) -> Array:
    tensors = [call.input(index) for index in range(len(call.inputs))]
    check_size(sum(tensor.size for tensor in tensors if varies(tensor)), sum(tensor.size for tensor in tensors))
    return np.concatenate(list(map(lifted, tensors)) if any(map(varies, tensors)) else tensors, call.attributes["axis"])


def _slice(call: NodeCall) -> Array:
    tensor, starts, ends = call.input(0), call.integers("starts", 1) or [], call.integers("ends", 2) or []
    axes, steps = call.integers("axes", 3) or range(len(starts)), call.integers("steps", 4) or [1] * len(starts)
    slices = [slice(None)] * tensor.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        slices[axis] = slice(max(start, -tensor.shape[axis]), None if end in _OPEN_ENDS else end, step)
    return tensor[tuple(slices)]


def _padded_axis(call: NodeCall, mode: str, size: int, before: int, after: int) -> Array:
    """The index that each place along the axis copies, or -1 for the constant. A negative width crops."""
    if mode == "constant":
        indices = np.arange(-before, size + after)
        return np.where((indices >= 0) & (indices < size), indices, -1)
    kept, width = np.arange(max(-before, 0), size + min(after, 0)), (max(before, 0), max(after, 0))
    if not kept.size or (mode == "reflect" and max(width) >= kept.size):
        raise call.refusal("crops or reflects the whole of an axis, on which runtimes differ")
    return np.pad(kept, width, "edge" if mode == "edge" else "wrap" if mode == "wrap" else "reflect")


def _pad(call: NodeCall) -> Array:
    tensor, mode = call.input(0), call.attributes.get("mode", b"constant").decode()
    pads, axes = call.integers("pads", 1) or [], call.integers("axes", 3) or range(tensor.ndim)
    widths = [(0, 0)] * tensor.ndim
    for axis, before, after in zip(axes, pads[: len(axes)], pads[len(axes) :], strict=True):
        widths[axis] = before, after
    if mode not in ("constant", "edge", "reflect", "wrap"):
        raise ValueError("its mode is unknown")
    size = math.prod(max(size + sum(width), 1) for size, width in zip(tensor.shape, widths, strict=True))
    check_size(size * varies(tensor), size)
    picks = [_padded_axis(call, mode, size, *width) for size, width in zip(tensor.shape, widths, strict=True)]
    # Position 0 is the constant, and the tensor's own elements follow it. Index -1 of any axis holds a 0.
    positions = np.pad(np.arange(1, tensor.size + 1).reshape(tensor.shape), (0, 1))[np.ix_(*picks)]
    value = np.array(call.attributes.get("value", 0)) if call.optional(2) is None else call.fixed(2)
    constant = lifted(value.reshape(1)) if varies(tensor) else value.reshape(1).astype(tensor.dtype)
    return np.asarray(np.concatenate([constant, tensor.ravel()])[positions])


def taken(call: NodeCall, table: Array, indices: Array, axis: int) -> Array:
    """Fixed elements of any tensor; or the label of a class, from a fixed list of them."""
    if not varies(indices):
        size = table.size // max(table.shape[axis], 1) * indices.size
        check_size(size * varies(table), size)
        return np.asarray(np.take(table, indices, axis), dtype=table.dtype)
    classes = sums_of(indices)
    if varies(table) or table.ndim != 1 or any(call.layers.class_count(index) != table.size for index in classes):
        raise call.refusal("picks by a computed index that is not a class index")
    if table.dtype.kind == "U":
        names = table.tolist()
        return packed((ClassName(index, names) for index in classes), indices.shape)
    values = [value.bias for value in sums_of(table)]
    return packed((call.layers.looked_up(index, values) for index in classes), indices.shape)


def _feature_extractor(call: NodeCall) -> Array:
    return np.atleast_2d(taken(call, call.input(0), call.input(1).ravel(), -1))


def dropout(call: NodeCall) -> tuple[Array, Array | Problem]:
    """The values, and the mask of those that are kept."""
    if call.optional(2) is not None and call.fixed(2).any():
        raise call.refusal("is in training mode, where it drops values at random")
    tensor = call.input(0)
    if call.opset < _FIRST_OPSET_WITH_A_DEFINED_MASK:
        return tensor, call.refusal(f"has no defined mask before opset {_FIRST_OPSET_WITH_A_DEFINED_MASK}")
    return tensor, np.broadcast_to(np.array(LinearForm({}, 1) if varies(tensor) else True), tensor.shape)


SHAPE_NODES: dict[str, Handler] = {
    "ArrayFeatureExtractor": _feature_extractor,
    "Concat": _concat,
    "Constant": _constant,
    "ConstantOfShape": _constant_of_shape,
    "Expand": _expand,
    "Flatten": _flatten,
    "Gather": lambda call: taken(call, call.input(0), call.input(1), call.attributes.get("axis", 0)),
    "Identity": lambda call: call.input(0),
    "Pad": _pad,
    "ReduceProd": _size_product,
    "Reshape": _reshape,
    "Shape": _shape,
    "Slice": _slice,
    "Squeeze": _squeeze,
    "Transpose": lambda call: np.transpose(call.input(0), call.attributes.get("perm")),
    "Unsqueeze": lambda call: np.expand_dims(call.input(0), tuple(call.integers("axes", 1) or ())),
    "ZipMap": lambda call: call.input(0),
}
