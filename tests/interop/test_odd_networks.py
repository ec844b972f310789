"""Exports and imports at the edges: huge numbers, unread inputs, and names that clash."""

import subprocess

import numpy as np
import pytest

import perceptron_spec as ps
from perceptron_spec.interop.exporting import exported
from tests.command import pspec
from tests.interop.models import Graph
from tests.interop.test_matrices import in_onnxruntime, module_of
from tests.needs import tool

UNREAD = "inputs: a, b\ndomain: {{a: {}, b: binary}}\nunits: {{y: {{weights: {{b: 1}}}}}}\noutputs: {{y: y, one: 1}}"


def text_of(spec, format, name="m"):
    return exported(spec.definition._replace(name=name), format).data.decode()


@pytest.mark.parametrize("domain", ["[0, 1e-50]", "[0, 1e50]", "[0, 1e-400]", "[0, 1e400]", "[0, 1e-2400, 1e2400]"])
def test_an_unread_input_that_would_overflow_spoils_no_output(domain):
    spec = ps.loads(UNREAD.format(domain))
    rows = [[0, 0], [spec.definition.network.input_domains[0].value(-1), 1]]
    assert module_of(spec)["run"](rows).tolist() == [[0, 1], [1, 1]]
    with pytest.raises(ps.SpecError, match=r"inexact.*'a'"):
        text_of(spec, "onnx")
    assert in_onnxruntime(spec, [[0, 0], [0, 1]], inexact=True).tolist() == [[0, 1], [1, 1]]


def test_an_unread_input_may_be_rounded():
    outputs = in_onnxruntime(ps.loads(UNREAD.format("'range(0, 2**80)'")), [[2**80 - 1, 0]])
    assert (outputs.dtype, outputs.tolist()) == (np.float32, [[0, 1]])


@pytest.mark.parametrize("digits", [20, 400])
def test_the_module_gives_whole_outputs_past_int64_exactly(digits):
    spec = ps.loads(f"inputs: a\nunits: {{y: {{weights: {{a: 1e{digits}}}, bias: 1, activation: relu}}}}\noutputs: y")
    assert module_of(spec)["run"]([[0], [1]]).tolist() == [[1], [10**digits + 1]]


def test_a_rounded_module_gives_a_class_as_an_integer():
    spec = ps.loads("inputs: x[3]\ndomain: real\nunits: {y: {argmax: x}}\noutputs: y")
    outputs = module_of(spec, inexact=True)["run"]([[0.5, 0.25, 0.75]])
    assert (outputs.dtype, outputs.tolist()) == (np.int64, [[2]])


@pytest.mark.parametrize("format", ["verilog", "blif"])
def test_a_scale_of_thousands_of_digits_is_written(format):
    unit = {"weights": "1e-2200", "activation": "identity"}
    spec = ps.from_dict(
        {"inputs": "a", "units": {"h": unit | {"from": "a"}, "y": unit | {"from": "h"}}, "outputs": "y"}
    )
    assert f"the value times 1{'0' * 4400}\n" in text_of(spec, format)


def test_blif_keeps_a_bus_whose_ascii_name_is_taken():
    spec = ps.loads("inputs: é[2], e[2]\nunits: {ë: {from: 'e, é', weights: 1}}\noutputs: é, ë")
    assert ".inputs e_2[0] e_2[1] e[0] e[1]\n.outputs e_2[0] e_2[1] e_3\n" in text_of(spec, "blif")


def test_a_graphs_title_is_kept_but_is_no_command_to_a_ci_runner():
    text = text_of(ps.load("std/xor"), "dot", "a ##[error] b")
    read = subprocess.run([tool("dot"), "-Tcanon"], input=text, capture_output=True, text=True, check=True)
    assert "##[" not in text
    assert read.stdout.startswith('digraph "a ##[error] b" {')


def test_a_blif_bus_is_read_by_its_name(tmp_path):
    (tmp_path / "a.blif").write_text(".inputs 1v[0] 1v[1] c\n.outputs y\n.names 1v[0] 1v[1] c y\n110 1\n.end\n")
    assert "from: n1v, c\n" in pspec("import", tmp_path / "a.blif").stdout
    assert ps.import_spec(tmp_path / "a.blif").compile()([[1, 1, 0], [1, 1, 1], [0, 1, 0]]).tolist() == [[1], [0], [0]]


def test_a_piece_may_also_be_a_column_that_no_cube_tests(tmp_path):
    covers = ".names a y$piece0 z\n0- 1\n.names a b y$piece0\n11 1\n.names y$piece0 y\n1 1\n"
    (tmp_path / "a.blif").write_text(f".inputs a b\n.outputs y z\n{covers}.end\n")
    assert ps.import_spec(tmp_path / "a.blif").compile()([[1, 1], [0, 1]]).tolist() == [[1, 0], [0, 1]]


def test_a_remedy_printed_by_verify_names_the_command_that_takes_it(tmp_path):
    graph = Graph(("batch", 2))
    path = graph.save(tmp_path / "m.onnx", graph.Tanh(scores := graph.dense("x", 2, 1)))
    assert f"`pspec import --until '{scores}'`" in pspec("verify", "std/xor", "--against", path).output
    assert pspec("import", path, "--until", scores).exit_code == 0
