import math
import random
from fractions import Fraction

import pytest

import perceptron_spec as ps
from tests.networks import DOMAINS, all_rows, outputs_of, random_spec, with_table
from tests.training.wirings import PARITY, computes, layers, outputs, trained, unit


def parity(*bits):
    return sum(bits) % 2


@pytest.mark.parametrize(
    ("spec", "function"),
    [
        (layers(2, expect={"y": "all(x)"}), lambda a, b: a & b),
        (layers(7, expect={"y": "sum(x) > 3"}), lambda *bits: int(sum(bits) > 3)),
        (layers(2, [2], expect={"y": PARITY}), parity),
        (layers(4, [8], expect={"y": PARITY}), parity),
    ],
    ids=["and", "majority", "xor", "parity"],
)
def test_the_classics_are_learned_on_every_seed(spec, function):
    assert all(computes(trained(spec, seed=seed), function) for seed in range(20))


def test_the_seed_decides_the_spec():
    spec = layers(4, [8], expect={"y": PARITY})
    first, again, other = (trained(spec, seed=seed).to_yaml() for seed in (3, 3, 4))
    assert first == again != other


@pytest.mark.parametrize("activation", ["step", "step_ge", "sign", "relu"])
@pytest.mark.parametrize("last", ["step", "step_ge", "sign"])
def test_each_activation_on_bipolar_inputs(activation, last):
    off = -1 if last == "sign" else 0
    claim = {"y": f"1 if x[0] * x[1] * x[2] > 0 else {off}"}
    spec = trained(layers(3, [5, 3], activation, {"activation": last}, domain="bipolar", expect=claim))
    assert computes(spec, lambda *signs: 1 if math.prod(signs) > 0 else off, (-1, 1))


def test_several_outputs_from_one_number():
    spec = trained(layers(4, [10], output={"size": 4}, expect={"y": "x[0:2] * x[2:4]"}))
    assert computes(spec, lambda a, b, c, d: [(a + 2 * b) * (c + 2 * d) >> bit & 1 for bit in range(4)])


def clusters(count, spread):
    """Three classes whose two inputs differ in scale by nine orders."""
    chance, centres = random.Random(0), [(0, 0), (4, 1), (1, 4)]
    points = [(label, [chance.gauss(centre, spread) for centre in centres[label]]) for label in [0, 1, 2] * count]
    return [[Fraction(f"{a * 1e-4:.6g}"), Fraction(f"{b * 1e5 + 3e7:.9g}"), label] for label, (a, b) in points]


@pytest.mark.parametrize("hidden", [[], [6]])
@pytest.mark.parametrize("scores", ["identity", "relu"])
def test_three_classes_by_argmax(hidden, scores):
    rows = clusters(100, 0.95)
    spec = layers(2, hidden, "relu", {"size": 3, "activation": scores}, domain="real", min_accuracy=0.95)
    spec["units"]["label"] = {"argmax": "y"}
    result = trained(spec | {"outputs": ["label"], "truth_table": rows})
    assert sum(outputs(result, row[:2]) == row[2:] for row in rows) >= 285


def test_three_classes_one_hot():
    rows = [[a, b, *(int(label == each) for each in range(3))] for a, b, label in clusters(100, 0.7)]
    result = trained(layers(2, output={"size": 3}, domain="real", min_accuracy=0.95, truth_table=rows))
    assert sum(outputs(result, row[:2]) == row[2:] for row in rows) >= 285


def test_a_curve_within_a_tolerance():
    rows = [[Fraction(step, 10), round(5000 + 1000 * math.sin(step / 10))] for step in range(60)]
    spec = layers(1, [12], "relu", {"activation": "identity"}, domain="real", tolerance=50, truth_table=rows)
    result = trained(spec)
    assert all(abs(outputs(result, [x])[0] - y) <= 50 for x, y in rows)


def test_an_exact_line_gets_its_own_numbers():
    claim = {"y": "x[0] / 3 - 1000.25 * x[1] + 7"}
    found = unit(trained(layers(3, output={"activation": "identity"}, domain="range(-3, 3)", expect=claim)), "y")
    assert (found.weights, found.bias) == ([Fraction(1, 3), Fraction("-1000.25"), 0], 7)


def test_the_tolerance_of_a_table_does_not_loosen_expect():
    keys = {"truth_table": [[0, 0], [1, Fraction("1.234")]], "tolerance": 0.4, "expect": {"y": "1.234 * x[0]"}}
    assert unit(trained(layers(1, output={"activation": "identity"}, **keys)), "y")[1:3] == ([Fraction("1.234")], 0)


def test_an_outlier_is_let_go():
    rows = [[0, 32], [10, 50], [20, 68], [30, 86], [40, 9999], [100, 212]]
    spec = layers(1, output={"activation": "identity"}, domain="real", min_accuracy=0.8, truth_table=rows)
    assert unit(trained(spec), "y")[1:3] == ([Fraction("1.8")], 32)


@pytest.mark.parametrize(
    ("claim", "last", "function"), [("abs(x[0] - x[1])", "identity", lambda a, b: abs(a - b)), ("max(x)", "relu", max)]
)
def test_relu_networks_fit_with_no_tolerance(claim, last, function):
    spec = trained(layers(2, [4], "relu", {"activation": last}, domain="range(0, 8)", expect={"y": claim}))
    assert computes(spec, function, range(8))


@pytest.mark.parametrize(
    "claims",
    [
        {"truth_table": [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, "x"]]},
        {"truth_table": [[0, 0, 0], [0, 1, 1], [1, 0, 1]], "unlisted_rows": "skip"},
        {"expect": {"y": PARITY}, "assume": "sum(x) < 2"},
    ],
)
def test_rows_that_are_not_claimed_make_xor_possible(claims):
    assert computes(trained(layers(2, **claims)), lambda a, b: a | b)


def test_gradients_pass_through_a_used_spec():
    spec = """
    inputs: x[3]
    units:
      p: {from: x, weights: learn}
      q: {from: x, weights: learn}
      differ: {use: std/xor, from: [p, q]}
    outputs: {y: differ}
    expect: {y: 1 <= sum(x) <= 2}
    """
    assert computes(trained(spec), lambda *bits: int(1 <= sum(bits) <= 2))


def test_properties_choose_among_patterns():
    claims = ["sum(y) == 1", "y[0] == x[0]", "y[1] <= x[1]", "y[2] <= 1 - x[1] * x[2]"]
    spec = trained(layers(3, output={"size": 3}, properties=claims))
    rows = {(1, 1, 1): [1, 0, 0], (0, 1, 1): [0, 1, 0], (0, 0, 1): [0, 0, 1], (1, 0, 0): [1, 0, 0]}
    assert {row: outputs(spec, row) for row in rows} == rows
    assert sum(outputs(spec, (0, 1, 0))) == 1


def test_a_property_cannot_choose_a_class_that_fixed_scores_rule_out():
    spec = """
    inputs: [a, b]
    units:
      p: {weights: {a: 1}, activation: identity}
      q: {weights: {b: 2}, activation: identity}
      r: {from: [a, b], weights: learn, activation: identity, bias: -9}
      k: {argmax: [p, q, r]}
    outputs: [k]
    properties: [k != b or a + b == 0]
    """
    assert computes(trained(spec), lambda a, b: 2 if a or b else 0)


def test_a_property_guides_a_hidden_layer():
    spec = trained(layers(2, [2], expect={"y": PARITY}, properties=["h0[0] == all(x)"]))
    assert computes(spec, parity)
    assert [spec.compile().trace(x=number)["h0[0]"].value for number in range(4)] == [0, 0, 0, 1]


def test_a_property_bounds_a_value():
    claims = ["abs(y - x * x) < 4", "y != 0"]
    spec = trained(layers(1, [8], "relu", {"activation": "identity"}, domain="range(3, 16)", properties=claims))
    assert all(abs(outputs(spec, [x])[0] - x * x) < 4 for x in range(3, 16))


def test_a_narrow_assumption_over_a_vast_domain():
    spec = trained(layers(18, assume="200000 <= x < 200010", expect={"y": "x > 200004"}))
    numbers = range(200000, 200010)
    assert [spec.compile().evaluate(x=number)["y"] for number in numbers] == [0] * 5 + [1] * 5


def test_a_wide_comparator_by_counterexamples():
    spec = {"inputs": "a[16], b[16]", "units": {"y": {"from": "a, b", "weights": "learn"}}, "outputs": ["y"]}
    found = unit(trained(spec | {"expect": {"y": "a > b"}}), "y")
    powers = [2**bit for bit in range(16)]
    assert (found.weights, found.bias) == (powers + [-power for power in powers], 0)


def test_wide_integer_inputs_by_counterexamples():
    spec = trained(layers(2, domain="range(0, 3000)", expect={"y": "3 * x[0] - 7 * x[1] > 1234"}))
    edge = [(a, b) for b in range(0, 1100, 7) for a in range((1234 + 7 * b) // 3 - 1, (1234 + 7 * b) // 3 + 3)]
    assert all(outputs(spec, row) == [int(3 * row[0] - 7 * row[1] > 1234)] for row in edge)


def test_forgotten_units_of_random_networks_are_learned_again():
    learned = 0
    for seed in range(40):
        original = random_spec(seed, domains=DOMAINS, inputs=3, units=5, fan_in=3)
        name = random.Random(seed).choice(original["outputs"])
        known = original["units"][name]
        forgotten = {"from": list(known["weights"]), "weights": "learn", "activation": known["activation"]}
        try:
            spec = trained(with_table(original) | {"units": original["units"] | {name: forgotten}}, restarts=1)
        except ps.NotTrained:
            continue
        assert all(outputs(spec, row) == outputs_of(original, row) for row in all_rows(original))
        learned += 1
    assert learned >= 38
