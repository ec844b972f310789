import random
import threading
from fractions import Fraction

import highspy
import numpy as np
import pytest

from perceptron_spec.loader.dump import to_data
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.synth import job
from perceptron_spec.synth.gate_values import Task
from perceptron_spec.synth.netlist import Netlist
from perceptron_spec.synth.staircase import staircase
from perceptron_spec.synth.synthesis import synthesize
from tests.needs import shared
from tests.synth.helpers import assert_computes, claims_of, computed, corners, from_text, is_called_least, units


def test_xor_and_a_full_adder_take_two_units():
    for name in ("std/xor", "std/full_adder"):
        spec = synthesize(name)
        assert units(spec) == 2 and is_called_least(spec)


@pytest.mark.parametrize(("name", "size"), [("xor5", 3), ("rd53", 3), ("rd73", 3), ("9sym", 2), ("e64", 65)])
def test_public_tables_take_the_fewest_units(name, size):
    spec = synthesize(shared(f"data/pla/{name}.pla"))
    assert units(spec) == size and is_called_least(spec)


@pytest.mark.slow
def test_public_tables_take_at_most_half_as_many_units_as_cubes():
    # The header of newxcpla1 names too few outputs, so it does not read.
    specs = [synthesize(path) for path in shared("data/pla").glob("*.pla") if "newxcpla1" not in path.name]
    narrow = [spec for spec in specs if len(spec.network.input_names) <= 16]
    assert len(narrow) == 16 and not any("ran out" in spec.description for spec in specs)
    assert 2 * sum(map(units, narrow)) <= sum(spec.claims.table.row_count for spec in narrow)


def needs_at_most_two_units(rows, column):
    """By trying every small hidden unit under every small output unit."""
    points, fires = np.array(rows), np.array(column, dtype=bool)
    sums = np.array(corners(4, range(-3, 4))) @ points.T
    hidden = np.unique(np.concatenate([sums > threshold for threshold in range(-6, 7)]), axis=0)
    outer = np.array(corners(4, range(-4, 5)), dtype=np.int8) @ points.T.astype(np.int8)
    on, off = outer[:, fires], outer[:, ~fires]
    for values in hidden.astype(np.int8):
        lift = [
            np.where(values[fires] == side, on, 50).min(1) - np.where(values[~fires] == other, off, -50).max(1)
            for side, other in ((0, 0), (1, 1), (1, 0), (0, 1))
        ]
        # With a weight w on the hidden unit, the last two gaps become lift + w and lift - w.
        if ((lift[0] > 0) & (lift[1] > 0) & (lift[2].astype(int) + lift[3] > 1)).any():
            return True
    return False


@pytest.mark.slow
def test_four_inputs_get_the_fewest_units():
    chance, rows, sizes = random.Random(0), corners(4), set()
    for column in [[sum(row) % 2 for row in rows], *([chance.randint(0, 1) for _ in rows] for _ in range(12))]:
        spec = synthesize(claims_of(rows, column))
        sizes.add(units(spec))
        assert is_called_least(spec) and (units(spec) <= 2) == needs_at_most_two_units(rows, column)
    assert sizes >= {2, 3}


def test_parity_takes_a_unit_for_each_binary_digit_of_the_count():
    spec = from_text("inputs: x[9]\noutputs: y\nexpect: {y: 'x[0]^x[1]^x[2]^x[3]^x[4]^x[5]^x[6]^x[7]^x[8]'}")
    assert units(spec) == 4 and not is_called_least(spec)


VALUES = {"bits": [0, 1], "bipolar": [-1, 1], "levels": [0, 2, Fraction(5, 2)], "many": range(-6, 12), "one": [7]}


@pytest.mark.parametrize("domain", [[0, 1], [-1, 1], [0, Fraction(1, 3), 2], [-500, 0, 70000]], ids=str)
@pytest.mark.parametrize("kinds", [("bits", "bipolar", "bipolar"), ("levels", "one"), ("many", "bits")], ids="-".join)
def test_any_domains_and_output_values(domain, kinds):
    chance, rows = random.Random(1), corners(4 if len(domain) == 2 else 3, domain)
    columns = [[chance.choice([*VALUES[kind], *VALUES[kind], "-"]) for _ in rows] for kind in kinds]
    assert_computes(synthesize(claims_of(rows, *columns, domain=domain)), rows, *columns)


def test_equal_and_constant_outputs_each_get_a_unit():
    rows = corners(2)
    columns = [0, 1, 1, 0], [0, 1, 1, 0], [1, 1, 1, 1], [0, 0, 1, 1]
    spec = synthesize(claims_of(rows, *columns))
    assert_computes(spec, rows, *columns)
    assert units(spec) == 5


def test_a_weighted_sum_is_one_identity_unit():
    rows = corners(2, range(4))
    column = [Fraction(a, 2) - 3 * b + 1 for a, b in rows]
    spec = synthesize(claims_of(rows, column, domain=[0, 1, 2, 3]), single=True)
    assert to_data(spec)["units"] == {
        "y0": {"weights": {"x0": "0.5", "x1": "-3"}, "bias": "1", "activation": "identity"}
    }


def test_listed_rows_of_real_inputs():
    chance = random.Random(2)
    rows = [(Fraction(chance.randint(-999, 999), 1000), Fraction(chance.uniform(-1, 1))) for _ in range(80)]
    column = [int(a * a + b * b < 0.5) for a, b in rows]
    spec = synthesize(claims_of(rows, column, domain="real"))
    assert_computes(spec, rows, column)
    assert units(spec) <= 7


def test_rows_that_disagree_follow_the_majority():
    rows = [(0,), (0,), (0,), (1,), (2,)]
    spec = synthesize(claims_of(rows, [0, 1, 1, 0, 1], domain="real", min_accuracy=0.8))
    assert_computes(spec, rows[2:], [1, 0, 1])
    assert not is_called_least(spec)


def test_a_depth_budget_is_kept():
    spec = from_text("inputs: a[2], b[2]\noutputs: s[3]\nexpect: {s: a + b}\nbudget: {depth: 2}")
    assert spec.network.depth == 2


@pytest.mark.parametrize(
    "expression",
    [
        "a * b - c",
        "a // b + a % b",
        "(a - 9) // (2 * c + 1) + a % (2 * c + 1)",
        "(a ^ c) + (a & c) * 3 - (b | c)",
        "a / 4 if c > 0 or b == 2 else max(c, b)",
        "1 if a == b and c != 0 else -1",
        "(a >> b) + (c << b) + abs(c) + bit_length(a)",
        "a[b] and not a[0]",
    ],
)
def test_expressions_are_built_as_written_where_rows_are_too_many(expression, monkeypatch):
    monkeypatch.setattr(job, "MOST_ROWS", 1)
    domains = "{b: [1, 2], c: 'range(-3, 3)'}"
    spec = from_text(f"inputs: a[3], b, c\ndomain: {domains}\noutputs: y\nexpect:\n  y: {expression}")
    python = expression.replace("a[b]", "(a >> b & 1)").replace("a[0]", "a & 1")
    for a, b, c in [(a, b, c) for a in range(8) for b in (1, 2) for c in range(-3, 3)]:
        wanted = eval(python, {"a": a, "b": b, "c": c, "bit_length": int.bit_length})
        assert computed(spec, [a & 1, a >> 1 & 1, a >> 2, b, c]) == [wanted]


def test_a_wide_adder_takes_a_unit_for_each_output():
    spec = from_text("inputs: a[12], b[12]\noutputs: s[12], c\nexpect:\n  s: (a + b) % 4096\n  c: (a + b) >> 12")
    assert units(spec) == 13


@pytest.mark.parametrize("elsewhere", [0, 1])
def test_a_wide_table_is_built_from_its_cubes(elsewhere):
    chance = random.Random(elsewhere)
    cubes = [[chance.choice([-1, 1, "-", "-", "-", "-"]) for _ in range(20)] for _ in range(12)]
    spec = synthesize(claims_of(cubes, [1 - elsewhere] * 12, domain="bipolar", unlisted_rows=elsewhere))
    assert units(spec) <= 12
    for row in ([chance.choice([-1, 1]) for _ in range(20)] for _ in range(300)):
        is_listed = any(all(cell in ("-", value) for cell, value in zip(cube, row, strict=True)) for cube in cubes)
        assert computed(spec, row) == [is_listed ^ elsewhere]


def test_the_network_that_needs_no_search_is_right_and_small():
    rows, fires = corners(10), np.random.default_rng(0).random(1024) < 0.5
    netlist = Netlist(10)
    output = staircase(Task(np.array(rows), fires, [*map(LinearForm.of_signal, range(10))]), netlist)
    for row, wanted in zip(rows, fires, strict=True):
        values = list(row)
        for form in netlist.gates.values():
            values.append(form.bias + sum(weight * values[source] for source, weight in form.weights.items()) > 0)
        assert values[output] == wanted
    assert len(netlist.gates) <= 2 * 32


def test_a_solver_that_never_returns_does_not_hold_up_the_answer(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(highspy.Highs, "run", lambda _: released.wait())
    rows = corners(3)
    column = [sum(row) % 2 for row in rows]
    try:
        spec = synthesize(claims_of(rows, column), timeout=0.2)
    finally:
        released.set()
    assert_computes(spec, rows, column)
    assert "the time ran out" in spec.description


def test_a_solver_that_lies_cannot_spoil_the_answer(monkeypatch):
    honest, chance = highspy.Highs.getSolution, random.Random(0)

    def lying(highs):
        solution = honest(highs)
        solution.col_value = [value + chance.choice([0, 0, 1]) for value in solution.col_value]
        return solution

    monkeypatch.setattr(highspy.Highs, "getSolution", lying)
    rows = corners(4)
    columns = [[int(sum(row) > 2) for row in rows], [chance.randint(0, 1) for _ in rows]]
    assert_computes(synthesize(claims_of(rows, *columns)), rows, *columns)


def test_the_same_table_gives_the_same_spec():
    chance, rows = random.Random(5), corners(6)
    claims = claims_of(rows, [chance.randint(0, 1) for _ in rows])
    assert to_data(synthesize(claims)) == to_data(synthesize(claims))
