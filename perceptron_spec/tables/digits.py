"""The bits of a bus, from strings of binary, octal or hexadecimal digits, or from integers."""

from functools import cache
from typing import NamedTuple

import numpy as np

from perceptron_spec.model.exact import Array, Scaled
from perceptron_spec.tables.cells import Cells

_ANY_DIGIT, _NO_DIGIT = 16, 32
_SPARE_ZEROS = 64


class Digits(NamedTuple):
    bits: Array
    """Shape (cells, width), least significant first."""
    wild: Array | None
    """Which of those bits come from `x` or `-`."""
    has_wild: Array
    valid: Array
    fits: Array


@cache
def _digit_values(bits: int) -> bytes:
    values = np.full(256, _NO_DIGIT, np.uint8)
    values[0] = 0
    values[list(b"xX-")] = _ANY_DIGIT
    for value in range(2**bits):
        values[list(f"{value:x}{value:X}".encode())] = value
    return values.tobytes()


def read_digits(cells: Cells, bits: int, width: int) -> Digits:
    """Cells read as digits of so many bits each, most significant first."""
    needed = -(-width // bits)
    count = max(min(int(cells.lengths.max()), needed + _SPARE_ZEROS), needed)
    letters = cells.letters(count)
    digits: Array
    if bits == 1 and ord("0") <= letters.min() <= letters.max() <= ord("1"):
        digits = (letters & 1)[::-1]
    else:
        digits = np.frombuffer(letters.tobytes().translate(_digit_values(bits)), np.uint8).reshape(count, -1)[::-1]
    highest = digits.max(axis=0)
    valid, has_wild = (highest < _NO_DIGIT) & (cells.lengths > 0) & (cells.lengths <= count), highest == _ANY_DIGIT
    every_bit = np.stack([(digits >> shift if shift else digits) & 1 for shift in range(bits)], axis=1)
    every_bit = every_bit.reshape(count * bits, -1)
    fits = (every_bit[width:].max(axis=0, initial=0) | digits[needed:].max(axis=0, initial=0)) == 0
    wild = np.repeat(digits == _ANY_DIGIT, bits, axis=0)[:width].T if has_wild.any() else None
    return Digits(every_bit[:width].T.view(np.int8), wild, has_wild, valid, fits)


def integer_bits(numbers: Scaled, width: int) -> tuple[Array, Array]:
    """Each number's bits in two's complement, least significant first, and whether it fits."""
    integers, fits = numbers.numerators, np.True_
    if numbers.denominator > 1:
        integers = integers.astype(object)
        integers, fits = integers // numbers.denominator, integers % numbers.denominator == 0
    size = -(-width // 8)
    if integers.dtype == object or width > 64:
        mask = (1 << width) - 1
        data = np.frombuffer(b"".join((value & mask).to_bytes(size, "little") for value in integers.tolist()), np.uint8)
    else:
        data = integers.astype(f"<i{1 << (size - 1).bit_length()}").view(np.uint8)
    bits = np.unpackbits(data, bitorder="little").reshape(len(integers), -1)[:, :width]
    return bits.view(np.int8), fits & (integers >= -(1 << (width - 1))) & (integers < 1 << width)
