"""A class index built from ordinary units, so that no engine needs to know of it."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from perceptron_spec.model.activations import Activation
from perceptron_spec.model.units import Unit


def argmax_size(classes: int) -> int:
    return classes * (classes - 1) // 2 + 2 * (classes - 1) + 1


def argmax_units(scores: Sequence[int], first: int) -> Iterator[Unit]:
    """Units numbered from `first`, the last being the index of the first greatest score."""
    classes = len(scores)
    holds_off = {pair: number for number, pair in enumerate(combinations(range(classes), 2), first)}
    for earlier, later in holds_off:
        yield Unit([scores[earlier], scores[later]], [1, -1], 0, Activation.STEP_GE)
    wins = range(first + len(holds_off), first + len(holds_off) + classes - 1)
    for index in range(1, classes):
        earlier_ones = [holds_off[other, index] for other in range(index)]
        later_ones = [holds_off[index, other] for other in range(index + 1, classes)]
        weights = [-1] * len(earlier_ones) + [1] * len(later_ones)
        yield Unit(earlier_ones + later_ones, weights, 1 - len(later_ones), Activation.STEP)
    # Adding "the index is at least i" over i, not i times "i wins", keeps the index's bounds exact.
    for index in range(classes - 1):
        yield Unit(wins[index:], [1] * len(wins[index:]), 0, Activation.STEP)
    yield Unit(range(wins.stop, wins.stop + len(wins)), [1] * len(wins), 0, Activation.IDENTITY)
