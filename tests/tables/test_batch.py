"""Rows of inputs, streamed."""

import io

import pytest

from perceptron_spec.tables.batch import read_input_rows
from perceptron_spec.tables.read import TableOptions
from tests.tables.helpers import errors_of, places, ports


def batch(data, inputs="a b"):
    chunks = read_input_rows(io.BytesIO(data), "-", ports(inputs), ports("y"), TableOptions())
    return [chunk.row(row) for chunk in chunks for row in range(len(chunk.numerators))]


@pytest.mark.parametrize("data", [b"b,a\n0,1\n0,1\n", b"a,y,b\n1,,0\n1,?,0\n", b"1 0\n1 0\n", b"1 0 | 1\n1 0 | 0\n"])
def test_outputs_are_passed_over_and_rows_may_repeat(data):
    assert batch(data) == [[1, 0], [1, 0]]


def test_one_column_and_no_rows():
    assert batch(b"2\n1\n", "a[2]") == batch(b"a\n2\n1\n", "a[2]") == [[0, 1], [1, 0]]
    assert batch(b"a,b\n") == []


@pytest.mark.parametrize(
    ("data", "code", "line"),
    [(b"a,b\n0,1\n-,1\n", "bad-cell", 3), (b"a,b\n0,2\n", "outside-domain", 2), (b"a,b\n0\n", "row-length", 2)],
)
def test_bad_rows(data, code, line):
    assert places(errors_of(batch, data)) == [(code, line)]


def test_the_first_chunk_comes_before_the_stream_is_read_out():
    stream = io.BytesIO(b"a,b\n" + b"0,1\n" * 1_000_000)
    chunks = read_input_rows(stream, "rows.csv", ports("a b"), ports("y"), TableOptions())
    first = next(chunks)
    assert stream.tell() < 1_000_000
    assert len(first.numerators) + sum(len(chunk.numerators) for chunk in chunks) == 1_000_000
    assert not stream.closed
