"""Names made legal and distinct, for a spec or for another language, without losing a mark of negation."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from perceptron_spec.base.numbers import normal_name

_OVERBARS = "\u0304\u0305"
_NOT_IN_A_NAME = re.compile(rf"(?:[^\w{_OVERBARS}]|[⁰¹²³⁴⁵⁶⁷⁸⁹])+")
# NFKC turns a bar or an accent that stands alone into a space and a combining mark.
_ANYWHERE = r"[~∼!¬]|(?<!\w)[\u0301-\u0305]|\\(?:bar|overline|neg|lnot|sim)\b"
_PRIME = r"['’‘′`]"
_BEFORE = re.compile(rf"(?:{_ANYWHERE}|{_PRIME}|[-‐–—−/*#^])\s*(.+)")
_AFTER = re.compile(rf"(\w+(?:\[[0-9]+\])*|\([^()]*\))\s*(?:{_ANYWHERE}|{_PRIME}|[-‐–—−/\\*#])")
_INSIDE = re.compile(rf"{_ANYWHERE}|(?!(?<=\w{{3}}).s\b){_PRIME}|(?<![\w)\]])[-−/](?=[\w(])")
_MEANINGLESS_AT_THE_ENDS = " ()[]{}<>?:.%$"


class Namer:
    """Hands out each name once. `legal` must leave a legal name as it is, and keep one legal when `_2` is added."""

    def __init__(self, legal: Callable[[str], str], reserved: Iterable[str] = ()) -> None:
        self._legal = legal
        self._reserved = frozenset(reserved)
        self._taken = set(self._reserved)
        self._suffixes: dict[str, count[int]] = {}

    def name(self, wanted: str) -> str:
        name = stem = self._legal(wanted)
        if stem in self._reserved:
            name = f"{stem}_"
        while name in self._taken:
            name = f"{stem}_{next(self._suffixes.setdefault(stem, count(2)))}"
        self._taken.add(name)
        return name

    def names(self, wanted: Sequence[str]) -> list[str]:
        """A name that is fine as it stands is never displaced, and the order given changes no result."""
        found = [""] * len(wanted)
        changed = []
        for index, name in enumerate(wanted):
            if name not in self._taken and self._legal(name) == name:
                self._taken.add(name)
                found[index] = name
            else:
                changed.append(index)
        for index in sorted(changed, key=wanted.__getitem__):
            found[index] = self.name(wanted[index])
        return found


def is_negated(header: str) -> bool:
    """Whether a header has a mark that may mean negation: `~y`, `y'` and `/y` do, but `carry-in` and `km/h` do not."""
    header = unicodedata.normalize("NFKC", header).strip()
    return _spelt_out(header) != header


def signal_name(header: str) -> str:
    """`carry in` gives `carry_in`, and `~y` gives `not_y`. An unknown mark leaves an underscore: `Q+` gives `Q_`."""
    text = _spelt_out(unicodedata.normalize("NFKC", header).strip()).strip(_MEANINGLESS_AT_THE_ENDS)
    name = "".join(letter if f"_{letter}".isidentifier() else "_" for letter in text)
    return normal_name(name) or normal_name(f"_{name}") or "_"


def _spelt_out(header: str) -> str:
    """The header with `not` for each mark of negation."""
    if match := _BEFORE.fullmatch(header) or _AFTER.fullmatch(header):
        return "not_" + _INSIDE.sub("_not_", match[1]).strip(_MEANINGLESS_AT_THE_ENDS)
    return _INSIDE.sub("_not_", header)


def legal_name(text: str) -> str:
    """A name that a spec can hold. `~y` and `y'` give `not_y`, so that neither is ever taken for `y`."""
    may_be_negated = not text.isidentifier() and any(map(is_negated, text.split(".")))
    return signal_name(text) if may_be_negated else cleaned_name(text)


def cleaned_name(text: str) -> str:
    """Without its punctuation: `a[3]` gives `a_3`, `fa.sum` gives `fa_sum` and `1GAT(0)` gives `n1GAT_0`."""
    name = normal_name(text)
    if name is None:
        joined = "_".join(filter(None, _NOT_IN_A_NAME.split(unicodedata.normalize("NFKC", text))))
        if not joined.isascii():
            joined = "".join(letter for letter in joined if f"_{letter}".isidentifier())
        name = normal_name(joined) or normal_name(f"n{joined}") or "n"
    return "not_" if name == "not" else name


def ascii_name(text: str) -> str:
    """A legal name in ASCII: accents are dropped, and an overbar or any other letter stands as its code point."""
    name = legal_name(text)
    if name.isascii():
        return name
    parts = unicodedata.normalize("NFD", name)
    letters = (part for part in parts if part in _OVERBARS or not "\u0300" <= part <= "\u036f")
    composed = unicodedata.normalize("NFC", "".join(letters))
    return "".join(letter if letter.isascii() else f"u{ord(letter):04x}" for letter in composed)
