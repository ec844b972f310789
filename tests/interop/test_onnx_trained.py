"""Convolutional, normalised and quantised models, as people export them."""

import numpy as np
import onnx
import pytest

import perceptron_spec as ps
from perceptron_spec.model.activations import Activation
from tests.interop.models import Graph
from tests.interop.random_graphs import session_for
from tests.needs import shared

EXPORTED = [
    *(f"models/torch_{name}" for name in ("batchnorm", "batchnorm_legacy", "cnn", "leaky_relu", "relu6")),
    *("models/torch_straight_through", "onnx/linear2-3_bn1-linear3-1", "vnn/collins_rul_cnn/NN_rul_small_window_20"),
]


@pytest.fixture
def saved(tmp_path):
    def save(build, shape):
        graph = Graph(shape)
        return graph.save(tmp_path / "model.onnx", build(graph))

    return save


def in_onnxruntime(path, count):
    """Random rows, and the first output for each."""
    session = session_for(onnx.load(path))
    (entry,) = session.get_inputs()
    shape = [size if isinstance(size, int) else 1 for size in entry.shape]
    rows = (3 * np.random.default_rng(0).normal(size=(count, *shape))).astype(np.float32)
    return rows.reshape(count, -1), np.array([session.run(None, {entry.name: row})[0].ravel() for row in rows])


def units_of(spec):
    network = spec.definition.network
    return [(network.name(signal), network.unit(signal)) for signal in network.unit_signals]


def small_cnn(g):
    padded = g.Pad("x", [0, 0, 1, 1, 0, 0, 1, 1], mode="reflect")
    first = g.MaxPool(g.Relu(g.Conv(padded, g.weights(3, 1, 3, 3), g.weights(3))), kernel_shape=[2, 2], strides=[2, 2])
    second = g.Conv(first, g.weights(2, 3, 3, 3), pads=[1] * 4)
    normalised = g.BatchNormalization(second, *(np.float32([0.7, 1.3]) for _ in range(4)))
    pooled = g.AveragePool(g.LeakyRelu(normalised), kernel_shape=[3, 3], strides=[2, 2])
    return g.Gemm(g.Flatten(g.Clip(pooled, 0.0, 6.0)), g.weights(8, 3))


@pytest.mark.parametrize("name", EXPORTED)
def test_an_exported_model_agrees_with_onnxruntime(name):
    path = shared(f"data/{name}.onnx")
    rows, expected = in_onnxruntime(path, 10)
    assert abs(ps.load(path).compile()(rows) - expected).max() <= 1e-5 * abs(expected).max()


def test_a_written_cnn_is_the_network_of_the_model(saved, tmp_path):
    path, written = saved(small_cnn, ("batch", 1, 13, 13)), tmp_path / "spec.yaml"
    opened = ps.import_spec(path, written)
    assert units_of(ps.load(written)) == units_of(ps.load(path)) == units_of(ps.loads(opened.to_yaml()))
    rows, expected = in_onnxruntime(path, 10)
    assert abs(opened.compile()(rows) - expected).max() <= 1e-5 * abs(expected).max()


def test_a_convolution_stays_sparse(saved, tmp_path):
    path = saved(lambda g: g.Relu(g.Conv("x", g.weights(2, 1, 3, 3), pads=[1] * 4)), (1, 1, 30, 30))
    spec = ps.import_spec(path, tmp_path / "spec.yaml")
    assert max(len(unit.sources) for _, unit in units_of(spec)) <= 9
    assert (tmp_path / "spec.yaml").stat().st_size < 1000
    assert (tmp_path / "spec.npz").stat().st_size < 1800 * 9 * 10


@pytest.mark.parametrize(
    ("build", "count"),
    [
        (lambda g: g.GlobalMaxPool("x"), 4),
        (lambda g: g.LeakyRelu("x"), 5),
        (lambda g: g.Abs("x"), 5),
        (lambda g: g.Clip("x", 0.0, 6.0), 10),
        (lambda g: g.Max("x", 1.0, "x", 2.0), 5),
        (lambda g: g.Relu(g.Pad("x", [0, 0, 2, 0, 0, 2])), 5),
        (lambda g: g.Relu(g.Pad("x", [0, 0, 2, 0, 0, 2], mode="edge")), 5),
        (lambda g: g.MaxPool(g.Relu("x"), kernel_shape=[2], strides=[2]), 4 + 2),
    ],
)
def test_there_is_one_relu_for_each_bend(build, count, saved):
    units = units_of(ps.load(saved(build, (1, 1, 5))))
    assert sum(unit.activation == Activation.RELU for _, unit in units) == count


def test_batch_normalisation_has_the_runtimes_constants_and_says_so(saved):
    gain, bias, mean, variance = np.random.default_rng(1).uniform(0.1, 3, (4, 3)).astype(np.float32)
    path = saved(lambda g: g.BatchNormalization("x", gain, bias, mean, variance), (1, 3))
    spec, session = ps.load(path), session_for(onnx.load(path))
    assert "rounded to float32" in spec.definition.description
    # A huge power of two leaves only the scale, and 0 only the shift.
    shifts, scaled = (session.run(None, {"x": np.full((1, 3), x, np.float32)})[0][0] for x in (0, 2**60))
    assert [float(unit.bias) for _, unit in units_of(spec)] == shifts.tolist()
    assert [float(unit.weights[0]) * 2**60 for _, unit in units_of(spec)] == scaled.tolist()


def test_dequantised_weights_are_the_runtimes(saved):
    steps, scales = np.int8([[-128, 3], [127, 77]]), np.float32([0.1, 0.037])
    path = saved(lambda g: g.MatMul("x", g.DequantizeLinear(steps, scales, np.int8([5, -9]))), (2, 2))
    rows = np.eye(2, dtype=np.float32)
    assert (ps.load(path).compile()(rows) == session_for(onnx.load(path)).run(None, {"x": rows})[0]).all()


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda g: g.DequantizeLinear(g.QuantizeLinear("x", 0.5), 0.5), "QuantizeLinear node .* rounds activations"),
        (lambda g: g.DynamicQuantizeLinear("x", results=3)[0], "DynamicQuantizeLinear node .* rounds activations"),
        (lambda g: g.MaxPool("x", kernel_shape=[1], pads=[1, 0]), "only padding"),
        (lambda g: g.MaxPool(g.Transpose("x"), kernel_shape=[2], pads=[1, 0]), "across the first axis"),
        (lambda g: g.Conv(g.Transpose("x"), g.weights(1, 1, 3), pads=[1, 1]), "across the first axis"),
        (lambda g: g.Pad("x", [1, 0, 0, 0, 0, 0]), "across the first axis"),
        (lambda g: g.Conv("x", g.weights(1, 1, 1), pads=[10**9, 0]), "limit"),
        (lambda g: g.Conv("x", g.weights(1, 2, 1)), "do not fit"),
    ],
)
def test_what_has_no_exact_meaning_for_one_row_is_refused(build, words, saved):
    with pytest.raises(ps.SpecError, match=words):
        ps.load(saved(build, ("batch", 1, 4)))


def test_only_the_models_own_units_have_plain_names(saved):
    def build(g):
        pooled = g.MaxPool(g.Relu(g.Conv("x", g.weights(1, 1, 2) + 2)), kernel_shape=[2], strides=[2])
        return g.MatMul(g.Sign(g.LeakyRelu(g.Sub(pooled, 1.0))), g.weights(2, 1) + 2)

    spec = ps.load(saved(build, (1, 1, 6)))
    plain = [name for name, _ in units_of(spec) if not name.startswith("_")]
    assert plain == [*(f"layer1[{index}]" for index in range(4)), spec.definition.network.outputs[0].name]
