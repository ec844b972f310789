"""Text means the same value in a table, on the command line and in Python."""

import json
from fractions import Fraction

import pandas as pd
import pytest

import perceptron_spec as ps
from perceptron_spec.model.ports import REAL, format_value
from tests.command import pspec
from tests.tables.helpers import errors_of, places, ports, read, rows_of

SKY = "{0: clear, 1: light rain, 2: Snow}"


def echo(declared, domain, labels="{}"):
    """A spec whose output y is its input a."""
    inputs = ps.loads(f"{{inputs: '{declared}', units: {{y: {{weights: {{}}}}}}, outputs: y}}").compile().inputs
    unit = "{{weights: {{'{}': 1}}, activation: identity}}".format
    if "[" in declared:
        units = "".join(f"  y[{index}]: {unit(name)}\n" for index, name in enumerate(inputs))
    else:
        units = f"  y: {unit('a')}\n"
    return f"inputs: {declared}\ndomain: {domain}\nlabels: {labels}\nunits:\n{units}outputs: y\n"


def three_readings(tmp_path, spec, text):
    """The input's elements as Python, `run` and `run --input` read them; None for a refusal."""
    path = tmp_path / "echo.yaml"
    path.write_text(spec)
    net = ps.load(path).compile()
    try:
        in_python = net.trace(a=text).inputs["a"]
    except ValueError:
        in_python = None
    single = pspec("run", path, f"a={text}")
    batch = pspec("run", path, "--input", "-", input=f'a\n"{text}"\n')
    if in_python is None:
        assert (single.exit_code, batch.exit_code, "error[bad-input]" in single.stderr) == (2, 2, True)
    else:
        plain = format_value(in_python)
        assert single.stdout == pspec("run", path, f"a={plain}").stdout != ""
        assert batch.stdout == pspec("run", path, "--input", "-", input=f'a\n"{plain}"\n').stdout != ""
    return in_python


@pytest.mark.parametrize(
    ("declared", "domain", "labels", "readings"),
    [
        ("a[8]", "binary", "{}", {"0000_0110": 6, "0o6": 6, "0x0_6": 6, "-2": 254, "６": 6, "6.0": 6}),
        ("a[8]", "binary", "{}", dict.fromkeys(["0110", "0_110", "+010", "256", "true", "0000x110", "-", "0x_"])),
        ("a[3]", "binary", "{}", {"[y, n, n]": 1, "[0 1 1]": 6, "0x1": 1, "[1,0]": None, "[1,-,0]": None}),
        ("a[2]", "binary", "{a: {2: add, 3: a_b}}", {"add": 2, "A_B": 3, "01": 1, "sub": None}),
        ("a", "bipolar", "{}", {"false": -1, "N": -1, "yes": 1, "0": None, "x": None}),
        ("a[2]", "bipolar", "{}", {"[false, true]": [-1, 1], "[0, 1]": None, "1": None}),
        ("a", "real", "{}", {"1/3": Fraction(1, 3), "no": 0, "0.10": Fraction(1, 10), "0x10": 16, "0e0": 0}),
        ("a", "real", "{}", dict.fromkeys(["010", "-010", "0011", "0_10", "0,5", "1/0"])),
        ("a", "[0, 1, 2]", f"{{a: {SKY}}}", {"clear": 0, "Light  Rain": 1, "snow": 2, "2": 2, "fog": None}),
        ("a[2]", "[0, 1, 2]", f"{{a: {SKY}, 'a[1]': {{0: Snow}}}}", {"[Snow, Snow]": [2, 0], "[0, clear]": None}),
        ("a", "binary", "{a: {0: M, 1: F}}", {"F": 1, "f": 1, "false": 0}),
        ("a", "[-1, 0, 1]", "{a: {-1: o, 0: b, 1: x}}", {"x": 1, "o": -1}),
        ("a", "[0, 1, 2]", "{a: {0: low, 1: Low, 2: low}}", {"Low": 1, "low": None, "LOW": None}),
        ("a", "[0, 1, 2]", "{a: {0: '1', 1: '2', 2: more}}", {"1": 1, "more": None}),
        ("a", "binary", "{a: {0: '-', 1: '+'}}", {"+": None, "-": None}),
        ("a", "binary", "{a: {0: '#1', 1: other}}", {"other": None, "1": 1}),
        ("a[2][3]", "binary", "{}", {"[[1,0,0],[0,0,1]]": 33, "[[1,0],[0,0],[0,1]]": None, "[1,0,0,0,0,0]": 1}),
    ],
)
def test_every_way_in_reads_text_alike(tmp_path, declared, domain, labels, readings):
    spec = echo(declared, domain, labels)
    assert {text: three_readings(tmp_path, spec, text) for text in readings} == readings


def test_a_value_on_its_own_is_decimal_and_a_list_needs_no_brackets():
    byte, pair = (ps.loads(echo(*port)).compile() for port in [("a[8]", "binary"), ("a[2]", "bipolar")])
    assert byte.evaluate(a=["10", "110", 3])["y"].tolist() == [10, 110, 3]
    assert ps.loads(echo("a[2]", "binary")).compile().trace(a="-1").inputs == {"a": 3}
    assert [pair.trace(a=text).inputs["a"] for text in ("1,-1", "y n")] == [[1, -1], [1, -1]]


@pytest.mark.parametrize("rows", [1, 1000])
def test_a_leading_zero_needs_the_header_to_say_what_it_is(rows):
    inputs, body = ports("n", REAL), "0,0\n" * rows + "010,1\n"
    assert places(errors_of(read, "n,y\n" + body, inputs)) == [("ambiguous-cell", rows + 2)]
    assert rows_of(read("n,y\n" + "0.5,0\n" * rows + "01,1\n012,1\n", inputs))[-2:] == [(1, 1), (12, 1)]
    assert rows_of(read("n:dec,y\n" + body, inputs))[-1] == (10, 1)
    assert rows_of(read("n:bin,y\n010,1\n11,0\n", inputs)) == [(2, 1), (3, 0)]
    assert places(errors_of(read, "n:bin,y\n12,1\n", inputs)) == [("bad-cell", 2)]


def test_false_under_a_sign_output_is_minus_one():
    spec = "{inputs: a, domain: bipolar, units: {y: {weights: {a: -1}, activation: sign}}, outputs: y, truth_table: %s}"
    assert ps.loads(spec % "[[true, false], [false, true]]").verify()
    assert ps.loads(spec % "[[true, true], [false, false]]").verify().rows_wrong == 2


WALK = f"""
inputs: [sky, wind]
domain: {{sky: [0, 1, 2]}}
labels: {{sky: {SKY}, wind: {{0: calm, 1: gale}}, walk: {{0: stay in, 1: go}}}}
units:
  walk: {{from: [sky, wind], weights: learn}}
outputs: [walk]
"""
HEADER = ["sky", "wind", "walk"]
ROWS = [
    [sky, wind, "go" if rain + gale < 2 else "stay in"]
    for rain, sky in enumerate(["clear", "light rain", "Snow"])
    for gale, wind in enumerate(["calm", "gale"])
]


def lines(rows, separator, edge=""):
    return "".join(f"{edge}{separator.join(row)}{edge}\n" for row in rows)


TEXTS = {
    "csv": lines([HEADER, *ROWS], ","),
    "no header": lines(ROWS, ","),
    "title": "Walks\n" + lines([HEADER, *ROWS], ";"),
    "long": lines([HEADER, *ROWS * 100], "\t"),
    "markdown": lines([HEADER, ["---"] * 3, *ROWS], " | ", "|"),
    "spaces": lines([HEADER, *([f'"{cell}"' for cell in row] for row in ROWS)], " "),
}
FORMS = {
    "lists": json.dumps(ROWS),
    "lists under a header": json.dumps([HEADER, *ROWS]),
    "mappings": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS]),
    "block": "|\n" + "".join(f"  {line}\n" for line in TEXTS["csv"].splitlines()),
    **{name: f"{{file: {name}.txt}}" for name in TEXTS},
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_of_names_trains_to_a_spec_that_verifies(tmp_path, form):
    for name, text in TEXTS.items():
        (tmp_path / f"{name}.txt").write_text(text)
    (tmp_path / "walk.yaml").write_text(f"{WALK}truth_table: {FORMS[form]}\n")
    assert pspec("train", tmp_path / "walk.yaml", "-o", tmp_path / "trained.yaml").exit_code == 0
    trained = ps.load(tmp_path / "trained.yaml")
    assert trained.verify()
    assert trained.compile()(pd.DataFrame(ROWS, columns=HEADER)).ravel().tolist() == [1, 1, 1, 0, 0, 0]


def test_a_row_of_names_is_no_comment_where_its_first_column_is_ignored(tmp_path):
    (tmp_path / "t.csv").write_text("id,sky,wind,walk\n#1,clear,gale,go\n#2,Snow,calm,stay in\n")
    spec = ps.loads(WALK + "truth_table: {file: t.csv, ignore: id}", root=tmp_path)
    assert rows_of(spec.definition.claims.table) == [(0, 1, 1), (2, 0, 0)]


def test_the_remedy_for_a_column_of_words_works(tmp_path):
    (tmp_path / "iris.data").write_text("5.0,0.2,Iris-setosa\n6.6,1.4,Iris-versicolor\n")
    spec = "inputs: x[2]\ndomain: real\nunits: {y: {from: x, weights: learn}}\noutputs: y\n"
    spec += "truth_table: {file: iris.data}\n"
    remedy = errors_of(ps.loads, spec, root=tmp_path)[0].remedy
    labels = remedy.split("`")[1].replace("NAME", "Iris-setosa", 1).replace("NAME", "Iris-versicolor")
    assert rows_of(ps.loads(spec + labels, root=tmp_path).definition.claims.table) == [
        (5, Fraction(1, 5), 0),
        (Fraction(33, 5), Fraction(7, 5), 1),
    ]
