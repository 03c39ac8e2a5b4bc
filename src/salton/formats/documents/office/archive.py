"""The parts of a zipped document, unpacked within the limits."""

import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from xml.parsers.expat import ExpatError

from salton.errors import SourceError
from salton.formats import limits
from salton.formats.documents.office.xml_tree import EntityError, parse
from salton.formats.input_file import COMPOUND_FILE, InputFile

ENCRYPTED_FLAG = 1
# These formats allow no other methods, and `zipfile` does not bound what the others unpack to.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# Both `zipfile` and Expat let general errors through on a damaged file.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, ExpatError, EOFError, OSError),
    *(NotImplementedError, OverflowError, LookupError, ValueError),
)


def resolve(source: str, link: str) -> str:
    """Returns the name of the part that a link in the part `source` leads to."""
    path = unquote(link.partition("#")[0]).replace("\\", "/")
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(source), path)).lstrip("/")


class Archive:
    """A zipped document of one `kind`, such as "DOCX"."""

    def __init__(self, input_file: InputFile, kind: str) -> None:
        self.input_file = input_file
        self.kind = kind
        if input_file.magic == COMPOUND_FILE:
            raise input_file.no_text(
                f"encrypted, or an old Office file; save it as {kind} without a password"
            )
        with self._reporting_damage():
            self._zip = zipfile.ZipFile(input_file.file)
        members = self._zip.infolist()
        input_file.check_size(sum(member.file_size for member in members))
        self._members = {_key(member.filename): member for member in members}
        self._unread = set(members)
        self._packed = self._unpacked = 0

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._members

    def damaged(self) -> SourceError:
        return self.input_file.error(f"damaged, or not {self.kind}; save it again as {self.kind}")

    def encrypted(self) -> SourceError:
        return self.input_file.no_text("encrypted; save it without a password")

    def read(self, name: str) -> bytes:
        member = self._members.get(_key(name))
        if member and member.flag_bits & ENCRYPTED_FLAG:
            raise self.encrypted()
        if not member or member.compress_type not in METHODS:
            raise self.damaged()
        self._count(member)
        with self._reporting_damage(), self._zip.open(member) as part:
            # Without a size, `zipfile` would unpack more than the archive declares.
            return part.read(member.file_size)

    def xml(self, name: str) -> Element:
        with self._reporting_damage():
            return parse(self.read(name))

    def optional_xml(self, name: str) -> Element:
        """Returns an empty element in place of a part that is absent."""
        return self.xml(name) if name in self else Element("")

    def _count(self, member: zipfile.ZipInfo) -> None:
        """Counts a part's unpacked size each time it is read, since many links may lead to it."""
        if member in self._unread:
            self._unread.remove(member)
            self._packed = min(self._packed + member.compress_size, self.input_file.size)
        self._unpacked += member.file_size
        plausible = max(limits.ALWAYS_UNPACKED_XML_BYTES, limits.MAX_PACKING_RATIO * self._packed)
        if self._unpacked > (most := min(plausible, limits.MAX_XML_BYTES)):
            raise self.input_file.error(
                f"unpacks to over {most >> 20} MiB of XML; split it, or save it as text"
            )

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except SourceError:
            raise
        except EntityError:
            raise self.input_file.error(
                f"declares XML entities, which are not expanded; save it again as {self.kind}"
            ) from None
        except DAMAGE:
            raise self.damaged() from None


def _key(name: str) -> str:
    """Office ignores the case of a part's name, and writers differ in whether they escape it."""
    return unquote(name).replace("\\", "/").lstrip("/").lower()
