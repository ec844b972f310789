"""Arranging a graph in columns, with few crossings and a clear lane for every wire that skips a column."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import combinations, pairwise

from perceptron_spec.render.wires import DrawnWire

_NODE_GAP, _LANE_GAP = 16.0, 9.0
_SWEEPS, _SETTLING_ROUNDS = 4, 16
_EFFORT = 400
"""Fresh starts are made until about this many links have been ordered."""


@dataclass(eq=False)
class Slot:
    """A place in a column: for a node, or for a lane, which all the wires from one outlet share."""

    node: int | None
    height: float = 0
    y: float = 0
    rank: int = 0
    arriving: list["Link"] = field(default_factory=list)
    leaving: list["Link"] = field(default_factory=list)


@dataclass(eq=False)
class Link:
    """From one column to the next. It meets each slot at some offset from its middle."""

    start: Slot
    end: Slot
    wire: DrawnWire
    start_offset: float = 0
    end_offset: float = 0
    room: float = 0
    """The height that it needs where it ends."""

    @property
    def start_y(self) -> float:
        return self.start.y + self.start_offset

    @property
    def end_y(self) -> float:
        return self.end.y + self.end_offset

    @property
    def start_rank(self) -> float:
        return self.start.rank + self.start_offset / 1000


Columns = list[list[Slot]]


def in_columns(node_count: int, inputs: int, outputs: int, wires: Sequence[DrawnWire]) -> Columns:
    """The first nodes are the inputs and the last the outputs. Every other stands just right of what it reads."""
    feeders: dict[int, list[int]] = {node: [] for node in range(node_count)}
    for wire in wires:
        feeders[wire.target].append(wire.source)
    column_of = [0] * node_count
    for node in TopologicalSorter(feeders).static_order():
        if inputs <= node < node_count - outputs:
            column_of[node] = 1 + max((column_of[source] for source in feeders[node]), default=0)
    column_of[node_count - outputs :] = [max(column_of) + 1] * outputs
    columns: Columns = [[] for _ in range(max(column_of) + 1)]
    slots = [Slot(node) for node in range(node_count)]
    for slot, column in zip(slots, column_of, strict=True):
        columns[column].append(slot)
    lanes: dict[tuple[int, str, int], Slot] = {}
    for wire in wires:
        start = slots[wire.source]
        for column in range(column_of[wire.source] + 1, column_of[wire.target]):
            key = wire.source, wire.outlet, column
            if key not in lanes:
                lanes[key] = Slot(None)
                columns[column].append(lanes[key])
                _link(start, lanes[key], wire)
            start = lanes[key]
        _link(start, slots[wire.target], wire)
    return columns


def _link(start: Slot, end: Slot, wire: DrawnWire) -> None:
    link = Link(start, end, wire)
    start.leaving.append(link)
    end.arriving.append(link)


def arrange(columns: Columns) -> None:
    """Order each column and set every height, the highest slot's top being at 0."""
    _untangle(columns)
    for column in columns:
        for slot in column:
            slot.arriving.sort(key=lambda link: link.start_rank)
            offset = -sum(link.room for link in slot.arriving) / 2
            slot.height = max(slot.height, -2 * offset)
            for link in slot.arriving:
                link.end_offset, offset = offset + link.room / 2, offset + link.room
        _settle(column, [0.0] * len(column))
    for _ in range(_SETTLING_ROUNDS):
        for column in (*columns[1:], *columns[-2::-1]):
            _settle(column, [_wish(slot, slot.arriving, slot.leaving) for slot in column])
    for column in columns[1:]:
        _settle(column, [_straightened(slot) for slot in column])
    top = min(column[0].y - column[0].height / 2 for column in columns)
    for column in columns:
        for slot in column:
            slot.y -= top


def crossings(columns: Columns) -> int:
    return sum(_crossed(upper.arriving, lower.arriving) for each in columns for upper, lower in combinations(each, 2))


def _crossed(upper: list[Link], lower: list[Link]) -> int:
    """How often the links into one slot cross those into a slot below it."""
    lower_ranks = [link.start_rank for link in lower]
    return sum(rank > other for rank in [link.start_rank for link in upper] for other in lower_ranks)


def _untangle(columns: Columns) -> None:
    """The written order stays unless another has fewer crossings, and moving a port has a price."""

    def cost() -> float:
        inputs, outputs = (
            sum((upper.node or 0) > (lower.node or 0) for upper, lower in combinations(column, 2))
            for column in (columns[0], columns[-1])
        )
        return crossings(columns) * (1.2 if inputs else 1) + 1.1 * inputs + 0.4 * outputs

    for column in columns:
        _rank(column)
    written = best = [list(column) for column in columns]
    least, chance = cost(), random.Random(0)
    links = sum(len(slot.arriving) for column in columns for slot in column)
    for attempt in range(max(min(_EFFORT // (links + 1), links), 3)):
        columns[:] = [list(column) for column in written]
        free = (columns[1:-1], columns[1:], columns)[attempt % 3]
        for column in columns:
            if attempt > 2 and column in free:
                chance.shuffle(column)
            _rank(column)
        for sweep in range(_SWEEPS if least else 0):
            for column in free[::-1] if sweep % 2 else free:
                _sort_by_neighbours(column, backward=bool(sweep % 2))
            for column in free:
                _swap_neighbours(column)
            if (found := cost()) < least:
                best, least = [list(column) for column in columns], found
    columns[:] = best
    for column in columns:
        _rank(column)


def _rank(column: list[Slot]) -> None:
    for rank, slot in enumerate(column):
        slot.rank = rank


def _sort_by_neighbours(column: list[Slot], backward: bool) -> None:
    def middle(slot: Slot) -> float:
        ranks = [link.end.rank for link in slot.leaving] if backward else [link.start_rank for link in slot.arriving]
        return sum(ranks) / len(ranks) if ranks else slot.rank

    column.sort(key=middle)
    _rank(column)


def _swap_neighbours(column: list[Slot]) -> None:
    def cost(upper: Slot, lower: Slot) -> int:
        leaving = sum(one.end.rank > other.end.rank for one in upper.leaving for other in lower.leaving)
        return leaving + _crossed(upper.arriving, lower.arriving)

    for place in (*range(len(column) - 1), *range(len(column) - 3, -1, -1)):
        upper, lower = column[place : place + 2]
        if cost(lower, upper) < cost(upper, lower):
            column[place : place + 2] = lower, upper
    _rank(column)


def _wish(slot: Slot, arriving: list[Link], leaving: list[Link]) -> float:
    """The height at which these links would be most nearly level."""
    heights = [link.start_y - link.end_offset for link in arriving] + [
        link.end_y - link.start_offset for link in leaving
    ]
    return sum(heights) / len(heights) if heights else slot.y


def _straightened(slot: Slot) -> float:
    """Level with its one source if that is near, since a slight bend looks like a slip."""
    level = _wish(slot, slot.arriving, [])
    return level if len(slot.arriving) == 1 and abs(level - slot.y) < _NODE_GAP else slot.y


def _settle(column: list[Slot], wishes: list[float]) -> None:
    """As near to the wishes as keeping order and distance allows: slots that collide move as one block."""
    offsets = [0.0]
    for upper, lower in pairwise(column):
        gap = _LANE_GAP if upper.node is None or lower.node is None else _NODE_GAP
        offsets.append(offsets[-1] + (upper.height + lower.height) / 2 + gap)
    blocks: list[tuple[float, int]] = []
    for wish, offset in zip(wishes, offsets, strict=True):
        total, count = wish - offset, 1
        while blocks and blocks[-1][0] / blocks[-1][1] > total / count:
            earlier = blocks.pop()
            total, count = total + earlier[0], count + earlier[1]
        blocks.append((total, count))
    starts = (total / count for total, count in blocks for _ in range(count))
    for slot, start, offset in zip(column, starts, offsets, strict=True):
        slot.y = start + offset
