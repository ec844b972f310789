from fractions import Fraction

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from perceptron_spec.render.colours import INK, WRONG, channels
from perceptron_spec.render.figure import to_figure
from perceptron_spec.render.plot import plane_scene
from perceptron_spec.render.scene import Raster
from tests.networks import DOMAINS, THRESHOLDS, WEIGHTS, all_rows, outputs_of, random_spec, with_table
from tests.render.helpers import bounds, definition_of, drawn, points_of, shapes, text_faults, texts


def key_colours(scene):
    """What the key says that each colour stands for."""
    items, start = (
        scene.items,
        next(n for n, item in enumerate(scene.items) if getattr(item, "text", "") == "Network gives"),
    )
    patches = (n for n in range(start, len(items) - 1) if getattr(items[n], "width", None) == 0.8)
    return {items[n].fill: items[n + 1].text for n in patches}


def meanings(scene, panel=0):
    """The exact centre of each pixel that is not on an edge, with what its colour stands for."""
    raster, frame, key = (
        [item for item in scene.items if isinstance(item, Raster)][panel],
        scene.frames[panel],
        key_colours(scene),
    )
    (left, right), (low, high) = ([Fraction(limit).limit_denominator(10**4) for limit in each] for each in frame[1:])
    side = len(raster.pixels)
    for (row, column), index in np.ndenumerate(raster.pixels):
        x, y = Fraction(2 * column + 1, 2 * side), Fraction(2 * row + 1, 2 * side)
        yield (
            left + x * (right - left),
            high - y * (high - low),
            key[raster.palette[index % (len(raster.palette) // 2)]],
        )


def ringed(scene, panel=0):
    frame = scene.frames[panel]
    centres = [bounds(outline).centre for shape in shapes(scene) if shape.stroke == WRONG for outline in shape.outlines]
    return sorted(
        centre for centre in centres if frame.box.left < centre[0] < frame.box.right and centre[1] < frame.box.bottom
    )


@pytest.mark.parametrize("seed", range(24))
def test_every_pixel_agrees_with_exact_arithmetic(seed):
    spec = random_spec(seed, list(WEIGHTS)[seed % 8], domains=DOMAINS[:4], inputs=3, units=4)
    spec["units"]["u3"]["activation"] = THRESHOLDS[seed % 3]
    spec["outputs"], fixed = ["u3"], spec["domain"]["x1"][-1]
    scene = plane_scene(definition_of(spec), {"x1": fixed}, "x2,x0", pixels=24)
    for across, up, meaning in meanings(scene):
        assert meaning == f"u3 = {outputs_of(spec, [up, fixed, across])[0]}".replace("-", "−")


def test_a_tie_over_a_whole_region_falls_as_exact_arithmetic_has_it():
    spec = """
inputs: [a, b]
units:
  p: {weights: {a: 1}, bias: -0.5}
  q: {weights: {b: 1}, bias: -0.5}
  y: {weights: {p: 0.1, q: 0.2}, threshold: 0.3}
outputs: [y]
"""
    assert {meaning for _, _, meaning in meanings(plane_scene(definition_of(spec), {}, pixels=20))} == {"y = 0"}


def test_the_painted_figure_has_each_colour_where_its_coordinates_say():
    scene = drawn("std/xor_relu", "regions")
    figure = to_figure(scene)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    image, key = np.asarray(canvas.buffer_rgba()), {channels(fill): text for fill, text in key_colours(scene).items()}
    for x1, x2 in [(1.4, -0.4), (1.4, 0.6), (-0.4, 0.6), (-0.4, 0.1), (0.3, -0.3), (1.4, 1.4)]:
        total = 0.5 * max(0.7 * x1 - 0.4 * x2 - 0.2, 0) + 0.6 * max(-0.8 * x1 + 0.7 * x2 - 0.3, 0) - 0.2
        x, y = figure.axes[1].transData.transform((x1, x2))
        assert key[bytes(image[len(image) - int(y), int(x), :3])] == f"y = {int(total > 0)}"


def test_xor_has_both_lines_and_is_separable_in_its_hidden_space():
    scene = plane_scene(definition_of("std/xor"), {}, pixels=30)
    lines = [shape.outlines[0] for shape in shapes(scene) if shape.stroke == INK and shape.width == 1.4]
    locate = scene.frames[0].locate
    assert np.allclose(points_of(lines[0]), [locate(1.5, -0.1), locate(-0.1, 1.5)])
    assert np.allclose(points_of(lines[1]), [locate(-0.5, 0.9), locate(0.9, -0.5)])
    assert {"nand: −0.5·x1 − 0.5·x2 + 0.7 = 0", "y: 0.5·nand + 0.5·or − 0.7 = 0", "(0, 1), (1, 0)"} <= set(texts(scene))
    for nand, either, meaning in meanings(scene, 1):
        assert meaning == f"y = {int(nand + either > Fraction(7, 5))}"


@pytest.mark.parametrize("seed", range(8))
def test_just_the_wrong_rows_are_ringed(seed):
    spec = with_table(random_spec(seed, activations=["step"], domains=DOMAINS[2:4], inputs=2, units=4))
    spoiled = spec["truth_table"][seed % 3 :: 4]
    for row in spoiled:
        row[-1] = 1 - row[-1]
    scene = drawn(spec, "regions")
    assert np.allclose(ringed(scene), sorted(scene.frames[0].locate(*row[:2]) for row in spoiled))
    assert f"{len(all_rows(spec))} rows, {len(spoiled)} wrong." in texts(scene)
    assert ringed(drawn(spec, "regions", show="u1")) == []


def test_rows_of_real_data_are_marked_and_only_those_in_the_plane():
    spec = {
        "inputs": ["a", "b", "c"],
        "domain": "real",
        "units": {"y": {"weights": {"a": 1, "b": -1, "c": 1}}},
        "outputs": ["y"],
        "truth_table": [[0.5, 2, 1, 0], [3, 1, 1, 0], [7, 1, 1, 1], [0, 9, 2, 1]],
    }
    scene = drawn(spec, "regions")
    assert "With c = 1. 3 rows, 1 wrong." in texts(scene)
    assert np.allclose(ringed(scene), [scene.frames[0].locate(3, 1)])


def test_a_long_table_is_counted_whole_and_sampled_in_proportion():
    rows = [[number % 100, number // 100, int(number % 10 != 0)] for number in range(5000)]
    units = {"y": {"weights": {"a": 1, "b": 1}, "bias": 1}}
    scene = drawn({"inputs": "a, b", "domain": "real", "units": units, "outputs": "y", "truth_table": rows}, "regions")
    assert "5,000 rows, 500 wrong; 1,100 are drawn." in texts(scene)
    assert len(ringed(scene)) == 110


def test_an_unclear_plane_is_refused():
    layer = {"from": "a, b", "weights_by_unit": [[k, 5 - k] for k in range(-6, 7)], "bias": [k * k for k in range(13)]}
    with pytest.raises(ValueError, match="more than 24 different values"):
        drawn({"inputs": "a, b", "domain": "real", "units": {"z": layer}, "outputs": "z"}, "regions")
    with pytest.raises(ValueError, match="too large"):
        drawn({"inputs": "a, b", "domain": [0, 10**400], "units": {"z": layer}, "outputs": "z"}, "regions")


def test_each_one_hot_class_has_a_colour_of_its_own():
    scene = plane_scene(definition_of("std/classifier_hidden"), {"x3": 1, "x4": 0}, pixels=21)
    for x1, x2, meaning in meanings(scene):
        assert meaning == ("few" if x1 + x2 <= 0.5 else "half" if x1 + x2 <= 1.5 else "most")


def test_an_output_with_many_values_is_drawn_in_bands():
    scene = plane_scene(definition_of("std/max"), {}, pixels=20)
    assert "Values are rounded to the nearest 5." in texts(scene)
    for a, b, meaning in meanings(scene):
        assert abs(int(meaning.removeprefix("y ≈ ")) - max(a, b)) <= 2.5


def test_scores_are_coloured_by_the_greatest():
    layer = {"from": "a, b", "weights_by_unit": [[1, 0], [0, 1], [0, 0]], "activation": "relu"}
    spec = {"inputs": "a, b", "domain": "real", "units": {"z": layer}, "outputs": ["z"]}
    for a, b, meaning in meanings(plane_scene(definition_of(spec), {}, pixels=20)):
        assert meaning == ("a tie" if max(a, b) < 0 or a == b else f"z[{int(b > a)}] is greatest")


@pytest.mark.parametrize("seed", range(16))
def test_no_text_overlaps(seed):
    spec = with_table(random_spec(seed, list(WEIGHTS)[seed % 7], domains=DOMAINS, inputs=2, units=3 + seed % 4))
    spec["outputs"], spec["truth_table"] = spec["outputs"][-1:], [[*row[:2], row[-1]] for row in spec["truth_table"]]
    assert text_faults(drawn(spec, "regions")) == []


HALF_RIGHT = """
inputs: [a, b]
units:
  y[0]: {from: [a, b], weights: 1, threshold: 0.5}
  y[1]: {from: [a, b], weights: 1, threshold: 5}
outputs: [y]
expect: {y: (a or b) + 2 * (a and b)}
"""


def test_a_shown_element_is_judged_without_the_rest_of_its_bus():
    right, wrong = (drawn(HALF_RIGHT, "regions", show=name) for name in ("y[0]", "y[1]"))
    assert "4 rows, none wrong." in texts(right)
    assert np.allclose(ringed(wrong), [wrong.frames[0].locate(1, 1)])
    assert "gives y[1] = 0" in texts(wrong)


def test_a_shown_output_is_not_judged_by_the_domain_of_another():
    spec = {
        "inputs": "a, b",
        "domain": {"total": [0, 1]},
        "units": {"y": {"weights": {"a": 1}}, "total": {"weights": {"a": 1, "b": 1}, "activation": "identity"}},
        "outputs": "y, total",
        "expect": {"y": "a"},
    }
    assert "4 rows, 1 wrong." in texts(drawn(spec, "regions"))
    assert "4 rows, none wrong." in texts(drawn(spec, "regions", show="y"))
