"""A unit's sum on one input, written out."""

from collections.abc import Iterable

from perceptron_spec.base.diagnostics import counted
from perceptron_spec.base.numbers import Number, short_number, size_of
from perceptron_spec.engines.reference import Evaluation
from perceptron_spec.model.network import Network
from perceptron_spec.model.result import Remark

_MOST_TERMS = 10


def sum_text(network: Network, signal: int, evaluation: Evaluation) -> str:
    """Such as `y = step(0.5*1 + 0.5*1 - 0.7) = step(0.3) = 1`."""
    sources, weights, bias, activation = network.unit(signal)
    products = [(weight, evaluation.values[source]) for source, weight in zip(sources, weights, strict=True)]
    shown = products if len(products) <= _MOST_TERMS else [pair for pair in products if all(pair)][: _MOST_TERMS - 2]
    terms = [(weight, f"*{_factor(value)}") for weight, value in shown]
    text = "".join(f" {'-' if weight < 0 else '+'} {short_number(size_of(weight))}{factor}" for weight, factor in terms)
    if len(shown) < len(products):
        text += f" + {counted(len(products) - len(shown), 'more term' if shown else 'term')}"
        if len(shown) == sum(map(all, products)):
            text += " of 0"
    if bias or not text:
        text += f" {'-' if bias < 0 else '+'} {short_number(size_of(bias))}"
    written = text[3:] if text.startswith(" +") else "-" + text[3:]
    total, value = short_number(evaluation.sums[signal]), short_number(evaluation.values[signal])
    return f"{network.name(signal)} = {activation}({written}) = {activation}({total}) = {value}"


def _factor(value: Number) -> str:
    text = short_number(value)
    return f"({text})" if value < 0 or "/" in text else text


def sums_behind(network: Network, signals: Iterable[int], evaluation: Evaluation, most: int) -> tuple[Remark, ...]:
    """The sums of the signals and then of the units that feed them, nearest first. An argmax stands for its scores."""
    queue = list(dict.fromkeys(signals))
    seen = set(queue)
    remarks: list[Remark] = []
    for signal in queue:
        if len(remarks) == most:
            break
        if signal >= network.first_unit:
            if not network.is_inside_argmax(signal):
                remarks.append(Remark(sum_text(network, signal, evaluation), network.location(signal)))
            sources = [source for source in network.unit(signal).sources if source not in seen]
            seen.update(sources)
            queue += sources
    return tuple(remarks)
