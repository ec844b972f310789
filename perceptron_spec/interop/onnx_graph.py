"""Running an ONNX graph, node by node, on unknown inputs."""

from collections.abc import Mapping, Sequence

import numpy as np
from onnx import ModelProto, NodeProto

from perceptron_spec import limits
from perceptron_spec.diagnostics import Problem, quoted
from perceptron_spec.interop.affine import Layers
from perceptron_spec.interop.onnx_decisions import DECISION_NODES, linear_classifier
from perceptron_spec.interop.onnx_shapes import SHAPE_NODES
from perceptron_spec.interop.onnx_sums import SUM_NODES
from perceptron_spec.interop.onnx_tensors import NO_EXACT_VALUE, Call, array_of, attribute_value, sums_of, varies
from perceptron_spec.interop.onnx_wrapping import sums_that_may_wrap
from perceptron_spec.model.exact import Array

_HANDLERS = SHAPE_NODES | SUM_NODES | DECISION_NODES
_STANDARD_DOMAINS = ("", "ai.onnx")
_IRRATIONAL = frozenset(("Elu", "Erf", "Exp", "Gelu", "LayerNormalization", "Log", "Selu", "Softplus", "Sqrt", "Tanh"))
_MALFORMED = (ValueError, TypeError, LookupError, ArithmeticError, AttributeError)
"""What numpy and onnx raise for shapes, types and attributes that do not fit."""


def needed_nodes(model: ModelProto, outputs: Sequence[str]) -> tuple[list[NodeProto], set[str]]:
    """The nodes that these tensors depend on, in order, and every tensor that they read."""
    wanted, nodes = set(outputs), []
    for node in reversed(model.graph.node):
        if not wanted.isdisjoint(node.output):
            nodes.append(node)
            wanted.update(filter(None, node.input))
    return nodes[::-1], wanted


def run_graph(
    model: ModelProto, inputs: Mapping[str, Array], outputs: Sequence[str], layers: Layers, folder: str, batch: int
) -> list[Array | Problem]:
    """Each output's tensor, or the refusal of the first node on the way to it that cannot be imported."""
    nodes, wanted = needed_nodes(model, outputs)
    values: dict[str, Array | Problem] = dict(inputs)
    for tensor in model.graph.initializer:
        if tensor.name in wanted:
            try:
                values[tensor.name] = array_of(tensor, folder)
            except Problem:
                raise
            except _MALFORMED:
                raise _malformed(f"the weights {quoted(tensor.name)} do not fit their shape and type") from None
    opset = max((entry.version for entry in model.opset_import if entry.domain in _STANDARD_DOMAINS), default=17)
    start = Call("", (), (), {}, opset, layers, folder, batch)
    wrapping = sums_that_may_wrap(model.graph, nodes)
    for node in nodes:
        results = _results(node, values, start, may_wrap=not wrapping.isdisjoint(node.output))
        values.update(zip(node.output, results, strict=False))
    missing = [name for name in outputs if name not in values]
    if missing:
        raise _malformed(f"nothing computes {quoted(missing[0])}")
    return [values[name] for name in outputs]


def _results(
    node: NodeProto, values: Mapping[str, Array | Problem], start: Call, may_wrap: bool
) -> Sequence[Array | Problem]:
    name = quoted(node.name) if node.name else f"that gives {quoted(node.output[0])}"
    title = f"the {quoted(node.op_type)[1:-1]} node {name}"
    tensors: list[Array | None] = []
    for source in node.input:
        if source and source not in values:
            raise _malformed(f"{title} reads {quoted(source)}, which nothing before it computes")
        value = values[source] if source else None
        if isinstance(value, Problem):
            return [value] * len(node.output)
        tensors.append(value)
    call = start._replace(title=title, input_names=node.input, inputs=tensors)
    if may_wrap and any(tensor is not None and varies(tensor) for tensor in tensors):
        return [call.refusal("computes in a small or unsigned integer type, which may wrap")] * len(node.output)
    try:
        with np.errstate(all="ignore"):
            return _computed(node, call)
    except limits.LimitExceeded:
        raise
    except Problem as problem:
        if problem.code == "bad-array":
            raise _malformed(f"{title} reads a number that is NaN or infinite") from None
        return [problem] * len(node.output)
    except _MALFORMED as failure:
        raise _malformed(f"{title} is not valid ({failure})") from None


def _computed(node: NodeProto, call: Call) -> Sequence[Array]:
    kind = node.op_type if node.domain in (*_STANDARD_DOMAINS, "ai.onnx.ml") else ""
    if kind not in _HANDLERS and kind != "LinearClassifier":
        for tensor in call.inputs:
            if tensor is not None and varies(tensor):
                sums_of(tensor)  # An earlier sigmoid is the cause to name.
        if kind == "BatchNormalization":
            problem = f"{call.title} divides by a square root, which has no exact value"
            raise Problem(NO_EXACT_VALUE, problem, "fold it into the layer before it, and export the model again")
        raise call.inexact() if kind in _IRRATIONAL else call.refusal("cannot be imported")
    call = call._replace(attributes={item.name: attribute_value(item, call.folder) for item in node.attribute})
    return linear_classifier(call) if kind == "LinearClassifier" else [np.asarray(_HANDLERS[kind](call))]


def _malformed(problem: str) -> Problem:
    return Problem("bad-onnx", problem, "export the model again")
