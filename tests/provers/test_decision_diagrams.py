import json
import os
import subprocess
import sys
from math import comb

import pytest

import perceptron_spec as ps
from perceptron_spec.claims.goal import Goal
from perceptron_spec.provers.bdd import prover, solve
from perceptron_spec.provers.prover import Query
from tests.provers import architectures as built
from tests.provers.alone import only


def solved(spec):
    """In this process: for the wrong rows, some inputs and the counts. None if it gives up."""
    definition = ps.from_dict(spec).definition
    goal = Goal(definition.network, definition.claims)
    diagrams = prover.DecisionDiagrams(Query(goal.network, [goal.wrong()], 3, goal.allowed))
    assert diagrams.miter.build()
    return next((message for _, message in solve.solve(*diagrams.job(diagrams.miter.targets))), None)


SMALL = [
    built.sorter(9),
    built.count_of_ones(10, "sklansky"),
    built.adder(5, "carry_select"),
    built.adder(5, "kogge_stone", "nand"),
    built.multiplier(4, "booth", "two_layer_counters"),
    built.multiplier(5, "signed", "counters", "look_ahead"),
]


@pytest.mark.parametrize("number", range(len(SMALL)))
def test_it_counts_the_wrong_rows_of_a_changed_network_as_enumeration_does(number, monkeypatch):
    only(monkeypatch, "enumeration.layered")
    counts = []
    for seed in range(12):
        spec = built.mutated(SMALL[number], seed) if seed else SMALL[number]
        result = ps.from_dict(spec).verify()
        examples, (wrong, rows, _) = solved(spec)
        assert (wrong, rows) == (result.rows_wrong, result.rows_total)
        assert len(set(map(tuple, examples))) == min(wrong, 3)
        counts.append(wrong)
    assert counts[0] == 0 < max(counts)


def test_codes_outside_a_domain_and_rows_outside_assume_are_not_counted():
    spec = {
        "inputs": "x[3]",
        "domain": "range(-2, 3)",
        "units": {"y": {"weights": {"x": 1}, "threshold": 1.5}},
        "outputs": ["y"],
        "expect": {"y": "sum(x) > 2"},
        "assume": "x[0] != 0",
    }
    rows = [(a, b, c) for a in range(-2, 3) for b in range(-2, 3) for c in range(-2, 3) if a]
    assert solved(spec)[1] == [sum(sum(row) == 2 for row in rows), 125, len(rows)]


def test_a_wide_sorter_is_proved():
    result = ps.from_dict(built.sorter(70)).verify()
    assert (result.status, result.method) == ("verified", "bdd")
    assert result.summary == "all 2^70 rows, by decision diagrams"


def test_the_verdict_has_the_exact_number_of_wrong_rows(monkeypatch):
    monkeypatch.setattr("perceptron_spec.provers.search._COUNTING_SECONDS", 60)
    units = {"y": {"weights": {"x": 1}, "threshold": 30.5}}
    spec = {"inputs": "x[60]", "units": units, "outputs": ["y"], "expect": {"y": "sum(x) >= 30"}}
    only(monkeypatch, "sampling", "bdd.prover")
    result = ps.from_dict(spec).verify()
    assert (result.status, result.rows_wrong) == ("refuted", comb(60, 30))
    assert result.summary == f"{comb(60, 30):,} of 2^60 rows are wrong"


def test_it_gives_up_at_its_limit_on_nodes(monkeypatch):
    monkeypatch.setattr(solve, "_NODE_LIMITS", (2**10, 2**13))
    assert solved(built.sorter(12))
    assert solved(built.sorter(90)) is None


def test_it_works_where_address_space_is_limited(tmp_path):
    resource = pytest.importorskip("resource")
    (tmp_path / "sorter.yaml").write_text(json.dumps(built.sorter(70)))
    run = subprocess.run(
        [sys.executable, "-m", "perceptron_spec", "verify", tmp_path / "sorter.yaml"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0
    assert "by decision diagrams" in run.stdout
