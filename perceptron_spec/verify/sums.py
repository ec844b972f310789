"""A unit's sum on one input, written out."""

from collections.abc import Iterable
from fractions import Fraction

from perceptron_spec.base.diagnostics import counted
from perceptron_spec.base.numbers import Number, short_number, size_of
from perceptron_spec.engines.reference import Evaluation
from perceptron_spec.model.activations import Activation
from perceptron_spec.model.network import Network
from perceptron_spec.model.result import Remark

_MOST_TERMS, _MOST_RANKED = 10, 64


def sum_text(network: Network, signal: int, evaluation: Evaluation) -> str:
    """Such as `y = step(0.5*1 + 0.5*1 - 0.7) = step(0.3) = 1`. A written threshold is compared with too."""
    sources, weights, bias, activation = network.unit(signal)
    products = [(weight, evaluation.values[source]) for source, weight in zip(sources, weights, strict=True)]
    shown = products if len(products) <= _MOST_TERMS else [pair for pair in products if all(pair)][: _MOST_TERMS - 2]
    terms = [(weight, f"*{_factor(value)}") for weight, value in shown]
    text = "".join(f" {'-' if weight < 0 else '+'} {short_number(size_of(weight))}{factor}" for weight, factor in terms)
    if len(shown) < len(products):
        text += f" + {counted(len(products) - len(shown), 'more term' if shown else 'term')}"
        if len(shown) == sum(map(all, products)):
            text += " of 0"
    has_threshold = network.has_threshold(signal)
    if has_threshold:
        text += f" - {_factor(-bias)}" if text else f" + 0 - {_factor(-bias)}"
    elif bias or not text:
        text += f" {'-' if bias < 0 else '+'} {short_number(size_of(bias))}"
    written = text[3:] if text.startswith(" +") else "-" + text[3:]
    total, value = short_number(evaluation.sums[signal]), short_number(evaluation.values[signal])
    text = f"{network.name(signal)} = {activation}({written}) = {activation}({total}) = {value}"
    if has_threshold and activation.is_threshold:
        relation = comparison(activation, evaluation.sums[signal])
        text += f", as {short_number(evaluation.sums[signal] - bias)} {relation} threshold {short_number(-bias)}"
    return text


def comparison(activation: Activation, total: Number) -> str:
    """How a threshold unit's weighted inputs stand to its threshold, given its whole sum."""
    fires, rests = (">=", "<") if activation.fires_at_zero else (">", "<=")
    return fires if activation.apply(total) == 1 else rests


def _factor(value: Number) -> str:
    text = short_number(value)
    return f"({text})" if value < 0 or "/" in text else text


def sums_behind(
    network: Network, signals: Iterable[int], evaluation: Evaluation, most: int
) -> tuple[tuple[Remark, ...], bool]:
    """The sums of the signals and then of the units that feed them, nearest first; and whether any is left out.

    An argmax stands for its scores.
    """
    queue = [signal for signal in dict.fromkeys(signals) if signal >= network.first_unit]
    seen = set(queue)
    remarks: list[Remark] = []
    for position, signal in enumerate(queue):
        if not network.is_inside_argmax(signal):
            if len(remarks) == most:
                return tuple(remarks), True
            remarks.append(Remark(sum_text(network, signal, evaluation), network.location(signal)))
        sources = [each for each in network.unit(signal).sources if each >= network.first_unit and each not in seen]
        seen.update(sources)
        room = most - len(remarks) - (len(queue) - position - 1)
        queue += _likeliest_first(network, signal, sources, evaluation) if 0 < room < len(sources) else sources
    return tuple(remarks), False


def _likeliest_first(network: Network, reader: int, sources: list[int], evaluation: Evaluation) -> list[int]:
    """Threshold units that would move the reader's sum towards its other side if they turned, the nearest tie first."""
    unit = network.unit(reader)
    if not unit.activation.is_threshold or network.is_inside_argmax(reader):
        return sources
    weight_of, fires = dict(zip(unit.sources, unit.weights, strict=True)), evaluation.values[reader] == 1

    def rank(source: int) -> tuple[bool, Fraction]:
        _, weights, _, activation = network.unit(source)
        pushes_up = (evaluation.values[source] == 1) == (weight_of[source] > 0)
        is_cleared = activation.is_threshold and (pushes_up != fires or not weight_of[source])
        return is_cleared, Fraction(size_of(evaluation.sums[source])) / (sum(map(size_of, weights)) or 1)

    return sorted(sources, key=rank) if len(sources) <= _MOST_RANKED else sources
