"""Whatever a caller gives as inputs, checked against the domains and made into rows."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from perceptron_spec.diagnostics import Problem, did_you_mean, listing, quoted
from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.exact import INT64_SAFE, Array, Scaled, integer_array, to_float
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import BINARY, BIPOLAR, Domain, Port
from perceptron_spec.numbers import Number, format_number, normal_name, parse_number, simplest

_CHECKED_BYTES = 2**22
_BITS = (0, 1, "0", "1")
_TRUTH_WORDS = {"true": 1, "t": 1, "yes": 1, "y": 1, "false": 0, "f": 0, "no": 0, "n": 0}


def exact_input(value: Any, name: str, domain: Domain) -> Number:
    """A real input takes a float at its exact value. In a finite domain, a float is the member that it rounds from."""
    number: Number | None = None
    if isinstance(value, str):
        number = _TRUTH_WORDS.get(value.strip().lower())
        number = _parsed(value, name) if number is None else -1 if (number, domain) == (0, BIPOLAR) else number
    elif isinstance(value, int | np.integer | np.bool_) and not isinstance(value, np.timedelta64):
        number = int(value)
    elif isinstance(value, Fraction | Decimal):
        number = simplest(value) if isinstance(value, Fraction) else _parsed(str(value), name)
    elif isinstance(value, float | np.floating) and math.isfinite(value):
        number = simplest(Fraction(*value.as_integer_ratio()))
        nearest = simplest(Fraction(round(number * domain.scale), domain.scale))
        if not domain.is_real and type(value)(to_float(nearest.numerator, nearest.denominator)) == value:
            number = nearest
    if number is None or not domain.holds(number):
        raise ValueError(f"{name} is {value if number is None else format_number(number)}, but it takes {domain}")
    return number


def _parsed(text: str, name: str) -> Number | None:
    try:
        return parse_number(text)
    except Problem as problem:
        raise ValueError(f"{name} is {quoted(text)}: {problem.problem}") from None


def as_matrix(network: Network, inputs: Any) -> tuple[Array, tuple[int, ...]]:
    """The inputs with shape (rows, flat inputs), and the shape that the rows had."""
    if hasattr(inputs, "columns") and hasattr(inputs, "to_numpy"):
        return from_ports(network, _frame_columns(network, inputs))
    if hasattr(inputs, "to_frame") and any(isinstance(label, str) for label in inputs.index):
        return as_matrix(network, inputs.to_frame().T)[0], ()  # A row of a data frame keeps its column names.
    width = len(network.input_names)
    try:
        array = _lossless_array(inputs)
    except ValueError:
        raise ValueError(f"every row needs a value for each of {listing(network.input_names)}") from None
    if array.shape[-1:] != (width,):
        raise ValueError(
            f"the inputs have shape {array.shape}, but the last axis must be {listing(network.input_names)}"
        )
    return array.reshape(-1, width), array.shape[:-1]


def _lossless_array(values: Any) -> Array:
    if hasattr(values, "mask") and isinstance(values, np.ndarray):
        values = np.ma.filled(values.astype(object), math.nan)
    array = np.asarray(values)
    if not isinstance(values, list | tuple) or array.dtype.kind not in "Uf":
        return array
    # numpy turns a list that mixes floats with very large integers, or numbers with text, into one lossy type.
    is_lossy = array.dtype.kind == "U" or float(abs(array).max(initial=0)) >= 2**53
    return np.array(values, dtype=object) if is_lossy else array


def _frame_columns(network: Network, frame: Any) -> dict[str, Any]:
    """A bus is one column of integers, or a column for each element."""
    labels: dict[str, list[Any]] = {}
    for label in frame.columns:
        labels.setdefault(normal_name(str(label)) or str(label), []).append(label)
    columns = {}
    for port in network.inputs:
        for name in [port.name] if port.name in labels else port.elements:
            if len(labels.get(name, ())) != 1:
                found = "more than one column" if name in labels else "no column"
                raise ValueError(f"the data frame has {found} for {name}; its columns are {listing(labels)}")
            columns[name] = frame[labels[name][0]].to_numpy()
    return columns


def from_ports(network: Network, given: Mapping[str, Any]) -> tuple[Array, tuple[int, ...]]:
    """As `as_matrix`, from a value for each input or element by name. Arrays broadcast."""
    given = {normal_name(name) or name: value for name, value in given.items()}
    known = {*network.input_names, *(port.name for port in network.inputs)}
    for name in given.keys() - known:
        raise ValueError(f"{name} is not an input; {did_you_mean(name, (port.name for port in network.inputs))}")
    columns: list[Array] = []
    for port in network.inputs:
        named = [name for name in port.elements if name in given]
        if port.shape and port.name in given and not named:
            columns += _elements(port, given[port.name])
        elif len(named) == port.width and (not port.shape or port.name not in given):
            columns += [_lossless_array(given[name]) for name in named]
        elif port.shape and port.name in given:
            raise ValueError(f"{port.name} is given both whole and by element")
        else:
            raise ValueError(f"no value is given for {listing(set(port.elements) - {*named}) if named else port.name}")
    try:
        shape = np.broadcast_shapes(*{column.shape for column in columns})
    except ValueError:
        raise ValueError(f"the shapes of {listing(given)} do not broadcast together") from None
    dtypes = {column.dtype for column in columns}
    is_lossless = all(dtype.kind in "biuf" for dtype in dtypes) and (
        len(dtypes) == 1 or all(abs(column).max(initial=0) < 2**53 for column in columns if column.dtype.kind in "iu")
    )
    matrix = np.empty((len(columns), *shape), dtype=np.result_type(*dtypes) if is_lossless else object)
    for place, column in enumerate(columns):
        matrix[place, ...] = column
    return matrix.reshape(len(columns), -1).T, shape


def _elements(port: Port, value: Any) -> list[Array]:
    """A bus of 0/1 signals takes integers, or one list of its bits. Any other bus takes its elements."""
    array = _lossless_array(value)
    is_bits = (
        isinstance(value, list | tuple) and array.shape == port.shape and all(each in _BITS for each in array.flat)
    )
    if port.is_word and not is_bits:
        if array.dtype.kind not in "biu":
            whole = Domain(range(-((1 << port.width) // 2), 1 << port.width))
            array = integer_array([_word(each, port, whole) for each in array.flat]).reshape(array.shape)
        for extreme in (int(array.min(initial=0)), int(array.max(initial=0))):
            if not -((1 << port.width) // 2) <= extreme < 1 << port.width:
                raise ValueError(f"{port.name} is {format_number(extreme)}, which does not fit its {port.width} bits")
        numbers = integer_array(array.astype(object) if array.dtype == np.uint64 else array)
        return [np.asarray(numbers >> place & 1).astype(np.int8) for place in range(port.width)]
    for shape in (port.shape, (port.width,)):
        if array.shape[-len(shape) :] == shape:
            flat = array.reshape(*array.shape[: -len(shape)], port.width)
            return [flat[..., place] for place in range(port.width)]
    raise ValueError(f"{port.name} has shape {port.shape}, but its value has shape {array.shape}")


def _word(value: Any, port: Port, whole: Domain) -> Number:
    """As in a table, text of exactly the bus's width of 0 and 1 is binary, and no decimal has a leading zero."""
    if isinstance(value, str) and value.isascii() and value.isdigit():
        if len(value) == port.width and not value.strip("01"):
            return int(value, 2)
        if value.startswith("0") and value.strip("0"):
            raise ValueError(
                f"{port.name} is {value}: write all {port.width} bits, or 0b{value}, or drop the leading 0"
            )
    return exact_input(value, port.name, whole)


class Checker:
    """Checks rows against a network's domains."""

    def __init__(self, network: Network) -> None:
        self._names, self._domains = network.input_names, network.input_domains
        places: dict[Domain, list[int]] = {}
        for place, domain in enumerate(self._domains):
            places.setdefault(domain, []).append(place)
        self._groups: Mapping[Domain, Sequence[int] | slice] = places
        if len(places) == 1:
            self._groups = {self._domains[0]: slice(None)}
        self._shared = self._domains[0] if len(places) == 1 else None
        self._is_scaled = any(domain.scale != 1 for domain in places)

    def rows(self, matrix: Array) -> Rows:
        if (is_high := self._if_two_valued(matrix)) is not None:
            return Rows(is_high.view(np.int8) if self._shared == BINARY else 2 * is_high.view(np.int8) - 1)
        if matrix.dtype.kind == "u" and matrix.dtype.itemsize == 8 and int(matrix.max(initial=0)) >= INT64_SAFE:
            matrix = matrix.astype(object)
        is_plain = matrix.dtype.kind in "biuf" and matrix.dtype.itemsize <= 8 and not self._is_scaled
        if is_plain and all(_all_within(matrix[:, places], domain) for domain, places in self._groups.items()):
            return Rows(matrix.view(np.int8) if matrix.dtype == bool else matrix)
        if matrix.dtype.kind in "biuf" and self._is_scaled and (rows := self._scaled_rows(matrix)):
            return rows
        exact = [list(map(exact_input, row, self._names, self._domains)) for row in matrix]
        return Rows.of(Scaled.of(exact), self._domains)

    def _scaled_rows(self, matrix: Array) -> Rows | None:
        """The quick way for finite domains of small fractions."""
        if any(
            domain.is_real or max(domain.scale, -domain.members[0], domain.members[-1]) > 2**20
            for domain in self._groups
        ):
            return None
        scales = np.array([domain.scale for domain in self._domains], dtype=np.float64)
        carried = np.rint(matrix * scales)
        rounds_back = (carried / scales).astype(matrix.dtype if matrix.dtype.kind == "f" else np.float64) == matrix
        within = (_all_within(carried[:, places], Domain(domain.members)) for domain, places in self._groups.items())
        return Rows(carried.astype(np.int64)) if rounds_back.all() and all(within) else None

    def is_high(self, matrix: Array) -> Array:
        """For inputs that are all binary or bipolar: where each is 1."""
        is_high = self._if_two_valued(matrix)
        return np.equal(self.rows(matrix).values, 1) if is_high is None else is_high

    def _if_two_valued(self, matrix: Array) -> Array | None:
        """As `is_high`, where every input has the one domain and plainly lies in it."""
        if self._shared not in (BINARY, BIPOLAR) or matrix.dtype.kind not in "biuf":
            return None
        if matrix.dtype.itemsize == 1 and self._shared == BINARY:
            return matrix.view(bool) if matrix.view(np.uint8).max(initial=0) <= 1 else None
        is_high = np.empty_like(matrix, dtype=bool)
        # In blocks, so that the second look at each is from the cache.
        step = max(_CHECKED_BYTES // (matrix.shape[1] * matrix.itemsize), 1)
        for start in range(0, len(matrix), step):
            block = matrix[start : start + step]
            highs = np.count_nonzero(np.equal(block, 1, out=is_high[start : start + step]))
            if highs + np.count_nonzero(block == self._domains[0].members[0]) != block.size:
                return None
        return is_high


def _all_within(values: Array, domain: Domain) -> bool:
    if not values.size:
        return True
    if domain.is_real:
        return values.dtype.kind != "f" or (math.isfinite(values.min()) and math.isfinite(values.max()))
    if not (
        max(domain.members[0], -(2**53)) <= values.min().item()
        and values.max().item() <= min(domain.members[-1], 2**53)
    ):
        return False
    if values.dtype.kind == "f" and (np.rint(values) != values).any():
        return False
    is_gapless = domain.size == domain.members[-1] - domain.members[0] + 1
    return is_gapless or bool(domain.holds_each(Scaled(values.astype(np.int64))).all())
