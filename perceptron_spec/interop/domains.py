"""The inputs' domains, as a spec declares them."""

from collections.abc import Sequence

from perceptron_spec.model.declarations import domain_text
from perceptron_spec.model.ports import Domain, Port


def declared_domains(port: Port) -> dict[str, Domain]:
    """By the port's name, or by each element's where theirs differ."""
    return dict(zip(port.elements, port.own_domains, strict=True)) if port.own_domains else {port.name: port.domain}


def domain_value(inputs: Sequence[Port]) -> str | dict[str, str]:
    """What stands under the key `domain`."""
    texts = {name: domain_text(each) for port in inputs if port.width for name, each in declared_domains(port).items()}
    return texts if len(set(texts.values())) > 1 else next(iter(texts.values()))
