"""The spec's ports, kept in an ONNX model's metadata, since its one input and one output have no room for them."""

import json
from collections.abc import Mapping

from perceptron_spec.model.declarations import domain_text, grouped
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Port, element_names


def recorded(network: Network) -> dict[str, str]:
    domains = {port.name: domain_text(port.domain) for port in network.inputs if port.width}
    each = "{" + ", ".join(f"{name}: '{text}'" for name, text in domains.items()) + "}"
    return {
        "pspec.inputs": json.dumps(network.input_names),
        "pspec.outputs": json.dumps(element_names(network.output_layout)),
        "pspec.domain": each if len(set(domains.values())) > 1 else next(iter(domains.values())),
    }


def recorded_ports(metadata: Mapping[str, str], kind: str, width: int) -> list[Port] | None:
    """The inputs or the outputs; None if the model has no record of them, or has been changed since."""
    try:
        names = json.loads(metadata[f"pspec.{kind}"])
    except (KeyError, ValueError, RecursionError):
        return None
    fits = (
        isinstance(names, list)
        and all(isinstance(name, str) for name in names)
        and len(names) == len(set(names)) == width
    )
    return grouped(names, keep_order=True) if fits else None
