"""VNN-LIB properties, and the competition's result file."""

import csv
import re
from fractions import Fraction
from pathlib import Path

import pytest

from tests.command import pspec
from tests.needs import shared

# Y_0 is X_0 + X_1, and Y_1 is X_0 - X_1.
NETWORK = """
inputs: x[2]
domain: real
units:
  y: {from: x, weights_by_unit: [[1, 1], [1, -1]], activation: identity}
outputs: y
"""
DECLARED = "".join(f"(declare-const {name} Real)\n" for name in ("X_0", "X_1", "Y_0", "Y_1"))
BOX = "(assert (>= X_0 0)) (assert (<= X_0 1)) (assert (>= X_1 0)) (assert (<= X_1 1))\n"
TWO_BOXES = """(assert (or
  (and (>= X_0 0) (<= X_0 1) (>= X_1 0) (<= X_1 1))
  (and (>= X_0 5) (<= X_0 6) (>= X_1 0) (<= X_1 1))))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net.yaml").write_text(NETWORK)


def checked(text, *options):
    Path("p.vnnlib").write_bytes(text if isinstance(text, bytes) else text.encode())
    return pspec("verify", "net.yaml", "--against", "p.vnnlib", "--format", "vnncomp", *options)


def witness(report):
    """Each name and its number, as the competition needs them: in order, and with one word for a number."""
    assert re.fullmatch(r"sat\n\((\s*\([XY]_\d+ [^\s()]+\))+\)\n", report)
    pairs = re.findall(r"\(([XY]_\d+) ([^\s()]+)\)", report)
    assert [name for name, _ in pairs] == ["X_0", "X_1", "Y_0", "Y_1"]
    assert all(float(text) == float(Fraction(text)) for _, text in pairs)
    return [Fraction(text) for _, text in pairs]


@pytest.mark.parametrize(
    "text",
    [
        BOX + "(assert (> Y_0 2))",
        BOX + "(assert (>= Y_0 2.000000000000000000001))",
        BOX + "(assert (<= Y_1 (- 1.5)))",
        BOX + "(assert (<= Y_1 -1.5e+00))",
        BOX + "(assert (>= Y_0 1.9)) (assert (>= Y_1 0.5))",
        BOX + "(assert (or (and (>= Y_0 3)) (and (>= Y_0 1.9) (>= Y_1 0.5))))",
        BOX + "(assert (<= X_0 X_1)) (assert (>= Y_1 1E-9))",
        BOX + "(assert (<= X_0 0.5)) (assert (<= X_0 7)) (assert (>= Y_0 1.6))",
        BOX + "(assert (>= (- Y_0 1 1) 0.5))",
        BOX + "(assert (not (<= (/ Y_0 2 2) 0.5)))",
        BOX + "(assert (=> (>= Y_0 0) (>= Y_1 2)))",
        BOX + "(assert (<= 1.5 Y_0 Y_1))",
        BOX + "; (assert (>= Y_0 0))\n(assert (>= Y_0 3)) ; ) or (",
        TWO_BOXES + "(assert (>= Y_0 2.5)) (assert (<= Y_0 4.5))",
        "(assert (and (<= (- 2) X_0) (>= (- 1) X_0) (= X_1 0))) (assert (or (>= Y_0 -0.5) (<= Y_0 -2.5)))",
        "(assert (or (and (<= 0 X_0 1) (= X_1 0) (>= Y_0 2)) (and (<= 2 X_0 3) (= X_1 0) (<= Y_0 1))))",
    ],
)
def test_a_property_that_no_input_breaks(text):
    result = checked(DECLARED + text)
    assert (result.exit_code, result.stdout) == (0, "unsat\n")


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        (BOX + "(assert (>= Y_0 2))", lambda a, b: a == b == 1),
        (BOX + "(assert (<= Y_1 (- 1)))", lambda a, b: (a, b) == (0, 1)),
        (BOX + "(assert (or (>= Y_0 3) (<= Y_1 -1e0)))", lambda a, b: (a, b) == (0, 1)),
        (BOX + "(assert (= X_0 (* 2 X_1))) (assert (>= Y_0 1.5))", lambda a, b: (a, 2 * b) == (1, 1)),
        (BOX + "(assert (> X_0 0.5)) (assert (<= Y_0 0.6))", lambda a, b: 2 * a > 1 and 0 <= 5 * b <= 3 - 5 * a),
        (TWO_BOXES + "(assert (>= Y_0 7))", lambda a, b: (a, b) == (6, 1)),
        ("(assert (and (<= (- 2) X_0) (>= (- 1) X_0) (= X_1 0))) (assert (<= Y_0 -2))", lambda a, b: (a, b) == (-2, 0)),
        ("(assert (<= X_0 0)) (assert (>= Y_0 1e6))", lambda a, b: a <= 0 and a + b >= 10**6),
    ],
)
def test_a_counterexample_is_exact(text, holds):
    result = checked(DECLARED + text)
    a, b, total, difference = witness(result.stdout)
    assert result.exit_code == 1
    assert holds(a, b)
    assert (total, difference) == (a + b, a - b)


def test_a_number_with_no_decimal_form_can_be_read_as_a_float():
    report = checked(DECLARED + "(assert (= X_1 0)) (assert (= X_0 (/ 1 3))) (assert (>= Y_0 0))").stdout
    assert list(map(float, witness(report))) == [1 / 3, 0, 1 / 3, 1 / 3]


def test_variables_pair_by_their_numbers_and_not_by_their_order():
    backwards = "".join(reversed(DECLARED.splitlines(keepends=True)))
    assert witness(checked(backwards + BOX + "(assert (>= Y_1 1))").stdout) == [1, 0, 1, 1]


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_line_endings_marks_and_solver_commands_change_nothing(ending):
    head = '\ufeff; café\n(set-logic QF_LRA)\n(set-info :source |a ; (\nb|)\n(set-info :note "x ; )")\n'
    text = head + DECLARED + BOX + "(assert\t(>= Y_1 1))\n(check-sat)\n(exit)\n"
    assert witness(checked(text.replace("\n", ending)).stdout) == [1, 0, 1, 1]
    assert "p.vnnlib:14:" in checked((text + ")").replace("\n", ending)).stderr


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("(assert (or (>= Y_0 1)\n(>= Y_2 1)))", 6, "add (declare-const Y_2 Real)"),
        ("(assert (>= Y_0 1,5))", 5, "'1,5' is neither a number"),
        ("(assert (>= Y_0 inf))", 5, "'inf' is neither a number"),
        ("(assert (>= Y_0 1)\n(assert (>= Y_1 1))", 5, "never closed"),
        ("(assert (>= Y_0 1)\n(assert (>= Y_1 1)))", 5, "never closed"),
        ("\n(assert (>= Y_0 1)))", 6, "outside any"),
        ("# note", 5, "start a comment with ;"),
        ("(assert (>= Y_0))", 5, "not understood"),
        ("(assert (>= Y_0 1) (>= Y_1 1))", 5, "not understood"),
        ("(assert (or))", 5, "not understood"),
        ("(assert ())", 5, "not understood"),
        ("(assert Y_0)", 5, "a number stands where a condition must"),
        ("(assert (or (>= Y_0 1) (- Y_0 1)))", 5, "a number stands where a condition must"),
        ("(assert (>= (>= Y_0 1) 1))", 5, "a condition stands where a number must"),
        ("(assert (>= Y_0 1))\n(check-sat)\n(assert (>= Y_1 9))", 7, "after (check-sat)"),
        ("(push 1)", 5, "not understood"),
        ("(declare-const X_1 Real)", 5, "once"),
        ("(declare-const X_2 Int)", 5, "NAME Real"),
        ("(declare-const X_3 Real) (assert (>= Y_0 1))", 1, "add (declare-const X_2 Real)"),
        ("(assert (>= X_0 1))\n(assert (<= X_0 0))", 6, "no value of X_0"),
        ("(assert (>= X_0 1))", 1, "nothing is asserted of the outputs"),
        ("(assert " + "(not " * 5000 + "(>= Y_0 1)" + ")" * 5001, 5, "levels of nesting"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_mistake_has_its_line_and_a_remedy(text, line, words):
    result = checked(DECLARED + text)
    assert (result.exit_code, result.stdout) == (2, "error\n")
    assert re.match(rf"p\.vnnlib:{line}:1: error\[[a-z-]+\]: .+; .+", result.stderr)
    assert words in result.stderr


def test_the_deepest_nesting_that_is_read_is_decided():
    text = "(assert " + "(not " * 28 + "(>= Y_0 -1.5)" + ")" * 29
    assert checked(DECLARED + BOX + text + "(assert (>= Y_0 3))").stdout == "unsat\n"


def test_a_file_that_is_not_utf_8():
    assert "save it as UTF-8" in checked(DECLARED.encode("utf-16")).stderr


@pytest.mark.parametrize(
    "declared",
    [DECLARED + "(declare-const X_2 Real)", DECLARED + "(declare-const Y_2 Real)", DECLARED.rpartition("(")[0]],
)
def test_the_counts_must_be_the_networks(declared):
    result = checked(declared + BOX + "(assert (>= Y_0 3))")
    assert (result.exit_code, result.stdout) == (2, "error\n")
    assert "ports-differ" in result.stderr


def test_running_out_of_time():
    result = checked(DECLARED + BOX + "(assert (>= Y_0 3))", "--timeout", "1e-9")
    assert (result.exit_code, result.stdout) == (3, "timeout\n")


def test_a_spec_that_is_allowed_some_wrong_rows_is_unsat():
    Path("net.yaml").write_text(NETWORK + "truth_table: [[0, 0, 0, 0], [1, 1, 9, 9]]\nmin_accuracy: 0.5")
    assert pspec("verify", "net.yaml", "--format", "vnncomp").stdout == "unsat\n"


def test_the_probes():
    pytest.importorskip("onnx")
    data = shared("data/vnn")
    probes = [row for row in csv.reader((data / "instances.csv").read_text().splitlines()) if "probes/" in row[0]]
    assert len(probes) == 4
    for network, claim, answer in probes:
        result = pspec("verify", data / network, "--against", data / claim, "--format", "vnncomp")
        assert result.stdout.splitlines()[0] == answer
