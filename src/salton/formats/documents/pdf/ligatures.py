"""Puts the letters of right-to-left ligatures in reading order.

PDFium reverses right-to-left text by character, not by glyph, so a glyph that maps to several
letters comes out backwards. A glyph that maps to one presentation form is expanded after the
reversal, and comes out right. PDFium does not say which of the two a glyph was.
"""

import re
import unicodedata
from functools import cache
from itertools import groupby

from salton.formats.documents.pdf.glyphs import Glyphs

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff]{2,}")


def order_ligatures(glyphs: Glyphs, text: str) -> str:
    ligatures: dict[int, str] = {}
    for run in RIGHT_TO_LEFT.finditer(text):
        # The letters of one glyph share its box.
        for _, group in groupby(range(*run.span()), glyphs.ink):
            if len(indexes := list(group)) > 1:
                ligatures[indexes[0]] = text[indexes[0] : indexes[-1] + 1]
    if not ligatures:
        return text
    # Where both orders are ligatures, as lam-meem and meem-lam are, the page's others decide.
    page_is_backwards = sum(map(_backwardness, ligatures.values())) >= 0
    characters = list(text)
    for at, letters in ligatures.items():
        backwardness = _backwardness(letters)
        if backwardness > 0 or (backwardness == 0 and page_is_backwards):
            characters[at : at + len(letters)] = letters[::-1]
    return "".join(characters)


def _backwardness(letters: str) -> int:
    """Returns 1 if the letters are backwards, -1 if they are not, and 0 if either may be."""
    if letters not in _expansions():
        return 1
    return 0 if letters[::-1] in _expansions() else -1


@cache
def _expansions() -> frozenset[str]:
    """Returns the sequences of letters that Unicode has a single character for."""
    codes = [*range(0x0620, 0x0700), *range(0xFB1D, 0xFE00), *range(0xFE70, 0xFF00)]
    forms = [unicodedata.normalize(form, chr(code)) for code in codes for form in ("NFKC", "NFKD")]
    return frozenset(word for form in forms for word in form.split())
