"""Composes letters with accents that are drawn as glyphs of their own, as TeX draws them."""

import re
import unicodedata
from functools import cache

from salton.formats.documents.pdf.glyphs import REMOVED, Glyphs
from salton.formats.documents.pdf.layout import Box

COMBINING = {
    "`": "\u0300",
    "\u02cb": "\u0300",
    "\xb4": "\u0301",
    "\u02ca": "\u0301",
    "^": "\u0302",
    "\u02c6": "\u0302",
    "~": "\u0303",
    "\u02dc": "\u0303",
    "\xaf": "\u0304",
    "\u02c9": "\u0304",
    "\u02d8": "\u0306",
    "\u02d9": "\u0307",
    "\xa8": "\u0308",
    "\u02da": "\u030a",
    "\u02dd": "\u030b",
    "\u02c7": "\u030c",
    "\xb8": "\u0327",
    "\u02db": "\u0328",
}
DOTTED = {"\u0131": "i", "\u0237": "j"}
ACCENT = re.compile(f"[{re.escape(''.join(COMBINING))}]")
NEAR = 3
# An accent that is raised over a capital is a text object of its own, which PDFium may sort after
# the rest of the line.
FAR = 150
# Letters are of one word when they are closer than this share of their height.
TOUCHING = 0.12


def compose_accents(glyphs: Glyphs, text: str) -> str:
    """Only an accent that is drawn over or under a letter counts, so `a^b` stays as it is."""
    characters = list(text)
    box = cache(glyphs.box)
    for found in ACCENT.finditer(text):
        at, ink = found.start(), glyphs.ink(found.start())
        for base in _candidates(text, at):
            letter = DOTTED.get(characters[base], characters[base])
            composed = unicodedata.normalize("NFC", letter + COMBINING[found[0]])
            if len(composed) == 1 and _is_over(ink, box(base)):
                characters[base], characters[at] = composed, REMOVED
                _close_up(glyphs, characters, at)
                break
    return "".join(characters)


def _candidates(text: str, at: int) -> list[int]:
    after = range(at + 1, min(at + 1 + NEAR, len(text)))
    before = range(at - 1, max(at - FAR, -1), -1)
    near = [index for index in (*after, *before[:NEAR]) if text[index].isalpha()]
    return near + [index for index in before[NEAR:] if text[index].isupper()]


def _is_over(accent: Box, letter: Box) -> bool:
    centre = (accent.left + accent.right) / 2
    return letter.left < centre < letter.right and letter.is_level_with(accent, slack=0.3)


def _close_up(glyphs: Glyphs, characters: list[str], at: int) -> None:
    """Removes the spaces and line breaks that PDFium put around an accent inside a word."""
    nearby = range(max(at - NEAR, 0), min(at + NEAR + 1, len(characters)))
    drawn = [index for index in nearby if characters[index].strip().strip(REMOVED)]
    before = max((index for index in drawn if index < at), default=None)
    after = min((index for index in drawn if index > at), default=None)
    if before is None or after is None:
        return
    left, right = glyphs.box(before), glyphs.box(after)
    if left.is_level_with(right) and abs(right.left - left.right) < TOUCHING * left.height:
        characters[before + 1 : after] = REMOVED * (after - before - 1)
