"""A cell is read by its own element's domain, and held to it."""

from fractions import Fraction

import pytest

from perceptron_spec.model.interval import Interval
from perceptron_spec.model.ports import BINARY, BIPOLAR, REAL, Domain, Port
from tests.tables.helpers import errors_of, places, read, rows_of

TENTH = Domain.real(Interval(0, Fraction(1, 10)))


def bus(*domains):
    return (Port.declared("x", (len(domains),)).with_domains(domains),)


def test_a_row_outside_the_bounds_is_an_error():
    text = "x y\n0.1 1\n- 1\n0.10000000000000000001 1\n-1e-30 1\n"
    assert places(errors_of(read, text, (Port.declared("x", (), TENTH),))) == [("outside-domain", n) for n in (4, 5)]


@pytest.mark.parametrize(
    ("inputs", "text"),
    [
        (bus(TENTH, REAL), "x[0] x[1] y\n0 5 1\n5 0 1\n"),
        (bus(TENTH, REAL), "x y\n[0,5] 1\n[5,0] 1\n"),
        (bus(BINARY, BIPOLAR), "x[0] x[1] y\n0 -1 1\n-1 1 1\n"),
        (bus(Domain.of([0]), BINARY), "x y\n2 1\n3 1\n"),
    ],
)
def test_a_cell_that_only_another_element_takes_is_an_error(inputs, text):
    assert places(errors_of(read, text, inputs)) == [("outside-domain", 3)]


@pytest.mark.parametrize("text", ["x[0] x[1] y\nfalse false 1\n", "x y\n[false,false] 1\n"])
def test_false_is_minus_one_only_for_a_bipolar_element(text):
    assert rows_of(read(text, bus(BINARY, BIPOLAR))) == [(0, -1, 1)]


def test_a_padded_cell_is_decimal_if_its_element_cannot_take_the_binary_reading():
    inputs = bus(Domain.real(Interval(5, 20)), REAL)
    assert rows_of(read("x[0] x[1] y\n010 0 1\n", inputs)) == [(10, 0, 1)]
    assert places(errors_of(read, "x[0] x[1] y\n5 010 1\n", inputs)) == [("ambiguous-cell", 2)]
