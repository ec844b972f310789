"""What bounds alone show of a unit's value. They hold for real inputs too."""

from collections.abc import Mapping

from perceptron_spec.lint.subject import Subject
from perceptron_spec.model.interval import Interval
from perceptron_spec.numbers import Number


def only_value(subject: Subject, signal: int, constants: Mapping[int, Number]) -> Number | None:
    """The unit's value, if its sources' bounds and these constants leave it only one."""
    return _fixed(subject, signal, sum_bounds(subject, signal, constants))


def constants_needed(subject: Subject, signal: int) -> list[int]:
    """Constant sources that fix the unit's value, none to spare. Empty if its bounds need none, or do not show it."""
    total = sum_bounds(subject, signal, subject.constants)
    if _fixed(subject, signal, total) is None:
        return []
    needed = []
    sources, weights, _, _ = subject.network.unit(signal)
    for source, weight in zip(sources, weights, strict=True):
        if source in subject.constants:
            free = _bounds(subject, source)
            widened = Interval.of_sum([1, weight], [total, free], -weight * subject.constants[source])
            if _fixed(subject, signal, widened) is None or (weight and free.only_value):
                needed.append(source)
            else:
                total = widened
    return needed


def _fixed(subject: Subject, signal: int, total: Interval) -> Number | None:
    return total.activated(subject.network.activation(signal)).only_value


def sum_bounds(subject: Subject, signal: int, constants: Mapping[int, Number]) -> Interval:
    sources, weights, bias, _ = subject.network.unit(signal)
    terms = ((constants[s], constants[s]) if s in constants else _bounds(subject, s) for s in sources)
    return Interval.of_sum(weights, terms, bias)


def _bounds(subject: Subject, signal: int) -> Interval:
    network = subject.network
    bounds = network.domain(signal).interval
    return bounds.activated(network.activation(signal)) if signal >= network.first_unit and None in bounds else bounds
