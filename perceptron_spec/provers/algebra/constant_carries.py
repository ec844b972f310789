"""Proving that a carry is never set, because all that is added up to make it is too little."""

import heapq

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.provers.algebra.sums import Sums


def is_never_true(sums: Sums, literal: int, bits: int) -> bool:
    """By an upper bound: the literal is rewritten back through the sums, and each leftover term taken at its greatest.

    `bits` is about the width of the word that the carry comes out of. It only guides.
    """
    one = 1 << 2 * bits
    weights: dict[int, int] = {}
    bound = 0
    waiting: list[tuple[int, int]] = []

    def add(literal: int, weight: int) -> None:
        nonlocal bound
        if literal & 1:
            bound, weight = bound + weight, -weight
        if node := literal >> 1:
            if node not in weights:
                heapq.heappush(waiting, (sums.steps.get(node, len(sums.applied)), node))
            weights[node] = weights.get(node, 0) + weight

    def weight(literal: int) -> int:
        return -weights.get(literal >> 1, 0) if literal & 1 else weights.get(literal >> 1, 0)

    add(literal, one)
    latest = -1
    while waiting:
        check_deadline()
        step, node = heapq.heappop(waiting)
        outputs = [node]
        if latest < step < len(sums.applied) and weights.get(node):
            latest, found = step, sums.applied[step]
            share = max(weight(found.total), weight(found.carry) // found.worth, key=abs)
            add(found.total, -share)
            add(found.carry, -found.worth * share)
            outputs = [found.total >> 1, found.carry >> 1]
            for each in found.inputs:
                add(each, share)
        bound += sum(max(weights.pop(each, 0), 0) for each in outputs)
    return bound < one
