"""Spellings that should match each other are folded into one."""

import re
import unicodedata

import regex

# These are soft hyphens, joiners, byte-order marks and the Arabic kashida. The zero-width space is
# not one, since it separates words.
_INVISIBLE = regex.compile(r"(?V1)[[\p{Default_Ignorable_Code_Point}\u0640]--\u200b]")
# Normalising sorts each run of marks in quadratic time; Unicode's stream-safe format allows 30.
_EXCESS_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")
# Writers often leave these marks out. In other scripts a mark makes a different letter.
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{Mn}+|(?<=\p{L})\u0301")
_UNDECOMPOSED = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i"}
    | {"ё": "е", "\u2010": "-"}
)
# This matches anything but ASCII, quotation marks, and plain Chinese.
_NEEDS_FOLDING = re.compile("[^\0-\x7f\u2018-\u201f\u3001\u3002\u4e00-\u9fff]")


def fold(text: str) -> str:
    """Removes compatibility forms, case and accents."""
    if text.isascii() or not _NEEDS_FOLDING.search(text):
        return text.lower()
    # ™ would otherwise become letters, glued to the name before it.
    text = _EXCESS_MARKS.sub(r"\1", _INVISIBLE.sub("", text)).replace("™", " ")
    text = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _ACCENTS.sub("", text)).translate(_UNDECOMPOSED)
