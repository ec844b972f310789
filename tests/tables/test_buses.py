"""Cells that hold a whole bus, and tables given as lists of rows."""

import random
from fractions import Fraction

import pytest

from perceptron_spec.base.diagnostics import Location
from perceptron_spec.model.ports import BIPOLAR, REAL
from perceptron_spec.tables.read import TableOptions, table_from_rows
from tests.tables.helpers import errors_of, places, ports, read, rows_of


def column(cells, width, header="a"):
    """The cells as bit strings, most significant first."""
    text = f"{header},y\n" + "".join(f"{cell},0\n" for cell in cells.split())
    return " ".join("".join(map(str, row[-2::-1])) for row in rows_of(read(text, f"a[{width}]")))


@pytest.mark.parametrize(
    ("cells", "width", "header", "expected"),
    [
        ("0110 1x-0 0b11 0xA 0o7 9 -1 -8 5.0", 4, "a", "0110 1--0 0011 1010 0111 1001 1111 1000 0101"),
        ("- x * ***** <DC> 10", 3, "a[3]", "--- --- --- --- --- 010"),
        ("0x1x 1010_0001 0xF_F 0x00FF", 8, "a[7..0]", "0001---- 10100001 11111111 11111111"),
        ("0 1 10 11", 2, "a", "00 01 10 11"),
        ("0 1 10 11", 3, "a", "000 001 010 011"),
        ("10 11 100 1x00", 4, "a", "0010 0011 0100 1-00"),
        ("10 1000", 4, "a", "0010 1000"),
        ("10 11 2", 4, "a", "1010 1011 0010"),
        ("0 1 0001", 4, "a", "0000 0001 0001"),
        ("10 011 1", 4, "a:bin", "0010 0011 0001"),
        ("10 011", 4, "A[4]:DEC", "1010 1011"),
        ("-1", 2, "a:dec", "11"),
        ("-1", 2, "a:bin", "-1"),
        ("0x1 0x7", 3, "a", "001 111"),
        ("0x1 110", 3, "a:bin", "0-1 110"),
        ("0x10 0xx1", 4, "a", "0-10 0--1"),
        ("true 0", 1, "a", "1 0"),
        ('"[1,0,-]" "[0,1,1]"', 3, "a", "-01 110"),
    ],
)
def test_bus_cells(cells, width, header, expected):
    assert column(cells, width, header) == expected


@pytest.mark.parametrize(
    ("cells", "width", "header", "code", "line"),
    [
        ("0 10 11", 4, "a", "ambiguous-cell", 3),
        ("0010 10", 4, "a", "ambiguous-cell", 3),
        ("0 -1", 2, "a", "ambiguous-cell", 3),
        ("110 0x1", 3, "a", "ambiguous-cell", 3),
        ("011", 4, "a", "bad-cell", 2),
        ("-01", 4, "a", "bad-cell", 2),
        ("true", 4, "a", "bad-cell", 2),
        ("0b12", 4, "a", "bad-cell", 2),
        ("2", 4, "a:bin", "bad-cell", 2),
        ("1.23457E+11", 40, "a", "bad-cell", 2),
        ("[1]", 2, "a", "bad-cell", 2),
        ("16", 4, "a", "cell-too-wide", 2),
        ("-9", 4, "a", "cell-too-wide", 2),
        ("2.5", 4, "a", "cell-too-wide", 2),
        ("0x1F", 4, "a", "cell-too-wide", 2),
        ("7 100", 4, "a", "cell-too-wide", 3),
        ("1000", 4, "a:dec", "cell-too-wide", 2),
        ("0", 4, "a[8]", "unknown-column", 1),
    ],
)
def test_bad_bus_cells(cells, width, header, code, line):
    assert places(errors_of(column, cells, width, header)) == [(code, line)]


@pytest.mark.parametrize("width", [4, 7, 8, 16, 31, 32, 33, 62, 63, 64, 65, 200])
def test_long_columns_agree_with_python_integers(width):
    rng = random.Random(width)
    values = [rng.getrandbits(rng.randint(1, width)) for _ in range(600)] + [2**width - 1]
    expected = " ".join(f"{value:0{width}b}" for value in values)
    forms = [str, hex, bin, oct, f"{{:0{width}b}}".format, lambda value: str(value - (value >> (width - 1) << width))]
    for form in [*forms, "{:b}".format, lambda value: rng.choice(forms)(value)]:
        assert column(" ".join(map(form, values)), width) == expected


def test_the_last_row_of_a_long_file_can_settle_the_column():
    start = "a,y\n" + "10,0\n" * 120_000
    assert read(start + "2,0\n", "a[4]").inputs.row(0) == [0, 1, 0, 1]
    assert read(start + "100,0\n", "a[4]").inputs.row(0) == [0, 1, 0, 0]
    assert places(errors_of(read, start, "a[4]")) == [("ambiguous-cell", 2)]


def test_a_column_read_as_binary_cannot_turn_decimal():
    text = "a,y\n100,0\n" + "10,0\n" * 120_000 + "2,0\n"
    assert places(errors_of(read, text, "a[4]")) == [("ambiguous-cell", 120_003)]


def test_with_no_header_a_bus_is_one_column_or_one_for_each_element():
    assert rows_of(read("10 1\n", "a[2]")) == rows_of(read("0 1 1\n", "a[2]")) == [(0, 1, 1)]
    assert places(errors_of(read, "0 1 1\n", "a[2]", "y[2]")) == [("column-count", 1)]


def test_a_bus_of_other_values_takes_elements_or_lists():
    inputs = ports("a[2]", BIPOLAR)
    assert rows_of(read("a[1] a[0] y\n1 -1 0\n", inputs)) == rows_of(read("a y\n[-1, 1] 0\n", inputs)) == [(-1, 1, 0)]
    assert places(errors_of(read, "a y\n3 0\n", inputs)) == [("bad-cell", 2)]


@pytest.mark.slow
def test_a_few_letters_cannot_unpack_past_the_limit():
    assert errors_of(read, "a,y\n" + "-,0\n" * 100_000, "a[100000]")[0].code == "limit"


def from_rows(rows, inputs, outputs="y"):
    located = [(Location("s.yaml", line), row) for line, row in enumerate(rows, 10)]
    inputs = ports(inputs) if isinstance(inputs, str) else inputs
    return table_from_rows(located, Location("s.yaml", 9), inputs, ports(outputs), TableOptions())


def test_rows_may_be_lists_and_mappings_in_any_mix():
    rows = [["2", "true"], {"y": "0", "a": ["1", "1"]}, ["1", "0", "-"], {"a[1]": "0", "a[0]": "0", "y": "1"}]
    table = from_rows(rows, "a[2]")
    assert rows_of(table) == [(0, 1, 1), (1, 1, 0), (1, 0, "-"), (0, 0, 1)]
    assert table.lines.tolist() == [10, 11, 12, 13]


def test_rows_are_exact_and_may_have_a_header():
    table = from_rows([["y", "a"], ["1", ["0.1", "1/3"]]], ports("a[2]", REAL))
    assert rows_of(table) == [(Fraction(1, 10), Fraction(1, 3), 1)]


@pytest.mark.parametrize(
    ("rows", "code", "line"),
    [
        ([], "empty-table", 9),
        ([["0", "0", "0", "0"], ["0", "1"]], "column-count", 11),
        ([["0", ["0", "1"], "0", "0"]], "bad-cell", 10),
        ([["a", "b", "y"], ["0", "1"]], "row-length", 11),
        ([{"a": "0", "c": "0", "y": "0"}], "unknown-column", 10),
        ([{"a": "0", "y": "0"}], "missing-column", 10),
        ([["0", "0", "0", "0"], {"a": "1", "b": "0", "y": "0"}], "empty-cell", 11),
        ([["0", "0", "0", "0"], {"a": "0", "b": "-", "y": "1", "z": "0"}], "conflicting-rows", 11),
    ],
)
def test_bad_rows(rows, code, line):
    assert places(errors_of(from_rows, rows, "a b", "y z")) == [(code, line)]
