"""Mapping circuits. `python -m benchmarks.mapping [CIRCUIT...]` prints the table of docs/synthesis.md."""

import csv
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir

import perceptron_spec as ps
from benchmarks.measure import PSPEC, SHARED, Comparison, measured_process
from benchmarks.networks import library
from benchmarks.synthesis import print_row

CIRCUITS = SHARED / "data" / "blif"
GROWING = (("nand_adder", 400, 4000), ("multiplier", 24, 76))
MOST_GROWTH = 13
"""In time and in memory, for ten times the gates."""


def _mapped(name, size):
    library(name, size).export("circuit.blif", force=True)
    run = measured_process(
        [PSPEC, *["synth", "circuit.blif", "--fan-in", "8", "--timeout", "900", "-o", "mapped.yaml", "--force"]]
    )
    assert run.result[0] == 0 and "ran out" not in run.result[1], run.result[1]
    return run._replace(result=ps.load("mapped.yaml").definition.network.units.size)


def mapping():
    """A whole process, from reading the BLIF file to the proof."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, *sizes in GROWING:
            usual, large = (_mapped(name, size) for size in sizes)
            growth = max(large.seconds / usual.seconds, large.megabytes / usual.megabytes)
            case, note = f"{name}, n={sizes[0]} and n={sizes[1]}", f"{usual.result:,} and {large.result:,} units"
            yield Comparison(case, usual, large, note, has_missed=growth > MOST_GROWTH)


def _checked(path, **limits):
    """The network for a circuit, and the seconds that it took, with anything that went amiss."""
    started = time.perf_counter()
    spec = ps.synthesize(path, **limits)
    notes = [f"{time.perf_counter() - started:.0f}", *(["timed out"] if "ran out" in spec.description else [])]
    spec.export("mapped.blif", force=True)
    run = subprocess.run(["berkeley-abc", "-c", f"cec -n {path} mapped.blif"], capture_output=True, text=True)
    if run.returncode < 0:
        print(f"{path.name}: {run.stderr}", file=sys.stderr)
        notes.append("ABC aborted")
    else:
        assert "Networks are equivalent" in run.stdout, run.stdout
    return spec.definition.network, ", ".join(notes)


def main():
    _, *rows = csv.reader((CIRCUITS / "mapper.csv").read_text().splitlines())
    header = ["circuit", "fan-in", "mapper's units", "its depth", "units", "depth", "units at its depth", "seconds"]
    print_row(header)
    print_row(["---"] * len(header))
    ratios = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, units, depth, fan_in in (row for row in rows if row[0] in sys.argv or not sys.argv[1:]):
            free, seconds = _checked(CIRCUITS / f"{name}.blif", fan_in=int(fan_in))
            held, held_seconds = _checked(CIRCUITS / f"{name}.blif", fan_in=int(fan_in), depth=int(depth))
            ratios.append((free.units.size / int(units), held.units.size / int(units)))
            found = free.units.size, free.depth, held.units.size
            print_row([name, fan_in, units, depth, *found, f"{seconds}; {held_seconds}"])
    free, held = (f"{statistics.geometric_mean(each):.2f}" for each in zip(*ratios, strict=True))
    print_row(["geometric mean of the ratio", "", "", "", free, "", held, ""])


if __name__ == "__main__":
    main()
