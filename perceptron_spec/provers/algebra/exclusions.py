"""Literals that are never true together. Their products are 0, but would multiply out for long before showing it."""

from collections.abc import Iterable

from perceptron_spec.circuit.cuts import window_tables
from perceptron_spec.circuit.graph import FALSE, TRUE, Graph
from perceptron_spec.provers.algebra.polynomial import Monomial
from perceptron_spec.provers.algebra.signatures import Signatures


class Exclusions:
    def __init__(self, graph: Graph, signatures: Signatures) -> None:
        self._graph, self._signatures = graph, signatures
        self._proved: dict[tuple[int, int], bool] = {}

    def exclude(self, first: int, second: int) -> bool:
        """False also where that cannot be seen from the gates just below them."""
        if self._signatures[first] & self._signatures[second]:
            return False
        if (first, second) not in self._proved:
            tables = window_tables(self._graph, first, second)
            self._proved[first, second] = not tables[0] & tables[1]
        return self._proved[first, second]

    def product(self, literals: Monomial, factors: Iterable[int]) -> Monomial | None:
        """A monomial times more literals, less each that another implies. None if it is 0."""
        for factor in factors:
            if factor == FALSE or any(self.exclude(literal, factor) for literal in literals):
                return None
            if factor != TRUE and not any(self.exclude(literal, factor ^ 1) for literal in literals):
                literals = frozenset([factor, *(each for each in literals if not self.exclude(each ^ 1, factor))])
        return literals
