"""Marks, comments and layouts that change what a table says are read or refused, and each remedy works."""

import io
import re

import numpy as np
import pytest

import perceptron_spec as ps
from perceptron_spec.model.legal_names import signal_name
from perceptron_spec.model.ports import Port
from perceptron_spec.tables.arrays import read_array
from tests.tables.helpers import alone, errors_of, places, read, rows_of

NEGATED = ["~y", "y'", "!y", "/y", "-y", "¬y", "y’", "y′", "−y", "～y", "y*", "y#", "‾y", "y¯", r"\bar{y}", "~(y)"]


@pytest.mark.parametrize("header", [*NEGATED, "ȳ", "y\u0305"])
@pytest.mark.parametrize("form", ["p,{},y\n0,1,0\n", "p {} y\n0 1 0\n", "# p,{},y\n0,1,0\n"])
def test_a_negated_header_is_another_signal(header, form):
    name = "not_y" if header in NEGATED else header
    assert alone(form.format(header)) == (f"p {name} | y", [(0, 1, 0)])


@pytest.mark.parametrize("header", [*NEGATED, "ȳ", "y\u0305"])
@pytest.mark.parametrize("form", ["a,b,{}\n1,1,1\n", "# a b {}\n1 1 1\n"])
def test_a_negated_header_does_not_match_the_signal(header, form):
    assert errors_of(read, form.format(header))[0].code == "unknown-column"


@pytest.mark.parametrize("header", NEGATED)
def test_a_pla_keeps_its_negations(header):
    text = f".i 1\n.o 1\n.ilb {header}\n.ob {header.replace('y', 'z')}\n1 1\n"
    assert alone(text)[0] == "not_y | not_z"
    assert "did you mean" not in errors_of(read, text, "y", "z")[0].message


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("carry in", "carry_in"),
        ("carry-in", "carry_in"),
        ("km/h", "km_h"),
        ("width (cm)", "width__cm"),
        ("Student's mark", "Student_s_mark"),
        ("(A+B)'", "not_A_B"),
        ("A'B", "A_not_B"),
        ("A+B'", "A_B_not_"),
        ("Q+", "Q_"),
    ],
)
def test_made_up_names(header, name):
    assert signal_name(header) == name


def test_a_real_name_is_never_displaced():
    assert alone("A,,~Q,Q?,Q,not_Q\n0,,1,1,0,0\n") == ("A | not_Q_ Q_ Q not_Q", [(0, 1, 1, 0, 0)])
    assert alone("~Q,Q\n0,1\n", ["Q"])[0] == "not_Q | Q"
    assert alone("~a[0],~a[1],a[0]\n0,1,1\n")[0] == "not_a[2] | a[1]"


def test_a_bar_drawn_above_a_name_is_refused_but_a_border_is_not():
    assert places(errors_of(read, "      _\na b | y\n1 1 | 1\n")) == [("unknown-column", 1)]
    assert rows_of(read("_______\na b | y\n1 1 | 1\n")) == [(1, 1, 1)]


@pytest.mark.parametrize(
    "text",
    [
        "#b\ta\ty\n1\t0\t1\n",
        "# b a y\n1,0,1\n",
        "# b,a,y\n1 0 1\n",
        "# made today\n# b a y\n# by hand\n\n1 0 1\n",
        "Gate\n# b,a,y\n1,0,1\n",
        "# b a y\n| 1 | 0 | 1 |\n",
    ],
)
def test_a_header_in_a_comment_is_read(text):
    assert rows_of(read(text)) == [(0, 1, 1)]
    assert alone(text) == ("b a | y", [(1, 0, 1)])


def test_a_comment_that_may_be_prose():
    text = "# Label width height\n1 0 0\n"
    assert places(errors_of(alone, text)) == [("missing-header", 1)]
    assert alone(text, ["Label"]) == alone(text[1:], ["Label"]) == ("width height | Label", [(0, 0, 1)])
    assert rows_of(read("# AND truth table\n1 0 0\n")) == [(1, 0, 0)]
    assert "write a header under it" in errors_of(read, "# out a b\n1 0 0\n")[0].message
    assert rows_of(read("# out a b\na b y\n1 0 0\n")) == [(1, 0, 0)]


@pytest.mark.parametrize("comment", ["#0,0,0", "#T,F,T", "#x,x,F", "# a gate"])
def test_other_comments_are_passed_over(comment):
    assert alone(f"{comment}\nT,T,T\n") == ("x0 x1 | y", [(1, 1, 1)])


def test_a_column_of_row_numbers_may_be_headed_by_a_hash():
    assert alone("#,b,y\n7,0,1\n", ignore=["#"]) == ("b | y", [(0, 1)])


def test_names_that_look_like_cells_are_a_header():
    assert alone("x1,x0,y\n0,1,1\n") == ("x1 x0 | y", [(0, 1, 1)])
    assert alone("x1,x0\n00,01\n")[1] == [(1, "-", 0, "-"), (0, 0, 1, 0)]


@pytest.mark.parametrize("delimiter", [",", " ", "\t"])
@pytest.mark.parametrize("matrix", [[[1, 0], [0, 1], [1, 1]], [[0, 1], [2, 3]]])
def test_no_row_of_weights_is_taken_for_a_header(matrix, delimiter):
    def saved(header):
        stream = io.BytesIO()
        np.savetxt(stream, matrix, "%d", delimiter, header=header)
        return stream.getvalue()

    assert read_array(saved("p,q"), "w.csv", None, True, None).numerators.tolist() == matrix
    remark = saved("the first layer")
    assert "header: false" in errors_of(read_array, remark, "w.csv", None, True, None)[0].message
    assert read_array(remark, "w.csv", None, False, None).numerators.tolist() == matrix


def test_weights_with_an_index_or_without_a_header():
    assert places(errors_of(read_array, b"0.5,1\n2,3\n", "w.csv", None, True, None)) == [("missing-header", 1)]
    message = errors_of(read_array, b",0,1\n0,5,6\n", "w.csv", None, True, None)[0].message
    assert "index=False" in message
    assert "ignore" not in message
    assert read_array(b"0,1\n5,6\n", "w.csv", None, True, None).numerators.tolist() == [[5, 6]]


def test_a_complemented_pla_is_refused():
    text = ".i 2\n.o 2\n{}\n00 11\n"
    assert places(errors_of(alone, text.format("#.phase 10"))) == [("bad-pla", 3)]
    assert alone(text.format("#.phase 11")) == alone(text.format(".phase 10")) == alone(text.format(""))


def test_an_output_3_is_refused_where_its_readings_differ():
    assert places(errors_of(read, ".i 2\n.o 1\n.type fr\n11 1\n01 3\n")) == [("ambiguous-cell", 5)]
    assert rows_of(read(".i 2\n.o 1\n01 3\n")) == [(0, 1, "~")]


@pytest.mark.parametrize("title", ["", "andgate\n", "# a gate\n"])
def test_a_pla_needs_no_suffix(title):
    assert rows_of(read(f"{title}.i 2\n.o 2\n11 -1\n.e\n".encode(), outputs="z y", path="andgate")) == [(1, 1, "-", 1)]


def test_logisim_hexadecimal_is_never_read_as_decimal():
    def values(text):
        return [sum(bit << index for index, bit in enumerate(row[:8])) for row in alone(text)[1]]

    text = "A[7..0] | y\n~~~~~~~~~\n10 | 1\n20 | 0\n"
    assert places(errors_of(alone, text)) == places(errors_of(read, text, "A[8]")) == [("ambiguous-cell", 3)]
    assert values(re.sub(r"\n(?=\d)", "\n0x", text)) == [16, 32]
    assert values(text.replace("]", "]:dec")) == [10, 20]
    assert values(text + "200 | 0\n") == [10, 20, 200]


def test_logisim_heads_a_bus_once():
    text = '"A[1..0]",,"|","S[1..0]",\n' + "".join(
        f'{a >> 1},{a & 1},"|",{(a + 1) >> 1 & 1},{(a + 1) & 1}\n' for a in range(4)
    )
    rows = [(0, 0, 1, 0), (1, 0, 0, 1), (0, 1, 1, 1), (1, 1, 0, 0)]
    assert alone(text) == ("A[2] | S[2]", rows)
    assert rows_of(read(text, "A[2]", "S[2]")) == rows_of(read(text, "A[2]", "S[2]", ignore=[""])) == rows
    assert alone("A[1..0],,y\n01,,1\n") == ("A[2] | y", [(1, 0, 1)])
    assert places(errors_of(read, "A[2],,y\n0,1,1\n", "A[2]", ignore=[""])) == [("unknown-column", 1)]


def test_tables_of_other_tools_name_the_way_forward():
    (found,) = errors_of(alone, "q p\n0 0 : 0\n1 1 : 1\n")
    assert "PyEDA" in found.message
    assert alone("q p | y\n0 0 | 0\n1 1 | 1\n")[0] == "q p | y"
    (found,) = errors_of(alone, "A,B,,F,G\n1,X,,1,0\nX,1,,0,1\n")
    assert ".pla" in found.message


def test_a_column_of_remarks_gets_the_remedy_of_its_place(tmp_path):
    text = "a,y,Remarks\n0,0,checked\n1,1,\n"
    assert "--ignore Remarks" in errors_of(alone, text)[0].message
    assert alone(text, ignore=["Remarks"]) == ("a | y", [(0, 0), (1, 1)])
    (tmp_path / "t.csv").write_text(text)
    spec = "inputs: a\nunits: {y: {weights: {a: 1}}}\noutputs: y\ntruth_table:\n  file: t.csv\n"
    key = re.search("`(ignore.*?)`", errors_of(ps.loads, spec, root=tmp_path)[0].message)[1]
    assert ps.loads(f"{spec}  {key}\n", root=tmp_path).verify().status == "verified"
    assert "ignore" not in errors_of(read, text, "a")[0].message


@pytest.mark.parametrize("cells", ["0 1 10 11", "10 11", "0 01 10", "-10 -11", "1_0 1"])
def test_bits_or_decimals_is_not_guessed(cells):
    assert places(errors_of(alone, "a,y\n" + "".join(f"{cell},1\n" for cell in cells.split()))) == [
        ("ambiguous-cell", 1)
    ]


def test_each_reading_has_its_header():
    text = "{},y\n1,0\n10,1\n"
    assert re.findall(r"a:\w+", errors_of(alone, text.format("a"))[0].message) == ["a:bin", "a:dec", "a:num"]
    assert alone(text.format("a:bin")) == ("a[2] | y", [(1, 0, 0), (0, 1, 1)])
    assert alone(text.format("a:dec")) == ("a[4] | y", [(1, 0, 0, 0, 0), (0, 1, 0, 1, 1)])
    assert alone(text.format("a:num")) == ("a | y", [(1, 0), (10, 1)])
    assert alone("a,y\n0000_0110,1\n") == ("a[8] | y", [(0, 1, 1, 0, 0, 0, 0, 0, 1)])
    assert places(errors_of(alone, "a,c[4]\n0,1\n")) == [("ambiguous-cell", 1)]
    assert [alone(f"a,c[4]:{way}\n0,1\n")[0] for way in ("dec", "num")] == ["a | c[4]", "a | c_4"]


def test_an_answer_never_becomes_an_input():
    text = "a | s c\n0 | 1 0\n"
    assert "--ignore c" in errors_of(alone, text, ["s"])[0].message
    assert alone(text, ["s"], ["c"]) == ("a | s", [(0, 1)])
    assert alone("a s c\n0 | 1 0\n")[0] == "a | s c"


def test_an_output_keeps_an_inputs_name_only_if_it_is_that_input():
    assert alone("Q | Q\n0 | 0\n1 | 1\n")[0] == "Q | Q"
    assert alone("Q | Q\n0 | 1\n1 | 0\n")[0] == "Q | Q_"


def test_the_remedy_for_classes_works(tmp_path):
    text = "5.0,small-one\n6.5,big-one\n4.5,small-one\n"
    (tmp_path / "t.txt").write_text(text)
    keys = "\n".join(re.findall("`(.*?)`", errors_of(alone, text)[0].message))
    spec = f"inputs: x\ndomain: real\nunits: {{y: {{weights: {{x: -1}}, bias: 6}}}}\noutputs: y\n{keys}\n"
    result = ps.loads(spec, root=tmp_path).verify()
    assert (result.status, result.rows_checked) == ("verified", 3)


def test_a_row_of_labels_is_neither_a_header_nor_a_title():
    sky = Port.declared("a")._replace(value_names=(("a", 0, "dry"), ("a", 1, "wet")))
    walk = Port.declared("y")._replace(value_names=(("y", 0, "stay"), ("y", 1, "go")))
    assert rows_of(read("dry,go\n1,0\n", (sky,), (walk,))) == [(0, 1), (1, 0)]
    assert places(errors_of(read, "dry,og\nwet,stay\n", (sky,), (walk,))) == [("bad-cell", 1)]
