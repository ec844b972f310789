"""Small random ONNX graphs that onnxruntime runs, on numbers so short that its float arithmetic never rounds."""

import random

import numpy as np
import onnxruntime
from onnx import TensorProto, ValueInfoProto, helper

from tests.interop.models import Graph

TYPES = ["float32"] * 5 + ["float64", "float16", "int8", "uint8", "int16", "int32", "int32", "uint32", "int64", "bool"]
NARROW_FLOATS = [TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.FLOAT8E4M3FN, TensorProto.FLOAT8E5M2]
SHAPES = [("n", 3), ("n", 2), ("n", 2, 2), ("n",), (1, 3), (2, 2), (3, 2), (3, 3), (2, 2, 2), (2, 1, 2), (3,), (3, 1)]
IMAGES = [("n", 2, 5), (1, 1, 7), ("n", 2, 4, 3), (1, 4, 3, 5), (2, 1, 4, 4), (2, 2, 2), (1, 2, 2, 3, 3)]
SAMPLES = 6


def type_code(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def session_for(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


class RandomGraph:
    """`inputs` are samples from `values`, and `results` has what onnxruntime gives for each, by tensor."""

    def __init__(self, seed, on_images=False):
        self.on_images = on_images
        self.chance = chance = random.Random(seed)
        shape, dtype = chance.choice(SHAPES), np.dtype(chance.choice(TYPES))
        if on_images:
            shape, dtype = chance.choice(IMAGES), np.dtype("float32")
        self.graph = Graph(shape, opset=19)
        self.graph.inputs[0].type.tensor_type.elem_type = type_code(dtype)
        pools = {"b": [[0, 1]], "u": [[0, 1], [0, 2, 200]], "i": [[-1, 0, 1], [-100, 0, 3, 100]]}
        self.values = chance.choice(pools.get(dtype.kind, [[0, 1], [-1, -0.5, 0, 2], [-3, 0, 9, 17], [0, 257, 2050]]))
        rows = chance.choice([1, 2, 3, 3])
        sizes = [rows if size == "n" else size for size in shape]
        self.inputs = list(np.random.default_rng(seed).choice(self.values, (SAMPLES, *sizes)).astype(dtype))
        self.results = {"x": self.inputs}
        length = chance.randint(2, 7)
        for _ in range(40):
            if len(self.results) < length:
                self._try_a_node()
        self.output = list(self.results)[-1]

    def model(self, output):
        graph = helper.make_graph(self.graph.nodes, "random", self.graph.inputs, [output], self.graph.constants)
        opsets = [helper.make_opsetid("", self.graph.opset), helper.make_opsetid("ai.onnx.ml", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def save(self, path):
        result = self.results[self.output][0]
        shape = [None] * result.ndim if self.graph.inputs[0].type.tensor_type.shape.dim[0].dim_param else result.shape
        output = helper.make_tensor_value_info(self.output, type_code(result.dtype), shape)
        path.write_bytes(self.model(output).SerializeToString())

    def _try_a_node(self):
        nodes, constants = len(self.graph.nodes), len(self.graph.constants)
        name = self._node(list(self.results)[-1])
        try:
            session = session_for(self.model(ValueInfoProto(name=name)))
            results = [session.run(None, {"x": sample})[0] for sample in self.inputs]
        except Exception:  # onnxruntime's errors have no other common base.
            results = None
        if results and results[0].size and _is_short(np.array(results)):
            self.results[name] = results
        else:
            del self.graph.nodes[nodes:], self.graph.constants[constants:]

    def _node(self, x):
        g, pick, example = self.graph, self.chance.choice, self.results[x][0]
        shape, dtype, rank = example.shape or (1,), example.dtype, max(example.ndim, 1)
        axis = self.chance.randrange(-rank, rank)

        def constant(*sizes):
            large = [np.iinfo(dtype).max // 2] if dtype.kind in "iu" else [0.5]
            pool = [0, 1, 1, 2, *large, *([-1, -2] if dtype.kind in "if" else [])]
            return np.array([pick(pool) for _ in range(int(np.prod(sizes)))]).reshape(sizes).astype(dtype)

        def earlier():
            return pick([name for name, results in self.results.items() if results[0].dtype == dtype])

        def operands():
            return [x, pick([earlier(), earlier(), constant(), constant(shape[-1]), constant(*shape)])][
                :: pick([1, -1])
            ]

        def floats(count):
            return [pick([-1.0, 0.0, 0.5, 1.0, 2.0]) for _ in range(count)]

        def size():
            return g.Gather(g.Shape(x), pick([0, axis]))

        def classifier():
            count, transform = pick([1, 2, 3]), pick(["NONE", "LOGISTIC", "SOFTMAX"])
            numbers = {"coefficients": floats(count * shape[-1]), "intercepts": floats(count)}
            classes = [7, -2, 300][: max(count, 2)]
            features = g.Sign(x) if transform == "LOGISTIC" else x  # Large scores would all round to 1.
            label, scores = g.LinearClassifier(
                features, results=2, classlabels_ints=classes, post_transform=transform, **numbers
            )
            return pick([label, scores if transform == "NONE" else g.ArgMax(scores, axis=1)])

        def truth():
            return getattr(g, pick(["Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal"]))(*operands())

        def each_axis(*pool):
            return [pick(pool) for _ in shape[2:]] or [1]

        def window():
            padding = {"pads": each_axis(0, 0, 1, 2) + each_axis(0, 0, 1, 2)}
            automatic = {"auto_pad": pick(["VALID", "SAME_UPPER", "SAME_LOWER"])}
            dilations = pick([{}, {"dilations": each_axis(1, 2)}])
            return {"strides": each_axis(1, 1, 2, 3)} | dilations | pick([{}, padding, padding, automatic])

        def pool():
            return window() | {"kernel_shape": each_axis(1, 2, 2, 3, 4), "ceil_mode": pick([0, 1])}

        channels = shape[min(1, len(shape) - 1)]

        def conv():
            groups = pick([1, channels, 2 - channels % 2])
            filters = groups * pick([1, 2])
            kernels = constant(filters, channels // groups, *each_axis(1, 2, 3))
            return g.Conv(x, kernels, *pick([[], [constant(filters)]]), group=groups, **window())

        def pad():
            axes = pick([[axis], list(range(rank))[2:] or [axis]])
            widths = [pick([-2, -1, 0, 1, 1, 2]) for _ in axes * 2]
            return g.Pad(x, widths, pick(["", constant()]), axes, mode=pick(["constant", "edge", "reflect", "wrap"]))

        def normalised():
            variance = np.array([pick([0, 0.75, 3.75]) for _ in range(channels)], dtype)
            return g.BatchNormalization(x, *(constant(channels) for _ in range(3)), variance, epsilon=0.25)

        def stored_weights():
            scale, zero = pick([(0.5, np.int8(1)), (np.full(shape[-1], 2, "f4"), np.arange(shape[-1], dtype="u1"))])
            steps = g.QuantizeLinear(constant(shape[-1]), scale, zero, axis=0)
            return g.Mul(x, g.DequantizeLinear(steps, scale, zero, axis=0))

        image_moves = [
            *[conv] * 2,
            *[lambda: g.MaxPool(x, **pool())] * 2,
            *[lambda: g.AveragePool(g.Mul(x, 9.0), count_include_pad=pick([0, 1]), **pool())] * 3,
            lambda: getattr(g, pick(["GlobalMaxPool", "GlobalAveragePool", "Abs", "Relu"]))(x),
            lambda: g.Transpose(x, perm=self.chance.sample(range(rank), rank)),
            lambda: g.LeakyRelu(x, alpha=pick([0.5, -1.0, 2.0])),
            lambda: g.PRelu(x, constant(*shape[pick([0, -1]) :])),
            lambda: g.Clip(x, pick(["", constant()]), pick(["", constant()])),
            lambda: getattr(g, pick(["Min", "Max"]))(*operands(), *pick([[], operands()])),
            pad,
            normalised,
        ]
        if self.on_images:
            return pick(image_moves)()
        moves = [
            *image_moves[7:],
            stored_weights,
            lambda: g.DequantizeLinear(x, 0.5, constant()),
            *[lambda: getattr(g, pick(["Add", "Sub", "Mul", "Sum", "And", "Or"]))(*operands())] * 5,
            *[lambda: g.Cast(x, to=type_code(pick(TYPES)))] * 4,
            lambda: g.Cast(g.Cast(x, to=pick(NARROW_FLOATS)), to=TensorProto.FLOAT),
            lambda: g.Add(x, g.Cast(g.Cast(constant(), to=pick(NARROW_FLOATS)), to=type_code(dtype))),
            lambda: getattr(g, pick(["Relu", "Neg", "Sign", "Not", "Round", "Identity"]))(x),
            lambda: g.Relu(x),
            lambda: g.Div(x, np.array(pick([2, 4]), dtype)),
            truth,
            lambda: g.Where(truth(), constant(), constant(shape[-1])),
            lambda: g.Greater(g.Sigmoid(x), np.array(0.5, dtype)),
            lambda: g.MatMul(x, constant(shape[-1], *pick([(), (2,), (3,)]))),
            lambda: g.MatMul(constant(*pick([(), (2,), (3,)]), shape[max(rank - 2, 0)]), x),
            lambda: g.Gemm(x, constant(2, shape[-1]), constant(2), transB=1, alpha=0.5),
            lambda: g.Gemm(x, constant(shape[0], 2), transA=1),
            lambda: g.Gemm(constant(2, shape[-1]), x, transB=1),
            lambda: g.Conv(x, constant(2, *shape[1:]), constant(2), **pick([{}, {"auto_pad": "SAME_UPPER"}])),
            lambda: g.ArgMax(x, axis=axis, keepdims=pick([0, 1]), select_last_index=pick([0, 1])),
            lambda: g.ArgMax(g.Softmax(g.Sign(x), axis=axis), axis=axis),
            lambda: g.Gather(constant(shape[axis]), g.ArgMax(x, axis=axis)),
            lambda: g.Gather(x, pick([0, -1, [0], [1, 0], [0, 0]]), axis=axis),
            lambda: g.Slice(x, *pick([([0], [99]), ([1], [99]), ([0], [1]), ([0], [2])]), [axis]),
            lambda: g.Slice(x, [-1], [pick([-99, 0, 2**63 - 1])], [axis], [-1]),
            lambda: g.Concat(*operands(), axis=axis),
            lambda: g.Transpose(x, perm=self.chance.sample(range(rank), rank)),
            lambda: g.Reshape(x, pick([[-1], [0, -1], [shape[0], -1], [-1, shape[0]], [-1, 2], [1, -1]])),
            lambda: g.Reshape(x, g.Concat(g.Unsqueeze(size(), [0]), [-1], axis=0)),
            lambda: g.Flatten(x, axis=axis),
            lambda: g.Unsqueeze(x, [axis]),
            lambda: g.Squeeze(x, [axis]),
            lambda: g.Expand(x, pick([[2, 1], [2, 1, 1], g.Shape("x")])),
            lambda: g.Add(x, g.Cast(size(), to=type_code(dtype))),
            lambda: g.Add(x, g.Expand(constant(), g.Shape(x))),
            lambda: pick(g.Dropout(x, results=2)),
            lambda: g.ArrayFeatureExtractor(x, [shape[-1] - 1, 0]),
            lambda: g.Binarizer(x, threshold=0.5),
            lambda: g.Scaler(x, offset=floats(shape[-1]), scale=floats(shape[-1])),
            lambda: g.LinearRegressor(x, coefficients=floats(2 * shape[-1]), intercepts=floats(2), targets=2),
            classifier,
        ]
        return pick(moves)()


def _is_short(values):
    if values.dtype.kind != "f":
        return True
    largest = 32 if values.dtype == np.float16 else 2**14
    return (abs(values) <= largest).all() and (values * 8 % 1 == 0).all()
