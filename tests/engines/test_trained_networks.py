"""Dense ReLU networks, in batches and one row at a time, against Fractions."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import perceptron_spec as ps
from perceptron_spec.engines import reference
from perceptron_spec.engines.layered.evaluator import RELATIVE_ERROR
from perceptron_spec.engines.rows import Rows
from tests.networks import ACTIVATIONS, DOMAINS, WEIGHTS, all_rows, outputs_of, random_spec


def dense(sizes, last, domain="real", largest_weight=None, hidden="relu"):
    """With weights of eight decimals, or with integers up to `largest_weight`. Also gives the layers."""
    chance, units, source, layers = np.random.default_rng(sizes), {}, "x", []
    values = chance.normal(size=(99, sizes[0])) * 8
    for level, (before, after) in enumerate(pairwise(sizes), 1):
        shape = before + 1, after
        if largest_weight:
            matrix = chance.integers(-largest_weight, largest_weight + 1, shape)
        else:
            matrix = chance.normal(0, before**-0.5, shape).round(8)
            # Each sum takes both signs.
            matrix[0] = -np.median(values @ matrix[1:], axis=0).round(8)
            values = np.maximum(values @ matrix[1:] + matrix[0], 0)
        activation = last if level == len(sizes) - 1 else hidden
        units[f"h{level}"] = {"from": source, "weights_by_input": matrix[1:], "bias": matrix[0]}
        units[f"h{level}"]["activation"] = activation
        source = f"h{level}"
        layers.append(matrix)
    spec = {"inputs": f"x[{sizes[0]}]", "domain": domain, "units": units, "outputs": {"y": source}}
    return ps.from_dict(spec).compile(), layers


def exact_outputs(net, row):
    return reference.outputs(net.network, [Fraction(value) for value in row.tolist()])


def assert_close(found, wanted):
    for value, exact in zip(found.tolist(), wanted, strict=True):
        if abs(exact) > 2**1024:
            assert math.isinf(value)
        else:
            assert abs(Fraction(value) - exact) <= abs(exact) * Fraction(RELATIVE_ERROR) + Fraction(5e-324)


def near_ties(net, rows):
    """Rows on which the first output's sum closes in on 0 by bisection, until floats can go no closer."""

    def fires(row):
        for layer in net.layers:
            sums = row @ layer.weights + layer.bias
            row = np.maximum(sums, 0)
        return bool(sums[0] > 0)

    on, off = (next(row for row in rows if fires(row) == wanted) for wanted in (True, False))
    found = []
    for _ in range(60):
        found.append(middle := (on + off) / 2)
        on, off = (middle, off) if fires(middle) else (on, middle)
    return np.array(found[12::2])


@pytest.mark.parametrize("last", ["step", "sign", "relu", "identity"])
@pytest.mark.parametrize("sizes", [(50, 37, 3), (4, 18, 18, 18, 18, 18, 18, 2)])
def test_near_ties_and_extreme_magnitudes(sizes, last):
    net, _ = dense(sizes, last)
    noise = np.random.default_rng(0).normal(size=(400, sizes[0])) * 8
    scales = np.array([[1e-320], [1e-40], [1e-9], [0], [1e9], [1e17], [1e39], [1e300]])
    rows = np.vstack([near_ties(net, noise), noise[:32], noise[:8] * scales])
    wanted = [exact_outputs(net, row) for row in rows]
    # Whole tiles, and a batch whose largest input leaves no bound of use.
    for batch in (net(np.tile(rows[:56], (16, 1)))[-56:], net(rows)):
        for found, exact in zip(batch, wanted, strict=False):
            assert_close(found, exact)
    for row, exact in zip(rows, wanted, strict=True):
        for found in (net(row), net(row.tolist()), net(row[None])[0]):
            assert_close(found, exact)
        if last != "step":
            assert net.evaluate(x=row)["y"] == exact


def test_a_running_bound_settles_the_rows_of_a_deep_network():
    net, _ = dense((5, *[40] * 8, 3), "identity")
    rows, out = Rows(np.random.default_rng(0).random((500, 5))), np.empty((3, 500))
    floats = net.batches.layered.double
    assert len(floats.run(rows, out)) > 250
    assert len(floats.run(rows, out, running_bound=True)) < 50


@pytest.mark.parametrize("last", ["step", "identity"])
@pytest.mark.parametrize("hidden", ["relu", "identity"])
@pytest.mark.parametrize("largest_weight", [3, 9, 127, 3000])
@pytest.mark.parametrize(("domain", "dtype"), [("range(256)", np.uint8), ("range(-128, 128)", np.int8)])
def test_integer_layers_leave_float32_before_it_rounds(last, hidden, largest_weight, domain, dtype):
    net, layers = dense((64, 70, 20, 4), last, domain, largest_weight, hidden)
    limits = np.iinfo(dtype)
    rows = np.random.default_rng(0).integers(limits.min, limits.max + 1, (4500, 64), dtype=dtype)
    # The first rows promise small sums, and the last ones give the largest and the least there are.
    rows[:200] //= 64
    rows[-140:] = np.where(np.vstack([layers[0][1:].T > 0, layers[0][1:].T < 0]), limits.max, limits.min)
    values = rows.astype(np.int64)
    for matrix in layers:
        sums = values @ matrix[1:] + matrix[0]
        values = np.maximum(sums, 0) if hidden == "relu" else sums
    wanted = sums > 0 if last == "step" else sums
    for some in (slice(None), slice(200), slice(200, 4296)):
        assert np.array_equal(net(rows[some]), wanted[some])
    assert np.array_equal([net(row) for row in rows[-20:]], wanted[-20:])


@pytest.mark.parametrize("weight", [2**15 - 1, 2**15, 2**31, 2**63, 2**200 - 1, 2**2000])
def test_limbs_carry_and_keep_their_signs(weight):
    weights = [weight, -weight, -weight - 1, 1] * 5
    spec = {"inputs": "x[20]", "domain": "real", "outputs": "y"}
    spec["units"] = {"y": {"from": "x", "weights": weights, "bias": -7, "activation": "identity"}}
    net = ps.from_dict(spec).compile()
    for value in (1, -(2**15), 2**16 - 1, -(2**63), 2**64 - 1, Fraction(1, 3), 2**2000):
        row = [value, -value, value - 1, 0] * 5
        assert net.evaluate(x=row)["y"] == sum(w * x for w, x in zip(weights, row, strict=True)) - 7


@pytest.mark.parametrize("weights", sorted(WEIGHTS.keys() - {"extreme"}))
@given(seed=st.integers(0, 2**32), is_real=st.booleans())
def test_single_rows_of_any_wiring(weights, seed, is_real):
    spec = random_spec(seed, weights, ACTIVATIONS, DOMAINS[:4], inputs=9, units=7)
    net = ps.from_dict(spec | {"domain": "real"} if is_real else spec).compile()
    every = all_rows(spec)
    for row in every[:: len(every) // 12]:
        for found in (net(row), net(np.array(row, dtype=np.float32))):
            assert_close(found, outputs_of(spec, row))
            assert found.dtype == (np.float64 if net.dtype == np.float64 else np.int64)
        assert net(np.array([row])).dtype == net.dtype


@pytest.mark.parametrize(
    ("domain", "good", "bad"),
    [
        ("real", 0.5, [math.nan, math.inf, -math.inf, None, "one"]),
        ("real(0, 0.1)", 0.05, [math.nextafter(0.1, 1), -5e-324, Fraction(1, 10) + Fraction(1, 10**30), math.nan]),
        ("real(0, 2**60)", 1, [2**60 + 1, 10**400]),
        ({"x": "real(0, 9)", "x[9]": "real(1, 2)"}, 1.5, [0.5, 3, math.nan]),
        ("range(256)", 7, [256, -1, 0.5, math.nan]),
        ("bipolar", 1, [0, 2, 0.5]),
    ],
)
def test_a_single_row_is_refused_as_in_a_batch(domain, good, bad):
    net, _ = dense((10, 6, 2), "identity", domain)
    row = [good] * 10
    before = net(row)
    assert net._single_row(row) is not None
    for value in bad:
        wrong = [*row[:9], value]
        for given_as in (list, np.array) if isinstance(value, int | float) else (list,):
            with pytest.raises(ps.InputError, match=r"x\[9\]"):
                net(given_as(wrong))
    for wrong in (row[:9], [*row, good], np.array(row[:1])):
        with pytest.raises(ps.InputError, match="last axis"):
            net(wrong)
    net([*row[:9], 1 if good > 0.1 else 0])
    assert np.array_equal(before, net(row))


def test_threads_and_pickles_share_no_buffer():
    net, _ = dense((60, 200, 200, 3), "identity")
    rows = np.random.default_rng(0).random((2000, 60))
    buffer_size, alone = np.getbufsize(), [net(row) for row in rows]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(net, rows)), alone)
    assert np.allclose(pickle.loads(pickle.dumps(net))(rows), alone, rtol=2 * RELATIVE_ERROR, atol=0)
    assert np.getbufsize() == buffer_size
