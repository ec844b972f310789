"""Whether an OR of ANDs with no negation is a threshold function, decided exactly and with no solver.

This is Peled and Simeone's method. It works on the terms, not on a truth table, so a gate may be of any width.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.separability.separation import Halfspace, separate

_Term = tuple[int, ...]
"""The ranks of its variables, ascending. The strongest variable has rank 0."""


def separating_weights(terms: Sequence[Sequence[int]]) -> tuple[dict[int, int], int] | None:
    """A weight for each variable that matters, and the sum that is reached just where some term is all true."""
    minimal = _minimal(terms)
    by_size: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for term in minimal:
        for variable in term:
            by_size[variable][len(term)] += 1
    sizes = sorted(set(map(len, minimal)))
    # A variable in more of the shortest terms is the stronger, and two with equal counts are interchangeable.
    strengths = {variable: tuple(-counts[size] for size in sizes) for variable, counts in by_size.items()}
    classes = {strength: number for number, strength in enumerate(sorted(set(strengths.values())))}
    order = sorted(strengths, key=strengths.__getitem__)
    rank = {variable: index for index, variable in enumerate(order)}
    ranked = {tuple(sorted(map(rank.__getitem__, term))) for term in minimal}
    if not _is_regular(ranked):
        return None
    class_of = [classes[strengths[variable]] for variable in order]

    def tally(ranks: Iterable[int]) -> tuple[int, ...]:
        counts = Counter(map(class_of.__getitem__, ranks))
        return tuple(counts[number] for number in range(len(classes)))

    firing = set(map(tally, ranked))
    resting = {tally((*start, *range(skipped + 1, len(order)))) for start, skipped in _dead_ends(ranked)}
    # A term less any one variable is false, which keeps every weight above 0.
    for index in range(len(classes)):
        point = min(point for point in firing if point[index])
        resting.add((*point[:index], point[index] - 1, *point[index + 1 :]))
    points = np.array([*sorted(firing), *sorted(resting)])
    found = separate(points, np.arange(len(points)) < len(firing))
    if not isinstance(found, Halfspace):
        return None
    return {variable: found.weights[class_of[rank[variable]]] for variable in order}, 1 - found.bias


def _minimal(terms: Sequence[Sequence[int]]) -> list[frozenset[int]]:
    """The terms that hold no other."""
    by_size: defaultdict[int, set[frozenset[int]]] = defaultdict(set)
    for term in terms:
        by_size[len(term)].add(frozenset(term))
    kept: list[frozenset[int]] = []
    for size in sorted(by_size):
        check_deadline()
        kept += [term for term in by_size[size] if not any(map(term.issuperset, kept))]
    return kept


def _is_regular(terms: set[_Term]) -> bool:
    """Whether trading a variable of any term for the next stronger one always leaves the function true."""
    for term in terms:
        check_deadline()
        for index, rank in enumerate(term):
            if rank > (term[index - 1] + 1 if index else 0):
                traded = (*term[:index], rank - 1, *term[index + 1 :])
                if not any(traded[:size] in terms for size in range(len(term), index, -1)):
                    return False
    return True


def _dead_ends(terms: set[_Term]) -> set[tuple[_Term, int]]:
    """Each start of a term, with the weakest variable that can come next.

    In a regular function a start with every variable weaker than that is false, and each false point lies under one.
    """
    weakest: dict[_Term, int] = {}
    for term in terms:
        for index, rank in enumerate(term):
            weakest[term[:index]] = max(rank, weakest.get(term[:index], 0))
    return set(weakest.items())
