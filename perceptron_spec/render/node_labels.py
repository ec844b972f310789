"""What is written on each node of the network picture."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Literal, NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import counted, listing
from perceptron_spec.engines.reference import Evaluation
from perceptron_spec.model.activations import ACTIVATIONS
from perceptron_spec.model.definition import Label
from perceptron_spec.model.network import Network, Part
from perceptron_spec.model.ports import BINARY, BIPOLAR, Domain, Grid, Port, PortValue, pack_row
from perceptron_spec.render.grids import is_drawable
from perceptron_spec.render.grouping import Grouping, NodeGroup, Terminal
from perceptron_spec.render.text import number_text, range_text, shortened, text_width, value_text, wrapped
from perceptron_spec.render.wires import DrawnWiring, extremes
from perceptron_spec.verify.sums import comparison

Tone = Literal["name", "detail", "value", "wrong"]

SIZES: dict[Tone, float] = {"name": 10.5, "detail": 8.5, "value": 9, "wrong": 9}
_LABEL_EMS = 19


class LabelLine(NamedTuple):
    text: str
    tone: Tone = "detail"

    @property
    def is_bold(self) -> bool:
        return self.tone in ("name", "wrong")

    @property
    def width(self) -> float:
        return text_width(self.text, SIZES[self.tone], self.is_bold)

    @property
    def height(self) -> float:
        return 1.35 * SIZES[self.tone]


class Card(NamedTuple):
    """A node as it is drawn. One that stands for many signals looks like a stack."""

    kind: Literal["input", "unit", "box", "output"]
    lines: Sequence[LabelLine]
    is_many: bool = False
    fires: bool = False
    grid: Grid = ()
    """Drawn under the lines."""


class Showing(NamedTuple):
    """What a picture shows besides the network."""

    labels: Mapping[str, Label] = {}
    evaluation: Evaluation | None = None
    expected: Mapping[str, PortValue] = {}
    """What the claims want of each output that is wrong in that evaluation."""
    remark: str = ""
    """Said under the title, in place of the network's size."""


def cards_of(network: Network, grouping: Grouping, wiring: DrawnWiring, showing: Showing) -> list[Card]:
    cards = [_terminal_card("input", terminal, showing) for terminal in grouping.inputs]
    for node, group in enumerate(grouping.groups, len(cards)):
        if group.kind == "unit":
            cards.append(_unit_card(network, int(group.signals[0]), showing.evaluation))
        else:
            cards.append(_box_card(network, group, _asides(wiring, node, group), showing.evaluation))
    by_element = showing._replace(expected=_by_element(network, showing))
    for node, terminal in enumerate(grouping.outputs, len(cards)):
        card = _terminal_card("output", terminal, by_element)
        cards.append(card._replace(lines=[*card.lines, *map(LabelLine, wiring.constants.get(node, ()))]))
    return cards


def _by_element(network: Network, showing: Showing) -> dict[str, PortValue]:
    """The expected values, with those of a bus's elements. What does not fit a bus is asked of its top bit."""
    found = dict(showing.expected)
    for port in network.outputs:
        wanted = found.get(port.name)
        if port.is_word and isinstance(wanted, int):
            wanted = [*(wanted >> bit & 1 for bit in range(port.width - 1)), wanted >> port.width - 1]
        if port.shape and isinstance(wanted, list):
            found |= zip(port.elements, wanted, strict=False)
    return found


def _terminal_card(kind: Literal["input", "output"], terminal: Terminal, showing: Showing) -> Card:
    port, count = terminal.ports[0], len(terminal.signals)
    if len(terminal.ports) > 1:
        names = f"{shortened(port.name, 8)} … {shortened(terminal.ports[-1].name, 8)}"
        lines = [LabelLine(counted(count, kind), "name"), LabelLine(names)]
        wrong = [each.name for each in terminal.ports if each.name in showing.expected]
        if wrong:
            lines.append(LabelLine(shortened(f"wrong: {listing(wrong, 3)}"), "wrong"))
        return Card(kind, lines, is_many=True)
    label = showing.labels.get(port.name)
    lines = [LabelLine(shortened(port.name), "name"), *map(LabelLine, wrapped(label.text if label else "", _LABEL_EMS))]
    if showing.evaluation and is_drawable(port):
        values = [showing.evaluation.values[signal] for signal in terminal.signals]
        if kind == "output" and showing.expected.get(port.name, port.pack(values)) != port.pack(values):
            lines.append(LabelLine("wrong", "wrong"))
        return Card(kind, lines, grid=port.grid(values))
    if port.shape:
        size = counted(count, "bit" if port.is_word else "value")
        lines.append(LabelLine(f"{port.shape[0]:,} × {port.shape[1]:,}: {size}" if port.is_grid else size))
    if kind == "input" and port.domain != BINARY and not showing.evaluation:
        lines.append(LabelLine("domains differ" if port.own_domains else _domain_text(port.domain)))
    if not showing.evaluation:
        return Card(kind, lines, count > 1)
    value = port.pack([showing.evaluation.values[signal] for signal in terminal.signals])
    if len(lines) == 1 and not (label and label.values):
        lines = [LabelLine(f"{lines[0].text} = {value_text(value)}", "name")]
    else:
        lines.append(LabelLine(f"= {value_text(value, label)}", "value"))
    if kind == "output" and showing.expected.get(port.name, value) != value:
        lines.append(LabelLine(f"expected {value_text(showing.expected[port.name], label)}", "wrong"))
    return Card(kind, lines, count > 1)


def _domain_text(domain: Domain) -> str:
    if not domain.is_real:
        return "±1" if domain == BIPOLAR else shortened(str(domain).replace("-", "−").replace("...", "…"), 12)
    low, high = domain.bounds
    return "real" if low is None or high is None else f"real({number_text(low)}, {number_text(high)})"


def _unit_card(network: Network, signal: int, evaluation: Evaluation | None) -> Card:
    _, _, bias, activation = network.unit(signal)
    has_threshold = network.has_threshold(signal)
    written = f"threshold {number_text(-bias)}" if has_threshold else f"bias {number_text(bias)}"
    lines = [LabelLine(shortened(network.name(signal)), "name"), LabelLine(written)]
    if not evaluation:
        return Card("unit", [*lines, LabelLine(str(activation))])
    total, value = evaluation.sums[signal], evaluation.values[signal]
    work = f"{activation}({number_text(total)}) ="
    if has_threshold and activation.is_threshold:
        relation = comparison(activation, total).replace(">=", "≥").replace("<=", "≤")
        work = f"{number_text(total - bias)} {relation} {number_text(-bias)} →"
    lines.append(LabelLine(f"{work} {number_text(value)}", "value"))
    return Card("unit", lines, fires=value > 0 and activation.least is not None)


def _asides(wiring: DrawnWiring, node: int, group: NodeGroup) -> list[str]:
    """The connections of a box that no wire shows."""
    asides = [shortened(listing(wiring.constants[node], 3))] if node in wiring.constants else []
    loop = wiring.loops.get(node)
    if loop and group.kind == "use":
        asides.append(shortened(f"chained through {loop.text}", 20))
    elif loop and group.kind == "units":
        asides.append("chained" if loop.weight is None else f"chained by weight {number_text(loop.weight)}")
    return asides


def _box_card(network: Network, group: NodeGroup, asides: list[str], evaluation: Evaluation | None) -> Card:
    units, parts = group.signals - network.first_unit, group.parts
    names = list(dict.fromkeys(part.base for part in parts))
    title = parts[0].name if len(parts) == 1 else listing(names, 3)
    copies = f"{len(parts):,} × " if len(parts) > 1 else ""
    if group.kind == "argmax":
        details = [copies + "argmax"]
    elif group.kind == "use":
        files = dict.fromkeys(part.used.origin.path for part in parts if part.used)
        used = listing((PurePath(path).stem if path != network.origin.path else "used spec" for path in files), 2)
        details = [copies + shortened(used), counted(len(units), "unit")]
    else:
        activations = [str(ACTIVATIONS[code]) for code in np.unique(network.units.activations[units])]
        kinds = f"{activations[0]} unit" if len(activations) == 1 else "unit"
        low, high = extremes(network.units.biases[units], network.units.denominators[units])
        written = f"bias {range_text(low, high)}"
        if len(units) and all(map(network.has_threshold, group.signals.tolist())):
            written = f"threshold {range_text(-high, -low)}"
        details = [counted(len(units), kinds), written]
        if len(activations) > 1:
            details.append(", ".join(activations))
    if group.kind == "band":
        levels = network.levels[group.signals]
        title = f"{'layers' if np.ptp(levels) else 'layer'} {range_text(int(levels.min()), int(levels.max()))}"
        details.insert(0, "".join(f"{shortened(network.name(int(first)), 8)}, " for first in group.signals[:2]) + "…")
    lines = [LabelLine(shortened(title), "name"), *map(LabelLine, details + asides)]
    if evaluation and len(units):
        lines.append(LabelLine(_activity(network, group, evaluation), "value"))
    return Card("box", lines, len(parts) > 1 or group.kind in ("units", "band"))


def _activity(network: Network, group: NodeGroup, evaluation: Evaluation) -> str:
    values = [evaluation.values[signal] for signal in group.signals.tolist()]
    if group.kind == "use" and all(part.used and len(part.used.outputs) == 1 for part in group.parts):
        parts = sorted(group.parts, key=lambda part: part.indices)
        answers = [value for part in parts for value in used_outputs(network, part, evaluation).values()]
        if len(parts) == 1:
            return f"= {value_text(answers[0])}"
        if all(part.used and part.used.outputs[0].width == 1 for part in parts):
            bits = [answer[0] if isinstance(answer, list) else answer for answer in answers]
            return f"= {value_text(Port.declared('', (len(bits),)).pack(bits))}"
    if group.kind == "argmax" and len(group.parts) == 1:
        return f"= {number_text(values[-1])}"
    if network.units.where(lambda each: each.least is None)[group.signals - network.first_unit].any():
        return f"values {range_text(min(values), max(values))}"
    return f"{sum(value > 0 for value in values):,} of {len(values):,} fire"


def used_outputs(network: Network, part: Part, evaluation: Evaluation) -> dict[str, PortValue]:
    assert part.used is not None
    signals = network.part_signals(part)
    return pack_row(part.used.outputs, [evaluation.values[signals[own]] for own in part.used.output_signals])
