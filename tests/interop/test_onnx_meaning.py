"""Batches, element types, class labels and dense convolutions, with onnxruntime as the judge."""

import itertools
import re

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import perceptron_spec as ps
from perceptron_spec.interop.importing import import_file
from tests.command import pspec
from tests.interop.models import Graph
from tests.interop.random_graphs import session_for
from tests.needs import shared

PAIRS = np.array(list(itertools.product([-2, 0, 0.5, 1], repeat=2)), dtype=np.float32)


@pytest.fixture
def saved(tmp_path):
    def save(build, shape=("batch", 2), element=TensorProto.FLOAT, opset=19):
        graph = Graph(shape, opset)
        graph.inputs[0].type.tensor_type.elem_type = element
        return graph.save(tmp_path / "model.onnx", build(graph))

    return save


def runtime(path, rows):
    return session_for(onnx.load(path)).run(None, {"x": rows})


def network(path, **options):
    return ps.import_spec(path, **options).compile()


def refusal(path, **options):
    with pytest.raises(ps.SpecError) as failure:
        import_file(path, **options)
    return failure.value.diagnostics[0]


ROWS_MIX = [
    lambda g: g.Sub("x", g.Gather("x", 0)),
    lambda g: g.Slice("x", [-1], [-9], [0], [-1]),
    lambda g: g.Add("x", g.Transpose(g.Gather("x", [0], axis=1))),
    lambda g: g.Mul("x", g.Cast(g.Gather(g.Shape("x"), 0), to=TensorProto.FLOAT)),
    lambda g: g.Transpose(g.Reshape("x", [2, -1])),
]


@pytest.mark.parametrize("build", ROWS_MIX)
def test_a_fixed_axis_whose_rows_mix_is_no_batch(build, saved):
    path = saved(build, (2, 2))
    for rows in PAIRS.reshape(-1, 2, 2):
        assert network(path)(rows.ravel()).tolist() == runtime(path, rows)[0].ravel().tolist()


@pytest.mark.parametrize("build", ROWS_MIX[:2] + ROWS_MIX[3:])
def test_a_free_axis_whose_rows_mix_is_refused(build, saved):
    assert "works across the first axis" in refusal(saved(build)).problem


@pytest.mark.parametrize(
    "build",
    [
        lambda g: g.Transpose(g.Relu(g.Gemm(g.weights(3, 2), "x", transB=1))),
        lambda g: g.Reshape(g.dense(g.Reshape("x", [-1, 1]), 1, 3), [16, 6]),
        lambda g: g.Add(g.Slice("x", [0, 1], [2**31 - 1, 2]), g.Expand(1.0, g.Shape("x"))),
        lambda g: g.Gather([4, 1, 9], g.ArgMax(g.Softmax(g.dense("x", 2, 3)), axis=1)),
    ],
)
def test_a_fixed_axis_whose_rows_stay_apart_is_a_batch(build, saved):
    path = saved(build, (16, 2))
    assert (network(path)(PAIRS) == runtime(path, PAIRS)[0].reshape(16, -1)).all()


@pytest.mark.parametrize("element", ["BFLOAT16", "FLOAT16", "FLOAT8E4M3FN", "FLOAT8E5M2", "INT4"])
def test_narrow_weights_keep_their_values(element, saved):
    def build(g):
        g.constants.append(helper.make_tensor("narrow", getattr(TensorProto, element), [2, 1], [1, -2]))
        return g.MatMul("x", g.Cast("narrow", to=TensorProto.FLOAT))

    assert network(saved(build, opset=21))(np.eye(2)).tolist() == [[1], [-2]]


@pytest.mark.parametrize(
    ("to", "changed"), [(TensorProto.FLOAT8E5M2, 9), (TensorProto.BFLOAT16, 257), (TensorProto.FLOAT16, 2049)]
)
def test_a_cast_to_a_narrow_float_is_imported_only_where_it_changes_nothing(to, changed, saved):
    path = saved(lambda g: g.Cast(g.Cast("x", to=to), to=TensorProto.FLOAT))
    rows = np.array([[changed - 1, changed]], dtype=np.float32)
    assert runtime(path, rows)[0].tolist() == [[changed - 1] * 2]
    for domain in (None, range(changed + 1)):
        assert "may change the value" in refusal(path, domain=domain).problem
    assert network(path, domain=range(changed))([1, changed - 1]).tolist() == [1, changed - 1]


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint8])
def test_integer_arithmetic_is_imported_only_where_it_cannot_wrap(dtype, saved):
    half, element = dtype(np.iinfo(dtype).max // 2 + 1), helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    path = saved(lambda g: g.Greater(g.Mul("x", half), dtype(0)), element=element)
    assert runtime(path, np.array([[1, 2]], dtype))[0].tolist() == [[True, False]]
    for domain in (None, range(3)):
        found = refusal(path, domain=domain)
        assert ("may wrap" in found.problem, "--domain" in found.remedy) == (True, True)
    assert network(path, domain="binary")([0, 1]).tolist() == [0, 1]


def named(g, names=("3", "7")):
    return g.LinearClassifier("x", results=2, classlabels_strings=names, coefficients=[1.0, 1.0], intercepts=[-1.0])[0]


@pytest.mark.parametrize(
    "build",
    [
        lambda g: g.Cast(named(g), to=TensorProto.INT64),
        lambda g: g.Cast(g.Identity(named(g)), to=TensorProto.FLOAT),
        lambda g: g.Equal(named(g), np.array("7", dtype=object)),
    ],
)
def test_a_class_name_is_not_its_index(build, saved):
    assert refusal(saved(build)).code == "onnx-unsupported"


def test_each_output_has_its_own_class_names(saved):
    def build(g):
        index = g.ArgMax("x", axis=1)
        return [index, *(g.Gather(np.array(list(names), dtype=object), index) for names in ("ab", "cd"))]

    definition = import_file(saved(build))
    labels = [definition.labels.get(port.name) for port in definition.network.outputs]
    assert [label and label.values for label in labels] == [None, {0: "a", 1: "b"}, {0: "c", 1: "d"}]


def test_a_classifier_with_one_score(saved):
    numbers = {"classlabels_ints": [4, 9], "coefficients": [1.0, 1.0], "intercepts": [-1.0]}
    path = saved(lambda g: g.LinearClassifier("x", results=2, **numbers))
    assert (network(path)(PAIRS) == np.column_stack(runtime(path, PAIRS))).all()


@pytest.mark.parametrize("classes", [2, 3])
def test_one_against_the_rest(classes, saved):
    def build(g):
        shares = []
        for weights in g.weights(1 if classes == 2 else classes, 3).tolist():
            numbers = {
                "coefficients": [-weights[0], -weights[1], *weights[:2]],
                "intercepts": [-weights[2], weights[2]],
            }
            _, both = g.LinearClassifier("x", results=2, classlabels_ints=[0, 1], post_transform="LOGISTIC", **numbers)
            shares.append(g.Slice(both, [1], [2], [1]))
        shares = [g.Sub(1.0, shares[0]), *shares] if classes == 2 else shares
        return g.label(g.Concat(*shares, axis=1), np.arange(classes))

    path = saved(build)
    expected = runtime(path, PAIRS)[0].tolist()
    assert network(path)(PAIRS).ravel().tolist() == expected
    assert len(set(expected)) > 1


def test_dropout_keeps_everything(saved):
    path = saved(lambda g: g.Dropout("x", results=2))
    assert (network(path)(PAIRS) == np.hstack(runtime(path, PAIRS))).all()
    assert "no defined mask" in refusal(saved(lambda g: g.Dropout("x", results=2), opset=11)).problem


def test_a_kernel_as_large_as_its_input_is_a_dense_layer(saved):
    def build(g):
        hidden = g.Relu(g.Conv("x", g.weights(3, 2, 2, 2), g.weights(3), kernel_shape=[2, 2], pads=[0] * 4))
        return g.Flatten(g.Conv(hidden, g.weights(2, 3, 1, 1), auto_pad="SAME_UPPER"))

    path, images = saved(build, ("batch", 2, 2, 2)), Graph().weights(20, 2, 2, 2)
    assert (network(path)(images.reshape(20, -1)) == runtime(path, images)[0]).all()


def followed(path):
    """The tensor that the refusal suggests, once that has been seen to import."""
    refused = pspec("import", path)
    assert refused.exit_code == 2
    suggested = re.findall(r"--until '(.*)'", refused.stderr)
    for tensor in suggested:
        assert pspec("import", path, "--until", tensor).exit_code == 0
    return suggested


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda g: g.Tanh("x"), []),
        (lambda g: g.Pow(2.0, "x"), []),
        (lambda g: g.Pow(g.Constant(value_float=0.0), g.Neg("x")), ["/Neg_1:0"]),
        (lambda g: g.Mul("x", g.Relu("x")), ["/Relu_0:0"]),
        (lambda g: g.Floor(g.Sigmoid(g.Neg("x"))), ["/Neg_0:0"]),
        (lambda g: g.Dropout(g.Sigmoid("x"), 0.5, True), []),
    ],
)
def test_a_suggested_until_works(build, expected, saved):
    assert followed(saved(build)) == expected


def test_no_until_is_suggested_for_a_model_that_rounds_its_input():
    assert followed(shared("data/models/torch_iris_quantised.onnx")) == []


def test_a_tensor_name_that_is_not_utf8_is_damage(saved):
    path = saved(lambda g: g.Floor(g.Neg("x")))
    path.write_bytes(path.read_bytes().replace(b"/Neg_0:0", b"/N\xe9g_0:0"))
    assert refusal(path).code == "bad-onnx"
