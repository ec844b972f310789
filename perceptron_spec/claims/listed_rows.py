"""Checking the rows that a table lists, one by one. This needs no search, so any domain will do."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perceptron_spec.base.numbers import Number
from perceptron_spec.base.progress import report_progress
from perceptron_spec.claims.evaluation import ClaimEvaluator
from perceptron_spec.engines.accelerators.packed import PackedLayered
from perceptron_spec.engines.layered.evaluator import RELATIVE_ERROR, Layered
from perceptron_spec.engines.rows import Rows
from perceptron_spec.engines.threads import ordered_map
from perceptron_spec.model.exact import Array, Scaled, integer_array, multiplied, to_float
from perceptron_spec.model.formula import Formula
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import Domain
from perceptron_spec.model.table import FREE, GIVEN, Table

_MOST_ADDED_CELLS = 2**22
_PIECE_CELLS = 2**20
_REAL_SAMPLES = (0, 1, -1, 10**9, -(10**9))


class ListedRows(NamedTuple):
    """Each array has a boolean for every row of the table."""

    checked: Array
    """The row is allowed, and gives some output."""
    wrong: Array
    allowed: Array


def spelled_out(table: Table, domains: Sequence[Domain]) -> Table | None:
    """The table with a row for each input that it covers, or None if that would be too long.

    "Every value" of a real input becomes a few samples, which can refute the row but not prove it.
    """
    if table.free_wins and (table.says == FREE).any():
        return None
    if table.wild is None:
        return table
    choices = [Domain.of(map(each.bounds.nearest, _REAL_SAMPLES)) if each.is_real else each for each in domains]
    sizes = np.log2([float(min(domain.size, 2**60)) for domain in choices])
    added = np.exp2(np.minimum(table.wild @ sizes, 100)).sum() - table.row_count
    if added * (len(domains) + table.says.shape[1]) > _MOST_ADDED_CELLS:
        return None
    for column in np.flatnonzero(table.wild.any(axis=0)).tolist():
        assert table.wild is not None
        is_wild, domain = table.wild[:, column], choices[column]
        copied = np.repeat(np.arange(table.row_count), np.where(is_wild, domain.size, 1))
        table = table.take(copied)
        members = multiplied(integer_array(domain.members), table.inputs.denominator)
        inputs = multiplied(table.inputs.numerators, domain.scale)
        inputs = inputs.astype(np.result_type(inputs, members))
        inputs[is_wild[copied], column] = np.tile(members, int(is_wild.sum()))
        table = table._replace(inputs=Scaled(inputs, table.inputs.denominator * domain.scale))
    return table._replace(wild=None)


def check_listed(network: Network, table: Table, allowed: Formula, tolerances: Sequence[Number]) -> ListedRows:
    """`table` has no wild cells."""
    columns = np.flatnonzero(table.has_column)
    layered = PackedLayered(network, [network.output_signals[column] for column in columns])
    slack = [tolerances[column] for column in columns.tolist()]
    assumption = None if allowed.constant == 1 else ClaimEvaluator(network, [allowed])
    found = ListedRows(*(np.ones(table.row_count, dtype=bool) for _ in range(3)))

    def check(piece: slice) -> int:
        rows = Rows.of(table.inputs.take(piece), network.input_domains)
        if assumption:
            found.allowed[piece] = assumption(rows)[0] != 0
        given = (table.says[piece][:, columns] == GIVEN) & found.allowed[piece, None]
        cells = Scaled(table.outputs.numerators[piece][:, columns], table.outputs.denominator)
        found.checked[piece] = given.any(axis=1)
        found.wrong[piece] = _wrong(layered, rows, cells, given, slack)
        return int(piece.stop)

    step = max(_PIECE_CELLS // (len(network.input_names) + len(columns)), 64)
    pieces = (slice(start, start + step) for start in range(0, table.row_count, step))
    for done in ordered_map(check, pieces):
        report_progress("checking rows", min(done / table.row_count, 1))
    return found


def _wrong(layered: Layered, rows: Rows, cells: Scaled, given: Array, tolerances: Sequence[Number]) -> Array:
    wrong = np.zeros(len(given), dtype=bool)
    unsure: Array | slice = slice(None)
    if any(tolerances):
        unsure = np.flatnonzero((given & ~_surely_close(layered, rows, cells, tolerances)).any(axis=1))
    actual, cells, given = layered.exact(rows.take(unsure)), cells.take(unsure), given[unsure]
    left, right = multiplied(actual.numerators, cells.denominator), multiplied(cells.numerators, actual.denominator)
    if any(tolerances):
        most = [tolerance * cells.denominator * actual.denominator // 1 for tolerance in tolerances]
        differs = abs(left.astype(object) - right.astype(object)) > np.array(most, dtype=object)
    else:
        differs = left != right
    wrong[unsure] = (differs & given).any(axis=1)
    return wrong


def _surely_close(layered: Layered, rows: Rows, cells: Scaled, tolerances: Sequence[Number]) -> Array:
    """Floats settle the cells that lie well within the tolerance, which spares most rows the exact arithmetic."""
    values, wanted = np.empty(cells.numerators.shape), cells.floats()
    layered.values(rows, values.T)
    limits = np.array([to_float(tolerance.numerator, tolerance.denominator) for tolerance in tolerances])
    with np.errstate(all="ignore"):
        doubt = 2 * RELATIVE_ERROR * (abs(values) + abs(wanted) + limits) + 1e-300
        close: Array = abs(values - wanted) + doubt < limits
    is_small_whole = [
        not tolerance and layered.network.integers.is_bit(s)
        for tolerance, s in zip(tolerances, layered.signals, strict=True)
    ]
    close |= (values == wanted) & is_small_whole & (cells.numerators.astype(object) % cells.denominator == 0)
    return close
