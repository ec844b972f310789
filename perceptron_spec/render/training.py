"""The picture of a training run: the errors by epoch and, for two inputs, the line as it moved."""

import os
from fractions import Fraction

import numpy as np

from perceptron_spec.model.exact import Array
from perceptron_spec.render import chart as charts
from perceptron_spec.render.captions import Entry, add_heading, add_key, line_sample, patch_sample
from perceptron_spec.render.chart import KEY_DROP, PANEL_GAP, SIDE, Axis, Chart, round_values
from perceptron_spec.render.colours import FAINT, INK, MUTED, PAPER, POSITIVE, mixed
from perceptron_spec.render.figure import save_scene
from perceptron_spec.render.marked_rows import MOST_MARKS, spread
from perceptron_spec.render.scene import MARGIN, Scene, Shape, Text, circle, polyline
from perceptron_spec.render.text import linear_text, number_text, shortened
from perceptron_spec.training.history import Boundary, BoundaryHistory, History

_MOST_DOTS, _MOST_STRETCHES, _MOST_TICKS = 40, 500, 5
_MOST_MOVES, _MOVES_ACROSS, _SMALL_SIDE = 16, 4, 108.0
_FIRING_SIDE = mixed(POSITIVE, PAPER, 0.78)
_RESTART_DASHES = (2.0, 3.0)


def plot_training(history: History, path: str | os.PathLike[str]) -> None:
    save_scene(training_scene(history), path)


def training_scene(history: History) -> Scene:
    subtitle = f"{history.summary[0].upper()}{history.summary[1:]}."
    if min(history.errors) < history.errors[-1]:
        subtitle += f" At best {min(history.errors):,}."
    if history.repeats is not None:
        earlier = f"after epoch {history.repeats:,}" if history.repeats else "at the start"
        subtitle += f" The weights are as they were {earlier}: a cycle."
    scene = Scene(f"Training {history.name}. {subtitle}")
    top = add_heading(scene, history.name, subtitle, (SIDE + 40) * (2 if history.plane else 1))
    right = _add_errors(scene, history, top)
    if history.plane:
        _add_plane(scene, history, history.plane, right + PANEL_GAP, top)
        _add_moves(scene, history, history.plane)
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
    return [Fraction(repr(float(number))) for number in (*line.weights, line.bias)]


def _short(number: Fraction) -> Fraction:
    """Weights from the perceptron rule are short already; those from floats are rounded."""
    return Fraction(f"{float(number):.6g}" if len(number_text(number).lstrip("−")) <= 7 else f"{float(number):.3g}")


def _panel(
    scene: Scene, plane: BoundaryHistory, line: Boundary | None, corner: tuple[float, float], title: str, side: float
) -> Chart:
    """The rows, and one line with the side on which the unit fires."""
    chosen = spread(np.arange(len(plane.points)), int(MOST_MARKS * (side / SIDE) ** 2))
    across, up = map(_axis, plane.input_names, plane.points.T)
    chart = Chart(scene, *corner, across, up, title, side)
    if line:
        form = _form(line)
        if corners := chart.positive_side(*form) if any(form) else chart.positive_side(0, 0, plane.fires_at_zero):
            scene.add(Shape([polyline(*corners, closed=True)], fill=_FIRING_SIDE))
        if ends := chart.crossing(*form):
            chart.add_line(ends, Shape([], INK, 1.6))
    radius = charts.marker_radius(len(chosen)) * (side / SIDE) ** 0.5
    for number in range(len(plane.class_names)):
        points = plane.points[chosen][plane.classes[chosen] == number].tolist()
        scene.add(charts.markers(number, [chart.frame.locate(x, y) for x, y in points], radius))
    if line and line.mistake and side < SIDE:
        scene.add(charts.rings([chart.frame.locate(*line.mistake)], max(1.9 * radius, 5)))
    chart.add_axes()
    return chart


def _add_plane(scene: Scene, history: History, plane: BoundaryHistory, left: float, top: float) -> None:
    last = plane.lines[-1] if plane.lines else None
    chart = _panel(scene, plane, last, (left, top), "The line at the end" if last else "The rows", SIDE)
    key = [[Entry(shortened(name), charts.marker_sample(number)) for number, name in enumerate(plane.class_names)]]
    if last:
        key[0].append(Entry("the unit fires", patch_sample(_FIRING_SIDE, MUTED)))
        a, b, c = map(_short, _form(last))
        terms = zip((a, b, 0 if history.has_thresholds else c), (*map(shortened, plane.input_names), ""), strict=True)
        equation = f"{linear_text(terms)} = {number_text(-c if history.has_thresholds else 0)}"
        key.append([Entry(equation, line_sample(INK)) if chart.crossing(a, b, c) else Entry("no line in view")])
    add_key(scene, key, left, chart.box.bottom + KEY_DROP, chart.box.right - left)


def _add_moves(scene: Scene, history: History, plane: BoundaryHistory) -> None:
    """Each line has a panel of its own, since a dozen in one cannot be told apart."""
    if len(plane.lines) < 2:
        return
    lines = [plane.lines[index] for index in spread(np.arange(len(plane.lines)), _MOST_MOVES)]
    total = plane.lines[-1].number
    heading = "The line as it moves" + (f": {len(lines) - 1} of {total:,} updates" if len(lines) <= total else "")
    top, pitch = scene.height + 4, (scene.width - 2 * MARGIN) / _MOVES_ACROSS
    scene.add(Text(MARGIN, top, heading, 9.5, INK, "left", bold=True))
    for index, line in enumerate(lines):
        down, across = divmod(index, _MOVES_ACROSS)
        corner = MARGIN + across * pitch, top + 50 + down * (_SMALL_SIDE + 80)
        left = _panel(scene, plane, line, corner, "", min(_SMALL_SIDE, pitch - 44)).box.left
        a, b, c = map(_short, _form(line))
        captions = [
            f"w = ({number_text(a)}, {number_text(b)})",
            f"threshold = {number_text(-c)}" if history.has_thresholds else f"bias = {number_text(c)}",
        ]
        title = f"update {line.number:,}, epoch {line.epoch:,}" if line.number else "start"
        scene.add(Text(left, corner[1] - 31, title, 8.5, INK, "left", bold=True))
        scene.add(
            *(Text(left, corner[1] - 20 + 11 * row, text, 8.5, MUTED, "left") for row, text in enumerate(captions))
        )
    if any(line.mistake for line in lines):
        entry = Entry("the wrong row that moved the line here", lambda centre: [charts.rings([centre], 5.5)])
        add_key(scene, [[entry]], MARGIN, scene.height - MARGIN + 6, scene.width)
