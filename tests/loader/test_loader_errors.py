"""Each kind of mistake gets its code, its line and its remedy."""

import os

import numpy as np
import pytest

import perceptron_spec as ps

AND = "{weights: {x1: 1, x2: 1}, bias: -1}"
TABLE = "truth_table: [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 1]]"


def spec(unit=AND, rest=TABLE, inputs="[x1, x2]", outputs="[y]"):
    """The unit is on line 4."""
    return f"inputs: {inputs}\noutputs: {outputs}\nunits:\n  y: {unit}\n{rest}\n"


def errors(text, **options):
    try:
        found = ps.loads(text, **options).verify().diagnostics
    except ps.SpecError as failure:
        found = failure.diagnostics
    assert all(each.remedy for each in found)
    return found


def repeat(key, loop, sources="x1"):
    return f"  {key}:\n    for: {loop}\n    from: {sources}\n    weights: 1"


@pytest.mark.parametrize(
    ("text", "code", "line", "words"),
    [
        ("", "empty-spec", 1, "inputs"),
        ("- 1", "wrong-type", 1, "list"),
        ("inputs: a", "missing-key", 1, "outputs"),
        (spec(rest="---\ninputs: [a]"), "second-document", 6, "own"),
        (spec(rest="version: 2\nnovelty: 1"), "newer-version", 5, "upgrade"),
        (spec(rest="truthtable: [[0, 0, 0]]"), "unknown-key", 5, "did you mean 'truth_table'"),
        (spec(rest=f"  y: {AND}"), "duplicate-key", 5, "lines 4 and 5"),
        ("```yaml\n" + spec() + "```", "yaml-syntax", 1, "Markdown"),
        (spec(rest="name:\xa0and\n" + TABLE), "yaml-syntax", 6, "no-break"),
        (spec(rest="\xa0\xa0z: 1"), "bad-key", 5, "no-break"),
        (spec(rest="\tz: 1"), "yaml-syntax", 5, "tabs"),
        (spec(rest="expect:\n  y: ! (x1 & x2)"), "yaml-tag", 6, "'not'"),
        (spec(rest="expect: {y: max(x1, x2)}"), "empty-value", 5, "unbalanced"),
        (spec(rest="properties: [y == max(x1, x2)]"), "unbalanced", 5, "quotes"),
        (spec(rest="let: &a {b: *a}"), "yaml-alias", 5, "own anchor"),
        (spec(rest="truth_table:\n  x1 x2 y\n  0 0 0"), "folded-table", 6, "truth_table: |"),
        (spec(rest="truth_table: and.csv"), "folded-table", 5, "{file: and.csv}"),
        (spec(rest="truth_table: {file: absent.csv}"), "file-not-found", 5, "absent.csv"),
        (spec(rest="truth_table: [[0, 0, 0], [0, 1, 0], [1, 1, 1]]"), "missing-row", 5, "x1=1 x2=0"),
        (spec(rest="truth_table: [[x, x, x]]"), "unchecked-output", 5, "'y'"),
        (spec(rest="expect: {y: x1 & x2}", outputs="[y, x1]"), "unchecked-output", 5, "'x1'"),
        (spec(rest="properties: [y == y]"), "unchecked-output", 5, "'y'"),
        (spec(rest="truth_table: [[0, 0, 0]]\nunlisted_rows: skip\nassume: x1"), "empty-assumption", 7, "no row"),
        (spec(rest="properties: [y >= 0]"), "unchecked-output", 5, "'y'"),
        (spec(rest="properties: [x1 + x2 < 3 or y == 7]"), "unchecked-output", 5, "'y'"),
        (spec(rest="let: {k: j, j: 1}"), "unknown-name", 5, "above"),
        (spec(rest=repeat("h[x2]", "x2 in range(1)")), "duplicate-name", 6, "loop variable"),
        (spec("{from: [x1, x2], weights: 1/2 -1/2}"), "missing-comma", 4, "commas"),
        (spec(rest="budget: {units: 1}"), "no-claim", 5, "truth_table"),
        (spec(rest="expect: {y: 1}\nassume: x1 + x2 > 2"), "empty-assumption", 6, "no input"),
        (spec(rest="expect: {y: x1 // x2}"), "division-by-zero", 5, "x2=0"),
        (spec(rest="expect: {yy: 1}"), "unknown-output", 5, "did you mean 'y'"),
        (spec(rest=f"{TABLE}\nmin_accuracy: 95"), "bad-value", 6, "0.95"),
        (spec(rest=f"{TABLE}\nunlisted_rows: ignore"), "bad-value", 6, "skip"),
        (spec(rest="expect: {y: 1}\ntolerance: 1"), "missing-key", 6, "truth_table"),
        (spec(rest="let: {x1: 1}"), "duplicate-name", 5, "lines 1 and 5"),
        (spec(rest="labels: {z: Z}"), "unknown-name", 5, "input or an output"),
        (spec(rest="domain: boolean"), "bad-domain", 5, "b"),
        (spec(rest="domain: range(0)"), "bad-domain", 5, "[0, 1, 2]"),
        (spec(inputs="[a[8], b[8]]"), "yaml-syntax", 1, "inputs: a[8], b[8]"),
        (spec(inputs="[x1, x2, x1]"), "duplicate-name", 1, "twice"),
        (spec(inputs="x1, x2, a[10**9]"), "limit", 1, "100,000 inputs"),
        (spec(outputs="{x1: y}", rest=""), "duplicate-name", 2, "rename"),
        (spec(outputs="[y, 1]"), "bad-name", 2, "{zero: 0}"),
        (spec("{weights: {x1: 1}, bias: 1, threshold: 1}"), "conflicting-keys", 4, "one of the two"),
        (spec("{weights: {x1: 1}, bais: 1}"), "unknown-key", 4, "did you mean 'bias'"),
        (spec("{weights: {x1: 1}, activation: rleu}"), "unknown-activation", 4, "did you mean 'relu'"),
        (spec("{weights: {x1: 1}, activation: tanh}"), "inexact-activation", 4, "no exact value"),
        (spec("{bias: 1}"), "missing-key", 4, "weights"),
        (spec("3"), "wrong-type", 4, "a unit such as"),
        (spec("{weights: [1, 1]}"), "missing-key", 4, "'from'"),
        (spec("{weights: {x1: 1, x3: 1}}"), "unknown-name", 4, "'x3'"),
        (spec("{weights: {x1:0.5}}"), "empty-value", 4, "x1: 0.5"),
        (spec("{weights: {x1: 0,5}}"), "empty-value", 4, "decimal comma"),
        (spec("{from: x1, x2, weights: 1}"), "empty-value", 4, "[x1, x2]"),
        (spec("{from: [x1, x2], weights: [0,5, 0,5]}"), "wrong-length", 4, "decimal comma"),
        (spec("\n    from: x1, x2\n    weights: 0,5"), "decimal-comma", 6, "0.5"),
        (spec("{from: [x1, x2], weights: [0.7 -0.8]}"), "missing-comma", 4, "[0.7, -0.8]"),
        (spec("{from: [x1, x2], weights: '[1] * 2'}"), "not-a-number", 4, "generator"),
        (spec("{weights: {x1: .nan}}"), "not-a-number", 4, "finite"),
        (spec("{weights: {x1: -.inf}}"), "not-a-number", 4, "finite"),
        (spec("{weights: {x1: x2}}"), "not-constant", 4, "params"),
        (spec("{weights: {x1: 1/0}}"), "division-by-zero", 4, "divisor"),
        (spec("{weights: {x1: 10^3}}"), "caret", 4, "**"),
        (spec("{weights: {x1: 1e999999999}}"), "limit", 4, "8,192 bits"),
        (spec("{weights: {x1: 9**9**9**9}}"), "limit", 4, "8,192 bits"),
        (spec("{from: [x1, 2], weights: 1}"), "not-a-signal", 4, "bias"),
        (spec("{from: [x1, x2], weights: [[1, 2], [3, 4]]}"), "matrix-orientation", 4, "weights_by_unit"),
        (spec("{from: [x1, x2], weights_by_input: [[1, 2]]}", "expect: {y: 0}"), "wrong-shape", 4, "1x2"),
        (spec("{from: [x1, x2], weights_by_unit: [[1, 2], [3]]}"), "wrong-shape", 4, "row 2"),
        (spec("{from: [x1, x2], weights: learn}"), "untrained", 4, "pspec train"),
        (
            spec("{weights: {p: 1}}", "  p: {weights: {q: 1}}\n  q: {weights: {y: 1}}"),
            "cycle",
            4,
            "y reads p reads q reads y",
        ),
        (spec("{use: std/xro, from: [x1, x2]}"), "file-not-found", 4, "did you mean 'std/xor'"),
        (spec("{use: std/../pyproject, from: [x1, x2]}"), "file-not-found", 4, "library"),
        (spec("{use: std/xor, from: x1}"), "wrong-length", 4, "x1, x2"),
        (spec("{use: std/xor, connect: {x1: x1}}"), "unconnected-input", 4, "'x2'"),
        (spec("{use: std/xor, from: [x1, x2], params: {n: 1}}"), "unknown-param", 4, "'n'"),
        (spec("{use: std/xor, from: [x1, x2], bias: 1}"), "conflicting-keys", 4, "'use'"),
        (spec("{use: std/xor, from: [x1, x2]}", "domain: bipolar"), "domain-mismatch", 4, "-1, 1"),
        (spec("{use: {inputs: a, units: {}, outputs: a}, from: y}"), "cycle", 4, "y.a reads y.a"),
        (spec(rest=repeat("h[2 * i]", "i in range(3)")), "bus-gap", 5, "h[1]"),
        (spec(rest=repeat("h", "i in range(3)")), "duplicate-name", 5, "loop variable"),
        (spec(rest=repeat("h[i - 1]", "i in range(3)")), "index-out-of-range", 5, "where i=0"),
        (spec(rest=repeat("h[i]", "i in range(1, 3)", "x1, h[i - 1]")), "index-out-of-range", 7, "where i=1"),
        (spec(rest=repeat("h[i]", "i in 3")), "not-a-bus", 6, "range(n)"),
        (spec(rest=repeat("h[i]", "i in range(10**12) if i < 0")), "limit", 6, "loop steps"),
        (spec(rest=repeat("h[i][j]", "i in range(2000) for j in range(2000)")), "limit", 6, "2,000,000 units"),
    ],
)
def test_a_mistake_gets_its_code_line_and_remedy(text, code, line, words):
    found = errors(text)
    assert {(each.code, each.line) for each in found} == {(code, line)}
    assert words in found[0].message


def test_one_run_reports_every_error_once():
    found = errors("""
        inputs: [x1, x2]
        units:
          a: {weights: {x1: 1}, activation: rleu}
          b: {weights: {x9: 1, x8: 1}, bais: 0}
          c: [1, 2]
          d: {weights: {c: 1, b: 1}}
          e: {weights: {x1: 1}, activation: rleu}
        outputs: d
        truth_table: [[0, 0, 0], [2, 0, 1]]
    """)
    assert [(each.line, each.code) for each in found] == [
        (4, "unknown-activation"),
        (5, "unknown-name"),
        (5, "unknown-name"),
        (5, "unknown-key"),
        (6, "wrong-type"),
        (8, "unknown-activation"),
        (10, "outside-domain"),
    ]


def test_an_error_in_a_used_file_gives_the_loop_values_and_the_chain(tmp_path):
    (tmp_path / "inner.yaml").write_text(
        "params: {k: 0}\ninputs: a[2]\nunits:\n  y:\n    from: a[k]\n    weights: 1\noutputs: y"
    )
    (tmp_path / "middle.yaml").write_text(
        "inputs: a[2]\nunits:\n  p[i]:\n    for: i in range(3)\n    use: inner.yaml\n    params: {k: i}\n"
        "    from: a\noutputs: p"
    )
    (found,) = errors(spec("{use: middle.yaml, from: [x1, x2]}"), root=tmp_path)
    assert (found.code, found.path, found.line) == ("index-out-of-range", "inner.yaml", 5)
    assert found.context == ("used at middle.yaml:5", "where i=2", "used at <string>:4")


def test_files_that_use_each_other(tmp_path):
    for name, other in ("ab", "ba"):
        (tmp_path / f"{name}.yaml").write_text(spec(f"{{use: {other}.yaml, from: [x1, x2]}}"))
    with pytest.raises(ps.SpecError, match=r"use-cycle.*a\.yaml uses .*b\.yaml uses .*a\.yaml"):
        ps.load(tmp_path / "a.yaml")


def test_a_spec_reads_only_under_its_root(tmp_path):
    (tmp_path / "inside").mkdir()
    (tmp_path / "gate.yaml").write_text(spec())
    os.symlink(tmp_path / "gate.yaml", tmp_path / "inside" / "link.yaml")
    for name in ("../gate.yaml", "link.yaml"):
        (tmp_path / "inside" / "top.yaml").write_text(spec(f"{{use: {name}, from: [x1, x2]}}"))
        with pytest.raises(ps.SpecError, match=r"outside-root.*--root"):
            ps.load(tmp_path / "inside" / "top.yaml")
        assert ps.load(tmp_path / "inside" / "top.yaml", root=tmp_path).verify()
    (tmp_path / "pyproject.toml").touch()
    assert ps.load(tmp_path / "inside" / "top.yaml").verify()


def test_bytes_that_are_not_utf_8_give_their_line():
    (found,) = errors(spec(rest="name: café").encode("latin-1"))
    assert (found.code, found.line) == ("bad-encoding", 5)


@pytest.mark.parametrize(
    ("value", "code"), [(float("nan"), "not-a-number"), (None, "empty-value"), (object(), "wrong-type")]
)
def test_from_dict_names_the_keys_that_lead_to_an_error(value, code):
    with pytest.raises(ps.SpecError) as failure:
        ps.from_dict({"inputs": ["a"], "units": {"y": {"weights": {"a": value}}}, "outputs": ["y"]})
    assert [(each.code, each.path) for each in failure.value.diagnostics] == [(code, "<dict>.units.y.weights.a")]


def test_a_weight_file_of_the_wrong_shape(tmp_path):
    np.save(tmp_path / "w.npy", np.ones((3, 2)))
    (found,) = errors(spec("{from: [x1, x2], weights_by_input: {file: w.npy}}", ""), root=tmp_path)
    assert (found.code, found.line) == ("wrong-shape", 4) and "3x2" in found.problem


def test_a_unit_with_no_name_is_not_taken_for_an_activation():
    with pytest.raises(ps.SpecError, match="wrong-type"):
        ps.loads("inputs: [a]\nunits: {activation: relu}\noutputs: [a]")
