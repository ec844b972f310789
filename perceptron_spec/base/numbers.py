"""Exact numbers and names, read from text and written back."""

import math
import re
import unicodedata
from decimal import ROUND_DOWN, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from perceptron_spec.base import limits
from perceptron_spec.base.diagnostics import Problem

Number = int | Fraction

# Not NFKC, which would turn a pasted 2² into 22.
_PASTED = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: 0x2D, 0x3000: 0x20, 0xA0: 0x20}
_DIGITS = r"[0-9]+(?:_[0-9]+)*"
UNSIGNED_NUMBER = rf"0[xX][0-9a-fA-F_]+|0[bB][01_]+|(?:{_DIGITS}\.?(?:{_DIGITS})?|\.{_DIGITS})(?:[eE][-+]?[0-9]+)?"
_NUMBER = re.compile(rf"([-+]?)((?>{UNSIGNED_NUMBER}))(?: */ *((?>{UNSIGNED_NUMBER})))?")
_SUPERSCRIPTS = frozenset("⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_DECIMALS = 1200


def plain_text(text: str) -> str:
    """Text with full-width forms and the minus sign, as pasted from a page, turned to ASCII."""
    return text if text.isascii() else text.translate(_PASTED)


def normal_name(text: str) -> str | None:
    """The form in which a name is compared, or None if the text is not a name."""
    if not text.isascii():
        if not _SUPERSCRIPTS.isdisjoint(text):
            return None
        text = unicodedata.normalize("NFKC", text)
    return text if text.isidentifier() else None


def simplest(value: Number) -> Number:
    return value.numerator if value.denominator == 1 else value


def ratio(numerator: int, denominator: int) -> Number:
    return numerator if denominator == 1 else simplest(Fraction(numerator, denominator))


def size_of(value: Number) -> Number:
    """`abs`, with a type that is still a Number."""
    return -value if value < 0 else value


def bits_of(value: Number) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


@lru_cache(maxsize=1 << 14)
def parse_number(text: str) -> Number | None:
    """The exact value of `3`, `-.5`, `1e-3`, `1/3` or `0xFF`; None for any other text."""
    whole, _, decimals = text.partition(".")
    if len(text) < 100 and text.isascii() and (whole.removeprefix("-") + decimals).isdigit():
        return ratio(int(whole + decimals), 10 ** len(decimals))  # Nearly every weight, in a third of the time.
    match = _NUMBER.fullmatch(plain_text(text).strip())
    if not match:
        return None
    sign, top, bottom = match.groups()
    value = _unsigned(top)
    if bottom:
        divisor = _unsigned(bottom)
        if divisor == 0:
            raise Problem("division-by-zero", f"{text} divides by zero", "change the divisor")
        value = simplest(Fraction(value, divisor))
    limits.check_bits(bits_of(value))
    return -value if sign == "-" else value


def _unsigned(text: str) -> Number:
    text = text.replace("_", "").lower()
    if text.startswith(("0x", "0b")):
        return int(text[:2] + "0" + text[2:], 0)
    mantissa, _, exponent = text.partition("e")
    whole, _, decimals = mantissa.partition(".")
    decimals = decimals.rstrip("0")
    digits = (whole + decimals).lstrip("0")
    if not digits:
        return 0
    # A decimal digit is worth more than 3 bits, so these refuse only what is surely too large.
    limits.check_bits(3 * max(len(digits), len(exponent)))
    power = int(exponent or 0) - len(decimals)
    limits.check_bits(3 * (abs(power) - len(digits)))
    scale: int = 10 ** abs(power)
    return int(digits) * scale if power >= 0 else ratio(int(digits), scale)


def format_number(value: Number) -> str:
    """Exact text: a decimal where one exists, such as `0.05`, else a fraction, such as `1/3`."""
    numerator, denominator = value.numerator, value.denominator
    if denominator == 1:
        return _integer_text(numerator)
    twos = (denominator & -denominator).bit_length() - 1
    rest, fives = denominator >> twos, 0
    while rest % 5 == 0:
        rest, fives = rest // 5, fives + 1
    decimals = max(twos, fives)
    if rest != 1 or decimals > _MOST_DECIMALS or numerator.bit_length() > limits.NUMBER_BITS // 2:
        return f"{_integer_text(numerator)}/{_integer_text(denominator)}"
    digits = _integer_text(abs(numerator) * 10**decimals // denominator).rjust(decimals + 1, "0")
    return f"{'-' if numerator < 0 else ''}{digits[:-decimals]}.{digits[-decimals:]}"


def short_number(
    value: Number, longest: int = 24, digits: int = 12, mark: str = "...", cuts_integers: bool = False
) -> str:
    """Exact if that takes at most `longest` characters. Otherwise it is cut, with `mark` where more digits follow."""
    text = format_number(value)
    if len(text.lstrip("-")) <= longest or (value.denominator == 1 and not cuts_integers):
        return text
    whole_digits = len(str(size_of(value) // 1)) if size_of(value) < 10**7 else 0
    context = Context(prec=max(digits, whole_digits + 1), rounding=ROUND_DOWN)
    near = context.divide(value.numerator, value.denominator)
    if Fraction(near) == value:
        near, mark = near.normalize(context), ""
    mantissa, e, exponent = (f"{near:f}" if -5 < near.adjusted() < 7 else f"{near:e}").partition("e")
    return mantissa + mark + e + exponent.lstrip("+")


def format_count(count: int) -> str:
    """A number of rows, as a power of two once the digits stop meaning anything."""
    if count < 10**13:
        return f"{count:,}"
    return f"2^{count.bit_length() - 1}" if count.bit_count() == 1 else f"2^{math.log2(count):.1f}"


def _integer_text(value: int) -> str:
    # str() refuses integers of more than 4,300 digits.
    return str(value) if value.bit_length() < 14_000 else format(Decimal(value), "f")
