"""Espresso's rules."""

import pytest

from tests.tables.helpers import errors_of, meaning, places, ports, read, rows_of


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("", "1000"), ("f", "1000"), ("fd", "1000"), ("fr", "10??"), ("fdr", "10??"), ("r", "1011")],
)
def test_what_each_type_leaves_unsaid(kind, expected):
    table = read(".i 2\n.o 1\n" + f".type {kind}\n" * bool(kind) + "00 1\n01 0\n10 ~\n")
    assert "".join(str(*cells or "?") for cells in meaning(table, ports("a b")).values()) == expected


@pytest.mark.parametrize(("kind", "expected"), [("f", "1100"), ("fd", "1?0?"), ("fr", "11??"), ("fdr", "1???")])
def test_a_dont_care_wins_only_where_the_type_has_them(kind, expected):
    table = read(f".i 2\n.o 1\n.type {kind}\n0- 1\n-1 -\n")
    assert "".join(str(*cells or "?") for cells in meaning(table, ports("a b")).values()) == expected


def test_synonyms_wrapping_comments_and_titles():
    text = b"adder\n.i 2\n.o 3\n.ob z\n y w\n# note\n12|4\n 23 # rest\n.e\nthe end\n"
    table = read(text, outputs="w y z", path="T.PLA")
    assert rows_of(table) == [(1, "-", "~", "-", 1)]
    assert table.lines.tolist() == [7]


def test_names_match_in_any_order():
    text = ".i 2\n.o 1\n.ilb a<1> a[0]\n.ob y\n10 1\n"
    assert rows_of(read(text, "a[2]", "y z")) == [(0, 1, 1, "~")]


def test_unlisted_rows_overrides_the_type():
    assert read(".i 2\n.o 1\n11 1\n", unlisted="skip").unlisted == "skip"


def test_no_cubes_is_the_constant_zero():
    assert list(meaning(read(".i 2\n.o 1\n.p 0\n.e\n"), ports("a b")).values()) == [{0}] * 4


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        (".i 2\n.o 1\n.type fr\n1- 1\n-1 0\n", "conflicting-rows", 5),
        (".i 2\n.o 1\n.p 2\n11 1\n", "bad-pla", 3),
        (".i 2\n.o 1\n1 1\n11 1\n", "bad-pla", 3),
        (".i 2\n.o 1\n11 1\n11\n.e\n", "bad-pla", 4),
        (".i 2\n.o 1\n.e\n11 1\n", "bad-pla", 4),
        (".i 2\n11 1\n", "bad-pla", 2),
        (".i 2\n.i 3\n", "bad-pla", 2),
        (".i two\n", "bad-pla", 1),
        (".i 2\n.o 1\n.type esop\n", "bad-pla", 3),
        (".mv 3 2 4\n", "bad-pla", 1),
        (".i 2\n.o 1\n.ilb a\n11 1\n", "bad-pla", 3),
        (".i 2\n.o 1\n.ilb a y\n11 1\n", "unknown-column", 3),
        (".i 2\n.o 1\n1~ 1\n", "bad-cell", 3),
        (".i 3\n.o 1\n111 1\n", "column-count", 1),
        (".i 99999999999\n.o 1\n", "limit", 1),
    ],
)
def test_a_pla_that_is_wrong(text, code, line):
    assert places(errors_of(read, text)) == [(code, line)]
