"""The nodes that compute in a small or unsigned integer type. There 0 - 1 may be 255, which no sum in a spec is."""

from collections.abc import Iterable

from onnx import GraphProto, NodeProto, TensorProto

_SMALL_TYPES = frozenset(
    getattr(TensorProto, name) for name in ("INT8", "INT16", "UINT8", "UINT16", "UINT32", "UINT64")
)
_ARITHMETIC = frozenset(("Add", "Gemm", "MatMul", "Mul", "Neg", "Sub"))


def sums_that_may_wrap(graph: GraphProto, nodes: Iterable[NodeProto]) -> set[str]:
    """The tensors that such nodes give."""
    small = {entry.name for entry in graph.input if entry.type.tensor_type.elem_type in _SMALL_TYPES}
    small.update(tensor.name for tensor in graph.initializer if tensor.data_type in _SMALL_TYPES)
    found: set[str] = set()
    for node in nodes:
        if _gives_small_type(node, small):
            small.update(node.output)
            if node.op_type in _ARITHMETIC:
                found.update(node.output)
    return found


def _gives_small_type(node: NodeProto, small: set[str]) -> bool:
    if node.op_type == "Cast":
        return any(item.name == "to" and item.i in _SMALL_TYPES for item in node.attribute)
    if node.op_type in ("Constant", "ConstantOfShape"):
        return any(item.t.data_type in _SMALL_TYPES for item in node.attribute)
    if node.op_type in ("ArgMax", "Shape"):
        return False
    # A comparison is counted with what it compares, which is harmless: only Cast and Where make a number of it.
    return not small.isdisjoint(node.input[1:] if node.op_type == "Where" else node.input[:1])
