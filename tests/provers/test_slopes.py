"""The prover of claims about two copies of one network, alone, against Z3 and brute force."""

import random
from fractions import Fraction
from itertools import pairwise

import pytest
import z3

import perceptron_spec as ps
from perceptron_spec.provers import slopes
from tests.networks import ACTIVATIONS, signal_values
from tests.provers.alone import is_satisfiable, only, outcome_of, rational, supremum, z3_signals

HAIR = Fraction(1, 10**40)


@pytest.fixture(autouse=True)
def alone(monkeypatch):
    only(monkeypatch, "slopes")
    monkeypatch.setattr(slopes, "_MOST_WEIGHT_VISITS", 20_000)
    monkeypatch.setattr(slopes.Slopes, "cross_check", lambda self, proved: None)


def unit(weights, bias=0, activation="relu"):
    return {"weights": weights, "bias": bias, "activation": activation}


def twice(units, domain, shared=("s",)):
    """`ya` is the unit `y` on the input `x`, and `yb` is the same on `z`."""
    spec = {"inputs": [*shared, "x", "z"], "domain": domain, "units": {}, "outputs": ["ya", "yb"]}
    for copy, moved in (("a", "x"), ("b", "z")):
        names = {name: name + copy for name in units} | {"x": moved}
        for name, each in units.items():
            weights = {names.get(source, source): weight for source, weight in each["weights"].items()}
            spec["units"][names[name]] = each | {"weights": weights}
    return spec


def is_proved(spec, claim, assume=None):
    return outcome_of(spec | {"properties": [claim]} | ({"assume": assume} if assume else {})).is_ruled_out


def random_units(seed, widths=(3, 2), inputs=("s", "x"), activations=None, rising=0.8):
    chance = random.Random(seed)
    activations = activations or (["relu"] if seed % 2 else ["relu", *ACTIVATIONS])

    def number(positive):
        return Fraction(chance.randint(1, 9), chance.choice([1, 3, 10])) * (1 if chance.random() < positive else -1)

    layers = [inputs, *([f"h{depth}_{index}" for index in range(width)] for depth, width in enumerate(widths)), ["y"]]
    return {
        name: unit(
            {source: number(0.5 if source.startswith("s") else rising) for source in sources},
            number(0.5),
            chance.choice(["identity", *activations] if name == "y" else activations),
        )
        for sources, names in pairwise(layers)
        for name in names
    }


def test_what_it_proves_of_real_inputs_z3_proves_too():
    proved = 0
    for seed in range(40):
        spec = twice(random_units(seed), "real(-1, 2)")
        terms, inside = z3_signals(spec, dict.fromkeys(spec["inputs"], (-1, 2)))
        move, change = terms["z"] - terms["x"], terms["yb"] - terms["ya"]
        near = z3.And(move <= rational("1/3"), -move <= rational("1/3"))
        most = supremum(change, [*inside, near])
        for assume, assumed, claim, claimed in [
            ("z >= x", move >= 0, "yb >= ya", change >= 0),
            ("z >= x", move >= 0, "yb > ya", change > 0),
            ("z > x", move > 0, "yb > ya", change > 0),
            ("z < x", move < 0, "yb >= ya", change >= 0),
            ("z >= x and s > 1", z3.And(move >= 0, terms["s"] > 1), "yb <= ya", change <= 0),
            ("z >= x", move >= 0, "yb - ya <= 3 * (z - x)", change <= 3 * move),
            (None, True, "ya == yb", change == 0),
            ("abs(z - x) <= 1/3", near, f"abs(ya - yb) <= {most}", change <= rational(most)),
            ("abs(z - x) <= 1/3", near, f"abs(ya - yb) < {most}", change < rational(most)),
            ("abs(z - x) <= 1/3", near, f"abs(ya - yb) <= {most - HAIR}", change <= rational(most - HAIR)),
        ]:
            if is_proved(spec, claim, assume):
                proved += 1
                assert not is_satisfiable(*inside, assumed, z3.Not(claimed)), (seed, assume, claim)
    assert proved >= 70


@pytest.mark.parametrize("values", [[0, 1], [-2, -1, 0, 1, 2], [Fraction(-1, 2), 0, Fraction(1, 3), 2]], ids=str)
def test_what_it_proves_of_finite_inputs_holds_on_every_row(values):
    proved = 0
    for seed in range(40):
        spec = twice(random_units(seed), values)
        rows = [signal_values(spec, (s, x, z)) for s in values for x in values for z in values]
        most = max(abs(row["ya"] - row["yb"]) for row in rows if abs(row["z"] - row["x"]) <= 1)
        for assume, claim in [
            ("z >= x", "yb >= ya"),
            ("z >= x", "yb > ya"),
            ("z > x", "yb > ya"),
            ("z >= x - 1", "yb >= ya"),
            ("z > x and s < 1", "yb == ya"),
            ("abs(z - x) <= 1", f"abs(ya - yb) * {most.denominator} <= {most.numerator}"),
            ("abs(z - x) <= 1", f"abs(ya - yb) * {most.denominator} < {most.numerator}"),
        ]:
            if is_proved(spec, claim, assume):
                proved += 1
                assert all(eval(claim, {}, row) for row in rows if eval(assume, {}, row)), (seed, assume, claim)
    assert proved >= 40


@pytest.mark.parametrize("domain", ["real", "real(0, 1)", "range(16)"])
@pytest.mark.parametrize("hidden", ["relu", "step", "sign"])
@pytest.mark.parametrize("last", ["identity", "step"])
def test_the_signs_of_weights_prove_monotonicity(domain, hidden, last):
    shared = [f"s{index}" for index in range(9)]
    units = random_units(1, (16, 12), [*shared, "x"], [hidden], rising=1)
    spec = twice(units | {"y": units["y"] | {"activation": last}}, domain, shared)
    assert is_proved(spec, "yb >= ya", "z >= x")
    assert not is_proved(spec, "yb > ya", "z >= x")


@pytest.mark.parametrize(("against", "rises", "rises_strictly"), [(1 - HAIR, 1, 1), (1, 1, 0), (1 + HAIR, 0, 0)])
def test_a_path_of_the_wrong_sign_may_be_outweighed(against, rises, rises_strictly):
    units = {"p": unit({"x": Fraction(1, 3), "s": 1}), "q": unit({"x": Fraction(1, 3), "s": -1})}
    spec = twice(units | {"y": unit({"p": 1, "q": -against}, 0, "identity")}, "real(0, 1)")
    assert is_proved(spec, "yb >= ya", "z >= x") == rises
    assert is_proved(spec, "yb > ya", "z > x") == rises_strictly


def test_a_rise_is_strict_only_where_the_relu_is_on():
    spec = twice({"y": unit({"x": 1, "s": 1}, -1)}, "real(0, 2)")
    assert is_proved(spec, "yb > ya", "z > x and s >= 1")
    assert not is_proved(spec, "yb > ya", f"z > x and s >= {1 - HAIR}")


def test_splitting_shows_that_a_falling_path_is_on_only_with_a_rising_one():
    units = {"p": unit({"x": 1, "s": 1}, Fraction(-1, 2)), "q": unit({"x": 1, "s": 1}, -1)}
    assert is_proved(twice(units | {"y": unit({"p": 2, "q": -1}, 0, "identity")}, "real(0, 1)"), "yb >= ya", "z >= x")
    assert not is_proved(
        twice(units | {"y": unit({"p": -1, "q": 2}, 0, "identity")}, "real(0, 1)"), "yb >= ya", "z >= x"
    )


@pytest.mark.parametrize(
    ("limit", "holds"), [("<= 4/7", True), ("< 4/7", False), (f"<= {Fraction(4, 7) - HAIR}", False)]
)
def test_the_changes_of_several_inputs_add_up(limit, holds):
    spec = twice({"y": unit({"x": Fraction(3, 7), "s": Fraction(-1, 14)})}, "real", ("s", "t"))
    spec["units"]["yb"]["weights"] = {"z": Fraction(3, 7), "t": Fraction(-1, 14)}
    assert is_proved(spec, f"abs(ya - yb) {limit}", "abs(z - x) <= 1 and abs(t - s) <= 2") == holds
    assert is_proved(spec, "yb >= ya", "z >= x and t <= s")
    assert not is_proved(spec, "yb >= ya", "z >= x and t >= s")


@pytest.mark.parametrize(("low", "high"), ["xz", "zx"])
def test_a_unit_that_is_off_in_one_copy_may_be_on_in_the_other(low, high):
    spec = twice({"y": unit({"x": 1, "s": 1}, -2)}, "real(0, 3)")
    assert is_proved(spec, "ya == yb", f"s <= 1 and {low} <= 1 and {high} <= 1")
    assert not is_proved(spec, "ya == yb", f"s <= 1 and {low} <= 1 and {high} <= {1 + HAIR}")


def test_copies_that_differ_in_a_bias_are_not_paired():
    spec = twice({"h": unit({"x": 1, "s": 1}), "y": unit({"h": 1})}, "real")
    spec["units"]["hb"]["bias"] = -HAIR
    assert not is_proved(spec, "yb >= ya", "z >= x")


@pytest.mark.parametrize(("weight", "bias", "is_ignored"), [(0, 1, True), (1, -2, True), (1, HAIR - 2, False)])
def test_a_label_ignores_an_input_that_reaches_no_live_unit(weight, bias, is_ignored):
    units = {"p": unit({"x": weight, "s": 1}, bias), "q": unit({"s": 1}, -1)}
    units |= {f"c{index}": unit({"p": index - 1, "q": 2 - index}, 0, "identity") for index in range(3)}
    spec = twice(units, "real(0, 1)")
    spec["units"] |= {f"y{copy}": {"argmax": [f"c{index}{copy}" for index in range(3)]} for copy in "ab"}
    assert is_proved(spec, "ya == yb") == is_ignored


def test_units_are_twins_whatever_they_read_with_a_weight_of_0():
    units = {"p": unit({"x": 0, "s": 1}), "q": unit({"x": 1, "s": 0}), "y": unit({"p": 2, "q": 0})}
    network = ps.from_dict(twice(units, "real")).definition.network
    twins = {network.name(signal): network.name(network.first_twins[signal]) for signal in network.unit_signals}
    assert {name: twin for name, twin in twins.items() if name != twin} == {"pb": "pa", "yb": "ya"}
