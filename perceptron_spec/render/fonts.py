"""Finding installed fonts for the letters that matplotlib's own font lacks. matplotlib itself searches only by name."""

import warnings
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from perceptron_spec.base.diagnostics import quoted

_OWN_FAMILY = "DejaVu Sans"
_PREFERRED = ("cjk jp", "sans jp", "hiragino", "yu gothic", "meiryo", "ipa", "ms gothic", "cjk", "noto sans")
_PLACEHOLDERS = "last resort"
"""A family that has every letter, but only as a box."""


class MissingFont(UserWarning):
    """Its argument is the letters that no installed font has."""

    def __str__(self) -> str:
        return (
            f"no installed font has {quoted(self.args[0], 12)}, so boxes are drawn; install one that does, such as"
            " Noto Sans CJK for Japanese (on Debian or Ubuntu: apt install fonts-noto-cjk)"
        )


class Fonts(NamedTuple):
    families: list[str]
    missing: frozenset[str]

    def drawable(self, text: str) -> str:
        """With a box for each letter that no font has, of which matplotlib would warn one by one."""
        return "".join("□" if letter in self.missing else letter for letter in text)


def fonts_for(text: str) -> Fonts:
    families, missing = [_OWN_FAMILY], set(text)
    missing -= _letters_in(font_manager.findfont(font_manager.FontProperties(family=[_OWN_FAMILY])), missing)
    for entry in _installed() if missing else ():
        if found := _letters_in(entry.fname, missing):
            families.append(entry.name)
            missing -= found
        if not missing:
            break
    if missing:
        warnings.warn(MissingFont("".join(sorted(missing))), stacklevel=2)
    return Fonts(families, frozenset(missing))


def _letters_in(path: str, letters: set[str]) -> set[str]:
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):  # removed since matplotlib listed it
        return set()
    return {letter for letter in letters if font.get_char_index(ord(letter))}


def _installed() -> Iterator[font_manager.FontEntry]:
    """One face of each family, the likeliest first; then those installed since matplotlib made its list."""
    seen: set[str] = set()
    for is_second_look in (False, True):
        if is_second_look:
            _list_new_fonts()
        for entry in sorted(font_manager.fontManager.ttflist, key=_preference):
            if entry.name not in seen and _PLACEHOLDERS not in entry.name.lower():
                seen.add(entry.name)
                yield entry


def _preference(entry: font_manager.FontEntry) -> tuple[bool, int, str]:
    name = entry.name.lower()
    rank = next((rank for rank, word in enumerate(_PREFERRED) if word in name), len(_PREFERRED))
    return any(word in name for word in ("serif", "mincho", "mono")), rank, name


@cache
def _list_new_fonts() -> None:
    listed = {entry.fname for entry in font_manager.fontManager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - listed):
        try:
            font_manager.fontManager.addfont(path)
        except (OSError, RuntimeError):  # damaged, or of a kind that matplotlib cannot draw
            continue
