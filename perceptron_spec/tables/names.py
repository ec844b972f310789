"""Making a signal's name from a header, without losing a mark of negation."""

import re
import unicodedata

from perceptron_spec.numbers import normal_name

# NFKC turns a bar or an accent that stands alone into a space and a combining mark.
_ANYWHERE = r"[~∼!¬]|(?<!\w)[\u0301-\u0305]|\\(?:bar|overline|neg|lnot|sim)\b"
_PRIME = r"['’‘′`]"
_BEFORE = re.compile(rf"(?:{_ANYWHERE}|{_PRIME}|[-‐–—−/*#^])\s*(.+)")
_AFTER = re.compile(rf"(\w+(?:\[[0-9]+\])*|\([^()]*\))\s*(?:{_ANYWHERE}|{_PRIME}|[-‐–—−/\\*#])")
_INSIDE = re.compile(rf"{_ANYWHERE}|(?!(?<=\w{{3}}).s\b){_PRIME}|(?<![\w)\]])[-−/](?=[\w(])")
_MEANINGLESS_AT_THE_ENDS = " ()[]{}<>?:.%$"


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
