"""The text of a message's MIME parts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from email.errors import InvalidBase64LengthDefect
from email.message import Message
from typing import cast

from salton.formats.documents.markup.html import outline_html
from salton.formats.documents.structured.mail_headers import header_text
from salton.formats.documents.text import decoded
from salton.formats.input_file import InputFile

_SIGNATURES = ("pgp-signature", "pkcs7-signature", "x-pkcs7-signature")
_ENVELOPES = ("encrypted", "pkcs7-mime", "x-pkcs7-mime")
_TEXTS = ("text/plain", "text/html", "text/markdown", "text/enriched", "text/rfc822-headers")
_FORWARDED = ("message/rfc822", "message/global")
_ARMOUR = "-----BEGIN PGP MESSAGE-----"
# A shorter alternative may only say that the message needs a reader of HTML.
_MIN_ALTERNATIVE_CHARACTERS = 300


@dataclass
class Body:
    texts: list[str] = field(default_factory=list)
    attachments: list[str] = field(default_factory=list)
    is_encrypted: bool = False

    @property
    def size(self) -> int:
        return sum(len(text.strip()) for text in self.texts)

    def extend(self, other: "Body") -> None:
        self.texts += other.texts
        self.attachments += other.attachments
        self.is_encrypted |= other.is_encrypted


def body_of(part: Message, input_file: InputFile) -> Body:
    kind, subtype = part.get_content_type(), part.get_content_subtype()
    if subtype in _SIGNATURES:
        return Body()
    if subtype in _ENVELOPES and part.get_param("smime-type") != "signed-data":
        return Body(is_encrypted=True)
    if part.is_multipart():
        children = cast("list[Message]", part.get_payload())
        if subtype == "alternative":
            return _one_alternative(children, input_file)
        body = Body()
        for child in children:
            if kind in _FORWARDED:
                body.texts.append("\n".join(_forwarded_headers(child, input_file)))
            body.extend(body_of(child, input_file))
        return body
    # A multipart whose boundary is never found has its text as it came.
    is_text = kind in _TEXTS or kind.startswith("multipart/")
    if not is_text or part.get_content_disposition() == "attachment":
        return Body(attachments=[header_text(part.get_filename() or kind, input_file)[:100]])
    text = _text(part, input_file)
    return Body(is_encrypted=True) if text.lstrip().startswith(_ARMOUR) else Body([text])


def _one_alternative(parts: list[Message], input_file: InputFile) -> Body:
    """The plainest alternative comes first (RFC 2046), and is the quickest to read."""
    chosen, attachments = Body(), []
    for part in parts:
        if chosen.size < _MIN_ALTERNATIVE_CHARACTERS or part.is_multipart():
            body = body_of(part, input_file)
            attachments += body.attachments
            is_better = 2 * chosen.size < min(body.size, 2 * _MIN_ALTERNATIVE_CHARACTERS)
            if (is_better and not chosen.is_encrypted) or body.is_encrypted:
                chosen = body
    return Body(chosen.texts, attachments, chosen.is_encrypted)


def _forwarded_headers(message: Message, input_file: InputFile) -> Iterator[str]:
    for name in ("From", "Date", "Subject"):
        if value := message.get(name):
            yield f"{name}: {header_text(value, input_file)}"


def _text(part: Message, input_file: InputFile) -> str:
    content = cast("bytes", part.get_payload(decode=True) or b"")
    if any(isinstance(defect, InvalidBase64LengthDefect) for defect in part.defects):
        # The library gives back undecoded what was cut off one character into a group of four.
        part.set_payload(content.rstrip(b"= \t")[:-1])
        content = cast("bytes", part.get_payload(decode=True))
    text = decoded(content, input_file, part.get_content_charset())
    if part.get_content_subtype() == "html":
        return "\n".join(outline_html(text).lines)
    if str(part.get_param("format")).lower() == "flowed":
        return "\n".join(_unflowed(text, str(part.get_param("delsp")).lower() == "yes"))
    return text


def _unflowed(text: str, deletes_space: bool) -> Iterator[str]:
    """Joins each line that ends in a space to the next one at its depth of quoting (RFC 3676)."""
    pieces: list[str] = []
    open_depth = 0
    for line in text.split("\n"):
        depth = len(line) - len(content := line.lstrip(">"))
        content = content.removeprefix(" ")
        if pieces and depth != open_depth:
            yield "".join(pieces)
            pieces = []
        if not pieces:
            pieces, open_depth = [">" * depth + " " * bool(depth)], depth
        is_flowed = content.endswith(" ") and content != "-- "
        pieces.append(content[:-1] if is_flowed and deletes_space else content)
        if not is_flowed:
            yield "".join(pieces)
            pieces = []
    yield "".join(pieces)
