"""The picture of a network's decisions over two inputs and, with two hidden units, over those."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import counted, listing
from perceptron_spec.base.numbers import Number
from perceptron_spec.engines.layered.evaluator import exact_values
from perceptron_spec.model.definition import Definition, Label
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.model.ports import Domain, Port, Row
from perceptron_spec.provers.search import Outcome
from perceptron_spec.render import chart as charts
from perceptron_spec.render.captions import Entry, add_heading, add_key, hatched_sample, line_sample, patch_sample
from perceptron_spec.render.chart import KEY_DROP, PANEL_GAP, SIDE, Axis, Chart, Ends
from perceptron_spec.render.colours import INK, MUTED, PAPER, POSITIVE, WRONG, class_colour, mixed
from perceptron_spec.render.differences import Differences, counterexample_in, differences_in
from perceptron_spec.render.marked_rows import Marks, goal_in, marks_every_point, marks_in
from perceptron_spec.render.output_classes import Bands, Classes, Greatest, Key, Regions, TooManyClasses, out_of_range
from perceptron_spec.render.plane import Plane
from perceptron_spec.render.scene import MARGIN, Box, Point, Raster, Scene, Shape, Text, polyline
from perceptron_spec.render.text import linear_text, number_text, shortened, text_width, wrapped

FINE, COARSE = 750, 250
"""Pixels along a side of a panel."""
_MOST_NAMED_LINES, _MOST_LINES, _MOST_TICKS, _MOST_LABELLED_ROWS = 6, 64, 9, 9
_MOST_FIXED_LISTED = 8
_DASHES = ((), (6.0, 3.0), (1.5, 2.5), (8.0, 2.5, 1.5, 2.5), (3.0, 3.0), (12.0, 3.0))

Exact = tuple[Number, Number]


class View(NamedTuple):
    """What to draw."""

    plane: Plane
    ports: Sequence[Port]
    shown: Sequence[int]
    """The indices of those ports' elements among the flat outputs."""
    counterexamples: Sequence[Row] = ()
    """Those that are known already."""


class _Panel(NamedTuple):
    title: str
    plane: Plane | None
    """None where the two coordinates do not decide the outputs."""
    coordinates: Sequence[int]
    points: Sequence[Exact]
    across: Axis
    up: Axis


class _Line(NamedTuple):
    entry: Entry
    ends: Ends | None = None
    name: str = ""


def regions_scene(definition: Definition, view: View, pixels: int = FINE) -> Scene:
    plane, labels = view.plane, definition.labels
    goal = goal_in(plane, definition.claims, view.shown)
    marks = marks_in(plane, goal, view.shown)
    is_shaded = bool(goal.checks) and not marks_every_point(plane, goal)
    outcome = counterexample_in(plane, goal, view.counterexamples) if is_shaded else None
    signals = [plane.network.output_signals[index] for index in view.shown]
    points = [(mark.row[plane.axes[0]], mark.row[plane.axes[1]]) for mark in marks.drawn]
    panels = [panel_of("", plane, plane, plane.signals, points, labels, outcome.rows if outcome else ())]
    if marks.drawn and (pair := plane.hidden_pair(signals)):
        values = exact_values(plane.network, pair, Scaled.of([mark.row for mark in marks.drawn]))
        points = [(x, y) for x, y in map(values.row, range(len(marks.drawn)))]
        hidden = panel_of("As the hidden units see them", plane, plane.over_units(pair, signals), pair, points, labels)
        panels = [panels[0]._replace(title="The inputs"), hidden]
    grids = [panel.plane and panel.plane.grid(signals, panel.across, panel.up, pixels) for panel in panels]
    is_continuous = plane.is_continuous[signals].any()
    classes = (Classes if not is_continuous else Bands if len(signals) == 1 else Greatest)(view.ports, labels)
    try:
        regions = [classes.regions(grid) if grid else None for grid in grids]
    except TooManyClasses:
        if len(signals) > 1:
            raise
        classes = Bands(view.ports, labels)
        regions = [classes.regions(grid) if grid else None for grid in grids]
    differences = None
    if is_shaded and grids[0]:
        differences = differences_in(plane, goal, panels[0].across, panels[0].up, grids[0].side)
    return _RegionsDrawing(plane, classes, marks, regions, differences, outcome).scene(definition.name, panels)


def panel_of(
    title: str,
    whole: Plane,
    plane: Plane | None,
    coordinates: Sequence[int],
    points: Sequence[Exact],
    labels: Mapping[str, Label],
    counterexamples: Sequence[Row] = (),
) -> _Panel:
    network, axes = whole.network, []
    for index, signal in enumerate(coordinates):
        name = network.name(signal)
        text = "".join(wrapped(labels.get(name, Label()).text, 25 - text_width(shortened(name, 12), 1), 1))
        is_linear = signal >= network.first_unit and not network.activation(signal).is_threshold
        domain = Domain(None) if is_linear else network.domain(signal)
        values = [point[index] for point in points] or _near_lines(whole, index)
        values += [row[whole.axes[index]] for row in counterexamples]
        axes.append(_axis(f"{shortened(name, 12)}: {text}" if text else name, domain, values))
    return _Panel(title, plane, coordinates, points, *axes)


def _near_lines(plane: Plane, index: int) -> list[Number]:
    """With no rows to go by, a stretch that holds the origin, and where the lines cross or else come nearest it."""
    forms = list(plane.forms.values()) if len(plane.cutting_units) <= _MOST_LINES else []
    nearest = [Fraction(-c * (a, b)[index]) / (a * a + b * b) for a, b, c in forms if a or b]
    reach = 2 * max(map(abs, nearest), default=0) or 2
    pairs = combinations(forms if len(forms) <= _MOST_NAMED_LINES else [], 2)
    crossings = [
        Fraction((b * f - c * e, c * d - a * f)[index], a * e - b * d)
        for (a, b, c), (d, e, f) in pairs
        if a * e != b * d
    ]
    # Lines that are nearly parallel cross too far away to be of interest.
    corners = [Fraction(0), *(value for value in crossings if abs(value) <= 4 * reach)]
    if not any(corners):
        return [-reach, reach]
    low, high = min(corners + nearest), max(corners + nearest)
    return [low - Fraction(high - low, 3), high + Fraction(high - low, 3)]


def _axis(title: str, domain: Domain, values: Sequence[Number]) -> Axis:
    if domain.is_real:
        low, high = domain.bounds
        axis = Axis.spanning(title, min(values) if low is None else low, max(values) if high is None else high)
    else:
        ticks = [domain.value(index) for index in range(domain.size)] if domain.size <= _MOST_TICKS else []
        axis = Axis.spanning(title, domain.value(0), domain.value(-1), ticks)
    size = max(-axis.low, axis.high)
    if not (Fraction(1, 10**290) < size < 10**290 and (axis.high - axis.low) * 10**12 > size):
        raise out_of_range()
    return axis


def fixed_text(plane: Plane) -> str:
    """A sentence on the inputs that are not axes, if there are any."""
    names = plane.network.input_names
    fixed = {names[index]: value for index, value in enumerate(plane.row) if index not in plane.axes}
    values = [f"{shortened(name)} = {number_text(value)}" for name, value in fixed.items()]
    if len(fixed) > _MOST_FIXED_LISTED and len(distinct := set(fixed.values())) == 1:
        values = [f"the other {len(fixed):,} inputs at {number_text(distinct.pop())}"]
    return f"With {listing(values, _MOST_FIXED_LISTED)}. " if fixed else ""


def _edges(pixels: Array) -> Array:
    """The pixels that differ from the one above, or the one to the left."""
    is_edge = np.zeros(pixels.shape, dtype=bool)
    is_edge[1:] = pixels[1:] != pixels[:-1]
    is_edge[:, 1:] |= pixels[:, 1:] != pixels[:, :-1]
    return is_edge


def _hatched(raster: Raster, differences: Differences) -> Raster:
    """Stripes where the claims are broken, and dots where there are none. The classes show through both."""
    pixels, (is_wrong, is_unclaimed) = raster.pixels.copy(), differences
    column = np.arange(len(pixels))
    row = column[:, None]
    pen = max(len(pixels) // 250, 1)
    is_dot = (row // pen % 5 == 0) & (column // pen % 5 == 0)
    is_stripe = (row + column) % (6 * pen) < 1.5 * pen
    pixels[(is_unclaimed & is_dot) | _edges(is_unclaimed)] = len(raster.palette)
    pixels[(is_wrong & is_stripe) | _edges(is_wrong)] = len(raster.palette) + 1
    return Raster(raster.box, pixels, [*raster.palette, MUTED, WRONG])


class _RegionsDrawing:
    def __init__(
        self,
        plane: Plane,
        classes: Classes,
        marks: Marks,
        regions: Sequence[Regions | None],
        differences: Differences | None,
        outcome: Outcome | None,
    ) -> None:
        self.differences, self.outcome = differences, outcome
        self.plane, self.classes, self.marks, self.regions = plane, classes, marks, regions
        self.wanted = [classes.key(mark.wanted) for mark in marks.drawn]
        self.filled = {key for each in regions if each for key in each.keys}
        keys = sorted({*self.wanted, *self.filled})
        if len(classes.names) > 1:  # the clearest colours go to the classes that rows have
            keys.sort(key=set(self.wanted).__contains__, reverse=True)
        self.numbers = {key: number for number, key in enumerate(keys)}

    def scene(self, name: str, panels: Sequence[_Panel]) -> Scene:
        across, up = (self.plane.network.name(signal) for signal in self.plane.signals)
        scene = Scene(f"The decision regions of {name} over {across} and {up}. {self._subtitle()}")
        left, width = MARGIN, (SIDE + 40) * len(panels)
        top = add_heading(scene, name, self._subtitle(), width)
        for panel, regions in zip(panels, self.regions, strict=True):
            chart = Chart(scene, left, top, panel.across, panel.up, panel.title)
            differences = self.differences if panel.plane is self.plane else None
            if regions:
                raster = self._raster(chart.box, regions)
                scene.add(_hatched(raster, differences) if differences else raster)
            lines = self._add_lines(chart, panel)
            self._add_marks(chart, panel)
            if differences:
                self._add_counterexample(chart)
            for line in lines:
                if line.ends:
                    chart.annotate_line(line.ends, line.name)
            if regions:
                for index, key in enumerate(regions.keys):
                    is_inside = regions.pixels == index
                    if differences:
                        is_inside &= ~(differences.is_wrong | differences.is_unclaimed)
                    chart.label_area(is_inside, Text(0, 0, self.classes.text(key), 10, MUTED))
            chart.add_axes()
            key_rows = [[line.entry] for line in lines]
            add_key(scene, key_rows, left, chart.box.bottom + KEY_DROP, chart.box.right - left)
            left = chart.box.right + PANEL_GAP
        add_key(scene, self._key(), MARGIN, scene.height - MARGIN + 8, scene.width - 2 * MARGIN)
        return scene

    def _subtitle(self) -> str:
        drawn, count, wrong, are_claimed = self.marks
        text = fixed_text(self.plane)
        if count:
            text += counted(count, "row")
            if are_claimed:
                text += f", {wrong:,} wrong" if wrong else ", none wrong"
            text += f"; {len(drawn):,} are drawn." if len(drawn) < count else "."
        return f"{text.strip()} {self._finding()}".strip() or "No rows to mark."

    def _finding(self) -> str:
        """What the search showed. The pixels alone cannot show that network and claim agree."""
        if not (self.outcome and self.differences):
            return ""
        is_visible = self.differences.is_wrong.any()
        if self.outcome.rows:
            names, row = self.plane.network.input_names, self.outcome.rows[0]
            point = ", ".join(f"{shortened(names[axis])} = {number_text(row[axis])}" for axis in self.plane.axes)
            return f"Wrong at {point}" + ("." if is_visible else "; the difference is too thin to shade.")
        if is_visible:
            return "Wrong where it is hatched."
        if not self.outcome.is_ruled_out:
            return "Undecided: no pixel is wrong, but a thinner difference is not ruled out."
        if self.differences.is_unclaimed.all():
            return "Nothing is claimed at any pixel of this plane."
        return "Proved: no point of this plane breaks 'expect' or 'properties'."

    def _add_counterexample(self, chart: Chart) -> None:
        for row in self.outcome.rows[:1] if self.outcome else ():
            centre = chart.frame.locate(*(float(row[axis]) for axis in self.plane.axes))
            chart.scene.add(*charts.cross(centre, 6))
            chart.reserve(Box.around(*centre, 15, 15))

    def _fill(self, key: Key) -> str:
        if isinstance(self.classes, Bands):
            return mixed(PAPER, POSITIVE, 0.04 + 0.5 * self.numbers[key] / len(self.numbers))
        return mixed(class_colour(self.numbers[key]), PAPER, 0.72)

    def _raster(self, box: Box, regions: Regions) -> Raster:
        """Where two classes meet, the pixels take a darker shade of their own."""
        pixels, fills = regions.pixels, list(map(self._fill, regions.keys))
        shades = [mixed(fill, INK, min(len(pixels) / 1500, 0.5)) for fill in fills]
        return Raster(box, pixels + _edges(pixels) * np.uint8(len(fills)), fills + shades)

    def _add_lines(self, chart: Chart, panel: _Panel) -> list[_Line]:
        if panel.plane is None:
            return [_Line(Entry("No regions here: the outputs also read the inputs."))]
        count, name = len(panel.plane.cutting_units), panel.plane.network.name
        if count > _MOST_LINES:
            return [_Line(Entry(f"The lines of {count:,} units are too many to draw."))]
        if count > _MOST_NAMED_LINES:
            crossings = filter(None, (chart.crossing(*form) for form in panel.plane.forms.values()))
            chart.scene.add(Shape([polyline(*ends) for ends in crossings], mixed(MUTED, PAPER, 0.3), 0.4))
            return [_Line(Entry(f"where a sum is 0, for each of {count} units", line_sample(MUTED, 0.4)))]
        lines = []
        names = [shortened(name(signal), 9) for signal in panel.coordinates]
        for (signal, form), dashes in zip(panel.plane.forms.items(), _DASHES, strict=False):
            ends, title = chart.crossing(*form), shortened(name(signal), 12)
            network = panel.plane.network
            threshold = -network.unit(signal).bias if network.has_threshold(signal) else 0
            total = linear_text(zip((*form[:2], form[2] + threshold), [*names, ""], strict=True))
            if ends:
                chart.add_line(ends, Shape([], INK, 1.4, None, dashes))
                equation = f"{title}: {total} = {number_text(threshold)}"
                lines.append(_Line(Entry(equation, line_sample(INK, 1.4, dashes)), ends, title))
            else:
                lines.append(_Line(Entry(f"{title}: {total} has no line in view", lambda _: [])))
        return lines

    def _add_marks(self, chart: Chart, panel: _Panel) -> None:
        centres = [chart.frame.locate(float(x), float(y)) for x, y in panel.points]
        rows_at: dict[Point, list[int]] = {}
        for index, centre in enumerate(centres):
            rows_at.setdefault(centre, []).append(index)
        radius, drawn = charts.marker_radius(len(rows_at)), self.marks.drawn
        groups: dict[tuple[int, int], list[Point]] = {}
        for centre, indices in rows_at.items():
            # Rows of different classes at one point lie one inside another.
            for depth, number in enumerate(sorted({self.numbers[self.wanted[index]] for index in indices})):
                groups.setdefault((depth, number), []).append(centre)
        for (depth, number), group in sorted(groups.items()):
            chart.scene.add(charts.markers(number, group, radius * 0.55**depth))
        wrong = {centre for centre, mark in zip(centres, drawn, strict=True) if mark.is_wrong}
        if wrong:
            chart.scene.add(charts.rings(sorted(wrong), 1.9 * radius))
        reach = {centre: radius * (2.1 if centre in wrong else 1.3) for centre in rows_at}
        for centre in rows_at:
            chart.reserve(Box.around(*centre, 1.8 * reach[centre], 1.8 * reach[centre]))
        for centre, indices in rows_at.items() if len(drawn) <= _MOST_LABELLED_ROWS else ():
            if text := self._mark_text(panel, indices):
                chart.label_point(centre, reach[centre], Text(0, 0, text, 8.5, WRONG if centre in wrong else INK))

    def _mark_text(self, panel: _Panel, indices: Sequence[int]) -> str:
        marks = [self.marks.drawn[index] for index in indices]
        if panel.plane is not self.plane:
            return listing((f"({', '.join(number_text(m.row[axis]) for axis in self.plane.axes)})" for m in marks), 3)
        if mark := next((mark for mark in marks if mark.is_wrong), None):
            got = self.classes.key(mark.actual)
            return "wrong" if got == self.classes.key(mark.wanted) else shortened(f"gives {self.classes.text(got)}")
        return ""

    def _key(self) -> list[list[Entry]]:
        text = self.classes.text
        areas = [Entry(text(key), patch_sample(self._fill(key), MUTED)) for key in self.numbers if key in self.filled]
        rows = [Entry(text(key), charts.marker_sample(self.numbers[key])) for key in sorted(set(self.wanted))][:24]
        if self.marks.wrong:
            rows.append(Entry("wrong", lambda centre: [charts.rings([centre], 5.5)]))
        claims = []
        if self.differences and self.differences.is_wrong.any():
            claims.append(Entry("network differs", hatched_sample(WRONG)))
        if self.outcome and self.outcome.rows:
            claims.append(Entry("counterexample", lambda centre: charts.cross(centre, 5.5)))
        if self.differences and self.differences.is_unclaimed.any():
            claims.append(Entry("nothing claimed", hatched_sample(MUTED, (1.0, 3.0))))
        has_arrows = 0 < len(self.plane.cutting_units) <= _MOST_NAMED_LINES
        notes = [self.classes.note, "Arrows point to where a unit's sum is positive." if has_arrows else ""]
        return [
            [Entry("Network gives", is_heading=True), *areas],
            [Entry("Row should be" if self.marks.are_claimed else "Row gives", is_heading=True), *rows] if rows else [],
            [Entry("Claim", is_heading=True), *claims] if claims else [],
            [Entry(note) for note in notes if note],
        ]
