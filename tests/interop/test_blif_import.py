import itertools
import random

import numpy as np
import pytest

import perceptron_spec as ps
from perceptron_spec.interop.importing import import_file, read_foreign
from perceptron_spec.model.legal_names import Namer, ascii_name, legal_name
from tests.command import pspec
from tests.needs import shared

HALF_ADDER = """\
.model half
.inputs a b
.outputs s c
.names a b s
01 1
10 1
.names a b c
11 1
.end
"""
HALF_ADDER_TABLE = [[0, 0], [1, 0], [1, 0], [0, 1]]


@pytest.fixture
def blif(tmp_path):
    def written(text, name="circuit.blif"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return written


def table_of(definition):
    rows = list(itertools.product((0, 1), repeat=len(definition.network.input_names)))
    return ps.Spec(definition).compile()(rows).tolist()


def many_covers(width, covers):
    """One output for each list of rows, all over the same inputs."""
    inputs = " ".join(f"x{place}" for place in range(width))
    lines = [f".inputs {inputs}", ".outputs " + " ".join(f"y{number}" for number in range(len(covers)))]
    for number, rows in enumerate(covers):
        lines += [f".names {inputs} y{number}", *rows]
    return "\n".join([*lines, ".end"])


def minterms(width, holds):
    return ["".join(map(str, row)) + " 1" for row in itertools.product((0, 1), repeat=width) if holds(row)]


def reads_only_inputs(network):
    return [max(network.unit(signal).sources, default=0) < network.first_unit for signal in network.output_signals]


@pytest.mark.parametrize(("width", "known"), [(2, 14), (3, 104), pytest.param(4, 1882, marks=pytest.mark.slow)])
def test_just_the_threshold_functions_take_one_unit(width, known, blif):
    rows = list(itertools.product((0, 1), repeat=width))
    tables = list(itertools.product((0, 1), repeat=len(rows)))
    covers = [minterms(width, dict(zip(rows, table, strict=True)).get) for table in tables]
    definition = import_file(blif(many_covers(width, covers)))
    assert list(zip(*table_of(definition), strict=True)) == tables
    assert sum(reads_only_inputs(definition.network)) == known


def test_any_weighted_vote_takes_one_unit(blif):
    chance = random.Random(0)
    votes = [([chance.randint(-40, 40) for _ in range(9)], chance.randint(-30, 30)) for _ in range(20)]
    covers = [minterms(9, lambda row, vote=vote: np.dot(vote[0], row) > vote[1]) for vote in votes]
    definition = import_file(blif(many_covers(9, covers)))
    assert definition.network.units.size == len(votes)
    rows = itertools.product((0, 1), repeat=9)
    assert table_of(definition) == [[np.dot(weights, row) > least for weights, least in votes] for row in rows]


def test_a_gate_too_wide_for_a_table_takes_one_unit(blif):
    rows = ["1" + "-" * place + "0" + "-" * (58 - place) + " 0" for place in range(59)]
    definition = import_file(blif(many_covers(60, [rows])))
    assert definition.network.units.size == 1
    inputs = np.vstack([np.ones(60), 1 - np.eye(60), np.zeros(60)])
    assert ps.Spec(definition).compile()(inputs).ravel().tolist() == [1, 1, *[0] * 59, 1]


@pytest.mark.parametrize("width", [1, 3, 6, 18])
def test_random_covers_keep_their_meaning(width, blif):
    chance = random.Random(width)
    inputs, lines, covers = [f"x{place}" for place in range(width)], [], []
    for number in range(60):
        sources = chance.choices(inputs, k=width) if number % 2 else inputs
        cells = chance.choice(["01-", "01" + "-" * 4 * width, "1" + "-" * width])
        cubes = ["".join(chance.choices(cells, k=width)) for _ in range(chance.randint(1, 8))]
        covers.append((sources, cubes, chance.randint(0, 1)))
        lines += [f".names {' '.join(sources)} y{number}", *(f"{cube} {covers[-1][2]}" for cube in cubes)]
    text = "\n".join([f".inputs {' '.join(inputs)}", *(f".outputs y{number}" for number in range(60)), *lines, ".end"])
    network = ps.Spec(import_file(blif(text))).compile()
    for _ in range(64):
        row = {name: chance.choice("01") for name in inputs}
        expected = [
            any(all(cell in ("-", row[name]) for name, cell in zip(sources, cube, strict=True)) for cube in cubes) == on
            for sources, cubes, on in covers
        ]
        assert network(list(map(int, row.values()))).tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        HALF_ADDER.replace("\n", "\r\n"),
        HALF_ADDER.replace("\n", "\r"),
        "\ufeff" + HALF_ADDER.replace(" ", "\t"),
        b"# caf\xe9\n" + HALF_ADDER.replace("\n", "  # why\n\n").encode(),
        HALF_ADDER.replace(".inputs a b", ".inputs a \\ \n b\n.default_input_arrival 0 0").replace("01 1", "0 \\\n1 1"),
        HALF_ADDER.replace(".model half\n", "").replace("11 1", "0- 0\n-0 0"),
        HALF_ADDER.replace(".end", ".names $false\n.names $true\n1\n.names floating dead\n1 1\n.end"),
        HALF_ADDER.replace("a b c\n11 1", "a b n\n11 1\n.cname gate\n.conn n c"),
        ".model top\n.inputs a b\n.outputs s c\n.subckt half b=a a=b c=c s=s\n.subckt half a=s b=c\n.end\n"
        + HALF_ADDER,
    ],
)
def test_files_as_they_are_really_written(text, blif):
    imported = read_foreign(blif(text))
    assert (table_of(imported.definition()), imported.warnings) == (HALF_ADDER_TABLE, [])


@pytest.mark.parametrize(
    ("old", "new", "code", "line"),
    [(".end\n", "", "blif-no-end", 8), (".end", ".exdc\n.names a b c\n00 1\n.end", "blif-dont-cares", 9)],
)
def test_warnings(old, new, code, line, blif):
    imported = read_foreign(blif(HALF_ADDER.replace(old, new)))
    assert [(found.code, found.line) for found in imported.warnings] == [(code, line)]
    assert table_of(imported.definition()) == HALF_ADDER_TABLE


@pytest.mark.parametrize(
    ("old", "new", "code", "line"),
    [
        (".end", ".latch c q re clk 0", "blif-latch", 9),
        (".end", ".gate nand2 A=a B=b O=n", "blif-unsupported", 9),
        (".end", ".subckt $_DFF_P_ D=c Q=q", "blif-unsupported", 9),
        (".end", ".subckt half a=a", "use-cycle", 9),
        (".end", ".subckt leaf z=a\n.end\n.model leaf\n.end", "unknown-name", 9),
        (".end", ".end\n.names a q", "blif-syntax", 10),
        (".names a b c", ".name a b c", "blif-syntax", 7),
        (".names a b c", ".names", "blif-syntax", 7),
        ("10 1", "10 0", "blif-syntax", 6),
        ("10 1", "101", "blif-syntax", 6),
        ("10 1", "1x 1", "blif-syntax", 6),
        (".outputs s c", ".outputs s\nc", "blif-syntax", 4),
        (".names a b c", ".names a bb c", "unknown-name", 7),
        (".outputs s c", ".outputs s c d", "unknown-name", 3),
        (".names a b c", ".names a b s", "duplicate-name", 7),
        (".names a b c", ".names s c a", "duplicate-name", 7),
        (".inputs a b", ".inputs a b a", "duplicate-name", 2),
        (".names a b c", ".names a c c", "cycle", 7),
        (".outputs s c\n", "", "no-outputs", 1),
        (HALF_ADDER, "", "blif-syntax", 1),
        (HALF_ADDER, HALF_ADDER.encode("utf-16-le").decode(), "encoding", 1),
    ],
)
def test_errors(old, new, code, line, blif):
    with pytest.raises(ps.SpecError) as failure:
        import_file(blif(HALF_ADDER.replace(old, new)))
    assert [(found.code, found.line) for found in failure.value.diagnostics] == [(code, line)]


def test_models_that_double_are_refused_before_they_are_copied(blif):
    text = "".join(
        f".model m{n}\n.inputs a\n.outputs a\n" + f".subckt m{n + 1} a=a\n" * 2 + ".end\n" for n in range(50)
    )
    with pytest.raises(ps.SpecError, match=r"error\[limit\]"):
        import_file(blif(text + ".model m50\n.inputs a\n.end\n"))


def test_ports_in_any_order_match_by_name_and_by_position(blif, tmp_path):
    text = ".inputs a[1] b[0] a[0] b[1]\n.outputs y[1] y[0]\n"
    text += ".names a[1] b[0] y[1]\n10 1\n.names a[0] b[1] y[0]\n11 1\n.end"
    circuit, renamed = blif(text), blif(text.replace("[", "_x").replace("]", ""), "renamed.blif")
    result = pspec("import", circuit, "-o", tmp_path / "buses.yaml")
    assert "ports-reordered" in result.stderr
    buses = ps.load(tmp_path / "buses.yaml")
    assert (buses.inputs, buses.outputs) == (["a", "b"], ["y"])
    assert buses.compile().evaluate(a=3, b=0) == {"y": 2}
    assert buses.verify(against=circuit)
    assert pspec("import", circuit, "-o", tmp_path / "kept.yaml", "--keep-order").stderr == ""
    kept = ps.load(tmp_path / "kept.yaml")
    assert kept.inputs == ["a_1", "b_0", "a_0", "b_1"]
    assert kept.verify(against=circuit)
    assert kept.verify(against=circuit, match="position")
    assert kept.verify(against=renamed, match="position")


def test_odd_names_are_made_legal_and_still_match(blif, tmp_path):
    names = ["1GAT(0)", "a.b", "a-b", "a_b", "not", "file", "learn", "x[1]", "x[2]", "x", "$", "é²", "null", "q[0]"]
    lines = [f".inputs {' '.join(names)}", ".outputs " + " ".join(f"{name}' {name}" for name in names)]
    circuit = blif("\n".join([*lines, *(f".names {name} {name}'\n0 1" for name in names), ".end"]))
    assert pspec("import", circuit, "-o", tmp_path / "odd.yaml").exit_code == 0
    spec = ps.load(tmp_path / "odd.yaml")
    assert spec.compile()(np.eye(len(names))).tolist() == [
        [bit for value in row for bit in (1 - value, value)] for row in np.eye(len(names))
    ]
    assert spec.verify(against=circuit)


def test_a_name_that_needs_no_change_keeps_its_place():
    assert Namer(ascii_name, ["wire"]).names(["é", "wire", "e", "wire_"]) == ["e_2", "wire_2", "e", "wire_"]
    assert Namer(legal_name).names(["a.b", "a-b"]) == Namer(legal_name).names(["a-b", "a.b"])[::-1]


def test_a_unit_knows_its_line(blif):
    network = import_file(blif(HALF_ADDER)).network
    assert [network.location(signal).line for signal in network.output_signals] == [4, 7]


def test_latches_in_a_public_file_are_refused():
    result = pspec("import", shared("data/blif/s27.blif"))
    assert (result.exit_code, "s27.blif:4:1: error[blif-latch]" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("C17", "C17"),
        ("C880", "C880"),
        ("ctrl", "ctrl_size_2023"),
        ("int2float", "int2float_size_2024"),
        ("router", "router_size_2024"),
        ("adder", "adder_size_2022"),
        pytest.param("adder", "adder_depth_2023", marks=pytest.mark.slow),
        pytest.param("bar", "bar_depth_2015", marks=pytest.mark.slow),
    ],
)
def test_public_circuits_are_proved_equal_and_a_changed_cube_is_refuted(name, other, blif, tmp_path):
    reference = shared(f"data/blif/{other}.blif")
    assert pspec("import", shared(f"data/blif/{name}.blif"), "-o", tmp_path / "spec.yaml").exit_code == 0
    spec = ps.load(tmp_path / "spec.yaml")
    assert spec.verify(against=reference, match="position").status == "verified"
    assert spec.verify(against=blif(with_a_changed_cube(reference)), match="position").status == "refuted"


def with_a_changed_cube(path):
    """The first row of an output's cover, with one cell flipped."""
    lines = path.read_text().replace("\\\n", " ").splitlines()
    outputs = {name for line in lines if line.startswith(".outputs") for name in line.split()}
    covers = (at for at, line in enumerate(lines) if line.startswith(".names") and len(line.split()) > 2)
    at = 1 + next(at for at in covers if lines[at].split()[-1] in outputs)
    place = len(lines[at]) - len(lines[at].lstrip("- "))
    lines[at] = lines[at][:place] + "10"[int(lines[at][place])] + lines[at][place + 1 :]
    return "\n".join(lines)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sin", "voter"])
def test_the_hard_pairs_are_proved(name, blif):
    plain = shared(f"data/blif/{name}.blif")
    spec = ps.import_spec(shared(f"data/blif/{name}_size_2024.blif"))
    assert spec.verify(against=plain, match="position", timeout=300).status == "verified"
    assert spec.verify(against=blif(with_a_changed_cube(plain)), match="position").status == "refuted"
