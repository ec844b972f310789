"""Multipliers from BLIF beside AMulet, ABC and Z3; and the library's trees, which are built unlike their claims."""

import math
import re
import shutil
import tempfile
from pathlib import Path

import z3

import perceptron_spec as ps
from benchmarks.measure import PSPEC, SHARED, Comparison, Measured, measured, measured_process
from benchmarks.proving import ABC, z3_ports

PEER_LIMIT = 10
"""Seconds, for ABC and for Z3."""
MOST_SECONDS = 15


def _circuits(folder):
    """Each as a BLIF file with the buses a, b and p, and whether it is signed."""
    for path in sorted((SHARED / "data" / "multipliers").glob("*.blif")):
        renamed = {"IN1": "a", "IN2": "b", "Out": "p", "f": "p"}
        text = re.sub(r"\b(IN1|IN2|Out|f)(?=\[)", lambda found, names=renamed: names[found[0]], path.read_text())
        (folder / path.name).write_text(text)
        yield folder / path.name, "signed" in path.name
    yield _c6288(folder), False


def _c6288(folder):
    """Its ports are numbered in order, but for the top two bits of the product."""
    text = (SHARED / "data" / "blif" / "C6288.blif").read_text().replace("\\\n", "")
    lines = {key: re.search(rf"(?m)^\.{key} (.*)", text) for key in ("inputs", "outputs")}
    inputs, outputs = (
        sorted(line[1].split(), key=lambda name: int(name[1:].partition("gat")[0])) for line in lines.values()
    )
    outputs[-2:] = outputs[:-3:-1]
    names = [f"{bus}[{bit}]" for bus, width in (("a", 16), ("b", 16), ("p", 32)) for bit in range(width)]
    text = text.replace(lines["inputs"][1], " ".join(inputs)).replace(lines["outputs"][1], " ".join(outputs))
    renamed = dict(zip([*inputs, *outputs], names, strict=True))
    (folder / "C6288.blif").write_text(re.sub(r"\S+", lambda found: renamed.get(found[0], found[0]), text))
    return folder / "C6288.blif"


def _amulet(path, is_signed):
    """From an AIGER file, whose making is not counted."""
    aiger = path.with_suffix(".aig")
    measured_process([ABC, "-c", f"read {path}; strash; write_aiger {aiger}"])
    run = measured_process([shutil.which("amulet"), aiger, *(["-signed"] if is_signed else [])], limit=PEER_LIMIT)
    return run if "correct" in run.result[1] else Measured(PEER_LIMIT, run.megabytes, gave_up=True)


def _abc(path, width, is_signed):
    """Against the multiplier that yosys makes of `a * b`, whose making is not counted."""
    sign, claim = "signed" if is_signed else "", path.with_name(f"product_{width}_{is_signed}.blif")
    if not claim.exists():
        ports = f"input {sign} [{width - 1}:0] a, b, output {sign} [{2 * width - 1}:0] p"
        claim.with_suffix(".v").write_text(f"module claim({ports}); assign p = a * b; endmodule\n")
        measured_process(["yosys", "-q", "-p", f"read_verilog {claim.with_suffix('.v')}; techmap; write_blif {claim}"])
    run = measured_process([ABC, "-c", f"cec {path} {claim}"], limit=PEER_LIMIT)
    assert "NOT EQUIVALENT" not in run.result[1]
    return run if "are equivalent" in run.result[1] else Measured(PEER_LIMIT, run.megabytes, gave_up=True)


def _z3(network, width, is_signed):
    port, extended = z3_ports(network), z3.SignExt if is_signed else z3.ZeroExt
    solver = z3.SolverFor("QF_BV")
    solver.set(timeout=math.ceil(1000 * PEER_LIMIT))
    solver.add(port["p"] != extended(width, port["a"]) * extended(width, port["b"]))
    run = measured(solver.check, runs=1)
    assert run.result != z3.sat
    return run if run.result == z3.unsat else Measured(PEER_LIMIT, run.megabytes, gave_up=True)


def multipliers():
    """Whole processes. The note has pspec's time once the file is loaded."""
    with tempfile.TemporaryDirectory() as folder:
        for path, is_signed in _circuits(Path(folder)):
            network = ps.load(path).definition.network
            width, claims = network.inputs[0].width, path.with_suffix(".yaml")
            product = "signed(a) * signed(b)" if is_signed else "a * b"
            claims.write_text(f"inputs: a[{width}], b[{width}]\noutputs: p[{2 * width}]\nexpect:\n  p: {product}\n")
            ours = measured_process([PSPEC, "verify", path, "--against", claims], runs=3)
            assert ours.result[0] == 0, ours.result[1]
            loaded = [ps.load(path) for _ in range(2)]
            proof = measured(lambda loaded=loaded, claims=claims: loaded.pop().verify(against=claims), runs=2)
            peers = {
                "AMulet": _amulet(path, is_signed),
                "ABC": _abc(path, width, is_signed),
                "Z3": _z3(network, width, is_signed),
            }
            times = (f"{name} {'gave up' if run.gave_up else f'{run.seconds:.2f} s'}" for name, run in peers.items())
            note = f"once loaded {proof.seconds:.2f} s; {', '.join(times)}"
            best = min(peers.values(), key=lambda run: run.seconds)
            yield Comparison(path.stem, ours, best, note, has_missed=ours.seconds > MOST_SECONDS)


def wide_trees():
    """Whole processes, each beside its limit."""
    for name, size, limit in [("tree_multiplier", 64, 5), ("sorting_network", 256, 10)]:
        ours = measured_process([PSPEC, "verify", f"std/{name}", "--param", f"n={size}"])
        assert ours.result[0] == 0, ours.result[1]
        yield Comparison(f"{name}, n={size}", ours, Measured(limit, 0), ours.result[1].rpartition(", ")[2].strip())
