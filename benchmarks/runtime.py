"""onnxruntime at its best: every core, each level multiplying only what it reads, float32, its best batch size."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from benchmarks.measure import cores, measured

BATCH_SIZES = (256, 1024, 4096, 16384, 65536)


def model_of(net):
    """Built here from `net.layers`, so that the peer's answer owes nothing to pspec's engines or its export."""
    nodes, constants = [], [numpy_helper.from_array(np.float32(0), "zero")]
    homes = {name: ("x", place) for place, name in enumerate(net.inputs)}
    widths = {"x": len(net.inputs)}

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

    for layer in net.layers:
        tensor, order = columns(layer.sources)
        rows = {name: row for row, name in enumerate(layer.sources)}
        matrix = layer.weights[[rows[name] for name in order]].astype(np.float32)
        tensor = node("Gemm", [tensor, constant(matrix), constant(layer.bias.astype(np.float32))])
        if layer.activation == "step":
            tensor = node("Cast", [node("Greater", [tensor, "zero"])], to=TensorProto.FLOAT)
        elif layer.activation == "relu":
            tensor = node("Relu", [tensor])
        widths[tensor] = len(layer.names)
        homes |= {name: (tensor, place) for place, name in enumerate(layer.names)}
    wanted = [net.network.name(signal) for signal in net.network.output_signals]
    tensor, order = columns(set(wanted))
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, len(net.inputs)])]
    graph = helper.make_graph(
        nodes, "peer", inputs, [helper.make_tensor_value_info(tensor, TensorProto.FLOAT, None)], constants
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), [
        order.index(n) for n in wanted
    ]


def session_of(net, threads):
    """A session, and the order that puts its columns right. The peer is spared that reordering."""
    model, order = model_of(net)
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
        for pool in (None, threads):
            session, order = session_of(net, 1 if pool else cores())
            for size in BATCH_SIZES:
                trial = measured(lambda: run(session, pool, size, inputs[: 2 * BATCH_SIZES[-1]]), runs=2, within=0.3)  # noqa: B023
                trials.append((trial.seconds, size, bool(pool)))
            del session
        _, size, pooled = min(trials)
        session, order = session_of(net, 1 if pooled else cores())
        best = measured(lambda: run(session, threads if pooled else None, size, inputs))
    return best._replace(result=np.concatenate(best.result)[:, order])
