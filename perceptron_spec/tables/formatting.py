"""A column of values as text: byte arrays of shape (letters, rows), in which a zero byte is no letter."""

import numpy as np

from perceptron_spec.base.numbers import format_number, ratio
from perceptron_spec.model.exact import INT64_SAFE, Array, Scaled
from perceptron_spec.model.ports import format_value

_ZERO = np.uint8(ord("0"))
_NARROW_RANGE = 256
_INT64_DIGITS = 19


def number_letters(values: Scaled, wild: Array | None) -> Array:
    """Exact numbers, with `-` where `wild`."""
    numerators, denominator = values
    low, high = int(numerators.min()), int(numerators.max())
    if wild is None and (high - low >= _NARROW_RANGE or (denominator == 1 and low >= 0)):
        decimals = next((decimals for decimals in range(_INT64_DIGITS) if 10**decimals % denominator == 0), None)
        if decimals is not None and max(high, -low, 1) * 10**decimals // denominator < INT64_SAFE:
            return _decimal_letters(numerators.astype(np.int64) * (10**decimals // denominator), decimals)
    if numerators.dtype != object and high - low < _NARROW_RANGE:
        codes = numerators.astype(np.intp) - low
        present = np.bincount(codes) > 0
        distinct, codes = np.flatnonzero(present) + low, (present.cumsum() - 1).take(codes)
    else:
        distinct, codes = np.unique(numerators, return_inverse=True)
    texts = [format_number(ratio(numerator, denominator)) for numerator in distinct.tolist()]
    spelt = np.array([*texts, "-"], "S").view(np.uint8).reshape(len(texts) + 1, -1)
    letters: Array = spelt.T.take(codes if wild is None else np.where(wild, len(texts), codes), axis=1)
    return letters


def bit_letters(bits: Array, wild: Array | None) -> Array:
    """Rows of bits, most significant first."""
    letters = bits.view(np.uint8) + _ZERO
    if wild is not None:
        letters[wild] = ord("-")
    spelt: Array = letters.T[::-1]
    return spelt


def grid_letters(bits: Array, columns: int) -> Array:
    """Rows of bits, each as nested lists such as `[[1,0],[0,1]]`."""
    zeros = np.frombuffer(format_value([[0] * columns] * (bits.shape[1] // columns)).encode(), np.uint8)
    letters = np.repeat(zeros[:, None], len(bits), axis=1)
    letters[zeros == _ZERO] += bits.T
    return letters


def unsigned_letters(bits: Array) -> Array:
    """Rows of at most 53 bits, as unsigned decimals."""
    return _decimal_letters((bits.astype(np.float64) @ np.exp2(np.arange(bits.shape[1]))).astype(np.int64), 0)


def hexadecimal_letters(bits: Array) -> Array:
    padded = np.zeros((-(-bits.shape[1] // 4) * 4, len(bits)), np.uint8)
    padded[: bits.shape[1]] = bits.T
    digits = (padded[::4] + 2 * padded[1::4] + 4 * padded[2::4] + 8 * padded[3::4])[::-1]
    prefix = np.repeat(np.frombuffer(b"0x", np.uint8)[:, None], len(bits), axis=1)
    return np.vstack([prefix, digits + _ZERO + (digits > 9) * np.uint8(ord("A") - ord("9") - 1)])


def _decimal_letters(integers: Array, decimals: int) -> Array:
    """`integers / 10**decimals`, with no needless zero or point."""
    rest = np.abs(integers)
    largest = int(rest.max())
    rest = rest.astype(np.min_scalar_type(largest))
    negative = integers < 0
    last_first = []
    shown = np.zeros(len(integers), bool)
    for power in range(max(len(str(largest)), decimals + 1)):
        higher = rest // 10
        digit = (rest - 10 * higher).astype(np.uint8)
        if power == decimals and decimals:
            last_first.append(shown * np.uint8(ord(".")))
        shown = shown | (digit > 0) if power < decimals else (rest > 0) | (power == decimals)
        last_first.append((digit + _ZERO) * shown)
        rest = higher
    letters = np.array([*last_first, np.zeros(len(integers), np.uint8)])[::-1]
    if not negative.any():
        return letters[1:]
    letters[(letters > 0).argmax(axis=0)[negative] - 1, negative] = ord("-")
    return letters
