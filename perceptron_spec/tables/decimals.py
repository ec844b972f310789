"""Plain decimals such as `12`, `-0.5` and `1e-3`, read exactly and many at a time.

This is only a quicker way to what `parse_number` gives. Whatever it does not recognise is left to that.
"""

from typing import NamedTuple

import numpy as np

from perceptron_spec.model.exact import INT64_SAFE, Array, Scaled
from perceptron_spec.tables.cells import Cells
from perceptron_spec.tables.scaling import lowest_terms

LONGEST = 32
_LARGEST_EXPONENT = 64
_INT64_DIGITS = 18


class _Mantissas(NamedTuple):
    integers: Array
    """The signed digits with the point left out."""
    decimals: Array
    has_point: Array
    recognised: Array


def read_decimals(cells: Cells) -> tuple[Scaled, Array]:
    """The cells' values, and which cells were plain decimals. The others count as 0."""
    letters = _letters(cells)
    is_exponent = (letters | 0x20) == ord("e")
    if not is_exponent.any():
        integers, decimals, _, recognised = _digits(letters, cells.lengths)
        return _scaled(integers, decimals), recognised
    suffix = _letters_after(is_exponent) + is_exponent.any(axis=0)
    mantissas = cells.shortened(0, np.minimum(suffix, cells.lengths))
    integers, decimals, _, recognised = _digits(_letters(mantissas), mantissas.lengths)
    exponents = cells._replace(lengths=np.maximum(suffix.astype(np.intp) - 1, 0))
    exponent = _digits(_letters(exponents, 4), exponents.lengths)
    usable = exponent.recognised & ~exponent.has_point & (np.abs(exponent.integers) <= _LARGEST_EXPONENT)
    recognised &= (is_exponent.sum(axis=0, dtype=np.uint8) <= 1) & (usable | (suffix == 0))
    return _scaled(integers * recognised, (decimals.astype(np.intp) - exponent.integers) * recognised), recognised


def _letters(cells: Cells, most: int = LONGEST) -> Array:
    return cells.letters(min(max(int(cells.lengths.max()), 1), most))


def _letters_after(marks: Array) -> Array:
    """How many letters follow each cell's one mark; 0 with no mark."""
    following = np.arange(len(marks) - 1, -1, -1, dtype=np.uint8)[:, None]
    counts: Array = (marks.view(np.uint8) * following).max(axis=0)
    return counts


def _digits(letters: Array, lengths: Array) -> _Mantissas:
    def count(marks: Array) -> Array:
        total: Array = marks.view(np.uint8).sum(axis=0, dtype=np.uint8)
        return total

    digits = letters - np.uint8(ord("0"))
    is_digit = digits < 10
    digits *= is_digit.view(np.uint8)
    digit_count = count(is_digit)
    if (digit_count == lengths).all():
        zeros = np.zeros(len(lengths), np.uint8)
        return _Mantissas(_integers(digits, np.full((len(digits), 1), 10, np.uint8)), zeros, zeros > 0, digit_count > 0)
    is_point, is_minus = letters == ord("."), letters == ord("-")
    is_sign = is_minus | (letters == ord("+"))
    is_sign[1:] &= letters[:-1] == 0
    points = count(is_point)
    recognised = (digit_count + points + count(is_sign) == lengths) & (points <= 1) & (digit_count > 0)
    sign = recognised.view(np.int8) * (1 - 2 * is_minus.any(axis=0).view(np.int8))
    integers = _integers(digits, is_digit.view(np.uint8) * np.uint8(9) + np.uint8(1), sign)
    return _Mantissas(integers, _letters_after(is_point) * recognised, points > 0, recognised)


def _integers(digits: Array, bases: Array, sign: Array | int = 1) -> Array:
    """Horner's rule by pairs, which keeps most of the work in narrow types. A base of 1 passes over a letter."""
    for dtype in (np.int8, np.int16, np.int32):
        if len(digits) == 1:
            break
        if len(digits) % 2:
            digits, bases = np.vstack([np.zeros_like(digits[:1]), digits]), np.vstack([np.ones_like(bases[:1]), bases])
        digits, bases = digits.astype(dtype, copy=False), bases.astype(dtype, copy=False)
        digits, bases = digits[::2] * bases[1::2] + digits[1::2], bases[::2] * bases[1::2]
    digits = digits.astype(np.result_type(digits, np.int8), copy=False) * sign
    total: Array = digits[0]
    for limb, base in zip(digits[1:], bases[1:], strict=True):
        fits = total.dtype != object and (np.abs(total) * base.astype(np.float64)).max() < INT64_SAFE / 2
        total = total.astype(np.int64 if fits else object, copy=False) * base + limb
    return total


def _scaled(integers: Array, decimals: Array) -> Scaled:
    most = max(int(decimals.max()), 0)
    if decimals.min() < most:
        shifts = most - decimals.astype(np.intp)
        powers = [10**shift for shift in range(int(shifts.max()) + 1)]
        fits = integers.dtype != object and len(powers) <= _INT64_DIGITS + 1
        fits = fits and (np.abs(integers) * np.array(powers, np.float64).take(shifts)).max() < INT64_SAFE / 2
        integers = integers * np.array(powers, np.int64 if fits else object).take(shifts)
    return lowest_terms(Scaled(integers, 10**most))
