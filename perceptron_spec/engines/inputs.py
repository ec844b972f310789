"""Whatever a caller gives as inputs, checked against the domains and made into rows."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from perceptron_spec.base.diagnostics import InputError, Problem, counted, did_you_mean, listing
from perceptron_spec.base.numbers import Number, format_number, normal_name, parse_number, simplest
from perceptron_spec.engines.rows import Rows
from perceptron_spec.model.exact import INT64_SAFE, Array, Scaled, integer_array, rounded_to
from perceptron_spec.model.network import Network
from perceptron_spec.model.ports import BINARY, BIPOLAR, REAL, Domain, Port

if TYPE_CHECKING:
    from perceptron_spec.tables.values import ValueReader

_CHECKED_BYTES = 2**22
_BITS = (0, 1, "0", "1")


class BadRow(InputError):
    """A value that its input does not take."""

    row: int = 0


def bad_input(failure: ValueError) -> Problem:
    """How a command reports inputs that were refused."""
    cause = failure.__cause__ or failure
    if isinstance(cause, Problem):
        return Problem("bad-input", cause.problem, cause.remedy)
    return Problem("bad-input", str(failure), "give each input as NAME=VALUE")


def one_row(network: Network, given: Mapping[str, Any]) -> tuple[Number, ...]:
    """The flat inputs, from one value for each input or element by name."""
    matrix, shape = from_ports(network, given)
    if shape:
        wanted = (f"{port.name} has {counted(port.width, 'element')}" for port in network.inputs if port.shape)
        raise InputError(", and ".join(["each input takes one value here, or a bus a list of its elements", *wanted]))
    return Checker(network).rows(matrix).row(0, network.input_domains)


def _exact(value: Any, name: str, domain: Domain) -> Number:
    number: Number | None = None
    if isinstance(value, int | np.integer | np.bool_) and not isinstance(value, np.timedelta64):
        number = int(value)
    elif isinstance(value, Fraction | Decimal):
        number = simplest(value) if isinstance(value, Fraction) else parse_number(str(value))
    elif isinstance(value, float | np.floating) and math.isfinite(value):
        number = domain.meant_by(value)
    if number is None or not domain.holds(number):
        raise InputError(f"{name} is {value if number is None else format_number(number)}, but it takes {domain}")
    return number


def as_matrix(network: Network, inputs: Any) -> tuple[Array, tuple[int, ...]]:
    """The inputs with shape (rows, flat inputs), and the shape that the rows had."""
    if hasattr(inputs, "columns") and hasattr(inputs, "to_numpy"):
        return from_ports(network, _frame_columns(network, inputs))
    if hasattr(inputs, "iloc") and any(isinstance(label, str) for label in inputs.index):
        return as_matrix(network, inputs.to_frame().T)[0], ()  # A row of a data frame keeps its column names.
    domains = network.input_domains
    if _holds_pandas(inputs):
        parts = [as_matrix(network, part) for part in inputs]
        if len({shape for _, shape in parts}) > 1:
            raise InputError("the items of the list do not all have the same number of rows")
        columns = [_widened(matrix[:, index], domain) for matrix, _ in parts for index, domain in enumerate(domains)]
        stacked = _stacked(columns, (len(parts[0][0]),)).reshape(len(parts), len(domains), -1)
        return stacked.transpose(0, 2, 1).reshape(-1, len(domains)), (len(parts), *parts[0][1])
    try:
        array = _lossless_array(inputs)
    except ValueError:
        raise InputError(f"every row needs a value for each of {listing(network.input_names)}") from None
    if array.shape[-1:] != (len(domains),):
        raise InputError(
            f"the inputs have shape {array.shape}, but the last axis must be {listing(network.input_names)}"
        )
    return array.reshape(-1, len(domains)), array.shape[:-1]


def _holds_pandas(values: Any) -> bool:
    """Whether nested lists hold a Series or a DataFrame, whose names numpy would drop."""
    if not isinstance(values, list | tuple) or not values or np.isscalar(values[0]):
        return False
    if any(hasattr(kind, "iloc") for kind in set(map(type, values))):
        return True
    is_flat_row = isinstance(values[0], list | tuple) and all(map(np.isscalar, values[0][:1]))
    return not is_flat_row and any(map(_holds_pandas, values))


def _lossless_array(values: Any) -> Array:
    if hasattr(values, "mask") and isinstance(values, np.ndarray):
        values = np.ma.filled(values.astype(object), math.nan) if np.ma.is_masked(values) else np.ma.getdata(values)
    array = np.asarray(values)
    if not isinstance(values, list | tuple) or array.dtype.kind not in "Uf":
        return array
    # numpy gives one lossy type to a list that mixes numbers with text, or floats with very large integers. And a
    # float32 that it widens no longer shows which member of a domain it was rounded from.
    is_lossy = array.dtype.kind == "U" or float(abs(array).max(initial=0)) >= 2**53
    first_row = values[0] if array.ndim == 2 else values
    is_widened = array.dtype == np.float64 and not {np.float16, np.float32}.isdisjoint(map(type, first_row))
    return np.array(values, dtype=object) if is_lossy or is_widened else array


def _widened(column: Array, domain: Domain) -> Array:
    """A narrow float that stands for a member of the domain, as the float64 that does; for a bound, as that."""
    if column.dtype.kind != "f" or column.dtype.itemsize >= 8:
        return column
    if domain.is_real:
        return _with_exact_bounds(column, domain)
    if not 1 < domain.scale < 2**53:
        return column
    nearest = np.rint(column.astype(np.float64) * domain.scale) / domain.scale
    return np.where(nearest.astype(column.dtype) == column, nearest, column)


def _with_exact_bounds(floats: Array, domain: Domain) -> Array:
    """With each bound in place of the float outside the domain that stands for it."""
    exact = floats
    for end in domain.bounds:
        if end is not None and math.isfinite(rounded := rounded_to(floats.dtype.type, end)):
            is_end = floats == rounded
            if is_end.any() and domain.bounds.nearest(number := Fraction(float(rounded))) == end != number:
                exact = np.where(is_end, np.array(end, dtype=object), exact.astype(object))
    return exact


def _stacked(columns: Sequence[Array], shape: tuple[int, ...]) -> Array:
    """The columns broadcast to `shape`, one under another, in a dtype that holds them all."""
    dtypes = {column.dtype for column in columns}
    is_lossless = all(dtype.kind in "biuf" for dtype in dtypes) and (
        len(dtypes) == 1 or all(abs(column).max(initial=0) < 2**53 for column in columns if column.dtype.kind in "iu")
    )
    matrix = np.empty((len(columns), *shape), dtype=np.result_type(*dtypes) if is_lossless else object)
    for index, column in enumerate(columns):
        matrix[index, ...] = column
    return matrix


def _frame_columns(network: Network, frame: Any) -> dict[str, Any]:
    """A bus of 0/1 signals is one column of integers, or a column for each element."""
    labels: dict[str, list[Any]] = {}
    for label in frame.columns:
        labels.setdefault(normal_name(str(label)) or str(label), []).append(label)
    columns = {}
    for port in network.inputs:
        for name in [port.name] if port.name in labels and port.is_word else port.elements:
            if len(labels.get(name, ())) != 1:
                found = "more than one column" if name in labels else "no column"
                raise InputError(f"the data frame has {found} for {name}; its columns are {listing(labels)}")
            columns[name] = frame[labels[name][0]].to_numpy()
    return columns


def from_ports(network: Network, given: Mapping[str, Any]) -> tuple[Array, tuple[int, ...]]:
    """As `as_matrix`, from a value for each input or element by name. Arrays broadcast."""
    given = {normal_name(name) or name: value for name, value in given.items()}
    known = {*network.input_names, *(port.name for port in network.inputs)}
    if unknown := [name for name in given if name not in known]:
        remedy = did_you_mean(unknown[0], (port.name for port in network.inputs))
        raise InputError(f"{unknown[0]} is not an input; {remedy}")
    columns: list[Array] = []
    for port in network.inputs:
        named = [name for name in port.elements if name in given]
        if port.shape and port.name in given and not named:
            flat = _elements(port, given[port.name])
            if len(network.inputs) == 1 and flat.dtype not in (np.float16, np.float32):
                return flat.reshape(-1, port.width), flat.shape[:-1]
            columns += [flat[..., index] for index in range(port.width)]
        elif len(named) == port.width and (not port.shape or port.name not in given):
            columns += [_lossless_array(given[name]) for name in named]
        elif port.shape and port.name in given:
            raise InputError(f"{port.name} is given both whole and by element")
        else:
            raise InputError(f"no value is given for {listing(set(port.elements) - {*named}) if named else port.name}")
    try:
        shape = np.broadcast_shapes(*{column.shape for column in columns})
    except ValueError:
        raise InputError(f"the shapes of {listing(given)} do not broadcast together") from None
    matrix = _stacked(list(map(_widened, columns, network.input_domains)), shape)
    return matrix.reshape(len(columns), -1).T, shape


def _elements(port: Port, value: Any) -> Array:
    """A bus's value, with its elements along the last axis."""
    array = _lossless_array(value)
    if port.is_word and (isinstance(value, str) or not _is_bits(port, value, array)):
        flat = _word_bits(port, array)
    elif isinstance(value, str):
        flat = np.array(_read_texts(port, [value]).row(0), dtype=object)
    elif array.shape[-len(port.shape) :] == port.shape:
        flat = array.reshape(*array.shape[: -len(port.shape)], port.width)
    elif array.shape[-1:] == (port.width,):
        flat = array
    else:
        raise InputError(f"{port.name} has shape {port.shape}, but its value has shape {array.shape}")
    return flat


def _read_texts(port: Port, texts: Sequence[str]) -> Scaled:
    from perceptron_spec.tables.buses import read_bus_texts

    return read_bus_texts(port, texts)


def _is_bits(port: Port, value: Any, array: Array) -> bool:
    """Whether a bus of 0/1 signals is given by its elements, and not as integers."""
    is_grid = len(port.shape) > 1
    if is_grid and array.shape[-len(port.shape) :] == port.shape:
        return True
    if array.shape[-1:] != (port.width,):
        return False
    if array.dtype == bool and port.width > 1:
        return True
    is_flat_list = isinstance(value, list | tuple) and array.ndim == 1
    if not (is_flat_list or is_grid) or not all(each in _BITS for each in array.flat):
        return False
    if not is_flat_list:
        problem = (
            f"{port.name} has shape {port.shape}, so {port.width} 0s and 1s may be its elements or as many numbers"
        )
        raise InputError(f"{problem}; reshape elements to end in {port.shape}, or give numbers as strings")
    return True


def _word_bits(port: Port, array: Array) -> Array:
    """From integers or text to their bits, along a new last axis."""
    whole = Domain(range(-((1 << port.width) // 2), 1 << port.width))
    if array.dtype.kind not in "biu":
        texts = list({each: None for each in array.flat if isinstance(each, str)})
        rows = _read_texts(port, texts).numerators.tolist() if texts else []
        words = dict(zip(texts, map(port.pack, rows), strict=True))
        exact = [words[each] if isinstance(each, str) else _exact(each, port.name, whole) for each in array.flat]
        array = integer_array(exact).reshape(array.shape)
    for extreme in (int(array.min(initial=0)), int(array.max(initial=0))):
        if not whole.holds(extreme):
            raise InputError(f"{port.name} is {format_number(extreme)}, which does not fit its {port.width} bits")
    numbers = integer_array(array.astype(object) if array.dtype == np.uint64 else array)
    return np.moveaxis(np.array([np.asarray(numbers >> bit & 1).astype(np.int8) for bit in range(port.width)]), 0, -1)


class Checker:
    """Checks rows against a network's domains."""

    def __init__(self, network: Network) -> None:
        self._ports, self._names, self._domains = network.inputs, network.input_names, network.input_domains
        columns: dict[Domain, list[int]] = {}
        for index, domain in enumerate(self._domains):
            columns.setdefault(domain, []).append(index)
        self._shared = self._domains[0] if len(columns) == 1 else None
        self._groups: Mapping[Domain, Sequence[int] | slice] = {self._shared: slice(None)} if self._shared else columns
        self._is_scaled = any(domain.scale != 1 for domain in columns)

    def rows(self, matrix: Array) -> Rows:
        """Raises BadRow for the first row that holds a wrong value."""
        if (is_high := self._if_two_valued(matrix)) is not None:
            return Rows(is_high.view(np.int8) if self._shared == BINARY else 2 * is_high.view(np.int8) - 1)
        if matrix.dtype.kind == "u" and matrix.dtype.itemsize == 8 and int(matrix.max(initial=0)) >= INT64_SAFE:
            matrix = matrix.astype(object)
        if matrix.dtype.kind in "biuf" and matrix.dtype.itemsize <= 8:
            carried = self._carried(matrix) if self._is_scaled else matrix
            doubtful = [_first_doubtful(carried[:, columns], domain) for domain, columns in self._groups.items()]
            if (row := min(doubtful)) == len(matrix):
                if self._is_scaled and not any(domain.is_real for domain in self._groups):
                    return Rows(carried.astype(np.int64))
                return Rows(carried.view(np.int8) if carried.dtype == bool else carried)
            self._exact_row(matrix, row)  # This nearly always raises, which spares the exact reading of every row.
        return Rows.of(Scaled.of([self._exact_row(matrix, row) for row in range(len(matrix))]), self._domains)

    def _carried(self, matrix: Array) -> Array:
        """Each value times its domain's scale, as floats; NaN where floats cannot tell."""
        carried = matrix.astype(np.float64)
        if matrix.dtype.kind != "f":
            carried[abs(carried) >= 2**53] = math.nan
        for domain, columns in self._groups.items():
            if domain.scale == 1:
                continue
            if max(domain.scale, -domain.members[0], domain.members[-1]) > 2**20:
                carried[:, columns] = math.nan
                continue
            with np.errstate(over="ignore"):
                whole = np.rint(carried[:, columns] * domain.scale)
                rounded = (whole / domain.scale).astype(matrix.dtype if matrix.dtype.kind == "f" else np.float64)
            carried[:, columns] = np.where(rounded == matrix[:, columns], whole, math.nan)
        return carried

    def _exact_row(self, matrix: Array, row: int) -> list[Number]:
        try:
            return [
                _exact(self._read(value, index) if isinstance(value, str) else value, name, domain)
                for index, (value, name, domain) in enumerate(zip(matrix[row], self._names, self._domains, strict=True))
            ]
        except ValueError as failure:
            bad = BadRow(str(failure))
            bad.row = row
            raise bad from failure

    @cached_property
    def _readers(self) -> "list[ValueReader]":
        from perceptron_spec.tables.values import ValueReader

        return [ValueReader.of(port, element) for port in self._ports for element in port.elements]

    def _read(self, text: str, index: int) -> Number:
        return self._readers[index].number(text, self._names[index])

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


def _first_doubtful(carried: Array, domain: Domain) -> int:
    """The first row that is not plainly within the domain, or else the number of rows."""
    if not carried.size or (domain == REAL and carried.dtype.kind != "f"):
        return len(carried)
    if carried.dtype.kind in "iu" and carried.itemsize < 8:
        limits = np.iinfo(carried.dtype)
        if domain.covers(Domain(range(limits.min, limits.max + 1))):
            return len(carried)
    within = _within_real(carried, domain) if domain.is_real else _within_finite(carried, domain)
    return len(carried) if within.all() else int(within.all(axis=1).argmin())


def _within_real(values: Array, domain: Domain) -> Array:
    """A real domain is an interval, so the least and the greatest value usually answer for all."""
    finite: Array = np.isfinite(values)
    if domain == REAL:
        return finite
    if finite.all() and all(domain.holds(Fraction(end.item())) for end in (values.min(), values.max())):
        return finite
    from perceptron_spec.tables.arrays import scaled_from_floats

    within: Array = finite & domain.holds_each(scaled_from_floats(np.where(finite, values, 0)))
    return within


def _within_finite(carried: Array, domain: Domain) -> Any:
    """Which of the values are numerators of the domain, or one True for all. Past 2^53, floats cannot tell."""
    low, high = max(domain.members[0], -(2**53)), min(domain.members[-1], 2**53)
    within: Any
    if low > high:
        return np.zeros(carried.shape, dtype=bool)
    if low <= carried.min().item() and carried.max().item() <= high:
        within = np.rint(carried) == carried if carried.dtype.kind == "f" else np.True_
    else:
        wide = carried.astype(np.float64 if carried.dtype.kind == "f" else np.int64)
        within = (low <= wide) & (wide <= high) & (np.rint(wide) == wide)
    if domain.size == domain.members[-1] - domain.members[0] + 1:
        return within
    whole = carried if within.all() else np.where(within, carried, 0)
    return within & Domain(domain.members).holds_each(Scaled(whole.astype(np.int64)))
