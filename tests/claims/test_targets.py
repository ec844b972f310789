"""The values that synth and train are asked to fit."""

import pytest

import perceptron_spec as ps
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.targets import every_target


def targets(cell):
    definition = ps.loads(
        "inputs: [a]\nunits: {y: {weights: {a: 1}, activation: identity}}\noutputs: [y]\n"
        f"truth_table: [[0, 0], [1, {cell}]]\ntolerance: 0.1\nexpect: {{y: a}}"
    ).definition
    return every_target(Goal(definition.network, definition.claims), 2)


def test_expect_gives_the_value_of_a_cell_that_is_within_the_tolerance():
    assert targets("1.1").outputs.row(1) == [1]


def test_a_cell_past_the_tolerance_is_impossible():
    with pytest.raises(ps.SpecError, match="two different values"):
        targets("1.1001")
