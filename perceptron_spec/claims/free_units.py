"""Networks whose units may give any value, for asking what claims mean whatever the weights."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from perceptron_spec.base.diagnostics import Location
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.network import Names, Network, Part
from perceptron_spec.model.ports import Domain, Port, element_names
from perceptron_spec.model.units import FIRST_INPUT, Unit, UnitTable


def stand_in(inputs: tuple[Port, ...], outputs: tuple[Port, ...], origin: Location) -> Network:
    """These ports, with an identity unit that reads nothing for each output that is not one of the inputs."""
    signals = {name: signal for signal, name in enumerate(element_names(inputs), FIRST_INPUT)}
    first_unit = FIRST_INPUT + len(signals)
    own = [name for name in element_names(outputs) if name not in signals]
    signals |= {name: signal for signal, name in enumerate(own, first_unit)}
    numbers = np.arange(first_unit + len(own))
    names = Names([Part(name, (), "unit", origin, signals[name], 1) for name in own], {}, numbers, numbers[first_unit:])
    units = UnitTable.of([Unit([], [], 0, Activation.IDENTITY)] * len(own))
    return Network(inputs, units, outputs, tuple(signals[name] for name in element_names(outputs)), names, origin)


def with_free_units(network: Network, domains: Mapping[int, Domain]) -> Network:
    """Each of these units gives the value of a new input with that domain. Every other unit's sum is 0.

    The names stay, so the same claims bind to it.
    """
    first_unit, added = network.first_unit, len(domains)
    free = tuple(Port.declared(f"signal {signal}", (), domain) for signal, domain in sorted(domains.items()))
    fan_ins = np.isin(network.unit_signals, list(domains)).astype(np.int64)
    # Any real number through a ReLU is any value of a ReLU, which no domain can say.
    is_passed_on = np.isin(network.unit_signals, [signal for signal, domain in domains.items() if not domain.is_real])
    units = UnitTable(
        starts=np.concatenate([[0], np.cumsum(fan_ins)]),
        sources=np.arange(first_unit, first_unit + added, dtype=np.int32),
        numerators=np.ones(added, dtype=np.int64),
        biases=np.zeros_like(fan_ins),
        denominators=np.ones_like(fan_ins),
        activations=np.where(is_passed_on, Activation.IDENTITY, network.units.activations).astype(np.uint8),
    )
    moved = np.arange(network.signal_count)
    moved[first_unit:] += added
    return replace(
        network,
        inputs=network.inputs + free,
        units=units,
        output_signals=tuple(moved[list(network.output_signals)].tolist()),
        names=network.names._replace(signal_of=moved[network.names.signal_of]),
    )
