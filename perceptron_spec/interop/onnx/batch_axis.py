"""Whether a model's first axis is a batch: whether each row's result is the one that the row gets alone.

The model has been run on one row. This follows the batch axis from node to node, as it would be for several rows.
"""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.interop.onnx.interpreter import HANDLERS, MALFORMED, NodeStep
from perceptron_spec.interop.onnx.nonlinear_ops import softmax_axes
from perceptron_spec.interop.onnx.shape_ops import SHAPE_NODES
from perceptron_spec.interop.onnx.tensors import NodeCall, varies
from perceptron_spec.model.exact import Array


class RowsMix(Problem):
    """A row's result depends on the other rows, or on how many there are."""


def batch_axes(steps: Iterable[NodeStep], inputs: Iterable[str], rows: int) -> Mapping[str, int]:
    """The axis of each tensor that holds the rows of these inputs, up to any node that cannot take so many."""
    tracker = _Tracker(dict.fromkeys(inputs, 0), rows)
    try:
        with np.errstate(all="ignore"):
            for step in steps:
                tracker.follow(*step)
    except RowsMix:
        raise
    except MALFORMED:
        pass
    return tracker.axes


def _mixing(call: NodeCall) -> RowsMix:
    problem = f"{call.title} works across the first axis, which has no fixed size"
    return RowsMix("onnx-unsupported", problem, "export the model with a size for that axis")


class _Tracker:
    def __init__(self, axes: dict[str, int], rows: int) -> None:
        self.axes, self.rows = axes, rows
        self._sized: dict[str, Array] = {}
        """The fixed tensors that come from the batch's size, as they are for all the rows."""

    def follow(self, call: NodeCall, results: Mapping[str, Array]) -> None:
        batched = {index: self.axes[name] for index, name in enumerate(call.input_names) if name in self.axes}
        if not batched and self._sized.keys().isdisjoint(call.input_names):
            return
        for name, result in results.items():
            if not varies(result):
                self._sized[name] = self._rerun(call, self.rows)
            elif not batched:
                raise ValueError("a value outside the batch is computed from its size")
            elif call.kind in SHAPE_NODES:
                self.axes[name] = self._moved_axis(call, result)
            else:
                self.axes[name] = self._computed_axis(call, batched, result)

    def _tags(self, tensor: Array, axis: int, rows: int) -> Array:
        """A stand-in for each element: its position in its row, plus its row's number from 1 as the imaginary part."""
        if tensor.size * rows > limits.UNITS * 8:
            raise ValueError("the batch is too large to follow")
        positions = np.arange(tensor.size).reshape(math.prod(tensor.shape[:axis]), 1, -1)
        tags: Array = positions + 1j * np.arange(1, rows + 1)[:, None]
        return tags.reshape(*tensor.shape[:axis], -1, *tensor.shape[axis + 1 :])

    def _rerun(self, call: NodeCall, rows: int) -> Array:
        inputs: list[Array | None] = []
        for name, tensor in zip(call.input_names, call.inputs, strict=True):
            if tensor is not None and name in self.axes:
                inputs.append(self._tags(tensor, self.axes[name], rows))
            elif tensor is not None and varies(tensor):
                inputs.append(np.zeros(tensor.shape))
            else:
                inputs.append(self._sized.get(name, tensor) if rows > 1 else tensor)
        if call.kind in ("Gather", "ArrayFeatureExtractor") and varies(call.input(1)):
            classes = np.asarray(inputs[1])  # Each class index becomes its label.
            return classes if call.kind == "Gather" else classes.reshape(1, -1)
        return np.asarray(HANDLERS[call.kind](call._replace(inputs=inputs)))

    def _moved_axis(self, call: NodeCall, result: Array) -> int:
        together = self._rerun(call, self.rows)
        grown = [axis for axis, sizes in enumerate(zip(result.shape, together.shape, strict=True)) if len({*sizes}) > 1]
        if len(grown) != 1 or together.size != self.rows * result.size:
            raise _mixing(call)
        if call.kind == "Reshape":  # Its shape may hold the size of a fixed batch.
            alone = self._tags(call.input(0), self.axes[call.input_names[0]], 1)
        else:
            alone = self._rerun(call, 1)
        outer = math.prod(result.shape[: grown[0]])
        alone = alone.reshape(outer, 1, -1)
        expected = alone.real + 1j * alone.imag * np.arange(1, self.rows + 1)[:, None]
        if not np.array_equal(together.reshape(outer, self.rows, -1), expected):
            raise _mixing(call)
        return grown[0]

    def _computed_axis(self, call: NodeCall, batched: Mapping[int, int], result: Array) -> int:
        found = {_result_axis(call, index, axis, result.ndim) for index, axis in batched.items()}
        if len(found) > 1:
            raise _mixing(call)
        axis = found.pop()
        if any(call.input(index).shape[own] != result.shape[axis] for index, own in batched.items()):
            raise ValueError("a constant has a size of its own along the batch")
        for index, name in enumerate(call.input_names):
            if name in self._sized:
                alone, together = call.input(index), self._sized[name]
                if together.shape != alone.shape and alone.ndim >= result.ndim - axis:
                    alone = np.concatenate([alone] * self.rows, axis - result.ndim)
                if not np.array_equal(alone, together):
                    raise _mixing(call)
        return axis


def _result_axis(call: NodeCall, index: int, axis: int, result_rank: int) -> int:
    """Where the batch axis of one input is in the result."""
    rank = call.input(index).ndim
    if call.kind == "ArgMax":
        reduced: int = call.attributes.get("axis", 0) % rank
        if reduced == axis:
            raise _mixing(call)
        return axis - (rank - result_rank) if reduced < axis else axis
    if call.kind in ("Softmax", "LogSoftmax") and axis in softmax_axes(call):
        raise _mixing(call)
    if (call.kind == "Conv" or call.kind.endswith("Pool")) and axis > 1:
        raise _mixing(call)
    if call.kind == "Gemm" and index < 2:
        is_summed, moved = axis ^ bool(call.attributes.get(("transA", "transB")[index])) != index, index
    elif call.kind == "MatMul":
        summed = max(rank - 1 - index, 0)
        is_summed, moved = axis == summed, axis if axis < summed else result_rank - 1
    elif call.kind in ("Conv", "LinearClassifier", "LinearRegressor"):
        is_summed, moved = axis > 0 or rank == 1, 0
    else:
        is_summed, moved = False, axis + result_rank - rank
    if is_summed:
        raise ValueError("the weights fit only one size of batch")
    return moved
