"""The picture of a training run: the errors by epoch and, for two inputs, the line as it moved."""

import os
from fractions import Fraction

import numpy as np

from perceptron_spec.base.diagnostics import counted
from perceptron_spec.model.exact import Array
from perceptron_spec.render import chart as charts
from perceptron_spec.render.captions import Entry, add_heading, add_key, line_sample
from perceptron_spec.render.chart import KEY_DROP, PANEL_GAP, SIDE, Axis, Chart, round_values
from perceptron_spec.render.colours import FAINT, INK, MUTED, POSITIVE, mixed
from perceptron_spec.render.figure import save_scene
from perceptron_spec.render.marked_rows import MOST_MARKS, spread
from perceptron_spec.render.scene import MARGIN, Box, Scene, Shape, circle, polyline
from perceptron_spec.render.text import shortened
from perceptron_spec.training.history import Boundary, BoundaryHistory, History

_MOST_DOTS, _MOST_STRETCHES, _MOST_TICKS, _MOST_NAMED_LINES = 40, 500, 5, 8
_RESTART_DASHES = (2.0, 3.0)


def plot_training(history: History, path: str | os.PathLike[str]) -> None:
    save_scene(training_scene(history), path)


def training_scene(history: History) -> Scene:
    outcome = f"{history.errors[-1]:,} of {counted(history.rows, 'row')} wrong"
    subtitle = (
        f"{history.method[0].upper()}{history.method[1:]}: {outcome} after {counted(len(history.errors) - 1, 'epoch')}."
    )
    if min(history.errors) < history.errors[-1]:
        subtitle += f" At best {min(history.errors):,}."
    scene = Scene(f"Training {history.name}. {subtitle}")
    top = add_heading(scene, history.name, subtitle, (SIDE + 40) * (2 if history.plane else 1))
    right = _add_errors(scene, history, top)
    if history.plane:
        _add_plane(scene, history.plane, right + PANEL_GAP, top)
    return scene


def _counting(title: str, most: int) -> Axis:
    room = Fraction(max(most, 1), 20)
    return Axis(title, -room, max(most, 1) + room, round_values(0, max(most, 1), least_step=1))


def _outline(errors: Array) -> list[int]:
    """The epochs that give the curve its shape: in each stretch too short to see, the best and the worst."""
    epochs = {0, len(errors) - 1}
    for stretch in np.array_split(np.arange(len(errors)), min(len(errors), _MOST_STRETCHES)):
        epochs |= {int(stretch[errors[stretch].argmin()]), int(stretch[errors[stretch].argmax()])}
    return sorted(epochs)


def _add_errors(scene: Scene, history: History, top: float) -> float:
    """Gives the panel's right edge."""
    errors = history.errors
    across, up = _counting("epoch", len(errors) - 1), _counting("wrong rows", max(errors))
    chart = Chart(scene, MARGIN, top, across, up, "Errors")
    box, locate = chart.box, chart.frame.locate
    levels = (locate(0, float(tick))[1] for tick in up.ticks)
    scene.add(Shape([polyline((box.left, y), (box.right, y)) for y in levels], FAINT, 0.4))
    if history.restarts:
        starts = (locate(epoch, 0)[0] for epoch in history.restarts)
        scene.add(Shape([polyline((x, box.top), (x, box.bottom)) for x in starts], MUTED, 0.8, None, _RESTART_DASHES))
        entry = Entry("a fresh start from new weights", line_sample(MUTED, 0.8, _RESTART_DASHES))
        add_key(scene, [[entry]], MARGIN, box.bottom + KEY_DROP, SIDE)
    points = [locate(epoch, errors[epoch]) for epoch in _outline(np.array(errors))]
    dots = points if len(points) <= _MOST_DOTS else points[-1:]
    scene.add(Shape([polyline(*points)], POSITIVE, 1.2), Shape([circle(dot, 2.4) for dot in dots], fill=POSITIVE))
    chart.add_axes()
    return box.right


def _axis(name: str, column: Array) -> Axis:
    values = [Fraction(repr(value)) for value in np.unique(column).tolist()]
    return Axis.spanning(name, values[0], values[-1], values if len(values) <= _MOST_TICKS else ())


def _form(line: Boundary) -> list[Fraction]:
    return [Fraction(number) for number in (*line.weights, line.bias)]


def _add_plane(scene: Scene, plane: BoundaryHistory, left: float, top: float) -> None:
    chosen = spread(np.arange(len(plane.points)), MOST_MARKS)
    points, classes = plane.points[chosen], plane.classes[chosen]
    across, up = map(_axis, plane.input_names, points.T)
    chart = Chart(scene, left, top, across, up, "The line as it moves" if plane.lines else "The rows")
    visible = [(line, ends) for line in plane.lines if (ends := chart.crossing(*_form(line)))]
    for number, (line, ends) in enumerate(visible):
        is_last = line is plane.lines[-1]
        chart.add_line(
            ends, Shape([], INK, 2) if is_last else Shape([], mixed(FAINT, MUTED, number / len(visible)), 0.8)
        )
    kinds, radius = [], charts.marker_radius(len(points))
    for number, name in enumerate(plane.class_names):
        centres = [chart.frame.locate(x, y) for x, y in points[classes == number].tolist()]
        scene.add(charts.markers(number, centres, radius))
        for centre in centres:
            chart.reserve(Box.around(*centre, 2.4 * radius, 2.4 * radius))
        kinds.append(Entry(shortened(name), charts.marker_sample(number)))
    entries = []
    if plane.lines:
        last = plane.lines[-1]
        is_seen = bool(visible) and visible[-1][0] is last
        text = f"epoch {last.epoch:,}: {'the unit fires where the arrows point' if is_seen else 'no line in view'}"
        entries = [Entry(text, line_sample(INK, 2))]
        if any(line is not last for line, _ in visible):
            entries.append(Entry("earlier lines, numbered by epoch", line_sample(FAINT, 0.8)))
    for line, ends in visible[::-1][:_MOST_NAMED_LINES]:
        chart.annotate_line(ends, f"{line.epoch:,}", with_arrows=line is plane.lines[-1])
    chart.add_axes()
    add_key(
        scene, [kinds[:24], *([entry] for entry in entries)], left, chart.box.bottom + KEY_DROP, chart.box.right - left
    )
