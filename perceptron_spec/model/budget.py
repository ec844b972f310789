"""Limits on how a network is built, and measuring a network against them."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, assert_never

import numpy as np

from perceptron_spec.base.diagnostics import Diagnostic, Location, counted, listing
from perceptron_spec.base.numbers import Number, format_number, ratio, short_number
from perceptron_spec.model.network import Network

Measure = Literal["units", "depth", "fan_in", "weight"]


class Limit(NamedTuple):
    key: Measure
    most: Number
    location: Location

    def __str__(self) -> str:
        return f"{self.key} ≤ {format_number(self.most)}"


class Allowlist(NamedTuple):
    key: Literal["activations", "uses"]
    names: tuple[str, ...]
    location: Location

    def __str__(self) -> str:
        return f"{self.key}: {', '.join(self.names) or 'none'}"


Budget = Limit | Allowlist


class Measures(NamedTuple):
    units: int
    depth: int
    fan_in: int
    """The most weights other than 0 in one unit."""
    weight: Number
    """The greatest magnitude of a weight. A bias is not a weight."""
    widest: int
    heaviest: int
    """The signals of the first units with that fan-in and that weight; 0 if no unit has a weight."""


def measure(network: Network) -> Measures:
    units = network.units.without_zeros()
    reading = np.flatnonzero(units.fan_ins)
    if not len(reading):
        return Measures(units.size, network.depth, 0, 0, 0, 0)
    starts = units.starts[reading]
    highs, lows = (extreme.reduceat(units.numerators, starts).tolist() for extreme in (np.maximum, np.minimum))
    weights = [
        ratio(max(high, -low), denominator)
        for high, low, denominator in zip(highs, lows, units.denominators[reading].tolist(), strict=True)
    ]
    widest, weight = int(units.fan_ins.argmax()), max(weights)
    signals = network.first_unit + widest, network.first_unit + int(reading[weights.index(weight)])
    return Measures(units.size, network.depth, int(units.fan_ins[widest]), weight, *signals)


def breaches(network: Network, budgets: Sequence[Budget]) -> Iterator[Diagnostic]:
    """An error for each budget that the network breaks."""
    if not budgets:
        return
    measures = measure(network)
    for budget in budgets:
        if isinstance(budget, Limit):
            if getattr(measures, budget.key) > budget.most:
                problem = f"{_measured(network, measures, budget.key)}, and the budget is {format_number(budget.most)}"
                yield Diagnostic("over-budget", problem, "shrink it, or raise the budget", budget.location)
        elif found := next(_outside(network, budget), None):
            allowed = f"only {listing(budget.names, 20)}" if budget.names else "no std/ spec"
            problem = f"{found}, and the budget allows {allowed}"
            yield Diagnostic("over-budget", problem, "replace it, or add it to the budget", budget.location)


def _measured(network: Network, measures: Measures, key: Measure) -> str:
    match key:
        case "units":
            return f"the network has {counted(measures.units, 'unit')}"
        case "depth":
            return f"the network has depth {measures.depth}"
        case "fan_in":
            return f"{_named(network, measures.widest)} has fan-in {measures.fan_in}"
        case "weight":
            return f"{_named(network, measures.heaviest)} has a weight of magnitude {short_number(measures.weight)}"
        case _:
            assert_never(key)


def _named(network: Network, signal: int) -> str:
    name = f"'{network.name(signal)}'"
    return f"{name}, a unit of an argmax," if network.is_inside_argmax(signal) else name


def _outside(network: Network, allowed: Allowlist) -> Iterator[str]:
    if allowed.key == "uses":
        return (f"'{part}' uses {name}" for part, name in _library_uses(network, set()) if name not in allowed.names)
    is_outside = network.units.where(lambda activation: str(activation) not in allowed.names)
    signals = (network.first_unit + int(unit) for unit in np.flatnonzero(is_outside))
    return (f"{_named(network, signal)} has the activation {network.activation(signal)}" for signal in signals)


def _library_uses(network: Network, seen: set[Network]) -> Iterator[tuple[str, str]]:
    """Each part that names a `std/` spec, with that name. What a `std/` spec uses in its turn is its own affair."""
    for part in network.names.parts:
        if part.library_name:
            yield part.name, part.library_name
        elif part.used and part.used not in seen:
            seen.add(part.used)
            yield from ((f"{part.name}.{inner}", name) for inner, name in _library_uses(part.used, seen))
