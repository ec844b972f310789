"""Putting pieces of exact arrays together, in the narrowest type that holds them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from perceptron_spec.base import limits
from perceptron_spec.model.exact import INT64_SAFE, Array, Scaled, magnitude, multiplied


def narrowed(array: Array) -> Array:
    if array.dtype == np.int8:
        return array
    largest = magnitude(array)
    return array.astype(np.min_scalar_type(-largest - 1) if largest < INT64_SAFE else object, copy=False)


def distinct(array: Array) -> Array:
    """Its different values, ascending. Sorting is far quicker than `numpy.unique` when there are millions."""
    ordered = np.sort(array, axis=None, kind="stable" if array.itemsize <= 2 else None)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def stored_bytes(array: Array) -> int:
    """Roughly what the values take, judging Python integers by a sample."""
    if array.dtype != object or not array.size:
        return array.nbytes
    return array.size * (8 + magnitude(array.flat[:: array.size // 97 + 1]).bit_length() // 8)


def check_room(count: int, bits: int) -> None:
    """Refuse `count` numbers of `bits` each if they would not fit the limits."""
    limits.check_bits(bits, "the common denominator of these numbers")
    if count * bits > 8 * limits.DATA_BYTES:
        remedy = "use fewer numbers, or round the very small ones to 0"
        raise limits.too_large("this data, held exactly,", limits.DATA_BYTES // 2**20, "MB", remedy)


def common_denominator(denominators: set[int], count: int) -> int:
    common = 1
    for denominator in denominators:
        common = math.lcm(common, denominator)
        check_room(count, common.bit_length())
    return common


def assembled(shape: tuple[int, ...], pieces: Sequence[tuple[Any, Scaled]]) -> Scaled:
    """An array with each piece at its index, later pieces over earlier ones, and 0 elsewhere."""
    denominator = common_denominator({piece.denominator for _, piece in pieces}, math.prod(shape))
    arrays = [multiplied(piece.numerators, denominator // piece.denominator) for _, piece in pieces]
    whole = np.zeros(shape, np.result_type(np.int8, *{array.dtype for array in arrays}))
    for (index, _), array in zip(pieces, arrays, strict=True):
        whole[index] = array
    return Scaled(whole, denominator)


def stacked(parts: Sequence[Scaled]) -> Scaled:
    """The rows of each part in turn."""
    pieces, start = [], 0
    for part in parts:
        pieces.append((slice(start, start + len(part.numerators)), part))
        start += len(part.numerators)
    return assembled((start, *parts[0].numerators.shape[1:]), pieces)


def lowest_terms(values: Scaled) -> Scaled:
    numerators, denominator = values
    # A few numbers usually show that there is no common factor, which spares a gcd of each.
    divisor = math.gcd(denominator, *numerators[:32].tolist())
    if divisor > 1:
        divisor = math.gcd(divisor, int(np.gcd.reduce(numerators)))
    if divisor > 1 and numerators.any():
        numerators = numerators // divisor
    return Scaled(narrowed(numerators), denominator // divisor)
