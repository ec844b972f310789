"""Print the table of docs/synthesis.md: `python benchmarks/synthesis.py [--seconds] PLA_OR_FOLDER...`."""

import argparse
import time
from pathlib import Path

from perceptron_spec.synth.synthesis import synthesize

NARROW = 16


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--seconds", action="store_true", help="add the CPU time of each table")
    options = parser.parse_args()
    paths = [found for path in options.paths for found in (sorted(path.glob("*.pla")) if path.is_dir() else [path])]
    header = ["table", "inputs", "outputs", "cubes", "units", "depth", "known least", *["seconds"] * options.seconds]
    print_row(header)
    print_row(["---"] * len(header))
    total_cubes = total_units = 0
    for path in paths:
        started = time.process_time()
        found = synthesize(path)
        seconds = [f"{time.process_time() - started:.1f}"] * options.seconds
        network, cubes = found.network, found.claims.table.row_count
        least = "yes" if "the least possible" in found.description else "timed out" * ("ran out" in found.description)
        inputs, outputs, units = len(network.input_names), len(network.output_signals), network.units.size
        print_row([path.stem, inputs, outputs, cubes, units, network.depth, least, *seconds])
        if inputs <= NARROW:
            total_cubes, total_units = total_cubes + cubes, total_units + units
    print_row([f"all with up to {NARROW} inputs", "", "", total_cubes, total_units, "", "", *[""] * options.seconds])


def print_row(cells: list) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
