import pytest

import perceptron_spec as ps
from perceptron_spec.base import extras
from perceptron_spec.base.diagnostics import SpecError
from perceptron_spec.loader.load import load_file, load_text
from perceptron_spec.synth.synthesis import NotSynthesized, synthesize
from tests.command import pspec
from tests.synth.helpers import computed, from_text, units

XOR = "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n"
HALF_ADDER = "a b | s c\n0 0 | 0 0\n0 1 | 1 0\n1 0 | 1 0\n1 1 | 0 1\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "xor.csv").write_text(XOR)
    (tmp_path / "half.txt").write_text(HALF_ADDER)
    return tmp_path


def test_the_written_spec_stands_alone_and_carries_its_claim(folder):
    assert pspec("synth", "xor.csv", "-o", "xor.yaml").exit_code == 0
    (folder / "xor.csv").unlink()
    assert pspec("verify", "xor.yaml").exit_code == 0
    written = folder / "xor.yaml"
    written.write_text(written.read_text().replace("h1: -2", "h1: -1"))
    assert pspec("verify", "xor.yaml").exit_code == 1


def test_single_prints_the_proof_and_writes_nothing(folder):
    result = pspec("synth", "xor.csv", "--single", "-o", "xor.yaml")
    assert result.exit_code == 1 and result.stdout.startswith("xor.csv: no single unit computes 'y'")
    assert sorted(path.name for path in folder.iterdir()) == ["half.txt", "xor.csv"]


def test_a_file_is_replaced_only_with_force_and_an_input_never(folder):
    (folder / "old.yaml").write_text("mine")
    assert "file-exists" in pspec("synth", "xor.csv", "-o", "old.yaml").stderr
    assert (folder / "old.yaml").read_text() == "mine"
    assert pspec("synth", "xor.csv", "-o", "old.yaml", "--force").exit_code == 0
    assert units(load_file("old.yaml")) == 2
    (folder / "claims.yaml").write_text("inputs: a, b\noutputs: y\ntruth_table: {file: xor.csv}")
    for source in ("xor.csv", "claims.yaml"):
        assert pspec("synth", source, "-o", "xor.csv", "--force").exit_code == 2
        assert (folder / "xor.csv").read_text() == XOR


def test_outputs_picks_columns_of_a_table_or_outputs_of_a_spec(folder):
    assert load_text(pspec("synth", "half.txt").stdout).network.input_names == ["a", "b"]
    assert load_text(pspec("synth", "xor.csv", "--outputs", "a").stdout).network.input_names == ["b", "y"]
    carry = load_text(pspec("synth", "std/full_adder", "--outputs", "cout", "--single").stdout)
    assert [port.name for port in carry.network.outputs] == ["cout"] and computed(carry, [1, 0, 1]) == [1]


def test_rows_that_a_table_leaves_out_are_free_unless_told(folder):
    (folder / "part.csv").write_text("a,b,y\n0,0,0\n0,1,1\n1,0,1\n")
    free = load_text(pspec("synth", "part.csv").stdout)
    assert units(free) == 1 and free.claims.table.unlisted == "skip" and "does not list" in free.description
    assert computed(load_text(pspec("synth", "part.csv", "--unlisted-rows", "0").stdout), [1, 1]) == [0]


def test_params_and_odd_headers(folder):
    assert units(load_text(pspec("synth", "std/ripple_adder", "--param", "n=2").stdout)) == 3
    (folder / "odd.csv").write_bytes(XOR.replace("a,b,y", "入力 1,h1,out: put").encode("cp932"))
    spec = load_text(pspec("synth", "odd.csv", "--encoding", "cp932").stdout)
    assert spec.network.input_names == ["入力_1", "h1"] and computed(spec, [1, 0]) == [1]


def test_properties_of_the_old_units_are_left_out_and_named():
    spec = from_text(
        "inputs: a, b\nunits: {g: {weights: {a: 1}}, h: {weights: {g: 1}}}\noutputs: {y: h, b: b}\n"
        "expect: {y: a, b: b}\nproperties: [g == a, y <= a]"
    )
    assert [each.text for each in spec.claims.properties] == ["y <= a"] and "'g == a'" in spec.description
    assert units(spec) == 1 and computed(spec, [1, 0]) == [1, 0]


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("inputs: a\noutputs: y", "no-claim", 1),
        ("inputs: a\noutputs: y\nproperties: [y >= a]", "not-synthesizable", 3),
        ("inputs: a\noutputs: y\ntruth_table: [[0, 1]]", "missing-row", 3),
        ("inputs: a\noutputs: y\ntruth_table: [[0, 1]]\nexpect: {y: a}", "impossible-claim", 4),
        ("inputs: a[2]\noutputs: y[2]\nexpect: {y: a + 1}", "impossible-claim", 3),
        ("inputs: a[20]\noutputs: y[20]\nexpect: {y: a + 1}", "impossible-claim", 3),
        ("inputs: a\noutputs: y\nexpect: {y: 1 // a}", "division-by-zero", 3),
        ("inputs: a\noutputs: y\nexpect: {y: a}\nassume: a > 1", "empty-assumption", 4),
        ("inputs: a\ndomain: real\noutputs: y\nexpect: {y: a > 0}", "real-inputs", 4),
        ("inputs: a\nunits: {n: {use: std/not, from: a}}\noutputs: n.y\nexpect: {n.y: 1 - a}", "bad-name", 3),
    ],
)
def test_claims_that_cannot_be_built_are_refused(text, code, line):
    with pytest.raises(SpecError) as caught:
        from_text(text)
    assert [(found.code, found.line) for found in caught.value.diagnostics] == [(code, line)]


@pytest.mark.parametrize(
    "claims",
    ["expect: {y: a * b + a}", "truth_table: [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]\nmin_accuracy: 0.7"],
)
def test_single_claims_no_proof_that_it_does_not_have(claims):
    with pytest.raises(SpecError) as caught:
        from_text(f"inputs: a, b\noutputs: y\n{claims}", single=True)
    assert [(found.code, found.line) for found in caught.value.diagnostics] == [("not-synthesizable", 3)]


def test_a_network_that_misses_a_claim_is_not_written(folder):
    (folder / "tight.yaml").write_text("inputs: a, b\noutputs: y\nexpect: {y: a ^ b}\nbudget: {units: 1}")
    result = pspec("synth", "tight.yaml", "-o", "out.yaml")
    assert result.exit_code == 3 and "budget" in result.stderr and not (folder / "out.yaml").exists()
    with pytest.raises(NotSynthesized, match="breaks a property"):
        from_text("inputs: a\noutputs: y\nexpect: {y: a}\nproperties: [y == 0]")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["none.csv"], "file-not-found"),
        (["xor.csv", "--outputs", "z"], "unknown-column"),
        (["std/xor", "--outputs", "z"], "unknown-output"),
        (["xor.csv", "--param", "n=1"], "unknown-param"),
        (["std/xor", "--unlisted-rows", "0"], "bad-option"),
        (["xor.csv", "--timeout", "nan"], "--timeout"),
        (["xor.csv", "--encoding", "nonesuch"], "nonesuch"),
    ],
)
def test_wrong_usage(folder, arguments, message):
    result = pspec("synth", *arguments)
    assert result.exit_code == 2 and message in result.stderr


def test_a_missing_extra_is_one_line(monkeypatch):
    monkeypatch.setattr(extras, "has_extra", lambda _: False)
    with pytest.raises(extras.MissingExtra, match=r"perceptron-spec\[synth\]"):
        synthesize("std/xor")


@pytest.mark.parametrize(
    ("text", "ignore"),
    [
        ('a,b,y,Remarks\n0,0,0,\n0,1,1,"one, then"\n1,0,1,備考がとても長い\n1,1,0,3\n', ["Remarks"]),
        ("Week 1\na;b;y;My notes\nF;F;F;none\nF;T;T;one\nT;F;T;one\nT;T;F;both\n", ["My notes"]),
        ("id a b | y why\n#1 0 0 | 0 no\nr2 0 1 | 1 b\nr3 1 0 | 1 a\nr4 1 1 | 0 both\n", ["id", "why"]),
        ("a,b,y,,Remarks\n0,0,0,,none\n0,1,1,,\n1,0,1,,\n1,1,0,,both\n", ["Remarks"]),
        ("| a | b | y | Note |\n|-|-|-|-|\n|0|0|0| no one |\n|0|1|1| |\n|1|0|1| |\n|1|1|0| x |\n", ["Note"]),
        (",a,b,y\n0,0,0,0\n1,0,1,1\n2,1,0,1\n3,1,1,0\n", [""]),
    ],
)
def test_ignored_columns_leave_the_spec_as_it_is_without_them(folder, text, ignore):
    plain = pspec("synth", "xor.csv").stdout
    (folder / "xor.csv").write_text(text, encoding="utf-8")
    result = pspec("synth", "xor.csv", *(word for header in ignore for word in ("--ignore", header)))
    assert (result.stderr, result.stdout) == ("", plain)
    assert ps.synthesize("xor.csv", ignore=ignore).to_yaml() == plain


@pytest.mark.parametrize(
    ("source", "ignore", "message"),
    [
        ("xor.csv", ["Remark"], "xor.csv:1:1: error[unknown-column]"),
        ("xor.csv", ["a", "b"], "xor.csv:1:1: error[missing-column]"),
        ("xor.csv", ["a", "b", "y"], "xor.csv:1:1: error[missing-column]"),
        ("and.pla", ["a"], "and.pla:1:1: error[bad-option]"),
        ("std/xor", ["x1"], "error[bad-option]"),
    ],
)
def test_an_ignore_that_cannot_be_meant_is_refused(folder, source, ignore, message):
    (folder / "and.pla").write_text(".i 2\n.o 1\n11 1\n")
    result = pspec("synth", source, *(word for header in ignore for word in ("--ignore", header)))
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.parametrize("step", [2**61, 2**64, 10**80])
def test_rows_that_differ_only_in_their_high_bits_are_told_apart(folder, step):
    rows = {tuple(step * (number >> bit & 1) for bit in range(4)): number.bit_count() % 2 for number in range(16)}
    (folder / "wide.csv").write_text(
        "a:num,b:num,c:num,d:num,y\n" + "".join(f"{a},{b},{c},{d},{y}\n" for (a, b, c, d), y in rows.items())
    )
    net = ps.synthesize("wide.csv").compile()
    assert {row: net.evaluate(**dict(zip("abcd", row, strict=True)))["y"] for row in rows} == rows
