"""The characters of a page in PDFium's order, and where each is drawn."""

import math
import re

import pypdfium2 as pdfium

from salton.formats.documents.pdf.layout import Box

# This stands for a character that was taken out, so that the others keep their indexes.
REMOVED = "\0"
# PDFium leaves out the line break after a hyphen, and puts this in the hyphen's place.
LINE_END_HYPHEN = "\x02"
_UNPRINTABLE = re.compile("[\x01-\x08\x0e-\x1b\ufffe]")


class Glyphs:
    """`text` has one character for each of PDFium's indexes, so surrogates are not paired."""

    def __init__(self, page: pdfium.PdfPage, turns: int) -> None:
        # PDFium orders text as the page is shown, which is right only for text shown upright.
        page.set_rotation(90 * turns)
        self.turns = turns
        self._text_page = page.get_textpage()
        self._raw = self._text_page.raw
        self._rectangle = pdfium.raw.FS_RECTF()
        self.text = _UNPRINTABLE.sub(self._mark, self._characters())

    def close(self) -> None:
        self._text_page.close()

    def _characters(self) -> str:
        count = self._text_page.count_chars()
        buffer = (pdfium.raw.FPDF_WCHAR * (2 * count + 1))()
        written = pdfium.raw.FPDFText_GetText(self._raw, 0, count, buffer)
        text = bytes(buffer)[: 2 * max(written - 1, 0)].decode("utf-16-le", "surrogatepass")
        if len(text) == count:
            return text
        # The bulk call skips control characters, which shifts the indexes.
        codes = (pdfium.raw.FPDFText_GetUnicode(self._raw, at) for at in range(count))
        return "".join(chr(code) if code <= 0x10FFFF else REMOVED for code in codes)

    def _mark(self, found: re.Match[str]) -> str:
        is_hyphen = pdfium.raw.FPDFText_IsHyphen(self._raw, found.start()) == 1
        return LINE_END_HYPHEN if is_hyphen else REMOVED

    def box(self, at: int) -> Box:
        """Returns the glyph's advance by its font's height."""
        found = self._rectangle
        pdfium.raw.FPDFText_GetLooseCharBox(self._raw, at, found)
        box = Box(found.left, found.bottom, found.right, found.top)
        return box.turned(self.turns) if self.turns else box

    def ink(self, at: int) -> Box:
        """Returns the bounds of the glyph's outline."""
        return Box(*self._text_page.get_charbox(at)).turned(self.turns)

    def turns_at(self, at: int) -> int:
        """Returns how many clockwise quarter turns of the page bring the glyph upright."""
        angle: float = pdfium.raw.FPDFText_GetCharAngle(self._raw, at)
        # A negative font size turns a glyph over, and the angle does not count that.
        if pdfium.raw.FPDFText_GetFontSize(self._raw, at) < 0:
            angle += math.pi
        return -round(angle / (math.pi / 2)) % 4 if math.isfinite(angle) else 0
