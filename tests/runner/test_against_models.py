"""An ONNX classifier held to a reference that speaks only of its label."""

import re
from pathlib import Path

import numpy as np
import pytest

import perceptron_spec as ps

onnx = pytest.importorskip("onnx")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("X[0],X[1]|label\n0.5,0.25|0\n0.25,0.75|1\n".replace(",", " "))


def model(*outputs):
    helper, types = onnx.helper, onnx.TensorProto
    nodes = [
        helper.make_node("MatMul", ["X", "W"], ["scores"]),
        helper.make_node("ArgMax", ["scores"], ["label"], axis=1, keepdims=0),
        helper.make_node("Softmax", ["scores"], ["chances"]),
    ]
    row = {name: helper.make_tensor_value_info(name, types.FLOAT, [1, 2]) for name in ("X", "scores", "chances")}
    row["label"] = helper.make_tensor_value_info("label", types.INT64, [1])
    weights = onnx.numpy_helper.from_array(np.float32([[2, 0], [0, 3]]), "W")
    graph = helper.make_graph(nodes, "m", [row["X"]], [row[name] for name in outputs], [weights])
    onnx.save(helper.make_model(graph), "m.onnx")
    return ps.load("m.onnx")


@pytest.mark.parametrize("match", ["name", "position"])
@pytest.mark.parametrize("outputs", [("label", "scores"), ("scores", "label")])
def test_scores_beside_the_label_are_not_checked(outputs, match):
    result = model(*outputs).verify(against="t.csv", match=match)
    assert (result.status, [each.code for each in result.diagnostics]) == ("verified", ["spare-output"])
    Path("t.csv").write_text("X[0] X[1] | label\n0.5 0.25 | 1\n0.25 0.75 | 1\n")
    assert model(*outputs).verify(against="t.csv", match=match).rows_wrong == 1


def test_a_written_spec_may_not_have_extra_outputs():
    Path("s.yaml").write_text(model("label", "scores").to_yaml())
    assert ps.load("s.yaml").verify(against="t.csv").diagnostics[0].code == "ports-differ"


def test_the_lines_offered_for_a_model_of_scores_work():
    remedy = model("scores").verify(against="t.csv").diagnostics[0].remedy
    Path("s.yaml").write_text("\n".join(re.findall("`(.*?)`", remedy)))
    assert ps.load("s.yaml").verify(against="t.csv", match="position").status == "verified"


@pytest.mark.filterwarnings("ignore:.*output-left-out")
def test_probabilities_that_nobody_asked_for_earn_no_warning():
    assert {each.severity for each in model("label", "chances").verify(against="t.csv").diagnostics} == {"note"}
    lines = "inputs: X[2]\ndomain: real\nunits: {label: {use: m.onnx, from: X}}\noutputs: label\n"
    Path("s.yaml").write_text(lines + "truth_table: {file: t.csv}")
    result = ps.load("s.yaml").verify()
    assert (result.status, result.diagnostics) == ("verified", [])


def test_a_model_alone_is_sent_to_against():
    assert "--against" in model("label").verify().diagnostics[0].remedy


def test_a_broken_vnnlib_property_is_stated_as_its_file_has_it():
    declared = "".join(f"(declare-const {name} Real)" for name in ("X_0", "X_1", "Y_0", "Y_1"))
    Path("p.vnnlib").write_text(declared + "(assert (= X_0 (/ 1 3))) (assert (>= Y_0 0.5))")
    text = str(model("scores").verify(against="p.vnnlib"))
    assert "the unsafe condition (Y_0 >= 0.5) holds" in text
    assert "2*(1/3)" in text
