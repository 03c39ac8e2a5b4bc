"""A DOCX file's paragraphs, tables and notes, under its heading styles."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any
from xml.parsers.expat import ExpatError

import mammoth.docx
from mammoth import documents

from salton.errors import SourceError
from salton.formats import limits
from salton.formats.documents.section import Mark, Outline
from salton.formats.input_file import InputFile

# Mammoth has no error of its own for a damaged file.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ExpatError),
    *(LookupError, ValueError, TypeError, AttributeError),
)
# Word keeps the English names of its own styles in the file, whatever language it shows.
HEADING_STYLE = re.compile(r"heading ?([1-9])|title", re.IGNORECASE)
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


def outlines(input_file: InputFile) -> list[Outline]:
    if input_file.magic == OLE_SIGNATURE:
        raise input_file.error("encrypted, or an old Word file; save it as DOCX without a password")
    lines: list[str] = []
    marks = []
    try:
        _check_size(input_file)
        document = mammoth.docx.read(input_file.file, external_file_access=False).value
        for style, text in _blocks(document, document.notes, set()):
            start = len(lines)
            lines += [*text.split("\n"), ""]
            if text.strip() and (heading := HEADING_STYLE.fullmatch(style)):
                marks.append(Mark(start, len(lines), int(heading[1] or 0), text))
    except SourceError:
        raise
    except DAMAGE:
        raise input_file.error("damaged, or not a DOCX file; save it again as one") from None
    if not any(map(str.strip, lines)):
        raise input_file.no_text("a DOCX file with no text; if it holds pictures, run OCR on them")
    return [Outline(lines, marks)]


def _check_size(input_file: InputFile) -> None:
    """Refuse by the sizes that the archive declares, beyond which `zipfile` does not read."""
    with zipfile.ZipFile(input_file.file) as archive:
        members = archive.infolist()
        input_file.check_size(sum(member.file_size for member in members))
        # Any part can be named as the main one, so XML is told by content and not by suffix.
        parts = []
        for member in members:
            with archive.open(member) as part:
                if part.read(64).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] in (b"<", b""):
                    parts.append(member)
    packed = sum(part.compress_size for part in parts)
    plausible = max(limits.ALWAYS_UNPACKED_XML_BYTES, limits.MAX_PACKING_RATIO * packed)
    most = min(plausible, limits.MAX_DOCX_XML_BYTES)
    if sum(part.file_size for part in parts) > most:
        raise input_file.error(
            f"unpacks to over {most >> 20} MiB of XML; split it, or save it as text"
        )


def _blocks(element: Any, notes: Any, seen: set[object]) -> Iterator[tuple[str, str]]:
    """Yields the style and text of each paragraph and table row, then the notes it cites."""
    if not isinstance(element, documents.Paragraph | documents.TableRow):
        for child in getattr(element, "children", ()):
            yield from _blocks(child, notes, seen)
        return
    references: list[Any] = []
    text = _text(element, references).strip()
    style = getattr(element, "style_name", None) or getattr(element, "style_id", None)
    if text:
        yield style or "", text
    for reference in references:
        if (key := (reference.note_type, reference.note_id)) not in seen:
            seen.add(key)
            for paragraph in notes.resolve(reference).body:
                yield from _blocks(paragraph, notes, seen)


def _text(element: Any, references: list[Any]) -> str:
    if isinstance(element, documents.Text):
        return str(element.value)
    if isinstance(element, documents.Tab | documents.Break):
        return "\t" if isinstance(element, documents.Tab) else "\n"
    if isinstance(element, documents.NoteReference):
        references.append(element)
    parts = [_text(child, references) for child in getattr(element, "children", ())]
    if isinstance(element, documents.TableRow):
        return "\t".join(parts)
    return ("\n" if isinstance(element, documents.TableCell | documents.Table) else "").join(parts)
