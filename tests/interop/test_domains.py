"""Every export, and every spec that pspec writes, keeps bounds and the domains of single elements."""

import runpy
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import perceptron_spec as ps
from tests.command import pspec

BOUNDED = {"x[0]": "real(-1, 0.1)", "x[1]": "real(1/3, 2)", "k": "bipolar"}
FINITE = {"x": "range(0, 4)", "x[1]": [0, 2], "k": "bipolar"}


def spec_with(domain, **keys):
    units = {"y": {"from": "x, k", "weights": [10, 3, 1], "threshold": 3}}
    return ps.from_dict({"inputs": "x[2], k", "domain": domain, "units": units, "outputs": "y"} | keys)


def domains(spec):
    return spec.definition.network.input_domains


def module(spec, folder, flags=()):
    assert pspec("export", saved(spec, folder), "-o", folder / "m.py", *flags).exit_code == 0
    return runpy.run_path(str(folder / "m.py"))["run"]


def saved(spec, folder):
    (folder / "s.yaml").write_text(spec.to_yaml())
    return folder / "s.yaml"


@pytest.mark.parametrize("flags", [[], ["--inexact"]])
def test_the_numpy_module_checks_bounds(flags, tmp_path):
    run = module(spec_with(BOUNDED), tmp_path, flags=flags)
    assert run([[-1, 2, 1], [0.1, 1, 1], [0, 1 / 3, -1]]).tolist() == [[0], [1], [0]]
    assert run(np.array([0.1, 1, 1], np.float32)).tolist() == [1]
    for row, name in [([1, 1, 1], "0"), ([np.nextafter(0.1, 1), 1, 1], "0"), ([0, 0, 1], "1")]:
        with pytest.raises(ValueError, match=rf"x\[{name}\] cannot be"):
            run(row)


def test_the_numpy_module_takes_the_float_of_a_bound_as_the_bound(tmp_path):
    run = module(spec_with(BOUNDED), tmp_path)
    assert run([[0.1, Fraction(1, 3), 1], [0.1, 0.34, 1]]).tolist() == [[0], [1]]


def test_the_numpy_module_checks_each_element(tmp_path):
    run = module(spec_with(FINITE), tmp_path)
    for a, b, k in product(range(4), range(4), (-1, 1)):
        if b in (0, 2):
            assert run([a, b, k]).tolist() == [int(10 * a + 3 * b + k > 3)]
        else:
            with pytest.raises(ValueError, match=r"x\[1\] cannot be"):
                run([a, b, k])


def test_a_circuit_has_a_value_on_every_pattern_of_its_wires(tmp_path):
    units = {"y": {"from": "x", "weights": [1, 5], "activation": "identity"}}
    ps.from_dict({"inputs": "x[2]", "domain": {"x[1]": [0]}, "units": units, "outputs": "y"}).export(
        tmp_path / "c.blif"
    )
    circuit = ps.load(tmp_path / "c.blif").compile()
    assert [circuit.evaluate(x=word)["y"] for word in range(4)] == [0, 1, 5, 6]


@pytest.mark.parametrize("suffix", ["v", "blif"])
def test_no_wires_carry_a_bounded_element(suffix, tmp_path):
    with pytest.raises(ps.SpecError, match="real-inputs"):
        spec_with({"x[1]": "real(0, 1)"}).export(tmp_path / f"c.{suffix}")


@pytest.mark.parametrize("domain", [BOUNDED, FINITE, "real(0, 1)", {"x[0]": "real", "x[1]": [0.1, 0.5]}])
def test_onnx_keeps_the_domains(domain, tmp_path):
    pytest.importorskip("onnx")
    spec, model, back = spec_with(domain), tmp_path / "m.onnx", tmp_path / "back.yaml"
    assert pspec("export", saved(spec, tmp_path), "-o", model, "--inexact").exit_code == 0
    assert pspec("import", model, "--domain", "exported", "-o", back).exit_code == 0
    assert domains(ps.load(model)) == domains(ps.load(back)) == domains(spec)


def test_import_takes_bounds_for_an_element(tmp_path):
    pytest.importorskip("onnx")
    spec_with("binary").export(tmp_path / "m.onnx")
    written = pspec("import", tmp_path / "m.onnx", "--domain", "{'x[1]': 'real(0, 1)'}").stdout
    assert domains(ps.loads(written)) == domains(spec_with({"x": "real", "x[1]": "real(0, 1)", "k": "real"}))


@pytest.mark.parametrize("options", [[], ["--outputs", "y"], ["--single"]])
@pytest.mark.parametrize(
    ("domain", "claims"),
    [
        ({"x": "range(0, 4)", "x[ 1 ]": [0, 2]}, {"expect": {"y": "x[0] + x[1] > 2"}}),
        (BOUNDED, {"truth_table": "x[0] x[1] k y\n0 1 1 1\n-1 2 1 0\n"}),
    ],
)
def test_synth_keeps_the_domains(domain, claims, options, tmp_path):
    spec = spec_with(domain, **claims)
    built = ps.loads(pspec("synth", saved(spec, tmp_path), *options).stdout)
    assert domains(built) == domains(spec)
    assert built.verify().ok


@pytest.mark.parametrize(
    ("domain", "table"), [(BOUNDED, "0 1 1 1\n-1 2 1 0\n"), (FINITE, "0 0 1 1\n3 2 1 0\n")], ids=["bounded", "finite"]
)
def test_train_keeps_the_domains(domain, table):
    units = {"y": {"from": "x, k", "weights": "learn"}}
    spec = spec_with(domain, units=units, truth_table=f"x[0] x[1] k y\n{table}", unlisted_rows="skip")
    assert domains(ps.loads(ps.train(spec).to_yaml())) == domains(spec)


def test_table_lists_each_element_over_its_own_domain(tmp_path):
    lines = pspec("table", saved(spec_with(FINITE), tmp_path), "--format", "csv").stdout.splitlines()
    assert lines[1:] == [f"{a},{b},{k},{int(10 * a + 3 * b + k > 3)}" for a, b, k in product(range(4), (0, 2), (-1, 1))]
    assert "real-inputs" in pspec("table", saved(spec_with(BOUNDED), tmp_path)).stderr


def test_run_refuses_a_value_outside(tmp_path):
    path = saved(spec_with(BOUNDED), tmp_path)
    assert pspec("run", path, "x=[0.1,1/3]", "k=true").stdout == "y=0\n"
    assert "x[1] is 0, but it takes any real number from 1/3 up to 2" in pspec("run", path, "x=[0,0]", "k=1").stderr
    assert (
        "<stdin>:3:1: error[outside" in pspec("run", path, "--input", "-", input="x[0],x[1],k\n0,1,1\n1,1,1\n").stderr
    )
