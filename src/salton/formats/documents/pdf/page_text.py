"""The text that a page draws, as lines with their places."""

import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium

from salton.formats.documents.pdf.accents import ACCENT, compose_accents
from salton.formats.documents.pdf.glyphs import LINE_END_HYPHEN, REMOVED, Glyphs
from salton.formats.documents.pdf.layout import WIDE_GAP, Box, Cell, Line, Page
from salton.formats.documents.pdf.ligatures import order_ligatures

# A lone carriage return ends no line, since Word for Mac maps its spaces to text that has one.
LINE = re.compile(f"[^\n{LINE_END_HYPHEN}]+{LINE_END_HYPHEN}?")
WORD = re.compile(rf"[^\s{REMOVED}](?:\S*[^\s{REMOVED}])?")
DRAWN = re.compile(rf"[^\s{REMOVED}]")


def read_page(page: pdfium.PdfPage) -> Page:
    """Reads the text of each direction apart, with the page turned so that it is upright."""
    box = Box(*page.get_bbox())
    with closing(Glyphs(page, 0)) as glyphs:
        directions = _directions(glyphs)
        if directions <= {0}:
            return Page(box, 0, _rows(_lines(glyphs, glyphs.text, box)), [])
        if is_mixed := len(directions) > 1:
            directions = {glyphs.turns_at(found.start()) for found in DRAWN.finditer(glyphs.text)}
    lines: dict[int, list[Line]] = {}
    for turns in sorted(directions):
        with closing(Glyphs(page, turns)) as glyphs:
            text = _upright_text(glyphs) if is_mixed else glyphs.text
            lines[turns] = _rows(_lines(glyphs, text, box.turned(turns)))
    main = max(lines, key=lambda turns: sum(len(line.text) for line in lines[turns]))
    asides = [line for turns in lines if turns != main for line in lines[turns]]
    return Page(box.turned(main), main, lines[main], asides)


def _directions(glyphs: Glyphs) -> set[int]:
    """Samples both ends of each line, which spares most pages a call for every character."""
    directions = set()
    for line in LINE.finditer(glyphs.text):
        if first := DRAWN.search(line[0]):
            ends = first.start(), len(line[0].rstrip()) - 1
            directions |= {glyphs.turns_at(line.start() + at) for at in ends}
    return directions


def _upright_text(glyphs: Glyphs) -> str:
    def keep_upright(found: re.Match[str]) -> str:
        return found[0] if glyphs.turns_at(found.start()) == glyphs.turns else "\n"

    return DRAWN.sub(keep_upright, glyphs.text)


def _lines(glyphs: Glyphs, text: str, page: Box) -> Iterator[Line]:
    """Yields PDFium's lines, with a cell for each word."""
    if ACCENT.search(text):
        text = compose_accents(glyphs, text)
    text = order_ligatures(glyphs, text)
    for line in LINE.finditer(text):
        words, extents = [], []
        for found in WORD.finditer(text, *line.span()):
            first, last = glyphs.box(found.start()), glyphs.box(found.end() - 1)
            # Text that lies off the page is left out, as a viewer leaves it.
            if _overlap(first, page) or _overlap(last, page):
                left, right = min(first.left, last.left), max(first.right, last.right)
                words.append(Cell(_spelling(found[0]), left, right))
                extents.append((first.bottom, first.top))
        if words:
            # The middle word of the sorted ones is seldom a superscript or a large symbol.
            bottom, top = sorted(extents)[len(extents) // 2]
            yield Line.of(words, bottom, top)


def _rows(lines: Iterator[Line]) -> list[Line]:
    """Joins lines that stand side by side, which PDFium parts when it takes a page for vertical."""
    rows: list[list[Line]] = []
    for line in lines:
        before = rows[-1][-1].box if rows else None
        if before and before.is_level_with(line.box, slack=-0.3) and before.right < line.box.left:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [row[0].with_cells(list(_cells(row))) for row in rows]


def _cells(row: list[Line]) -> Iterator[Cell]:
    words = [word for line in row for word in line.cells]
    wide_gap = WIDE_GAP * row[0].box.height
    texts: list[str] = []
    _, left, right = words[0]
    for word in words:
        if texts and max(word.left - right, left - word.right) >= wide_gap:
            yield Cell(" ".join(texts), left, right)
            texts, left, right = [], word.left, word.right
        texts.append(word.text)
        left, right = min(left, word.left), max(right, word.right)
    yield Cell(" ".join(texts), left, right)


def _overlap(glyph: Box, page: Box) -> bool:
    is_beside = glyph.right < page.left or glyph.left > page.right
    return not is_beside and glyph.top >= page.bottom and glyph.bottom <= page.top


def _spelling(word: str) -> str:
    if word.isprintable():
        return word
    word = word.replace(REMOVED, "").replace(LINE_END_HYPHEN, "-")
    # This pairs the surrogates, and replaces any that has no partner.
    return word.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
