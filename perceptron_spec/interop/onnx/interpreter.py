"""Running an ONNX graph, node by node, on unknown inputs."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from onnx import ModelProto, NodeProto

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Problem, quoted
from perceptron_spec.interop.onnx.element_types import element_type, in_type, result_types
from perceptron_spec.interop.onnx.layers import Layers
from perceptron_spec.interop.onnx.linear_ops import SUM_NODES
from perceptron_spec.interop.onnx.nonlinear_ops import DECISION_NODES, linear_classifier
from perceptron_spec.interop.onnx.piecewise_ops import PIECEWISE_NODES
from perceptron_spec.interop.onnx.scaling_ops import SCALING_NODES
from perceptron_spec.interop.onnx.shape_ops import SHAPE_NODES, dropout
from perceptron_spec.interop.onnx.tensors import (
    ElementType,
    NodeCall,
    array_of,
    attribute_value,
    is_text,
    sums_of,
    varies,
)
from perceptron_spec.interop.onnx.window_ops import WINDOW_NODES, max_pool
from perceptron_spec.model.exact import Array

HANDLERS = SHAPE_NODES | SUM_NODES | DECISION_NODES | PIECEWISE_NODES | SCALING_NODES | WINDOW_NODES
_TWO_RESULTS: dict[str, Callable[[NodeCall], tuple[Array, Array | Problem]]] = {
    "Dropout": dropout,
    "LinearClassifier": linear_classifier,
    "MaxPool": max_pool,
}
_STANDARD_DOMAINS = ("", "ai.onnx")
_IRRATIONAL = frozenset(("Elu", "Erf", "Exp", "Gelu", "LayerNormalization", "Log", "Selu", "Softplus", "Sqrt", "Tanh"))
MALFORMED = (ValueError, TypeError, LookupError, ArithmeticError, AttributeError)
"""What numpy and onnx raise for shapes, types and attributes that do not fit."""


class NodeStep(NamedTuple):
    call: NodeCall
    results: Mapping[str, Array]


def needed_nodes(model: ModelProto, outputs: Sequence[str]) -> tuple[list[NodeProto], set[str]]:
    """The nodes that these tensors depend on, in order, and every tensor that they read."""
    wanted, nodes = set(outputs), []
    for node in reversed(model.graph.node):
        if not wanted.isdisjoint(node.output):
            nodes.append(node)
            wanted.update(filter(None, node.input))
    return nodes[::-1], wanted


class GraphRun:
    def __init__(self, model: ModelProto, inputs: Mapping[str, Array], layers: Layers, folder: str, batch: int) -> None:
        self.steps: list[NodeStep] = []
        """The nodes that have been imported, in order."""
        self._model = model
        self._values: dict[str, Array | Problem] = dict(inputs)
        self._types: dict[str, ElementType] = {
            entry.name: element_type(entry.type.tensor_type.elem_type)
            for entry in model.graph.input
            if entry.name in inputs
        }
        opset = max((entry.version for entry in model.opset_import if entry.domain in _STANDARD_DOMAINS), default=17)
        self._template = NodeCall("", "", (), (), (), {}, opset, layers, folder, batch)

    def tensors(self, outputs: Sequence[str]) -> list[Array | Problem]:
        """Each output's tensor, or the refusal of the first node on the way to it that cannot be imported."""
        nodes, wanted = needed_nodes(self._model, outputs)
        for tensor in self._model.graph.initializer:
            if tensor.name in wanted:
                try:
                    self._values[tensor.name] = array_of(tensor, self._template.folder)
                    self._types[tensor.name] = element_type(tensor.data_type)
                except Problem:
                    raise
                except MALFORMED:
                    raise _malformed(f"the weights {quoted(tensor.name)} do not fit their shape and type") from None
        for node in nodes:
            self._values.update(zip(node.output, self._results(node), strict=False))
        missing = [name for name in outputs if name not in self._values]
        if missing:
            raise _malformed(f"nothing computes {quoted(missing[0])}")
        return [self._values[name] for name in outputs]

    def _results(self, node: NodeProto) -> Sequence[Array | Problem]:
        name = quoted(node.name) if node.name else f"that gives {quoted(node.output[0])}"
        title, sources = f"the {quoted(node.op_type)[1:-1]} node {name}", list(node.input)
        tensors: list[Array | None] = []
        for source in sources:
            if source and source not in self._values:
                raise _malformed(f"{title} reads {quoted(source)}, which nothing before it computes")
            value = self._values[source] if source else None
            if isinstance(value, Problem):
                return [value] * len(node.output)
            tensors.append(value)
        kind = node.op_type if node.domain in (*_STANDARD_DOMAINS, "ai.onnx.ml") else ""
        types = [self._types[source] for source in sources if source]
        call = self._template._replace(kind=kind, title=title, input_names=sources, inputs=tensors, types=types)
        try:
            with np.errstate(all="ignore"):
                return self._computed(node, call)
        except limits.LimitExceeded:
            raise
        except Problem as problem:
            if problem.code == "bad-array":
                raise _malformed(f"{title} reads a number that is NaN or infinite") from None
            return [problem] * len(node.output)
        except MALFORMED as failure:
            raise _malformed(f"{title} is not valid ({failure})") from None

    def _computed(self, node: NodeProto, call: NodeCall) -> Sequence[Array | Problem]:
        if call.kind not in HANDLERS and call.kind not in _TWO_RESULTS:
            raise _unknown(call)
        attributes = {item.name: attribute_value(item, call.folder) for item in node.attribute}
        call = call._replace(attributes=attributes, output_count=len(node.output))
        given = _TWO_RESULTS[call.kind](call) if call.kind in _TWO_RESULTS else (np.asarray(HANDLERS[call.kind](call)),)
        results: dict[str, Array] = {}
        for name, result, dtype in zip(node.output, given, result_types(call, given[0]), strict=False):
            if name and not isinstance(result, Problem):
                results[name], self._types[name] = in_type(call, result, dtype), dtype
        self.steps.append(NodeStep(call, results))
        return [results.get(name, result) for name, result in zip(node.output, given, strict=False)]


def _unknown(call: NodeCall) -> Problem:
    for tensor in call.inputs:
        if tensor is not None and varies(tensor) and not is_text(tensor):
            sums_of(tensor)  # An earlier sigmoid is the cause to name.
    return call.inexact() if call.kind in _IRRATIONAL else call.refusal("cannot be imported")


def _malformed(problem: str) -> Problem:
    return Problem("bad-onnx", problem, "export the model again")
