"""One row, batches and enumeration, beside onnxruntime."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import perceptron_spec as ps
from benchmarks import runtime
from benchmarks.measure import Comparison, measured
from benchmarks.networks import bits, dense, library, plain_numpy

ROWS = 1_000_000
SAME_IN_FLOAT32 = 0.999
"""The peer rounds, so on decimal weights it gets a few ties wrong."""


def one_row():
    cases = {
        "xor": ps.load("std/xor"),
        "xor_relu": ps.load("std/xor_relu"),
        "8-bit adder": library("ripple_adder", 8),
        "32-bit adder": library("ripple_adder", 32),
        "8-bit ALU": library("alu", 8),
        "24-64-32-1 step": ps.from_dict(dense((24, 64, 32, 1))[0]),
        "20-bit shifter": library("barrel_shifter", 20),
        "16-24-8-2 step": ps.from_dict(dense((16, 24, 8, 2))[0]),
    }
    return _rows_one_by_one(cases)


def one_relu_row():
    """Too many rows to remember, and sums that cannot be packed: the general path, at its least efficient."""
    return _rows_one_by_one({"24-64-32-1 ReLU": ps.from_dict(dense((24, 64, 32, 1), "relu")[0])})


def _rows_one_by_one(cases):
    for case, spec in cases.items():
        net = spec.compile()
        matrix = bits(2000, len(net.inputs))
        lists, arrays = matrix.astype(int).tolist(), [{"x": row[None]} for row in matrix]
        ours = measured(lambda net=net, lists=lists: [net(row) for row in lists])
        peers = []
        for clipped in (False, True):
            session, order = runtime.session_of(net, 1, clipped)
            peers.append(measured(lambda run=session.run, arrays=arrays: [run(None, row) for row in arrays]))
        peer = min(peers, key=lambda run: run.seconds)
        assert np.array_equal(ours.result, np.array(peer.result)[:, 0, 0, order])
        yield Comparison(case, *(side._replace(seconds=side.seconds / len(lists)) for side in (ours, peer)))


def _batch(case, spec, inputs, least_agreement=1.0):
    """Both sides are given the same float32 array."""
    net = spec.compile()
    ours = measured(lambda: net(inputs))
    peer = runtime.best_run(net, inputs)
    assert np.isclose(ours.result, peer.result, rtol=1e-3, atol=1e-4).all(axis=1).mean() >= least_agreement
    return Comparison(case, ours, peer, f"{len(inputs) / ours.seconds / 1e6:.1f} M rows/s")


def gate_batches():
    for name, size in [
        ("ripple_adder", 32),
        ("multiplier", 8),
        ("alu", 16),
        ("nand_adder", 12),
        ("barrel_shifter", 20),
        ("subtractor", 48),
        ("constant_depth_adder", 24),
    ]:
        # Each side gets the bits in its own type. From float32, reading the input is most of pspec's time.
        spec = library(name, size)
        net, inputs = spec.compile(), bits(ROWS, len(spec.compile().inputs), np.int8)
        ours = measured(partial(net, inputs))
        from_floats = _batch(f"{name}, n={size}", spec, inputs.astype(np.float32))
        assert np.array_equal(ours.result, from_floats.peer.result)
        note = f"{ROWS / ours.seconds / 1e6:.0f} M rows/s; ratio {from_floats.ratio:.1f} from float32"
        yield from_floats._replace(ours=ours, note=note)


def _shape(sizes):
    return "-".join(map(str, sizes))


def step_batches():
    for sizes in [
        (24, 64, 32, 1),
        (64, 128, 64, 10),
        (40, 20, 20, 20, 3),
        (256, 256, 16),
        (100, 50, 5),
        (16, 96, 96, 2),
    ]:
        yield _batch(_shape(sizes), ps.from_dict(dense(sizes)[0]), bits(ROWS // (1 + sizes[0] // 100), sizes[0]))


def relu_batches():
    for sizes, weights in [
        ((24, 64, 32, 1), "integers"),
        ((64, 128, 64, 10), "integers"),
        ((24, 64, 32, 1), "decimals"),
        ((30, 50, 50, 4), "trained"),
        ((48, 96, 48, 2), "decimals"),
        ((16, 32, 32, 32, 1), "integers"),
    ]:
        spec = ps.from_dict(dense(sizes, "relu", weights=weights)[0])
        yield _batch(f"{_shape(sizes)}, {weights}", spec, bits(ROWS, sizes[0]), SAME_IN_FLOAT32)


def real_batches():
    """Trained weights on real inputs, where an exact answer needs an error bound."""
    for sizes, last in [((20, 64, 32, 1), "step"), ((784, 128, 10), "step"), ((20, 64, 32, 3), "identity")]:
        spec = ps.from_dict(dense(sizes, "relu", last, "trained")[0] | {"domain": "real"})
        inputs = np.random.default_rng(2).random((ROWS // (1 + sizes[0] // 100), sizes[0]), dtype=np.float32)
        yield _batch(f"{_shape(sizes)}, {last} outputs", spec, inputs, SAME_IN_FLOAT32)


def against_numpy():
    spec, layers = dense((24, 64, 32, 1))
    net = ps.from_dict(spec).compile()
    for rows in (ROWS, 4 * ROWS):
        inputs = bits(rows, 24, np.float64)
        ours, peer = (
            measured(lambda inputs=inputs: net(inputs)),
            measured(lambda inputs=inputs: plain_numpy(layers, inputs), runs=4, within=60),
        )
        assert np.array_equal(ours.result, peer.result)
        yield Comparison(f"24-64-32-1 step, {rows:,} rows", ours, peer)


def _enumeration(case, load):
    """pspec loads, and checks the claim on every row. The peer's time on a million rows is scaled up to as many."""
    ours = measured(lambda: load().verify(method="enumerate"), runs=3)
    assert ours.result.ok and ours.result.method == "enumerate"
    net, total = load().compile(), ours.result.rows_total
    inputs = bits(ROWS, len(net.inputs))
    peer = runtime.best_run(net, inputs)
    assert np.array_equal(peer.result, net(inputs))
    return Comparison(
        case, ours, peer._replace(seconds=peer.seconds * total / ROWS), f"{total / ours.seconds / 1e6:,.0f} M rows/s"
    )


def gate_enumeration():
    for name, size in [
        ("ripple_adder", 12),
        ("multiplier", 13),
        ("alu", 11),
        ("nand_adder", 14),
        ("barrel_shifter", 20),
    ]:
        yield _enumeration(f"{name}, n={size}", lambda name=name, size=size: library(name, size))
    # The library's multiplier has the very gates of `a * b`, so they are computed once. This one shares none.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "swapped.yaml")
        path.write_text(library("multiplier", 13).to_yaml().replace("product: a * b", "product: b * a"))
        yield _enumeration("multiplier, n=13, claimed as b * a", lambda: ps.load(path))


def dense_enumeration():
    return _dense_enumerations("step", [(24, 64, 32, 1), (24, 48, 24, 2), (24, 80, 20, 1)])


def relu_enumeration():
    return _dense_enumerations("relu", [(24, 32, 16, 1), (24, 40, 40, 3)])


def _dense_enumerations(hidden, shapes):
    for sizes in shapes:
        spec, _ = dense(sizes, hidden)
        # A claim that is true, and needs every unit: what fires at a higher threshold fires at the lower one.
        last = spec["units"][f"h{len(sizes) - 1}"]
        spec["units"]["stricter"] = last | {"bias": last["bias"] - 3}
        spec["properties"] = ["all(y[i] >= stricter[i] for i in range(len(y)))"]
        yield _enumeration(f"{_shape(sizes)} {hidden}", lambda spec=spec: ps.from_dict(spec))
