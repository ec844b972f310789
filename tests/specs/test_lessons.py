"""The numbers that the teaching specs are known by, and what their descriptions say of them."""

import itertools
from fractions import Fraction

import pytest

from perceptron_spec.model.ports import pack_row
from tests.specs.helpers import every_row, load
from tests.specs.oracles import FIXED

AND, NAND, OR = "step 0.5 0.5 -0.7", "step -0.5 -0.5 0.7", "step 0.5 0.5 -0.2"
AND_GE, NAND_GE, OR_GE = "step_ge 1 1 -1.5", "step_ge -1 -1 1.5", "step_ge 1 1 -0.5"

# Each unit's activation, weights and bias.
UNITS = {
    "and": [AND],
    "nand": [NAND],
    "or": [OR],
    "xor": [NAND, OR, AND],
    "xor_composed": [NAND, OR, AND],
    "xor_relu": ["relu 0.7 -0.4 -0.2", "relu -0.8 0.7 -0.3", "step 0.5 0.6 -0.2"],
    "textbook/and_threshold": [AND],
    "textbook/and_threshold_high": ["step 0.5 0.5 -0.8"],
    "textbook/and_threshold_ones": ["step 1 1 -1"],
    "textbook/and_ge_hundreds": ["step_ge 100 100 -200"],
    "textbook/and_ge_tenths": ["step_ge 0.1 0.1 -0.2"],
    "textbook/or_ge_hundreds": ["step_ge 100 100 -100"],
    "textbook/or_ge_tenths": ["step_ge 0.1 0.1 -0.1"],
    "textbook/or_ge_bias": [OR_GE],
    "textbook/and_ge_bias": [AND_GE],
    "textbook/nand_ge_bias": [NAND_GE],
    "textbook/xor_ge_bias": [NAND_GE, OR_GE, AND_GE],
    "textbook/or_hundreds": ["step 100 100 -99"],
    "textbook/nand_hundreds": ["step -100 -100 199"],
    "textbook/aptitude": ["step 100 50 20 -70", "step -50 50 50 50", "step 0 50 50 50", "step 100 100 100 -99"],
}


def units_of(name, n=None):
    network = load(name, n).definition.network
    return [(str(unit.activation), *unit.weights, unit.bias) for unit in map(network.unit, network.unit_signals)]


def parsed(unit):
    activation, *numbers = unit.split()
    return activation, *map(Fraction, numbers)


def column(name, output):
    compiled = load(name).compile()
    network = compiled.network
    return {row: compiled.evaluate(**pack_row(network.inputs, row))[output] for row in every_row(network)}


@pytest.mark.parametrize("name", UNITS)
def test_has_the_textbook_weights(name):
    assert units_of(name) == [parsed(unit) for unit in UNITS[name]]


@pytest.mark.parametrize("name", FIXED)
def test_a_spec_of_fixed_size_has_a_truth_table(name):
    assert load(name).definition.claims.table is not None


def test_the_hidden_sums_of_xor_relu_are_exact():
    trace = load("xor_relu").compile().trace(x1=1, x2=1)
    assert [trace["hidden[0]"].sum, trace["hidden[1]"].sum] == [Fraction(1, 10), Fraction(-2, 5)]
    assert trace.outputs == {"y": 0}


def test_the_textbook_aptitude_test_says_yes_to_everyone():
    assert list(column("textbook/aptitude", "suits").values()) == [1] * 512


@pytest.mark.parametrize("question", range(9))
def test_every_answer_matters_in_the_repaired_aptitude_test(question):
    verdicts = column("aptitude", "suits")
    assert any(verdicts[row] != verdicts[(*row[:question], 1, *row[question + 1 :])] for row in verdicts)


@pytest.mark.parametrize("name", ["aptitude", "textbook/aptitude"])
def test_the_aptitude_tests_ask_nine_different_questions(name):
    spec = load(name)
    questions = {spec.definition.labels[question].text for question in spec.inputs}
    assert len(questions) == 9
    assert all(question.endswith("?") for question in questions)


def test_the_linear_classifier_is_three_separate_units():
    network = load("classifier_linear").definition.network
    assert (network.units.size, network.depth) == (3, 1)


def test_the_other_classifier_needs_its_hidden_layer():
    """No plane has two points on each side whose midpoints are the same."""
    half = column("classifier_hidden", "half")

    def midpoints(value):
        pairs = itertools.combinations([row for row in half if half[row] == value], 2)
        return {tuple(map(sum, zip(*pair, strict=True))) for pair in pairs}

    assert midpoints(0) & midpoints(1)


@pytest.mark.parametrize("n", [1, 2, 3, 7, 8, 63, 64])
def test_parity_takes_a_unit_for_each_binary_digit_of_n(n):
    assert len(units_of("parity", n)) == len(f"{n:b}")


@pytest.mark.parametrize("n", [1, 2, 64])
def test_sizes_that_are_the_point(n):
    assert len(units_of("comparator", n)) == 1
    assert load("constant_depth_adder", n).definition.network.depth == 2
    assert units_of("nand_adder", n) == [parsed(NAND)] * 9 * n
    assert len(units_of("multiplier", n)) == n * n + 2 * n * (n - 1)


def test_the_alu_has_no_unit_of_its_own():
    assert {part.kind for part in load("alu").definition.network.names.parts} == {"use"}
