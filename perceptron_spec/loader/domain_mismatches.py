"""The check that no wire can carry a value outside the domain of the used input that it feeds."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

from perceptron_spec.base.diagnostics import Diagnostic
from perceptron_spec.engines.reference import evaluate_cone
from perceptron_spec.model.network import Network, Part
from perceptron_spec.model.ports import Domain

_MOST_EVALUATIONS = 200_000


def mismatches(network: Network, connections: Sequence[tuple[Part, list[int]]]) -> Iterator[Diagnostic]:
    signal_of = network.names.signal_of.tolist() if connections else []
    covers = cache(Domain.covers)
    reported = set()
    for part, numbers in connections:
        assert part.used
        for name, domain, number in zip(part.used.input_names, part.used.input_domains, numbers, strict=True):
            signal = signal_of[number]
            if part.location in reported or covers(domain, network.domain(signal)):
                continue
            carried, verb = _values_taken(network, signal), "can be"
            if carried is None:
                bounds = Domain.real(network.exact_bounds([signal])[signal]) if domain.is_real else None
                carried, verb = bounds or network.domain(signal), "is only known to be one of"
            if not domain.covers(carried):
                reported.add(part.location)
                problem = f"'{network.name(signal)}' {verb} {carried}, but '{part.name}.{name}' takes only {domain}"
                remedy = "put a unit between them that gives those values, or widen the used spec's domain"
                yield Diagnostic("domain-mismatch", problem, remedy, part.location)


def _values_taken(network: Network, signal: int) -> Domain | None:
    """Exactly the values of a signal; None for a ReLU or identity unit whose inputs are too many to try."""
    if signal < network.first_unit or network.activation(signal).is_threshold:
        return network.domain(signal)
    cone = network.cone([signal])
    domains = {source: network.domain(source) for source in cone if source < network.first_unit}
    is_finite = not any(domain.is_real for domain in domains.values())
    if not is_finite or math.prod(domain.size for domain in domains.values()) * len(cone) > _MOST_EVALUATIONS:
        return None
    rows = product(*([domain.value(position) for position in range(domain.size)] for domain in domains.values()))
    return Domain.of(evaluate_cone(network, dict(zip(domains, row, strict=True)), cone).values[signal] for row in rows)
