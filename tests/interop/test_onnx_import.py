import itertools
import random
from fractions import Fraction

import numpy as np
import onnx
import onnxruntime
import pytest

import perceptron_spec as ps
from perceptron_spec.interop.importing import import_file, read_foreign
from perceptron_spec.model.ports import BINARY, BIPOLAR, REAL, Domain
from tests.interop.models import EXACT, Graph
from tests.needs import shared

GRID = np.array(list(itertools.product([-1, -0.5, 0, 1, 2], repeat=4)), dtype=np.float32)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.onnx"


def in_onnxruntime(path, rows):
    session = onnxruntime.InferenceSession(path)
    outputs = session.run(None, {session.get_inputs()[0].name: rows})
    return np.hstack([output.reshape(len(rows), -1) for output in outputs])


def saved_and_loaded(path, folder=None, **options):
    spec = (folder or path.parent) / "spec.yaml"
    import_file(path, spec, **options)
    return ps.load(spec)


def refusal(path, **options):
    with pytest.raises(ps.SpecError) as failure:
        import_file(path, **options)
    (found,) = failure.value.diagnostics
    return found


@pytest.mark.parametrize("build", EXACT)
def test_it_equals_onnxruntime_even_on_ties(build, path):
    graph = Graph()
    graph.save(path, build(graph))
    spec = saved_and_loaded(path)
    assert spec.definition.network.input_domains == [REAL] * 4
    expected = in_onnxruntime(path, GRID)
    assert len(np.unique(expected, axis=0)) > 1
    assert (spec.compile()(GRID) == expected).all()


@pytest.mark.parametrize("name", ["ACASXU_experimental_v2a_1_1", "fc1", "fc_2-2-3", "mnist2x10"])
def test_public_models_agree_with_onnxruntime(name, tmp_path):
    path = shared(f"data/onnx/{name}.onnx")
    network = saved_and_loaded(path, tmp_path).compile()
    shape = [size if isinstance(size, int) else 1 for size in onnxruntime.InferenceSession(path).get_inputs()[0].shape]
    for row in np.random.default_rng(0).normal(size=(20, *shape)).astype(np.float32):
        expected = in_onnxruntime(path, row)
        assert abs(network(row.reshape(1, -1)) - expected).max() <= 1e-5 * max(abs(expected).max(), 1)


def test_a_public_model_with_no_exact_meaning_is_refused():
    found = refusal(shared("data/onnx/fc_2-2sigmoids-3.onnx"))
    assert (found.code, "Sigmoid node 'Sigmoid'" in found.message) == ("onnx-inexact", True)


@pytest.mark.parametrize("units", [1, 2, 40])
def test_every_weight_is_exact_and_large_ones_go_beside_the_spec(units, path):
    graph = Graph(("batch", 30))
    weights = (graph.chance.normal(size=(30, units)) * 10.0 ** graph.chance.integers(-42, 30, (30, units))).astype("f4")
    graph.save(path, graph.Div(graph.Gemm(graph.Div("x", 255.0), weights, alpha=0.1), 3.0))
    spec = saved_and_loaded(path)
    assert (path.parent / "spec.npz").exists()
    assert len((path.parent / "spec.yaml").read_text()) < 1000
    expected = [sum(map(Fraction, column.tolist())) * Fraction(float(np.float32(0.1))) / 765 for column in weights.T]
    for loaded in (spec, ps.loads(ps.Spec(import_file(path)).to_yaml())):
        assert np.ravel(*loaded.compile().evaluate(x=[1] * 30).values()).tolist() == expected


def test_a_batch_that_the_exporter_fixed_is_one_row(path):
    graph = Graph((5, 2, 2))
    graph.save(path, graph.hidden(graph.Reshape("x", [5, 4])))
    assert (saved_and_loaded(path).compile()(GRID[:5]) == in_onnxruntime(path, GRID[:5].reshape(5, 2, 2))).all()


@pytest.mark.parametrize("shape", [(4,), (4, 1)])
def test_an_input_with_no_batch(shape, path):
    graph = Graph(shape)
    weights = graph.weights(4, 4)
    graph.save(path, graph.MatMul(weights, "x"))
    assert (saved_and_loaded(path).compile()(GRID) == GRID @ weights.T).all()


def test_probabilities_are_left_out_and_class_names_become_labels(path):
    graph = Graph()
    shares, names = graph.Softmax(graph.dense("x", 4, 3)), ["cat", "dog: big", "0"]
    graph.save(
        path, [graph.label(shares, np.array(names, dtype=object)), graph.ZipMap(shares, classlabels_strings=names)]
    )
    with pytest.warns(UserWarning, match="output-left-out.*Softmax"):
        spec = saved_and_loaded(path)
    (label,) = spec.definition.labels.values()
    expected = onnxruntime.InferenceSession(path).run(None, {"x": GRID})[0]
    assert [label.values[index] for index in spec.compile()(GRID).ravel()] == expected.tolist()


def test_until_stops_before_a_softmax(path):
    graph = Graph()
    scores = graph.dense("x", 4, 3)
    graph.save(path, graph.Softmax(scores))
    assert f"--until '{scores}'" in refusal(path).remedy
    assert refusal(path, until=["scores"]).code == "unknown-name"
    powers = np.exp(saved_and_loaded(path, until=[scores]).compile()(GRID))
    assert np.allclose(powers / powers.sum(axis=1, keepdims=True), in_onnxruntime(path, GRID), atol=1e-6)


@pytest.mark.parametrize(
    ("build", "code", "node"),
    [
        (lambda g: g.Tanh("x"), "onnx-inexact", "Tanh node '/Tanh_0'"),
        (lambda g: g.HardSwish("x"), "onnx-unsupported", "HardSwish node '/HardSwish_0'"),
        (lambda g: ["x", g.Floor("x")], "onnx-unsupported", "Floor node"),
        (lambda g: g.Relu(g.Sigmoid("x")), "onnx-inexact", "Sigmoid node"),
        (lambda g: g.Greater(g.Sigmoid("x"), 0.7), "onnx-inexact", "Sigmoid node"),
        (
            lambda g: g.ArgMax(g.Concat(g.Softmax("x"), g.Softmax(g.Neg("x")), axis=1), axis=1),
            "onnx-inexact",
            "Softmax",
        ),
        (lambda g: g.ArgMax(g.Softmax("x", axis=0), axis=1), "onnx-inexact", "Softmax node"),
        (lambda g: g.ArgMax("x"), "onnx-unsupported", "ArgMax node"),
        (lambda g: g.Mul("x", "x"), "onnx-unsupported", "Mul node"),
        (lambda g: g.Div(1.0, "x"), "onnx-unsupported", "Div node"),
        (lambda g: g.Div(g.ArgMax("x", axis=1), 2), "onnx-unsupported", "Div node"),
        (lambda g: g.Cast("x", to=7), "onnx-unsupported", "Cast node"),
        (lambda g: g.Round("x"), "onnx-unsupported", "Round node"),
        (lambda g: g.Where(g.Greater("x", 0.0), "x", 0.0), "onnx-unsupported", "Where node"),
        (lambda g: g.Dropout("x", 0.5, True), "onnx-unsupported", "Dropout node"),
        (lambda g: g.Add("x", np.float32("nan")), "bad-onnx", "Add node"),
        (lambda g: g.Div("x", 0.0), "bad-onnx", "Div node"),
        (lambda g: g.MatMul("x", g.weights(3, 2)), "bad-onnx", "MatMul node"),
        (lambda g: g.Add("x", "missing"), "bad-onnx", "Add node"),
        (lambda g: g.Expand("x", [10**9, 4]), "limit", "limit"),
        (lambda g: g.Add("x", g.ConstantOfShape([10**9, 4])), "limit", "limit"),
    ],
)
def test_refusals_name_the_node(build, code, node, path):
    graph = Graph()
    found = refusal(graph.save(path, build(graph)))
    assert (found.code, found.path) == (code, str(path))
    assert node in found.message


@pytest.mark.parametrize(
    ("domain", "expected"),
    [
        ("binary", BINARY),
        ("{x: bipolar}", BIPOLAR),
        ("range(0, 256)", Domain(range(256))),
        ("[0, 0.1, 1/3]", Domain.of([0, Fraction(1, 10), Fraction(1, 3)])),
        ("-1,1", BIPOLAR),
        (range(1, 20, 3), Domain(range(1, 20, 3))),
        ([0, 0.1], Domain.of([0, Fraction(1, 10)])),
    ],
)
def test_domains(domain, expected, path):
    graph = Graph()
    graph.save(path, graph.hidden())
    assert saved_and_loaded(path, domain=domain).definition.network.input_domains == [expected] * 4


@pytest.mark.parametrize("domain", ["binry", "[0, 1", "{y: binary}", ""])
def test_bad_domains(domain, path):
    graph = Graph()
    assert refusal(graph.save(path, graph.hidden()), domain=domain).code == "bad-domain"


def test_weights_in_a_file_beside_the_model(path, tmp_path):
    graph = Graph()
    graph.save(path, graph.hidden(), save_as_external_data=True, location="model.data", size_threshold=0)
    assert (saved_and_loaded(path).compile()(GRID) == in_onnxruntime(path, GRID)).all()
    model = onnx.load(path, load_external_data=False)
    (tmp_path / "inner").mkdir()
    for location in ("model.data", "../model.data"):
        for tensor in model.graph.initializer:
            tensor.external_data[0].value = location
        (tmp_path / "inner" / "model.onnx").write_bytes(model.SerializeToString())
        assert refusal(tmp_path / "inner" / "model.onnx").code == "bad-onnx"


def test_a_damaged_file_is_imported_or_refused_and_never_crashes(path):
    chance, refused = random.Random(0), 0
    for build in EXACT:
        graph = Graph()
        data = graph.save(path, build(graph)).read_bytes()
        for trial in range(40):
            damaged = bytearray(data if trial else data[: len(data) // 2])
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
            path.write_bytes(damaged)
            try:
                read_foreign(path).definition()
            except ps.SpecError:
                refused += 1
    assert refused > len(EXACT)


@pytest.mark.parametrize("to", [onnx.TensorProto.UINT8, onnx.TensorProto.UINT32])
def test_a_difference_that_wraps_is_refused(to, path):
    graph = Graph()
    above, below = (graph.Cast(compare("x", 0.0), to=to) for compare in (graph.Greater, graph.Less))
    graph.save(path, graph.Cast(graph.Sub(graph.Identity(above), below), to=onnx.TensorProto.FLOAT))
    assert in_onnxruntime(path, GRID).min() == 0
    found = refusal(path)
    assert (found.code, "Sub node" in found.problem, "may wrap" in found.problem) == ("onnx-unsupported", True, True)


def test_bytes_may_be_summed_once_they_are_floats(path):
    graph = Graph()
    graph.inputs[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    graph.save(path, graph.Sub(graph.Cast("x", to=onnx.TensorProto.FLOAT), 128.0))
    rows = np.array([[0, 1, 128, 255]], dtype=np.uint8)
    assert (saved_and_loaded(path).compile()(rows) == in_onnxruntime(path, rows)).all()
    graph.save(path, graph.Sub("x", np.uint8(128)))
    assert "may wrap" in refusal(path).problem
