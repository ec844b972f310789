"""A network cut in two, just after the first place where inputs meet."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from perceptron_spec.engines.accelerators.packed import PackedLayered
from perceptron_spec.engines.layered.evaluator import Layered
from perceptron_spec.engines.rows import Rows
from perceptron_spec.expr import build
from perceptron_spec.expr.evaluate import Evaluator
from perceptron_spec.model.exact import INT64_SAFE, Array
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Port
from perceptron_spec.model.units import FIRST_INPUT

MOST_CELLS = 2**23
_MIXED = -1


class Front:
    """A *local* signal depends on one input, and the *first thresholds* read only local signals.

    The conditions depend on the inputs only through those thresholds and the *watched* local signals.
    """

    def __init__(self, network: Network, conditions: Sequence[Formula]) -> None:
        self._evaluator = Evaluator([build.all_of(conditions)])
        if (wired := network.units.without_zeros()) is not network.units:
            network = replace(network, units=wired)
        units, form, first = network.units, network.integers, network.first_unit
        readers, sources, read = units.readers + first, units.sources, self._evaluator.signals
        owners = _owners(network, readers)
        is_later, is_first = np.zeros((2, network.signal_count), dtype=bool)
        is_later[network.cone(read)] = True
        is_later &= owners == _MIXED
        is_first[first:] = units.where(lambda activation: activation.is_threshold) & (form.magnitudes < INT64_SAFE / 4)
        is_first[readers[owners[sources] == _MIXED]] = False
        is_first &= is_later
        if is_first.sum() * np.count_nonzero(owners != _MIXED) > MOST_CELLS:
            is_first[:] = False
        is_later &= ~is_first
        watched = np.union1d(sources[is_later[readers]], np.array(read, dtype=int))
        watched, into_first = watched[owners[watched] != _MIXED], is_first[readers]
        signals, thresholds = np.union1d(watched, sources[into_first]), np.flatnonzero(is_first)
        self.local = Layered(network, signals.tolist())
        self.owners, self.is_watched = owners[signals], np.isin(signals, watched)
        """Of each of those local signals."""
        self.biases = form.biases[thresholds - first].astype(np.int64)
        self.weights = np.zeros((len(signals), len(thresholds)), dtype=np.int64)
        cells = np.searchsorted(signals, sources[into_first]), np.searchsorted(thresholds, readers[into_first])
        self.weights[cells] = form.weights[into_first]
        self._when_off = np.array([form.lows[signal] for signal in thresholds.tolist()], dtype=np.int8)[:, None]
        self._rest = _rest_of(network, np.concatenate([watched, thresholds]), np.flatnonzero(is_later), read)

    @property
    def cost(self) -> float:
        """Roughly the nanoseconds that `holds` takes for one row."""
        return self._rest.cost + self._evaluator.cost + len(self._rest.network.input_names)

    def holds(self, watched: Array, fires: Array) -> Array:
        """Whether the conditions hold, for each column of the watched signals and the first thresholds."""
        rows = Rows(np.concatenate([watched, np.where(fires, np.int8(1), self._when_off)]).T)
        carried = dict(zip(self._evaluator.signals, self._rest.carried(rows), strict=True))
        return self._evaluator(carried, fires.shape[1])[0]


def _owners(network: Network, readers: Array) -> Array:
    """For each signal, the column of the one input that it depends on. A constant counts as the first input's."""
    owners = np.zeros(network.signal_count, dtype=int)
    owners[network.input_signals] = range(len(network.input_signals))
    starts = np.flatnonzero(np.diff(readers, prepend=-1))
    wired = readers[starts]
    owners[wired] = _MIXED
    while len(wired):
        least, most = (each.reduceat(owners[network.units.sources], starts) for each in (np.minimum, np.maximum))
        found = np.where(least == most, least, _MIXED)
        if (found == owners[wired]).all():
            break
        owners[wired] = found
    return owners


def _rest_of(network: Network, cut: Array, later: Array, wanted: Sequence[int]) -> Layered:
    """The later units as a network whose inputs are the cut. Each signal carries the integer that it did before."""
    moved = np.zeros(network.signal_count, dtype=np.int32)
    moved[np.concatenate([cut, later])] = FIRST_INPUT + np.arange(len(cut) + len(later))
    units = network.units.take(later - network.first_unit)
    inputs = tuple(Port.declared(str(signal), (), network.integers.lattice(signal)) for signal in cut.tolist())
    rest = replace(network, inputs=inputs, units=units._replace(sources=moved[units.sources]))
    return PackedLayered(rest, moved[list(wanted)].tolist())
