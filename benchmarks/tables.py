"""Reading and verifying a CSV table, against `numpy.loadtxt` only reading it."""

import tempfile
from pathlib import Path

import numpy as np

import perceptron_spec as ps
from benchmarks.measure import Comparison, measured

SIZES = (18, 20)
"""Each table has 2 to this power of rows."""


def bit_columns(size: int, table: Path) -> str:
    """A majority gate, with a column for each input."""
    bits = np.arange(2**size)[:, None] >> np.arange(size) & 1
    header = ",".join([*(f"x[{index}]" for index in range(size)), "y"])
    np.savetxt(table, np.c_[bits, bits.sum(axis=1) > size // 2], "%d", ",", header=header, comments="")
    return f"inputs: x[{size}]\nunits:\n  y: {{from: x, weights: 1, threshold: {size // 2}}}\noutputs: [y]\n"


def bus_columns(size: int, table: Path) -> str:
    """An adder, with a column of integers for each bus."""
    width = size // 2
    a, b = np.divmod(np.random.default_rng(0).permutation(2**size), 2**width)
    rows = np.c_[a, b, (a + b) % 2**width, (a + b) >> width]
    np.savetxt(table, rows, "%d", ",", header="a,b,sum,cout", comments="")
    return (
        f"inputs: a[{width}], b[{width}]\nunits:\n"
        f"  add: {{use: std/ripple_adder, params: {{n: {width}}}, connect: {{a: a, b: b, cin: 0}}}}\n"
        "outputs: {sum: add.sum, cout: add.cout}\n"
    )


def decimal_columns(size: int, table: Path) -> str:
    """A classifier of four real inputs."""
    points = np.random.default_rng(0).integers(-99_999, 99_999, (2**size, 4))
    rows = np.c_[points / 10_000, points @ [3, -2, 1, 5] > 0]
    np.savetxt(table, rows, ["%.4f"] * 4 + ["%d"], ",", header="a,b,c,d,y", comments="")
    return (
        "inputs: [a, b, c, d]\ndomain: real\n"
        "units:\n  y: {from: [a, b, c, d], weights: [0.3, -0.2, 0.1, 0.5]}\noutputs: [y]\n"
    )


def tables():
    with tempfile.TemporaryDirectory() as folder:
        spec, table = Path(folder, "spec.yaml"), Path(folder, "table.csv")
        for make in (bit_columns, bus_columns, decimal_columns):
            for size in SIZES:
                spec.write_text(make(size, table) + "truth_table: {file: table.csv}\n")
                ours = measured(lambda: ps.load(spec).verify())
                assert ours.result.rows_checked == 2**size and ours.result.ok
                peer = measured(lambda: np.loadtxt(table, delimiter=",", skiprows=1))
                yield Comparison(f"{make.__name__.replace('_', ' ')}, {2**size:,} rows", ours, peer)
