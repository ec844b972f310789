"""pspec beside its peers: `python -m benchmarks [GROUP...]`. Exits 1 if a group misses its mark."""

import compileall
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import perceptron_spec


class Group(NamedTuple):
    module: str
    peer: str
    must_reach: float | None = None
    """How many times faster than the peer pspec must be in every case."""
    by_mean: bool = False
    """Whether the geometric mean is held to that instead."""
    ours: str = "pspec"


GROUPS = {
    "startup": Group("loading", "only importing numpy, yaml, jsonschema and click", 1 / 1.3),
    "loading": Group("loading", "CSafeLoader plus jsonschema", 2),
    "one_row": Group("running", "onnxruntime", 2),
    "one_relu_row": Group("running", "onnxruntime", 0.5),
    "one_exact_row": Group("running", "onnxruntime in float32", ours="pspec's `evaluate`"),
    "gate_batches": Group("running", "onnxruntime", 5),
    "gate_batches_in_c": Group("running", "bit-parallel C"),
    "step_batches": Group("running", "onnxruntime in float32", 1),
    "relu_batches": Group("running", "onnxruntime in float32", 0.8),
    "uint8_batches": Group("running", "onnxruntime in float32", 0.8),
    "real_batches": Group("running", "onnxruntime in float32", 0.45),
    "against_numpy": Group("running", "plain float64 numpy", 4),
    "gate_enumeration": Group("running", "onnxruntime, the network alone", 40),
    "gate_enumeration_in_c": Group("running", "bit-parallel C"),
    "dense_enumeration": Group("running", "onnxruntime, the network alone", 1.3),
    "relu_enumeration": Group("running", "onnxruntime, the network alone"),
    "adder_proofs": Group("proving", "the quicker of Z3 and yosys with ABC", 5, by_mean=True),
    "other_proofs": Group("proving", "the quicker of Z3 and yosys with ABC", 5, by_mean=True),
    "unlike_proofs": Group("proving", "the quicker of Z3 and yosys with ABC"),
    "multipliers": Group("arithmetic", "the quickest of AMulet, ABC and Z3"),
    "wide_trees": Group("arithmetic", "the limit", 1),
    "equivalence": Group("proving", "ABC's cec"),
    "acas_xu": Group("reals", "the better of nnenum and Marabou", 5),
    "dense_sets": Group("reals", "the better of nnenum and Marabou"),
    "long_searches": Group("reals", "the whole search", ours="its first tenth"),
    "certification": Group("robustness", "1,000 rows", ours="100 rows"),
    "tables": Group("tables", "numpy.loadtxt, only reading", 1 / 3),
    "grading": Group("grading", "`pspec verify --against`, once for each exercise"),
    "live_page": Group("live_page", "the limit", 1, ours="95th percentile"),
    "mapping": Group("mapping", "ten times the gates", ours="usual size"),
    "growth": Group("growth", "ten times that", ours="usual size"),
}


def _time(run):
    scale, unit = (1, "s") if run.seconds >= 1 else (1e3, "ms") if run.seconds >= 1e-3 else (1e6, "µs")
    return f"{'gave up, ' * run.gave_up}{run.seconds * scale:.3g} {unit}"


def run_group(name):
    """Prints the group as a Markdown table, and gives whether it met its mark."""
    group, ratios, missed = GROUPS[name], [], []
    sides = f"{group.ours} | {group.peer}"
    print(f"\n### {name}\n\n| case | {sides} | ratio | MB | note |\n| --- | --- | --- | --- | --- | --- |", flush=True)
    for row in getattr(import_module(f"benchmarks.{group.module}"), name)():
        ratios.append(row.ratio)
        if row.has_missed:
            missed.append(row.case)
        memory = f"{max(row.ours.megabytes, 0):.0f} / {max(row.peer.megabytes, 0):.0f}"
        ratio = (
            "none"
            if row.ours.gave_up
            else f"{'> ' * row.peer.gave_up}{row.ratio:.{0 if row.ratio > 20 else 2 if row.ratio > 0.05 else 3}f}"
        )
        print(f"| {row.case} | {_time(row.ours)} | {_time(row.peer)} | {ratio} | {memory} | {row.note} |", flush=True)
    if missed:
        print(f"\nMISSED: {'; '.join(missed)}.", flush=True)
    if group.must_reach is None:
        return not missed
    label, reached = ("Geometric mean", statistics.geometric_mean(ratios)) if group.by_mean else ("Lowest", min(ratios))
    verdict = "met" if reached >= group.must_reach else "MISSED"
    print(f"\n{label} {reached:.2f}; must reach {group.must_reach:.2g}: {verdict}.", flush=True)
    return reached >= group.must_reach and not missed


def main():
    names = sys.argv[1:] or list(GROUPS)
    if not set(names) <= set(GROUPS):
        sys.exit(f"the groups are: {' '.join(GROUPS)}")
    # As pip does on install; an editable one may have no bytecode.
    compileall.compile_dir(Path(perceptron_spec.__file__).parent, quiet=1)
    # A process for each group, so that no peer's threads or memory linger into the next.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        met = list(pool.map(run_group, names))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    from benchmarks.__main__ import main as importable_main

    importable_main()
