"""Proofs beside Z3 and beside yosys with ABC, and equivalence beside ABC's `cec`."""

import math
import shutil
import tempfile
from pathlib import Path

import z3

from benchmarks.measure import PSPEC, SHARED, Comparison, Measured, measured, measured_process
from benchmarks.networks import library

PEER_LIMIT = 20
"""Seconds. A peer that gives up counts as having taken this long, so the ratio is then a lower bound."""
ABC = shutil.which("berkeley-abc") or shutil.which("abc")
WIDTHS = (32, 64, 128, 256)
HARD_PAIRS = ("sin", "voter")
"""On these, pspec must be as quick as ABC."""


def _adder(port, n):
    total = z3.ZeroExt(1, port["a"]) + z3.ZeroExt(1, port["b"]) + z3.ZeroExt(n, port["cin"])
    return z3.Concat(port["cout"], port["sum"]) == total


def _ones(word, n):
    return z3.Sum([z3.ZeroExt(n.bit_length() - 1, z3.Extract(bit, bit, word)) for bit in range(n)])


def _alu(port, n):
    a, b, op = port["a"], port["b"], port["op"]
    amount = b & (2 ** (n - 1).bit_length() - 1)
    answers = [a + b, a - b, a & b, a | b, a ^ b, ~(a | b), a << amount, z3.LShR(a, amount)]
    answer = answers[-1]
    for code, choice in enumerate(answers[:-1]):
        answer = z3.If(op == code, choice, answer)
    carries = z3.Extract(n, n, z3.ZeroExt(1, a) + z3.ZeroExt(1, b)) == 1
    carry = z3.Or(z3.And(op == 0, carries), z3.And(op == 1, z3.ULT(a, b)))
    return z3.And(port["result"] == answer, (port["zero"] == 1) == (answer == 0), (port["carry"] == 1) == carry)


_ADDER_VERILOG = (
    "input [{n}-1:0] a, b, input cin, output [{n}-1:0] sum, output cout); assign {{cout, sum}} = a + b + cin;"
)
CLAIMS = {
    "ripple_adder": (_adder, _ADDER_VERILOG),
    "constant_depth_adder": (_adder, _ADDER_VERILOG),
    "kogge_stone_adder": (_adder, _ADDER_VERILOG),
    "tree_multiplier": (
        lambda port, n: port["product"] == z3.ZeroExt(n, port["a"]) * z3.ZeroExt(n, port["b"]),
        "input [{n}-1:0] a, b, output [2*{n}-1:0] product); assign product = a * b;",
    ),
    "popcount_tree": (
        lambda port, n: port["count"] == _ones(port["x"], n),
        """input [{n}-1:0] x, output reg [$clog2({n}+1)-1:0] count); integer i;
        always @* begin count = 0; for (i = 0; i < {n}; i = i + 1) count = count + x[i]; end""",
    ),
    "sorting_network": (
        lambda port, n: port["y"] == ~z3.LShR(z3.BitVecVal(-1, n), z3.ZeroExt(n - n.bit_length(), _ones(port["x"], n))),
        """input [{n}-1:0] x, output [{n}-1:0] y); integer i; reg [$clog2({n}+1)-1:0] count;
        always @* begin count = 0; for (i = 0; i < {n}; i = i + 1) count = count + x[i]; end
        assign y = ~({{{n}{{1'b1}}}} >> count);""",
    ),
    "comparator": (
        lambda port, n: (port["greater"] == 1) == z3.UGT(port["a"], port["b"]),
        "input [{n}-1:0] a, b, output greater); assign greater = a > b;",
    ),
    "alu": (
        _alu,
        """input [{n}-1:0] a, b, input [2:0] op, output [{n}-1:0] result, output zero, carry);
        wire [{n}:0] total = a + b; wire [$clog2({n})-1:0] amount = b;
        assign result = op == 0 ? total : op == 1 ? a - b : op == 2 ? a & b : op == 3 ? a | b : op == 4 ? a ^ b
            : op == 5 ? ~(a | b) : op == 6 ? a << amount : a >> amount;
        assign zero = result == 0; assign carry = op == 0 && total[{n}] || op == 1 && a < b;""",
    ),
}


def z3_ports(network):
    """Every unit as a sum of bit-vectors that are just wide enough."""
    ports = {port.name: z3.BitVec(port.name, port.width) for port in network.inputs}
    signals = [z3.BitVecVal(0, 1), z3.BitVecVal(1, 1)]
    signals += [z3.Extract(bit, bit, ports[port.name]) for port in network.inputs for bit in range(port.width)]
    form, table = network.integers, network.units
    for unit in range(table.size):
        span = slice(table.starts[unit], table.starts[unit + 1])
        weights, bias = form.weights[span].tolist(), int(form.biases[unit])
        width = (sum(map(abs, weights)) + abs(bias)).bit_length() + 1
        terms = (
            z3.ZeroExt(width - 1, signals[s]) * w for s, w in zip(table.sources[span].tolist(), weights, strict=True)
        )
        signals.append(z3.If(z3.Sum([*terms, z3.BitVecVal(bias, width)]) > 0, signals[1], signals[0]))
    outputs = iter(network.output_signals)
    for port in network.outputs:
        elements = [signals[next(outputs)] for _ in port.elements]
        ports[port.name] = z3.Concat(elements[::-1]) if port.width > 1 else elements[0]
    return ports


def _z3(name, size):
    """The better of two tactics. Building the formula is not counted."""
    wrong = z3.Not(CLAIMS[name][0](z3_ports(library(name, size).definition.network), size))
    best = Measured(PEER_LIMIT, 0, gave_up=True)
    for make in (lambda: z3.SolverFor("QF_BV"), z3.Then("simplify", "bit-blast", "aig", "sat").solver):

        def check(make=make, limit=best.seconds):
            solver = make()
            solver.set(timeout=math.ceil(1000 * limit))
            solver.add(wrong)
            return solver.check()

        run = measured(check, runs=3, within=1)
        assert run.result != z3.sat
        best = run if run.result == z3.unsat and run.seconds < best.seconds else best
    return best


def _yosys_with_abc(name, size, folder):
    """From pspec's Verilog and a line of Verilog for the claim, to ABC's verdict."""
    library(name, size).export(folder / "network.v")
    (folder / "claim.v").write_text(f"module claim({CLAIMS[name][1].format(n=size)} endmodule\n")
    lowered = "proc; opt_expr; wreduce; alumacc; opt_clean; techmap; opt_expr; opt_clean"
    script = "; ".join(
        f"read_verilog {folder}/{side}.v; {lowered}; write_blif {folder}/{side}.blif; design -reset"
        for side in ("network", "claim")
    )
    run = measured_process(
        ["sh", "-c", f"yosys -q -p '{script}' && {ABC} -c 'cec {folder}/network.blif {folder}/claim.blif'"],
        limit=PEER_LIMIT,
    )
    assert run.gave_up or "are equivalent" in run.result[1], run.result[1]
    return run


def _proof(name, size):
    ours = measured(lambda: library(name, size).verify(), runs=3)
    assert ours.result.ok
    with tempfile.TemporaryDirectory() as folder:
        peers = {"Z3": _z3(name, size), "yosys with ABC": _yosys_with_abc(name, size, Path(folder))}
    note = f"by {ours.result.method}; " + ", ".join(
        f"{peer} {'gave up' if run.gave_up else f'{run.seconds:.2f} s'}" for peer, run in peers.items()
    )
    return Comparison(f"{name}, n={size}", ours, min(peers.values(), key=lambda run: run.seconds), note)


def adder_proofs():
    return (_proof(name, size) for name in ("ripple_adder", "constant_depth_adder") for size in WIDTHS)


def other_proofs():
    """Like the adders, the comparators hash to their own claims. The ALUs need the solver."""
    sizes = {"comparator": (48, 64, 256), "alu": (16, 32, 64)}
    return (_proof(name, size) for name in sizes for size in sizes[name])


def unlike_proofs():
    """Networks that are built unlike their claims."""
    sizes = {"kogge_stone_adder": (32, 128), "tree_multiplier": (24,), "popcount_tree": (48,), "sorting_network": (48,)}
    return (_proof(name, size) for name in sizes for size in sizes[name])


def equivalence():
    """Whole processes, from two BLIF files each."""
    for variant in sorted((SHARED / "data" / "blif").glob("*_*.blif")):
        original = variant.with_name(f"{variant.stem.partition('_')[0]}.blif")
        ours = measured_process([PSPEC, "verify", original, "--against", variant, "--match", "position"])
        peer = measured_process([ABC, "-c", f"cec -n {original} {variant}"], limit=60)
        assert ours.result[0] in (0, 3) and "NOT EQUIVALENT" not in peer.result[1]
        peer = peer._replace(gave_up="are equivalent" not in peer.result[1])
        has_missed = original.stem in HARD_PAIRS and (ours.result[0] == 3 or ours.seconds > peer.seconds)
        yield Comparison(variant.stem, ours._replace(gave_up=ours.result[0] == 3), peer, has_missed=has_missed)
