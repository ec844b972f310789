"""`train --rule`, against the rule as it is worked by hand."""

import pickle
import random
from fractions import Fraction
from pathlib import Path

import pytest

import perceptron_spec as ps
from perceptron_spec.training.perceptron_rule import rule_for
from tests.command import pspec
from tests.training.wirings import computes, unit

FIRES = {"step": lambda s: int(s > 0), "step_ge": lambda s: int(s >= 0), "sign": lambda s: 1 if s >= 0 else -1}
GATE = "inputs: [a, b]\nunits:\n  y: %s\noutputs: [y]\nexpect: {y: %s}\n"
XOR = GATE % ("{weights: {a: 0, b: 0}}", "a ^ b")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def by_hand(rows, weights, bias, rate, fires, fixed_bias, epochs):
    steps = []
    for epoch in range(1, epochs + 1):
        for inputs, target in rows:
            total = sum(w * x for w, x in zip(weights, inputs, strict=True)) + bias
            error = target - fires(total)
            weights = [w + rate * error * x for w, x in zip(weights, inputs, strict=True)]
            bias += 0 if fixed_bias else rate * error
            steps.append((epoch, inputs, total, fires(total), target, weights, bias))
        if all(step[3] == step[4] for step in steps[-len(rows) :]):
            break
    return steps


def history_of(spec, **options):
    try:
        return ps.train(spec, rule=True, **options).history
    except ps.NotTrained as failure:
        return failure.history


@pytest.mark.parametrize("seed", range(18))
def test_every_step_is_the_one_worked_by_hand(seed):
    chance, activation, fixed = random.Random(seed), list(FIRES)[seed % 3], seed % 4 == 0
    scale = 10**20 if seed > 14 else 1
    points = [[Fraction(chance.randint(-20, 20), 10) for _ in range(3)] for _ in range(chance.choice([5, 70]))]
    rows = [(point, FIRES[activation](point[0] - 2 * point[1] + Fraction(1, 7))) for point in points]
    weights, bias = [Fraction(chance.randint(-9, 9) * scale, 4) for _ in range(3)], Fraction(chance.randint(-9, 9), 7)
    rate = chance.choice([1, Fraction(1, 10), Fraction(2, 3)]) * scale
    entry = {"from": "x", "weights": weights, "threshold": -bias, "activation": activation}
    table = [[*point, target] for point, target in rows]
    spec = ps.from_dict(
        {"inputs": "x[3]", "domain": "real", "units": {"y": entry}, "outputs": "y", "truth_table": table}
    )
    history = history_of(spec, rate=rate, fixed_bias=fixed, epochs=12)
    found = [
        (s.epoch, list(s.inputs.values()), s.sum, s.output, s.target, list(s.weights.values()), s.bias)
        for s in history.steps
    ]
    wanted = by_hand(rows, weights, bias, rate, FIRES[activation], fixed, 12)
    assert found == (wanted if history.repeats is None else wanted[: len(found)])
    assert found


def test_rows_come_in_the_order_of_the_table_and_then_the_rest():
    text = GATE % ("{weights: {a: 0, b: 0}}", "a and b") + "truth_table: [[1, 1, 1], [1, 0, 0]]\n"
    steps = history_of(ps.loads(text)).steps[:4]
    assert [tuple(step.inputs.values()) for step in steps] == [(1, 1), (1, 0), (0, 0), (0, 1)]


def test_the_trace_has_the_right_rows_and_the_threshold():
    Path("or.yaml").write_text(GATE % ("{weights: {a: 0.2, b: 0.9}, threshold: 0.5}", "a or b"))
    result = pspec("train", "or.yaml", "--rule", "--rate", "0.2", "--trace", "-o", "out.yaml")
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert lines[2:7] == [
        "epoch | a b | sum output target error | w[a] w[b] threshold",
        "start | | | 0.2 0.9 0.5",
        "1 | 0 0 | -0.5 0 0 0 | 0.2 0.9 0.5",
        "1 | 0 1 | 0.4 1 1 0 | 0.2 0.9 0.5",
        "1 | 1 0 | -0.3 0 1 1 | 0.4 0.9 0.3",
    ]
    assert len(lines) == 4 + 8 + 2
    assert "y: {weights: {a: 0.4, b: 0.9}, threshold: 0.3}" in Path("out.yaml").read_text()


def test_xor_stops_at_the_cycle_and_shows_it():
    Path("xor.yaml").write_text(XOR)
    result = pspec("train", "xor.yaml", "--rule", "-o", "out.yaml")
    assert result.exit_code == 1 and not Path("out.yaml").exists()
    assert "a cycle: after epoch 3 the weights are as they were after epoch 2" in result.stderr
    assert [line.split()[0] for line in result.stderr.splitlines() if "|" in line] == ["epoch", *"3333"]
    assert "must not fire" in result.stderr


@pytest.mark.parametrize(
    ("units", "written"),
    [
        ("y: {from: [1, a, b], weights: [2, 0, 0]}", "y: {from: [1, a, b], weights: [-"),
        ("y: {from: [1, a, b], weights: [2, 0, 0], bias: 1}", "bias: -"),
        ("y: {from: [b, a, a], weights: 0.5}", "from: [b, a, a]"),
        ("y: {weights: {'a, b': 3}, threshold: -2}", "threshold: "),
        ("y: {from: [a, b], weights: learn}", "bias: -"),
        ("y: {from: [a, b], weights_by_input: [[1], [-1]], threshold: 0}", "weights_by_input"),
        ("y: {from: [a, b], weights_by_unit: [[1, -1]], sources_by_unit: [[1, 0]]}", "weights_by_unit"),
        ("y[i]: {for: i in range(1), weights: {a: i, b: 5}}", "y[0]"),
        ("n: {use: std/not, from: [a]}\n  y: {weights: {n: 1, b: 1}}", "std/not"),
        ("h: {weights: {a: 7}}\n  y: {from: [h, b], weights: learn}", "{a: 7}"),
    ],
)
def test_each_way_of_writing_weights_is_written_back(units, written):
    text = ps.train(
        ps.loads(f"inputs: [a, b]\nunits:\n  {units}\noutputs: [y]\nexpect: {{y: a and b}}"), rule=True
    ).to_yaml()
    assert written in text
    assert computes(ps.loads(text), lambda a, b: a & b)


def test_scores_under_an_argmax_move_in_pairs():
    scores = {"from": "x", "weights_by_unit": [[1], [0]], "activation": "identity"}
    spec = {
        "inputs": "x",
        "units": {"s": scores, "c": {"argmax": "s"}},
        "outputs": "c",
        "truth_table": [[1, 1], [0, 0]],
    }
    trained = ps.train(ps.from_dict(spec), rule=True, rate="1/2")
    half = Fraction(1, 2)
    first = [(step.unit, step.error, step.weights["x"], step.bias) for step in trained.history.steps[:2]]
    assert first == [("s[0]", -1, half, -half), ("s[1]", 1, half, half)]
    assert computes(trained, lambda x: x)


def test_the_remedies_work():
    Path("far.yaml").write_text(GATE % ("{weights: {a: 1, b: 1}, bias: 50}", "a and b"))
    assert "--rule" in pspec("train", "far.yaml").stderr
    assert "try more --epochs" in pspec("train", "far.yaml", "--rule", "--epochs", 2).stderr
    assert "let the bias learn" in pspec("train", "far.yaml", "--rule", "--fixed-bias").stderr
    assert pspec("train", "far.yaml", "--rule").exit_code == 0


@pytest.mark.parametrize(
    "options", ["--rate 1", "--fixed-bias", "--rule --rate 0", "--rule --rate 0,1", "--rule --rate 1/0"]
)
def test_a_bad_option_is_a_usage_error(options):
    assert pspec("train", "std/and", *options.split()).exit_code == 2


def rule_applies(definition):
    try:
        rule_for(definition)
    except ps.SpecError:
        return False
    return True


def test_a_hidden_layer_is_refused():
    assert "error[not-one-layer]" in pspec("train", "std/xor", "--rule").stderr
    assert [rule_applies(ps.load(name).definition) for name in ("std/xor", "std/and", "std/abs")] == [
        False,
        True,
        False,
    ]


def test_weights_that_break_a_property_are_not_written():
    text = "inputs: [a, b]\nunits: {y: {weights: {a: 1, b: 1}}}\noutputs: [y]\ntruth_table: [[0, 0, 0], [1, 1, 1]]\n"
    with pytest.raises(ps.NotTrained, match="refuted"):
        ps.train(ps.loads(text + "unlisted_rows: skip\nproperties: [y <= a]"), rule=True)


def test_a_long_run_stops_at_the_timeout():
    spec = ps.loads(GATE % ("{weights: {a: 1, b: 1}, bias: 1e12}", "a and b"))
    with pytest.raises(ps.NotTrained, match="time ran out"):
        ps.train(spec, rule=True, epochs=10**12, timeout=0.2)


def test_steps_give_units_that_the_network_takes():
    definition = ps.loads(GATE % ("{weights: {a: 0, b: 0}}", "a or b")).definition
    rule = rule_for(definition, Fraction(1, 2))
    *_, last = rule.steps()
    assert rule.ending == "converged" and last.is_right
    assert ps.Spec(definition._replace(network=definition.network.with_units(last.units))).verify()


def test_any_trained_spec_keeps_its_history():
    trained = pickle.loads(pickle.dumps(ps.train(ps.loads(GATE % ("{from: [a, b], weights: learn}", "a and b")))))
    assert (trained.history.errors[0], trained.history.errors[-1]) == (1, 0)
    assert list(trained.history.plane.lines[-1].weights) == unit(trained, "y").weights
    assert ps.load("std/and").history is None
