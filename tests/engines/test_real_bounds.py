"""Bounds and the domains of single elements hold on every way into the evaluators."""

from fractions import Fraction

import numpy as np
import pytest

import perceptron_spec as ps
from perceptron_spec.engines.inputs import BadRow, Checker


def compiled(inputs, domain):
    """It gives back its inputs."""
    units = {"y": {"weights": {}}}
    names = [name.partition("[")[0] for name in inputs]
    return ps.from_dict({"inputs": inputs, "domain": domain, "units": units, "outputs": names}).compile()


@pytest.mark.parametrize("wrong", [np.nextafter(1, 2), -5e-324, np.nan, 2])
@pytest.mark.parametrize("other", ["real", "binary", [0.5, 1]])
def test_a_batch_is_held_to_the_domain(wrong, other):
    network = compiled(["x", "k"], {"x": "real(0, 1)", "k": other}).network
    assert Checker(network).rows(np.array([[0.25, 1]])).row(0, network.input_domains) == (Fraction(1, 4), 1)
    with pytest.raises(BadRow) as caught:
        Checker(network).rows(np.array([[0, 1], [1, 1], [wrong, 1]]))
    assert caught.value.row == 2


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int64, np.uint64, bool, np.float16, np.float32, object])
def test_every_dtype_is_held_to_the_bounds(dtype):
    run = compiled(["x"], "real(0.5, 1000)")
    assert run(np.array([[1]], dtype)).tolist() == [[1]]
    with pytest.raises(ValueError, match=r"row 1: x is 0, but it takes any real number from 0\.5 up to 1000"):
        run(np.array([[1], [0]], dtype))


@pytest.mark.parametrize("wrong", [2, 1.5, Fraction(10**30 + 1, 10**30), "1.01", -1])
def test_one_row_is_held_to_the_bounds(wrong):
    run = compiled(["x"], "real(0, 1)")
    for call in (lambda: run([wrong]), lambda: run.evaluate(x=wrong), lambda: run.trace(x=wrong)):
        with pytest.raises(ValueError, match="from 0 up to 1"):
            call()


@pytest.mark.parametrize("kind", [float, np.float32])
def test_the_float_of_a_bound_is_that_bound_where_it_lies_outside(kind):
    run = compiled(["x", "k"], {"x": "real(-0.1, 0.1)", "k": "real"})
    assert run.evaluate(x=kind(0.1), k=0.5)["x"] == Fraction(1, 10)
    values = np.array([-0.1, 0.05, 0.1], kind)
    exact = [Fraction(-1, 10), Fraction(float(values[1])), Fraction(1, 10)]
    assert run.evaluate(x=values, k=0.5)["x"].tolist() == exact
    assert run(np.array([[0.1, 0], [-0.1, 0]], kind))[:, 0].tolist() == pytest.approx([0.1, -0.1], rel=1e-9)
    with pytest.raises(ValueError, match=r"up to 0\.1"):
        run.evaluate(x=np.nextafter(kind(0.1), kind(1)), k=0.5)


def test_a_float_inside_the_bounds_keeps_its_value():
    assert compiled(["x"], "real(0, 0.3)").evaluate(x=0.3)["x"] == Fraction(0.3) != Fraction(3, 10)


def test_a_threshold_at_the_bound_is_not_passed_by_its_float():
    spec = ps.loads("inputs: x\ndomain: real(0, 0.1)\nunits: {y: {weights: {x: 1}, threshold: 0.1}}\noutputs: y")
    assert not spec.compile()(np.linspace(0, 0.1, 50)[:, None]).any()


@pytest.mark.parametrize("rows", [1, 3, 5000])
@pytest.mark.parametrize(
    ("domain", "right", "wrong"),
    [
        ({"x[0]": [0]}, [0, 1], [1, 1]),
        ({"x": "bipolar", "x[0]": [1]}, [1, -1], [-1, -1]),
        ({"x[1]": "bipolar"}, [0, -1], [0, 0]),
        ({"x[0]": "real(0, 1)", "x[1]": "real(2, 3)"}, [0.5, 2.5], [2.5, 2.5]),
        ({"x[0]": "real"}, [0.5, 1], [1, 0.5]),
    ],
)
def test_each_element_has_its_own_domain(domain, right, wrong, rows):
    run = compiled(["x[2]"], domain)
    assert run(right).tolist() == right
    assert run(np.array([right] * rows)).tolist() == [right] * rows
    for given in (wrong, np.array([right] * (rows - 1) + [wrong])):
        with pytest.raises(ValueError, match=r"x\[[01]\] is .* but it takes"):
            run(given)
