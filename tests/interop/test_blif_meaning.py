"""The top model, wide covers and negated names, with ABC and yosys as the judges."""

import itertools
import random

import numpy as np
import pytest

import perceptron_spec as ps
from perceptron_spec.model.legal_names import ascii_name, legal_name
from tests.command import pspec
from tests.interop.test_hardware import run
from tests.needs import tool

MODELS = {
    "leaf": ".inputs a b\n.outputs s\n.names a b s\n10 1\n",
    "middle": ".inputs a b\n.outputs s\n.subckt leaf a=b b=a s=s\n",
    "top": ".inputs a b c\n.outputs s\n.subckt middle a=a b=b s=m\n.subckt leaf a=m b=c s=s\n",
    "spare": ".inputs p\n.outputs q\n.names p q\n0 1\n",
}


def abc(script, folder):
    return run(tool("berkeley-abc", "abc", "yosys-abc"), "-c", script, folder=folder)


@pytest.mark.parametrize(
    "order", ["leaf middle top", "middle top leaf spare", "top leaf middle", "leaf spare middle top"]
)
def test_the_circuit_is_the_model_that_abc_picks(order, tmp_path):
    (tmp_path / "in.blif").write_text("".join(f".model {name}\n{MODELS[name]}.end\n" for name in order.split()))
    ps.import_spec(tmp_path / "in.blif").export(tmp_path / "out.blif")
    assert "Networks are equivalent" in abc("cec in.blif out.blif", tmp_path)


@pytest.mark.parametrize(
    ("weights", "bias"),
    [([1] * 13, -12), ([1] * 13, 0), ([1, -1] * 14, -13), ([-1] * 150, 150), ([1] * 14, -2), ([9, *[1, -1] * 6], -13)],
)
def test_yosys_reads_a_wide_unit_and_it_comes_back_as_one(weights, bias, tmp_path):
    units = {"y": {"from": "x", "weights": weights, "bias": bias}}
    spec = ps.from_dict({"name": "wide", "inputs": f"x[{len(weights)}]", "units": units, "outputs": "y"})
    spec.export(tmp_path / "wide.blif")
    spec.export(tmp_path / "wide.v")
    for read, written in (("read_blif wide.blif", "a.blif"), ("read_verilog wide.v", "b.blif")):
        run(
            tool("yosys"),
            "-q",
            "-p",
            f"{read}; opt_expr; alumacc; maccmap; techmap; write_blif {written}",
            folder=tmp_path,
        )
    assert "Networks are equivalent" in abc("cec a.blif b.blif", tmp_path)
    back = ps.import_spec(tmp_path / "wide.blif")
    assert back.definition.network.units.size == 1
    assert back.verify(against=spec).status == "verified"


def test_any_nets_named_as_pieces_keep_their_meaning(tmp_path):
    chance, rows = random.Random(0), list(itertools.product((0, 1), repeat=4))
    for _ in range(150):
        nets, lines = list("abcd"), []
        for net in [*(f"y$piece{number}" for number in range(4)), "y"]:
            sources, value = chance.choices(nets[-4:], k=chance.randint(1, 3)), chance.choice("1110")
            cubes = ["".join(chance.choices("1110-", k=len(sources))) for _ in range(chance.randint(1, 2))]
            lines += [f".names {' '.join(sources)} {net}", *(f"{cube} {value}" for cube in cubes)]
            nets.append(net)
        text = "\n".join([".inputs a b c d", ".outputs y", *lines, ".end"])
        (tmp_path / "pieces.blif").write_text(text)
        (tmp_path / "plain.blif").write_text(text.replace("$", "_"))
        pieces, plain = (ps.import_spec(tmp_path / f"{name}.blif").compile()(rows) for name in ("pieces", "plain"))
        assert np.array_equal(pieces, plain), text


MARKED = [
    "~y",
    "y'",
    "!y",
    "/y",
    "-y",
    "¬y",
    "y’",
    "y′",
    "y*",
    "y-",
    "y/",
    "y¯",
    "y\u0304",
    "y\u0305",
    "ȳ",
    "~(y)",
    "(!y)",
]


@pytest.mark.parametrize("name", MARKED)
def test_a_name_that_may_be_negated_is_not_the_plain_name(name, tmp_path):
    circuit = tmp_path / "and.blif"
    circuit.write_text(f".inputs x1 x2\n.outputs {name}\n.names x1 x2 {name}\n11 1\n.end\n", encoding="utf-8")
    result = pspec("verify", "std/and", "--against", circuit)
    assert (result.exit_code != 0, "ports-differ" in result.output) == (True, True)
    renamed = tmp_path / "and.yaml"
    renamed.write_text("{inputs: [p, q], units: {z: {use: std/and, from: [p, q]}}, outputs: z}")
    assert pspec("verify", renamed, "--against", circuit, "--match", "position").exit_code == 0


def test_marks_are_spelled_and_separators_are_not():
    names = ["~y", "~y[0]", "y[0]'", "top.y*", "y\u0305[0]", "a-b", "top/y", "a[1]/b", "é"]
    expected = ["not_y", "not_y_0", "not_y_0", "top_y_", "yu0305_0", "a_b", "top_y", "a_1_b", "e"]
    assert list(map(ascii_name, names)) == expected
    assert all(legal_name(name) == name for name in expected)
