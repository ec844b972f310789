"""onnxruntime at its best: every core, each level multiplying only what it reads, float32, its best batch size."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from benchmarks.measure import cores, measured

BATCH_SIZES = (256, 1024, 4096, 16384)


def model_of(net, clipped, dtype):
    """Built here from `net.layers`, so that the peer's answer owes nothing to pspec's engines or its export.

    With `clipped`, a step over 0/1 signals is scaled to integers and clipped, which is one node and often quicker.
    Inputs of another `dtype` than float32 are cast by the model's first node.
    """
    nodes, constants = (
        [],
        [numpy_helper.from_array(np.float32(value), name) for value, name in enumerate(["zero", "one"])],
    )

    def constant(array):
        constants.append(numpy_helper.from_array(array, f"c{len(constants)}"))
        return constants[-1].name

    def node(kind, inputs, **attributes):
        nodes.append(helper.make_node(kind, inputs, [f"t{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def columns(names):
        """One tensor with these signals, and the order in which it has them."""
        by_home = {}
        for name in sorted(names, key=lambda name: homes[name][1]):
            by_home.setdefault(homes[name][0], []).append(name)
        parts = [
            home
            if len(held) == widths[home]
            else node("Gather", [home, constant(np.array([homes[n][1] for n in held]))], axis=1)
            for home, held in by_home.items()
        ]
        return parts[0] if len(parts) == 1 else node("Concat", parts, axis=1), [
            n for held in by_home.values() for n in held
        ]

    floats = "x" if dtype == np.float32 else node("Cast", ["x"], to=TensorProto.FLOAT)
    homes = {name: (floats, place) for place, name in enumerate(net.inputs)}
    widths = {floats: len(net.inputs)}
    clipped &= all(layer.activation == "step" for layer in net.layers) and not net.network.integers.real.any()
    for layer in net.layers:
        tensor, order = columns(layer.sources)
        rows = {name: row for row, name in enumerate(layer.sources)}
        exact = np.vstack([layer.exact_weights[[rows[name] for name in order]], layer.exact_bias])
        scale = math.lcm(*{value.denominator for value in exact.flat}) if clipped else 1
        scaled = (exact * scale).astype(np.float32)
        tensor = node("Gemm", [tensor, constant(scaled[:-1]), constant(scaled[-1])])
        if clipped:
            tensor = node("Clip", [tensor, "zero", "one"])
        elif layer.activation == "step":
            tensor = node("Cast", [node("Greater", [tensor, "zero"])], to=TensorProto.FLOAT)
        elif layer.activation == "relu":
            tensor = node("Relu", [tensor])
        widths[tensor] = len(layer.names)
        homes |= {name: (tensor, place) for place, name in enumerate(layer.names)}
    wanted = [net.network.name(signal) for signal in net.network.output_signals]
    tensor, order = columns(set(wanted))
    inputs = [
        helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), [None, len(net.inputs)])
    ]
    graph = helper.make_graph(
        nodes, "peer", inputs, [helper.make_tensor_value_info(tensor, TensorProto.FLOAT, None)], constants
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), [
        order.index(n) for n in wanted
    ]


def session_of(net, threads, clipped, dtype):
    """A session, and the order that puts its columns right. The peer is spared that reordering."""
    model, order = model_of(net, clipped, dtype)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options), order


def best_run(net, inputs):
    """The quickest way through the rows: threads inside each call, or a call on each core, at any batch size."""

    def run(session, pool, size, rows):
        batches = [rows[start : start + size] for start in range(0, len(rows), size)]
        return list((pool.map if pool else map)(lambda batch: session.run(None, {"x": batch})[0], batches))

    trials = []
    with ThreadPoolExecutor(cores()) as threads:
        for pooled, clipped in product((False, True), repeat=2):
            session, _ = session_of(net, 1 if pooled else cores(), clipped, inputs.dtype)
            for size in BATCH_SIZES:
                trial = partial(run, session, threads if pooled else None, size, inputs[: 4 * BATCH_SIZES[-1]])
                trials.append((measured(trial, runs=3, within=0.1).seconds, size, pooled, clipped))
            del session, trial
        _, size, pooled, clipped = min(trials)
        session, order = session_of(net, 1 if pooled else cores(), clipped, inputs.dtype)
        best = measured(partial(run, session, threads if pooled else None, size, inputs), within=1)
    return best._replace(result=np.concatenate(best.result)[:, order])
