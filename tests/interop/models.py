"""Small ONNX models, in the shapes that real exporters give them."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_ML_NODES = {"ArrayFeatureExtractor", "Binarizer", "LinearClassifier", "LinearRegressor", "Scaler", "ZipMap"}


class Graph:
    """`graph.Gemm(x, weights, transB=1)` adds a node and gives its output's name. An array is an initializer."""

    def __init__(self, shape=("batch", 4), opset=17):
        self.inputs, self.opset = [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)], opset
        self.nodes, self.constants, self.chance = [], [], np.random.default_rng(0)

    def weights(self, *shape):
        """Quarters, so that float32 sums are exact and ties are common."""
        return (self.chance.integers(-4, 5, shape) / 4).astype(np.float32)

    def tensor(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value, dtype=np.float32 if isinstance(value, float) else None)
        self.constants.append(numpy_helper.from_array(array, f"w{len(self.constants)}"))
        return self.constants[-1].name

    def __getattr__(self, kind):
        def add(*inputs, results=1, **attributes):
            name, domain = f"/{kind}_{len(self.nodes)}", "ai.onnx.ml" if kind in _ML_NODES else None
            outputs = [f"{name}:{number}" for number in range(results)]
            self.nodes.append(
                helper.make_node(kind, list(map(self.tensor, inputs)), outputs, name, domain=domain, **attributes)
            )
            return outputs[0] if results == 1 else outputs

        return add

    def dense(self, source, inputs, units):
        return self.Add(self.MatMul(source, self.weights(inputs, units)), self.weights(1, units))

    def hidden(self, source="x"):
        return self.Relu(self.dense(source, 4, 5))

    def label(self, scores, classes):
        """As scikit-learn's converter ends a classifier."""
        picked = self.ArrayFeatureExtractor(classes, self.ArgMax(scores, axis=1))
        return self.Reshape(picked, [-1])

    def save(self, path, outputs, **options):
        names = [outputs] if isinstance(outputs, str) else outputs
        graph = helper.make_graph(
            self.nodes, "test", self.inputs, [onnx.ValueInfoProto(name=name) for name in names], self.constants
        )
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("ai.onnx.ml", 1)]
        onnx.save(
            onnx.shape_inference.infer_shapes(helper.make_model(graph, opset_imports=opsets, ir_version=8)),
            path,
            **options,
        )
        return path


def torch_view_and_normalise(g):
    batch = g.Unsqueeze(g.Gather(g.Shape("x"), 0), g.Constant(value_ints=[0]))
    flat = g.Div(g.Sub(g.Reshape("x", g.Concat(batch, [-1], axis=0)), 0.5), 0.25)
    hidden = g.Dropout(g.Relu(g.Gemm(flat, g.weights(5, 4), g.weights(5), transB=1)))
    return g.ArgMax(g.LogSoftmax(g.Gemm(hidden, g.weights(3, 5), transB=1)), axis=1, keepdims=0)


def torch_heads(g):
    sums = g.dense("x", 4, 5)
    steps = g.Sum(g.Cast(g.Greater(sums, 0.0), to=1), g.Sign(sums), g.Where(g.GreaterOrEqual(sums, 0.0), 1.0, -1.0))
    score = g.MatMul(steps, g.weights(5, 1))
    return [
        g.Squeeze(g.Greater(g.Sigmoid(score), 0.5), [-1]),
        g.Gather(score, 0, axis=1),
        g.Slice(steps, [4], [-9], [1], [-2]),
    ]


def keras_dense_on_a_sequence(g):
    sequence = g.Reshape("x", [-1, 2, 2])
    leading = g.Gather(g.Cast(g.Shape(sequence), to=6), [0, 1])
    rows = g.Cast(g.Unsqueeze(g.ReduceProd(leading, keepdims=0), [0]), to=7)
    sums = g.MatMul(g.Reshape(sequence, g.Concat(rows, [2], axis=0)), g.weights(2, 3))
    return g.Relu(g.Add(g.Reshape(sums, g.Concat(g.Cast(leading, to=7), [3], axis=0)), g.weights(3)))


def gemm_with_every_attribute(g):
    columns = g.Gemm(g.weights(4, 3), "x", g.weights(3, 1), transA=1, transB=1, alpha=0.75, beta=-1.5)
    return g.Gemm(g.Relu(columns), g.weights(3, 2), g.weights(2), transA=1, alpha=-2.0)


def comparisons(g):
    left, right = g.dense("x", 4, 3), g.dense("x", 4, 3)
    less, equal = g.Less(left, right), g.Equal(left, 0.5)
    truths = [
        less,
        equal,
        g.LessOrEqual(0.25, left),
        g.Not(less),
        g.And(less, equal),
        g.Or(less, equal),
        g.Cast(left, to=9),
    ]
    return g.Concat(*(g.Cast(truth, to=1) for truth in truths), g.Where(less, 2.5, g.weights(3)), axis=1)


def skip_connection_and_bottleneck(g):
    narrow = g.dense(g.dense(g.Neg(g.Flatten("x")), 4, 2), 2, 4)
    return g.Sub(g.Mul(g.weights(4), g.Add("x", g.Relu(narrow))), g.Identity("x"))


def last_of_equal_scores(g):
    return g.ArgMax(g.Sign(g.dense("x", 4, 4)), axis=-1, select_last_index=1)


def sklearn_two_classes(g):
    share = g.Sigmoid(g.dense(g.hidden(g.Cast("x", to=1)), 5, 1))
    return g.Cast(g.label(g.Concat(g.Sub(1.0, share), share, axis=1), np.array([-1, 1], dtype=np.int32)), to=7)


def sklearn_uneven_classes(g):
    scaled = g.Scaler("x", offset=[0.5, 1.0, 0.0, -1.0], scale=[2.0, 0.5, 1.5, 1.0])
    return g.Cast(g.label(g.Softmax(g.dense(g.hidden(scaled), 5, 4)), np.array([-3, 2, 3, 10], dtype=np.int32)), to=7)


def sklearn_many_labels(g):
    return g.Cast(g.Binarizer(g.Sigmoid(g.dense(g.hidden(), 5, 2)), threshold=0.5), to=7)


def sklearn_perceptron(g):
    score = g.dense("x", 4, 1)
    scores = g.Concat(g.Mul(score, -1.0), score, axis=1)
    return [g.label(scores, np.array([0, 1], dtype=np.int32)), scores]


def sklearn_linear_models(g):
    numbers = {"coefficients": g.weights(12).tolist(), "intercepts": g.weights(3).tolist()}
    label, scores = g.LinearClassifier("x", results=2, classlabels_ints=[1, 2, 3], **numbers)
    return [label, g.ArrayFeatureExtractor(scores, [2, 0]), g.LinearRegressor("x", targets=3, **numbers)]


EXACT = [
    torch_view_and_normalise,
    torch_heads,
    keras_dense_on_a_sequence,
    gemm_with_every_attribute,
    comparisons,
    skip_connection_and_bottleneck,
    last_of_equal_scores,
    sklearn_two_classes,
    sklearn_uneven_classes,
    sklearn_many_labels,
    sklearn_perceptron,
    sklearn_linear_models,
]
