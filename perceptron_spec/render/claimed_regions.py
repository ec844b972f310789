"""The picture of claims alone over two inputs: the classes that a network is asked to separate, with no line drawn."""

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from perceptron_spec.base.diagnostics import Problem, counted, error
from perceptron_spec.base.numbers import Number, size_of
from perceptron_spec.claims.goal import Goal
from perceptron_spec.claims.targets import TargetRows, targets_at
from perceptron_spec.expr import syntax
from perceptron_spec.expr.parse import parse
from perceptron_spec.model.definition import Definition
from perceptron_spec.model.exact import Array, Scaled, integer_array
from perceptron_spec.model.ports import Domain, element_names
from perceptron_spec.render import chart as charts
from perceptron_spec.render.captions import Entry, add_heading, add_key, patch_sample
from perceptron_spec.render.chart import KEY_DROP, SIDE, Axis, Chart
from perceptron_spec.render.colours import INK, MUTED, PAPER, class_colour, mixed
from perceptron_spec.render.marked_rows import MOST_MARKS, goal_in, marks_every_point, points_of, spread
from perceptron_spec.render.output_classes import MOST_CLASSES, Classes, Key, TooManyClasses
from perceptron_spec.render.plane import Plane, pixel_centres
from perceptron_spec.render.regions import View, fixed_text, panel_of
from perceptron_spec.render.scene import MARGIN, Raster, Scene, Text

_PIXELS = 500
_MOST_CELLS = 2**23


def claimed_scene(definition: Definition, view: View) -> Scene:
    plane, goal = view.plane, Goal(definition.network, definition.claims)
    free = {goal.output_names[output] for output in goal.unclaimed(goal.expectations)}
    ports = [port for port in view.ports if not free.issuperset(port.elements)]
    if not ports:
        problem = "this file has no network, and its claims fix no value to draw"
        raise error("no-claim", problem, "add a truth_table or an expect", definition.claims.location)
    view = view._replace(ports=ports, shown=[goal.output_index[name] for name in element_names(ports)])
    goal, classes = goal_in(plane, definition.claims, view.shown), Classes(ports, definition.labels)
    rows, is_small = None, marks_every_point(plane, goal)
    if is_small:
        rows = targets_at(goal, Scaled.of(list(points_of(plane))))
    elif goal.points and goal.points.row_count:
        rows = targets_at(goal, goal.points.inputs, goal.points)
    marked = {} if rows is None else _by_class(rows, view.shown, classes)
    count = sum(map(len, marked.values()))
    marked = {key: spread(each, max(MOST_MARKS * len(each) // count, 1)) for key, each in marked.items()}
    points = {key: [_point(plane, rows.inputs.row(i)) for i in each] for key, each in marked.items() if rows}
    reach = _reach(definition)
    spanned = [point for each in points.values() for point in each] or [(-reach, -reach), (reach, reach)]
    panel = panel_of("", plane, plane, plane.signals, spanned, definition.labels)
    areas: dict[Key, Array] = {}
    side = min(_PIXELS, int((_MOST_CELLS / len(plane.row)) ** 0.5))
    if goal.expectations and not is_small:
        areas = _areas(
            Goal(plane.network, goal.claims._replace(table=None)), view, classes, panel.across, panel.up, side
        )
    numbers = {key: number for number, key in enumerate(sorted({*points, *areas}))}
    subtitle = f"{fixed_text(plane)}What the claims want" + (f" on {counted(count, 'row')}." if count else ".")
    scene = Scene(f"The claims of {definition.name}. {subtitle}")
    chart = Chart(scene, MARGIN, add_heading(scene, definition.name, subtitle, SIDE + 40), panel.across, panel.up)
    fills = [mixed(class_colour(number), PAPER, 0.6) for number in numbers.values()]
    if areas:
        pixels = np.full(side * side, len(fills), dtype=np.uint8)
        for key, indices in areas.items():
            pixels[indices] = numbers[key]
        scene.add(Raster(chart.box, pixels.reshape(side, side), [*fills, PAPER]))
    radius = charts.marker_radius(min(count, MOST_MARKS))
    for key, each in points.items():
        scene.add(charts.markers(numbers[key], (chart.frame.locate(float(x), float(y)) for x, y in each), radius))
    for key in () if points else areas:
        chart.label_area(pixels.reshape(side, side) == numbers[key], Text(0, 0, classes.text(key), 10, INK))
    chart.add_axes()
    key_rows = [
        [Entry(classes.text(key), charts.marker_sample(numbers[key])) for key in sorted(points)],
        [Entry(classes.text(key), patch_sample(fills[numbers[key]], MUTED)) for key in sorted(areas)],
    ]
    add_key(scene, key_rows, MARGIN, chart.box.bottom + KEY_DROP, chart.box.right - MARGIN)
    return scene


def _point(plane: Plane, row: Sequence[Number]) -> tuple[Number, Number]:
    return row[plane.axes[0]], row[plane.axes[1]]


def _reach(definition: Definition) -> Number:
    """With no rows and no bounds to go by, the numbers in the claims say how far out to look."""
    claims = definition.claims
    nodes = (
        node for each in (*claims.expect.values(), *claims.lets.values()) for node in syntax.walk(parse(each.text))
    )
    numbers = [node.value for node in nodes if isinstance(node, syntax.Literal)]
    return Fraction(3, 2) * max(map(size_of, [1, *numbers, *claims.params.values()]))


def _by_class(rows: TargetRows, shown: Sequence[int], classes: Classes) -> dict[Key, Array]:
    """The indices of the rows that fix every output shown, by what they want."""
    fixed = np.flatnonzero(rows.cares[:, shown].all(axis=1))
    cells, found = Scaled(rows.outputs.numerators[:, shown], rows.outputs.denominator), dict[Key, Array]()
    while len(fixed):
        if len(found) == MOST_CLASSES:
            problem = f"the claims want more than {MOST_CLASSES} different values of one output"
            remedy = "add a network that computes it, whose values are drawn in bands"
            raise TooManyClasses() if len(shown) > 1 else Problem("cannot-plot", problem, remedy)
        is_same = (cells.numerators[fixed] == cells.numerators[fixed[0]]).all(axis=1)
        found[classes.key(cells.row(fixed[0]))], fixed = fixed[is_same], fixed[~is_same]
    return found


def _areas(goal: Goal, view: View, classes: Classes, across: Axis, up: Axis, side: int) -> dict[Key, Array]:
    """The pixels of each class, counted row by row from the top."""
    plane = view.plane
    domains = [plane.network.input_domains[index] for index in plane.axes]
    values = [_pixel_values(axis, domain, side) for axis, domain in zip((across, up), domains, strict=True)]
    (fixed, xs, ys), denominator = _over_one_denominator([plane.row, values[0], values[1][::-1]])
    inputs = np.tile(fixed, (side * side, 1))
    inputs[:, plane.axes[0]], inputs[:, plane.axes[1]] = np.tile(xs, side), np.repeat(ys, side)
    pixels = np.arange(side * side)
    for index, domain in zip(plane.axes, domains, strict=True):
        pixels = pixels[domain.holds_each(Scaled(inputs[pixels, index], denominator))]
    pixels = pixels[goal.allows(Scaled(inputs[pixels], denominator))]
    if not len(pixels):
        return {}
    targets = targets_at(goal, Scaled(inputs[pixels], denominator))
    return {key: pixels[rows] for key, rows in _by_class(targets, view.shown, classes).items()}


def _over_one_denominator(lists: Sequence[Sequence[Number]]) -> tuple[list[Array], int]:
    numerators, denominator = Scaled.of([[value for each in lists for value in each]])
    return np.split(integer_array(numerators[0]), np.cumsum([len(each) for each in lists[:-1]])), denominator


def _pixel_values(axis: Axis, domain: Domain, side: int) -> list[Number]:
    """Each pixel's centre or, along a finite domain, the value nearest that."""
    centres = pixel_centres(axis, side)
    values = [centres.value(index) for index in range(side)]
    return values if domain.is_real else [_nearest(domain, value) for value in values]


def _nearest(domain: Domain, value: Number) -> Number:
    members, scaled = domain.members, value * domain.scale
    # bisect cannot take a range of more than 2^63 values.
    after = -((members[0] - scaled) // members.step) if isinstance(members, range) else bisect_left(members, scaled)
    around = (domain.value(min(max(position, 0), domain.size - 1)) for position in (after - 1, after))
    return min(around, key=lambda member: size_of(member - value))
