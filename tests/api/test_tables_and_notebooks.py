"""Truth tables, calls by name, and errors as a notebook shows them."""

import pickle
from fractions import Fraction

import pytest

import perceptron_spec as ps
from tests.command import pspec

GRID = "inputs: p[2][3]\nunits: {y: {from: p, weights: [1, 2, 3, -1, -2, -3]}}\noutputs: {y: y}\n"


@pytest.mark.parametrize(
    "name", ["xor", "xor_relu", "xor_composed", "half_adder", "classifier_hidden", "bipolar_memory"]
)
def test_sums_are_those_of_the_trace(name):
    spec = ps.load(f"std/{name}")
    net, rows = spec.compile(), spec.table(sums=True)
    assert len(rows) == spec.verify().rows_total
    for row, plain in zip(rows, spec.table(), strict=True):
        inputs = {name: row[name] for name in spec.inputs}
        assert plain == inputs | net(**inputs)
        steps = [step for step in net.trace(**inputs).values() if f"{step.name}.sum" in row]
        assert steps and all((row[f"{step.name}.sum"], row[step.name]) == (step.sum, step.value) for step in steps)


def test_the_table_prints_as_the_command_does():
    table = ps.load("std/xor").table(sums=True)
    assert f"{table}\n" == pspec("table", "std/xor", "--sums").stdout
    assert table[3]["nand.sum"] == Fraction(-3, 10)
    assert pickle.loads(pickle.dumps(table)) == table


def test_too_long_a_table_is_refused():
    with pytest.raises(ValueError, match="pspec table"):
        ps.load("std/ripple_adder", params={"n": 32}).table()


@pytest.mark.parametrize("suffix", ["txt", "csv", "md", "pla"])
def test_the_table_of_claims_alone_holds_a_network_to_them(tmp_path, suffix):
    claims, table = tmp_path / "claims.yaml", tmp_path / f"claims.{suffix}"
    claims.write_text(
        "inputs: [a, b]\noutputs: [sum, carry]\nexpect: {sum: a ^ b}\n"
        "truth_table: [[0, x, x, 0], [1, 0, x, x], [1, 1, x, 1]]"
    )
    assert [list(row.values()) for row in ps.load(claims).table()] == [
        [0, 0, 0, 0],
        [0, 1, 1, 0],
        [1, 0, 1, None],
        [1, 1, 0, 1],
    ]
    assert pspec("table", claims, "-o", table).exit_code == 0
    assert ps.load("std/half_adder").verify(against=table)


def test_claims_leave_out_what_assume_does_and_list_real_rows():
    table = ps.loads("inputs: a[2]\noutputs: s[2]\nassume: a < 3\nexpect: {s: a + 1}").table()
    assert table == [{"a": a, "s": a + 1} for a in range(3)]
    table = ps.loads("inputs: [u]\ndomain: {u: real}\noutputs: [y]\ntruth_table: [[0.5, 1], [-2, 0]]").table()
    assert table == [{"u": Fraction(1, 2), "y": 1}, {"u": -2, "y": 0}]


@pytest.mark.parametrize(
    ("claims", "sums", "code"),
    [
        ("properties: [y <= a]", False, "no-claim"),
        ("expect: {y: a}", True, "no-units"),
        ("domain: {a: real}\nexpect: {y: a > 0}", False, "real-inputs"),
    ],
)
def test_claims_that_give_no_table(claims, sums, code):
    with pytest.raises(ps.SpecError, match=code):
        ps.loads(f"inputs: [a]\noutputs: [y]\n{claims}").table(sums=sums)


@pytest.mark.parametrize("suffix", ["txt", "md"])
def test_a_grid_is_written_by_rows_and_reads_back(tmp_path, suffix):
    spec, table = tmp_path / "grid.yaml", tmp_path / f"grid.{suffix}"
    spec.write_text(GRID)
    pspec("table", spec, "-o", table)
    assert "[[0,1,0],[1,0,0]] | 1" in table.read_text()
    assert ps.load(spec).verify(against=table).rows_checked == 64
    assert ps.loads(f"{GRID}truth_table: {{file: {table.name}}}", root=tmp_path).verify()
    assert not ps.loads(GRID.replace("1, 2, 3", "3, 2, 1")).verify(against=table)


def test_run_takes_and_gives_a_grid(tmp_path):
    (tmp_path / "copy.yaml").write_text(
        "inputs: p[2][2]\n"
        "units: {'q[i][j]': {for: i in range(2) for j in range(2), weights: {'p[j][i]': 1}}}\noutputs: [q]"
    )
    assert pspec("run", tmp_path / "copy.yaml", "p=[[1,1],[0,0]]").stdout == "q=[[1,0],[1,0]]\n"


def test_a_call_takes_names_or_a_row_but_not_both():
    net = ps.load("std/xor").compile()
    assert net(x1=1, x2=0) == {"y": 1}
    with pytest.raises(ps.InputError, match="not both"):
        net([1], x2=0)


@pytest.mark.parametrize(
    "action",
    [
        lambda: ps.loads("inputs: [a]\nunits: {y: {weights: {b: 1}}}\noutputs: [y]"),
        lambda: ps.load("std/xor").compile()([[0, 0], [1, 2]]),
        lambda: ps.load("std/xor").compile()(x1=1),
        lambda: ps.load("std/xor").plot("regoins"),
        lambda: ps.synthesize("std/xor", single=True),
    ],
)
def test_a_notebook_is_given_the_message_and_the_callers_line(action):
    with pytest.raises((ValueError, ps.NotSeparable)) as caught:
        action()
    message, caller = caught.value._render_traceback_()
    assert message == f"{caught.type.__name__}: {caught.value}"
    assert "lambda: ps." in caller
