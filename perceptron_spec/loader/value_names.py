"""Giving ports the names that `labels` has for their values, so that text can use them."""

from collections.abc import Mapping
from dataclasses import replace

from perceptron_spec.model.definition import Label
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Port


def with_value_names(network: Network, labels: Mapping[str, Label]) -> Network:
    if not any(label.values for label in labels.values()):
        return network

    def named(port: Port) -> Port:
        signals = [signal for signal in dict.fromkeys((port.name, *port.elements)) if signal in labels]
        names = ((signal, value, name) for signal in signals for value, name in labels[signal].values.items())
        return port._replace(value_names=tuple(names))

    inputs, outputs = (tuple(map(named, ports)) for ports in (network.inputs, network.output_layout))
    return replace(network, inputs=inputs, output_layout=outputs)
