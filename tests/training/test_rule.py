import itertools
import random
import re
from fractions import Fraction

import pytest

import perceptron_spec as ps
from tests.training.wirings import layers, trained, unit


def textbook(rows, fires):
    """The weights, then the bias, after each update."""
    weights, steps = [0] * (len(rows[0][0]) + 1), []
    while True:
        before = len(steps)
        for inputs, wanted in rows:
            row = [*inputs, 1]
            if change := wanted - fires(sum(w * x for w, x in zip(weights, row, strict=True))):
                weights = [w + change * x for w, x in zip(weights, row, strict=True)]
                steps.append(weights)
        if len(steps) == before:
            return steps


def updates(lines):
    found = (re.search(r"(?:add|subtract): .*w = \((.*)\), b = (\S+)", line) for line in lines)
    return [[*map(Fraction, match[1].split(", ")), Fraction(match[2])] for match in found if match]


@pytest.mark.parametrize("activation", ["step", "step_ge"])
@pytest.mark.parametrize("seed", range(4))
def test_the_trace_is_the_textbook_rule(activation, seed):
    chance = random.Random(seed)
    points = [[Fraction(chance.randint(-20, 20), 10) for _ in range(3)] for _ in range(50)]
    rows = [(point, int(point[0] - 2 * point[1] + point[2] > Fraction(1, 2))) for point in points]
    table, lines = [[*point, label] for point, label in rows], []
    trained(layers(3, output={"activation": activation}, domain="real", truth_table=table), trace=lines.append)
    assert updates(lines) == textbook(rows, lambda total: total > 0 if activation == "step" else total >= 0)


def test_short_weights_are_written_as_the_trace_ends():
    rows = [(bits, int(sum(bits) > 1)) for bits in itertools.product((0, 1), repeat=3)]
    found = unit(trained(layers(3, truth_table=[[*bits, label] for bits, label in rows])), "y")
    assert [*found.weights, found.bias] == textbook(rows, lambda total: total > 0)[-1]


def test_a_wrong_class_moves_two_units():
    spec = layers(1, output={"size": 2, "activation": "identity"}, truth_table=[[0, 0], [1, 1]])
    spec["units"]["label"], lines = {"argmax": "y"}, []
    trained(spec | {"outputs": ["label"]}, trace=lines.append)
    first = lines.index("epoch 1") + 1
    assert lines[first : first + 3] == [
        "  x = (1): label = argmax(0, 0) = 0, expected 1",
        "    subtract: y[0] has w = (-1), b = -1",
        "    add: y[1] has w = (1), b = 1",
    ]


def test_the_trace_says_when_the_weights_go_round():
    lines = []
    with pytest.raises(ps.NotTrained):
        trained(layers(2, expect={"y": "x[0] ^ x[1]"}), trace=lines.append)
    assert "after epoch 3 the weights are as they were after epoch 2, so the rule would never end" in lines
