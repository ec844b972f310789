"""Every engine against Fractions, on random networks that are rich in ties."""

import math
import random
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import perceptron_spec as ps
from perceptron_spec.engines import reference
from perceptron_spec.engines.accelerators.bit_batch import BitBatch
from perceptron_spec.engines.accelerators.packed import PackedLayered
from perceptron_spec.engines.layered.evaluator import RELATIVE_ERROR, Layered
from perceptron_spec.engines.rows import Rows, RowSpace
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.ports import Domain
from tests.networks import ACTIVATIONS, DOMAINS, THRESHOLDS, WEIGHTS, all_rows, outputs_of, random_spec

seeds = st.integers(0, 2**32)


def network_of(spec):
    return ps.from_dict(spec).definition.network


def assert_floats_match(found, wanted):
    for value, exact in zip(found.ravel().tolist(), (number for row in wanted for number in row), strict=True):
        if abs(exact) > 2**1024:
            assert math.isinf(value)
        else:
            assert abs(Fraction(value) - exact) <= abs(exact) * Fraction(RELATIVE_ERROR) + Fraction(5e-324)


@pytest.mark.parametrize("weights", WEIGHTS)
@given(seed=seeds, activations=st.sampled_from([ACTIVATIONS, THRESHOLDS]))
def test_layers_equal_the_reference(weights, seed, activations):
    spec = random_spec(seed, weights, activations, DOMAINS, inputs=3, units=5 if weights == "extreme" else 8)
    try:
        network, rows = network_of(spec), all_rows(spec)
    except ps.SpecError as failure:
        assert weights == "extreme" and failure.diagnostics[0].code == "limit"
        return
    wanted = [outputs_of(spec, row) for row in rows]
    assert [reference.outputs(network, row) for row in rows] == wanted
    exact = Layered(network, network.output_signals).exact(Rows.of(Scaled.of(rows), network.input_domains))
    assert [exact.row(index) for index in range(len(rows))] == wanted
    assert_floats_match(ps.from_dict(spec).compile()(np.array(rows, dtype=float)), wanted)


@pytest.mark.parametrize("weights", WEIGHTS)
@given(seed=seeds, dtype=st.sampled_from([np.float32, np.float64]), scale=st.sampled_from([1, 1e-30, 1e30]))
def test_real_inputs_count_at_their_exact_value(weights, seed, dtype, scale):
    spec = random_spec(seed, weights, ACTIVATIONS, DOMAINS[:4], inputs=3, units=4)
    noise = np.random.default_rng(seed).normal(size=(12, 3)) * scale
    on_ties = np.array(all_rows(spec), dtype=dtype)
    matrix = np.vstack([on_ties, np.nextafter(on_ties, dtype(9)), noise.astype(dtype)])
    try:
        net = ps.from_dict(spec | {"domain": "real"}).compile()
    except ps.SpecError as failure:
        assert weights == "extreme" and failure.diagnostics[0].code == "limit"
        return
    wanted = [outputs_of(spec, [Fraction(float(value)) for value in row]) for row in matrix]
    assert_floats_match(net(matrix), wanted)
    exact = net.evaluate(**dict(zip(spec["inputs"], matrix.T, strict=True)))
    assert [list(row) for row in zip(*(exact[name].tolist() for name in spec["outputs"]), strict=True)] == wanted


@pytest.mark.parametrize(
    ("weight", "in_float32", "in_float64"), [(2**20, False, False), (2**24, True, False), (2**53, True, True)]
)
def test_each_dtype_is_exact_up_to_its_mantissa_and_no_further(weight, in_float32, in_float64):
    spec = ps.loads(
        f"{{inputs: [a, b], units: {{y: {{weights: {{a: {weight}, b: 1}}, bias: -{weight}}}}}, outputs: y}}"
    )
    layered = Layered(spec.definition.network, spec.definition.network.output_signals)
    assert (layered._single.rounds, layered.double.rounds) == (in_float32, in_float64)
    assert spec.compile()([[0, 0], [0, 1], [1, 0], [1, 1]]).ravel().tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("rows", [0, 1, 127, 1025, 70_001])
@pytest.mark.parametrize("sizes", [(24, 64, 32, 1), (300, 150, 7)])
def test_chunks_tiles_and_threads_lose_no_row(rows, sizes):
    chance = np.random.default_rng(rows)
    values = inputs = chance.integers(0, 2, (rows // (sizes[0] // 24), sizes[0]))
    units, source = {}, "x"
    for level, shape in enumerate(pairwise(sizes)):
        matrix, bias = chance.integers(-3, 4, shape), chance.integers(-2, 3, shape[1])
        units[f"h{level}"] = {"from": source, "weights_by_input": matrix, "bias": bias}
        values, source = (values.astype(float) @ matrix + bias > 0).astype(int), f"h{level}"
    net = ps.from_dict({"inputs": f"x[{sizes[0]}]", "units": units, "outputs": source}).compile()
    assert np.array_equal(net(inputs), values)


def test_a_wide_level_of_small_gates_stays_sparse_and_right():
    net = ps.loads("""
        inputs: x[600]
        units:
          y[i]:
            for: i in range(597)
            from: x[i:i + 1 + i % 4]
            weights: 1
            threshold: i % 2
        outputs: y
    """).compile()
    assert all(stage.is_sparse for stage in net.batches.layered.schedule.stages)
    inputs = np.random.default_rng(0).integers(0, 2, (50, 600))
    assert net(inputs).tolist() == [[sum(row[i : i + 1 + i % 4]) > i % 2 for i in range(597)] for row in inputs]


@given(seed=seeds, weights=st.sampled_from(["small", "decimal", "past_int64"]), rows=st.sampled_from([5, 4096, 9000]))
def test_bit_parallel_batches_equal_fractions(seed, weights, rows):
    spec = random_spec(seed, weights, ACTIVATIONS, DOMAINS[:2], inputs=5, units=7)
    for name in spec["outputs"]:
        spec["units"][name]["activation"] = random.Random(f"{seed}{name}").choice(THRESHOLDS)
    every = all_rows(spec)
    chosen = np.random.default_rng(seed).integers(0, len(every), rows)
    inputs, out = np.array(every)[chosen], np.empty((rows, 3), dtype=np.int8)
    BitBatch(network_of(spec)).run(lambda block: inputs[block] == 1, out)
    assert np.array_equal(out, np.array([outputs_of(spec, row) for row in every])[chosen])


def test_a_large_batch_of_gates_goes_bit_parallel_and_is_still_checked():
    net = ps.load("std/ripple_adder", params={"n": 24}).compile()
    inputs = np.random.default_rng(0).integers(0, 2, (600_001, 49), dtype=np.int8)
    total = inputs[:, :24] @ 2 ** np.arange(24) + inputs[:, 24:48] @ 2 ** np.arange(24) + inputs[:, 48]
    assert np.array_equal(net(inputs) @ 2 ** np.arange(25), total)
    assert net.batches._bits_for(len(inputs))
    inputs[-1, 25] = 2
    with pytest.raises(ValueError, match=r"b\[1\] is 2"):
        net(inputs)


@pytest.mark.parametrize("block_rows", [1, 4, 7, 1000])
def test_a_row_space_gives_every_row_once_in_order(block_rows):
    spec = {"domain": dict(enumerate(DOMAINS))}
    domains = [Domain.of(values) for values in DOMAINS]
    space = RowSpace(domains, block_rows)
    blocks = [space.block(number).scaled(domains) for number in range(space.block_count)]
    assert [block.row(index) for block in blocks for index in range(len(block.numerators))] == all_rows(spec)


@given(seed=seeds, weights=st.sampled_from(["small", "decimal", "fraction", "past_int64", "trained"]))
def test_to_yaml_then_loads_is_the_same_network(seed, weights):
    spec = ps.from_dict(random_spec(seed, weights, ACTIVATIONS, DOMAINS))
    before, after = spec.definition.network, ps.loads(spec.to_yaml()).definition.network
    assert (before.inputs, before.outputs, before.output_signals) == (after.inputs, after.outputs, after.output_signals)
    assert [(before.name(s), before.unit(s)) for s in before.unit_signals] == [
        (after.name(s), after.unit(s)) for s in after.unit_signals
    ]


@given(seed=seeds, weights=st.sampled_from(sorted(WEIGHTS.keys() - {"extreme"})), domain=st.sampled_from(DOMAINS[:2]))
def test_single_rows_equal_fractions(seed, weights, domain):
    spec = random_spec(seed, weights, THRESHOLDS, [domain], inputs=11, units=30, fan_in=11)
    spec["outputs"] += ["x3", "u0"]
    net, chance = ps.from_dict(spec).compile(), random.Random(seed)
    for _ in range(30):
        row = chance.choices(domain, k=11)
        assert net._single_row(row).tolist() == outputs_of(spec, row)
        assert net(np.array(row, dtype=float)).tolist() == outputs_of(spec, row)
    for bad in (2, 256, -2, 0.5, None):
        with pytest.raises(ValueError, match="x10 is"):
            net([*row[:-1], bad])


def through_floats(spec, inputs):
    """Small integers, so that float64 is exact."""
    values = dict(zip(spec["inputs"], inputs.T.astype(float), strict=True))
    for name, unit in spec["units"].items():
        total = float(unit["bias"]) + sum(weight * values[source] for source, weight in unit["weights"].items())
        by_activation = {"step": total > 0, "step_ge": total >= 0, "sign": 2 * (total >= 0) - 1, "relu": total.clip(0)}
        values[name] = by_activation.get(unit["activation"], total).astype(float)
    return np.array([values[name] for name in spec["outputs"]])


@given(seed=seeds, bits=st.integers(1, 15), rows=st.sampled_from([4096, 5001, 40_000]))
def test_rows_packed_into_one_float_never_leak_into_each_other(seed, bits, rows):
    spec = random_spec(seed, "small", THRESHOLDS, DOMAINS[: 1 + seed % 2], inputs=6, units=12)
    # These fill a field from its lowest value to its highest, with weights of one sign, and the next unit reads them.
    spec["domain"] |= {"x0": [0, 1], "x1": [0, 1]}
    spec["units"]["up"] = {"weights": {"x0": 2**bits - 2, "x1": 1}, "bias": 1 - 2 ** (bits - 1), "activation": "step"}
    spec["units"]["down"] = {"weights": {"up": 2 - 2**bits, "x1": -1}, "bias": 2 ** (bits - 1), "activation": "step"}
    spec["outputs"] += ["up", "down", "x2"]
    inputs = np.random.default_rng(seed).choice(np.array(all_rows(spec)), rows)
    network = network_of(spec)
    layered = PackedLayered(network, network.output_signals)
    assert layered._packed
    assert np.array_equal(layered.carried(Rows(inputs)), through_floats(spec, inputs))


@pytest.mark.parametrize("values", [[0, 1], [-1, 0, 2]])
def test_enumerated_rows_give_what_floats_do(values):
    chance, names = np.random.default_rng(0), [f"x{index}" for index in range(9)]

    def unit(sources):
        weights = dict(zip(sources, chance.integers(-9, 10, len(sources)).tolist(), strict=True))
        return {"weights": weights, "bias": 1, "activation": "relu"}

    hidden = {f"h{index}": unit(names) for index in range(5)}
    spec = {"inputs": names, "domain": values, "units": hidden | {"y": unit(list(hidden))}, "outputs": ["y"]}
    network = network_of(spec)
    space, layered = RowSpace(network.input_domains, 2000), Layered(network, network.output_signals)
    for rows in map(space.block, range(space.block_count)):
        assert np.array_equal(layered.carried(rows), through_floats(spec, rows.values))
