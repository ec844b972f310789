"""ONNX, in onnxruntime, and the numpy module."""

import ast
from fractions import Fraction

import numpy as np
import onnx
import onnxruntime
import pytest

import perceptron_spec as ps
from perceptron_spec.interop.exporting import exported
from tests.interop.corpus import NAMES, case
from tests.networks import THRESHOLDS, all_rows, outputs_of, random_spec

TENTHS = """
inputs: [a, b]
domain: {domain}
units:
  y: {{weights: {{a: 0.1, b: 0.2}}, threshold: 0.3}}
outputs: [y]
"""


def in_onnxruntime(spec, rows, **options):
    data = exported(spec.definition, "onnx", **options).data
    onnx.checker.check_model(data, full_check=True)
    session = onnxruntime.InferenceSession(data)
    (port,) = session.get_inputs()
    dtype = {"tensor(float)": np.float32, "tensor(double)": np.float64}[port.type]
    (outputs,) = session.run(None, {port.name: np.array(rows, dtype=dtype)})
    return outputs


def module_of(spec, **options):
    text = exported(spec.definition, "py", **options).data
    nodes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert {getattr(node, "module", node.names[0].name) for node in nodes} <= {"numpy", "fractions"}
    names = {}
    exec(text, names)
    return names


def one_unit(weights, threshold, **keys):
    inputs = [f"x{index}" for index in range(len(weights))]
    unit = {"from": inputs, "weights": weights, "threshold": threshold}
    return ps.from_dict({"inputs": inputs, "units": {"y": unit}, "outputs": "y"} | keys)


@pytest.mark.parametrize("name", NAMES)
def test_the_module_gives_the_table(name):
    found = case(name)
    assert (module_of(found.spec)["run"](found.rows.astype(float)) == found.outputs.astype(float)).all()


@pytest.mark.parametrize("name", [name for name in NAMES if not name.startswith("huge")])
def test_onnxruntime_gives_the_table(name):
    found = case(name)
    assert (in_onnxruntime(found.spec, found.rows) == found.outputs.astype(float)).all()


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("std/")])
def test_both_give_the_whole_table(name):
    found = case(name, 2**19)
    rows, outputs = found.rows.astype(float), found.outputs.astype(float)
    assert (in_onnxruntime(found.spec, rows) == outputs).all()
    assert (module_of(found.spec)["run"](rows) == outputs).all()


@pytest.mark.parametrize("weights", ["past_float64", "trained", "extreme"])
@pytest.mark.parametrize("seed", range(5))
def test_the_module_is_exact_where_no_float_is(weights, seed):
    data = random_spec(seed, weights, THRESHOLDS)
    rows = all_rows(data)
    run, expected = module_of(ps.from_dict(data))["run"], [outputs_of(data, row) for row in rows]
    for given in (rows, np.array(rows, dtype=np.float32), list(map(list, np.array(rows)))):
        assert run(given).tolist() == expected


@pytest.mark.parametrize(("bits", "dtype"), [(22, np.float32), (24, np.float64), (51, np.float64)])
def test_onnx_takes_the_narrowest_exact_type(bits, dtype):
    outputs = in_onnxruntime(one_unit([2**bits + 1, -(2**bits)], 0), [[0, 0], [0, 1], [1, 0], [1, 1]])
    assert (outputs.dtype, outputs.tolist()) == (dtype, [[0], [0], [1], [1]])


def test_onnx_says_why_it_cannot_be_exact():
    real, wide = ps.loads(TENTHS.format(domain="real")), one_unit([2**53 + 1, -(2**53)], 0)
    for spec, options, cause in [
        (real, {}, "'a' is real"),
        (wide, {}, "53 bits"),
        (one_unit([2**24 + 1, 2], 0), {"dtype": "float32"}, "24 bits"),
        (one_unit([10**400, 1], 0), {"inexact": True}, "too large for float64"),
    ]:
        with pytest.raises(ps.SpecError, match=cause) as failure:
            exported(spec.definition, "onnx", **options)
        assert [found.code for found in failure.value.diagnostics] == ["inexact"]


def test_rounded_exports_still_get_decimal_ties_on_whole_inputs():
    spec, rows = ps.loads(TENTHS.format(domain="real")), [[1, 1], [3, 0], [1, 1.001]]
    assert in_onnxruntime(spec, rows, inexact=True).tolist() == [[0], [0], [1]]
    assert module_of(spec, inexact=True)["run"](rows).tolist() == [[0], [0], [1]]


@pytest.mark.parametrize("seed", range(5))
def test_rounded_exports_are_close(seed):
    data = random_spec(seed, "trained", ("relu", "identity"), [[0, Fraction(1, 3), 2]])
    spec, rows = ps.from_dict(data), np.array(all_rows(data), dtype=float)
    expected = np.array([outputs_of(data, row) for row in all_rows(data)], dtype=float)
    assert np.allclose(in_onnxruntime(spec, rows, inexact=True), expected, rtol=0, atol=1e-12)
    assert np.allclose(in_onnxruntime(spec, rows, inexact=True, dtype="float32"), expected, rtol=0, atol=1e-4)
    assert np.allclose(module_of(spec, inexact=True)["run"](rows), expected, rtol=0, atol=1e-12)


def test_the_module_takes_real_inputs_at_their_exact_values():
    run = module_of(ps.loads(TENTHS.format(domain="real")))["run"]
    assert run([[1, 1], [1, 1 + 2**-52], [Fraction(1, 3), Fraction(4, 3)]]).tolist() == [[0], [1], [0]]
    assert run(np.ones((2, 5, 2), dtype=np.float32)).shape == (2, 5, 1)
    assert run([4, 0]).tolist() == [1]


@pytest.mark.parametrize("domain", ["binary", "real", "[0, 0.1, 1]", "range(0, 100)", "range(0, 2**80)"])
def test_the_module_refuses_what_the_spec_does_not_cover(domain):
    run = module_of(ps.loads(TENTHS.format(domain=domain)))["run"]
    outside = [] if domain == "real" else [[0, 0.14], [-1, 0]]
    for row in [[0, np.nan], [np.inf, 0], [0, 1, 1], 1, *outside]:
        with pytest.raises(ValueError):
            run(row)
    assert run([1, 1]).tolist() == [0]


def test_a_stack_of_layers_takes_no_needless_nodes():
    layer = {"weights_by_unit": [[1, 2], [3, -4]], "bias": 1, "activation": "relu"}
    spec = ps.from_dict(
        {"inputs": "x[2]", "units": {"h": layer | {"from": "x"}, "y": layer | {"from": "h"}}, "outputs": "y"}
    )
    model = onnx.load_from_string(exported(spec.definition, "onnx").data)
    assert [node.op_type for node in model.graph.node] == ["Gemm", "Relu", "Gemm", "Relu"]


def test_a_wide_level_of_small_gates_stays_small():
    gate = {"for": "i in range(2000)", "from": "x[i], x[(7 * i + 1) % 2000]", "weights": [1, -1]}
    spec = ps.from_dict({"inputs": "x[2000]", "units": {"y[i]": gate}, "outputs": "y"})
    assert len(exported(spec.definition, "onnx").data) < 500_000
    rows = np.random.default_rng(0).integers(2, size=(20, 2000))
    assert (in_onnxruntime(spec, rows) == (rows > rows[:, (7 * np.arange(2000) + 1) % 2000])).all()
