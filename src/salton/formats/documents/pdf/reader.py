"""A PDF's text by page, under the headings of its bookmarks."""

import re
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import accumulate, pairwise

import pypdfium2 as pdfium

from salton.formats.documents.pdf.annotations import form_environment, read_annotations, with_values
from salton.formats.documents.pdf.columns import order_columns
from salton.formats.documents.pdf.hyphens import mend_hyphens
from salton.formats.documents.pdf.page_text import read_page
from salton.formats.documents.pdf.pictures import note_pictures
from salton.formats.documents.pdf.running_heads import without_running_heads
from salton.formats.documents.pdf.stamps import read_stamps
from salton.formats.documents.pdf.titles import own_title
from salton.formats.documents.section import Mark, Outline
from salton.formats.input_file import BLOCK_BYTES, InputFile

# PDFium is not thread-safe, even across documents.
PDFIUM_LOCK = threading.Lock()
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
    texts = _page_texts(input_file, document)
    lines = [line for text in texts for line in text]
    if not lines:
        raise input_file.no_text("a PDF with no text, only pictures or blank pages; run OCR on it")
    spans = [range(*ends) for ends in pairwise(accumulate(map(len, texts), initial=0))]
    pages = [number for number, span in enumerate(spans, 1) for _ in span]
    marks = list(_bookmarks(document, lines, spans))
    return Outline(lines, marks, own_title(document), pages=pages)


def _page_texts(input_file: InputFile, document: pdfium.PdfDocument) -> list[list[str]]:
    """Returns the lines of each page: its body in reading order, then asides and comments."""
    pages, annotations, count = [], [], 0
    with form_environment(document) as form:
        for at in range(len(document)):
            with closing(document[at]) as source:
                page = read_page(source)
                found = read_annotations(form, source, page.turns)
            if found.stamps:
                found.comments.extend(read_stamps(document, at, found.stamps))
            pages.append(page)
            annotations.append(found)
            count += sum(len(line.text) for line in page.lines + page.asides + found.values)
            input_file.check_characters(count := count + sum(map(len, found.comments)))
    pages = without_running_heads(pages)
    note_pictures(input_file, document, [at for at, page in enumerate(pages) if not page.lines])
    bodies = [
        with_values(list(order_columns(page.lines)), found.values)
        for page, found in zip(pages, annotations, strict=True)
    ]
    return [
        [*body, *(line.text for line in page.asides), *found.comments]
        for body, page, found in zip(mend_hyphens(bodies), pages, annotations, strict=True)
    ]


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
