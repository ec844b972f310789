"""The tree that the parser makes. Long chains are flat, so a sum of thousands of terms needs no deep recursion."""

from collections.abc import Iterator
from typing import NamedTuple, Union

from perceptron_spec.base.numbers import Number


class Literal(NamedTuple):
    value: Number


class Name(NamedTuple):
    name: str


class Group(NamedTuple):
    """Parentheses, kept because the checks for slips of precedence need them."""

    inner: "Syntax"


class Unary(NamedTuple):
    operator: str
    operand: "Syntax"


class Chain(NamedTuple):
    """Operators of one precedence, applied from the left."""

    first: "Syntax"
    rest: tuple[tuple[str, "Syntax"], ...]


class Comparison(NamedTuple):
    first: "Syntax"
    rest: tuple[tuple[str, "Syntax"], ...]


class Logic(NamedTuple):
    operator: str
    operands: tuple["Syntax", ...]


class Conditional(NamedTuple):
    branches: tuple[tuple["Syntax", "Syntax"], ...]
    """(condition, value) pairs."""
    otherwise: "Syntax"


class Index(NamedTuple):
    target: "Syntax"
    position: "Syntax"


class Slice(NamedTuple):
    target: "Syntax"
    start: "Syntax | None"
    stop: "Syntax | None"
    step: "Syntax | None"


class Field(NamedTuple):
    target: "Syntax"
    name: str


class Call(NamedTuple):
    function: str
    arguments: tuple["Syntax", ...]


class Listing(NamedTuple):
    items: tuple["Syntax", ...]


class Clause(NamedTuple):
    """`for variable in source if ... if ...`"""

    variable: str
    source: "Syntax"
    conditions: tuple["Syntax", ...]


class Generator(NamedTuple):
    element: "Syntax"
    clauses: tuple[Clause, ...]


Syntax = Union[  # noqa: UP007
    Literal, Name, Group, Unary, Chain, Comparison, Logic, Conditional, Index, Slice, Field, Call, Listing, Generator
]


def walk(tree: object) -> Iterator[object]:
    """Every node of a tree, or of a tuple of trees."""
    stack = [tree]
    while stack:
        node = stack.pop()
        if isinstance(node, tuple):
            yield node
            stack.extend(node)


def names_in(tree: object) -> set[str]:
    return {node.name for node in walk(tree) if isinstance(node, Name)}


def root_name(tree: Syntax) -> str:
    """What to call the thing that is being indexed, in a message."""
    if isinstance(tree, Name):
        return tree.name
    if isinstance(tree, Field):
        return f"{root_name(tree.target)}.{tree.name}"
    return f"{root_name(tree.target)}[...]" if isinstance(tree, Index | Slice) else "the list"
