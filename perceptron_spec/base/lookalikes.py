"""Characters that a page or an input method leaves in place of the ASCII ones that a spec needs."""

import re

_PUNCTUATION = {
    "：": ("a full-width colon", ": "),
    "，": ("a full-width comma", ", "),
    "、": ("an ideographic comma", ", "),
    "。": ("an ideographic full stop", "."),
    **{wide: ("a full-width bracket", plain) for wide, plain in zip("［］｛｝「」【】", "[]{}[][]", strict=True)},
    "｜": ("a full-width bar", "|"),
    **dict.fromkeys("“”‘’", ("a curly quote", '"')),
}
_OPERATORS = {
    **dict.fromkeys("‐‑‒–—―ーｰ", ("a dash, not a minus sign", "-")),
    **dict.fromkeys("×·⋅", ("a printed operator", "*")),
    **{
        symbol: ("a printed operator", plain)
        for symbol, plain in zip(
            "÷≤≦≥≧≠∧∨¬⊕", ["/", "<=", "<=", ">=", ">=", "!=", "and", "or", "not", "^"], strict=True
        )
    },
}
_MEANINGS = _PUNCTUATION | _OPERATORS
# After kana, the long-vowel mark is a letter of the word.
_ANY = re.compile(rf"(?<![\u3040-\u30ff\uff66-\uff9f])[ーｰ]|(?![ーｰ])[{''.join(_MEANINGS)}]")
_ANY_PUNCTUATION = re.compile(f"[{''.join(_PUNCTUATION)}]")


def lookalike_remedy(text: str, only_punctuation: bool = False) -> str:
    """What the first such character in the text is, and what to type for it. Empty if there is none."""
    found = (_ANY_PUNCTUATION if only_punctuation else _ANY).search(text)
    if not found:
        return ""
    what, plain = _MEANINGS[found[0]]
    return f"'{found[0]}' is {what}: type '{plain}' in its place"
