"""A class index built from ordinary units, so that no engine needs to know of it."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from perceptron_spec.model.activations import Activation
from perceptron_spec.model.network import Network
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


def winning_conditions(network: Network, index: int) -> list[dict[int, int]]:
    """The reverse of `argmax_units`. For each class: the comparisons that must fire (1) or must not (-1)."""
    at_least = network.unit(index).sources
    wins = [network.unit(win) for win in (network.unit(at_least[0]).sources if at_least else ())]
    later = [dict(zip(win.sources, map(int, win.weights), strict=True)) for win in wins]
    return [{win.sources[0]: 1 for win in wins}, *later]


def comparisons_of(network: Network, index: int) -> list[int]:
    return sorted({comparison for condition in winning_conditions(network, index) for comparison in condition})


def scores_of(network: Network, index: int) -> list[int]:
    """In the order of their classes. Empty if some are constant or the same signal."""
    pairs = [network.unit(comparison).sources for comparison in comparisons_of(network, index)]
    firsts = [pair[0] for pair in pairs if len(pair) == 2]
    scores = sorted({score for pair in pairs for score in pair}, key=firsts.count, reverse=True)
    return scores if len(firsts) == len(pairs) == len(scores) * (len(scores) - 1) // 2 else []
