"""The picture of a network. Each weight has a row of its own in front of its unit, so none can hide another."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import counted
from perceptron_spec.base.numbers import size_of
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.network import Network
from perceptron_spec.render import colours
from perceptron_spec.render.captions import Entry, add_heading, add_key, line_sample, patch_sample
from perceptron_spec.render.colours import FAINT, FIRING, INK, MUTED, NEGATIVE, PANEL, PAPER, POSITIVE, WRONG
from perceptron_spec.render.grids import grid_items, grid_size
from perceptron_spec.render.grouping import grouped
from perceptron_spec.render.layout import Link, Slot, arrange, crossings, in_columns
from perceptron_spec.render.node_labels import SIZES, Card, Showing, cards_of, used_outputs
from perceptron_spec.render.scene import MARGIN, Box, Point, Scene, Shape, Text, circle, flowing, polygon, rounded
from perceptron_spec.render.text import shortened, text_width, value_text
from perceptron_spec.render.wires import DrawnWiring

_WEIGHT_SIZE, _WEIGHT_LINE = 9.0, 11.5
_OUTLET_SIZE, _OUTLET_ROOM = 8.0, 15.0
_STACK_SHIFT = 3.0
_LEAST_WIDTH, _BUNDLE_WIDTH = 330.0, 2.2
_DASHES, _DOTS = (5.0, 2.5), (1.2, 2.2)


class _Edges(NamedTuple):
    """The x at which each part of a column begins. In the funnel, wires converge from their weights to the card."""

    weights: float
    funnel: float
    card: float
    outlets: float
    end: float


def network_scene(network: Network, name: str, showing: Showing, expand: bool = False) -> Scene:
    return _NetworkDrawing(network, showing, expand).scene(name, showing.remark or size_text(network))


def size_text(network: Network) -> str:
    """The counts leave out the units and weights that an argmax is built of."""
    argmaxes = [
        signal for part in network.names.parts if part.kind == "argmax" for signal in network.part_signals(part)
    ]
    hidden_weights = int(network.units.fan_ins[[signal - network.first_unit for signal in argmaxes]].sum())
    units, weights = network.units.size - len(argmaxes), len(network.units.sources) - hidden_weights
    counts = counted(len(network.input_names), "input"), counted(units, "unit"), counted(weights, "weight")
    return ", ".join([*counts, "argmax" if argmaxes else f"depth {network.depth:,}"])


class _NetworkDrawing:
    def __init__(self, network: Network, showing: Showing, expand: bool) -> None:
        self.network, self.evaluation = network, showing.evaluation
        self.grouping = grouped(network, expand)
        self.wiring = DrawnWiring(network, self.grouping)
        self.wires = self.wiring.wires
        self.cards = cards_of(network, self.grouping, self.wiring, showing)
        self.heaviest = max((size_of(wire.weight) for wire in self.wires if wire.weight), default=1)
        self.outlets = self._outlet_texts()
        self.columns = in_columns(len(self.cards), len(self.grouping.inputs), len(self.grouping.outputs), self.wires)
        for column in self.columns:
            for slot in column:
                self._measure(slot)
        arrange(self.columns)

    def _outlet_texts(self) -> dict[int, dict[str, str]]:
        """For each used spec with several outputs, the text at each that is wired."""
        wired = {(wire.source, wire.outlet) for wire in self.wires if wire.outlet}
        found: dict[int, dict[str, str]] = {}
        for node, name in filter(wired.__contains__, reversed(self.wiring.outlets)):
            text, parts = shortened(name, 10), self.grouping.groups[node - len(self.grouping.inputs)].parts
            if self.evaluation and len(parts) == 1:
                text += f" = {value_text(used_outputs(self.network, parts[0], self.evaluation)[name])}"
            found.setdefault(node, {})[name] = text
        return found

    def _outlet_offset(self, node: int, outlet: str) -> float:
        names = list(self.outlets.get(node, ()))
        return (names.index(outlet) - (len(names) - 1) / 2) * _OUTLET_ROOM if outlet else 0

    def _card_height(self, node: int) -> float:
        text = sum(line.height for line in self.cards[node].lines) + grid_size(self.cards[node].grid)[1]
        return max(text, len(self.outlets.get(node, ())) * _OUTLET_ROOM) + 11

    def _measure(self, slot: Slot) -> None:
        if slot.node is not None:
            slot.height = self._card_height(slot.node) + (2 * _STACK_SHIFT if self.cards[slot.node].is_many else 0)
            for link in slot.leaving:
                link.start_offset = self._outlet_offset(slot.node, link.wires[0].outlet)
            for link in slot.arriving:
                wire = link.wires[0]
                link.room = len(wire.text.splitlines()) * _WEIGHT_LINE + grid_size(wire.grid)[1] + 6

    def _edges(self) -> Iterator[_Edges]:
        x = MARGIN
        for column in self.columns:
            nodes = [slot.node for slot in column if slot.node is not None]
            links = [link for slot in column for link in slot.arriving]
            x += _gap_before(column) if links else 0
            wires = [link.wires[0] for link in links if link.end.node is not None]
            widths = [text_width(line, _WEIGHT_SIZE) for wire in wires for line in wire.text.splitlines()]
            widths += [grid_size(wire.grid)[0] for wire in wires if wire.grid]
            funnel = x + max((width + 18 for width in widths), default=0)
            card = funnel + (10 + 0.3 * max(abs(link.end_offset) for link in links) if links else 0)
            widths = [line.width for node in nodes for line in self.cards[node].lines]
            outlets = card + max(max(*widths, *(grid_size(self.cards[node].grid)[0] for node in nodes)) + 20, 34)
            named = (text for node in nodes for text in self.outlets.get(node, {}).values())
            end = outlets + max((text_width(text, _OUTLET_SIZE) + 12 for text in named), default=0)
            yield _Edges(x, funnel, card, outlets, end)
            x = end

    def scene(self, name: str, subtitle: str) -> Scene:
        scene, edges = Scene(f"The network {name}: {subtitle}"), list(self._edges())
        width = max(edges[-1].end - MARGIN, _LEAST_WIDTH)
        top = add_heading(scene, name, subtitle, width)
        slots = [(slot, index) for index, column in enumerate(self.columns) for slot in column]
        for slot, _ in slots:
            slot.y += top
        links = [(link, index) for slot, index in slots for link in slot.arriving]
        for link, index in sorted(links, key=lambda pair: not self._is_idle(pair[0])):
            scene.add(*self._link(link, edges[index - 1], edges[index]))
        for slot, index in slots:
            if slot.node is not None:
                for link in slot.arriving:
                    scene.add(*self._weight(link, edges[index]))
                scene.add(*self._card(slot.node, slot.y, edges[index]))
        bottom = max(slot.y + slot.height / 2 for slot, _ in slots)
        scene.include(Box(0, 0, edges[-1].end + _STACK_SHIFT, bottom))
        add_key(scene, self._key(), MARGIN, bottom + 18, width)
        return scene

    def _is_idle(self, link: Link) -> bool:
        """Whether all that it carries is 0."""
        values = self.evaluation.values if self.evaluation else None
        return values is not None and not any(values[s] for wire in link.wires for s in wire.signals.tolist())

    def _pen(self, link: Link) -> Shape:
        """A lane that several wires share is plain; each takes its weight's look where it branches off."""
        weight = link.wires[0].weight if len(link.wires) == 1 else None
        if weight is None:
            pen = Shape([], MUTED, _BUNDLE_WIDTH if any(len(wire.signals) > 1 for wire in link.wires) else 1.1)
        elif weight == 0:
            pen = Shape([], MUTED, 0.9, None, _DOTS)
        else:
            width = 0.6 + 1.8 * float(size_of(weight) / self.heaviest)
            pen = Shape([], POSITIVE, width) if weight > 0 else Shape([], NEGATIVE, width, None, _DASHES)
        return pen._replace(stroke=colours.mixed(pen.stroke or INK, PAPER, 0.72)) if self._is_idle(link) else pen

    def _link(self, link: Link, before: _Edges, edges: _Edges) -> Iterator[Shape]:
        pen, node = self._pen(link), link.end.node
        points: list[Point] = [(before.end, link.start_y), (edges.weights, link.end_y)]
        if link.start.node is not None and link.start.node not in self.outlets:
            points.insert(0, (before.outlets, link.start_y))
        if node is None:
            yield pen._replace(outlines=[flowing([*points, (edges.end, link.end_y)])])
            if len(link.end.leaving) > 1:
                yield Shape([circle((edges.end, link.end_y), 1.4 + pen.width / 2)], fill=pen.stroke)
            return
        widest = max(abs(each.end_offset) for each in link.end.arriving)
        y = link.end.y + link.end_offset * min((self._card_height(node) / 2 - 9) / (widest or 1), 1)
        is_output = self.cards[node].kind == "output"
        points += [(edges.funnel, link.end_y), (edges.card + (-4 if is_output else 6), y)]
        yield pen._replace(outlines=[flowing(points)])
        if is_output:
            yield Shape([polygon((edges.card - 4.5, y), [4.5] * 3, math.pi / 2)], fill=pen.stroke)

    def _weight(self, link: Link, edges: _Edges) -> Iterator[Shape | Text]:
        lines, weight = link.wires[0].text.splitlines(), link.wires[0].weight
        x = (edges.weights + edges.funnel) / 2 + 3
        yield from grid_items(link.wires[0].grid, (x, link.end_y))
        if not lines:
            return
        width = max(text_width(line, _WEIGHT_SIZE) for line in lines) + 8
        hue = (POSITIVE if weight > 0 else NEGATIVE) if weight else MUTED
        # The tint keeps a dash of the wire from being read as a minus sign.
        tint, colour = colours.mixed(hue, PAPER, 0.88), colours.mixed(hue, INK, 0.4)
        yield Shape([rounded(Box.around(x, link.end_y, width, link.room - 4), 4)], fill=tint)
        for index, line in enumerate(lines):
            yield Text(x, link.end_y + (index - (len(lines) - 1) / 2) * _WEIGHT_LINE, line, _WEIGHT_SIZE, colour)

    def _card(self, node: int, y: float, edges: _Edges) -> Iterator[Shape | Text]:
        card, height = self.cards[node], self._card_height(node)
        box = Box(edges.card, y - height / 2, edges.end if node in self.outlets else edges.outlets, y + height / 2)
        radius, look = _look(card)
        if card.is_many:
            behind = Box(*(side + _STACK_SHIFT for side in box))
            yield look._replace(outlines=[rounded(behind, radius)], width=0.7)
        yield look._replace(outlines=[rounded(box, radius)])
        grid_height = grid_size(card.grid)[1]
        line_top = y - (sum(line.height for line in card.lines) + grid_height) / 2
        for line in card.lines:
            colour = WRONG if line.tone == "wrong" else MUTED if line.tone == "detail" and not card.fires else INK
            middle = (edges.card + edges.outlets) / 2, line_top + line.height / 2
            yield Text(*middle, line.text, SIZES[line.tone], colour, bold=line.is_bold)
            line_top += line.height
        yield from grid_items(card.grid, ((edges.card + edges.outlets) / 2, line_top + grid_height / 2))
        for outlet, text in self.outlets.get(node, {}).items():
            yield Text(edges.end - 5, y + self._outlet_offset(node, outlet), text, _OUTLET_SIZE, INK, "right")

    def _key(self) -> list[list[Entry]]:
        links = [link for column in self.columns for slot in column for link in slot.arriving]
        weights = {wire.weight for wire in self.wires if wire.weight}
        has_bundles = any(wire.weight is None and len(wire.signals) > 1 for wire in self.wires)
        entries = [
            (Entry("positive weight", line_sample(POSITIVE)), any(weight > 0 for weight in weights)),
            (Entry("negative weight", line_sample(NEGATIVE, 1.6, _DASHES)), any(weight < 0 for weight in weights)),
            (Entry("thicker is larger"), len(set(map(size_of, weights))) > 1),
            (Entry("several signals", line_sample(MUTED, _BUNDLE_WIDTH)), has_bundles),
            (Entry("fires", patch_sample(FIRING, INK, 5)), any(card.fires for card in self.cards)),
            (Entry("pale wires carry 0", line_sample(FAINT)), any(map(self._is_idle, links))),
        ]
        shown = [group.signals for group in self.grouping.groups if group.kind not in ("use", "argmax")]
        network = self.network
        kinds = {
            (Activation(code), network.has_threshold(int(signals[first])))
            for signals in shown
            for code, first in zip(
                *np.unique(network.units.activations[signals - network.first_unit], return_index=True), strict=True
            )
        }
        rules = list(map(Entry, dict.fromkeys(_rule(*kind) for kind in sorted(kinds))))
        return [[entry for entry, applies in entries if applies], rules]


def _rule(activation: Activation, has_threshold: bool) -> str:
    rule = activation.properties().rule
    if has_threshold and activation.is_threshold:
        rule = rule.replace("sum", "Σ w·x").replace(" 0,", " threshold,")
    return f"{activation}: {rule}"


def _gap_before(column: list[Slot]) -> float:
    """Wires that climb far, or cross often, need more room to be followed."""
    climb = max(abs(link.end_y - link.start_y) for slot in column for link in slot.arriving)
    return min(22 + 0.4 * climb + 14 * math.sqrt(crossings([column])), 280)


def _look(card: Card) -> tuple[float, Shape]:
    """The radius of a card's corners, and its colours."""
    if any(line.tone == "wrong" for line in card.lines):
        return 5, Shape([], WRONG, 2, PAPER)
    if card.kind == "unit":
        return 17, Shape([], INK, 2 if card.fires else 1.1, FIRING if card.fires else PAPER)
    return (1.5, Shape([], INK, 1.1, PAPER)) if card.kind == "box" else (5, Shape([], FAINT, 0.9, PANEL))
