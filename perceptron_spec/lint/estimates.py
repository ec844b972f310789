"""Real ReLU and identity units in float64, each value with a bound on its error.

The layered evaluator promises a small relative error, which in a trained network it can keep only by using integers.
"""

from typing import Any, NamedTuple

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.engines.layered.evaluator import RELATIVE_ERROR, Layered
from perceptron_spec.engines.rounding import rounding_share
from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.exact import Array
from perceptron_spec.model.network import Network
from perceptron_spec.model.units import FIRST_INPUT, ONE

TINY = 1e-300
"""More than anything that is lost to underflow."""
_MOST_STAGE_UNITS = 256


class Estimates(NamedTuple):
    values: Array
    """Shape (signals, rows)."""
    errors: Array | None = None
    """How far off each value may be, beyond the layered evaluator's relative error."""

    def at(self, index: Any) -> "Estimates":
        return Estimates(self.values[index], None if self.errors is None else self.errors[index])


class _Stage(NamedTuple):
    signals: Array
    sources: Array
    weights: Array
    biases: Array
    least: Array


class Estimator:
    """Gives every signal of a network that has real inputs. `weights` and `biases` are its own, as floats."""

    def __init__(self, network: Network, weights: Array, biases: Array) -> None:
        self._network, units, is_real = network, network.units, network.integers.real
        self._settled = FIRST_INPUT + np.flatnonzero(~is_real[FIRST_INPUT:])
        self._layered = Layered(network, self._settled.tolist()) if len(self._settled) else None
        self._stages = []
        real_units = np.flatnonzero(is_real[network.first_unit :])
        levels = network.levels[network.first_unit + real_units]
        is_relu = units.where(lambda activation: activation.least is not None)
        for level in np.unique(levels):
            members = real_units[levels == level]
            for chosen in np.array_split(members, -(-len(members) // _MOST_STAGE_UNITS)):
                check_deadline()
                indices = units.weight_indices(chosen)
                sources, columns = np.unique(units.sources[indices], return_inverse=True)
                matrix = np.zeros((len(chosen), len(sources)))
                matrix[np.repeat(np.arange(len(chosen)), units.fan_ins[chosen]), columns] = weights[indices]
                least = np.where(is_relu[chosen, None], 0, -np.inf)
                self._stages.append(_Stage(network.first_unit + chosen, sources, matrix, biases[chosen, None], least))

    @np.errstate(all="ignore")
    def __call__(self, rows: Rows) -> Estimates:
        network = self._network
        values = np.zeros((network.signal_count, len(rows.values)))
        values[ONE] = 1
        values[network.input_signals] = rows.scaled(network.input_domains).floats().T
        errors = rounding_share(1) * abs(values) + TINY
        if self._layered:
            settled = np.empty((len(self._settled), len(rows.values)))
            self._layered.values(rows, settled)
            values[self._settled], errors[self._settled] = settled, 2 * RELATIVE_ERROR * abs(settled) + TINY
        for signals, sources, weights, biases, least in self._stages:
            check_deadline()
            read, share = values[sources], 2 * rounding_share(len(sources))
            sums = weights @ read + biases
            doubt = abs(weights) @ ((1 + share) * errors[sources] + share * abs(read)) + share * abs(biases)
            doubt += TINY * (1 + abs(read).sum(axis=0))
            values[signals], errors[signals] = np.maximum(sums, least), np.where(sums + doubt < least, 0, doubt)
        errors[~network.integers.real] = 0
        return Estimates(values, errors)
