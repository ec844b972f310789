"""Layers whose `sources_by_unit` picks the source of each weight."""

import numpy as np
import pytest

import perceptron_spec as ps


def layer(positions, weights="weights_by_unit: [[1, 2], [3, 0]]"):
    entry = f"{{from: x, sources_by_unit: {positions}, {weights}, activation: identity}}"
    return ps.loads(f"inputs: x[3]\nunits:\n  y: {entry}\noutputs: y")


@pytest.mark.parametrize("weights", ["weights_by_unit: [[1, 2], [3, 0]]", "weights_by_input: [[1, 3], [2, 0]]"])
def test_each_weight_reads_its_position_and_zero_is_no_wire(weights):
    spec = layer("[[2, 0], [1, 0]]", weights)
    assert spec.compile()(np.eye(3, dtype=int)).T.tolist() == [[2, 0, 1], [0, 3, 0]]
    assert spec.definition.network.units.fan_ins.tolist() == [2, 1]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["[[0, 3], [1, 0]]"], "index-out-of-range"),
        (["[[0, -1], [1, 0]]"], "index-out-of-range"),
        (["[[0, 0.5], [1, 0]]"], "index-out-of-range"),
        (["[[0, 1]]"], "wrong-shape"),
        (["[0, 1]"], "wrong-shape"),
        (["[[0, 1]]", "weights: 1"], "conflicting-keys"),
    ],
)
def test_positions_that_do_not_fit_are_errors(arguments, code):
    with pytest.raises(ps.SpecError) as failure:
        layer(*arguments)
    assert [(found.code, found.line) for found in failure.value.diagnostics] == [(code, 3)]
