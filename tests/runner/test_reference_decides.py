"""A reference alone decides the ports, their direction, the domains and how its cells read."""

import random
from itertools import product

import pytest

import perceptron_spec as ps
from perceptron_spec.runner.check import reference_of
from perceptron_spec.runner.options import CheckOptions
from tests.command import pspec
from tests.runner.helpers import OR, error_of, graded, save

AND = OR.replace("x2: 1}", "x2: 1}, threshold: 1")
HALF_ADDER = "a,b,sum,carry\n0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1\n"
TAKES_SUM = "{inputs: [a, b, sum], units: {carry: {weights: {a: 1, sum: -1}}}, outputs: [carry]}"
ADDS_UP = "inputs: [a, b]\noutputs: [sum, carry]\nproperties: [sum + 2 * carry == a + b]\n"
GIVES_TWO = (
    "{inputs: [a, b], units: {t: {from: [a, b], weights: 1, activation: identity}}, outputs: {sum: t, carry: 0}}"
)
RELU_HALF_ADDER = """
inputs: [a, b]
activation: relu
units:
  carry: {from: [a, b], weights: 1, bias: -1}
  sum: {weights: {a: 1, b: 1, carry: -2}}
outputs: [sum, carry]
"""


def test_inputs_and_outputs_cannot_be_exchanged():
    inverse = "{inputs: y, units: {x: {weights: {y: -1}, bias: 1}}, outputs: x}"
    for table in ("x | y\n0 | 1\n1 | 0\n", "x,y\n0,1\n1,0\n"):
        assert error_of(graded(inverse, table, "t.txt"))[0] == "ports-differ"


def test_a_whole_table_has_one_reading():
    assert error_of(graded(TAKES_SUM, HALF_ADDER, "t.csv"))[0] == "ports-differ"
    assert graded(RELU_HALF_ADDER, HALF_ADDER, "t.csv")["rows_checked"] == 4


@pytest.mark.parametrize("unlisted", ["skip", "0"])
@pytest.mark.parametrize(
    "table", [HALF_ADDER, HALF_ADDER.replace("0,0,0,0\n", ""), HALF_ADDER.replace("0,0,0,0", "0,0,-,0")]
)
def test_a_column_that_could_be_an_answer_is_the_teachers_to_place(table, unlisted):
    options = "--unlisted-rows", unlisted
    result = graded(TAKES_SUM, table, "t.csv", *options)
    assert (result["path"], error_of(result)[0]) == ("t.csv", "ambiguous-outputs")
    assert "--outputs sum,carry" in result["diagnostics"][0]["remedy"]
    options += "--outputs", "sum,carry"
    assert error_of(graded(TAKES_SUM, table, "t.csv", *options))[0] == "ports-differ"
    assert graded(RELU_HALF_ADDER, table, "t.csv", *options)["status"] == "verified"


def test_measurements_need_their_outputs_named():
    table = "len,wid,cls,big\n1.5,0.5,0,0\n2.5,0.7,1,1\n3.5,0.2,0,0\n"
    cheat = "{inputs: [len, wid, cls], domain: real, outputs: {big: cls}, units: {z: {weights: {len: 1}}}}"
    assert error_of(graded(cheat, table, "t.csv"))[0] == "ambiguous-outputs"


def test_bits_are_not_read_as_decimals_to_suit_a_submission():
    tenfold = "{inputs: a, domain: real, units: {y: {weights: {a: 10}, activation: identity}}, outputs: y}"
    assert error_of(graded(tenfold, "a | y\n00 | 000\n01 | 010\n10 | 100\n11 | 110\n", "t.txt"))[0] == "ports-differ"
    assert error_of(graded(tenfold, "a | y\n0 | 0\n1 | 10\n10 | 100\n11 | 110\n", "t.txt"))[0] == "ambiguous-cell"


@pytest.mark.parametrize("header", ["~y", "y'", "!y", "/y", "-y"])
@pytest.mark.parametrize("match", ["name", "position"])
def test_a_negated_column_is_never_its_signal(header, match):
    table = f"x1,x2,{header}\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n"
    result = graded(AND, table, "t.csv", "--match", match)
    assert result["diagnostics"][0]["remedy"] == "compute the negation of 'y', and call it not_y"
    assert graded(AND.replace("y", "not_y"), table, "t.csv", "--match", match)["status"] == "verified"


def test_a_pla_needs_no_suffix_and_may_leave_an_output_free():
    assert graded(AND, ".i 2\n.o 1\n11 1\n.e\n", "andgate")["status"] == "verified"
    two = AND.replace("outputs: [y]", "  z: {weights: {x1: 1}}\noutputs: [z, y]")
    result = graded(two, ".i 2\n.o 2\n0- -0\n1- -0\n11 -1\n", "t.pla")
    assert result["status"] == "verified" and "leaves 'z' free" in result["diagnostics"][0]["message"]
    assert error_of(graded(two, ".i 2\n.o 2\n-- --\n", "t.pla"))[0] == "unchecked-output"


def test_the_remedy_for_a_column_of_remarks_works():
    table = HALF_ADDER.replace("\n", ",seen\n").replace("carry,seen", "carry,Remarks")
    assert "--ignore Remarks" in graded(RELU_HALF_ADDER, table, "t.csv")["diagnostics"][0]["remedy"]
    assert graded(RELU_HALF_ADDER, table, "t.csv", "--ignore", "Remarks")["status"] == "verified"
    assert ps.loads(RELU_HALF_ADDER).verify(against="t.csv", ignore="Remarks", outputs=["sum", "carry"])
    assert pspec("verify", "std/xor", "--ignore", "Remarks").exit_code == 2
    assert error_of(graded(AND, AND, "ref.yaml", "--outputs", "y"))[0] == "bad-option"


def test_letter_case_and_dotted_names_in_a_header_are_forgiven():
    submission = "{inputs: [a, b], units: {'h[i]': {for: i in range(1), use: std/half_adder, from: [a, b]}}, "
    submission += "outputs: 'h[0].sum, h[0].carry'}"
    table = HALF_ADDER.replace("a,b,sum,carry", "A,B,h[0].sum,H[0].carry")
    assert graded(submission, table, "t.csv")["status"] == "verified"


@pytest.mark.parametrize(
    "reference",
    [
        ADDS_UP,
        ADDS_UP + "domain: {sum: binary, carry: [0, 1]}\n",
        ADDS_UP + "units: {sum: {weights: {a: 1}}, carry: {weights: {b: 1}}}\n",
        ADDS_UP.replace("sum + 2 * carry == a + b", "(sum or carry) == (a or b), carry == a & b, not (sum and carry)"),
    ],
)
def test_outputs_are_held_to_their_domains(reference):
    result = graded(GIVES_TWO, reference)
    assert result["counterexamples"][0]["failures"][0]["text"].startswith("sum is 2, but its domain is 0, 1")
    assert result["rows_wrong"] == 1
    assert graded(RELU_HALF_ADDER, reference)["status"] == "verified"


def test_a_domain_may_allow_more_and_holds_a_spec_to_itself():
    assert graded(GIVES_TWO, ADDS_UP + "domain: {sum: range(3)}\n")["status"] == "verified"
    own = GIVES_TWO[:-1] + ", expect: {sum: a + b, carry: 0}, domain: {sum: '%s'}}"
    verdicts = {"range(3)": 0, "real": 0, "range(2)": 1, "range(0, 9, 2)": 2, "[0, 2, 2.5]": 2}
    assert {domain: ps.loads(own % domain).verify().rows_wrong for domain in verdicts} == verdicts
    with pytest.raises(ps.SpecError, match="'summ' is not an input or an output; did you mean 'sum'"):
        ps.loads(ADDS_UP + "domain: {summ: real}\n")


@pytest.mark.parametrize(
    "units", ["", "units: {y: {weights: {a: 1}}, score: {weights: {a: 10}, activation: identity}}\n"]
)
def test_a_tolerance_is_not_for_a_bit(units):
    reference = f"inputs: a\n{units}outputs: [y, score]\ntruth_table: [[0, 0, 0], [1, 1, 10]]\ntolerance: 0.5\n"
    submission = "{inputs: a, activation: identity, units: {y: {%s}, score: {weights: {a: 10.5}}}, outputs: [y, score]}"
    assert graded(submission % "weights: {a: 0}, bias: 0.5", reference)["status"] == "refuted"
    assert graded(submission % "weights: {a: 1}", reference)["status"] == "verified"


def test_a_reference_that_cannot_fail_is_the_only_result():
    result = graded(AND, "inputs: [x1, x2]\noutputs: y\nproperties: [y <= 1]\n")
    assert (result["path"], error_of(result)[0]) == ("ref.yaml", "unchecked-output")


def random_submission(chance, names):
    """Any of the columns as inputs and the rest as outputs, in any order, with any domains and labels."""
    columns = names[:] if chance.random() < 0.7 else chance.sample(names, len(names))
    split = 2 if chance.random() < 0.7 else chance.randint(1, 3)
    inputs, outputs = (chance.sample(side, len(side)) for side in (columns[:split], columns[split:]))
    weights = {name: {each: chance.randint(-1, 1) for each in inputs} for name in outputs}
    domains = ["binary", "real", "range(-1, 3)", "binary", "real", [1], "bipolar"]
    return {
        "inputs": inputs,
        "domain": {name: chance.choice(domains) for name in inputs},
        "units": {name: {"weights": weights[name], "activation": chance.choice(["step", "relu"])} for name in outputs},
        "outputs": outputs,
        "labels": {name: {0: "T", 1: "F"} for name in names if chance.random() < 0.3},
    }


@pytest.mark.parametrize("seed", range(12))
def test_what_a_reference_asks_does_not_depend_on_the_submission(seed):
    chance, names = random.Random(seed), ["a", "b", "p", "q"]
    rows = [(a, b, chance.choice([a, b, a | b]), a | b) for a, b in product((0, 1), repeat=2)]
    rows = rows[seed % 2 :]
    spell = chance.choice(["01", "FT"])
    table = "a b | p q\n" + "".join("{} {} | {} {}\n".format(*(spell[cell] for cell in row)) for row in rows)
    against = save("t.txt", table)
    if seed % 4 >= 2:
        against = save("r.yaml", "inputs: [a, b]\noutputs: [p, q]\ntruth_table: {file: t.txt}\n")
    reference = reference_of(CheckOptions(against=against, unlisted_rows="skip"))
    statuses = set()
    for _ in range(60):
        data = random_submission(chance, names)
        spec = ps.from_dict(data)
        result = spec.verify(against=against, unlisted_rows="skip")
        statuses.add(result.status)
        fits = set(data["inputs"]) == {"a", "b"} and not {"[1]", "bipolar"} & set(map(str, data["domain"].values()))
        assert (result.status != "invalid") == fits
        if fits:
            network, claims, *_ = reference.subject(spec.definition)
            assert (network.inputs, claims) == (reference.interface.inputs, reference.claims)
            wrong = [row for row in rows if computed(data, dict(zip(names, row, strict=True))) != row[2:]]
            assert (result.rows_checked, result.rows_wrong) == (len(rows), len(wrong))
    assert {"invalid", "refuted"} <= statuses


def computed(data, values):
    sums = {name: sum(w * values[each] for each, w in unit["weights"].items()) for name, unit in data["units"].items()}
    return tuple(max(sums[n], 0) if data["units"][n]["activation"] == "relu" else int(sums[n] > 0) for n in "pq")


def test_a_constant_last_column_does_not_excuse_an_answer_before_it():
    table = HALF_ADDER.replace("1,1,0,1\n", "")
    for unlisted in ("skip", "0"):
        assert error_of(graded(TAKES_SUM, table, "t.csv", "--unlisted-rows", unlisted))[0] == "ambiguous-outputs"


def test_the_remedy_for_an_output_that_is_not_last_works():
    table = "y,x1,x2\n0,0,0\n0,0,1\n0,1,0\n1,1,1\n"
    assert "--outputs" in graded(AND, table, "t.csv")["diagnostics"][0]["remedy"]
    assert graded(AND, table, "t.csv", "--outputs", "y")["status"] == "verified"


def test_keeping_within_a_domain_covers_no_row():
    reference = RELU_HALF_ADDER.replace("relu", "step") + "truth_table: [[1, 1, 0, 1]]\nunlisted_rows: skip\n"
    assert graded(RELU_HALF_ADDER, reference)["summary"].startswith("1 of 4 rows;")


def test_an_input_that_is_passed_on_is_checked_by_position_too():
    reference = AND.replace("[y]", "[x1, y]") + "properties: [y == (x1 & x2)]\n"
    for first, status in (("x1", "verified"), ("x2", "refuted")):
        submission = AND.replace("[y]", f"{{z: {first}, y: y}}")
        assert graded(submission, reference, "ref.yaml", "--match", "position")["status"] == status


@pytest.mark.parametrize("header", ["ȳ", "y\u0304", "y\u0305"])
def test_an_overbar_never_pairs_with_its_signal(header):
    table = f"x1,x2,{header}\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n"
    assert error_of(graded(AND, table, "t.csv", "--match", "position"))[0] == "ports-differ"
