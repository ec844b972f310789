"""Published PLA and nand2tetris files, unchanged, against networks written without the table readers."""

import json

import pytest

import perceptron_spec as ps
from tests.needs import shared

PLAS = (
    "5xp1 9sym alu4 bw cps e64 espresso_al2 espresso_alu2 espresso_dekoder espresso_newxcpla1 espresso_tms ex1010 "
    "inc misex1 rd53 rd73 squar5 t481 vg2 xor5"
)


def cubes_of(path):
    """The names and cubes of a PLA of the default type."""
    lines = [line.partition("#")[0].replace("|", " ").split() for line in path.read_text().splitlines()]
    directives = {words[0]: words[1:] for words in lines if words and words[0].startswith(".")}
    letters = "".join("".join(words) for words in lines if words and not words[0].startswith("."))
    split, count = int(directives[".i"][0]), int(directives[".o"][0])
    rows = [letters[start : start + split + count] for start in range(0, len(letters), split + count)]
    inputs = directives.get(".ilb", [f"x{index}" for index in range(split)])
    outputs = directives.get(".ob", [f"y{index}" for index in range(count)])
    return inputs, outputs, [(row[:split], row[split:]) for row in rows]


def sum_of_products(inputs, outputs, cubes):
    units = {}
    for number, (cube, _) in enumerate(cubes):
        weights = {name: {"0": -1, "1": 1}.get(letter, 0) for name, letter in zip(inputs, cube, strict=True)}
        units[f"cube{number}"] = {"weights": weights, "threshold": cube.count("1") - 1}
    for place, name in enumerate(outputs):
        units[name] = {"weights": {f"cube{number}": int(row[place] == "1") for number, (_, row) in enumerate(cubes)}}
    return {"inputs": inputs, "units": units, "outputs": outputs}


def verify(spec, table, folder, **claims):
    (folder / table.name).write_bytes(table.read_bytes())
    (folder / "spec.json").write_text(json.dumps({**spec, **claims, "truth_table": {"file": table.name}}))
    return ps.load(folder / "spec.json").verify()


@pytest.mark.parametrize("name", [name for name in PLAS.split() if name != "espresso_newxcpla1"])
def test_a_pla_verifies_its_own_cubes_and_refutes_a_change(name, tmp_path):
    path = shared(f"data/pla/{name}.pla")
    inputs, outputs, cubes = cubes_of(path)
    spec = sum_of_products(inputs, outputs, cubes)
    assert verify(spec, path, tmp_path).status == "verified"
    place = next(place for place in range(len(outputs)) if any(row[place] == "1" for _, row in cubes))
    spec["units"][outputs[place]]["threshold"] = len(cubes)
    assert verify(spec, path, tmp_path).status == "refuted"


def test_the_pla_that_names_too_few_outputs(tmp_path):
    path = shared("data/pla/espresso_newxcpla1.pla")
    spec = sum_of_products([f"x{index}" for index in range(9)], [f"y{index}" for index in range(23)], cubes_of(path)[2])
    with pytest.raises(ps.SpecError) as caught:
        verify(spec, path, tmp_path)
    (found,) = [diagnostic for diagnostic in caught.value.diagnostics if diagnostic.code == "bad-pla"]
    assert found.line == 4
    assert "15 names, but .o on line 2 says that there are 23" in found.message


def gate(sources, weights, threshold=0, **more):
    return {"from": sources, "weights": weights, "threshold": threshold, **more}


def bits(name, sources, weights, threshold=0):
    return {f"{name}[i]": gate(sources, weights, threshold, **{"for": "i in range(16)"})}


def mux(name, low, high, select):
    return (
        bits(f"{name}_low", f"{low}[i], {select}", [1, -1])
        | bits(f"{name}_high", f"{high}[i], {select}", 1, 1)
        | bits(name, f"{name}_low[i], {name}_high[i]", 1)
    )


def flipped(name, source, flip):
    both = bits(f"{name}_both", f"{source}[i], {flip}", 1, 1)
    return both | bits(name, f"{source}[i], {flip}, {name}_both[i]", [1, 1, -2])


def adder(name, a, b):
    carries = {"c[0]": gate("0", 1), "c[i+1]": gate(f"{a}[i], {b}[i], c[i]", 1, 1, **{"for": "i in range(16)"})}
    return carries | bits(name, f"{a}[i], {b}[i], c[i], c[i+1]", [1, 1, 1, -2])


ALU = (
    bits("x0", "x[i], zx", [1, -1])
    | bits("y0", "y[i], zy", [1, -1])
    | flipped("x1", "x0", "nx")
    | flipped("y1", "y0", "ny")
    | bits("both", "x1[i], y1[i]", 1, 1)
    | adder("total", "x1", "y1")
    | mux("result", "both", "total", "f")
    | flipped("out", "result", "no")
)
CHIPS = {
    "Not": ("in", {"out": gate("in", -1, -1)}, "out"),
    "And": ("a, b", {"out": gate("a, b", 1, 1)}, "out"),
    "Xor": ("a, b", {"both": gate("a, b", 1, 1), "out": gate("a, b, both", [1, 1, -2])}, "out"),
    "Mux": ("a, b, sel", {"low": gate("a, sel", [1, -1]), "out": gate("low, b, sel", [2, 1, 1], 1)}, "out"),
    "DMux": ("in, sel", {"a": gate("in, sel", [1, -1]), "b": gate("in, sel", 1, 1)}, "a, b"),
    "HalfAdder": ("a, b", {"carry": gate("a, b", 1, 1), "sum": gate("a, b, carry", [1, 1, -2])}, "sum, carry"),
    "FullAdder": (
        "a, b, c",
        {"carry": gate("a, b, c", 1, 1), "sum": gate("a, b, c, carry", [1, 1, 1, -2])},
        "sum, carry",
    ),
    "Or8Way": ("in[8]", {"out": gate("in", 1)}, "out"),
    "Mux16": ("a[16], b[16], sel", mux("out", "a", "b", "sel"), "out"),
    "Add16": ("a[16], b[16]", adder("out", "a", "b"), "out"),
    "ALU-nostat": ("x[16], y[16], zx, nx, zy, ny, f, no", ALU, "out"),
}


@pytest.mark.parametrize("name", CHIPS)
def test_a_nand2tetris_file_checks_its_chip(name, tmp_path):
    inputs, units, outputs = CHIPS[name]
    path = shared(f"data/nand2tetris/{name}.cmp")
    claims = {"unlisted_rows": "skip"} if "[" in inputs else {}
    assert verify({"inputs": inputs, "units": units, "outputs": outputs}, path, tmp_path, **claims).status == "verified"
    last = list(units)[-1]
    changed = units | {last: units[last] | {"threshold": 99}}
    assert (
        verify({"inputs": inputs, "units": changed, "outputs": outputs}, path, tmp_path, **claims).status == "refuted"
    )
