"""Finding rows that match the same input and disagree about an output."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

from perceptron_spec.base.deadline import check_deadline
from perceptron_spec.base.diagnostics import Problem
from perceptron_spec.base.file_kinds import is_npz
from perceptron_spec.base.numbers import format_number
from perceptron_spec.model.exact import Array
from perceptron_spec.model.ports import Port, element_domains, element_names, row_text
from perceptron_spec.model.table import GIVEN, Table
from perceptron_spec.tables.errors import Errors

_FEW_ROWS = 4096
_FEW_CUBES = 100
_CACHED_BITS = 2**29
_MIXER = 0x5851F42D4C957F2D

Pair = tuple[int, int]


def check_overlap(table: Table, inputs: Sequence[Port], outputs: Sequence[Port], errors: Errors) -> None:
    reported = set()
    for pair in chain(_repeated_rows(table), _overlapping_cubes(table)):
        earlier, later = sorted(pair)
        if later not in reported:
            reported.add(later)
            errors.add(table.lines[later], _conflict(table, earlier, later, inputs, outputs))
    errors.raise_any()


def _conflict(table: Table, earlier: int, later: int, inputs: Sequence[Port], outputs: Sequence[Port]) -> Problem:
    shared = table.inputs.row(later)
    if table.wild is not None:
        other, domains = table.inputs.row(earlier), element_domains(inputs)
        for element in np.flatnonzero(table.wild[later]).tolist():
            any_value = next((end for end in domains[element].interval if end is not None), 0)
            shared[element] = any_value if table.wild[earlier, element] else other[element]
    both = [earlier, later]
    differs = (table.says[both] == GIVEN).all(axis=0) & np.not_equal(*table.outputs.numerators[both])
    element = int(differs.argmax())
    there, here = (format_number(table.outputs.row(row)[element]) for row in both)
    rows = "rows" if is_npz(table.location.path) else "the rows on lines"
    problem = (
        f"{rows} {table.lines[earlier]} and {table.lines[later]} disagree: "
        f"at {row_text(inputs, shared)}, "
        f"{element_names(outputs)[element]} is {there} in the first and {here} in the second"
    )
    remedy = "correct or remove one of them"
    if table.wild is not None and table.wild[both].any() and {there, here} == {"0", "1"} and not table.free_wins:
        remedy += "; if the rows are product terms to be ORed, as from a minimiser, save them as an Espresso .pla file"
    return Problem("conflicting-rows", problem, remedy)


def _hashes(rows: Array) -> Array:
    """A number for each row, equal for equal rows."""
    if rows.dtype == object:
        return np.fromiter(map(hash, zip(*rows.T.tolist(), strict=True)), np.int64, len(rows))
    hashes: Array = np.einsum("rc,c->r", rows, np.cumprod(np.full(rows.shape[1], _MIXER, np.int64)))
    return hashes


def _repeated_rows(table: Table) -> Iterator[Pair]:
    """Disagreements among the rows that have no wildcard."""
    if table.wild is None:
        rows, values = np.arange(table.row_count), table.inputs.numerators
    else:
        rows = np.flatnonzero(~table.wild.any(axis=1))
        values = table.inputs.numerators[rows]
    hashes = _hashes(values)
    ordered = np.sort(hashes)
    is_repeat = ordered[1:] == ordered[:-1]
    if not is_repeat.any():
        return
    group = np.empty(len(rows), np.intp)
    group[np.argsort(hashes)] = np.concatenate([[0], np.cumsum(~is_repeat)])
    suspects = np.zeros(len(rows), bool)
    for element in np.flatnonzero(table.has_column):
        check_deadline()
        giving = np.flatnonzero(table.says[rows, element] == GIVEN)
        cells, groups = table.outputs.numerators[rows[giving], element], group[giving]
        some_cell = np.zeros(len(rows), cells.dtype)
        some_cell[groups] = cells
        suspects[groups[cells != some_cell[groups]]] = True
    # Different rows may share a hash, so the suspects are compared exactly.
    firsts: dict[tuple[tuple[int, ...], int], int] = {}
    for row in rows[suspects[group]]:
        check_deadline()
        key = tuple(table.inputs.numerators[row].tolist())
        for element in np.flatnonzero(table.says[row] == GIVEN):
            first = firsts.setdefault((key, int(element)), int(row))
            if table.outputs.numerators[first, element] != table.outputs.numerators[row, element]:
                yield first, int(row)


def _overlapping_cubes(table: Table) -> Iterator[Pair]:
    """Disagreements of a row that has a wildcard. Large sets are first halved by an input that parts them."""
    if table.wild is None:
        return
    pending = [(table, np.arange(table.row_count))]
    while pending:
        check_deadline()
        part, rows = pending.pop()
        if part.wild is None:
            continue
        if (part.wild == part.wild[0]).all():
            # Cubes that leave the same inputs open overlap only where they are equal.
            pairs = _repeated_rows(part._replace(wild=None))
            yield from ((int(rows[one]), int(rows[other])) for one, other in pairs)
            continue
        halves = _halves(part.inputs.numerators, part.wild)
        if halves:
            pending += [(part.take(half), rows[half]) for half in halves]
        else:
            yield from ((int(rows[one]), int(rows[other])) for one, other in _compare_cubes(part, part.wild))


def _halves(values: Array, wild: Array) -> list[Array]:
    """Two sets of rows such that rows which overlap share a set, if that saves work."""
    if len(values) <= _FEW_ROWS or np.count_nonzero(wild.any(axis=1)) <= _FEW_CUBES:
        return []
    sample = np.linspace(0, len(values) - 1, 500).astype(np.intp)
    cells, fixed = values[sample], ~wild[sample]
    middles = np.sort(cells, axis=0)[len(sample) // 2]
    low = np.where(((cells > middles) & fixed).any(axis=0), middles, middles - 1)
    below, above = ((cells <= low) | ~fixed).mean(axis=0), ((cells > low) | ~fixed).mean(axis=0)
    element = int((below**2 + above**2).argmin())
    is_low = values[:, element] <= low[element]
    halves = [np.flatnonzero(is_low | wild[:, element]), np.flatnonzero(~is_low | wild[:, element])]
    smaller = sum(len(half) ** 2 for half in halves) < 0.9 * len(values) ** 2
    return halves if smaller and sum(map(len, halves)) < 1.25 * len(values) else []


def _compare_cubes(table: Table, wild: Array) -> Iterator[Pair]:
    """Sets of rows are the bits of an integer, so one AND compares a cell with every other row."""
    values, outputs, gives = table.inputs.numerators, table.outputs.numerators, table.says == GIVEN

    def as_set(rows: Array) -> int:
        return int.from_bytes(np.packbits(rows, bitorder="little").tobytes(), "little")

    remembered = lru_cache(_CACHED_BITS // table.row_count)

    @remembered
    def matching(element: int, value: int) -> int:
        return as_set((values[:, element] == value) | wild[:, element])

    @remembered
    def contradicting(element: int, value: int) -> int:
        return as_set((outputs[:, element] != value) & gives[:, element])

    for row in np.flatnonzero(wild.any(axis=1)).tolist():
        check_deadline()
        others = 0
        for element, (value, is_given) in enumerate(zip(outputs[row].tolist(), gives[row].tolist(), strict=True)):
            if is_given:
                others |= contradicting(element, value)
        for element, (value, is_wild) in enumerate(zip(values[row].tolist(), wild[row].tolist(), strict=True)):
            if not others:
                break
            if not is_wild:
                others &= matching(element, value)
        if others:
            yield row, (others & -others).bit_length() - 1
