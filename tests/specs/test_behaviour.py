"""Every library spec computes what it should, and its claims would notice if it did not."""

import random

import pytest

from perceptron_spec.model.ports import pack_row
from perceptron_spec.verify.verifier import verify
from tests.specs.helpers import every_row, load, replayed, some_rows, with_weight
from tests.specs.oracles import FIXED, NAMES, OVER_REALS, SIZED, expected

FIXED_CASES = [(name, None) for name in FIXED]
# A wide multiplier is slow to evaluate, and a decoder has 2**n outputs.
WIDE = [name for name in SIZED if name not in ("multiplier", "tree_multiplier", "decoder")]


def sized_cases(*sizes):
    return [(name, n) for name in SIZED for n in sizes]


def assert_computes_its_function(name, n):
    compiled = load(name, n).compile()
    for row in some_rows(compiled.network):
        inputs = pack_row(compiled.network.inputs, row)
        assert compiled.evaluate(**inputs) == expected(name, n, inputs), inputs


def assert_refuted(result, changed, name, n):
    assert result.status == "refuted"
    assert result.counterexamples
    for found in result.counterexamples:
        assert replayed(changed, found.row) != expected(name, n, found.inputs)


def test_every_spec_has_an_oracle():
    assert sorted([*FIXED, *SIZED, *OVER_REALS]) == sorted(NAMES)


@pytest.mark.parametrize(("name", "n"), FIXED_CASES + sized_cases(1, 2, 3, 5, 8))
def test_computes_its_function_and_verifies(name, n):
    assert_computes_its_function(name, n)
    result = load(name, n).verify()
    assert result.status == "verified", str(result)


@pytest.mark.parametrize(("name", "n"), [*((name, 65) for name in WIDE), ("multiplier", 33), ("tree_multiplier", 33)])
def test_computes_its_function_past_64_bits(name, n):
    assert_computes_its_function(name, n)


@pytest.mark.parametrize(("name", "n"), FIXED_CASES + sized_cases(1, 2, 3))
def test_a_changed_weight_is_refuted_exactly_when_it_changes_an_answer(name, n):
    definition = load(name, n).definition
    network = definition.network
    answers = [(row, expected(name, n, pack_row(network.inputs, row))) for row in every_row(network)]
    changes = [
        (signal, place, changed)
        for signal in network.unit_signals
        for place, weight in enumerate(network.unit(signal).weights)
        for changed in (-weight, weight + 1)
    ]
    refuted = 0
    for change in random.Random(0).sample(changes, min(len(changes), 60, 1000 // len(answers) + 3)):
        changed = with_weight(network, *change)
        result = verify(changed, definition.claims)
        if all(replayed(changed, row) == answer for row, answer in answers):
            assert result.status == "verified", change
        else:
            assert_refuted(result, changed, name, n)
            refuted += 1
    # The textbook's aptitude test shrugs off most changes, which is the fault that it teaches.
    assert refuted or name == "textbook/aptitude" or not network.units.size


def test_the_textbook_aptitude_test_is_refuted_without_its_constant_unit():
    definition = load("textbook/aptitude").definition
    changed = with_weight(definition.network, definition.network.output_signals[0], 2, 0)
    assert_refuted(verify(changed, definition.claims), changed, "textbook/aptitude", None)


BUILT_AS_CLAIMED = [
    *("ripple_adder", "constant_depth_adder", "nand_adder", "subtractor"),
    *("comparator", "majority_n", "is_zero", "word_multiplexer", "popcount", "parity"),
]
METHODS = dict.fromkeys(BUILT_AS_CLAIMED, "hashing") | {"kogge_stone_adder": "algebra", "popcount_tree": "algebra"}


@pytest.mark.parametrize("name", WIDE)
def test_is_proved_at_64_bits(name):
    result = load(name, 64).verify()
    assert result.status == "verified", str(result)
    # The solvers take turns, so which of them is first can vary.
    assert result.method == METHODS[name] if name in METHODS else result.method.split()[-1] in ("sat", "bdd", "smt")


@pytest.mark.parametrize("name", WIDE)
@pytest.mark.parametrize("end", [0, -1], ids=["first unit", "last unit"])
def test_a_changed_weight_is_refuted_at_64_bits(name, end):
    definition = load(name, 64).definition
    signal = definition.network.unit_signals[end]
    changed = with_weight(definition.network, signal, 0, -definition.network.unit(signal).weights[0])
    assert_refuted(verify(changed, definition.claims), changed, name, 64)


def test_finds_a_fault_that_sampling_would_miss():
    """With no weight on a[0], the comparator errs only where a = b + 1 and b is even: one row in 2**65."""
    definition = load("comparator", 64).definition
    changed = with_weight(definition.network, definition.network.output_signals[0], 0, 0)
    result = verify(changed, definition.claims)
    assert_refuted(result, changed, "comparator", 64)
    inputs = result.counterexamples[0].inputs
    assert (inputs["a"] - inputs["b"], inputs["b"] % 2) == (1, 0)
