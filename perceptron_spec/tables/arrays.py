"""Arrays from `.npy`, `.npz` and text files, at their exact values."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Location, Problem, did_you_mean, listing, quoted
from perceptron_spec.base.file_kinds import FileKind, kind_of_name
from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.tables.scaling import check_room, narrowed, stacked

if TYPE_CHECKING:
    from zipfile import ZipFile

_VALUES_AT_ONCE = 2**20
_INTEGER_OVERHEAD_BITS = 256
_SAVE_AGAIN = "save it again with numpy.save or numpy.savez"


def scaled_from_floats(array: Array) -> Scaled:
    """Finite floats, integers or booleans, at their exact values, over the least power of two that serves."""
    if array.dtype.kind != "f":
        return Scaled(narrowed(array.view(np.int8) if array.dtype == bool else array))
    if not np.isfinite(array).all():
        raise Problem("bad-array", "the array holds NaN or infinity", "every number must be finite")
    if array.dtype.itemsize > 8 and (array.astype(np.float64) != array).any():
        raise Problem("bad-array", "the array holds floats wider than 64 bits", "convert it to float64")
    flat = array.ravel()
    if flat.size <= _VALUES_AT_ONCE:
        numerators, denominator = _from_floats(flat.astype(np.float64), flat.size)
    else:
        starts = range(0, flat.size, _VALUES_AT_ONCE)
        parts = (_from_floats(flat[start : start + _VALUES_AT_ONCE].astype(np.float64), flat.size) for start in starts)
        numerators, denominator = stacked(list(parts))
    return Scaled(numerators.reshape(array.shape), denominator)


def _from_floats(values: Array, total: int) -> Scaled:
    """`values` are some of `total` numbers, all of which must fit in memory."""
    nonzero = values != 0
    if not nonzero.any():
        return Scaled(np.zeros(values.shape, np.int64))
    fractions, exponents = np.frexp(values)
    mantissas = np.ldexp(fractions, 53).astype(np.int64)
    spare_zeros = np.frexp((mantissas & -mantissas).astype(np.float64))[1] - 1
    lowest_bits = exponents - 53 + spare_zeros
    fraction_bits = max(-int(lowest_bits[nonzero].min()), 0)
    bits = int(exponents[nonzero].max()) + fraction_bits
    if bits <= 62:
        numerators = np.ldexp(values, fraction_bits).astype(np.int64)
    else:
        check_room(total, bits + _INTEGER_OVERHEAD_BITS)
        odd_parts = mantissas >> (spare_zeros * nonzero)
        numerators = odd_parts.astype(object) << ((lowest_bits + fraction_bits) * nonzero).astype(object)
    return Scaled(numerators, 1 << fraction_bits)


def read_array(data: bytes, path: str, key: str | None, header: bool | None, encoding: str | None) -> Scaled:
    """A matrix or a vector. A text file always gives a matrix, of its lines."""
    suffix = path[path.rfind(".") :].lower()
    if kind_of_name(path) is FileKind.PICKLE:
        raise Problem("bad-array", f"{path} is a pickle, which can run code and is never loaded", _SAVE_AGAIN)
    if key is not None and suffix != ".npz":
        raise Problem("bad-array", f"{path} holds one array, so `key` picks nothing", "remove `key`")
    if suffix not in (".npy", ".npz"):
        return _read_text(data, path, header, encoding)
    if header is not None or encoding is not None:
        raise Problem("bad-array", f"{path} is not text, so it has no header or encoding", "remove that key")
    array = _read_npz(data, path, key) if suffix == ".npz" else _read_npy(io.BytesIO(data), len(data), path)
    try:
        return scaled_from_floats(array)
    except Problem as problem:
        raise type(problem)(problem.code, f"{path}: {problem.problem}", problem.remedy) from None


def array_names(data: bytes, path: str) -> list[str]:
    """Of an `.npz`, in the order in which they were saved."""
    with _opened(data, path) as archive:
        return [name.removesuffix(".npy") for name in archive.namelist()]


def read_rows_array(data: bytes, path: str, key: str) -> Array:
    """One array of a table in an `.npz`. It may have any number of axes, and may hold text."""
    return _read_npz(data, path, key, of_rows=True)


@contextmanager
def _opened(data: bytes, path: str) -> Iterator["ZipFile"]:
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            yield archive
    except Problem:
        raise
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, RuntimeError, OverflowError):
        raise Problem("bad-array", f"{path} is not a whole .npz file", _SAVE_AGAIN) from None


def _read_npz(data: bytes, path: str, key: str | None, of_rows: bool = False) -> Array:
    import zipfile

    with _opened(data, path) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        keys = f"its keys are {listing(members, 20)}" if members else "it holds no arrays"
        if key is None and len(members) != 1:
            raise Problem("missing-key", f"{path} needs a `key` to say which array to take", keys)
        if key is not None and key not in members:
            nearest = did_you_mean(key, members, keys)
            remedy = keys if nearest == keys else f"{keys}; {nearest}"
            raise Problem("missing-key", f"{path} has no array {quoted(key)}", remedy)
        member = next(iter(members.values())) if key is None else members[key]
        if member.file_size > limits.DATA_BYTES:
            raise limits.too_large(f"{path}, once unpacked,", limits.DATA_BYTES // 2**20, "MB")
        # Only these two are unpacked a bounded piece at a time, and they are all that numpy writes.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Problem("bad-array", f"{path} is compressed in a way that numpy does not write", _SAVE_AGAIN)
        with archive.open(member) as stream:
            return _read_npy(stream, member.file_size, f"{quoted(key or '')} in {path}" if of_rows else path, of_rows)


def _read_npy(stream: IO[bytes], size: int, path: str, of_rows: bool = False) -> Array:
    from tokenize import TokenError

    from numpy.lib import format as npy

    # The header is read from a bounded copy, since it states its own length.
    start = io.BytesIO(stream.read(2**14))
    try:
        read_header = npy.read_array_header_1_0 if npy.read_magic(start) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(start)
    except (ValueError, TypeError, SyntaxError, TokenError, RecursionError, MemoryError, OverflowError, IndexError):
        raise Problem("bad-array", f"{path} is not a numpy array file", _SAVE_AGAIN) from None
    if dtype.kind not in ("biufUS" if of_rows else "biuf"):
        held = "Python objects, which are pickled and never loaded" if dtype.hasobject else f"{dtype} values"
        remedy = "save an array of floats, integers or booleans"
        if of_rows:
            remedy += ", or of names with numpy.asarray(names, dtype=str)"
        raise Problem("bad-array", f"{path} holds {held}", remedy)
    if of_rows and min(shape, default=0) < 1:
        raise Problem("empty-table", f"{path} has the shape {shape}", "save at least one row, along the first axis")
    if (len(shape) > 2 and not of_rows) or min(shape, default=1) < 1:
        raise Problem("bad-array", f"{path} has the shape {shape}", "save a matrix or a vector that is not empty")
    count = math.prod(shape)
    if count > limits.WEIGHTS:
        raise limits.too_large(f"the array in {path}", limits.WEIGHTS, "values" if of_rows else "weights")
    needed, held_bytes = count * dtype.itemsize, size - start.tell()
    if needed != held_bytes:
        problem = (
            f"the header of {path} promises {needed:,} bytes for the shape {shape}, but the file does not match it"
        )
        raise Problem("bad-array", problem, _SAVE_AGAIN)
    stream.seek(0)
    try:
        return np.atleast_1d(npy.read_array(stream, allow_pickle=False))
    except (ValueError, TypeError):
        raise Problem("bad-array", f"{path} is not a numpy array file", _SAVE_AGAIN) from None


def _read_text(data: bytes, path: str, header: bool | None, encoding: str | None) -> Scaled:
    from perceptron_spec.tables.errors import Errors
    from perceptron_spec.tables.header import open_matrix
    from perceptron_spec.tables.text import file_blocks
    from perceptron_spec.tables.values import NUMBER, cell_problem, read_values

    if header is None:
        remedy = "add `header: true` or `header: false`; pandas writes a header such as 0,1 that looks like weights"
        raise Problem("missing-header", f"nothing says whether the first line of {path} is a header", remedy)
    errors = Errors(Location(path), "weights")
    opening = open_matrix(file_blocks(io.BytesIO(data), path, encoding), errors, header)
    parts, count = [], 0
    for cells, lines in opening.grids(opening.layout(), errors):
        count += cells.size
        if count > limits.WEIGHTS:
            raise limits.too_large(f"the array in {path}", limits.WEIGHTS, "weights")
        numbers, kinds = read_values(cells)
        parts.append(numbers)
        for row, field in np.argwhere(kinds != NUMBER)[: limits.ERRORS]:
            expected = "a number" if header or len(parts) > 1 or row else "a number, or `header: true` for a header"
            errors.add(lines[row], cell_problem(cells.text((row, field)), f"in column {field + 1}", expected))
    errors.raise_any()
    if not parts:
        raise Problem("bad-array", f"{path} has no numbers under its header", "write them, or say `header: false`")
    return stacked(parts)
