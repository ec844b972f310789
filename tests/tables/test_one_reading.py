"""A table that has only one reading is read, however much it looks like one that has two."""

import pytest

from perceptron_spec.model.ports import REAL, Domain, Port
from perceptron_spec.tables import text as blocks
from perceptron_spec.tables.arrays import read_array
from tests.tables.helpers import alone, errors_of, places, ports, read, rows_of

REMARKS = ["a AND b", "a or b", "y = a&b", "a -> y", "y is a*b", "table for y", "Ann, Bob, Cy", "=== === ===", "T T F"]
IN_ORDER = ["a b out", "a, b, c", "x1 x2 y", "left, right, result", "a b (y)", "a b a'b"]


@pytest.mark.parametrize("comment", REMARKS + IN_ORDER)
@pytest.mark.parametrize("row", ["1 0 0", "1,0,0"])
def test_a_comment_that_leaves_the_declared_order_is_a_remark(comment, row):
    assert rows_of(read(f"# {comment}\n{row}\n")) == [(1, 0, 0)]


@pytest.mark.parametrize("comment", ["b a out", "b, a, xor", "b a and", "y x1 x2", "out a b", "~a b out", "a b y+"])
def test_a_comment_that_suggests_another_order_is_refused(comment):
    assert places(errors_of(read, f"# {comment}\n1 0 0\n")) == [("unknown-column", 1)]


def test_a_formula_names_no_columns_in_a_table_on_its_own():
    assert places(errors_of(alone, "# y = ab\n1 0 0\n")) == [("missing-header", 1)]
    assert alone("# === === ===\n1 0 0\n")[0] == "x0 x1 | y"


@pytest.mark.parametrize(("first", "row"), [("T T F", (1, 1, 0)), ("true false yes", (1, 0, 1))])
def test_a_row_of_words_above_numbers_is_no_header(first, row):
    text = f"{first}\n0 1 1\n"
    assert rows_of(read(text)) == alone(text)[1] == [row, (0, 1, 1)]


@pytest.mark.parametrize("block_characters", [1, 1000])
@pytest.mark.parametrize("cells", ["009 010 011", "010 011 200", "0.5 -010"])
def test_a_padded_cell_is_decimal_if_its_column_is(monkeypatch, cells, block_characters):
    monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", block_characters)
    table = read("n,y\n" + "".join(f"{cell},1\n" for cell in cells.split()), ports("n", REAL))
    assert rows_of(table) == [(float(cell), 1) for cell in cells.split()]


def test_a_padded_cell_is_decimal_if_its_bits_are_outside_the_domain():
    assert rows_of(read("n,y\n010,1\n", ports("n", Domain.of([0, 10])))) == [(10, 1)]


def test_one_column_does_not_settle_another():
    assert places(errors_of(read, "m,n,y\n7,001,1\n010,010,1\n", ports("m n", REAL))) == [("ambiguous-cell", 3)]


@pytest.mark.parametrize(("names", "cells"), [("M F", "T F"), ("o x", "0 x")])
def test_a_label_never_silently_changes_a_word_among_plain_values(names, cells):
    port = Port.declared("a")._replace(value_names=tuple(("a", *pair) for pair in enumerate(names.split())))
    text = "a,y\n{},1\n{},1\n"
    assert places(errors_of(read, text.format(*cells.split()), (port,))) == [("ambiguous-cell", 3)]
    assert rows_of(read(text.format(*names.split()), (port,))) == [(0, 1), (1, 1)]


@pytest.mark.parametrize("text", ["A[4..0] | y\n20 | 1\n", "| A[4..0] | y |\n| 12 | 1 |\n"])
def test_a_cell_that_logisim_cannot_have_written_is_decimal(text):
    assert rows_of(read(text, "A[5]")) == [(0, 0, 1, 0, 1, 1) if "20" in text else (0, 0, 1, 1, 0, 1)]


@pytest.mark.parametrize("text", ["A[2..0],,y\n6,note,1\n", "A[3],,y\n110,1,1\n", "A[0],A[1],A[2],,y\n0,1,1,1,1\n"])
def test_an_unnamed_column_after_a_bus_may_be_ignored(text):
    assert rows_of(read(text, "A[3]", ignore=[""])) == [(0, 1, 1, 1)]


@pytest.mark.parametrize("line", ["# .phase 0 gave more cubes", ".ilb a b#inputs"])
def test_remarks_in_a_pla(line):
    assert rows_of(read(f".i 2\n.o 1\n{line}\n10 1\n")) == [(1, 0, 1)]


@pytest.mark.parametrize("header", ["2,3", "-1,1", "1,0", "0.0,1.0", "[0],[1]"])
def test_the_columns_of_weights_may_have_any_numbering(header):
    assert read_array(f"{header}\n5,6\n".encode(), "w.csv", None, True, None).numerators.tolist() == [[5, 6]]


@pytest.mark.parametrize("text", ["# first layer\n0,1\n5,6\n", "1,1\n5,6\n"])
def test_a_line_that_may_be_weights_is_neither_dropped_nor_added(text):
    assert errors_of(read_array, text.encode(), "w.csv", None, True, None)[0].code == "missing-header"
