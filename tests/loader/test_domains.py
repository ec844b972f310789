"""Real intervals, and domains for single elements."""

from fractions import Fraction

import pytest

import perceptron_spec as ps
from perceptron_spec.model.interval import Interval
from perceptron_spec.model.ports import BINARY, BIPOLAR, REAL, Domain

HEAD = "params: {n: 2}\ninputs: x[2], k\nunits: {y: {weights: {k: 1}}}\noutputs: y\n"


def real(low, high):
    return Domain.real(Interval(low, high))


def domains(text, **params):
    return ps.loads(HEAD + text, params=params).definition.network.input_domains


WRITTEN = [
    ("domain: real(-1, 0.1)", [real(-1, Fraction(1, 10))] * 3),
    ("domain: real(1/3, 1/3)", [real(Fraction(1, 3), Fraction(1, 3))] * 3),
    ("domain: real(-n, n / 4)", [real(-2, Fraction(1, 2))] * 3),
    ("domain:\n  x[1]: real(1e-3, 2)", [BINARY, real(Fraction(1, 1000), 2), BINARY]),
    ("domain:\n  x[0]: bipolar\n  x: real", [BIPOLAR, REAL, BINARY]),
    ("domain:\n  x: real\n  x[ 0 ]: bipolar", [BIPOLAR, REAL, BINARY]),
    ("domain:\n  x\uff3b0\uff3d: bipolar", [BIPOLAR, BINARY, BINARY]),
]


@pytest.mark.parametrize(("text", "expected"), WRITTEN)
def test_a_domain_is_read_and_written_back(text, expected):
    assert domains(text) == expected
    assert ps.loads(ps.loads(HEAD + text).to_yaml()).definition.network.input_domains == expected


def test_bounds_follow_the_params():
    assert domains("domain: real(0, n)", n=7) == [real(0, 7)] * 3


@pytest.mark.parametrize(
    ("entry", "code", "remedy"),
    [
        ("x: real(1, 0)", "bad-domain", "the lower end first"),
        ("x: real(n, 1)", "bad-domain", "the lower end first"),
        ("x: real(0)", "bad-domain", "real(low, high)"),
        ("x: real()", "bad-domain", "real(low, high)"),
        ("x: real(0, 1, 2)", "bad-domain", "real(low, high)"),
        ("x: real(0, m)", "unknown-name", ""),
        ("x: real(0, k)", "unknown-name", ""),
        ("x: real(0, inf)", "unknown-name", ""),
        ("x[2]: real", "unknown-name", "x["),
        ("k[0]: real", "unknown-name", ""),
    ],
)
def test_a_mistake_is_placed(entry, code, remedy):
    with pytest.raises(ps.SpecError) as caught:
        domains(f"domain:\n  {entry}")
    found = caught.value.diagnostics[0]
    assert (found.code, found.location.line) == (code, 6)
    assert found.remedy
    assert remedy in found.remedy


@pytest.mark.parametrize(
    ("bare", "quoted", "expected"),
    [
        ("{x: real(0, 1)}", '{x: "real(0, 1)"}', [real(0, 1), real(0, 1), BINARY]),
        ("{x: real(-1,1), k: real}", '{x: "real(-1,1)", k: real}', [real(-1, 1), real(-1, 1), REAL]),
        ("{x: real(0, 0.5)}", '{x: "real(0, 0.5)"}', [real(0, Fraction(1, 2))] * 2 + [BINARY]),
        ("{x[0]: real}", '{"x[0]": real}', [REAL, BINARY, BINARY]),
    ],
)
def test_inside_braces_it_needs_quotes(bare, quoted, expected):
    with pytest.raises(ps.SpecError) as caught:
        domains(f"domain: {bare}")
    (found,) = caught.value.diagnostics
    assert found.location.line == 5
    assert "quote" in found.remedy
    assert domains(f"domain: {quoted}") == expected
