"""`robust` against brute force on small domains and against Z3 on real ones, and what it prints."""

import json
import random
from fractions import Fraction

import pytest
import z3

import perceptron_spec as ps
from perceptron_spec.provers.bounds import leftovers
from perceptron_spec.provers.enumeration import allowed_rows
from perceptron_spec.provers.smt import prover
from perceptron_spec.verify import certification
from tests.command import pspec
from tests.networks import ACTIVATIONS, DOMAINS, all_rows, outputs_of, random_spec
from tests.provers.alone import is_satisfiable, only, rational, z3_signals

REACHES = [{"radius": 1}, {"radius": Fraction(5, 6)}, {"changes": 1}, {"changes": 2}, {"radius": 2, "changes": 1}]


def is_near(row, centre, radius=None, changes=None):
    moves = [abs(value - own) for value, own in zip(row, centre, strict=True) if value != own]
    return (radius is None or max(moves, default=0) <= radius) and (changes is None or len(moves) <= changes)


def with_rows(spec, centres):
    """Its last unit as the only output, and a table of what that gives on these rows."""
    spec = spec | {"outputs": spec["outputs"][-1:]}
    return spec | {"truth_table": [[*centre, *outputs_of(spec, centre)] for centre in centres]}


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("weights", ["small", "fraction", "past_int64"])
def test_the_counts_are_those_of_brute_force(weights, alone, monkeypatch):
    if alone:
        only(monkeypatch, "enumeration.allowed_rows")
        monkeypatch.setattr(allowed_rows, "SMALL_DOMAIN", 0)
        monkeypatch.setattr(allowed_rows, "_LEAST_SAVING", 0)
    statuses = set()
    for seed in range(30):
        chance, spec = random.Random(seed), random_spec(seed, weights, ACTIVATIONS, DOMAINS[2:], inputs=4)
        rows, reach = all_rows(spec), REACHES[seed % len(REACHES)]
        centres = chance.sample(rows, min(5, len(rows)))
        spec = with_rows(spec, centres) | {"robust": reach, "min_accuracy": Fraction(chance.randint(1, 5), 5)}
        most = centres[0][0] + centres[0][1] if seed % 2 else 99
        spec["assume"] = f"x0 + x1 <= {most}"
        allowed = [row for row in rows if row[0] + row[1] <= most]
        near = [(centre, [row for row in allowed if is_near(row, centre, **reach)]) for centre in centres]
        holds = [all(outputs_of(spec, row) == outputs_of(spec, centre) for row in own) for centre, own in near if own]
        result = ps.from_dict(spec).verify()
        assert (result.rows_checked, result.rows_wrong, result.rows_undecided) == (len(holds), holds.count(False), 0)
        assert result.status == ("verified" if sum(holds) >= spec["min_accuracy"] * len(holds) else "refuted"), seed
        for example in result.counterexamples:
            listed = {change.name: change.listed for change in example.changes}
            centre = [listed.get(name, value) for name, value in zip(spec["inputs"], example.row, strict=True)]
            assert list(example.row) in dict(zip(map(tuple, centres), near, strict=True))[tuple(centre)][1]
            assert outputs_of(spec, example.row) != outputs_of(spec, centre)
        statuses.add(result.status)
    assert statuses == {"verified", "refuted"}


@pytest.mark.parametrize("provers", [None, ["bounds.input_splitting"]])
def test_on_real_inputs_the_verdict_is_that_of_z3(provers, monkeypatch):
    if provers:
        only(monkeypatch, *provers)
    statuses = set()
    for seed in range(20):
        chance, reach = random.Random(seed), REACHES[seed % len(REACHES)]
        spec = random_spec(seed, "fraction", ["relu", "step", "sign"], [[-1, 0, 1]], inputs=3, units=4)
        spec["units"]["u3"]["activation"] = "step"
        centre = [Fraction(chance.randint(-6, 6), 3) for _ in range(3)]
        spec = with_rows(spec, [centre]) | {"domain": "real(-2, 2)", "robust": reach}
        terms, inside = z3_signals(spec, dict.fromkeys(spec["inputs"], (-2, 2)))
        moves = [terms[name] - rational(value) for name, value in zip(spec["inputs"], centre, strict=True)]
        radius = rational(reach.get("radius", 4))
        inside += [z3.And(-radius <= move, move <= radius) for move in moves]
        inside.append(z3.AtMost(*(move != 0 for move in moves), reach.get("changes", 3)))
        is_broken = is_satisfiable(terms["u3"] != spec["truth_table"][0][-1], *inside)
        statuses.add(status := ps.from_dict(spec).verify().status)
        assert status == ("refuted" if is_broken else "verified"), seed
    assert statuses == {"verified", "refuted"}


LINE = """\
inputs: [a, b, c]
domain: real(0, 1)
units:
  y: {weights: {a: 1, b: 1, c: 0}, threshold: 1}
outputs: [y]
truth_table:
  - [0.1, 0.2, 0.5, 0]
  - [0.9, 0.7, 0.5, 1]
"""


def test_the_edge_is_included_and_only_the_changes_are_shown(tmp_path):
    assert ps.loads(LINE + "robust: {radius: 0.2999999999999999999999}").verify().status == "verified"
    (path := tmp_path / "line.yaml").write_text(LINE + "robust: {radius: 0.3}")
    lines = pspec("verify", path).output.splitlines()
    assert lines[0].endswith("refuted: 2 listed rows within radius 0.3: 1 proved, 1 broken, 0 undecided")
    assert lines[1] == "  the row on line 8, with a=0.6 (was 0.9), b=0.4 (was 0.7): y is 0, expected 1"
    (example,) = json.loads(pspec("verify", path, "--format", "json").output)["results"][0]["counterexamples"]
    assert (example["table_line"], example["changes"][0]) == (8, {"name": "a", "listed": "0.9", "value": "0.6"})


def test_a_row_outside_assume_counts_if_a_neighbour_is_inside():
    result = ps.loads(LINE + "robust: {radius: 0.3}\nassume: a <= 0.6").verify()
    assert (result.status, result.rows_checked) == ("refuted", 2)
    result = ps.loads(LINE + "robust: {radius: 0.3}\nassume: a < 0.6").verify()
    assert (result.status, result.rows_checked) == ("verified", 1)
    result = ps.loads(LINE + "robust: {radius: 0.1}\nassume: c > 0.5").verify()
    assert (result.status, result.rows_checked) == ("verified", 2)
    assert ps.loads(LINE + "robust: {radius: 0.1}\nassume: c > 0.6").verify().diagnostics[0].code == "empty-assumption"


def test_an_assumption_must_have_a_value_near_the_rows():
    result = ps.loads(LINE + "robust: {radius: 0.1}\nassume: 1 / a < 100").verify()
    assert (result.status, result.diagnostics[0].code) == ("invalid", "division-by-zero")


def test_the_report_shows_the_changes(tmp_path):
    (path := tmp_path / "line.yaml").write_text(LINE + "robust: {radius: 0.3}")
    pspec("report", path, "-o", tmp_path / "report.html")
    assert "the row on line 8, with a=0.6 (was 0.9)" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("accuracy", "status"), [("0.5", "verified"), ("1", "undecided")])
def test_a_row_that_is_undecided_is_neither_proved_nor_broken(accuracy, status, monkeypatch):
    """The second row clears the line by less than floats can see, and there is no Z3."""
    for module in (leftovers, prover):
        monkeypatch.setattr(module, "has_z3", lambda: False)
    result = ps.loads(LINE + f"robust: {{radius: 0.3 - 1e-30}}\nmin_accuracy: {accuracy}").verify(timeout=3)
    assert (result.status, result.rows_wrong, result.rows_undecided) == (status, 0, 1)


def test_other_claims_are_checked_beside_it():
    assert ps.loads(LINE + "robust: {radius: 0.1}\nexpect: {y: a + b > 1}").verify().status == "verified"
    assert ps.loads(LINE + "robust: {radius: 0.1}\nexpect: {y: a + b >= 1}").verify().status == "refuted"
    assert ps.loads(LINE + "robust: {radius: 0.4}\nexpect: {y: a + b > 1}").verify().status == "refuted"


def test_a_reference_holds_a_submission_to_it(tmp_path):
    claims = LINE[: LINE.index("units")] + LINE[LINE.index("outputs") :] + "robust: {radius: 0.29}"
    (reference := tmp_path / "claims.yaml").write_text(claims)
    assert ps.loads(LINE).verify(against=reference).status == "verified"
    assert ps.loads(LINE.replace("threshold: 1", "threshold: 1.1")).verify(against=reference).status == "refuted"


@pytest.mark.parametrize(("radius", "answer"), [("0.29", z3.unsat), ("0.3", z3.sat)])
def test_the_smt_export_has_it(radius, answer, tmp_path):
    ps.loads(LINE + f"robust: {{radius: {radius}}}").export(tmp_path / "claim.smt2")
    solver = z3.Solver()
    solver.from_file(str(tmp_path / "claim.smt2"))
    assert solver.check() == answer


@pytest.mark.parametrize("domain", ["real(0, 1)", "i / 10 for i in range(11)"])
def test_train_widens_the_margin_until_it_holds(domain, tmp_path):
    text = LINE.replace("{a: 1, b: 1, c: 0}, threshold: 1", "learn, from: [a, b, c]").replace("real(0, 1)", domain)
    (path := tmp_path / "learn.yaml").write_text(text + "  - [0, 0.5, 0, 0]\nrobust: {radius: 0.3}")
    assert pspec("train", path, "-o", tmp_path / "trained.yaml").exit_code == 0
    assert "3 listed rows within radius 0.3: 3 proved" in pspec("verify", tmp_path / "trained.yaml").output


def test_synth_says_that_it_does_not_build_for_it(tmp_path):
    (path := tmp_path / "spec.yaml").write_text(LINE + "robust: {radius: 0.1}")
    run = pspec("synth", path)
    assert (run.exit_code, "spec.yaml:9:1: error[bad-value]: synth does not build" in run.output) == (2, True)


def test_workers_give_the_same_counts(monkeypatch):
    monkeypatch.setattr(certification, "_SECONDS_ALONE", 0)
    monkeypatch.setattr(certification, "core_count", lambda: 2)
    rows = [(Fraction(a, 7), Fraction(b, 7)) for a in range(8) for b in range(8)]
    table = "".join(f"  - [{a}, {b}, 0, {int(a + b > 1)}]\n" for a, b in rows)
    result = ps.loads(LINE[: LINE.index("  - [")] + table + "robust: {radius: 0.1}").verify()
    # Only sums of 6/7, 1 and 8/7 come within 0.2 of the line.
    assert (result.rows_wrong, result.rows_undecided) == (sum(6 <= 7 * (a + b) <= 8 for a, b in rows), 0)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (LINE.replace(", 0]", ", x]").replace(", 1]", ", x]") + "expect: {y: a > b}\nrobust: {radius: 1}", "bad-value"),
        (LINE + "robust: {}", "missing-key"),
        (LINE + "robust: 0.1", "wrong-type"),
        (LINE + "robust: {radius: -1}", "bad-value"),
        (LINE + "robust: {changes: 1.5}", "bad-value"),
        (LINE + "robust: {raduis: 1}", "unknown-key"),
        (LINE + "robust: {radius: 1}\nunlisted_rows: 0", "bad-value"),
        (LINE + "  - [0, '-', 0, 0]\nrobust: {radius: 1}", "bad-value"),
        (LINE[: LINE.index("truth_table")] + "expect: {y: a > b}\nrobust: {radius: 1}", "missing-key"),
    ],
)
def test_a_mistake_is_an_error_on_its_line(text, code, tmp_path):
    (path := tmp_path / "spec.yaml").write_text(text)
    (result,) = json.loads(pspec("verify", path, "--format", "json").output)["results"]
    line = text[: text.index("robust")].count("\n") + 1
    assert (result["status"], result["diagnostics"][0]["code"], result["diagnostics"][0]["line"]) == (
        "invalid",
        code,
        line,
    )
