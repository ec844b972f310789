"""Which outputs earn their share."""

import itertools
import random
from fractions import Fraction

import pytest

import perceptron_spec as ps
from tests.grading.helpers import HALF_ADDER_CLAIMS, half_adder, homework, mark_of
from tests.runner.helpers import save

PORTS = "inputs: [a, b]\noutputs: [sum, carry]\n"
ROWS = "a,b,sum,carry\n0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1\n"
TABLE = "truth_table: [[0, 0, 0, 0], [0, 1, 1, 0], [1, 0, 1, 0], [1, 1, 0, 1]]\n"
SUBMISSIONS = [half_adder(), half_adder(inhibition=0), half_adder(threshold=0), half_adder(0, 0)]


def scores(submissions):
    for number, text in enumerate(submissions):
        save(f"class/s{number}/task.yaml", text)
    book = ps.grade("teacher/hw.yaml", "class", jobs=1)
    return [book.total(f"s{number}") for number in range(len(submissions))]


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("r.yaml", HALF_ADDER_CLAIMS),
        ("r.yaml", PORTS + TABLE),
        ("r.yaml", half_adder()),
        ("r.csv", ROWS),
        ("r.pla", ".i 2\n.o 2\n.ilb a b\n.ob sum carry\n01 10\n10 10\n11 01\n.e\n"),
        ("r.yaml", PORTS + "let: {s: sum, c: carry}\nproperties: [s == (a ^ b), c == (a & b)]"),
        ("r.yaml", HALF_ADDER_CLAIMS + "properties: [sum + 2 * carry == a + b]"),
        ("r.yaml", PORTS + TABLE + "properties: [sum + 2 * carry == a + b]"),
        ("r.yaml", PORTS + TABLE + "min_accuracy: 0.9"),
    ],
)
def test_every_kind_of_reference_gives_credit_by_output(name, reference):
    homework(reference, name)
    assert scores(SUBMISSIONS) == [6, 3, 3, 0]


def test_a_property_of_two_outputs_costs_both_unless_one_is_fixed():
    homework(PORTS + "properties: [sum + 2 * carry == a + b]")
    assert scores(SUBMISSIONS) == [6, 0, 0, 0]
    homework(PORTS + "expect: {carry: a & b}\nproperties: [sum + 2 * carry == a + b]")
    assert scores(SUBMISSIONS[:2]) == [6, 3]


def test_an_output_that_is_wrong_only_beyond_the_rows_shown_earns_nothing():
    reference = "inputs: x[12]\noutputs: [p, q, r]\nexpect:\n  p: x[0]\n  q: 0\n  r: x[1]\n"
    units = "{p: {weights: {'x[0]': -1}, bias: 1}, q: {from: x, weights: 1, bias: -11}, r: {weights: {'x[1]': 1}}}"
    mark = mark_of(f"inputs: x[12]\nunits: {units}\noutputs: [p, q, r]", reference)
    assert (mark["score"], mark["outputs"]) == (2, {"p": "refuted", "q": "refuted", "r": "verified"})


@pytest.mark.parametrize("seed", range(3))
def test_random_gates_score_what_brute_force_gives(seed):
    chance, rows = random.Random(seed), list(itertools.product((0, 1), repeat=3))

    def text(gates):
        units = ", ".join(f"u{at}: {{from: x, weights: {gate[:3]}, bias: {gate[3]}}}" for at, gate in enumerate(gates))
        return f"inputs: x[3]\nunits: {{{units}}}\noutputs: {{p: u0, q: u1, bus: [u2, u3]}}\n"

    def column(gate):
        return [sum(weight * bit for weight, bit in zip(gate, (*row, 1), strict=True)) > 0 for row in rows]

    right = [[chance.randint(-3, 3) for _ in range(4)] for _ in range(4)]
    tries = [[[each + chance.choice([0] * 6 + [1, -1]) for each in gate] for gate in right] for _ in range(15)]
    same = [[column(own) == column(other) for own, other in zip(gates, right, strict=True)] for gates in tries]
    homework(text(right), points=10)
    assert scores(list(map(text, tries))) == [Fraction(10, 3) * (p + q + all(bus)) for p, q, *bus in same]


def test_robust_is_proved_for_each_output():
    def network(edge):
        units = {"p": {"weights": {"x": 1}}, "q": {"weights": {"x": 1}, "threshold": edge}}
        return f"inputs: x\ndomain: real\nunits: {units}\noutputs: [p, q]"

    claims = "truth_table: [[-1, 0, 0], [1, 1, 1]]\nrobust: {radius: 0.5}"
    homework(f"inputs: x\ndomain: real\noutputs: [p, q]\n{claims}")
    assert scores([network(0.25), network(0.75)]) == [6, 3]


def test_outputs_that_are_accurate_enough_only_apart_are_left_to_the_teacher():
    mark = mark_of(half_adder(0, 0).replace("a: 1, b: 1}, threshold: 0", "a: 1}"), PORTS + TABLE + "min_accuracy: 0.75")
    assert (mark["score"], mark["diagnostics"][0]["code"]) == (None, "fails-together")


def test_an_output_that_the_table_leaves_free_has_no_share():
    homework("a b | sum carry\n0 0 | 0 -\n0 1 | 1 -\n1 0 | 1 -\n1 1 | 0 -\n", "r.txt")
    assert scores(SUBMISSIONS) == [6, 0, 6, 0]


@pytest.mark.parametrize("budget", ["units: 2", "depth: 1", "fan_in: 2", "weight: 1", "activations: [sign]"])
def test_a_broken_budget_scores_nothing(budget):
    mark = mark_of(half_adder() + "budget: {units: 99}", f"{HALF_ADDER_CLAIMS}budget: {{{budget}}}")
    assert mark["score"] == 0
    assert mark["reason"].startswith("over budget")


@pytest.mark.parametrize(("gate", "score"), [("relu", 6), ("sign", 0)])
def test_a_bus_that_must_be_a_number_is_held_to_bits(gate, score):
    units = "{u: {weights: {a: 1, b: 1}, bias: -1}, v: {weights: {a: 1, b: 1, u: -2}}}"
    submission = f"inputs: [a, b]\nactivation: {gate}\nunits: {units}\noutputs: {{s: [v, u]}}"
    assert mark_of(submission, "inputs: [a, b]\noutputs: s[2]\nexpect: {s: a + b}")["score"] == score


def test_one_undecided_output_leaves_the_mark_open_and_the_others_proved():
    reference = "inputs: [a, b]\ndomain: real\noutputs: [p, q]\nexpect: {p: a**3 + b**3 > 0, q: a > 0}"
    submission = (
        "inputs: [a, b]\ndomain: real\nunits: {p: {weights: {a: 1, b: 1}}, q: {weights: {a: 1}}}\noutputs: [p, q]"
    )
    mark = mark_of(submission, reference)
    assert (mark["status"], mark["score"], mark["outputs"]["p"]) == ("undecided", None, "undecided")
    assert mark["proved"] == (3 if mark["outputs"]["q"] == "verified" else 0)
