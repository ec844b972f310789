import itertools
import pickle
import random
from fractions import Fraction

import pytest

import perceptron_spec as ps
from perceptron_spec.base.deadline import OutOfTime
from perceptron_spec.base.progress import listening
from perceptron_spec.training import trainer
from tests.training.wirings import PARITY, layers, trained


def failure(spec, **options):
    with pytest.raises(ps.NotTrained) as raised:
        trained(spec, **options)
    return raised.value


def test_one_unit_learns_exactly_the_separable_functions_of_two_inputs():
    impossible = []
    for column in itertools.product((0, 1), repeat=4):
        rows = dict(zip(itertools.product((0, 1), repeat=2), column, strict=True))
        try:
            trained(layers(2, truth_table=[[*row, value] for row, value in rows.items()]))
        except ps.NotTrained as stopped:
            assert stopped.accuracy == Fraction(3, 4)
            assert {rows[row.inputs] for row in stopped.proof.must_fire} == {1}
            assert {rows[row.inputs] for row in stopped.proof.must_not_fire} == {0}
            impossible.append(column)
    assert impossible == [(0, 1, 1, 0), (1, 0, 0, 1)]


def test_too_few_hidden_units_give_the_best_accuracy_and_no_proof():
    stopped = failure(layers(2, [1], expect={"y": PARITY}), restarts=1)
    assert (stopped.accuracy, stopped.proof, len(stopped.history.restarts)) == (Fraction(3, 4), None, 1)
    assert str(pickle.loads(pickle.dumps(stopped))) == str(stopped)


def test_a_fixed_bias_is_named_as_the_obstacle():
    stopped = failure(layers(2, output={"bias": 0}, expect={"y": "all(x)"}), restarts=0)
    assert stopped.accuracy == Fraction(3, 4)
    assert "if its bias is free" in str(stopped)


def test_a_value_that_the_activation_cannot_give():
    assert "no weights can get 1 row right, such as x=3" in str(failure(layers(2, expect={"y": "sum(x)"})))


def test_a_property_that_cannot_guide_is_still_verified():
    spec = layers(2, output={"size": 2, "activation": "identity"}, properties=["y[0] * y[0] + y[1] * y[1] < 0"])
    stopped = failure(spec, restarts=0)
    assert stopped.result.status == "refuted"
    assert "too many learned signals" in str(stopped)


def test_running_out_of_time():
    assert "the time ran out" in str(failure(layers(8, [2], expect={"y": PARITY}), timeout=1e-9))


def test_an_attempt_that_is_cut_short_still_counts():
    def stop_early(task, share):
        if task.startswith("training") and share > 0.5:
            raise OutOfTime

    with listening(stop_early):
        stopped = failure(layers(2, [1], expect={"y": PARITY}))
    assert "the time ran out" in str(stopped)
    assert (stopped.accuracy, min(stopped.history.errors)) == (Fraction(3, 4), 1)


@pytest.mark.parametrize("output", [{}, {"activation": "identity"}])
def test_weights_beyond_the_range_of_floats_are_not_found(output):
    rows = [[Fraction("1.234e-310"), 1], [Fraction("2.345e-310"), 0]]
    assert "no exact numbers" in str(failure(layers(1, output=output, domain="real", truth_table=rows), restarts=0))


def test_a_row_that_is_not_found_in_time_is_not_said_to_be_missing(monkeypatch):
    monkeypatch.setattr(trainer, "_GRACE", 0)
    wiring = "inputs: a[32], b[32]\nunits: {y: {from: [a, b], weights: learn}}\noutputs: [y]\nexpect: {y: a > b}\n"
    with pytest.raises(ps.NotTrained, match="the time ran out before the rows"):
        ps.train(ps.loads(wiring + "assume: a * b == 3000000019 * 4000000007"), timeout=0.2)


def test_a_proof_too_long_to_read_is_kept_but_not_printed():
    chance = random.Random(0)
    rows = [[*(chance.randrange(10**6) for _ in range(12)), number % 2] for number in range(80)]
    stopped = failure(layers(12, domain="real", truth_table=rows), restarts=0)
    assert "no single unit computes" in str(stopped) and len(str(stopped)) < 400 < len(str(stopped.proof))


HEAD = "inputs: [a, b]\noutputs: [y]\n"
LEARNS = HEAD + "units: {y: {from: [a, b], weights: learn}}\n"


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        (HEAD + "units: {y: {weights: {a: 1}}}\nexpect: {y: a}", "nothing-to-learn", 1),
        (HEAD + "expect: {y: a}", "nothing-to-learn", 1),
        (HEAD + "units: {y: {weights: {a: 1}}, h: {from: a, weights: learn}}\nexpect: {y: a}", "no-guidance", 4),
        (LEARNS, "no-claim", 1),
        (LEARNS + "truth_table: [[0, 0, 0]]", "missing-row", 4),
        (LEARNS + "expect: {y: a // b}", "division-by-zero", 4),
        (LEARNS + "expect: {y: a}\nbudget: {depth: 0}", "over-budget", 5),
        (LEARNS + "truth_table: [[1, 1, 0]]\nexpect: {y: a}", "impossible-claim", 5),
        (LEARNS + "domain: real\ntruth_table: [[1e400, 0, 1], [0, 0, 0]]", "too-large", 5),
    ],
)
def test_specs_that_cannot_be_trained(text, code, line):
    with pytest.raises(ps.SpecError) as raised:
        trained(text)
    assert [(found.code, found.line) for found in raised.value.diagnostics] == [(code, line)]


@pytest.mark.parametrize("options", [{"seed": -1}, {"seed": 0.5}, {"seed": None}, {"restarts": -1}])
def test_bad_arguments(options):
    with pytest.raises(ValueError, match="whole number"):
        trained(LEARNS + "expect: {y: a}", **options)


@pytest.mark.parametrize("timeout", [0, -1, float("nan")])
def test_bad_timeouts(timeout):
    with pytest.raises(ValueError, match="seconds above 0"):
        trained(LEARNS + "expect: {y: a}", timeout=timeout)
