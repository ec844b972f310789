"""Weight files."""

import io
import random
import zipfile
from fractions import Fraction

import numpy as np
import pytest

from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.tables.arrays import read_array, scaled_from_floats
from tests.tables.helpers import errors_of, places


def saved(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


def exact(scaled):
    return [Fraction(value, scaled.denominator) for value in scaled.numerators.ravel().tolist()]


def with_header(shape, body=b""):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    return saved(np.lib.format.write_array_header_1_0, header) + body


ARRAYS = [
    np.random.default_rng(0).normal(size=(30, 7)).astype(dtype) for dtype in ("f2", "f4", "f8", ">f4", np.longdouble)
] + [
    np.array([0.0, -0.0]),
    np.array([5e-324, 1.7e308, -0.1, 0.0]),
    np.array([2.0**62, -(2.0**63), 1.0]),
    np.array([2**64 - 1, 0], np.uint64),
    np.array([-(2**63), 5]),
    np.array([200, 3], np.uint8),
    np.array([-128, 3], np.int8),
    np.array([True, False]),
    np.asfortranarray(np.arange(6, dtype=">i4").reshape(2, 3)),
]


@pytest.mark.parametrize("array", ARRAYS, ids=lambda array: str(array.dtype))
def test_arrays_count_at_their_exact_value(array):
    expected = [Fraction(*value.as_integer_ratio()) for value in array.ravel().tolist()]
    for found in (
        scaled_from_floats(array),
        read_array(saved(np.save, array), "w.npy", None, None, None),
        read_array(saved(np.savez_compressed, w=array, b=[1]), "m.npz", "w", None, None),
    ):
        assert found.numerators.shape == array.shape
        assert exact(found) == expected
        assert found.denominator == max(value.denominator for value in expected)


@pytest.mark.parametrize(
    ("data", "path", "key", "code", "words"),
    [
        (saved(np.save, [np.nan]), "w.npy", None, "bad-array", "NaN"),
        (saved(np.save, [1j]), "w.npy", None, "bad-array", "complex"),
        (saved(np.save, ["a"]), "w.npy", None, "bad-array", "<U1"),
        (saved(np.save, np.array([{}])), "w.npy", None, "bad-array", "pickled"),
        (b"", "w.pt", None, "bad-array", "pickle"),
        (saved(np.save, np.zeros((2, 2, 2))), "w.npy", None, "bad-array", "(2, 2, 2)"),
        (saved(np.save, [1]), "w.npy", "w", "bad-array", "remove `key`"),
        (with_header((10**6, 10**6)), "w.npy", None, "limit", "weights"),
        (with_header((1000, 1000), b"\0" * 8), "w.npy", None, "bad-array", "8,000,000 bytes"),
        (with_header((-1, -1), b"\0" * 8), "w.npy", None, "bad-array", "shape"),
        (b"0,1", "w.npy", None, "bad-array", "not a numpy"),
        (b"0,1", "w.npz", "w", "bad-array", "not a whole"),
        (saved(np.savez, fc1=[1], fc2=[2]), "m.npz", None, "missing-key", "fc1, fc2"),
        (saved(np.savez, fc1=[1], fc2=[2]), "m.npz", "fc3", "missing-key", "fc1, fc2"),
        (b"0,1\n2,3\n", "w.csv", None, "missing-header", "header: false"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_are_refused(data, path, key, code, words):
    with pytest.raises(Problem) as caught:
        read_array(data, path, key, None, None)
    assert caught.value.code == code
    assert words in str(caught.value)


def test_an_archive_is_measured_before_it_is_unpacked():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("w.npy", with_header((1,), b"\0" * 8))
        archive.getinfo("w.npy").file_size = 2**31 - 1
    with pytest.raises(Problem, match="512 MB"):
        read_array(stream.getvalue(), "m.npz", "w", None, None)


def test_damaged_files_are_read_or_refused():
    rng, refused = random.Random(6), 0
    files = {"w.npy": saved(np.save, np.eye(2)), "w.npz": saved(np.savez_compressed, np.eye(2))}
    for _ in range(2000):
        path = rng.choice(list(files))
        data = bytearray(files[path])
        data[rng.randrange(len(data))] = rng.choice([rng.randrange(256), *b"(',0-"])
        try:
            assert read_array(bytes(data), path, None, None, None).numerators.size
        except Problem:
            refused += 1
    assert refused > 1000


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("0.1,-2\n1e-3,1/3\n", False),
        ("0,1\r\n0.1,-2\r\n1e-3,1/3\r\n", True),
        ("sep=;\nLayer one;\n0;1\n0,1;-2\n0,001;1/3\n", True),
        ("# saved\n0.1 -2\n0.001   1/3", False),
        ("\ufeffunit 1;unit 2\n0,1;−2\n0,001;1/3\n", True),
    ],
)
def test_text_is_read_as_typed(text, header):
    found = read_array(text.encode(), "w.csv", None, header, None)
    assert found.numerators.shape == (2, 2)
    assert exact(found) == [Fraction(1, 10), -2, Fraction(1, 1000), Fraction(1, 3)]


@pytest.mark.parametrize(
    ("text", "header", "code", "line"),
    [
        ("1,2\n3\n", False, "row-length", 2),
        ("1,2\n3,nan\n", False, "bad-cell", 2),
        ("1,2\n3,-\n", False, "bad-cell", 2),
        ("1 2\n- -\n", False, "bad-cell", 2),
        ("1,2\n3,\n", False, "empty-cell", 2),
        ("1,,2\n3,4,5\n", False, "empty-cell", 2),
        ("a,2\n3,4\n", False, "bad-cell", 1),
        (",0,1\n0,5,6\n", True, "unknown-column", 2),
    ],
)
def test_bad_text_gives_its_line(text, header, code, line):
    assert places(errors_of(read_array, text.encode(), "w.csv", None, header, None))[0] == (code, line)
