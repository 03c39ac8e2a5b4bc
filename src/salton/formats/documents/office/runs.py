"""Runs of text joined into the words that a reader sees."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from string import ascii_letters

from salton.formats.documents.superscripts import is_one_word

# A run is its text and whether it is a superscript.
Run = tuple[str, bool]

# A mass number stays with its element, as in 14C. "A" and "I" are more often words.
ELEMENT = re.compile(r"[B-HJ-Z]\b")
# A field can hold ruby as an equation, such as EQ \o\ad(\s\up 9(reading),base).
RUBY_FIELD = re.compile(r"\s*EQ\b.*?\\s\\up ?\d+\(([^()]*)\)[,;]([^()]*)\)")
SYMBOL_FONT = dict(
    zip(
        f"{ascii_letters}\xa3\xae\xb0\xb1\xb3\xb4\xb7".encode("latin-1"),
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ≤→°±≥×•",
        strict=True,
    )
)


def join_runs(runs: Iterable[Run]) -> str:
    """Sets a superscript, such as a citation, apart from the words on either side of it."""
    pieces = [""]
    for is_raised, group in groupby(runs, itemgetter(1)):
        text, before = "".join(map(itemgetter(0), group)), pieces[-1]
        if text[:1].isalnum() and _needs_space(before, text, is_raised):
            pieces.append(" ")
        pieces.append(text)
    return "".join(pieces)


def _needs_space(before: str, text: str, is_raised: bool) -> bool:
    if not is_raised:
        return before[-1:].isalnum() and not ELEMENT.match(text)
    # A citation after a full stop needs a space too, or "2019.12" would be read as a number.
    return bool(before[-1:].strip()) and not is_one_word(before, text)


def symbol(font: str, code: int) -> str:
    """Returns a character of a font that has its own encoding. A dingbat becomes a space."""
    if font.lower() != "symbol":
        return " "
    byte = code & 0xFF
    return SYMBOL_FONT.get(byte) or (chr(byte) if 0x20 <= byte < 0x40 else " ")
