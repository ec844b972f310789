"""A YAML document as a tree in which every node knows its location and every scalar is its source text."""

from collections.abc import Container

from perceptron_spec.base.diagnostics import Location


class Node:
    __slots__ = ("column", "line", "path")

    path: str
    line: int
    column: int

    @property
    def location(self) -> Location:
        return Location(self.path, self.line, self.column)


class Scalar(Node):
    __slots__ = ("style", "text")

    def __init__(self, text: str, style: str | None, path: str, line: int, column: int) -> None:
        self.text, self.style, self.path, self.line, self.column = text, style, path, line, column


class Items(Node):
    __slots__ = ("items",)

    def __init__(self, items: list[Node], path: str, line: int, column: int) -> None:
        self.items, self.path, self.line, self.column = items, path, line, column


class Entries(Node):
    __slots__ = ("keys", "values")

    def __init__(self, path: str, line: int, column: int) -> None:
        self.keys: dict[str, Scalar] = {}
        self.values: dict[str, Node] = {}
        self.path, self.line, self.column = path, line, column

    def pairs(self) -> list[tuple[Scalar, Node]]:
        return list(zip(self.keys.values(), self.values.values(), strict=True))

    def without(self, dropped: Container[str]) -> "Entries":
        kept = Entries(self.path, self.line, self.column)
        kept.keys = {name: key for name, key in self.keys.items() if name not in dropped}
        kept.values = {name: self.values[name] for name in kept.keys}
        return kept

    def text(self, key: str, default: str = "") -> str:
        node = self.values.get(key)
        return node.text if isinstance(node, Scalar) else default

    def entries(self, key: str) -> list[tuple[Scalar, Node]]:
        node = self.values.get(key)
        return node.pairs() if isinstance(node, Entries) else []


def text_of(node: Node) -> str:
    """The text of a node that the schema requires to be a scalar."""
    assert isinstance(node, Scalar)
    return node.text


def items_of(node: Node) -> list[Node]:
    """The items of a list; any other node counts as a list of itself."""
    return node.items if isinstance(node, Items) else [node]


def flow_text(node: Node) -> str:
    """A scalar, or nested lists of them, as the text of one expression."""
    return f"[{', '.join(map(flow_text, node.items))}]" if isinstance(node, Items) else text_of(node)
