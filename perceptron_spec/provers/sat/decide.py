"""Deciding whether literals can be true. This runs in a process of its own: see `base/solver_process.py`."""

import random
from collections.abc import Iterator, Sequence

from perceptron_spec.circuit.graph import Graph
from perceptron_spec.provers.sat.solver import Solver
from perceptron_spec.provers.sat.sweeping import swept

_ROUNDS = ((0, 1500), (200, 10_000), (3000, 100_000), (30_000, None))
"""The conflicts allowed to each merge (0: no sweep), and then to each case."""

Answer = tuple[int, list[int] | None]
"""A target's index, and inputs that make it true, or None if there are none."""


def decide(graph: Graph, targets: Sequence[int]) -> Iterator[Answer]:
    chance = random.Random(0)
    solver = Solver(graph)
    open_cases = {index: _cases(graph, target) for index, target in enumerate(targets)}
    for merge_conflicts, case_conflicts in _ROUNDS:
        if merge_conflicts and open_cases:
            roots = sorted({literal for cases in open_cases.values() for case in cases for literal in case})
            solver, images = swept(solver.graph, roots, merge_conflicts, chance)
            image = dict(zip(roots, images, strict=True))
            for cases in open_cases.values():
                cases[:] = [[image[literal] for literal in case] for case in cases]
        for index, cases in list(open_cases.items()):
            answer = _any_case(solver, cases, case_conflicts)
            if answer is not None:
                del open_cases[index]
                yield index, solver.inputs() if answer else None


def _cases(graph: Graph, target: int) -> list[list[int]]:
    """The target as an OR of ANDs. For a miter that is a case for each output bit, the earliest last."""
    conjuncts = graph.conjuncts(target)
    alternatives = {literal: graph.conjuncts(literal ^ 1) for literal in conjuncts}
    widest = max(conjuncts, key=lambda literal: (len(alternatives[literal]), literal))
    others = [literal for literal in conjuncts if literal != widest]
    return [[*others, literal ^ 1] for literal in reversed(alternatives[widest])]


def _any_case(solver: Solver, cases: list[list[int]], conflicts: int | None) -> bool | None:
    """Cases that are ruled out are removed, and help with the next."""
    while cases:
        answer = solver.solve(cases[-1], conflicts)
        if answer is not False:
            return answer
        solver.rule_out(cases.pop())
    return False
