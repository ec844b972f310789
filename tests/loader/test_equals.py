"""The claim that a network equals another."""

from pathlib import Path

import pytest

import perceptron_spec as ps
from tests.command import pspec

OR = "inputs: a, b\nunits:\n  y: {weights: {a: 1, b: 1}, bias: %s}\noutputs: y\n"
OR_BLIF = ".model m\n.inputs a b\n.outputs z y\n.names a b y\n00 0\n.names a z\n0 1\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("or.yaml").write_text(OR % -0.5)
    Path("or.blif").write_text(OR_BLIF)


@pytest.mark.parametrize(
    "other", ["or.yaml", "or.blif", "{inputs: [a, b], units: {y: {from: [a, b], weights: 2}}, outputs: y}"]
)
def test_it_holds_just_where_the_outputs_agree(other):
    for bias, code in ((-0.25, 0), (-1.5, 1)):
        Path("spec.yaml").write_text(OR % bias + f"equals: {other}")
        assert pspec("verify", "spec.yaml").exit_code == code
        Path("alone.yaml").write_text(ps.load("spec.yaml").to_yaml())
        assert "equals: or" not in Path("alone.yaml").read_text()
        assert pspec("verify", "alone.yaml").exit_code == code


def test_it_is_held_only_where_assume_allows_and_its_units_do_not_count():
    assert ps.loads(OR % -1.5 + "equals: or.blif\nassume: a == b\nbudget: {units: 1}").verify().ok


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("inputs: a, b", "inputs: b, a", "has the input 'a' where this one has the input 'b'"),
        ("inputs: a, b", "inputs: a, b, c", "has no more inputs"),
        ("inputs: a, b", "inputs: a, b\ndomain: bipolar", "'a' is binary"),
        ("outputs: y", "outputs: {w: y}", "no output 'w'"),
        ("or.yaml", "none.yaml", "does not exist"),
        ("or.yaml", "spec.yaml", "cannot use itself"),
        ("or.yaml", "{inputs: [a, b], outputs: y}", "no network"),
    ],
)
def test_a_network_that_cannot_be_compared_is_refused(old, new, message):
    Path("spec.yaml").write_text((OR % -0.5 + "equals: or.yaml").replace(old, new))
    result = pspec("verify", "spec.yaml")
    assert result.exit_code == 2 and message in result.output


def test_a_submission_may_not_use_the_answer():
    Path("claims.yaml").write_text("inputs: a, b\noutputs: y\nequals: or.yaml")
    Path("own.yaml").write_text(OR % -0.25)
    Path("copied.yaml").write_text("inputs: a, b\nunits: {g: {use: or.yaml, from: [a, b]}}\noutputs: {y: g.y}")
    assert pspec("verify", "own.yaml", "--against", "claims.yaml").exit_code == 0
    assert "reads-reference" in pspec("verify", "copied.yaml", "--against", "claims.yaml").output


@pytest.mark.parametrize(
    "line", ["lint --strict", "table", "report -o out.html", "plot -o out.svg", "export -o out.smt2", "synth"]
)
def test_other_commands_take_it(line):
    Path("spec.yaml").write_text(OR % -0.25 + "equals: or.blif")
    assert pspec(*line.split(), "spec.yaml").exit_code == 0


def test_a_wiring_can_learn_to_equal_it():
    Path("spec.yaml").write_text(
        "inputs: a, b\nunits: {y: {from: [a, b], weights: learn}}\noutputs: y\nequals: or.blif"
    )
    network = ps.train("spec.yaml").compile()
    assert [network.evaluate(a=a, b=b)["y"] for a in (0, 1) for b in (0, 1)] == [0, 1, 1, 1]
