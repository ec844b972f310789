"""The ONNX nodes that slide a window over an image of any rank: convolution and pooling."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.interop.onnx.layers import check_size
from perceptron_spec.interop.onnx.linear_ops import added
from perceptron_spec.interop.onnx.piecewise_ops import extremes
from perceptron_spec.interop.onnx.tensors import Handler, NodeCall, packed, sums_of
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.tables.arrays import scaled_from_floats

_EXPLICIT_PADS = "export the model with explicit `pads`"


class _Axis(NamedTuple):
    size: int
    kernel: int
    stride: int
    dilation: int
    before: int
    after: int
    positions: int


class _Window(NamedTuple):
    cells: Array
    """The flat indices of the image's cells that it covers."""
    taps: Array
    """The flat index in the kernel of each."""
    padded_count: int
    """How many cells it covers, the padding included."""


def _axes(call: NodeCall, kernel: Sequence[int]) -> list[_Axis]:
    sizes, attributes = call.input(0).shape[2:], call.attributes
    rank, mode = len(sizes), attributes.get("auto_pad") or b"NOTSET"
    strides, dilations = (attributes.get(name) or [1] * rank for name in ("strides", "dilations"))
    pads = attributes.get("pads") or [0] * 2 * rank
    if not rank or min(*kernel, *strides, *dilations) < 1 or min(pads) < 0:
        raise ValueError("its kernel, strides, dilations or pads are out of range")
    if mode not in (b"NOTSET", b"VALID", b"SAME_UPPER", b"SAME_LOWER") or (mode != b"NOTSET" and any(pads)):
        raise ValueError("its auto_pad is unknown, or stands beside pads")
    axes = []
    for size, width, stride, dilation, before, after in zip(
        sizes, kernel, strides, dilations, pads[:rank], pads[rank:], strict=True
    ):
        extent = (width - 1) * dilation + 1
        if mode.startswith(b"SAME"):
            needed = (size - 1) // stride * stride + extent - size
            if call.kind != "Conv" and (needed < 0 or extent != width):
                reason = "has auto_pad with a dilation, or a stride past its kernel, on which runtimes differ"
                raise call.refusal(reason, remedy=_EXPLICIT_PADS)
            before = max(needed + (mode == b"SAME_LOWER"), 0) // 2
            after = max(needed, 0) - before
        room = before + size + after - extent
        last = room // stride
        # ceil_mode adds a window that overhangs the end, unless it would start in the padding.
        if attributes.get("ceil_mode"):
            last = -(-room // stride)
            last -= last * stride >= before + size
        if last < 0:
            raise call.refusal("has a kernel that is larger than its padded input")
        axes.append(_Axis(size, width, stride, dilation, before, after, last + 1))
    return axes


def _result_shape(call: NodeCall, channels: int, axes: Sequence[_Axis], depth: int = 1) -> tuple[int, ...]:
    """Refuses a result that is too large. `depth` is how many channels each window reads."""
    shape = (len(call.input(0)), channels, *(axis.positions for axis in axes))
    check_size(math.prod(shape), math.prod(shape) * depth * math.prod(axis.kernel for axis in axes))
    return shape


def _windows(axes: Sequence[_Axis]) -> Iterator[_Window]:
    def along(axis: _Axis) -> Iterator[_Window]:
        for position in range(axis.positions):
            cells = position * axis.stride - axis.before + np.arange(axis.kernel) * axis.dilation
            taps = np.flatnonzero((cells >= 0) & (cells < axis.size))
            yield _Window(cells[taps], taps, int((cells < axis.size + axis.after).sum()))

    for parts in product(*map(along, axes)):
        check_deadline()
        cells = np.ravel_multi_index(np.ix_(*(part.cells for part in parts)), [axis.size for axis in axes])
        taps = np.ravel_multi_index(np.ix_(*(part.taps for part in parts)), [axis.kernel for axis in axes])
        yield _Window(np.ravel(cells), np.ravel(taps), math.prod(part.padded_count for part in parts))


def _conv(call: NodeCall) -> Array:
    images, kernels, groups = call.input(0), call.fixed(1), call.attributes.get("group", 1)
    filters, depth, *kernel = kernels.shape
    if images.shape[1] != groups * depth or filters % groups or call.attributes.get("kernel_shape", kernel) != kernel:
        raise ValueError("its kernels do not fit its input or its attributes")
    axes = _axes(call, kernel)
    shape = _result_shape(call, filters, axes, depth)
    values = packed(call.layers.factors(sums_of(images)), (len(images), groups, depth, -1))
    numerators, denominator = scaled_from_floats(kernels.reshape(groups, filters // groups, depth, -1))
    sums = np.empty((len(images), groups, filters // groups, math.prod(shape[2:])), dtype=object)
    for position, window in enumerate(_windows(axes)):
        for image, group in np.ndindex(len(images), groups):
            weights = numerators[group][:, :, window.taps].reshape(filters // groups, -1)
            patch = values[image, group][:, window.cells].ravel().tolist()
            sums[image, group, :, position] = call.layers.product(patch, Scaled(weights.T, denominator))
    if call.optional(2) is None:
        return sums.reshape(shape)
    return added(sums.reshape(shape), call.fixed(2).reshape(filters, *[1] * len(axes)))


def _pooled(call: NodeCall) -> tuple[list[list[LinearForm]], list[int], tuple[int, ...]]:
    """What each element of the result is made from, that count with the padding, and the result's shape."""
    images = call.input(0)
    axes = _axes(call, images.shape[2:] if call.kind.startswith("Global") else call.attributes["kernel_shape"])
    shape = _result_shape(call, images.shape[1], axes)
    windows = list(_windows(axes))
    if not all(window.cells.size for window in windows):
        raise call.refusal("has a window that covers only padding")
    planes = packed(call.layers.narrowed(sums_of(images)), (shape[0] * shape[1], -1))
    groups = [plane[window.cells].tolist() for plane in planes for window in windows]
    return groups, [window.padded_count for window in windows] * len(planes), shape


def _average_pool(call: NodeCall) -> Array:
    groups, padded_counts, shape = _pooled(call)
    counts = padded_counts if call.attributes.get("count_include_pad") else map(len, groups)
    totals = (LinearForm.total((1, value) for value in group) for group in groups)
    return packed((total.times(Fraction(1, count)) for total, count in zip(totals, counts, strict=True)), shape)


def _greatest(call: NodeCall) -> Array:
    groups, _, shape = _pooled(call)
    return packed(extremes(call.layers, groups), shape)


def max_pool(call: NodeCall) -> tuple[Array, Array | Problem]:
    """The values, and the refusal of their indices."""
    return _greatest(call), call.refusal("gives the indices of its greatest values")


WINDOW_NODES: dict[str, Handler] = {
    "AveragePool": _average_pool,
    "Conv": _conv,
    "GlobalAveragePool": _average_pool,
    "GlobalMaxPool": _greatest,
}
