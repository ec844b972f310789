"""The usual mistakes in specs with real inputs. Each is made in a right spec, so the hint has to undo it."""

import sys

import pytest

import perceptron_spec as ps
from tests.needs import ROOT

TRIANGLE = """inputs: [x, y]
domain: real
units:
  left: {weights: {x: 1}}
  bottom: {weights: {y: 1}}
  slope: {weights: {x: -3, y: -3}, bias: 11.25}
  inside: {from: [left, bottom, slope], weights: 1, bias: -2.5}
outputs: [inside]
expect: {inside: x > 0 and y > 0 and x + y < 3.75}
"""
ORDER = """inputs: [a, b]
domain: real
units:
  gap: {weights: {a: 1, b: -1}, activation: relu}
  lo: {weights: {a: 1, gap: -1}, activation: identity}
  hi: {weights: {b: 1, gap: 1}, activation: identity}
outputs: [lo, hi]
expect: {lo: "min(a, b)", hi: "max(a, b)"}
"""
MAXIMUM = (ROOT / "specs" / "real_max.yaml").read_text(encoding="utf-8")


def hints_after(text, edits):
    for right, wrong in edits.items():
        assert right in text
        text = text.replace(right, wrong)
    result = ps.loads(text).verify()
    assert result.status == "refuted"
    return [each for each in result.diagnostics if each.severity == "hint"]


@pytest.mark.parametrize(
    ("text", "edits", "code", "line", "change"),
    [
        (TRIANGLE, {"< 3.75": "<= 3.75"}, "tie-rule", 6, "'activation: step_ge' in 'slope'"),
        (TRIANGLE, {"> 0": ">= 0"}, "tie-rule", 4, "'activation: step_ge' in 'left', 'bottom'"),
        (
            TRIANGLE,
            {"11.25": "-11.25"},
            "wrong-number",
            6,
            "a bias of 11.25 in place of -11.25 (a threshold of -11.25)",
        ),
        (TRIANGLE, {"11.25": "7"}, "wrong-number", 6, "a bias of 11.25 in place of 7 (a threshold of -11.25)"),
        (TRIANGLE, {"x: -3": "x: -2"}, "wrong-number", 6, "-3 in place of -2"),
        (TRIANGLE, {"{y: 1}": "{y: -1}"}, "wrong-number", 5, "1 in place of -1"),
        (ORDER, {"gap: 1}": "gap: 1}, bias: 0.37"}, "wrong-number", 6, "a bias of 0 in place of 0.37"),
        (ORDER, {"gap: -1": "gap: -2.5"}, "wrong-number", 5, "-1 in place of -2.5"),
        (ORDER, {'"max(a, b)"': '"max(a, b) + 1/2 + 1/8"'}, "wrong-number", 6, "(a threshold of -0.625)"),
        (MAXIMUM, {"[1, -1]": "[1, 1]"}, "wrong-number", 10, "-1 in place of 1"),
        (ORDER, {"  lo:": "  hi :", "  hi:": "  lo:"}, "swapped-outputs", 6, "each computed as the other is now"),
    ],
)
def test_the_hint_undoes_the_mistake(text, edits, code, line, change):
    (hint,) = hints_after(text, edits)
    assert (hint.code, hint.line) == (code, line)
    assert hint.message.endswith(f"{change}, every row passes")


def test_under_assume_only_the_claimed_rows_are_said_to_pass():
    (hint,) = hints_after(TRIANGLE + "assume: x > 1\n", {"x: -3": "x: 3"})
    assert hint.message.endswith("-3 in place of 3, every claimed row passes")


def test_two_mistakes_get_no_hint():
    assert not hints_after(TRIANGLE, {"11.25": "7", "{x: 1}": "{x: -1}"})


def test_a_loose_property_gets_no_number():
    assert not hints_after(ORDER, {'expect: {lo: "min(a, b)", hi: "max(a, b)"}': "properties: [lo <= a, hi <= b]"})


def test_a_change_that_cannot_be_proved_is_not_offered(monkeypatch):
    edits = {"domain: real": "domain: real(-1, 1)", "b: 1, gap: 1": "b: 1, gap: -1"}
    assert hints_after(ORDER, edits)
    monkeypatch.setitem(sys.modules, "z3", None)
    assert not hints_after(ORDER, edits)
