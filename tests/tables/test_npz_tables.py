"""Tables saved with numpy.savez."""

from fractions import Fraction

import numpy as np
import pytest

import perceptron_spec as ps
from perceptron_spec.base.diagnostics import SpecError
from perceptron_spec.model.interval import Interval
from perceptron_spec.model.ports import REAL, Domain, Port
from perceptron_spec.tables.read import TableOptions, table_from_bytes

TENTHS = Domain(range(11), 10)
SPEC = """
inputs: x[1][2][2]
domain: real
units:
  y: {from: x, weights: [1, 1, 1, 1], bias: -2}
outputs: y
labels: {y: {0: dark, 1: light}}
"""
IMAGES = np.random.default_rng(0).random((40, 2, 2), np.float32)
LIGHT = (IMAGES.astype(float).sum(axis=(1, 2)) > 2).astype(int)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(domain, shape=(2,), **arrays):
    np.savez("t.npz", **arrays)
    with open("t.npz", "rb") as stream:
        ports = [Port.declared("x", shape, domain)], [Port.declared("y")]
        return table_from_bytes(stream.read(), "t.npz", *ports, TableOptions())


def spec(claims=""):
    with open("s.yaml", "w") as stream:
        stream.write(SPEC + claims)
    return ps.load("s.yaml")


@pytest.mark.parametrize(
    ("domain", "meant"),
    [
        (REAL, [0, Fraction(13421773, 2**27)]),
        (TENTHS, [0, Fraction(1, 10)]),
        (Domain.real(Interval(0, Fraction(1, 10))), [0, Fraction(1, 10)]),
    ],
)
def test_a_float_is_exact_or_the_member_that_it_rounds_from(domain, meant):
    assert read(domain, x=np.float32([[0, 0.1]]), y=[1]).inputs.row(0) == meant


@pytest.mark.parametrize(
    ("arrays", "code", "words"),
    [
        ({"x": [[0, 0], [0, np.nan]], "y": [0, 1]}, "bad-cell", "x[1, 1], in row 2"),
        ({"x": [[0, 0], [0.15, 0]], "y": [0, 1]}, "outside-domain", "x[1, 0], in row 2: 0.15"),
        ({"x": [[0, 2]], "y": [0]}, "outside-domain", "x[0, 1]"),
        ({"x": [[0, 0]], "y": ["cat"]}, "bad-cell", "y[0]"),
        ({"x": [[0, 0]], "y": [0, 1]}, "row-length", "'y' has 2 rows, but 'x' has 1"),
        ({"x": [[0, 0, 0]], "y": [0]}, "column-count", "(1, 3)"),
        ({"x": [[0, 0]], "z": [0]}, "unknown-column", "its arrays are 'x'"),
        ({"y": [0]}, "missing-column", "its arrays are 'y'"),
        ({"x": [[0, 0]], "y": np.array([0], object)}, "bad-array", "never loaded"),
        ({"x": np.zeros((0, 2)), "y": []}, "empty-table", "(0, 2)"),
        ({"x": [[0, 0], [0, 0]], "y": [0, 1]}, "conflicting-rows", "rows 1 and 2 disagree"),
    ],
)
def test_errors_name_the_array(arrays, code, words):
    with pytest.raises(SpecError) as caught:
        read(TENTHS, **arrays)
    assert caught.value.diagnostics[0].code == code
    assert words in caught.value.diagnostics[0].message


def test_channels_last_does_not_pass_for_channels_first():
    with pytest.raises(SpecError, match="transpose"):
        read(REAL, (3, 2, 2), x=np.zeros((1, 2, 2, 3)), y=[0])


def test_a_spec_maps_arrays_reads_names_and_keeps_the_table_when_written():
    np.savez_compressed("t.npz", images=IMAGES, y=np.array(["dark", "light"])[LIGHT], ids=np.array([None]))
    loaded = spec("truth_table: {file: t.npz, columns: {x: images}, ignore: [ids]}\nunlisted_rows: skip")
    with open("again.yaml", "w") as stream:
        stream.write(loaded.to_yaml())
    for result in (loaded.verify(), ps.load("again.yaml").verify()):
        assert (result.status, result.rows_checked) == ("verified", 40)


def test_a_reference_needs_its_outputs_named_and_a_failure_names_its_row():
    np.savez("t.npz", X=IMAGES, y=LIGHT ^ (np.arange(40) == 6))
    assert "--outputs y" in str(spec().verify(against="t.npz"))
    result = spec().verify(against="t.npz", outputs="y")
    assert (result.status, result.rows_wrong) == ("refuted", 1)
    assert "claim: row 7 " in str(result)


def test_robust_names_a_row_and_no_line():
    np.savez("t.npz", x=[[0, 0, 0, 0], [0.5, 0.5, 0.5, 0.25]], y=[0, 0])
    assert "  row 2, with " in str(spec("truth_table: {file: t.npz}\nrobust: {radius: 0.25}").verify())
