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


def lowest_terms(values: Scaled, telling: Array) -> Scaled:
    """`telling` holds a few of the numerators: those least likely to share a factor with the denominator."""
    numerators, divisor = values.numerators, math.gcd(values.denominator, *telling.tolist())
    if divisor > 1 and not numerators.any():
        return Scaled(np.zeros(numerators.shape, np.int8))
    rest = numerators.ravel()
    # A few numbers usually settle it, which spares a gcd of each.
    while divisor > 1 and rest.size:
        divisor = math.gcd(divisor, *rest[:32].tolist())
        if divisor > 1:
            rest = rest.astype(np.int64 if rest.dtype != object and divisor < INT64_SAFE else object, copy=False)
            rest = rest[rest % divisor != 0]
    if divisor == 1:
        return Scaled(narrowed(numerators), values.denominator)
    return Scaled(narrowed(numerators.astype(rest.dtype) // divisor), values.denominator // divisor)
