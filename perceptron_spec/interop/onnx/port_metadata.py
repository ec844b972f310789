"""The spec's ports, kept in an ONNX model's metadata, since its one input and one output have no room for them."""

import json
from collections.abc import Mapping

from perceptron_spec.interop.domains import domain_value
from perceptron_spec.model.declarations import grouped
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Port, element_names


def recorded(network: Network) -> dict[str, str]:
    domain = domain_value(network.inputs)
    if isinstance(domain, dict):
        entries = (f"{name if name.isidentifier() else repr(name)}: '{text}'" for name, text in domain.items())
        domain = "{" + ", ".join(entries) + "}"
    return {
        "pspec.inputs": json.dumps(network.input_names),
        "pspec.outputs": json.dumps(element_names(network.output_layout)),
        "pspec.domain": domain,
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
