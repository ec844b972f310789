"""What signals are called and where they were written: the side table of a network."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from perceptron_spec.diagnostics import Location
from perceptron_spec.model.exact import Array
from perceptron_spec.model.ports import Port

if TYPE_CHECKING:
    from perceptron_spec.model.network import Network

PartKind = Literal["unit", "layer", "argmax", "use"]


class Part(NamedTuple):
    """One entry under `units`, or one copy of a repeated entry.

    A part's signals have consecutive *written numbers* from `first`. A used spec has one for each of its own
    signals, its constants and inputs included. The last unit of an argmax is the index.
    """

    base: str
    indices: tuple[int, ...]
    kind: PartKind
    location: Location
    first: int
    size: int
    used: "Network | None" = None
    learns: Literal["", "weights", "weights and bias"] = ""
    matrix_key: str = ""
    """For a layer, `weights_by_input` or `weights_by_unit`."""

    @property
    def name(self) -> str:
        return self.base + "".join(f"[{index}]" for index in self.indices)


class Wire:
    """One signal, by its written number."""

    __slots__ = ("number",)

    def __init__(self, number: int) -> None:
        self.number = number


class Bus:
    """Elements indexed from `start`. A list or generator in an expression is a bus that is not `declared`."""

    __slots__ = ("declared", "items", "size", "start")

    def __init__(self, items: Sequence[object], start: int = 0, declared: bool = True) -> None:
        self.items, self.start, self.declared = items, start, declared
        self.size: int | None = None
        """How many values it holds at any depth, once that has been counted."""


def port_value(port: Port, numbers: Sequence[int]) -> Wire | Bus:
    """A port as an expression sees it, given the written number of each element."""
    wires = [Wire(number) for number in numbers]
    if not port.shape:
        return wires[0]
    items: Sequence[object] = wires
    for size in reversed(port.shape[1:]):
        items = [Bus(items[start : start + size]) for start in range(0, len(items), size or 1)]
    first_index = port.elements[0].removeprefix(port.name)[1:].partition("]")[0] if wires else "0"
    return Bus(items, int(first_index))


class Names(NamedTuple):
    parts: Sequence[Part]
    scope: dict[str, Wire | Bus | Part]
    """Every input and unit name. A used spec stands as its Part."""
    signal_of: Array
    """The signal for each written number."""
    number_of: Array
    """The written number of each unit."""
