"""Text for a picture: how wide it is, how it is shortened, and how numbers are written."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from perceptron_spec.base.numbers import Number, short_number, size_of
from perceptron_spec.model.definition import Label
from perceptron_spec.model.ports import PortValue

# In ems, a little over the widths in DejaVu Sans, which matplotlib ships and which few fonts exceed.
_WIDTHS = {
    letter: width
    for letters, width in (
        (" .,:;'|/\\ijlIJ·", 0.33),
        ("()[]!-frt", 0.41),
        ('"*?_csz', 0.54),
        ("0123456789$`{}abdeghknopquvxyEFLPSTY", 0.64),
        ("ABCDGHKNOQRUVXZ&", 0.77),
        ("+−=<>≈≥≤×#^~wM→", 0.86),
    )
    for letter in letters
}
_BOLDER = 1.15
_MOST_EXACT_LETTERS = 10
_KEPT_DIGITS = 4


@lru_cache(maxsize=4096)
def _letter_width(letter: str) -> float:
    if unicodedata.combining(letter):
        return 0
    is_narrow = letter.isalpha() and unicodedata.east_asian_width(letter) not in "WF" and letter not in "mW"
    return _WIDTHS.get(letter) or (0.7 if is_narrow and letter.islower() else 0.85 if is_narrow else 1.0)


def text_width(text: str, size: float, bold: bool = False) -> float:
    """An estimate that needs no font, so that one layout serves matplotlib and any browser."""
    return sum(map(_letter_width, text)) * size * (_BOLDER if bold else 1)


def one_line(text: str) -> str:
    """Without line breaks and control characters, which no font draws and XML forbids."""
    return "".join(letter for letter in " ".join(text.split()) if letter.isprintable())


def _fitting(text: str, ems: float) -> int:
    """How many letters fit."""
    for count, letter in enumerate(text):
        ems -= _letter_width(letter)
        if ems < 0:
            return count
    return len(text)


def shortened(text: str, ems: float = 16) -> str:
    """A long name loses its middle, since names that are alike tend to differ at the end."""
    text = one_line(text)
    if _fitting(text, ems) == len(text):
        return text
    return f"{text[: _fitting(text, ems * 0.6)]}…{text[len(text) - _fitting(text[::-1], ems * 0.4 - 1) :]}"


def wrapped(text: str, ems: float, most_lines: int = 3) -> list[str]:
    """Broken at spaces or, in a script that has none, anywhere."""
    lines: list[str] = []
    rest = one_line(text[:2000])
    while rest:
        end = _fitting(rest, ems)
        if end < len(rest) and len(lines) == most_lines - 1:
            return [*lines, rest[: end - 1].rstrip() + "…"]
        if end < len(rest) and " " in rest[end // 2 : end + 1]:
            end = rest.rindex(" ", 0, end + 1)
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return lines


def number_text(value: Number) -> str:
    """Exact where that is short. A number that is cut has `…` where its other digits would be."""
    return short_number(value, _MOST_EXACT_LETTERS, _KEPT_DIGITS, "…", cuts_integers=True).replace("-", "−")


def range_text(low: Number, high: Number) -> str:
    return number_text(low) if low == high else f"{number_text(low)} to {number_text(high)}"


def value_text(value: PortValue, label: Label | None = None) -> str:
    """A port's value, with the words that its label has for it."""
    if isinstance(value, list):
        return shortened(f"[{', '.join(map(number_text, value[:8] + value[8:][-8:]))}]")
    words = label.values.get(value) if label else None
    return f"{number_text(value)} ({shortened(words, 20)})" if words else number_text(value)


def linear_text(terms: Iterable[tuple[Number, str]]) -> str:
    """Such as `0.5·x1 − x2 + 0.7`, from pairs of a factor and a name. The constant has an empty name."""
    text = ""
    for factor, name in terms:
        if factor:
            size = number_text(size_of(factor))
            text += f" {'−' if factor < 0 else '+'} {name if size == '1' and name else f'{size}·{name}'.rstrip('·')}"
    return (text[3:] if text.startswith(" +") else text.replace(" ", "", 2)) or "0"
