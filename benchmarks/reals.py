"""The competition's networks with real inputs, as whole processes, beside nnenum and Marabou."""

import csv
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import perceptron_spec as ps
from benchmarks.measure import PSPEC, SHARED, Comparison, Measured, measured_process

DATA = SHARED / "data" / "vnn"
PEERS = {"nnenum": "nnenum", "Marabou": "marabou"}
DENSE_SETS = ("rl_benchmarks", "reach_prob_density", "safenlp", "mnist_fc", "probes")
LONG_SEARCH_SECONDS, MOST_MEGABYTES = 120, 1024


class Tally(NamedTuple):
    """One tool on one set. An instance that is not decided rightly counts as the whole limit."""

    times: list[float]
    outcomes: Counter
    megabytes: float

    def __str__(self):
        faults = "".join(f", {self.outcomes[kind]} {kind}" for kind in ("wrong", "not run") if self.outcomes[kind])
        return f"{self.outcomes['right']} in {sum(self.times):.0f} s{faults}"


def _instances(name):
    with (DATA / "instances.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["network"].startswith(f"{name}/")]
    return [(DATA / row["network"], DATA / row["property"], row["answer"]) for row in rows]


def _pspec(network, claim, limit):
    return [PSPEC, "verify", network, "--against", claim, "--timeout", limit, "--format", "vnncomp"]


def _descendants(process):
    children = {}
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            fields = dict(line.split(":", 1) for line in status.read_text().splitlines())
            children.setdefault(int(fields["PPid"]), []).append(fields)
    found = children.get(process, [])
    for fields in found:
        found += children.get(int(fields["Pid"]), [])
    return found


@contextmanager
def _killing_after(seconds):
    """Marabou may hang when it is asked to stop."""

    def kill():
        for fields in _descendants(os.getpid()):
            if fields["Name"].strip() != "time":
                with suppress(OSError):
                    os.kill(int(fields["Pid"]), signal.SIGKILL)

    timer = threading.Timer(seconds, kill)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _tally(command, instances, limit, stop_after=math.inf):
    times, outcomes, megabytes = [], Counter(), 0
    for network, claim, expected in instances:
        if sum(times) > stop_after:
            outcomes["not run"] += 1
            continue
        with _killing_after(limit + 2):
            run = measured_process(command(network, claim, limit))
        answer = run.result[1].partition("\n")[0]
        is_decided = answer in ("sat", "unsat") and run.seconds <= limit
        outcome = "undecided" if not is_decided else "right" if answer == expected else "wrong"
        outcomes[outcome] += 1
        times.append(run.seconds if outcome == "right" else limit)
        megabytes = max(megabytes, run.megabytes)
    return Tally(times, outcomes, megabytes)


def _compare(name, limit, stops_slower_peer=False):
    """Against the peer that decides more, or failing that is quicker."""
    if not all(map(shutil.which, PEERS.values())):
        sys.exit("run ../shared/peers/setup DIR, and put DIR/bin on the PATH")
    instances, peers = _instances(name), {}
    ours = _tally(_pspec, instances, limit)
    for peer, program in PEERS.items():
        quickest = min((sum(each.times) for each in peers.values() if stops_slower_peer), default=math.inf)
        peers[peer] = _tally(lambda *rest, program=program: [program, *rest], instances, limit, quickest)
    best = max(peers.values(), key=lambda each: (each.outcomes["right"], -sum(each.times)))
    counts = "; ".join(f"{tool} {tally}" for tool, tally in ({"pspec": ours} | peers).items())
    needed = len(instances) if name in ("acasxu", "probes") else best.outcomes["right"]
    return Comparison(
        f"{name}, {len(instances)} instances",
        Measured(sum(ours.times), ours.megabytes),
        Measured(sum(best.times), best.megabytes),
        f"Right: {counts}. pspec's slowest took {max(ours.times):.1f} s.",
        has_missed=ours.outcomes["wrong"] > 0 or ours.outcomes["right"] < needed,
    )


def acas_xu():
    yield _compare("acasxu", 60, stops_slower_peer=True)


def dense_sets():
    for name in DENSE_SETS:
        yield _compare(name, 10)


_CONTINUITY = """
inputs: x[{width}]
domain: {domain}
units:
  moved[i]: {{for: i in range({width}), weights: {{"x[i]": 1}}, bias: 1e-9, activation: identity}}
  here: {{use: network.onnx, from: x}}
  near: {{use: network.onnx, from: moved}}
outputs: {{a: "here.{output}[0]", b: "near.{output}[0]"}}
properties: [abs(a - b) <= 1e-4]
"""


def long_searches():
    """A step of 1e-9 hardly moves the output: a claim that is true, and far too fine for bounds to prove."""
    for name, domain in (("acasxu", "real(-0.5, 0.5)"), ("mnist_fc", "real(0, 1)")):
        with tempfile.TemporaryDirectory() as folder:
            network = ps.load(shutil.copy(_instances(name)[0][0], Path(folder) / "network.onnx")).definition.network
            spec, width = Path(folder) / "spec.yaml", len(network.input_names)
            spec.write_text(_CONTINUITY.format(width=width, domain=domain, output=network.outputs[0].name))
            command = [PSPEC, "verify", spec, "--timeout", str(LONG_SEARCH_SECONDS)]
            started, sizes = time.perf_counter(), []
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
                while run.poll() is None:
                    sizes.append(
                        sum(int(each.get("VmRSS", "0").split()[0]) for each in _descendants(os.getpid())) / 1024
                    )
                    time.sleep(0.2)
        assert run.returncode == 3, "the search must last until the timeout"
        seconds, tenth = time.perf_counter() - started, len(sizes) // 10
        early, whole = Measured(seconds / 10, max(sizes[:tenth])), Measured(seconds, max(sizes))
        yield Comparison(name, early, whole, "All its processes together.", has_missed=max(sizes) > MOST_MEGABYTES)
