"""Ports from the flat lists of names that other formats keep, and back to the text that declares them."""

import math
import re
from collections.abc import Iterator, Sequence

from perceptron_spec.base.numbers import format_number
from perceptron_spec.model.ports import BINARY, BIPOLAR, REAL, Domain, Port

_ELEMENT = re.compile(r"(.+?)((?:\[(?:0|[1-9][0-9]{0,8})\]){1,8})")
_DOMAIN_NAMES = {BINARY: "binary", BIPOLAR: "bipolar", REAL: "real"}


def whole_buses(names: Sequence[str]) -> Iterator[tuple[Port, list[int]]]:
    """Each bus that has all its elements, counted from 0, once among the names; and where they stand, row-major."""
    groups: dict[tuple[str, int], list[tuple[tuple[int, ...], int]]] = {}
    for position, name in enumerate(names):
        if match := _ELEMENT.fullmatch(name):
            indices = tuple(map(int, match[2][1:-1].split("][")))
            groups.setdefault((match[1], len(indices)), []).append((indices, position))
    for (base, _), members in groups.items():
        elements, positions = zip(*sorted(members), strict=True)
        shape = tuple(1 + max(axis) for axis in zip(*elements, strict=True))
        if math.prod(shape) == len(elements) == len(set(elements)):
            yield Port.declared(base, shape), list(positions)


def grouped(names: Sequence[str], keep_order: bool) -> list[Port]:
    """The names as ports. With `keep_order`, a bus is formed only where its elements stand in order."""
    bus_of: dict[str, Port] = {}
    for bus, positions in whole_buses(names):
        if not keep_order or positions == list(range(positions[0], positions[0] + bus.width)):
            bus_of.update(dict.fromkeys(bus.elements, bus))
    ports = (bus_of.get(name) or Port.declared(name) for name in names)
    return list({port.elements[0]: port for port in ports}.values())


def declaration(name: str, shape: Sequence[int]) -> str:
    return name + "".join(f"[{size}]" for size in shape)


def domain_text(domain: Domain) -> str:
    """As a spec writes it."""
    if domain in _DOMAIN_NAMES:
        return _DOMAIN_NAMES[domain]
    if domain.is_real:
        return f"real({', '.join(format_number(end or 0) for end in domain.bounds)})"
    members = domain.members
    if not isinstance(members, range) or domain.scale != 1 or domain.size <= 3:
        return f"[{', '.join(format_number(domain.value(position)) for position in range(domain.size))}]"
    return f"range({members[0]}, {members[-1] + 1}" + (")" if members.step == 1 else f", {members.step})")
