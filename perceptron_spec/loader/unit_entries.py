"""Units that pspec has made, as entries that a person can read."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from perceptron_spec.base.numbers import Number
from perceptron_spec.model.activations import Activation

_MOST_NAMED_WEIGHTS = 8
_ELEMENT = re.compile(r"(\w+)\[([0-9]+)\]")


def unit_entry(
    weights: Mapping[str, Number], bias: Number, activation: Activation = Activation.STEP, buses: Mapping[str, int] = {}
) -> dict[str, Any]:
    """`weights` is by the name of each source. `buses` has the sizes of those that may be written whole or sliced."""
    values = list(weights.values()) or [0]
    entry: dict[str, Any] = {"weights": dict(weights)}
    if not 0 < len(weights) <= _MOST_NAMED_WEIGHTS or any("[" in name for name in weights):
        entry = {
            "from": source_list(list(weights), buses) or 0,
            "weights": values if len(set(values)) > 1 else values[0],
        }
    return entry | {"bias": bias} | activation_key(activation)


def activation_key(activation: Activation) -> dict[str, str]:
    return {} if activation is Activation.STEP else {"activation": str(activation)}


def source_list(names: Sequence[str], buses: Mapping[str, int]) -> str:
    """Whole buses and slices where the signals run on, such as `x, h[2:6], c`."""
    matches = (_ELEMENT.fullmatch(name) for name in names)
    elements = [
        (match[1], int(match[2])) if match and match[1] in buses else (name, 0)
        for name, match in zip(names, matches, strict=True)
    ]
    items = []
    for (name, _), run in groupby(enumerate(elements), lambda pair: (pair[1][0], pair[0] - pair[1][1])):
        start, *rest = (index for _, (_, index) in run)
        if len(rest) + 1 == buses.get(name, 1):
            items.append(name)
        else:
            items.append(f"{name}[{start}:{rest[-1] + 1}]" if rest else f"{name}[{start}]")
    return ", ".join(items)
