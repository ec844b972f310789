"""A property that holds whatever the weights is no claim, and a guard that cannot tell never lets one pass."""

import sys
from pathlib import Path

import pytest

import perceptron_spec as ps
from perceptron_spec.provers import registry

UNITS = {
    "step": "{y: {from: [a, b], weights: 1}}",
    "sign": "{y: {from: [a, b], weights: 1, activation: sign}}",
    "relu": "{y: {weights: {a: 5, b: -7}, activation: relu}}",
    "identity": "{y: {weights: {a: 5, b: -7}, activation: identity}}",
    "argmax": "{y: {argmax: [a, b, c]}}",
    "wide": "{'y[i]': {for: i in range(64), from: 'a, b', weights: 1}}",
}


@pytest.fixture(params=["plain", "with extras"])
def either_install(request, monkeypatch):
    if request.param == "plain":
        monkeypatch.setattr("perceptron_spec.base.extras.find_spec", lambda _: None)


def verdict(units, claim):
    return ps.loads(f"{{inputs: [a, b, c], units: {units}, outputs: y, properties: ['{claim}']}}").verify()


@pytest.mark.parametrize(
    ("units", "claim"),
    [
        ("step", "y <= 1"),
        ("step", "a + b <= 2 and y * y == y"),
        ("sign", "y != 0"),
        ("relu", "y >= 0"),
        ("relu", "y + a > -1"),
        ("relu", "y & 1 <= 1"),
        ("identity", "y * y >= 0"),
        ("argmax", "y != 1 or y != 2"),
        ("argmax", "0 <= y <= 2"),
        ("wide", "sum(y) >= 0"),
    ],
)
def test_a_property_that_no_weights_could_break_is_no_claim(units, claim, either_install):
    result = verdict(UNITS[units], claim)
    assert (result.status, result.diagnostics[0].code) == ("invalid", "unchecked-output")


@pytest.mark.parametrize(
    ("units", "claim"),
    [
        ("step", "y >= a"),
        ("relu", "y <= 5"),
        ("relu", "y != 3"),
        ("relu", "y < 10**12"),
        ("relu", "y % 5 == 0"),
        ("relu", "y & 2 == 0"),
        ("identity", "y >= -7"),
        ("wide", "sum(y) != 63"),
    ],
)
def test_a_property_that_other_weights_would_break_is_a_claim(units, claim, either_install):
    assert verdict(UNITS[units], claim).status == "verified"


@pytest.mark.parametrize(
    "claims", ["expect: {r: a > b}, properties: [y + r >= 0]", "properties: [y >= 0 and r == (a > b)]"]
)
def test_each_output_needs_a_claim_of_its_own(claims, either_install):
    units = "{y: {from: [a, b], weights: 1}, r: {weights: {a: 1, b: -1}, activation: relu}}"
    (found,) = ps.loads(f"{{inputs: [a, b], units: {units}, outputs: [y, r], {claims}}}").verify().diagnostics
    assert found.problem.endswith("checks the output 'y'")


def test_a_guard_that_cannot_decide_gives_undecided_but_hides_no_refutation(monkeypatch):
    monkeypatch.setattr(registry, "PROVERS", [each for each in registry.PROVERS if each[0] == "enumeration.layered"])
    result = verdict(UNITS["wide"], "sum(y) >= 0")
    assert result.status == "undecided" and "could ever fail" in result.summary
    assert verdict(UNITS["wide"], "sum(y) == 0").status == "refuted"


def test_the_solver_starts_though_the_import_path_holds_a_path(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, Path("elsewhere")])
    assert ps.load("std/alu", params={"n": 32}).verify().method == "sat"


def test_finding_outputs_by_name_takes_one_pass_over_them(monkeypatch):
    from perceptron_spec.expr import claims

    passes, spans = [], claims.spans
    monkeypatch.setattr(claims, "spans", lambda ports: passes.append(1) or spans(ports))
    names = [f"y{index}" for index in range(200)]
    units = {name: {"weights": {"a": 1}} for name in names}
    assert ps.from_dict({"inputs": "a", "units": units, "outputs": names, "expect": dict.fromkeys(names, "a")}).verify()
    assert len(passes) < 10


def test_a_unit_that_happens_to_give_bits_could_give_more():
    assert verdict("{y: {weights: {b: 1}, activation: identity}}", "(y & a) <= y").status == "verified"


def test_every_real_number_cannot_be_counted_for_an_accuracy():
    spec = "{inputs: x, domain: real, units: {y: {weights: {x: 0}}}, outputs: y, "
    spec += "truth_table: [['*', 0]], min_accuracy: 0.9}"
    assert ps.loads(spec).verify().diagnostics[0].code == "bad-value"
