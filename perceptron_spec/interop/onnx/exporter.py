"""A network as an ONNX model."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, assert_never

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from perceptron_spec.base.diagnostics import Diagnostic, SpecError
from perceptron_spec.interop.matrix_form import (
    MatrixStep,
    Parameters,
    integer_parameters,
    is_power_of_two,
    matrix_steps,
    rounded_parameters,
    rounding_warnings,
    why_inexact,
)
from perceptron_spec.interop.onnx import port_metadata
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.legal_names import ascii_name
from perceptron_spec.model.network import Network
from perceptron_spec.model.units import FIRST_INPUT

# The newest that onnx writes by default is ahead of what runtimes load.
_OPSET, _IR_VERSION = 17, 8


def onnx_model(network: Network, name: str, inexact: bool, dtype: str | None) -> tuple[bytes, list[Diagnostic]]:
    """The model's bytes, and the warning that says why if it is not exact."""
    if dtype is None:
        # A value such as 0.3 can only be rounded, and float64 rounds it as pspec does.
        divides_exactly = all(is_power_of_two(network.integers.scales[signal]) for signal in network.output_signals)
        dtype = "float32" if divides_exactly and why_inexact(network, "float32") is None else "float64"
    reason = why_inexact(network, dtype)
    if reason and not inexact:
        raise SpecError([reason._replace(remedy="accept rounding with --inexact, or export to .py, which is exact")])
    parameters = rounded_parameters(network, dtype) if reason else integer_parameters(network)
    builder = _GraphBuilder(network, parameters, dtype)
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    inputs, outputs = (
        [helper.make_tensor_value_info(port, element, ["batch", width])]
        for port, width in (("inputs", len(network.input_names)), ("outputs", len(network.output_signals)))
    )
    model = helper.make_model(
        helper.make_graph(builder.nodes, ascii_name(name), inputs, outputs, builder.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="pspec",
    )
    helper.set_model_props(model, port_metadata.recorded(network))
    return model.SerializeToString(), rounding_warnings(reason)


class _GraphBuilder:
    """Makes the graph's nodes. A plain stack of layers keeps a row for each sample. Any other network is transposed
    to a row for each signal, so that gathering the signals which a level reads copies whole rows.
    """

    def __init__(self, network: Network, parameters: Parameters, dtype: str) -> None:
        self.dtype = dtype
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._constant_names: dict[tuple[object, ...], str] = {}
        self._locations: dict[int, tuple[str, int]] = {}
        """The tensor that holds each signal, and its index there."""
        self._widths: dict[str, int] = {}
        outputs, inputs = list(network.output_signals), list(network.input_signals)
        # A step with no source still needs one, to tell it the size of the batch.
        steps = [
            step if step.sources else step._replace(sources=[FIRST_INPUT], weights=np.zeros((len(step.signals), 1)))
            for step in matrix_steps(network, parameters)
        ]
        reads, written = [*(step.sources for step in steps), outputs], [inputs, *(step.signals for step in steps)]
        self._is_transposed = reads != written

        tensor = self._scaled("Mul", "inputs", [parameters.scales[signal] for signal in inputs])
        if not all(is_power_of_two(parameters.scales[signal]) for signal in inputs):
            tensor = self._node("Round", tensor)
        self._keep(inputs, self._transposed(tensor))
        for step in steps:
            self._keep(step.signals, self._activated(self._sums(step), step.activation))
        tensor, order = self._joined(outputs)
        tensor = self._transposed(self._gathered(tensor, np.argsort(order).tolist(), len(outputs)))
        if self._scaled("Div", tensor, [parameters.scales[signal] for signal in outputs]) == "inputs":
            self._node("Identity", "inputs")
        self.nodes[-1].output[0] = "outputs"

    def _node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def _constant(self, values: Any, dtype: str | None = None) -> str:
        array = np.asarray(values, dtype=dtype or self.dtype)
        key = array.dtype, array.shape, array.tobytes()
        if key not in self._constant_names:
            self._constant_names[key] = f"constant{len(self.constants)}"
            self.constants.append(numpy_helper.from_array(array, self._constant_names[key]))
        return self._constant_names[key]

    def _keep(self, signals: Sequence[int], tensor: str) -> None:
        self._locations.update((signal, (tensor, index)) for index, signal in enumerate(signals))
        self._widths[tensor] = len(signals)

    def _transposed(self, tensor: str) -> str:
        return self._node("Transpose", tensor, perm=[1, 0]) if self._is_transposed else tensor

    def _scaled(self, kind: str, tensor: str, scales: list[int]) -> str:
        return tensor if set(scales) == {1} else self._node(kind, tensor, self._constant(scales))

    def _gathered(self, tensor: str, indices: list[int], width: int) -> str:
        if indices == list(range(width)):
            return tensor
        return self._node("Gather", tensor, self._constant(indices, "int64"))

    def _joined(self, signals: Sequence[int]) -> tuple[str, list[int]]:
        """One tensor of these signals, and their order in it. Each tensor that holds some is read only once."""
        locations = [self._locations[signal] for signal in signals]
        pieces = [
            self._gathered(tensor, [index for _, index in run], self._widths[tensor])
            for tensor, run in groupby(sorted(locations), key=lambda location: location[0])
        ]
        order = sorted(range(len(signals)), key=locations.__getitem__)
        return pieces[0] if len(pieces) == 1 else self._node("Concat", *pieces, axis=0), order

    def _sums(self, step: MatrixStep) -> str:
        sources, order = self._joined(step.sources)
        weights, biases = step.weights[:, order], step.biases[:, None] if self._is_transposed else step.biases
        bias = [self._constant(biases)] if biases.any() else []
        if self._is_transposed:
            return self._node("Gemm", self._constant(weights), sources, *bias)
        return self._node("Gemm", sources, self._constant(weights), *bias, transB=1)

    def _activated(self, sums: str, activation: Activation) -> str:
        match activation:
            case Activation.STEP | Activation.STEP_GE | Activation.SIGN:
                fires = self._node("GreaterOrEqual" if activation.fires_at_zero else "Greater", sums, self._constant(0))
                if activation.least:
                    return self._node("Where", fires, self._constant(1), self._constant(activation.least))
                return self._node("Cast", fires, to=helper.np_dtype_to_tensor_dtype(np.dtype(self.dtype)))
            case Activation.RELU:
                return self._node("Relu", sums)
            case Activation.IDENTITY:
                return sums
            case _:
                assert_never(activation)
