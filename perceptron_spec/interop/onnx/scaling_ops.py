"""The ONNX nodes that scale and shift by stored numbers: batch normalisation and quantisation."""

import numpy as np

from perceptron_spec.interop.onnx.element_types import result_types
from perceptron_spec.interop.onnx.linear_ops import added, multiplied, subtracted
from perceptron_spec.interop.onnx.tensors import Handler, NodeCall, is_numpy_type, packed, sums_of, varies
from perceptron_spec.model.exact import Array

_FIRST_OPSET_WITHOUT_IS_TEST = 7


def _batch_normalization(call: NodeCall) -> Array:
    tensor, attributes = call.input(0), call.attributes
    is_test = call.opset >= _FIRST_OPSET_WITHOUT_IS_TEST or attributes.get("is_test")
    if attributes.get("training_mode") or call.output_count > 1 or not is_test:
        remedy = "export the model in evaluation mode"
        raise call.refusal("is in training mode, where it uses the batch's own statistics", remedy=remedy)
    dtype = np.dtype(np.float64 if call.types[0] == np.float64 else np.float32)
    shape = (*tensor.shape[1:2], *[1] * (tensor.ndim - 2)) if attributes.get("spatial", 1) else tensor.shape[1:]
    gain, bias, mean, variance = (call.fixed(index).astype(dtype).reshape(shape) for index in range(1, 5))
    # These are onnxruntime's steps, each of which rounds.
    scale = np.reciprocal(np.sqrt(variance + np.float32(attributes.get("epsilon", 1e-5)))) * gain
    shift = bias - mean * scale
    call.layers.roundings.add(
        f"Batch normalisation's scale and shift are rounded to {dtype}, as onnxruntime rounds them."
    )
    if varies(tensor):
        tensor = packed(call.layers.narrowed(sums_of(tensor)), tensor.shape)
    return added(multiplied(call, tensor, np.asarray(scale)), np.asarray(shift))


def _scale_and_zero(call: NodeCall) -> tuple[Array, Array]:
    """Each is for the whole tensor, for each index along an axis, or for each block along it."""
    shape, block = call.input(0).shape, call.attributes.get("block_size")

    def spread(numbers: Array) -> Array:
        if numbers.size == 1:
            return numbers.reshape(())
        axis = range(len(shape))[call.attributes.get("axis", 1)]
        if block:
            return np.asarray(np.take(numbers, np.arange(shape[axis]) // block, axis)).reshape(shape)
        return np.reshape(numbers, (shape[axis], *[1] * (len(shape) - axis - 1)))

    zero = np.array(0) if call.optional(2) is None else call.fixed(2)
    return spread(call.fixed(1).astype(np.float32)), spread(zero.astype(np.float64))


def _dequantize(call: NodeCall) -> Array:
    tensor, (scale, zero) = call.input(0), _scale_and_zero(call)
    if not is_numpy_type(dtype := result_types(call, tensor)[0]):
        raise call.refusal(f"rounds to {dtype}")
    steps = subtracted(tensor, zero)
    return multiplied(call, steps if varies(steps) else steps.astype(np.float32), scale)


def _quantize(call: NodeCall) -> Array:
    """Of weights only, as training with quantisation leaves them."""
    tensor = call.input(0)
    if varies(tensor) or call.kind == "DynamicQuantizeLinear":
        remedy = "import the model from before it was quantised, or quantise only its weights"
        raise call.refusal("rounds activations", remedy=remedy)
    dtype = result_types(call, tensor)[0]
    if dtype.kind not in "iu" or not is_numpy_type(dtype) or {*call.types[:2]} != {np.dtype(np.float32)}:
        raise call.refusal(f"rounds {call.types[0]} to {dtype}")
    scale, zero = _scale_and_zero(call)
    if not np.isfinite(steps := tensor / scale).all():
        raise ValueError("it rounds a number that is NaN or infinite")
    return np.asarray(np.clip(np.rint(steps) + zero, np.iinfo(dtype.name).min, np.iinfo(dtype.name).max))


SCALING_NODES: dict[str, Handler] = {
    "BatchNormalization": _batch_normalization,
    "DequantizeLinear": _dequantize,
    "DynamicQuantizeLinear": _quantize,
    "QuantizeLinear": _quantize,
}
