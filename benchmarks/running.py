"""One row, batches and enumeration, beside onnxruntime and compiled C. Both sides of a batch get the same array."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import perceptron_spec as ps
from benchmarks import bit_parallel_c, runtime
from benchmarks.measure import Comparison, measured
from benchmarks.networks import bits, dense, dense_on, library, plain_numpy
from perceptron_spec.api.compiled import CompiledNetwork

ROWS = 1_000_000
DEEP = (5, 50, 50, 50, 50, 50, 50, 5)
"""The shape of the ACAS Xu networks."""
SAME_IN_FLOAT32 = 0.999
"""The peer rounds, so on decimal weights it gets a few ties wrong."""
BATCH_CIRCUITS = [
    ("ripple_adder", 32),
    ("multiplier", 8),
    ("alu", 16),
    ("nand_adder", 12),
    ("barrel_shifter", 20),
    ("subtractor", 48),
    ("constant_depth_adder", 24),
]
ENUMERATED_CIRCUITS = [
    ("ripple_adder", 12),
    ("multiplier", 13),
    ("alu", 11),
    ("nand_adder", 14),
    ("barrel_shifter", 20),
]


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
    for case, spec in cases.items():
        net = spec.compile()
        matrix = bits(2000, len(net.inputs))
        yield _one_by_one(case, net, matrix.astype(int).tolist(), _peer_one_by_one(net, matrix))


def one_relu_row():
    """The peer always gets an array, ready made."""
    for domain, sizes, last, weights in [
        ("binary", (24, 64, 32, 1), "step", "integers"),
        ("binary", (30, 50, 50, 4), "step", "trained"),
        ("real", (20, 64, 32, 3), "identity", "trained"),
        ("real", (8, 16, 16, 2), "relu", "trained"),
        ("real", (64, 128, 64, 10), "step", "trained"),
        ("real", (784, 128, 10), "identity", "trained"),
        ("real", DEEP, "identity", "trained"),
    ]:
        spec, matrix = dense_on(domain, sizes, last, weights, 1000)
        net, case = spec.compile(), f"{_shape(sizes)}, {weights}, {domain} to {last}"
        peer = _peer_one_by_one(net, matrix)
        yield _one_by_one(f"{case}, arrays", net, list(matrix), peer)
        yield _one_by_one(f"{case}, lists", net, (matrix if domain == "real" else matrix.astype(int)).tolist(), peer)


def one_exact_row():
    """`evaluate` reads inputs by name and gives Fractions, which the peer does not."""
    for sizes, last in [((20, 64, 32, 1), "step"), ((20, 64, 32, 3), "identity"), ((784, 128, 10), "identity")]:
        spec, matrix = dense_on("real", sizes, last, "trained", 200)
        net = spec.compile()

        def exact(row, net=net, width=sizes[-1]):
            outputs = net.evaluate(x=row)["y"]
            return outputs if isinstance(outputs, list) else [outputs >> bit & 1 for bit in range(width)]

        yield _one_by_one(f"{_shape(sizes)}, real to {last}", exact, matrix.tolist(), _peer_one_by_one(net, matrix))


def _peer_one_by_one(net, matrix):
    feeds, runs = [{"x": row[None]} for row in matrix], []
    for clipped in (False, True):
        session, order = runtime.session_of(net, 1, clipped, matrix.dtype)
        run = measured(lambda run=session.run: [run(None, feed) for feed in feeds])
        runs.append(run._replace(result=np.array(run.result)[:, 0, 0, order]))
    return min(runs, key=lambda run: run.seconds)


def _one_by_one(case, run, rows, peer):
    ours = measured(lambda: [run(row) for row in rows], within=1)
    assert _agreement(np.array(ours.result, dtype=float), peer.result) == 1
    return Comparison(case, *(side._replace(seconds=side.seconds / len(rows)) for side in (ours, peer)))


def _agreement(ours, peers):
    """The share of rows that are the same, but for the rounding of float32."""
    return np.isclose(ours, peers, rtol=1e-3, atol=1e-4 * max(float(peers.max()), 1)).all(axis=1).mean()


def _batch(case, spec, inputs, least_agreement=1.0):
    ours = measured(partial(spec.compile(), inputs), within=1)
    peer = runtime.best_run(spec.compile(), inputs)
    assert _agreement(ours.result, peer.result) >= least_agreement
    return Comparison(case, ours, peer, f"{len(inputs) / ours.seconds / 1e6:.1f} M rows/s")


def _gate_cases():
    for name, size in BATCH_CIRCUITS:
        spec = library(name, size)
        for dtype in ("int8", "float32"):
            yield f"{name}, n={size}, {dtype}", spec, bits(ROWS, len(spec.compile().inputs), dtype)


def gate_batches():
    for case, spec, inputs in _gate_cases():
        yield _batch(case, spec, inputs)


def gate_batches_in_c():
    """With compiling, pspec's time is that of `compile` and a first call, and the peer's includes the C compiler."""
    for case, spec, inputs in _gate_cases():
        first = measured(lambda spec=spec, inputs=inputs: CompiledNetwork(spec.definition.network, "")(inputs), runs=3)
        ours = measured(partial(spec.compile(), inputs), within=0.5)
        compiling, run = bit_parallel_c.batch(spec.definition.network, inputs.dtype)
        peer = measured(partial(run, inputs), within=0.5)
        assert np.array_equal(ours.result, peer.result)
        yield Comparison(case, ours, peer)
        yield Comparison(f"{case}, with compiling", first, peer._replace(seconds=peer.seconds + compiling))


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


def _dense_batches(domain, cases):
    for sizes, last, weights in cases:
        spec, inputs = dense_on(domain, sizes, last, weights, ROWS // (1 + sizes[0] // 100))
        yield _batch(f"{_shape(sizes)}, {weights}, {last} outputs", spec, inputs, SAME_IN_FLOAT32)


def relu_batches():
    cases = [
        ((24, 64, 32, 1), "step", "integers"),
        ((64, 128, 64, 10), "step", "integers"),
        ((24, 64, 32, 1), "step", "decimals"),
        ((30, 50, 50, 4), "step", "trained"),
        ((48, 96, 48, 2), "step", "decimals"),
        ((16, 32, 32, 32, 1), "step", "integers"),
        ((64, 128, 64, 10), "identity", "integers"),
        ((24, 64, 32, 4), "relu", "integers"),
    ]
    return _dense_batches("binary", cases)


def uint8_batches():
    shapes = [(64, 32, 10), (64, 128, 64, 10), (784, 128, 10)]
    return _dense_batches("bytes", [(sizes, last, "integers") for sizes in shapes for last in ("step", "identity")])


def real_batches():
    """Trained weights on real inputs, where an exact answer needs an error bound."""
    cases = [
        ((20, 64, 32, 1), "step"),
        ((784, 128, 10), "step"),
        ((20, 64, 32, 3), "identity"),
        ((20, 64, 32, 3), "relu"),
        ((64, 128, 64, 10), "relu"),
        ((784, 128, 10), "identity"),
        (DEEP, "identity"),
    ]
    return _dense_batches("real", [(sizes, last, "trained") for sizes, last in cases])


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


def _enumerated(load):
    """pspec loads, and checks the claim on every row."""
    ours = measured(lambda: load().verify(method="enumerate"), runs=3)
    assert ours.result.ok and ours.result.method == "enumerate"
    return ours


def _enumeration(case, load):
    """The peer's time on a million rows is scaled up to as many."""
    ours = _enumerated(load)
    net, total = load().compile(), ours.result.rows_total
    inputs = bits(ROWS, len(net.inputs))
    peer = runtime.best_run(net, inputs)
    assert np.array_equal(peer.result, net(inputs))
    return Comparison(
        case, ours, peer._replace(seconds=peer.seconds * total / ROWS), f"{total / ours.seconds / 1e6:,.0f} M rows/s"
    )


def _enumeration_cases():
    for name, size in ENUMERATED_CIRCUITS:
        yield f"{name}, n={size}", partial(library, name, size)
    # The library's multiplier has the very gates of `a * b`, so they are computed once. This one shares none.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "swapped.yaml")
        path.write_text(library("multiplier", 13).to_yaml().replace("product: a * b", "product: b * a"))
        yield "multiplier, n=13, claimed as b * a", partial(ps.load, path)


def gate_enumeration():
    for case, load in _enumeration_cases():
        yield _enumeration(case, load)


def gate_enumeration_in_c():
    """The peer checks the claim too. It is handed the gates, while pspec's time includes loading and lowering."""
    for case, load in _enumeration_cases():
        ours = _enumerated(load)
        compiling, run = bit_parallel_c.enumeration(load().definition)
        peer = measured(run, within=0.5)
        assert peer.result == (ours.result.rows_total, False)
        yield Comparison(case, ours, peer)
        yield Comparison(f"{case}, with compiling", ours, peer._replace(seconds=peer.seconds + compiling))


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
