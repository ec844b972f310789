import os
import subprocess
import sys

import pytest

from tests.command import pspec

pty = pytest.importorskip("pty")

MIXED = """
inputs: n[3], side, size, pair[2], flags[2]
domain: {side: bipolar, size: real, pair: [0, 1, 2]}
labels: {n: How many?, "flags[1]": Second flag?, total: The total}
units:
  total: {weights: {n: [1, 2, 4], side: 10, size: 1, pair: [100, 200], flags: [1000, 2000]}, activation: identity}
outputs: [total]
"""


def answered(answers, *arguments):
    """Runs with a terminal as standard input, on which the answers have been typed."""
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, answers.encode())
        command = [sys.executable, "-m", "perceptron_spec", "run", *map(str, arguments)]
        return subprocess.run(command, stdin=terminal, capture_output=True, encoding="utf-8", timeout=60)
    finally:
        os.close(keyboard)
        os.close(terminal)


def test_it_asks_each_label_again_after_a_wrong_answer_and_ends_with_the_outputs_label():
    done = answered("maybe\n\nY\n" + "n\n" * 7 + "ｎ\n", "std/aptitude")
    assert (done.returncode, done.stdout) == (0, "suits=1\nThis course suits you\n")
    assert done.stderr.count("(1/9) Do you enjoy working out puzzles? [y/n]") == 3
    assert done.stderr.count("Please answer y or n.") == 2
    assert "(9/9) Would you take a class in a field that is new to you?" in done.stderr


def test_only_what_is_missing_is_asked():
    done = answered("no\n" * 8, "std/aptitude", "puzzles=0")
    assert done.stdout == "suits=0\nAnother course may suit you better\n"
    assert "puzzles" not in done.stderr


def test_buses_and_other_domains(tmp_path):
    (tmp_path / "mixed.yaml").write_text(MIXED)
    done = answered("8\n1,1\n5\nn\n1/0\n0,5\n0.25\n1\n1 3\n1 2\nn\ny\n", tmp_path / "mixed.yaml")
    assert done.stdout == "total=2495.25\nThe total: 2495.25\n"
    assert done.stderr.count("Please answer") == 6
    assert "How many? [0 to 7]" in done.stderr and "Second flag? [y/n]" in done.stderr


def test_a_wrong_argument_is_reported_before_any_question():
    done = answered("", "std/xor", "x3=1")
    assert (done.returncode, "error[bad-input]" in done.stderr, "[y/n]" in done.stderr) == (2, True, False)


def test_end_of_input_stops_it_with_no_answer():
    done = answered("y\n\x04", "std/xor")
    assert (done.returncode, done.stdout) == (130, "")


def test_without_a_terminal_nothing_is_asked():
    result = pspec("run", "std/xor", "x1=1", input="y\n")
    assert (result.exit_code, "error[bad-input]" in result.stderr) == (2, True)


def test_an_answer_may_be_a_name_or_anything_that_a_table_takes(tmp_path):
    (tmp_path / "named.yaml").write_text(MIXED.replace("labels: {", "labels: {pair: {0: none, 2: both}, "))
    done = answered("0o5\nfalse\n010\n1\nboth, none\nn\nn\n", tmp_path / "named.yaml")
    assert done.stdout == "total=196\nThe total: 196\n"
    assert done.stderr.count("Please answer") == 1 and "each none, both, or 0, 1, 2" in done.stderr


def test_each_element_is_asked_for_within_its_own_domain(tmp_path):
    domain = "domain:\n  x[0]: real(2, 3)\n  x[1]: bipolar\n"
    (tmp_path / "own.yaml").write_text(
        f"inputs: x[2]\n{domain}units: {{y: {{from: x, weights: 1, activation: identity}}}}\noutputs: y"
    )
    done = answered("1\n2.5\n2\nn\n", tmp_path / "own.yaml")
    assert done.stdout == "y=1.5\n"
    assert done.stderr.count("x[0] [any real number from 2 up to 3]") == done.stderr.count("x[1] [y/n]") == 2
