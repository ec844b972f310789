"""Under `unlisted_rows: skip`, a row that went unread would be a false "verified"."""

import pytest

import perceptron_spec as ps

SPEC = """
inputs: [a, b]
units: {y: {from: [a, b], weights: 1}}
outputs: y
truth_table: {file: t.csv}
unlisted_rows: skip
"""


def test_a_mistyped_row_above_the_header_is_not_a_title(tmp_path):
    (tmp_path / "t.csv").write_text("Homework 2,,\n1,1,O\na,b,y\n0,0,0\n")
    with pytest.raises(ps.SpecError) as failure:
        ps.loads(SPEC, root=tmp_path)
    assert [(found.code, found.line) for found in failure.value.diagnostics] == [("bad-cell", 2)]


def test_a_quote_in_a_comment_swallows_no_rows(tmp_path):
    (tmp_path / "t.csv").write_text('a,b,y\n0,0,0\n#x,"q\n1,1,0\n#z,"r\n0,1,1\n')
    result = ps.loads(SPEC, root=tmp_path).verify()
    assert (result.status, result.rows_checked) == ("refuted", 3)
