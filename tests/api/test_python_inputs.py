"""The forms in which Python callers give inputs."""

import random
import runpy
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import perceptron_spec as ps
from perceptron_spec.engines.inputs import Checker


def summing(domain, inputs="x, k"):
    unit = f"{{from: '{inputs.partition('[')[0]}', weights: 1, activation: identity}}"
    return ps.loads(f"{{inputs: '{inputs}', domain: {domain}, units: {{y: {unit}}}, outputs: y}}")


def test_series_in_a_list_are_matched_by_name():
    net = ps.loads("{inputs: [p, q], units: {y: {weights: {p: 1, q: -1}}}, outputs: y}").compile()
    off, on = pd.Series({"q": 1, "p": 0}), pd.Series({"note": "a", "q": 0, "p": 1})
    assert net([off, on]).tolist() == [[0], [1]]
    assert net(([1, 0], off)).tolist() == [[1], [0]]
    assert net([[off, on], [on, on]]).tolist() == [[[0], [1]], [[1], [1]]]
    assert net([pd.DataFrame([off, on, on])] * 2).tolist() == [[[0], [1], [1]]] * 2
    with pytest.raises(ValueError, match="no column for q"):
        net([pd.Series({"p": 1, "r": 0})])


def test_a_column_is_never_taken_for_the_elements_of_a_bus():
    with pytest.raises(ValueError, match=r"no column for x\[0\]"):
        summing("real", "x[2]").compile()(pd.DataFrame({"x": [1, 2]}))


def test_the_ways_of_giving_a_grid_agree():
    unit = "{from: p, weights: [1, 1, 1, -1, 1, -1, -1, 1, -1], threshold: 4.5}"
    net = ps.loads(f"{{inputs: 'p[3][3]', units: {{y: {unit}}}, outputs: y}}").compile()
    letter = np.array([[1, 1, 1], [0, 1, 0], [0, 1, 0]])
    for given in (letter, letter.tolist(), letter.ravel().tolist(), letter.ravel() > 0, str(letter.tolist())):
        assert net.evaluate(p=given) == {"y": 1}
    assert net.evaluate(p=np.array([letter, letter.T]))["y"].tolist() == [1, 0]
    with pytest.raises(ValueError, match="reshape"):
        net.evaluate(p=letter.ravel())
    with pytest.raises(ValueError, match="is 255"):
        net.evaluate(p=255 * letter)


@pytest.mark.parametrize("name", ["weights", "bias", "exact_weights", "exact_bias"])
def test_a_layer_cannot_be_written_to(name):
    with pytest.raises(ValueError, match="read-only"):
        getattr(ps.load("std/and").compile().layers[0], name)[0] = 5


def test_a_picture_takes_a_row():
    def texts(inputs):
        return [text.get_text() for text in ps.load("std/xor").plot(inputs=inputs).axes[0].texts]

    assert texts([1, 0]) == texts(np.array([1, 0])) == texts({"x2": "no", "x1": 1}) != texts([0, 1])
    with pytest.raises(ValueError, match="one row"):
        texts([[1, 0], [0, 1]])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_narrow_float_is_the_member_that_it_rounds_from(dtype):
    net, x = summing("{x: [0.1, 0.2]}").compile(), dtype(0.2)
    frame = pd.DataFrame({"x": np.array([x]), "k": [1]})
    for given in (np.array([x, 1], dtype), np.array([[x, 1]], dtype), [x, 1], [[x, 1]], frame):
        assert net(given).ravel().tolist() == [pytest.approx(1.2, abs=1e-12)]
    assert net.evaluate(x=x, k=1) == {"y": Fraction(6, 5)}
    with pytest.raises(ValueError, match="x is"):
        net([float(np.float32(0.2)), 1])


@pytest.fixture
def exact_rows(monkeypatch):
    """The rows that were read value by value."""
    rows, read = [], Checker._exact_row
    monkeypatch.setattr(Checker, "_exact_row", lambda self, matrix, row: rows.append(row) or read(self, matrix, row))
    return rows


@pytest.mark.parametrize("domain", ["real", "binary", "[0, 1, 5]", "[0.5, 1]", "{x: real, k: [0.5, 1]}"])
@pytest.mark.parametrize("wrong", [np.nan, np.inf])
def test_a_refusal_names_the_row_and_reads_no_other(exact_rows, domain, wrong):
    net, rows = summing(domain).compile(), np.ones((300_000, 2))
    assert net(rows).sum() == 600_000 and not exact_rows
    rows[[250_001, 290_000], 1] = wrong
    with pytest.raises(ValueError, match=f"^row 250001: k is {wrong}"):
        net(rows)
    with pytest.raises(ValueError, match=r"^row 250, 1: k is"):
        net.evaluate(x=1, k=rows[:, 1].reshape(300, -1))
    assert len(exact_rows) < 10


def test_real_inputs_beside_fractions_stay_exact():
    rng, net = random.Random(0), summing("{x: real, k: [0.1, 1/3, 2]}").compile()
    rows = [(rng.gauss(0, 1), rng.choice([Fraction(1, 10), Fraction(1, 3), 2])) for _ in range(300)]
    x, k = np.array(rows, dtype=float).T
    assert net.evaluate(x=x, k=k)["y"].tolist() == [Fraction(x) + k for x, k in rows]
    assert net.evaluate(x=np.array([2**60 + 1]), k=2)["y"].tolist() == [2**60 + 3]


def test_an_exported_module_takes_exactly_the_values_of_the_domain(tmp_path):
    domain = "{x: [1, 9007199254740993], k: [0.1, 0.2]}"
    spec = f"{{inputs: [x, k], domain: {domain}, units: {{y: {{weights: {{k: 1}}, threshold: 0.15}}}}, outputs: y}}"
    ps.loads(spec).export(tmp_path / "mixed.py")
    run = runpy.run_path(str(tmp_path / "mixed.py"))["run"]
    assert run([[2**53 + 1, 0.2], [1, 0.1]]).tolist() == run(np.float32([[1, 0.2], [1, 0.1]])).tolist() == [[1], [0]]
    with pytest.raises(ValueError, match="x cannot be"):
        run([2**53, 0.1])
    ps.loads(spec.replace("0.1, 0.2", "0, 1")).export(tmp_path / "whole.py")
    assert runpy.run_path(str(tmp_path / "whole.py"))["run"](np.array([2**53 + 1, 1])).tolist() == [1]
