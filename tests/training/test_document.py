from fractions import Fraction

import yaml

import perceptron_spec as ps
from tests.training.wirings import PARITY, computes, layers, trained, unit


def written(text):
    return yaml.load(ps.train(ps.loads(text)).to_yaml(), yaml.BaseLoader)


def test_all_but_the_learned_numbers_is_kept():
    text = """
    name: gate
    description: One unit learns.
    inputs: [a, b]
    labels: {a: First}
    units:
      both: {weights: {a: 1/3, b: 1/3}, threshold: 1/2}
      y: {from: [a, b, both], weights: learn, activation: step_ge}
    outputs: [y]
    expect: {y: a ^ b}
    """
    before, after = yaml.load(text, yaml.BaseLoader), written(text)
    learned, _ = after["units"].pop("y"), before["units"].pop("y")
    assert after == before
    assert list(learned) == ["from", "weights", "bias", "activation"]


def test_a_written_bias_stays():
    spec = layers(2, [2], output={"bias": 0}, expect={"y": PARITY})
    spec["units"]["h0"]["threshold"] = [100, Fraction(1, 7)]
    result = trained(spec)
    assert computes(result, lambda a, b: a ^ b)
    assert [unit(result, name).bias for name in ("h0[0]", "h0[1]", "y")] == [-100, Fraction(-1, 7), 0]


def test_each_copy_of_a_repeated_entry_gets_its_own_numbers():
    text = """
    params: {n: 2}
    inputs: a[n], b[n]
    units:
      add[i]: {for: i in range(n), use: std/half_adder, from: "a[i], b[i]"}
      y[i+1]:
        for: i in range(n)
        from: add[i]
        weights: learn
        threshold: i + 0.5
      none[i]: {for: i in range(0), from: a, weights: learn}
    outputs: [y]
    expect: {y: ["a[0] & b[0]", "a[1] | b[1]"]}
    """
    assert computes(trained(text), lambda a0, a1, b0, b1: [a0 & b0, a1 | b1])
    units = written(text)["units"]
    assert units["add[i]"]["for"] == "i in range(n)"
    assert (units["y[2]"]["from"], units["y[2]"]["threshold"]) == ("add[1].sum, add[1].carry", "1.5")


def test_a_weight_on_the_constant_one_acts_as_the_bias():
    text = (
        "{inputs: [a, b], units: {y: {from: [1, a, b, a], weights: learn, bias: 0}}, outputs: [y], expect: {y: a & b}}"
    )
    assert written(text)["units"]["y"] == {"from": ["1", "a", "b", "a"], "weights": ["-2", "2", "1", "0"], "bias": "0"}


def test_a_unit_that_no_claim_depends_on_gets_zeros():
    spec = layers(2, expect={"y": "any(x)"})
    spec["units"]["spare"] = {"from": "x", "weights": "learn", "threshold": 3}
    assert unit(trained(spec), "spare")[1:3] == ([0, 0], -3)


def test_steps_get_small_whole_numbers():
    for seed in range(5):
        units = trained(layers(2, [2], expect={"y": PARITY}), seed=seed).definition.network.units
        assert units.denominators.max() == 1
        assert abs(units.numerators).max() <= 9
