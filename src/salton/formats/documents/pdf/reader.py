"""A PDF's text by page, under the headings of its bookmarks."""

import re
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import pairwise

import pypdfium2 as pdfium

from salton.formats.documents.section import Mark, Outline
from salton.formats.input_file import BLOCK_BYTES, InputFile

# PDFium is not thread-safe, even across documents.
PDFIUM_LOCK = threading.Lock()
# PDFium joins a word that was broken across lines, and leaves U+0002 for the hyphen.
LEFTOVERS = dict.fromkeys(map(ord, "\ufffe\x02\0"))
STREAM_START = re.compile(rb">>\s*stream\r?\n")
PICTURE = re.compile(rb"/Subtype\s*/Image")


def outlines(input_file: InputFile) -> list[Outline]:
    input_file.file.seek(0)
    content = input_file.file.read()
    _check_size(input_file, content)
    try:
        with PDFIUM_LOCK, closing(pdfium.PdfDocument(content)) as document:
            return [_outline(input_file, document)]
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise input_file.no_text("an encrypted PDF; save a copy without the password") from None
        raise input_file.error("damaged, or not a PDF; get a new copy") from None


def _check_size(input_file: InputFile, content: bytes) -> None:
    """Count what the deflated streams unpack to, since PDFium holds each in memory whole."""
    unpacked = position = 0
    while found := STREAM_START.search(content, position):
        dictionary = content[position : found.start()].rpartition(b"endobj")[2]
        position = found.end()
        # Pictures are not unpacked for their text, and a blank one packs very well.
        if PICTURE.search(dictionary):
            continue
        inflater = zlib.decompressobj()
        with suppress(zlib.error):
            while not inflater.eof and (block := content[position : position + BLOCK_BYTES]):
                unpacked += len(inflater.decompress(block))
                position += len(block) - len(inflater.unused_data)
                input_file.check_size(unpacked)


def _outline(input_file: InputFile, document: pdfium.PdfDocument) -> Outline:
    lines: list[str] = []
    starts = [0]
    count = 0
    for number in range(len(document)):
        with closing(document[number]) as page, closing(page.get_textpage()) as text:
            # Text that lies off the page is left out, as a viewer leaves it.
            content = text.get_text_bounded().translate(LEFTOVERS)
        input_file.check_characters(count := count + len(content))
        lines += content.splitlines()
        starts.append(len(lines))
    if not any(map(str.strip, lines)):
        raise input_file.no_text("a PDF with no text, only pictures or blank pages; run OCR on it")
    spans = [range(start, end) for start, end in pairwise(starts)]
    pages = [number for number, span in enumerate(spans, 1) for _ in span]
    marks = list(_bookmarks(document, lines, spans))
    try:
        title = document.get_metadata_value("Title")
    except UnicodeError:
        title = ""
    return Outline(lines, marks, title, pages=pages)


def _bookmarks(
    document: pdfium.PdfDocument, lines: list[str], spans: list[range]
) -> Iterator[Mark]:
    """Places each bookmark at the line with its title, or else as early on its page as fits."""
    floors: dict[int, int] = {}
    for bookmark in document.get_toc():
        destination = bookmark.get_dest()
        page = destination.get_index() if destination else None
        try:
            name = bookmark.get_title()
        except UnicodeError:
            continue
        if page is None or page >= len(spans):
            continue
        rest = range(floors.get(page, spans[page].start), spans[page].stop)
        wanted = _letters(name)
        at = next((at for at in rest if _letters(lines[at]) == wanted), None)
        start, body = (rest.start, rest.start) if at is None else (at, at + 1)
        floors[page] = body
        yield Mark(start, body, bookmark.level, name)


def _letters(text: str) -> str:
    """Returns a heading without the number and spacing that its bookmark may lack."""
    return "".join(filter(str.isalpha, text.casefold()))
