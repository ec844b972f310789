"""A unit that a used file's own properties read is not unread."""

import pytest

import perceptron_spec as ps

USED = """params: {n: 2}
inputs: x[n]
units:
  y: {from: x, weights: 1, bias: -0.5}
  check: {from: x, weights: 1, bias: 0.5 - n}
outputs: [y]
"""
USER = "inputs: a[3]\nunits:\n  u: {use: used.yaml, params: {n: 3}, connect: {x: a}}\noutputs: {z: u.y}\n"


@pytest.mark.parametrize(
    ("claims", "unread"),
    [
        ("", [5]),
        ("properties: [check <= y]", []),
        ("let: {low: 'x[2]'}\nproperties: [check <= low]\ntruth_table: {file: missing.csv}", []),
        ("properties: [y <= 1]", [5]),
        ("properties: [misspelt <= y]", [5]),
    ],
)
def test_what_a_used_file_claims_decides_what_is_unread(tmp_path, claims, unread):
    (tmp_path / "used.yaml").write_text(USED + claims)
    (tmp_path / "user.yaml").write_text(USER)
    found = ps.load(tmp_path / "user.yaml").lint()
    assert [(each.code, each.line) for each in found] == [("unread-unit", line) for line in unread]
