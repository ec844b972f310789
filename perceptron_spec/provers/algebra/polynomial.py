"""A polynomial over the nodes of a graph, each 0 or 1, with coefficients modulo a power of two."""

from collections import defaultdict

from perceptron_spec.circuit.graph import TRUE
from perceptron_spec.circuit.words import Linear

Monomial = frozenset[int]
"""A product of literals."""
ONE: Monomial = frozenset()
MOST_TERMS = 300_000
"""Some 200 MB."""
_MOST_PRODUCTS_FROM_ONE = 4096


class TooManyTerms(Exception):
    pass


def place_of(coefficient: int) -> int:
    """Which bit of a word would have it, counting from 1."""
    return (coefficient & -coefficient).bit_length()


class Polynomial:
    """A node stands in all its products as the same literal, its *phase*. So the form is canonical: a polynomial that
    is 0 for all values of its nodes has no terms. The phase is the literal that came first, which keeps a wide AND of
    negated literals to one product.
    """

    def __init__(self, bits: int) -> None:
        self.mask = (1 << bits) - 1
        self.constant = 0
        self.linear: dict[int, int] = {}
        """The coefficient of each node."""
        self.products: dict[Monomial, int] = {}
        self.containing: dict[int, set[Monomial]] = defaultdict(set)
        """For each literal that is in any product, those products."""
        self.cancelled: dict[int, int] = {}
        """The place of each bit that two equated words share. An adder in either may start there."""
        self.changed: list[int] = []
        """Nodes whose terms have changed. Whoever watches empties it."""

    def __len__(self) -> int:
        return len(self.linear) + len(self.products) + bool(self.constant)

    @property
    def nodes(self) -> list[int]:
        return [*self.linear, *(literal >> 1 for literal in self.containing)]

    def weight(self, literal: int) -> int:
        """The coefficient that a literal has, alone, if the polynomial is written with it in place of its node."""
        coefficient = self.linear.get(literal >> 1, 0)
        return -coefficient & self.mask if literal & 1 else coefficient

    def place(self, node: int) -> int:
        return place_of(self.linear[node])

    def is_multiplied(self, node: int) -> bool:
        return 2 * node in self.containing or 2 * node + 1 in self.containing

    def add_literal(self, literal: int, coefficient: int) -> None:
        if literal & 1:
            self.constant, coefficient = self.constant + coefficient & self.mask, -coefficient
        if node := literal >> 1:
            if total := self.linear.get(node, 0) + coefficient & self.mask:
                self.linear[node] = total
            else:
                self.linear.pop(node, None)
            self.changed.append(node)

    def add_linear(self, value: Linear, factor: int) -> None:
        for literal, weight in (*value.weights.items(), (TRUE, value.constant)):
            self.add_literal(literal, factor * weight)

    def add_product(self, literals: Monomial, coefficient: int) -> None:
        """The literals are not constants, and may be in any phase. Raises TooManyTerms."""
        opposed = [literal for literal in literals if literal ^ 1 in self.containing or literal ^ 1 in literals]
        if not opposed or len(literals) == 1:
            self._add(literals, coefficient)
        elif all(literal ^ 1 not in literals for literal in opposed):
            if 1 << len(opposed) > _MOST_PRODUCTS_FROM_ONE:
                raise TooManyTerms
            terms = [(literals.difference(opposed), coefficient)]
            for literal in opposed:
                terms += [(monomial | {literal ^ 1}, -factor) for monomial, factor in terms]
            for monomial, factor in terms:
                self._add(monomial, factor)
            if len(self.products) > MOST_TERMS:
                raise TooManyTerms

    def take(self, node: int) -> list[tuple[int, Monomial, int]]:
        """Remove the terms that hold a node. Gives each one's literal of it, other literals, and coefficient."""
        terms = [(2 * node, ONE, self.linear.pop(node))] if node in self.linear else []
        for literal in (2 * node, 2 * node + 1):
            terms += [(literal, each - {literal}, self._remove(each)) for each in [*self.containing.get(literal, ())]]
        return terms

    def witnesses(self, most: int) -> list[set[int]]:
        """Values for its nodes, as the literals that are true. It is not 0 on one of them, unless it has no terms.

        With every phase false no product counts. From there, making a shortest term true adds just that term.
        """
        base = {2 * node + 1 for node in self.linear if not self.is_multiplied(node)}
        base.update(literal ^ 1 for literal in self.containing)
        alone = [frozenset([literal ^ 1]) for literal in base if literal >> 1 in self.linear]
        terms = [ONE, *alone, *sorted(self.products, key=len)][:most]
        return [base.difference(literal ^ 1 for literal in term) | term for term in terms]

    def _add(self, monomial: Monomial, coefficient: int) -> None:
        if len(monomial) < 2:
            self.add_literal(next(iter(monomial), TRUE), coefficient)
        elif monomial in self.products:
            if total := self.products[monomial] + coefficient & self.mask:
                self.products[monomial] = total
            else:
                self._remove(monomial)
        elif coefficient & self.mask:
            self.products[monomial] = coefficient & self.mask
            for literal in monomial:
                if literal not in self.containing:
                    self.changed.append(literal >> 1)
                self.containing[literal].add(monomial)

    def _remove(self, monomial: Monomial) -> int:
        for literal in monomial:
            others = self.containing[literal]
            others.remove(monomial)
            if not others:
                del self.containing[literal]
                self.changed.append(literal >> 1)
        return self.products.pop(monomial)
