"""What has no peer, at a usual size and at ten times that. Each job is a whole process, unless it says otherwise."""

import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np

import perceptron_spec as ps
from benchmarks.measure import PSPEC, Comparison, measured, measured_process
from benchmarks.networks import bits, library, written_units

MULTIPLIER = """
params: {n: 64}
inputs: a[n], b[n]
units:
  p[j][i]:
    for: j in range(n) for i in range(n)
    from: a[i], b[j]
    weights: 1
    threshold: 1
  c[j][i+1]:
    for: j in range(1, n) for i in range(n)
    from:
      - p[j][i]
      - (p[0][i+1] if i < n - 1 else 0) if j == 1 else s[j-1][i+1] if i < n - 1 else c[j-1][n]
      - c[j][i] if i > 0 else 0
    weights: 1
    threshold: 1
  s[j][i]:
    for: j in range(1, n) for i in range(n)
    from:
      - p[j][i]
      - (p[0][i+1] if i < n - 1 else 0) if j == 1 else s[j-1][i+1] if i < n - 1 else c[j-1][n]
      - c[j][i] if i > 0 else 0
      - c[j][i+1]
    weights: [1, 1, 1, -2]
outputs:
  product: p[0][0], (s[j][0] for j in range(1, n - 1)), s[n-1], c[n-1][n]
expect:
  product: a * b
"""


def _pspec(arguments, expected=0):
    run = measured_process([PSPEC, *arguments.split()], runs=2)
    assert run.result[0] == expected, run.result[1]
    return run


def load_multiplier(large):
    """in Python, load and compile a multiplier written as repeats, n=64 (12,160 units) and n=202"""
    size = 202 if large else 64
    run = measured(lambda: ps.loads(MULTIPLIER, params={"n": size}).compile(), runs=3, within=10)
    assert run.result.evaluate(a=2**size - 1, b=12345) == {"product": (2**size - 1) * 12345}
    return run


def many_specs(large):
    """verify 1,000 small specs"""
    Path("many").mkdir(exist_ok=True)
    texts = [ps.load(f"std/{name}").to_yaml() for name in ("xor", "full_adder", "xor_relu", "majority")]
    for number in range(10_000 if large else 1000):
        Path("many", f"{number}.yaml").write_text(texts[number % 4])
    return _pspec("verify many")


def run_batch(large):
    """run a CSV of a million rows through a 10-bit adder"""
    rows = np.random.default_rng(0).integers(0, [1024, 1024, 2], (10**6, 3))
    Path("rows.csv").write_text(
        "a,b,cin\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows.tolist()) * (10 if large else 1)
    )
    return _pspec("run std/ripple_adder --param n=10 --input rows.csv -o out.csv")


def table(large):
    """table of 2^20 rows, and of 2^23"""
    return _pspec(f"table std/parity --param n={23 if large else 20} -o table.csv")


def _trained(hidden=128):
    chance = np.random.default_rng(0)
    arrays = {"w1": chance.normal(0, 0.04, (hidden, 784)), "w2": chance.normal(0, 0.1, (10, hidden))}
    np.savez("model.npz", **{key: array.astype(np.float32) for key, array in arrays.items()})
    Path("model.yaml").write_text(
        "inputs: x[784]\ndomain: real\nunits:\n"
        "  h: {from: x, weights_by_unit: {file: model.npz, key: w1}, activation: relu}\n"
        "  z: {from: h, weights_by_unit: {file: model.npz, key: w2}, activation: identity}\n"
        "  label: {argmax: z}\noutputs: [label]\n"
    )
    return arrays


def trained_network(large):
    """verify a 784-128-10 classifier on a CSV of 1,000 rows"""
    arrays, pixels = _trained(), np.random.default_rng(1).integers(0, 256, (10_000 if large else 1000, 784))
    labels = (np.maximum(pixels @ arrays["w1"].T, 0) @ arrays["w2"].T).argmax(axis=1)
    header = ",".join([*(f"x[{index}]" for index in range(784)), "label"])
    np.savetxt("digits.csv", np.c_[pixels, labels], "%d", ",", header=header, comments="")
    with open("model.yaml", "a") as spec:
        spec.write("truth_table: {file: digits.csv}\nmin_accuracy: 0.99\n")
    return _pspec("verify model.yaml")


def lint(large):
    """lint a multiplier, n=20 (1,160 units) and n=64"""
    return _pspec(f"lint std/multiplier --param n={64 if large else 20}")


def synth(large):
    """synth a comparator from 2^10 rows, and from 2^14"""
    return _pspec(f"synth std/comparator --param n={7 if large else 5}")


def train(large):
    """train one unit on 1,000 rows of 20 bits"""
    rows = bits(10_000 if large else 1000, 20, int)
    header = ",".join([*(f"x[{index}]" for index in range(20)), "y"])
    np.savetxt("data.csv", np.c_[rows, rows @ (np.arange(20) % 7 - 3) > 0], "%d", ",", header=header, comments="")
    Path("learn.yaml").write_text(
        "inputs: x[20]\nunits: {y: {from: x, weights: learn}}\noutputs: y\n"
        "truth_table: {file: data.csv}\nunlisted_rows: skip"
    )
    return _pspec("train learn.yaml")


def plot(large):
    """plot a 784-128-10 network, and 784-1280-10"""
    _trained(1280 if large else 128)
    return _pspec("plot model.yaml -o model.png")


def report(large):
    """report on 20 submissions"""
    Path("class").mkdir(exist_ok=True)
    text = ps.load("std/xor").to_yaml()
    for number in range(200 if large else 20):
        Path("class", f"{number}.yaml").write_text(text.replace("-0.7", f"-0.{number % 9 + 1}"))
    return _pspec("report class --against std/xor -o class.html", expected=1)


def export(large):
    """export 3,000 written units as Verilog"""
    Path("units.yaml").write_text(written_units(30_000 if large else 3000))
    return _pspec("export units.yaml -o units.v")


def import_(large):
    """import a multiplier from BLIF, n=20 and n=64"""
    library("multiplier", 64 if large else 20).export("multiplier.blif")
    return _pspec("import multiplier.blif -o imported.yaml --force")


def refutation(large):
    """refute a multiplier with a wrong tie rule and try the hints, n=20 and n=64"""
    Path("wrong.yaml").write_text(MULTIPLIER.replace("threshold: 1\n", "threshold: 2\n", 1))
    run = _pspec(f"verify wrong.yaml --param n={64 if large else 20}", expected=1)
    assert "step_ge" in run.result[1]
    return run


JOBS = (
    load_multiplier,
    many_specs,
    run_batch,
    table,
    trained_network,
    lint,
    synth,
    train,
    plot,
    report,
    export,
    import_,
    refutation,
)


def growth():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for job in JOBS:
            yield Comparison(job.__doc__, job(large=False), job(large=True))
