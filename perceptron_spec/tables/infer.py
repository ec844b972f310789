"""Working out the inputs and outputs of a table that has no spec beside it."""

import io
import re
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from perceptron_spec import limits
from perceptron_spec.diagnostics import Location, Problem, did_you_mean, quoted
from perceptron_spec.model.ports import BINARY, BIPOLAR, REAL, Domain, Port
from perceptron_spec.numbers import Number, normal_name
from perceptron_spec.tables.buses import PREFIX_BITS
from perceptron_spec.tables.cells import Grid
from perceptron_spec.tables.columns import normal_header, split_notation, split_width
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.header import Opening, open_table
from perceptron_spec.tables.layout import SPACES, split_line
from perceptron_spec.tables.options import TableOptions
from perceptron_spec.tables.pla import Pla, default_names, parse_pla
from perceptron_spec.tables.read import peek_for_pla
from perceptron_spec.tables.text import file_blocks
from perceptron_spec.tables.values import WILD, is_wildcard, read_cell

_MOST_LISTED_VALUES = 16
_ELEMENT = re.compile(r"(.+)\[([0-9]{1,9})\]")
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


class _Column(NamedTuple):
    header: str
    is_output: bool
    texts: frozenset[str]
    """Its distinct cells."""
    is_element: bool = False
    """Whether its `a[3]` is one of several such, and so is no width."""


def infer_ports(
    data: bytes,
    path: str,
    outputs: Sequence[str] | None = None,
    encoding: str | None = None,
    ignore: Sequence[str] = (),
) -> Inferred:
    errors, options = Errors(Location(path)), TableOptions(ignore=ignore, encoding=encoding)
    ignored = set(map(normal_header, ignore))
    is_pla, blocks = peek_for_pla(file_blocks(io.BytesIO(data), path, encoding), path)
    if is_pla:
        return _from_pla(parse_pla(blocks, errors), outputs, options, errors)
    opening = open_table(blocks, errors, (lambda cell: normal_header(cell) in ignored) if any(ignored) else None)
    layout, line, cells = opening.layout(keep_empty="" in ignored), opening.first.number, opening.first.cells
    _require_columns(ignore, cells if opening.has_header else [], line, errors)
    layout = layout._replace(unread=tuple(field for field in layout.used if normal_header(cells[field]) in ignored))
    is_read = [field not in layout.unread for field in layout.used]
    headers = [cells[field] for field in compress(layout.used, is_read)]
    count = len(headers)
    before = sum(normal_header(cell) not in ignored for cell in opening.first.filled[: divider(opening) or 0])
    first_output = before if 0 < before < count else max(count - 1, 0)
    if not opening.has_header:
        output_names = default_names(True, count - first_output) if count - first_output > 1 else ["y"]
        headers = default_names(False, first_output) + output_names
    chosen = _chosen(headers, outputs, line, errors) if outputs else set(range(first_output, count))
    if len(chosen) == count:
        problem = Problem("missing-column", "the table has no column left for an input", "give it inputs and outputs")
        raise errors.fatal(line, problem)
    if not opening.has_header and min(chosen) != count - len(chosen):
        problem = Problem("missing-column", "with no header, the outputs must be the last columns", "add a header")
        raise errors.fatal(line, problem)
    texts = list(compress(_distinct_cells(opening.grids(layout, errors), len(is_read)), is_read))
    errors.raise_any()
    columns = [_Column(header, field in chosen, texts[field]) for field, header in enumerate(headers)]
    try:
        inferred = _ports(columns, options, may_hold_buses=True)
    except Problem as problem:
        raise errors.fatal(line, problem) from None
    is_divided = bool(outputs) or 0 < before < count
    return inferred._replace(names_inputs=opening.has_header, names_outputs=opening.has_header, is_divided=is_divided)


def _require_columns(ignore: Sequence[str], headers: Sequence[str], line: int, errors: Errors) -> None:
    """A misspelt header would leave its column to be taken for a signal."""
    for name in ignore:
        if name and normal_header(name) not in map(normal_header, headers):
            problem = f"the table has no column {quoted(name)} to pass over"
            remedy = did_you_mean(name, filter(None, headers)) if headers else "add a header"
            raise errors.fatal(line, Problem("unknown-column", problem, remedy))


def _distinct_cells(grids: Iterable[Grid], columns: int) -> list[frozenset[str]]:
    """The different texts in each column. Short ones are gathered as the integer that their bytes make."""
    texts: list[set[str]] = [set() for _ in range(columns)]
    short: list[set[int]] = [set() for _ in range(columns)]
    for cells, _ in grids:
        is_short = cells.lengths.max(axis=0) <= 8
        keys = np.ascontiguousarray(cells.flat().letters(8).T).view("<u8").reshape(-1, columns).T.tolist()
        for field in range(columns):
            if is_short[field]:
                short[field].update(keys[field])
            else:
                texts[field].update(cells.take((slice(None), field)).texts())
    for found, keys in zip(texts, short, strict=True):
        found.update(key.to_bytes(8, "little").lstrip(b"\0").decode() for key in keys)
    return [frozenset(found) for found in texts]


def divider(opening: Opening) -> int | None:
    """How many columns stand before the divider, if there is just one."""
    line = opening.first
    if line.separator in (SPACES, "|"):
        for bar in ("||", "|"):
            sizes = [len(cells) for part in line.text.split(bar) if (cells := split_line(part, SPACES))]
            if len(sizes) == 2 and sum(sizes) == len(line.filled):
                return sizes[0]
    starts = [field for field in range(1, len(line.cells)) if line.cells[field] and not line.cells[field - 1]]
    before = [count for field in starts if (count := sum(map(bool, line.cells[:field])))]
    return before[0] if len(before) == 1 else None


def _chosen(headers: Sequence[str], names: Sequence[str], line: int, errors: Errors) -> set[int]:
    """The columns that `names` pick, each by its header or by the name of its bus."""
    spellings = []
    for header in headers:
        bare = split_notation(normal_header(header))[0]
        spellings.append({normal_header(header), bare, split_width(bare)[0], _legal(bare)})
    chosen: set[int] = set()
    for name in map(normal_header, names):
        exact = [field for field, ways in enumerate(spellings) if name in ways]
        found = exact or [field for field, ways in enumerate(spellings) if name.casefold() in map(str.casefold, ways)]
        if not found:
            problem = f"the table has no column {quoted(name)} to take as an output"
            errors.add(line, Problem("unknown-column", problem, did_you_mean(name, headers)))
        chosen.update(found)
    errors.raise_any()
    return chosen


def _from_pla(pla: Pla, outputs: Sequence[str] | None, options: TableOptions, errors: Errors) -> Inferred:
    named = pla.names(False, errors), pla.names(True, errors)
    input_names = named[0].words if named[0] else default_names(False, pla.inputs.shape[1])
    output_names = named[1].words if named[1] else default_names(True, pla.outputs.shape[1])
    line = pla.directives[".o"].line
    if options.ignore:
        raise Problem("bad-option", "a PLA has no columns to pass over", "choose among its outputs with --outputs")
    if not input_names or not output_names:
        raise errors.fatal(line, Problem("bad-pla", "this PLA has no inputs or no outputs", "give it both"))
    chosen = _chosen(output_names, outputs, line, errors) if outputs else range(len(output_names))
    columns = [_Column(name, False, frozenset()) for name in input_names]
    columns += [_Column(name, True, frozenset()) for field, name in enumerate(output_names) if field in chosen]
    ignored = [name for field, name in enumerate(output_names) if field not in chosen]
    inferred = _ports(columns, options._replace(ignore=ignored), may_hold_buses=False)
    return inferred._replace(names_inputs=bool(named[0]), names_outputs=bool(named[1]))


def _ports(columns: list[_Column], options: TableOptions, may_hold_buses: bool) -> Inferred:
    ports: tuple[list[Port], list[Port]] = [], []
    headers: dict[str, Sequence[str]] = {}
    for base, group in _grouped(columns):
        first = group[0]
        width = _bus_width(first) if may_hold_buses and base is None else None
        domain = BINARY if width else _domain(group)
        if base is None:
            base = split_notation(normal_header(first.header))[0]
            base = split_width(base)[0] if width else base
        else:
            width = len(group)
        name = _legal(base)
        while name in headers:
            name += "_"
        ports[first.is_output].append(Port.declared(name, (width,) if width else (), domain))
        headers[name] = [column.header for column in group]
    return Inferred(tuple(ports[0]), tuple(ports[1]), options._replace(columns=headers))


def _grouped(columns: list[_Column]) -> list[tuple[str | None, list[_Column]]]:
    """Columns headed `a[0]`, `a[1]` and so on, gathered in index order under their bus's name; the others alone."""
    indices: dict[tuple[str, bool], list[tuple[int, int]]] = {}
    for field, column in enumerate(columns):
        if match := _ELEMENT.fullmatch(normal_header(column.header)):
            indices.setdefault((match[1], column.is_output), []).append((int(match[2]), field))
    groups: dict[int, tuple[str | None, list[_Column]]] = {field: (None, [each]) for field, each in enumerate(columns)}
    for (name, is_output), members in indices.items():
        ordered = sorted(members)
        if all(index == position for position, (index, _) in enumerate(ordered)):
            groups[members[0][1]] = name, [groups.pop(field)[1][0] for _, field in ordered]
        elif len(members) > 1 or (name, not is_output) in indices:
            groups |= {field: (None, [columns[field]._replace(is_element=True)]) for _, field in members}
    return [groups[field] for field in sorted(groups)]


def _bus_width(column: _Column) -> int | None:
    """The width of a column that holds a whole bus."""
    header, notation = split_notation(normal_header(column.header))
    width = None if column.is_element else split_width(header)[1]
    texts = [text for text in column.texts if not is_wildcard(text)]
    lengths = {len(text) for text in texts}
    prefixed = [match for text in texts if (match := _PREFIXED.fullmatch(text))]
    if width is None and (notation == "bin" or (not notation and len(lengths) == 1 and _are_bit_strings(texts))):
        width = max((len(text.removeprefix("0b")) for text in texts), default=1)
    elif width is None and (notation or prefixed):
        written = [len(match[2]) * PREFIX_BITS[match[1].lower()] for match in prefixed]
        numbers = [int(read_cell(text)[0]) for text in texts]
        width = max(
            [1, *written, *(number.bit_length() if number >= 0 else (~number).bit_length() + 1 for number in numbers)]
        )
    if width is not None and width > limits.INPUTS:
        raise limits.too_large(f"the bus {quoted(column.header)}", limits.INPUTS, "elements")
    return width


def _are_bit_strings(texts: list[str]) -> bool:
    """Whether cells of one length are bits. A column of only `-1` is a bipolar signal."""
    return all(map(_PATTERN.fullmatch, texts)) and texts != ["-1"]


def _domain(group: list[_Column]) -> Domain:
    values: set[Number] = set()
    for text in (text for column in group for text in column.texts):
        number, kind = read_cell(text)
        if kind < WILD:
            values.add(number)
        if len(values) > _MOST_LISTED_VALUES:
            return REAL
    if values <= {0, 1}:
        return BINARY
    if values <= {-1, 1}:
        return BIPOLAR
    return REAL if group[0].is_output else Domain.of(values)


def _legal(header: str) -> str:
    name = normal_name(header) or "".join(letter if f"_{letter}".isidentifier() else "_" for letter in header).strip(
        "_"
    )
    return normal_name(name) or normal_name(f"_{name}") or "_"
