"""A layered graph layout, after Sugiyama: assign columns, reduce crossings, then choose heights.

A wire that skips a column gets a *lane* there (a dummy node), so that it never runs through a node.
"""

from bisect import bisect_right, insort
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from perceptron_spec.render.grouping import depths
from perceptron_spec.render.wires import DrawnWire

_NODE_GAP, _LANE_GAP = 16.0, 9.0
_SWEEPS, _SETTLING_ROUNDS = 4, 16


@dataclass(eq=False)
class Slot:
    """A node or, where `node` is None, a lane, which all the wires from one outlet share."""

    node: int | None
    height: float = 0
    y: float = 0
    rank: int = 0
    """Its index in its column."""
    arriving: list["Link"] = field(default_factory=list)
    leaving: list["Link"] = field(default_factory=list)


@dataclass(eq=False)
class Link:
    """From one column to the next. It meets each slot at some offset from its middle."""

    start: Slot
    end: Slot
    wires: list[DrawnWire]
    """Those that run along it: one where it ends at a node, and perhaps several where it ends at a lane."""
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
        """Orders links by the slot that they leave, and then by the outlet."""
        return self.start.rank + self.start_offset / 1000


Columns = list[list[Slot]]


def in_columns(node_count: int, inputs: int, outputs: int, wires: Sequence[DrawnWire]) -> Columns:
    """The first nodes are the inputs and the last the outputs. Every other stands just right of what it reads."""
    feeders: dict[int, set[int]] = {node: set() for node in range(inputs, node_count - outputs)}
    for wire in wires:
        if wire.target in feeders:
            feeders[wire.target].add(wire.source)
    depth_of = depths(feeders)
    column_of = [depth_of.get(node, 0) for node in range(node_count - outputs)]
    column_of += [max(column_of) + 1] * outputs
    columns: Columns = [[] for _ in range(max(column_of) + 1)]
    slots = [Slot(node) for node in range(node_count)]
    for slot, column in zip(slots, column_of, strict=True):
        columns[column].append(slot)
    lanes: dict[tuple[int, str, int], Link] = {}
    for wire in wires:
        start = slots[wire.source]
        for column in range(column_of[wire.source] + 1, column_of[wire.target]):
            key = wire.source, wire.outlet, column
            if key not in lanes:
                lanes[key] = _link(start, Slot(None))
                columns[column].append(lanes[key].end)
            lanes[key].wires.append(wire)
            start = lanes[key].end
        _link(start, slots[wire.target]).wires.append(wire)
    return columns


def _link(start: Slot, end: Slot) -> Link:
    link = Link(start, end, [])
    start.leaving.append(link)
    end.arriving.append(link)
    return link


def arrange(columns: Columns) -> None:
    """Order each column and set every height, the highest slot's top being at 0."""
    _reduce_crossings(columns)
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
            _settle(column, [_level_y(slot, slot.arriving, slot.leaving) for slot in column])
    for column in columns[1:]:
        _settle(column, [_straightened(slot) for slot in column])
    top = min(column[0].y - column[0].height / 2 for column in columns)
    for column in columns:
        for slot in column:
            slot.y -= top


def crossings(columns: Columns) -> int:
    return sum(_inversions([link.start_rank for link in slot.arriving] for slot in column) for column in columns)


def _inversions(groups: Iterable[Sequence[float]]) -> int:
    """How many pairs of ranks, from different groups, have the greater one first."""
    count, earlier = 0, list[float]()
    for ranks in groups:
        count += sum(len(earlier) - bisect_right(earlier, rank) for rank in ranks)
        for rank in ranks:
            insort(earlier, rank)
    return count


def _reduce_crossings(columns: Columns) -> None:
    """Barycentre sweeps that move the inner columns, then the outputs too, then all. The cheapest order is kept."""
    written = best = [list(column) for column in columns]
    _reorder(columns, written)
    least = _cost(columns)
    for free in (columns[1:-1], columns[1:], columns):
        _reorder(columns, written)
        for sweep in range(_SWEEPS if least else 0):
            for column in free[::-1] if sweep % 2 else free:
                _sort_by_barycentre(column, backward=bool(sweep % 2))
            for column in free:
                _swap_neighbours(column)
            if (cost := _cost(columns)) < least:
                best, least = [list(column) for column in columns], cost
    _reorder(columns, best)


def _cost(columns: Columns) -> float:
    """The crossings, plus a price for each pair of inputs or of outputs that is out of its written order."""
    inputs, outputs = (_inversions([slot.node or 0] for slot in columns[side]) for side in (0, -1))
    return crossings(columns) * (1.2 if inputs else 1) + 1.1 * inputs + 0.4 * outputs


def _reorder(columns: Columns, orders: Columns) -> None:
    for column, order in zip(columns, orders, strict=True):
        column[:] = order
        _rank(column)


def _rank(column: list[Slot]) -> None:
    for rank, slot in enumerate(column):
        slot.rank = rank


def _sort_by_barycentre(column: list[Slot], backward: bool) -> None:
    def barycentre(slot: Slot) -> float:
        ranks = [link.end.rank for link in slot.leaving] if backward else [link.start_rank for link in slot.arriving]
        return sum(ranks) / len(ranks) if ranks else slot.rank

    column.sort(key=barycentre)
    _rank(column)


def _swap_neighbours(column: list[Slot]) -> None:
    def cost(upper: Slot, lower: Slot) -> int:
        leaving = sum(one.end.rank > other.end.rank for one in upper.leaving for other in lower.leaving)
        return leaving + sum(one.start_rank > other.start_rank for one in upper.arriving for other in lower.arriving)

    for index in (*range(len(column) - 1), *range(len(column) - 3, -1, -1)):
        upper, lower = column[index : index + 2]
        if cost(lower, upper) < cost(upper, lower):
            column[index : index + 2] = lower, upper
    _rank(column)


def _level_y(slot: Slot, arriving: list[Link], leaving: list[Link]) -> float:
    """The height at which these links would be most nearly level."""
    heights = [link.start_y - link.end_offset for link in arriving] + [
        link.end_y - link.start_offset for link in leaving
    ]
    return sum(heights) / len(heights) if heights else slot.y


def _straightened(slot: Slot) -> float:
    """Level with its one source if that is near, since a slight bend looks like a mistake."""
    level = _level_y(slot, slot.arriving, [])
    return level if len(slot.arriving) == 1 and abs(level - slot.y) < _NODE_GAP else slot.y


def _settle(column: list[Slot], targets: list[float]) -> None:
    """The heights nearest to `targets` that keep order and distance, by pooling adjacent violators into blocks."""
    offsets = [0.0]
    for upper, lower in pairwise(column):
        gap = _LANE_GAP if upper.node is None or lower.node is None else _NODE_GAP
        offsets.append(offsets[-1] + (upper.height + lower.height) / 2 + gap)
    blocks: list[tuple[float, int]] = []
    for target, offset in zip(targets, offsets, strict=True):
        total, count = target - offset, 1
        while blocks and blocks[-1][0] / blocks[-1][1] > total / count:
            earlier = blocks.pop()
            total, count = total + earlier[0], count + earlier[1]
        blocks.append((total, count))
    starts = (total / count for total, count in blocks for _ in range(count))
    for slot, start, offset in zip(column, starts, offsets, strict=True):
        slot.y = start + offset
