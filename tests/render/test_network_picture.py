from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from perceptron_spec.base.files import library_names
from perceptron_spec.render.colours import FIRING, INK, NEGATIVE, POSITIVE, WRONG
from perceptron_spec.render.layout import arrange, crossings, in_columns
from perceptron_spec.render.text import number_text
from perceptron_spec.render.wires import DrawnWire
from tests.networks import DOMAINS, WEIGHTS, all_rows, random_spec, signal_values
from tests.render.helpers import along, bounds, drawn, points_of, shapes, text_faults, texts

TIED_AND = "inputs: [a, b]\nunits:\n  y: {from: [a, b], weights: 1, threshold: 2}\noutputs: [y]\nexpect: {y: a and b}\n"


def plain(number):
    return f"{float(number):g}".replace("-", "−")


def unit_boxes(scene):
    """Each unit's outline, by the name that is written in it."""
    boxes = [bounds(shape.outlines[0]) for shape in shapes(scene) if shape.stroke == INK and shape.fill]
    return {text.text: box for box in boxes for text in scene.texts if text.bold and box.holds(text.box)}


def wires(scene):
    return [shape for shape in shapes(scene) if not shape.fill and len(shape.outlines[0].steps) > 1]


def followed_back(scene, label):
    """The name on the card from which the wire through this label comes."""
    paths = [points_of(wire.outlines[0]) for wire in wires(scene)]
    (path,) = (
        path
        for path in paths
        if path[0, 0] < label.x < path[-1, 0] and abs(path[path[:, 0] < label.x][-1, 1] - label.y) < 1e-6
    )
    while earlier := [other for other in paths if np.allclose(other[-1], path[0])]:
        (path,) = earlier
    cards = [bounds(shape.outlines[0]) for shape in shapes(scene) if shape.fill and shape.stroke]
    (card,) = (card for card in cards if np.allclose((card.right, card.centre[1]), path[0]))
    return next(text.text for text in scene.texts if text.bold and card.holds(text.box))


@pytest.mark.parametrize("seed", range(25))
def test_every_weight_lies_on_the_wire_from_its_source_to_its_unit(seed):
    spec = random_spec(seed, "decimal", units=7)
    scene = drawn(spec)
    boxes, found = unit_boxes(scene), {name: {} for name in spec["units"]}
    for label in (text for text in scene.texts if text.text.lstrip("−").replace(".", "").isdigit()):
        ahead = min(box.left for box in boxes.values() if box.left > label.x)
        (wire,) = (
            wire
            for wire in wires(scene)
            if any(
                ahead - 60 < x < ahead and x > label.x and abs(y - label.y) < 1e-6
                for x, y in points_of(wire.outlines[0])
            )
            and ahead < points_of(wire.outlines[0])[-1, 0] < ahead + 10
        )
        end = points_of(wire.outlines[0])[-1]
        (unit,) = (name for name, box in boxes.items() if box.left == ahead and box.top < end[1] < box.bottom)
        found[unit][followed_back(scene, label)] = label.text
        if label.text != "0":
            is_negative = label.text.startswith("−")
            assert (wire.stroke, bool(wire.dashes)) == (NEGATIVE if is_negative else POSITIVE, is_negative)
    for name, unit in spec["units"].items():
        assert found[name] == {source: plain(weight) for source, weight in unit["weights"].items()}
        inside = [text.text for text in scene.texts if boxes[name].holds(text.box)]
        assert inside == [name, f"bias {plain(unit['bias'])}", unit["activation"]]


def test_a_larger_weight_has_a_thicker_wire():
    spec = {"inputs": ["a", "b", "c"], "units": {"y": {"weights": {"a": 1, "b": -9, "c": 4}}}, "outputs": ["y"]}
    a, b, c, _ = sorted(wires(drawn(spec)), key=lambda wire: wire.outlines[0].start)
    assert a.width < c.width < b.width


@pytest.mark.parametrize("seed", range(16))
def test_no_wire_runs_through_a_unit_and_no_text_overlaps(seed):
    spec = random_spec(seed, list(WEIGHTS)[seed % 8], domains=DOMAINS, units=5 + seed % 7)
    scene = drawn(spec, inputs=zip(spec["inputs"], all_rows(spec)[-1], strict=True) if seed % 3 else ())
    x, y = np.concatenate([along(wire.outlines[0]) for wire in wires(scene)]).T
    boxes = unit_boxes(scene)
    assert len(boxes) == len(spec["units"])
    for box in boxes.values():
        assert not ((box.left + 7 < x) & (x < box.right - 1) & (box.top - 2 < y) & (y < box.bottom + 2)).any()
    assert text_faults(scene) == []


@pytest.mark.parametrize("name", library_names())
def test_every_library_spec_is_legible(name):
    scene = drawn(name)
    assert text_faults(scene) == []
    assert scene.width < 1800 and scene.height < 1300


@pytest.mark.parametrize("seed", range(10))
def test_given_inputs_it_shows_each_sum_and_what_fires(seed):
    spec = random_spec(seed, "decimal", activations=("step", "step_ge", "sign", "relu"))
    row = all_rows(spec)[seed]
    values, scene = signal_values(spec, row), drawn(spec, inputs=zip(spec["inputs"], row, strict=True))
    lit = [bounds(shape.outlines[0]) for shape in shapes(scene) if shape.fill == FIRING]
    for name, box in unit_boxes(scene).items():
        unit = spec["units"][name]
        total = unit["bias"] + sum(weight * values[source] for source, weight in unit["weights"].items())
        inside = [text.text for text in scene.texts if box.holds(text.box)]
        assert inside[-1] == f"{unit['activation']}({plain(total)}) = {plain(values[name])}"
        assert (box in lit) == (values[name] > 0)


def test_a_wrong_output_says_what_was_expected():
    wrong, right = (drawn(TIED_AND, inputs={"a": 1, "b": b}) for b in (1, 0))
    assert [text.text for text in wrong.texts if text.colour == WRONG] == ["expected 1"]
    assert not [text for text in right.texts if text.colour == WRONG]


def test_used_specs_are_boxes_with_their_ports_and_values():
    shown = texts(drawn("std/alu", inputs={"a": 5, "b": 3, "op": 1}))
    assert {"ripple_adder", "cin = 0", "4 × multiplexer", "sum = 8", "difference = 2", "= 6", "select"} <= set(shown)
    assert len(texts(drawn("std/alu", params={"n": 64}))) == len(texts(drawn("std/alu")))


def test_expand_opens_the_boxes():
    assert Counter(texts(drawn("std/nand_xor")))["−0.5"] == 0
    assert Counter(texts(drawn("std/nand_xor", expand=True)))["step"] == 4


def test_a_big_layer_is_a_box_with_the_count_and_range_of_its_weights():
    first = np.random.default_rng(0).integers(-7, 10, (784, 128))
    units = {
        "hidden": {"from": "x", "weights_by_input": first.tolist(), "activation": "relu"},
        "z": {
            "from": "hidden",
            "weights_by_input": [[2] * 10] * 128,
            "bias": list(range(10)),
            "activation": "identity",
        },
        "digit": {"argmax": "z"},
    }
    shown = texts(drawn({"inputs": "x[784]", "units": units, "outputs": ["digit"]}))
    assert {"100,352 weights", "−7 to 9", "128 relu units", "all 2", "bias 0 to 9", "argmax"} <= set(shown)
    assert "784 inputs, 138 units, 101,632 weights, argmax" in shown


def test_buses_that_read_each_other_share_a_box():
    spec = """
inputs: x[20]
units:
  p[0]: {from: "x[0]", weights: 1}
  p[i+1]: {for: i in range(19), from: "q[i]", weights: 1}
  q[i]: {for: i in range(20), from: "p[i], x[i]", weights: 1}
outputs: [q]
"""
    assert {"p, q", "40 step units"} <= set(texts(drawn(spec)))


def test_many_named_units_are_drawn_by_layer_and_all_counted():
    scene = drawn(random_spec(1, inputs=30, units=300, activations=["step"]))
    counts = [int(text.split()[0]) for text in texts(scene) if text.endswith("step units")]
    assert sum(counts) + texts(scene).count("step") == 300
    assert text_faults(scene) == []


def test_a_graph_that_needs_no_crossing_gets_none():
    pairs = [(0, 5), (1, 4), (2, 3), (3, 7), (4, 6), (5, 6), (6, 8), (7, 9), (2, 9)]
    columns = in_columns(10, 3, 2, [DrawnWire(source, "", target, np.array([0])) for source, target in pairs])
    arrange(columns)
    assert crossings(columns) == 0


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Fraction(-7, 10), "−0.7"),
        (Fraction(1, 3), "1/3"),
        (Fraction(0.1), "0.1000…"),
        (Fraction("0.99999999999"), "0.9999…"),
        (Fraction("-123456.789012"), "−123456.7…"),
        (Fraction(1, 10**30), "1e−30"),
        (10**40, "1e40"),
        (2**64, "1.844…e19"),
    ],
)
def test_a_number_is_exact_or_says_that_it_is_cut(value, text):
    assert number_text(value) == text


@pytest.mark.parametrize(("layers", "is_open"), [(8, True), (9, False)])
def test_up_to_eight_layers_show_every_unit(layers, is_open):
    units = {"u1": {"from": "a, b", "weights_by_unit": [[1, 1], [1, 2]]}}
    units |= {f"u{depth}": {"from": f"u{depth - 1}", "weights": 1} for depth in range(2, layers + 1)}
    assert ("u1[0]" in texts(drawn({"inputs": "a, b", "units": units, "outputs": f"u{layers}"}))) == is_open


def test_an_expected_number_that_does_not_fit_its_bus_is_shown_as_wrong():
    units = {"y": {"from": "a, b", "weights_by_unit": [[1, 0], [0, 1]]}}
    spec = {"inputs": "a, b", "units": units, "outputs": "y", "expect": {"y": "5 * a"}}
    scene = drawn(spec, inputs={"a": 1, "b": 0})
    assert [text.text for text in scene.texts if text.colour == WRONG] == ["expected 2"]


def test_an_output_outside_its_domain_still_says_what_was_expected():
    units = {"y": {"from": "a, b", "weights": 1, "activation": "relu"}}
    spec = {"inputs": "a, b", "domain": {"y": [0, 1]}, "units": units, "outputs": "y", "expect": {"y": "a or b"}}
    assert "expected 1" in texts(drawn(spec, inputs={"a": 1, "b": 1}))
