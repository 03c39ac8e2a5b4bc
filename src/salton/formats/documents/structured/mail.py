"""Messages of e-mail, each with its sender, date and subject as fields."""

import codecs
import io
from collections.abc import Iterable, Iterator
from email.parser import BytesParser

from salton.errors import listing
from salton.formats import limits
from salton.formats.documents.section import Outline, Part
from salton.formats.documents.structured.mail_body import body_of
from salton.formats.documents.structured.mail_headers import SEARCHABLE, RawHeaders, fields_of
from salton.formats.documents.text import read_text
from salton.formats.input_file import InputFile

_PARSER = BytesParser(policy=RawHeaders())
_ENCRYPTED = "encrypted; save a decrypted copy"
_MALFORMED = "malformed; save it again from a mail program"
_TOO_LARGE = f"larger than {limits.MAX_DOCUMENT_BYTES >> 30} GiB; remove its attachments"


def outlines(input_file: InputFile) -> Iterator[Outline]:
    return read_messages([b"".join(lines_of(input_file))], input_file)


def lines_of(input_file: InputFile) -> Iterator[bytes]:
    """Yields the file's lines undecoded, since each part of a message names its own charset."""
    if b"\0" in input_file.start():  # An editor saved it as UTF-16, or it is refused as binary.
        yield from read_text(input_file).encode().splitlines(keepends=True)
        return
    # Latin-1 carries each byte through, and a text stream knows every kind of line end.
    stream = input_file.unpacked()
    text = io.TextIOWrapper(stream, "latin-1", newline="")
    lines = (
        line.encode("latin-1")
        for line in iter(lambda: text.readline(limits.MAX_DOCUMENT_BYTES), "")
    )
    yield next(lines, b"").removeprefix(codecs.BOM_UTF8)
    yield from lines


def read_messages(messages: Iterable[bytes], input_file: InputFile) -> Iterator[Outline]:
    """A message that cannot be read is named in a note. It is an error if it is the only one."""
    unread: dict[str, list[int]] = {}
    attachments: dict[str, None] = {}
    number = 0
    for number, content in enumerate(messages, 1):
        if len(content) > limits.MAX_DOCUMENT_BYTES:
            unread.setdefault(_TOO_LARGE, []).append(number)
            continue
        try:
            message = _PARSER.parsebytes(content.lstrip())
            fields, body = fields_of(message, input_file), body_of(message, input_file)
        # The library lets these out on parameters and nesting that no mail program writes.
        except (ValueError, LookupError, TypeError, RecursionError):
            unread.setdefault(_MALFORMED, []).append(number)
            continue
        attachments |= dict.fromkeys(body.attachments)
        if body.is_encrypted and not body.size:
            unread.setdefault(_ENCRYPTED, []).append(number)
        elif body.is_encrypted:
            input_file.note_once(f"some parts are {_ENCRYPTED}")
        # A message without text is still found by its subject and its sender.
        subject = fields.get("subject", "")
        text = "\n\n".join(body.texts) if body.size else subject or fields.get("sender", "")
        yield Outline(
            text.split("\n"),
            title=subject,
            part=Part("message", number),
            fields=fields,
            searchable=tuple(name for name in SEARCHABLE if name in fields),
        )
    for reason, numbers in unread.items():
        if number == 1:
            raise input_file.no_text(reason) if reason == _ENCRYPTED else input_file.error(reason)
        input_file.note(f"the text of message {listing(numbers)} is left out: {reason}")
    if attachments:
        input_file.note(f"attachments are not read: {listing(attachments)}; save them as files")
