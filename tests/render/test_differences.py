"""The regions picture where a claim covers more points than can be marked."""

import sys

import numpy as np
import pytest

from perceptron_spec.render.colours import MUTED, PAPER, WRONG
from perceptron_spec.render.scene import Raster
from tests.command import pspec
from tests.render.helpers import bounds, drawn, shapes, text_faults, texts


def triangle(**slope):
    units = {
        "left": {"weights": {"x": 1}},
        "bottom": {"weights": {"y": 1}},
        "slope": {"weights": {"x": -1, "y": -1}, "bias": 4} | slope,
        "inside": {"from": ["left", "bottom", "slope"], "weights": 1, "bias": -2.5},
    }
    claim = {"inside": "x > 0 and y > 0 and x + y < 4"}
    return {"inputs": ["x", "y"], "domain": "real", "units": units, "outputs": ["inside"], "expect": claim}


RAMP = """inputs: v[3]
domain:
  v[0]: real(-1, 3)
  v[1]: real(10, 20)
  v[2]: real(2, 5)
units:
  y: {from: v, weights: [2, 1, 1], bias: -16, activation: relu}
outputs: [y]
assume: v[1] - v[0] <= 18
properties: [y <= 8]
"""


def assert_pattern_covers(scene, colour, is_inside):
    """It lies in the area, and no part of the area is far from it."""
    raster, frame = next(item for item in scene.items if isinstance(item, Raster)), scene.frames[0]
    side = len(raster.pixels)
    shares = (np.arange(side) + 0.5) / side
    x, y = np.meshgrid(np.interp(shares, [0, 1], frame.across), np.interp(shares, [0, 1], frame.up[::-1]))
    area, pattern = is_inside(x, y), raster.pixels == raster.palette.index(colour)

    def blocks(pixels):
        return pixels[: side // 25 * 25, : side // 25 * 25].reshape(side // 25, 25, side // 25, 25)

    shifts = [(across, down) for across in range(-4, 5) for down in range(-4, 5)]
    assert not (pattern & ~np.any([np.roll(area, shift, (0, 1)) for shift in shifts], axis=0)).any()
    filled = blocks(area).all(axis=(1, 3))
    assert filled.any() and blocks(pattern).any(axis=(1, 3))[filled].all()


def crossed_point(scene):
    disc = next(shape for shape in shapes(scene) if (shape.stroke, shape.fill) == (WRONG, PAPER))
    (x, y), (box, across, up) = bounds(disc.outlines[0]).centre, scene.frames[0]
    assert box.left < x < box.right and box.top < y < box.bottom
    return np.interp(x, [box.left, box.right], across), np.interp(y, [box.top, box.bottom], up[::-1])


def test_the_difference_is_hatched():
    scene = drawn(triangle(bias=3), "regions")
    assert_pattern_covers(scene, WRONG, lambda x, y: (x > 0) & (y > 0) & (x + y >= 3) & (x + y < 4))
    assert {"network differs", "counterexample"} <= set(texts(scene))
    assert not text_faults(scene)


def test_a_wrong_edge_is_marked():
    scene = drawn(triangle(activation="step_ge"), "regions")
    assert sum(crossed_point(scene)) == pytest.approx(4)
    assert "Wrong at" in scene.description


def test_the_view_reaches_one_wrong_point_far_away():
    spec = triangle() | {"expect": {"inside": "x > 0 and y > 0 and x + y < 4 or 3*x == 100 and y == -7"}}
    scene = drawn(spec, "regions")
    assert crossed_point(scene) == pytest.approx((100 / 3, -7))
    assert "too thin to shade" in scene.description and "network differs" not in texts(scene)


def test_agreement_is_stated_only_once_it_is_proved(monkeypatch):
    assert "Proved" in drawn(triangle(), "regions").description
    monkeypatch.setitem(sys.modules, "z3", None)
    assert "Undecided" in drawn("std/real_max", "regions", params={"n": 2}).description


def test_each_element_has_its_own_interval_and_assume_is_left_out():
    scene = drawn(RAMP, "regions")
    assert scene.frames[0].across == pytest.approx((-1, 3), abs=0.4)
    assert scene.frames[0].up == pytest.approx((10, 20), abs=1)
    assert "With v[2] = 2." in scene.description

    def is_claimed(x, y):
        return (x >= -1) & (x <= 3) & (y >= 10) & (y <= 20) & (y - x <= 18)

    assert_pattern_covers(scene, WRONG, lambda x, y: is_claimed(x, y) & (2 * x + y - 14 > 8))
    assert_pattern_covers(scene, MUTED, lambda x, y: ~is_claimed(x, y))
    assert {"real(−1, 3)", "real(10, 20)", "real(2, 5)"} <= set(texts(drawn(RAMP)))


def test_only_the_plane_in_view_is_judged():
    spec = RAMP.replace("y <= 8", "y <= 13")
    assert "Proved" in drawn(spec, "regions", {"v[2]": 3}).description
    assert "Wrong at" in drawn(spec, "regions", {"v[2]": 4}).description


def test_a_large_finite_plane_is_hatched_too():
    scene = drawn(triangle(bias=60) | {"domain": "range(-20, 100)"}, "regions")
    assert_pattern_covers(
        scene, WRONG, lambda x, y: (x > 0.5) & (y > 0.5) & (x.round() + y.round() >= 4) & (x.round() + y.round() < 60)
    )


def test_the_report_marks_the_counterexample_that_it_prints(tmp_path):
    (tmp_path / "ramp.yaml").write_text(
        RAMP.replace("v[3]", "v[2]").replace("  v[2]: real(2, 5)\n", "").replace("1, 1]", "1]")
    )
    page = pspec("report", tmp_path / "ramp.yaml", "-o", "-").stdout
    first, second = page.partition("v=[")[2].partition("]")[0].split(",")
    assert f"Wrong at v[0] = {first}, v[1] = {second}." in page
