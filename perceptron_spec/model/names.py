"""Signals and buses as expressions see them."""

from collections.abc import Sequence

from perceptron_spec.model.ports import Port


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
