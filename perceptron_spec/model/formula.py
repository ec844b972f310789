"""The dozen integer operations to which every claim is bound."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import Any, NamedTuple

from perceptron_spec.model.exact import Array


class Op(Enum):
    SIGNAL = auto()
    """The integer that signal `detail` carries; times the REAL_UNIT if the signal is real."""
    REAL_UNIT = auto()
    """The positive denominator over which the rows' real inputs are written."""
    SUM = auto()
    """`detail` is (a coefficient for each argument, a constant). With no arguments, a constant."""
    MUL = auto()
    DIV = auto()
    """Floor division. The divisor is never 0."""
    MOD = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    EQUAL = auto()
    LESS = auto()
    SELECT = auto()
    """The second argument where the first is 1, the third where it is 0. For an argmax, `detail` has the scores."""
    LISTED = auto()
    """Whether the argument, which is not negative, matches one of the Patterns in `detail`."""


class Formula:
    """An unbounded integer between `low` and `high`. If it is `real`, those only estimate its size."""

    __slots__ = ("arguments", "detail", "high", "low", "op", "real")

    def __init__(
        self, op: Op, arguments: tuple["Formula", ...], detail: Any, low: int, high: int, real: bool = False
    ) -> None:
        self.op, self.arguments, self.detail = op, arguments, detail
        self.low, self.high, self.real = low, high, real

    @property
    def constant(self) -> int | None:
        return self.low if self.op is Op.SUM and not self.arguments else None

    @property
    def is_bit(self) -> bool:
        return self.low >= 0 and self.high <= 1 and not self.real


class Patterns(NamedTuple):
    points: Array
    """Keys that match as they are, ascending."""
    cubes: list[tuple[int, int]]
    """(mask, value) pairs: a key matches where `key & mask == value`."""


def in_order(roots: Iterable[Formula]) -> list[Formula]:
    """Every formula under the roots, once, each after its arguments."""
    ordered: list[Formula] = []
    seen: set[Formula] = set()
    stack = [(root, False) for root in roots][::-1]
    while stack:
        formula, expanded = stack.pop()
        if expanded:
            ordered.append(formula)
        elif formula not in seen:
            seen.add(formula)
            stack.append((formula, True))
            stack.extend((argument, False) for argument in reversed(formula.arguments))
    return ordered


def chain_operands(op: Op, roots: Iterable[Formula]) -> list[Formula]:
    """What whole chains of one operator on bits join, each once and in written order. `p and q` has two."""
    operands: list[Formula] = []
    seen: set[Formula] = set()
    pending = list(roots)[::-1]
    while pending:
        if (formula := pending.pop()) not in seen:
            seen.add(formula)
            if formula.op is op and all(argument.is_bit for argument in formula.arguments):
                pending += reversed(formula.arguments)
            else:
                operands.append(formula)
    return operands


def signals_read(roots: Iterable[Formula]) -> list[int]:
    return sorted({formula.detail for formula in in_order(roots) if formula.op is Op.SIGNAL})
