"""Streams the XML in a zipped workbook."""

import zlib
from collections.abc import Iterator
from lzma import LZMAError
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, XMLPullParser
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile

from salton.formats.input_file import BLOCK_BYTES

# A damaged package raises any of these. ElementTree's errors are SyntaxErrors.
DAMAGE = (
    *(BadZipFile, zlib.error, LZMAError, EOFError, RuntimeError, OSError, expat.ExpatError),
    *(SyntaxError, LookupError, ValueError, OverflowError),
)
_MAX_HELD_ELEMENTS = 4 << 20


def elements(archive: ZipFile, member: str, *names: str) -> Iterator[Element]:
    """Yields each element with one of the local `names` as it ends, and then empties it.

    Namespaces are ignored, since Strict OOXML has other ones for the same elements.
    """
    endings = tuple(f"}}{name}" for name in names)
    parser: Any = XMLPullParser()
    # A DTD's entities would get around the limit on unpacking, and ElementTree cannot refuse one.
    prolog, started, held = expat.ParserCreate(), list[str](), 0
    prolog.StartDoctypeDeclHandler = _refuse_doctype
    prolog.StartElementHandler = lambda name, _: started.append(name)
    with archive.open(member) as stream:
        while block := stream.read(BLOCK_BYTES if started else 2048):
            if not started:
                prolog.Parse(block)
            parser.feed(block)
            for _, element in parser.read_events():
                held += 1
                if element.tag.endswith(endings):
                    yield element
                    element.clear()
                    held = 0
            if held > _MAX_HELD_ELEMENTS:
                raise ValueError(f"{member} has too many elements in one place")
        parser.close()


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _refuse_doctype(*_: object) -> NoReturn:
    raise ValueError("its XML has a DTD")
