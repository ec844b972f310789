"""The numpy shortcuts give what the plain rules give, on sound input and on broken input."""

import random
from fractions import Fraction

import pytest

from perceptron_spec.base.diagnostics import SpecError
from perceptron_spec.model.ports import REAL
from perceptron_spec.tables import fast_split as regular
from perceptron_spec.tables import layout, text, values
from perceptron_spec.tables.cells import Cells
from perceptron_spec.tables.infer import infer_ports
from tests.tables.helpers import ports, read, rows_of

NUMBERS = {
    "bits": lambda rng: rng.choice("01"),
    "integers": lambda rng: str(rng.randrange(10 ** rng.randint(1, 4))),
    "signed": lambda rng: str(rng.randint(-(10 ** rng.randint(1, 25)), 10 ** rng.randint(1, 25))),
    "near int64": lambda rng: str(rng.choice([-1, 1]) * (2 ** rng.randint(61, 64) + rng.randint(-2, 2))),
    "fixed": lambda rng: f"{rng.uniform(-9, 9):.3f}",
    "halves": lambda rng: f"{rng.randint(-999, 999) / 2:.4f}",
    "repr": lambda rng: repr(rng.gauss(0, 1) * 10 ** rng.randint(-8, 18)),
    "savetxt": lambda rng: f"{rng.gauss(0, 1):.18e}",
    "exponents": lambda rng: f"{rng.randint(-9, 9)}E{rng.randint(-130, 130)}",
    "small exponents": lambda rng: f"{rng.randint(0, 9)}e{rng.randint(0, 9)}",
    "fractions": lambda rng: f"{rng.randint(-9, 9)}/{rng.randint(1, 9)}",
}


@pytest.mark.parametrize("make", NUMBERS.values(), ids=NUMBERS)
def test_numbers_are_exact(make):
    rng = random.Random(1)
    texts = [make(rng) for _ in range(3000)]
    numbers, kinds = values.read_values(Cells.of(texts, len(texts)))
    assert numbers.row(0) == [Fraction(cell) for cell in texts]
    assert (kinds == values.NUMBER).all()


@pytest.mark.parametrize("seed", range(40))
def test_any_text_reads_in_bulk_as_it_does_alone(seed):
    rng = random.Random(seed)
    letters = rng.choice(["01", "0123456789", "019.-", "019.-+eE", "01.-+e_x/tTn* é"])
    pool = ["".join(rng.choices(letters, k=rng.randint(seed % 2, 1 + seed % 5))) for _ in range(rng.choice([4, 500]))]
    texts = rng.choices(pool + ["TRUE", "1" * 40] * (seed % 3 == 0), k=1000)
    numbers, kinds = values.read_values(Cells.of(texts, len(texts)))
    assert list(zip(numbers.row(0), kinds[0], strict=True)) == [values.read_cell(cell) for cell in texts]


STYLES = [
    "{},{},{},{}",
    "{}, {} ,{},{}",
    '"{}","{}","{}","{}"',
    "{};{};;{};{}",
    "{}\t{}\t{}\t{}",
    "{}  {} {} | {}",
    "| {} | {} | {} | {} |",
]
NOISE = [*'\n\n,;\t|"#-~=:.*`[]x01 é１\x0c\x1f', "\n\n", '""', "\n---\n", "\n,,,\n", "#N/A", "\n# note\n", "1e9999"]


def mutated_table(rng):
    style = rng.choice(STYLES)
    notes = ["ok", "ok", "7"] + ["two words", "é#", 'say ""hi"", twice'] * ('"' in style)
    cells = ["0", "1", "-", "TRUE", "0.5"]
    rows = [
        (rng.choice(cells), rng.choice(["3", "0x2", "1-0", "-"]), rng.choice(notes), rng.choice(cells))
        for _ in "123456"
    ]
    table = "".join(style.format(*row) + "\n" for row in [("a", "b", "note", "y"), *rows])
    for _ in range(rng.randint(0, 2)):
        place = rng.randrange(len(table))
        table = table[:place] + rng.choice([*NOISE, ""]) + table[place + rng.randint(0, 1) :]
    return table


def outcome(table):
    try:
        found = read(table, ports("a", REAL) + ports("b[3]"), ignore=["note"], allow_conflicts=True)
    except SpecError as failure:
        return "refused", failure.diagnostics[0].line
    return rows_of(found), found.lines.tolist()


def test_blocks_split_in_bulk_as_they_do_line_by_line(monkeypatch):
    rng = random.Random(2)
    tables = [mutated_table(rng) for _ in range(1500)]
    expected = [outcome(table) for table in tables]
    split = []

    def recording(*arguments):
        split.append(regular.split_regular(*arguments))
        return split[-1]

    monkeypatch.setattr(regular, "_SMALLEST_BLOCK", 0)
    monkeypatch.setattr(layout, "split_regular", recording)
    for table, wanted in zip(tables, expected, strict=True):
        assert outcome(table) == wanted, table
    assert sum(grid is not None for grid in split) > 500


def test_where_blocks_end_makes_no_difference(monkeypatch):
    table = 'Title\n\na,b,note,y\n0,3,"x\n\ny",1\n\n# c\n0.5,1-0,,-\n' + "1,7,,0\n" * 5
    expected = outcome(table)
    assert expected[1] == [4, 9, 10, 11, 12, 13, 14]
    for size in range(1, len(table)):
        monkeypatch.setattr(text, "BLOCK_CHARACTERS", size)
        assert outcome(table) == expected


def test_a_damaged_file_is_read_or_refused_but_never_crashes():
    rng = random.Random(3)
    pla = ".i 3\n.o 2\n.ilb a[0] a[1] b\n.ob y z\n.type fdr\n.p 2\n01- 1-\n1-0 0~\n.e\n"
    results = set()
    for _ in range(1200):
        data = bytearray(rng.choice([pla, mutated_table(rng).replace("ok", "1")]).encode())
        for _ in range(rng.randint(0, 3)):
            place = rng.randrange(len(data))
            data[place : place + rng.randint(0, 3)] = rng.choice([*NOISE, "", "\0", ":bin", "[2]"]).encode()
        try:
            inputs, outputs, options, *_ = infer_ports(bytes(data), "t.txt")
            results.add(bool(read(bytes(data), inputs, outputs, "t.txt", **options._asdict()).row_count))
        except SpecError:
            results.add("refused")
    assert {True, "refused"} <= results
