"""The Python interface."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import perceptron_spec as ps

XOR_ROWS, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [[0], [1], [1], [0]]


@pytest.fixture(scope="module")
def xor():
    return ps.load("std/xor").compile()


@pytest.fixture(scope="module")
def adder():
    return ps.load("std/ripple_adder").compile()


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, ">i4", np.int64, np.float16, np.float32, object])
@pytest.mark.parametrize("copies", [1, 5000])
def test_any_numeric_dtype_and_leading_shape(xor, dtype, copies):
    outputs = xor(np.array([XOR_ROWS] * copies, dtype=dtype))
    assert outputs.dtype.kind == "i" and outputs.tolist() == [XOR] * copies


def test_one_row_gives_a_fresh_array_each_time(xor):
    for _ in range(50):
        for row, wanted in zip(XOR_ROWS, XOR, strict=True):
            for given in (row, tuple(row), np.array(row), [float(bit) for bit in row]):
                outputs = xor(given)
                assert repr(outputs) == f"array({wanted})"
                outputs[0] = 7


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ([1, 2], "x2 is 2"),
        ([-1, 0], "x1 is -1"),
        ([0.5, 0], "x1 is 0.5"),
        ([[0, 0], [0, float("nan")]], "x2 is nan"),
        ([0, None], "x2 is None"),
        ([0, 2**70], "x2 is"),
        ([0, "one"], "'one' for x2"),
        ([0, 1j], "x"),
        (np.array([[256, 0]] * 9000), "x1 is 256"),
        (np.ma.array([1, 0], mask=[False, True]), "x2 is nan"),
        ([1, 0, 1], "x1, x2"),
        (1, "x1, x2"),
        ([[1, 0], [1]], "x1, x2"),
        ({"x1": 1, "x2": 0}, "x1, x2"),
        (pd.DataFrame({"x1": [0]}), "no column for x2"),
        (pd.DataFrame({"x1": [0], "x2": pd.array([None], dtype="Int64")}), "x2 is"),
    ],
)
def test_a_bad_input_is_a_value_error_that_names_it(xor, inputs, words):
    with pytest.raises(ValueError, match=words):
        xor(inputs)


def test_a_data_frame_is_matched_by_name(adder):
    frame = pd.DataFrame(
        {"note": ["p", "q"], "cin": [True, False], "b": [100, 3]} | {f"a[{i}]": [1, 0] for i in range(8)}
    )
    assert (adder(frame) @ 2 ** np.arange(9)).tolist() == [356, 3]
    assert adder(frame.iloc[0]) @ 2 ** np.arange(9) == 356


def test_evaluate_takes_numbers_bits_and_arrays(adder):
    assert adder.evaluate(a=200, b=100, cin=0) == {"sum": 44, "cout": 1}
    assert adder.evaluate(a=-1, b=[1, 1, 0, 0, 0, 0, 0, 0], cin=False) == {"sum": 2, "cout": 1}
    assert adder.evaluate(a="00000101", b="101", cin="y") == {"sum": 107, "cout": 0}
    a, b = np.arange(256, dtype=np.uint8)[:, None], np.arange(256)
    outputs = adder.evaluate(a=a, b=b, cin=1)
    assert np.array_equal(outputs["sum"] + 256 * outputs["cout"], a + b + 1)


@pytest.mark.parametrize("bits", [62, 63, 64, 100])
def test_evaluate_is_exact_past_64_bits(bits):
    net, top = ps.load("std/ripple_adder", params={"n": bits}).compile(), 2**bits - 1
    assert net.evaluate(a=top, b=top, cin=1) == {"sum": top, "cout": 1}
    assert net.evaluate(a=[top - 5, 1], b=5, cin=0)["sum"].tolist() == [top, 6]


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"a": 256, "b": 0, "cin": 0}, "a is 256"),
        ({"a": -129, "b": 0, "cin": 0}, "a is -129"),
        ({"a": "0101", "b": 0, "cin": 0}, "no leading zero"),
        ({"a": 1.5, "b": 0, "cin": 0}, "a is 1.5"),
        ({"a": 1, "b": 0}, "no value is given for cin"),
        ({"a": 1, "b": 0, "cin": 0, "cn": 0}, "did you mean 'cin'"),
        ({"a": [1, 2], "b": [1, 2, 3], "cin": 0}, "broadcast"),
    ],
)
def test_evaluate_names_a_bad_input(adder, inputs, words):
    with pytest.raises(ValueError, match=words):
        adder.evaluate(**inputs)


def test_a_real_input_takes_a_float_at_its_binary_value():
    net = ps.loads("{inputs: t, domain: real, units: {y: {weights: {t: 1}, threshold: 0.1}}, outputs: y}").compile()
    assert [net.evaluate(t=t)["y"] for t in (0.1, "0.1", Fraction(1, 10), Decimal("0.1"))] == [1, 0, 0, 0]
    with pytest.raises(ValueError, match="t is inf"):
        net([float("inf")])


def test_a_large_integer_beside_a_float_is_not_rounded():
    net = ps.loads(
        "{inputs: [p, q], domain: real, units: {y: {weights: {p: 1, q: 1}, threshold: 2**60 + 1}}, outputs: y}"
    ).compile()
    assert net([2**60 + 1, 0.5]).tolist() == [1]
    assert net.evaluate(p=np.array([2**60 + 1]), q=0.5)["y"].tolist() == [1]


def test_a_float_in_a_dict_is_its_shortest_decimal():
    unit = {"from": ["a", "b"], "weights": np.float32([0.1, 0.2]), "bias": -0.3, "activation": "identity"}
    assert ps.from_dict({"inputs": ["a", "b"], "units": {"y": unit}, "outputs": ["y"]}).compile().evaluate(
        a=1, b=1
    ) == {"y": 0}


def test_layers_replay_the_network():
    net = ps.load("std/xor_relu").compile()
    hidden, last = net.layers
    assert (hidden.sources, hidden.activation, last.sources) == (["x1", "x2"], "relu", hidden.names)
    assert hidden.weights.tolist() == [[0.7, -0.8], [-0.4, 0.7]] and hidden.bias.tolist() == [-0.2, -0.3]
    values = np.maximum(np.array(XOR_ROWS) @ hidden.exact_weights + hidden.exact_bias, 0)
    assert (values @ last.exact_weights + last.exact_bias > 0).tolist() == XOR


def test_a_trace_holds_fractions(xor):
    trace = xor.trace(x1=1, x2=1)
    assert {name: (step.sum, step.value) for name, step in trace.items()} == {
        "nand": (Fraction(-3, 10), 0),
        "or": (Fraction(4, 5), 1),
        "y": (Fraction(-1, 5), 0),
    }
    assert trace.outputs == {"y": 0}


def test_a_refuted_result_is_false():
    result = ps.loads(ps.load("std/xor").to_yaml().replace("bias: -0.7", "bias: -0.4")).verify()
    assert not result and not result.ok and result.rows_wrong == 2
    assert [(each.inputs, each.expected, each.actual) for each in result.counterexamples] == [
        ({"x1": 0, "x2": 0}, {"y": 0}, {"y": 1}),
        ({"x1": 1, "x2": 1}, {"y": 0}, {"y": 1}),
    ]


def test_everything_can_be_pickled(adder):
    spec = pickle.loads(pickle.dumps(ps.load("std/alu")))
    assert pickle.loads(pickle.dumps(spec.verify())).ok
    assert pickle.loads(pickle.dumps(adder)).evaluate(a=1, b=2, cin=1) == {"sum": 4, "cout": 0}
    with pytest.raises(ps.SpecError) as failure:
        ps.loads("inputs: a")
    assert pickle.loads(pickle.dumps(failure.value)).diagnostics == failure.value.diagnostics


def added(inputs):
    total = inputs[:, :8] @ 2 ** np.arange(8) + inputs[:, 8:16] @ 2 ** np.arange(8) + inputs[:, 16]
    return total[:, None] >> np.arange(9) & 1


def test_threads_can_share_a_network():
    net = ps.load("std/ripple_adder").compile()
    batches = [np.random.default_rng(seed).integers(0, 2, (1 + seed * 7001, 17)) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        assert all(map(np.array_equal, pool.map(net, batches), map(added, batches)))


def test_a_network_maps_over_a_dask_array_on_a_local_cluster(adder):
    import dask.array as da
    from distributed import Client, LocalCluster

    inputs = np.random.default_rng(0).integers(0, 2, (40_000, 17), dtype=np.int8)
    local = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with local, Client(local):
        rows = da.from_array(inputs, chunks=(10_000, -1))
        outputs = rows.map_blocks(adder, chunks=(rows.chunks[0], len(adder.outputs)), dtype=adder.dtype).compute()
    assert np.array_equal(outputs, added(inputs))
