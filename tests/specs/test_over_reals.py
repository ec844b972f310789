"""The library's specs over real numbers, against plain Python on Fractions."""

from fractions import Fraction

import pytest

import perceptron_spec as ps
from perceptron_spec.model.ports import pack_row
from perceptron_spec.verify.verifier import verify
from tests.specs.helpers import load, replayed, some_rows, with_weight
from tests.specs.oracles import OVER_REALS

CASES = [
    *((name, {}) for name in OVER_REALS),
    ("triangle", {"width": Fraction(1, 3), "height": 7}),
    ("clamp", {"low": Fraction(-5, 2), "high": 6}),
    ("clamp", {"low": 2, "high": 2}),
    *(("real_max", {"n": n}) for n in (1, 2, 7)),
    *(("real_sort", {"n": n}) for n in (2, 3)),
]


@pytest.mark.parametrize(("name", "params"), CASES)
def test_computes_its_function_and_verifies(name, params):
    spec = ps.load(f"std/{name}", params=params)
    compiled = spec.compile()
    for row in some_rows(compiled.network, most=200):
        inputs = pack_row(compiled.network.inputs, row)
        assert compiled.evaluate(**inputs) == OVER_REALS[name](**inputs, **params), inputs
    assert spec.verify().status == "verified"


@pytest.mark.parametrize("name", OVER_REALS)
@pytest.mark.parametrize("end", [0, -1], ids=["first unit", "last unit"])
def test_a_changed_weight_is_refuted(name, end):
    definition = load(name).definition
    signal = definition.network.unit_signals[end]
    changed = with_weight(definition.network, signal, 0, -definition.network.unit(signal).weights[0])
    (found,) = verify(changed, definition.claims).counterexamples
    assert replayed(changed, found.row) != OVER_REALS[name](**found.inputs)


def test_they_can_be_used_together():
    spec = ps.loads("""inputs: v[3]
domain: real
units:
  order: {use: std/real_sort, params: {n: 3}, from: v}
  top: {use: std/real_max, params: {n: 3}, from: v}
  size: {use: std/abs, from: "order.y[0]"}
  kept: {use: std/clamp, params: {low: 1, high: 2.5}, from: top.y}
  within: {use: std/triangle, from: [size.y, kept.y]}
outputs: {z: within.inside}
expect:
  z: min(v) != 0 and abs(min(v)) / 4 + min(max(max(v), 1), 2.5) / 3 < 1
""")
    assert spec.verify().status == "verified"
    assert [spec.compile().evaluate(v=v)["z"] for v in ([0, -1, 2], [0, -2, 2])] == [1, 0]
