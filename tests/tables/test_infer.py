"""Ports worked out from a table alone."""

import pytest

from perceptron_spec.model.ports import BINARY, BIPOLAR, REAL, Domain
from perceptron_spec.tables.infer import infer_ports
from tests.tables.helpers import errors_of, places, read, rows_of


def inferred(text, outputs=None):
    inputs, outputs, options, *_ = infer_ports(text.encode(), "t.txt", outputs)
    names = (" ".join(port.name + f"[{port.width}]" * bool(port.shape) for port in side) for side in (inputs, outputs))
    return " | ".join(names), rows_of(read(text.encode(), inputs, outputs, "t.txt", **options._asdict()))[0]


@pytest.mark.parametrize(
    ("text", "outputs", "names", "first_row"),
    [
        ("a,b,c\n0,1,1\n", None, "a b | c", (0, 1, 1)),
        ("a,b,c\n0,1,1\n", ["A"], "b c | a", (1, 1, 0)),
        ("a | s c\n0 | 1 0\n", None, "a | s c", (0, 1, 0)),
        ("a,,s,c\n0,,1,0\n", None, "a | s c", (0, 1, 0)),
        ("| a || s | c |\n| 0 || 1 | 0 |\n", None, "a | s c", (0, 1, 0)),
        ("| a | b | c |\n|---|---|---|\n| 0 | 1 | 0 |\n", None, "a b | c", (0, 1, 0)),
        ("My gate\nx,y,f\n0,1,1\n", None, "x y | f", (0, 1, 1)),
        ("x y | n\nF T | T\n", None, "x y | n", (0, 1, 1)),
        ("0 | 1 0\n", None, "x0 | y0 y1", (0, 1, 0)),
        ("T F\nF T\n", None, "x0 | y", (1, 0)),
        ("a[1],a[0],y\n1,0,1\n", None, "a[2] | y", (0, 1, 1)),
        ("a[1],a[2],y\n1,0,1\n", None, "a_1 a_2 | y", (1, 0, 1)),
        ("a[3],y\n6,1\n", None, "a[3] | y", (0, 1, 1, 1)),
        ("a:bin,y:dec\n10,2\n1,0\n", None, "a[2] | y[2]", (0, 1, 0, 1)),
        ("a y\n01- 0x2\n110 0x1\n", None, "a[3] | y[4]", ("-", 1, 0, 0, 1, 0, 0)),
        ("carry in,2nd,2nd,A AND B\n0,1,0,1\n", None, "carry_in _2nd _2nd_ | A_AND_B", (0, 1, 0, 1)),
        (".i 2\n.o 1\n10 1\n", None, "x0 x1 | y0", (1, 0, 1)),
        (".i 2\n.o 2\n.ilb a<1> a<0>\n.ob p q\n10 01\n", ["q"], "a[2] | q", (0, 1, 1)),
        (".i 1\n.o 2\n1 01\n", ["y1"], "x0 | y1", (1, 1)),
    ],
)
def test_ports_and_the_rows_read_with_them(text, outputs, names, first_row):
    assert inferred(text, outputs) == (names, first_row)


def test_domains_come_from_the_cells():
    text = "a,b,c,d,y\n" + "".join(f"{row % 2},{row % 2 * 2 - 1},{row % 3},{row / 8},1\n" for row in range(40))
    inputs, *_ = infer_ports(text.encode(), "t.csv")
    assert [port.domain for port in inputs] == [BINARY, BIPOLAR, Domain.of([0, 1, 2]), REAL]


@pytest.mark.parametrize(
    ("text", "outputs", "code"),
    [
        ("a,b\n0,1\n", ["c"], "unknown-column"),
        ("a\n0\n", None, "missing-column"),
        ("a[999999],y\n0,1\n", None, "limit"),
    ],
)
def test_what_cannot_be_inferred(text, outputs, code):
    assert places(errors_of(inferred, text, outputs)) == [(code, 1)]
