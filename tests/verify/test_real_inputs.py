"""Claims about real inputs, as a user writes them. Each true claim has a twin that is barely false."""

from fractions import Fraction

import pytest

import perceptron_spec as ps
from perceptron_spec.provers.bounds import leftovers
from perceptron_spec.provers.smt import prover

NETWORK = """
inputs: [a, b, k]
domain:
  a: {a}
  b: real(-2, 2)
  k: range(0, 3)
units:
  above: {{weights: {{a: 1, b: -1}}, activation: relu}}
  larger: {{weights: {{above: 1, b: 1}}, activation: identity}}
  gt: {{weights: {{a: 1, b: -1}}, activation: step}}
  ge: {{weights: {{a: 1, b: -1}}, activation: step_ge}}
  side: {{weights: {{a: 1, k: -1}}, activation: sign}}
  best: {{argmax: [a, b]}}
"""
TINY = "1e-30"

# The output, a true claim, and one that is false only on a line, at a point or by a hair.
CLAIMS = [
    ("larger", "expect: {larger: 'max(a, b)'}", f"expect: {{larger: 'max(a, b + {TINY})'}}"),
    ("larger", "expect: {larger: 'a + b - min(a, b)'}", f"expect: {{larger: 'a + b - min(a - {TINY}, b)'}}"),
    ("larger", "expect: {larger: (a + b + abs(a - b)) / 2}", f"expect: {{larger: (a + b + abs(a - b + {TINY})) / 2}}"),
    ("larger", "expect: {larger: a if a > b else b}", "expect: {larger: a if a > b else b if a < b else 0}"),
    ("gt", "expect: {gt: a > b}", "expect: {gt: a >= b}"),
    ("ge", "expect: {ge: a >= b}", "expect: {ge: a > b}"),
    ("ge", "expect: {ge: a > b}\nassume: a != b", "expect: {ge: a > b}\nassume: a != b or 3 * a == 1"),
    ("side", "expect: {side: 1 if a >= k else -1}", "expect: {side: 1 if a > k else -1}"),
    ("side", "expect: {side: 1 if a // 1 >= k else -1}", "expect: {side: 1 if -(-a // 1) - 1 >= k else -1}"),
    ("side", "expect: {side: 1 if a - a % 0.5 >= k else -1}", "expect: {side: 1 if a + a % -0.5 > k else -1}"),
    ("best", "expect: {best: b > a}", "expect: {best: b >= a}"),
    ("above", "properties: [above * k <= 2 * abs(a - b)]", "properties: [above * k < 2 * abs(a - b) or a == b]"),
    (
        "gt",
        "expect: {gt: 1}\nassume: a > 2 or (a > 0 and b <= 0)",
        "expect: {gt: 1}\nassume: a >= 2 or (a > 0 and b <= 0)",
    ),
    (
        "above",
        "properties: [above <= 1/3]\nassume: 3 * a <= 3 * b + 1",
        "properties: [above < 1/3]\nassume: 3 * a <= 3 * b + 1",
    ),
]


def verified(output, claim, a="real(-3, 3)"):
    return ps.loads(f"{NETWORK.format(a=a)}outputs: [{output}]\n{claim}\n").verify()


@pytest.mark.parametrize(("output", "true", "false"), CLAIMS)
@pytest.mark.parametrize("a", ["real(-3, 3)", pytest.param("real", marks=pytest.mark.slow)])
def test_every_piecewise_linear_claim_is_decided(output, true, false, a):
    assert verified(output, true, a).status == "verified"
    assert verified(output, false, a).status == "refuted"


def test_an_interval_is_closed():
    assert verified("above", "properties: [above <= 5]").status == "verified"
    assert verified("above", "properties: [above < 5]").counterexamples[0].row[:2] == (3, -2)


@pytest.mark.parametrize(
    ("claim", "a"),
    [
        ("properties: [larger < 2.5]", 3),
        ("properties: [larger <= 2.11 or larger >= 2.13]", Fraction("2.12")),
        ("properties: [3 * larger != 7]", Fraction(7, 3)),
    ],
)
def test_a_counterexample_has_few_digits(claim, a):
    (example,) = verified("larger", claim).counterexamples
    assert example.row[0] == a
    assert example.row[1].denominator == 1


def test_a_product_of_reals_can_be_refuted_and_is_otherwise_undecided_with_its_reason():
    assert verified("larger", "properties: [larger * a <= 8]").status == "refuted"
    result = verified("larger", "properties: [larger * larger - 2 * larger + 1 >= 0]")
    assert (result.status, result.diagnostics[0].code) == ("undecided", "nonlinear")


def test_without_z3_slack_is_proved_and_a_tight_claim_names_the_extra(monkeypatch):
    for module in (leftovers, prover):
        monkeypatch.setattr(module, "has_z3", lambda: False)
    result = verified("larger", "properties: [larger - above <= 2.001]")
    assert (result.status, result.method) == ("verified", "bounds")
    result = verified("above", "properties: [above <= abs(a) + abs(b)]", a="real")
    assert (result.status, result.diagnostics[0].code) == ("undecided", "missing-extra")
