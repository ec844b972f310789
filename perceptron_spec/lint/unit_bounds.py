"""What bounds alone show of a unit's value. They hold for real inputs too."""

from perceptron_spec.base.numbers import Number
from perceptron_spec.lint.context import LintContext
from perceptron_spec.model.interval import UNBOUNDED, Interval


def only_value(context: LintContext, signal: int) -> Number | None:
    """The unit's value, if its sources' bounds and the known constants leave it only one."""
    return _fixed(context, signal, sum_bounds(context, signal))


def constants_needed(context: LintContext, signal: int) -> list[int]:
    """Constant sources that fix the unit's value, none to spare. Empty if its bounds need none, or do not show it."""
    total = sum_bounds(context, signal)
    if _fixed(context, signal, total) is None:
        return []
    needed = []
    sources, weights, _, _ = context.network.unit(signal)
    for source, weight in zip(sources, weights, strict=True):
        if source in context.constants:
            free = _bounds(context, source)
            widened = Interval.of_sum([1, weight], [total, free], -weight * context.constants[source])
            if _fixed(context, signal, widened) is None or (weight and free.only_value):
                needed.append(source)
            else:
                total = widened
    return needed


def _fixed(context: LintContext, signal: int, total: Interval) -> Number | None:
    return total.activated(context.network.activation(signal)).only_value


def sum_bounds(context: LintContext, signal: int) -> Interval:
    sources, weights, bias, _ = context.network.unit(signal)
    constants = context.constants
    terms = ((constants[s], constants[s]) if s in constants else _bounds(context, s) for s in sources)
    return Interval.of_sum(weights, terms, bias)


def _bounds(context: LintContext, signal: int) -> Interval:
    network = context.network
    if signal < network.first_unit or not network.integers.real[signal]:
        return network.domain(signal).interval
    # A unit that is read only with weights of 0 is not live.
    return context.real_bounds.get(signal, UNBOUNDED)
