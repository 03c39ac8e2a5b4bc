"""An mbox file, read a message at a time. The library's reader needs a path, and cannot gunzip."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from salton.formats import limits
from salton.formats.documents.section import Outline
from salton.formats.documents.structured.mail import lines_of, read_messages
from salton.formats.input_file import InputFile

# Not every writer escapes "From " in a body, so a separator needs a time, and a header after it.
_SEPARATOR = re.compile(rb"From (\S*+\s*+$|.{0,500}\d:\d\d)")
_HEADER = re.compile(rb"[!-9;-~]+:")
_ESCAPED = re.compile(rb">+From ")


def outlines(input_file: InputFile) -> Iterator[Outline]:
    return read_messages(_messages(input_file), input_file)


def _messages(input_file: InputFile) -> Iterator[bytes]:
    message = bytearray()
    for line, following in pairwise(chain(lines_of(input_file), [b""])):
        if line.startswith(b"From ") and _SEPARATOR.match(line) and _HEADER.match(following):
            if message.strip():
                yield bytes(message)
            message.clear()
        elif len(message) <= limits.MAX_DOCUMENT_BYTES:
            message += line[1:] if line.startswith(b">") and _ESCAPED.match(line) else line
    if message.strip():
        yield bytes(message)
