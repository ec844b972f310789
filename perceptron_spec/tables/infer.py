"""Which columns of a table with no spec beside it are inputs and outputs, and what they hold."""

import io
import math
from collections.abc import Container, Iterable, Sequence
from fractions import Fraction
from functools import partial
from itertools import compress
from pathlib import PurePath

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Location, Problem, did_you_mean, listing, quoted
from perceptron_spec.base.file_kinds import is_npz
from perceptron_spec.base.numbers import format_number
from perceptron_spec.model.legal_names import signal_name
from perceptron_spec.model.ports import Port
from perceptron_spec.tables.arrays import array_names, read_rows_array
from perceptron_spec.tables.cells import CellGrid
from perceptron_spec.tables.column_ports import (
    ELEMENT,
    MOST_LISTED_VALUES,
    Inferred,
    InferredColumn,
    domain_of,
    ports_of,
)
from perceptron_spec.tables.columns import normal_header, split_notation, split_width
from perceptron_spec.tables.comment_header import header_on_its_own
from perceptron_spec.tables.errors import Errors
from perceptron_spec.tables.header import Opening, TableLine, open_table
from perceptron_spec.tables.layout import SPACES, split_line
from perceptron_spec.tables.npz import arrays_found
from perceptron_spec.tables.options import TableOptions
from perceptron_spec.tables.pla import Pla, default_names, parse_pla
from perceptron_spec.tables.read import peek_for_pla
from perceptron_spec.tables.scaling import distinct
from perceptron_spec.tables.text import file_blocks
from perceptron_spec.tables.values import NUMBER, is_value, read_cell


def infer_ports(
    data: bytes,
    path: str,
    outputs: Sequence[str] | None = None,
    encoding: str | None = None,
    ignore: Sequence[str] = (),
) -> Inferred:
    errors, options = Errors(Location(path)), TableOptions(ignore=ignore, encoding=encoding)
    if is_npz(path):
        return _from_npz(data, outputs or (), options, errors)
    ignored = set(map(normal_header, ignore))
    is_pla, blocks = peek_for_pla(file_blocks(io.BytesIO(data), path, encoding), path)
    if is_pla:
        return _from_pla(parse_pla(blocks, errors), outputs, options, errors)
    named = ignored | set(map(normal_header, outputs or ()))
    known = (lambda cell: normal_header(cell) in ignored) if any(ignored) else None
    opening = open_table(
        blocks, errors, partial(header_on_its_own, lambda cell: normal_header(cell) in named, errors), known
    )
    layout, line, cells = opening.layout(keep_empty="" in ignored), opening.first.number, opening.first.cells
    _require_columns(ignore, cells if opening.has_header else [], line, errors)
    layout = layout._replace(unread=tuple(field for field in layout.used if normal_header(cells[field]) in ignored))
    is_read = [field not in layout.unread for field in layout.used]
    headers = [cells[field] for field in compress(layout.used, is_read)]
    count = len(headers)
    before = sum(normal_header(cell) not in ignored for cell in opening.first.filled[: _divider(opening) or 0])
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
    if 0 < before < count and chosen < set(range(before, count)):
        header = next(headers[field] for field in range(before, count) if field not in chosen)
        message = f"the column {quoted(header)} stands after the divider, so it is no input"
        remedy = f"add it to --outputs, or {errors.how_to_ignore(header) if opening.has_header else 'remove it'}"
        raise errors.fatal(line, Problem("unknown-column", message, remedy))
    input_fields = {header: field for field, header in enumerate(headers) if field not in chosen}
    namesakes = {field: input_fields[headers[field]] for field in chosen if headers[field] in input_fields}
    grids = (grid._replace(cells=grid.cells.take((slice(None), is_read))) for grid in opening.grids(layout, errors))
    texts, rows, repeating = _survey(grids, count, namesakes)
    errors.raise_any()
    columns = [
        InferredColumn(header, field in chosen, texts[field], repeats_input=field in repeating)
        for field, header in enumerate(headers)
    ]
    try:
        for column in columns:
            _refuse_text(column, opening.has_header, errors)
        inferred = ports_of(columns, options, rows, opening.has_header)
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


def _refuse_text(column: InferredColumn, has_header: bool, errors: Errors) -> None:
    """A column of remarks or of class names. A stray word among values is left for the reader to find."""
    words = sorted(text for text in column.texts if not is_value(text))
    if not words or 2 * len(words) < len(column.texts) or any(read_cell(text)[1] == NUMBER for text in column.texts):
        return
    remedy = f"if it is no signal, {errors.how_to_ignore(column.header) if has_header else 'remove it'}"
    if not (words := list(filter(None, words))):
        raise Problem("empty-cell", f"the column {quoted(column.header)} has no values", remedy)
    if len(words) > 1:
        classes = [f"{value}: {quoted(word)}" for value, word in enumerate(words)]
        labels = f"{signal_name(column.header)}: {{{listing(classes)}}}"
        table = f"truth_table: {{file: {PurePath(errors.location.path).name}}}"
        remedy += f"; if it names classes, write a spec with `labels: {{{labels}}}` and `{table}`"
    raise Problem("bad-cell", f"the column {quoted(column.header)} holds text, such as {quoted(words[0])}", remedy)


def _survey(
    grids: Iterable[CellGrid], columns: int, namesakes: dict[int, int]
) -> tuple[list[frozenset[str]], int, Container[int]]:
    """The different texts in each column, the number of rows, and the columns that equal their `namesakes`."""
    texts: list[set[str]] = [set() for _ in range(columns)]
    # Short texts are gathered as the integer that their bytes make.
    short: list[set[int]] = [set() for _ in range(columns)]
    rows = 0
    for cells, lines in grids:
        rows += len(lines)
        namesakes = {
            field: other
            for field, other in namesakes.items()
            if cells.take((slice(None), field)).texts() == cells.take((slice(None), other)).texts()
        }
        is_short = cells.lengths.max(axis=0) <= 8
        keys = np.ascontiguousarray(cells.flat().letters(8).T).view("<u8").reshape(-1, columns).T.tolist()
        for field in range(columns):
            if is_short[field]:
                short[field].update(keys[field])
            else:
                texts[field].update(cells.take((slice(None), field)).texts())
    for found, keys in zip(texts, short, strict=True):
        found.update(key.to_bytes(8, "little").lstrip(b"\0").decode() for key in keys)
    return [frozenset(found) for found in texts], rows, namesakes


def _divider(opening: Opening) -> int | None:
    """How many columns stand before the divider, if there is just one."""
    row = opening.row
    in_row = _divider_in(row) if row and len(row.filled) == len(opening.first.filled) else None
    return _divider_in(opening.first) or in_row


def _divider_in(line: TableLine) -> int | None:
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
        base = match[1] if (match := ELEMENT.fullmatch(bare)) else split_width(bare)[0]
        spellings.append({normal_header(header), bare, base, signal_name(bare), signal_name(base)})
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
    columns = [InferredColumn(name, False, is_element=True) for name in input_names]
    input_fields = {name: field for field, name in enumerate(input_names)} if pla.type in ("fr", "fdr") else {}
    for field, name in enumerate(output_names):
        if field in chosen:
            repeats = name in input_fields and np.array_equal(pla.outputs[:, field], pla.inputs[:, input_fields[name]])
            columns.append(InferredColumn(name, True, is_element=True, repeats_input=repeats))
    ignored = [name for field, name in enumerate(output_names) if field not in chosen]
    inferred = ports_of(columns, options._replace(ignore=ignored), rows=0, has_header=True)
    return inferred._replace(names_inputs=bool(named[0]), names_outputs=bool(named[1]))


def _from_npz(data: bytes, outputs: Sequence[str], options: TableOptions, errors: Errors) -> Inferred:
    path = errors.location.path
    names = array_names(data, path)
    found = arrays_found(names)
    for name in (*outputs, *options.ignore):
        if name not in names:
            raise Problem("unknown-column", f"the table has no array {quoted(name)}", found)
    names = [name for name in names if name not in options.ignore]
    if set(names) <= set(outputs) or len(names) < 2:
        raise Problem("missing-column", "the table needs an array of inputs and an array of outputs", found)
    if set(outputs).isdisjoint(names):
        remedy = f"name them, as in --outputs {names[-1]}"
        raise Problem("ambiguous-outputs", f"nothing says which arrays are outputs ({found})", remedy)
    columns, shapes = [], []
    for name in names:
        array = read_rows_array(data, path, name)
        if math.prod(array.shape[1:]) > limits.INPUTS:
            raise limits.too_large(f"a row of {quoted(name)}", limits.INPUTS, "elements")
        values = distinct(array)
        # Past one value for each row, and more than are ever listed, the domain is real whatever the rest are.
        cells = values[: max(len(array), MOST_LISTED_VALUES) + 1].tolist()
        if array.dtype.kind == "f":
            cells = [format_number(Fraction(float(cell))) for cell in cells if math.isfinite(cell)]
        elif array.dtype.kind == "S":
            cells = [cell.decode(errors="replace") for cell in cells]
        columns.append(InferredColumn(name, name in outputs, frozenset(map(str, cells))))
        shapes.append(array.shape)
        _refuse_text(columns[-1], True, errors)
    sizes = (
        len(each.texts) ** math.prod(shape[1:])
        for each, shape in zip(columns, shapes, strict=True)
        if not each.is_output
    )
    is_complete = math.prod(sizes) == shapes[0][0]
    ports: tuple[list[Port], list[Port]] = [], []
    headers: dict[str, Sequence[str]] = {}
    for column, shape in zip(columns, shapes, strict=True):
        name = signal_name(column.header)
        while name in headers or (name != column.header and name in names):
            name += "_"
        headers[name] = [column.header]
        ports[column.is_output].append(Port.declared(name, shape[1:], domain_of([column], is_complete)))
    return Inferred(tuple(ports[0]), tuple(ports[1]), options._replace(columns=headers))
