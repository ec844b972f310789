"""Thresholds and grids as they are written, claims alone, the moving line, and drawing in the caller's Axes."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import perceptron_spec as ps
from perceptron_spec.render.scene import Raster
from perceptron_spec.render.training import training_scene
from tests.render.helpers import bounds, drawn, shapes, text_faults, texts

AND = "inputs: [a, b]\nunits: {y: {weights: {a: 1, b: 1}, threshold: 1.5}}\noutputs: [y]\nexpect: {y: a and b}\n"
TRIANGLE = "inputs: [x, y]\ndomain: {x: '%s', y: '%s'}\noutputs: [t]\nexpect: {t: x > 0 and y > 0 and x + 2*y < 6}\n"


def test_a_threshold_is_drawn_as_one():
    shown = texts(drawn(AND, inputs={"a": 1, "b": 0}))
    assert {"threshold 1.5", "1 ≤ 1.5 → 0"} <= set(shown)
    assert not any("bias" in text for text in shown)
    assert "y: a + b = 1.5" in texts(drawn(AND, "regions"))
    layer = "inputs: [a]\nunits: {h: {from: a, weights_by_input: [[1 for i in range(20)]], threshold: 3}}\noutputs: [h]"
    assert "threshold 3" in texts(drawn(layer))


def test_a_grid_and_its_weights_lie_in_rows():
    spec = (
        "inputs: p[2][2]\ndomain: range(10)\nunits: {y: {from: 'p[1], p[0]', weights: [13, 14, 11, 12]}}\noutputs: [y]"
    )
    scene = drawn(spec, inputs={"p": [[5, 6], [7, 8]]})
    at = {text.text: text for text in scene.texts}
    for names in (["5", "6", "7", "8"], ["11", "12", "13", "14"]):
        top_left, top_right, low_left, low_right = map(at.get, names)
        assert top_left.y == top_right.y < low_left.y == low_right.y
        assert top_left.x == low_left.x < top_right.x == low_right.x
    assert text_faults(scene) == []


def test_claims_alone_mark_each_row_with_its_class():
    scene = drawn(TRIANGLE % ("range(5)", "range(4)"), None)
    (frame,) = scene.frames
    inside = [frame.locate(x, y) for x in range(5) for y in range(4) if x > 0 and y > 0 and x + 2 * y < 6]
    (marked,) = (shape for shape in shapes(scene) if len(shape.outlines) == len(inside))
    assert np.allclose([bounds(outline).centre for outline in marked.outlines], inside)


def test_an_output_with_no_claim_hides_no_row():
    assert {"What the claims want on 4 rows.", "s = 1"} <= set(
        texts(drawn("inputs: [a, b]\noutputs: [s, k]\nexpect: {s: a ^ b}", None))
    )


@pytest.mark.parametrize("domains", [("real", "real"), ("real(-2, 9)", "range(-50, 50)"), ("range(-40, 40)",) * 2])
def test_claims_alone_shade_a_larger_plane(domains):
    scene = drawn(TRIANGLE % domains + "assume: x > -1.5", None)
    (raster,) = (item for item in scene.items if isinstance(item, Raster))

    def colour(x, y):
        left, top = np.subtract(scene.frames[0].locate(x, y), raster.box[:2]) / raster.box.width * len(raster.pixels)
        return raster.palette[raster.pixels[int(top), int(left)]]

    assert colour(1, 2) == colour(3, 1) != colour(1, 3) == colour(3, -1) != colour(-1.9, 1) == "#ffffff"


def test_each_update_has_a_panel_that_says_its_weights():
    history = ps.train(ps.loads(AND.replace("a and b", "a or b")), rule=True, rate=0.5).history
    scene = training_scene(history)
    assert [text for text in texts(scene) if text.startswith(("w =", "threshold ="))] == [
        *("w = (1, 1)", "threshold = 1.5", "w = (1, 1.5)", "threshold = 1", "w = (1.5, 1.5)", "threshold = 0.5")
    ]
    assert text_faults(scene) == []
    assert history._repr_html_().count('<tr class="wrong">') == 2


def test_a_long_run_on_real_data_stays_legible():
    points = np.random.default_rng(0).integers(-9999, 9999, (60, 2)) / 7
    table = [[x, y, int(x + 2 * y > 300)] for x, y in points.tolist()]
    spec = {"inputs": "u, v", "domain": "real", "units": {"y": {"from": "u, v", "weights": "learn"}}, "outputs": "y"}
    assert text_faults(training_scene(ps.train(ps.from_dict(spec | {"truth_table": table})).history)) == []


def test_a_plot_in_the_callers_axes_keeps_its_coordinates_and_scales_its_text():
    figure = Figure((8, 4))
    left, right = figure.subplots(1, 2)
    assert ps.loads(AND).plot("regions", ax=right) is right
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    x, y = right.transData.transform((1, 1))
    assert tuple(np.asarray(canvas.buffer_rgba())[int(figure.bbox.height - y), int(x), :3]) == (0x00, 0x72, 0xB2)
    size = right.texts[0].get_fontsize()
    figure.set_size_inches(16, 8)
    canvas.draw()
    assert right.texts[0].get_fontsize() == pytest.approx(2 * size)
    assert not left.texts and len(figure.axes) == 2
