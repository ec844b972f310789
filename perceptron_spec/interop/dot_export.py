"""A network as a Graphviz graph, with every unit and weight, for one too large to plot."""

from collections.abc import Iterator

from perceptron_spec.base.numbers import Number, short_number
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import element_names
from perceptron_spec.model.units import ONE

_LONGEST_NUMBER = 12
_LONGEST_NAME = 200


def dot_graph(network: Network, name: str) -> str:
    # GitHub's runner obeys `##[` anywhere in a log. DOT joins the two strings again.
    return "".join(f"{line}\n" for line in _lines(network, name)).replace("##[", '##" + "[')


def _lines(network: Network, name: str) -> Iterator[str]:
    yield f"digraph {_quoted(name)} {{"
    yield "  rankdir=LR;"
    yield "  { rank=source; node [shape=box];"
    constants = sorted({signal for signal in network.output_signals if signal <= ONE})
    for signal in (*constants, *network.input_signals):
        yield f"    s{signal} [label={_quoted(network.name(signal))}];"
    yield "  }"
    for signal in network.unit_signals:
        unit = network.unit(signal)
        bias = f"threshold {_number(-unit.bias)}" if network.has_threshold(signal) else f"bias {_number(unit.bias)}"
        yield f"  s{signal} [label={_quoted(network.name(signal), f'{unit.activation}, {bias}')}];"
        for source, weight in zip(unit.sources, unit.weights, strict=True):
            yield f'  s{source} -> s{signal} [label="{_number(weight)}"{", style=dashed" if weight < 0 else ""}];'
    yield "  { rank=sink; node [shape=box, style=bold];"
    for index, output in enumerate(element_names(network.output_layout)):
        yield f"    o{index} [label={_quoted(output)}];"
    yield "  }"
    yield from (f"  s{signal} -> o{index};" for index, signal in enumerate(network.output_signals))
    yield "}"


def _quoted(*lines: str) -> str:
    printable = ("".join(filter(str.isprintable, line[:_LONGEST_NAME])) for line in lines)
    return '"' + "\\n".join(line.replace("\\", "\\\\").replace('"', '\\"') for line in printable) + '"'


def _number(value: Number) -> str:
    return short_number(value, _LONGEST_NUMBER, digits=4, cuts_integers=True)
