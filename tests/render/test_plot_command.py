import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import font_manager

import perceptron_spec as ps
from perceptron_spec.base import extras
from perceptron_spec.render import fonts
from perceptron_spec.render.figure import to_figure
from perceptron_spec.render.training import plot_training, training_scene
from perceptron_spec.training.history import Boundary, BoundaryHistory, History
from tests.command import pspec
from tests.needs import unavailable
from tests.render.helpers import drawn, points_of, shapes, text_faults, texts

AWKWARD = r"""
name: "costs $5 and $\\frac{ <b>& \x07"
inputs: [入力1, a_very_long_input_name_that_goes_on_and_on_and_on_1]
labels: {入力1: あなたはパズルを解くことが好きですか、それとも嫌いですか？, 出力: {1: "$\\bad{$"}}
units:
  出力: {from: [入力1, a_very_long_input_name_that_goes_on_and_on_and_on_1], weights: [0.123456789012345, -1e30]}
outputs: [出力]
"""


@pytest.fixture
def awkward(tmp_path):
    path = tmp_path / "awkward.yaml"
    path.write_text(AWKWARD, encoding="utf-8")
    return path


@pytest.mark.parametrize(("suffix", "start"), [("svg", b"<?xml"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF")])
def test_each_format_is_written_the_same_every_time(tmp_path, suffix, start):
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    assert [pspec("plot", "std/xor", "--kind", "regions", "-o", path).exit_code for path in paths] == [0, 0]
    assert paths[0].read_bytes().startswith(start)
    assert paths[0].read_bytes() == paths[1].read_bytes()


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("std/xor x1=1", "bad-input"),
        ("std/xor x1=1 x2=7", "bad-input"),
        ("std/xor x1=1 x2=0,1", "bad-input"),
        ("std/xor --show y", "bad-option"),
        ("std/xor --kind regions --expand", "bad-option"),
        ("std/xor --kind regions x1=1", "bad-option"),
        ("std/xor --kind regions --axes x1,x1", "bad-option"),
        ("std/xor --kind regions --axes x1,x3", "bad-option"),
        ("std/xor --kind regions --show z", "bad-option"),
        ("std/majority --kind regions x9=1", "bad-input"),
        ("std/not --kind regions", "cannot-plot"),
        ("std/multiplier --param n=16 --expand", "limit"),
    ],
)
def test_a_wrong_request_is_explained_and_writes_nothing(tmp_path, arguments, code):
    result = pspec("plot", *arguments.split(), "-o", tmp_path / "out.svg")
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert f"error[{code}]" in result.stderr


def test_an_unknown_suffix_is_refused(tmp_path):
    assert "error[unknown-format]" in pspec("plot", "std/xor", "-o", tmp_path / "out.gif").stderr


def test_without_matplotlib_one_line_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    result = pspec("plot", "std/xor", "-o", tmp_path / "out.svg")
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert "perceptron-spec[plot]" in result.stderr


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["network", "regions"])
def test_japanese_dollars_and_long_names_are_drawn_as_written(awkward, tmp_path, kind):
    if not any("CJK" in path for path in font_manager.findSystemFonts()):
        unavailable("needs the Noto CJK fonts")
    result = pspec("plot", awkward, "--kind", kind, "-o", tmp_path / "out.svg")
    assert (result.exit_code, result.stderr) == (0, "")
    assert ElementTree.parse(tmp_path / "out.svg").getroot().tag.endswith("svg")
    scene = drawn(AWKWARD, kind)
    assert {"出力", "costs $5 and $\\frac{ <b>&"} <= {
        text.get_text().strip() for text in to_figure(scene).axes[0].texts
    }
    assert text_faults(scene) == []


def test_without_a_japanese_font_one_line_says_what_to_install(awkward, tmp_path, monkeypatch):
    monkeypatch.setattr(fonts, "_installed", tuple)
    result = pspec("plot", awkward, "-o", tmp_path / "out.png")
    assert (result.exit_code, result.stderr.count("\n")) == (0, 1)
    assert "fonts-noto-cjk" in result.stderr


def test_a_figure_shows_in_a_notebook_and_leaves_pyplot_alone():
    program = """
import sys, matplotlib
import perceptron_spec as ps
settings = [*dict.items(matplotlib.rcParams)]
figure = ps.load("std/xor").plot("regions")
print(figure._repr_png_()[0][1:4], "matplotlib.pyplot" in sys.modules, settings == [*dict.items(matplotlib.rcParams)])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "b'PNG' False True\n"


def test_a_wrong_argument_in_python_is_a_value_error():
    with pytest.raises(ValueError, match="did you mean 'regions'"):
        ps.load("std/xor").plot("region")
    with pytest.raises(ValueError, match="is not a single input"):
        ps.load("std/xor").plot("regions", axes=[0, 1])


def test_training_shows_each_error_and_each_line(tmp_path):
    lines = (Boundary(0, (0.0, 0.0), 0.0), Boundary(1, (1.0, 0.0), -0.25, number=1))
    lines += (Boundary(2, (1.0, 1.0), -1.5, number=2),)
    plane = BoundaryHistory(
        ("a", "b"), np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 0, 0, 1]), ("y=0", "y=1"), lines
    )
    history = History("and", "perceptron rule", 4, (1, 3, 0), plane=plane)
    scene = training_scene(history)
    errors, last, *moves = scene.frames
    paths = [points_of(shape.outlines[0]).tolist() for shape in shapes(scene)]
    assert [list(errors.locate(*point)) for point in enumerate(history.errors)] in paths
    upright, slanting = [(0.25, 1.5), (0.25, -0.5)], [(0, 1.5), (1.5, 0)]
    for panel, ends in ((moves[1], upright), (moves[2], slanting), (last, slanting)):
        assert [list(panel.locate(*end)) for end in ends] in paths
    assert text_faults(scene) == []
    plot_training(history, tmp_path / "run.png")
    assert (tmp_path / "run.png").read_bytes().startswith(b"\x89PNG")


def test_a_long_run_keeps_its_worst_epoch_and_stays_small():
    errors = [5] * 50_000
    errors[31_337] = 90
    scene = training_scene(History("long", "backpropagation", 100, tuple(errors), restarts=(31_337,)))
    curve = max((points_of(shape.outlines[0]) for shape in shapes(scene)), key=len)
    assert len(curve) < 1100
    assert list(scene.frames[0].locate(31_337, 90)) in curve.tolist()
    assert "Backpropagation: 5 of 100 rows wrong after 49,999 epochs." in texts(scene)
