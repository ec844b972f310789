"""From the headers and distinct cells of columns to ports: their names, shapes and domains."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Problem, quoted
from perceptron_spec.base.numbers import Number
from perceptron_spec.model.declarations import whole_buses
from perceptron_spec.model.legal_names import signal_name
from perceptron_spec.model.ports import BINARY, BIPOLAR, REAL, Domain, Port
from perceptron_spec.tables.buses import PREFIX_BITS, list_items
from perceptron_spec.tables.columns import normal_header, split_notation, split_width
from perceptron_spec.tables.options import TableOptions
from perceptron_spec.tables.values import BITS, WILD, is_wildcard, read_cell

MOST_LISTED_VALUES = 16
ELEMENT = re.compile(r"([^\[]+)((?:\[[0-9]{1,9}\])+)")
_PATTERN = re.compile(r"[01xX-]{2,}")
_PREFIXED = re.compile(r"0([bBoOxX])([0-9a-fA-FxX-]+)")


class Inferred(NamedTuple):
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    options: TableOptions
    """With these, `table_from_bytes` reads the file for those ports."""
    names_inputs: bool = True
    names_outputs: bool = True
    """Whether the file gives the names. If not, they are made up."""
    is_divided: bool = True
    """False where nothing says which columns are outputs, so that the last was taken."""


class InferredColumn(NamedTuple):
    header: str
    is_output: bool
    texts: frozenset[str] = frozenset()
    """Its distinct cells."""
    is_element: bool = False
    """Whether its `a[3]` is known to be an index, and so is no width."""
    repeats_input: bool = False
    """Whether it is an output with the header and the cells of an input."""


def ports_of(columns: list[InferredColumn], options: TableOptions, rows: int, has_header: bool) -> Inferred:
    # A table with a row for each combination of its inputs' cells shows their whole domains.
    is_complete = rows == math.prod(len(column.texts) for column in columns if not column.is_output)
    found: list[tuple[Port, list[InferredColumn]]] = []
    for name, shape, group in _grouped(columns):
        width = None if shape else _bus_width(group[0], has_header)
        if width:
            found.append((Port(split_width(name)[0], (), (width,), BINARY), group))
        elif not shape and (listed := _listed_shape(group[0])):
            items = frozenset(item for text in group[0].texts for item in list_items(text, listed))
            found.append((Port(name, (), listed, domain_of([group[0]._replace(texts=items)], is_complete)), group))
        else:
            found.append((Port(name, (), shape, domain_of(group, is_complete)), group))
    # A header that is a name already is never displaced by a name that is made up.
    reserved = {port.name for port, _ in found if signal_name(port.name) == port.name}
    inputs: dict[tuple[str, ...], Port] = {}
    ports: tuple[list[Port], list[Port]] = [], []
    headers: dict[str, Sequence[str]] = {}
    for port, group in sorted(found, key=lambda pair: pair[1][0].is_output):
        own_headers = tuple(column.header for column in group)
        if own_headers in inputs and all(column.repeats_input for column in group):
            ports[True].append(inputs.pop(own_headers))
            continue
        name = signal_name(port.name)
        while name in headers or (name != port.name and name in reserved):
            name += "_"
        headers[name] = list(own_headers)
        ports[group[0].is_output].append(Port.declared(name, port.shape, port.domain))
        if not group[0].is_output:
            inputs[own_headers] = ports[False][-1]
    return Inferred(tuple(ports[0]), tuple(ports[1]), options._replace(columns=headers))


def _grouped(columns: list[InferredColumn]) -> list[tuple[str, tuple[int, ...], list[InferredColumn]]]:
    """Each port's header, shape and columns. `a[0]`, `a[1]` and so on are gathered in row-major order."""
    split = [split_notation(normal_header(column.header)) for column in columns]
    groups: dict[int, tuple[str, tuple[int, ...], list[InferredColumn]]] = {}
    for side in (False, True):
        fields = [field for field, column in enumerate(columns) if column.is_output == side]
        elements = [field for field in fields if split[field][1] in (None, "num")]
        groups |= {field: (split[field][0], (), [columns[field]]) for field in fields}
        for bus, members in whole_buses([split[field][0] for field in elements]):
            own = [elements[member] for member in members]
            groups[min(own)] = bus.name, bus.shape, [groups.pop(field)[2][0] for field in own]
    # `c[4]` is a width only if no other header is an element of `c`.
    siblings = Counter(name.partition("[")[0] for name in {name for name, _ in split if ELEMENT.fullmatch(name)})
    for field, (name, shape, _) in groups.items():
        is_indexed = not shape and split[field][1] in (None, "num") and ELEMENT.fullmatch(name)
        if is_indexed and (siblings[name.partition("[")[0]] > 1 or name.count("[") > 1):
            groups[field] = name, (), [columns[field]._replace(is_element=True)]
    return [groups[field] for field in sorted(groups)]


def _bus_width(column: InferredColumn, has_header: bool) -> int | None:
    """The width of a column that holds a whole bus."""
    header, notation = split_notation(normal_header(column.header))
    if notation == "num" or not column.texts:
        return None
    width = None if column.is_element else split_width(header)[1]
    texts = [text for text in column.texts if not is_wildcard(text)]
    digits = [text.replace("_", "") for text in texts]
    head = "head the column" if has_header else "add a header, and call the column"
    if not notation and width is None and _reads_two_ways(texts):
        text = max(sorted(texts), key=len)
        problem = f"{quoted(text)} under {header} could be the bits of a bus, or a decimal"
        remedy = f"{head} {header}:bin for bits, {header}:dec for a bus in decimal, or {header}:num for one number"
        raise Problem("ambiguous-cell", problem, remedy)
    if not notation and width and width <= limits.INPUTS and ELEMENT.fullmatch(header) and set(texts) <= {"0", "1"}:
        problem = f"{header} holds only 0 and 1, so it could be a bus or one element of a bus"
        raise Problem("ambiguous-cell", problem, f"{head} {header}:dec for a bus, or {header}:num for one signal")
    prefixed = [match for text in digits if (match := _PREFIXED.fullmatch(text))]
    if width is None and (notation == "bin" or (not notation and _are_bit_strings(digits))):
        width = max((len(text.removeprefix("0b")) for text in digits), default=1)
    elif width is None and (notation or prefixed):
        written = [len(match[2]) * PREFIX_BITS[match[1].lower()] for match in prefixed]
        numbers = [int(read_cell(text)[0]) for text in texts]
        width = max(
            [1, *written, *(number.bit_length() if number >= 0 else (~number).bit_length() + 1 for number in numbers)]
        )
    if width is not None and width > limits.INPUTS:
        raise limits.too_large(f"the bus {quoted(column.header)}", limits.INPUTS, "elements")
    return width


def _listed_shape(column: InferredColumn) -> tuple[int, ...]:
    """Of a bus whose cells are lists, or lists of rows. The reader finds any cell that has another shape."""
    text = min((text for text in column.texts if text.startswith("[")), default="")
    rows, count = text.count("[") - 1, len(list_items(text, ()))
    if count > limits.INPUTS:
        raise limits.too_large(f"the bus {quoted(column.header)}", limits.INPUTS, "elements")
    return () if not count else (rows, count // rows) if rows and not count % rows else (count,)


def _reads_two_ways(texts: list[str]) -> bool:
    """Whether a column of no known width could be bits or numbers, as `0, 1, 10, 11` could, but not `01, 10`."""
    if len({len(text.replace("_", "")) for text in texts}) > 1:
        return all(map(BITS.fullmatch, texts))
    return all(re.fullmatch("-?1[01]*", text) for text in texts) and not set(texts) <= {"1", "-1"}


def _are_bit_strings(texts: list[str]) -> bool:
    """Whether the cells are bits, all as many. A column of only `-1` is a bipolar signal."""
    return len(set(map(len, texts))) == 1 and all(map(_PATTERN.fullmatch, texts)) and texts != ["-1"]


def domain_of(group: list[InferredColumn], is_complete: bool) -> Domain:
    values: set[Number] = set()
    is_output = group[0].is_output
    for text in (text for column in group for text in column.texts):
        number, kind = read_cell(text)
        if kind < WILD:
            values.add(number)
        if len(values) > MOST_LISTED_VALUES and (is_output or not is_complete or number.denominator != 1):
            return REAL
    if values <= {0, 1}:
        return BINARY
    if values <= {-1, 1}:
        return BIPOLAR
    if is_output:
        return REAL
    domain = Domain.of(values)
    is_range = isinstance(domain.numerators, range) and domain.scale == 1
    return domain if is_range or len(values) <= MOST_LISTED_VALUES else REAL
