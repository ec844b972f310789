"""What is written reads back, here and in other programs."""

import csv
import io
import random
import subprocess
from fractions import Fraction

import pytest

from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.model.exact import Scaled
from perceptron_spec.model.ports import BIPOLAR, REAL
from perceptron_spec.tables.write import FORMATS, table_to_text, write_rows
from tests.needs import tool
from tests.tables.helpers import meaning, ports, read, rows_of


def written(format, inputs, outputs, rows, chunk=100):
    split, stream = sum(port.width for port in inputs), io.BytesIO()
    parts = [rows[start : start + chunk] for start in range(0, len(rows), chunk)]
    chunks = [(Scaled.of([row[:split] for row in part]), Scaled.of([row[split:] for row in part])) for part in parts]
    write_rows(stream, format, inputs, outputs, chunks)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("text", "a   cin | y\n001 0   | -0.5\n110 1   | 2\n"),
        ("csv", "a:dec,cin,y\n1,0,-0.5\n6,1,2\n"),
        ("markdown", "| a   | cin | y    |\n| --- | --- | ---- |\n| 001 | 0   | -0.5 |\n| 110 | 1   | 2    |\n"),
    ],
)
def test_the_look_of_each_format(format, expected):
    rows = [(1, 0, 0, 0, Fraction(-1, 2)), (0, 1, 1, 1, 2)]
    assert written(format, ports("a[3] cin"), ports("y", REAL), rows).decode() == expected


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("width", [1, 2, 4, 36, 37, 70])
def test_buses_read_back(format, width):
    rng, inputs, outputs = random.Random(width), ports(f"x[{width}] y"), ports(f"n[{width}] y")
    rows = [tuple(rng.choices([0, 1], k=width + 1)) * 2 for _ in range(250)]
    assert rows_of(read(written(format, inputs, outputs, rows), inputs, outputs)) == rows


@pytest.mark.parametrize("format", ["text", "csv", "tsv", "markdown"])
@pytest.mark.parametrize("denominator", [1, 3, 8, 1000, 2**70])
@pytest.mark.parametrize("largest", [5, 40_000, 2**61, 10**30])
def test_numbers_read_back_exactly(format, denominator, largest):
    rng, inputs, outputs = random.Random(5), ports("a[2]", REAL), ports("s", BIPOLAR)
    rows = [(Fraction(rng.randint(-largest, largest), denominator), row, rng.choice([-1, 1])) for row in range(250)]
    assert rows_of(read(written(format, inputs, outputs, rows), inputs, outputs)) == rows


@pytest.mark.parametrize("width", [4, 36, 37, 64])
def test_a_csv_survives_a_spreadsheet(width):
    def as_saved(cell):
        return f"{float(cell):.11G}" if cell.isdigit() else cell

    inputs, outputs = ports(f"a[{width}]"), ports(f"y[{width}]")
    rows = [(*(value >> bit & 1 for bit in range(width)), *[1] * width) for value in (0, 1, 10, 11)]
    lines = csv.reader(written("csv", inputs, outputs, rows).decode().splitlines())
    saved = "".join(";".join(map(as_saved, line)) + "\r\n" for line in lines)
    assert rows_of(read(saved, inputs, outputs)) == rows


def test_no_rows_still_gives_the_header_and_inputs_may_be_left_out():
    assert written("csv", ports("a"), ports("y"), []) == b"a,y\n"
    assert written("csv", (), ports("y z"), [(0, 1)]) == b"y,z\n0,1\n"


def test_a_pla_holds_only_bits():
    with pytest.raises(Problem, match="but a takes other values"):
        written("pla", ports("a", BIPOLAR), ports("y"), [(1, 1)])
    with pytest.raises(Problem, match="but y takes other values"):
        written("pla", ports("a"), ports("y", REAL), [(1, 2)])


def test_abc_reads_the_pla(tmp_path):
    rows = [(a, b, int(a > b)) for a in (0, 1) for b in (0, 1)]
    (tmp_path / "t.pla").write_bytes(written("pla", ports("a b"), ports("y"), rows))
    (tmp_path / "t.blif").write_text(".model t\n.inputs a b\n.outputs y\n.names a b y\n10 1\n.end\n")
    command = [tool("berkeley-abc", "abc", "yosys-abc"), "-c", "cec t.pla t.blif"]
    assert "are equivalent" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout


@pytest.mark.parametrize("seed", range(60))
def test_a_table_keeps_its_meaning_as_text(seed):
    rng, inputs, outputs = random.Random(seed), ports("a[2] x"), ports("y[2] z")
    names = rng.sample(["y[0]", "y[1]", "z"], rng.randint(1, 3))
    kind = rng.choice([None, None, None, "f", "fd", "fr", "fdr", "r"])
    letters = "01-~" if kind else "01-2"
    cubes = [" ".join(rng.choices("01--", k=3) + rng.choices(letters, k=len(names))) for _ in range(rng.randint(1, 5))]
    header = f".i 3\n.o {len(names)}\n.ob {' '.join(names)}\n.type {kind}" if kind else f"a[0] a[1] x {' '.join(names)}"
    table = read("\n".join([header, *cubes]).replace("- ", "x "), inputs, outputs, allow_conflicts=True)
    unlisted = None if table.unlisted == "error" else table.unlisted
    again = read(table_to_text(table, inputs, outputs), inputs, outputs, unlisted=unlisted, allow_conflicts=True)
    assert meaning(again, inputs) == meaning(table, inputs)


def test_a_first_row_of_wildcards_is_not_written_as_a_rule():
    table = read("a,b,y\nx,x,x\n", "a[3] b")
    assert rows_of(read(table_to_text(table, ports("a[3] b"), ports("y")), "a[3] b")) == rows_of(table)
