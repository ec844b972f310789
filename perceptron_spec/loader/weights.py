"""A unit's or a layer's weights and bias, in each of the forms that they can be written in."""

import re
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple, cast

from perceptron_spec.base.diagnostics import SpecError, counted, error
from perceptron_spec.base.numbers import Number, ratio
from perceptron_spec.loader.fields import Fields, Numbers
from perceptron_spec.model.document import Entries, Node, Scalar, flow_text, items_of
from perceptron_spec.model.exact import Scaled

ArrayFile = Callable[[Entries], Scaled]
"""Reads `{file: ...}`."""

MATRIX_KEYS = ("weights_by_input", "weights_by_unit")
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+")


class Matrix(NamedTuple):
    """A layer's weights, `rows / scale`, with a row for each unit."""

    rows: Sequence[Sequence[Number]]
    scale: int
    key: str
    node: Node

    def check_sources(self, sources: int) -> None:
        read = len(self.rows[0])
        if read != sources:
            shape = (read, len(self.rows)) if self.key == "weights_by_input" else (len(self.rows), read)
            problem = f"this matrix is {shape[0]}x{shape[1]}, and the layer reads {counted(sources, 'source')}"
            raise error("wrong-shape", problem, _both_keys(sources), self.node.location)


def _both_keys(sources: int | str) -> str:
    return (
        f"weights_by_input takes a row per source, {sources} x units (x @ W, as in numpy and Keras);"
        f" weights_by_unit takes a row per unit, units x {sources} (W @ x, as in PyTorch)"
    )


def read_matrix(entry: Entries, key: str, fields: Fields, array_file: ArrayFile) -> Matrix:
    node, by_input = entry.values[key], key == "weights_by_input"
    if isinstance(node, Entries):
        array = array_file(node)
        if array.numerators.ndim == 2 and array.numerators.size:
            rows = array.numerators.T if by_input else array.numerators
            return Matrix(rows.tolist(), array.denominator, key, node)
    else:
        written = _written_rows(node, fields)
        if written and all(isinstance(row, list) and row and list not in map(type, row) for row in written):
            matrix = cast(list[list[Number]], written)
            for index, row in enumerate(matrix):
                if len(row) != len(matrix[0]):
                    problem = f"row {index + 1} of this matrix has {len(row)} numbers, and row 1 has {len(matrix[0])}"
                    at = items_of(node)[index] if len(items_of(node)) == len(matrix) else node
                    raise error("wrong-shape", problem, "make them equal, with no decimal commas", at.location)
            return Matrix(list(zip(*matrix, strict=True)) if by_input else matrix, 1, key, node)
    remedy = "write a list of rows, such as [[1, 0], [0, 1]]; for one unit, use 'weights'"
    raise error("wrong-shape", f"'{key}' is not a matrix", remedy, node.location)


def sparse_rows(
    entry: Entries, matrix: Matrix, sources: Sequence[int], fields: Fields, array_file: ArrayFile
) -> list[tuple[list[int], list[Number]]]:
    """Each unit's sources and weights, where `sources_by_unit` picks them. A weight of 0 is no wire."""
    positions, scale, _, node = read_matrix(entry, "sources_by_unit", fields, array_file)
    found, wanted = (f"{len(rows)}x{len(rows[0])}" for rows in (positions, matrix.rows))
    if found != wanted:
        problem = f"this matrix is {found}, and the weights, with a row per unit, are {wanted}"
        raise error("wrong-shape", problem, "give one position for each weight", node.location)
    source_at: dict[Number, int] = dict(enumerate(sources))
    if scale != 1 or not source_at.keys() >= set().union(*positions):
        problem = f"not every number here is a position among the layer's {counted(len(sources), 'source')}"
        raise error("index-out-of-range", problem, f"use whole numbers from 0 to {len(sources) - 1}", node.location)
    return [
        ([source_at[position] for position in compress(picked, row)], list(filter(None, row)))
        for picked, row in zip(positions, matrix.rows, strict=True)
    ]


def _written_rows(node: Node, fields: Fields) -> list[Numbers]:
    """A generator of numbers is one row; a generator of rows is spliced in."""
    rows: list[Numbers] = []
    for item in items_of(node):
        value = fields.numbers(item)
        is_spliced = isinstance(item, Scalar) and isinstance(value, list) and (item is node or list in map(type, value))
        rows += cast(list[Numbers], value) if is_spliced else [value]
    return rows


def read_unit(entry: Entries, fields: Fields) -> tuple[list[int], list[Number]]:
    """The sources and weights of a single unit."""
    node, listed = entry.values["weights"], entry.values.get("from")
    if not isinstance(node, Entries):
        sources = learned_sources(entry, fields)
        return sources, _spread(node, fields, len(sources), "source", listed)
    if listed:
        if "file" in node.keys:
            raise matrix_under_weights(node, len(fields.signals(listed)))
        remedy = "drop 'from', or write the weights as a list"
        raise error("conflicting-keys", "these weights name their sources, and so does 'from'", remedy, listed.location)
    sources, weights = [], []
    failures: list[SpecError] = []
    for key, value in zip(node.keys.values(), node.values.values(), strict=True):
        try:
            named = fields.signals(key)
            weights += _spread(value, fields, len(named), "source")
            sources += named
        except SpecError as failure:
            failures.append(failure)
    if failures:
        raise SpecError(found for failure in failures for found in failure.diagnostics)
    return sources, weights


def learned_sources(entry: Entries, fields: Fields) -> list[int]:
    if "from" not in entry.values:
        remedy = "add 'from', or name each source, as in weights: {x1: 0.5, x2: 0.5}"
        raise error("missing-key", "these weights have no sources", remedy, entry.values["weights"].location)
    return fields.signals(entry.values["from"])


def read_biases(entry: Entries, fields: Fields, units: int, array_file: ArrayFile) -> list[Number]:
    node = entry.values.get("bias") or entry.values.get("threshold")
    if node is None:
        return [0] * units
    if isinstance(node, Entries):
        array = array_file(node)
        biases = [ratio(value, array.denominator) for value in array.numerators.ravel().tolist()]
        if sum(size > 1 for size in array.numerators.shape) > 1 or len(biases) not in (1, units):
            problem = f"this array has shape {array.numerators.shape}, for {counted(units, 'unit')}"
            raise error("wrong-length", problem, "give one number for each unit", node.location)
        biases *= units // len(biases)
    else:
        biases = _spread(node, fields, units, "unit")
    return biases if "bias" in entry.values else [-bias for bias in biases]


def _spread(node: Node, fields: Fields, count: int, noun: str, sources: Node | None = None) -> list[Number]:
    """`count` numbers, from a list of that many or from one that serves all."""
    value = fields.numbers(node)
    if not isinstance(value, list):
        return [value] * count
    if isinstance(node, Scalar) and _DECIMAL_COMMA.fullmatch(node.text):
        remedy = f"write {node.text.replace(',', '.')} for one number, or [{node.text.replace(',', ', ')}] for two"
        raise error("decimal-comma", f"'{node.text}' may have a decimal comma", remedy, node.location)
    if list in map(type, value):
        if noun == "source":
            raise matrix_under_weights(node, count)
        raise error("wrong-shape", "a bias cannot be a matrix", "give one number for each unit", node.location)
    if len(value) != count:
        remedy = f"give one for each {noun}, or one bare number for all"
        if sources and len(value) == count + 1:
            listed = ", ".join(map(flow_text, items_of(sources)))
            with_one = f"1, {listed}" if "[" in listed else f"[1, {listed}]"
            remedy = f"if the first is the bias, write 'from: {with_one}', or move it to 'bias'; if not, {remedy}"
        if noun == "source" and len(value) < count:
            remedy += "; for one weight to each bus, write weights: {a: 1, b: -1}"
        if count < len(value) <= 2 * count:
            remedy += "; a decimal comma splits a number in two, so write 0.5, not 0,5"
        problem = f"this gives {counted(len(value), 'number')} for {counted(count, noun)}"
        raise error("wrong-length", problem, remedy, node.location)
    return cast(list[Number], value)


def matrix_under_weights(node: Node, sources: int | str) -> SpecError:
    problem = "a matrix under 'weights' could lie either way, so its key must say which"
    return error("matrix-orientation", problem, _both_keys(sources), node.location)
