"""A BLIF circuit as a spec of step units."""

from typing import Any

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Diagnostic, Location, did_you_mean, error, quoted
from perceptron_spec.base.numbers import Number
from perceptron_spec.interop.blif.reader import Cover, Model, read_blif
from perceptron_spec.interop.blif.wide_covers import joined, without_repeats
from perceptron_spec.interop.imported import Imported, heading
from perceptron_spec.loader.unit_entries import unit_entry
from perceptron_spec.model.declarations import declaration, grouped
from perceptron_spec.model.legal_names import Namer, legal_name
from perceptron_spec.model.linear_form import LinearForm
from perceptron_spec.model.ports import Port, element_names
from perceptron_spec.separability.covers import parse_cube, product_gate, simplified


def import_blif(data: bytes, path: str, keep_order: bool) -> Imported:
    model, warnings = read_blif(data, path)
    for kind, declared in (("inputs", model.inputs), ("outputs", model.outputs)):
        if not declared:
            raise error(
                f"no-{kind}", f"this circuit has no {kind}", f"list them under .{kind}", Location(path, model.line)
            )
    covers = joined(_needed_covers(model, path), model.outputs)
    namer = Namer(legal_name)
    inputs = grouped(list(model.inputs), keep_order)
    outputs = grouped(list(model.outputs), keep_order)
    names, declarations, listed = _name_ports(inputs, outputs, namer)
    inner = [cover.net for cover in covers if cover.net not in names]
    names.update(zip(inner, namer.names(inner), strict=True))

    buses = {names[port.elements[0]].removesuffix("[0]"): port.width for port in inputs if len(port.shape) == 1}
    units = _Units(namer, buses)
    for cover in map(without_repeats, covers):
        units.add(names[cover.net], [names[source] for source in cover.sources], cover)
    lines = units.lines | {".inputs": min(model.inputs.values()), ".outputs": min(model.outputs.values())}
    for kind, ports, declared in (("inputs", inputs, model.inputs), ("outputs", outputs, model.outputs)):
        if element_names(ports) != list(declared):
            problem = f"as buses, the {kind} stand in another order than in this file"
            remedy = "to match them by position, use `pspec import --keep-order`"
            warnings.append(Diagnostic("ports-reordered", problem, remedy, Location(path, lines[f".{kind}"]), "note"))
    spec = heading(path) | {
        "inputs": ", ".join(declarations),
        "units": units.entries,
        "outputs": ", ".join(listed),
    }
    return Imported(path, spec, lines, warnings)


def _needed_covers(model: Model, path: str) -> list[Cover]:
    """The covers that some output reads, in the file's order."""
    drivers: dict[str, Cover] = {}
    for cover in model.covers:
        if cover.net in drivers or cover.net in model.inputs:
            earlier = model.inputs.get(cover.net) or drivers[cover.net].line
            problem = f"{quoted(cover.net)} is driven twice, on lines {earlier} and {cover.line}"
            raise error("duplicate-name", problem, "remove or rename one", Location(path, cover.line))
        drivers[cover.net] = cover
    seen, waiting = set(model.inputs), list(reversed(model.outputs.items()))
    while waiting:
        net, line = waiting.pop()
        if net not in seen:
            if net not in drivers:
                remedy = did_you_mean(net, [*model.inputs, *drivers], "list it under .inputs, or give it a .names")
                raise error("unknown-name", f"nothing drives {quoted(net)}", remedy, Location(path, line))
            seen.add(net)
            cover = drivers[net]
            waiting += [(source, cover.line) for source in cover.sources if source not in seen]
    return [cover for cover in model.covers if cover.net in seen]


def _name_ports(inputs: list[Port], outputs: list[Port], namer: Namer) -> tuple[dict[str, str], list[str], list[str]]:
    """Each port net's name in the spec, and what stands under `inputs` and under `outputs`."""
    is_input, whole = set(element_names(inputs)), set(inputs)
    pieces: list[Port] = []
    for port in outputs:
        # An output may be an input, which keeps the name that it has.
        stays_whole = port in whole or is_input.isdisjoint(port.elements)
        pieces += [port] if stays_whole else map(Port.declared, port.elements)
    own = [*inputs, *(port for port in pieces if port.elements[0] not in is_input)]
    name_of = dict(zip(own, namer.names([port.name for port in own]), strict=True))
    names = {net: name + net.removeprefix(port.name) for port, name in name_of.items() for net in port.elements}
    declarations = [declaration(name_of[port], port.shape) for port in inputs]
    return names, declarations, [name_of.get(port) or names[port.name] for port in pieces]


class _Units:
    """One unit for a cover that needs no more; else one for each cube, shared between covers, and their OR."""

    def __init__(self, namer: Namer, buses: dict[str, int]) -> None:
        self.entries: dict[str, dict[str, Any]] = {}
        self.lines: dict[str, int] = {}
        self._namer, self._buses = namer, buses
        self._simplified: dict[tuple[str, ...], LinearForm | list[LinearForm]] = {}
        self._products: dict[frozenset[tuple[str, Number]], str] = {}

    def add(self, name: str, sources: list[str], cover: Cover) -> None:
        rows = tuple(cover.cubes)
        found = self._simplified.get(rows)
        if found is None:
            check_deadline()
            cubes = simplified(list(map(parse_cube, rows)), len(sources))
            found = self._simplified[rows] = cubes if isinstance(cubes, LinearForm) else list(map(product_gate, cubes))
        if not isinstance(found, LinearForm):
            terms = dict(self._term(name, product, sources, cover.line) for product in found)
            sources = list(terms)
            found = LinearForm(dict(enumerate(terms.values())), list(terms.values()).count(-1))
        self._write(name, found if cover.value == "1" else 1 - found, sources, cover.line)

    def _term(self, owner: str, product: LinearForm, sources: list[str], line: int) -> tuple[str, Number]:
        """The signal that computes a cube, and the weight 1; or the one that computes its negation, and -1."""
        literals = [(sources[index], weight) for index, weight in product.weights.items()]
        if len(literals) == 1:
            return literals[0]
        key = frozenset(literals)
        if key not in self._products:
            self._products[key] = self._namer.name(f"{owner}_and")
            self._write(self._products[key], product, sources, line)
        return self._products[key], 1

    def _write(self, name: str, gate: LinearForm, sources: list[str], line: int) -> None:
        weights = {sources[index]: weight for index, weight in gate.weights.items()}
        self.entries[name] = unit_entry(weights, gate.bias, buses=self._buses)
        self.lines[name] = line
