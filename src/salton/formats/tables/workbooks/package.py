"""Streams the XML in a zipped workbook."""

from collections.abc import Iterator
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, XMLPullParser
from xml.parsers import expat
from zipfile import ZipFile

from salton.formats.documents.office.archive import DAMAGE as ZIP_DAMAGE
from salton.formats.input_file import BLOCK_BYTES

# ElementTree's errors are SyntaxErrors, and deep nesting or a ZIP password is a RuntimeError.
DAMAGE = (*ZIP_DAMAGE, SyntaxError, RuntimeError)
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
