"""The loops of generators and repeats: running them, and counting their steps before they run."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from perceptron_spec.base import limits
from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.expr import build, values
from perceptron_spec.expr import syntax as s
from perceptron_spec.expr.values import Reader, Value, items_of
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.network import Network

CLAIM_STEP = limits.LOOP_STEPS // limits.CLAIM_OPERATIONS


class Fault(NamedTuple):
    """Where `condition` holds, the expression has no value."""

    condition: Formula
    problem: Problem


class Steps:
    """The loop steps that one load may still take."""

    def __init__(self) -> None:
        self.left = limits.LOOP_STEPS

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise values.too_many_steps()


class Loops(ABC):
    """The state of binding that a loop changes: the names in scope, the steps left and the faults found."""

    def __init__(self, names: dict[str, Value], steps: Steps, network: Network | None = None) -> None:
        self.names = names
        self.steps = steps
        self.reader = Reader(network)
        self.faults: list[Fault] = []

    @abstractmethod
    def value(self, node: s.Syntax) -> Value: ...

    def loop(self, clauses: Sequence[s.Clause]) -> Iterator[tuple[Formula, ...]]:
        """Set the loop variables to each combination in turn, giving the conditions that depend on signals."""
        clause, inner = clauses[0], clauses[1:]
        for _ in self._each(clause.variable, self._items(clause)):
            open_conditions: tuple[Formula, ...] = ()
            for node in clause.conditions:
                known = len(self.faults)
                condition = self.reader.truth(self.value(node))
                self._guard(known, open_conditions)
                if condition is False:
                    break
                if condition is not True:
                    open_conditions += (condition,)
            else:
                if inner:
                    yield from (open_conditions + deeper for deeper in self.loop(inner))
                else:
                    yield open_conditions

    def passes(self, clauses: Sequence[s.Clause], element: object = ()) -> int:
        """How often the last clause is reached, counted without running the body.

        A loop that would take too many steps is refused here, before any is spent.
        """
        with self._rehearsal():
            return self._count((*clauses, *_unconditional_clauses(element)))

    def passes_exceed(self, clauses: Sequence[s.Clause], most: int) -> bool:
        """Whether the body would run more than `most` times."""
        if self.passes(clauses) <= most:
            return False
        with self._rehearsal():
            return not clauses[-1].conditions or next(islice(self.loop(clauses), most, None), None) is not None

    @contextmanager
    def _rehearsal(self) -> Iterator[None]:
        left, known = self.steps.left, len(self.faults)
        yield
        self.steps.left = left
        del self.faults[known:]

    def _count(self, clauses: Sequence[s.Clause]) -> int:
        clause, inner = clauses[0], clauses[1:]
        if inner and (clause.conditions or clause.variable in s.names_in(tuple(inner))):
            return sum(self._count(inner) for _ in self.loop([clause]))
        size = len(self._items(clause))
        if not inner or not size:
            return size
        left = self.steps.left
        passes = self._count(inner)
        self.steps.spend((left - self.steps.left) * (size - 1))
        return size * passes

    def _items(self, clause: s.Clause) -> Sequence[Value]:
        items = items_of(self.value(clause.source))
        self.steps.spend(len(items) * (CLAIM_STEP if self.reader.network else 1))
        return items

    def _each(self, variable: str, items: Sequence[Value]) -> Iterator[None]:
        names = self.names
        shadowed = names.get(variable)
        try:
            for names[variable] in items:
                check_deadline()
                yield
        finally:
            names.pop(variable, None)
            if shadowed is not None:
                names[variable] = shadowed

    def _guard(self, known: int, conditions: Sequence[Formula]) -> None:
        """The faults found since there were `known` count only where the conditions hold."""
        if len(self.faults) > known and conditions:
            guard = build.all_of(conditions)
            self.faults[known:] = [Fault(build.all_of([guard, when]), what) for when, what in self.faults[known:]]


def _unconditional_clauses(element: object) -> tuple[s.Clause, ...]:
    """The loops that run in full each time this element is bound."""
    if isinstance(element, s.Call) and element.function not in ("all", "any") and element.arguments:
        element = element.arguments[0]
    return (*element.clauses, *_unconditional_clauses(element.element)) if isinstance(element, s.Generator) else ()
