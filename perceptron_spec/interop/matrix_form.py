"""A network as a list of matrix products, which is the form that ONNX and numpy run."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.diagnostics import Diagnostic, error
from perceptron_spec.engines.layered.stages import groups
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.exact import Array, quotients
from perceptron_spec.model.network import Network
from perceptron_spec.model.units import ONE, ZERO

MANTISSA_BITS = {"float32": 24, "float64": 53}
_MOST_CELLS_PER_WEIGHT = 24
_SAFE_SIZE = 2**100
"""This and its reciprocal are well within the range of float32."""


class Parameters(NamedTuple):
    """Weights and biases in the order of the network's table. Signal `s` carries its value times `scales[s]`."""

    weights: Array
    biases: Array
    scales: list[int]


class MatrixStep(NamedTuple):
    """Units that are computed together, and only the signals that they read."""

    signals: list[int]
    activation: Activation
    sources: list[int]
    weights: Array
    """A row for each unit."""
    biases: Array


def integer_parameters(network: Network) -> Parameters:
    """The integer form, with each unit firing by its own tie rule."""
    form, fires_at_zero = network.integers, network.units.where(lambda activation: activation.fires_at_zero)
    return Parameters(form.weights, form.biases - (fires_at_zero & ~form.reads_real).astype(np.int64), form.scales)


def rounded_parameters(network: Network, dtype: str) -> Parameters:
    """The nearest floats. Decimal weights of a threshold unit are still made whole, so ties on whole inputs hold."""
    units = network.units
    largest = abs(units.biases).astype(object)
    np.maximum.at(largest, units.readers, abs(units.numerators))
    is_decimal = (units.denominators & (units.denominators - 1)) != 0
    stays_whole = (
        is_decimal & units.where(lambda activation: activation.is_threshold) & (largest < 2 ** MANTISSA_BITS[dtype])
    )
    divisors = np.where(stays_whole, 1, units.denominators)
    with np.errstate(over="ignore"):
        weights = quotients(units.numerators, divisors[units.readers]).astype(dtype)
        biases = quotients(units.biases, divisors).astype(dtype)
    overflowing = {*units.readers[np.isinf(weights)].tolist(), *np.flatnonzero(np.isinf(biases)).tolist()}
    for signal in network.cone(network.output_signals) if overflowing else ():
        if signal - network.first_unit in overflowing:
            problem = f"'{network.name(signal)}' has a number too large for {dtype}"
            raise error("inexact", problem, "scale it down, or export to .py or .v", network.location(signal))
    return Parameters(weights, biases, [1] * network.signal_count)


def why_inexact(network: Network, dtype: str) -> Diagnostic | None:
    """What stops this float type from holding every sum of `integer_parameters` exactly, in any order of adding."""
    form, bits, outputs = network.integers, MANTISSA_BITS[dtype], set(network.output_signals)
    # An input that no output needs may be rounded, but must not overflow: 0 times infinity is NaN.
    huge = [s for s in network.input_signals if max(-form.lows[s], form.highs[s], form.scales[s]) > _SAFE_SIZE]
    for signal in network.cone([*outputs, *huge]):
        scale = form.scales[signal]
        if signal >= network.first_unit:
            size = int(min(form.magnitudes[signal - network.first_unit], 2**300))
        else:
            # An input such as 0.1 arrives rounded, and takes two spare bits to be made whole again.
            size = max(-form.lows[signal], form.highs[signal]) * (1 if is_power_of_two(scale) else 4)
        if (signal in outputs or signal < network.first_unit) and (scale > _SAFE_SIZE or not is_power_of_two(scale)):
            size = max(size, scale)  # A port's scale is itself a number in the export.
        if form.real[signal]:
            problem = f"the input '{network.name(signal)}' is real, so its sums are rounded in any float type"
        elif size >= 2**bits:
            problem = f"in whole numbers '{network.name(signal)}' needs more than the {bits} bits that {dtype} holds"
        else:
            continue
        return Diagnostic("inexact", problem, "", network.location(signal))
    return None


def rounding_warnings(reason: Diagnostic | None) -> list[Diagnostic]:
    """What `why_inexact` found, once the user has accepted it."""
    remedy = "a sum close to 0 may fall on the other side"
    return [reason._replace(severity="warning", remedy=remedy)] if reason else []


def is_power_of_two(number: int) -> bool:
    return number.bit_count() == 1


def matrix_steps(network: Network, parameters: Parameters) -> Iterator[MatrixStep]:
    """What the outputs need, in an order in which it can be computed."""
    for units, activation in groups(network, network.output_signals):
        yield from _pieces(network, parameters, units, activation)
    if min(network.output_signals) <= ONE:
        yield MatrixStep([ZERO, ONE], Activation.IDENTITY, [], np.zeros((2, 0)), np.arange(2))


def _pieces(network: Network, parameters: Parameters, units: Array, activation: Activation) -> Iterator[MatrixStep]:
    """A wide level of small gates is halved until its matrices are not nearly all zeros."""
    table = network.units
    indices = table.weight_indices(units)
    sources, columns = np.unique(table.sources[indices], return_inverse=True)
    if len(units) * len(sources) > _MOST_CELLS_PER_WEIGHT * len(indices):
        for half in np.array_split(units, 2):
            yield from _pieces(network, parameters, half, activation)
        return
    weights = np.zeros((len(units), len(sources)), dtype=parameters.weights.dtype)
    rows = np.repeat(np.arange(len(units)), table.starts[units + 1] - table.starts[units])
    weights[rows, columns] = parameters.weights[indices]
    signals = (units + network.first_unit).tolist()
    yield MatrixStep(signals, activation, sources.tolist(), weights, parameters.biases[units])
