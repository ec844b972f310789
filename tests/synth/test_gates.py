"""Joining and splitting threshold gates, against their truth tables."""

import random

from perceptron_spec.synth.mapping.gate import Gate
from tests.synth.helpers import corners


def random_gate(chance, sources):
    return Gate.of([(source, chance.choice([-5, -2, -1, 1, 1, 2, 3])) for source in sources], chance.randint(-3, 3))


def fires(gate, values):
    return int(gate.bias + sum(weight * values[source] for source, weight in gate.weights.items()) > 0)


def test_a_collapsed_gate_does_what_the_two_did():
    chance, collapsed = random.Random(0), 0
    for _ in range(600):
        inner, outer = random_gate(chance, [0, 1, 2]), random_gate(chance, [2, 3, 4, 5])
        if 5 in outer.weights and (gate := outer.collapsed(5, inner)):
            collapsed += 1
            assert all(fires(gate, row) == fires(outer, [*row, fires(inner, row)]) for row in corners(5))
    assert collapsed > 100


def test_steps_tell_all_that_matters_of_a_group():
    chance, counts = random.Random(1), set()
    for gate in (random_gate(chance, range(5)) for _ in range(300)):
        if gate.weights and (found := gate.steps([0, 1, 2], 3)):
            steps, rest = found
            counts.add(len(steps))
            for row in corners(5):
                lift = sum(weight * fires(step, row) for step, weight in steps)
                assert fires(rest._replace(bias=rest.bias + lift), row) == fires(gate, row)
    assert counts >= {1, 2, 3}
