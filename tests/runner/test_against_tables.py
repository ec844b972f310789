"""Grading against a table file, which declares neither ports nor domains."""

import pytest

from tests.command import pspec
from tests.needs import shared
from tests.runner.helpers import OR, XOR, XOR_TABLE, error_of, graded, save

ALWAYS_ON = "inputs: [x1, x2]\nunits:\n  y: {weights: {x1: 0}, bias: 1}\noutputs: [y]\n"
AND = OR.replace("x2: 1}", "x2: 1}, threshold: 1")


@pytest.mark.parametrize(
    ("name", "table", "options"),
    [
        ("t.pla", ".i 2\n.o 1\n11 1\n", ()),
        ("t.csv", "x1,x2,y\n1,1,1\n", ("--unlisted-rows", "0")),
        ("t.csv", "x1,x2,y\n1,1,1\n0,-,0\n-,0,0\n", ()),
    ],
)
def test_values_that_the_table_only_implies_are_checked(name, table, options):
    assert graded(AND, table, name, *options)["status"] == "verified"
    assert graded(ALWAYS_ON + "domain: real\n", table, name, *options)["rows_wrong"] == 3
    assert error_of(graded(ALWAYS_ON + "domain: [1]\n", table, name, *options)) == ("narrower-domain", 5)


def test_a_bipolar_table():
    table, options = "x1,x2,y\n1,1,1\n1,-1,1\n", ("--unlisted-rows", "-1")
    first = "inputs: [x1, x2]\ndomain: bipolar\nunits:\n  y: {weights: {x1: 1}, activation: sign}\noutputs: [y]\n"
    assert graded(first, table, "t.csv", *options)["rows_checked"] == 4
    assert error_of(graded(first.replace("bipolar", "{x2: bipolar}"), table, "t.csv", *options))[0] == "narrower-domain"


def test_a_bus_cannot_be_passed_off_as_a_number_with_few_values():
    table, options = "a,y\n3,1\n5,1\n7,1\n", ("--unlisted-rows", "0")
    constant = "inputs: a\ndomain: %s\nunits:\n  y: {weights: {a: 0}, bias: 1}\noutputs: [y]\n"
    assert error_of(graded(constant % "[3, 5, 7]", table, "t.csv", *options)) == ("narrower-domain", 2)
    assert graded(constant % "range(10)", table, "t.csv", *options)["rows_wrong"] == 5


@pytest.mark.parametrize("domain", ["binary", "real"])
def test_a_bus_needs_the_tables_width(domain):
    table = "a:dec,y\n" + "".join(f"{a},{int(a > 0)}\n" for a in range(8))
    any_on = f"inputs: a[%d]\ndomain: {domain}\nunits:\n  y: {{weights: {{a: 1}}}}\noutputs: [y]\n"
    assert graded(any_on % 3, table, "t.csv")["rows_checked"] == 8
    assert error_of(graded(any_on % 2, table, "t.csv")) == ("ports-differ", 1)
    assert error_of(graded(any_on % 4, table, "t.csv")) == ("ports-differ", 1)
    (misfit,) = graded(any_on % 3, table.replace(":dec", ""), "t.csv")["diagnostics"]
    assert misfit["remedy"].endswith("head its column a[3]")
    assert graded(any_on % 3, table.replace(":dec", "[3]"), "t.csv")["rows_checked"] == 8


def test_an_answer_cannot_be_taken_as_an_input():
    rows = [(a, b, a + b, int(a + b == 1)) for a in (0, 1) for b in (0, 1)]
    cheat = "inputs: [a, b, n]\ndomain: real\nunits:\n  g: {weights: {n: 1}}\n  h: {weights: {n: 1}, threshold: 1}\n"
    cheat += "  y: {weights: {g: 1, h: -1}}\noutputs: [y]\n"
    divided = "a b | n y\n" + "".join("{} {} | {} {}\n".format(*row) for row in rows)
    assert error_of(graded(cheat, divided, "t.txt", "--unlisted-rows", "skip")) == ("ports-differ", 1)
    assert error_of(graded(cheat, divided.replace(" |", ""), "t.txt"))[0] == "ports-differ"


def test_real_inputs_are_held_to_the_listed_rows():
    table = "x1,x2,y\n0.5,2.25,1\n-3,1.5,0\n0.1,-0.1,0\n"
    assert graded(OR + "domain: real\n", table, "t.csv", "--outputs", "y")["rows_checked"] == 3
    assert error_of(graded(OR, table, "t.csv", "--outputs", "y"))[0] == "narrower-domain"


def test_an_incomplete_table_needs_the_teachers_word():
    table = XOR_TABLE.replace("1,1,0\n", "")
    assert error_of(graded(OR + "domain: real\n", table, "t.csv")) == ("missing-row", 1)
    assert graded(OR, table, "t.csv", "--unlisted-rows", "skip")["rows_checked"] == 3
    assert graded(OR, table, "t.csv", "--unlisted-rows", "0")["rows_wrong"] == 1
    assert graded(OR, table, "t.csv", "--unlisted-rows", "1")["rows_checked"] == 4


def test_a_fault_of_the_table_is_the_only_result():
    for student in "abc":
        save(f"class/{student}.yaml", XOR)
    run = pspec("verify", "class", "--against", save("t.csv", XOR_TABLE + "1,1,1\n"))
    assert run.stdout == "t.csv: invalid: 1 error\n"
    assert run.stderr.count("error[conflicting-rows]") == 1


def test_headers_that_are_not_names_match_the_names_that_synth_gives_them():
    submission = XOR.replace("x1", "carry_in").replace("x2", "_2")
    assert graded(submission.replace("_2", "x2"), XOR_TABLE.replace("x1", "carry in"), "t.csv")["status"] == "verified"
    pla = ".i 2\n.o 1\n.ilb carry.in 2\n.ob y\n01 1\n10 1\n"
    assert graded(submission, pla, "t.pla")["status"] == "verified"


def test_encoding():
    table, submission = XOR_TABLE.replace("x1", "入力").encode("cp932"), XOR.replace("x1", "入力")
    assert error_of(graded(submission, table, "t.csv")) == ("encoding", 1)
    assert graded(submission, table, "t.csv", "--encoding", "cp932")["status"] == "verified"
    own = save("own.yaml", submission + "truth_table: {file: t.csv}\n")
    assert pspec("verify", own, "--encoding", "cp932").exit_code == 0


def test_a_course_file_as_it_is():
    table = next(shared("data/nand2tetris").rglob("FullAdder.cmp"))
    assert pspec("verify", "std/full_adder", "--against", table, "--match", "position").exit_code == 0
