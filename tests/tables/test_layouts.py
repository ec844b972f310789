"""One table, as people save and type it."""

import pytest

from perceptron_spec.base.diagnostics import Location
from perceptron_spec.model.ports import BIPOLAR, Port
from perceptron_spec.tables.read import TableOptions, table_from_text
from tests.tables.helpers import alone, errors_of, places, ports, read, rows_of

ROWS = [(0, 0, 0), (0, 1, 0), (1, 0, 1)]

SAME_TABLE = {
    "csv": "a,b,y\n0,0,0\n0,1,0\n1,0,1",
    "bom and crlf": "\ufeffa,b,y\r\n0,0,0\r\n0,1,0\r\n1,0,1\r\n,,\r\n",
    "cr only": "a,b,y\r0,0,0\r0,1,0\r1,0,1\r",
    "doubled cr": "a,b,y\r\r\n0,0,0\r\r\n0,1,0\r\r\n1,0,1\r\r\n",
    "spaces after commas": "a, b, y\n0, 0, 0\n0 , 1 , 0\n1, 0, 1\n",
    "quoted": '"a","b","y"\n"0","0","0"\n"0", "1","0"\n1,0,"1"\n',
    "semicolons": "sep=;\na;b;y\n0,0;0;0\n0;1,00;0\n1;0;1\n",
    "row of units": "a,b,y\n-,-,-\n0,0,0\n0,1,0\n1,0,1\n",
    "tabs": "a\tb\ty\n0\t0\t0\n0\t1\t0\n1\t0\t1\n",
    "tabs that align": "a\t\tb\t|\ty\n0\t0\t|\t0\n0\t\t1\t|\t0\n1 0 | 1\n",
    "trailing commas": "a,b,y,\n0,0,0\n0,1,0,\n1,0,1,,\n",
    "margin and divider": ",,,,\n,a,b,,y\n,0,0,,0\n,0,1,,0\n,1,0,,1\n",
    "other order and case": "Y,B,A\n0,0,0\n0,1,0\n1,0,1\n",
    "titles": "Homework 2,,\n2026\n\nInputs,,Output\na,b,y\n0,0,0\n0,1,0\n1,0,1\n",
    "comments": "# gate\na,b,y # names\n0,0,0\n#0,0,1\n#todo\n0,1,0 # a note\n1,0,1\n",
    "numpy.savetxt": "# y,b,a\n0.0e+00,0.0e+00,0.0e+00\n0.0e+00,1.0e+00,0.0e+00\n1.0e+00,0.0e+00,1.0e+00\n",
    "words": "a b y\nfalse F no\nN TRUE f\nYes n T\n",
    "no header": "0 0 | 0\n0 1 | 0\n1 0 | 1\n",
    "no header, letters": "F F F\nF T F\nT F T\n",
    "ruled": "a b | y\n----+--\n0 0 | 0  # first\n~~~~~~~\n0 1 || 0\n1 0 | 1\n=======\n",
    "markdown": "Some prose.\n\n| **a** | `b` | $y$ |\n|:-:|-|--:|\n|0|0|0|\n| 0 | 1 | 0\n1 | 0 | **1** |\n",
    "short markdown rule": "a | b | y\n- | - | -\n0 | 0 | 0\n0 | 1 | 0\n1 | 0 | 1\n",
    "boxes": "┌───┬───┬───┐\n│ a │ b │ y │\n├───┼───┼───┤\n│ 0 │ 0 │ 0 │\n│ 0 │ 1 │ 0 │\n│ 1 │ 0 │ 1 │\n└───┘\n",
    "full width": "ａ　ｂ　｜　ｙ\n０　０　｜　０\n0\xa01 | 0\n１ ０ | １\n",
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_every_form_gives_the_same_rows(text):
    assert rows_of(read(text.encode())) == rows_of(read(text)) == ROWS


BROKEN = {
    "empty cell": ("a,b,y\n0,0,0\n0,,1\n", "empty-cell", 3, "under b"),
    "empty markdown cell": ("|a|b|y|\n|-|-|-|\n|0| |1|\n", "empty-cell", 3, "under b"),
    "short row": ("a b y\n0 0 0\n0 1\n", "row-length", 3, "line 1 has 3"),
    "long row": ("a,b,y\n0,0,0,5\n", "row-length", 2, "decimal comma"),
    "second separator": ("a,b,y\n0;0;0\n", "row-length", 2, "same separator"),
    "prose below": ("a b y\n0 0 0\nThat is the whole table.\n", "row-length", 3, "comment"),
    "letter for a digit": ("a,b,y\n0,O,0\n0,1,0\n", "bad-cell", 2, "'O' under b"),
    "broken first row": ("0,O,0\n0,1,0\n", "bad-cell", 1, "'O' under b"),
    "spreadsheet error": ("a,b,y\n#N/A,1,0\n", "bad-cell", 2, "spreadsheet"),
    "quoted spreadsheet error": ('a,b,y\n"#DIV/0!",1,0\n', "bad-cell", 2, "spreadsheet"),
    "any error name": ("a,b,y\n#error,1,0\n", "bad-cell", 2, "spreadsheet"),
    "decimal comma": ("a\tb\ty\n0\t1\t0,5\n", "bad-cell", 2, "semicolons"),
    "thousands": ("a;b;y\n0;0;0,5\n0;1;1.000\n", "ambiguous-cell", 3, "could mean 1000"),
    "outside the domain": ("a,b,y\n0,0,0\n2,0,0\n", "outside-domain", 3, "a is 2"),
    "misspelt": ("a,bb,y\n0,0,0\n", "unknown-column", 1, "did you mean 'b'"),
    "letters that look like a row": ("x,y,f\n0,0,0\n", "unknown-column", 1, "'x'"),
    "pandas index": (",a,b,y\n0,0,0,0\n", "unknown-column", 2, "index=False"),
    "twice": ("a,b,a,y\n0,0,0,0\n", "duplicate-column", 1, "second column"),
    "no input": ("a,y\n0,0\n", "missing-column", 1, "input b"),
    "no output": ("a,b\n0,0\n", "missing-column", 1, "any output"),
    "too few by position": ("0 1\n", "column-count", 1, "take 3"),
    "nothing": ("\n# later\n", "empty-table", 1, "empty"),
    "only a header": ("a,b,y\n", "empty-table", 1, "no rows"),
    "huge exponent": ("a,b,y\n0,0,1e999999999\n", "limit", 2, "bits"),
    "zero divisor": ("a,b,y\n0,0,1/0\n", "division-by-zero", 2, "1/0"),
}


@pytest.mark.parametrize(("text", "code", "line", "words"), BROKEN.values(), ids=BROKEN)
def test_a_broken_table_says_where_and_why(text, code, line, words):
    first = errors_of(read, text.encode())[0]
    assert (first.code, first.line) == (code, line)
    assert words in first.message


def test_every_error_is_reported_in_line_order_up_to_the_limit():
    found = errors_of(read, "a,b,y\n0,0,?\n0,0\n3,0,0\n")
    assert places(found) == [("bad-cell", 2), ("row-length", 3), ("outside-domain", 4)]
    assert len(errors_of(read, "a,b,y\n" + "0,0,?\n" * 5000)) == 100


def test_lines_count_from_the_start_of_the_yaml_block():
    table = table_from_text("a b y\n\n0 0 0\n", Location("s.yaml", 20), ports("a b"), ports("y"), TableOptions())
    assert table.row_location(0) == Location("s.yaml", 22)


def test_wildcards_and_unusual_outputs():
    assert rows_of(read("a b y\n- 0 x\n* 1 7/2\n- - -\n")) == [("-", 0, "-"), ("-", 1, 3.5), ("-", "-", "-")]


@pytest.mark.parametrize("names", ["x y n", "T F no", "y n x"])
def test_signals_may_be_named_like_values(names):
    first, second, output = names.split()
    assert rows_of(read(f"{output} {second} {first}\n1 0 1\n", f"{first} {second}", output)) == [(1, 0, 1)]
    assert rows_of(read("T T F\ny n n\n", f"{first} {second}", output)) == [(1, 1, 0), (1, 0, 0)]


def test_an_output_may_have_the_name_of_an_input():
    assert rows_of(read("x y | y\n0 1 | 1\n", "x y", "y")) == [(0, 1, 1)]


def test_outputs_may_have_dots_indices_and_no_column():
    outputs = (Port("fa.sum", ("fa.sum",), (), BIPOLAR), Port("c", ("c[1]", "c[2]"), (2,), BIPOLAR))
    table = read("a b c[2] fa.sum\n0 0 -1 1\n", outputs=outputs)
    assert rows_of(table) == [(0, 0, 1, "~", -1)]
    assert table.has_column.tolist() == [True, False, True]


def test_case_is_forgiven_only_where_one_signal_fits():
    assert rows_of(read("A a y\n1 0 0\n", "a A")) == [(0, 1, 0)]
    assert places(errors_of(read, "aB ab y\n1 0 0\n", "ab AB")) == [("unknown-column", 1)]


def test_columns_rename_and_ignore_passes_over():
    text = b'#,"Carry\nin",lo,hi,note,y\n#1,1,0,1,"two\nlines, ""quoted""",1\n#2,0,1,1,,0\n'
    columns = {"cin": ["Carry in"], "a": ["lo", "hi"]}
    table = read(text, "a[2] cin", columns=columns, ignore=["note", "#"])
    assert rows_of(table) == [(0, 1, 1, 1), (1, 1, 0, 0)]
    assert table.lines.tolist() == [3, 5]


def test_columns_may_swap_names_and_name_numbers():
    assert rows_of(read("a,b,y\n1,0,1\n", columns={"a": ["b"], "b": ["a"]})) == [(0, 1, 1)]
    columns = {"a": ["1"], "b": ["0"], "y": ["2"]}
    assert rows_of(read(",0,1,2\n7,1,0,1\n", columns=columns, ignore=[""])) == [(0, 1, 1)]


def test_columns_must_name_signals_and_fit_them():
    assert places(errors_of(read, "a,b,y\n", columns={"q": ["b"]})) == [("unknown-column", 1)]
    assert places(errors_of(read, "a,b,y\n", "a[3]", columns={"a": ["a", "b"]})) == [("column-count", 1)]


@pytest.mark.parametrize("header", ["p,q,r", "b,a,y", "x,y,f", "Sheet 1\ncarry in,q,r", ""])
def test_with_no_spec_a_header_is_known_by_its_look(header):
    assert alone(f"{header}\n1,0,1\n")[1] == [(1, 0, 1)]


def test_with_no_spec_a_broken_row_is_not_taken_for_the_header():
    assert places(errors_of(alone, "0,O,1\n1,0,1\n")) == [("bad-cell", 1)]
    assert places(errors_of(alone, "p,q,r\n0,O,1\n1,0,1\n")) == [("bad-cell", 2)]


@pytest.mark.parametrize("encoding", ["cp932", "utf-16"])
def test_another_encoding_must_be_named(encoding):
    data = "入力,b,y\n1,0,1\n".encode(encoding)
    assert rows_of(read(data, "入力 b", encoding=encoding)) == [(1, 0, 1)]
    (found,) = errors_of(read, data, "入力 b")
    assert (found.code, found.line) == ("encoding", 1)
    assert "--encoding" in found.message


def test_a_bad_byte_is_found_on_its_line():
    assert places(errors_of(read, b"a,b,y\n" + b"0,0,0\n" * 70_000 + b"# caf\xe9\n")) == [("encoding", 70_002)]


@pytest.mark.parametrize("encoding", ["klingon", "zlib", "idna", "undefined", "a\0"])
def test_an_encoding_must_be_one_for_text(encoding):
    assert places(errors_of(read, b"a,b,y\n0,0,0\n", encoding=encoding)) == [("encoding", 1)]


@pytest.mark.parametrize(("piece", "count"), [(b"\n", 10**6), (b"0,", 10**6), (b"0", 2**25)])
def test_a_file_that_is_no_table_is_refused_at_a_limit(piece, count):
    assert errors_of(read, piece * count)[0].code == "limit"
