"""A message's headers as fields."""

import datetime as dt
import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from email.utils import getaddresses, parsedate_to_datetime
from typing import Any

from salton.formats.documents.text import decoded
from salton.formats.input_file import InputFile

SEARCHABLE = ("sender",)
# The library's parsers of addresses and parameters are quadratic in a header's length.
_MAX_HEADER_CHARACTERS = 16_000
_FOLD = re.compile(r"[\r\n]+")


class RawHeaders(Compat32):
    """Gives each header unfolded but undecoded. The default policy is several times slower."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return _FOLD.sub("", value[:_MAX_HEADER_CHARACTERS]).strip()


def header_text(value: str, input_file: InputFile) -> str:
    """Decodes a header's encoded words (RFC 2047) and its raw bytes."""
    # The parser keeps raw bytes as surrogates. A file name may already be decoded (RFC 2231).
    raw = value.encode(errors="surrogateescape")
    if raw.isascii() and "=?" not in value:
        return " ".join(value.split())
    chunks: list[tuple[Any, str | None]] = [(raw, None)]
    if "=?" in value:
        with suppress(HeaderParseError):
            # Latin-1 carries each byte through unchanged.
            chunks = list(decode_header(raw.decode("latin-1")))
    texts = (
        decoded(
            chunk if isinstance(chunk, bytes) else raw,
            input_file,
            label and label.partition("*")[0],  # A language may follow the charset.
        )
        for chunk, label in chunks
    )
    return " ".join("".join(texts).split())


def fields_of(message: Message, input_file: InputFile) -> dict[str, Any]:
    fields = {
        "sender": ", ".join(_people(message, ("from",), input_file)),
        "recipients": _people(message, ("to", "cc", "bcc"), input_file),
        "subject": header_text(message.get("subject", ""), input_file),
        "date": _date(message.get("date", "")),
    }
    return {name: value for name, value in fields.items() if value}


def _people(message: Message, headers: tuple[str, ...], input_file: InputFile) -> list[str]:
    people = []
    for value in filter(None, map(message.get, headers)):
        pairs = [pair for pair in getaddresses([value]) if any(pair)]
        # List archives write "name at example.com", which is kept whole.
        if pairs and all("@" in address for _, address in pairs):
            people += [f"{name} <{address}>" if name else address for name, address in pairs]
        else:
            people.append(value)
    return [header_text(person, input_file) for person in people]


def _date(value: str) -> dt.datetime | None:
    try:
        date = parsedate_to_datetime(value)
        # RFC 5322 gives the zone -0000 as UTC, but the library leaves such a time naive.
        return date.astimezone(dt.UTC) if date.tzinfo else date.replace(tzinfo=dt.UTC)
    except (ValueError, OverflowError, IndexError):
        return None
