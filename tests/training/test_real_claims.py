"""Learning from claims about every real input. Each result is checked on rows of the test's own."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import perceptron_spec as ps
from perceptron_spec.training.real_rows import RealRows
from tests.training.wirings import computes, layers, outputs, trained, unit

GRID = [Fraction(n, 7) for n in range(-14, 15)]
LINE = "x[0] + 2*x[1]"
LINEAR = {"activation": "identity"}


@pytest.mark.parametrize("domain", ["real", "real(-2, 2)"])
def test_a_half_plane_with_no_gap_gets_its_exact_line(domain):
    for seed in range(3):
        result = trained(layers(2, domain=domain, expect={"y": f"{LINE} > 1"}), seed=seed)
        assert (list(unit(result, "y").weights), unit(result, "y").bias) == ([1, 2], -1)
        assert result.definition.document.text("domain") == domain


def test_a_line_far_from_the_origin_with_awkward_ratios():
    claim = {"y": "0.37*x[0] - 1.2*x[1] + x[2]/3 >= 25"}
    found = unit(trained(layers(3, output={"activation": "step_ge"}, domain="real", expect=claim)), "y")
    assert (list(found.weights), found.bias) == ([111, -360, 100], -7500)


def test_a_small_box_that_only_assume_gives():
    box = "100 <= x[0] <= 101 and 0 <= x[1] <= 0.01"
    found = unit(trained(layers(2, domain="real", assume=box, expect={"y": "x[0] + 100*x[1] > 101"})), "y")
    assert (list(found.weights), found.bias) == ([1, 100], -101)


@pytest.mark.parametrize(
    ("hidden", "text", "distance"),
    [
        ([], f"{LINE} - 1", lambda a, b: a + 2 * b - 1),
        ([3], "1 - abs(x[0] - x[1])", lambda a, b: 1 - abs(a - b)),
        ([4], "min(x[0] + 1, x[1] + 1, 1 - sum(x))", lambda a, b: min(a + 1, b + 1, 1 - a - b)),
    ],
    ids=["half-plane", "band", "triangle"],
)
def test_regions_with_a_margin(hidden, text, distance):
    claims = {"let": {"d": text}, "assume": "abs(d) >= 0.1", "expect": {"y": "d > 0"}}
    result = trained(layers(2, hidden, domain="real(-2, 2)", **claims))
    rows = [row for row in product(GRID, GRID) if abs(distance(*row)) >= Fraction(1, 10)]
    assert all(outputs(result, row) == [distance(*row) > 0] for row in rows)


@pytest.mark.parametrize(("width", "text", "function"), [(1, "abs(x[0])", abs), (2, "max(x)", max)])
def test_relu_fits_within_a_tolerance(width, text, function):
    result = trained(layers(width, [4], "relu", LINEAR, domain="real(-2, 2)", properties=[f"abs(y - {text}) <= 0.05"]))
    for row in product(GRID, repeat=width):
        assert abs(outputs(result, row)[0] - function(*row)) <= Fraction(1, 20)


def test_an_exact_fit_on_every_real():
    result = trained(layers(1, [2], "relu", LINEAR, domain="real", expect={"y": "abs(x[0])"}))
    assert computes(result, abs, [*GRID, 10**20, -(10**20)])


def test_a_property_beside_a_table():
    spec = layers(1, [3], "relu", LINEAR, domain="real", properties=["y >= x[0]"], truth_table=[[-1, 0], [2, 3]])
    result = trained(spec)
    assert [outputs(result, [x]) for x in (-1, 2)] == [[0], [3]]
    assert all(outputs(result, [x])[0] >= x for x in [*GRID, 10**20, -(10**20)])


def test_real_inputs_beside_finite_ones():
    spec = layers(2, domain={"x[0]": "real(0, 1)", "x[1]": [0, 1]}, expect={"y": "x[0] > (0.25 if x[1] else 0.75)"})
    found = unit(trained(spec), "y")
    assert (list(found.weights), found.bias) == ([4, 2], -3)


def test_one_unit_is_proved_unable_to_make_a_band():
    with pytest.raises(ps.NotTrained) as failure:
        trained(layers(2, domain="real(-2, 2)", expect={"y": "abs(x[0] - x[1]) < 1"}))
    proof = failure.value.proof
    assert "synth" not in str(failure.value)
    assert all(abs(row.inputs[0] - row.inputs[1]) < 1 for row in proof.must_fire)
    assert all(abs(row.inputs[0] - row.inputs[1]) >= 1 for row in proof.must_not_fire)


def test_a_claim_that_cannot_be_proved_is_not_called_verified():
    spec = layers(2, domain="real(-2, 2)", assume="x[0] * x[1] >= 1", expect={"y": "x[0] > 0"})
    with pytest.raises(ps.NotTrained) as failure:
        trained(spec, timeout=5)
    assert failure.value.is_undecided


def test_drawn_rows_lie_in_the_domain():
    domains = {"x[0]": "real(1/3, 2/3)", "x[1]": [-1, 0.5, 7], "x[2]": "real", "x[3]": "real(1e-20, 2e-20)"}
    domains["x[4]"] = "real(0, 1e-320)"
    domains = ps.from_dict(layers(5, domain=domains)).definition.network.input_domains
    reals = RealRows(domains, np.random.default_rng(0))
    for rows in (spread := reals.spread(200), reals.near(spread, 200)):
        columns = list(zip(*map(rows.row, range(200)), strict=True))
        assert all(all(map(domain.holds, column)) for domain, column in zip(domains, columns, strict=True))
        assert [len(set(column)) > 100 for column in columns[:4]] == [True, False, True, True]
