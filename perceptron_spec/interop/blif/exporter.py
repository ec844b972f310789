"""A network as a BLIF circuit."""

import re
from collections.abc import Callable, Iterator, Sequence

from perceptron_spec.circuit.graph import TRUE
from perceptron_spec.interop.blif.netlist import netlist
from perceptron_spec.interop.blif.reader import Cover
from perceptron_spec.interop.blif.wide_covers import split
from perceptron_spec.interop.wire_coding import Circuit, WiredPort, wired
from perceptron_spec.model.legal_names import Namer, ascii_name
from perceptron_spec.model.network import Network

_NAMES_PER_LINE = 12
_WORD = re.compile(r"[^.\[\]]+")
_NEGATED = {"0": "1", "1": "0", "-": "-"}


def blif_circuit(network: Network, name: str) -> str:
    return "".join(f"{line}\n" for line in _lines(wired(network), ascii_name(name)))


def _speller(circuit: Circuit) -> Callable[[str], str]:
    """Writes a name in ASCII, word by word, since dots and brackets may stand in it. Ports' words stay distinct."""
    ports = (*circuit.inputs, *circuit.outputs)
    words = list({word for port in ports for word in _WORD.findall(port.port.name)})
    spelt = dict(zip(words, Namer(_ascii_word).names(words), strict=True))

    def spell(name: str) -> str:
        return name if name.isascii() else _WORD.sub(lambda word: spelt.get(word[0]) or _ascii_word(word[0]), name)

    return spell


def _ascii_word(word: str) -> str:
    return word if word.isascii() else ascii_name(word)


def _wire_names(ports: Sequence[WiredPort]) -> list[str]:
    """A value on several wires gets one more index, 0 being its lowest bit."""
    return [
        element if port.coding.width == 1 else f"{element}[{bit}]"
        for port in ports
        for element in port.port.elements
        for bit in range(port.coding.width)
    ]


def _lines(circuit: Circuit, name: str) -> Iterator[str]:
    negated_inputs, covers, literals = netlist(circuit)
    spell = _speller(circuit)
    namer = Namer(spell)
    inputs, outputs = namer.names(_wire_names(circuit.inputs)), Namer(spell).names(_wire_names(circuit.outputs))
    # Each node's net, and whether that net carries its negation.
    nets: dict[int, tuple[str, int]] = dict(enumerate(zip(inputs, negated_inputs, strict=True), 1))
    for index, literal in enumerate(literals):
        if nets.get(literal >> 1) != (outputs[index], literal & 1):  # An output may be an input, under that name.
            outputs[index] = namer.name(outputs[index])
            nets.setdefault(literal >> 1, (outputs[index], literal & 1))

    yield f"# {name}, exported by pspec."
    for port in (*circuit.inputs, *circuit.outputs):
        if str(port.coding):
            yield f"# {spell(port.port.name)}: {port.coding}"
    yield f".model {name}"
    yield _declared(".inputs", inputs)
    yield _declared(".outputs", outputs)
    for cover in covers:
        if cover.node not in nets:
            nets[cover.node] = namer.name(cover.name), 0
        sources, (net, is_negated) = [nets[source] for source in cover.sources], nets[cover.node]
        flips, cubes = [flip for _, flip in sources], list(cover.cubes)
        if any(flips):
            pairs = (zip(cube, flips, strict=True) for cube in cubes)
            cubes = ["".join(_NEGATED[cell] if flip else cell for cell, flip in cells) for cells in pairs]
        for piece in split(Cover(net, [source for source, _ in sources], 0, cubes, str(1 - is_negated))):
            yield " ".join([".names", *piece.sources, piece.net])
            for cube in piece.cubes:
                yield f"{cube} {piece.value}".lstrip()
    for output, literal in zip(outputs, literals, strict=True):
        net, is_negated = nets[literal >> 1]
        if literal <= TRUE:
            yield f".names {output}" + ("\n1" if literal else "")
        elif net != output:
            yield f".names {net} {output}\n{~literal & 1 ^ is_negated} 1"
    if set(outputs) <= set(inputs):
        yield f".names {namer.name('unused')}"  # ABC takes a model with no .names for a black box.
    yield ".end"


def _declared(keyword: str, names: Sequence[str]) -> str:
    rows = (" ".join(names[start : start + _NAMES_PER_LINE]) for start in range(0, len(names), _NAMES_PER_LINE))
    return f"{keyword} " + " \\\n  ".join(rows)
