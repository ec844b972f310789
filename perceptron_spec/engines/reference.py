"""The reference evaluator: one unit after another, in Fractions. It is the judge of every other engine."""

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from perceptron_spec.base.numbers import Number, simplest
from perceptron_spec.model.activations import ACTIVATIONS
from perceptron_spec.model.network import Network
from perceptron_spec.model.units import ONE, ZERO


class Evaluation(NamedTuple):
    values: dict[int, Number]
    """Each signal's value."""
    sums: dict[int, Number]
    """Each unit's sum, before its activation."""


def evaluate(network: Network, row: Sequence[Number]) -> Evaluation:
    """Every signal, given the flat inputs."""
    return evaluate_cone(network, dict(zip(network.input_signals, row, strict=True)), network.unit_signals)


def evaluate_cone(network: Network, inputs: Mapping[int, Number], signals: Iterable[int]) -> Evaluation:
    """Only the given signals, which are ascending and include all that feed them."""
    values: dict[int, Number] = {ZERO: 0, ONE: 1, **inputs}
    sums: dict[int, Number] = {}
    units = network.units
    for signal in signals:
        if signal not in values:
            unit = signal - network.first_unit
            span = slice(units.starts[unit], units.starts[unit + 1])
            read = [values[source] for source in units.sources[span].tolist()]
            pairs = zip(units.numerators[span].tolist(), read, strict=True)
            common = math.lcm(*(value.denominator for value in read))
            total = sum(weight * value.numerator * (common // value.denominator) for weight, value in pairs)
            total += int(units.biases[unit]) * common
            sums[signal] = simplest(Fraction(total, int(units.denominators[unit]) * common))
            values[signal] = ACTIVATIONS[units.activations[unit]].apply(sums[signal])
    return Evaluation(values, sums)


def outputs(network: Network, row: Sequence[Number]) -> list[Number]:
    values = evaluate(network, row).values
    return [values[signal] for signal in network.output_signals]
